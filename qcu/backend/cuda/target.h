/* What ../target.h asks of a back end, for NVIDIA GPUs under nvcc. */
#ifndef QCU_BACKEND_CUDA_TARGET_H
#define QCU_BACKEND_CUDA_TARGET_H

#define QCU_ON_GPU 1
#define QCU_SIMT 1
#define QCU_WARP 32
#define QCU_SEPARATE_MEMORY 1
#define QCU_STREAMS 1
#define QCU_PEER_MEMORY 1
#define QCU_DEVICE_LOOPS 1

/* The oldest architecture that the file is compiled for decides, also in its host code. */
#define QCU_FIRST_OF(first, ...) first
#define QCU_FIRST(list) QCU_FIRST_OF(list, ~)
#define QCU_TENSOR_CORES (QCU_FIRST(__CUDA_ARCH_LIST__) >= 800)

#define QCU_INLINE static __host__ __device__ __forceinline__ __attribute__((unused))
#define QCU_DEVICE static __device__ __forceinline__ __attribute__((unused))
#define QCU_SHARED static __device__ __noinline__ __attribute__((unused))

/* nvcc reads a file once for the host and once for each architecture. */
#ifndef __CUDA_ARCH__
#define QCU_UNROLL
#define QCU_NO_UNROLL
#else
#define QCU_UNROLL _Pragma("unroll")
#define QCU_NO_UNROLL _Pragma("unroll 1")

/* In place of the portable forms in site/primitives.h, which says what they compute. */
#define QCU_NATIVE_ARITHMETIC
QCU_INLINE double qcu_times_f64(double a, double b) { return __dmul_rn(a, b); }
QCU_INLINE float qcu_times_f32(float a, float b) { return __fmul_rn(a, b); }

QCU_INLINE double qcu_reciprocal_f64(double a) {
    double r;
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(r) : "d"(a));
    const double e = fma(-a, r, 1.0);
    return fma(fma(e, e, e), r, r);
}

QCU_INLINE float qcu_reciprocal_f32(float a) {
    float r;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(r) : "f"(a));
    return r;
}

#if __CUDA_ARCH__ >= 800
#define QCU_NATIVE_MAX_NAN

/* max(a, b), and NaN if either is. */
QCU_INLINE float qcu_max_nan(float a, float b) {
    asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
}
#endif
#endif

#endif
