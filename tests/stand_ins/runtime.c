#include "runtime.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Definitions leave out what they do not use, and name the rest in their own way. */
/* NOLINTBEGIN(misc-unused-parameters,readability-inconsistent-declaration-parameter-name) */
/* NOLINTBEGIN(readability-non-const-parameter) */
#pragma GCC diagnostic ignored "-Wunused-parameter"

runtime_books runtime = {.driver_version = CUDART_VERSION, .default_stream = {{0}, {.gpu = 1}}};

struct CUevent_st {
    int gpu;
};

typedef struct block {
    struct block *next;
    char *start;
    size_t bytes;
    enum cudaMemoryType type;
    int gpu;
} block;

typedef struct unread_copy {
    struct unread_copy *next;
    const void *from;
    size_t bytes;
    char queued[]; /* what `from` held at the call */
} unread_copy;

static block *blocks, *mailboxes;
static unread_copy *unread;
static cudaError_t last_error;

static cudaError_t outcome(cudaError_t code) {
    return code == cudaSuccess ? code : (last_error = code);
}

/* Most calls make a context on the current GPU. */
static cudaError_t on_current_gpu(const char *call) {
    runtime.has_context[runtime.current] = true;
    return outcome(runtime.refused && !strcmp(runtime.refused, call) ? runtime.refusal
                                                                     : cudaSuccess);
}
#define DONE on_current_gpu(__func__)

static cudaStream_t resolved(cudaStream_t stream) {
    return stream ? stream : &runtime.default_stream[runtime.current];
}

static cudaError_t queue(cudaStream_t stream) {
    stream = resolved(stream);
    stream->busy = true;
    stream->spoilt |= stream->captured;
    return stream->gpu == runtime.current ? DONE : outcome(cudaErrorInvalidResourceHandle);
}

cudaError_t cudaGetLastError(void) {
    const cudaError_t code = last_error;
    last_error = cudaSuccess;
    return code;
}

const char *cudaGetErrorString(cudaError_t code) { return "the stand-in refuses"; }

/* GPUs */

static cudaError_t give(int *answer, int value) {
    *answer = value;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count) { return give(count, GPUS); }
cudaError_t cudaGetDevice(int *gpu) { return give(gpu, runtime.current); }
cudaError_t cudaDriverGetVersion(int *version) { return give(version, runtime.driver_version); }

cudaError_t cudaSetDevice(int gpu) {
    runtime.current = gpu;
    return DONE;
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int gpu) {
    *properties = (struct cudaDeviceProp){.name = "stand-in", .major = 8, .multiProcessorCount = 4};
    return cudaSuccess;
}

static int get_context_state(int gpu, unsigned *flags, int *active) {
    return (int)give(active, runtime.has_context[gpu]);
}

#if CUDART_VERSION < 12050
cudaError_t cudaGetDriverEntryPoint(const char *name, void **function,
#else
cudaError_t cudaGetDriverEntryPointByVersion(const char *name, void **function, unsigned version,
#endif
                                    unsigned long long flags,
                                    enum cudaDriverEntryPointQueryResult *found) {
    int (*const known)(int, unsigned *, int *) =
        strcmp(name, "cuDevicePrimaryCtxGetState") == 0 ? get_context_state : NULL;
    memcpy(function, &known, sizeof known);
    return DONE;
}

/* Memory */

static void add_block(block **list, void *start, size_t bytes, enum cudaMemoryType type) {
    block *added = malloc(sizeof *added);
    *added = (block){*list, start, bytes, type, runtime.current};
    *list = added;
}

static cudaError_t allocate(void **memory, size_t bytes, enum cudaMemoryType type) {
    *memory = memset(aligned_alloc(256, (bytes + 255) / 256 * 256), 0, bytes);
    add_block(&blocks, *memory, bytes, type);
    return DONE;
}

cudaError_t cudaMalloc(void **memory, size_t bytes) {
    return allocate(memory, bytes, cudaMemoryTypeDevice);
}

/* Sums arrive in pinned memory. */
cudaError_t cudaMallocHost(void **memory, size_t bytes) {
    const cudaError_t code = allocate(memory, bytes, cudaMemoryTypeHost);
    add_block(&mailboxes, *memory, bytes, cudaMemoryTypeHost);
    return code;
}

/* Nothing is given back, so that a late read finds what the host left there. */
cudaError_t cudaFree(void *memory) { return DONE; }
cudaError_t cudaFreeHost(void *memory) { return DONE; }

cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *place, const void *memory) {
    const block *b = blocks;
    while (b && (uintptr_t)memory - (uintptr_t)b->start >= b->bytes)
        b = b->next;
    *place = (struct cudaPointerAttributes){.type = b ? b->type : cudaMemoryTypeUnregistered,
                                            .device = b ? b->gpu : cudaInvalidDeviceId};
    return DONE;
}

cudaError_t cudaMemsetAsync(void *memory, int value, size_t bytes, cudaStream_t stream) {
    memset(memory, value, bytes);
    return queue(stream);
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind,
                            cudaStream_t stream) {
    struct cudaPointerAttributes source;
    cudaPointerGetAttributes(&source, from);
    if (source.type != cudaMemoryTypeDevice) {
        unread_copy *copy = malloc(sizeof *copy + bytes);
        *copy = (unread_copy){unread, from, bytes};
        memcpy(copy->queued, from, bytes);
        unread = copy;
        ++runtime.unread_copies;
    }
    memcpy(to, from, bytes);
    return queue(stream);
}

cudaError_t cudaIpcGetMemHandle(cudaIpcMemHandle_t *handle, void *memory) { return DONE; }
cudaError_t cudaIpcCloseMemHandle(void *memory) { return DONE; }

cudaError_t cudaIpcOpenMemHandle(void **memory, cudaIpcMemHandle_t handle, unsigned flags) {
    allocate(memory, 1, cudaMemoryTypeDevice);
    return DONE;
}

/* Streams and events */

cudaError_t cudaDeviceGetStreamPriorityRange(int *least, int *greatest) { return DONE; }
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
    return queue(stream);
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned flags, int priority) {
    *stream = calloc(1, sizeof **stream);
    (*stream)->gpu = runtime.current;
    return DONE;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    free(stream);
    return DONE;
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, enum cudaStreamCaptureStatus *status) {
    *status =
        resolved(stream)->captured ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
    return DONE;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    stream = resolved(stream);
    stream->busy = false;
    stream->spoilt |= stream->captured;
    ++runtime.waits;
    for (unread_copy *copy; (copy = unread); free(copy)) {
        runtime.torn_copies += memcmp(copy->queued, copy->from, copy->bytes) != 0;
        unread = copy->next;
    }
    runtime.unread_copies = 0;
    return stream->captured ? outcome(cudaErrorStreamCaptureUnsupported) : DONE;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags) {
    static struct CUevent_st events[GPUS] = {{0}, {1}};
    *event = &events[runtime.current];
    return DONE;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) { return DONE; }

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    return outcome(event ? cudaSuccess : cudaErrorInvalidResourceHandle);
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    return event->gpu == resolved(stream)->gpu ? queue(stream)
                                               : outcome(cudaErrorInvalidResourceHandle);
}

/* Kernels and graphs */

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attributes, const void *kernel) {
    return DONE;
}

cudaError_t cudaFuncSetAttribute(const void *kernel, enum cudaFuncAttribute attribute, int value) {
    return DONE;
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *kernel,
                                void **arguments) {
    for (const block *b = mailboxes; b; b = b->next)
        for (char *slot = b->start; slot < b->start + b->bytes; slot += sizeof(double))
            if (memcmp(slot, &(uint64_t){UINT64_MAX}, sizeof(double)) == 0)
                memcpy(slot, &(double){1}, sizeof(double));
    ++runtime.launches;
    return queue(config->stream);
}

static void *some_handle(void) { return &runtime; }

cudaError_t cudaGraphCreate(cudaGraph_t *graph, unsigned flags) {
    const cudaError_t code = DONE;
    if (code == cudaSuccess) {
        *graph = some_handle();
        ++runtime.graphs;
    }
    return code;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
    --runtime.graphs;
    return DONE;
}

cudaError_t cudaGraphConditionalHandleCreate(cudaGraphConditionalHandle *condition,
                                             cudaGraph_t graph, unsigned value, unsigned flags) {
    return runtime.driver_version < 12040 ? outcome(cudaErrorCallRequiresNewerDriver) : DONE;
}

#if CUDART_VERSION < 13000
#define cudaGraphAddNode cudaGraphAddNode_v2
#endif
cudaError_t cudaGraphAddNode(cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after,
                             const cudaGraphEdgeData *edges, size_t count,
                             struct cudaGraphNodeParams *params) {
    static cudaGraph_t body;
    body = some_handle();
    *node = some_handle();
    if (params->type == cudaGraphNodeTypeKernel)
        return on_current_gpu("a kernel node");
    params->conditional.phGraph_out = &body;
    return on_current_gpu("a loop node");
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *runnable, cudaGraph_t graph,
                                 unsigned long long flags) {
    const cudaError_t code = DONE;
    *runnable = code == cudaSuccess ? some_handle() : NULL;
    return code;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t runnable) { return DONE; }

/* A solver would start its loop again and again, if that left the scalars as they were. */
cudaError_t cudaGraphLaunch(cudaGraphExec_t runnable, cudaStream_t stream) {
    ++runtime.graph_launches;
    return outcome(cudaErrorLaunchFailure);
}

/* NOLINTEND(readability-non-const-parameter) */
/* NOLINTEND(misc-unused-parameters,readability-inconsistent-declaration-parameter-name) */

/* What nvcc's own code refers to, to register and launch an object's kernels. */
#define IGNORED(name, symbol)                                                                      \
    void *name(void) __asm__(symbol);                                                              \
    void *name(void) { return some_handle(); }

IGNORED(register_binary, "__cudaRegisterFatBinary")
IGNORED(end_binary, "__cudaRegisterFatBinaryEnd")
IGNORED(unregister_binary, "__cudaUnregisterFatBinary")
IGNORED(register_function, "__cudaRegisterFunction")
IGNORED(start_module, "__cudaInitModule")
IGNORED(pop_configuration, "__cudaPopCallConfiguration")
IGNORED(get_kernel, "__cudaGetKernel")
IGNORED(launch_kernel, "__cudaLaunchKernel")
IGNORED(launch_kernel_before_13, "cudaLaunchKernel")
