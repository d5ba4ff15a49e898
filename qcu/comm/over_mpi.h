/* What transport.h describes, over MPI, on a duplicate of the caller's communicator. */
#ifndef QCU_COMM_OVER_MPI_H
#define QCU_COMM_OVER_MPI_H

#include "../backend/system.h"
#if QCU_SEPARATE_MEMORY
#include "mpi_support.h"
#define qcu_comm_takes_device_memory qcu_mpi_takes_device_memory
#else
#define qcu_comm_takes_device_memory() true
#endif

QCU_PRIVATE bool qcu_mpi_ok(qcu_comm *comm, int code, const char *action) {
    char text[MPI_MAX_ERROR_STRING] = "";
    int length = 0;
    if (code != MPI_SUCCESS)
        MPI_Error_string(code, text, &length);
    return QCU_ENSURE(&comm->error, code == MPI_SUCCESS, QCU_ERROR_MPI, "MPI failed %s: %s", action,
                      text);
}

QCU_PRIVATE bool qcu_mpi_running(void) {
    int started = 0, finished = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&finished);
    return started && !finished;
}

QCU_PRIVATE bool qcu_comm_join(qcu_comm *comm, const void *communicator) {
    MPI_Comm callers = *(const MPI_Comm *)communicator;
    if (!QCU_ENSURE(&comm->error, qcu_mpi_running(), QCU_ERROR_MPI,
                    "communicator is set, but MPI is not running; call MPI_Init first") ||
        !QCU_ENSURE(&comm->error, callers != MPI_COMM_NULL, QCU_ERROR_ARGUMENT,
                    "communicator is MPI_COMM_NULL") ||
        !qcu_mpi_ok(comm, MPI_Comm_dup(callers, &comm->all), "to duplicate the communicator"))
        return false;
    MPI_Comm_set_errhandler(comm->all, MPI_ERRORS_RETURN);
    if (!qcu_mpi_ok(
            comm,
            MPI_Comm_split_type(comm->all, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &comm->node),
            "to find the ranks of a node")) {
        MPI_Comm_free(&comm->all);
        return false;
    }
    comm->open = true;
    MPI_Comm_rank(comm->all, &comm->rank);
    MPI_Comm_size(comm->all, &comm->size);
    MPI_Comm_rank(comm->node, &comm->node_rank);
    MPI_Comm_size(comm->node, &comm->node_size);
    return true;
}

QCU_PRIVATE void qcu_comm_close(qcu_comm *comm) {
    if (comm->open && qcu_mpi_running()) {
        MPI_Comm_free(&comm->node);
        MPI_Comm_free(&comm->all);
    }
    comm->open = false;
}

QCU_PRIVATE void qcu_comm_reduce(qcu_comm *comm, void *values, int count, MPI_Datatype type,
                                 MPI_Op operation) {
    if (comm->size > 1)
        qcu_mpi_ok(comm, MPI_Allreduce(MPI_IN_PLACE, values, count, type, operation, comm->all),
                   "to combine values");
}

QCU_PRIVATE void qcu_comm_sum(qcu_comm *comm, double *values, int count) {
    qcu_comm_reduce(comm, values, count, MPI_DOUBLE, MPI_SUM);
}

QCU_PRIVATE void qcu_comm_xor(qcu_comm *comm, uint32_t *values, int count) {
    qcu_comm_reduce(comm, values, count, MPI_UINT32_T, MPI_BXOR);
}

QCU_PRIVATE void qcu_comm_minimum(qcu_comm *comm, int64_t *values, int count) {
    qcu_comm_reduce(comm, values, count, MPI_INT64_T, MPI_MIN);
}

QCU_PRIVATE void qcu_comm_broadcast(qcu_comm *comm, void *data, int bytes, int root) {
    if (comm->size > 1)
        qcu_mpi_ok(comm, MPI_Bcast(data, bytes, MPI_BYTE, root, comm->all), "to broadcast");
}

/* Also for calls that destroy, which a host code may make after MPI has ended. */
QCU_PRIVATE void qcu_comm_barrier(qcu_comm *comm) {
    if (comm->size > 1 && qcu_mpi_running())
        MPI_Barrier(comm->all);
}

QCU_PRIVATE void qcu_comm_post_send(qcu_comm *comm, qcu_messages *messages, const void *data,
                                    size_t bytes, int rank, int label) {
    qcu_mpi_ok(comm,
               MPI_Isend(data, (int)bytes, MPI_BYTE, rank, label, comm->all,
                         &messages->requests[messages->count++]),
               "to send a halo");
}

QCU_PRIVATE void qcu_comm_post_receive(qcu_comm *comm, qcu_messages *messages, void *data,
                                       size_t bytes, int rank, int label) {
    qcu_mpi_ok(comm,
               MPI_Irecv(data, (int)bytes, MPI_BYTE, rank, label, comm->all,
                         &messages->requests[messages->count++]),
               "to receive a halo");
}

QCU_PRIVATE void qcu_comm_wait(qcu_comm *comm, qcu_messages *messages) {
    if (messages->count > 0)
        qcu_mpi_ok(comm, MPI_Waitall(messages->count, messages->requests, MPI_STATUSES_IGNORE),
                   "to exchange a halo");
    messages->count = 0;
}

/* Long messages go in parts, under a tag that no posted message has. */
enum { QCU_LONG_MESSAGE_TAG = 32767, QCU_MESSAGE_PART = 1 << 30 };

QCU_PRIVATE int qcu_message_part(size_t left) {
    return left < (size_t)QCU_MESSAGE_PART ? (int)left : (int)QCU_MESSAGE_PART;
}

QCU_PRIVATE void qcu_comm_send(qcu_comm *comm, const void *data, size_t bytes, int rank) {
    for (size_t done = 0; done < bytes; done += QCU_MESSAGE_PART)
        qcu_mpi_ok(comm,
                   MPI_Send((const char *)data + done, qcu_message_part(bytes - done), MPI_BYTE,
                            rank, QCU_LONG_MESSAGE_TAG, comm->all),
                   "to send to another rank");
}

QCU_PRIVATE void qcu_comm_receive(qcu_comm *comm, void *data, size_t bytes, int rank) {
    for (size_t done = 0; done < bytes; done += QCU_MESSAGE_PART)
        qcu_mpi_ok(comm,
                   MPI_Recv((char *)data + done, qcu_message_part(bytes - done), MPI_BYTE, rank,
                            QCU_LONG_MESSAGE_TAG, comm->all, MPI_STATUS_IGNORE),
                   "to receive from another rank");
}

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

QCU_PRIVATE int qcu_count_core_sharers(qcu_comm *comm) {
    uint16_t mine[QCU_MAX_CORES], ranks[QCU_MAX_CORES];
    int most = 1;
    if (QCU_ON_GPU || comm->node_size == 1)
        return comm->node_size;
    qcu_allowed_cores(mine);
    if (qcu_mpi_ok(comm,
                   MPI_Allreduce(mine, ranks, QCU_MAX_CORES, MPI_UINT16_T, MPI_SUM, comm->node),
                   "to share out the cores"))
        for (int core = 0; core < QCU_MAX_CORES; ++core)
            most = mine[core] && ranks[core] > most ? ranks[core] : most;
    return most;
}

#endif
