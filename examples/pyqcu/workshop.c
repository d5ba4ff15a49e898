/* What a thread keeps between calls, and the layouts of PyQCU's arrays. */
#include "adapter.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#ifdef _OPENMP
#include <omp.h>
#endif

enum { KEPT = 6 };

typedef struct shelf {
    workshop *shops[KEPT]; /* the latest first */
} shelf;

static pthread_key_t shelf_key;

static void close_workshop(workshop *shop) {
    if (!shop)
        return;
    qcu_spinor_destroy(shop->fields[0]);
    qcu_spinor_destroy(shop->fields[1]);
    qcu_dirac_destroy(shop->own);
    qcu_dirac_destroy(shop->supplied);
    qcu_gauge_destroy(shop->gauge);
    qcu_context_destroy(shop->unturned);
    qcu_context_destroy(shop->context);
    free(shop);
}

static void clear_shelf(void *kept) {
    for (int i = 0; i < KEPT; ++i)
        close_workshop(((shelf *)kept)->shops[i]);
    free(kept);
}

__attribute__((constructor)) static void make_shelf_key(void) {
    pthread_key_create(&shelf_key, clear_shelf);
}

#ifdef _OPENMP
/* GCC's OpenMP would wait in a forked child for its parent's threads. */
static void end_threads(void) { omp_pause_resource_all(omp_pause_soft); }

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(end_threads, NULL, NULL);
}
#endif

static bool serves(const workshop *shop, const qcu_context_params *p) {
    return shop && memcmp(shop->params.lattice, p->lattice, sizeof p->lattice) == 0 &&
           memcmp(shop->params.grid, p->grid, sizeof p->grid) == 0 &&
           shop->params.device == p->device && !shop->params.communicator == !p->communicator;
}

workshop *find_workshop(const call *c, const qcu_context_params *params) {
    shelf *kept = pthread_getspecific(shelf_key);
    if (!kept && (!(kept = calloc(1, sizeof *kept)) || pthread_setspecific(shelf_key, kept) != 0))
        fail(c->name, "out of memory");
    int place = 0;
    while (place < KEPT - 1 && !serves(kept->shops[place], params))
        ++place;
    workshop *shop = kept->shops[place];
    if (!serves(shop, params)) {
        close_workshop(shop);
        if (!(shop = calloc(1, sizeof *shop)))
            fail(c->name, "out of memory");
        shop->params = *params;
        if (qcu_context_create(&shop->context, params) != QCU_OK)
            fail(c->name, "%s (its axes are t z y x)", qcu_message(shop->context));
    }
    for (; place > 0; --place)
        kept->shops[place] = kept->shops[place - 1];
    return kept->shops[0] = shop;
}

qcu_context *unturned_context(const call *c) {
    workshop *shop = c->shop;
    if (shop->unturned)
        return shop->unturned;
    const int32_t *grid = c->set->params + P_GRID;
    const int ranks = qcu_context_describe(c->context).ranks;
    int *rank_map = malloc(sizeof *rank_map * (size_t)ranks);
    if (!rank_map)
        fail(c->name, "out of memory");
    qcu_context_params params = shop->params;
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
    if (qcu_context_create(&shop->unturned, &params) != QCU_OK)
        fail(c->name, "%s", qcu_message(shop->unturned));
    free(rank_map);
    return shop->unturned;
}

char *scratch(const call *c, int entries) {
    workshop *shop = c->shop;
    if (shop->scratch_bytes < (size_t)(entries * c->entry)) {
        qcu_buffer_destroy(c->context, shop->scratch);
        shop->scratch_bytes = (size_t)(entries * c->entry);
        check(c, qcu_buffer_create(c->context, shop->scratch_bytes, &shop->scratch));
    }
    return shop->scratch;
}

qcu_spinor *field(const call *c, int which) {
    if (!c->shop->fields[which])
        check(c, qcu_spinor_create(c->context, NULL, &c->shop->fields[which]));
    return c->shop->fields[which];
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
    workshop *shop = c->shop;
    if (!shop->gauge) {
        check(c, qcu_gauge_create(c->context, &shop->gauge));
        check(c, qcu_dirac_create(c->context, shop->gauge, &params, &shop->own));
        check(c, qcu_dirac_create(c->context, shop->gauge, &params, &shop->supplied));
    }
    if (gauge)
        check(c, qcu_gauge_import(c->context, shop->gauge, gauge, &layout));
    check(c, qcu_dirac_set_params(c->context, shop->own, &params));
    return shop->own;
}
