/* How all ranks of a communicator come to return the same status.
 *
 * A rank records its own failures and goes on. It notes a digest of each argument that must be the
 * same everywhere. One all-reduce, qcu_comm_all_ok, then finds whether the ranks are in the same
 * call, with the same arguments, and none has failed; if not, they all take over one message. */
#ifndef QCU_COMM_COMMUNICATOR_H
#define QCU_COMM_COMMUNICATOR_H

#include "transport.h"

/* FNV-1a, going on from `digest`. */
QCU_PRIVATE uint64_t qcu_digest(uint64_t digest, const void *data, size_t bytes) {
    digest ^= 0xCBF29CE484222325U;
    for (size_t i = 0; i < bytes; ++i)
        digest = (digest ^ ((const unsigned char *)data)[i]) * 0x100000001B3U;
    return digest;
}

/* Makes the next qcu_comm_all_ok fail unless all ranks give the same bytes. It sends nothing, and
 * is true so that it chains with checks. Pieces that follow each other under one name count as one.
 */
QCU_PRIVATE bool qcu_comm_require_same(qcu_comm *comm, const void *data, size_t bytes,
                                       const char *name) {
    int last = comm->compared - 1;
    if (comm->size == 1 || comm->checks_alone)
        return true;
    if (last < 0 || (comm->compared < QCU_MAX_COMPARED &&
                     strncmp(comm->names[last], name, QCU_COMPARED_NAME_SIZE - 1) != 0)) {
        comm->digests[last = comm->compared++] = 0;
        snprintf(comm->names[last], QCU_COMPARED_NAME_SIZE, "%s", name);
    }
    comm->digests[last] = qcu_digest(comm->digests[last], data, bytes);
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
 * have the same of what was required since its last call. Otherwise all have one status. */
QCU_PRIVATE bool qcu_comm_all_ok(qcu_comm *comm) {
    qcu_error *error = &comm->error;
    if (comm->size == 1 || comm->checks_alone)
        return error->status == QCU_OK;
    /* The minima of a digest and of its complement tell whether all ranks had the same. */
    struct {
        int64_t first_failed, all_failed, call[2], arguments[QCU_MAX_COMPARED][2];
    } least = QCU_ZEROED;
    least.all_failed = error->status != QCU_OK;
    least.first_failed = least.all_failed ? comm->rank : comm->size;
    least.call[0] = (int64_t)qcu_digest(0, error->call, strlen(error->call));
    least.call[1] = ~least.call[0];
    for (int i = 0; i < QCU_MAX_COMPARED; ++i) {
        least.arguments[i][0] = i < comm->compared ? (int64_t)comm->digests[i] : 0;
        least.arguments[i][1] = ~least.arguments[i][0];
    }
    if (!comm->astray)
        qcu_comm_minimum(comm, (int64_t *)&least, (int)(sizeof least / sizeof(int64_t)));
    comm->astray = comm->astray || least.call[0] != ~least.call[1];
    if (comm->astray) {
        error->status = QCU_OK;
        qcu_record_failure(error, QCU_ERROR_MISMATCH, "the ranks disagree on which call to make");
    } else if (least.first_failed < comm->size) {
        qcu_share_failure(comm, (int)least.first_failed, least.all_failed);
    }
    for (int i = 0; i < QCU_MAX_COMPARED; ++i)
        if (least.arguments[i][0] != ~least.arguments[i][1])
            qcu_record_failure(error, QCU_ERROR_MISMATCH, "the ranks disagree on %s",
                               i < comm->compared ? comm->names[i] : "which arguments are set");
    comm->compared = 0;
    return error->status == QCU_OK;
}

#endif
