/* The small public calls on a context: its description, usage, stream and memory, and the buffers
 * that it lists for a caller. */
#ifndef QCU_LATTICE_SETTINGS_H
#define QCU_LATTICE_SETTINGS_H

#include "call.h"

QCU_API const char *qcu_message(const qcu_context *context) {
    return context ? context->comm.error.message : "the context is NULL";
}

QCU_API qcu_context_info qcu_context_describe(const qcu_context *context) {
    qcu_context_info info = QCU_ZEROED;
    info.device_name = info.transport[0] = info.transport[1] = info.transport[2] =
        info.transport[3] = "";
    if (!context)
        return info;
    for (int mu = 0; mu < 4; ++mu) {
        info.lattice[mu] = context->geometry.global[mu];
        info.local[mu] = context->geometry.extent[mu];
        info.origin[mu] = context->geometry.origin[mu];
        info.grid[mu] = context->grid.shape[mu];
        info.transport[mu] = qcu_path_names[context->halos.path[(size_t)2 * mu]];
    }
    info.time_boundary = context->time_boundary;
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
        usage.solver_seconds = context->solver_seconds;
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
    if (QCU_BEGIN(context, true)) {
        qcu_pool_trim(&context->pool);
        qcu_halos_trim(&context->halos);
    }
    return qcu_leave(context);
}

QCU_API qcu_status qcu_synchronise(qcu_context *context) {
    if (qcu_enter(context, __func__))
        qcu_device_wait(&context->device);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_buffer_create(qcu_context *context, size_t bytes, void **buffer) {
    if (buffer)
        *buffer = NULL;
    if (!qcu_enter(context, __func__))
        return qcu_leave(context);
    qcu_buffer *entry = QCU_NEW(context, qcu_buffer, 1);
    if (qcu_all_ok(context, entry && QCU_REQUIRE_SET(context, buffer) &&
                                qcu_pool_take(&context->pool, &entry->memory, bytes))) {
        qcu_device_clear(&context->device, entry->memory.data, bytes);
        entry->next = context->buffers;
        context->buffers = entry;
        *buffer = entry->memory.data;
    } else if (entry) {
        qcu_pool_free(&context->pool, &entry->memory);
        qcu_host_free(entry);
    }
    return qcu_leave(context);
}

QCU_API void qcu_buffer_destroy(qcu_context *context, void *buffer) {
    for (qcu_buffer **link = context ? &context->buffers : NULL; link && *link;
         link = &(*link)->next)
        if ((*link)->memory.data == buffer) {
            qcu_buffer *entry = *link;
            *link = entry->next;
            qcu_pool_free(&context->pool, &entry->memory);
            qcu_host_free(entry);
            return;
        }
}

QCU_API qcu_status qcu_buffer_copy(qcu_context *context, void *to, const void *from, size_t bytes) {
    if (QCU_BEGIN(context, QCU_REQUIRE_SET(context, to) && QCU_REQUIRE_SET(context, from))) {
        qcu_device_copy(&context->device, to, from, bytes);
        qcu_device_wait(&context->device);
    }
    return qcu_leave(context);
}

#endif
