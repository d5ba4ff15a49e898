/* A coarse operator D = X + Y, where X acts on a site and Y is its eight hops, each by a dense n x
 * n matrix. The cycle solves with 1 + X^-1 Y, so X^-1 and X^-1 Y are kept too. */
#ifndef QCU_MULTIGRID_COARSE_OPERATOR_H
#define QCU_MULTIGRID_COARSE_OPERATOR_H

#include "../dirac/wilson/parameters.h"
#include "coarse_halo.h"
#include "product.h"

/* The eight hops, then the site itself. */
enum { QCU_TERMS = QCU_HOPS + 1 };

/* Each is [site][row][term][column], of the terms that it has. */
typedef struct qcu_coarse_operator {
    qcu_complex_f32 *matrices, *inverse; /* D and X^-1 */
    void *hops;                          /* X^-1 Y, in rough entries */
} qcu_coarse_operator;

typedef struct qcu_coarse_level {
    qcu_coarse_lattice lattice;
    int n;
    const int *neighbours;            /* the index table, [site][term][pair] */
    qcu_coarse_operator operators[2]; /* by dagger: for M and for M^+ */
} qcu_coarse_level;

QCU_PRIVATE qcu_field qcu_take_coarse_field(qcu_scope *scope, const qcu_coarse_level *level,
                                            int columns) {
    const qcu_field like =
        qcu_coarse_pattern(scope->context, &level->lattice, level->n, QCU_F32, columns);
    return qcu_take_like(scope, &like);
}

QCU_PRIVATE qcu_coarse_operator qcu_take_coarse_operator(qcu_scope *scope,
                                                         const qcu_coarse_level *level) {
    const size_t entries = (size_t)level->lattice.sites * (size_t)level->n * (size_t)level->n;
    qcu_coarse_operator op;
    op.matrices =
        (qcu_complex_f32 *)qcu_take_bytes(scope, QCU_TERMS * entries * sizeof *op.matrices);
    op.inverse = (qcu_complex_f32 *)qcu_take_bytes(scope, entries * sizeof *op.inverse);
    op.hops = qcu_take_bytes(scope, QCU_HOPS * entries * QCU_ROUGH_ENTRY_BYTES);
    return op;
}

typedef struct qcu_neighbours_arguments {
    qcu_coarse_lattice lattice;
    int n;
    int *table;
    qcu_block_term only; /* unless its blocks are zero */
} qcu_neighbours_arguments;

/* Items run over [site][term][pair]. */
QCU_KERNEL(qcu_neighbours_kernel, qcu_neighbours_arguments) {
    const qcu_neighbours_arguments *a = QCU_ARGUMENTS(qcu_neighbours_arguments);
    QCU_FOR_ITEMS (i) {
        const int pair = (int)(i % (a->n / 2)), term = (int)(i / (a->n / 2) % QCU_TERMS),
                  site = (int)(i / (a->n / 2) / QCU_TERMS);
        int x[4];
        qcu_coarse_coordinates(&a->lattice, site, x);
        const bool kept =
            !a->only.block[0] ||
            (term == QCU_HOPS ? a->only.term == QCU_HOPS
                              : qcu_in_block_term(&a->only, term, qcu_component(x, term / 2)));
        qcu_step(x, term / 2, term % 2 ? -1 : 1, x);
        a->table[i] = kept ? 2 * a->n * qcu_coarse_site(&a->lattice, x) + 4 * pair : -1;
    }
}

/* The index table of all hops or, with `only`, of those in one term of the next level. */
QCU_PRIVATE const int *qcu_take_coarse_neighbours(qcu_scope *scope, const qcu_coarse_level *level,
                                                  const qcu_block_term *only) {
    const int64_t count = (int64_t)level->lattice.sites * QCU_TERMS * (level->n / 2);
    qcu_neighbours_arguments a = QCU_ZEROED;
    a.lattice = level->lattice;
    a.n = level->n;
    a.table = (int *)qcu_take_bytes(scope, sizeof(int) * (size_t)count);
    if (only)
        a.only = *only;
    if (a.table)
        qcu_launch(&scope->context->device, qcu_neighbours_kernel, &a, count, QCU_LIGHT_ITEMS);
    return a.table;
}

typedef struct qcu_elimination_arguments {
    qcu_coarse_operator op;
    int n, step;
    const qcu_complex_f32 *from;
    int from_stride; /* of its rows */
    qcu_complex_f32 *to;
} qcu_elimination_arguments;

/* One step of Gauss-Jordan, with a thread for each entry. X has a positive Hermitian part, so no
 * rows are exchanged. Items run over [site][row][column]. */
QCU_KERNEL(qcu_eliminate_kernel, qcu_elimination_arguments) {
    const qcu_elimination_arguments *a = QCU_ARGUMENTS(qcu_elimination_arguments);
    const int n = a->n, k = a->step;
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
QCU_KERNEL(qcu_scale_hops_kernel, qcu_elimination_arguments) {
    const qcu_elimination_arguments *a = QCU_ARGUMENTS(qcu_elimination_arguments);
    const int n = a->n, width = QCU_HOPS * n;
    QCU_FOR_ITEMS (item) {
        const int64_t row = item / (width / 4) * 4, column = item % (width / 4) * 4;
        const qcu_complex_f32 *hops = a->op.matrices + (row - row % n) * QCU_TERMS * n + column;
        qcu_complex_f32 sums[16] = QCU_ZEROED, entries[4];
        for (int k = 0; k < n; ++k, hops += (ptrdiff_t)QCU_TERMS * n) {
            memcpy(entries, __builtin_assume_aligned((const char *)(hops), 16), sizeof entries);
            QCU_FOR_UNROLLED (e, 16)
                sums[e] = qcu_cmul_add_f32(a->from[(row + e / 4) * n + k], entries[e % 4], sums[e]);
        }
        QCU_FOR_UNROLLED (e, 16)
            qcu_put_rough_entry(a->op.hops, (row + e / 4) * width + column + e % 4, sums[e]);
    }
}

/* From D to X^-1 and X^-1 Y. The steps alternate between the room of those two; n is even. */
QCU_PRIVATE void qcu_precondition_coarse(qcu_context *context, const qcu_coarse_level *level,
                                         const qcu_coarse_operator *op) {
    const int64_t entries = (int64_t)level->lattice.sites * level->n * level->n;
    qcu_elimination_arguments a = QCU_ZEROED;
    a.op = *op;
    a.n = level->n;
    a.from = op->matrices + (ptrdiff_t)QCU_HOPS * a.n;
    for (a.step = 0; a.step < a.n; ++a.step, a.from = a.to) {
        a.from_stride = a.step ? a.n : QCU_TERMS * a.n;
        a.to = a.step % 2 ? op->inverse : (qcu_complex_f32 *)op->hops;
        qcu_launch(&context->device, qcu_eliminate_kernel, &a, entries, QCU_LIGHT_ITEMS);
    }
    qcu_launch(&context->device, qcu_scale_hops_kernel, &a, entries * QCU_HOPS / 16,
               QCU_HEAVY_ITEMS);
}

/* A coarse field as a product addresses it. */
QCU_PRIVATE qcu_pairs qcu_coarse_pairs(const qcu_field *field, const int *table, int table_stride) {
    qcu_pairs pairs = QCU_ZEROED;
    pairs.data = qcu_whole_coarse_field(field).data;
    pairs.column_bytes = field->column_bytes;
    pairs.table = table;
    pairs.table_stride = table_stride;
    pairs.step = 1;
    return pairs;
}

/* D, X, X^-1 or X^-1 Y */
typedef enum qcu_coarse_part {
    QCU_COARSE_WHOLE,
    QCU_COARSE_SITE,
    QCU_COARSE_INVERSE,
    QCU_COARSE_HOPS
} qcu_coarse_part;

/* out = part in, on the sites of `out`. Hops read the ghosts of `in` as they are. */
QCU_PRIVATE qcu_product qcu_coarse_product(const qcu_coarse_level *level,
                                           const qcu_coarse_operator *op, qcu_coarse_part part,
                                           const qcu_field *out, const qcu_field *in) {
    const void *const matrices[] = {op->matrices, op->matrices + (ptrdiff_t)QCU_HOPS * level->n,
                                    op->inverse, op->hops};
    const int terms_in_row[] = {QCU_TERMS, QCU_TERMS, 1, QCU_HOPS};
    const int n = level->n, first = out->sites == QCU_ODD_SITES ? level->lattice.even : 0,
              end = out->sites == QCU_EVEN_SITES ? level->lattice.even : level->lattice.sites,
              stride = QCU_TERMS * n / 2;
    const bool local = part == QCU_COARSE_SITE || part == QCU_COARSE_INVERSE;
    const int *neighbours = level->neighbours + (int64_t)first * stride,
              *own = neighbours + QCU_HOPS * n / 2;
    qcu_product p = QCU_ZEROED;
    p.fp16 = QCU_TENSOR_CORES && part == QCU_COARSE_HOPS;
    p.items = end - first;
    p.rows = n;
    p.row_stride = terms_in_row[part] * n;
    p.inner = local ? n : p.row_stride;
    p.item_stride = (int64_t)n * p.row_stride;
    p.matrices = (const char *)matrices[part] + first * p.item_stride * (p.fp16 ? 4 : 8);
    p.in = qcu_coarse_pairs(in, local ? own : neighbours, stride);
    p.out = qcu_coarse_pairs(out, own, stride);
    p.columns = in->columns;
    p.weight[0] = p.weight[1] = 1;
    return p;
}

/* out = weight part in + extra, on the sites of `out`; `extra` may be NULL. A part with hops renews
 * the ghosts of `in`, so all ranks call it together. */
QCU_PRIVATE void qcu_apply_coarse_part(const qcu_coarse_level *level, const qcu_coarse_operator *op,
                                       qcu_coarse_part part, const qcu_field *out, float weight,
                                       const qcu_field *in, const qcu_field *extra) {
    qcu_product p = qcu_coarse_product(level, op, part, out, in);
    p.weight[0] = p.weight[1] = weight;
    p.extra = extra ? qcu_whole_coarse_field(extra).data : NULL;
    if (part == QCU_COARSE_HOPS || part == QCU_COARSE_WHOLE)
        qcu_exchange_coarse(&level->lattice, level->lattice.split, in);
    qcu_multiply(out->context, &p);
}

#endif
