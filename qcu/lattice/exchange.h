/* One halo exchange. The caller goes through
 *
 *     qcu_exchange_begin     then launches kernels that fill the outboxes,
 *     qcu_exchange_send      then kernels that need no halo,
 *     qcu_exchange_receive   then kernels that read the inboxes,
 *     qcu_exchange_end.
 *
 * On the GPU the middle kernels run on the main stream, beside the others. */
#ifndef QCU_LATTICE_EXCHANGE_H
#define QCU_LATTICE_EXCHANGE_H

#include "halo_buffers.h"

typedef struct qcu_halo_buffers {
    void *in[QCU_HOPS], *out[QCU_HOPS];
} qcu_halo_buffers;

QCU_PRIVATE size_t qcu_inbox_offset(const qcu_halos *halos, int hop) {
    return halos->offset[hop] + (halos->turn[hop / 2] ? halos->set_bytes : 0);
}

QCU_PRIVATE size_t qcu_outbox_offset(const qcu_halos *halos, int hop) {
    return halos->offset[hop] + 2 * halos->set_bytes;
}

#ifdef QCU_MPI

/* Over IPC the data are already there, and an empty message says so. */
QCU_PRIVATE void qcu_post_messages(qcu_halos *halos, bool sending) {
    for (int hop = 0; hop < QCU_HOPS; ++hop) {
        const int side = sending ? hop ^ 1 : hop, rank = halos->grid->neighbour[side];
        const qcu_path path = halos->path[side];
        if (!(halos->bytes[hop] || halos->bytes[hop ^ 1]) || path == QCU_PATH_SELF)
            continue;
        char *box = (path == QCU_PATH_MPI ? (char *)halos->memory.data : halos->pinned);
        box = path == QCU_PATH_IPC
                  ? NULL
                  : box + (sending ? qcu_outbox_offset(halos, hop) : qcu_inbox_offset(halos, hop));
        const int bytes = box ? (int)halos->bytes[hop] : 0;
        MPI_Request *request = &halos->requests[halos->request_count++];
        qcu_mpi_ok(halos->comm,
                   sending ? MPI_Isend(box, bytes, MPI_BYTE, rank, hop, halos->comm->all, request)
                           : MPI_Irecv(box, bytes, MPI_BYTE, rank, hop, halos->comm->all, request),
                   "to exchange a halo");
    }
}

QCU_PRIVATE void qcu_finish_messages(qcu_halos *halos) {
    if (halos->request_count == 0)
        return;
    if (QCU_ON_CUDA) {
        qcu_device_wait(halos->device);
        qcu_post_messages(halos, true);
    }
    qcu_mpi_ok(halos->comm, MPI_Waitall(halos->request_count, halos->requests, MPI_STATUSES_IGNORE),
               "to exchange a halo");
    halos->request_count = 0;
}

#else
QCU_PRIVATE void qcu_post_messages(qcu_halos *halos, bool sending) { (void)halos, (void)sending; }
QCU_PRIVATE void qcu_finish_messages(qcu_halos *halos) { (void)halos; }
#endif

QCU_PRIVATE qcu_halo_buffers qcu_exchange_open(qcu_halos *halos, const size_t bytes[QCU_HOPS]) {
    qcu_halo_buffers boxes = QCU_ZEROED;
    char *const memory = (char *)halos->memory.data;
    memcpy(halos->bytes, bytes, sizeof halos->bytes);
    for (int hop = 0; hop < QCU_HOPS; hop += 2)
        halos->turn[hop / 2] ^= bytes[hop] || bytes[hop + 1];
    for (int hop = 0; hop < QCU_HOPS; ++hop)
        if (bytes[hop]) {
            char *const remote = halos->remote[hop ^ 1];
            boxes.in[hop] = memory + qcu_inbox_offset(halos, hop);
            boxes.out[hop] = remote ? remote + qcu_inbox_offset(halos, hop)
                                    : memory + qcu_outbox_offset(halos, hop);
        }
    halos->arrived = false;
    qcu_post_messages(halos, false);
    qcu_device_fork(halos->device);
    qcu_device_use_side(halos->device, true);
    return boxes;
}

QCU_PRIVATE qcu_halo_buffers qcu_exchange_begin(qcu_halos *halos, const size_t bytes[4]) {
    size_t by_hop[QCU_HOPS];
    for (int hop = 0; hop < QCU_HOPS; ++hop)
        by_hop[hop] = bytes[hop / 2];
    return qcu_exchange_open(halos, by_hop);
}

QCU_PRIVATE void qcu_exchange_receive(qcu_halos *halos) {
    qcu_device_use_side(halos->device, true);
    if (halos->arrived)
        return;
    qcu_finish_messages(halos);
    for (int hop = 0; hop < QCU_HOPS; ++hop)
        if (halos->path[hop] == QCU_PATH_HOST) {
            const size_t at = qcu_inbox_offset(halos, hop);
            qcu_queue_copy(halos->device, (char *)halos->memory.data + at, halos->pinned + at,
                           halos->bytes[hop]);
        }
    halos->arrived = true;
}

QCU_PRIVATE void qcu_exchange_send(qcu_halos *halos) {
    for (int hop = 0; hop < QCU_HOPS; ++hop)
        if (halos->path[hop ^ 1] == QCU_PATH_HOST) {
            const size_t at = qcu_outbox_offset(halos, hop);
            qcu_queue_copy(halos->device, halos->pinned + at, (char *)halos->memory.data + at,
                           halos->bytes[hop]);
        }
    if (!QCU_ON_CUDA)
        qcu_post_messages(halos, true);
    if (halos->blocking) {
        qcu_exchange_receive(halos);
        qcu_device_wait(halos->device);
    }
    qcu_device_use_side(halos->device, false);
}

QCU_PRIVATE void qcu_exchange_end(qcu_halos *halos) {
    qcu_device_join(halos->device);
    qcu_device_use_side(halos->device, false);
}

#endif
