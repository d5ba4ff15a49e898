/* What ../peer.h describes, by CUDA IPC and page-locked memory. */
#ifndef QCU_BACKEND_CUDA_PEER_H
#define QCU_BACKEND_CUDA_PEER_H

#include "device.h"

typedef cudaIpcMemHandle_t qcu_peer_handle;

QCU_PRIVATE bool qcu_peer_export(qcu_peer_handle *handle, void *memory) {
    if (cudaIpcGetMemHandle(handle, memory) == cudaSuccess)
        return true;
    cudaGetLastError();
    return false;
}

QCU_PRIVATE void *qcu_peer_map(const qcu_peer_handle *handle) {
    void *mapped = NULL;
    if (cudaIpcOpenMemHandle(&mapped, *handle, cudaIpcMemLazyEnablePeerAccess) == cudaSuccess)
        return mapped;
    cudaGetLastError();
    return NULL;
}

QCU_PRIVATE void qcu_peer_unmap(void *mapped) { cudaIpcCloseMemHandle(mapped); }

QCU_PRIVATE void *qcu_pinned_allocate(qcu_device *device, size_t bytes) {
    void *memory = NULL;
    return qcu_cuda_ok(device, cudaMallocHost(&memory, bytes), "to pin host memory") ? memory
                                                                                     : NULL;
}

QCU_PRIVATE void qcu_pinned_free(void *memory) {
    if (memory)
        cudaFreeHost(memory);
}

#endif
