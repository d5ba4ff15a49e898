/* BLAS inside the library: launches on operands that are known to fit, without checks or waits.
 * An operator's sums join the device's pending ones, until qcu_collect_sums fetches them all. */
#ifndef QCU_BLAS_RUN_H
#define QCU_BLAS_RUN_H

#include "../field/field.h"
#include "operators.h"

QCU_PRIVATE qcu_coefficients qcu_reals(double a, double b, double c) {
    qcu_coefficients k = QCU_ZEROED;
    k.a = a;
    k.b = b;
    k.c = c;
    return k;
}

QCU_PRIVATE qcu_coefficients qcu_three_complexes(qcu_complex_f64 ca, qcu_complex_f64 cb,
                                                 qcu_complex_f64 cc) {
    qcu_coefficients k = QCU_ZEROED;
    k.ca = ca;
    k.cb = cb;
    k.cc = cc;
    return k;
}

QCU_PRIVATE qcu_coefficients qcu_two_complexes(qcu_complex_f64 ca, qcu_complex_f64 cb) {
    return qcu_three_complexes(ca, cb, qcu_csplat_f64(0, 0));
}

QCU_PRIVATE qcu_coefficients qcu_one_complex(qcu_complex_f64 ca) {
    return qcu_two_complexes(ca, qcu_csplat_f64(0, 0));
}

/* The operator's sums join the pending ones. */
QCU_PRIVATE void qcu_launch_blas(qcu_context *context, const qcu_blas_operator *op,
                                 qcu_blas_variant variant, const qcu_blas_job *job) {
    const int64_t group = (int64_t)QCU_BLAS_WIDTH * (QCU_SIMT ? QCU_BLOCK : 1);
    const int64_t items = variant == QCU_BLAS_I16
                              ? 2 * job->count / job->site_reals
                              : (job->count + group - 1) / group * (group / QCU_BLAS_WIDTH);
    QCU_KERNEL_OF(qcu_blas_job) kernel = (QCU_KERNEL_OF(qcu_blas_job))op->kernels[variant];
    context->device.chained = op->chained;
    if (op->sums)
        qcu_launch_sums(&context->device, kernel, job, items, QCU_LIGHT_ITEMS, op->sums);
    else
        qcu_launch(&context->device, kernel, job, items, QCU_LIGHT_ITEMS);
    context->device.chained = QCU_CHAINED;
    context->flops += (double)op->flops * (double)job->count;
    for (int i = 0; op->access[i]; ++i)
        context->bytes +=
            (op->access[i] == 'u' ? 4.0 : 2.0) * job->real_bytes[i] * (double)job->count;
}

/* On the GPU, a site of 2, 6, 10... reals in f32 ends in half a piece of padding. */
QCU_PRIVATE bool qcu_is_padded(const qcu_field *field) {
    const int reals = field->shape.reals,
              piece = qcu_piece_reals(qcu_storage_bytes(field->storage));
    return field->arrangement != QCU_AS_ARRAY && reals % piece != 0;
}

QCU_PRIVATE qcu_blas_variant qcu_variant_of(const qcu_field *const *fields, int operands) {
    bool mixed = false;
    for (int i = 0; i < operands; ++i) {
        if (fields[i]->storage == QCU_I16 || qcu_is_padded(fields[i]))
            return QCU_BLAS_I16;
        mixed = mixed || fields[i]->storage != fields[0]->storage;
    }
    return mixed ? QCU_BLAS_MIXED : fields[0]->storage == QCU_F64 ? QCU_BLAS_F64 : QCU_BLAS_F32;
}

/* Fields of one shape and arrangement. Each column's sums join the pending ones. Ghost sites are
 * treated like the others, which keeps them current, but would count in a sum. */
QCU_PRIVATE void qcu_run_on_list(const qcu_blas_operator *op, qcu_coefficients k,
                                 const qcu_field *const *fields, int operands) {
    const qcu_field *x = fields[0];
    const qcu_blas_variant variant = qcu_variant_of(fields, operands);
    qcu_blas_job job = QCU_ZEROED;
    job.site_reals = x->shape.reals;
    job.count = qcu_field_sites(x) * (job.site_reals / 2);
    /* The GPU's blocked driver takes two numbers of a site; without it a piece is one number. */
    job.blocked = x->arrangement != QCU_AS_ARRAY && job.site_reals % (2 * qcu_piece_reals(8)) == 0;
    job.coefficients = k;
    for (int column = 0; column < x->columns; ++column) {
        for (int i = 0; i < operands; ++i) {
            job.operand[i] = qcu_column_data(qcu_columns_of(fields[i]), column);
            job.real_bytes[i] = qcu_storage_bytes(fields[i]->storage);
        }
        qcu_launch_blas(x->context, op, variant, &job);
    }
}

/* QCU_BLAS(axpy, qcu_reals(a, 0, 0), x, y) */
#define QCU_BLAS(name, k, ...)                                                                     \
    do {                                                                                           \
        const qcu_field *const qcu_fields[] = {__VA_ARGS__};                                       \
        qcu_run_on_list(&qcu_##name##_operator, k, qcu_fields,                                     \
                        (int)(sizeof qcu_fields / sizeof(void *)));                                \
    } while (0)

#define QCU_NO_COEFFICIENTS qcu_reals(0, 0, 0)

/* y = x, for any two storages */
QCU_PRIVATE void qcu_convert(const qcu_field *x, const qcu_field *y) {
    if (x->storage < y->storage)
        QCU_BLAS(scaled_copy, qcu_reals(1, 0, 0), x, y);
    else
        QCU_BLAS(copy, QCU_NO_COEFFICIENTS, x, y);
}

/* Collective: the one pending sum. */
QCU_PRIVATE double qcu_real_sum(qcu_context *context) {
    double sum = 0;
    qcu_collect_sums(context, &sum, 1);
    return sum;
}

QCU_PRIVATE double qcu_norm2_of(const qcu_field *x) {
    QCU_BLAS(norm2, QCU_NO_COEFFICIENTS, x);
    return qcu_real_sum(x->context);
}

#endif
