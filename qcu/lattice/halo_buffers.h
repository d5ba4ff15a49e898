/* The buffers of the halo exchange, and the path by which each reaches its neighbour.
 *
 * Incoming buffer h receives what hops in direction h need from the rank in that direction;
 * outgoing buffer h fills it on the opposite rank. Every incoming buffer exists twice and is used
 * in turn: a neighbour can write the next halo while this rank still reads the last one, and cannot
 * write the one after before this rank has announced its own next. */
#ifndef QCU_LATTICE_HALO_BUFFERS_H
#define QCU_LATTICE_HALO_BUFFERS_H

#include "../backend/loop.h"
#include "../backend/pool.h"
#include "grid.h"

/* With SELF and IPC kernels pack straight into the neighbour's buffer. */
typedef enum qcu_path {
    QCU_PATH_NONE,
    QCU_PATH_SELF,
    QCU_PATH_MPI,
    QCU_PATH_IPC,
    QCU_PATH_HOST
} qcu_path;
static const char *const qcu_path_names[] = {"none", "self", "mpi", "ipc", "host"};

enum { QCU_MAX_HALO_COLUMNS = QCU_MAX_BATCH };

typedef struct qcu_halos {
    qcu_comm *comm;
    qcu_pool *pool;
    const qcu_grid *grid;
    qcu_transport transport;
    bool blocking;
    qcu_path path[QCU_HOPS];                    /* to and from the neighbour in this direction */
    size_t least[QCU_HOPS], capacity[QCU_HOPS]; /* bytes of a buffer, at first and now */
    size_t offset[QCU_HOPS + 1];                /* within a set; the last is its size */
    qcu_allocation
        memory;      /* three sets of buffers (incoming, incoming, outgoing), then the board */
    int64_t version; /* of that memory */
    char *pinned;    /* the same on the host, for QCU_PATH_HOST */
    char *remote[QCU_HOPS];      /* the neighbour's `memory`, for SELF and IPC */
    void *mapped[QCU_MAX_PEERS]; /* other ranks' `memory`, each once */
    int mappings;
    int turn[4];
} qcu_halos;

QCU_PRIVATE void qcu_unmap_peers(qcu_halos *halos) {
    while (halos->mappings > 0)
        qcu_peer_unmap(halos->mapped[--halos->mappings]);
    memset(halos->remote, 0, sizeof halos->remote);
    halos->pool->device->peers.count = 0;
}

/* Collective: whether the ranks may wait for each other on their GPUs. Those that share a GPU take
 * turns on it, so that each wait would last until the end of a time slice. */
QCU_PRIVATE bool qcu_may_meet(const qcu_halos *halos) {
    qcu_comm *comm = halos->comm;
    const qcu_peers *peers = &halos->pool->device->peers;
    int64_t may = comm->node_size == comm->size && comm->size <= QCU_MAX_PEERS && !halos->blocking;
    for (int node_rank = 0; node_rank < comm->node_size; ++node_rank) {
        char gpu[sizeof peers->gpu];
        qcu_node_broadcast(comm, memcpy(gpu, peers->gpu, sizeof gpu), (int)sizeof gpu, node_rank);
        if (node_rank != comm->node_rank && memcmp(gpu, peers->gpu, sizeof gpu) == 0)
            may = may && halos->transport == QCU_TRANSPORT_PEER;
    }
    qcu_comm_minimum(comm, &may, 1);
    return may;
}

/* Collective: maps the memory of the neighbours on this node, and gives their directions as bits.
 * If any rank cannot, none keeps a mapping. Ranks that are to meet also map all the others. */
QCU_PRIVATE int qcu_map_peers(qcu_halos *halos) {
    qcu_comm *comm = halos->comm;
    qcu_peers *peers = &halos->pool->device->peers;
    struct {
        int rank;
        qcu_peer_handle memory;
    } own = QCU_ZEROED, other;
    own.rank = comm->rank;
    struct {
        int64_t neighbours, all;
    } reached = {qcu_peer_export(&own.memory, halos->memory.data), qcu_may_meet(halos)};
    int on_node = 0;
    for (int node_rank = 0; node_rank < comm->node_size; ++node_rank) {
        other = own;
        qcu_node_broadcast(comm, &other, (int)sizeof other, node_rank);
        int hops = 0;
        for (int hop = 0; hop < QCU_HOPS && other.rank != own.rank; ++hop)
            hops |= (halos->grid->neighbour[hop] == other.rank) << hop;
        char *memory = other.rank == own.rank ? (char *)halos->memory.data
                       : hops || reached.all  ? (char *)qcu_peer_map(&other.memory)
                                              : NULL;
        if (memory && other.rank != own.rank)
            halos->mapped[halos->mappings++] = memory;
        for (int hop = 0; hop < QCU_HOPS; ++hop)
            halos->remote[hop] = hops >> hop & 1 ? memory : halos->remote[hop];
        on_node |= hops;
        reached.neighbours &= memory || !hops;
        reached.all &= memory != NULL;
        if (reached.all)
            peers->boards[other.rank] = (struct qcu_board *)(memory + 3 * halos->offset[QCU_HOPS]);
    }
    qcu_comm_minimum(comm, (int64_t *)&reached, 2);
    peers->rank = comm->rank;
    peers->count = reached.all ? comm->size : 0;
    if (!reached.neighbours)
        qcu_unmap_peers(halos);
    return on_node;
}

/* Where peer memory has failed, MPI gets no GPU memory within a node: it would try the same. */
QCU_PRIVATE void qcu_choose_paths(qcu_halos *halos) {
    const bool ipc = QCU_PEER_MEMORY && halos->transport != QCU_TRANSPORT_MPI &&
                     halos->transport != QCU_TRANSPORT_HOST;
    const bool alone = halos->comm->size == 1,
               direct = alone || !QCU_SEPARATE_MEMORY ||
                        halos->transport == QCU_TRANSPORT_CUDA_AWARE ||
                        (halos->transport != QCU_TRANSPORT_HOST && qcu_comm_takes_device_memory());
    const int on_node =
        ipc && (!alone || halos->transport == QCU_TRANSPORT_PEER) ? qcu_map_peers(halos) : 0;
    for (int hop = 0; hop < QCU_HOPS; ++hop) {
        halos->path[hop] = !halos->capacity[hop]              ? QCU_PATH_NONE
                           : halos->grid->shape[hop / 2] == 1 ? QCU_PATH_SELF
                           : halos->remote[hop]               ? QCU_PATH_IPC
                           : direct && !(on_node >> hop & 1)  ? QCU_PATH_MPI
                                                              : QCU_PATH_HOST;
        if (halos->path[hop] == QCU_PATH_SELF)
            halos->remote[hop] = (char *)halos->memory.data;
        if (halos->path[hop] == QCU_PATH_HOST && !halos->pinned)
            halos->pinned = (char *)qcu_pinned_allocate(halos->pool->device, halos->memory.bytes);
    }
}

/* Peers map whole allocations of the back end's, so there the caller's allocator stays out. Its
 * cached blocks go first: the pool might reuse them, or free them without it. */
QCU_PRIVATE void qcu_allocate_halo_memory(qcu_halos *halos, size_t bytes) {
    qcu_pool *pool = halos->pool;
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
QCU_PRIVATE void qcu_halos_close(qcu_halos *halos) {
    qcu_unmap_peers(halos);
    if (QCU_PEER_MEMORY)
        qcu_comm_barrier(halos->comm);
    if (halos->pinned)
        qcu_pinned_free(halos->pinned);
    halos->pinned = NULL;
    qcu_allocate_halo_memory(halos, 0);
    memset(halos->capacity, 0, sizeof halos->capacity);
}

/* Collective: makes room for messages of these sizes, unless there is room already. After a failure
 * there are no buffers, and the next exchange tries again. */
QCU_PRIVATE bool qcu_halos_reserve(qcu_halos *halos, const size_t bytes[QCU_HOPS]) {
    size_t wanted[QCU_HOPS];
    for (int hop = 0; hop < QCU_HOPS; ++hop) {
        const size_t held = halos->memory.data ? halos->capacity[hop] : halos->least[hop];
        wanted[hop] = qcu_whole_lines(bytes[hop] > held ? bytes[hop] : held);
    }
    if (memcmp(wanted, halos->capacity, sizeof wanted) == 0)
        return true;
    qcu_device *device = halos->pool->device;
    if (qcu_is_recording(device))
        return QCU_FAIL(device->error, QCU_ERROR_UNSUPPORTED, "a recorded loop cannot allocate");
    qcu_device_wait(device);
    qcu_halos_close(halos);
    ++halos->version;
    for (int hop = 0; hop < QCU_HOPS; ++hop) {
        halos->capacity[hop] = wanted[hop];
        halos->offset[hop + 1] = halos->offset[hop] + wanted[hop];
        if (wanted[hop] > INT32_MAX)
            qcu_record_failure(&halos->comm->error, QCU_ERROR_ARGUMENT,
                               "a face exceeds MPI's 2 GiB message size; use more ranks");
    }
    const int ranks = halos->comm->size;
    qcu_allocate_halo_memory(halos, 3 * halos->offset[QCU_HOPS] +
                                        qcu_board_bytes(ranks > QCU_MAX_PEERS ? 0 : ranks));
    if (QCU_PEER_MEMORY && halos->memory.data)
        qcu_device_clear(device, halos->memory.data, halos->memory.bytes);
    qcu_device_wait(device);
    if (qcu_comm_all_ok(halos->comm))
        qcu_choose_paths(halos);
    if (!qcu_comm_all_ok(halos->comm))
        qcu_halos_close(halos);
    return halos->memory.data != NULL;
}

/* Collective: gives up what the buffers have grown by. */
QCU_PRIVATE void qcu_halos_trim(qcu_halos *halos) {
    if (memcmp(halos->capacity, halos->least, sizeof halos->least) != 0) {
        qcu_device_wait(halos->pool->device);
        qcu_halos_close(halos);
        qcu_halos_reserve(halos, halos->least);
    }
}

/* Collective. The buffers start with room for one parity in f64, of a batch's projected spinors on
 * a face or of matrices on a face with its edges, so that most programs never see them grow. */
QCU_PRIVATE void qcu_halos_create(qcu_halos *halos, const qcu_geometry *g, size_t colours) {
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
    qcu_halos_reserve(halos, halos->least);
}

#endif
