/* Defining a BLAS operator, for the library and for its users alike.
 *
 * Write its action on one element for both precisions,
 *
 *     QCU_INLINE void relax_element_f32(const qcu_coefficients_f32 *k, qcu_element_f32 *e) { ... }
 *
 * and then, in a file compiled for the same back end as the implementation,
 *
 *     QCU_BLAS_DEFINE(relax, "ru", 1, 8, QCU_WIDE_NONE)
 *
 * with the access letters, the number of sums, the flops per element, and the operand that may be
 * f64 while the others are f32 (QCU_WIDE_X, _Y or _NONE). Pass &relax_operator to qcu_blas. */
#ifndef QCU_BLAS_DEFINE_H
#define QCU_BLAS_DEFINE_H

#include "../backend/kernel.h"
#include "api.h"

#include <string.h>

typedef struct qcu_blas_job {
    void *operand[QCU_MAX_OPERANDS];
    int64_t count;
    bool blocked; /* laid out like fields, not one complex number after the other */
    qcu_coefficients coefficients;
    int site_reals, real_bytes[QCU_MAX_OPERANDS]; /* for QCU_BLAS_I16 */
} qcu_blas_job;

/* A constant once inlined. Operands whose bit is set in `narrow` are stored in f32. */
typedef struct qcu_blas_row {
    const char *access;
    int operands, sums, narrow;
} qcu_blas_row;

/* Complex numbers in an item: one 16-byte piece of f32, or one block. */
enum { QCU_BLAS_WIDTH = QCU_SIMT ? 2 : QCU_BLOCK };

#define QCU_TEMPLATE "../blas/element.inc.h"
#include "../core/each_precision.h"

#if QCU_SIMT
#define QCU_TEMPLATE "../blas/drive_simt.inc.h"
#else
#define QCU_TEMPLATE "../blas/drive_vector.inc.h"
#endif
#include "../core/each_precision.h"

#include "drive_sites.h"

#define QCU_BLAS_KERNEL(kernel, drive, element, letters, sums, narrow)                             \
    QCU_KERNEL(kernel, qcu_blas_job) {                                                             \
        const qcu_blas_row row = {letters, (int)sizeof(letters) - 1, sums, narrow};                \
        drive(QCU_ARGUMENTS(qcu_blas_job), qcu_range, element, row);                               \
    }

enum { QCU_WIDE_NONE = -1, QCU_WIDE_X, QCU_WIDE_Y };
#define QCU_IF_QCU_WIDE_NONE(...)
#define QCU_IF_QCU_WIDE_X(...) __VA_ARGS__
#define QCU_IF_QCU_WIDE_Y(...) __VA_ARGS__
#define QCU_KERNEL_IF_QCU_WIDE_NONE(kernel) NULL
#define QCU_KERNEL_IF_QCU_WIDE_X(kernel) (qcu_kernel)(kernel)
#define QCU_KERNEL_IF_QCU_WIDE_Y(kernel) (qcu_kernel)(kernel)

/* clang-format off */
#define QCU_BLAS_DEFINE(name, letters, sums, flops, wide)                                          \
    QCU_BLAS_KERNEL(name##_kernel_f64, qcu_drive_f64, name##_element_f64, letters, sums, 0)        \
    QCU_IF_F32(                                                                                    \
        QCU_BLAS_KERNEL(name##_kernel_f32, qcu_drive_f32, name##_element_f32, letters, sums, ~0)   \
        QCU_IF_##wide(QCU_BLAS_KERNEL(name##_kernel_mixed, qcu_drive_f64, name##_element_f64,      \
                                      letters, sums, ~(1 << (wide)))))                             \
    QCU_IF_I16(                                                                                    \
        QCU_BLAS_KERNEL(name##_kernel_i16, qcu_drive_sites, name##_element_f64, letters, sums, 0)) \
    static const qcu_blas_operator name##_operator __attribute__((unused)) = {                     \
        letters, sums, flops, wide, QCU_ON_GPU, QCU_CHAINED,                                      \
        {(qcu_kernel)name##_kernel_f64,                                                            \
         QCU_IF_F32((qcu_kernel)name##_kernel_f32, QCU_KERNEL_IF_##wide(name##_kernel_mixed),)     \
         QCU_IF_I16((qcu_kernel)name##_kernel_i16)}};

/* The same for an operator that only f64 fields take, so that no other kernel is compiled. */
#define QCU_DEFINE_F64_OPERATOR(name, letters, sums, flops)                                        \
    QCU_BLAS_KERNEL(name##_kernel_f64, qcu_drive_f64, name##_element_f64, letters, sums, 0)        \
    static const qcu_blas_operator name##_operator = {                                             \
        letters, sums, flops, QCU_WIDE_NONE, QCU_ON_GPU, QCU_CHAINED,                              \
        {(qcu_kernel)name##_kernel_f64}};
/* clang-format on */

#endif
