/* Device memory with a count of what is in use, a limit, and a cache of work space. */
#ifndef QCU_BACKEND_POOL_H
#define QCU_BACKEND_POOL_H

#include "device.h"

enum { QCU_CACHE_SLOTS = 160 };

typedef struct qcu_allocation {
    void *data;
    size_t bytes;
} qcu_allocation;

/* How long the cache keeps a block that nobody takes; the shorter first. */
typedef enum qcu_keeping { QCU_UNTIL_NEXT_ALLOCATION, QCU_UNTIL_TRIMMED } qcu_keeping;

typedef struct qcu_pool {
    qcu_device *device;
    size_t limit, held, peak, cached_bytes; /* `held` includes the cache */
    int64_t allocations;
    qcu_allocator allocator; /* the caller's, or zeros */
    int cached;
    qcu_allocation cache[QCU_CACHE_SLOTS];
    qcu_keeping keeping[QCU_CACHE_SLOTS];
} qcu_pool;

QCU_PRIVATE size_t qcu_whole_lines(size_t bytes) { return (bytes + 63) / 64 * 64; }

/* Also outside a public call's frame, where the destroy calls are. */
QCU_PRIVATE void qcu_pool_free(qcu_pool *pool, qcu_allocation *allocation) {
    if (allocation->data) {
        const int former = qcu_select_gpu(pool->device);
        if (pool->allocator.release) {
            qcu_device_wait(pool->device);
            pool->allocator.release(pool->allocator.user, allocation->data,
                                    qcu_whole_lines(allocation->bytes), QCU_DEVICE_MEMORY);
        } else {
            qcu_device_free(allocation->data);
        }
        qcu_restore_gpu(pool->device, former);
        pool->held -= allocation->bytes;
    }
    allocation->data = NULL;
    allocation->bytes = 0;
}

QCU_PRIVATE qcu_allocation qcu_pool_uncache(qcu_pool *pool, int slot) {
    const qcu_allocation allocation = pool->cache[slot];
    pool->cache[slot] = pool->cache[--pool->cached];
    pool->keeping[slot] = pool->keeping[pool->cached];
    pool->cached_bytes -= allocation.bytes;
    return allocation;
}

QCU_PRIVATE void qcu_pool_evict(qcu_pool *pool, qcu_keeping up_to) {
    for (int slot = pool->cached - 1; slot >= 0; --slot)
        if (pool->keeping[slot] <= up_to) {
            qcu_allocation evicted = qcu_pool_uncache(pool, slot);
            qcu_pool_free(pool, &evicted);
        }
}

QCU_PRIVATE void qcu_pool_trim(qcu_pool *pool) { qcu_pool_evict(pool, QCU_UNTIL_TRIMMED); }

QCU_PRIVATE void *qcu_pool_try(const qcu_pool *pool, size_t bytes) {
    const qcu_allocator *callers = &pool->allocator;
    if (bytes >= SIZE_MAX / 2 || (pool->limit && pool->held + bytes > pool->limit))
        return NULL;
    if (!callers->allocate)
        return qcu_device_allocate(bytes);
    void *block = callers->allocate(callers->user, qcu_whole_lines(bytes), QCU_DEVICE_MEMORY);
    if (!block || (QCU_ENSURE(pool->device->error, (uintptr_t)block % 64 == 0, QCU_ERROR_ARGUMENT,
                              "allocator must give device memory that is aligned to 64 bytes") &&
                   qcu_check_reach(pool->device, block, "the allocator's block")))
        return block;
    callers->release(callers->user, block, qcu_whole_lines(bytes), QCU_DEVICE_MEMORY);
    return NULL;
}

/* Makes `allocation` hold `bytes` unless it does already. New memory is zero; memory from the
 * cache holds anything. */
QCU_PRIVATE bool qcu_pool_take(qcu_pool *pool, qcu_allocation *allocation, size_t bytes) {
    bytes = bytes ? bytes : 1;
    if (allocation->bytes == bytes)
        return true;
    qcu_pool_free(pool, allocation);
    for (int slot = pool->cached - 1; slot >= 0; --slot)
        if (pool->cache[slot].bytes == bytes) {
            *allocation = qcu_pool_uncache(pool, slot);
            return true;
        }
    if (pool->device->error->status != QCU_OK)
        return false;
    qcu_pool_evict(pool, QCU_UNTIL_NEXT_ALLOCATION);
    void *data = qcu_pool_try(pool, bytes);
    if (!data && pool->cached > 0) {
        qcu_pool_trim(pool);
        data = qcu_pool_try(pool, bytes);
    }
    if (!data)
        return QCU_FAIL(pool->device->error, QCU_ERROR_MEMORY,
                        "no memory for %zu more bytes, with %zu in use%s", bytes, pool->held,
                        pool->limit ? " and memory_limit set" : "");
    allocation->data = data;
    allocation->bytes = bytes;
    pool->held += bytes;
    pool->peak = pool->held > pool->peak ? pool->held : pool->peak;
    ++pool->allocations;
    qcu_device_clear(pool->device, data, bytes);
    return true;
}

QCU_PRIVATE void qcu_pool_cache(qcu_pool *pool, qcu_allocation *allocation, qcu_keeping keeping) {
    if (allocation->data && pool->cached < QCU_CACHE_SLOTS) {
        pool->keeping[pool->cached] = keeping;
        pool->cache[pool->cached++] = *allocation;
        pool->cached_bytes += allocation->bytes;
        allocation->data = NULL;
    }
    qcu_pool_free(pool, allocation);
}

/* Keeps work space for the next taker. All users share one stream, so it need not be idle. */
QCU_PRIVATE void qcu_pool_give_back(qcu_pool *pool, qcu_allocation *allocation) {
    qcu_pool_cache(pool, allocation, QCU_UNTIL_TRIMMED);
}

/* The same until anything new is allocated, so that it never raises the peak. */
QCU_PRIVATE void qcu_pool_park(qcu_pool *pool, qcu_allocation *allocation) {
    qcu_pool_cache(pool, allocation, QCU_UNTIL_NEXT_ALLOCATION);
}

/* A copy of host data, which may be changed or freed on return. */
QCU_PRIVATE bool qcu_pool_upload(qcu_pool *pool, qcu_allocation *allocation, const void *data,
                                 size_t bytes) {
    if (qcu_pool_take(pool, allocation, bytes))
        qcu_device_upload(pool->device, allocation->data, data, bytes);
    return allocation->data != NULL;
}

#endif
