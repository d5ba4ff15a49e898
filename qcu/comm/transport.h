/* The communicator, and all that ranks send each other. A failure is recorded in comm->error.
 *
 * Between two ranks; a receive meets the first send with its rank and label:
 *     qcu_comm_post(comm, way, data, bytes, rank, label)   below 2 GiB
 *     qcu_comm_wait(comm)                                  until all that were posted are complete
 * Collective, and in place:
 *     qcu_comm_sum, qcu_comm_xor, qcu_comm_minimum(comm, values, count)
 *     qcu_comm_broadcast(comm, data, bytes, root), qcu_comm_barrier(comm)
 *     qcu_node_broadcast(comm, data, bytes, node_rank), qcu_node_count(comm, counts, count)
 * qcu_comm_takes_device_memory() tells whether messages may start and end in a GPU's memory. */
#ifndef QCU_COMM_TRANSPORT_H
#define QCU_COMM_TRANSPORT_H

#include "../core/host_memory.h"

#ifdef QCU_MPI
#pragma push_macro("OMPI_SKIP_MPICXX")
#pragma push_macro("MPICH_SKIP_MPICXX")
#undef OMPI_SKIP_MPICXX
#undef MPICH_SKIP_MPICXX
#define OMPI_SKIP_MPICXX 1
#define MPICH_SKIP_MPICXX 1
#include <mpi.h>
#pragma pop_macro("OMPI_SKIP_MPICXX")
#pragma pop_macro("MPICH_SKIP_MPICXX")
#endif

enum { QCU_MAX_COMPARED = 24, QCU_COMPARED_NAME_SIZE = 64 };

typedef enum qcu_way { QCU_INCOMING, QCU_OUTGOING } qcu_way;

typedef struct qcu_comm {
    qcu_error error;
    int rank, size, node_rank, node_size;
    int compared; /* arguments that the next qcu_comm_all_ok compares among the ranks */
    uint64_t digests[QCU_MAX_COMPARED];
    char names[QCU_MAX_COMPARED][QCU_COMPARED_NAME_SIZE];
    bool astray;       /* the ranks are in different calls, which therefore send nothing more */
    bool checks_alone; /* as in a recording, which may end anywhere on one rank */
    int posted;        /* at most a send and a receive for each of the 8 neighbours */
#ifdef QCU_MPI
    bool open;
    MPI_Comm all, node;
    MPI_Request requests[16];
#endif
} qcu_comm;

#ifdef QCU_MPI
#include "over_mpi.h"
#else
#include "one_rank.h"
#endif

/* `communicator` is the address of the caller's, or NULL for one rank. */
QCU_PRIVATE bool qcu_comm_open(qcu_comm *comm, const void *communicator) {
    comm->size = comm->node_size = 1;
    return !communicator || qcu_comm_join(comm, communicator);
}

/* Sends or receives any size, in parts and under a label that no halo has, and waits. */
QCU_PRIVATE void qcu_comm_pass(qcu_comm *comm, qcu_way way, void *data, size_t bytes, int rank) {
    for (size_t done = 0, part = (size_t)1 << 30; done < bytes; done += part) {
        qcu_comm_post(comm, way, (char *)data + done, bytes - done < part ? bytes - done : part,
                      rank, 32767);
        qcu_comm_wait(comm);
    }
}
#define qcu_comm_send(comm, ...) qcu_comm_pass(comm, QCU_OUTGOING, __VA_ARGS__)
#define qcu_comm_receive(comm, ...) qcu_comm_pass(comm, QCU_INCOMING, __VA_ARGS__)

#endif
