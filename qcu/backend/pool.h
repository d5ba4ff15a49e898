/* Device memory with a count of what is in use, a limit, and a cache of work space. */
#ifndef QCU_BACKEND_POOL_H
#define QCU_BACKEND_POOL_H

#include "device.h"

enum { QCU_CACHE_SLOTS = 160 };

typedef struct qcu_allocation {
    void *data;
    size_t bytes;
} qcu_allocation;

typedef struct qcu_pool {
    qcu_device *device;
    size_t limit, held, peak, cached_bytes; /* `held` includes the cache */
    int64_t allocations;
    int cached;
    qcu_allocation cache[QCU_CACHE_SLOTS];
} qcu_pool;

QCU_PRIVATE void qcu_pool_free(qcu_pool *pool, qcu_allocation *allocation) {
    if (allocation->data) {
        qcu_device_free(allocation->data);
        pool->held -= allocation->bytes;
    }
    allocation->data = NULL;
    allocation->bytes = 0;
}

QCU_PRIVATE void qcu_pool_trim(qcu_pool *pool) {
    while (pool->cached > 0)
        qcu_pool_free(pool, &pool->cache[--pool->cached]);
    pool->cached_bytes = 0;
}

QCU_PRIVATE void *qcu_pool_try(const qcu_pool *pool, size_t bytes) {
    const bool allowed =
        bytes < SIZE_MAX / 2 && (!pool->limit || pool->held + bytes <= pool->limit);
    return allowed ? qcu_device_allocate(bytes) : NULL;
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
            *allocation = pool->cache[slot];
            pool->cache[slot] = pool->cache[--pool->cached];
            pool->cached_bytes -= bytes;
            return true;
        }
    if (pool->device->error->status != QCU_OK)
        return false;
    void *data = qcu_pool_try(pool, bytes);
    if (!data) {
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

/* Keeps work space for the next taker. All users share one stream, so it need not be idle. */
QCU_PRIVATE void qcu_pool_give_back(qcu_pool *pool, qcu_allocation *allocation) {
    if (allocation->data && pool->cached < QCU_CACHE_SLOTS) {
        pool->cache[pool->cached++] = *allocation;
        pool->cached_bytes += allocation->bytes;
        allocation->data = NULL;
    }
    qcu_pool_free(pool, allocation);
}

/* A copy of pageable host data. */
QCU_PRIVATE bool qcu_pool_upload(qcu_pool *pool, qcu_allocation *allocation, const void *data,
                                 size_t bytes) {
    if (!qcu_pool_take(pool, allocation, bytes))
        return false;
    qcu_device_copy(pool->device, allocation->data, data, bytes);
    return true;
}

#endif
