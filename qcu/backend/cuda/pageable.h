/* Large copies between the GPU and ordinary host memory, at the speed of the bus.
 *
 * The GPU reaches only pinned memory, and one core moves data into that at a fifth of the bus's
 * speed. So several threads, which last for one copy, each take the next free chunk. Each has two
 * pinned buffers: it fills or empties one while the other is on the bus. */
#ifndef QCU_BACKEND_CUDA_PAGEABLE_H
#define QCU_BACKEND_CUDA_PAGEABLE_H

#include <pthread.h>

enum { QCU_CHUNK_BYTES = 2 << 20, QCU_FEWEST_COPIERS = 3 };

typedef struct qcu_copier {
    const qcu_device *device;
    const qcu_pinned_buffer *buffers; /* two */
    char *to;
    const char *from;
    size_t bytes, *taken; /* the second is shared by the threads */
    bool upwards;
    cudaError_t code; /* the first failure */
} qcu_copier;

QCU_PRIVATE bool qcu_copier_ok(qcu_copier *c, cudaError_t code) {
    c->code = c->code == cudaSuccess ? code : c->code;
    return qcu_cuda_works(c->code);
}

/* Where its next chunk starts; `bytes` or more if none is left, or it has failed. */
QCU_PRIVATE size_t qcu_take_chunk(const qcu_copier *c) {
    return c->code == cudaSuccess ? __atomic_fetch_add(c->taken, QCU_CHUNK_BYTES, __ATOMIC_RELAXED)
                                  : c->bytes;
}

QCU_PRIVATE size_t qcu_chunk_bytes(const qcu_copier *c, size_t at) {
    return c->bytes - at < QCU_CHUNK_BYTES ? c->bytes - at : (size_t)QCU_CHUNK_BYTES;
}

/* Queues the chunk at `at` between buffer k and the GPU. */
QCU_PRIVATE void qcu_queue_chunk(qcu_copier *c, size_t at, int k) {
    const cudaStream_t stream = c->device->streams[QCU_HALO_STREAM];
    qcu_copier_ok(c, cudaMemcpyAsync(c->upwards ? c->to + at : c->buffers[k].data,
                                     c->upwards ? c->buffers[k].data : c->from + at,
                                     qcu_chunk_bytes(c, at), cudaMemcpyDefault, stream));
    qcu_copier_ok(c, cudaEventRecord(c->buffers[k].moved, stream));
}

/* Into cleared memory. Most sources are zero on most time slices, and zeros need not travel. */
QCU_PRIVATE void qcu_copy_upwards(qcu_copier *c) {
    int sent = 0;
    for (size_t at = qcu_take_chunk(c); at < c->bytes; at = qcu_take_chunk(c)) {
        const char *from = c->from + at;
        if (from[0] == 0 && memcmp(from, from + 1, qcu_chunk_bytes(c, at) - 1) == 0)
            continue;
        if (sent >= 2)
            qcu_copier_ok(c, cudaEventSynchronize(c->buffers[sent % 2].moved));
        memcpy(c->buffers[sent % 2].data, from, qcu_chunk_bytes(c, at));
        qcu_queue_chunk(c, at, sent++ % 2);
    }
}

QCU_PRIVATE void qcu_copy_downwards(qcu_copier *c) {
    size_t queued = c->bytes;
    int k = 0;
    do {
        const size_t at = queued;
        queued = qcu_take_chunk(c);
        if (queued < c->bytes)
            qcu_queue_chunk(c, queued, k ^ 1);
        if (at < c->bytes && qcu_copier_ok(c, cudaEventSynchronize(c->buffers[k].moved)))
            memcpy(c->to + at, c->buffers[k].data, qcu_chunk_bytes(c, at));
        k ^= 1;
    } while (queued < c->bytes);
}

QCU_PRIVATE void *qcu_run_copier(void *self) {
    qcu_copier *c = (qcu_copier *)self;
    if (qcu_copier_ok(c, cudaSetDevice(c->device->index)))
        (c->upwards ? qcu_copy_upwards : qcu_copy_downwards)(c);
    return NULL;
}

/* False if there is no pinned memory for them. */
QCU_PRIVATE bool qcu_equip_copiers(qcu_device *device, int count) {
    bool ok = true;
    for (int n = 0; ok && n < 2 * count; ++n) {
        qcu_pinned_buffer *b = &device->pinned[n];
        ok = (b->data || qcu_cuda_works(cudaMallocHost(&b->data, QCU_CHUNK_BYTES))) &&
             (b->moved ||
              qcu_cuda_works(cudaEventCreateWithFlags(&b->moved, cudaEventDisableTiming)));
    }
    return ok;
}

/* In stream order, and complete on return. False if the copy is not of this kind, or too small. */
QCU_PRIVATE bool qcu_copy_pageable(qcu_device *device, void *to, const void *from, size_t bytes) {
    const size_t worthwhile = bytes / QCU_CHUNK_BYTES / 2;
    const int count = worthwhile < (size_t)device->copiers ? (int)worthwhile : device->copiers;
    if (count < QCU_FEWEST_COPIERS || device->draft.graph || device->error->status != QCU_OK)
        return false;
    const cudaMemoryType source = qcu_locate_memory(from).type, target = qcu_locate_memory(to).type;
    const bool upwards = source == cudaMemoryTypeUnregistered && target == cudaMemoryTypeDevice;
    if (!upwards && (source != cudaMemoryTypeDevice || target != cudaMemoryTypeUnregistered))
        return false;
    if (!qcu_equip_copiers(device, count))
        return false;
    if (upwards)
        qcu_device_clear(device, to, bytes);
    qcu_device_wait(device);
    qcu_copier copiers[QCU_MOST_COPIERS] = QCU_ZEROED;
    size_t taken = 0;
    pthread_t threads[QCU_MOST_COPIERS];
    bool started[QCU_MOST_COPIERS] = QCU_ZEROED;
    for (int i = count - 1; i >= 0; --i) {
        qcu_copier *c = &copiers[i];
        c->device = device;
        c->to = (char *)to;
        c->from = (const char *)from;
        c->buffers = device->pinned + (ptrdiff_t)2 * i;
        c->bytes = bytes;
        c->taken = &taken;
        c->upwards = upwards;
        started[i] = i > 0 && pthread_create(&threads[i], NULL, qcu_run_copier, c) == 0;
        if (!started[i])
            qcu_run_copier(c);
    }
    for (int i = 0; i < count; ++i) {
        if (started[i])
            pthread_join(threads[i], NULL);
        qcu_cuda_ok(device, copiers[i].code, "to copy");
    }
    qcu_cuda_ok(device, cudaStreamSynchronize(device->streams[QCU_HALO_STREAM]), "to copy");
    return true;
}

#endif
