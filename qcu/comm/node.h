/* What the ranks of one node share. */
#ifndef QCU_COMM_NODE_H
#define QCU_COMM_NODE_H

#include "communicator.h"

#if defined(QCU_MPI) && !QCU_ON_CUDA
#include "../backend/system.h"

/* Collective: the most ranks that may run on any one core of this rank's. */
QCU_PRIVATE int qcu_count_core_sharers(qcu_comm *comm) {
    uint16_t mine[QCU_MAX_CORES], ranks[QCU_MAX_CORES];
    int most = 1;
    if (comm->node_size == 1)
        return most;
    qcu_allowed_cores(mine);
    if (qcu_mpi_ok(comm,
                   MPI_Allreduce(mine, ranks, QCU_MAX_CORES, MPI_UINT16_T, MPI_SUM, comm->node),
                   "to share out the cores"))
        for (int core = 0; core < QCU_MAX_CORES; ++core)
            most = mine[core] && ranks[core] > most ? ranks[core] : most;
    return most;
}
#else
#define qcu_count_core_sharers(comm) ((comm)->node_size)
#endif

#if defined(QCU_MPI) && QCU_ON_CUDA
QCU_PRIVATE bool qcu_shares_node(const qcu_comm *comm, int rank) {
    MPI_Group all, node;
    int node_rank = MPI_UNDEFINED;
    MPI_Comm_group(comm->all, &all);
    MPI_Comm_group(comm->node, &node);
    MPI_Group_translate_ranks(all, 1, &rank, node, &node_rank);
    MPI_Group_free(&all);
    MPI_Group_free(&node);
    return node_rank != MPI_UNDEFINED;
}
#endif

#endif
