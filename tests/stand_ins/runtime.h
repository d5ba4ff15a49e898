/* A stand-in for the CUDA runtime of a node with two GPUs, linked in place of the real one.
 *
 * It keeps the books that the real one keeps: the current GPU, the GPUs that have a context, what
 * is queued and what is captured. Kernels do nothing, and each of their sums is 1. Graphs can be
 * built, but fail to start. */
#ifndef TESTS_STAND_INS_RUNTIME_H
#define TESTS_STAND_INS_RUNTIME_H

#include <cuda_runtime_api.h>
#include <stdbool.h>

enum { GPUS = 2 };

struct CUstream_st {
    int gpu;
    bool busy;             /* it has work that nobody has waited for */
    bool captured, spoilt; /* the second: it was used or waited for under capture */
};

typedef struct runtime_books {
    int driver_version;
    const char *refused; /* the function that fails ... */
    cudaError_t refusal; /* ... and how */

    int current;
    bool has_context[GPUS];
    struct CUstream_st default_stream[GPUS];
    int launches, graph_launches, graphs, waits;
    int unread_copies; /* from host memory, which it reads at the next wait ... */
    int torn_copies;   /* ... by when the host had changed it */
} runtime_books;

extern runtime_books runtime;

#endif
