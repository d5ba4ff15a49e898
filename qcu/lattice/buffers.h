/* Memory that kernels can reach, for a caller's arrays. The context lists it, counts it and frees
 * what is left of it. */
#ifndef QCU_LATTICE_BUFFERS_H
#define QCU_LATTICE_BUFFERS_H

#include "call.h"

QCU_API qcu_status qcu_buffer_create(qcu_context *context, size_t bytes, void **buffer) {
    if (buffer)
        *buffer = NULL;
    if (!qcu_enter(context, __func__))
        return qcu_leave(context);
    qcu_buffer *entry = (qcu_buffer *)qcu_host_allocate(&context->comm.error, 1, sizeof *entry);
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
    if (qcu_enter(context, __func__) &&
        qcu_all_ok(context, QCU_REQUIRE_SET(context, to) && QCU_REQUIRE_SET(context, from))) {
        qcu_device_copy(&context->device, to, from, bytes);
        qcu_device_wait(&context->device);
    }
    return qcu_leave(context);
}

#endif
