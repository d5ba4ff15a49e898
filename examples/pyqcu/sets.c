/* Sets, and the frame around each call. A set is only its parameters. */
#include "adapter.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifdef QCU_MPI
#include <mpi.h>
#endif
#ifdef PYQCU_CUDA
#include <cuda_runtime_api.h>
#endif

enum { SLOTS = 100, TYPE_C64 = 2, TYPE_C128 = 3 };

/* An ended set's handle stays in its slot, so its memory is kept for the next. */
static _Thread_local set *ended_sets;

/* Gives the communicator, or NULL on one rank. */
static const void *world(int *rank) {
    *rank = 0;
#ifdef QCU_MPI
    static _Thread_local MPI_Comm all;
    int running = 0, ranks = 1;
    all = MPI_COMM_WORLD;
    MPI_Initialized(&running);
    if (running) {
        MPI_Comm_rank(all, rank);
        MPI_Comm_size(all, &ranks);
    }
    if (ranks > 1)
        return &all;
#endif
    return NULL;
}

int world_rank(void) {
    int rank = 0;
    world(&rank);
    return rank;
}

void fail(const char *name, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s: ", name);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
#ifdef QCU_MPI
    if (world(&(int){0}))
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
#endif
    exit(EXIT_FAILURE);
}

void check(const call *c, qcu_status status) {
    if (status != QCU_OK)
        fail(c->name, "%s", qcu_message(c->context));
}

void report(const call *c, const char *format, ...) {
    if (!c->set->params[P_VERBOSE] || world_rank() != 0)
        return;
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    printf("%s: %s\n", c->name, text);
    fflush(stdout);
}

void require_apart(const call *c, const void *a, const void *b, int entries, const char *names) {
    if (llabs((intptr_t)a - (intptr_t)b) < entries * c->entry)
        fail(c->name, "%s overlap", names);
}

void *pointer(const call *c, address a, const char *name) {
    if (!a && name)
        fail(c->name, "the address of %s is 0", name);
    return (void *)(intptr_t)a; /* NOLINT(performance-no-int-to-ptr): the interface's way */
}

double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Reads the live parameters, and gives the set's slot. */
static address *open_call(call *c, address set_ptrs, address params) {
    c->live = pointer(c, params, "params");
    if (c->live[P_SET_INDEX] < 0 || c->live[P_SET_INDEX] >= SLOTS)
        fail(c->name, "params[15] is %d, but set_ptrs has slots 0 to %d", c->live[P_SET_INDEX],
             SLOTS - 1);
    if (c->live[P_DATA_TYPE] != TYPE_C64 && c->live[P_DATA_TYPE] != TYPE_C128)
        fail(c->name,
             "data_type error: params[14] is %d, but must be 2 (complex64) or 3 (complex128)",
             c->live[P_DATA_TYPE]);
    c->precision = c->live[P_DATA_TYPE] == TYPE_C64 ? QCU_F32 : QCU_F64;
    address *const slots = pointer(c, set_ptrs, "set_ptrs");
    c->slots = slots;
    return slots + c->live[P_SET_INDEX];
}

static double real_at(const call *c, const void *reals, int i) {
    return c->precision == QCU_F32 ? ((const float *)reals)[i] : ((const double *)reals)[i];
}

void applyInitQcu(address set_ptrs, address params, address argv) {
    call c = {.name = __func__};
    address *slot = open_call(&c, set_ptrs, params);
    const void *reals = pointer(&c, argv, "argv");
    set *s = ended_sets ? ended_sets : calloc(1, sizeof *s);
    if (!s)
        fail(c.name, "out of memory");
    ended_sets = s->next_ended;
    *s = (set){0};
    memcpy(s->params, c.live, sizeof s->params);
    s->mass = real_at(&c, reals, 0);
    s->atol = real_at(&c, reals, 1);
    s->sigma = real_at(&c, reals, 2);
    for (int i = 0; i < MAX_COARSE_LEVELS && i + 1 < s->params[P_LEVELS]; ++i)
        s->coarse_tolerance[i] = real_at(&c, reals, 3 + i);
    for (int flag = P_PARITY; flag <= P_DAGGER; flag += P_DAGGER - P_PARITY)
        if (s->params[flag] & ~1) {
            fprintf(stderr, "%s: params[%d] is %d, and acts as 0\n", c.name, flag, s->params[flag]);
            s->params[flag] = 0;
        }
    *slot = (address)(intptr_t)s;
    c.set = s;
    const int32_t *p = s->params, *local = p + P_LATTICE, *grid = p + P_GRID;
    report(&c,
           "set %d, %dx%dx%dx%d on each of %dx%dx%dx%d ranks, complex%d, parity %d, dagger %d, "
           "mass %g, atol %g, max_iter %d, sigma %g, seed %d",
           p[P_SET_INDEX], local[0], local[1], local[2], local[3], grid[0], grid[1], grid[2],
           grid[3], c.precision == QCU_F32 ? 64 : 128, p[P_PARITY], p[P_DAGGER], s->mass, s->atol,
           p[P_MAX_ITER], s->sigma, p[P_SEED]);
}

void applyEndQcu(address set_ptrs, address params) {
    call c = {.name = __func__};
    set *s = pointer(&c, *open_call(&c, set_ptrs, params), NULL);
    if (s && !s->ended) {
        s->ended = true;
        s->next_ended = ended_sets;
        ended_sets = s;
    }
}

call begin_call(const char *name, address set_ptrs, address params, geometry kind) {
    call c = {.name = name};
    c.set = pointer(&c, *open_call(&c, set_ptrs, params), NULL);
    if (!c.set || c.set->ended)
        fail(name, "set_ptrs[%d] holds no set; call applyInitQcu", c.live[P_SET_INDEX]);
    const int32_t *copied = c.set->params;
    const bool shared = kind == WHOLE || kind == SLICE;
    qcu_context_params wanted = {.communicator = shared ? world(&(int){0}) : NULL};
    c.entry = c.number = c.precision == QCU_F32 ? 8 : 16;
    for (int mu = 0; mu < 4; ++mu) {
        const int local = kind == NO_LATTICE || (kind == SLICE && mu == 0)
                              ? 2
                              : copied[P_LATTICE + 3 - mu],
                  ranks = shared ? copied[P_GRID + 3 - mu] : 1;
        if (local < 2 || local % 2 || ranks < 1 || local > INT32_MAX / ranks)
            fail(name, "the extent in %c is %d on each of %d ranks, but must be even and positive",
                 "tzyx"[mu], local, ranks);
        wanted.grid[mu] = ranks;
        wanted.lattice[mu] = local * ranks;
        c.entry *= mu ? local : local / 2;
    }
#ifdef PYQCU_CUDA
    /* The interface names no stream, and the caller may be filling its arrays on any. */
    cudaError_t code = cudaGetDevice(&wanted.device);
    code = code == cudaSuccess ? cudaDeviceSynchronize() : code;
    if (code != cudaSuccess)
        fail(name, "CUDA failed: %s", cudaGetErrorString(code));
    wanted.use_device = true;
#endif
    c.sites = copied[P_PARITY] ? QCU_ODD_SITES : QCU_EVEN_SITES;
    c.kappa = 1 / (2 * c.set->mass + 8);
    c.cached = find_context(&c, &wanted);
    c.context = c.cached->context;
    c.started = seconds();
    return c;
}

void end_call(const call *c) {
    check(c, qcu_synchronise(c->context));
    report(c, "%.6f sec", seconds() - c->started);
}
