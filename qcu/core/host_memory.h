/* Host memory, from the caller's allocator if there is one. */
#ifndef QCU_CORE_HOST_MEMORY_H
#define QCU_CORE_HOST_MEMORY_H

#include "error.h"

/* Stands before each block, so that freeing it needs no context. */
typedef struct qcu_host_block {
    qcu_allocator allocator;
    size_t bytes;
} qcu_host_block;

/* Zeroed memory, or NULL with the failure recorded. */
QCU_PRIVATE void *qcu_host_allocate(qcu_error *error, size_t count, size_t size) {
    const qcu_allocator *callers = &error->allocator;
    const qcu_host_block header = {*callers, sizeof header + count * size};
    void *block = callers->allocate
                      ? callers->allocate(callers->user, header.bytes, QCU_HOST_MEMORY)
                      : calloc(1, header.bytes);
    if (!block) {
        qcu_record_failure(error, QCU_ERROR_MEMORY, "no host memory for %zu bytes", count * size);
        return NULL;
    }
    if (callers->allocate)
        memset(block, 0, header.bytes);
    return (char *)memcpy(block, &header, sizeof header) + sizeof header;
}

QCU_PRIVATE void qcu_host_free(void *memory) {
    qcu_host_block *block = memory ? (qcu_host_block *)memory - 1 : NULL;
    if (block && block->allocator.release)
        block->allocator.release(block->allocator.user, block, block->bytes, QCU_HOST_MEMORY);
    else
        free(block);
}

#endif
