/* Launches on a GPU, into the current stream or the graph being recorded, and the arrival of their
 * sums in host memory. */
#ifndef QCU_BACKEND_CUDA_LAUNCH_H
#define QCU_BACKEND_CUDA_LAUNCH_H

#include "device.h"

QCU_PRIVATE void qcu_launch_blocks(qcu_device *device, qcu_kernel_call call, qcu_work work,
                                   qcu_pairing pairing) {
    if (device->error->status != QCU_OK || work.blocks == 0)
        return;
    /* A grid has at most 65535 rows. Blocks that fill up the last layer find no items. */
    const unsigned together = pairing == QCU_PAIR_COLUMNS && work.columns % 2 == 0 ? 2 : 1,
                   stacked = pairing == QCU_PAIR_BLOCKS ? 2 : 1;
    const unsigned last = (work.blocks - 1) / stacked, layers = last / 65535 + 1,
                   rows = last / layers + 1;
    work.blocks = rows * layers * stacked;
    void *parameters[] = {(void *)call.arguments, &work};
    const dim3 grid = dim3(work.columns / together, rows, layers),
               block = dim3(QCU_THREADS, together, stacked);
    if (device->graph) {
        const cudaKernelNodeParams node = {(void *)call.kernel, grid, block, 0, parameters, NULL};
        const cudaGraphNode_t last_node = device->last_node;
        qcu_cuda_ok(device,
                    cudaGraphAddKernelNode(&device->last_node, device->graph,
                                           last_node ? &last_node : NULL, last_node != NULL, &node),
                    "to record a kernel");
        return;
    }
    cudaLaunchAttribute chain = QCU_ZEROED;
    chain.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    chain.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config = {grid,   block,
                                       0,      device->current,
                                       &chain, device->chained && device->current == device->main};
    qcu_cuda_ok(device, cudaLaunchKernelExC(&config, (const void *)call.kernel, parameters),
                "to launch a kernel");
}

QCU_PRIVATE unsigned qcu_blocks_for(int64_t items) {
    return (unsigned)((items + QCU_THREADS - 1) / QCU_THREADS);
}

QCU_PRIVATE void qcu_enqueue(qcu_device *device, qcu_kernel_call call, int64_t items,
                             qcu_weight weight) {
    (void)weight;
    const qcu_work work = {items, 1, qcu_blocks_for(items), NULL, NULL};
    qcu_launch_blocks(device, call, work, QCU_UNPAIRED);
}

QCU_PRIVATE volatile uint64_t *qcu_await_sums(qcu_device *device, int count) {
    if (!qcu_room_for_sums(device->error, device->pending, count))
        return NULL;
    for (int k = 0; k < count; ++k)
        device->mailbox[device->pending++] = QCU_AWAITED;
    return device->mailbox + device->pending - count;
}

/* Appends the kernel's `count` sums to the pending ones. Light items share a thread, and with it
 * the cost of its part in the sum. Heavy ones are at most the sites of the lattice. */
QCU_PRIVATE void qcu_enqueue_sums(qcu_device *device, qcu_kernel_call call, int64_t items,
                                  qcu_weight weight, int count) {
    const unsigned needed = qcu_blocks_for(items > 0 ? items : 1);
    const unsigned most = weight == QCU_HEAVY_ITEMS
                              ? needed
                              : QCU_BLOCKS_PER_UNIT * (unsigned)device->multiprocessors,
                   turns = (needed + most - 1) / most;
    const qcu_work work = {items, 1, (needed + turns - 1) / turns, device->partial,
                           qcu_await_sums(device, count)};
    qcu_launch_blocks(device, call, work, QCU_UNPAIRED);
}

QCU_PRIVATE void qcu_enqueue_batch(qcu_device *device, qcu_kernel_call call, int64_t items,
                                   qcu_batch batch) {
    qcu_work work = {items, (unsigned)batch.columns,
                     qcu_blocks_for(items > 0 ? items : batch.summing), device->partial, NULL};
    /* The halo stream's kernels run beside the main stream's, on at most half the columns each. */
    if (device->current == device->halo_stream && !batch.resident)
        work.partial += device->halo_slots;
    if (batch.summing)
        work.result = batch.resident ? (uint64_t *)batch.resident
                                     : qcu_await_sums(device, batch.columns * QCU_MAX_KERNEL_SUMS);
    qcu_launch_blocks(device, call, work, batch.pairing);
}

/* Waits for the pending sums. After a while it lets the driver wait, which notices a failure. */
QCU_PRIVATE const volatile double *qcu_device_results(qcu_device *device) {
    int patience = 1 << 20;
    for (int k = 0; k < device->pending; ++k)
        while (device->error->status == QCU_OK && device->mailbox[k] == QCU_AWAITED && patience > 0)
            --patience;
    if (patience == 0 || device->error->status != QCU_OK)
        qcu_device_wait(device);
    return (const volatile double *)device->mailbox;
}

#endif
