/* The one operation of the coarse levels, a product of panels, item by item:
 *
 *     out(row, column) = weight sum over k of matrix(k, row) in(k, column) + extra(row, column).
 *
 * Restriction, prolongation, coarse stencils, the Galerkin product and the orthonormalisation are
 * all this. Tensor cores take it where there are any. */
#ifndef QCU_MULTIGRID_PRODUCT_H
#define QCU_MULTIGRID_PRODUCT_H

#include "panel.h"

/* The matrix has no table. It may be transposed or in fp8, and with a matrix in f32 so may `out`.
 * With a transposed matrix, `in` has no table.
 */
typedef struct qcu_product {
    qcu_panel out, matrix, in;
    const void *extra;        /* lies like `out`, and may be it or NULL */
    int items, rows, columns; /* rows is even */
    int inner;                /* even; a multiple of 4 unless the matrix is transposed */
    float weight[2];          /* for even and odd items */
    bool conjugate;           /* the matrix */
} qcu_product;

QCU_PRIVATE qcu_product qcu_product_of(qcu_panel out, qcu_panel matrix, qcu_panel in, int items,
                                       int rows, int inner, int columns) {
    const qcu_product p = {out, matrix, in, NULL, items, rows, columns, inner, {1, 1}, false};
    return p;
}

/* A thread, or a warp on tensor cores, takes this many rows and columns. It reads all that it needs
 * before it writes. */
enum { QCU_PRODUCT_ROWS = 48, QCU_PRODUCT_COLUMNS = QCU_TENSOR_CORES ? 12 : 3 * QCU_LANES_F32 / 2 };

#if QCU_TENSOR_CORES
#include "tensor_cores.h"
#else

/* The lanes run along a row of `in`, which takes so many vectors with all columns, or with few. */
enum {
    QCU_WIDE_ROW = 2 * QCU_PRODUCT_COLUMNS / QCU_LANES_F32,
    QCU_NARROW_ROW = QCU_LANES_F32 > 1 ? 1 : 2,
    QCU_GATHERED = 128
};

typedef union qcu_product_row {
    qcu_v32 vectors[QCU_WIDE_ROW];
    qcu_complex_f32 numbers[QCU_PRODUCT_COLUMNS];
} qcu_product_row;

/* Rows of `in` that exist, each with the place of its factor in a column of the matrix. */
typedef struct qcu_gathered {
    qcu_product_row rows[QCU_GATHERED];
    int places[QCU_GATHERED], count;
} qcu_gathered;

/* Returns the first row that is still to come. */
QCU_DEVICE int qcu_gather_rows(const qcu_product *p, int item, int k, int first, qcu_gathered *x) {
    const int columns =
        p->columns - first < QCU_PRODUCT_COLUMNS ? p->columns - first : (int)QCU_PRODUCT_COLUMNS;
    for (x->count = 0; k < p->inner && x->count < QCU_GATHERED; ++k) {
        const int place = qcu_number_place(&p->in, item, k);
        if (place < 0)
            continue;
        qcu_product_row *row = &x->rows[x->count];
        x->places[x->count++] = k * p->matrix.stride;
        memset(row, 0, sizeof *row);
        for (int i = 0; i < columns; ++i)
            row->numbers[i] = qcu_get_number(&p->in, p->in.data,
                                             qcu_column_start(&p->in, item, first + i) + place);
    }
    return k;
}

/* Adds x times the real parts of the matrix to sums[row][0], and times the imaginary parts to
 * sums[row][1]. Twelve vectors of sums stay in registers. */
QCU_DEVICE void qcu_add_rows(const float *matrix, int64_t row_stride, int rows, int width,
                             const qcu_gathered *x, qcu_product_row sums[][2]) {
    for (int row = 0; row < rows; row += 6 / width) {
        const float *entries[6];
        qcu_v32 held[12];
        QCU_FOR_UNROLLED (i, 6)
            entries[i] = matrix + (row + i < rows ? row + i : row) * row_stride;
        QCU_FOR_UNROLLED (i, 12)
            held[i] = sums[row + i / 2 / width][i % 2].vectors[i / 2 % width];
        for (int k = 0; k < x->count; ++k)
            QCU_FOR_UNROLLED (i, 12)
                held[i] = qcu_fma_v32(qcu_splat_v32(entries[i / 2 / width][x->places[k] + i % 2]),
                                      x->rows[k].vectors[i / 2 % width], held[i]);
        QCU_FOR_UNROLLED (i, 12)
            sums[row + i / 2 / width][i % 2].vectors[i / 2 % width] = held[i];
    }
}

/* The batch runs over groups of columns, and items over [item][group of rows]. */
QCU_KERNEL(qcu_product_kernel, qcu_product) {
    const qcu_product *p = QCU_ARGUMENTS(qcu_product);
    const int groups = (p->rows - 1) / QCU_PRODUCT_ROWS + 1,
              first = QCU_BATCH_INDEX * QCU_PRODUCT_COLUMNS;
    const int64_t stride = p->matrix.column_stride;
    QCU_FOR_ITEMS (n) {
        const int item = qcu_item_in_turn(&p->in, &p->out, (int)(n / groups)),
                  top = (int)(n % groups) * QCU_PRODUCT_ROWS,
                  rows = p->rows - top < QCU_PRODUCT_ROWS ? p->rows - top : (int)QCU_PRODUCT_ROWS;
        const float *matrix =
            (const float *)p->matrix.data + qcu_column_start(&p->matrix, item, top);
        qcu_product_row sums[QCU_PRODUCT_ROWS][2] = QCU_ZEROED;
        qcu_gathered x;
        for (int k = 0; k < p->inner;) {
            k = qcu_gather_rows(p, item, k, first, &x);
            if (2 * (p->columns - first) > QCU_NARROW_ROW * QCU_LANES_F32)
                qcu_add_rows(matrix, stride, rows, QCU_WIDE_ROW, &x, sums);
            else
                qcu_add_rows(matrix, stride, rows, QCU_NARROW_ROW, &x, sums);
        }
        for (int row = 0; row < rows; ++row) {
            const int place = qcu_number_place(&p->out, item, top + row);
            for (int i = 0; place >= 0 && i < QCU_PRODUCT_COLUMNS && first + i < p->columns; ++i) {
                const int64_t offset = qcu_column_start(&p->out, item, first + i) + place;
                const qcu_complex_f32 sum = qcu_crotate_add_f32(1, p->conjugate ? -1.0F : 1.0F,
                                                                sums[row][1].numbers[i],
                                                                sums[row][0].numbers[i]),
                                      extra = p->extra ? qcu_get_number(&p->out, p->extra, offset)
                                                       : qcu_cmake_f32(0, 0);
                qcu_put_number(&p->out, offset,
                               qcu_cscale_add_f32(p->weight[item % 2], sum, extra));
            }
        }
    }
}

#endif

QCU_PRIVATE void qcu_multiply(qcu_context *context, const qcu_product *p) {
    const int64_t groups = (int64_t)p->items * ((p->rows - 1) / QCU_PRODUCT_ROWS + 1);
    const int turns = (p->columns - 1) / QCU_PRODUCT_COLUMNS + 1;
#if QCU_TENSOR_CORES
    qcu_multiply_on_tensor_cores(context, p, groups, turns);
#else
    qcu_batch batch = qcu_plain_batch(turns);
    batch.weight = QCU_HEAVY_ITEMS;
    qcu_launch_batch(&context->device, qcu_product_kernel, p, groups, batch);
#endif
    context->flops += 8.0 * p->items * p->rows * p->inner * p->columns;
    context->bytes += (p->matrix.fp8 ? 2.0 : 8.0) * p->items * p->rows * p->inner;
}

#endif
