/* The one operation of the coarse levels: many small complex matrices in f32, each times numbers
 * that an index table gathers, with the result scattered by another table. Restriction,
 * prolongation and coarse stencils are all this. Tensor cores take it where there are any, also
 * with matrices in fp16. */
#ifndef QCU_MULTIGRID_PRODUCT_H
#define QCU_MULTIGRID_PRODUCT_H

#include "../field/field.h"

/* A batch of fields, addressed in pairs of complex numbers. */
typedef struct qcu_pairs {
    void *data;
    size_t column_bytes;
    const int *table; /* [item][pair]: the offset of its first real; -1 for none */
    int table_stride;
    int step;  /* from one real of a pair to the next: 1, or a block's sites in a CPU spinor */
    int shift; /* reals that the table counts before the field begins */
} qcu_pairs;

/* out = weight matrix in + extra, where `extra` lies like `out`, and may be it or missing. */
typedef struct qcu_product {
    const void *matrices; /* [item][row][inner] of complex numbers, in f32 or fp16 */
    bool fp16;
    int64_t item_stride;
    int items, rows, row_stride, inner; /* rows is even; inner and the strides are multiples of 4 */
    qcu_pairs in, out;
    const void *extra;
    int columns;
    float weight[2]; /* for even and odd items */
} qcu_product;

/* A thread of the plain kernel, or a warp on tensor cores, takes this many rows. */
enum { QCU_PRODUCT_ROWS = 48, QCU_GATHERED = 128 };

QCU_DEVICE int qcu_pair_offset(const qcu_pairs *field, int item, int pair) {
    return field->table[(int64_t)item * field->table_stride + pair];
}

/* Number n of an item; zero if it has none. */
QCU_DEVICE qcu_complex_f32 qcu_gather_number(const qcu_pairs *field, int item, int n, int column) {
    const int offset = qcu_pair_offset(field, item, n / 2);
    if (offset < 0)
        return qcu_cmake_f32(0, 0);
    const float *at =
        (const float *)((const char *)field->data + field->column_bytes * (size_t)column) +
        (offset - field->shift + 2 * field->step * (n % 2));
    return qcu_cmake_f32(at[0], at[field->step]);
}

QCU_DEVICE void qcu_scatter_number(const qcu_pairs *field, const void *extra, int item, int n,
                                   int column, qcu_complex_f32 z) {
    const int offset = qcu_pair_offset(field, item, n / 2), step = QCU_SIMT ? 1 : field->step,
              re = offset - field->shift + 2 * step * (n % 2);
    if (offset < 0)
        return;
    const size_t before = field->column_bytes * (size_t)column;
    if (extra) {
        const float *added = (const float *)((const char *)extra + before);
        z = qcu_cadd_f32(z, qcu_cmake_f32(added[re], added[re + step]));
    }
    float *at = (float *)__builtin_assume_aligned(
        (const char *)((float *)((char *)field->data + before) + re), QCU_SIMT ? 8 : 4);
    at[0] = z.re;
    at[step] = z.im;
}

/* With x held as (re, -im) and as (im, re), a row's product is two real dot products. */
QCU_DEVICE qcu_complex_f32 qcu_row_product(const float *row, float x[2][2 * QCU_GATHERED],
                                           int reals) {
    qcu_v32 sums[2] = {qcu_splat_v32(0), qcu_splat_v32(0)};
    for (int i = 0; i < reals; i += QCU_LANES_F32)
        QCU_FOR_UNROLLED (part, 2) {
            qcu_v32 entries, numbers;
            memcpy(&entries, row + i, sizeof entries);
            memcpy(&numbers, x[part] + i, sizeof numbers);
            sums[part] = qcu_fma_v32(entries, numbers, sums[part]);
        }
    float lanes[2][QCU_LANES_F32];
    memcpy(lanes, sums, sizeof lanes);
    qcu_complex_f32 sum = {0, 0};
    QCU_FOR_UNROLLED (lane, QCU_LANES_F32)
        sum = qcu_cadd_f32(sum, qcu_cmake_f32(lanes[0][lane], lanes[1][lane]));
    return sum;
}

QCU_DEVICE void qcu_multiply_rows(const qcu_product *p, int item, int first_row, int column) {
    const int rows =
        p->rows - first_row < QCU_PRODUCT_ROWS ? p->rows - first_row : QCU_PRODUCT_ROWS;
    const float *matrix = (const float *)p->matrices +
                          2 * (item * p->item_stride + (int64_t)first_row * p->row_stride);
    qcu_complex_f32 sums[QCU_PRODUCT_ROWS] = QCU_ZEROED;
    float x[2][2 * QCU_GATHERED];
    for (int first = 0; first < p->inner; first += QCU_GATHERED) {
        const int reals = 2 * (p->inner - first < QCU_GATHERED ? p->inner - first : QCU_GATHERED);
        for (int i = 0; i < reals; i += 2) {
            const qcu_complex_f32 z = qcu_gather_number(&p->in, item, first + i / 2, column);
            x[0][i] = x[1][i + 1] = z.re;
            x[1][i] = z.im;
            x[0][i + 1] = -z.im;
        }
        for (int row = 0; row < rows; ++row)
            sums[row] = qcu_cadd_f32(
                sums[row],
                qcu_row_product(matrix + 2 * ((int64_t)row * p->row_stride + first), x, reals));
    }
    for (int row = 0; row < rows; ++row)
        qcu_scatter_number(&p->out, p->extra, item, first_row + row, column,
                           qcu_cscale_f32(p->weight[item % 2], sums[row]));
}

/* Items run over [item][group of rows][column]. */
QCU_KERNEL(qcu_product_kernel, qcu_product) {
    const qcu_product *p = QCU_ARGUMENTS(qcu_product);
    const int groups = (p->rows - 1) / QCU_PRODUCT_ROWS + 1;
    QCU_FOR_ITEMS (n)
        qcu_multiply_rows(p, (int)(n / p->columns / groups),
                          (int)(n / p->columns % groups) * QCU_PRODUCT_ROWS, (int)(n % p->columns));
}

/* The adjoint matrices: `in` has the rows, `out` the inner index. Items run over [item][column]
 * [four of the inner index]. */
QCU_KERNEL(qcu_adjoint_product_kernel, qcu_product) {
    const qcu_product *p = QCU_ARGUMENTS(qcu_product);
    const int quads = p->inner / 4;
    qcu_complex_f32 x[QCU_PRODUCT_ROWS] = QCU_ZEROED;
    int64_t gathered = -1;
    QCU_FOR_ITEMS (n) {
        const int item = (int)(n / quads / p->columns), column = (int)(n / quads % p->columns),
                  first = 4 * (int)(n % quads);
        for (int row = 0; gathered != n / quads && row < p->rows; ++row)
            x[row] = qcu_gather_number(&p->in, item, row, column);
        gathered = n / quads;
        const float *entries = (const float *)p->matrices + 2 * (item * p->item_stride + first);
        float by_re[8] = {0}, by_im[8] = {0};
        for (int row = 0; row < p->rows; ++row, entries += (ptrdiff_t)2 * p->row_stride)
            QCU_FOR_UNROLLED (i, 8) {
                by_re[i] = qcu_fma_f32(entries[i], x[row].re, by_re[i]);
                by_im[i] = qcu_fma_f32(entries[i], x[row].im, by_im[i]);
            }
        for (int i = 0; i < 8; i += 2)
            qcu_scatter_number(
                &p->out, p->extra, item, first + i / 2, column,
                qcu_cscale_f32(p->weight[item % 2],
                               qcu_cmake_f32(by_re[i] + by_im[i + 1], by_im[i] - by_re[i + 1])));
    }
}

#if QCU_TENSOR_CORES
#include "tensor_cores.h"
#endif

QCU_PRIVATE void qcu_multiply(qcu_context *context, const qcu_product *p) {
    const int64_t groups = (int64_t)p->items * ((p->rows - 1) / QCU_PRODUCT_ROWS + 1);
#if QCU_TENSOR_CORES
    qcu_multiply_on_tensor_cores(&context->device, p, groups);
#else
    qcu_launch(&context->device, qcu_product_kernel, p, groups * p->columns, QCU_HEAVY_ITEMS);
#endif
    context->flops += 8.0 * p->items * p->rows * p->inner * p->columns;
    context->bytes += (p->fp16 ? 4.0 : 8.0) * p->items * p->rows * p->inner;
}

/* For f32 matrices of at most QCU_PRODUCT_ROWS rows. */
QCU_PRIVATE void qcu_multiply_adjoint(qcu_context *context, const qcu_product *p) {
    qcu_launch(&context->device, qcu_adjoint_product_kernel, p,
               (int64_t)p->items * p->columns * (p->inner / 4), QCU_LIGHT_ITEMS);
}

enum { QCU_ROUGH_ENTRY_BYTES = QCU_TENSOR_CORES ? 4 : 8 };

/* Entry n of matrices that may be rough: they are in fp16 where there are tensor cores. */
QCU_DEVICE void qcu_put_rough_entry(void *matrices, int64_t n, qcu_complex_f32 z) {
#if QCU_TENSOR_CORES
    ((unsigned *)matrices)[n] = qcu_pack_fp16(z);
#else
    ((qcu_complex_f32 *)matrices)[n] = z;
#endif
}

#endif
