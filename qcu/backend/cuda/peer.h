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

/* What the other ranks write to one rank. None can be more than a meeting ahead of another. */
typedef struct qcu_board {
    uint64_t meetings[QCU_MAX_PEERS];                     /* that each rank has come to */
    double sums[QCU_MAX_PEERS][2][QCU_MAX_RESIDENT_SUMS]; /* by rank, and by meeting in turn */
} qcu_board;

QCU_PRIVATE size_t qcu_board_bytes(int ranks) {
    return offsetof(qcu_board, sums) + sizeof(double[2][QCU_MAX_RESIDENT_SUMS]) * (size_t)ranks;
}

typedef struct qcu_meeting {
    qcu_peers peers;
    double *sums;
    int count;
    bool failed;
} qcu_meeting;

/* A rank that has not come after this long has lost its GPU. The wait then fails on this one. */
#define QCU_MEETING_NANOSECONDS 300e9

QCU_DEVICE uint64_t qcu_nanoseconds(void) {
    uint64_t now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

/* One thread block. It admits no successor, which would take the room of a rank that shares the
 * GPU. */
QCU_KERNEL(qcu_meeting_kernel, qcu_meeting) {
    qcu_await_predecessor();
    const qcu_meeting *m = QCU_EARLY_ARGUMENTS(qcu_meeting);
    const int rank = m->peers.rank, ranks = m->peers.count, other = min(QCU_THREAD, ranks - 1);
    volatile qcu_board *own = m->peers.boards[rank];
    const uint64_t meeting = own->meetings[rank] + 1, start = qcu_nanoseconds();
    const int turn = (int)(meeting % 2);
    for (int k = QCU_THREAD; k < m->count; k += QCU_THREADS)
        for (int to = 0; to < ranks; ++to)
            m->peers.boards[to]->sums[rank][turn][k] = m->failed ? (double)NAN : m->sums[k];
    __syncthreads();
    if (QCU_THREAD < QCU_WARP) {
        __threadfence_system();
        if (QCU_THREAD < ranks)
            ((volatile qcu_board *)m->peers.boards[other])->meetings[rank] = meeting;
        while (qcu_vote_any(own->meetings[other] < meeting))
            if (qcu_nanoseconds() - start > (uint64_t)QCU_MEETING_NANOSECONDS)
                __trap();
        __threadfence_system();
    }
    __syncthreads();
    for (int k = QCU_THREAD; k < m->count && !m->failed; k += QCU_THREADS) {
        double sum = 0;
        for (int from = 0; from < ranks; ++from)
            sum += own->sums[from][turn][k];
        m->sums[k] = sum;
    }
}

/* Unlike other launches it also runs after a failure, since the other ranks wait for it. */
QCU_PRIVATE void qcu_meet(qcu_device *device, double *sums, int count) {
    const qcu_meeting meeting = {device->peers, sums, count, device->error->status != QCU_OK};
    const qcu_work none = QCU_ZEROED;
    qcu_start_kernel(device, QCU_KERNEL_CALL(qcu_meeting_kernel, &meeting), none, 1, QCU_THREADS,
                     0);
    device->draft.unsettled = false;
}

QCU_PRIVATE void qcu_announce_halos(qcu_device *device) {
    qcu_meet(device, NULL, 0);
    device->draft.unsettled = true;
}

/* Halo buffers are used in turn, but a recording fixes each exchange's turn. So wherever the next
 * exchange may not be the one that was recorded next, all ranks must have read their last halos.
 * In a solver's loop a sum has seen to that. */
QCU_PRIVATE void qcu_settle(qcu_device *device) {
    if (device->draft.unsettled)
        qcu_meet(device, NULL, 0);
}

#endif
