#include "world.h"

#include <string.h>

static void destroy_context(void *object) { qcu_context_destroy(object); }
static void destroy_spinor(void *object) { qcu_spinor_destroy(object); }
static void destroy_gauge(void *object) { qcu_gauge_destroy(object); }
void destroy_dirac(void *object) { qcu_dirac_destroy(object); }
void destroy_field(void *object) { qcu_field_destroy(object); }

void assert_status(const qcu_context *context, qcu_status found, qcu_status expected,
                   const char *words, const char *file, int line) {
    cr_assert(found == expected && strstr(qcu_message(context), words),
              "%s:%d: expected \"%s\" with \"%s\", got \"%s\": %s", file, line,
              qcu_status_text(expected), words, qcu_status_text(found),
              found ? qcu_message(context) : "");
}

void assert_at_most(double value, double bound, const char *expression, const char *file,
                    int line) {
    cr_assert(value <= bound, "%s:%d: %s is %.3g, above %.3g", file, line, expression, value,
              bound);
}

double rounding(qcu_storage storage) {
    return storage == QCU_F64 ? 5e-15 : storage == QCU_F32 ? 1e-6 : 2e-4;
}

world *open_world_with(qcu_context_params params) {
    world *w = case_memory(1, sizeof *w);
    const qcu_status status = qcu_context_create(&w->context, &params);
    OK(w, status);
    case_owns(w->context, destroy_context);
    w->info = qcu_context_describe(w->context);
    w->random.seed = 2718281828459U;
    memcpy(w->lattice.extent, w->info.lattice, sizeof w->info.lattice);
    memcpy(w->local.extent, w->info.local, sizeof w->info.local);
    w->local.volume = (int)w->info.local_volume;
    w->lattice.volume = w->local.volume * w->info.ranks;
    w->global_site = case_memory((size_t)w->local.volume, sizeof(int));
    for (int site = 0; site < w->local.volume; ++site) {
        int x[4];
        for (int mu = 0; mu < 4; ++mu)
            x[mu] = w->info.origin[mu] + coordinate(&w->local, site, mu);
        w->global_site[site] = site_at(&w->lattice, x);
    }
    return w;
}

qcu_context_params settings_for(int x, int y, int z, int t) {
    qcu_context_params params = case_settings();
    const int least[4] = {x, y, z, t};
    for (int mu = 0; mu < 4; ++mu) {
        const int unit = params.grid[mu] ? 2 * params.grid[mu] : 2;
        params.lattice[mu] = (least[mu] + unit - 1) / unit * unit;
    }
    return params;
}

world *open_world(int x, int y, int z, int t) { return open_world_with(settings_for(x, y, z, t)); }

world *open_small_world(void) { return open_world(4, 4, 4, 6); }

world *open_gpu_world(int x, int y, int z, int t) {
    const world *small = open_small_world();
    if (!small->info.cuda)
        skip_case("the CPU has one kernel for all sizes");
    const int *grid = small->info.grid;
    return open_world(x * grid[0], y * grid[1], z * grid[2], t * grid[3]);
}

world *open_single(const world *w) {
    qcu_context_params params = {.threads = 1, .colours = case_colours()};
    memcpy(params.lattice, w->lattice.extent, sizeof params.lattice);
    return open_world_with(params);
}

/* Each rank finds its sites in the global array through a table. */
static qcu_layout global_layout(const world *w) {
    return (qcu_layout){.site_table = w->global_site,
                        .row_stride = 3 * sizeof(number),
                        .direction_stride = sizeof(matrix)};
}

static size_t vector_bytes(const world *w) {
    return sizeof(site_vector) * (size_t)w->lattice.volume;
}
static size_t link_bytes(const world *w) { return 4 * sizeof(matrix) * (size_t)w->lattice.volume; }

static void *merged(const world *w, void *data, size_t bytes) {
    if (w->info.ranks > 1)
        merge_over_ranks(data, bytes);
    return data;
}

qcu_spinor *new_batch(const world *w, qcu_storage storage, qcu_sites sites, int columns) {
    qcu_spinor *spinor = NULL;
    OK(w,
       qcu_spinor_create(
           w->context, &(qcu_spinor_params){.storage = storage, .sites = sites, .columns = columns},
           &spinor));
    return case_owns(spinor, destroy_spinor);
}

qcu_spinor *new_spinor(const world *w, qcu_storage storage, qcu_sites sites) {
    return new_batch(w, storage, sites, 1);
}

qcu_spinor *new_noise(world *w, qcu_storage storage, qcu_sites sites) {
    qcu_spinor *spinor = new_spinor(w, storage, sites);
    OK(w, qcu_source_noise(w->context, spinor, QCU_NOISE_GAUSSIAN, &w->random));
    return spinor;
}

qcu_spinor *spinor_from(const world *w, qcu_storage storage, qcu_sites sites,
                        const site_vector *values) {
    const qcu_layout layout = global_layout(w);
    qcu_spinor *spinor = new_spinor(w, storage, sites);
    OK(w, qcu_spinor_import(w->context, spinor, values, &layout));
    return spinor;
}

site_vector *values_of(const world *w, const qcu_spinor *spinor) {
    const qcu_layout layout = global_layout(w);
    site_vector *values = case_memory(vector_bytes(w), 1);
    OK(w, qcu_spinor_export(w->context, spinor, values, &layout));
    return merged(w, values, vector_bytes(w));
}

site_vector *random_vector(const world *w, unsigned seed) {
    number *numbers = random_numbers(12 * (size_t)w->lattice.volume, seed);
    for (int i = 2; case_colours() == 2 && i < 12 * w->lattice.volume; i += 3)
        numbers[i] = 0;
    return (site_vector *)numbers;
}

double vector_distance(const world *w, const site_vector *a, const site_vector *b) {
    return distance(a, b, 12 * (size_t)w->lattice.volume);
}

bool same_vector_bits(const world *w, const site_vector *a, const site_vector *b) {
    return memcmp((const void *)a, (const void *)b, vector_bytes(w)) == 0;
}

qcu_gauge *new_gauge(world *w, double sigma) {
    qcu_gauge *gauge = NULL;
    OK(w, qcu_gauge_create(w->context, &gauge));
    if (sigma != 0)
        OK(w, qcu_gauge_gaussian(w->context, gauge, sigma, &w->random));
    return case_owns(gauge, destroy_gauge);
}

void set_links(const world *w, qcu_gauge *gauge, const matrix *links) {
    const qcu_layout layout = global_layout(w);
    OK(w, qcu_gauge_import(w->context, gauge, links, &layout));
}

matrix *links_of(const world *w, const qcu_gauge *gauge) {
    const qcu_layout layout = global_layout(w);
    matrix *links = case_memory(link_bytes(w), 1);
    OK(w, qcu_gauge_export(w->context, gauge, links, &layout));
    return merged(w, links, link_bytes(w));
}

bool same_link_bits(const world *w, const matrix *a, const matrix *b) {
    return memcmp((const void *)a, (const void *)b, link_bytes(w)) == 0;
}

qcu_dirac *new_dirac(const world *w, qcu_gauge *gauge, qcu_dirac_params params) {
    qcu_dirac *dirac = NULL;
    OK(w, qcu_dirac_create(w->context, gauge, &params, &dirac));
    return case_owns(dirac, destroy_dirac);
}

site_vector *applied(const world *w, qcu_dirac *dirac, qcu_form form, qcu_mode mode,
                     qcu_storage storage, qcu_sites sites, const site_vector *in) {
    const bool flips = form == QCU_HOP && mode != QCU_NORMAL && sites != QCU_ALL_SITES;
    qcu_spinor *out = spinor_from(w, storage, flips ? (qcu_sites)(3 - sites) : sites, in);
    OK(w, qcu_dirac_apply(w->context, dirac, form, mode, out, spinor_from(w, storage, sites, in)));
    return values_of(w, out);
}

qcu_dirac_params generic_params(void) {
    return (qcu_dirac_params){.kappa = 0.11,
                              .csw = 1.3,
                              .use_csw_temporal = true,
                              .csw_temporal = 0.8,
                              .twist = 0.3,
                              .chemical_potential = 0.15,
                              .hop_factor = {0.9, 0, 1.1, 0.8},
                              .boundary = {{.kind = QCU_BOUNDARY_PHASE, .angle = 0.7, .origin = 1},
                                           {.kind = QCU_BOUNDARY_SPREAD_PHASE, .angle = -1.9},
                                           {.kind = QCU_BOUNDARY_OPEN},
                                           {.kind = QCU_BOUNDARY_PHASE, .angle = 2.2}}};
}

int link_form(int size) {
    return case_colours() == 2 ? 4 + size / 2 * 4 : size == 2 ? 18 : 8 + 4 * size;
}

qcu_dirac_params clover_params(void) { return (qcu_dirac_params){.kappa = 0.125, .csw = 1.5}; }

void *to_device(const world *w, const void *data, size_t bytes) {
    void *buffer = NULL;
    OK(w, qcu_buffer_create(w->context, bytes, &buffer));
    OK(w, qcu_buffer_copy(w->context, buffer, data, bytes));
    return buffer;
}

void *from_device(const world *w, const void *buffer, size_t bytes) {
    void *data = case_memory(bytes, 1);
    OK(w, qcu_buffer_copy(w->context, data, buffer, bytes));
    return data;
}
