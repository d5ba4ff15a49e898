/* What ../peer.h describes, by CUDA IPC and page-locked memory. */
#ifndef QCU_BACKEND_CUDA_PEER_H
#define QCU_BACKEND_CUDA_PEER_H

typedef cudaIpcMemHandle_t qcu_peer_handle;

#define qcu_peer_export(handle, memory) qcu_cuda_works(cudaIpcGetMemHandle(handle, memory))
#define qcu_peer_unmap cudaIpcCloseMemHandle
#define qcu_pinned_free cudaFreeHost

QCU_PRIVATE void *qcu_peer_map(const qcu_peer_handle *handle) {
    void *mapped = NULL;
    const cudaError_t code = cudaIpcOpenMemHandle(&mapped, *handle, cudaIpcMemLazyEnablePeerAccess);
    return qcu_cuda_works(code) ? mapped : NULL;
}

QCU_PRIVATE void *qcu_pinned_allocate(qcu_device *device, size_t bytes) {
    void *memory = NULL;
    return QCU_CUDA(device, "to pin host memory", cudaMallocHost(&memory, bytes)) ? memory : NULL;
}

#endif
