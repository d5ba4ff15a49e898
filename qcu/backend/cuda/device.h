/* A context's GPU and streams. Work goes to the caller's stream; halos use a second one forked
 * from it. */
#ifndef QCU_BACKEND_CUDA_DEVICE_H
#define QCU_BACKEND_CUDA_DEVICE_H

#include "../system.h"

#include <cuda_runtime.h>

#if CUDART_VERSION < 12040
#error "qcu needs CUDA 12.4 or later"
#endif

/* The thread blocks per multiprocessor among which light items are shared out. */
enum { QCU_BLOCKS_PER_UNIT = 16 };

/* The nodes of a graph that a stream's next one follows. */
typedef struct qcu_tails {
    size_t count;
    cudaGraphNode_t nodes[2];
    bool chains; /* there is one, and it is a kernel */
} qcu_tails;

/* Where work goes now: into a graph that is being recorded, or without one into the streams. */
typedef struct qcu_draft {
    cudaGraph_t graph;
    qcu_tails tails[2];
    cudaGraphNode_t forked_at;
    bool unsettled; /* other ranks may still be reading their last halo */
} qcu_draft;

/* The threads that copy ordinary host memory; more do not make the bus faster. */
enum { QCU_MOST_COPIERS = 12 };

typedef struct qcu_pinned_buffer {
    void *data;
    cudaEvent_t moved; /* it has crossed the bus */
} qcu_pinned_buffer;

typedef struct qcu_device {
    qcu_error *error;
    char name[256];
    int index, callers_index, threads, pending, multiprocessors, most_block_bytes, driver_version;
    bool open, chained, halved;
    bool captured; /* this call found the stream under capture, and must leave it alone */
    qcu_stream_role stream;
    cudaStream_t streams[2];
    cudaEvent_t event;
    qcu_draft draft;
    qcu_peers peers;
    uint64_t *partial; /* `slots` for each stream, then the sums of a half */
    size_t slots;
    volatile uint64_t *mailbox; /* host memory, where sums arrive without a driver call */
    int copiers;
    qcu_pinned_buffer pinned[2 * QCU_MOST_COPIERS]; /* their buffers, from their first copy on */
} qcu_device;

QCU_PRIVATE cudaStream_t qcu_current_stream(const qcu_device *device) {
    return device->streams[device->stream];
}

/* A failure that is dealt with must not reach the host code as its last error. */
QCU_PRIVATE bool qcu_cuda_works(cudaError_t code) {
    if (code != cudaSuccess)
        cudaGetLastError();
    return code == cudaSuccess;
}

QCU_PRIVATE bool qcu_cuda_ok(qcu_device *device, cudaError_t code, const char *action) {
    return QCU_ENSURE(device->error, qcu_cuda_works(code),
                      code == cudaErrorMemoryAllocation ? QCU_ERROR_MEMORY : QCU_ERROR_DEVICE,
                      "CUDA failed %s: %s", action, cudaGetErrorString(code));
}

/* Makes the call unless something has failed. True if nothing has, afterwards. */
#define QCU_CUDA(device, action, call)                                                             \
    ((device)->error->status == QCU_OK ? qcu_cuda_ok(device, call, action) : qcu_false())

/* Whether this process has a CUDA context on the GPU. Only the driver can tell without making one.
 */
QCU_PRIVATE bool qcu_gpu_in_use(int index) {
    const char *const name = "cuDevicePrimaryCtxGetState";
    void *get_state = NULL;
    unsigned flags = 0;
    int active = 1;
#if CUDART_VERSION < 12050
    cudaGetDriverEntryPoint(name, &get_state, cudaEnableDefault, NULL);
#else
    cudaGetDriverEntryPointByVersion(name, &get_state, 12000, cudaEnableDefault, NULL);
#endif
    if (get_state)
        ((int (*)(int, unsigned *, int *))get_state)(index, &flags, &active);
    return active;
}

/* Makes the context's GPU current, and gives the former one for qcu_restore_gpu. Pairs nest. */
QCU_PRIVATE int qcu_select_gpu(qcu_device *device) {
    int former = device->index;
    if (device->open && cudaGetDevice(&former) == cudaSuccess && former != device->index)
        qcu_cuda_ok(device, cudaSetDevice(device->index), "to select the GPU");
    return former;
}

/* A thread that has never chosen a GPU has GPU 0. Going back there would make a CUDA context of
 * half a gigabyte for each rank of the node, so a GPU that is not in use is not restored. */
QCU_PRIVATE void qcu_restore_gpu(const qcu_device *device, int former) {
    if (former != device->index && qcu_gpu_in_use(former))
        qcu_cuda_works(cudaSetDevice(former));
}

/* The default stream is barred too while a stream that it waits for is under capture. */
QCU_PRIVATE bool qcu_check_no_capture(qcu_device *device, cudaStream_t stream) {
    cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
    const cudaError_t code = cudaStreamIsCapturing(stream, &status);
    device->captured = qcu_cuda_works(code) ? status != cudaStreamCaptureStatusNone
                                            : code == cudaErrorStreamCaptureImplicit;
    return QCU_ENSURE(device->error, !device->captured, QCU_ERROR_UNSUPPORTED,
                      "the stream is being captured into a CUDA graph, but qcu's calls wait for "
                      "their stream and cannot be captured");
}

/* Begins an outermost public call. */
QCU_PRIVATE void qcu_device_enter(qcu_device *device) {
    device->callers_index = qcu_select_gpu(device);
    if (device->error->status == QCU_OK)
        qcu_check_no_capture(device, qcu_current_stream(device));
}

QCU_PRIVATE void qcu_device_leave(qcu_device *device) {
    device->captured = false;
    if (device->open)
        qcu_restore_gpu(device, device->callers_index);
}

QCU_PRIVATE void qcu_device_wait(qcu_device *device) {
    if (!device->captured)
        qcu_cuda_ok(device, cudaStreamSynchronize(qcu_current_stream(device)),
                    "while running kernels");
}

/* An event can be recorded only on a stream of its own GPU. */
QCU_PRIVATE bool qcu_check_stream_gpu(qcu_device *device, cudaStream_t stream) {
    const cudaError_t code = cudaEventRecord(device->event, stream);
    if (code == cudaErrorInvalidResourceHandle)
        qcu_record_failure(device->error, QCU_ERROR_ARGUMENT,
                           "stream is not one of GPU %d, which the context uses; name the stream's "
                           "GPU with use_device and device",
                           device->index);
    return qcu_cuda_ok(device, code, "to use the stream");
}

QCU_PRIVATE bool qcu_device_set_stream(qcu_device *device, const void *stream) {
    if (device->captured || !qcu_check_no_capture(device, (cudaStream_t)stream) ||
        !qcu_check_stream_gpu(device, (cudaStream_t)stream))
        return false;
    qcu_device_wait(device);
    device->streams[QCU_MAIN_STREAM] = (cudaStream_t)stream;
    return device->error->status == QCU_OK;
}

QCU_PRIVATE bool qcu_choose_gpu(qcu_device *device, const qcu_device_choice *choice) {
    int count = 0;
    const cudaError_t code = cudaGetDeviceCount(&count);
    if (!QCU_ENSURE(device->error, qcu_cuda_works(code) && count > 0, QCU_ERROR_DEVICE,
                    "this is a CUDA build, but there is no usable GPU (%s); compile the "
                    "implementation file with a C compiler to run on the CPU",
                    cudaGetErrorString(code)) ||
        !QCU_CUDA(device, "to name the current GPU", cudaGetDevice(&device->index)))
        return false;
    if (choice->named)
        device->index = choice->index;
    else if (choice->node_ranks > 1)
        device->index = choice->node_rank % count;
    return QCU_ENSURE(device->error, device->index >= 0 && device->index < count,
                      QCU_ERROR_ARGUMENT, "device is %d, but this node has GPUs 0 to %d",
                      device->index, count - 1);
}

/* Never run. It asks of the driver the most that any kernel does. */
static __global__ void qcu_probe_kernel(cudaGraphConditionalHandle condition) {
#ifdef QCU_WITHOUT_SOLVERS
    (void)condition;
#else
    cudaGraphSetConditional(condition, 0);
#endif
}

QCU_PRIVATE bool qcu_check_kernels_load(qcu_device *device, const cudaDeviceProp *gpu) {
    cudaFuncAttributes attributes;
    const cudaError_t code = cudaFuncGetAttributes(&attributes, (const void *)qcu_probe_kernel);
    if (code != cudaSuccess && code != cudaErrorMemoryAllocation)
        qcu_record_failure(device->error, QCU_ERROR_DEVICE,
                           "the kernels do not load (%s). They need a build for this GPU, nvcc "
                           "-arch=sm_%d%d, and driver 550 (CUDA 12.4) or later; this driver is "
                           "for CUDA %d.%d",
                           cudaGetErrorString(code), gpu->major, gpu->minor,
                           device->driver_version / 1000, device->driver_version % 1000 / 10);
    return qcu_cuda_ok(device, code, "to load the kernels");
}

/* Begins a call, as qcu_device_enter does. */
QCU_PRIVATE bool qcu_device_open(qcu_device *device, const qcu_device_choice *choice,
                                 int64_t sites) {
    if (!qcu_choose_gpu(device, choice))
        return false;
    device->open = true;
    device->streams[QCU_MAIN_STREAM] = (cudaStream_t)choice->stream;
    qcu_device_enter(device);
    cudaDeviceProp properties;
    if (!QCU_CUDA(device, "to query the GPU", cudaGetDeviceProperties(&properties, device->index)))
        return false;
    snprintf(device->name, sizeof device->name, "%s", properties.name);
    device->multiprocessors = properties.multiProcessorCount;
    device->most_block_bytes = (int)properties.sharedMemPerBlockOptin;
    device->chained = QCU_CHAINED;
    device->copiers = choice->threads ? choice->threads : qcu_count_cores() / choice->core_sharers;
    device->copiers = device->copiers < QCU_MOST_COPIERS ? device->copiers : QCU_MOST_COPIERS;
    memcpy(device->peers.gpu, &properties.uuid, sizeof device->peers.gpu);
    device->slots =
        QCU_MAX_KERNEL_SUMS *
        ((size_t)qcu_partial_slots((unsigned)(sites / QCU_THREADS + 512)) * QCU_MAX_BATCH +
         qcu_partial_slots(QCU_BLOCKS_PER_UNIT * (unsigned)device->multiprocessors));
    const size_t bytes = sizeof(uint64_t) * (2 * device->slots + QCU_MAX_PENDING_SUMS);
    const char *const action = "to set up";
    int least = 0, greatest = 0;
    QCU_CUDA(device, action, cudaDriverGetVersion(&device->driver_version));
    QCU_CUDA(device, action, cudaDeviceGetStreamPriorityRange(&least, &greatest));
    QCU_CUDA(device, action,
             cudaStreamCreateWithPriority(&device->streams[QCU_HALO_STREAM], cudaStreamNonBlocking,
                                          greatest));
    return QCU_CUDA(device, action,
                    cudaEventCreateWithFlags(&device->event, cudaEventDisableTiming)) &&
           qcu_check_stream_gpu(device, qcu_current_stream(device)) &&
           qcu_check_kernels_load(device, &properties) &&
           QCU_CUDA(device, action, cudaMalloc(&device->partial, bytes)) &&
           QCU_CUDA(device, action,
                    cudaMemsetAsync(device->partial, 0xFF, bytes, qcu_current_stream(device))) &&
           QCU_CUDA(
               device, action,
               cudaMallocHost((void **)&device->mailbox, sizeof(double) * QCU_MAX_PENDING_SUMS));
}

QCU_PRIVATE void qcu_device_close(qcu_device *device) {
    for (int i = 0; i < 2 * QCU_MOST_COPIERS && device->pinned[i].data; ++i) {
        cudaFreeHost(device->pinned[i].data);
        if (device->pinned[i].moved)
            cudaEventDestroy(device->pinned[i].moved);
    }
    if (device->partial)
        cudaFree(device->partial);
    if (device->mailbox)
        cudaFreeHost((void *)device->mailbox);
    if (device->streams[QCU_HALO_STREAM])
        cudaStreamDestroy(device->streams[QCU_HALO_STREAM]);
    if (device->event)
        cudaEventDestroy(device->event);
}

QCU_PRIVATE void qcu_stream_follows(qcu_device *device, qcu_stream_role stream) {
    const char *const action = "to order its streams";
    if (device->draft.graph) {
        /* The halo stream starts from the main one's tails, and holds a kernel when it is joined.
         */
        qcu_tails *own = &device->draft.tails[stream], *other = &device->draft.tails[1 - stream];
        if (stream == QCU_HALO_STREAM || own->nodes[0] == device->draft.forked_at) {
            *own = *other;
            device->draft.forked_at = own->nodes[0];
        } else {
            own->nodes[own->count++] = other->nodes[0];
            own->chains = false;
        }
        return;
    }
    qcu_cuda_ok(device, cudaEventRecord(device->event, device->streams[1 - stream]), action);
    qcu_cuda_ok(device, cudaStreamWaitEvent(device->streams[stream], device->event, 0), action);
}

#endif
