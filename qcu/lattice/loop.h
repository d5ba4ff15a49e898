/* Device loops (backend/loop.h) that all ranks run together, and the sums within them. */
#ifndef QCU_LATTICE_LOOP_H
#define QCU_LATTICE_LOOP_H

#include "call.h"

/* Whether halos and sums over the ranks only launch kernels, so that a recording can hold them. */
QCU_PRIVATE bool qcu_loops_span_ranks(const qcu_context *context) {
    return context->comm.size > 1 ? context->device.peers.count > 0
                                  : !context->geometry.split || !context->halos.blocking;
}

/* Collective: the recording is empty on all ranks or on none. */
QCU_PRIVATE qcu_recording qcu_record_together(qcu_context *context, qcu_loop_body body,
                                              void *state) {
    const qcu_halos before = context->halos;
    context->comm.checks_alone = true;
    qcu_recording recording = qcu_record(&context->device, body, state), none = QCU_ZEROED;
    context->comm.checks_alone = false;
    context->halos = before;
    recording.version = before.version;
    int64_t recorded = qcu_is_recorded(recording);
    qcu_comm_minimum(&context->comm, &recorded, 1);
    if (!recorded)
        qcu_discard(recording);
    return recorded ? recording : none;
}

/* Collective. The host runs the body if a rank has failed, which could not start its recording, or
 * if the halo buffers have moved. */
QCU_PRIVATE void qcu_replay_together(qcu_context *context, qcu_recording recording,
                                     qcu_loop_body body, void *state) {
    if (qcu_is_recorded(recording) &&
        qcu_all_ok(context, recording.version == context->halos.version))
        qcu_play(&context->device, recording);
    else
        body(state);
}

/* Collective: adds up sums in device memory over the ranks, in place. */
QCU_PRIVATE void qcu_sum_resident(qcu_context *context, double *resident, int count) {
    if (context->device.peers.count > 0) {
        qcu_meet(&context->device, resident, count);
    } else if (context->comm.size > 1) {
        double sums[QCU_MAX_RESIDENT_SUMS];
        const size_t bytes = sizeof *sums * (size_t)count;
        qcu_device_copy(&context->device, memset(sums, 0, bytes), resident, bytes);
        qcu_device_wait(&context->device);
        qcu_sum_over_ranks(context, sums, count);
        qcu_device_upload(&context->device, resident, sums, bytes);
    }
}

#endif
