/* Fields of momenta and forces: [direction][parity][site]. */
#ifndef QCU_GAUGE_ALGEBRA_H
#define QCU_GAUGE_ALGEBRA_H

#include "../blas/run.h"
#include "api.h"

struct qcu_algebra {
    qcu_context *context;
    uint64_t serial;
    qcu_storage storage;
    qcu_links parts;
    qcu_allocation memory;
};

#define QCU_ONLY_FLOATS
#define QCU_COLOUR_TEMPLATE "../gauge/algebra.inc.h"
#include "../core/each_storage.h"

/* Work space with any content, in a zeroed struct. Not collective. */
QCU_PRIVATE bool qcu_take_algebra(qcu_context *context, qcu_algebra *algebra, qcu_storage storage) {
    algebra->context = context;
    algebra->storage = storage;
    algebra->parts.reals = context->colours * context->colours / 2 * 2;
    algebra->parts.part_bytes =
        (size_t)context->geometry.sites * qcu_site_bytes(storage, algebra->parts.reals);
    const bool ok = qcu_pool_take(&context->pool, &algebra->memory, 8 * algebra->parts.part_bytes);
    algebra->parts.data = algebra->memory.data;
    return ok;
}

QCU_PRIVATE void qcu_clear_algebra(const qcu_algebra *algebra) {
    qcu_device_clear(&algebra->context->device, algebra->memory.data, algebra->memory.bytes);
}

QCU_PRIVATE bool qcu_check_float_storage(qcu_context *context, qcu_storage storage) {
    return qcu_check_storage(context, storage, "storage") &&
           QCU_REQUIRE(context, storage != QCU_I16, "storage must be f64 or f32");
}

QCU_PRIVATE bool qcu_check_f64_algebra(qcu_context *context, const qcu_algebra *algebra,
                                       const char *name) {
    return QCU_REQUIRE_OWN(context, algebra, name) &&
           QCU_CHECK(context, algebra->storage == QCU_F64, QCU_ERROR_MISMATCH, "%s must be f64",
                     name);
}

/* The arguments that every force call ends with. */
QCU_PRIVATE bool qcu_check_force(qcu_context *context, double coefficient,
                                 const qcu_algebra *force) {
    return qcu_check_number(context, coefficient, "coefficient") &&
           qcu_check_f64_algebra(context, force, "force");
}

QCU_API qcu_status qcu_algebra_create(qcu_context *context, qcu_storage storage,
                                      qcu_algebra **algebra) {
    if (algebra)
        *algebra = NULL;
    if (!qcu_enter(context, __func__))
        return qcu_leave(context);
    qcu_algebra *created =
        (qcu_algebra *)qcu_host_allocate(&context->comm.error, 1, sizeof *created);
    if (qcu_all_ok(context, created && QCU_REQUIRE_SET(context, algebra) &&
                                qcu_check_float_storage(context, storage) &&
                                qcu_take_algebra(context, created, qcu_or_f64(storage)))) {
        created->serial = qcu_next_serial(context);
        qcu_clear_algebra(created);
        qcu_context_retain(context);
        *algebra = created;
    } else if (created) {
        qcu_pool_free(&context->pool, &created->memory);
        qcu_host_free(created);
    }
    return qcu_leave(context);
}

QCU_API void qcu_algebra_destroy(qcu_algebra *algebra) {
    if (!algebra)
        return;
    qcu_pool_free(&algebra->context->pool, &algebra->memory);
    qcu_context_destroy(algebra->context);
    qcu_host_free(algebra);
}

QCU_API qcu_status qcu_algebra_zero(qcu_context *context, qcu_algebra *x) {
    if (qcu_enter(context, __func__) && qcu_all_ok(context, QCU_REQUIRE_OWN(context, x, "x")))
        qcu_clear_algebra(x);
    return qcu_leave(context);
}

/* A BLAS operator with x as its first operand and y as the others. */
QCU_PRIVATE void qcu_run_on_algebras(const qcu_blas_operator *op, double a, const qcu_algebra *x,
                                     const qcu_algebra *y) {
    const int narrow = qcu_storage_bytes(x->storage), wide = qcu_storage_bytes(y->storage);
    const qcu_blas_job job = {{x->parts.data, y->parts.data, y->parts.data},
                              4 * (int64_t)x->context->geometry.sites * x->parts.reals,
                              true,
                              qcu_reals(a, 0, 0),
                              0,
                              {narrow, wide, wide}};
    qcu_launch_blas(x->context, op,
                    narrow != wide ? QCU_BLAS_MIXED
                    : wide == 8    ? QCU_BLAS_F64
                                   : QCU_BLAS_F32,
                    &job);
}

QCU_API qcu_status qcu_algebra_axpy(qcu_context *context, double a, const qcu_algebra *x,
                                    qcu_algebra *y) {
    if (qcu_enter(context, __func__) &&
        qcu_all_ok(context, qcu_check_number(context, a, "a") && QCU_REQUIRE_OWN(context, x, "x") &&
                                QCU_REQUIRE_OWN(context, y, "y") &&
                                QCU_CHECK(context, x->storage >= y->storage, QCU_ERROR_MISMATCH,
                                          "x is f64, but y is f32")))
        qcu_run_on_algebras(&qcu_axpy_operator, a, x, y);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_algebra_dot(qcu_context *context, const qcu_algebra *x, const qcu_algebra *y,
                                   double *dot) {
    if (qcu_enter(context, __func__) &&
        qcu_all_ok(context, QCU_REQUIRE_OWN(context, x, "x") && QCU_REQUIRE_OWN(context, y, "y") &&
                                QCU_REQUIRE_SET(context, dot) &&
                                QCU_CHECK(context, x->storage == y->storage, QCU_ERROR_MISMATCH,
                                          "x and y differ in storage"))) {
        qcu_run_on_algebras(&qcu_real_dot_operator, 0, x, y);
        *dot = qcu_real_sum(context);
        qcu_check_finite(context, dot, 1, "an operand");
    }
    return qcu_leave(context);
}

#endif
