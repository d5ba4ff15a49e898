/* Dense algebra on small complex matrices of any size, in double precision, for the host and for
 * one thread of a kernel: Cholesky factors, elimination with row pivots, and the exponential.
 *
 * A matrix is a view of its owner's memory. With a stride of 1 that is a C array; a kernel whose
 * threads have one matrix each interleaves them, with the number of matrices as the stride. Colour
 * matrices and clover blocks, whose fixed size keeps them in registers, have their own maths. */
#ifndef QCU_SITE_DENSE_H
#define QCU_SITE_DENSE_H

#include "api.h"

/* a / b */
QCU_INLINE qcu_complex_f64 qcu_cdivide(qcu_complex_f64 a, qcu_complex_f64 b) {
    return qcu_cscale_f64(1 / qcu_cnorm_f64(b), qcu_cproduct_f64(b, true, a));
}

/* Row after row. */
typedef struct qcu_dense_matrix {
    qcu_complex_f64 *first;
    int64_t stride; /* from one entry to the next */
    int columns;
} qcu_dense_matrix;

QCU_INLINE qcu_complex_f64 *qcu_dense_entry(qcu_dense_matrix m, int i, int j) {
    return m.first + (i * m.columns + j) * m.stride;
}

/* Entry (i, j) of a lower triangle whose rows are packed, for j <= i. */
QCU_INLINE qcu_complex_f64 *qcu_triangle_entry(qcu_dense_matrix m, int i, int j) {
    return m.first + (i * (i + 1) / 2 + j) * m.stride;
}

/* What Cholesky does with a row that the earlier ones make up to 1e-7. */
typedef enum qcu_dependent_rows {
    QCU_DROP_DEPENDENT_ROWS, /* its column of L is zero, and so is its unknown in a solution */
    QCU_KEEP_DEPENDENT_ROWS  /* its pivot is raised to that bound, so that L stays invertible */
} qcu_dependent_rows;

/* The packed triangle of a positive semi-definite A becomes L, with A = L L^+. The diagonal holds
 * 1 / L_ii. */
QCU_INLINE void qcu_cholesky(qcu_dense_matrix a, qcu_dependent_rows dependent) {
    for (int i = 0; i < a.columns; ++i)
        for (int j = 0; j <= i; ++j) {
            qcu_complex_f64 *entry = qcu_triangle_entry(a, i, j), rest = *entry;
            const double least = 1e-14 * rest.re;
            for (int k = 0; k < j; ++k)
                rest = qcu_csub_f64(rest, qcu_cproduct_f64(*qcu_triangle_entry(a, j, k), true,
                                                           *qcu_triangle_entry(a, i, k)));
            if (j < i)
                *entry = qcu_cscale_f64(qcu_triangle_entry(a, j, j)->re, rest);
            else if (dependent == QCU_KEEP_DEPENDENT_ROWS)
                *entry = qcu_cmake_f64(1 / sqrt(fmax(rest.re, least + 1e-60)), 0);
            else
                *entry = qcu_cmake_f64(rest.re > least ? 1 / sqrt(rest.re) : 0, 0);
        }
}

/* b = L^-1 b, for the result of qcu_cholesky and any number of columns. */
QCU_INLINE void qcu_substitute_forward(qcu_dense_matrix l, qcu_dense_matrix b) {
    for (int n = 0; n < l.columns * b.columns; ++n) {
        const int i = n / b.columns, column = n % b.columns;
        qcu_complex_f64 rest = *qcu_dense_entry(b, i, column);
        for (int j = 0; j < i; ++j)
            rest = qcu_csub_f64(
                rest, qcu_cmul_f64(*qcu_triangle_entry(l, i, j), *qcu_dense_entry(b, j, column)));
        *qcu_dense_entry(b, i, column) = qcu_cscale_f64(qcu_triangle_entry(l, i, i)->re, rest);
    }
}

enum { QCU_MAX_DENSE = 8 };

/* Solves m x = b in place of b, for m positive semi-definite with its lower triangle given. A
 * dependent unknown is left at zero. Returns how many were used. */
QCU_PRIVATE int qcu_solve_dense(int n, qcu_complex_f64 m[][QCU_MAX_DENSE], qcu_complex_f64 *b) {
    qcu_complex_f64 entries[QCU_MAX_DENSE * (QCU_MAX_DENSE + 1) / 2];
    const qcu_dense_matrix l = {entries, 1, n}, column = {b, 1, 1};
    int used = 0;
    for (int i = 0; i < n; ++i)
        for (int j = 0; j <= i; ++j)
            *qcu_triangle_entry(l, i, j) = m[i][j];
    qcu_cholesky(l, QCU_DROP_DEPENDENT_ROWS);
    qcu_substitute_forward(l, column);
    for (int i = n - 1; i >= 0; --i) {
        for (int k = i + 1; k < n; ++k)
            b[i] = qcu_csub_f64(b[i], qcu_cproduct_f64(*qcu_triangle_entry(l, k, i), true, b[k]));
        b[i] = qcu_cscale_f64(qcu_triangle_entry(l, i, i)->re, b[i]);
        used += qcu_triangle_entry(l, i, i)->re != 0;
    }
    return used;
}

QCU_INLINE void qcu_swap_complex(qcu_complex_f64 *a, qcu_complex_f64 *b) {
    const qcu_complex_f64 kept = *a;
    *a = *b;
    *b = kept;
}

/* Step k of Gauss-Jordan in place, on the rows and columns from `first` on. Row k changes places
 * with `*pivot_row`, which has the column's largest entry. Returns the step's factor of the
 * determinant. */
QCU_INLINE qcu_complex_f64 qcu_eliminate_column(qcu_dense_matrix m, int first, int k,
                                                int *pivot_row) {
    int best = k;
    for (int i = k + 1; i < m.columns; ++i)
        if (qcu_cnorm_f64(*qcu_dense_entry(m, i, k)) > qcu_cnorm_f64(*qcu_dense_entry(m, best, k)))
            best = i;
    for (int j = first; j < m.columns; ++j)
        qcu_swap_complex(qcu_dense_entry(m, k, j), qcu_dense_entry(m, best, j));
    const qcu_complex_f64 pivot = *qcu_dense_entry(m, k, k),
                          inverse = qcu_cscale_f64(1 / qcu_cnorm_f64(pivot), qcu_conj_f64(pivot));
    *qcu_dense_entry(m, k, k) = qcu_cmake_f64(1, 0);
    for (int j = first; j < m.columns; ++j)
        *qcu_dense_entry(m, k, j) = qcu_cmul_f64(inverse, *qcu_dense_entry(m, k, j));
    QCU_NO_UNROLL
    for (int i = first; i < m.columns; ++i) {
        if (i == k)
            continue;
        const qcu_complex_f64 factor = qcu_cneg_f64(*qcu_dense_entry(m, i, k));
        *qcu_dense_entry(m, i, k) = qcu_cmake_f64(0, 0);
        for (int j = first; j < m.columns; ++j)
            *qcu_dense_entry(m, i, j) =
                qcu_cmul_add_f64(factor, *qcu_dense_entry(m, k, j), *qcu_dense_entry(m, i, j));
    }
    *pivot_row = best;
    return best == k ? pivot : qcu_cneg_f64(pivot);
}

/* Inverts m in place, with room for m.columns in `pivot_rows`, and returns its determinant. A
 * singular matrix leaves numbers that are not finite. */
QCU_INLINE qcu_complex_f64 qcu_invert_dense(qcu_dense_matrix m, int *pivot_rows) {
    qcu_complex_f64 determinant = {1, 0};
    QCU_NO_UNROLL
    for (int k = 0; k < m.columns; ++k)
        determinant = qcu_cmul_f64(determinant, qcu_eliminate_column(m, 0, k, &pivot_rows[k]));
    QCU_NO_UNROLL
    for (int k = m.columns - 1; k >= 0; --k)
        for (int i = 0; i < m.columns; ++i)
            qcu_swap_complex(qcu_dense_entry(m, i, k), qcu_dense_entry(m, i, pivot_rows[k]));
    return determinant;
}

/* Uses m up. It may be singular, and its entries of any size: each column is first scaled to 1. */
QCU_INLINE qcu_complex_f64 qcu_determinant_of_dense(qcu_dense_matrix m) {
    qcu_complex_f64 determinant = {1, 0};
    for (int k = 0, pivot_row = 0; k < m.columns; ++k) {
        double size = 0;
        for (int i = k; i < m.columns; ++i)
            size += fabs(qcu_dense_entry(m, i, k)->re) + fabs(qcu_dense_entry(m, i, k)->im);
        const double scale = size == 0 ? 0 : ldexp(1.0, ilogb(size)); /* which rounds nothing */
        for (int i = k; size != 0 && i < m.columns; ++i) {
            qcu_complex_f64 *entry = qcu_dense_entry(m, i, k);
            *entry = qcu_cmake_f64(entry->re / scale, entry->im / scale);
        }
        if (size != 0)
            determinant = qcu_cmul_f64(determinant, qcu_eliminate_column(m, k, k, &pivot_row));
        determinant = qcu_cscale_f64(scale, determinant);
    }
    return determinant;
}

/* out = shift + scale a b, for square matrices */
QCU_INLINE void qcu_multiply_dense(qcu_dense_matrix out, double shift, double scale,
                                   qcu_dense_matrix a, qcu_dense_matrix b) {
    for (int i = 0; i < out.columns; ++i)
        for (int j = 0; j < out.columns; ++j) {
            qcu_complex_f64 sum = {0, 0};
            for (int k = 0; k < out.columns; ++k)
                sum = qcu_cmul_add_f64(*qcu_dense_entry(a, i, k), *qcu_dense_entry(b, k, j), sum);
            *qcu_dense_entry(out, i, j) =
                qcu_cscale_add_f64(scale, sum, qcu_cmake_f64(i == j ? shift : 0, 0));
        }
}

/* exp(m), by the Taylor series and squarings of a colour matrix's exponential. Returns the one of
 * `result` and `spare` that holds it. */
QCU_INLINE qcu_dense_matrix qcu_exponential_of_dense(qcu_dense_matrix m, qcu_dense_matrix result,
                                                     qcu_dense_matrix spare) {
    double norm2 = 0;
    for (int n = 0; n < m.columns * m.columns; ++n) {
        norm2 = qcu_cnorm_add_f64(*qcu_dense_entry(m, 0, n), norm2);
        *qcu_dense_entry(result, 0, n) = qcu_cmake_f64(n % (m.columns + 1) == 0, 0);
    }
    const int squarings = qcu_squarings_for(norm2);
    for (int order = QCU_EXPONENTIAL_ORDER; order > -squarings; --order) {
        const qcu_dense_matrix next = spare;
        qcu_multiply_dense(next, order > 0, order > 0 ? ldexp(1.0, -squarings) / order : 1,
                           order > 0 ? m : result, result);
        spare = result;
        result = next;
    }
    return result;
}

#endif
