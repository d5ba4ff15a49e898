/* Sums and widening additions of plain arrays, whose length in reals may be odd. */
#ifndef QCU_BLAS_REALS_H
#define QCU_BLAS_REALS_H

#include "../field/view.h"
#include "api.h"

typedef struct qcu_reals_arguments {
    const void *x;
    double *y;
    int parts, real_bytes; /* reals in an element, and the size of one of x's */
} qcu_reals_arguments;

QCU_KERNEL(qcu_add_reals_kernel, qcu_reals_arguments) {
    const qcu_reals_arguments *a = QCU_ARGUMENTS(qcu_reals_arguments);
    QCU_FOR_ITEMS (i)
        a->y[i] += ((const float *)a->x)[i];
}

QCU_KERNEL(qcu_sum_reals_kernel, qcu_reals_arguments) {
    const qcu_reals_arguments *a = QCU_ARGUMENTS(qcu_reals_arguments);
    double sums[2] = {0, 0};
    QCU_FOR_SUMMED_ITEMS (i)
        QCU_FOR_UNROLLED (part, 2)
            if (part < a->parts)
                sums[part] += a->real_bytes == 4 ? ((const float *)a->x)[a->parts * i + part]
                                                 : ((const double *)a->x)[a->parts * i + part];
    QCU_SUBMIT_SUMS(sums, 2);
}

QCU_PRIVATE bool qcu_check_reals(qcu_context *context, int64_t count, const void *array,
                                 size_t real_bytes, const char *name) {
    return QCU_REQUIRE(context, count >= 0, "count is %lld", (long long)count) &&
           (count == 0 || qcu_check_array(context, array, real_bytes, QCU_DEVICE_MEMORY, name));
}

QCU_API qcu_status qcu_add_f32_to_f64(qcu_context *context, int64_t count, const float *x,
                                      double *y) {
    const qcu_reals_arguments arguments = {x, y, 1, sizeof *x};
    if (QCU_BEGIN(context,
                  qcu_check_reals(context, count, x, 4, "x") &&
                      qcu_check_reals(context, count, y, 8, "y") &&
                      QCU_REQUIRE(context, !qcu_overlap(x, 4 * (size_t)count, y, 8 * (size_t)count),
                                  "x and y overlap")))
        qcu_launch(&context->device, qcu_add_reals_kernel, &arguments, count, QCU_LIGHT_ITEMS);
    return qcu_leave(context);
}

QCU_PRIVATE qcu_status qcu_sum_array(qcu_context *context, const char *call, int64_t count,
                                     const void *x, size_t real_bytes, int parts, void *sum) {
    const qcu_reals_arguments arguments = {x, NULL, parts, (int)real_bytes};
    if (qcu_enter(context, call) &&
        qcu_all_ok(context, qcu_check_reals(context, count, x, real_bytes, "x") &&
                                QCU_REQUIRE_SET(context, sum))) {
        double sums[2];
        qcu_launch_sums(&context->device, qcu_sum_reals_kernel, &arguments, count, QCU_LIGHT_ITEMS,
                        2);
        qcu_collect_sums(context, sums, 2);
        memcpy(sum, sums, sizeof(double) * (size_t)parts);
        qcu_check_finite(context, sums, 2, "x");
    }
    return qcu_leave(context);
}

QCU_API qcu_status qcu_sum_real_f32(qcu_context *context, int64_t count, const float *x,
                                    double *sum) {
    return qcu_sum_array(context, __func__, count, x, 4, 1, sum);
}

QCU_API qcu_status qcu_sum_real_f64(qcu_context *context, int64_t count, const double *x,
                                    double *sum) {
    return qcu_sum_array(context, __func__, count, x, 8, 1, sum);
}

QCU_API qcu_status qcu_sum_complex_f32(qcu_context *context, int64_t count,
                                       const qcu_complex_f32 *x, qcu_complex_f64 *sum) {
    return qcu_sum_array(context, __func__, count, x, 4, 2, sum);
}

QCU_API qcu_status qcu_sum_complex_f64(qcu_context *context, int64_t count,
                                       const qcu_complex_f64 *x, qcu_complex_f64 *sum) {
    return qcu_sum_array(context, __func__, count, x, 8, 2, sum);
}

#endif
