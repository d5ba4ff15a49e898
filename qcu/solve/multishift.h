/* CG for (A + shift_i) x_i = b with all shifts in one Krylov space. Its solutions are only starting
 * guesses: each then goes through the refinement, which checks its true residual. */
#ifndef QCU_SOLVE_MULTISHIFT_H
#define QCU_SOLVE_MULTISHIFT_H

#include "../invert/slices.h"

/* The residual of a shift is zeta times that of the smallest shift. */
typedef struct qcu_shifted {
    double offset, zeta, last_zeta;
    int iterations;
} qcu_shifted;

typedef struct qcu_multishift {
    qcu_system system; /* with the smallest shift */
    qcu_spinor x, p;   /* a column per shift */
    qcu_spinor r, v, base;
    qcu_shifted *shifts;
} qcu_multishift;

/* x_i += alpha_i p_i, p_i = zeta_i r + beta_i p_i. `memory` is alpha beta' / alpha' of this and the
 * last step. */
QCU_PRIVATE void qcu_advance_shift(qcu_multishift *m, int i, double alpha, double beta,
                                   double memory) {
    qcu_shifted *s = &m->shifts[i];
    const qcu_spinor x = qcu_column_view(&m->x, i, 1), p = qcu_column_view(&m->p, i, 1);
    const double ratio = 1 / (1 + alpha * s->offset + memory * (1 - s->zeta / s->last_zeta));
    s->last_zeta = s->zeta;
    s->zeta *= ratio;
    ++s->iterations;
    QCU_BLAS(axpyBzpcx, qcu_reals(alpha * ratio, s->zeta, beta * ratio * ratio), &p, &x, &m->r);
}

/* Collective. r holds the source; a shift leaves once its residual is below the target. */
QCU_PRIVATE void qcu_iterate_shifts(qcu_multishift *m, double r2, double target2, int budget) {
    qcu_context *context = m->r.context;
    qcu_progress progress = QCU_ZEROED;
    progress.target2 = target2;
    progress.budget = budget;
    progress.patience = 10000;
    qcu_count_update(&progress, r2);
    qcu_convert(&m->r, &m->base);
    for (double last = 0; !progress.stopping;) {
        qcu_apply_system(&m->system, &m->v, &m->base);
        QCU_BLAS(real_dot, QCU_NO_COEFFICIENTS, &m->base, &m->v);
        const double alpha = r2 / qcu_real_sum(context);
        if (!(alpha > 0 && isfinite(alpha)))
            return;
        QCU_BLAS(axpy_norm2, qcu_reals(-alpha, 0, 0), &m->v, &m->r);
        progress.stopping = qcu_count_iteration(&progress, qcu_real_sum(context));
        const double beta = progress.r2 / r2;
        for (int i = 0; i < m->x.columns; ++i)
            if (m->shifts[i].zeta * m->shifts[i].zeta * r2 > progress.target2)
                qcu_advance_shift(m, i, alpha, beta, alpha * last);
            else
                m->shifts[i].zeta = 0;
        QCU_BLAS(xpay, qcu_reals(beta, 0, 0), &m->r, &m->base);
        last = beta / alpha;
        r2 = progress.r2;
    }
}

/* Collective: fills m->x with guesses. Low precision cannot go below its rounding here, since the
 * shifts' residuals must stay parallel and so take no reliable updates. */
QCU_PRIVATE bool qcu_guess_shifts(qcu_multishift *m, const qcu_solve_params *params,
                                  const qcu_spinor *b) {
    const qcu_spinor scratch = qcu_column_view(&m->x, 0, 1);
    double scale = 1, b2 = 0;
    if (!qcu_choose_scale(b, &scratch, &scale, &b2))
        return false;
    qcu_scale(scale, b, &scratch);
    qcu_convert(&scratch, &m->r);
    for (int i = 0; i < m->x.columns; ++i) {
        const qcu_spinor p = qcu_column_view(&m->p, i, 1);
        qcu_convert(&m->r, &p);
    }
    QCU_BLAS(zero, QCU_NO_COEFFICIENTS, &m->x);
    const double rounding = m->r.storage == QCU_F64 ? 0 : m->r.storage == QCU_F32 ? 1e-7 : 1e-4;
    const double target =
        fmax(0.7 * params->tolerance * (params->absolute ? scale : sqrt(b2)), rounding * sqrt(b2));
    qcu_iterate_shifts(m, b2, target * target, params->max_iterations);
    QCU_BLAS(ax, qcu_reals(1 / scale, 0, 0), &m->x);
    return qcu_all_ok(b->context, true);
}

/* Collective. The arguments have been checked. */
QCU_PRIVATE void qcu_solve_shifted(qcu_problem *problem, const double *shifts, const qcu_spinor *x,
                                   const qcu_spinor *b, qcu_solve_result *results) {
    qcu_context *context = b->context;
    const qcu_storage storage = qcu_or_f64(problem->params.precision);
    const int count = x->columns;
    qcu_multishift m = QCU_ZEROED;
    m.shifts =
        (qcu_shifted *)qcu_host_allocate(&context->comm.error, (size_t)count, sizeof *m.shifts);
    problem->shift = shifts[0];
    for (int i = 1; i < count; ++i)
        problem->shift = fmin(problem->shift, shifts[i]);
    for (int i = 0; m.shifts && i < count; ++i) {
        const qcu_shifted start = {shifts[i] - problem->shift, 1, 1, 0};
        m.shifts[i] = start;
    }
    bool ok = qcu_all_ok(context, m.shifts && qcu_take_spinor(&m.x, b, QCU_F64, count) &&
                                      qcu_take_spinor(&m.p, b, storage, count) &&
                                      qcu_take_spinor(&m.r, b, storage, 1) &&
                                      qcu_take_spinor(&m.v, b, storage, 1) &&
                                      qcu_take_spinor(&m.base, b, storage, 1)) &&
              qcu_bind_system(&m.system, problem, problem->params.form, storage, b, false) &&
              qcu_guess_shifts(&m, &problem->params, b);
    qcu_unbind(&m.system.bound);
    qcu_spinor *const done[] = {&m.p, &m.r, &m.v, &m.base};
    for (int i = 0; i < 4; ++i)
        qcu_give_back_spinor(done[i]);
    for (int i = 0; ok && i < count; ++i) {
        const qcu_spinor guess = qcu_column_view(&m.x, i, 1), solution = qcu_column_view(x, i, 1);
        problem->shift = shifts[i];
        results[i].iterations = m.shifts[i].iterations;
        ok = qcu_solve_batch(problem, &solution, b, &guess, &results[i]) &&
             qcu_converge_slices(problem, &solution, b, &results[i]);
    }
    qcu_give_back_spinor(&m.x);
    qcu_host_free(m.shifts);
}

#endif
