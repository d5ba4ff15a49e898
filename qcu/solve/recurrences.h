/* The scalars of BiCGStab and CG: what each set of sums turns into. Runs on the host and the
 * device. krylov.h has the vector work between these stages. */
#ifndef QCU_SOLVE_RECURRENCES_H
#define QCU_SOLVE_RECURRENCES_H

#include "../site/dense.h"
#include "progress.h"
#include "vector_algebra.h"

/* The state of a column. One that is DUE waits for its reliable update; after it, it is RENEWED
 * until its next iteration. */
enum { QCU_STOPPED = 0, QCU_RUNNING = 1, QCU_RENEWED = 2, QCU_DUE = 4, QCU_ACTIVE = 7 };

/* For a system that is not Hermitian, CG solves A^+ A x = A^+ b but still iterates b - A x. */
typedef enum qcu_recurrence {
    QCU_BICGSTAB_RECURRENCE,
    QCU_HERMITIAN_CG,
    QCU_NORMAL_CG,
    QCU_NO_RECURRENCE /* for GCR, which shares only the reliable update */
} qcu_recurrence;

typedef enum qcu_scalar_stage {
    QCU_FIRST_SUMS,
    QCU_SECOND_SUMS,
    QCU_TRUE_RESIDUAL
} qcu_scalar_stage;

typedef struct qcu_scalars {
    qcu_progress progress;
    qcu_complex_f64 alpha, beta, omega, rho; /* in CG, rho is |r|^2 or |A^+ r|^2 */
    double shadow2, operator_norm2;
    double owed, repaid; /* see qcu_defer_step */
    bool restart;        /* the next update drops the search direction */
} qcu_scalars;

typedef struct qcu_iteration_state {
    qcu_recurrence recurrence;
    double rounding2; /* the square of the relative rounding of an operator's result */
    int states[QCU_MAX_BATCH];
    qcu_scalars scalars[QCU_MAX_BATCH];
    double sums[QCU_MAX_BATCH][QCU_MAX_KERNEL_SUMS];
} qcu_iteration_state;

QCU_INLINE bool qcu_is_finite(qcu_complex_f64 z) { return isfinite(z.re) && isfinite(z.im); }

/* |a - w t|^2 from the sums of a reduction, no lower than their rounding allows. */
QCU_INLINE double qcu_remaining_norm2(const qcu_iteration_state *state, const double *sums,
                                      qcu_complex_f64 w) {
    const double overlap = qcu_cproduct_f64(w, true, qcu_complex_sum(sums, QCU_TA)).re;
    const double r2 = sums[QCU_AA] - 2 * overlap + qcu_cnorm_f64(w) * sums[QCU_TT],
                 least = state->rounding2 * sums[QCU_AA];
    return r2 < least ? least : r2;
}

/* After v = A p, with a = shadow. */
QCU_INLINE int qcu_bicgstab_alpha(qcu_scalars *s, const double *sums) {
    s->alpha = qcu_cdivide(s->rho, qcu_conj_f64(qcu_complex_sum(sums, QCU_TA)));
    s->restart = !qcu_is_finite(s->alpha);
    if (s->restart)
        s->alpha = qcu_cmake_f64(0, 0);
    return QCU_RUNNING;
}

/* A shadow residual that has become orthogonal to r is replaced by r. */
QCU_INLINE void qcu_bicgstab_beta(qcu_scalars *s, qcu_complex_f64 rho) {
    s->beta = qcu_cmul_f64(qcu_cdivide(rho, s->rho), qcu_cdivide(s->alpha, s->omega));
    s->restart |=
        !qcu_is_finite(s->beta) || qcu_cnorm_f64(rho) < 1e-30 * s->shadow2 * s->progress.r2;
}

/* After t = A r, with a = r and b = shadow. Where t is nearly orthogonal to r, the omega that
 * minimises the residual is so small that rho loses its digits; Sleijpen and van der Vorst's
 * remedy keeps it larger. */
QCU_INLINE int qcu_bicgstab_omega(const qcu_iteration_state *state, qcu_scalars *s,
                                  const double *sums) {
    const qcu_complex_f64 overlap = qcu_complex_sum(sums, QCU_TA);
    const double cosine = sqrt(qcu_cnorm_f64(overlap) / (sums[QCU_TT] * sums[QCU_AA]));
    s->omega = qcu_cscale_f64(fmax(1.0, 0.7 / cosine) / sums[QCU_TT], overlap);
    if (!qcu_is_finite(s->omega))
        s->omega = qcu_cmake_f64(0, 0);
    const bool due = qcu_count_iteration(&s->progress, qcu_remaining_norm2(state, sums, s->omega));
    const qcu_complex_f64 rho = qcu_cmul_add_f64(
        qcu_cneg_f64(s->omega), qcu_complex_sum(sums, QCU_BT), qcu_complex_sum(sums, QCU_BA));
    qcu_bicgstab_beta(s, rho);
    if (due || s->restart)
        return QCU_DUE;
    s->rho = rho;
    return QCU_RUNNING;
}

QCU_INLINE void qcu_cg_beta(qcu_scalars *s, double rho) {
    s->beta = qcu_cmake_f64(s->restart ? 0 : rho / s->rho.re, 0);
    s->rho.re = rho;
}

/* Hermitian CG adds to its step only every second iteration. The last direction is (p - r) / beta,
 * so its share is `owed` (p - r), which the next iteration has `repaid`. */
QCU_INLINE void qcu_defer_step(qcu_scalars *s, bool allowed) {
    s->repaid = s->owed;
    s->owed = allowed && s->repaid == 0 && s->beta.re > 0.5 ? s->alpha.re / s->beta.re : 0;
}

/* After v = A p, with a = r and, if Hermitian, b = p. The step is the exact minimum along p, which
 * stays sound when rounding and updates disturb the directions. */
QCU_INLINE int qcu_cg_alpha(const qcu_iteration_state *state, qcu_scalars *s, const double *sums) {
    const bool hermitian = state->recurrence == QCU_HERMITIAN_CG;
    const double curvature = hermitian ? sums[QCU_BT] : sums[QCU_TT],
                 alpha = (hermitian ? sums[QCU_BA] : sums[QCU_TA]) / curvature;
    s->restart = false;
    s->progress.stopping |= !(curvature > 0 && isfinite(alpha));
    s->alpha = qcu_cmake_f64(s->progress.stopping ? 0 : alpha, 0);
    s->operator_norm2 = fmax(s->operator_norm2, curvature / s->rho.re);
    const bool due = qcu_count_iteration(&s->progress, qcu_remaining_norm2(state, sums, s->alpha));
    if (hermitian && !due)
        qcu_cg_beta(s, s->progress.r2);
    qcu_defer_step(s, hermitian && !due);
    return due ? QCU_DUE : QCU_RUNNING;
}

/* After v = A^+ r. Once that is only rounding, what remains of r lies outside the range of A. */
QCU_INLINE int qcu_cg_gradient(const qcu_iteration_state *state, qcu_scalars *s, const double *sums,
                               int now) {
    qcu_cg_beta(s, sums[QCU_TT]);
    s->progress.stopping |= !(sums[QCU_TT] > state->rounding2 * s->operator_norm2 * s->progress.r2);
    return !s->progress.stopping ? now : now == QCU_RENEWED ? QCU_STOPPED : QCU_DUE;
}

/* After r became the true residual t, with a = shadow. */
QCU_INLINE int qcu_take_true_residual(const qcu_iteration_state *state, qcu_scalars *s,
                                      const double *sums) {
    qcu_count_update(&s->progress, sums[QCU_TT]);
    if (state->recurrence == QCU_HERMITIAN_CG)
        qcu_cg_beta(s, sums[QCU_TT]);
    if (state->recurrence == QCU_BICGSTAB_RECURRENCE) {
        const qcu_complex_f64 rho = qcu_conj_f64(qcu_complex_sum(sums, QCU_TA));
        qcu_bicgstab_beta(s, rho);
        s->rho = s->restart ? qcu_cmake_f64(sums[QCU_TT], 0) : rho;
        s->shadow2 = s->restart ? sums[QCU_TT] : s->shadow2;
    }
    return s->progress.stopping ? QCU_STOPPED : QCU_RENEWED;
}

/* Acts on one column, if its state is among the wanted ones. */
QCU_INLINE void qcu_advance(qcu_iteration_state *state, int column, qcu_scalar_stage stage,
                            int wanted) {
    const double *sums = state->sums[column];
    const bool bicgstab = state->recurrence == QCU_BICGSTAB_RECURRENCE;
    int *now = &state->states[column];
    if (!(*now & wanted))
        return;
    qcu_scalars s = state->scalars[column];
    if (stage == QCU_FIRST_SUMS)
        *now = bicgstab ? qcu_bicgstab_alpha(&s, sums) : qcu_cg_alpha(state, &s, sums);
    else if (stage == QCU_SECOND_SUMS)
        *now =
            bicgstab ? qcu_bicgstab_omega(state, &s, sums) : qcu_cg_gradient(state, &s, sums, *now);
    else
        *now = qcu_take_true_residual(state, &s, sums);
    state->scalars[column] = s;
}

/* The bits of all columns' states together. */
QCU_INLINE int qcu_all_states(const qcu_iteration_state *state) {
    int all = 0;
    for (int column = 0; column < QCU_MAX_BATCH; ++column)
        all |= state->states[column];
    return all;
}

#endif
