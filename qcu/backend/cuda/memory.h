/* A GPU's memory: allocation, who can reach a pointer, and copies in the order of the stream. */
#ifndef QCU_BACKEND_CUDA_MEMORY_H
#define QCU_BACKEND_CUDA_MEMORY_H

QCU_PRIVATE void *qcu_device_allocate(size_t bytes) {
    void *memory = NULL;
    return qcu_cuda_works(cudaMalloc(&memory, bytes)) ? memory : NULL;
}

QCU_PRIVATE void qcu_device_free(void *memory) { cudaFree(memory); }

QCU_PRIVATE cudaPointerAttributes qcu_locate_memory(const void *memory) {
    cudaPointerAttributes place;
    if (!qcu_cuda_works(cudaPointerGetAttributes(&place, memory)))
        place.type = cudaMemoryTypeUnregistered;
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

/* Only kernels can be recorded. */
QCU_PRIVATE bool qcu_stream_takes_work(qcu_device *device) {
    return QCU_ENSURE(device->error, !device->draft.graph, QCU_ERROR_UNSUPPORTED,
                      "a recorded loop cannot copy or clear memory");
}

QCU_PRIVATE void qcu_device_clear(qcu_device *device, void *memory, size_t bytes) {
    if (qcu_stream_takes_work(device))
        QCU_CUDA(device, "to clear memory",
                 cudaMemsetAsync(memory, 0, bytes, qcu_current_stream(device)));
}

/* `from` must stay as it is until the stream has been waited for. */
QCU_PRIVATE bool qcu_queue_copy(qcu_device *device, void *to, const void *from, size_t bytes) {
    return bytes && qcu_stream_takes_work(device) &&
           QCU_CUDA(
               device, "to copy",
               cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, qcu_current_stream(device)));
}

#include "pageable.h"

/* In stream order. On return the host may change or free `from`: CUDA can read host memory of any
 * kind later, so a copy from there is waited for. */
QCU_PRIVATE void qcu_device_copy(qcu_device *device, void *to, const void *from, size_t bytes) {
    if (!qcu_copy_pageable(device, to, from, bytes) && qcu_queue_copy(device, to, from, bytes) &&
        qcu_host_can_reach(from))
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

#endif
