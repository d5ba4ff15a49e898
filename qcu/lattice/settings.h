/* What a caller may ask of a context or change in it: its description, usage, stream and memory. */
#ifndef QCU_LATTICE_SETTINGS_H
#define QCU_LATTICE_SETTINGS_H

#include "call.h"

QCU_API const char *qcu_message(const qcu_context *context) {
    return context ? context->comm.error.message : "the context is NULL";
}

QCU_API qcu_context_info qcu_context_describe(const qcu_context *context) {
    static const char *const path_names[] = {QCU_PATH_LIST(QCU_PATH_NAME)};
    qcu_context_info info = QCU_ZEROED;
    info.device_name = info.transport[0] = info.transport[1] = info.transport[2] =
        info.transport[3] = "";
    if (!context)
        return info;
    for (int hop = 0; hop < QCU_HOPS; hop += 2) {
        const int mu = hop / 2;
        info.lattice[mu] = context->geometry.global[mu];
        info.local[mu] = context->geometry.extent[mu];
        info.origin[mu] = context->geometry.origin[mu];
        info.grid[mu] = context->grid.shape[mu];
        info.transport[mu] = path_names[context->halos.path[hop]];
    }
    info.colours = context->colours;
    info.rank = context->comm.rank;
    info.ranks = context->comm.size;
    info.local_volume = 2 * (int64_t)context->geometry.sites;
    info.cuda = QCU_ON_GPU;
    info.device = context->device.index;
    info.threads = context->device.threads;
    info.device_name = context->device.name;
    return info;
}

QCU_API qcu_usage qcu_context_usage(const qcu_context *context) {
    qcu_usage usage = QCU_ZEROED;
    if (context) {
        usage.memory = context->pool.held;
        usage.cached_memory = context->pool.cached_bytes;
        usage.peak_memory = context->pool.peak;
        usage.allocations = context->pool.allocations;
        usage.all_reduces = context->all_reduces;
        usage.flops = context->flops;
        usage.bytes = context->bytes;
    }
    return usage;
}

QCU_API qcu_status qcu_context_set_stream(qcu_context *context, void *stream) {
    if (qcu_enter(context, __func__))
        qcu_device_set_stream(&context->device, stream);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_context_set_memory_limit(qcu_context *context, size_t bytes) {
    if (qcu_enter(context, __func__) && qcu_healthy(context))
        context->pool.limit = bytes;
    return qcu_leave(context);
}

QCU_API qcu_status qcu_context_trim(qcu_context *context) {
    if (qcu_enter(context, __func__) && qcu_comm_all_ok(&context->comm)) {
        qcu_pool_trim(&context->pool);
        qcu_halos_trim(&context->halos, &context->pool);
    }
    return qcu_leave(context);
}

QCU_API qcu_status qcu_synchronise(qcu_context *context) {
    if (qcu_enter(context, __func__))
        qcu_device_wait(&context->device);
    return qcu_leave(context);
}

#endif
