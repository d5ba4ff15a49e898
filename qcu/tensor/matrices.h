/* Determinant, exponential and QR of the matrices in a tensor. A thread takes one matrix, in
 * double. */
#ifndef QCU_TENSOR_MATRICES_H
#define QCU_TENSOR_MATRICES_H

#include "../site/dense.h"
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
QCU_DEVICE qcu_dense_matrix qcu_dense_of(const qcu_matrix_arguments *a, int site, int first,
                                         int columns) {
    const qcu_dense_matrix m = {(qcu_complex_f64 *)qcu_entry_place(&a->work, 0, site, first),
                                a->work.entry_stride / 16, columns};
    return m;
}

/* target -= 2 v v^+ target, with v column k of `vectors` from row k on, and the columns from
 * `first` on. */
QCU_DEVICE void qcu_reflect(qcu_dense_matrix vectors, int rows, int k, qcu_dense_matrix target,
                            int first) {
    for (int j = first; j < target.columns; ++j) {
        qcu_complex_f64 overlap = {0, 0};
        for (int i = k; i < rows; ++i)
            overlap = qcu_cproduct_add_f64(*qcu_dense_entry(vectors, i, k), true,
                                           *qcu_dense_entry(target, i, j), overlap);
        overlap = qcu_cscale_f64(-2, overlap);
        for (int i = k; i < rows; ++i)
            *qcu_dense_entry(target, i, j) = qcu_cmul_add_f64(
                *qcu_dense_entry(vectors, i, k), overlap, *qcu_dense_entry(target, i, j));
    }
}

/* Turns column k, from row k on, into the unit vector whose reflection leaves only a diagonal
 * entry. Gives that entry's size and phase. */
QCU_DEVICE double qcu_make_reflector(qcu_dense_matrix m, int rows, int k, qcu_complex_f64 *phase) {
    double norm2 = 0;
    for (int i = k; i < rows; ++i)
        norm2 = qcu_cnorm_add_f64(*qcu_dense_entry(m, i, k), norm2);
    qcu_complex_f64 *top = qcu_dense_entry(m, k, k);
    const double norm = norm2 < 1e-290 ? 0 : sqrt(norm2), size = hypot(top->re, top->im);
    *phase = size > 1e-290 ? qcu_cscale_f64(-1 / size, *top) : qcu_cmake_f64(1, 0);
    *top = qcu_cscale_add_f64(-norm, *phase, *top);
    for (int i = k; i < rows; ++i)
        *qcu_dense_entry(m, i, k) = qcu_cscale_f64(
            norm == 0 ? 0 : 1 / sqrt(2 * norm * (norm + size)), *qcu_dense_entry(m, i, k));
    return norm;
}

/* Householder's, which unlike multigrid's Cholesky form keeps its digits on any matrix. */
QCU_DEVICE void qcu_dense_factors(const qcu_matrix_arguments *a, int site, qcu_dense_matrix m,
                                  qcu_dense_matrix q) {
    double largest = 1e-300;
    for (int n = 0; n < a->rows * m.columns; ++n)
        largest = fmax(
            largest, fmax(fabs(qcu_dense_entry(m, 0, n)->re), fabs(qcu_dense_entry(m, 0, n)->im)));
    for (int n = 0; n < a->rows * m.columns; ++n)
        *qcu_dense_entry(m, 0, n) = qcu_cscale_f64(1 / largest, *qcu_dense_entry(m, 0, n));
    for (int k = 0; k < q.columns; ++k) {
        qcu_complex_f64 phase;
        const double diagonal = qcu_make_reflector(m, a->rows, k, &phase);
        qcu_reflect(m, a->rows, k, m, k + 1);
        for (int j = 0; a->triangle.data && j < m.columns; ++j)
            qcu_put_entry(
                &a->triangle, 0, site, k * m.columns + j,
                qcu_cscale_f64(largest,
                               j > k ? qcu_cproduct_f64(phase, true, *qcu_dense_entry(m, k, j))
                                     : qcu_cmake_f64(j == k ? diagonal : 0, 0)));
        for (int i = 0; i < a->rows; ++i)
            *qcu_dense_entry(q, i, k) = i == k ? phase : qcu_cmake_f64(0, 0);
    }
    for (int k = q.columns - 1; k >= 0; --k)
        qcu_reflect(m, a->rows, k, q, k);
}

QCU_KERNEL(qcu_matrix_kernel, qcu_matrix_arguments) {
    const qcu_matrix_arguments *a = QCU_ARGUMENTS(qcu_matrix_arguments);
    const int size = a->rows * a->columns, least = a->rows < a->columns ? a->rows : a->columns;
    QCU_FOR_ITEMS (item) {
        const int site = (int)item;
        const qcu_dense_matrix m = qcu_dense_of(a, site, 0, a->columns);
        qcu_dense_matrix result = qcu_dense_of(a, site, size, least);
        for (int n = 0; n < size; ++n)
            *qcu_dense_entry(m, 0, n) = qcu_get_entry(&a->in, 0, site, n);
        if (a->function == QCU_DETERMINANT)
            qcu_put_entry(&a->out, 0, site, 0, qcu_determinant_of_dense(m));
        else if (a->function == QCU_EXPONENTIAL)
            result = qcu_exponential_of_dense(m, result, qcu_dense_of(a, site, 2 * size, least));
        else
            qcu_dense_factors(a, site, m, result);
        for (int n = 0; a->function != QCU_DETERMINANT && n < a->rows * least; ++n)
            qcu_put_entry(&a->out, 0, site, n, *qcu_dense_entry(result, 0, n));
    }
}

/* Matrix `index` of `count`, which are those of the parities in turn; nothing without data. */
QCU_PRIVATE qcu_entries qcu_matrix_entries(const qcu_tensor *t, int index, int count) {
    qcu_entries e = t->entries;
    e.data =
        e.data ? qcu_entry_place(&e, index / count, 0, index % count * (t->count / count)) : NULL;
    return e;
}

QCU_PRIVATE void qcu_map_matrices(qcu_matrix_function function, const qcu_tensor *out,
                                  const qcu_tensor *triangle, const qcu_tensor *in) {
    qcu_context *context = in->context;
    const int rows = in->params.shape[in->rank - 2], columns = in->params.shape[in->rank - 1],
              count = in->count / (rows * columns),
              held = function == QCU_EXPONENTIAL ? 3
                     : function == QCU_FACTORS   ? 2
                                                 : 1;
    const bool small = function != QCU_FACTORS && (rows == 2 || rows == 3);
    QCU_KERNEL_OF(qcu_matrix_arguments) kernel = !small      ? qcu_matrix_kernel
                                                 : rows == 2 ? qcu_su2_matrix_function_f64
                                                             : qcu_su3_matrix_function_f64;
    qcu_scope scope = qcu_scope_open(context);
    qcu_tensor_params like = QCU_ZEROED;
    like.sites = QCU_EVEN_SITES;
    like.uniform = out->params.uniform;
    const qcu_tensor work =
        small ? qcu_no_tensor : qcu_take_entries(&scope, &like, held * rows * columns);
    for (int i = 0; i < count * qcu_parities_of(out->params.sites); ++i) {
        const qcu_matrix_arguments a = {qcu_matrix_entries(in, i, count),
                                        qcu_matrix_entries(out, i, count),
                                        qcu_matrix_entries(triangle, i, count),
                                        work.entries,
                                        function,
                                        rows,
                                        columns};
        qcu_launch(&context->device, kernel, &a, qcu_tensor_sites(out), QCU_HEAVY_ITEMS);
    }
    qcu_scope_close(&scope);
}

/* `out` can take a matrix of these extents for each one of `in`, or with 0 rows a number. */
QCU_PRIVATE bool qcu_check_matrix_result(const qcu_tensor *out, const char *name,
                                         const qcu_tensor *in, int rows, int columns) {
    qcu_tensor like = *in;
    like.params.shape[in->rank - 2] = rows;
    like.params.shape[in->rank - 1] = columns;
    like.rank -= rows ? 0 : 2;
    return qcu_check_result(in->context, out, name, like) && qcu_check_in_place(out, in);
}

QCU_PRIVATE bool qcu_check_matrix_function(qcu_context *context, qcu_matrix_function function,
                                           const qcu_tensor *out, const qcu_tensor *r,
                                           const qcu_tensor *in) {
    if (!qcu_check_matrices(context, in, "in"))
        return false;
    const int rows = in->params.shape[in->rank - 2], columns = in->params.shape[in->rank - 1],
              least = rows < columns ? rows : columns;
    if (function != QCU_FACTORS)
        return QCU_MATCH(context, rows == columns, "in has shape %s, whose matrices are not square",
                         qcu_shape_text(in).text) &&
               qcu_check_matrix_result(out, "out", in, function == QCU_DETERMINANT ? 0 : rows,
                                       columns);
    return qcu_check_matrix_result(out, "q", in, rows, least) &&
           (!r ||
            (qcu_check_matrix_result(r, "r", in, least, columns) &&
             qcu_check_tensor_sites(r, "r", out, "q") && qcu_check_tensor_sites(out, "q", r, "r") &&
             QCU_REQUIRE(context, !qcu_tensors_overlap(out, r), "q and r overlap")));
}

QCU_API qcu_status qcu_tensor_determinant(qcu_context *context, qcu_tensor *out,
                                          const qcu_tensor *in) {
    if (QCU_BEGIN(context, qcu_check_matrix_function(context, QCU_DETERMINANT, out, NULL, in)))
        qcu_map_matrices(QCU_DETERMINANT, out, &qcu_no_tensor, in);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_tensor_exponential(qcu_context *context, qcu_tensor *out,
                                          const qcu_tensor *in) {
    if (QCU_BEGIN(context, qcu_check_matrix_function(context, QCU_EXPONENTIAL, out, NULL, in)))
        qcu_map_matrices(QCU_EXPONENTIAL, out, &qcu_no_tensor, in);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_tensor_qr(qcu_context *context, qcu_tensor *q, qcu_tensor *r,
                                 const qcu_tensor *in) {
    if (QCU_BEGIN(context, qcu_check_matrix_function(context, QCU_FACTORS, q, r, in)))
        qcu_map_matrices(QCU_FACTORS, q, r ? r : &qcu_no_tensor, in);
    return qcu_leave(context);
}

#endif
