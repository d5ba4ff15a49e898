/* Products of many f64 vectors: their inner products, and their combinations.
 *
 * A vector is a flat array of complex numbers, in blocks of eight as in a field. It consists of one
 * or several segments of equal length, which are separate problems: each has its own products and
 * coefficients. With one segment, the columns of any f64 field are such vectors.
 *
 * Matrices are on the host, the same on all ranks, with one for each segment of the whole lattice.
 */
#ifndef QCU_BLAS_BLOCK_PRODUCTS_H
#define QCU_BLAS_BLOCK_PRODUCTS_H

#include "../backend/lane_functions.h"
#include "../backend/prefetch.h"
#include "../field/field.h"
#include "fold.h"

typedef struct qcu_vectors {
    char *data;
    size_t stride;
    int count;
} qcu_vectors;

QCU_PRIVATE qcu_vectors qcu_columns_as_vectors(const qcu_field *field) {
    const qcu_vectors v = {(char *)field->data, field->column_bytes, field->columns};
    return v;
}

/* `count` from `first` on, or as many as are left. */
QCU_PRIVATE qcu_vectors qcu_some_vectors(qcu_vectors v, int first, int count) {
    v.data += v.stride * (size_t)first;
    v.count = count < v.count - first ? count : v.count - first;
    return v;
}

/* [segment][column][row] */
typedef struct qcu_matrices {
    qcu_complex_f64 *first;
    int stride; /* from a column to the next */
    int64_t size;
} qcu_matrices;

QCU_PRIVATE qcu_complex_f64 *qcu_matrix_column(qcu_matrices m, int segment, int column) {
    return m.first + m.size * segment + (int64_t)m.stride * column;
}

QCU_PRIVATE qcu_matrices qcu_columns_from(qcu_matrices m, int column) {
    m.first = qcu_matrix_column(m, 0, column);
    return m;
}

/* ---- Kernels ---- */

/* Numbers n to n + QCU_LANES_F64 of vector i, or of the last if there are fewer. */
QCU_DEVICE double *qcu_numbers_at(const qcu_vectors *v, int i, int64_t n) {
    return (double *)(v->data + v->stride * (size_t)(i < v->count ? i : v->count - 1)) +
           (QCU_SIMT ? 2 * n : 2 * n - n % QCU_BLOCK);
}

QCU_DEVICE qcu_complex_v64 qcu_get_numbers(const double *at) {
#if QCU_SIMT
    const qcu_aligned_complex z = *(const qcu_aligned_complex *)at;
    return qcu_cmake_v64(z.re, z.im);
#else
    return qcu_cmake_v64(*(const qcu_v64 *)at, *(const qcu_v64 *)(at + QCU_BLOCK));
#endif
}

QCU_DEVICE void qcu_set_numbers(double *at, qcu_complex_v64 z) {
#if QCU_SIMT
    const qcu_aligned_complex value = {z.re, z.im};
    *(qcu_aligned_complex *)at = value;
#else
    *(qcu_v64 *)at = z.re;
    *(qcu_v64 *)(at + QCU_BLOCK) = z.im;
#endif
}

/* What a thread keeps in registers: a square of inner products, or this many combinations. */
enum {
    QCU_PRODUCT_TILE = QCU_SIMT ? 4 : 2,
    QCU_COMBINED = QCU_SIMT ? 8 : 4,
    QCU_PRODUCT_WIDTH = 8
};

typedef struct qcu_inner_product_arguments {
    qcu_vectors left, right;
    qcu_complex_f64 *partial; /* [stream][segment][right][left] */
    int64_t length;
    int segments, streams;
} qcu_inner_product_arguments;

/* An item sums one stream of a segment: a run on the CPU, and on a GPU every so many numbers. The
 * batch counts tiles. */
QCU_KERNEL(qcu_inner_product_kernel, qcu_inner_product_arguments) {
    const qcu_inner_product_arguments *a = QCU_ARGUMENTS(qcu_inner_product_arguments);
    enum { QCU_TILE = QCU_PRODUCT_TILE };
    const int across = (a->right.count + QCU_TILE - 1) / QCU_TILE,
              row = QCU_BATCH_INDEX / across * QCU_TILE,
              column = QCU_BATCH_INDEX % across * QCU_TILE;
    QCU_FOR_ITEMS (item) {
        const int64_t stream = item % a->streams, segment = item / a->streams,
                      blocks = a->length / QCU_BLOCK, start = segment * a->length,
                      end = QCU_SIMT ? a->length : blocks * (stream + 1) / a->streams * QCU_BLOCK;
        qcu_complex_v64 sums[QCU_TILE][QCU_TILE] = QCU_ZEROED;
        for (int64_t n = QCU_SIMT ? stream : blocks * stream / a->streams * QCU_BLOCK; n < end;
             n += QCU_SIMT ? a->streams : QCU_LANES_F64)
            QCU_FOR_UNROLLED (i, QCU_TILE)
                QCU_FOR_UNROLLED (j, QCU_TILE)
                    sums[i][j] = qcu_cproduct_add_v64(
                        qcu_get_numbers(qcu_numbers_at(&a->left, row + i, start + n)), true,
                        qcu_get_numbers(qcu_numbers_at(&a->right, column + j, start + n)),
                        sums[i][j]);
        QCU_FOR_UNROLLED (k, QCU_TILE * QCU_TILE) {
            const int i = k % QCU_TILE, j = k / QCU_TILE;
            qcu_complex_v64 lanes = sums[i][j];
            qcu_complex_f64 sum = {0, 0};
            for (int lane = 0; lane < QCU_LANES_F64; ++lane)
                sum = qcu_cadd_f64(
                    sum, qcu_cmake_f64(QCU_LANE(lanes.re, lane), QCU_LANE(lanes.im, lane)));
            if (row + i < a->left.count && column + j < a->right.count)
                a->partial[((stream * a->segments + segment) * a->right.count + column + j) *
                               a->left.count +
                           row + i] = sum;
        }
    }
}

/* Numbers `first` on of the vectors `in` go to those from `out_first` on. Without coefficients
 * they are copied. */
typedef struct qcu_combination_arguments {
    qcu_vectors out, in;
    const qcu_complex_f64 *coefficients; /* [segment][out][in] */
    int64_t length, first, out_first;
    bool adding;
} qcu_combination_arguments;

/* An item takes a run of numbers, which on the CPU is long enough for prefetchers to follow. */
enum { QCU_PIECE_NUMBERS = 128, QCU_LONGEST_RUN = QCU_SIMT ? 1 : QCU_PIECE_NUMBERS };

QCU_INLINE int qcu_run_within(int64_t length) {
    return (length & -length) < QCU_LONGEST_RUN ? (int)(length & -length) : (int)QCU_LONGEST_RUN;
}

/* The batch counts groups of results. */
QCU_KERNEL(qcu_combination_kernel, qcu_combination_arguments) {
    const qcu_combination_arguments *a = QCU_ARGUMENTS(qcu_combination_arguments);
    const int group = QCU_BATCH_INDEX * QCU_COMBINED,
              run = QCU_SIMT ? 1 : qcu_run_within(a->length);
    QCU_FOR_ITEMS (item) {
        const int64_t n = a->first + item * run, to = a->out_first + item * run,
                      columns = n / a->length * a->out.count;
        qcu_complex_v64 sums[QCU_LONGEST_RUN / QCU_LANES_F64][QCU_COMBINED];
        QCU_FOR_UNROLLED (j, QCU_COMBINED)
            for (int k = 0; k < run; k += QCU_LANES_F64)
                sums[k / QCU_LANES_F64][j] =
                    a->adding          ? qcu_get_numbers(qcu_numbers_at(&a->out, group + j, to + k))
                    : !a->coefficients ? qcu_get_numbers(qcu_numbers_at(&a->in, group + j, n + k))
                                       : qcu_csplat_v64(0, 0);
        for (int i = 0; a->coefficients && i < a->in.count; ++i) {
            const double *in = qcu_numbers_at(&a->in, i, n);
            qcu_complex_v64 c[QCU_COMBINED];
            QCU_FOR_UNROLLED (j, QCU_COMBINED) {
                const qcu_complex_f64 z =
                    a->coefficients[(columns + (group + j < a->out.count ? group + j : 0)) *
                                        a->in.count +
                                    i];
                c[j] = qcu_csplat_v64(z.re, z.im);
            }
            const double *next = qcu_numbers_at(&a->in, i + 1, n);
            for (ptrdiff_t k = 0; k < run; k += QCU_LANES_F64) {
                const qcu_complex_v64 x = qcu_get_numbers(in + 2 * k - k % QCU_BLOCK);
                if (!QCU_SIMT)
                    qcu_prefetch(next + 2 * k);
                QCU_FOR_UNROLLED (j, QCU_COMBINED)
                    sums[k / QCU_LANES_F64][j] =
                        qcu_cmul_add_v64(c[j], x, sums[k / QCU_LANES_F64][j]);
            }
        }
        QCU_FOR_UNROLLED (j, QCU_COMBINED)
            for (int k = 0; k < run && group + j < a->out.count; k += QCU_LANES_F64)
                qcu_set_numbers(qcu_numbers_at(&a->out, group + j, to + k),
                                sums[k / QCU_LANES_F64][j]);
    }
}

/* ---- On the host ---- */

typedef struct qcu_block_products {
    qcu_context *context;
    int segments, own_segments, first_segment, streams;
    int64_t length;                                   /* of a segment on this rank */
    qcu_complex_f64 *partial, *coefficients, *packed; /* the last is on the host */
    qcu_vectors spare;                                /* one run of memory */
} qcu_block_products;

typedef enum qcu_segments { QCU_WHOLE_VECTORS, QCU_TIME_SLICES } qcu_segments;

/* Local to a rank: for vectors like a column of `like`, of which up to `rows` are combined into
 * `columns`. It goes to qcu_end_block_products in any case. */
QCU_PRIVATE qcu_block_products qcu_take_block_products(qcu_scope *scope, const qcu_field *like,
                                                       qcu_segments segments, int rows,
                                                       int columns) {
    const qcu_geometry *g = &scope->context->geometry;
    const bool slices = segments == QCU_TIME_SLICES;
    const size_t number = sizeof(qcu_complex_f64),
                 width = (size_t)fmax(columns, (double)QCU_PRODUCT_WIDTH);
    qcu_block_products p = QCU_ZEROED;
    p.context = scope->context;
    p.segments = slices ? g->global[3] : 1;
    p.own_segments = slices ? g->extent[3] : 1;
    p.first_segment = slices ? g->origin[3] : 0;
    p.length = qcu_field_sites(like) * (like->shape.reals / 2) / p.own_segments;
    const double wanted =
        fmin((QCU_SIMT ? 4096.0 : 1024.0) / p.own_segments, (double)p.length / 256);
    p.streams = QCU_SIMT ? 32 * (int)ceil(wanted / 32) : (int)ceil(wanted);
    p.partial =
        (qcu_complex_f64 *)qcu_take_bytes(scope, number * QCU_PRODUCT_WIDTH * (size_t)rows *
                                                     (size_t)p.streams * (size_t)p.own_segments);
    p.coefficients = (qcu_complex_f64 *)qcu_take_bytes(scope, number * width * (size_t)rows *
                                                                  (size_t)p.own_segments);
    p.packed = QCU_NEW(p.context, qcu_complex_f64, width * (size_t)rows * (size_t)p.segments);
    p.spare.stride = number * (size_t)fmax(2.0 * (double)p.length * p.own_segments,
                                           (double)QCU_PIECE_NUMBERS * columns);
    p.spare.data = (char *)qcu_take_bytes(scope, p.spare.stride);
    return p;
}

QCU_PRIVATE void qcu_end_block_products(qcu_block_products *p) { qcu_host_free(p->packed); }

/* Collective: m = left^+ right. False if anything has failed or is not finite. */
QCU_PRIVATE bool qcu_inner_products(const qcu_block_products *p, qcu_vectors left,
                                    qcu_vectors right, qcu_matrices m) {
    qcu_context *context = p->context;
    for (int first = 0; first < right.count; first += QCU_PRODUCT_WIDTH) {
        const qcu_inner_product_arguments a = {left,
                                               qcu_some_vectors(right, first, QCU_PRODUCT_WIDTH),
                                               p->partial,
                                               p->length,
                                               p->own_segments,
                                               p->streams};
        const int entries = left.count * a.right.count, tile = QCU_PRODUCT_TILE;
        qcu_launch_each(context, qcu_inner_product_kernel, &a,
                        (int64_t)p->streams * p->own_segments,
                        ((left.count + tile - 1) / tile) * ((a.right.count + tile - 1) / tile));
        qcu_fold_parts(context, (double *)p->partial, p->streams,
                       2 * (int64_t)entries * p->own_segments);
        memset(p->packed, 0, sizeof *p->packed * (size_t)entries * (size_t)p->segments);
        qcu_device_copy(&context->device, p->packed + (ptrdiff_t)entries * p->first_segment,
                        p->partial, sizeof *p->packed * (size_t)entries * (size_t)p->own_segments);
        qcu_device_wait(&context->device);
        p->packed->re = qcu_healthy(context) ? p->packed->re : (double)NAN;
        qcu_sum_over_ranks(context, (double *)p->packed, 2 * entries * p->segments);
        if (!qcu_check_finite(context, (double *)p->packed, 2 * entries * p->segments, "a vector"))
            return false;
        for (int n = 0; n < p->segments * a.right.count; ++n)
            memcpy(qcu_matrix_column(m, n / a.right.count, first + n % a.right.count),
                   p->packed + (ptrdiff_t)n * left.count, sizeof *p->packed * (size_t)left.count);
    }
    return true;
}

QCU_PRIVATE qcu_combination_arguments qcu_upload_coefficients(const qcu_block_products *p,
                                                              qcu_vectors out, qcu_vectors in,
                                                              double scale, qcu_matrices m) {
    qcu_complex_f64 *next = p->packed;
    for (int n = 0; n < p->own_segments * out.count; ++n)
        for (int i = 0; i < in.count; ++i)
            *next++ = qcu_cscale_f64(
                scale, qcu_matrix_column(m, p->first_segment + n / out.count, n % out.count)[i]);
    qcu_device_upload(&p->context->device, p->coefficients, p->packed,
                      sizeof *next * (size_t)(next - p->packed));
    const qcu_combination_arguments a = {out, in, p->coefficients, p->length, 0, 0, false};
    return a;
}

QCU_PRIVATE void qcu_launch_combination(qcu_context *context, const qcu_combination_arguments *a,
                                        int64_t numbers) {
    qcu_launch_each(context, qcu_combination_kernel, a, numbers / qcu_run_within(a->length),
                    (a->out.count + QCU_COMBINED - 1) / QCU_COMBINED);
}

QCU_PRIVATE void qcu_copy_vectors(const qcu_block_products *p, qcu_vectors out, qcu_vectors in) {
    const qcu_combination_arguments a = {out, in, NULL, p->length, 0, 0, false};
    qcu_launch_combination(p->context, &a, p->length * p->own_segments);
}

/* out += scale in m, for vectors that do not overlap. */
QCU_PRIVATE void qcu_add_combinations(const qcu_block_products *p, qcu_vectors out, double scale,
                                      qcu_vectors in, qcu_matrices m) {
    qcu_combination_arguments a = qcu_upload_coefficients(p, out, in, scale, m);
    a.adding = true;
    qcu_launch_combination(p->context, &a, p->length * p->own_segments);
}

/* out = in m. `out` may be among `in`, and then goes through the spare memory piece by piece. */
QCU_PRIVATE void qcu_combine(const qcu_block_products *p, qcu_vectors out, qcu_vectors in,
                             qcu_matrices m) {
    qcu_combination_arguments a = qcu_upload_coefficients(p, out, in, 1, m), back = a;
    const int64_t numbers = p->length * p->own_segments,
                  piece = (int64_t)(p->spare.stride / sizeof *m.first) / out.count /
                          QCU_PIECE_NUMBERS * QCU_PIECE_NUMBERS;
    if (!qcu_overlap(out.data, out.stride * (size_t)out.count, in.data,
                     in.stride * (size_t)in.count)) {
        qcu_launch_combination(p->context, &a, numbers);
        return;
    }
    a.out.data = p->spare.data;
    a.out.stride = sizeof *m.first * (size_t)piece;
    back.in = a.out;
    back.coefficients = NULL;
    for (; a.first < numbers; back.out_first = a.first += piece) {
        const int64_t count = piece < numbers - a.first ? piece : numbers - a.first;
        qcu_launch_combination(p->context, &a, count);
        qcu_launch_combination(p->context, &back, count);
    }
}

#endif
