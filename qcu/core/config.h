/* Linkage, inlining and loop macros. The compiler of the including file picks the back end. */
#ifndef QCU_CORE_CONFIG_H
#define QCU_CORE_CONFIG_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define QCU_VERSION "0.1.0"

#if defined(QCU_STATIC)
#define QCU_API static __attribute__((unused))
#elif defined(__cplusplus)
#define QCU_API extern "C"
#else
#define QCU_API extern
#endif

/* A host function of the implementation. */
#define QCU_PRIVATE static __attribute__((unused))

/* Forced inlining and unrolling would only slow the build of unoptimised or instrumented code. */
#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define QCU_SANITIZED
#endif
#endif
#if defined(__OPTIMIZE__) && !defined(__SANITIZE_ADDRESS__) && !defined(QCU_SANITIZED)
#define QCU_TUNED 1
#else
#define QCU_TUNED 0
#endif

/* QCU_INLINE functions run on the host and in kernels; QCU_DEVICE functions in kernels only.
 * QCU_SHARED ones are compiled once for all kernels that call them. */
#if defined(__CUDACC__)
#define QCU_ON_CUDA 1
#define QCU_INLINE static __host__ __device__ __forceinline__ __attribute__((unused))
#define QCU_DEVICE static __device__ __forceinline__ __attribute__((unused))
#define QCU_SHARED static __device__ __noinline__ __attribute__((unused))
#else
#define QCU_ON_CUDA 0
#if QCU_TUNED
#define QCU_INLINE static inline __attribute__((always_inline, unused))
#else
#define QCU_INLINE static inline __attribute__((unused))
#endif
#define QCU_DEVICE QCU_INLINE
#define QCU_SHARED static __attribute__((noinline, unused))
#endif

/* For code whose data the CPU has in memory anyway: the end of a stencil, or a caller's array. */
#if QCU_ON_CUDA
#define QCU_OUT_OF_LINE_ON_CPU QCU_DEVICE
#else
#define QCU_OUT_OF_LINE_ON_CPU QCU_SHARED
#endif

/* Site data stay in registers only if every index is a constant, whatever the host's -O level. */
#if defined(__CUDA_ARCH__)
#define QCU_UNROLL _Pragma("unroll")
#define QCU_NO_UNROLL _Pragma("unroll 1")
#elif QCU_ON_CUDA || !QCU_TUNED
#define QCU_UNROLL
#define QCU_NO_UNROLL
#elif defined(__clang__)
#define QCU_UNROLL _Pragma("clang loop unroll(full)")
#define QCU_NO_UNROLL _Pragma("nounroll")
#else
#define QCU_UNROLL _Pragma("GCC unroll 36")
#define QCU_NO_UNROLL _Pragma("GCC unroll 1")
#endif
#define QCU_FOR_UNROLLED(index, count) QCU_UNROLL for (int index = 0; (index) < (count); ++(index))

/* Hides where a value came from: gcc unrolls short loops whatever the pragma says, and nvcc would
 * rather work out a site's number again than keep it. */
QCU_DEVICE int qcu_opaque(int value) {
    __asm__ volatile("" : "+r"(value));
    return value;
}

/* Unrolled for a GPU's registers, but a loop on the CPU, where the kernel must fit the cache of
 * decoded instructions. */
#if QCU_ON_CUDA
#define QCU_FOR_COMPACT QCU_FOR_UNROLLED
#else
#define QCU_FOR_COMPACT(index, count)                                                              \
    for (int index = qcu_opaque(0); (index) < (count); (index) = qcu_opaque((index) + 1))
#endif

/* Initialiser of an all-zero struct in C and under nvcc. */
/* clang-format off */
#ifdef __cplusplus
#define QCU_ZEROED {}
#else
#define QCU_ZEROED {0}
#endif
/* clang-format on */

#define QCU_PI 3.14159265358979323846
#define QCU_OVER_ROOT_3 0.57735026918962576451

#endif
