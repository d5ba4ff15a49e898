#include "ledger.h"

#include <stdlib.h>
#include <string.h>

/* Blocks come dirty, as a pool's do. */
static void *lend(void *user, size_t bytes, qcu_memory memory) {
    ledger *l = user;
    const int64_t request = l->requests++ - l->first_failure;
    void *block = NULL;
    if (request >= 0 && request < l->failures)
        return NULL;
    if (memory == QCU_DEVICE_MEMORY)
        qcu_buffer_create(l->supplier, bytes, &block);
    else if ((block = malloc(bytes)))
        memset(block, 0xFF, bytes);
    ++l->blocks;
    l->bytes += (int64_t)bytes;
    l->most_bytes = l->bytes > l->most_bytes ? l->bytes : l->most_bytes;
    return memory == QCU_DEVICE_MEMORY ? (char *)block + l->misalignment : block;
}

static void take_back(void *user, void *block, size_t bytes, qcu_memory memory) {
    ledger *l = user;
    --l->blocks;
    l->bytes -= (int64_t)bytes;
    if (memory == QCU_DEVICE_MEMORY)
        qcu_buffer_destroy(l->supplier, (char *)block - l->misalignment);
    else
        free(block);
}

ledger *new_ledger(void) {
    ledger *l = case_memory(1, sizeof *l);
    l->supplier = open_single(&(world){.lattice.extent = {2, 2, 2, 2}})->context;
    return l;
}

qcu_context_params ledger_params(ledger *l, int x, int y, int z, int t) {
    qcu_context_params params = settings_for(x, y, z, t);
    params.allocator = (qcu_allocator){lend, take_back, l};
    return params;
}
