/* The communicator, and all that ranks send each other. A failure is recorded in comm->error.
 *
 * Between two ranks; a receive meets the first send with its rank and label:
 *     qcu_comm_post_send(comm, &messages, data, bytes, rank, label)    below 2 GiB
 *     qcu_comm_post_receive(comm, &messages, data, bytes, rank, label)
 *     qcu_comm_wait(comm, &messages)                   until all that were posted are complete
 *     qcu_comm_send, qcu_comm_receive(comm, data, bytes, rank)         any size; they wait
 * Collective, and in place:
 *     qcu_comm_sum, qcu_comm_xor, qcu_comm_minimum(comm, values, count)
 *     qcu_comm_broadcast(comm, data, bytes, root), qcu_comm_barrier(comm)
 *     qcu_count_core_sharers(comm)   the most ranks that may run on any one core of this rank's
 * Questions that send nothing:
 *     qcu_shares_node(comm, rank)
 *     qcu_comm_takes_device_memory() whether messages may start and end in a GPU's memory */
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

/* The arguments that the next qcu_comm_all_ok compares among the ranks. */
typedef struct qcu_compared {
    int count;
    uint64_t digests[QCU_MAX_COMPARED];
    char names[QCU_MAX_COMPARED][QCU_COMPARED_NAME_SIZE];
} qcu_compared;

typedef struct qcu_comm {
    qcu_error error;
    int rank, size, node_rank, node_size;
    qcu_compared compared;
    bool astray; /* the ranks are in different calls, which therefore send nothing more */
#ifdef QCU_MPI
    bool open;
    MPI_Comm all, node;
#endif
} qcu_comm;

/* Sends and receives under way: at most one of each for the 8 neighbours. Zeros are none. */
typedef struct qcu_messages {
    int count;
#ifdef QCU_MPI
    MPI_Request requests[16];
#endif
} qcu_messages;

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

#endif
