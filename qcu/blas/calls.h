/* The public BLAS calls and their checks. */
#ifndef QCU_BLAS_CALLS_H
#define QCU_BLAS_CALLS_H

#include "../field/view.h"
#include "run.h"

QCU_PRIVATE const char *qcu_operand_name(int operand) {
    static const char *const names[] = {"x", "y", "z", "w", "v"};
    return names[operand];
}

QCU_PRIVATE bool qcu_check_operator(qcu_context *context, const qcu_blas_operator *op,
                                    const qcu_coefficients *k, const double *sums) {
    if (!QCU_REQUIRE_SET(context, op) ||
        !QCU_CHECK(context, op->cuda == QCU_ON_CUDA, QCU_ERROR_MISMATCH,
                   "op was compiled for the %s, but the fields are on the %s; compile it like the "
                   "implementation file",
                   op->cuda ? "GPU" : "CPU", QCU_ON_CUDA ? "GPU" : "CPU"))
        return false;
    const size_t operands = op->access ? strlen(op->access) : 0;
    const double all[] = {k->a,     k->b,     k->c,     k->d,     k->ca.re, k->ca.im,
                          k->cb.re, k->cb.im, k->cc.re, k->cc.im, k->cd.re, k->cd.im};
    for (int i = 0; i < 12; ++i)
        if (!QCU_CHECK(context, isfinite(all[i]), QCU_ERROR_NOT_FINITE,
                       "coefficient %c is not finite", "abcdAABBCCDD"[i]))
            return false;
    return QCU_REQUIRE(context,
                       operands >= 1 && operands <= QCU_MAX_OPERANDS &&
                           strspn(op->access, "rwu") == operands,
                       "op needs 1 to %d access letters r, w or u", QCU_MAX_OPERANDS) &&
           QCU_REQUIRE(context, op->sums >= 0 && op->sums <= QCU_MAX_KERNEL_SUMS,
                       "op has %d sums; the limit is %d", op->sums, QCU_MAX_KERNEL_SUMS) &&
           QCU_REQUIRE(context, sums || !op->sums, "the address for the sum is NULL");
}

QCU_PRIVATE size_t qcu_operand_bytes(const qcu_blas_operator *op, qcu_blas_variant variant,
                                     const qcu_blas_job *job, int operand) {
    return 2 * (size_t)job->count *
           (size_t)qcu_storage_bytes(qcu_operand_storage(op, variant, operand));
}

QCU_PRIVATE bool qcu_check_job(qcu_context *context, const qcu_blas_operator *op,
                               qcu_blas_variant variant, const qcu_blas_job *job) {
    int written = 0;
    for (int i = 0; op->access[i]; ++i)
        written += op->access[i] != 'r';
    for (int i = 0; op->access[i]; ++i)
        for (int j = 0; j < i; ++j) {
            const size_t bytes_i = qcu_operand_bytes(op, variant, job, i),
                         bytes_j = qcu_operand_bytes(op, variant, job, j);
            const bool read_only = op->access[i] == 'r' && op->access[j] == 'r';
            const bool in_place = job->operand[i] == job->operand[j] && bytes_i == bytes_j &&
                                  written == 1 && !op->sums;
            if (!QCU_REQUIRE(context,
                             read_only || in_place ||
                                 !qcu_overlap(job->operand[i], bytes_i, job->operand[j], bytes_j),
                             "%s and %s overlap", qcu_operand_name(j), qcu_operand_name(i)))
                return false;
        }
    return QCU_CHECK(context, op->kernels[variant], QCU_ERROR_UNSUPPORTED,
                     "the operator has no kernel for these precisions");
}

QCU_PRIVATE bool qcu_check_fields(qcu_context *context, const qcu_blas_operator *op,
                                  const qcu_spinor *const *fields, int operands) {
    for (int i = 0; i < operands; ++i)
        if (!QCU_REQUIRE_OWN(context, fields[i], qcu_operand_name(i)) ||
            !QCU_CHECK(context, fields[i]->sites == fields[0]->sites, QCU_ERROR_MISMATCH,
                       "x is on %s sites, but %s on %s sites", qcu_sites_name(fields[0]->sites),
                       qcu_operand_name(i), qcu_sites_name(fields[i]->sites)))
            return false;
    const qcu_blas_variant variant = qcu_variant_of(fields, operands);
    for (int i = 0; i < operands; ++i)
        if (!QCU_CHECK(context, fields[i]->storage == qcu_operand_storage(op, variant, i),
                       QCU_ERROR_MISMATCH, "%s is %s, unlike another operand%s",
                       qcu_operand_name(i), qcu_storage_name(fields[i]->storage),
                       op->wide == 1 ? "; only y may have the higher precision" : ""))
            return false;
    return true;
}

QCU_PRIVATE void qcu_finish_blas(qcu_context *context, const qcu_blas_operator *op,
                                 qcu_blas_variant variant, const qcu_blas_job *job, double *sums) {
    qcu_launch_blas(context, op, variant, job);
    if (op->sums) {
        qcu_collect_sums(context, sums, op->sums);
        qcu_check_finite(context, sums, op->sums, "an operand");
    }
}

QCU_PRIVATE qcu_status qcu_blas_on_field_list(qcu_context *context, const char *call,
                                              const qcu_blas_operator *op, qcu_coefficients k,
                                              double *sums, const qcu_spinor *const *fields) {
    if (!qcu_enter(context, call))
        return qcu_leave(context);
    qcu_blas_job job = QCU_ZEROED;
    qcu_blas_variant variant = QCU_BLAS_F64;
    bool ok = qcu_check_operator(context, op, &k, sums) && QCU_REQUIRE_SET(context, fields);
    const int operands = ok ? (int)strlen(op->access) : 0;
    ok = ok && qcu_check_fields(context, op, fields, operands);
    if (ok) {
        job = qcu_job_on_fields(fields, operands, k);
        variant = qcu_variant_of(fields, operands);
    }
    if (qcu_agree(context, ok && qcu_check_job(context, op, variant, &job)))
        qcu_finish_blas(context, op, variant, &job, sums);
    return qcu_leave(context);
}

QCU_PRIVATE qcu_status qcu_blas_on_array_list(qcu_context *context, const char *call,
                                              const qcu_blas_operator *op, qcu_blas_variant variant,
                                              int64_t count, qcu_coefficients k, double *sums,
                                              const void *const *arrays) {
    if (!qcu_enter(context, call))
        return qcu_leave(context);
    /* On the GPU one precision lies the same way in fields and in aligned arrays. */
    qcu_blas_job job = {{NULL},
                        count,
                        QCU_ON_CUDA && variant != QCU_BLAS_MIXED &&
                            count % (2 * (int64_t)QCU_BLOCK) == 0,
                        k};
    bool ok = qcu_check_operator(context, op, &k, sums) && QCU_REQUIRE_SET(context, arrays) &&
              QCU_REQUIRE(context, (unsigned)variant <= QCU_BLAS_MIXED,
                          "variant is %d, which is no qcu_blas_variant", (int)variant) &&
              QCU_REQUIRE(context, count >= 0, "count is %lld", (long long)count);
    for (int i = 0; ok && count > 0 && op->access[i]; ++i) {
        ok = qcu_check_array(context, arrays[i],
                             (size_t)qcu_storage_bytes(qcu_operand_storage(op, variant, i)),
                             QCU_DEVICE_MEMORY, qcu_operand_name(i));
        job.operand[i] = (void *)arrays[i];
        job.blocked = job.blocked && (uintptr_t)arrays[i] % 16 == 0;
    }
    if (qcu_agree(context, ok && qcu_check_job(context, op, variant, &job)))
        qcu_finish_blas(context, op, variant, &job, sums);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_blas(qcu_context *context, const qcu_blas_operator *op,
                            const qcu_coefficients *coefficients, qcu_spinor *const *fields,
                            double *sums) {
    return qcu_blas_on_field_list(context, __func__, op,
                                  coefficients ? *coefficients : QCU_NO_COEFFICIENTS, sums,
                                  (const qcu_spinor *const *)fields);
}

QCU_API qcu_status qcu_blas_arrays(qcu_context *context, const qcu_blas_operator *op,
                                   qcu_blas_variant variant, const qcu_coefficients *coefficients,
                                   int64_t count, void *const *arrays, double *sums) {
    return qcu_blas_on_array_list(context, __func__, op, variant, count,
                                  coefficients ? *coefficients : QCU_NO_COEFFICIENTS, sums,
                                  (const void *const *)arrays);
}

QCU_PRIVATE qcu_status qcu_blas_on_fields(qcu_context *context, const char *call,
                                          const qcu_blas_operator *op, qcu_coefficients k,
                                          double *sums, const qcu_spinor *x, const qcu_spinor *y,
                                          const qcu_spinor *z, const qcu_spinor *w) {
    const qcu_spinor *const fields[QCU_MAX_OPERANDS] = {x, y, z, w, NULL};
    const bool narrowing =
        op == &qcu_copy_operator && x && y && x->storage == QCU_F64 && y->storage != QCU_F64;
    return qcu_blas_on_field_list(context, call, narrowing ? &qcu_scaled_copy_operator : op,
                                  narrowing ? qcu_reals(1, 0, 0) : k, sums, fields);
}

QCU_PRIVATE qcu_status qcu_blas_on_arrays(qcu_context *context, const char *call,
                                          const qcu_blas_operator *op, qcu_blas_variant variant,
                                          int64_t count, qcu_coefficients k, double *sums,
                                          const void *x, const void *y, const void *z,
                                          const void *w) {
    const void *const arrays[QCU_MAX_OPERANDS] = {x, y, z, w, NULL};
    return qcu_blas_on_array_list(context, call, op, variant, count, k, sums, arrays);
}

#define QCU_CALLS "../blas/calls.inc.h"
#include "each_operand_kind.h"

#define QCU_RUN_MIXED(name, k, ...)                                                                \
    qcu_blas_on_arrays(context, __func__, &qcu_##name##_operator, QCU_BLAS_MIXED, count, k, NULL,  \
                       __VA_ARGS__)

QCU_API qcu_status qcu_copy_f32_to_f64(qcu_context *context, int64_t count,
                                       const qcu_complex_f32 *x, qcu_complex_f64 *y) {
    return QCU_RUN_MIXED(copy, QCU_NO_COEFFICIENTS, x, y, NULL, NULL);
}

QCU_API qcu_status qcu_copy_f64_to_f32(qcu_context *context, int64_t count,
                                       const qcu_complex_f64 *x, qcu_complex_f32 *y) {
    return QCU_RUN_MIXED(scaled_copy, qcu_reals(1, 0, 0), x, y, NULL, NULL);
}

QCU_API qcu_status qcu_axpy_mixed(qcu_context *context, int64_t count, double a,
                                  const qcu_complex_f32 *x, qcu_complex_f64 *y) {
    return QCU_RUN_MIXED(axpy, qcu_reals(a, 0, 0), x, y, NULL, NULL);
}

QCU_API qcu_status qcu_axpyBzpcx_mixed(qcu_context *context, int64_t count, double a,
                                       qcu_complex_f32 *x, qcu_complex_f64 *y, double b,
                                       const qcu_complex_f32 *z, double c) {
    return QCU_RUN_MIXED(axpyBzpcx, qcu_reals(a, b, c), x, y, z, NULL);
}

QCU_API qcu_status qcu_axpyZpbx_mixed(qcu_context *context, int64_t count, double a,
                                      qcu_complex_f32 *x, qcu_complex_f64 *y,
                                      const qcu_complex_f32 *z, double b) {
    return QCU_RUN_MIXED(axpyZpbx, qcu_reals(a, b, 0), x, y, z, NULL);
}

QCU_API qcu_status qcu_tripleCGUpdate_mixed(qcu_context *context, int64_t count, double a, double b,
                                            const qcu_complex_f32 *x, qcu_complex_f64 *y,
                                            qcu_complex_f32 *z, qcu_complex_f32 *w) {
    return QCU_RUN_MIXED(tripleCGUpdate, qcu_reals(a, b, 0), x, y, z, w);
}

#endif
