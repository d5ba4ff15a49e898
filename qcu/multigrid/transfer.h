/* P between two levels. An item is one chirality of a block. Its matrix is P^+, with a row per
 * vector; the inner index runs over the block's even sites, then its odd ones, in the order of
 * memory. */
#ifndef QCU_MULTIGRID_TRANSFER_H
#define QCU_MULTIGRID_TRANSFER_H

#include "coarse_lattice.h"
#include "product.h"

typedef struct qcu_transfer_shape {
    qcu_geometry geometry;
    qcu_coarse_lattice fine, coarse; /* the first unless `spinors` */
    bool spinors;
    int block[4], vectors;
    int pairs;   /* in a chirality of a fine site */
    int per_row; /* sites of one range in a row of the block along x */
    int ranges;  /* 2, or 1 if the fine level has no checkerboard */
    int range;   /* numbers of a range in an item, padded */
    int items, coarse_stride;
} qcu_transfer_shape;

typedef struct qcu_transfer {
    qcu_transfer_shape shape;
    qcu_allocation matrices, fine_table, coarse_table;
    /* For tensor cores: P^+ and P of one range, in half precision. */
    qcu_allocation halves[2];
    int halved_range; /* -1 if they are stale */
} qcu_transfer;

typedef struct qcu_transfer_kernel_arguments {
    qcu_transfer_shape shape;
    qcu_complex_f32 *matrices;
    int *fine_table, *coarse_table;
    qcu_pairs field;
    void *halves[2];
    int first; /* vector or range */
    bool spreading;
} qcu_transfer_kernel_arguments;

QCU_INLINE int qcu_transfer_inner(const qcu_transfer_shape *s) { return s->ranges * s->range; }

QCU_DEVICE int qcu_fine_offset(const qcu_transfer_shape *s, int item, int pair) {
    const int range = pair / (s->range / 2), n = pair % (s->range / 2),
              part = item % 2 * s->pairs + n / s->per_row % s->pairs;
    const int rows[4] = {1, s->block[1], s->block[2], s->block[3]}, row = n / s->per_row / s->pairs;
    int x[4], corner[4];
    qcu_unfold(s->coarse.extent, 1, s->coarse.places[item / 2], corner);
    qcu_unfold(rows, 0, row, x);
    QCU_FOR_UNROLLED (mu, 4)
        x[mu] += corner[mu] * s->block[mu];
    const int along =
        s->ranges == 1 ? n % s->per_row
                       : 2 * (n % s->per_row) + (qcu_parity_of(x) ^ s->fine.first_parity ^ range);
    x[0] += along;
    if (along >= s->block[0] || row >= qcu_volume_of(rows, 0))
        return -1;
    if (!s->spinors)
        return 4 * (2 * s->pairs * qcu_coarse_site(&s->fine, x) + part);
    const int site = range * s->geometry.sites + qcu_local_site(&s->geometry, x);
    return (int)(qcu_site_offset(qcu_site_format_of(4, 8 * s->pairs, false), site) / 4) +
           qcu_real_offset(4, 4 * part) / 4;
}

/* Items run over [item][fine pair]. */
QCU_KERNEL(qcu_transfer_tables_kernel, qcu_transfer_kernel_arguments) {
    const qcu_transfer_kernel_arguments *a = QCU_ARGUMENTS(qcu_transfer_kernel_arguments);
    const qcu_transfer_shape *s = &a->shape;
    const int pairs = qcu_transfer_inner(s) / 2;
    QCU_FOR_ITEMS (n) {
        const int item = (int)(n / pairs), pair = (int)(n % pairs);
        a->fine_table[n] = qcu_fine_offset(s, item, pair);
        if (pair < s->coarse_stride)
            a->coarse_table[item * s->coarse_stride + pair] =
                2 * pair < s->vectors ? 2 * s->vectors * item + 4 * pair : -1;
    }
}

/* Rows from the columns of a field; or, spreading, the columns of P, of which a coarse site has
 * twice `vectors`. Items run over [item][inner]. */
QCU_KERNEL(qcu_transfer_rows_kernel, qcu_transfer_kernel_arguments) {
    const qcu_transfer_kernel_arguments *a = QCU_ARGUMENTS(qcu_transfer_kernel_arguments);
    const int vectors = a->shape.vectors, inner = qcu_transfer_inner(&a->shape),
              column = QCU_COLUMN, vector = a->first + column;
    const qcu_columns none = {NULL, 0};
    QCU_FOR_ITEMS (n) {
        const int item = (int)((uint32_t)n / (uint32_t)inner), k = (int)n - item * inner;
        qcu_complex_f32 *entry =
            a->matrices + ((int64_t)item * vectors + vector % vectors) * inner + k;
        if (a->spreading)
            qcu_scatter_number(&a->field, none, item, k, column,
                               vector / vectors == item % 2 ? qcu_conj_f32(*entry)
                                                            : qcu_cmake_f32(0, 0));
        else
            *entry = qcu_conj_f32(qcu_gather_number(&a->field, item, k, column));
    }
}

/* Items run over [item][number of the range]. */
QCU_KERNEL(qcu_halve_transfer_kernel, qcu_transfer_kernel_arguments) {
    const qcu_transfer_kernel_arguments *a = QCU_ARGUMENTS(qcu_transfer_kernel_arguments);
    const qcu_transfer_shape *s = &a->shape;
    QCU_FOR_ITEMS (n) {
        const int64_t item = n / s->range, k = n % s->range;
        for (int row = 0; row < 2 * s->coarse_stride; ++row) {
            const qcu_complex_f32 z =
                row < s->vectors ? a->matrices[(item * s->vectors + row) * qcu_transfer_inner(s) +
                                               (int64_t)a->first * s->range + k]
                                 : qcu_cmake_f32(0, 0);
            if (row < s->vectors)
                qcu_put_coefficient(a->halves[0], true, (item * s->vectors + row) * s->range + k,
                                    z);
            qcu_put_coefficient(a->halves[1], true, 2 * n * s->coarse_stride + row,
                                qcu_conj_f32(z));
        }
    }
}

QCU_PRIVATE qcu_transfer_kernel_arguments qcu_transfer_arguments_of(const qcu_transfer *t,
                                                                    int first) {
    const qcu_transfer_kernel_arguments arguments = {t->shape,
                                                     (qcu_complex_f32 *)t->matrices.data,
                                                     (int *)t->fine_table.data,
                                                     (int *)t->coarse_table.data,
                                                     {{NULL, 0}, NULL, 0, 1, 0},
                                                     {t->halves[0].data, t->halves[1].data},
                                                     first,
                                                     false};
    return arguments;
}

/* Not collective. `fine` is NULL for spinors; `fine_vectors` is the components of a chirality
 * there. */
QCU_PRIVATE bool qcu_make_transfer(qcu_context *context, qcu_transfer *t,
                                   const qcu_coarse_lattice *fine, int fine_vectors,
                                   const qcu_coarse_lattice *coarse, const int block[4],
                                   int vectors) {
    qcu_transfer_shape *s = &t->shape;
    s->geometry = context->geometry;
    s->spinors = !fine;
    if (fine)
        s->fine = *fine;
    s->coarse = *coarse;
    memcpy(s->block, block, sizeof s->block);
    s->vectors = vectors;
    s->pairs = fine_vectors / 2;
    s->ranges = !fine || fine->checkered ? 2 : 1;
    s->per_row = (block[0] - 1) / s->ranges + 1;
    s->range = (qcu_volume_of(block, 0) / block[0] * s->per_row * s->pairs + 1) / 2 * 4;
    s->items = 2 * coarse->sites;
    s->coarse_stride = (vectors + 2) / 4 * 2;
    t->halved_range = -1;
    const size_t numbers = (size_t)s->items * (size_t)qcu_transfer_inner(s);
    if (!QCU_REQUIRE(context, numbers < (size_t)1 << 30,
                     "a rank has too many sites for multigrid's tables; use more ranks") ||
        !qcu_pool_take(&context->pool, &t->matrices, 8 * numbers * (size_t)vectors) ||
        !qcu_pool_take(&context->pool, &t->fine_table, 2 * numbers) ||
        !qcu_pool_take(&context->pool, &t->coarse_table,
                       sizeof(int) * (size_t)s->items * (size_t)s->coarse_stride) ||
        (QCU_TENSOR_CORES &&
         !(qcu_pool_take(&context->pool, &t->halves[0],
                         4 * numbers / (size_t)s->ranges * (size_t)vectors) &&
           qcu_pool_take(&context->pool, &t->halves[1],
                         8 * numbers / (size_t)s->ranges * (size_t)s->coarse_stride))))
        return false;
    const qcu_transfer_kernel_arguments arguments = qcu_transfer_arguments_of(t, 0);
    qcu_launch(&context->device, (qcu_kernel)qcu_transfer_tables_kernel, &arguments,
               (int64_t)numbers / 2, QCU_LIGHT_ITEMS);
    return true;
}

/* A field of the fine level, for its sites of one range or, with QCU_ALL_SITES, of all. A spinor
 * field holds just those. */
QCU_PRIVATE qcu_pairs qcu_fine_pairs(const qcu_transfer *t, qcu_columns field, qcu_sites sites) {
    const qcu_transfer_shape *s = &t->shape;
    const int odd = sites == QCU_ODD_SITES;
    const qcu_pairs pairs = {field,
                             (const int *)t->fine_table.data + (ptrdiff_t)odd * (s->range / 2),
                             qcu_transfer_inner(s) / 2, s->spinors && !QCU_ON_CUDA ? QCU_BLOCK : 1,
                             s->spinors ? odd * 8 * s->pairs * s->geometry.sites : 0};
    return pairs;
}

/* Between rows, or columns of P, from `first` on and the columns of a field on all sites. */
QCU_PRIVATE void qcu_move_rows(qcu_context *context, const qcu_transfer *t, int first,
                               qcu_columns field, int columns, bool spreading) {
    qcu_transfer_kernel_arguments arguments = qcu_transfer_arguments_of(t, first);
    const qcu_batch batch = {columns, false, NULL, QCU_UNPAIRED};
    arguments.field = qcu_fine_pairs(t, field, QCU_ALL_SITES);
    arguments.spreading = spreading;
    qcu_launch_batch(&context->device, (qcu_kernel)qcu_transfer_rows_kernel, &arguments,
                     (int64_t)t->shape.items * qcu_transfer_inner(&t->shape), batch);
}

QCU_PRIVATE void qcu_halve_transfer(qcu_context *context, qcu_transfer *t, int range) {
    const qcu_transfer_kernel_arguments arguments = qcu_transfer_arguments_of(t, range);
    if (QCU_TENSOR_CORES && t->halved_range != range)
        qcu_launch(&context->device, (qcu_kernel)qcu_halve_transfer_kernel, &arguments,
                   (int64_t)t->shape.items * t->shape.range, QCU_LIGHT_ITEMS);
    t->halved_range = qcu_healthy(context) ? range : -1;
}

/* What a restriction or a prolongation acts on. */
typedef struct qcu_crossing {
    qcu_columns fine, coarse;
    qcu_sites sites;
    int columns;
    bool rough;    /* half precision will do: qcu_halve_transfer has been called for these sites */
    bool mirrored; /* with g_5 */
} qcu_crossing;

QCU_PRIVATE qcu_product qcu_restriction_of(const qcu_transfer *t, const qcu_crossing *c) {
    const qcu_transfer_shape *s = &t->shape;
    const bool half = QCU_TENSOR_CORES && c->rough;
    const int row_stride = half ? s->range : qcu_transfer_inner(s);
    const qcu_product p = {half ? t->halves[0].data
                                : (qcu_complex_f32 *)t->matrices.data +
                                      (c->sites == QCU_ODD_SITES ? s->range : 0),
                           half,
                           (int64_t)s->vectors * row_stride,
                           s->items,
                           s->vectors,
                           row_stride,
                           c->sites == QCU_ALL_SITES ? qcu_transfer_inner(s) : s->range,
                           qcu_fine_pairs(t, c->fine, c->sites),
                           {c->coarse, (const int *)t->coarse_table.data, s->coarse_stride, 1, 0},
                           {NULL, 0},
                           c->columns,
                           {1, c->mirrored ? -1.0F : 1.0F}};
    return p;
}

/* coarse = P^+ fine */
QCU_PRIVATE void qcu_restrict(qcu_context *context, const qcu_transfer *t, const qcu_crossing *c) {
    const qcu_product p = qcu_restriction_of(t, c);
    qcu_multiply(context, &p);
}

/* fine = P coarse */
QCU_PRIVATE void qcu_prolong(qcu_context *context, const qcu_transfer *t, const qcu_crossing *c) {
    qcu_product p = qcu_restriction_of(t, c);
    const qcu_pairs fine = p.in;
    p.in = p.out;
    p.out = fine;
    if (p.half) {
        p.matrices = t->halves[1].data;
        p.rows = t->shape.range;
        p.inner = p.row_stride = 2 * t->shape.coarse_stride;
        p.item_stride = (int64_t)p.rows * p.inner;
    }
    (p.half ? qcu_multiply : qcu_multiply_adjoint)(context, &p);
}

#endif
