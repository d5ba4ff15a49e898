/* The CUDA back end: memory, launches, copies and sums. */
#ifndef QCU_BACKEND_CUDA_LAUNCH_H
#define QCU_BACKEND_CUDA_LAUNCH_H

#include "device.h"

QCU_PRIVATE void *qcu_device_allocate(size_t bytes) {
    void *memory = NULL;
    if (cudaMalloc(&memory, bytes) == cudaSuccess)
        return memory;
    cudaGetLastError();
    return NULL;
}

QCU_PRIVATE void qcu_device_free(void *memory) { cudaFree(memory); }

QCU_PRIVATE cudaPointerAttributes qcu_locate_memory(const void *memory) {
    cudaPointerAttributes place;
    if (cudaPointerGetAttributes(&place, memory) != cudaSuccess) {
        cudaGetLastError();
        place.type = cudaMemoryTypeUnregistered;
    }
    return place;
}

/* Kernels of the current GPU, which within a call is the context's. */
QCU_PRIVATE bool qcu_kernels_can_reach(const void *memory) {
    const cudaPointerAttributes place = qcu_locate_memory(memory);
    int current = 0;
    return place.type == cudaMemoryTypeDevice
               ? cudaGetDevice(&current) == cudaSuccess && place.device == current
               : memory && place.type != cudaMemoryTypeUnregistered;
}

/* The same, or a failure that says where the memory is. */
QCU_PRIVATE bool qcu_check_reach(qcu_device *device, const void *memory, const char *name) {
    if (qcu_kernels_can_reach(memory))
        return true;
    const cudaPointerAttributes place = qcu_locate_memory(memory);
    return place.type == cudaMemoryTypeDevice
               ? QCU_FAIL(device->error, QCU_ERROR_ARGUMENT,
                          "%s is on GPU %d, but the context uses GPU %d; name the GPU with "
                          "use_device and device",
                          name, place.device, device->index)
               : QCU_FAIL(device->error, QCU_ERROR_ARGUMENT,
                          "%s is in host memory, but device memory is expected", name);
}

QCU_PRIVATE bool qcu_host_can_reach(const void *memory) {
    return memory && qcu_locate_memory(memory).type != cudaMemoryTypeDevice;
}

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

/* Only kernels can be recorded. */
QCU_PRIVATE bool qcu_stream_takes_work(qcu_device *device) {
    return device->error->status == QCU_OK &&
           QCU_ENSURE(device->error, !device->graph, QCU_ERROR_UNSUPPORTED,
                      "a recorded loop cannot copy or clear memory");
}

QCU_PRIVATE void qcu_device_clear(qcu_device *device, void *memory, size_t bytes) {
    if (qcu_stream_takes_work(device))
        qcu_cuda_ok(device, cudaMemsetAsync(memory, 0, bytes, device->current), "to clear memory");
}

/* `from` must stay as it is until the stream has been waited for. */
QCU_PRIVATE bool qcu_queue_copy(qcu_device *device, void *to, const void *from, size_t bytes) {
    return bytes && qcu_stream_takes_work(device) &&
           qcu_cuda_ok(device, cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, device->current),
                       "to copy");
}

/* In stream order. On return the host may change or free `from`: CUDA can read host memory of any
 * kind later, so a copy from there is waited for. */
QCU_PRIVATE void qcu_device_copy(qcu_device *device, void *to, const void *from, size_t bytes) {
    if (qcu_queue_copy(device, to, from, bytes) && qcu_host_can_reach(from))
        qcu_device_wait(device);
}

/* A kernel's arguments take 4 kB at most. */
enum { QCU_PARCEL_BYTES = 4000, QCU_MOST_PARCELS = 16 };

typedef struct qcu_parcel {
    char *to;
    char data[QCU_PARCEL_BYTES];
} qcu_parcel;

QCU_KERNEL(qcu_parcel_kernel, qcu_parcel) {
    const qcu_parcel *parcel = QCU_ARGUMENTS(qcu_parcel);
    QCU_FOR_ITEMS (i)
        parcel->to[i] = parcel->data[i];
}

/* The same for data that the host has written itself. Small tables need no wait: they travel as a
 * kernel's arguments, which the launch copies. */
QCU_PRIVATE void qcu_device_upload(qcu_device *device, void *to, const void *from, size_t bytes) {
    if (bytes > (size_t)QCU_PARCEL_BYTES * QCU_MOST_PARCELS) {
        qcu_device_copy(device, to, from, bytes);
        return;
    }
    qcu_parcel parcel = QCU_ZEROED;
    for (size_t sent = 0; sent < bytes; sent += sizeof parcel.data) {
        const size_t count = bytes - sent < sizeof parcel.data ? bytes - sent : sizeof parcel.data;
        parcel.to = (char *)to + sent;
        memcpy(parcel.data, (const char *)from + sent, count);
        qcu_launch(device, qcu_parcel_kernel, &parcel, (int64_t)count, QCU_LIGHT_ITEMS);
    }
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
    /* The side stream's kernels run beside the main stream's, on at most half the columns each. */
    if (device->current == device->side && !batch.resident)
        work.partial += device->side_slots;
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
