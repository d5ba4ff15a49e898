/* 16-bit fixed point on one lane. A value is an integer up to QCU_FULL_SCALE times a scale. */
#ifndef QCU_FIELD_FIXED_POINT_H
#define QCU_FIELD_FIXED_POINT_H

#include "../site/api.h"
#include "blocks.h"
#if QCU_SIMT
#include "../backend/lanes.h"
#endif

#include <string.h>

#define QCU_FULL_SCALE 32766.0F

/* Adding this rounds a float to an integer, and leaves that in the low bits. */
#define QCU_ROUNDER 12582912.0F

/* The scale for a largest value m is the upper half of m QCU_HEADROOM + QCU_LEAST_SCALE. The
 * headroom makes up for the lower half. */
#define QCU_HEADROOM (1.008F / QCU_FULL_SCALE)
#define QCU_LEAST_SCALE 1e-36F

QCU_INLINE uint32_t qcu_bits_f32(float value) {
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

QCU_INLINE float qcu_from_bits_f32(uint32_t bits) {
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* max(largest, |value|), and NaN if either is: a NaN must survive in the scale. */
QCU_INLINE float qcu_larger_f32(float largest, float value) {
#ifdef QCU_NATIVE_MAX_NAN
    return qcu_max_nan(largest, fabsf(value));
#else
    const uint32_t size = qcu_bits_f32(value) & 0x7FFFFFFFU;
    return size > qcu_bits_f32(largest) ? qcu_from_bits_f32(size) : largest;
#endif
}

QCU_INLINE float qcu_sign_f32(float value) { return copysignf(1, value); }

enum { QCU_UNSTORED_SCALE_BITS = 32 - 8 * sizeof(qcu_site_scale) };

QCU_INLINE float qcu_get_scale_f32(const qcu_site_scale *at) {
    return qcu_from_bits_f32((uint32_t)*at << QCU_UNSTORED_SCALE_BITS);
}

/* Stores the scale for values up to `largest`, and returns it as stored. */
QCU_INLINE float qcu_put_scale_f32(qcu_site_scale *at, float largest) {
    const uint32_t bits =
        qcu_bits_f32(qcu_fma_f32(largest, QCU_HEADROOM, QCU_LEAST_SCALE)) & 0xFFFF0000U;
    *at = (qcu_site_scale)(bits >> QCU_UNSTORED_SCALE_BITS);
    return qcu_from_bits_f32(bits);
}

QCU_INLINE float qcu_get_fixed_f32(const int16_t *at) { return (float)*at; }

/* `rounded` is a value plus QCU_ROUNDER. */
QCU_INLINE void qcu_put_fixed_f32(int16_t *at, float rounded) {
    *at = (int16_t)qcu_bits_f32(rounded);
}

#endif
