/* Deflation. A guess from approximate eigenvectors holds the low modes back for a few digits only,
 * so as a preconditioner it is renewed every few digits. */
#ifndef QCU_MEASURE_SPECTRUM_DEFLATION_H
#define QCU_MEASURE_SPECTRUM_DEFLATION_H

#include "../../blas/block_products.h"
#include "../../invert/calls.h"
#include "api.h"

QCU_PRIVATE bool qcu_check_deflation(qcu_context *context, const qcu_deflation *d,
                                     const qcu_field *x, const qcu_field *b) {
    if (!QCU_REQUIRE(context, d && d->values, "deflation or its values is NULL") ||
        !QCU_REQUIRE_OWN(context, d->vectors, "vectors") || !QCU_OWN(context, x) ||
        !QCU_OWN(context, b))
        return false;
    const qcu_field like = qcu_pattern_like(d->vectors, QCU_F64, b->columns);
    bool positive = true;
    for (int i = 0; i < d->vectors->columns; ++i)
        positive = positive && d->values[i] > 0 && isfinite(d->values[i]);
    return QCU_MATCH(context,
                     d->vectors->storage == QCU_F64 && x->storage == QCU_F64 &&
                         b->storage == QCU_F64,
                     "vectors, x and b must be f64") &&
           qcu_check_alike(context, x, "x", b, "b") &&
           qcu_check_alike(context, &like, "vectors", b, "b") &&
           QCU_REQUIRE(context, !qcu_fields_overlap(x, d->vectors), "x and vectors overlap") &&
           QCU_REQUIRE(context, positive, "the values must be positive") &&
           qcu_comm_require_same_numbers(&context->comm, d->values, (size_t)d->vectors->columns,
                                         "values");
}

QCU_API qcu_status qcu_deflate(qcu_context *context, const qcu_deflation *deflation, qcu_field *x,
                               const qcu_field *b) {
    if (!QCU_BEGIN(context, qcu_check_deflation(context, deflation, x, b)))
        return qcu_leave(context);
    const qcu_vectors v = qcu_columns_as_vectors(deflation->vectors);
    qcu_scope scope = qcu_scope_open(context);
    qcu_block_products products =
        qcu_take_block_products(&scope, b, QCU_WHOLE_VECTORS, v.count, b->columns);
    const qcu_matrices weights = {QCU_NEW(context, qcu_complex_f64, v.count * b->columns), v.count,
                                  0};
    if (qcu_all_ok(context, weights.first != NULL) &&
        qcu_inner_products(&products, v, qcu_columns_as_vectors(b), weights)) {
        for (int n = 0; n < v.count * b->columns; ++n)
            weights.first[n] = qcu_cscale_f64(1 / deflation->values[n % v.count], weights.first[n]);
        qcu_combine(&products, qcu_columns_as_vectors(x), v, weights);
    }
    qcu_host_free(weights.first);
    qcu_end_block_products(&products);
    qcu_scope_close(&scope);
    return qcu_leave(context);
}

QCU_PRIVATE qcu_status qcu_apply_deflation(qcu_context *context, void *user, qcu_field *out,
                                           const qcu_field *in) {
    const qcu_deflation *d = (const qcu_deflation *)user;
    qcu_solve_params p = QCU_ZEROED;
    p.tolerance = 3e-3;
    p.use_guess = true;
    p.method = QCU_CG;
    const qcu_status status = qcu_deflate(context, d, out, in);
    if (status != QCU_OK || !d->dirac)
        return status ? status : qcu_solve_operator(context, d->op, out, in, &p, NULL);
    p.form = d->form;
    p.mode = QCU_NORMAL;
    return qcu_solve(context, d->dirac, out, in, &p, NULL);
}

/* M^^-1 = (M^^+ M^)^-1 M^^+. For staggered quarks it is m (M^+ M)^-1, and GCR needs no factor. */
QCU_PRIVATE qcu_status qcu_apply_schur_deflation(qcu_context *context, void *user, qcu_field *out,
                                                 const qcu_field *in) {
    const qcu_deflation *d = (const qcu_deflation *)user;
    const bool fits =
        d && d->dirac && d->form == (qcu_has_skew_hop(d->dirac) ? QCU_FULL : QCU_SCHUR_ASYMMETRIC);
    if (!QCU_REQUIRE(context, fits,
                     "the deflation needs a dirac, and the form QCU_SCHUR_ASYMMETRIC; or for "
                     "staggered quarks QCU_FULL"))
        return context->comm.error.status;
    if (d->form == QCU_FULL)
        return qcu_apply_deflation(context, user, out, in);
    qcu_scope scope = qcu_scope_open(context);
    const qcu_field source = qcu_take_like(&scope, in);
    if (qcu_all_ok(context, true) && qcu_apply_form(d->dirac, d->form, QCU_ADJOINT, &source, in))
        qcu_apply_deflation(context, user, out, &source);
    qcu_scope_close(&scope);
    return context->comm.error.status;
}

QCU_API qcu_operator qcu_even_odd_deflation(const qcu_deflation *deflation) {
    qcu_operator op = qcu_deflation_preconditioner(deflation);
    op.apply = qcu_apply_schur_deflation;
    op.on_even_sites = true;
    return op;
}

QCU_API qcu_operator qcu_deflation_preconditioner(const qcu_deflation *deflation) {
    qcu_operator op = QCU_ZEROED;
    op.apply = qcu_apply_deflation;
    op.user = (void *)deflation;
    op.takes_batches = true;
    return op;
}

#endif
