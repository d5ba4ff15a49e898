/* What kernels on tensor cores need beyond intrinsics.h. */
#ifndef QCU_BACKEND_CUDA_TENSOR_H
#define QCU_BACKEND_CUDA_TENSOR_H

#include "intrinsics.h"

/* An address in device memory, which the compiler then keeps and does not work out again. */
QCU_DEVICE const void *qcu_kept_address(const void *address) {
    asm("" : "+l"(address));
    __builtin_assume(__isGlobal(address));
    return address;
}

/* A complex number in fp8 is two bytes, each a sign, 4 bits of exponent and 3 of fraction. Parts
 * are cut off at 1.75, and unpack as QCU_FP8_SCALE times their value. */
#if __CUDA_ARCH__ >= 890

#define QCU_FP8_SCALE 256.0F

QCU_DEVICE uint16_t qcu_pack_fp8(qcu_complex_f32 z) {
    uint16_t bytes;
    asm("cvt.rn.satfinite.e4m3x2.f32 %0, %1, %2;"
        : "=h"(bytes)
        : "f"(QCU_FP8_SCALE * z.im), "f"(QCU_FP8_SCALE * z.re));
    return bytes;
}

QCU_DEVICE qcu_complex_f32 qcu_unpack_fp8(uint16_t bytes) {
    unsigned word;
    asm("cvt.rn.f16x2.e4m3x2 %0, %1;" : "=r"(word) : "h"(bytes));
    return qcu_unpack_fp16(word);
}

#else /* the same bits are those of an fp16 below 2, without its last seven */

#define QCU_FP8_SCALE 1.0F

QCU_DEVICE uint16_t qcu_pack_fp8(qcu_complex_f32 z) {
    const unsigned word = qcu_pack_fp16(qcu_cmake_f32(fmaxf(fminf(z.re, 1.75F), -1.75F),
                                                      fmaxf(fminf(z.im, 1.75F), -1.75F))) +
                          0x00400040U;
    return (uint16_t)__byte_perm((word & 0x80008000U) | (word << 1 & 0x7F007F00U), 0, 0x4431);
}

QCU_DEVICE qcu_complex_f32 qcu_unpack_fp8(uint16_t bytes) {
    const unsigned word = __byte_perm(bytes, 0, 0x1404);
    return qcu_unpack_fp16((word & 0x80008000U) | (word >> 1 & 0x3F803F80U));
}

#endif

#endif
