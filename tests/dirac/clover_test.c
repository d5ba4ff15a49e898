#include "support/host_arrays.h"

CASE(clover, log_det_matches_plain_elimination) {
    world *w = open_small_world();
    qcu_gauge *gauge = new_gauge(w, 0.8);
    const qcu_dirac_params rows[] = {clover_params(),
                                     generic_params(),
                                     {.kappa = 0.2, .csw = 9},
                                     {.normalisation = QCU_MASS_NORMALISATION, .twist = 0.5}};
    for (int i = 0; i < COUNT(rows); ++i) {
        qcu_dirac *dirac = new_dirac(w, gauge, rows[i]);
        const reference r = reference_dirac(&w->lattice, links_of(w, gauge), rows[i], NULL);
        for (qcu_sites sites = QCU_ALL_SITES; sites <= QCU_ODD_SITES; ++sites) {
            const number expected = sites == QCU_ALL_SITES ? r.log_det[0] + r.log_det[1]
                                                           : r.log_det[sites == QCU_ODD_SITES];
            qcu_complex_f64 found;
            OK(w, qcu_dirac_log_det(w->context, dirac, sites, &found));
            AT_MOST(cabs(cexp(found.re + I * found.im - expected) - 1), 1e-9);
            AT_MOST(fabs(found.im), QCU_PI);
        }
    }
}

static void import_clover(const world *w, qcu_dirac *dirac, const site_matrix *clover,
                          qcu_status status, const char *words) {
    const qcu_layout layout = sample_layout(w, 0, CLOVER, QCU_F64);
    FAILS(
        w,
        qcu_dirac_import_clover(w->context, dirac, clover_array(w, &layout, clover).data, &layout),
        status, words);
}

/* The block ((0, 1), (1, 0)) is regular, but has no factorisation without pivoting. */
CASE(clover, indefinite_blocks_are_inverted) {
    world *w = open_small_world();
    qcu_gauge *gauge = new_gauge(w, 0.4);
    const matrix *links = links_of(w, gauge);
    const qcu_dirac_params params = {.kappa = 0.125};
    site_matrix *clover = reference_dirac(&w->lattice, links, clover_params(), NULL).clover,
                *odd_one = &clover[w->lattice.volume - 1];
    *odd_one = (site_matrix){{{-8, 8}, {8, -8}}};
    qcu_dirac *dirac = new_dirac(w, gauge, params);
    import_clover(w, dirac, clover, QCU_OK, "");
    const reference r = reference_dirac(&w->lattice, links, params, clover);
    const site_vector *in = random_vector(w, 1);
    AT_MOST(vector_distance(
                w, applied(w, dirac, QCU_DIAGONAL_INVERSE, QCU_PLAIN, QCU_F64, QCU_ALL_SITES, in),
                reference_apply(&r, QCU_DIAGONAL_INVERSE, QCU_PLAIN, QCU_ALL_SITES, in)),
            1e-15);
}

CASE(clover, a_singular_block_is_an_error) {
    world *w = open_small_world();
    qcu_dirac *dirac = new_dirac(w, new_gauge(w, 0.4), (qcu_dirac_params){.kappa = 0.125});
    site_matrix *clover = case_memory((size_t)w->lattice.volume, sizeof *clover);
    qcu_spinor *x = new_spinor(w, QCU_F64, QCU_ALL_SITES),
               *b = new_noise(w, QCU_F64, QCU_ALL_SITES);
    const double entries[] = {-8, -8 * (1 - 2e-16)};
    for (int i = 0; i < COUNT(entries); ++i) {
        clover[1].e[7][7] = entries[i];
        import_clover(w, dirac, clover, QCU_OK, "");
        OK(w, qcu_dirac_apply(w->context, dirac, QCU_FULL, QCU_PLAIN, x, b));
        FAILS(w, qcu_solve(w->context, dirac, x, b, NULL, NULL), QCU_ERROR_SINGULAR,
              "1 clover blocks on the odd sites are singular");
    }
    OK(w, qcu_dirac_set_params(w->context, dirac, &(qcu_dirac_params){.kappa = 0.1}));
    FAILS(w, qcu_solve(w->context, dirac, x, b, NULL, NULL), QCU_ERROR_MISMATCH, "import it again");
    import_clover(w, dirac, clover, QCU_OK, "");
    OK(w, qcu_solve(w->context, dirac, x, b, NULL, NULL));
    qcu_dirac *massless =
        new_dirac(w, new_gauge(w, 0),
                  (qcu_dirac_params){.normalisation = QCU_MASS_NORMALISATION, .mass = -4});
    FAILS(w, qcu_solve(w->context, massless, x, b, NULL, NULL), QCU_ERROR_SINGULAR, "mass is -4");
}

CASE(clover, crosses_every_layout) {
    world *w = open_world(4, 2, 4, 4);
    qcu_gauge *gauge = new_gauge(w, 0.4);
    const reference r = reference_dirac(&w->lattice, links_of(w, gauge), clover_params(), NULL);
    const site_matrix *nothing = case_memory((size_t)w->lattice.volume, sizeof *nothing);
    const site_vector *in = random_vector(w, 1),
                      *expected =
                          reference_apply(&r, QCU_SCHUR_ASYMMETRIC, QCU_PLAIN, QCU_ODD_SITES, in);
    qcu_dirac *own = new_dirac(w, gauge, r.params),
              *supplied = new_dirac(w, gauge, (qcu_dirac_params){.kappa = r.params.kappa});
    for (int k = 0; k < 2 * SAMPLE_LAYOUTS; ++k) {
        const qcu_layout layout = sample_layout(w, k / 2, CLOVER, k % 2 ? QCU_F32 : QCU_F64);
        const host_array array = clover_array(w, &layout, r.clover),
                         target = clover_array(w, &layout, nothing);
        OK(w, qcu_dirac_export_clover(w->context, own, target.data, &layout));
        AT_MOST(array_difference(array, target.data), rounding(layout.precision));
        OK(w, qcu_dirac_import_clover(w->context, supplied, array.data, &layout));
        AT_MOST(vector_distance(w,
                                applied(w, supplied, QCU_SCHUR_ASYMMETRIC, QCU_PLAIN, QCU_F64,
                                        QCU_ODD_SITES, in),
                                expected),
                rounding(layout.precision));
    }
}

CASE(clover, a_supplied_term_is_checked_and_never_outlives_its_links) {
    world *w = open_small_world();
    qcu_gauge *gauge = new_gauge(w, 0.4);
    qcu_dirac *dirac = new_dirac(w, gauge, clover_params());
    site_matrix *clover = case_memory((size_t)w->lattice.volume, sizeof *clover);
    qcu_spinor *in = new_noise(w, QCU_F64, QCU_ALL_SITES),
               *out = new_spinor(w, QCU_F64, QCU_ALL_SITES);
    import_clover(w, dirac, clover, QCU_OK, "");
    clover[3].e[1][4] = 1;
    import_clover(w, dirac, clover, QCU_ERROR_ARGUMENT, "not Hermitian");
    clover[3].e[4][1] = NAN;
    import_clover(w, dirac, clover, QCU_ERROR_NOT_FINITE, "clover term");
    OK(w, qcu_dirac_apply(w->context, dirac, QCU_DIAGONAL, QCU_PLAIN, out, in));
    cr_assert(vector_distance(w, values_of(w, out), values_of(w, in)) == 0);
    OK(w, qcu_gauge_gaussian(w->context, gauge, 0.4, &w->random));
    FAILS(w, qcu_dirac_apply(w->context, dirac, QCU_FULL, QCU_PLAIN, out, in), QCU_ERROR_MISMATCH,
          "links have changed");
    OK(w, qcu_dirac_import_clover(w->context, dirac, NULL, NULL));
    OK(w, qcu_dirac_apply(w->context, dirac, QCU_FULL, QCU_PLAIN, out, in));
    cr_assert(same_vector_bits(w, values_of(w, out),
                               applied(w, new_dirac(w, gauge, clover_params()), QCU_FULL, QCU_PLAIN,
                                       QCU_F64, QCU_ALL_SITES, values_of(w, in))));
}

static void change_something(world *w, qcu_gauge *gauge, const qcu_gauge *saved,
                             qcu_dirac_params *params, double choice) {
    switch ((int)(4 * (choice + 1))) {
    case 0: OK(w, qcu_gauge_gaussian(w->context, gauge, 0.3, &w->random)); break;
    case 1: OK(w, qcu_gauge_heat_bath(w->context, gauge, 8, 1, 0, &w->random)); break;
    case 2: OK(w, qcu_gauge_copy(w->context, saved, gauge)); break;
    case 3: set_links(w, gauge, links_of(w, new_gauge(w, 0.2))); break;
    case 4: params->kappa = 0.1 + 0.02 * choice; break;
    case 5: params->csw = params->csw > 1.3 ? 0 : 1 + choice; break;
    case 6: params->twist = params->twist != 0 ? 0 : choice; break;
    default: params->boundary[1] = (qcu_boundary){.kind = QCU_BOUNDARY_PHASE, .angle = choice};
    }
}

CASE(clover, nothing_goes_stale_in_random_sequences_of_changes) {
    world *w = open_world(4, 2, 2, 4);
    qcu_gauge *gauge = new_gauge(w, 0.3), *saved = new_gauge(w, 0.3);
    qcu_dirac_params params = {.kappa = 0.1, .csw = 1};
    qcu_dirac *veteran = new_dirac(w, gauge, params);
    qcu_spinor *b = new_noise(w, QCU_F64, QCU_ALL_SITES),
               *x = new_spinor(w, QCU_F64, QCU_ALL_SITES),
               *y = new_spinor(w, QCU_F64, QCU_ALL_SITES);
    const number *choices = random_numbers(40, 7);
    for (int step = 0; step < 40; ++step) {
        change_something(w, gauge, saved, &params, creal(choices[step]));
        OK(w, qcu_dirac_set_params(w->context, veteran, &params));
        qcu_gauge *copy = new_gauge(w, 0);
        OK(w, qcu_gauge_copy(w->context, gauge, copy));
        qcu_dirac *fresh = new_dirac(w, copy, params);
        const qcu_solve_params solve = {.precision = (qcu_storage)(step % QCU_STORAGE_END),
                                        .tolerance = 1e-6};
        const site_vector *in = values_of(w, b);
        if (cimag(choices[step]) > 0)
            cr_assert(same_vector_bits(
                w, applied(w, veteran, QCU_FULL, QCU_PLAIN, QCU_F32, QCU_ALL_SITES, in),
                applied(w, fresh, QCU_FULL, QCU_PLAIN, QCU_F32, QCU_ALL_SITES, in)));
        OK(w, qcu_solve(w->context, veteran, x, b, &solve, NULL));
        OK(w, qcu_solve(w->context, fresh, y, b, &solve, NULL));
        cr_assert(same_vector_bits(w, values_of(w, x), values_of(w, y)), "step %d", step);
    }
}

/* The arrays are the reference's 12 x 12 matrices, with the two blocks on their diagonal. */
CASE(clover, the_diagonal_and_its_inverse_cross_by_parity) {
    use_colours(3);
    world *w = open_world(2, 2, 2, 4);
    qcu_gauge *gauge = new_gauge(w, 0.5);
    const qcu_layout layout = {.site_table = w->global_site,
                               .block_row_stride = 12 * sizeof(number),
                               .row_stride = 78 * sizeof(number),
                               .site_stride = sizeof(site_matrix)};
    const size_t bytes = sizeof(site_matrix) * (size_t)w->lattice.volume;
    for (int k = 0; k < 3; ++k) {
        const qcu_dirac_params params = {.normalisation = k == 1,
                                         .kappa = k == 1 ? 0 : 0.12,
                                         .mass = k == 1 ? 0.2 : 0,
                                         .csw = k < 2 ? 1.4 : 0};
        const reference plain = reference_dirac(&w->lattice, links_of(w, gauge), params, NULL);
        qcu_dirac *dirac = new_dirac(w, gauge, params),
                  *supplied = new_dirac(w, new_gauge(w, 0), params);
        for (int inverse = 0; inverse < 2; ++inverse) {
            site_matrix *found = case_memory(bytes, 1);
            for (qcu_sites sites = QCU_EVEN_SITES; sites <= QCU_ODD_SITES; ++sites)
                OK(w, qcu_dirac_export_diagonal(w->context, dirac, QCU_DIAGONAL + inverse, sites,
                                                found, &layout));
            merge_over_ranks(found, bytes);
            AT_MOST(
                distance(found, inverse ? plain.inverse : plain.diagonal, bytes / sizeof(number)),
                2e-15);
        }
        const qcu_diagonal_array parts[] = {{plain.inverse, QCU_DIAGONAL_INVERSE, NULL},
                                            {plain.diagonal, QCU_DIAGONAL, NULL}};
        const site_vector *in = random_vector(w, 1);
        OK(w, qcu_dirac_import_diagonal(w->context, supplied, parts, &layout));
        FAILS(w,
              qcu_dirac_import_diagonal(
                  w->context, supplied,
                  (qcu_diagonal_array[]){parts[1],
                                         {case_memory(bytes, 1), QCU_DIAGONAL_INVERSE, NULL}},
                  &layout),
              QCU_ERROR_SINGULAR, "odd sites");
        AT_MOST(vector_distance(
                    w, applied(w, supplied, QCU_DIAGONAL, QCU_PLAIN, QCU_F64, QCU_ALL_SITES, in),
                    reference_apply(&plain, QCU_DIAGONAL, QCU_PLAIN, QCU_ALL_SITES, in)),
                5e-15);
    }
    FAILS(w,
          qcu_dirac_export_diagonal(w->context, new_dirac(w, gauge, generic_params()),
                                    QCU_DIAGONAL_INVERSE, QCU_ALL_SITES, case_memory(bytes, 1),
                                    NULL),
          QCU_ERROR_UNSUPPORTED, "twist");
}

CASE(clover, an_exported_inverse_gives_back_the_diagonal) {
    world *w = open_world(2, 2, 2, 4);
    qcu_gauge *gauge = new_gauge(w, 0.5);
    const reference plain = reference_dirac(&w->lattice, links_of(w, gauge), clover_params(), NULL);
    const site_vector *in = random_vector(w, 1);
    qcu_dirac *dirac = new_dirac(w, gauge, plain.params),
              *supplied = new_dirac(w, new_gauge(w, 0), plain.params);
    qcu_diagonal_array parts[2];
    for (int parity = 0; parity < 2; ++parity) {
        void *array = case_memory((size_t)w->local.volume, sizeof(site_matrix));
        OK(w, qcu_dirac_export_diagonal(w->context, dirac, QCU_DIAGONAL_INVERSE,
                                        QCU_EVEN_SITES + parity, array, NULL));
        parts[parity] = (qcu_diagonal_array){array, QCU_DIAGONAL_INVERSE, NULL};
    }
    OK(w, qcu_dirac_import_diagonal(w->context, supplied, parts, NULL));
    AT_MOST(vector_distance(
                w, applied(w, supplied, QCU_DIAGONAL, QCU_PLAIN, QCU_F64, QCU_ALL_SITES, in),
                reference_apply(&plain, QCU_DIAGONAL, QCU_PLAIN, QCU_ALL_SITES, in)),
            5e-15);
}
