/* A coarse operator D = X + Y. A site has one matrix of n rows, which holds the n x n terms of the
 * eight hops and then X. Solvers work with X^-1 and X^-1 Y. A field is [site][n], with room for
 * ghosts. */
#ifndef QCU_MULTIGRID_COARSE_OPERATOR_H
#define QCU_MULTIGRID_COARSE_OPERATOR_H

#include "../dirac/wilson/parameters.h"
#include "coarse_lattice.h"
#include "product.h"

enum { QCU_TERMS = QCU_HOPS + 1 };

typedef struct qcu_coarse_operator {
    qcu_allocation matrices, inverse, hops; /* D, X^-1, X^-1 Y */
} qcu_coarse_operator;

typedef struct qcu_coarse_level {
    qcu_coarse_lattice lattice;
    int n;
    qcu_allocation chart, neighbours; /* the second is [site][term][pair] */
    qcu_coarse_operator side[2];      /* for M and for M^+ */
} qcu_coarse_level;

typedef struct qcu_coarse_arguments {
    qcu_coarse_lattice lattice;
    int n;
    int *table;
    qcu_block_term only; /* unless its blocks are zero */
    qcu_columns field;
    qcu_complex_f32 *matrices, *to;
    const qcu_complex_f32 *from;
    void *hops;
    int first, from_stride;
} qcu_coarse_arguments;

/* Items run over [site][term][pair]. */
QCU_KERNEL(qcu_neighbours_kernel, qcu_coarse_arguments) {
    const qcu_coarse_arguments *a = QCU_ARGUMENTS(qcu_coarse_arguments);
    QCU_FOR_ITEMS (i) {
        const int pair = (int)(i % (a->n / 2)), term = (int)(i / (a->n / 2) % QCU_TERMS),
                  site = (int)(i / (a->n / 2) / QCU_TERMS);
        int x[4];
        qcu_unfold(a->lattice.extent, 1, a->lattice.places[site], x);
        const bool kept =
            !a->only.block[0] ||
            (term == QCU_HOPS ? a->only.term == QCU_HOPS
                              : qcu_in_block_term(&a->only, term, qcu_component(x, term / 2)));
        qcu_step(x, term / 2, term % 2 ? -1 : 1, x);
        a->table[i] = kept ? 2 * a->n * qcu_coarse_site(&a->lattice, x) + 4 * pair : -1;
    }
}

/* The columns of a field become those of each site's matrix from `first` on. Items run over
 * [site][row]. */
QCU_KERNEL(qcu_set_columns_kernel, qcu_coarse_arguments) {
    const qcu_coarse_arguments *a = QCU_ARGUMENTS(qcu_coarse_arguments);
    QCU_FOR_ITEMS (i)
        for (int column = 0; column < a->from_stride; ++column)
            a->matrices[i * QCU_TERMS * a->n + a->first + column] =
                ((const qcu_complex_f32 *)qcu_column_data(a->field, column))[i];
}

/* Step `first` of Gauss-Jordan. X has a positive Hermitian part, so no rows are exchanged. Items
 * run over [site][row][column]. */
QCU_KERNEL(qcu_eliminate_kernel, qcu_coarse_arguments) {
    const qcu_coarse_arguments *a = QCU_ARGUMENTS(qcu_coarse_arguments);
    const int n = a->n, k = a->first;
    QCU_FOR_ITEMS (item) {
        const int64_t row = item / n, pivot_row = row - row % n + k;
        const int j = (int)(item - row * n);
        const qcu_complex_f32 pivot = a->from[pivot_row * a->from_stride + k],
                              inverse =
                                  qcu_cscale_f32(1 / qcu_cnorm_f32(pivot), qcu_conj_f32(pivot));
        const qcu_complex_f32 scaled =
            j == k ? inverse : qcu_cmul_f32(inverse, a->from[pivot_row * a->from_stride + j]);
        a->to[item] = row == pivot_row
                          ? scaled
                          : qcu_cmul_add_f32(
                                qcu_cneg_f32(a->from[row * a->from_stride + k]), scaled,
                                j == k ? qcu_cmake_f32(0, 0) : a->from[row * a->from_stride + j]);
    }
}

/* X^-1 Y, with X^-1 in `from`. Items run over [site][four rows][four columns]. */
QCU_KERNEL(qcu_scale_hops_kernel, qcu_coarse_arguments) {
    const qcu_coarse_arguments *a = QCU_ARGUMENTS(qcu_coarse_arguments);
    const int n = a->n, width = QCU_HOPS * n;
    QCU_FOR_ITEMS (item) {
        const int64_t row = item / (width / 4) * 4, column = item % (width / 4) * 4;
        const qcu_complex_f32 *hops = a->matrices + (row - row % n) * QCU_TERMS * n + column;
        qcu_complex_f32 sums[16] = QCU_ZEROED, entries[4];
        for (int k = 0; k < n; ++k, hops += (ptrdiff_t)QCU_TERMS * n) {
            memcpy(entries, __builtin_assume_aligned((const char *)(hops), 16), sizeof entries);
            QCU_FOR_UNROLLED (e, 16)
                sums[e] = qcu_cmul_add_f32(a->from[(row + e / 4) * n + k], entries[e % 4], sums[e]);
        }
        QCU_FOR_UNROLLED (e, 16)
            qcu_put_coefficient(a->hops, QCU_TENSOR_CORES, (row + e / 4) * width + column + e % 4,
                                sums[e]);
    }
}

QCU_PRIVATE qcu_coarse_arguments qcu_coarse_arguments_of(const qcu_coarse_level *level) {
    qcu_coarse_arguments arguments = QCU_ZEROED;
    arguments.lattice = level->lattice;
    arguments.n = level->n;
    return arguments;
}

/* Not collective: the table of all terms or, with `only`, of some. */
QCU_PRIVATE bool qcu_list_coarse_neighbours(qcu_context *context, const qcu_coarse_level *level,
                                            const qcu_block_term *only, qcu_allocation *table) {
    const int64_t count = (int64_t)level->lattice.sites * QCU_TERMS * (level->n / 2);
    qcu_coarse_arguments arguments = qcu_coarse_arguments_of(level);
    if (!qcu_pool_take(&context->pool, table, sizeof(int) * (size_t)count))
        return false;
    if (only)
        arguments.only = *only;
    arguments.table = (int *)table->data;
    qcu_launch(&context->device, (qcu_kernel)qcu_neighbours_kernel, &arguments, count,
               QCU_LIGHT_ITEMS);
    return true;
}

/* Of one column. */
QCU_PRIVATE size_t qcu_coarse_field_bytes(const qcu_coarse_level *level) {
    return 8 * (size_t)level->n * (size_t)level->lattice.all_sites;
}

QCU_PRIVATE qcu_columns qcu_coarse_field(const qcu_coarse_level *level,
                                         const qcu_allocation *memory) {
    const qcu_columns field = {memory->data, qcu_coarse_field_bytes(level)};
    return field;
}

/* Not collective. */
QCU_PRIVATE bool qcu_take_coarse_operator(qcu_context *context, const qcu_coarse_level *level,
                                          qcu_coarse_operator *op) {
    const size_t term = 8 * (size_t)level->lattice.sites * (size_t)level->n * (size_t)level->n;
    return qcu_pool_take(&context->pool, &op->matrices, QCU_TERMS * term) &&
           qcu_pool_take(&context->pool, &op->inverse, term) &&
           qcu_pool_take(&context->pool, &op->hops, QCU_HOPS * term >> QCU_TENSOR_CORES);
}

QCU_PRIVATE void qcu_set_coarse_columns(qcu_context *context, const qcu_coarse_level *level,
                                        const qcu_coarse_operator *op, int first, qcu_columns field,
                                        int columns) {
    qcu_coarse_arguments a = qcu_coarse_arguments_of(level);
    a.matrices = (qcu_complex_f32 *)op->matrices.data;
    a.field = field;
    a.first = first;
    a.from_stride = columns;
    qcu_launch(&context->device, (qcu_kernel)qcu_set_columns_kernel, &a,
               (int64_t)level->lattice.sites * level->n, QCU_LIGHT_ITEMS);
}

/* From D to X^-1 and X^-1 Y. The room of the last serves the elimination first; n is even. */
QCU_PRIVATE void qcu_precondition_coarse(qcu_context *context, const qcu_coarse_level *level,
                                         const qcu_coarse_operator *op) {
    const int64_t entries = (int64_t)level->lattice.sites * level->n * level->n;
    qcu_coarse_arguments a = qcu_coarse_arguments_of(level);
    a.matrices = (qcu_complex_f32 *)op->matrices.data;
    a.hops = op->hops.data;
    a.from = a.matrices + (ptrdiff_t)QCU_HOPS * a.n;
    for (a.first = 0; a.first < a.n; ++a.first, a.from = a.to) {
        a.from_stride = a.first ? a.n : QCU_TERMS * a.n;
        a.to = (qcu_complex_f32 *)(a.first % 2 ? op->inverse.data : a.hops);
        qcu_launch(&context->device, (qcu_kernel)qcu_eliminate_kernel, &a, entries,
                   QCU_LIGHT_ITEMS);
    }
    qcu_launch(&context->device, (qcu_kernel)qcu_scale_hops_kernel, &a, entries * QCU_HOPS / 16,
               QCU_HEAVY_ITEMS);
}

/* D, X, X^-1 or X^-1 Y */
typedef enum qcu_coarse_part {
    QCU_COARSE_WHOLE,
    QCU_COARSE_SITE,
    QCU_COARSE_INVERSE,
    QCU_COARSE_HOPS
} qcu_coarse_part;

/* out = part in, on these sites. */
QCU_PRIVATE qcu_product qcu_coarse_product(const qcu_coarse_level *level,
                                           const qcu_coarse_operator *op, qcu_coarse_part part,
                                           qcu_sites sites, qcu_columns out, qcu_columns in,
                                           int columns) {
    const int n = level->n, first = sites == QCU_ODD_SITES ? level->lattice.even : 0,
              end = sites == QCU_EVEN_SITES ? level->lattice.even : level->lattice.sites;
    const bool half = QCU_TENSOR_CORES && part == QCU_COARSE_HOPS,
               local = part == QCU_COARSE_SITE || part == QCU_COARSE_INVERSE;
    const int row_stride = n * (part == QCU_COARSE_INVERSE ? 1
                                : part == QCU_COARSE_HOPS  ? (int)QCU_HOPS
                                                           : (int)QCU_TERMS),
              stride = QCU_TERMS * n / 2;
    const char *matrices = (const char *)(part == QCU_COARSE_INVERSE ? op->inverse
                                          : part == QCU_COARSE_HOPS  ? op->hops
                                                                     : op->matrices)
                               .data;
    const int *table = (const int *)level->neighbours.data + (int64_t)first * stride,
              *own = table + QCU_HOPS * n / 2;
    const qcu_product p = {matrices +
                               (half ? 4 : 8) * ((int64_t)first * n * row_stride +
                                                 (part == QCU_COARSE_SITE ? QCU_HOPS * n : 0)),
                           half,
                           (int64_t)n * row_stride,
                           end - first,
                           n,
                           row_stride,
                           local ? n : row_stride,
                           {in, local ? own : table, stride, 1, 0},
                           {out, own, stride, 1, 0},
                           {NULL, 0},
                           columns,
                           {1, 1}};
    return p;
}

#endif
