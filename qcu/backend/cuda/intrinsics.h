/* Single instructions for the SIMT forms of kernels. Those forms also use the short vectors that
 * GPU languages have in common: float4, double2, int4, make_float4 and so on. */
#ifndef QCU_BACKEND_CUDA_INTRINSICS_H
#define QCU_BACKEND_CUDA_INTRINSICS_H

#include "../../site/api.h"

/* For data that will not be read again soon, and so should not push other data out of the cache. */
QCU_DEVICE int4 qcu_load_streamed(const int4 *from) { return __ldcs(from); }
QCU_DEVICE void qcu_store_streamed(int4 *to, int4 value) { __stcs(to, value); }

/* word >> 16, by the unit that permutes bytes. */
QCU_DEVICE int qcu_upper_i16(int word) {
    int upper;
    asm("prmt.b32 %0, %1, 0, 0xBB32;" : "=r"(upper) : "r"(word));
    return upper;
}

/* The low 16 bits of two floats, in one word. */
QCU_DEVICE int qcu_pack_low_bits(float lower, float upper) {
    return (int)__byte_perm(__float_as_uint(lower), __float_as_uint(upper), 0x5410);
}

#if QCU_TENSOR_CORES

QCU_DEVICE unsigned qcu_pack_fp16(qcu_complex_f32 z) {
    unsigned word;
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(word) : "f"(z.im), "f"(z.re));
    return word;
}

QCU_DEVICE qcu_complex_f32 qcu_unpack_fp16(unsigned word) {
    qcu_complex_f32 z;
    asm("{ .reg .f16 re, im; mov.b32 {re, im}, %2; cvt.f32.f16 %0, re; cvt.f32.f16 %1, im; }"
        : "=f"(z.re), "=f"(z.im)
        : "r"(word));
    return z;
}

/* Tensor cores drop the last 13 bits; this rounds them off. */
QCU_DEVICE qcu_complex_f32 qcu_nearest_tf32(qcu_complex_f32 z) {
    return qcu_cmake_f32(__uint_as_float((__float_as_uint(z.re) + 0x1000U) & 0xFFFFE000U),
                         __uint_as_float((__float_as_uint(z.im) + 0x1000U) & 0xFFFFE000U));
}

/* A warp adds a 16 x 8 x 8 product to `sums`. Lane 4 g + t holds inner index t of rows g and g + 8
 * and of real column g, and gets complex column t of those rows. */
QCU_DEVICE void qcu_mma_tf32(qcu_complex_f32 sums[2], qcu_complex_f32 upper, qcu_complex_f32 lower,
                             qcu_complex_f32 x) {
    asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
        "{%8, %9}, {%0, %1, %2, %3};"
        : "+f"(sums[0].re), "+f"(sums[0].im), "+f"(sums[1].re), "+f"(sums[1].im)
        : "r"(__float_as_uint(upper.re)), "r"(__float_as_uint(lower.re)),
          "r"(__float_as_uint(upper.im)), "r"(__float_as_uint(lower.im)),
          "r"(__float_as_uint(x.re)), "r"(__float_as_uint(x.im)));
}

#endif

#endif
