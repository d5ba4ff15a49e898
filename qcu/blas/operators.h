/* The library's BLAS operators. */
#ifndef QCU_BLAS_OPERATORS_H
#define QCU_BLAS_OPERATORS_H

#include "define.h"

/* X(name, access to x y z w v, sums, flops per element, the operand that may be wider) */
#define QCU_BLAS_LIST(X)                                                                           \
    X(zero, "w", 0, 0, QCU_WIDE_NONE)                                                              \
    X(copy, "rw", 0, 0, QCU_WIDE_Y)                                                                \
    X(scaled_copy, "rw", 0, 2, QCU_WIDE_X)                                                         \
    X(ax, "u", 0, 2, QCU_WIDE_NONE)                                                                \
    X(xpy, "ru", 0, 2, QCU_WIDE_NONE)                                                              \
    X(mxpy, "ru", 0, 2, QCU_WIDE_NONE)                                                             \
    X(axpy, "ru", 0, 4, QCU_WIDE_Y)                                                                \
    X(xpay, "ru", 0, 4, QCU_WIDE_NONE)                                                             \
    X(axpby, "ru", 0, 6, QCU_WIDE_NONE)                                                            \
    X(caxpy, "ru", 0, 8, QCU_WIDE_NONE)                                                            \
    X(caxpby, "ru", 0, 14, QCU_WIDE_NONE)                                                          \
    X(cxpaypbz, "rru", 0, 16, QCU_WIDE_NONE)                                                       \
    X(caxpbypz, "rru", 0, 16, QCU_WIDE_NONE)                                                       \
    X(caxpbypczpw, "rrru", 0, 24, QCU_WIDE_NONE)                                                   \
    X(axpyBzpcx, "uur", 0, 10, QCU_WIDE_Y)                                                         \
    X(axpyZpbx, "uur", 0, 8, QCU_WIDE_Y)                                                           \
    X(cabxpyAx, "uu", 0, 10, QCU_WIDE_NONE)                                                        \
    X(caxpyXmaz, "uur", 0, 16, QCU_WIDE_NONE)                                                      \
    X(caxpbypzYmbw, "ruur", 0, 24, QCU_WIDE_NONE)                                                  \
    X(tripleCGUpdate, "ruuu", 0, 12, QCU_WIDE_Y)                                                   \
    X(norm2, "r", 1, 4, QCU_WIDE_NONE)                                                             \
    X(real_dot, "rr", 1, 4, QCU_WIDE_NONE)                                                         \
    X(dot, "rr", 2, 8, QCU_WIDE_NONE)                                                              \
    X(axpy_norm2, "ru", 1, 8, QCU_WIDE_Y)                                                          \
    X(caxpy_norm2, "ru", 1, 12, QCU_WIDE_NONE)                                                     \
    X(residual, "ru", 1, 8, QCU_WIDE_Y)

#define QCU_TEMPLATE "../blas/operators.inc.h"
#include "../core/each_precision.h"

#define QCU_DEFINE_OWN_OPERATOR(name, ...) QCU_BLAS_DEFINE(qcu_##name, __VA_ARGS__)
QCU_BLAS_LIST(QCU_DEFINE_OWN_OPERATOR)

#endif
