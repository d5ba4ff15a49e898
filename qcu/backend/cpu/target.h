/* What ../target.h asks of a back end, for CPUs under gcc or clang. */
#ifndef QCU_BACKEND_CPU_TARGET_H
#define QCU_BACKEND_CPU_TARGET_H

#define QCU_ON_GPU 0
#define QCU_SIMT 0
#define QCU_WARP 1
#define QCU_SEPARATE_MEMORY 0
#define QCU_STREAMS 0
#define QCU_PEER_MEMORY 0
#define QCU_DEVICE_LOOPS 0
#define QCU_TENSOR_CORES 0

#if QCU_TUNED
#define QCU_INLINE static inline __attribute__((always_inline, unused))
#else
#define QCU_INLINE static inline __attribute__((unused))
#endif
#define QCU_DEVICE QCU_INLINE
#define QCU_SHARED static __attribute__((noinline, unused))

#if !QCU_TUNED
#define QCU_UNROLL
#define QCU_NO_UNROLL
#elif defined(__clang__)
#define QCU_UNROLL _Pragma("clang loop unroll(full)")
#define QCU_NO_UNROLL _Pragma("nounroll")
#else
#define QCU_UNROLL _Pragma("GCC unroll 36")
#define QCU_NO_UNROLL _Pragma("GCC unroll 1")
#endif

#endif
