/* The steps of one halo exchange, which only qcu_halo_run takes: begin, send, receive, end.
 *
 * Along an axis with a message one way, an empty one goes the other way, so that neither rank runs
 * more than an exchange ahead. */
#ifndef QCU_LATTICE_EXCHANGE_H
#define QCU_LATTICE_EXCHANGE_H

#include "halo_buffers.h"

typedef struct qcu_halo_buffers {
    void *in[QCU_HOPS], *out[QCU_HOPS];
} qcu_halo_buffers;

QCU_PRIVATE size_t qcu_incoming_offset(const qcu_halos *halos, int hop) {
    return halos->offset[hop] + (halos->turn[hop / 2] ? halos->set_bytes : 0);
}

QCU_PRIVATE size_t qcu_outgoing_offset(const qcu_halos *halos, int hop) {
    return halos->offset[hop] + 2 * halos->set_bytes;
}

typedef enum qcu_way { QCU_INCOMING, QCU_OUTGOING } qcu_way;

/* Over IPC the data are already there, and an empty message says so. */
QCU_PRIVATE void qcu_post_messages(qcu_halos *halos, qcu_way way) {
    for (int hop = 0; hop < QCU_HOPS; ++hop) {
        const int towards = way == QCU_OUTGOING ? hop ^ 1 : hop,
                  rank = halos->grid->neighbour[towards];
        const qcu_path path = halos->path[towards];
        if (!(halos->bytes[hop] || halos->bytes[hop ^ 1]) || path == QCU_PATH_SELF)
            continue;
        char *memory = path == QCU_PATH_HOST ? halos->pinned : (char *)halos->memory.data;
        const size_t bytes = path == QCU_PATH_IPC ? 0 : halos->bytes[hop];
        if (way == QCU_OUTGOING)
            qcu_comm_post_send(halos->comm, &halos->messages,
                               bytes ? memory + qcu_outgoing_offset(halos, hop) : NULL, bytes, rank,
                               hop);
        else
            qcu_comm_post_receive(halos->comm, &halos->messages,
                                  bytes ? memory + qcu_incoming_offset(halos, hop) : NULL, bytes,
                                  rank, hop);
    }
}

/* Where launches only enqueue, nothing could be sent before the packing kernels had ended. */
QCU_PRIVATE void qcu_complete_messages(qcu_halos *halos) {
    if (halos->messages.count == 0)
        return;
    if (QCU_STREAMS) {
        qcu_device_wait(halos->device);
        qcu_post_messages(halos, QCU_OUTGOING);
    }
    qcu_comm_wait(halos->comm, &halos->messages);
}

QCU_PRIVATE qcu_halo_buffers qcu_exchange_begin(qcu_halos *halos, const size_t bytes[QCU_HOPS]) {
    qcu_halo_buffers buffers = QCU_ZEROED;
    char *const memory = (char *)halos->memory.data;
    memcpy(halos->bytes, bytes, sizeof halos->bytes);
    for (int hop = 0; hop < QCU_HOPS; hop += 2)
        halos->turn[hop / 2] ^= bytes[hop] || bytes[hop + 1];
    for (int hop = 0; hop < QCU_HOPS; ++hop)
        if (bytes[hop]) {
            char *const remote = halos->remote[hop ^ 1];
            buffers.in[hop] = memory + qcu_incoming_offset(halos, hop);
            buffers.out[hop] = remote ? remote + qcu_incoming_offset(halos, hop)
                                      : memory + qcu_outgoing_offset(halos, hop);
        }
    halos->arrived = false;
    qcu_post_messages(halos, QCU_INCOMING);
    qcu_device_fork(halos->device);
    qcu_device_use_stream(halos->device, QCU_HALO_STREAM);
    return buffers;
}

QCU_PRIVATE void qcu_exchange_receive(qcu_halos *halos) {
    qcu_device_use_stream(halos->device, QCU_HALO_STREAM);
    if (halos->arrived)
        return;
    qcu_complete_messages(halos);
    for (int hop = 0; hop < QCU_HOPS; ++hop)
        if (halos->path[hop] == QCU_PATH_HOST) {
            const size_t at = qcu_incoming_offset(halos, hop);
            qcu_queue_copy(halos->device, (char *)halos->memory.data + at, halos->pinned + at,
                           halos->bytes[hop]);
        }
    halos->arrived = true;
}

QCU_PRIVATE void qcu_exchange_send(qcu_halos *halos) {
    for (int hop = 0; hop < QCU_HOPS; ++hop)
        if (halos->path[hop ^ 1] == QCU_PATH_HOST) {
            const size_t at = qcu_outgoing_offset(halos, hop);
            qcu_queue_copy(halos->device, halos->pinned + at, (char *)halos->memory.data + at,
                           halos->bytes[hop]);
        }
    if (!QCU_STREAMS)
        qcu_post_messages(halos, QCU_OUTGOING);
    if (halos->blocking) {
        qcu_exchange_receive(halos);
        qcu_device_wait(halos->device);
    }
    qcu_device_use_stream(halos->device, QCU_MAIN_STREAM);
}

QCU_PRIVATE void qcu_exchange_end(qcu_halos *halos) {
    qcu_device_join(halos->device);
    qcu_device_use_stream(halos->device, QCU_MAIN_STREAM);
}

#endif
