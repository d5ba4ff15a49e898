/* The eigensolver's public calls: each makes its operator a linear one. */
#ifndef QCU_MEASURE_SPECTRUM_CALLS_H
#define QCU_MEASURE_SPECTRUM_CALLS_H

#include "../../dirac/wilson/forms.h"
#include "../../gauge/laplacian.h"
#include "../../solve/callback.h"
#include "../../solve/lanczos.h"
#include "../quarks/sources.h"
#include "api.h"

typedef struct qcu_eigen_call {
    qcu_scope scope;
    qcu_eigenproblem problem;
    qcu_field like; /* what the operator takes */
    int64_t applications;
} qcu_eigen_call;

QCU_PRIVATE bool qcu_check_eigen_params(qcu_context *context, const qcu_eigen_params *p) {
    const double numbers[] = {p->tolerance, (double)p->largest, (double)p->block,
                              (double)p->max_restarts, (double)p->precision};
    return QCU_REQUIRE(context, p->tolerance >= 0 && isfinite(p->tolerance), "tolerance is %g",
                       p->tolerance) &&
           QCU_REQUIRE(context, p->block == 0 || (p->block >= 2 && p->block <= QCU_MAX_COLUMNS),
                       "block is %d, but must be 2 to %d", p->block, QCU_MAX_COLUMNS) &&
           QCU_REQUIRE(context, p->max_restarts >= 0, "max_restarts is %d", p->max_restarts) &&
           qcu_check_storage(context, p->precision, "precision") &&
           QCU_SAME_NUMBERS(context, numbers, "params");
}

/* For `vectors` that are known to be this context's. The call starts zeroed. */
QCU_PRIVATE bool qcu_begin_eigen_call(qcu_eigen_call *c, const qcu_field *vectors,
                                      const qcu_eigen_params *params, qcu_segments segments,
                                      double *values) {
    qcu_context *context = vectors->context;
    const qcu_eigen_params defaults = QCU_ZEROED;
    qcu_eigenproblem *p = &c->problem;
    params = params ? params : &defaults;
    const double sites = segments                 ? qcu_slice_volume(context)
                         : qcu_is_spinor(vectors) ? qcu_live_volume(context)
                                                  : qcu_global_volume(context);
    c->scope = qcu_scope_open(context);
    p->segments = segments;
    p->dimension =
        sites * qcu_parities_of(vectors->sites) * vectors->shape.copies * vectors->shape.reals / 4;
    p->tolerance = params->tolerance != 0 ? params->tolerance : 1e-10;
    p->block = params->block ? params->block : 4;
    p->max_restarts = params->max_restarts ? params->max_restarts : 300;
    p->vectors = vectors;
    p->values = values;
    p->residuals =
        QCU_NEW(context, double, vectors->columns *(segments ? context->geometry.global[3] : 1));
    p->precision = params->precision;
    for (int storage = QCU_F64; storage < QCU_STORAGE_END; ++storage) {
        p->in[storage].sign = params->largest ? -1 : 1;
        p->in[storage].applications = &c->applications;
    }
    p->root.sign = 1;
    p->root.applications = &c->applications;
    c->like = qcu_pattern_like(vectors, QCU_F64, (int)fmin(p->block, qcu_batch_limit(vectors)));
    return qcu_check_eigen_params(context, params) && QCU_REQUIRE_SET(context, values) &&
           QCU_MATCH(context, vectors->storage == QCU_F64, "vectors must be f64") &&
           QCU_MATCH(context, vectors->columns <= p->dimension,
                     "%d eigenpairs are wanted, but the operator has only %.0f", vectors->columns,
                     p->dimension);
}

/* Solves if the operators are `ready`. */
QCU_PRIVATE qcu_status qcu_end_eigen_call(qcu_context *context, qcu_eigen_call *c, bool ready,
                                          double *residuals, qcu_eigen_result *result) {
    qcu_eigenproblem *p = &c->problem;
    const bool solved = ready && qcu_solve_eigenproblem(p);
    for (int n = 0;
         solved && n < p->vectors->columns * (p->segments ? context->geometry.global[3] : 1); ++n) {
        p->values[n] *= p->in[QCU_F64].sign;
        if (residuals)
            residuals[n] = p->residuals[n];
    }
    const qcu_eigen_result found = {p->residual, c->applications, p->restarts};
    if (result)
        *result = found;
    qcu_host_free(p->residuals);
    qcu_scope_close(&c->scope);
    return qcu_leave(context);
}

/* The lowest storage that may be of use, before the spectrum is known. */
QCU_PRIVATE int qcu_lowest_filter_storage(const qcu_eigenproblem *p) {
    return !QCU_WITH_F32         ? QCU_F64
           : p->precision        ? p->precision
           : p->tolerance > 1e-7 ? qcu_fastest_storage(p->vectors->context)
           : p->tolerance > 1e-8 ? QCU_F32
                                 : QCU_F64;
}

QCU_PRIVATE bool qcu_prepare_normal(qcu_eigen_call *c, qcu_prepared_form w[QCU_STORAGE_END],
                                    qcu_dirac *dirac, qcu_form form) {
    qcu_eigenproblem *p = &c->problem;
    bool ok = true;
    for (int storage = QCU_F64; ok && storage <= qcu_lowest_filter_storage(p); ++storage) {
        const qcu_field like = qcu_pattern_like(&c->like, (qcu_storage)storage, c->like.columns);
        p->in[storage].op = &w[storage].op;
        p->in[storage].mode = QCU_NORMAL;
        ok = qcu_prepare_form(&w[storage], &c->scope, dirac, form, QCU_NORMAL, &like,
                              QCU_FAST_LINKS);
    }
    return ok;
}

QCU_API qcu_status qcu_normal_eigenpairs(qcu_context *context, qcu_dirac *dirac, qcu_form form,
                                         qcu_spinor *vectors, const qcu_eigen_params *params,
                                         double *values, double *residuals,
                                         qcu_eigen_result *result) {
    qcu_eigen_call c = QCU_ZEROED;
    qcu_prepared_form w[QCU_STORAGE_END];
    const bool ready =
        QCU_BEGIN(context,
                  QCU_OWN(context, dirac) && qcu_check_operand(dirac, vectors, "vectors") &&
                      qcu_check_form_of(dirac, form, QCU_NORMAL, vectors->sites) &&
                      qcu_begin_eigen_call(&c, vectors, params, QCU_WHOLE_VECTORS, values)) &&
        qcu_prepare_normal(&c, w, dirac, form);
    return qcu_end_eigen_call(context, &c, ready, residuals, result);
}

/* `self` is M. */
QCU_PRIVATE void qcu_apply_g5_m(const qcu_linear_operator *op, qcu_mode mode, const qcu_field *out,
                                const qcu_field *in, const qcu_fused *fused) {
    qcu_source_params everywhere = QCU_ZEROED;
    everywhere.shape = QCU_WALL_SOURCE;
    (void)fused;
    qcu_apply_operator((const qcu_linear_operator *)op->self, mode, out, in);
    qcu_apply_profile(qcu_profile_with(qcu_gamma_of("5")), &everywhere, 1, out, out);
}

QCU_PRIVATE bool qcu_check_g5_hermitian(qcu_context *context, const qcu_dirac *dirac,
                                        const qcu_spinor *vectors, const qcu_eigen_params *params) {
    const qcu_dirac_params *p = &dirac->params;
    bool symmetric = p->chemical_potential == 0;
    for (int t = 0; p->time_forward && t < context->geometry.global[3]; ++t)
        symmetric = symmetric && p->time_forward[t] == p->time_backward[t];
    return QCU_MATCH(context,
                     symmetric && p->twist + p->twist_even == 0 && p->twist + p->twist_odd == 0 &&
                         !qcu_has_diquark(p),
                     "g_5 M is not Hermitian with a twist, a chemical potential or a diquark "
                     "source; M^+ M is") &&
           QCU_MATCH(context, vectors->shape.copies == 1 && vectors->sites == QCU_ALL_SITES,
                     "vectors must have four spins on all sites") &&
           QCU_REQUIRE(context, !params || !params->largest,
                       "largest is for M^+ M, and not for g_5 M");
}

QCU_API qcu_status qcu_dirac_eigenpairs(qcu_context *context, qcu_dirac *dirac, qcu_spinor *vectors,
                                        const qcu_eigen_params *params, double *values,
                                        double *residuals, qcu_eigen_result *result) {
    qcu_eigen_call c = QCU_ZEROED;
    qcu_prepared_form w[QCU_STORAGE_END];
    const bool ready =
        QCU_BEGIN(context,
                  qcu_check_wilson(context, dirac) &&
                      qcu_check_spinor(context, vectors, "vectors") &&
                      qcu_check_g5_hermitian(context, dirac, vectors, params) &&
                      qcu_begin_eigen_call(&c, vectors, params, QCU_WHOLE_VECTORS, values)) &&
        qcu_prepare_normal(&c, w, dirac, QCU_FULL);
    const qcu_linear_operator root = qcu_operator_of(qcu_apply_g5_m, &w[QCU_F64].op, &c.like, 0);
    c.problem.root.op = &root;
    return qcu_end_eigen_call(context, &c, ready, residuals, result);
}

QCU_API qcu_status qcu_operator_eigenpairs(qcu_context *context, const qcu_operator *op,
                                           qcu_field *vectors, const qcu_eigen_params *params,
                                           double *values, double *residuals,
                                           qcu_eigen_result *result) {
    qcu_eigen_call c = QCU_ZEROED;
    qcu_callback callbacks[2];
    bool ready = QCU_BEGIN(
        context, QCU_REQUIRE(context, op && op->apply, "op or its apply is NULL") &&
                     QCU_OWN(context, vectors) && QCU_REQUIRE_SAME(context, op->takes_f32) &&
                     QCU_REQUIRE_SAME(context, op->takes_batches) &&
                     QCU_REQUIRE_SAME(context, op->only_enqueues) &&
                     qcu_begin_eigen_call(&c, vectors, params, QCU_WHOLE_VECTORS, values));
    for (int i = 0; ready && i < 1 + (QCU_WITH_F32 && op->takes_f32); ++i) {
        const qcu_field like = qcu_pattern_like(&c.like, i ? QCU_F32 : QCU_F64,
                                                op->takes_batches ? c.like.columns : 1);
        ready = qcu_prepare_callback(&callbacks[i], &c.scope, op, QCU_CALLERS_OPERATOR, &like);
        c.problem.in[like.storage].op = &callbacks[i].op;
    }
    return qcu_end_eigen_call(context, &c, ready, residuals, result);
}

/* `self` is the links. */
QCU_PRIVATE void qcu_apply_minus_laplacian(const qcu_linear_operator *op, qcu_mode mode,
                                           const qcu_field *out, const qcu_field *in,
                                           const qcu_fused *fused) {
    (void)mode, (void)fused;
    qcu_iterate_laplacian((const qcu_gauge *)op->self, 3, 0, -1, 1, out, in);
}

QCU_API qcu_status qcu_laplacian_eigenpairs(qcu_context *context, const qcu_gauge *gauge,
                                            qcu_field *vectors, const qcu_eigen_params *params,
                                            double *values, double *residuals,
                                            qcu_eigen_result *result) {
    qcu_eigen_call c = QCU_ZEROED;
    const bool ready = QCU_BEGIN(
        context, QCU_OWN(context, gauge) && QCU_OWN(context, vectors) &&
                     QCU_MATCH(context,
                               vectors->shape.reals == 2 * context->colours &&
                                   vectors->shape.copies == 1 && vectors->sites == QCU_ALL_SITES,
                               "vectors must have one colour vector, of %d reals, on all sites",
                               2 * context->colours) &&
                     qcu_begin_eigen_call(&c, vectors, params, QCU_TIME_SLICES, values));
    const qcu_linear_operator op =
        qcu_operator_of(qcu_apply_minus_laplacian, (void *)gauge, &c.like, 0);
    c.problem.in[QCU_F64].op = &op;
    return qcu_end_eigen_call(context, &c, ready, residuals, result);
}

#endif
