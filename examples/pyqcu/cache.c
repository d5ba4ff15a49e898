/* The contexts that a thread caches between calls, and the layouts of PyQCU's arrays. */
#include "adapter.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#ifdef _OPENMP
#include <omp.h>
#endif

enum { CACHE_SIZE = 6 };

typedef struct context_cache {
    cached_context *entries[CACHE_SIZE]; /* the latest first */
} context_cache;

static pthread_key_t cache_key;

static void close_context(cached_context *cached) {
    if (!cached)
        return;
    qcu_spinor_destroy(cached->fields[0]);
    qcu_spinor_destroy(cached->fields[1]);
    qcu_dirac_destroy(cached->own);
    qcu_dirac_destroy(cached->supplied);
    qcu_gauge_destroy(cached->gauge);
    qcu_context_destroy(cached->unturned);
    qcu_context_destroy(cached->context);
    free(cached);
}

static void clear_cache(void *cache) {
    for (int i = 0; i < CACHE_SIZE; ++i)
        close_context(((context_cache *)cache)->entries[i]);
    free(cache);
}

__attribute__((constructor)) static void make_cache_key(void) {
    pthread_key_create(&cache_key, clear_cache);
}

#ifdef _OPENMP
/* GCC's OpenMP would wait in a forked child for its parent's threads. */
static void end_threads(void) { omp_pause_resource_all(omp_pause_soft); }

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(end_threads, NULL, NULL);
}
#endif

static bool serves(const cached_context *cached, const qcu_context_params *p) {
    return cached && memcmp(cached->params.lattice, p->lattice, sizeof p->lattice) == 0 &&
           memcmp(cached->params.grid, p->grid, sizeof p->grid) == 0 &&
           cached->params.device == p->device && !cached->params.communicator == !p->communicator;
}

cached_context *find_context(const call *c, const qcu_context_params *params) {
    context_cache *cache = pthread_getspecific(cache_key);
    if (!cache &&
        (!(cache = calloc(1, sizeof *cache)) || pthread_setspecific(cache_key, cache) != 0))
        fail(c->name, "out of memory");
    int place = 0;
    while (place < CACHE_SIZE - 1 && !serves(cache->entries[place], params))
        ++place;
    cached_context *cached = cache->entries[place];
    if (!serves(cached, params)) {
        close_context(cached);
        if (!(cached = calloc(1, sizeof *cached)))
            fail(c->name, "out of memory");
        cached->params = *params;
        if (qcu_context_create(&cached->context, params) != QCU_OK)
            fail(c->name, "%s (its axes are t z y x)", qcu_message(cached->context));
    }
    for (; place > 0; --place)
        cache->entries[place] = cache->entries[place - 1];
    return cache->entries[0] = cached;
}

qcu_context *unturned_context(const call *c) {
    cached_context *cached = c->cached;
    if (cached->unturned)
        return cached->unturned;
    const int32_t *grid = c->set->params + P_GRID;
    const int ranks = qcu_context_describe(c->context).ranks;
    int *rank_map = malloc(sizeof *rank_map * (size_t)ranks);
    if (!rank_map)
        fail(c->name, "out of memory");
    qcu_context_params params = cached->params;
    params.rank_map = rank_map;
    for (int mu = 0; mu < 4; ++mu) {
        params.grid[mu] = grid[mu];
        params.lattice[mu] = 2 * grid[mu];
    }
    /* Positions count with x fastest, and ranks with t fastest. */
    for (int position = 0; position < ranks; ++position) {
        rank_map[position] = 0;
        for (int mu = 0, rest = position; mu < 4; rest /= grid[mu++])
            rank_map[position] = rank_map[position] * grid[mu] + rest % grid[mu];
    }
    if (qcu_context_create(&cached->unturned, &params) != QCU_OK)
        fail(c->name, "%s", qcu_message(cached->unturned));
    free(rank_map);
    return cached->unturned;
}

char *scratch(const call *c, int entries) {
    cached_context *cached = c->cached;
    if (cached->scratch_bytes < (size_t)(entries * c->entry)) {
        qcu_buffer_destroy(c->context, cached->scratch);
        cached->scratch_bytes = (size_t)(entries * c->entry);
        check(c, qcu_buffer_create(c->context, cached->scratch_bytes, &cached->scratch));
    }
    return cached->scratch;
}

qcu_spinor *field(const call *c, int which) {
    if (!c->cached->fields[which])
        check(c, qcu_spinor_create(c->context, NULL, &c->cached->fields[which]));
    return c->cached->fields[which];
}

qcu_tensor *wrap(const call *c, const void *array, int rows, int columns) {
    const qcu_tensor_params params = {
        {rows, columns}, c->precision, .sites = QCU_EVEN_SITES, .memory = (void *)array};
    qcu_tensor *tensor = NULL;
    check(c, qcu_tensor_create(c->context, &params, &tensor));
    return tensor;
}

/* The spin map is (g_x - g_t)(g_y - g_z) / 2, which exchanges x with t and y with z. */
qcu_layout spinor_layout(const call *c, qcu_sites sites) {
    return (qcu_layout){
        .precision = c->precision,
        .memory = QCU_DEVICE_MEMORY,
        .site_fastest = true,
        .order = sites == QCU_ALL_SITES ? QCU_ORDER_EVEN_ODD : QCU_ORDER_PACKED,
        .parity_stride = sites == QCU_ALL_SITES ? 12 * c->entry : 0,
        .spin_map = {[0][0] = {0, -1}, [1][1] = {0, 1}, [2][3] = {1, 0}, [3][2] = {-1, 0}}};
}

qcu_layout link_layout(const call *c) {
    return (qcu_layout){.precision = c->precision,
                        .memory = QCU_DEVICE_MEMORY,
                        .site_fastest = true,
                        .order = QCU_ORDER_EVEN_ODD,
                        .parity_stride = 36 * c->entry,
                        .direction_order = {3, 2, 1, 0},
                        .link_format = QCU_LINKS_TWO_ROWS};
}

qcu_layout clover_layout(const call *c) {
    qcu_layout layout = spinor_layout(c, QCU_EVEN_SITES);
    layout.block_row_stride = 12 * c->entry;
    layout.row_stride = (6 * 12 + 6) * c->entry;
    return layout;
}

qcu_dirac_params quark(const call *c, double csw) {
    return (qcu_dirac_params){
        .kappa = c->kappa, .csw = csw, .boundary[3].kind = QCU_BOUNDARY_PERIODIC};
}

qcu_dirac *operator_on(const call *c, const void *gauge, double csw) {
    const qcu_dirac_params params = quark(c, csw);
    const qcu_layout layout = link_layout(c);
    cached_context *cached = c->cached;
    if (!cached->gauge) {
        check(c, qcu_gauge_create(c->context, &cached->gauge));
        check(c, qcu_dirac_create(c->context, cached->gauge, &params, &cached->own));
        check(c, qcu_dirac_create(c->context, cached->gauge, &params, &cached->supplied));
    }
    if (gauge)
        check(c, qcu_gauge_import(c->context, cached->gauge, gauge, &layout));
    check(c, qcu_dirac_set_params(c->context, cached->own, &params));
    return cached->own;
}
