/* The transfer P from a level to the finer one above it. Its columns are the null vectors, cut to
 * one chirality of one block: restriction is coarse = P^+ fine, and prolongation fine = P coarse.
 *
 * Such a chirality of a block is an item of a qcu_product. Its matrix is P^+, with a row for each
 * null vector. The inner index runs over a range of the block's even sites, then over one of its
 * odd sites, each in the order of memory, so that a field on one parity reads half the matrix. */
#ifndef QCU_MULTIGRID_TRANSFER_H
#define QCU_MULTIGRID_TRANSFER_H

#include "coarse_operator.h"

typedef struct qcu_transfer {
    qcu_geometry geometry;
    qcu_coarse_lattice fine, coarse; /* the first unless `spinors` */
    bool spinors;                    /* the fine level is level 0 */
    int block[4], vectors;
    int pairs;   /* of numbers in a chirality of a fine site */
    int per_row; /* sites of one range in a row of the block along x */
    int ranges;  /* 2, or 1 if the fine level has no checkerboard */
    int range;   /* numbers of a range in an item, padded */
    int items, coarse_stride;
    qcu_complex_f32 *matrices;
    int *fine_table, *coarse_table;
    void *fp16[2];  /* for tensor cores: P^+ and P of one range ... */
    int fp16_range; /* ... this one, or -1 if they are stale */
} qcu_transfer;

QCU_INLINE int qcu_transfer_inner(const qcu_transfer *t) { return t->ranges * t->range; }

/* The index of a pair of an item in a fine field on all sites, or -1 for padding. */
QCU_DEVICE int qcu_fine_offset(const qcu_transfer *t, int item, int pair) {
    const int range = pair / (t->range / 2), n = pair % (t->range / 2),
              part = item % 2 * t->pairs + n / t->per_row % t->pairs;
    const int rows[4] = {1, t->block[1], t->block[2], t->block[3]}, row = n / t->per_row / t->pairs;
    int x[4], corner[4];
    qcu_coarse_coordinates(&t->coarse, item / 2, corner);
    qcu_unfold(rows, row, x);
    QCU_FOR_UNROLLED (mu, 4)
        x[mu] += corner[mu] * t->block[mu];
    const int along =
        t->ranges == 1 ? n % t->per_row
                       : 2 * (n % t->per_row) + (qcu_parity_of(x) ^ t->fine.first_parity ^ range);
    x[0] += along;
    if (along >= t->block[0] || row >= qcu_volume_of(rows, 0))
        return -1;
    if (!t->spinors)
        return 4 * (2 * t->pairs * qcu_coarse_site(&t->fine, x) + part);
    const int site = range * t->geometry.sites + qcu_local_site(&t->geometry, x);
    return (int)(qcu_site_offset(qcu_site_format_of(4, 8 * t->pairs, false), site) / 4) +
           qcu_real_offset(4, 4 * part) / 4;
}

/* Items run over [item][fine pair]. */
QCU_KERNEL(qcu_transfer_tables_kernel, qcu_transfer) {
    const qcu_transfer *t = QCU_ARGUMENTS(qcu_transfer);
    const int pairs = qcu_transfer_inner(t) / 2;
    QCU_FOR_ITEMS (n) {
        const int item = (int)(n / pairs), pair = (int)(n % pairs);
        t->fine_table[n] = qcu_fine_offset(t, item, pair);
        if (pair < t->coarse_stride)
            t->coarse_table[item * t->coarse_stride + pair] =
                2 * pair < t->vectors ? 2 * t->vectors * item + 4 * pair : -1;
    }
}

/* The room and the index tables. `fine` is NULL for level 0. */
QCU_PRIVATE qcu_transfer qcu_take_transfer(qcu_scope *scope, const qcu_coarse_level *fine,
                                           const qcu_coarse_level *coarse, const int block[4]) {
    qcu_context *context = scope->context;
    qcu_transfer t = QCU_ZEROED;
    t.geometry = context->geometry;
    t.spinors = !fine;
    if (fine)
        t.fine = fine->lattice;
    t.coarse = coarse->lattice;
    memcpy(t.block, block, sizeof t.block);
    t.vectors = coarse->n / 2;
    t.pairs = fine ? fine->n / 4 : context->colours;
    t.ranges = !fine || t.fine.checkered ? 2 : 1;
    t.per_row = (block[0] - 1) / t.ranges + 1;
    t.range = (qcu_volume_of(block, 0) / block[0] * t.per_row * t.pairs + 1) / 2 * 4;
    t.items = 2 * t.coarse.sites;
    t.coarse_stride = (t.vectors + 2) / 4 * 2;
    t.fp16_range = -1;
    const size_t in_range = (size_t)t.items * (size_t)t.range,
                 numbers = in_range * (size_t)t.ranges;
    if (!scope->forecast &&
        !QCU_REQUIRE(context, numbers < (size_t)1 << 30,
                     "a rank has too many sites for multigrid's tables; use more ranks"))
        return t;
    t.matrices =
        (qcu_complex_f32 *)qcu_take_bytes(scope, sizeof *t.matrices * numbers * (size_t)t.vectors);
    t.fine_table = (int *)qcu_take_bytes(scope, sizeof(int) * numbers / 2);
    t.coarse_table =
        (int *)qcu_take_bytes(scope, sizeof(int) * (size_t)t.items * (size_t)t.coarse_stride);
    for (int i = 0; QCU_TENSOR_CORES && i < 2; ++i)
        t.fp16[i] = qcu_take_bytes(scope, QCU_ROUGH_ENTRY_BYTES * in_range *
                                              (size_t)(i ? 2 * t.coarse_stride : t.vectors));
    if (t.fine_table && t.coarse_table)
        qcu_launch(&context->device, qcu_transfer_tables_kernel, &t, (int64_t)numbers / 2,
                   QCU_LIGHT_ITEMS);
    return t;
}

/* A field of the fine level as a product addresses it, on its own sites. */
QCU_PRIVATE qcu_pairs qcu_fine_pairs(const qcu_transfer *t, const qcu_field *field) {
    const int odd = field->sites == QCU_ODD_SITES;
    qcu_pairs pairs = QCU_ZEROED;
    pairs.data = field->data;
    pairs.column_bytes = field->column_bytes;
    pairs.table = t->fine_table + (ptrdiff_t)odd * (t->range / 2);
    pairs.table_stride = qcu_transfer_inner(t) / 2;
    pairs.step = t->spinors && !QCU_SIMT ? QCU_BLOCK : 1;
    pairs.shift = odd * field->shape.reals * field->part_sites[0];
    return pairs;
}

typedef enum qcu_vector_move {
    QCU_SET_NULL_VECTORS, /* fields become rows of P^+, in both chiralities */
    QCU_GET_COLUMNS_OF_P  /* of a coarse site's components, which are twice as many */
} qcu_vector_move;

typedef struct qcu_vector_move_arguments {
    qcu_transfer transfer;
    qcu_pairs field;
    int first;
    qcu_vector_move move;
} qcu_vector_move_arguments;

/* Items run over [item][inner]. */
QCU_KERNEL(qcu_vector_move_kernel, qcu_vector_move_arguments) {
    const qcu_vector_move_arguments *a = QCU_ARGUMENTS(qcu_vector_move_arguments);
    const int vectors = a->transfer.vectors, inner = qcu_transfer_inner(&a->transfer),
              column = QCU_COLUMN, vector = a->first + column;
    QCU_FOR_ITEMS (n) {
        const int item = (int)((uint32_t)n / (uint32_t)inner), k = (int)n - item * inner;
        qcu_complex_f32 *entry =
            a->transfer.matrices + ((int64_t)item * vectors + vector % vectors) * inner + k;
        if (a->move == QCU_GET_COLUMNS_OF_P)
            qcu_scatter_number(&a->field, NULL, item, k, column,
                               vector / vectors == item % 2 ? qcu_conj_f32(*entry)
                                                            : qcu_cmake_f32(0, 0));
        else
            *entry = qcu_conj_f32(qcu_gather_number(&a->field, item, k, column));
    }
}

/* Between the vectors from `first` on and a batch of fine fields on all sites. */
QCU_PRIVATE void qcu_move_vectors(const qcu_transfer *t, qcu_vector_move move, int first,
                                  const qcu_field *field) {
    const qcu_vector_move_arguments a = {*t, qcu_fine_pairs(t, field), first, move};
    qcu_launch_batch(&field->context->device, qcu_vector_move_kernel, &a,
                     (int64_t)t->items * qcu_transfer_inner(t), qcu_plain_batch(field->columns));
}

/* Items run over [item][number of the range]. */
QCU_KERNEL(qcu_round_transfer_kernel, qcu_transfer) {
    const qcu_transfer *t = QCU_ARGUMENTS(qcu_transfer);
    QCU_FOR_ITEMS (n) {
        const int64_t item = n / t->range, k = n % t->range;
        for (int row = 0; row < 2 * t->coarse_stride; ++row) {
            const qcu_complex_f32 z =
                row < t->vectors ? t->matrices[(item * t->vectors + row) * qcu_transfer_inner(t) +
                                               (int64_t)t->fp16_range * t->range + k]
                                 : qcu_cmake_f32(0, 0);
            if (row < t->vectors)
                qcu_put_rough_entry(t->fp16[0], (item * t->vectors + row) * t->range + k, z);
            qcu_put_rough_entry(t->fp16[1], 2 * n * t->coarse_stride + row, qcu_conj_f32(z));
        }
    }
}

/* Makes ready for QCU_ROUGH_TRANSFER on fine fields of this parity. */
QCU_PRIVATE void qcu_round_transfer(qcu_context *context, qcu_transfer *t, int parity) {
    if (!QCU_TENSOR_CORES || t->fp16_range == parity)
        return;
    t->fp16_range = parity;
    qcu_launch(&context->device, qcu_round_transfer_kernel, t, (int64_t)t->items * t->range,
               QCU_LIGHT_ITEMS);
    t->fp16_range = qcu_healthy(context) ? parity : -1;
}

/* Flags: P in f32; in fp16 where there are tensor cores; with g_5 on the coarse field. */
enum { QCU_EXACT_TRANSFER = 0, QCU_ROUGH_TRANSFER = 1, QCU_TRANSFER_WITH_GAMMA5 = 2 };

QCU_PRIVATE qcu_product qcu_restriction_of(const qcu_transfer *t, unsigned flags,
                                           const qcu_field *coarse, const qcu_field *fine) {
    qcu_product p = QCU_ZEROED;
    p.fp16 = QCU_TENSOR_CORES && flags & QCU_ROUGH_TRANSFER;
    p.matrices = p.fp16 ? t->fp16[0] : t->matrices + (fine->sites == QCU_ODD_SITES ? t->range : 0);
    p.items = t->items;
    p.rows = t->vectors;
    p.row_stride = p.fp16 ? t->range : qcu_transfer_inner(t);
    p.inner = fine->sites == QCU_ALL_SITES ? qcu_transfer_inner(t) : t->range;
    p.item_stride = (int64_t)p.rows * p.row_stride;
    p.in = qcu_fine_pairs(t, fine);
    p.out = qcu_coarse_pairs(coarse, t->coarse_table, t->coarse_stride);
    p.columns = fine->columns;
    p.weight[0] = 1;
    p.weight[1] = flags & QCU_TRANSFER_WITH_GAMMA5 ? -1.0F : 1.0F;
    return p;
}

/* coarse = P^+ fine. A fine field on one parity counts as zero on the other. */
QCU_PRIVATE void qcu_restrict(const qcu_transfer *t, unsigned flags, const qcu_field *coarse,
                              const qcu_field *fine) {
    const qcu_product p = qcu_restriction_of(t, flags, coarse, fine);
    qcu_multiply(fine->context, &p);
}

/* fine = P coarse, on the sites of `fine` */
QCU_PRIVATE void qcu_prolong(const qcu_transfer *t, unsigned flags, const qcu_field *fine,
                             const qcu_field *coarse) {
    qcu_product p = qcu_restriction_of(t, flags, coarse, fine);
    p.in = p.out;
    p.out = qcu_fine_pairs(t, fine);
    if (!p.fp16) {
        qcu_multiply_adjoint(fine->context, &p);
        return;
    }
    p.matrices = t->fp16[1];
    p.rows = t->range;
    p.inner = p.row_stride = 2 * t->coarse_stride;
    p.item_stride = (int64_t)p.rows * p.inner;
    qcu_multiply(fine->context, &p);
}

#endif
