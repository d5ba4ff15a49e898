/* Makes P^+ P = 1: each block's matrix of P^+ becomes L^-1 times itself, where L L^+ is the Gram
 * matrix of its rows, in f64. A second turn removes what rounding leaves of nearly parallel rows.
 */
#ifndef QCU_MULTIGRID_ORTHONORMALISE_H
#define QCU_MULTIGRID_ORTHONORMALISE_H

#include "../site/dense.h"
#include "transfer.h"

typedef struct qcu_gram_arguments {
    qcu_complex_f32 *matrices;
    qcu_complex_f64 *gram; /* [entry of the lower triangle][item]; then its Cholesky factor */
    int items, rows, inner;
} qcu_gram_arguments;

QCU_DEVICE qcu_dense_matrix qcu_gram_of(const qcu_gram_arguments *a, int64_t item) {
    const qcu_dense_matrix gram = {a->gram + item, a->items, a->rows};
    return gram;
}

/* Items run over [item][the lower triangle, in squares of 2 x 2]. */
QCU_KERNEL(qcu_gram_kernel, qcu_gram_arguments) {
    const qcu_gram_arguments *a = QCU_ARGUMENTS(qcu_gram_arguments);
    const int squares = a->rows / 2 * (a->rows / 2 + 1) / 2;
    QCU_FOR_ITEMS (n) {
        int i = 0, j = (int)(n % squares);
        for (; j > i; j -= i)
            ++i;
        const int rows[4] = {2 * i, 2 * i + 1, 2 * j, 2 * j + 1};
        const qcu_complex_f32 *matrix = a->matrices + n / squares * a->rows * a->inner;
        qcu_complex_f64 sums[4] = QCU_ZEROED;
        for (int k = 0; k < a->inner; k += 4) {
            qcu_complex_f32 z[4][4];
            QCU_FOR_UNROLLED (row, 4)
                memcpy(z[row],
                       __builtin_assume_aligned(
                           (const char *)(matrix + (ptrdiff_t)rows[row] * a->inner + k), 16),
                       sizeof z[row]);
            QCU_FOR_UNROLLED (e, 16) {
                const qcu_complex_f32 left = z[e / 2 % 2][e / 4], right = z[2 + e % 2][e / 4];
                sums[e % 4] = qcu_cproduct_add_f64(qcu_cmake_f64(right.re, right.im), true,
                                                   qcu_cmake_f64(left.re, left.im), sums[e % 4]);
            }
        }
        QCU_FOR_UNROLLED (e, 4)
            if (rows[2 + e % 2] <= rows[e / 2])
                *qcu_triangle_entry(qcu_gram_of(a, n / squares), rows[e / 2], rows[2 + e % 2]) =
                    sums[e];
    }
}

/* What rounding leaves of a dependent row serves as a random one. */
QCU_KERNEL(qcu_cholesky_kernel, qcu_gram_arguments) {
    const qcu_gram_arguments *a = QCU_ARGUMENTS(qcu_gram_arguments);
    QCU_FOR_ITEMS (item)
        qcu_cholesky(qcu_gram_of(a, item), QCU_KEEP_DEPENDENT_ROWS);
}

/* Items run over [item][four of the inner index]. */
QCU_KERNEL(qcu_substitute_kernel, qcu_gram_arguments) {
    const qcu_gram_arguments *a = QCU_ARGUMENTS(qcu_gram_arguments);
    QCU_FOR_ITEMS (n) {
        const int64_t item = n / (a->inner / 4);
        qcu_complex_f32 *first = a->matrices + item * a->rows * a->inner + n % (a->inner / 4) * 4;
        for (int i = 0; i < a->rows; ++i) {
            qcu_complex_f32 own[4], other[4];
            memcpy(own,
                   __builtin_assume_aligned((const char *)(first + (ptrdiff_t)i * a->inner), 16),
                   sizeof own);
            for (int j = 0; j < i; ++j) {
                const qcu_complex_f64 l = *qcu_triangle_entry(qcu_gram_of(a, item), i, j);
                memcpy(
                    other,
                    __builtin_assume_aligned((const char *)(first + (ptrdiff_t)j * a->inner), 16),
                    sizeof other);
                QCU_FOR_UNROLLED (e, 4)
                    own[e] = qcu_cmul_add_f32(qcu_csplat_f32(-l.re, -l.im), other[e], own[e]);
            }
            QCU_FOR_UNROLLED (e, 4)
                own[e] = qcu_cscale_f32((float)qcu_triangle_entry(qcu_gram_of(a, item), i, i)->re,
                                        own[e]);
            memcpy(__builtin_assume_aligned((const char *)(first + (ptrdiff_t)i * a->inner), 16),
                   own, sizeof own);
        }
    }
}

QCU_PRIVATE qcu_complex_f64 *qcu_take_gram(qcu_scope *scope, const qcu_transfer *t) {
    const size_t entries = (size_t)(t->vectors * (t->vectors + 1) / 2) * (size_t)t->items;
    return (qcu_complex_f64 *)qcu_take_bytes(scope, entries * sizeof(qcu_complex_f64));
}

/* False on all ranks if one has no room. */
QCU_PRIVATE bool qcu_orthonormalise_blocks(qcu_context *context, qcu_transfer *t, int turns) {
    qcu_scope scope = qcu_scope_open(context);
    const qcu_gram_arguments a = {t->matrices, qcu_take_gram(&scope, t), t->items, t->vectors,
                                  qcu_transfer_inner(t)};
    const bool ok = qcu_all_ok(context, true);
    for (int turn = 0; ok && turn < turns; ++turn) {
        qcu_launch(&context->device, qcu_gram_kernel, &a,
                   (int64_t)a.items * (a.rows / 2 * (a.rows / 2 + 1) / 2), QCU_HEAVY_ITEMS);
        qcu_launch(&context->device, qcu_cholesky_kernel, &a, a.items, QCU_HEAVY_ITEMS);
        qcu_launch(&context->device, qcu_substitute_kernel, &a, (int64_t)a.items * (a.inner / 4),
                   QCU_HEAVY_ITEMS);
    }
    t->fp16_range = -1;
    qcu_scope_close(&scope);
    return ok;
}

#endif
