/* What a back end provides on the host: a qcu_device, and these functions on it.
 *
 *     life      qcu_device_open, qcu_device_close; qcu_device_enter and qcu_device_leave around a
 *               public call, qcu_select_gpu and qcu_restore_gpu elsewhere
 *     memory    qcu_device_allocate, qcu_device_free, qcu_device_clear; qcu_kernels_can_reach,
 *               qcu_host_can_reach, qcu_check_reach
 *     copies    qcu_device_copy, qcu_device_upload, qcu_queue_copy
 *     launches  qcu_run_batch, for those below; qcu_device_results waits for the pending sums
 *     streams   qcu_device_set_stream, qcu_device_wait. Halos travel on a second stream: work goes
 *               to the one that `stream` names, and qcu_stream_follows(device, stream) makes that
 *               one wait for what the other holds now. While `halved` is set, a launch on the
 *               main stream and then one on the second each give a part of the same sums
 *
 * Failures go to `error` and make later launches do nothing, so that a sequence of launches and
 * messages needs no checks in between and all ranks stay in step. */
#ifndef QCU_BACKEND_DEVICE_H
#define QCU_BACKEND_DEVICE_H

#include "../core/host_memory.h"
#include "kernel.h"

enum {
    QCU_MAX_PENDING_SUMS = 2 * QCU_MAX_BATCH * QCU_MAX_KERNEL_SUMS,
    QCU_MAX_RESIDENT_SUMS = 1024
};

/* Rough cost of an item, from which a back end decides how many make a thread worthwhile. */
typedef enum qcu_weight { QCU_HEAVY_ITEMS, QCU_LIGHT_ITEMS } qcu_weight;

/* What shares a thread block of a QCU_PAIRING_KERNEL. */
typedef enum qcu_pairing { QCU_UNPAIRED, QCU_PAIR_COLUMNS, QCU_PAIR_BLOCKS } qcu_pairing;

/* One launch that runs its items `columns` times. If it is summing, the sums of each turn go to
 * `resident` in device memory if that is set, otherwise to the pending ones. */
typedef struct qcu_batch {
    int columns, sums; /* the second of each turn */
    bool summing;
    double *resident;
    qcu_pairing pairing;
    qcu_weight weight;
    unsigned sharing_warps; /* if not 0, unpaired columns share warps, so many to a block */
    unsigned block_bytes;   /* the memory of those, or of QCU_TILE_ROOM */
} qcu_batch;

QCU_PRIVATE qcu_batch qcu_summing_batch(int count, double *resident) {
    qcu_batch batch = {count, QCU_MAX_KERNEL_SUMS, true, NULL, QCU_UNPAIRED, QCU_HEAVY_ITEMS, 0, 0};
    batch.resident = resident;
    return batch;
}

QCU_PRIVATE qcu_batch qcu_plain_batch(int count) {
    qcu_batch batch = qcu_summing_batch(count, NULL);
    batch.summing = false;
    return batch;
}

typedef enum qcu_stream_role { QCU_MAIN_STREAM, QCU_HALO_STREAM } qcu_stream_role;

typedef struct qcu_device_choice {
    bool named;
    int index, threads, node_rank, node_ranks;
    int core_sharers; /* the ranks that may run on this one's cores, itself included */
    void *stream;
} qcu_device_choice;

enum { QCU_MAX_PEERS = 16 };

/* The ranks whose devices wait for each other (peer.h), if any do. */
typedef struct qcu_peers {
    int rank, count;
    struct qcu_board *boards[QCU_MAX_PEERS];
    char gpu[16]; /* tells this rank's from all others */
} qcu_peers;

#if QCU_ON_CUDA
#include "cuda/launch.h"
#else
#include "cpu/device.h"
#endif

QCU_PRIVATE void qcu_enqueue_batch(qcu_device *device, qcu_kernel_call call, int64_t items,
                                   qcu_batch batch) {
    const int count = batch.summing && !batch.resident ? batch.columns * batch.sums : 0;
    if (!QCU_ENSURE(device->error, call.kernel, QCU_ERROR_UNSUPPORTED,
                    "this build leaves out the kernel") ||
        !QCU_ENSURE(device->error, device->pending + count <= QCU_MAX_PENDING_SUMS,
                    QCU_ERROR_UNSUPPORTED, "%d sums would be pending, but the limit is %d",
                    device->pending + count, (int)QCU_MAX_PENDING_SUMS))
        return;
    const bool first_half = device->halved && device->stream == QCU_MAIN_STREAM;
    if (device->error->status == QCU_OK)
        qcu_run_batch(device, call, items, batch);
    device->pending += first_half ? 0 : count;
}

/* One turn, which appends `sums` to the pending ones. */
QCU_PRIVATE void qcu_enqueue_sums(qcu_device *device, qcu_kernel_call call, int64_t items,
                                  qcu_weight weight, int sums) {
    const qcu_batch batch = {1, sums, sums > 0, NULL, QCU_UNPAIRED, weight, 0, 0};
    qcu_enqueue_batch(device, call, items, batch);
}

/* A launch does not compile unless `arguments` points to the type that its kernel takes. Code that
 * holds a qcu_kernel_call gives it to the function behind the macro. */
#define qcu_launch(...) qcu_launch_sums(__VA_ARGS__, 0)
#define qcu_launch_sums(device, kernel, arguments, items, weight, count)                           \
    qcu_enqueue_sums(device, QCU_KERNEL_CALL(kernel, arguments), items, weight, count)
#define qcu_launch_batch(device, kernel, arguments, items, batch)                                  \
    qcu_enqueue_batch(device, QCU_KERNEL_CALL(kernel, arguments), items, batch)

#if QCU_ON_CUDA
#include "cuda/memory.h"
#endif

#endif
