/* Transposes of plain arrays. */
#ifndef QCU_BLAS_TRANSPOSE_H
#define QCU_BLAS_TRANSPOSE_H

#include "../field/scope.h"
#include "../field/view.h"
#include "api.h"

typedef struct qcu_transpose_arguments {
    const char *in;
    char *out;
    int64_t rows, columns;
    int words; /* of 4 bytes in an element */
} qcu_transpose_arguments;

enum { QCU_TRANSPOSED_RUN = 16 };

/* An item is up to QCU_TRANSPOSED_RUN elements of a row, and the next item is in the next row. So
 * neighbouring items write neighbouring elements, and each uses up the cache lines that it reads.
 */
QCU_KERNEL(qcu_transpose_kernel, qcu_transpose_arguments) {
    const qcu_transpose_arguments *a = QCU_ARGUMENTS(qcu_transpose_arguments);
    QCU_FOR_ITEMS (item) {
        const int64_t row = item % a->rows, first = item / a->rows * QCU_TRANSPOSED_RUN;
        for (int64_t column = first; column < first + QCU_TRANSPOSED_RUN && column < a->columns;
             ++column)
            for (int word = 0; word < a->words; ++word)
                memcpy(__builtin_assume_aligned(
                           a->out + 4 * ((column * a->rows + row) * a->words + word), 4),
                       __builtin_assume_aligned(
                           a->in + 4 * ((row * a->columns + column) * a->words + word), 4),
                       4);
    }
}

QCU_PRIVATE qcu_status qcu_transpose(qcu_context *context, const char *call, int64_t rows,
                                     int64_t columns, size_t element_bytes, const void *in,
                                     void *out) {
    if (!qcu_enter(context, call))
        return qcu_leave(context);
    const size_t bytes = (size_t)rows * (size_t)columns * element_bytes;
    qcu_scope scope = qcu_scope_open(context);
    const bool ok =
        QCU_REQUIRE(context, rows >= 0 && columns >= 0 && (double)rows * (double)columns < 1e11,
                    "rows is %lld and columns %lld", (long long)rows, (long long)columns) &&
        (!bytes || (qcu_check_array(context, in, 4, QCU_DEVICE_MEMORY, "in") &&
                    qcu_check_array(context, out, 4, QCU_DEVICE_MEMORY, "out") &&
                    QCU_REQUIRE(context, in == out || !qcu_overlap(in, bytes, out, bytes),
                                "out and in overlap, but are not the same")));
    void *copy = ok && bytes && in == out ? qcu_take_bytes(&scope, bytes) : NULL;
    if (qcu_all_ok(context, ok) && bytes) {
        const qcu_transpose_arguments arguments = {(const char *)(copy ? copy : in), (char *)out,
                                                   rows, columns, (int)(element_bytes / 4)};
        if (copy)
            qcu_device_copy(&context->device, copy, in, bytes);
        qcu_launch(&context->device, qcu_transpose_kernel, &arguments,
                   rows * ((columns - 1) / QCU_TRANSPOSED_RUN + 1), QCU_LIGHT_ITEMS);
    }
    qcu_scope_close(&scope);
    return qcu_leave(context);
}

#define QCU_DEFINE_TRANSPOSE(tag, type)                                                            \
    QCU_API qcu_status qcu_transpose_##tag(qcu_context *context, int64_t rows, int64_t columns,    \
                                           const type in[], type out[]) {                          \
        return qcu_transpose(context, __func__, rows, columns, sizeof(type), in, out);             \
    }
QCU_DEFINE_TRANSPOSE(real_f32, float)
QCU_DEFINE_TRANSPOSE(real_f64, double)
QCU_DEFINE_TRANSPOSE(complex_f32, qcu_complex_f32)
QCU_DEFINE_TRANSPOSE(complex_f64, qcu_complex_f64)
QCU_DEFINE_TRANSPOSE(int32, int32_t)
QCU_DEFINE_TRANSPOSE(uint32, uint32_t)

#endif
