/* The buffers of the halo exchange, and the path by which each reaches its neighbour.
 *
 * Incoming buffer h receives what hops in direction h need from the rank in that direction;
 * outgoing buffer h fills it on the opposite rank. Every incoming buffer exists twice and is used
 * in turn: a neighbour can write the next halo while this rank still reads the last one, and cannot
 * write the one after before this rank has announced its own next. */
#ifndef QCU_LATTICE_HALO_BUFFERS_H
#define QCU_LATTICE_HALO_BUFFERS_H

#include "../backend/peer.h"
#include "../backend/pool.h"
#include "grid.h"

/* X(path, name). With SELF and IPC kernels pack straight into the neighbour's buffer. */
#define QCU_PATH_LIST(X) X(NONE, "none") X(SELF, "self") X(MPI, "mpi") X(IPC, "ipc") X(HOST, "host")
#define QCU_PATH_ENUMERATOR(id, name) QCU_PATH_##id,
#define QCU_PATH_NAME(id, name) name,
typedef enum qcu_path { QCU_PATH_LIST(QCU_PATH_ENUMERATOR) QCU_PATH_COUNT } qcu_path;

/* The most columns of a batch on a split lattice, where two kernels share the room for sums. */
enum { QCU_MAX_HALO_COLUMNS = 6 };

typedef struct qcu_halos {
    qcu_comm *comm;
    qcu_device *device;
    const qcu_grid *grid;
    qcu_transport transport;
    bool blocking, open;
    qcu_path path[QCU_HOPS];                    /* to and from the neighbour in this direction */
    size_t least[QCU_HOPS], capacity[QCU_HOPS]; /* bytes of a buffer, at first and now */
    size_t offset[QCU_HOPS], set_bytes;
    qcu_allocation memory;  /* three sets of buffers: incoming, incoming, outgoing */
    char *pinned;           /* the same on the host, for QCU_PATH_HOST */
    char *remote[QCU_HOPS]; /* the neighbour's `memory`, for SELF and IPC */
    int turn[4];
    size_t bytes[QCU_HOPS]; /* of the exchange under way */
    bool arrived;
    qcu_messages messages;
} qcu_halos;

/* The first direction that leads to the same rank as this one. */
QCU_PRIVATE int qcu_first_hop_to(const qcu_halos *halos, int hop) {
    int first = 0;
    while (halos->grid->neighbour[first] != halos->grid->neighbour[hop])
        ++first;
    return first;
}

QCU_PRIVATE void qcu_unmap_neighbours(qcu_halos *halos) {
    for (int hop = QCU_HOPS - 1; hop >= 0; --hop)
        if (halos->path[hop] != QCU_PATH_SELF && halos->remote[hop]) {
            if (qcu_first_hop_to(halos, hop) == hop)
                qcu_peer_unmap(halos->remote[hop]);
            halos->remote[hop] = NULL;
        }
}

/* Maps the memory of the neighbours on this node. If any rank cannot, none uses IPC. */
QCU_PRIVATE void qcu_map_neighbours(qcu_halos *halos) {
    qcu_comm *comm = halos->comm;
    const int *neighbour = halos->grid->neighbour;
    qcu_peer_handle mine, theirs;
    memset(&mine, 0, sizeof mine);
    int64_t works = qcu_peer_export(&mine, halos->memory.data);
    for (int hop = 0; hop < QCU_HOPS; ++hop) {
        if (halos->path[hop] != QCU_PATH_MPI)
            continue;
        qcu_comm_post_receive(comm, &halos->messages, &theirs, sizeof theirs, neighbour[hop], hop);
        qcu_comm_post_send(comm, &halos->messages, &mine, sizeof mine, neighbour[hop ^ 1], hop);
        qcu_comm_wait(comm, &halos->messages);
        const int first = qcu_first_hop_to(halos, hop);
        halos->remote[hop] = halos->remote[first];
        if (first == hop && qcu_shares_node(comm, neighbour[hop])) {
            halos->remote[hop] = (char *)qcu_peer_map(&theirs);
            works = works && halos->remote[hop];
        }
    }
    qcu_comm_minimum(comm, &works, 1);
    if (!works)
        qcu_unmap_neighbours(halos);
}

/* Where peer memory has failed, MPI is not given GPU memory within a node: it would try the same.
 */
QCU_PRIVATE void qcu_choose_paths(qcu_halos *halos) {
    if (!QCU_SEPARATE_MEMORY || halos->comm->size == 1)
        return;
    const qcu_transport transport = halos->transport;
    const bool vouched = transport == QCU_TRANSPORT_CUDA_AWARE,
               ipc = QCU_PEER_MEMORY && (vouched || transport == QCU_TRANSPORT_AUTO),
               direct =
                   vouched || (transport != QCU_TRANSPORT_HOST && qcu_comm_takes_device_memory());
    if (ipc)
        qcu_map_neighbours(halos);
    bool staged = false;
    for (int hop = 0; hop < QCU_HOPS; ++hop) {
        if (halos->path[hop] != QCU_PATH_MPI)
            continue;
        if (halos->remote[hop])
            halos->path[hop] = QCU_PATH_IPC;
        else if (!direct || (ipc && qcu_shares_node(halos->comm, halos->grid->neighbour[hop])))
            halos->path[hop] = QCU_PATH_HOST;
        staged = staged || halos->path[hop] == QCU_PATH_HOST;
    }
    if (staged)
        halos->pinned = (char *)qcu_pinned_allocate(halos->device, 3 * halos->set_bytes);
}

/* Peers map whole allocations of the back end's, so there the caller's allocator stays out. Its
 * cached blocks go first: the pool might reuse them, or free them without it. */
QCU_PRIVATE void qcu_allocate_halo_memory(qcu_halos *halos, qcu_pool *pool, size_t bytes) {
    const qcu_allocator callers = pool->allocator, none = QCU_ZEROED;
    if (QCU_PEER_MEMORY && callers.allocate && bytes)
        qcu_pool_trim(pool);
    pool->allocator = QCU_PEER_MEMORY ? none : callers;
    if (bytes)
        qcu_pool_take(pool, &halos->memory, bytes);
    else
        qcu_pool_free(pool, &halos->memory);
    pool->allocator = callers;
}

/* Collective, since no rank may free memory that another still has mapped. */
QCU_PRIVATE void qcu_halos_close(qcu_halos *halos, qcu_pool *pool) {
    qcu_unmap_neighbours(halos);
    if (QCU_PEER_MEMORY)
        qcu_comm_barrier(halos->comm);
    qcu_pinned_free(halos->pinned);
    halos->pinned = NULL;
    qcu_allocate_halo_memory(halos, pool, 0);
    halos->open = false;
}

/* Collective: replaces the buffers by ones of these sizes. After a failure there are none, and the
 * next exchange tries again. */
QCU_PRIVATE bool qcu_halos_open(qcu_halos *halos, qcu_pool *pool, const size_t bytes[QCU_HOPS]) {
    if (halos->open) {
        qcu_device_wait(halos->device);
        qcu_halos_close(halos, pool);
    }
    halos->set_bytes = 0;
    for (int hop = 0; hop < QCU_HOPS; ++hop) {
        halos->capacity[hop] = qcu_whole_lines(bytes[hop]);
        halos->offset[hop] = halos->set_bytes;
        halos->set_bytes += halos->capacity[hop];
        halos->path[hop] = !bytes[hop]                        ? QCU_PATH_NONE
                           : halos->grid->shape[hop / 2] == 1 ? QCU_PATH_SELF
                                                              : QCU_PATH_MPI;
        if (bytes[hop] > INT32_MAX)
            qcu_record_failure(&halos->comm->error, QCU_ERROR_ARGUMENT,
                               "a face exceeds MPI's 2 GiB message size; use more ranks");
    }
    qcu_allocate_halo_memory(halos, pool, 3 * halos->set_bytes);
    qcu_device_wait(halos->device);
    if (qcu_comm_all_ok(halos->comm)) {
        for (int hop = 0; hop < QCU_HOPS; ++hop)
            if (halos->path[hop] == QCU_PATH_SELF)
                halos->remote[hop] = (char *)halos->memory.data;
        qcu_choose_paths(halos);
        halos->open = qcu_comm_all_ok(halos->comm);
    }
    if (!halos->open)
        qcu_halos_close(halos, pool);
    return halos->open;
}

/* Collective: makes room for messages of these sizes. It does nothing if there is room already. */
QCU_PRIVATE bool qcu_halos_reserve(qcu_halos *halos, qcu_pool *pool, const size_t bytes[QCU_HOPS]) {
    size_t wanted[QCU_HOPS];
    bool fits = halos->open;
    for (int hop = 0; hop < QCU_HOPS; ++hop) {
        const size_t held = halos->open ? halos->capacity[hop] : halos->least[hop];
        fits = fits && bytes[hop] <= held;
        wanted[hop] = bytes[hop] > held ? bytes[hop] : held;
    }
    return fits || qcu_halos_open(halos, pool, wanted);
}

/* Collective: gives up what the buffers have grown by. */
QCU_PRIVATE void qcu_halos_trim(qcu_halos *halos, qcu_pool *pool) {
    if (memcmp(halos->capacity, halos->least, sizeof halos->least) != 0)
        qcu_halos_open(halos, pool, halos->least);
}

/* Collective. The buffers start with room for one parity in f64, of a batch's projected spinors on
 * a face or of matrices on a face with its edges, so that most programs never see them grow. */
QCU_PRIVATE bool qcu_halos_create(qcu_halos *halos, qcu_pool *pool, const qcu_geometry *g,
                                  size_t colours) {
    for (int hop = 0; hop < QCU_HOPS; ++hop) {
        const int mu = hop / 2;
        qcu_box face = qcu_slice_box(g, mu, 0);
        const size_t spinor_bytes =
            qcu_whole_blocks(qcu_box_sites(&face)) * 32 * colours * QCU_MAX_HALO_COLUMNS;
        for (int nu = 0; nu < mu; ++nu)
            face.extent[nu] += 2 * g->depth[nu];
        const size_t matrix_bytes = qcu_whole_blocks(qcu_box_sites(&face)) * 16 * colours * colours;
        if (qcu_is_split(g, mu))
            halos->least[hop] = spinor_bytes > matrix_bytes ? spinor_bytes : matrix_bytes;
    }
    return !g->split || qcu_halos_open(halos, pool, halos->least);
}

#endif
