/* Includes QCU_CALLS for fields, for f64 arrays and for f32 arrays, then undefines it. */
#define QCU_CALL(name) qcu_##name
#define QCU_LEADING qcu_context *context
#define QCU_OPERAND qcu_spinor
#define QCU_RUN(name, ...)                                                                         \
    qcu_blas_on_fields(context, __func__, &qcu_##name##_operator, __VA_ARGS__)
#include QCU_CALLS
#undef QCU_CALL
#undef QCU_LEADING
#undef QCU_OPERAND
#undef QCU_RUN

#define QCU_CALL(name) QCU_R(name)
#define QCU_LEADING qcu_context *context, int64_t count
#define QCU_OPERAND QCU_R(complex)
#define QCU_RUN(name, ...)                                                                         \
    qcu_blas_on_arrays(context, __func__, &qcu_##name##_operator,                                  \
                       QCU_PRECISION == QCU_F64 ? QCU_BLAS_F64 : QCU_BLAS_F32, count, __VA_ARGS__)
#define QCU_TEMPLATE QCU_CALLS
#include "../core/each_precision.h"
#undef QCU_CALL
#undef QCU_LEADING
#undef QCU_OPERAND
#undef QCU_RUN
#undef QCU_CALLS
