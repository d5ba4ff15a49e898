/* Single lanes of a qcu_v64, and what random numbers need on all of them:
 *
 *     qcu_sqrt_v64(a), qcu_log_v64(a)               the second for positive normal a
 *     qcu_cos_turns_v64(a), qcu_sin_turns_v64(a)    of 2 pi a, for a from 0 to 1
 *
 * On one lane these are libm's. On vectors the last three are series, good to 1e-15. */
#ifndef QCU_BACKEND_LANE_FUNCTIONS_H
#define QCU_BACKEND_LANE_FUNCTIONS_H

#include "lanes.h"

#define QCU_LANE(value, lane) (((double *)&(value))[lane])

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

QCU_DEVICE qcu_v64 qcu_log_v64(qcu_v64 a) { return log(a); }
QCU_DEVICE qcu_v64 qcu_cos_turns_v64(qcu_v64 a) { return cos(2 * QCU_PI * a); }
QCU_DEVICE qcu_v64 qcu_sin_turns_v64(qcu_v64 a) { return sin(2 * QCU_PI * a); }

#else

/* a = 2^e m with m between the roots of 1/2 and 2, and log m = 2 atanh((m - 1) / (m + 1)). */
QCU_DEVICE qcu_v64 qcu_log_v64(qcu_v64 a) {
    typedef uint64_t qcu_v64_bits __attribute__((vector_size(sizeof a)));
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
