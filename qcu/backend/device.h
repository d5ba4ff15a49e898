/* What a back end provides: memory, launches, sums and streams.
 *
 * Failures go to `error` and make later launches do nothing, so that a sequence of launches and
 * messages needs no checks in between and all ranks stay in step. */
#ifndef QCU_BACKEND_DEVICE_H
#define QCU_BACKEND_DEVICE_H

#include "../core/error.h"
#include "kernel.h"

enum { QCU_MAX_PENDING_SUMS = 160 };

/* Rough cost of an item, from which the CPU decides how many make a thread worthwhile. */
typedef enum qcu_weight { QCU_HEAVY_ITEMS = 16, QCU_LIGHT_ITEMS = 256 } qcu_weight;

typedef struct qcu_device_choice {
    bool named;
    int index, threads, node_rank, node_ranks;
    void *stream;
} qcu_device_choice;

#if QCU_ON_CUDA
#include "cuda.h"
#else
#include "cpu.h"
#endif

#endif
