/* Flexible GCR on one column, restarted at each reliable update. Directions z_j give images
 * q_j = A z_j, which are made orthogonal; the z_j are combined only at the end of a cycle. */
#ifndef QCU_SOLVE_RESTARTED_GCR_H
#define QCU_SOLVE_RESTARTED_GCR_H

#include "gcr.h"
#include "krylov.h"


/* A z_j = q_j + sum_{i<j} overlap[j][i] q_i, and r has lost sum_j weight[j] q_j. */
typedef struct qcu_restarted_gcr {
    qcu_spinor z[QCU_MAX_RESTART], q[QCU_MAX_RESTART], r, step, true_r;
    qcu_complex_f64 overlap[QCU_MAX_RESTART][QCU_MAX_RESTART], weight[QCU_MAX_RESTART];
    double q2[QCU_MAX_RESTART];
} qcu_restarted_gcr;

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
QCU_PRIVATE void qcu_gcr_orthogonalise(qcu_restarted_gcr *g, int j) {
    double sums[2 * QCU_MAX_RESTART];
    qcu_complex_f64 removed[QCU_MAX_RESTART];
    for (int i = 0; i < j; ++i)
        QCU_BLAS(dot, QCU_NO_COEFFICIENTS, &g->q[i], &g->q[j]);
    if (j > 0)
        qcu_collect_sums(g->r.context, sums, 2 * j);
    for (int i = 0, n = 0; i < j; ++i, n += 2) {
        g->overlap[j][i] = qcu_cmake_f64(sums[n] / g->q2[i], sums[n + 1] / g->q2[i]);
        removed[i] = qcu_cneg_f64(g->overlap[j][i]);
    }
    qcu_add_combination(removed, g->q, j, &g->q[j]);
}

/* Returns the number of directions taken. */
QCU_PRIVATE int qcu_gcr_cycle(qcu_krylov *k, qcu_restarted_gcr *g) {
    for (int j = 0; j < k->restart; ++j) {
        if (k->preconditioner)
            qcu_call_back(k->preconditioner->apply, k->preconditioner->user, &g->z[j], &g->r);
        else
            qcu_convert(&g->r, &g->z[j]);
        qcu_apply_system(k->inner, &g->q[j], &g->z[j]);
        qcu_gcr_orthogonalise(g, j);
        double sums[3];
        QCU_BLAS(dot_norm2, QCU_NO_COEFFICIENTS, &g->q[j], &g->r);
        qcu_collect_sums(g->r.context, sums, 3);
        g->q2[j] = sums[2];
        g->weight[j] = qcu_cmake_f64(sums[0] / sums[2], sums[1] / sums[2]);
        if (!qcu_is_finite(g->weight[j]))
            return j;
        QCU_BLAS(caxpy_norm2, qcu_one_complex(qcu_cneg_f64(g->weight[j])), &g->q[j], &g->r);
        if (qcu_count_iteration(k->progress, qcu_real_sum(g->r.context)))
            return j + 1;
    }
    return k->restart;
}

QCU_PRIVATE void qcu_gcr_cycles(qcu_krylov *k, qcu_restarted_gcr *g) {
    QCU_BLAS(zero, QCU_NO_COEFFICIENTS, k->x);
    qcu_convert(k->b, &g->r);
    qcu_count_update(k->progress, qcu_norm2_of(k->b));
    while (!k->progress->stopping) {
        const int taken = qcu_gcr_cycle(k, g);
        if (taken == 0)
            return;
        for (int j = taken - 1; j > 0; --j)
            for (int i = 0; i < j; ++i)
                g->weight[i] =
                    qcu_cmul_add_f64(qcu_cneg_f64(g->overlap[j][i]), g->weight[j], g->weight[i]);
        QCU_BLAS(zero, QCU_NO_COEFFICIENTS, &g->step);
        qcu_add_combination(g->weight, g->z, taken, &g->step);
        QCU_BLAS(axpy, qcu_reals(1, 0, 0), &g->step, k->x);
        qcu_count_update(k->progress, qcu_true_residual(k->exact, &g->true_r, 1, k->b, k->x));
        qcu_convert(&g->true_r, &g->r);
    }
}

/* Collective. */
QCU_PRIVATE void qcu_run_restarted_gcr(qcu_krylov *k) {
    qcu_context *context = k->b->context;
    qcu_restarted_gcr *g = (qcu_restarted_gcr *)qcu_host_allocate(&context->comm.error, 1, sizeof *g);
    bool ok = g && qcu_take_spinor(&g->r, k->b, k->storage, 1) &&
              qcu_take_spinor(&g->true_r, k->b, QCU_F64, 1) &&
              qcu_take_spinor(&g->step, k->b, qcu_step_storage(k->storage), 1);
    for (int j = 0; ok && j < k->restart; ++j)
        ok = qcu_take_spinor(&g->z[j], k->b, k->storage, 1) &&
             qcu_take_spinor(&g->q[j], k->b, k->storage, 1);
    if (qcu_all_ok(context, ok))
        qcu_gcr_cycles(k, g);
    if (!g)
        return;
    for (int j = 0; j < k->restart; ++j) {
        qcu_give_back_spinor(&g->z[j]);
        qcu_give_back_spinor(&g->q[j]);
    }
    qcu_give_back_spinor(&g->r);
    qcu_give_back_spinor(&g->step);
    qcu_give_back_spinor(&g->true_r);
    qcu_host_free(g);
}

#endif
