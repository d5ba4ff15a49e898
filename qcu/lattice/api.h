/* Contexts: a lattice, its ranks and a device.
 *
 * Every call that returns a status is collective over the context's ranks and returns the same
 * status on all of them. One thread at a time may use a context. */
#ifndef QCU_LATTICE_API_H
#define QCU_LATTICE_API_H

#include "../core/api.h"

typedef struct qcu_context qcu_context;

/* How halos travel between GPUs. */
typedef enum qcu_transport {
    QCU_TRANSPORT_AUTO, /* CUDA IPC within a node; between nodes straight to MPI if it reports, at
                           run time, that it takes GPU memory; else pinned host memory */
    QCU_TRANSPORT_MPI,  /* the same with no CUDA IPC: MPI is asked within a node too */
    QCU_TRANSPORT_HOST, /* always pinned host memory */
    QCU_TRANSPORT_CUDA_AWARE, /* as AUTO, on the caller's word that MPI takes GPU memory */
    QCU_TRANSPORT_PEER /* as AUTO, and ranks wait for each other on the GPU even if they share one
                        */
} qcu_transport;

/* openQCD's boundaries of the lattice in time; sf is the Schroedinger functional, and open-sf is
 * open at time 0. X(enumerator, name) */
#define QCU_TIME_KIND_LIST(X)                                                                      \
    X(QCU_TIME_PERIODIC, "periodic")                                                               \
    X(QCU_TIME_OPEN, "open") X(QCU_TIME_SF, "sf") X(QCU_TIME_OPEN_SF, "open-sf")
#define QCU_TIME_KIND_ENUMERATOR(id, name) id,
typedef enum qcu_time_kind {
    QCU_TIME_KIND_LIST(QCU_TIME_KIND_ENUMERATOR) QCU_TIME_KIND_COUNT
} qcu_time_kind;

QCU_API const char *qcu_time_kind_name(qcu_time_kind kind);

/* Primed members are for the boundary at time T. docs/boundaries.md has the formulas. */
typedef struct qcu_time_boundary {
    qcu_time_kind kind;
    double cf, cg;               /* improvement of the quark and the gauge action; default 1 */
    double cf_prime, cg_prime;   /* default: cf and cg */
    double phi[2], phi_prime[2]; /* all angles of a boundary field but the last */
} qcu_time_boundary;

/* Lists are in the order x, y, z, t. Only `lattice` is required. */
typedef struct qcu_context_params { /* NOLINT(*.Padding): new members go last */
    int lattice[4];                 /* global extents, all even */
    int colours;                    /* 3 (the default) or 2 */
    const void *communicator; /* address of an MPI_Comm, which is duplicated; default: no MPI */
    int grid[4];              /* ranks along each axis; zeros are chosen */
    const int *rank_map;      /* the rank at each grid position, x fastest; default 0, 1, 2... */
    bool use_device;          /* take GPU `device`, not the current one or the node-local rank's */
    int device;
    void *stream;        /* a cudaStream_t; default: the default stream */
    int threads;         /* CPU threads; default: OpenMP's, shared among ranks on the same cores */
    size_t memory_limit; /* bytes per rank; default: none */
    qcu_allocator allocator; /* default: calloc, and cudaMalloc or aligned_alloc */
    qcu_logger logger;       /* default: silence */
    qcu_transport transport;
    bool blocking_halos; /* finish each exchange before computing, for debugging */
    bool self_halos[4];  /* exchange halos even along an axis of one rank, for testing */
    qcu_time_boundary time_boundary;
    qcu_interrupter interrupter; /* default: none */
} qcu_context_params;

typedef struct qcu_context_info {
    int lattice[4], local[4]; /* global extents and this rank's */
    int origin[4];            /* global coordinates of this rank's first site */
    int grid[4];
    int colours, rank, ranks;
    int64_t local_volume;
    bool cuda;
    int device, threads; /* device is -1 on the CPU */
    const char *device_name;
    const char *transport[4];        /* to the next rank: "none", "self", "mpi", "ipc" or "host" */
    qcu_time_boundary time_boundary; /* with its defaults filled in */
} qcu_context_info;

/* This rank's memory, and its work since the context was created. */
typedef struct qcu_usage {
    size_t memory, cached_memory, peak_memory; /* bytes; `memory` includes the cached work space */
    int64_t allocations, all_reduces;          /* all-reduces of sums, also on one rank */
    double flops, bytes;                       /* of BLAS and Dirac kernels; the least bytes */
    double solver_seconds; /* by the clock, with what a solve derives from new links */
} qcu_usage;

/* After a failure *context still holds the message (or is NULL if memory ran out): destroy it. */
QCU_API qcu_status qcu_context_create(qcu_context **context, const qcu_context_params *params);

/* Collective. Takes effect once the context's fields and operators are destroyed too. */
QCU_API void qcu_context_destroy(qcu_context *context);

/* What the last failed call said: its name, the argument and the cause. */
QCU_API const char *qcu_message(const qcu_context *context);

QCU_API qcu_context_info qcu_context_describe(const qcu_context *context);
QCU_API qcu_usage qcu_context_usage(const qcu_context *context);

/* Waits for the old stream, then puts all later work on this cudaStream_t. */
QCU_API qcu_status qcu_context_set_stream(qcu_context *context, void *stream);
QCU_API qcu_status qcu_context_set_memory_limit(qcu_context *context, size_t bytes);

/* Frees cached work space. */
QCU_API qcu_status qcu_context_trim(qcu_context *context);

/* Waits for queued work. Calls that hand data to the host wait by themselves. */
QCU_API qcu_status qcu_synchronise(qcu_context *context);

/* Zeroed memory that kernels can reach, for C codes with no CUDA calls of their own. */
QCU_API qcu_status qcu_buffer_create(qcu_context *context, size_t bytes, void **buffer);
QCU_API void qcu_buffer_destroy(qcu_context *context, void *buffer);

/* Copies between host memory and buffers in any combination, and waits. */
QCU_API qcu_status qcu_buffer_copy(qcu_context *context, void *to, const void *from, size_t bytes);

#endif
