/* The lane types: one site per thread under nvcc, a vector of sites on the CPU. */
#ifndef QCU_BACKEND_LANES_H
#define QCU_BACKEND_LANES_H

#include "../site/api.h"
#include "kernel.h"

#if QCU_ON_CUDA
#define QCU_LANES_F64 1
#define QCU_LANES_F32 1
#elif defined(__AVX512F__)
#define QCU_LANES_F64 8
#define QCU_LANES_F32 8
#elif defined(__AVX__)
#define QCU_LANES_F64 4
#define QCU_LANES_F32 8
#elif defined(__SSE2__) || defined(__aarch64__)
#define QCU_LANES_F64 2
#define QCU_LANES_F32 4
#else
#define QCU_LANES_F64 1
#define QCU_LANES_F32 1
#endif

#if QCU_LANES_F64 == 1
typedef double qcu_v64;
typedef float qcu_v32;

#define qcu_fma_v64 qcu_fma_f64
#define qcu_fma_v32 qcu_fma_f32
#define qcu_fnma_v64 qcu_fnma_f64
#define qcu_fnma_v32 qcu_fnma_f32
#define qcu_times_v64 qcu_times_f64
#define qcu_times_v32 qcu_times_f32
#define qcu_reciprocal_v64 qcu_reciprocal_f64
#define qcu_reciprocal_v32 qcu_reciprocal_f32
#define qcu_splat_v64 qcu_splat_f64
#define qcu_splat_v32 qcu_splat_f32
#else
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

/* Keeps an object in memory at this point, and makes later loads load again. Sixteen vector
 * registers hold neither a link nor a spinor; left alone, compilers copy both to the stack. */
#if !QCU_ON_CUDA && defined(__x86_64__) && !defined(__AVX512VL__)
#define QCU_SHORT_OF_REGISTERS 1
#define QCU_SPILL(object) __asm__ volatile("" : "+m"(object) : : "memory")
#else
#define QCU_SHORT_OF_REGISTERS 0
#define QCU_SPILL(object) ((void)0)
#endif

#define QCU_NUMBER v64
#define QCU_REAL qcu_v64
#include "../site/maths.inc.h"
#include "../core/forget_number.h"

#define QCU_NUMBER v32
#define QCU_REAL qcu_v32
#include "../site/maths.inc.h"
#include "../core/forget_number.h"

/* The instantiation of a kernel for run-time colours and storage: on one lane, on all lanes, and
 * for kernels that exist in floating point or in double precision only. */
#define QCU_PICK(name, colours, storage)                                                           \
    (QCU_COLOUR_LIST(QCU_PICK_GROUP, QCU_BUILT_STORAGE_LIST, QCU_PICK_ONE, _##name##_, colours,    \
                     storage)(qcu_kernel) NULL)
#define QCU_PICK_LANES(name, colours, storage)                                                     \
    (QCU_COLOUR_LIST(QCU_PICK_GROUP, QCU_BUILT_STORAGE_LIST, QCU_PICK_ALL, _##name##_, colours,    \
                     storage)(qcu_kernel) NULL)
#define QCU_PICK_FLOAT(name, colours, storage)                                                     \
    (QCU_COLOUR_LIST(QCU_PICK_GROUP, QCU_BUILT_FLOAT_LIST, QCU_PICK_ONE, _##name##_, colours,      \
                     storage)(qcu_kernel) NULL)
#define QCU_PICK_F64(name, colours)                                                                \
    (QCU_COLOUR_LIST(QCU_PICK_GROUP, QCU_STORAGE_F64, QCU_PICK_ONE, _##name##_, colours,           \
                     QCU_F64)(qcu_kernel) NULL)
#define QCU_PICK_LANES_F64(name, colours)                                                          \
    (QCU_COLOUR_LIST(QCU_PICK_GROUP, QCU_STORAGE_F64, QCU_PICK_ALL, _##name##_, colours,           \
                     QCU_F64)(qcu_kernel) NULL)

#define QCU_PICK_SU2_FLOAT(name, storage)                                                          \
    (QCU_IF_SU2(QCU_BUILT_FLOAT_LIST(QCU_PICK_ONE, su2, _##name##_, storage))(qcu_kernel) NULL)
#define QCU_PICK_GROUP(count, group, list, choice, name, colours, storage)                         \
    (colours) == (count) ? (list(choice, group, name, storage)(qcu_kernel) NULL):
#define QCU_PICK_ONE(id, one, all, bytes, error, group, name, storage)                             \
    (storage) == (id) ? (qcu_kernel)qcu_##group##name##one:
#define QCU_PICK_ALL(id, one, all, bytes, error, group, name, storage)                             \
    (storage) == (id) ? (qcu_kernel)qcu_##group##name##all:

/* Sites that one item of an all-lanes kernel covers. */
QCU_PRIVATE int qcu_lanes_of(qcu_storage storage) {
    const int lanes[] = {QCU_LANES_F64, QCU_LANES_F32};
    return lanes[storage != QCU_F64];
}

#endif
