/* Determinant, exponential and QR of the matrices in a tensor. A thread takes one matrix, in
 * double. */
#ifndef QCU_TENSOR_MATRICES_H
#define QCU_TENSOR_MATRICES_H

#include "pointwise.h"

typedef enum qcu_matrix_function {
    QCU_DETERMINANT,
    QCU_EXPONENTIAL,
    QCU_FACTORS
} qcu_matrix_function;

/* Each of the entries starts at the matrix and the parity in hand. */
typedef struct qcu_matrix_arguments {
    qcu_entries in, out, triangle, work;
    qcu_matrix_function function;
    int rows, columns;
} qcu_matrix_arguments;

/* Matrices of two or three rows stay in registers. */
#define QCU_EVERY_GROUP
#define QCU_ONLY_F64
#define QCU_COLOUR_TEMPLATE "../tensor/matrices.inc.h"
#include "../core/each_storage.h"
#undef QCU_EVERY_GROUP

/* A site's matrix in the work space. */
typedef struct qcu_dense {
    qcu_complex_f64 *first;
    int64_t stride;
    int columns;
} qcu_dense;

QCU_DEVICE qcu_complex_f64 *qcu_dense_at(qcu_dense m, int i, int j) {
    return m.first + (i * m.columns + j) * m.stride;
}

QCU_DEVICE qcu_dense qcu_dense_of(const qcu_matrix_arguments *a, int site, int first, int columns) {
    const qcu_dense m = {(qcu_complex_f64 *)qcu_entry_place(&a->work, 0, site, first),
                         a->work.entry_stride / 16, columns};
    return m;
}

/* Gaussian elimination with row pivots. */
QCU_DEVICE qcu_complex_f64 qcu_dense_determinant(qcu_dense m) {
    qcu_complex_f64 product = {1, 0};
    for (int k = 0; k < m.columns; ++k) {
        int best = k;
        double size = 0;
        for (int i = k; i < m.columns; ++i) {
            const double candidate = hypot(qcu_dense_at(m, i, k)->re, qcu_dense_at(m, i, k)->im);
            best = candidate > size || isnan(candidate) ? i : best;
            size = best == i ? candidate : size;
        }
        const qcu_complex_f64 pivot = *qcu_dense_at(m, best, k),
                              inverse = qcu_cscale_f64(
                                  1 / size, qcu_cscale_f64(1 / size, qcu_conj_f64(pivot)));
        product = qcu_cmul_f64(product, best == k ? pivot : qcu_cneg_f64(pivot));
        for (int j = m.columns - 1; size != 0 && j >= k; --j) {
            const qcu_complex_f64 upper = *qcu_dense_at(m, best, j);
            *qcu_dense_at(m, best, j) = *qcu_dense_at(m, k, j);
            *qcu_dense_at(m, k, j) = qcu_cneg_f64(qcu_cmul_f64(inverse, upper));
        }
        for (int i = k + 1; size != 0 && i < m.columns; ++i)
            for (int j = k + 1; j < m.columns; ++j)
                *qcu_dense_at(m, i, j) = qcu_cmul_add_f64(
                    *qcu_dense_at(m, i, k), *qcu_dense_at(m, k, j), *qcu_dense_at(m, i, j));
    }
    return product;
}

/* out = shift + scale a b */
QCU_DEVICE void qcu_dense_product(qcu_dense out, double shift, double scale, qcu_dense a,
                                  qcu_dense b) {
    for (int i = 0; i < out.columns; ++i)
        for (int j = 0; j < out.columns; ++j) {
            qcu_complex_f64 sum = {0, 0};
            for (int k = 0; k < out.columns; ++k)
                sum = qcu_cmul_add_f64(*qcu_dense_at(a, i, k), *qcu_dense_at(b, k, j), sum);
            *qcu_dense_at(out, i, j) =
                qcu_cscale_add_f64(scale, sum, qcu_cmake_f64(i == j ? shift : 0, 0));
        }
}

/* The series and squarings of the colour matrices' exponential. Gives `result` or `spare`. */
QCU_DEVICE qcu_dense qcu_dense_exponential(qcu_dense m, qcu_dense result, qcu_dense spare) {
    double norm2 = 0;
    for (int n = 0; n < m.columns * m.columns; ++n) {
        norm2 = qcu_cnorm_add_f64(*qcu_dense_at(m, 0, n), norm2);
        *qcu_dense_at(result, 0, n) = qcu_cmake_f64(n % (m.columns + 1) == 0, 0);
    }
    const int squarings = qcu_squarings_for(norm2);
    for (int order = QCU_EXPONENTIAL_ORDER; order > -squarings; --order) {
        const qcu_dense next = spare;
        qcu_dense_product(next, order > 0, order > 0 ? ldexp(1.0, -squarings) / order : 1,
                          order > 0 ? m : result, result);
        spare = result;
        result = next;
    }
    return result;
}

/* target -= 2 v v^+ target, with v column k of `vectors` from row k on, and the columns from
 * `first` on. */
QCU_DEVICE void qcu_reflect(qcu_dense vectors, int rows, int k, qcu_dense target, int first) {
    for (int j = first; j < target.columns; ++j) {
        qcu_complex_f64 overlap = {0, 0};
        for (int i = k; i < rows; ++i)
            overlap = qcu_cproduct_add_f64(*qcu_dense_at(vectors, i, k), true,
                                           *qcu_dense_at(target, i, j), overlap);
        overlap = qcu_cscale_f64(-2, overlap);
        for (int i = k; i < rows; ++i)
            *qcu_dense_at(target, i, j) = qcu_cmul_add_f64(*qcu_dense_at(vectors, i, k), overlap,
                                                           *qcu_dense_at(target, i, j));
    }
}

/* Turns column k, from row k on, into the unit vector whose reflection leaves only a diagonal
 * entry. Gives that entry's size and phase. */
QCU_DEVICE double qcu_make_reflector(qcu_dense m, int rows, int k, qcu_complex_f64 *phase) {
    double norm2 = 0;
    for (int i = k; i < rows; ++i)
        norm2 = qcu_cnorm_add_f64(*qcu_dense_at(m, i, k), norm2);
    qcu_complex_f64 *top = qcu_dense_at(m, k, k);
    const double norm = norm2 < 1e-290 ? 0 : sqrt(norm2), size = hypot(top->re, top->im);
    *phase = size > 1e-290 ? qcu_cscale_f64(-1 / size, *top) : qcu_cmake_f64(1, 0);
    *top = qcu_cscale_add_f64(-norm, *phase, *top);
    for (int i = k; i < rows; ++i)
        *qcu_dense_at(m, i, k) = qcu_cscale_f64(norm == 0 ? 0 : 1 / sqrt(2 * norm * (norm + size)),
                                                *qcu_dense_at(m, i, k));
    return norm;
}

/* Householder's, which unlike multigrid's Cholesky form keeps its digits on any matrix. */
QCU_DEVICE void qcu_dense_factors(const qcu_matrix_arguments *a, int site, qcu_dense m,
                                  qcu_dense q) {
    double largest = 1e-300;
    for (int n = 0; n < a->rows * m.columns; ++n)
        largest =
            fmax(largest, fmax(fabs(qcu_dense_at(m, 0, n)->re), fabs(qcu_dense_at(m, 0, n)->im)));
    for (int n = 0; n < a->rows * m.columns; ++n)
        *qcu_dense_at(m, 0, n) = qcu_cscale_f64(1 / largest, *qcu_dense_at(m, 0, n));
    for (int k = 0; k < q.columns; ++k) {
        qcu_complex_f64 phase;
        const double diagonal = qcu_make_reflector(m, a->rows, k, &phase);
        qcu_reflect(m, a->rows, k, m, k + 1);
        for (int j = 0; a->triangle.data && j < m.columns; ++j)
            qcu_put_entry(&a->triangle, 0, site, k * m.columns + j,
                          qcu_cscale_f64(
                              largest, j > k ? qcu_cproduct_f64(phase, true, *qcu_dense_at(m, k, j))
                                             : qcu_cmake_f64(j == k ? diagonal : 0, 0)));
        for (int i = 0; i < a->rows; ++i)
            *qcu_dense_at(q, i, k) = i == k ? phase : qcu_cmake_f64(0, 0);
    }
    for (int k = q.columns - 1; k >= 0; --k)
        qcu_reflect(m, a->rows, k, q, k);
}

QCU_KERNEL(qcu_matrix_kernel, qcu_matrix_arguments) {
    const qcu_matrix_arguments *a = QCU_ARGUMENTS(qcu_matrix_arguments);
    const int size = a->rows * a->columns, least = a->rows < a->columns ? a->rows : a->columns;
    QCU_FOR_ITEMS (item) {
        const int site = (int)item;
        const qcu_dense m = qcu_dense_of(a, site, 0, a->columns);
        qcu_dense result = qcu_dense_of(a, site, size, least);
        for (int n = 0; n < size; ++n)
            *qcu_dense_at(m, 0, n) = qcu_get_entry(&a->in, 0, site, n);
        if (a->function == QCU_DETERMINANT)
            qcu_put_entry(&a->out, 0, site, 0, qcu_dense_determinant(m));
        else if (a->function == QCU_EXPONENTIAL)
            result = qcu_dense_exponential(m, result, qcu_dense_of(a, site, 2 * size, least));
        else
            qcu_dense_factors(a, site, m, result);
        for (int n = 0; a->function != QCU_DETERMINANT && n < a->rows * least; ++n)
            qcu_put_entry(&a->out, 0, site, n, *qcu_dense_at(result, 0, n));
    }
}

/* Matrix `index` of `count` on one parity; nothing for NULL. */
QCU_PRIVATE qcu_entries qcu_matrix_entries(const qcu_tensor *t, int parity, int index, int count) {
    qcu_entries e = QCU_ZEROED;
    if (t) {
        e = t->entries;
        e.data = qcu_entry_place(&e, parity, 0, index * (t->count / count));
    }
    return e;
}

/* Collective. */
QCU_PRIVATE void qcu_map_matrices(qcu_matrix_function function, const qcu_tensor *out,
                                  const qcu_tensor *triangle, const qcu_tensor *in) {
    qcu_context *context = in->context;
    const int rows = in->params.shape[in->rank - 2], columns = in->params.shape[in->rank - 1],
              count = in->count / (rows * columns);
    const bool small = function != QCU_FACTORS && (rows == 2 || rows == 3);
    const qcu_kernel kernel = !small      ? (qcu_kernel)qcu_matrix_kernel
                              : rows == 2 ? (qcu_kernel)qcu_su2_matrix_function_f64
                                          : (qcu_kernel)qcu_su3_matrix_function_f64;
    qcu_tensor_params like = QCU_ZEROED;
    qcu_tensor work = QCU_ZEROED;
    like.sites = QCU_EVEN_SITES;
    if (qcu_all_ok(context, small || qcu_take_tensor(context, &work, &like,
                                                     rows * columns *
                                                         (function == QCU_EXPONENTIAL ? 3
                                                          : function == QCU_FACTORS   ? 2
                                                                                      : 1),
                                                     qcu_tensor_sites(out))))
        QCU_FOR_PARITIES (parity, out->params.sites)
            for (int i = 0; i < count; ++i) {
                const qcu_matrix_arguments a = {qcu_matrix_entries(in, parity, i, count),
                                                qcu_matrix_entries(out, parity, i, count),
                                                qcu_matrix_entries(triangle, parity, i, count),
                                                work.entries,
                                                function,
                                                rows,
                                                columns};
                qcu_launch(&context->device, kernel, &a, qcu_tensor_sites(out), QCU_HEAVY_ITEMS);
            }
    qcu_give_back_tensor(&work);
}

QCU_PRIVATE qcu_status qcu_square_function(qcu_context *context, const char *call,
                                           qcu_matrix_function function, const qcu_tensor *out,
                                           const qcu_tensor *in) {
    if (qcu_enter(context, call) &&
        qcu_all_ok(
            context,
            qcu_check_matrices(context, in, "in") &&
                QCU_CHECK(context, in->params.shape[in->rank - 2] == in->params.shape[in->rank - 1],
                          QCU_ERROR_MISMATCH, "in has shape %s, whose matrices are not square",
                          qcu_text_of_shape(in->params.shape, in->rank).text) &&
                qcu_check_result(context, out, "out", in, in->params.shape,
                                 in->rank - (function == QCU_DETERMINANT ? 2 : 0),
                                 in->params.real_valued) &&
                qcu_check_in_place(out, in)))
        qcu_map_matrices(function, out, NULL, in);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_tensor_determinant(qcu_context *context, qcu_tensor *out,
                                          const qcu_tensor *in) {
    return qcu_square_function(context, __func__, QCU_DETERMINANT, out, in);
}

QCU_API qcu_status qcu_tensor_exponential(qcu_context *context, qcu_tensor *out,
                                          const qcu_tensor *in) {
    return qcu_square_function(context, __func__, QCU_EXPONENTIAL, out, in);
}

/* Index `narrowed` from the end has the smaller of the matrices' two extents. */
QCU_PRIVATE bool qcu_check_factor(qcu_context *context, const qcu_tensor *factor, const char *name,
                                  const qcu_tensor *in, int narrowed) {
    qcu_tensor_params p = in->params;
    const int *last = &in->params.shape[in->rank - 2];
    p.shape[in->rank - narrowed] = last[0] < last[1] ? last[0] : last[1];
    return qcu_check_result(context, factor, name, in, p.shape, in->rank, p.real_valued) &&
           qcu_check_in_place(factor, in);
}

QCU_API qcu_status qcu_tensor_qr(qcu_context *context, qcu_tensor *q, qcu_tensor *r,
                                 const qcu_tensor *in) {
    if (qcu_enter(context, __func__) &&
        qcu_all_ok(
            context,
            qcu_check_matrices(context, in, "in") && qcu_check_factor(context, q, "q", in, 1) &&
                (!r || (qcu_check_factor(context, r, "r", in, 2) &&
                        qcu_check_tensor_sites(r, "r", q, "q") &&
                        qcu_check_tensor_sites(q, "q", r, "r") &&
                        QCU_REQUIRE(context, !qcu_tensors_overlap(q, r), "q and r overlap")))))
        qcu_map_matrices(QCU_FACTORS, q, r, in);
    return qcu_leave(context);
}

#endif
