#include "support/world.h"

#include <string.h>

static void refused(qcu_context_params params, qcu_status status, const char *words) {
    world w = {0};
    const qcu_status found = qcu_context_create(&w.context, &params);
    FAILS(&w, found, status, words);
    qcu_spinor *spinor = NULL;
    FAILS(&w, qcu_spinor_create(w.context, NULL, &spinor), status, words);
    cr_assert_null(spinor);
    qcu_context_destroy(w.context);
}

CASE(context, bad_parameters_are_named) {
    refused((qcu_context_params){.lattice = {4, 4, 5, 4}}, QCU_ERROR_ARGUMENT,
            "lattice[2] (z) is 5");
    refused((qcu_context_params){.lattice = {4, 4, 4}}, QCU_ERROR_ARGUMENT, "lattice[3]");
    refused((qcu_context_params){.lattice = {-4, 4, 4, 4}}, QCU_ERROR_ARGUMENT, "lattice[0]");
    refused((qcu_context_params){.lattice = {256, 256, 256, 256}}, QCU_ERROR_ARGUMENT,
            "more ranks");
    refused((qcu_context_params){.lattice = {1 << 30, 1 << 30, 1 << 30, 1 << 30}},
            QCU_ERROR_ARGUMENT, "2^48");
    refused((qcu_context_params){.lattice = {4, 4, 4, 4}, .colours = 4}, QCU_ERROR_ARGUMENT,
            "colours is 4");
    refused((qcu_context_params){.lattice = {4, 4, 4, 4}, .grid = {1, 1, 1, 2}}, QCU_ERROR_ARGUMENT,
            "grids that work on 1: 1x1x1x1");
    refused((qcu_context_params){.lattice = {4, 4, 4, 4}, .threads = -1}, QCU_ERROR_ARGUMENT,
            "threads");
    refused((qcu_context_params){.lattice = {4, 4, 4, 4}, .device = 1}, QCU_ERROR_ARGUMENT,
            "use_device");
    refused((qcu_context_params){.lattice = {4, 4, 4, 4}, .rank_map = (int[]){1}},
            QCU_ERROR_ARGUMENT, "rank_map[0]");
}

CASE(context, null_arguments_are_errors) {
    const world *w = open_small_world();
    qcu_context *context = NULL;
    double norm2 = 0;
    cr_assert_eq(qcu_context_create(NULL, NULL), QCU_ERROR_ARGUMENT);
    cr_assert_eq(qcu_context_create(&context, NULL), QCU_ERROR_ARGUMENT);
    cr_assert(strstr(qcu_message(context), "params is NULL"));
    qcu_context_destroy(context);
    cr_assert_eq(qcu_synchronise(NULL), QCU_ERROR_ARGUMENT);
    FAILS(w, qcu_norm2(w->context, NULL, &norm2), QCU_ERROR_ARGUMENT, "qcu_norm2: x is NULL");
    FAILS(w, qcu_spinor_create(w->context, NULL, NULL), QCU_ERROR_ARGUMENT, "spinor is NULL");
    FAILS(w, qcu_buffer_copy(w->context, NULL, &norm2, 8), QCU_ERROR_ARGUMENT, "to is NULL");
    qcu_context_destroy(NULL);
    qcu_spinor_destroy(NULL);
    qcu_gauge_destroy(NULL);
    qcu_dirac_destroy(NULL);
    OK(w, qcu_synchronise(w->context));
}

CASE(context, objects_may_be_destroyed_in_any_order) {
    world w = {0};
    qcu_gauge *gauge = NULL;
    qcu_dirac *dirac = NULL;
    qcu_spinor *spinor = NULL;
    const qcu_dirac_params params = clover_params();
    qcu_complex_f64 log_det = {1, 1};
    cr_assert_eq(qcu_context_create(&w.context, &(qcu_context_params){.lattice = {2, 2, 2, 2}}),
                 QCU_OK);
    OK(&w, qcu_gauge_create(w.context, &gauge));
    OK(&w, qcu_dirac_create(w.context, gauge, &params, &dirac));
    OK(&w, qcu_spinor_create(w.context, NULL, &spinor));
    qcu_gauge_destroy(gauge);
    OK(&w, qcu_dirac_log_det(w.context, dirac, QCU_ALL_SITES, &log_det));
    cr_assert(log_det.re == 0 && log_det.im == 0);
    qcu_context_destroy(w.context);
    qcu_dirac_destroy(dirac);
    qcu_spinor_destroy(spinor);
}

/* Only the last rank is short of memory. */
CASE(context, survives_running_out_of_memory_at_every_step_of_a_solve) {
    world *w = open_small_world();
    qcu_dirac *dirac = new_dirac(w, new_gauge(w, 0.3), clover_params());
    qcu_spinor *b = new_noise(w, QCU_F64, QCU_ALL_SITES), *x = new_noise(w, QCU_F64, QCU_ALL_SITES);
    const site_vector *before = values_of(w, x);
    size_t limit = qcu_context_usage(w->context).memory;
    int failures = 0;
    for (;; ++failures, limit += 90 * (size_t)w->local.volume) {
        OK(w,
           qcu_context_set_memory_limit(w->context, case_rank() == case_ranks() - 1 ? limit : 0));
        const qcu_status status = qcu_solve(w->context, dirac, x, b, NULL, NULL);
        if (status == QCU_OK)
            break;
        FAILS(w, status, QCU_ERROR_MEMORY, "memory_limit");
        OK(w, qcu_context_set_memory_limit(w->context, 0));
        cr_assert(same_vector_bits(w, values_of(w, x), before));
    }
    cr_assert(failures > 10);
    OK(w, qcu_context_set_memory_limit(w->context, 0));
    const site_vector *solution = values_of(w, x);
    OK(w, qcu_solve(w->context, dirac, x, b, NULL, NULL));
    cr_assert(same_vector_bits(w, values_of(w, x), solution));
}

CASE(context, repeated_solves_allocate_nothing) {
    world *w = open_small_world();
    qcu_gauge *gauge = new_gauge(w, 0.3);
    qcu_dirac *dirac = new_dirac(w, gauge, clover_params());
    qcu_spinor *b = new_noise(w, QCU_F64, QCU_ALL_SITES),
               *x = new_spinor(w, QCU_F64, QCU_ALL_SITES);
    OK(w, qcu_solve(w->context, dirac, x, b, NULL, NULL));
    const qcu_usage first = qcu_context_usage(w->context);
    OK(w, qcu_gauge_gaussian(w->context, gauge, 0.3, &w->random));
    OK(w, qcu_solve(w->context, dirac, x, b, NULL, NULL));
    cr_assert_eq(qcu_context_usage(w->context).allocations, first.allocations);
    cr_assert(first.cached_memory > 0 && first.peak_memory >= first.memory);
    OK(w, qcu_context_trim(w->context));
    cr_assert_eq(qcu_context_usage(w->context).memory, first.memory - first.cached_memory);
}

static void load_solve_free(const world *w, const matrix *links) {
    const qcu_dirac_params params = {.kappa = 0.01, .csw = 1};
    qcu_gauge *gauge = NULL;
    qcu_dirac *dirac = NULL;
    qcu_spinor *x = NULL, *b = NULL;
    qcu_context *c = w->context;
    const bool failed = qcu_gauge_create(c, &gauge) || qcu_gauge_import(c, gauge, links, NULL) ||
                        qcu_dirac_create(c, gauge, &params, &dirac) ||
                        qcu_spinor_create(c, NULL, &x) || qcu_spinor_create(c, NULL, &b) ||
                        qcu_source_wall(c, b, 0, 0, 0) ||
                        qcu_solve(c, dirac, x, b, &(qcu_solve_params){.tolerance = 1e-3}, NULL);
    if (failed)
        cr_assert_fail("%s", qcu_message(c));
    qcu_spinor_destroy(x);
    qcu_spinor_destroy(b);
    qcu_dirac_destroy(dirac);
    qcu_gauge_destroy(gauge);
}

CASE(endurance, ten_thousand_cycles_leave_memory_flat) {
    world *w = open_world(2, 2, 2, 2);
    const matrix *links = links_of(w, new_gauge(w, 0.3));
    OK(w, qcu_context_trim(w->context));
    const size_t empty = qcu_context_usage(w->context).memory;
    for (int cycle = 0; cycle < 10; ++cycle)
        load_solve_free(w, links);
    const size_t steady = qcu_context_usage(w->context).memory;
    for (int cycle = 0; cycle < 10000; ++cycle)
        load_solve_free(w, links);
    cr_assert_eq(qcu_context_usage(w->context).memory, steady);
    OK(w, qcu_context_trim(w->context));
    cr_assert_eq(qcu_context_usage(w->context).memory, empty);
}

CASE(context, buffers_start_zeroed_and_are_counted) {
    const world *w = open_small_world();
    const size_t before = qcu_context_usage(w->context).memory;
    void *buffer = NULL;
    OK(w, qcu_buffer_create(w->context, 1000, &buffer));
    cr_assert_eq(qcu_context_usage(w->context).memory, before + 1000);
    cr_assert(memcmp(from_device(w, buffer, 1000), case_memory(1000, 1), 1000) == 0);
    qcu_buffer_destroy(w->context, buffer);
    cr_assert_eq(qcu_context_usage(w->context).memory, before);
    FAILS(w, qcu_buffer_create(w->context, SIZE_MAX, &buffer), QCU_ERROR_MEMORY, "no memory");
}

CASE(context, results_do_not_depend_on_the_thread_count) {
    site_vector *solutions[3];
    qcu_plaquettes plaquettes[3];
    world *w = NULL;
    for (int i = 0; i < 3; ++i) {
        w = open_world_with((qcu_context_params){.lattice = {8, 4, 6, 8}, .threads = 1 + i});
        qcu_gauge *gauge = new_gauge(w, 0.4);
        qcu_spinor *x = new_spinor(w, QCU_F64, QCU_ALL_SITES);
        OK(w, qcu_gauge_heat_bath(w->context, gauge, 5.7, 1, 1, &w->random));
        OK(w, qcu_plaquette(w->context, gauge, &plaquettes[i]));
        OK(w,
           qcu_solve(w->context, new_dirac(w, gauge, (qcu_dirac_params){.kappa = 0.08, .csw = 1}),
                     x, new_noise(w, QCU_F64, QCU_ALL_SITES), NULL, NULL));
        solutions[i] = values_of(w, x);
        cr_assert(plaquettes[i].mean == plaquettes[0].mean &&
                  same_vector_bits(w, solutions[i], solutions[0]));
    }
}
