/* The context, and the frame around every public call:
 *
 *     if (QCU_BEGIN(context, checks))
 *         work;
 *     return qcu_leave(context);
 *
 * Whatever can fail on one rank alone is followed by qcu_all_ok before the next message. That also
 * compares the call's name, its objects and whatever the checks gave to QCU_REQUIRE_SAME. */
#ifndef QCU_LATTICE_CALL_H
#define QCU_LATTICE_CALL_H

#include "halo_buffers.h"
#include "index_table.h"

#include <time.h>

typedef struct qcu_buffer {
    struct qcu_buffer *next;
    qcu_allocation memory;
} qcu_buffer;

struct qcu_context {
    qcu_comm comm;
    qcu_status broken; /* why creation failed */
    int references, depth, colours;
    const char *outer_call; /* under whose name nested calls fail, or NULL */
    qcu_logger logger;
    qcu_interrupter interrupter;
    double asked_at; /* when this call last came to the interrupter; 0 before that */
    qcu_grid grid;
    qcu_geometry geometry;
    qcu_time_boundary time_boundary;
    qcu_device device;
    qcu_pool pool;
    qcu_index_tables tables;
    qcu_halos halos;
    qcu_buffer *buffers;
    uint64_t serials; /* given to objects so far; all ranks count alike */
    int64_t all_reduces;
    double solver_seconds;
    double flops, bytes;
};

QCU_PRIVATE qcu_index_table qcu_table_of(const qcu_context *context, int parity,
                                         qcu_region region) {
    return context->tables.table[parity][region];
}

#define QCU_CHECK(context, condition, ...)                                                         \
    QCU_ENSURE(&(context)->comm.error, condition, __VA_ARGS__)
#define QCU_REQUIRE(context, condition, ...)                                                       \
    QCU_CHECK(context, condition, QCU_ERROR_ARGUMENT, __VA_ARGS__)
#define QCU_MATCH(context, condition, ...)                                                         \
    QCU_CHECK(context, condition, QCU_ERROR_MISMATCH, __VA_ARGS__)
#define QCU_REFUSE(context, ...) QCU_FAIL(&(context)->comm.error, __VA_ARGS__)
#define QCU_REQUIRE_SET(context, pointer)                                                          \
    QCU_REQUIRE(context, (pointer) != NULL, #pointer " is NULL")

/* These are true, and make the next qcu_all_ok fail unless all ranks give the same. */
QCU_PRIVATE bool qcu_require_same(qcu_context *context, double value, const char *name) {
    return qcu_comm_require_same_numbers(&context->comm, &value, 1, name);
}
#define QCU_REQUIRE_SAME(context, value) qcu_require_same(context, (double)(value), #value)
#define QCU_SAME_BYTES(context, object, name)                                                      \
    qcu_comm_require_same(&(context)->comm, &(object), sizeof(object), name)
#define QCU_SAME_NUMBERS(context, array, name)                                                     \
    qcu_comm_require_same_numbers(&(context)->comm, array, sizeof(array) / sizeof *(array), name)

QCU_PRIVATE bool qcu_require_same_text(qcu_context *context, const char *text, const char *name) {
    return qcu_comm_require_same(&context->comm, text, text ? strlen(text) + 1 : 0, name);
}

/* A finite number, the same on all ranks. */
QCU_PRIVATE bool qcu_check_number(qcu_context *context, double value, const char *name) {
    return QCU_CHECK(context, isfinite(value), QCU_ERROR_NOT_FINITE, "%s is %g", name, value) &&
           qcu_require_same(context, value, name);
}

/* A field or operator: not NULL, made by this context, and the same one on all ranks. */
#define QCU_REQUIRE_OWN(context_, object, name)                                                    \
    (QCU_REQUIRE(context_, (object) != NULL, "%s is NULL", name) &&                                \
     QCU_MATCH(context_, (object)->context == (context_), "%s belongs to another context",         \
               name) &&                                                                            \
     qcu_require_same(context_, (double)(object)->serial, name))
#define QCU_OWN(context, object) QCU_REQUIRE_OWN(context, object, #object)

/* Zeroed host memory for qcu_host_free, or NULL with the failure recorded. */
#define QCU_NEW(context, type, count)                                                              \
    ((type *)qcu_host_allocate(&(context)->comm.error, (size_t)(count), sizeof(type)))

/* For an object whose creation has succeeded on all ranks. */
QCU_PRIVATE uint64_t qcu_next_serial(qcu_context *context) { return ++context->serials; }

QCU_PRIVATE bool qcu_healthy(const qcu_context *context) {
    return context->comm.error.status == QCU_OK;
}

QCU_PRIVATE bool qcu_enter(qcu_context *context, const char *call) {
    if (!context || context->broken != QCU_OK)
        return false;
    context->comm.error.call = context->outer_call ? context->outer_call : call;
    context->comm.error.status = QCU_OK;
    if (context->depth++ == 0) {
        context->comm.astray = false;
        context->asked_at = 0;
        qcu_device_enter(&context->device);
    }
    return true;
}

/* For a call that is made of other public calls. */
QCU_PRIVATE bool qcu_enter_outer(qcu_context *context, const char *call) {
    const bool entered = qcu_enter(context, call);
    if (entered && context->depth == 1)
        context->outer_call = call;
    return entered;
}

__attribute__((format(printf, 2, 3))) QCU_PRIVATE void qcu_log(const qcu_context *context,
                                                               const char *format, ...) {
    if (!context->logger.line)
        return;
    char text[QCU_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    context->logger.line(context->logger.user, QCU_LOG_PROGRESS, text);
}

/* Ends an outermost call. */
QCU_PRIVATE void qcu_hand_back(qcu_context *context) {
    context->outer_call = NULL;
    qcu_device_leave(&context->device);
    if (context->logger.line && !qcu_healthy(context))
        context->logger.line(context->logger.user, QCU_LOG_ERROR, context->comm.error.message);
}

/* Collective: true if `ok` holds and nothing has failed, on every rank. */
QCU_PRIVATE bool qcu_all_ok(qcu_context *context, bool ok) {
    return qcu_comm_all_ok(&context->comm) && ok;
}

#define QCU_BEGIN(context, checks) (qcu_enter(context, __func__) && qcu_all_ok(context, checks))

QCU_PRIVATE qcu_status qcu_leave(qcu_context *context) {
    if (!context || context->broken != QCU_OK)
        return context ? context->broken : QCU_ERROR_ARGUMENT;
    qcu_comm_all_ok(&context->comm);
    if (--context->depth == 0)
        qcu_hand_back(context);
    return context->comm.error.status;
}

/* This rank's share of the sums launched since the last call; NaN if it has failed. */
QCU_PRIVATE void qcu_collect_local_sums(qcu_context *context, double *sums, int count) {
    const volatile double *results = qcu_device_results(&context->device);
    for (int k = 0; k < count; ++k)
        sums[k] = qcu_healthy(context) ? results[k] : (double)NAN;
    context->device.pending = 0;
}

QCU_PRIVATE void qcu_sum_over_ranks(qcu_context *context, double *sums, int count) {
    qcu_comm_sum(&context->comm, sums, count);
    ++context->all_reduces;
}

/* Collective: the same over all ranks, in one all-reduce. */
QCU_PRIVATE void qcu_collect_sums(qcu_context *context, double *sums, int count) {
    qcu_collect_local_sums(context, sums, count);
    qcu_sum_over_ranks(context, sums, count);
}

/* Collective: launches a kernel and collects its sums. */
#define qcu_sum_items(context, kernel, arguments, items, weight, sums, count)                      \
    (qcu_launch_sums(&(context)->device, kernel, arguments, items, weight, count),                 \
     qcu_collect_sums(context, sums, count))

/* Runs the items once for each QCU_BATCH_INDEX below `count`. */
#define qcu_launch_each(context, kernel, arguments, items, count)                                  \
    qcu_launch_batch(&(context)->device, kernel, arguments, items, qcu_plain_batch(count))

/* Collective. A sum that is NaN because a rank failed reports that failure. */
QCU_PRIVATE bool qcu_check_finite(qcu_context *context, const double *sums, int count,
                                  const char *what) {
    bool finite = true;
    for (int k = 0; k < count; ++k)
        finite = finite && isfinite(sums[k]);
    return finite || (qcu_comm_all_ok(&context->comm) &&
                      QCU_FAIL(&context->comm.error, QCU_ERROR_NOT_FINITE,
                               "%s holds a NaN or an infinity, or its sum overflows", what));
}

QCU_PRIVATE int64_t qcu_local_volume(const qcu_context *context) {
    return 2 * (int64_t)context->geometry.sites;
}

QCU_PRIVATE double qcu_or_one(double factor) { return factor != 0 ? factor : 1; }

QCU_PRIVATE double qcu_global_volume(const qcu_context *context) {
    return 2.0 * context->geometry.sites * context->comm.size;
}

QCU_PRIVATE double qcu_seconds(void) {
    struct timespec now = QCU_ZEROED;
    timespec_get(&now, TIME_UTC);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Records an interruption as this rank's failure, which the next sum or qcu_all_ok spreads. So it
 * belongs only where a failure leaves no object half changed. */
QCU_PRIVATE void qcu_allow_interruption(qcu_context *context) {
    const qcu_interrupter *i = &context->interrupter;
    if (!i->requested || !qcu_healthy(context) || qcu_is_recording(&context->device))
        return;
    const double now = qcu_seconds();
    context->asked_at = context->asked_at != 0 ? context->asked_at : now;
    if (fabs(now - context->asked_at) < i->interval)
        return;
    context->asked_at = now;
    QCU_CHECK(context, !i->requested(i->user), QCU_ERROR_INTERRUPTED, "interrupted");
}

/* Collective: false on all ranks if one has failed, or is interrupted now. */
QCU_PRIVATE bool qcu_goes_on(qcu_context *context) {
    qcu_allow_interruption(context);
    return qcu_all_ok(context, true);
}

/* The clock, once the queued work is done. */
QCU_PRIVATE double qcu_waited_seconds(qcu_context *context) {
    if (!qcu_is_recording(&context->device))
        qcu_device_wait(&context->device);
    return qcu_seconds();
}

#endif
