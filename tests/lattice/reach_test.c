/* Shifts and a user's own kernels, against plain loops over global arrays of [site][copy][colour].
 */
#include "own_kernels.h"
#include "support/world.h"

#include <string.h>

static const qcu_storage storages[] = {QCU_F64, QCU_F32, QCU_I16};
static const qcu_layout every_site = {.order = QCU_ORDER_LEXICOGRAPHIC};

/* Two sites a rank along each split axis. */
static world *open_thin_world(void) {
    qcu_context_params params = settings_for(4, 4, 4, 4);
    for (int mu = 0; mu < 4; ++mu)
        params.lattice[mu] = params.grid[mu] > 1 ? 2 * params.grid[mu] : mu % 2 ? 4 : 2;
    return open_world_with(params);
}

static qcu_field *new_field(const world *w, qcu_field_params params) {
    qcu_field *field = NULL;
    params.shape.reals = params.shape.reals ? params.shape.reals : 2 * w->info.colours;
    OK(w, qcu_field_create(w->context, &params, &field));
    return case_owns(field, destroy_field);
}

static size_t numbers_of(const qcu_field *field) {
    const qcu_site_shape shape = qcu_field_describe(field).shape;
    return (size_t)shape.reals / 2 * (size_t)shape.copies;
}

static void fill(const world *w, qcu_field *field, unsigned seed) {
    const size_t n = numbers_of(field);
    for (int column = 0; column < qcu_field_describe(field).columns; ++column) {
        const number *global = random_numbers(n * w->lattice.volume, seed + column);
        number *local = case_memory(n * w->local.volume, sizeof *local);
        for (int site = 0; site < w->local.volume; ++site)
            memcpy(local + n * site, global + n * w->global_site[site], n * sizeof *local);
        OK(w, qcu_field_import(w->context, qcu_field_column(field, column), local, &every_site));
    }
}

static number *contents(const world *w, qcu_field *field, int column) {
    const size_t n = numbers_of(field);
    number *local = case_memory(n * w->local.volume, sizeof *local),
           *global = case_memory(n * w->lattice.volume, sizeof *global);
    OK(w, qcu_field_export(w->context, qcu_field_column(field, column), local, &every_site));
    for (int site = 0; site < w->local.volume; ++site)
        memcpy(global + n * w->global_site[site], local + n * site, n * sizeof *local);
    merge_over_ranks(global, n * w->lattice.volume * sizeof *global);
    return global;
}

/* `out` may be `in`. */
static void check_shift(const world *w, qcu_field *out, qcu_field *in, int axis, int steps) {
    const int last = qcu_field_describe(in).columns - 1;
    const size_t n = numbers_of(in);
    const number *before = contents(w, in, last);
    OK(w, qcu_field_shift(w->context, out, in, axis, steps));
    const number *after = contents(w, out, last);
    int wrong = 0;
    for (int site = 0; site < w->lattice.volume; ++site) {
        const int from = neighbour(&w->lattice, site, axis, steps % w->lattice.extent[axis]);
        for (size_t i = 0; i < n; ++i)
            wrong += after[n * site + i] != before[n * from + i];
    }
    cr_assert_eq(wrong, 0, "%d numbers are wrong after %d steps along %d", wrong, steps, axis);
}

CASE(reach, a_shift_moves_any_field_exactly) {
    const world *worlds[] = {open_thin_world(), open_world(4, 4, 4, 8)};
    const int distances[] = {3, -3, 1, 0, 2, -1001};
    for (int i = 0; i < COUNT(distances); ++i) {
        const world *w = worlds[i % 2];
        const qcu_field_params params = {
            {2 + 4 * i, 1 + i % 3}, storages[i % 3], .columns = 1 + i / 3};
        qcu_field *a = new_field(w, params), *b = new_field(w, params);
        fill(w, a, 1);
        for (int axis = 0; axis < 4; ++axis) {
            check_shift(w, b, a, axis, distances[i]);
            check_shift(w, a, a, axis, 3);
        }
    }
}

CASE(reach, an_odd_shift_changes_the_parity) {
    const world *w = open_thin_world();
    qcu_field *even = new_field(w, (qcu_field_params){.sites = QCU_EVEN_SITES}),
              *odd = new_field(w, (qcu_field_params){.sites = QCU_ODD_SITES}),
              *single =
                  new_field(w, (qcu_field_params){.storage = QCU_F32, .sites = QCU_ODD_SITES});
    fill(w, even, 2);
    for (int axis = 0; axis < 4; ++axis) {
        check_shift(w, odd, even, axis, 3);
        check_shift(w, odd, odd, axis, -2);
    }
    FAILS(w, qcu_field_shift(w->context, odd, even, 0, 2), QCU_ERROR_MISMATCH,
          "shifted field is on the even");
    FAILS(w, qcu_field_shift(w->context, odd, even, 4, 1), QCU_ERROR_ARGUMENT, "axis is 4");
    FAILS(w, qcu_field_shift(w->context, single, even, 0, 1), QCU_ERROR_MISMATCH, "stored in f32");
    FAILS(w, qcu_field_shift(w->context, odd, NULL, 0, 1), QCU_ERROR_ARGUMENT, "in is NULL");
}

CASE(reach, halo_buffers_grow_once_and_survive_a_lack_of_memory) {
    const world *w = open_thin_world();
    qcu_field *a = new_field(w, (qcu_field_params){.shape = {24, 16}}),
              *b = new_field(w, qcu_field_describe(a));
    fill(w, a, 3);
    OK(w, qcu_context_trim(w->context));
    const size_t memory = qcu_context_usage(w->context).memory;
    for (int axis = 0; axis < 4; ++axis) {
        const bool split = strcmp(w->info.transport[axis], "none") != 0;
        OK(w, qcu_context_set_memory_limit(w->context, case_rank() == 0 ? memory : 0));
        cr_assert_eq(qcu_field_shift(w->context, b, a, axis, 1), split ? QCU_ERROR_MEMORY : QCU_OK);
        OK(w, qcu_context_set_memory_limit(w->context, 0));
        check_shift(w, b, a, axis, 1);
        const int64_t allocations = qcu_context_usage(w->context).allocations;
        OK(w, qcu_field_shift(w->context, b, a, axis, 1));
        cr_assert_eq(qcu_context_usage(w->context).allocations, allocations);
        OK(w, qcu_context_trim(w->context));
        cr_assert_eq(qcu_context_usage(w->context).memory, memory);
    }
}

/* out += weight u in, for one colour vector. */
static void add_product(int colours, number *out, double weight, matrix u, const number *in) {
    for (int row = 0; row < colours; ++row)
        for (int column = 0; column < colours; ++column)
            out[row] += weight * u.e[row][column] * in[column];
}

static qcu_kernel_params path_params(qcu_field *out, const qcu_field *in, const qcu_gauge *gauge,
                                     const int *steps, int length, int depth) {
    qcu_kernel_params params = {.out = out,
                                .in = {in},
                                .depth = {depth},
                                .gauge = gauge,
                                .link_depth = depth,
                                .numbers = {qcu_field_describe(out).shape.copies, length}};
    for (int i = 0; i < length; ++i) {
        params.numbers[2 + i] = steps[i];
        params.corners = params.corners || steps[i] != steps[0];
    }
    return params;
}

static void check_path(world *w, const qcu_gauge *gauge, qcu_storage storage, const int *steps,
                       int length, int depth) {
    const int colours = w->info.colours, copies = 2;
    const qcu_field_params kind = {.shape.copies = copies, .storage = storage, .columns = 2};
    qcu_field *in = new_field(w, kind), *out = new_field(w, kind);
    fill(w, in, 4);
    const qcu_kernel_params params = path_params(out, in, gauge, steps, length, depth);
    OK(w, qcu_kernel_run(w->context, transport_along_path(), &params));

    const matrix *links = links_of(w, gauge);
    const size_t n = numbers_of(in);
    const number *psi = contents(w, in, 1);
    number *expected = case_memory(n * w->lattice.volume, sizeof *expected);
    for (int site = 0; site < w->lattice.volume; ++site) {
        int end = site;
        for (int i = 0; i < length; ++i)
            end = neighbour(&w->lattice, end, abs(steps[i]) - 1, steps[i] > 0 ? 1 : -1);
        const matrix u = path_product(&w->lattice, links, site, steps, length);
        for (size_t first = 0; first < n; first += colours)
            add_product(colours, expected + n * site + first, 1, u, psi + n * end + first);
    }
    AT_MOST(distance(contents(w, out, 1), expected, n * w->lattice.volume), rounding(storage));
}

CASE(reach, a_kernel_hops_three_links_beyond_a_ranks_extent) {
    world *w = open_thin_world();
    const qcu_gauge *gauge = new_gauge(w, 0.5);
    for (int i = 0; i < 8; ++i) {
        const int step = i % 2 ? -(i / 2 + 1) : i / 2 + 1;
        check_path(w, gauge, storages[i % 3], (const int[]){step, step, step}, 3, 3);
    }
}

CASE(reach, a_kernel_turns_corners) {
    world *worlds[] = {open_thin_world(), open_world(8, 4, 4, 8)};
    for (int i = 0; i < 2; ++i) {
        const qcu_gauge *gauge = new_gauge(worlds[i], 0.5);
        check_path(worlds[i], gauge, storages[i], (const int[]){1, -2, 3, -4}, 4, 1);
        check_path(worlds[i], gauge, storages[2 * i], (const int[]){4, 4, -3, 4, -3, -1, -3, 2}, 8,
                   3);
    }
}

CASE(reach, a_kernel_that_reads_too_far_gets_nan_on_every_grid) {
    world *w = open_thin_world();
    const qcu_gauge *gauge = new_gauge(w, 0);
    qcu_field *in = new_field(w, (qcu_field_params){0}), *out = new_field(w, (qcu_field_params){0}),
              *wider = new_field(w, (qcu_field_params){.shape.reals = 8}),
              *even = qcu_field_part(in, QCU_EVEN_SITES);
    qcu_kernel_params calls[] = {path_params(out, in, gauge, (const int[]){4, 4}, 2, 1),
                                 path_params(out, in, gauge, (const int[]){3, 4}, 2, 1),
                                 path_params(out, in, NULL, (const int[]){1}, 1, 1),
                                 path_params(out, even, gauge, (const int[]){1}, 1, 1),
                                 path_params(out, wider, gauge, (const int[]){1}, 1, 1),
                                 path_params(wider, in, gauge, (const int[]){1}, 1, 1)};
    calls[1].corners = false;
    for (int i = 0; i < COUNT(calls); ++i) {
        double norm = 0;
        fill(w, calls[i].out, 5);
        OK(w, qcu_kernel_run(w->context, transport_along_path(), &calls[i]));
        cr_assert_eq(qcu_norm2(w->context, calls[i].out, &norm), QCU_ERROR_NOT_FINITE, "call %d",
                     i);
    }
}

CASE(reach, a_kernels_unfit_arguments_are_named) {
    const world *w = open_thin_world();
    const qcu_site_kernel *kernel = transport_along_path();
    qcu_site_kernel foreign = *kernel;
    foreign.on_gpu = !foreign.on_gpu;
    qcu_field *a = new_field(w, (qcu_field_params){0}),
              *batch = new_field(w, (qcu_field_params){.columns = 2}),
              *single = new_field(w, (qcu_field_params){.storage = QCU_F32});
    const struct {
        const qcu_site_kernel *kernel;
        qcu_kernel_params params;
        qcu_status status;
        const char *words;
    } rows[] = {
        {NULL, {.out = a}, QCU_ERROR_ARGUMENT, "kernel is NULL"},
        {&foreign, {.out = a}, QCU_ERROR_MISMATCH, "another back end"},
        {kernel, {.in = {a}}, QCU_ERROR_ARGUMENT, "out is NULL"},
        {kernel, {.out = a, .in = {a}, .depth = {1}}, QCU_ERROR_ARGUMENT, "out overlaps in[0]"},
        {kernel, {.out = a, .in = {NULL, single}}, QCU_ERROR_MISMATCH, "in[1] is stored in f32"},
        {kernel, {.out = a, .in = {batch}}, QCU_ERROR_MISMATCH, "in[0] has 2 columns"},
        {kernel, {.out = batch, .in = {a}, .depth = {-1}}, QCU_ERROR_ARGUMENT, "depth[0] is -1"},
        {kernel, {.out = a, .link_depth = 65}, QCU_ERROR_ARGUMENT, "link_depth is 65"}};
    for (int i = 0; i < COUNT(rows); ++i)
        FAILS(w, qcu_kernel_run(w->context, rows[i].kernel, &rows[i].params), rows[i].status,
              rows[i].words);
}

static number *plain_staggered(const world *w, const matrix *links, double mass,
                               const number *psi) {
    const lattice *l = &w->lattice;
    const size_t n = (size_t)w->info.colours;
    number *out = case_memory(n * l->volume, sizeof *out);
    for (int site = 0; site < l->volume; ++site) {
        double eta = 1;
        for (size_t c = 0; c < n; ++c)
            out[n * site + c] = mass * psi[n * site + c];
        for (int mu = 0; mu < 4; ++mu) {
            const int at = coordinate(l, site, mu), ahead = neighbour(l, site, mu, 1),
                      behind = neighbour(l, site, mu, -1);
            add_product((int)n, out + n * site,
                        (mu == 3 && at == l->extent[3] - 1 ? -eta : eta) / 2, links[4 * site + mu],
                        psi + n * ahead);
            add_product((int)n, out + n * site, (mu == 3 && at == 0 ? eta : -eta) / 2,
                        dagger(links[4 * behind + mu]), psi + n * behind);
            eta = at % 2 ? -eta : eta;
        }
    }
    return out;
}

CASE(staggered, matches_the_plain_operator_in_every_storage) {
    world *worlds[] = {open_thin_world(), open_world(4, 4, 4, 8)};
    for (int i = 0; i < 6; ++i) {
        world *w = worlds[i / 3];
        staggered_quark quark = {.gauge = new_gauge(w, 0.5), .mass = 0.3};
        const qcu_field_params kind = {.storage = storages[i % 3], .columns = 2};
        qcu_field *in = new_field(w, kind), *out = new_field(w, kind);
        fill(w, in, 6);
        OK(w, staggered_operator(&quark).apply(w->context, &quark, out, in));
        AT_MOST(
            distance(contents(w, out, 1),
                     plain_staggered(w, links_of(w, quark.gauge), quark.mass, contents(w, in, 1)),
                     (size_t)w->info.colours * w->lattice.volume),
            rounding(kind.storage));
    }
}

CASE(staggered, is_solved_by_cg_in_batches_and_mixed_precision) {
    world *w = open_thin_world();
    staggered_quark quark = {.gauge = new_gauge(w, 0.5), .mass = 0.5};
    const qcu_operator op = staggered_operator(&quark);
    const matrix *links = links_of(w, quark.gauge);
    enum { COLUMNS = 3 };
    qcu_field *x = new_field(w, (qcu_field_params){.columns = COLUMNS}),
              *b = new_field(w, qcu_field_describe(x));
    fill(w, b, 7);
    for (int i = 1; i < COUNT(storages); ++i) {
        const qcu_solve_params params = {
            .tolerance = 1e-11, .method = QCU_CG, .precision = storages[i]};
        qcu_solve_result results[COLUMNS];
        OK(w, qcu_solve_operator(w->context, &op, x, b, &params, results));
        for (int column = 0; column < COLUMNS; ++column) {
            cr_assert(results[column].method == QCU_CG && results[column].precision == storages[i]);
            AT_MOST(distance(plain_staggered(w, links, quark.mass, contents(w, x, column)),
                             contents(w, b, column), (size_t)w->info.colours * w->lattice.volume),
                    1.001 * params.tolerance);
        }
    }
    cr_assert_eq(quark.widest_batch, COLUMNS);
}
