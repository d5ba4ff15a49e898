/* Work space. All that a scope has taken goes back to the pool's cache when it closes:
 *
 *     qcu_scope scope = qcu_scope_open(context);
 *     const qcu_field r = qcu_take_field(&scope, b, QCU_F64, b->columns);
 *     double *table = (double *)qcu_take_bytes(&scope, bytes);
 *     if (qcu_all_ok(context, true))
 *         work;
 *     qcu_scope_close(&scope);
 *
 * Taking is local to a rank. A failure gives NULL data and is recorded in the context, so one
 * qcu_all_ok after the last take covers them all. What is taken holds anything.
 *
 * A dry scope gives NULL data without failing, and only counts: running the code that takes work
 * space in a dry scope forecasts its memory. */
#ifndef QCU_FIELD_SCOPE_H
#define QCU_FIELD_SCOPE_H

#include "../lattice/context.h"

enum { QCU_SCOPE_SLOTS = 160 };

/* The bytes that dry scopes would hold now, and the most that they would have held at once. */
typedef struct qcu_forecast {
    size_t held, peak;
} qcu_forecast;

typedef struct qcu_scope {
    qcu_context *context;
    qcu_forecast *forecast; /* set in a dry scope */
    int count;
    qcu_allocation taken[QCU_SCOPE_SLOTS];
} qcu_scope;

/* Dry if `forecast` is set. */
QCU_PRIVATE qcu_scope qcu_scope_dry(qcu_context *context, qcu_forecast *forecast) {
    qcu_scope scope = QCU_ZEROED;
    scope.context = context;
    scope.forecast = forecast;
    return scope;
}

QCU_PRIVATE qcu_scope qcu_scope_open(qcu_context *context) { return qcu_scope_dry(context, NULL); }

/* A scope that closes by itself, and is dry if `outer` is. */
QCU_PRIVATE qcu_scope qcu_scope_inside(const qcu_scope *outer) {
    return qcu_scope_dry(outer->context, outer->forecast);
}

QCU_PRIVATE void *qcu_take_bytes(qcu_scope *scope, size_t bytes) {
    if (!QCU_CHECK(scope->context, scope->count < QCU_SCOPE_SLOTS, QCU_ERROR_MEMORY,
                   "more than %d pieces of work space at once", QCU_SCOPE_SLOTS))
        return NULL;
    qcu_allocation *taken = &scope->taken[scope->count++];
    qcu_forecast *forecast = scope->forecast;
    memset(taken, 0, sizeof *taken);
    if (forecast) {
        forecast->held += taken->bytes = bytes;
        forecast->peak = forecast->held > forecast->peak ? forecast->held : forecast->peak;
    } else {
        qcu_pool_take(&scope->context->pool, taken, bytes);
    }
    return taken->data;
}

/* A copy of host data, which may be changed or freed on return. */
QCU_PRIVATE void *qcu_take_upload(qcu_scope *scope, const void *data, size_t bytes) {
    void *copy = qcu_take_bytes(scope, bytes);
    if (copy && data)
        qcu_device_upload(&scope->context->device, copy, data, bytes);
    return copy;
}

/* What the scope has taken at `data`, or NULL. */
QCU_PRIVATE qcu_allocation *qcu_scope_find(qcu_scope *scope, const void *data) {
    for (int i = 0; data && i < scope->count; ++i)
        if (scope->taken[i].data == data)
            return &scope->taken[i];
    return NULL;
}

/* Gives back what was taken at `data` before the scope closes. Other addresses are ignored. */
QCU_PRIVATE void qcu_scope_drop(qcu_scope *scope, const void *data) {
    qcu_allocation *taken = qcu_scope_find(scope, data);
    if (taken) {
        qcu_pool_give_back(&scope->context->pool, taken);
        *taken = scope->taken[--scope->count];
    }
}

/* What was taken at `data` outlives the scope in `owned`, whose former memory goes in its place. */
QCU_PRIVATE void qcu_scope_swap(qcu_scope *scope, const void *data, qcu_allocation *owned) {
    qcu_allocation *taken = qcu_scope_find(scope, data);
    const qcu_allocation former = *owned;
    if (taken) {
        *owned = *taken;
        *taken = former;
    }
}

/* The last goes first, so that the same takes find the same memory again. */
QCU_PRIVATE void qcu_scope_empty(qcu_scope *scope, void (*keep)(qcu_pool *, qcu_allocation *)) {
    while (scope->count > 0) {
        qcu_allocation *taken = &scope->taken[--scope->count];
        if (scope->forecast)
            scope->forecast->held -= taken->bytes;
        keep(&scope->context->pool, taken);
    }
}

/* A closed scope may take again, and a zeroed one may be closed. */
QCU_PRIVATE void qcu_scope_close(qcu_scope *scope) { qcu_scope_empty(scope, qcu_pool_give_back); }

/* For large work space that is seldom wanted: it stays cached only until anything new is
 * allocated, so that it never raises the peak. */
QCU_PRIVATE void qcu_scope_park(qcu_scope *scope) { qcu_scope_empty(scope, qcu_pool_park); }

#endif
