/* Eigenpairs of dense Hermitian matrices on the host: Householder's reflections make one real and
 * tridiagonal, and implicit QR steps with Wilkinson's shift make that diagonal. */
#ifndef QCU_SITE_HERMITIAN_H
#define QCU_SITE_HERMITIAN_H

#include "dense.h"

#include <float.h>

/* beside[i] joins i and i + 1. Each i has a row of `width` numbers, which the rotations mix. */
typedef struct qcu_tridiagonal {
    double *diagonal, *beside, *rows;
    int size, width;
} qcu_tridiagonal;

/* One step on the block from `first` to `last`, which chases a bulge down its side. */
QCU_PRIVATE void qcu_tridiagonal_step(qcu_tridiagonal t, int first, int last) {
    double *d = t.diagonal, *e = t.beside;
    const double gap = (d[last - 1] - d[last]) / 2,
                 shift = d[last] -
                         e[last - 1] * e[last - 1] / (gap + copysign(hypot(gap, e[last - 1]), gap));
    double x = d[first] - shift, bulge = e[first];
    for (int k = first; k < last; ++k) {
        const double r = hypot(x, bulge), c = r == 0 ? 1 : x / r, s = r == 0 ? 0 : bulge / r,
                     turn = s * (d[k + 1] - d[k]) + 2 * c * e[k];
        if (k > first)
            e[k - 1] = r;
        d[k] += s * turn;
        d[k + 1] -= s * turn;
        x = e[k] = c * turn - e[k];
        if (k + 1 < last) {
            bulge = s * e[k + 1];
            e[k + 1] *= c;
        }
        double *upper = t.rows + (ptrdiff_t)k * t.width, *lower = upper + t.width;
        for (int i = 0; i < t.width; ++i) {
            const double u = upper[i];
            upper[i] = c * u + s * lower[i];
            lower[i] = c * lower[i] - s * u;
        }
    }
}

QCU_PRIVATE void qcu_swap_reals(double *a, double *b, int count) {
    for (int i = 0; i < count; ++i) {
        const double kept = a[i];
        a[i] = b[i];
        b[i] = kept;
    }
}

typedef enum qcu_eigenvalue_order {
    QCU_RISING,
    QCU_FALLING,
    QCU_BY_MAGNITUDE
} qcu_eigenvalue_order;

QCU_PRIVATE double qcu_order_key(qcu_eigenvalue_order order, double value) {
    return order == QCU_RISING ? value : order == QCU_FALLING ? -value : fabs(value);
}

/* The diagonal becomes the eigenvalues. Rows that were those of 1 become the eigenvectors. */
QCU_PRIVATE void qcu_diagonalise_tridiagonal(qcu_tridiagonal t, qcu_eigenvalue_order order) {
    double size = 0;
    for (int i = 0; i < t.size; ++i)
        size = fmax(size, fabs(t.diagonal[i]) + (i ? fabs(t.beside[i - 1]) : 0));
    for (int last = t.size - 1, steps = 0; last > 0 && steps < 40 * t.size;) {
        int first = last;
        while (first > 0 && fabs(t.beside[first - 1]) > DBL_EPSILON / 4 * size)
            --first;
        if (first == last) {
            --last;
        } else {
            qcu_tridiagonal_step(t, first, last);
            ++steps;
        }
    }
    for (int i = 0; i < t.size; ++i) {
        int next = i;
        for (int k = i + 1; k < t.size; ++k)
            if (qcu_order_key(order, t.diagonal[k]) < qcu_order_key(order, t.diagonal[next]))
                next = k;
        qcu_swap_reals(t.diagonal + i, t.diagonal + next, 1);
        qcu_swap_reals(t.rows + (ptrdiff_t)i * t.width, t.rows + (ptrdiff_t)next * t.width,
                       t.width);
    }
}

/* a* b */
QCU_PRIVATE qcu_complex_f64 qcu_host_dot(const qcu_complex_f64 *a, const qcu_complex_f64 *b,
                                         int count) {
    qcu_complex_f64 sum = {0, 0};
    for (int i = 0; i < count; ++i)
        sum = qcu_cproduct_add_f64(a[i], true, b[i], sum);
    return sum;
}

QCU_PRIVATE void qcu_host_axpy(qcu_complex_f64 z, const qcu_complex_f64 *x, qcu_complex_f64 *y,
                               int count) {
    for (int i = 0; i < count; ++i)
        y[i] = qcu_cmul_add_f64(z, x[i], y[i]);
}

/* `a` is a whole matrix, column after column. Column k is reflected by 1 - v v^+ onto its entry
 * below the diagonal, which is returned, and then holds v. */
QCU_PRIVATE qcu_complex_f64 qcu_reflect_column(qcu_complex_f64 *a, int n, int k,
                                               qcu_complex_f64 *work) {
    const int count = n - k - 1;
    qcu_complex_f64 *v = a + (ptrdiff_t)k * n + k + 1, *rest = v + n;
    const double length = sqrt(qcu_host_dot(v, v, count).re), top = sqrt(qcu_cnorm_f64(*v));
    const qcu_complex_f64 below =
        top == 0 ? qcu_cmake_f64(-length, 0) : qcu_cscale_f64(-length / top, *v);
    const double scale = length < 1e-150 ? 0 : 1 / sqrt(length * (length + top));
    *v = qcu_csub_f64(*v, below);
    for (int i = 0; i < count; ++i) {
        v[i] = qcu_cscale_f64(scale, v[i]);
        work[i] = qcu_cmake_f64(0, 0);
    }
    for (int j = 0; j < count; ++j)
        qcu_host_axpy(v[j], rest + (ptrdiff_t)j * n, work, count);
    qcu_host_axpy(qcu_cmake_f64(-qcu_host_dot(v, work, count).re / 2, 0), v, work, count);
    for (int j = 0; j < count; ++j) {
        qcu_host_axpy(qcu_cneg_f64(qcu_conj_f64(v[j])), work, rest + (ptrdiff_t)j * n, count);
        qcu_host_axpy(qcu_cneg_f64(qcu_conj_f64(work[j])), v, rest + (ptrdiff_t)j * n, count);
    }
    return below;
}

/* The work space of qcu_diagonalise_hermitian, in complex numbers. */
QCU_PRIVATE int64_t qcu_hermitian_room(int n) { return (int64_t)n * (3 * n + 8) / 2 + 1; }

/* Of a matrix whose columns are `stride` apart, and are given down to the diagonal. Sets the first
 * `wanted` values and vectors, which are `stride` apart too. */
QCU_PRIVATE void qcu_diagonalise_hermitian(const qcu_complex_f64 *matrix, int n, int stride,
                                           qcu_eigenvalue_order order, int wanted, double *values,
                                           qcu_complex_f64 *vectors, qcu_complex_f64 *room) {
    qcu_complex_f64 *a = room, *work = a + (ptrdiff_t)n * n, *phases = work + n;
    double *reals = (double *)(phases + n);
    const qcu_tridiagonal t = {reals, reals + n, reals + 2 * (ptrdiff_t)n, n, n};
    for (ptrdiff_t j = 0; j < n; ++j)
        for (ptrdiff_t i = 0; i < n; ++i) {
            a[j * n + i] = i <= j ? matrix[j * stride + i] : qcu_conj_f64(matrix[i * stride + j]);
            a[j * n + i].im *= i != j;
            t.rows[j * n + i] = i == j;
        }
    phases[0] = qcu_cmake_f64(1, 0);
    for (int k = 0; k < n; ++k) {
        t.diagonal[k] = a[(ptrdiff_t)k * n + k].re;
        if (k + 1 == n)
            break;
        const qcu_complex_f64 below = qcu_reflect_column(a, n, k, work);
        t.beside[k] = sqrt(qcu_cnorm_f64(below));
        phases[k + 1] = t.beside[k] == 0
                            ? phases[0]
                            : qcu_cscale_f64(1 / t.beside[k], qcu_cmul_f64(phases[k], below));
    }
    qcu_diagonalise_tridiagonal(t, order);
    for (ptrdiff_t j = 0; j < wanted; ++j) {
        qcu_complex_f64 *y = vectors + j * stride;
        values[j] = t.diagonal[j];
        for (int i = 0; i < n; ++i)
            y[i] = qcu_cscale_f64(t.rows[j * n + i], phases[i]);
        for (int k = n - 2; k >= 0; --k) {
            const qcu_complex_f64 *v = a + (ptrdiff_t)k * n + k + 1;
            qcu_host_axpy(qcu_cneg_f64(qcu_host_dot(v, y + k + 1, n - k - 1)), v, y + k + 1,
                          n - k - 1);
        }
    }
}

#endif
