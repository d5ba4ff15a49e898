/* Flexible GCR, restarted at each reliable update. Directions z_j give images q_j = A z_j, which
 * are made orthogonal; the z_j are combined only at the end of a cycle. */
#ifndef QCU_SOLVE_GCR_H
#define QCU_SOLVE_GCR_H

#include "krylov.h"

/* A z_j = q_j + sum_{i<j} overlap[j][i] q_i, and r has lost sum_j weight[j] q_j. */
typedef struct qcu_gcr_cycle {
    qcu_complex_f64 overlap[QCU_MAX_RESTART][QCU_MAX_RESTART], weight[QCU_MAX_RESTART];
    double q2[QCU_MAX_RESTART];
} qcu_gcr_cycle;

/* y += sum_i c[i] x[i] */
QCU_PRIVATE void qcu_add_combination(const qcu_complex_f64 *c, const qcu_spinor *x, int count,
                                     const qcu_spinor *y) {
    int i = 0;
    for (; i + 3 <= count; i += 3)
        QCU_BLAS(caxpbypczpw, qcu_three_complexes(c[i], c[i + 1], c[i + 2]), &x[i], &x[i + 1],
                 &x[i + 2], y);
    if (count - i == 2)
        QCU_BLAS(caxpbypz, qcu_two_complexes(c[i], c[i + 1]), &x[i], &x[i + 1], y);
    else if (count - i == 1)
        QCU_BLAS(caxpy, qcu_one_complex(c[i]), &x[i], y);
}

/* Classical Gram-Schmidt, so that all overlaps share one all-reduce. */
QCU_PRIVATE void qcu_gcr_orthogonalise(qcu_gcr_cycle *cycle, const qcu_spinor *q, int j) {
    double sums[2 * QCU_MAX_RESTART];
    qcu_complex_f64 removed[QCU_MAX_RESTART];
    for (int i = 0; i < j; ++i)
        QCU_BLAS(dot, QCU_NO_COEFFICIENTS, &q[i], &q[j]);
    if (j > 0)
        qcu_collect_sums(q->context, sums, 2 * j);
    for (int i = 0, n = 0; i < j; ++i, n += 2) {
        cycle->overlap[j][i] = qcu_cmake_f64(sums[n] / cycle->q2[i], sums[n + 1] / cycle->q2[i]);
        removed[i] = qcu_cneg_f64(cycle->overlap[j][i]);
    }
    qcu_add_combination(removed, q, j, &q[j]);
}

/* Returns the number of directions taken. */
QCU_PRIVATE int qcu_gcr_cycle_through(qcu_krylov *k, qcu_gcr_cycle *cycle, const qcu_spinor *z,
                                      const qcu_spinor *q) {
    for (int j = 0; j < k->restart; ++j) {
        if (k->preconditioner)
            qcu_call_back(k->preconditioner->apply, k->preconditioner->user, &z[j], &k->r);
        else
            qcu_convert(&k->r, &z[j]);
        qcu_apply_system(k->inner, &q[j], &z[j]);
        qcu_gcr_orthogonalise(cycle, q, j);
        cycle->weight[j] = qcu_projection(&q[j], &k->r, &cycle->q2[j]);
        if (!(cycle->q2[j] > 0) || !qcu_is_finite(cycle->weight[j]))
            return j;
        QCU_BLAS(caxpy_norm2, qcu_one_complex(qcu_cneg_f64(cycle->weight[j])), &q[j], &k->r);
        if (qcu_count_iteration(k, qcu_real_sum(q->context)) || k->stopped)
            return j + 1;
    }
    return k->restart;
}

QCU_PRIVATE void qcu_run_gcr(qcu_krylov *k) {
    qcu_gcr_cycle *cycle =
        (qcu_gcr_cycle *)qcu_host_allocate(&k->b->context->team.error, 1, sizeof *cycle);
    const qcu_spinor *z = k->vectors, *q = k->vectors + k->restart;
    const bool started = qcu_krylov_start(k, 2 * k->restart, true) && cycle;
    while (started && !k->stopped) {
        const int taken = qcu_gcr_cycle_through(k, cycle, z, q);
        if (taken == 0)
            break;
        for (int j = taken - 1; j > 0; --j)
            for (int i = 0; i < j; ++i)
                cycle->weight[i] = qcu_cmul_add_f64(qcu_cneg_f64(cycle->overlap[j][i]),
                                                    cycle->weight[j], cycle->weight[i]);
        qcu_add_combination(cycle->weight, z, taken, &k->step);
        qcu_reliable_update(k);
    }
    free(cycle);
}

#endif
