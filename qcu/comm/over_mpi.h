/* What transport.h describes, over MPI, on a duplicate of the caller's communicator. */
#ifndef QCU_COMM_OVER_MPI_H
#define QCU_COMM_OVER_MPI_H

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
    const int code =
        MPI_Comm_split_type(comm->all, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &comm->node);
    comm->open = qcu_mpi_ok(comm, code, "to find the ranks of a node");
    if (!comm->open) {
        MPI_Comm_free(&comm->all);
        return false;
    }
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

QCU_PRIVATE void qcu_mpi_reduce(qcu_comm *comm, MPI_Comm among, MPI_Datatype type, MPI_Op operation,
                                void *values, int count) {
    if (comm->size > 1)
        qcu_mpi_ok(comm, MPI_Allreduce(MPI_IN_PLACE, values, count, type, operation, among),
                   "to combine values");
}

QCU_PRIVATE void qcu_comm_sum(qcu_comm *comm, double *values, int count) {
    qcu_mpi_reduce(comm, comm->all, MPI_DOUBLE, MPI_SUM, values, count);
}

QCU_PRIVATE void qcu_comm_xor(qcu_comm *comm, uint32_t *values, int count) {
    qcu_mpi_reduce(comm, comm->all, MPI_UINT32_T, MPI_BXOR, values, count);
}

QCU_PRIVATE void qcu_comm_minimum(qcu_comm *comm, int64_t *values, int count) {
    qcu_mpi_reduce(comm, comm->all, MPI_INT64_T, MPI_MIN, values, count);
}

QCU_PRIVATE void qcu_node_count(qcu_comm *comm, uint16_t *counts, int count) {
    qcu_mpi_reduce(comm, comm->node, MPI_UINT16_T, MPI_SUM, counts, count);
}

QCU_PRIVATE void qcu_mpi_broadcast(qcu_comm *comm, MPI_Comm among, void *data, int bytes,
                                   int root) {
    if (comm->size > 1)
        qcu_mpi_ok(comm, MPI_Bcast(data, bytes, MPI_BYTE, root, among), "to broadcast");
}
#define qcu_comm_broadcast(comm, ...) qcu_mpi_broadcast(comm, (comm)->all, __VA_ARGS__)
#define qcu_node_broadcast(comm, ...) qcu_mpi_broadcast(comm, (comm)->node, __VA_ARGS__)

/* Also for calls that destroy, which a host code may make after MPI has ended. */
QCU_PRIVATE void qcu_comm_barrier(qcu_comm *comm) {
    if (comm->size > 1 && qcu_mpi_running())
        MPI_Barrier(comm->all);
}

QCU_PRIVATE void qcu_comm_post(qcu_comm *comm, qcu_way way, void *data, size_t bytes, int rank,
                               int label) {
    MPI_Request *request = &comm->requests[comm->posted++];
    const int code = way == QCU_OUTGOING
                         ? MPI_Isend(data, (int)bytes, MPI_BYTE, rank, label, comm->all, request)
                         : MPI_Irecv(data, (int)bytes, MPI_BYTE, rank, label, comm->all, request);
    qcu_mpi_ok(comm, code, "to start a message");
}

QCU_PRIVATE void qcu_comm_wait(qcu_comm *comm) {
    if (comm->posted > 0)
        qcu_mpi_ok(comm, MPI_Waitall(comm->posted, comm->requests, MPI_STATUSES_IGNORE),
                   "to exchange messages");
    comm->posted = 0;
}

#endif
