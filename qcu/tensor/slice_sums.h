/* An einsum summed over sites. Its last step sums runs of sites as it goes, into partial sums
 * [part][slice][entry], and those are folded onto each other in a fixed order. */
#ifndef QCU_TENSOR_SLICE_SUMS_H
#define QCU_TENSOR_SLICE_SUMS_H

#include "../blas/fold.h"
#include "einsum.h"

/* A GPU needs this many items. On the CPU, the operands of so many turns stay in the cache. */
enum { QCU_SUMMING_ITEMS = 1 << 15, QCU_CACHED_TURNS = 16 };

/* Not collective: this rank's sums over each of `slices` equal parts of its sites. */
QCU_PRIVATE void qcu_sum_last_step(qcu_einsum_job *job, int slices, qcu_complex_f64 *sums) {
    qcu_context *context = job->scope.context;
    const qcu_labelled *const three[] = {&job->operands[0], &job->operands[1], &job->result};
    const qcu_tensor *result = &job->result.tensor;
    const int parities = result->params.uniform ? 2 : qcu_parities_of(result->params.sites);
    const int64_t bytes = (int64_t)sizeof *sums * result->count * slices;
    qcu_contraction c = QCU_ZEROED;
    c.slices = slices;
    c.sites = context->geometry.sites / slices;
    c.turns = QCU_CACHED_TURNS;
    if (QCU_SIMT) {
        const int64_t squares = (result->count - 1) / (QCU_SQUARE * QCU_SQUARE) + 1;
        c.turns = (int)(squares * context->geometry.sites / QCU_SUMMING_ITEMS) + 1;
    }
    c.out_sites = (int)qcu_whole_blocks((c.sites - 1) / c.turns + 1);
    c.out_slice_stride = bytes / slices;
    const int parts = parities * c.out_sites;
    double *numbers = (double *)qcu_take_bytes(&job->scope, (size_t)(parts * bytes));
    const qcu_entries partial = {
        (char *)numbers, (parities - 1) * c.out_sites * bytes, sizeof *sums, bytes, false, false};
    c.operand[2] = partial;
    qcu_contract(c, job->subscripts.extent, three);
    qcu_fold_parts(context, numbers, parts, bytes / 8);
    qcu_device_copy(&context->device, sums, numbers, (size_t)bytes);
    qcu_device_wait(&context->device);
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
    qcu_einsum_job job = QCU_ZEROED;
    const bool ok = qcu_start_einsum(context, &job, subscripts, count, operands);
    const int64_t slices = by_slice ? g->global[3] : 1, entries = job.result.tensor.count,
                  used = slices * entries;
    if (qcu_all_ok(context,
                   ok && QCU_REQUIRE_SET(context, sums) &&
                       QCU_MATCH(context, room >= used,
                                 "room is %lld, but there are %d times %d sums", (long long)room,
                                 (int)slices, (int)entries) &&
                       QCU_REQUIRE(context, used < INT32_MAX / 2,
                                   "there are %lld sums; the limit is 2^30", (long long)used) &&
                       qcu_reduce_operands(&job))) {
        memset(sums, 0, sizeof *sums * (size_t)used);
        qcu_sum_last_step(&job, by_slice ? g->extent[3] : 1,
                          sums + (by_slice ? g->origin[3] * entries : 0));
        qcu_sum_over_ranks(context, (double *)sums, 2 * (int)used);
        qcu_check_finite(context, (double *)sums, 2 * (int)used, "an operand");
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
