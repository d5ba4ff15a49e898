/* The CUDA back end. Work goes to the caller's stream; halos use a side stream forked from it. */
#ifndef QCU_BACKEND_CUDA_H
#define QCU_BACKEND_CUDA_H

#include <cuda_runtime.h>

/* The thread blocks per multiprocessor among which light items are shared out. */
enum { QCU_BLOCKS_PER_UNIT = 16 };

typedef struct qcu_device {
    qcu_error *error;
    char name[256];
    int index, callers_index, threads, pending, multiprocessors;
    bool open, chained;
    cudaStream_t main, side, current;
    cudaEvent_t forked, joined;
    uint64_t *partial;
    size_t side_slots;
    volatile uint64_t *mailbox; /* host memory, where sums arrive without a driver call */
} qcu_device;

QCU_PRIVATE bool qcu_cuda_ok(qcu_device *device, cudaError_t code, const char *action) {
    if (code == cudaSuccess)
        return true;
    cudaGetLastError();
    return QCU_FAIL(device->error,
                    code == cudaErrorMemoryAllocation ? QCU_ERROR_MEMORY : QCU_ERROR_DEVICE,
                    "CUDA failed %s: %s", action, cudaGetErrorString(code));
}

/* Makes this the current GPU until qcu_device_leave. */
QCU_PRIVATE void qcu_device_enter(qcu_device *device) {
    if (device->open && cudaGetDevice(&device->callers_index) == cudaSuccess &&
        device->callers_index != device->index)
        qcu_cuda_ok(device, cudaSetDevice(device->index), "to select the GPU");
}

QCU_PRIVATE void qcu_device_leave(qcu_device *device) {
    if (device->open && device->callers_index != device->index)
        cudaSetDevice(device->callers_index);
}

QCU_PRIVATE void qcu_device_wait(qcu_device *device) {
    qcu_cuda_ok(device, cudaStreamSynchronize(device->current), "while running kernels");
}

QCU_PRIVATE bool qcu_device_set_stream(qcu_device *device, const void *stream) {
    qcu_device_wait(device);
    device->main = device->current = (cudaStream_t)stream;
    return device->error->status == QCU_OK;
}

QCU_PRIVATE bool qcu_device_select(qcu_device *device, const qcu_device_choice *choice) {
    int count = 0;
    const cudaError_t code = cudaGetDeviceCount(&count);
    if (code != cudaSuccess || count == 0) {
        cudaGetLastError();
        return QCU_FAIL(device->error, QCU_ERROR_DEVICE,
                        "this is a CUDA build, but there is no usable GPU (%s); compile the "
                        "implementation file with a C compiler to run on the CPU",
                        cudaGetErrorString(code));
    }
    if (!qcu_cuda_ok(device, cudaGetDevice(&device->index), "to name the current GPU"))
        return false;
    if (choice->named)
        device->index = choice->index;
    else if (choice->node_ranks > 1)
        device->index = choice->node_rank % count;
    return QCU_ENSURE(device->error, device->index >= 0 && device->index < count,
                      QCU_ERROR_ARGUMENT, "device is %d, but this node has GPUs 0 to %d",
                      device->index, count - 1);
}

QCU_PRIVATE bool qcu_device_open(qcu_device *device, const qcu_device_choice *choice,
                                 int64_t sites) {
    if (!qcu_device_select(device, choice))
        return false;
    device->open = true;
    qcu_device_enter(device);
    device->main = device->current = (cudaStream_t)choice->stream;
    cudaDeviceProp properties;
    int least = 0, greatest = 0;
    if (!qcu_cuda_ok(device, cudaGetDeviceProperties(&properties, device->index),
                     "to query the GPU"))
        return false;
    snprintf(device->name, sizeof device->name, "%s", properties.name);
    device->multiprocessors = properties.multiProcessorCount;
    device->chained = QCU_CHAINED;
    const size_t slots =
        (size_t)qcu_partial_slots((unsigned)(sites / QCU_THREADS + 512)) * QCU_MAX_BATCH +
        qcu_partial_slots(QCU_BLOCKS_PER_UNIT * (unsigned)device->multiprocessors);
    const size_t bytes = sizeof(uint64_t) * slots * QCU_MAX_KERNEL_SUMS;
    device->side_slots = slots * QCU_MAX_KERNEL_SUMS / 2;
    const char *const action = "to set up";
    if (!qcu_cuda_ok(device, cudaDeviceGetStreamPriorityRange(&least, &greatest), action) ||
        !qcu_cuda_ok(device,
                     cudaStreamCreateWithPriority(&device->side, cudaStreamNonBlocking, greatest),
                     action) ||
        !qcu_cuda_ok(device, cudaEventCreateWithFlags(&device->forked, cudaEventDisableTiming),
                     action) ||
        !qcu_cuda_ok(device, cudaEventCreateWithFlags(&device->joined, cudaEventDisableTiming),
                     action) ||
        !qcu_cuda_ok(device, cudaMalloc((void **)&device->partial, bytes), action) ||
        !qcu_cuda_ok(device, cudaMemsetAsync(device->partial, 0xFF, bytes, device->main), action) ||
        !qcu_cuda_ok(
            device,
            cudaMallocHost((void **)&device->mailbox, sizeof(double) * QCU_MAX_PENDING_SUMS),
            action))
        return false;

    return true;
}

QCU_PRIVATE void qcu_device_close(qcu_device *device) {
    if (device->partial)
        cudaFree(device->partial);
    if (device->mailbox)
        cudaFreeHost((void *)device->mailbox);
    if (device->side)
        cudaStreamDestroy(device->side);
    if (device->forked)
        cudaEventDestroy(device->forked);
    if (device->joined)
        cudaEventDestroy(device->joined);
}

QCU_PRIVATE void qcu_device_use_side(qcu_device *device, bool side) {
    device->current = side ? device->side : device->main;
}

/* The side stream waits for what the main stream holds now. */
QCU_PRIVATE void qcu_device_fork(qcu_device *device) {
    qcu_cuda_ok(device, cudaEventRecord(device->forked, device->main), "to fork a stream");
    qcu_cuda_ok(device, cudaStreamWaitEvent(device->side, device->forked, 0), "to fork a stream");
}

QCU_PRIVATE void qcu_device_join(qcu_device *device) {
    qcu_cuda_ok(device, cudaEventRecord(device->joined, device->side), "to join a stream");
    qcu_cuda_ok(device, cudaStreamWaitEvent(device->main, device->joined, 0), "to join a stream");
}

QCU_PRIVATE void *qcu_device_allocate(size_t bytes) {
    void *memory = NULL;
    if (cudaMalloc(&memory, bytes) == cudaSuccess)
        return memory;
    cudaGetLastError();
    return NULL;
}

QCU_PRIVATE void qcu_device_free(void *memory) { cudaFree(memory); }

QCU_PRIVATE cudaMemoryType qcu_memory_type(const void *memory) {
    cudaPointerAttributes attributes;
    if (cudaPointerGetAttributes(&attributes, memory) == cudaSuccess)
        return attributes.type;
    cudaGetLastError();
    return cudaMemoryTypeUnregistered;
}

QCU_PRIVATE bool qcu_kernels_can_reach(const void *memory) {
    return memory && qcu_memory_type(memory) != cudaMemoryTypeUnregistered;
}

QCU_PRIVATE bool qcu_host_can_reach(const void *memory) {
    return memory && qcu_memory_type(memory) != cudaMemoryTypeDevice;
}

/* In stream order. Pageable host memory may be reused as soon as this returns. */
QCU_PRIVATE void qcu_device_copy(qcu_device *device, void *to, const void *from, size_t bytes) {
    if (device->error->status == QCU_OK && bytes)
        qcu_cuda_ok(device, cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, device->current),
                    "to copy");
}

QCU_PRIVATE void qcu_device_clear(qcu_device *device, void *memory, size_t bytes) {
    if (device->error->status == QCU_OK)
        qcu_cuda_ok(device, cudaMemsetAsync(memory, 0, bytes, device->current), "to clear memory");
}

QCU_PRIVATE void qcu_launch_blocks(qcu_device *device, qcu_kernel kernel, const void *arguments,
                                   qcu_work work, qcu_pairing pairing) {
    if (device->error->status != QCU_OK || work.blocks == 0)
        return;
    /* A grid has at most 65535 rows. Blocks that fill up the last layer find no items. */
    const unsigned together = pairing == QCU_PAIR_COLUMNS && work.columns % 2 == 0 ? 2 : 1,
                   stacked = pairing == QCU_PAIR_BLOCKS ? 2 : 1;
    const unsigned last = (work.blocks - 1) / stacked, layers = last / 65535 + 1,
                   rows = last / layers + 1;
    work.blocks = rows * layers * stacked;
    void *parameters[] = {(void *)arguments, &work};
    cudaLaunchAttribute chain = QCU_ZEROED;
    chain.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    chain.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config = {dim3(work.columns / together, rows, layers),
                                       dim3(QCU_THREADS, together, stacked),
                                       0,
                                       device->current,
                                       &chain,
                                       device->chained && device->current == device->main};

    qcu_cuda_ok(device, cudaLaunchKernelExC(&config, (const void *)kernel, parameters),
                "to launch a kernel");
}

QCU_PRIVATE unsigned qcu_blocks_for(int64_t items) {
    return (unsigned)((items + QCU_THREADS - 1) / QCU_THREADS);
}

QCU_PRIVATE void qcu_launch(qcu_device *device, qcu_kernel kernel, const void *arguments,
                            int64_t items, qcu_weight weight) {
    (void)weight;
    const qcu_work work = {items, 1, qcu_blocks_for(items), NULL, NULL};
    qcu_launch_blocks(device, kernel, arguments, work, QCU_UNPAIRED);
}

QCU_PRIVATE volatile uint64_t *qcu_await_sums(qcu_device *device, int count) {
    for (int k = 0; k < count; ++k)
        device->mailbox[device->pending++] = QCU_AWAITED;
    return device->mailbox + device->pending - count;
}

/* Appends the kernel's `count` sums to the pending ones. Light items share a thread, and with it
 * the cost of its part in the sum. Heavy ones are at most the sites of the lattice. */
QCU_PRIVATE void qcu_launch_sums(qcu_device *device, qcu_kernel kernel, const void *arguments,
                                 int64_t items, qcu_weight weight, int count) {
    const unsigned needed = qcu_blocks_for(items > 0 ? items : 1);
    const unsigned most = weight == QCU_HEAVY_ITEMS
                              ? needed
                              : QCU_BLOCKS_PER_UNIT * (unsigned)device->multiprocessors,
                   turns = (needed + most - 1) / most;
    const qcu_work work = {items, 1, (needed + turns - 1) / turns, device->partial,
                           qcu_await_sums(device, count)};
    qcu_launch_blocks(device, kernel, arguments, work, QCU_UNPAIRED);
}

QCU_PRIVATE void qcu_launch_batch(qcu_device *device, qcu_kernel kernel, const void *arguments,
                                  int64_t items, qcu_batch batch) {
    qcu_work work = {items, (unsigned)batch.columns,
                     qcu_blocks_for(items > 0 ? items : batch.summing), device->partial, NULL};
    /* The side stream's kernels run beside the main stream's, on at most half the columns each. */
    if (device->current == device->side && !batch.resident)
        work.partial += device->side_slots;
    if (batch.summing)
        work.result = batch.resident ? (uint64_t *)batch.resident
                                     : qcu_await_sums(device, batch.columns * QCU_MAX_KERNEL_SUMS);
    qcu_launch_blocks(device, kernel, arguments, work, batch.pairing);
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
