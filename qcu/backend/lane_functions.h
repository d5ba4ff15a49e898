/* Single lanes of a qcu_v64, and what random numbers need on all of them:
 *
 *     qcu_uniform_pair_v64(streams)                 the next pair of streams with one key
 *     qcu_sqrt_v64(a), qcu_log_v64(a)               the second for positive normal a
 *     qcu_cos_turns_v64(a), qcu_sin_turns_v64(a)    of 2 pi a, for a from 0 to 1
 *
 * The last three are libm's on one lane. On vectors they are series, good to 1e-15. */
#ifndef QCU_BACKEND_LANE_FUNCTIONS_H
#define QCU_BACKEND_LANE_FUNCTIONS_H

#include "lanes.h"

#define QCU_LANE(value, lane) (((double *)&(value))[lane])

/* A GPU moves it with one instruction. */
typedef struct __attribute__((aligned(16))) qcu_aligned_complex {
    double re, im;
} qcu_aligned_complex;

QCU_INLINE qcu_v64 qcu_sqrt_v64(qcu_v64 a) {
#if QCU_LANES_F64 == 8
    return _mm512_sqrt_pd(a);
#elif QCU_LANES_F64 == 4
    return _mm256_sqrt_pd(a);
#else
    QCU_FOR_UNROLLED (lane, QCU_LANES_F64)
        QCU_LANE(a, lane) = sqrt(QCU_LANE(a, lane));
    return a;
#endif
}

#if QCU_LANES_F64 == 1

QCU_DEVICE qcu_complex_v64 qcu_uniform_pair_v64(const qcu_stream streams[1]) {
    qcu_stream stream = *streams;
    const qcu_complex_f64 pair = qcu_uniform_pair(&stream);
    return qcu_cmake_v64(pair.re, pair.im);
}

QCU_DEVICE qcu_v64 qcu_log_v64(qcu_v64 a) { return log(a); }
QCU_DEVICE qcu_v64 qcu_cos_turns_v64(qcu_v64 a) { return cos(2 * QCU_PI * a); }
QCU_DEVICE qcu_v64 qcu_sin_turns_v64(qcu_v64 a) { return sin(2 * QCU_PI * a); }

#else

typedef uint64_t qcu_v64_bits __attribute__((vector_size(sizeof(qcu_v64))));

/* Of the lower halves of a. */
QCU_INLINE qcu_v64_bits qcu_wide_products(qcu_v64_bits a, uint32_t b) {
#if QCU_LANES_F64 == 8
    return (qcu_v64_bits)_mm512_mul_epu32((__m512i)a, _mm512_set1_epi64(b));
#elif defined(__AVX2__)
    return (qcu_v64_bits)_mm256_mul_epu32((__m256i)a, _mm256_set1_epi64x(b));
#else
    QCU_FOR_UNROLLED (lane, QCU_LANES_F64)
        a[lane] = qcu_wide_product((uint32_t)a[lane], b);
    return a;
#endif
}

/* The 52 bits of each word pair become a mantissa, which needs no conversion. */
QCU_INLINE qcu_complex_v64 qcu_uniform_pair_v64(const qcu_stream streams[QCU_LANES_F64]) {
    qcu_v64_bits w[4] = QCU_ZEROED;
    qcu_v64 parts[2];
    QCU_FOR_UNROLLED (i, 4)
        QCU_FOR_UNROLLED (lane, QCU_LANES_F64)
            w[i][lane] = streams[lane].counter[i];
    QCU_PHILOX_ROUNDS(qcu_v64_bits, qcu_v64_bits, qcu_wide_products, streams->key, w)
    QCU_FOR_UNROLLED (i, 2)
        parts[i] = (qcu_v64)(w[(ptrdiff_t)2 * i] << 32 >> 12 | w[2 * i + 1] << 32 >> 44 |
                             0x3FF0000000000000U) -
                   (1 - 1.0 / 9007199254740992.0);
    return qcu_cmake_v64(parts[0], parts[1]);
}

/* a = 2^e m with m between the roots of 1/2 and 2, and log m = 2 atanh((m - 1) / (m + 1)). */
QCU_DEVICE qcu_v64 qcu_log_v64(qcu_v64 a) {
    const uint64_t one = 0x3FF0000000000000U, root = 0x3FE6A09E00000000U,
                   two_52 = 0x4330000000000000U;
    const qcu_v64_bits raised = (qcu_v64_bits)a + (one - root);
    const qcu_v64 e = (qcu_v64)(raised >> 52 | two_52) - (4503599627370496.0 + 1023),
                  m = (qcu_v64)((raised << 12 >> 12) + root), s = (m - 1) / (m + 1);
    qcu_v64 sum = qcu_splat_v64(0);
    QCU_FOR_UNROLLED (k, 10)
        sum = qcu_fma_v64(sum, s * s, qcu_splat_v64(2.0 / (19 - 2 * k)));
    return qcu_fma_v64(e, qcu_splat_v64(0.69314718055994530942), s * sum);
}

/* 2 sin^2 h - 1 with h = pi (a - 1/2), for a from -1/4 on. */
QCU_DEVICE qcu_v64 qcu_cos_turns_v64(qcu_v64 a) {
    const qcu_v64 h = QCU_PI * (a - 0.5), square = h * h, one = qcu_splat_v64(1);
    qcu_v64 ratio = one;
    QCU_FOR_UNROLLED (k, 12)
        ratio = qcu_fnma_v64(square * (1.0 / ((24 - 2 * k) * (25 - 2 * k))), ratio, one);
    return qcu_fma_v64(2 * square, ratio * ratio, -one);
}

QCU_DEVICE qcu_v64 qcu_sin_turns_v64(qcu_v64 a) { return qcu_cos_turns_v64(a - 0.25); }

#endif

#endif
