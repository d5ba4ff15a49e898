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
typedef struct qcu_digest_range {
    int64_t least, least_complement;
} qcu_digest_range;

QCU_PRIVATE qcu_digest_range qcu_range_of_digest(uint64_t digest) {
    const qcu_digest_range range = {(int64_t)digest, (int64_t)~digest};
    return range;
}

QCU_PRIVATE bool qcu_same_on_all_ranks(qcu_digest_range range) {
    return range.least == ~range.least_complement;
}

/* Collective: records the first of the compared arguments that differs. */
QCU_PRIVATE void qcu_record_mismatch(qcu_comm *comm) {
    const qcu_compared *c = &comm->compared;
    qcu_digest_range ranges[QCU_MAX_COMPARED];
    int first = 0;
    for (int i = 0; i < QCU_MAX_COMPARED; ++i)
        ranges[i] = qcu_range_of_digest(i < c->count ? c->digests[i] : 0);
    qcu_comm_minimum(comm, (int64_t *)ranges, 2 * QCU_MAX_COMPARED);
    while (first < c->count && qcu_same_on_all_ranks(ranges[first]))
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
 * have the same of what was required since its last call. Otherwise all have one status. */
QCU_PRIVATE bool qcu_comm_all_ok(qcu_comm *comm) {
    qcu_error *error = &comm->error;
    qcu_compared *c = &comm->compared;
    if (comm->size == 1)
        return error->status == QCU_OK;
    const bool failed = error->status != QCU_OK;
    struct {
        int64_t first_failed, all_failed;
        qcu_digest_range call, arguments;
    } least = {
        failed ? comm->rank : comm->size, failed,
        qcu_range_of_digest(qcu_digest(0, error->call, strlen(error->call))),
        qcu_range_of_digest(qcu_digest(0, c->digests, sizeof *c->digests * (size_t)c->count))};
    if (!comm->astray)
        qcu_comm_minimum(comm, (int64_t *)&least, (int)(sizeof least / sizeof(int64_t)));
    comm->astray = comm->astray || !qcu_same_on_all_ranks(least.call);
    if (comm->astray) {
        error->status = QCU_OK;
        qcu_record_failure(error, QCU_ERROR_MISMATCH, "the ranks disagree on which call to make");
    } else if (least.first_failed < comm->size) {
        qcu_share_failure(comm, (int)least.first_failed, least.all_failed);
    } else if (!qcu_same_on_all_ranks(least.arguments)) {
        qcu_record_mismatch(comm);
    }
    c->count = 0;
    return error->status == QCU_OK;
}

#endif
