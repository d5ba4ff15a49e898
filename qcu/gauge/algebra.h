/* Momenta and forces: the N^2 - 1 reals p_a of an element of the Lie algebra at each link. They are
 * held in pairs, as complex numbers, so that the common BLAS serves them. */
#ifndef QCU_GAUGE_ALGEBRA_H
#define QCU_GAUGE_ALGEBRA_H

#include "../blas/run.h"
#include "api.h"
#include "staple.h"

struct qcu_algebra {
    qcu_field field;
};

#define QCU_ONLY_FLOATS
#define QCU_ALL_LANES
#define QCU_COLOUR_TEMPLATE "../gauge/algebra.inc.h"
#include "../core/each_storage.h"

QCU_PRIVATE qcu_field qcu_algebra_pattern(qcu_context *context, qcu_storage storage) {
    const int reals = context->colours * context->colours / 2 * 2;
    return qcu_link_pattern(context, qcu_shape_of(reals, 4), storage, QCU_NO_GHOSTS);
}

/* Work space in f64. */
QCU_PRIVATE qcu_algebra qcu_take_algebra_field(qcu_scope *scope) {
    const qcu_field like = qcu_algebra_pattern(scope->context, QCU_F64);
    qcu_algebra algebra = QCU_ZEROED;
    algebra.field = qcu_take_like(scope, &like);
    return algebra;
}

QCU_PRIVATE bool qcu_check_algebra(qcu_context *context, const qcu_algebra *algebra,
                                   const char *name) {
    return QCU_REQUIRE_OWN(context, (const qcu_field *)algebra, name);
}

QCU_PRIVATE bool qcu_check_float_storage(qcu_context *context, qcu_storage storage) {
    return qcu_check_storage(context, storage, "storage") &&
           QCU_REQUIRE(context, storage != QCU_I16, "storage must be f64 or f32");
}

QCU_PRIVATE bool qcu_check_f64_algebra(qcu_context *context, const qcu_algebra *algebra,
                                       const char *name) {
    return qcu_check_algebra(context, algebra, name) &&
           QCU_MATCH(context, algebra->field.storage == QCU_F64, "%s must be f64", name);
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
    const qcu_field like = qcu_algebra_pattern(context, qcu_or_f64(storage));
    void *created = qcu_handle_create(
        context, QCU_REQUIRE_SET(context, algebra) && qcu_check_float_storage(context, storage),
        sizeof(qcu_algebra), &like);
    if (created)
        *algebra = (qcu_algebra *)created;
    return qcu_leave(context);
}

QCU_API void qcu_algebra_destroy(qcu_algebra *algebra) { qcu_handle_release((qcu_field *)algebra); }

QCU_API qcu_status qcu_algebra_zero(qcu_context *context, qcu_algebra *x) {
    if (QCU_BEGIN(context, qcu_check_algebra(context, x, "x")))
        qcu_field_clear(&x->field);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_algebra_axpy(qcu_context *context, double a, const qcu_algebra *x,
                                    qcu_algebra *y) {
    if (QCU_BEGIN(context, qcu_check_number(context, a, "a") &&
                               qcu_check_algebra(context, x, "x") &&
                               qcu_check_algebra(context, y, "y") &&
                               QCU_MATCH(context, x->field.storage >= y->field.storage,
                                         "x is f64, but y is f32")))
        QCU_BLAS(axpy, qcu_reals(a, 0, 0), &x->field, &y->field);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_algebra_dot(qcu_context *context, const qcu_algebra *x, const qcu_algebra *y,
                                   double *dot) {
    if (QCU_BEGIN(context, qcu_check_algebra(context, x, "x") &&
                               qcu_check_algebra(context, y, "y") &&
                               QCU_REQUIRE_SET(context, dot) &&
                               QCU_MATCH(context, x->field.storage == y->field.storage,
                                         "x and y differ in storage"))) {
        QCU_BLAS(real_dot, QCU_NO_COEFFICIENTS, &x->field, &y->field);
        *dot = qcu_real_sum(context);
        qcu_check_finite(context, dot, 1, "an operand");
    }
    return qcu_leave(context);
}

#endif
