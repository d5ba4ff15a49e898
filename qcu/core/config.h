/* Linkage, loop macros and constants that every file of qcu uses. */
#ifndef QCU_CORE_CONFIG_H
#define QCU_CORE_CONFIG_H

#include "../backend/target.h"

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

/* Site data stay in registers only if every index is a constant, whatever the host's -O level. */
#define QCU_FOR_UNROLLED(index, count) QCU_UNROLL for (int index = 0; (index) < (count); ++(index))

/* Hides where a value came from: gcc unrolls short loops whatever the pragma says, and nvcc would
 * rather work out a site's number again than keep it. */
QCU_DEVICE int qcu_opaque(int value) {
    __asm__ volatile("" : "+r"(value));
    return value;
}

/* On the CPU a kernel must fit the cache of decoded instructions, while a GPU keeps its data in
 * registers. So a compact loop is unrolled only there, and some functions are inlined only there:
 * those whose data the CPU has in memory anyway, such as a dslash's epilogue. */
#if QCU_SIMT
#define QCU_FOR_COMPACT QCU_FOR_UNROLLED
#define QCU_OUT_OF_LINE_ON_CPU QCU_DEVICE
#else
#define QCU_FOR_COMPACT(index, count)                                                              \
    for (int index = qcu_opaque(0); (index) < (count); (index) = qcu_opaque((index) + 1))
#define QCU_OUT_OF_LINE_ON_CPU QCU_SHARED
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
