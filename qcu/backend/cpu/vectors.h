/* The CPU's vectors of sites, and site/primitives.h on them. Without SIMD it defines nothing. */
#ifndef QCU_BACKEND_CPU_VECTORS_H
#define QCU_BACKEND_CPU_VECTORS_H

#if defined(__AVX512F__)
#define QCU_LANES_F64 8
#define QCU_LANES_F32 8
#elif defined(__AVX__)
#define QCU_LANES_F64 4
#define QCU_LANES_F32 8
#elif defined(__SSE2__) || defined(__aarch64__)
#define QCU_LANES_F64 2
#define QCU_LANES_F32 4
#endif

#ifdef QCU_LANES_F64
typedef double qcu_v64 __attribute__((vector_size(8 * QCU_LANES_F64)));
typedef float qcu_v32 __attribute__((vector_size(4 * QCU_LANES_F32)));

#ifdef __AVX__
#include <immintrin.h>
#endif

#if defined(__FMA__)
#if QCU_LANES_F64 == 8
#define qcu_fma_v64 _mm512_fmadd_pd
#define qcu_fnma_v64 _mm512_fnmadd_pd
#else
#define qcu_fma_v64 _mm256_fmadd_pd
#define qcu_fnma_v64 _mm256_fnmadd_pd
#endif
#define qcu_fma_v32 _mm256_fmadd_ps
#define qcu_fnma_v32 _mm256_fnmadd_ps
#elif defined(__aarch64__)
#include <arm_neon.h>
#define qcu_fma_v64(a, b, c)                                                                       \
    ((qcu_v64)vfmaq_f64((float64x2_t)(c), (float64x2_t)(a), (float64x2_t)(b)))
#define qcu_fma_v32(a, b, c)                                                                       \
    ((qcu_v32)vfmaq_f32((float32x4_t)(c), (float32x4_t)(a), (float32x4_t)(b)))
#define qcu_fnma_v64(a, b, c) qcu_fma_v64(-(a), b, c)
#define qcu_fnma_v32(a, b, c) qcu_fma_v32(-(a), b, c)
#else
QCU_INLINE qcu_v64 qcu_fma_v64(qcu_v64 a, qcu_v64 b, qcu_v64 c) { return a * b + c; }
QCU_INLINE qcu_v32 qcu_fma_v32(qcu_v32 a, qcu_v32 b, qcu_v32 c) { return a * b + c; }
QCU_INLINE qcu_v64 qcu_fnma_v64(qcu_v64 a, qcu_v64 b, qcu_v64 c) { return c - a * b; }
QCU_INLINE qcu_v32 qcu_fnma_v32(qcu_v32 a, qcu_v32 b, qcu_v32 c) { return c - a * b; }
#endif

QCU_INLINE qcu_v64 qcu_times_v64(qcu_v64 a, qcu_v64 b) { return a * b; }
QCU_INLINE qcu_v32 qcu_times_v32(qcu_v32 a, qcu_v32 b) { return a * b; }
QCU_INLINE qcu_v64 qcu_reciprocal_v64(qcu_v64 a) { return 1 / a; }
QCU_INLINE qcu_v32 qcu_reciprocal_v32(qcu_v32 a) { return 1 / a; }
QCU_INLINE qcu_v64 qcu_splat_v64(double a) {
    const qcu_v64 zero = {0};
    return a - zero;
}
QCU_INLINE qcu_v32 qcu_splat_v32(double a) {
    const qcu_v32 zero = {0};
    return (float)a - zero;
}
#endif

/* Sixteen vector registers hold neither a link nor a spinor; left alone, compilers copy both to the
 * stack. QCU_SPILL keeps an object in memory at this point, and makes later loads load again. */
#if defined(__x86_64__) && !defined(__AVX512VL__)
#define QCU_SHORT_OF_REGISTERS 1
#define QCU_SPILL(object) __asm__ volatile("" : "+m"(object) : : "memory")
#endif

#endif
