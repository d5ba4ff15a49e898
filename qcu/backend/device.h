/* What a back end provides on the host: a qcu_device, and these functions on it.
 *
 *     life      qcu_device_open, qcu_device_close; qcu_device_enter and qcu_device_leave around a
 *               public call, qcu_select_gpu and qcu_restore_gpu elsewhere
 *     memory    qcu_device_allocate, qcu_device_free, qcu_device_clear; qcu_kernels_can_reach,
 *               qcu_host_can_reach, qcu_check_reach
 *     copies    qcu_device_copy, qcu_device_upload, qcu_queue_copy
 *     launches  qcu_enqueue, qcu_enqueue_sums, qcu_enqueue_batch; qcu_device_results
 *     streams   qcu_device_set_stream, qcu_device_wait; qcu_device_fork, qcu_device_use_stream and
 *               qcu_device_join for the second stream, on which halos travel
 *
 * Failures go to `error` and make later launches do nothing, so that a sequence of launches and
 * messages needs no checks in between and all ranks stay in step. */
#ifndef QCU_BACKEND_DEVICE_H
#define QCU_BACKEND_DEVICE_H

#include "../core/host_memory.h"
#include "kernel.h"

enum { QCU_MAX_PENDING_SUMS = 2 * QCU_MAX_BATCH * QCU_MAX_KERNEL_SUMS };

QCU_PRIVATE bool qcu_room_for_sums(qcu_error *error, int pending, int count) {
    return QCU_ENSURE(error, pending + count <= QCU_MAX_PENDING_SUMS, QCU_ERROR_UNSUPPORTED,
                      "%d sums would be pending, but the limit is %d", pending + count,
                      (int)QCU_MAX_PENDING_SUMS);
}

/* Rough cost of an item, from which the CPU decides how many make a thread worthwhile. */
typedef enum qcu_weight { QCU_HEAVY_ITEMS = 16, QCU_LIGHT_ITEMS = 256 } qcu_weight;

/* What shares a thread block of a QCU_PAIRING_KERNEL. */
typedef enum qcu_pairing { QCU_UNPAIRED, QCU_PAIR_COLUMNS, QCU_PAIR_BLOCKS } qcu_pairing;

/* One launch that runs its items `columns` times. If it is summing, the QCU_MAX_KERNEL_SUMS sums of
 * each turn go to `resident` in device memory if that is set, otherwise to the pending ones. */
typedef struct qcu_batch {
    int columns;
    bool summing;
    double *resident;
    qcu_pairing pairing;
} qcu_batch;

QCU_PRIVATE qcu_batch qcu_plain_batch(int count) {
    qcu_batch batch = QCU_ZEROED;
    batch.columns = count;
    return batch;
}

QCU_PRIVATE qcu_batch qcu_summing_batch(int count, double *resident) {
    qcu_batch batch = qcu_plain_batch(count);
    batch.summing = true;
    batch.resident = resident;
    return batch;
}

/* A launch does not compile unless `arguments` points to the type that its kernel takes. Code that
 * holds a qcu_kernel_call gives it to the function behind the macro. qcu_launch_sums appends
 * `count` sums to the pending ones, which qcu_device_results waits for. */
#define qcu_launch(device, kernel, arguments, items, weight)                                       \
    qcu_enqueue(device, QCU_KERNEL_CALL(kernel, arguments), items, weight)
#define qcu_launch_sums(device, kernel, arguments, items, weight, count)                           \
    qcu_enqueue_sums(device, QCU_KERNEL_CALL(kernel, arguments), items, weight, count)
#define qcu_launch_batch(device, kernel, arguments, items, batch)                                  \
    qcu_enqueue_batch(device, QCU_KERNEL_CALL(kernel, arguments), items, batch)

typedef enum qcu_stream_role { QCU_MAIN_STREAM, QCU_HALO_STREAM } qcu_stream_role;

typedef struct qcu_device_choice {
    bool named;
    int index, threads, node_rank, node_ranks;
    int core_sharers; /* the ranks that may run on this one's cores, itself included */
    void *stream;
} qcu_device_choice;

#if QCU_ON_CUDA
#include "cuda/launch.h"
#include "cuda/memory.h"
#else
#include "cpu/device.h"
#endif

#endif
