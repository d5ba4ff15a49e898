/* The ranks that make a call together, and their agreement on its outcome. */
#ifndef QCU_LATTICE_TEAM_H
#define QCU_LATTICE_TEAM_H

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

enum { QCU_MAX_COMPARED = 40 };

typedef struct qcu_team {
    qcu_error error;
    int rank, size, node_rank, node_size;
#ifdef QCU_MPI
    bool open;
    MPI_Comm all, node;
#endif
} qcu_team;

#ifdef QCU_MPI

QCU_PRIVATE bool qcu_mpi_ok(qcu_team *team, int code, const char *action) {
    char text[MPI_MAX_ERROR_STRING] = "";
    int length = 0;
    if (code != MPI_SUCCESS)
        MPI_Error_string(code, text, &length);
    return QCU_ENSURE(&team->error, code == MPI_SUCCESS, QCU_ERROR_MPI, "MPI failed %s: %s", action,
                      text);
}

QCU_PRIVATE bool qcu_mpi_running(void) {
    int started = 0, finished = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&finished);
    return started && !finished;
}

QCU_PRIVATE bool qcu_team_join(qcu_team *team, const void *communicator) {
    MPI_Comm callers = *(const MPI_Comm *)communicator;
    if (!QCU_ENSURE(&team->error, qcu_mpi_running(), QCU_ERROR_MPI,
                    "communicator is set, but MPI is not running; call MPI_Init first") ||
        !QCU_ENSURE(&team->error, callers != MPI_COMM_NULL, QCU_ERROR_ARGUMENT,
                    "communicator is MPI_COMM_NULL") ||
        !qcu_mpi_ok(team, MPI_Comm_dup(callers, &team->all), "to duplicate the communicator"))
        return false;
    MPI_Comm_set_errhandler(team->all, MPI_ERRORS_RETURN);
    if (!qcu_mpi_ok(
            team,
            MPI_Comm_split_type(team->all, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &team->node),
            "to find the ranks of a node")) {
        MPI_Comm_free(&team->all);
        return false;
    }
    team->open = true;
    MPI_Comm_rank(team->all, &team->rank);
    MPI_Comm_size(team->all, &team->size);
    MPI_Comm_rank(team->node, &team->node_rank);
    MPI_Comm_size(team->node, &team->node_size);
    return true;
}

QCU_PRIVATE void qcu_team_close(qcu_team *team) {
    if (team->open && qcu_mpi_running()) {
        MPI_Comm_free(&team->node);
        MPI_Comm_free(&team->all);
    }
    team->open = false;
}

QCU_PRIVATE void qcu_team_reduce(qcu_team *team, void *values, int count, MPI_Datatype type,
                                 MPI_Op operation) {
    if (team->size > 1)
        qcu_mpi_ok(team, MPI_Allreduce(MPI_IN_PLACE, values, count, type, operation, team->all),
                   "to combine values");
}

QCU_PRIVATE void qcu_team_sum(qcu_team *team, double *values, int count) {
    qcu_team_reduce(team, values, count, MPI_DOUBLE, MPI_SUM);
}

QCU_PRIVATE void qcu_team_xor(qcu_team *team, uint32_t *values, int count) {
    qcu_team_reduce(team, values, count, MPI_UINT32_T, MPI_BXOR);
}

QCU_PRIVATE void qcu_team_minimum(qcu_team *team, int64_t *values, int count) {
    qcu_team_reduce(team, values, count, MPI_INT64_T, MPI_MIN);
}

QCU_PRIVATE void qcu_team_broadcast(qcu_team *team, void *data, int bytes, int root) {
    if (team->size > 1)
        qcu_mpi_ok(team, MPI_Bcast(data, bytes, MPI_BYTE, root, team->all), "to broadcast");
}

#else

QCU_PRIVATE bool qcu_team_join(qcu_team *team, const void *communicator) {
    (void)communicator;
    return QCU_FAIL(&team->error, QCU_ERROR_UNSUPPORTED,
                    "communicator is set, but the implementation was compiled without QCU_MPI");
}

/* A team of one has nothing to exchange. */
#define qcu_team_close(team) ((void)(team))
QCU_PRIVATE void qcu_team_keep(qcu_team *team, void *values, int count) {
    (void)team;
    (void)values;
    (void)count;
}
#define qcu_team_sum qcu_team_keep
#define qcu_team_xor qcu_team_keep
#define qcu_team_minimum qcu_team_keep
#define qcu_team_broadcast(team, data, bytes, root) ((void)(team), (void)(data), (void)(root))

#endif

QCU_PRIVATE bool qcu_team_open(qcu_team *team, const void *communicator) {
    team->size = team->node_size = 1;
    return !communicator || qcu_team_join(team, communicator);
}

/* True if no rank has failed. Otherwise all take over the first failing rank's record. */
QCU_PRIVATE bool qcu_team_agree(qcu_team *team) {
    qcu_error *error = &team->error;
    if (team->size == 1)
        return error->status == QCU_OK;
    const bool failed = error->status != QCU_OK;
    int64_t least[2] = {failed ? team->rank : team->size, failed};
    qcu_team_minimum(team, least, 2);
    if (least[0] == team->size)
        return error->status == QCU_OK;
    qcu_error first = *error;
    qcu_team_broadcast(team, &first, (int)sizeof first, (int)least[0]);
    error->status = first.status;
    if (least[1])
        memcpy(error->message, first.message, QCU_MESSAGE_SIZE);
    else
        snprintf(error->message, QCU_MESSAGE_SIZE, "%.*s (on rank %d)", QCU_MESSAGE_SIZE - 32,
                 first.message, (int)least[0]);
    return false;
}

/* Fails on all ranks unless all hold the same values. */
QCU_PRIVATE bool qcu_team_same(qcu_team *team, const double *values, int count, const char *what) {
    int64_t bounds[2 * QCU_MAX_COMPARED];
    for (int i = 0; i < count; ++i) {
        const double unsigned_zero = values[i] == 0 ? 0 : values[i];
        memcpy(&bounds[i], &unsigned_zero, sizeof(double));
        bounds[count + i] = ~bounds[i];
    }
    qcu_team_minimum(team, bounds, 2 * count);
    bool same = true;
    for (int i = 0; i < count; ++i)
        same = same && bounds[i] == ~bounds[count + i];
    return QCU_ENSURE(&team->error, same, QCU_ERROR_MISMATCH, "the ranks disagree on %s", what);
}

#endif
