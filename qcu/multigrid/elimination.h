/* Gaussian elimination on all items of a panel at once, with a thread for each entry and a launch
 * for each step. The matrices have a positive Hermitian part, so no rows are exchanged. */
#ifndef QCU_MULTIGRID_ELIMINATION_H
#define QCU_MULTIGRID_ELIMINATION_H

#include "product.h"

/* What A becomes: A^-1, or the lower triangle W with W A W^+ = 1. */
typedef enum qcu_elimination_goal { QCU_INVERSE_MATRIX, QCU_INVERSE_ROOT } qcu_elimination_goal;

typedef struct qcu_elimination {
    qcu_complex_f32 *matrices, *spare; /* [item][row][column] */
    int items, n;                      /* n is even */
    qcu_elimination_goal goal;
    int step;
    float spread; /* see qcu_raise_diagonal_kernel */
} qcu_elimination;

QCU_KERNEL(qcu_eliminate_kernel, qcu_elimination) {
    const qcu_elimination *a = QCU_ARGUMENTS(qcu_elimination);
    const int n = a->n, k = a->step, i = QCU_BATCH_INDEX;
    const qcu_complex_f32 zero = {0, 0}, one = {1, 0};
    QCU_FOR_ITEMS (place) {
        const int j = (int)place % n;
        const int64_t first = (place - j) * n;
        const qcu_complex_f32 *m = (k % 2 ? a->spare : a->matrices) + first, pivot = m[k * n + k];
        const qcu_complex_f32 above = j == k ? one : m[k * n + j],
                              scaled = qcu_cscale_f32(1 / qcu_cnorm_f32(pivot),
                                                      qcu_cproduct_f32(pivot, true, above));
        qcu_complex_f32 z = m[i * n + j];
        if (i > k || a->goal == QCU_INVERSE_MATRIX)
            z = i == k ? scaled
                       : qcu_cmul_add_f32(qcu_cneg_f32(m[i * n + k]), scaled, j == k ? zero : z);
        else if (i == k)
            z = j > k ? zero : qcu_cscale_f32(1 / sqrtf(fabsf(pivot.re)), above);
        (k % 2 ? a->matrices : a->spare)[first + (i * n + j)] = z;
    }
}

QCU_PRIVATE void qcu_eliminate(qcu_context *context, qcu_elimination a) {
    for (a.step = 0; a.step < a.n; ++a.step)
        qcu_launch_each(context, qcu_eliminate_kernel, &a, (int64_t)a.items * a.n, a.n);
}

/* Counts the diagonal entries that are further than `spread` from 1, and raises them by more than
 * the rounding of a Gram matrix. */
QCU_KERNEL(qcu_raise_diagonal_kernel, qcu_elimination) {
    const qcu_elimination *a = QCU_ARGUMENTS(qcu_elimination);
    double raised = 0;
    QCU_FOR_SUMMED_ITEMS (row) {
        float *entry = &a->matrices[row * a->n + row % a->n].re;
        if (fabsf(*entry - 1) > a->spread) {
            *entry = qcu_fma_f32(*entry, 1.0001F, 1e-18F);
            ++raised;
        }
    }
    QCU_SUBMIT_SUMS(&raised, 1);
}

/* Makes the columns V of each item orthonormal, by turns of V <- V W^+ with W the inverse root of
 * V^+ V. While they are far from that, a raised diagonal keeps W finite, and each turn takes two
 * digits off their condition number. What rounding leaves of a dependent column serves as a random
 * one. `gram` is work space for twice the items. All ranks together. */
QCU_PRIVATE void qcu_orthonormalise(qcu_context *context, qcu_panel v, qcu_panel gram, int items,
                                    int columns, int numbers, qcu_accuracy accuracy) {
    qcu_elimination a = QCU_ZEROED;
    a.matrices = (qcu_complex_f32 *)gram.data;
    a.spare = a.matrices + (int64_t)items * columns * columns;
    a.items = items;
    a.n = columns;
    a.goal = QCU_INVERSE_ROOT;
    qcu_product overlaps = qcu_product_of(gram, v, v, items, columns, numbers, columns);
    overlaps.conjugate = true;
    double raised = 1;
    for (int turn = 0; raised > 0 && turn < (accuracy == QCU_EXACT ? 12 : 1); ++turn) {
        a.spread = turn ? 0.1F : -1;
        qcu_multiply(context, &overlaps);
        qcu_sum_items(context, qcu_raise_diagonal_kernel, &a, (int64_t)items * columns,
                      QCU_LIGHT_ITEMS, &raised, 1);
        qcu_eliminate(context, a);
        /* In place: a column needs only those up to itself, so the last go first. */
        for (int end = columns; end > 0; end -= QCU_PRODUCT_COLUMNS) {
            const int first = end > QCU_PRODUCT_COLUMNS ? end - QCU_PRODUCT_COLUMNS : 0;
            const qcu_product p =
                qcu_product_of(qcu_panel_from(v, 0, 0, first), qcu_transposed(v),
                               qcu_panel_from(gram, 0, 0, first), items, numbers, end, end - first);
            qcu_multiply(context, &p);
        }
    }
}

#endif
