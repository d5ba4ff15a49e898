/* A caller's allocator that counts, and fails on request. */
#ifndef TESTS_LEDGER_H
#define TESTS_LEDGER_H

#include "world.h"

typedef struct ledger {
    qcu_context *supplier; /* of device memory */
    int64_t requests, blocks, bytes, most_bytes;
    int64_t first_failure, failures; /* these many requests from that one on get nothing */
    size_t misalignment;
} ledger;

ledger *new_ledger(void);
/* The case's settings with this allocator, and a lattice of at least these extents. */
qcu_context_params ledger_params(ledger *l, int x, int y, int z, int t);

#endif
