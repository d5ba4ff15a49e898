/* The scalars of BiCGStab and CG. Each stage turns a set of sums into coefficients, and into the
 * moves that the vector kernel is to make with them. Runs on the host and the device. */
#ifndef QCU_SOLVE_RECURRENCES_H
#define QCU_SOLVE_RECURRENCES_H

#include "../site/dense.h"
#include "progress.h"
#include "vector_algebra.h"

/* The state of a column. One that is due waits for its reliable update, and one that has arrived
 * only for its step to be added to x. */
enum { QCU_STOPPED = 0, QCU_RUNNING = 1, QCU_DUE = 2, QCU_ARRIVED = 4, QCU_WAITING = 6 };

QCU_INLINE int qcu_state_when_due(const qcu_progress *p) {
    return p->arrived ? QCU_ARRIVED : QCU_DUE;
}

/* For a system that is not Hermitian, CG solves A^+ A x = A^+ b but still iterates r = b - A x. */
typedef enum qcu_scalar_stage {
    QCU_BICGSTAB_ALPHA,  /* after v = A p, with a = shadow; it only keeps its sums */
    QCU_BICGSTAB_OMEGA,  /* after t = A r, with a = r and b = shadow */
    QCU_HERMITIAN_ALPHA, /* after v = A p, with a = r and b = p */
    QCU_NORMAL_BETA,     /* after v = A^+ r */
    QCU_NORMAL_ALPHA,    /* after v = A p, with a = r */
    QCU_TRUE_RESIDUAL    /* after r = b - A x, with a = shadow */
} qcu_scalar_stage;

/* In this order. z is r, or after QCU_NORMAL_BETA A^+ r; t is the operator's last result. */
enum {
    QCU_STEP = 1,    /* step += of_p p + of_z z */
    QCU_DESCEND = 2, /* z -= descent t */
    QCU_BEND = 4,    /* p -= descent v */
    QCU_TURN = 8,    /* p = z + beta p */
    QCU_RESET = 16,  /* p = shadow = z */
    /* In 16 bits, the steps of a few iterations are first added up in `recent`, which has half the
     * bytes. Its rounding stays below that of the operator. */
    QCU_RECALL = 32, /* this step goes on top of those */
    QCU_HOLD = 64    /* and their sum stays there */
};

typedef struct qcu_scalars {
    qcu_progress progress;
    int moves, held; /* the second counts the steps in `recent` */
    bool restart;    /* the next turn drops the search direction */
    qcu_complex_f64 of_p, of_z, descent, beta;
    qcu_complex_f64 rho; /* shadow* r, or in CG |z|^2 */
    double shadow2, operator_norm2;
    double last_beta, owed; /* Hermitian CG's */
} qcu_scalars;

typedef struct qcu_iteration_state {
    qcu_scalar_stage first_stage; /* of an iteration; QCU_TRUE_RESIDUAL for a method with none */
    double rounding2;             /* the square of the relative rounding of an operator's result */
    int most_held;                /* see QCU_HOLD */
    int pause_at; /* a device loop returns to the host at an update after this iteration */
    int states[QCU_MAX_BATCH];
    qcu_scalars scalars[QCU_MAX_BATCH];
    double sums[2][QCU_MAX_BATCH][QCU_MAX_KERNEL_SUMS]; /* the second are QCU_BICGSTAB_ALPHA's */
} qcu_iteration_state;

QCU_INLINE bool qcu_is_finite(qcu_complex_f64 z) { return isfinite(z.re) && isfinite(z.im); }

/* Counts the iteration that leaves |a - descent t|^2, which the sums give down to their rounding.
 * True if an update is due. */
QCU_INLINE bool qcu_count_descent(qcu_scalars *s, const double *sums, double rounding2) {
    const double overlap = qcu_cproduct_f64(s->descent, true, qcu_complex_sum(sums, QCU_TA)).re,
                 r2 = sums[QCU_AA] - 2 * overlap + qcu_cnorm_f64(s->descent) * sums[QCU_TT],
                 least = rounding2 * sums[QCU_AA];
    return qcu_count_iteration(&s->progress, r2 < least ? least : r2);
}

/* 0 after a breakdown. The kernel that descends works it out itself, which saves a launch. */
QCU_INLINE qcu_complex_f64 qcu_bicgstab_alpha(const qcu_iteration_state *state, int column) {
    const qcu_complex_f64 overlap = qcu_complex_sum(state->sums[1][column], QCU_TA),
                          alpha = qcu_cdivide(state->scalars[column].rho, qcu_conj_f64(overlap));
    return qcu_is_finite(alpha) ? alpha : qcu_cmake_f64(0, 0);
}

/* A shadow residual that has become orthogonal to r is replaced by r. */
QCU_INLINE void qcu_bicgstab_beta(qcu_scalars *s, qcu_complex_f64 rho) {
    s->beta = qcu_cmul_f64(qcu_cdivide(rho, s->rho), qcu_cdivide(s->of_p, s->descent));
    s->restart |=
        !qcu_is_finite(s->beta) || qcu_cnorm_f64(rho) < 1e-30 * s->shadow2 * s->progress.r2;
}

/* Where t is nearly orthogonal to r, the omega that minimises the residual is so small that rho
 * loses its digits; Sleijpen and van der Vorst's remedy keeps it larger. */
QCU_INLINE int qcu_bicgstab_omega(qcu_scalars *s, qcu_complex_f64 alpha, const double *sums,
                                  double rounding2) {
    const qcu_complex_f64 overlap = qcu_complex_sum(sums, QCU_TA);
    const double cosine = sqrt(qcu_cnorm_f64(overlap) / (sums[QCU_TT] * sums[QCU_AA]));
    const qcu_complex_f64 omega = qcu_cscale_f64(fmax(1.0, 0.7 / cosine) / sums[QCU_TT], overlap);
    s->restart = alpha.re == 0 && alpha.im == 0;
    s->of_p = alpha;
    s->of_z = s->descent = qcu_is_finite(omega) ? omega : qcu_cmake_f64(0, 0);
    const bool due = qcu_count_descent(s, sums, rounding2);
    const qcu_complex_f64 rho = qcu_cmul_add_f64(
        qcu_cneg_f64(s->descent), qcu_complex_sum(sums, QCU_BT), qcu_complex_sum(sums, QCU_BA));
    qcu_bicgstab_beta(s, rho);
    s->moves = QCU_STEP | QCU_BEND;
    if (due || s->restart)
        return qcu_state_when_due(&s->progress);
    s->moves |= QCU_DESCEND | QCU_TURN;
    s->rho = rho;
    return QCU_RUNNING;
}

QCU_INLINE void qcu_cg_beta(qcu_scalars *s, double rho) {
    s->beta.re = s->restart ? 0 : rho / s->rho.re;
    s->rho.re = rho;
}

/* The step slope / curvature is the exact minimum along p, which stays sound when rounding and
 * updates disturb the directions. */
QCU_INLINE int qcu_cg_alpha(qcu_scalars *s, double slope, double curvature, const double *sums,
                            double rounding2) {
    s->restart = false;
    s->progress.stopping |= !(curvature > 0 && isfinite(slope / curvature));
    s->of_p.re = s->descent.re = s->progress.stopping ? 0 : slope / curvature;
    s->operator_norm2 = fmax(s->operator_norm2, curvature / s->rho.re);
    const bool due = qcu_count_descent(s, sums, rounding2);
    s->moves = due ? QCU_STEP : QCU_DESCEND;
    return due ? qcu_state_when_due(&s->progress) : QCU_RUNNING;
}

/* It adds to its step only every second iteration. In the next one this direction is
 * (p - r) / beta, so its share is `owed` (p - r). */
QCU_INLINE int qcu_hermitian_alpha(qcu_scalars *s, const double *sums, double rounding2) {
    const int state = qcu_cg_alpha(s, sums[QCU_BA], sums[QCU_BT], sums, rounding2);
    s->of_p.re += s->owed;
    s->of_z.re = -s->owed;
    s->last_beta = s->beta.re;
    if (state == QCU_RUNNING)
        qcu_cg_beta(s, s->progress.r2);
    const bool defers = state == QCU_RUNNING && s->owed == 0 && s->beta.re > 0.5;
    s->owed = defers ? s->descent.re / s->beta.re : 0;
    s->moves |= (defers ? 0 : QCU_STEP) | (state == QCU_RUNNING ? QCU_TURN : 0);
    return state;
}

/* It takes the last iteration's step. Once A^+ r is only rounding, what remains of r lies outside
 * the range of A. */
QCU_INLINE int qcu_normal_beta(qcu_scalars *s, const double *sums, double rounding2) {
    qcu_cg_beta(s, sums[QCU_TT]);
    s->progress.stopping |= !(sums[QCU_TT] > rounding2 * s->operator_norm2 * s->progress.r2);
    s->moves = (s->of_p.re != 0 ? QCU_STEP : 0) | (s->restart ? QCU_RESET : QCU_TURN);
    return s->progress.stopping ? QCU_DUE : QCU_RUNNING;
}

/* The turn that the last iteration left out is made with the true residual. */
QCU_INLINE int qcu_take_true_residual(qcu_scalars *s, const double *sums, qcu_scalar_stage next) {
    qcu_count_update(&s->progress, sums[QCU_TT]);
    if (s->progress.stopping)
        return QCU_STOPPED;
    if (next == QCU_HERMITIAN_ALPHA)
        qcu_cg_beta(s, sums[QCU_TT]);
    if (next == QCU_BICGSTAB_ALPHA) {
        const qcu_complex_f64 rho = qcu_conj_f64(qcu_complex_sum(sums, QCU_TA));
        qcu_bicgstab_beta(s, rho);
        s->rho = s->restart ? qcu_cmake_f64(sums[QCU_TT], 0) : rho;
        s->shadow2 = s->restart ? sums[QCU_TT] : s->shadow2;
    }
    s->of_p = qcu_cmake_f64(0, 0);
    s->held = 0;
    s->moves = next == QCU_NORMAL_BETA ? 0 : s->restart ? QCU_RESET : QCU_TURN;
    return QCU_RUNNING;
}

/* A column that the stage is not for gets no moves. */
QCU_INLINE void qcu_advance(qcu_iteration_state *state, int column, qcu_scalar_stage stage) {
    const double *sums = state->sums[0][column], rounding2 = state->rounding2;
    qcu_scalars s = state->scalars[column];
    int *now = &state->states[column];
    s.moves = 0;
    if (*now == (stage == QCU_TRUE_RESIDUAL ? QCU_DUE : QCU_RUNNING))
        *now = stage == QCU_BICGSTAB_OMEGA
                   ? qcu_bicgstab_omega(&s, qcu_bicgstab_alpha(state, column), sums, rounding2)
               : stage == QCU_HERMITIAN_ALPHA ? qcu_hermitian_alpha(&s, sums, rounding2)
               : stage == QCU_NORMAL_BETA     ? qcu_normal_beta(&s, sums, rounding2)
               : stage == QCU_NORMAL_ALPHA
                   ? qcu_cg_alpha(&s, sums[QCU_TA], sums[QCU_TT], sums, rounding2)
                   : qcu_take_true_residual(&s, sums, state->first_stage);
    else if (*now == QCU_ARRIVED && stage == QCU_TRUE_RESIDUAL)
        *now = QCU_STOPPED;
    if (s.moves & QCU_STEP) {
        const bool holds = *now == QCU_RUNNING && s.held < state->most_held;
        s.moves |= (s.held ? QCU_RECALL : 0) | (holds ? QCU_HOLD : 0);
        s.held = holds ? s.held + 1 : 0;
    }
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
