/* The grid, or an exchange of halos within one rank, changes nothing. */
#include "support/world.h"

#include <stdio.h>
#include <string.h>

/* On one rank these cases still compare two paths. */
static world *open_split_world(int x, int y, int z, int t) {
    qcu_context_params params = case_settings();
    memcpy(params.lattice, open_world(x, y, z, t)->lattice.extent, sizeof params.lattice);
    for (int mu = 0; case_ranks() == 1 && mu < 4; ++mu)
        params.self_halos[mu] = true;
    return open_world_with(params);
}

CASE(grid, random_fields_have_the_bits_of_one_rank) {
    world *worlds[2] = {open_split_world(4, 4, 2, 6), NULL};
    worlds[1] = open_single(worlds[0]);
    matrix *links[2][3];
    site_vector *noise[2];
    for (int i = 0; i < 2; ++i) {
        world *w = worlds[i];
        qcu_gauge *gauge = new_gauge(w, 0.5);
        links[i][0] = links_of(w, gauge);
        OK(w, qcu_gauge_haar(w->context, gauge, &w->random));
        links[i][1] = links_of(w, gauge);
        OK(w, qcu_gauge_heat_bath(w->context, gauge, 5.7, 2, 1, &w->random));
        links[i][2] = links_of(w, gauge);
        noise[i] = values_of(w, new_noise(w, QCU_F32, QCU_ALL_SITES));
    }
    for (int k = 0; k < 3; ++k)
        cr_assert(same_link_bits(worlds[0], links[0][k], links[1][k]), "field %d", k);
    cr_assert(same_vector_bits(worlds[0], noise[0], noise[1]));
}

static void compare_operators(const world *w, const world *single, qcu_gauge *const gauges[2],
                              qcu_dirac_params params) {
    qcu_dirac *split = new_dirac(w, gauges[0], params),
              *whole = new_dirac(single, gauges[1], params);
    const site_vector *in = random_vector(w, 1);
    for (qcu_storage storage = QCU_F64; storage <= QCU_F32; ++storage)
        for (qcu_form form = QCU_FULL; form <= QCU_HOP; ++form) {
            const qcu_sites sites = form == QCU_FULL              ? QCU_ALL_SITES
                                    : form == QCU_SCHUR_SYMMETRIC ? QCU_ODD_SITES
                                                                  : QCU_EVEN_SITES;
            cr_assert(
                same_vector_bits(w, applied(w, split, form, QCU_NORMAL, storage, sites, in),
                                 applied(single, whole, form, QCU_NORMAL, storage, sites, in)),
                "form %d in %s with %d reals", form, qcu_storage_name(storage), params.link_reals);
        }
}

CASE(grid, operators_have_the_bits_of_one_rank) {
    world *worlds[2] = {open_split_world(4, 6, 4, 8), open_split_world(2, 2, 2, 2)};
    for (int i = 0; i < 2; ++i) {
        world *w = worlds[i], *single = open_single(w);
        qcu_gauge *gauges[2] = {new_gauge(w, 0.5), new_gauge(single, 0.5)};

        for (int k = 0; k < 6; ++k) {
            qcu_dirac_params params = k % 2 ? generic_params() : clover_params();
            params.link_reals = link_form(k / 2);
            compare_operators(w, single, gauges, params);
        }
    }
}

CASE(grid, sums_agree_with_one_rank) {
    world *worlds[2] = {open_split_world(4, 6, 4, 8), NULL};
    worlds[1] = open_single(worlds[0]);
    double sums[2][6];
    for (int i = 0; i < 2; ++i) {
        world *w = worlds[i];
        qcu_gauge *gauge = new_gauge(w, 0.3);
        qcu_spinor *x = new_noise(w, QCU_F32, QCU_ALL_SITES),
                   *y = new_noise(w, QCU_F32, QCU_ALL_SITES);
        qcu_plaquettes plaquettes;
        qcu_complex_f64 log_det, loop;
        OK(w, qcu_norm2(w->context, x, &sums[i][0]));
        OK(w, qcu_xpy(w->context, x, y));
        OK(w, qcu_real_dot(w->context, x, y, &sums[i][1]));
        OK(w, qcu_link_trace(w->context, gauge, &sums[i][2]));
        OK(w, qcu_plaquette(w->context, gauge, &plaquettes));
        OK(w, qcu_polyakov_loop(w->context, gauge, 3, &loop));
        OK(w, qcu_dirac_log_det(w->context, new_dirac(w, gauge, clover_params()), QCU_ODD_SITES,
                                &log_det));
        memcpy(&sums[i][3], (double[]){plaquettes.mean, loop.re, log_det.re}, 3 * sizeof(double));
    }
    for (int k = 0; k < 6; ++k)
        AT_MOST(fabs(sums[0][k] / sums[1][k] - 1), 1e-14);
}

CASE(grid, a_bad_argument_on_one_rank_fails_on_all) {
    world *w = open_small_world();
    const bool last = case_rank() == case_ranks() - 1;
    char where[32] = "";
    if (case_ranks() > 1)
        snprintf(where, sizeof where, "(on rank %d)", case_ranks() - 1);
    qcu_gauge *gauge = new_gauge(w, 0.3);
    qcu_dirac *dirac = new_dirac(w, gauge, clover_params());
    qcu_spinor *x = new_noise(w, QCU_F64, QCU_ALL_SITES), *b = new_noise(w, QCU_F64, QCU_ALL_SITES);
    double norm2 = 0;
    FAILS(w, qcu_norm2(w->context, last ? NULL : x, &norm2), QCU_ERROR_ARGUMENT, where);
    FAILS(w, qcu_axpy(w->context, last ? NAN : 1, x, b), QCU_ERROR_NOT_FINITE, "coefficient a");
    FAILS(w, qcu_dirac_apply(w->context, dirac, QCU_FULL, QCU_PLAIN, last ? b : x, b),
          QCU_ERROR_ARGUMENT, "overlap");
    FAILS(w,
          qcu_solve(w->context, dirac, x, b, &(qcu_solve_params){.tolerance = last ? -1 : 0}, NULL),
          QCU_ERROR_ARGUMENT, "tolerance");
    FAILS(w, qcu_gauge_heat_bath(w->context, gauge, 6, 1, 0, last ? NULL : &w->random),
          QCU_ERROR_ARGUMENT, "random is NULL");
    FAILS(w, qcu_dirac_set_params(w->context, dirac, &(qcu_dirac_params){.kappa = last ? 0 : 0.1}),
          QCU_ERROR_ARGUMENT, "kappa");
    matrix *links = links_of(w, gauge);
    links[4 * w->lattice.volume - 1].e[0][0] = NAN;
    FAILS(w,
          qcu_gauge_import(w->context, gauge, links,
                           &(qcu_layout){.site_table = w->global_site,
                                         .row_stride = 3 * sizeof(number),
                                         .direction_stride = sizeof(matrix)}),
          QCU_ERROR_NOT_FINITE, "a link");
    OK(w, qcu_solve(w->context, dirac, x, b, NULL, NULL));
}

CASE(grid, ranks_that_disagree_are_told_so) {
    world *w = open_small_world();
    const int last = case_rank() > 0 && case_rank() == case_ranks() - 1;
    const qcu_status status = case_ranks() > 1 ? QCU_ERROR_MISMATCH : QCU_OK;
    const char *words = case_ranks() > 1 ? "the ranks disagree" : "";
    qcu_dirac *dirac = new_dirac(w, new_gauge(w, 0.3), clover_params());
    qcu_spinor *x = new_noise(w, QCU_F64, QCU_ALL_SITES), *b = new_noise(w, QCU_F64, QCU_ALL_SITES);
    FAILS(w,
          qcu_dirac_set_params(w->context, dirac, &(qcu_dirac_params){.kappa = 0.1 + 0.01 * last}),
          status, words);
    FAILS(w, qcu_dirac_apply(w->context, dirac, last ? QCU_DIAGONAL : QCU_FULL, QCU_PLAIN, x, b),
          status, words);
    FAILS(w,
          qcu_solve(w->context, dirac, x, b,
                    &(qcu_solve_params){.method = last ? QCU_CG : QCU_AUTO}, NULL),
          status, words);
    FAILS(w, qcu_source_noise(w->context, x, QCU_NOISE_Z2, &(qcu_random){.seed = (uint64_t)last}),
          status, words);
    qcu_context_params params = case_settings();
    for (int mu = 0; mu < 4; ++mu)
        params.lattice[mu] = w->lattice.extent[mu] * (1 + last);
    world other = {0};
    const qcu_status found = qcu_context_create(&other.context, &params);
    FAILS(&other, found, status, words);
    qcu_context_destroy(other.context);
}

CASE(grid, an_unfit_grid_is_refused_with_grids_that_work) {
    qcu_context_params params = case_settings();
    const int ranks = case_ranks();
    char advice[64];
    memcpy(params.lattice, (int[]){2, 2, 2, 2 * ranks}, sizeof params.lattice);
    memcpy(params.grid, (int[]){ranks > 1 ? ranks : 2, 1, 1, 1}, sizeof params.grid);
    snprintf(advice, sizeof advice, "grids that work on %d: 1x1x1x%d", ranks, ranks);
    world w = {0};
    const qcu_status status = qcu_context_create(&w.context, &params);
    FAILS(&w, status, QCU_ERROR_ARGUMENT, advice);
    qcu_context_destroy(w.context);
    memset(params.grid, 0, sizeof params.grid);
    cr_assert_eq(open_world_with(params)->info.grid[3], ranks);
}

CASE(grid, the_rank_map_places_the_ranks) {
    const world *w = open_small_world();
    const int *rank_map = case_settings().rank_map;
    int position = 0;
    for (int mu = 3; mu >= 0; --mu)
        position = position * w->info.grid[mu] + w->info.origin[mu] / w->info.local[mu];
    cr_assert_eq(rank_map ? rank_map[position] : position, case_rank());
    cr_assert(w->info.rank == case_rank() && w->info.ranks == case_ranks());
}

CASE(grid, halos_take_the_path_asked_for) {
    const world *w = open_split_world(4, 4, 4, 4);
    const char *between_ranks = !w->info.cuda                                     ? "mpi"
                                : case_settings().transport == QCU_TRANSPORT_HOST ? "host"
                                                                                  : "ipc";
    for (int mu = 0; mu < 4; ++mu)
        cr_assert_str_eq(w->info.transport[mu],
                         w->info.grid[mu] > 1                                  ? between_ranks
                         : case_ranks() == 1 || case_settings().self_halos[mu] ? "self"
                                                                               : "none");
}

static double memory_of_a_solve(world *w) {
    qcu_dirac *dirac = new_dirac(w, new_gauge(w, 0.3), (qcu_dirac_params){.kappa = 0.02, .csw = 1});
    OK(w, qcu_solve(w->context, dirac, new_spinor(w, QCU_F64, QCU_ALL_SITES),
                    new_noise(w, QCU_F64, QCU_ALL_SITES), &(qcu_solve_params){.tolerance = 1e-3},
                    NULL));
    return (double)qcu_context_usage(w->context).peak_memory;
}

/* A rank holds no more than one process would for its sites and their ghosts. */
CASE(grid, memory_follows_the_local_volume) {
    world *w = open_world(8, 8, 8, 16);
    qcu_context_params alone = {.threads = 1};
    double with_ghosts = 1;
    for (int mu = 0; mu < 4; ++mu) {
        alone.lattice[mu] = w->local.extent[mu];
        with_ghosts *=
            strcmp(w->info.transport[mu], "none") != 0 ? 1 + 2.0 / w->local.extent[mu] : 1;
    }
    AT_MOST(memory_of_a_solve(w) / memory_of_a_solve(open_world_with(alone)), with_ghosts);
}
