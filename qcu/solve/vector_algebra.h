/* Small compositions of BLAS operators that solvers share. Those that return a sum wait for it. */
#ifndef QCU_SOLVE_VECTOR_ALGEBRA_H
#define QCU_SOLVE_VECTOR_ALGEBRA_H

#include "../blas/run.h"
#include "linear_operator.h"

QCU_INLINE qcu_complex_f64 qcu_complex_sum(const double *sums, int first) {
    return qcu_cmake_f64(sums[first], sums[first + 1]);
}

/* y += sum_i c[i] x[i] */
QCU_PRIVATE void qcu_add_combination(const qcu_complex_f64 *c, const qcu_field *x, int count,
                                     const qcu_field *y) {
    int i = 0;
    for (; i + 3 <= count; i += 3)
        QCU_BLAS(caxpbypczpw, qcu_three_complexes(c[i], c[i + 1], c[i + 2]), &x[i], &x[i + 1],
                 &x[i + 2], y);
    if (count - i == 2)
        QCU_BLAS(caxpbypz, qcu_two_complexes(c[i], c[i + 1]), &x[i], &x[i + 1], y);
    else if (count - i == 1)
        QCU_BLAS(caxpy, qcu_one_complex(c[i]), &x[i], y);
}

/* `scaled` is f64, and x is widened before it is scaled. */
QCU_PRIVATE void qcu_scale(double scale, const qcu_field *x, const qcu_field *scaled) {
    if (x->storage != QCU_F64)
        qcu_convert(x, scaled);
    QCU_BLAS(scaled_copy, qcu_reals(scale, 0, 0), x->storage == QCU_F64 ? x : scaled, scaled);
}

/* The power of two that brings |b| near 1, and |b|^2 under it. A norm that over- or underflows is
 * measured again. */
QCU_PRIVATE bool qcu_choose_scale(const qcu_field *b, const qcu_field *scratch, double *scale,
                                  double *scaled_b2) {
    int shift = 0, exponent = 0;
    double b2 = qcu_norm2_of(b);
    if (!(b2 > 1e-200 && b2 < 1e200)) {
        shift = b2 < 1 ? 600 : -600;
        qcu_scale(ldexp(1, shift), b, scratch);
        b2 = qcu_norm2_of(scratch);
    }
    if (!qcu_check_finite(b->context, &b2, 1, "b"))
        return false;
    frexp(sqrt(b2), &exponent);
    const int power = (int)fmax(fmin(shift - exponent, 1020), -1020);
    *scale = ldexp(1, power);
    *scaled_b2 = ldexp(b2, 2 * (power - shift));
    return true;
}

#endif
