/* The scalar operations that site maths is built on, and the gamma matrices. */
#ifndef QCU_SITE_PRIMITIVES_H
#define QCU_SITE_PRIMITIVES_H

#include "../core/config.h"

/* a b + c, fused wherever the target has the instruction. */
#if defined(QCU_NATIVE_ARITHMETIC) || defined(__FMA__) || defined(__ARM_FEATURE_FMA) ||            \
    defined(FP_FAST_FMA)
QCU_INLINE double qcu_fma_f64(double a, double b, double c) { return fma(a, b, c); }
QCU_INLINE float qcu_fma_f32(float a, float b, float c) { return fmaf(a, b, c); }
#else
QCU_INLINE double qcu_fma_f64(double a, double b, double c) { return a * b + c; }
QCU_INLINE float qcu_fma_f32(float a, float b, float c) { return a * b + c; }
#endif

/* c - a b */
QCU_INLINE double qcu_fnma_f64(double a, double b, double c) { return qcu_fma_f64(-a, b, c); }
QCU_INLINE float qcu_fnma_f32(float a, float b, float c) { return qcu_fma_f32(-a, b, c); }

#ifndef QCU_NATIVE_ARITHMETIC
/* a b, which a GPU's compiler may not merge with a later sum: two kernels then round alike. */
QCU_INLINE double qcu_times_f64(double a, double b) { return a * b; }
QCU_INLINE float qcu_times_f32(float a, float b) { return a * b; }

/* 1/a to one unit in the last place, for normal a. Free of the branches of a GPU's division. */
QCU_INLINE double qcu_reciprocal_f64(double a) { return 1 / a; }
QCU_INLINE float qcu_reciprocal_f32(float a) { return 1 / a; }
#endif

QCU_INLINE double qcu_sqrt_f64(double a) { return sqrt(a); }

/* A constant in every lane. */
QCU_INLINE double qcu_splat_f64(double a) { return a; }
QCU_INLINE float qcu_splat_f32(double a) { return (float)a; }

/* The halvings that bring a matrix below norm 1/4, where a series of this order is exact. */
enum { QCU_EXPONENTIAL_ORDER = 12 };
QCU_INLINE int qcu_squarings_for(double norm2) {
    int squarings = 0;
    frexp(4 * sqrt(norm2), &squarings);
    return squarings < 0 ? 0 : squarings;
}

/* Row 0 or 1 of the DeGrand-Rossi gamma_mu has one entry, in this column: 1, times i if it is
 * imaginary, times -1 if it is negative. */
QCU_INLINE int qcu_gamma_column(int mu, int row) { return mu < 2 ? 3 - row : 2 + row; }
QCU_INLINE bool qcu_gamma_is_imaginary(int mu) { return !(mu & 1); }
QCU_INLINE bool qcu_gamma_is_negative(int mu, int row) { return mu == 1 + row; }

#endif
