/* An einsum summed over sites. Its last step is taken one time slice at a time. */
#ifndef QCU_TENSOR_SLICE_SUMS_H
#define QCU_TENSOR_SLICE_SUMS_H

#include "einsum.h"

enum { QCU_SUMMED_ENTRIES = QCU_MAX_KERNEL_SUMS / 2 };

typedef struct qcu_entry_sum_arguments {
    qcu_entries entries;
    int first_parity, end_parity, first, count;
} qcu_entry_sum_arguments;

/* Each member of the batch sums QCU_SUMMED_ENTRIES entries. */
QCU_KERNEL(qcu_entry_sum_kernel, qcu_entry_sum_arguments) {
    const qcu_entry_sum_arguments *a = QCU_ARGUMENTS(qcu_entry_sum_arguments);
    const int first = a->first + QCU_SUMMED_ENTRIES * QCU_BATCH_INDEX;
    double sums[QCU_MAX_KERNEL_SUMS] = {0};
    QCU_FOR_ITEMS (site)
        for (int parity = a->first_parity; parity < a->end_parity; ++parity)
            QCU_FOR_UNROLLED (k, QCU_SUMMED_ENTRIES)
                if (first + k < a->count) {
                    const qcu_complex_f64 z =
                        qcu_get_entry(&a->entries, parity, (int)site, first + k);
                    sums[(ptrdiff_t)2 * k] += z.re;
                    sums[2 * k + 1] += z.im;
                }
    QCU_SUBMIT_SUMS(sums, QCU_MAX_KERNEL_SUMS);
}

/* Not collective: adds this rank's sums over the tensor's `sites` sites. */
QCU_PRIVATE void qcu_add_up_entries(const qcu_tensor *t, int sites, qcu_complex_f64 *sums) {
    const int most = QCU_SUMMED_ENTRIES * QCU_MAX_BATCH;
    qcu_entry_sum_arguments a = {t->entries, qcu_first_parity(t->params.sites),
                                 qcu_end_parity(t->params.sites), 0, t->count};
    for (; a.first < t->count; a.first += most) {
        const int count = t->count - a.first < most ? t->count - a.first : most;
        const qcu_batch batch = qcu_summing_batch((count - 1) / QCU_SUMMED_ENTRIES + 1, NULL);
        qcu_complex_f64 found[QCU_SUMMED_ENTRIES * QCU_MAX_BATCH] = QCU_ZEROED;
        qcu_launch_batch(&t->context->device, qcu_entry_sum_kernel, &a, sites, batch);
        qcu_collect_local_sums(t->context, (double *)found, 2 * count);
        for (int k = 0; k < count; ++k)
            sums[a.first + k] = qcu_cadd_f64(sums[a.first + k], found[k]);
    }
}

typedef enum qcu_summed_over { QCU_OVER_LATTICE, QCU_OVER_SLICES } qcu_summed_over;

QCU_PRIVATE qcu_status qcu_einsum_over_sites(qcu_context *context, const char *call,
                                             const char *subscripts, int count,
                                             const qcu_tensor *const *operands,
                                             qcu_summed_over over, int64_t room,
                                             qcu_complex_f64 *sums) {
    if (!qcu_enter(context, call))
        return qcu_leave(context);
    const qcu_geometry *g = &context->geometry;
    const bool by_slice = over == QCU_OVER_SLICES;
    const int face = qcu_face_sites(g, 3), slices = by_slice ? g->global[3] : 1;
    qcu_einsum_job job = QCU_ZEROED;
    qcu_contraction c = QCU_ZEROED;
    qcu_tensor *slice = &job.result.tensor;
    bool ok = qcu_start_einsum(context, &job, subscripts, count, operands) &&
              QCU_REQUIRE_SET(context, sums) &&
              QCU_CHECK(context, room >= (int64_t)slices * slice->count, QCU_ERROR_MISMATCH,
                        "room is %lld, but there are %d times %d sums", (long long)room, slices,
                        slice->count) &&
              QCU_REQUIRE(context, (int64_t)slices * slice->count < INT32_MAX / 2,
                          "there are %d times %d sums; the limit is 2^30", slices, slice->count) &&
              qcu_reduce_operands(&job);
    if (ok) {
        const qcu_labelled *const three[] = {&job.operands[0], &job.operands[1], &job.result};
        job.kind.sites = job.kind.uniform ? QCU_ALL_SITES : job.kind.sites;
        job.kind.uniform = false;
        *slice = qcu_take_entries(&job.scope, &job.kind, slice->count, face);
        ok = qcu_plan_contraction(&job.scope, job.subscripts.extent, three, &c);
    }
    if (qcu_all_ok(context, ok)) {
        const int used = slices * slice->count;
        memset(sums, 0, sizeof *sums * (size_t)used);
        for (int t = 0; t < g->extent[3]; ++t) {
            qcu_launch_contraction(slice, &c, t * face, face);
            qcu_add_up_entries(slice, face,
                               sums + (by_slice ? (int64_t)(g->origin[3] + t) * slice->count : 0));
        }
        qcu_sum_over_ranks(context, (double *)sums, 2 * used);
        qcu_check_finite(context, (double *)sums, 2 * used, "an operand");
    }
    qcu_end_einsum(&job);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_einsum_sum(qcu_context *context, const char *subscripts, int count,
                                  const qcu_tensor *const *operands, int64_t room,
                                  qcu_complex_f64 *sums) {
    return qcu_einsum_over_sites(context, __func__, subscripts, count, operands, QCU_OVER_LATTICE,
                                 room, sums);
}

QCU_API qcu_status qcu_einsum_slices(qcu_context *context, const char *subscripts, int count,
                                     const qcu_tensor *const *operands, int64_t room,
                                     qcu_complex_f64 *sums) {
    return qcu_einsum_over_sites(context, __func__, subscripts, count, operands, QCU_OVER_SLICES,
                                 room, sums);
}

#endif
