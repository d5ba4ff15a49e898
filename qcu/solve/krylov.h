/* What the Krylov methods share: their vectors, reliable updates, and the decision to stop.
 *
 * A method iterates r, and adds to the solution either directly in x or in `step`. Whenever r has
 * fallen far enough, the step joins x and r is replaced by the true residual, while the method
 * keeps its search directions. */
#ifndef QCU_SOLVE_KRYLOV_H
#define QCU_SOLVE_KRYLOV_H

#include "system.h"

enum { QCU_MAX_RESTART = 64, QCU_MAX_KRYLOV_VECTORS = 2 * QCU_MAX_RESTART };

typedef struct qcu_krylov {
    /* The task: solve exact x = b from x = 0, iterating with `inner`. */
    const qcu_system *exact, *inner;
    const qcu_operator *preconditioner;
    const qcu_spinor *x, *b;
    qcu_storage storage;
    double target2;
    int budget, restart;
    int patience; /* iterations without halving the residual after which to give up */

    /* The state. */
    qcu_spinor r, step, true_r;
    qcu_spinor vectors[QCU_MAX_KRYLOV_VECTORS];
    double r2, peak2, mark2, best_true2;
    int iterations, marked_at, updates, strikes;
    bool stopped;
} qcu_krylov;

/* Collective: takes the vectors, and sets x = 0 and r = b. */
QCU_PRIVATE bool qcu_krylov_start(qcu_krylov *k, int vectors, bool with_step) {
    qcu_context *context = k->b->context;
    const qcu_sites sites = k->b->sites;
    bool ok = qcu_take_spinor(context, &k->r, k->storage, sites) &&
              qcu_take_spinor(context, &k->true_r, QCU_F64, sites) &&
              (!with_step || qcu_take_spinor(context, &k->step, k->storage, sites));
    for (int i = 0; ok && i < vectors; ++i)
        ok = qcu_take_spinor(context, &k->vectors[i], k->storage, sites);
    if (!qcu_agree(context, ok))
        return false;
    QCU_BLAS(zero, QCU_NO_COEFFICIENTS, k->x);
    if (with_step)
        QCU_BLAS(zero, QCU_NO_COEFFICIENTS, &k->step);
    qcu_convert(k->b, &k->r);
    k->r2 = k->peak2 = k->mark2 = k->best_true2 = qcu_norm2_of(k->b);
    /* Below this a new start from the true residual does better. */
    k->target2 = fmax(fmin(k->target2, k->r2 / 16), 1e-30 * k->r2);
    k->stopped = !(k->r2 > 0);
    return !k->stopped;
}

QCU_PRIVATE void qcu_add_step(qcu_krylov *k) {
    if (k->step.data) {
        QCU_BLAS(axpy, qcu_reals(1, 0, 0), &k->step, k->x);
        QCU_BLAS(zero, QCU_NO_COEFFICIENTS, &k->step);
    }
}

QCU_PRIVATE void qcu_krylov_release(qcu_krylov *k) {
    for (int i = 0; i < QCU_MAX_KRYLOV_VECTORS; ++i)
        qcu_give_back_spinor(&k->vectors[i]);
    qcu_give_back_spinor(&k->r);
    qcu_give_back_spinor(&k->step);
    qcu_give_back_spinor(&k->true_r);
}

/* Counts an iteration that left |r|^2 = r2. True if a reliable update is due. */
QCU_PRIVATE bool qcu_count_iteration(qcu_krylov *k, double r2) {
    const double fall2 = k->storage == QCU_F64 ? 1e-20 : 1e-3;
    ++k->iterations;
    k->r2 = r2;
    k->peak2 = fmax(k->peak2, r2);
    if (r2 < k->mark2 / 4) {
        k->mark2 = r2;
        k->marked_at = k->iterations;
    }
    const bool diverged = !(r2 < 1e16 * k->mark2);
    k->stopped = diverged || k->iterations >= k->budget ||
                 k->iterations - k->marked_at > k->patience + k->marked_at / 2;
    return !diverged && (r2 <= k->target2 || r2 < fall2 * k->peak2);
}

/* Stops at the target, or when rounding has three times kept the true residual from following. */
QCU_PRIVATE void qcu_reliable_update(qcu_krylov *k) {
    qcu_add_step(k);
    const double true2 = qcu_true_residual(k->exact, &k->true_r, 1, k->b, k->x);
    qcu_convert(&k->true_r, &k->r);
    ++k->updates;
    k->strikes += !(true2 < k->best_true2 / 4) && !(true2 < 4 * k->r2 && k->r2 > k->target2);
    k->best_true2 = fmin(k->best_true2, true2);
    k->stopped = k->stopped || !(true2 > k->target2) || k->strikes >= 3;
    k->r2 = k->peak2 = true2;
}

QCU_PRIVATE qcu_complex_f64 qcu_quotient(qcu_complex_f64 a, qcu_complex_f64 b) {
    const double size = hypot(b.re, b.im);
    return qcu_cscale_f64(1 / size, qcu_cmul_f64(a, qcu_cmake_f64(b.re / size, -b.im / size)));
}

QCU_PRIVATE bool qcu_is_finite(qcu_complex_f64 z) { return isfinite(z.re) && isfinite(z.im); }

/* Collective: sum x* y */
QCU_PRIVATE qcu_complex_f64 qcu_dot_of(const qcu_spinor *x, const qcu_spinor *y) {
    double sums[2];
    QCU_BLAS(dot, QCU_NO_COEFFICIENTS, x, y);
    qcu_collect_sums(x->context, sums, 2);
    return qcu_cmake_f64(sums[0], sums[1]);
}

/* Collective: the A that minimises |y - A x|, and |x|^2. */
QCU_PRIVATE qcu_complex_f64 qcu_projection(const qcu_spinor *x, const qcu_spinor *y, double *x2) {
    double sums[3];
    QCU_BLAS(dot_norm2, QCU_NO_COEFFICIENTS, x, y);
    qcu_collect_sums(x->context, sums, 3);
    *x2 = sums[2];
    return sums[2] == 0 ? qcu_cmake_f64(0, 0) : qcu_cmake_f64(sums[0] / sums[2], sums[1] / sums[2]);
}

#endif
