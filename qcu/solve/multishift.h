/* CG for (A + offset_i) x_i = b with all offsets in one Krylov space, that of the Hermitian A.
 *
 * The residuals must stay parallel, so there are no reliable updates, and low precision cannot go
 * below its rounding. The x_i are therefore guesses, whose true residuals are still to be checked.
 */
#ifndef QCU_SOLVE_MULTISHIFT_H
#define QCU_SOLVE_MULTISHIFT_H

#include "progress.h"
#include "vector_algebra.h"

/* The residual of a shift is zeta times that of A. Both zetas start at 1. */
typedef struct qcu_shifted {
    double offset, zeta, last_zeta;
    int iterations;
} qcu_shifted;

typedef struct qcu_multishift {
    const qcu_linear_operator *op;
    qcu_mode mode;
    qcu_shifted *shifts;
    qcu_field x, p; /* a column per shift; x is f64 */
    qcu_field r, v, base;
} qcu_multishift;

/* x_i += alpha_i p_i, p_i = zeta_i r + beta_i p_i. `memory` is alpha beta' / alpha' of this and the
 * last step. */
QCU_PRIVATE void qcu_advance_shift(qcu_multishift *m, int i, double alpha, double beta,
                                   double memory) {
    qcu_shifted *s = &m->shifts[i];
    const qcu_field x = qcu_column_view(&m->x, i, 1), p = qcu_column_view(&m->p, i, 1);
    const double ratio = 1 / (1 + alpha * s->offset + memory * (1 - s->zeta / s->last_zeta));
    s->last_zeta = s->zeta;
    s->zeta *= ratio;
    ++s->iterations;
    QCU_BLAS(axpyBzpcx, qcu_reals(alpha * ratio, s->zeta, beta * ratio * ratio), &p, &x, &m->r);
}

/* r holds the source; a shift leaves once its residual is below the target. */
QCU_PRIVATE void qcu_iterate_shifts(qcu_multishift *m, double r2, double target2, int budget) {
    qcu_context *context = m->r.context;
    qcu_progress progress = QCU_ZEROED;
    progress.target2 = target2;
    progress.budget = budget;
    progress.patience = 10000;
    qcu_count_update(&progress, r2);
    qcu_convert(&m->r, &m->base);
    for (double last = 0; !progress.stopping;) {
        qcu_apply_operator(m->op, m->mode, &m->v, &m->base);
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

/* Fills m->x, to a tolerance on |r| / |b| or, if `absolute`, on |r|. */
QCU_PRIVATE bool qcu_guess_shifts(qcu_multishift *m, const qcu_field *b, double tolerance,
                                  bool absolute, int budget) {
    const qcu_storage storage = m->op->like.storage;
    const qcu_field scratch = qcu_column_view(&m->x, 0, 1);
    qcu_scope scope = qcu_scope_open(b->context);
    double scale = 1, b2 = 0;
    m->p = qcu_take_field(&scope, b, storage, m->x.columns);
    m->r = qcu_take_field(&scope, b, storage, 1);
    m->v = qcu_take_like(&scope, &m->r);
    m->base = qcu_take_like(&scope, &m->r);
    if (qcu_all_ok(b->context, true) && qcu_choose_scale(b, &scratch, &scale, &b2)) {
        qcu_scale(scale, b, &scratch);
        qcu_convert(&scratch, &m->r);
        for (int i = 0; i < m->x.columns; ++i) {
            const qcu_field p = qcu_column_view(&m->p, i, 1);
            qcu_convert(&m->r, &p);
        }
        QCU_BLAS(zero, QCU_NO_COEFFICIENTS, &m->x);
        const double rounding = storage == QCU_F64   ? 0
                                : storage == QCU_F32 ? 1e-7
                                                     : 1e-4,
                     target =
                         fmax(0.7 * tolerance * (absolute ? scale : sqrt(b2)), rounding * sqrt(b2));
        qcu_iterate_shifts(m, b2, target * target, budget);
        QCU_BLAS(ax, qcu_reals(1 / scale, 0, 0), &m->x);
    }
    qcu_scope_close(&scope);
    return qcu_all_ok(b->context, true);
}

#endif
