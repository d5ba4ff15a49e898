/* The ranks that make a call together, and their agreement on its arguments and its outcome. */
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

enum { QCU_MAX_COMPARED = 24, QCU_COMPARED_NAME_SIZE = 64 };

/* The arguments that the next agreement compares among the ranks. */
typedef struct qcu_compared {
    int count;
    uint64_t digests[QCU_MAX_COMPARED];
    char names[QCU_MAX_COMPARED][QCU_COMPARED_NAME_SIZE];
} qcu_compared;

typedef struct qcu_team {
    qcu_error error;
    int rank, size, node_rank, node_size;
    qcu_compared compared;
    bool astray; /* the ranks are in different calls, which therefore send nothing more */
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

/* FNV-1a, going on from `digest`. */
QCU_PRIVATE uint64_t qcu_digest(uint64_t digest, const void *data, size_t bytes) {
    digest ^= 0xCBF29CE484222325U;
    for (size_t i = 0; i < bytes; ++i)
        digest = (digest ^ ((const unsigned char *)data)[i]) * 0x100000001B3U;
    return digest;
}

/* Makes the next agreement fail unless all ranks give the same bytes. It sends nothing, and is true
 * so that it chains with checks. Pieces that follow each other under one name count as one. */
QCU_PRIVATE bool qcu_team_require_same(qcu_team *team, const void *data, size_t bytes,
                                       const char *name) {
    qcu_compared *c = &team->compared;
    if (team->size == 1)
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
QCU_PRIVATE bool qcu_team_require_same_numbers(qcu_team *team, const double *values, int count,
                                               const char *name) {
    for (int i = 0; i < count; ++i) {
        const double unsigned_zero = values[i] == 0 ? 0 : values[i];
        qcu_team_require_same(team, &unsigned_zero, sizeof unsigned_zero, name);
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
QCU_PRIVATE void qcu_record_disagreement(qcu_team *team) {
    const qcu_compared *c = &team->compared;
    qcu_digest_bounds bounds[QCU_MAX_COMPARED];
    int first = 0;
    for (int i = 0; i < QCU_MAX_COMPARED; ++i)
        bounds[i] = qcu_bounds_of(i < c->count ? c->digests[i] : 0);
    qcu_team_minimum(team, (int64_t *)bounds, 2 * QCU_MAX_COMPARED);
    while (first < c->count && qcu_bounds_meet(bounds[first]))
        ++first;
    qcu_record_failure(&team->error, QCU_ERROR_MISMATCH, "the ranks disagree on %s",
                       first < c->count ? c->names[first] : "which arguments are set");
}

/* Collective: all take over this rank's record. */
QCU_PRIVATE void qcu_share_failure(qcu_team *team, int rank, bool all_failed) {
    qcu_error *error = &team->error, first = *error;
    qcu_team_broadcast(team, &first, (int)sizeof first, rank);
    error->status = first.status;
    if (all_failed)
        memcpy(error->message, first.message, QCU_MESSAGE_SIZE);
    else
        snprintf(error->message, QCU_MESSAGE_SIZE, "%.*s (on rank %d)", QCU_MESSAGE_SIZE - 32,
                 first.message, rank);
}

/* Collective, in one all-reduce: true if the ranks are in the same call, none has failed, and they
 * have the same of what was required since the last agreement. Otherwise all have one status. */
QCU_PRIVATE bool qcu_team_agree(qcu_team *team) {
    qcu_error *error = &team->error;
    qcu_compared *c = &team->compared;
    if (team->size == 1)
        return error->status == QCU_OK;
    const bool failed = error->status != QCU_OK;
    struct {
        int64_t first_failed, all_failed;
        qcu_digest_bounds call, arguments;
    } least = {failed ? team->rank : team->size, failed,
               qcu_bounds_of(qcu_digest(0, error->call, strlen(error->call))),
               qcu_bounds_of(qcu_digest(0, c->digests, sizeof *c->digests * (size_t)c->count))};
    if (!team->astray)
        qcu_team_minimum(team, (int64_t *)&least, (int)(sizeof least / sizeof(int64_t)));
    team->astray = team->astray || !qcu_bounds_meet(least.call);
    if (team->astray) {
        error->status = QCU_OK;
        qcu_record_failure(error, QCU_ERROR_MISMATCH, "the ranks disagree on which call to make");
    } else if (least.first_failed < team->size) {
        qcu_share_failure(team, (int)least.first_failed, least.all_failed);
    } else if (!qcu_bounds_meet(least.arguments)) {
        qcu_record_disagreement(team);
    }
    c->count = 0;
    return error->status == QCU_OK;
}

#endif
