/* The public BLAS calls. Each checks its operator and operands, launches one kernel per column, and
 * adds up any sums over the columns and then, in one all-reduce, over the ranks. */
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
        !QCU_MATCH(context, op->cuda == QCU_ON_GPU,
                   "op was compiled for the %s, but the fields are on the %s; compile it like the "
                   "implementation file",
                   op->cuda ? "GPU" : "CPU", QCU_ON_GPU ? "GPU" : "CPU"))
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
           QCU_REQUIRE(context, sums || !op->sums, "the address for the sum is NULL") &&
           qcu_require_same_text(context, op->access, "op") &&
           qcu_require_same(context, op->sums, "op") &&
           qcu_require_same(context, op->flops, "op") &&
           qcu_comm_require_same_numbers(&context->comm, all, 12, "the coefficients");
}

/* Whether operands i and j may share memory, given that they are or are not the very same. */
QCU_PRIVATE bool qcu_check_overlap(qcu_context *context, const qcu_blas_operator *op, int i, int j,
                                   bool overlap, bool same) {
    int written = 0;
    for (int n = 0; op->access[n]; ++n)
        written += op->access[n] != 'r';
    return QCU_REQUIRE(context,
                       !overlap || (op->access[i] == 'r' && op->access[j] == 'r') ||
                           (same && written == 1 && !op->sums),
                       "%s and %s overlap", qcu_operand_name(j), qcu_operand_name(i));
}

QCU_PRIVATE bool qcu_check_kernel(qcu_context *context, const qcu_blas_operator *op,
                                  qcu_blas_variant variant) {
    return QCU_CHECK(context, op->kernels[variant], QCU_ERROR_UNSUPPORTED,
                     "the operator has no kernel for these precisions");
}

/* All operands share a storage, but the wide one may have a higher precision. */
QCU_PRIVATE bool qcu_check_fields(qcu_context *context, const qcu_blas_operator *op,
                                  const qcu_field *const *fields, int operands) {
    qcu_storage lowest = QCU_F64;
    for (int i = 0; i < operands; ++i) {
        if (!QCU_REQUIRE_OWN(context, fields[i], qcu_operand_name(i)) ||
            !qcu_check_alike(context, fields[0], "x", fields[i], qcu_operand_name(i)))
            return false;
        lowest = fields[i]->storage > lowest ? fields[i]->storage : lowest;
        for (int j = 0; j < i; ++j)
            if (!qcu_check_overlap(context, op, i, j, qcu_fields_overlap(fields[i], fields[j]),
                                   fields[i]->data == fields[j]->data))
                return false;
    }
    for (int i = 0; i < operands; ++i)
        if (!QCU_MATCH(context, fields[i]->storage == lowest || i == op->wide,
                       "%s is %s, unlike another operand%s", qcu_operand_name(i),
                       qcu_storage_name(fields[i]->storage),
                       op->wide == 1 ? "; only y may have the higher precision" : ""))
            return false;
    return qcu_check_kernel(context, op, qcu_variant_of(fields, operands));
}

QCU_PRIVATE void qcu_run_on_columns(const qcu_blas_operator *op, qcu_coefficients k,
                                    const qcu_field *const *fields, int operands, double *sums) {
    qcu_context *context = fields[0]->context;
    double total[QCU_MAX_KERNEL_SUMS] = {0}, part[QCU_MAX_KERNEL_SUMS];
    for (int column = 0; column < fields[0]->columns; ++column) {
        qcu_field views[QCU_MAX_OPERANDS] = QCU_ZEROED;
        const qcu_field *const list[] = {&views[0], &views[1], &views[2], &views[3], &views[4]};
        for (int i = 0; i < operands; ++i)
            views[i] = qcu_column_view(fields[i], column, 1);
        qcu_run_on_list(op, k, list, operands);
        qcu_collect_local_sums(context, part, op->sums);
        for (int s = 0; s < op->sums; ++s)
            sums[s] = total[s] += part[s];
    }
}

QCU_PRIVATE void qcu_share_sums(qcu_context *context, const qcu_blas_operator *op, double *sums) {
    if (op->sums) {
        qcu_sum_over_ranks(context, sums, op->sums);
        qcu_check_finite(context, sums, op->sums, "an operand");
    }
}

QCU_PRIVATE qcu_status qcu_blas_on_field_list(qcu_context *context, const char *call,
                                              const qcu_blas_operator *op, qcu_coefficients k,
                                              double *sums, const qcu_field *const *fields) {
    if (!qcu_enter(context, call))
        return qcu_leave(context);
    const int operands =
        qcu_check_operator(context, op, &k, sums) && QCU_REQUIRE_SET(context, fields)
            ? (int)strlen(op->access)
            : 0;
    if (qcu_all_ok(context, operands > 0 && qcu_check_fields(context, op, fields, operands))) {
        qcu_run_on_columns(op, k, fields, operands, sums);
        qcu_share_sums(context, op, sums);
    }
    return qcu_leave(context);
}

QCU_PRIVATE bool qcu_add_array(qcu_context *context, const qcu_blas_operator *op, qcu_blas_job *job,
                               int i, const void *array) {
    const size_t count = 2 * (size_t)job->count;
    job->operand[i] = (void *)array;
    job->blocked = job->blocked && (uintptr_t)array % 16 == 0;
    bool ok = qcu_check_array(context, array, (size_t)job->real_bytes[i], QCU_DEVICE_MEMORY,
                              qcu_operand_name(i));
    for (int j = 0; ok && j < i; ++j)
        ok =
            qcu_check_overlap(context, op, i, j,
                              qcu_overlap(array, count * (size_t)job->real_bytes[i],
                                          job->operand[j], count * (size_t)job->real_bytes[j]),
                              array == job->operand[j] && job->real_bytes[i] == job->real_bytes[j]);
    return ok;
}

QCU_PRIVATE qcu_status qcu_blas_on_array_list(qcu_context *context, const char *call,
                                              const qcu_blas_operator *op, qcu_blas_variant variant,
                                              int64_t count, qcu_coefficients k, double *sums,
                                              const void *const *arrays) {
    if (!qcu_enter(context, call))
        return qcu_leave(context);
    qcu_blas_job job = QCU_ZEROED;
    job.count = count;
    job.coefficients = k;
    /* On the GPU one precision lies the same way in fields and in aligned arrays. */
    job.blocked = QCU_SIMT && variant != QCU_BLAS_MIXED && count % (2 * (int64_t)QCU_BLOCK) == 0;
    bool ok = qcu_check_operator(context, op, &k, sums) && QCU_REQUIRE_SET(context, arrays) &&
              QCU_REQUIRE(context, (unsigned)variant <= QCU_BLAS_MIXED,
                          "variant is %d, which is none for arrays", (int)variant) &&
              QCU_REQUIRE_SAME(context, variant) &&
              QCU_REQUIRE(context, count >= 0, "count is %lld", (long long)count) &&
              qcu_check_kernel(context, op, variant);
    for (int i = 0; ok && count > 0 && op->access[i]; ++i) {
        job.real_bytes[i] =
            variant == QCU_BLAS_F64 || (variant == QCU_BLAS_MIXED && i == op->wide) ? 8 : 4;
        ok = qcu_add_array(context, op, &job, i, arrays[i]);
    }
    if (qcu_all_ok(context, ok)) {
        qcu_launch_blas(context, op, variant, &job);
        qcu_collect_local_sums(context, sums, op->sums);
        qcu_share_sums(context, op, sums);
    }
    return qcu_leave(context);
}

QCU_API qcu_status qcu_blas(qcu_context *context, const qcu_blas_operator *op,
                            const qcu_coefficients *coefficients, qcu_field *const *fields,
                            double *sums) {
    return qcu_blas_on_field_list(context, __func__, op,
                                  coefficients ? *coefficients : QCU_NO_COEFFICIENTS, sums,
                                  (const qcu_field *const *)fields);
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
                                          double *sums, const qcu_field *x, const qcu_field *y,
                                          const qcu_field *z, const qcu_field *w) {
    const qcu_field *const fields[QCU_MAX_OPERANDS] = {x, y, z, w, NULL};
    const bool narrowing = op == &qcu_copy_operator && x && y && x->storage < y->storage;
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

/* The named calls, for fields and then for arrays of each precision. */
#define QCU_CALL(name) qcu_##name
#define QCU_LEADING qcu_context *context
#define QCU_OPERAND qcu_field
#define QCU_RUN(name, ...)                                                                         \
    qcu_blas_on_fields(context, __func__, &qcu_##name##_operator, __VA_ARGS__)
#include "calls.inc.h"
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
#define QCU_TEMPLATE "../blas/calls.inc.h"
#include "../core/each_precision.h"
#undef QCU_CALL
#undef QCU_LEADING
#undef QCU_OPERAND
#undef QCU_RUN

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
