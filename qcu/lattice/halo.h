/* The halo driver. Whatever crosses between neighbouring ranks goes through qcu_halo_run:
 *
 *     pack       kernels fill buffers->out[h]; it goes to the rank opposite to hop direction h,
 *     interior   kernels that need no halo run while the messages travel,
 *     boundary   kernels read buffers->in[h], which came from the rank in direction h.
 *
 * On a GPU the interior runs on the main stream, beside the other two stages. If the messages go
 * through peer memory and the devices wait for each other, the host only launches kernels, and a
 * recording can hold the exchange. What has arrived stays readable during the next exchange, unless
 * that one needs larger buffers. */
#ifndef QCU_LATTICE_HALO_H
#define QCU_LATTICE_HALO_H

#include "call.h"

typedef struct qcu_halo_buffers {
    void *in[QCU_HOPS], *out[QCU_HOPS];
} qcu_halo_buffers;

/* Launches the kernels of one stage. */
typedef void (*qcu_halo_stage)(qcu_context *context, void *self);

/* Without messages only `interior` runs, or `boundary` if that is all there is. */
typedef struct qcu_halo_plan {
    size_t bytes[QCU_HOPS];    /* of each message, alike on all ranks; 0 along an unsplit axis */
    qcu_halo_buffers *buffers; /* filled in before the first stage */
    qcu_halo_stage pack, interior, boundary; /* the last two may be NULL */
    void *self;
    bool halved; /* interior and boundary are one launch each, and their sums come out added */
    qcu_halo_stage everywhere; /* does the work of both, after the halo has come; or NULL */
    int64_t items;             /* of that */
} qcu_halo_plan;

/* Collective: grows the buffers if the plan needs it, and they stay so until the context is
 * trimmed. qcu_halo_run does the same; call this in a set-up, so that no loop allocates. */
QCU_PRIVATE bool qcu_halo_reserve(qcu_context *context, const qcu_halo_plan *plan) {
    return qcu_halos_reserve(&context->halos, plan->bytes);
}

QCU_PRIVATE size_t qcu_halo_offset(const qcu_halos *halos, qcu_way way, int hop) {
    const size_t set = way == QCU_OUTGOING ? 2 : (size_t)halos->turn[hop / 2];
    return set * halos->offset[QCU_HOPS] + halos->offset[hop];
}

/* Queues the copies between the GPU and the host for messages that go that way. */
QCU_PRIVATE void qcu_stage_halos(const qcu_halos *halos, const size_t bytes[QCU_HOPS],
                                 qcu_way way) {
    for (int hop = 0; hop < QCU_HOPS; ++hop)
        if (halos->path[hop ^ (int)way] == QCU_PATH_HOST) {
            const size_t at = qcu_halo_offset(halos, way, hop);
            char *const from[2] = {halos->pinned + at, (char *)halos->memory.data + at};
            qcu_queue_copy(halos->pool->device, from[1 - way], from[way], bytes[hop]);
        }
}

/* Over IPC the data are already there, and an empty message says so. One also goes against each
 * message that has no counterpart, so that neither rank runs more than an exchange ahead. */
QCU_PRIVATE void qcu_post_halos(const qcu_halos *halos, const size_t bytes[QCU_HOPS], qcu_way way) {
    for (int hop = 0; hop < QCU_HOPS && halos->pool->device->peers.count == 0; ++hop) {
        const int towards = hop ^ (int)way;
        const qcu_path path = halos->path[towards];
        char *memory = path == QCU_PATH_HOST ? halos->pinned : (char *)halos->memory.data;
        const size_t sent = path == QCU_PATH_IPC ? 0 : bytes[hop];
        if ((bytes[hop] || bytes[hop ^ 1]) && path != QCU_PATH_SELF)
            qcu_comm_post(halos->comm, way, sent ? memory + qcu_halo_offset(halos, way, hop) : NULL,
                          sent, halos->grid->neighbour[towards], hop);
    }
}

/* Where launches only enqueue, nothing can be sent before the packing kernels have ended. */
QCU_PRIVATE void qcu_receive_halos(const qcu_halos *halos, const size_t bytes[QCU_HOPS]) {
    if (QCU_STREAMS && halos->comm->posted > 0) {
        qcu_device_wait(halos->pool->device);
        qcu_post_halos(halos, bytes, QCU_OUTGOING);
    }
    qcu_comm_wait(halos->comm);
    qcu_stage_halos(halos, bytes, QCU_INCOMING);
    if (halos->blocking)
        qcu_device_wait(halos->pool->device);
}

/* Takes the next turn along the axes that have messages. */
QCU_PRIVATE qcu_halo_buffers qcu_next_halo_buffers(qcu_halos *halos, const size_t bytes[QCU_HOPS]) {
    qcu_halo_buffers buffers = QCU_ZEROED;
    char *const memory = (char *)halos->memory.data;
    for (int hop = 0; hop < QCU_HOPS; ++hop) {
        halos->turn[hop / 2] ^= hop % 2 == 0 && (bytes[hop] || bytes[hop + 1]);
        char *const remote = halos->remote[hop ^ 1];
        if (bytes[hop]) {
            buffers.in[hop] = memory + qcu_halo_offset(halos, QCU_INCOMING, hop);
            buffers.out[hop] = remote ? remote + qcu_halo_offset(halos, QCU_INCOMING, hop)
                                      : memory + qcu_halo_offset(halos, QCU_OUTGOING, hop);
        }
    }
    return buffers;
}

/* Up to so many items a GPU takes longer to fork a stream than to wait for a neighbour's halo. */
enum { QCU_FEW_ITEMS = 1 << 17 };

/* Collective. If the buffers cannot grow, all ranks have that failure and no stage runs. */
QCU_PRIVATE void qcu_halo_run(qcu_context *context, const qcu_halo_plan *plan) {
    qcu_halos *halos = &context->halos;
    qcu_device *device = &context->device;
    const size_t none[QCU_HOPS] = {0}, *bytes = plan->bytes;
    if (memcmp(bytes, none, sizeof none) == 0) {
        if (plan->interior || plan->boundary)
            (plan->interior ? plan->interior : plan->boundary)(context, plan->self);
        return;
    }
    if (!qcu_halo_reserve(context, plan))
        return;
    *plan->buffers = qcu_next_halo_buffers(halos, bytes);
    qcu_post_halos(halos, bytes, QCU_INCOMING);
    const qcu_halo_stage rest = plan->interior ? plan->everywhere : plan->boundary;
    const bool forks = (plan->interior && (!rest || plan->items > QCU_FEW_ITEMS)) ||
                       halos->comm->posted > 0 || !QCU_STREAMS;
    if (forks)
        qcu_stream_follows(device, device->stream = QCU_HALO_STREAM);
    plan->pack(context, plan->self);
    qcu_stage_halos(halos, bytes, QCU_OUTGOING);
    if (device->peers.count > 0)
        qcu_announce_halos(device);
    if (!QCU_STREAMS)
        qcu_post_halos(halos, bytes, QCU_OUTGOING);
    if (halos->blocking)
        qcu_receive_halos(halos, bytes);
    if (!forks) {
        if (rest)
            rest(context, plan->self);
        return;
    }
    device->stream = QCU_MAIN_STREAM;
    device->halved = plan->halved;
    if (plan->interior)
        plan->interior(context, plan->self);
    device->stream = QCU_HALO_STREAM;
    if (!halos->blocking)
        qcu_receive_halos(halos, bytes);
    if (plan->boundary)
        plan->boundary(context, plan->self);
    device->halved = false;
    qcu_stream_follows(device, device->stream = QCU_MAIN_STREAM);
}

/* For kernels that pack one parity of the outermost slices themselves, such as projected spinors,
 * and read them where they arrive. A message is made of parts, each with all sites of its face. */
typedef struct qcu_faces {
    qcu_halo_buffers buffers;
    int first[QCU_HOPS + 1]; /* items first[h] to first[h + 1] of the packing kernel fill out[h] */
    size_t part_bytes[4];
} qcu_faces;

/* Sets of hop directions, a bit for each. */
enum { QCU_EVERY_HOP = 0xFF };

/* Fills `faces`, and gives a plan that lacks only its stages. */
QCU_PRIVATE qcu_halo_plan qcu_plan_faces(const qcu_geometry *g, int hops, size_t site_bytes,
                                         int parts, qcu_faces *faces) {
    qcu_halo_plan plan = QCU_ZEROED;
    plan.buffers = &faces->buffers;
    plan.halved = true;
    plan.items = (int64_t)g->sites * parts;
    faces->first[0] = 0;
    for (int hop = 0; hop < QCU_HOPS; ++hop) {
        const int mu = hop / 2, sites = qcu_face_sites(g, mu);
        const bool sent = qcu_is_split(g, mu) && hops >> hop & 1;
        faces->first[hop + 1] = faces->first[hop] + (sent ? sites : 0);
        faces->part_bytes[mu] = qcu_whole_blocks(sites) * site_bytes;
        plan.bytes[hop] = sent ? faces->part_bytes[mu] * (size_t)parts : 0;
    }
    return plan;
}

QCU_INLINE void *qcu_outgoing_part(const qcu_faces *faces, int hop, int part) {
    return (char *)faces->buffers.out[hop] + faces->part_bytes[hop / 2] * (size_t)part;
}

QCU_INLINE const void *qcu_incoming_part(const qcu_faces *faces, int hop, int part) {
    return (const char *)faces->buffers.in[hop] + faces->part_bytes[hop / 2] * (size_t)part;
}

/* The hop that an item serves; gives its place on the face and its coordinates. */
QCU_INLINE int qcu_face_item(const qcu_geometry *g, const qcu_faces *faces, int parity, int item,
                             int *place, int x[4]) {
    int hop = 0;
    QCU_FOR_UNROLLED (i, QCU_HOPS - 1)
        hop += item >= faces->first[i + 1];
    const qcu_box face = qcu_slice_box(g, hop / 2, hop % 2 ? g->extent[hop / 2] - 1 : 0);
    *place = item - faces->first[hop];
    qcu_box_coordinates(&face, parity, *place, x);
    return hop;
}

#endif
