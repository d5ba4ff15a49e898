/* Device loops (backend/loop.h) that all ranks run together, and the sums within them. */
#ifndef QCU_LATTICE_LOOP_H
#define QCU_LATTICE_LOOP_H

#include "../backend/loop.h"
#include "call.h"

enum { QCU_MAX_RESIDENT_SUMS = 1024 };

/* Whether halos and sums over the ranks only launch kernels, so that a recording can hold them. */
QCU_PRIVATE bool qcu_loops_span_ranks(const qcu_context *context) {
    return !context->geometry.split;
}

#define qcu_record_together(context, ...) qcu_record(&(context)->device, __VA_ARGS__)
#define qcu_replay_together(context, ...) qcu_replay(&(context)->device, __VA_ARGS__)

/* Collective: adds up sums in device memory over the ranks, in place. */
QCU_PRIVATE void qcu_sum_resident(qcu_context *context, double *resident, int count) {
    if (context->comm.size == 1)
        return;
    double sums[QCU_MAX_RESIDENT_SUMS];
    const size_t bytes = sizeof *sums * (size_t)count;
    qcu_device_copy(&context->device, memset(sums, 0, bytes), resident, bytes);
    qcu_device_wait(&context->device);
    qcu_sum_over_ranks(context, sums, count);
    qcu_device_upload(&context->device, resident, sums, bytes);
}

#endif
