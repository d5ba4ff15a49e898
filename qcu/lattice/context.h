/* The life of a context. Creating it places this rank in the grid, numbers its sites, opens the
 * device, and builds the index tables and halo buffers. Fields and operators hold references to it,
 * and the last one to go destroys it. */
#ifndef QCU_LATTICE_CONTEXT_H
#define QCU_LATTICE_CONTEXT_H

#include "../backend/system.h"
#include "loop.h"
#include "settings.h"
#include "time_boundary.h"

#define QCU_COLOURS_MATCH(count, group, colours) (colours) == (count) ||

QCU_PRIVATE bool qcu_check_context_params(qcu_context *context, const qcu_context_params *p) {
    double volume = 1;
    for (int mu = 0; mu < 4; ++mu) {
        if (!QCU_REQUIRE(context, p->lattice[mu] >= 2 && p->lattice[mu] % 2 == 0,
                         "lattice[%d] (%c) is %d, but every extent must be even and at least 2", mu,
                         "xyzt"[mu], p -> lattice[mu]) ||
            !QCU_REQUIRE(context, p->grid[mu] >= 0, "grid[%d] is %d", mu, p->grid[mu]))
            return false;
        volume *= p->lattice[mu];
    }
    context->colours = p->colours ? p->colours : 3;
    return QCU_REQUIRE(context, volume < ldexp(1, 48), "lattice has %g sites; the limit is 2^48",
                       volume) &&
           QCU_REQUIRE(context, context->colours == 2 || context->colours == 3,
                       "colours is %d, but must be 2 or 3", context->colours) &&
           QCU_CHECK(context, QCU_COLOUR_LIST(QCU_COLOURS_MATCH, context->colours) false,
                     QCU_ERROR_UNSUPPORTED, "colours is %d, which this build leaves out",
                     context->colours) &&
           QCU_REQUIRE(context, p->threads >= 0 && p->threads <= 4096, "threads is %d",
                       p->threads) &&
           QCU_REQUIRE(context, (unsigned)p->transport <= QCU_TRANSPORT_PEER,
                       "transport is %d, which is no qcu_transport", (int)p->transport) &&
           QCU_REQUIRE(context, p->use_device || p->device == 0,
                       "device is %d, but use_device is not set", p->device) &&
           qcu_set_time_boundary(context, p->time_boundary, p->lattice[3]);
}

QCU_PRIVATE bool qcu_require_same_context(qcu_context *context, const qcu_context_params *p) {
    QCU_SAME_BYTES(context, p->lattice, "lattice");
    QCU_SAME_BYTES(context, context->grid.shape, "grid");
    for (int i = 0; i < context->comm.size; ++i)
        qcu_require_same(context, p->rank_map ? p->rank_map[i] : i, "rank_map");
    return qcu_require_same(context, context->colours, "colours") &&
           qcu_require_same(context, context->geometry.split, "self_halos") &&
           qcu_require_same(context, p->transport, "transport");
}

/* Collective: the most ranks that may run on any one core of this rank's. */
QCU_PRIVATE int qcu_count_core_sharers(qcu_comm *comm) {
    uint16_t own[QCU_MAX_CORES], ranks[QCU_MAX_CORES];
    int most = 1;
    qcu_allowed_cores(own);
    qcu_node_count(comm, (uint16_t *)memcpy(ranks, own, sizeof own), QCU_MAX_CORES);
    for (int core = 0; core < QCU_MAX_CORES; ++core)
        most = own[core] && ranks[core] > most ? ranks[core] : most;
    return most;
}

QCU_PRIVATE void qcu_context_set_up(qcu_context *context, const qcu_context_params *p) {
    qcu_comm *comm = &context->comm;
    qcu_device_choice choice = QCU_ZEROED;
    choice.named = p->use_device;
    choice.index = p->device;
    choice.threads = p->threads;
    choice.node_rank = comm->node_rank;
    choice.node_ranks = comm->node_size;
    choice.core_sharers = qcu_count_core_sharers(comm);
    choice.stream = p->stream;
    context->pool.limit = p->memory_limit;
    context->halos.transport = p->transport;
    context->halos.blocking = p->blocking_halos;
    qcu_geometry *g = &context->geometry;
    if (qcu_all_ok(context, qcu_check_context_params(context, p) &&
                                qcu_place_rank(comm, p, &context->grid, g) &&
                                qcu_require_same_context(context, p)) &&
        qcu_all_ok(context, qcu_device_open(&context->device, &choice, qcu_local_volume(context)) &&
                                qcu_index_tables_create(&context->tables, &context->pool, g, 1)))
        qcu_halos_create(&context->halos, g, (size_t)context->colours);
}

QCU_API qcu_status qcu_context_create(qcu_context **context, const qcu_context_params *params) {
    qcu_comm comm = QCU_ZEROED;
    comm.error.call = __func__;
    if (params && QCU_ENSURE(&comm.error, !params->allocator.allocate == !params->allocator.release,
                             QCU_ERROR_ARGUMENT, "allocator needs both allocate and release"))
        comm.error.allocator = params->allocator;
    qcu_context *created =
        context ? (qcu_context *)qcu_host_allocate(&comm.error, 1, sizeof *created) : NULL;
    if (!context || !params)
        qcu_record_failure(&comm.error, QCU_ERROR_ARGUMENT, "%s is NULL",
                           context ? "params" : "context");
    qcu_comm_open(&comm, params ? params->communicator : NULL);
    const bool ok = qcu_comm_all_ok(&comm) && params;
    if (!ok)
        qcu_comm_close(&comm);
    if (context)
        *context = created;
    if (!created)
        return comm.error.status;
    created->comm = comm;
    created->references = 1;
    created->pool.allocator = comm.error.allocator;
    if (params) {
        created->logger = params->logger;
        created->interrupter = params->interrupter;
    }
    created->device.error = &created->comm.error;
    created->pool.device = &created->device;
    created->halos.pool = &created->pool;
    created->halos.comm = &created->comm;
    created->halos.grid = &created->grid;
    if (ok)
        qcu_context_set_up(created, params);
    else
        created->comm.size = 1;
    qcu_hand_back(created);
    created->broken = created->comm.error.status;
    return created->broken;
}

QCU_PRIVATE qcu_context *qcu_context_retain(qcu_context *context) {
    ++context->references;
    return context;
}

QCU_API void qcu_context_destroy(qcu_context *context) {
    if (!context || --context->references > 0)
        return;
    const int former = qcu_select_gpu(&context->device);
    if (context->broken == QCU_OK)
        qcu_device_wait(&context->device);
    while (context->buffers)
        qcu_buffer_destroy(context, context->buffers->memory.data);
    qcu_halos_close(&context->halos);
    qcu_index_tables_destroy(&context->tables, &context->pool);
    qcu_pool_trim(&context->pool);
    qcu_device_close(&context->device);
    qcu_restore_gpu(&context->device, former);
    qcu_comm_close(&context->comm);
    qcu_host_free(context);
}

#endif
