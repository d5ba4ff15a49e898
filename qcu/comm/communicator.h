/* The ranks that make a call together, and their agreement on its arguments and its outcome. */
#ifndef QCU_COMM_COMMUNICATOR_H
#define QCU_COMM_COMMUNICATOR_H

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

/* The arguments that the next agreement compares among the ranks. */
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

#ifdef QCU_MPI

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

#else

QCU_PRIVATE bool qcu_comm_join(qcu_comm *comm, const void *communicator) {
    (void)communicator;
    return QCU_FAIL(&comm->error, QCU_ERROR_UNSUPPORTED,
                    "communicator is set, but the implementation was compiled without QCU_MPI");
}

/* One rank has nothing to exchange. */
#define qcu_comm_close(comm) ((void)(comm))
QCU_PRIVATE void qcu_comm_keep(qcu_comm *comm, void *values, int count) {
    (void)comm;
    (void)values;
    (void)count;
}
#define qcu_comm_sum qcu_comm_keep
#define qcu_comm_xor qcu_comm_keep
#define qcu_comm_minimum qcu_comm_keep
#define qcu_comm_broadcast(comm, data, bytes, root) ((void)(comm), (void)(data), (void)(root))

#endif

QCU_PRIVATE bool qcu_comm_open(qcu_comm *comm, const void *communicator) {
    comm->size = comm->node_size = 1;
    return !communicator || qcu_comm_join(comm, communicator);
}

/* FNV-1a, going on from `digest`. */
QCU_PRIVATE uint64_t qcu_digest(uint64_t digest, const void *data, size_t bytes) {
    digest ^= 0xCBF29CE484222325U;
    for (size_t i = 0; i < bytes; ++i)
        digest = (digest ^ ((const unsigned char *)data)[i]) * 0x100000001B3U;
    return digest;
}

/* Makes the next agreement fail unless all ranks give the same bytes. It sends nothing, and is true
 * so that it chains with checks. Pieces that follow each other under one name count as one. */
QCU_PRIVATE bool qcu_comm_require_same(qcu_comm *comm, const void *data, size_t bytes,
                                       const char *name) {
    qcu_compared *c = &comm->compared;
    if (comm->size == 1)
        return true;
    if (c->count == 0 || (c->count < QCU_MAX_COMPARED &&
                          strncmp(c->names[c->count - 1], name, QCU_COMPARED_NAME_SIZE - 1) != 0)) {
        c->digests[c->count] = 0;
        snprintf(c->names[c->count++], QCU_COMPARED_NAME_SIZE, "%s", name);
    }
    c->digests[c->count - 1] = qcu_digest(c->digests[c->count - 1], data, bytes);
    return true;
}

/* The same for numbers, among which the two zeros are equal. */
QCU_PRIVATE bool qcu_comm_require_same_numbers(qcu_comm *comm, const double *values, int count,
                                               const char *name) {
    for (int i = 0; i < count; ++i) {
        const double unsigned_zero = values[i] == 0 ? 0 : values[i];
        qcu_comm_require_same(comm, &unsigned_zero, sizeof unsigned_zero, name);
    }
    return true;
}

/* A digest and its complement. Their minima over the ranks tell whether all had the same. */
typedef struct qcu_digest_bounds {
    int64_t least, least_complement;
} qcu_digest_bounds;

QCU_PRIVATE qcu_digest_bounds qcu_bounds_of(uint64_t digest) {
    const qcu_digest_bounds bounds = {(int64_t)digest, (int64_t)~digest};
    return bounds;
}

QCU_PRIVATE bool qcu_bounds_meet(qcu_digest_bounds bounds) {
    return bounds.least == ~bounds.least_complement;
}

/* Collective: records the first of the compared arguments that differs. */
QCU_PRIVATE void qcu_record_disagreement(qcu_comm *comm) {
    const qcu_compared *c = &comm->compared;
    qcu_digest_bounds bounds[QCU_MAX_COMPARED];
    int first = 0;
    for (int i = 0; i < QCU_MAX_COMPARED; ++i)
        bounds[i] = qcu_bounds_of(i < c->count ? c->digests[i] : 0);
    qcu_comm_minimum(comm, (int64_t *)bounds, 2 * QCU_MAX_COMPARED);
    while (first < c->count && qcu_bounds_meet(bounds[first]))
        ++first;
    qcu_record_failure(&comm->error, QCU_ERROR_MISMATCH, "the ranks disagree on %s",
                       first < c->count ? c->names[first] : "which arguments are set");
}

/* Collective: all take over this rank's record. */
QCU_PRIVATE void qcu_share_failure(qcu_comm *comm, int rank, bool all_failed) {
    qcu_error *error = &comm->error, first = *error;
    qcu_comm_broadcast(comm, &first, (int)sizeof first, rank);
    error->status = first.status;
    if (all_failed)
        memcpy(error->message, first.message, QCU_MESSAGE_SIZE);
    else
        snprintf(error->message, QCU_MESSAGE_SIZE, "%.*s (on rank %d)", QCU_MESSAGE_SIZE - 32,
                 first.message, rank);
}

/* Collective, in one all-reduce: true if the ranks are in the same call, none has failed, and they
 * have the same of what was required since the last agreement. Otherwise all have one status. */
QCU_PRIVATE bool qcu_comm_all_ok(qcu_comm *comm) {
    qcu_error *error = &comm->error;
    qcu_compared *c = &comm->compared;
    if (comm->size == 1)
        return error->status == QCU_OK;
    const bool failed = error->status != QCU_OK;
    struct {
        int64_t first_failed, all_failed;
        qcu_digest_bounds call, arguments;
    } least = {failed ? comm->rank : comm->size, failed,
               qcu_bounds_of(qcu_digest(0, error->call, strlen(error->call))),
               qcu_bounds_of(qcu_digest(0, c->digests, sizeof *c->digests * (size_t)c->count))};
    if (!comm->astray)
        qcu_comm_minimum(comm, (int64_t *)&least, (int)(sizeof least / sizeof(int64_t)));
    comm->astray = comm->astray || !qcu_bounds_meet(least.call);
    if (comm->astray) {
        error->status = QCU_OK;
        qcu_record_failure(error, QCU_ERROR_MISMATCH, "the ranks disagree on which call to make");
    } else if (least.first_failed < comm->size) {
        qcu_share_failure(comm, (int)least.first_failed, least.all_failed);
    } else if (!qcu_bounds_meet(least.arguments)) {
        qcu_record_disagreement(comm);
    }
    c->count = 0;
    return error->status == QCU_OK;
}

#endif
