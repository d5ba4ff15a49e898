/* The operations of fixed_point.h on all lanes. */
#ifndef QCU_FIELD_FIXED_POINT_LANES_H
#define QCU_FIELD_FIXED_POINT_LANES_H

#include "../backend/lanes.h"
#include "fixed_point.h"

#if QCU_LANES_F32 == 1
#define qcu_larger_v32 qcu_larger_f32
#define qcu_sign_v32 qcu_sign_f32
#define qcu_get_scale_v32 qcu_get_scale_f32
#define qcu_put_scale_v32 qcu_put_scale_f32
#define qcu_get_fixed_v32 qcu_get_fixed_f32
#define qcu_put_fixed_v32 qcu_put_fixed_f32
#else
typedef int32_t qcu_words __attribute__((vector_size(4 * QCU_LANES_F32)));
typedef int16_t qcu_shorts __attribute__((vector_size(2 * QCU_LANES_F32)));

QCU_INLINE qcu_words qcu_widen(const int16_t *at) {
#ifdef __AVX2__
    return (qcu_words)_mm256_cvtepi16_epi32(*(const __m128i *)at);
#else
    return __builtin_convertvector(*(const qcu_shorts *)at, qcu_words);
#endif
}

QCU_INLINE qcu_v32 qcu_larger_v32(qcu_v32 largest, qcu_v32 value) {
    const qcu_words size = (qcu_words)value & INT32_MAX, grows = size > (qcu_words)largest;
    return (qcu_v32)((size & grows) | ((qcu_words)largest & ~grows));
}

QCU_INLINE qcu_v32 qcu_sign_v32(qcu_v32 value) {
    return (qcu_v32)(((qcu_words)value & INT32_MIN) | (qcu_words)qcu_splat_v32(1));
}
QCU_INLINE qcu_v32 qcu_get_fixed_v32(const int16_t *at) {
    return __builtin_convertvector(qcu_widen(at), qcu_v32);
}
QCU_INLINE qcu_v32 qcu_get_scale_v32(const qcu_site_scale *at) {
    return (qcu_v32)(qcu_widen(at) << 16);
}

QCU_INLINE void qcu_put_fixed_v32(int16_t *at,
                                  qcu_v32 rounded) { /* NOLINT(readability-non-const-parameter) */
    *(qcu_shorts *)at = __builtin_convertvector((qcu_words)rounded, qcu_shorts);
}

QCU_INLINE qcu_v32 qcu_put_scale_v32(qcu_site_scale *at, qcu_v32 largest) {
    const qcu_words bits = (qcu_words)qcu_fma_v32(largest, qcu_splat_v32(QCU_HEADROOM),
                                                  qcu_splat_v32(QCU_LEAST_SCALE)) >>
                           16;
    qcu_put_fixed_v32(at, (qcu_v32)bits);
    return (qcu_v32)(bits << 16);
}
#endif

#endif
