/* The forms and solves of domain-wall quarks, against their definition. */
#include "plain.h"

#include "support/bounded.h"

static const qcu_domain_wall_params moebius = {.mass = 0.1, .m5 = 1.6, .ls = 4, .b = 1.5, .c = 0.5};

CASE(wall_forms, every_form_in_every_storage_is_the_plain_one) {
    const qcu_domain_wall_params rows[] = {
        {0.3,
         1.3,
         6,
         1.7,
         0.6,
         {0.8, 1, 1.1, 1},
         {{0.7, QCU_BOUNDARY_PHASE, 1}, {0, QCU_BOUNDARY_OPEN, 0}}},
        {.mass = 1, .m5 = 1.8, .ls = 2, .b = 1}};
    world *w = open_world(4, 2, 2, 6);
    qcu_gauge *gauge = new_gauge(w, 0.6);
    for (int k = 0; k < COUNT(rows); ++k) {
        const int ls = rows[k].ls;
        qcu_dirac *dirac = new_domain_wall(w, gauge, rows[k]);
        const plain_walls plain = plain_walls_of(w, links_of(w, gauge), rows[k]);
        const site_vector *in = random_slices(w, ls, 1);
        for (int n = 0; n < 18; ++n) {
            const qcu_form form = (qcu_form)(n / 3);
            const qcu_mode mode = (qcu_mode)(n % 3);
            const qcu_sites sites = form == QCU_FULL || (k && form >= QCU_HOP)
                                        ? QCU_ALL_SITES
                                        : (qcu_sites)(1 + (n + k) % 2);
            const void *mark = case_mark();
            const site_vector *expected = plain_walls_apply(&plain, form, mode, sites, in);
            for (qcu_storage storage = QCU_F64; storage < QCU_STORAGE_END; ++storage)
                AT_MOST(slices_distance(w, ls,
                                        walls_applied(w, dirac, form, mode, storage, sites, in),
                                        expected),
                        (mode == QCU_NORMAL ? 2 : 1) * rounding(storage));
            case_release_to(mark);
        }
    }
}

CASE(wall_forms, any_number_of_slices_and_links_outside_the_group_are_served) {
    world *w = open_world(2, 6, 2, 6);
    qcu_gauge *gauge = new_gauge(w, 0.6);
    matrix *links = links_of(w, gauge);
    for (int ls = 10; ls <= QCU_MAX_LS; ls += ls < 26 ? 16 : 22) {
        qcu_domain_wall_params params = moebius;
        params.ls = ls;
        links[7] = plus(links[7], ls == 26 ? 0.3 : 0, links[3]);
        set_links(w, gauge, links);
        const void *mark = case_mark();
        const plain_walls plain = plain_walls_of(w, links, params);
        const site_vector *in = random_slices(w, ls, 2),
                          *expected = plain_walls_apply(&plain, QCU_SCHUR_ASYMMETRIC, QCU_PLAIN,
                                                        QCU_EVEN_SITES, in);
        for (qcu_storage storage = QCU_F64; storage < QCU_STORAGE_END; ++storage)
            AT_MOST(slices_distance(w, ls,
                                    walls_applied(w, new_domain_wall(w, gauge, params),
                                                  QCU_SCHUR_ASYMMETRIC, QCU_PLAIN, storage,
                                                  QCU_EVEN_SITES, in),
                                    expected),
                    rounding(storage));
        case_release_to(mark);
    }
}

CASE(wall_forms, the_presets_are_grids_and_qudas_orders) {
    const world *w = open_world(4, 2, 2, 4);
    const int ls = 4, numbers = 4 * case_colours(), volume = w->local.volume;
    const site_vector *values = random_slices(w, ls, 3);
    qcu_field *field = slices_from(w, ls, QCU_F64, QCU_ALL_SITES, values);
    float complex *array = case_memory((size_t)ls * (size_t)(volume * numbers), sizeof *array);
    for (int k = 0; k < 3; ++k) {
        const qcu_field *part = qcu_field_part(field, k == 2 ? QCU_ODD_SITES : QCU_ALL_SITES);
        const qcu_layout layout =
            qcu_domain_wall_layout(part, k ? QCU_QUDA_SLICES : QCU_GRID_SLICES, QCU_F32);
        OK(w, qcu_field_export(w->context, part, array, &layout));
        for (int n = 0; n < volume * ls * numbers; ++n) {
            const int i = n % numbers, s = n / numbers % ls, site = n / numbers / ls,
                      odd = is_among(&w->local, site, QCU_ODD_SITES);
            const int place =
                k == 0 ? n / numbers : ((k == 1) * odd * ls + s) * volume / 2 + site / 2;
            if (k < 2 || odd)
                cr_assert(array[place * numbers + i] ==
                          (float complex)values[s * w->lattice.volume + w->global_site[site]]
                              .e[i / case_colours()][i % case_colours()]);
        }
    }
    const qcu_layout unknown = qcu_domain_wall_layout(field, (qcu_slice_order)2, QCU_F64);
    FAILS(w, qcu_field_export(w->context, field, array, &unknown), QCU_ERROR_ARGUMENT,
          "axis_order");
}

CASE(wall_forms, singular_parameters_and_calls_without_meaning_are_refused) {
    world *w = open_world(2, 2, 2, 4);
    qcu_gauge *gauge = new_gauge(w, 0.3);
    const struct {
        qcu_domain_wall_params params;
        const char *words;
    } rows[] = {{{.mass = 0.1}, "ls is 0"},
                {{.ls = 7}, "ls is 7"},
                {{.ls = 50}, "ls is 50"},
                {{.ls = 4, .mass = -0.1}, "mass is -0.1"},
                {{.ls = 4, .m5 = -1.8}, "QUDA's has the other sign"},
                {{.ls = 4, .m5 = 5}, "m5 is 5"},
                {{.ls = 4, .b = 1, .c = -1}, "may be singular"},
                {{.ls = 4, .c = 0.5}, "b is 0"},
                {{.ls = 4, .hop_factor = {0.1, 0.1, 0.1, 1}}, "must exceed m5"}};
    qcu_dirac *dirac = NULL;
    for (int i = 0; i < COUNT(rows); ++i)
        FAILS(w, qcu_domain_wall_create(w->context, gauge, &rows[i].params, &dirac),
              QCU_ERROR_ARGUMENT, rows[i].words);
    dirac = new_domain_wall(w, gauge, moebius);
    qcu_spinor *x = new_spinor(w, QCU_F64, QCU_ALL_SITES),
               *b = new_noise(w, QCU_F64, QCU_ALL_SITES);
    qcu_term *term = NULL;
    double midpoint[64];
    FAILS(w, qcu_dirac_apply(w->context, dirac, QCU_FULL, QCU_PLAIN, x, b), QCU_ERROR_MISMATCH,
          "these domain-wall quarks have 4");
    FAILS(w, qcu_solve(w->context, dirac, x, b, &(qcu_solve_params){.mode = QCU_ADJOINT}, NULL),
          QCU_ERROR_ARGUMENT, "physical spinors");
    FAILS(w, qcu_solve(w->context, dirac, x, b, &(qcu_solve_params){.method = QCU_MULTIGRID}, NULL),
          QCU_ERROR_UNSUPPORTED, "Wilson quarks");
    FAILS(w, qcu_solve(w->context, dirac, x, b, &(qcu_solve_params){.max_iterations = 3}, NULL),
          QCU_ERROR_MAX_ITERATIONS, "");
    FAILS(w, qcu_dirac_log_det(w->context, dirac, QCU_ALL_SITES, &(qcu_complex_f64){0}),
          QCU_ERROR_UNSUPPORTED, "for domain-wall ones");
    FAILS(w,
          qcu_domain_wall_solve(w->context, new_dirac(w, gauge, clover_params()), x, b, NULL, NULL,
                                midpoint),
          QCU_ERROR_MISMATCH, "for domain-wall quarks");
    FAILS(w,
          qcu_quark_term_create(
              w->context,
              &(qcu_quark_term_params){
                  dirac, .heavy = new_domain_wall(w, gauge, (qcu_domain_wall_params){.ls = 6})},
              &term),
          QCU_ERROR_MISMATCH, "different kinds");
    w = open_bounded((qcu_time_boundary){.kind = QCU_TIME_OPEN}, 2, 2, 2, 4);
    FAILS(w, qcu_domain_wall_create(w->context, new_gauge(w, 0), &moebius, &dirac),
          QCU_ERROR_UNSUPPORTED, "no open");
}

static qcu_solve_result check_solve(world *w, qcu_dirac *dirac, const plain_walls *plain,
                                    qcu_sites sites, int columns, qcu_solve_params params) {
    const int ls = plain->params.ls;
    qcu_field *x = new_slices(w, ls, QCU_F64, sites, columns),
              *b = new_slices(w, ls, QCU_F64, sites, columns);
    qcu_solve_result results[4];
    OK(w, qcu_source_noise(w->context, b, QCU_NOISE_GAUSSIAN, &w->random));
    OK(w, qcu_solve(w->context, dirac, x, b, &params, results));
    for (int i = 0; i < columns; ++i)
        AT_MOST(slices_distance(w, ls,
                                plain_walls_apply(plain, params.form, params.mode, sites,
                                                  slice_values(w, qcu_field_column(x, i))),
                                slice_values(w, qcu_field_column(b, i))),
                1e-10);
    return results[0];
}

CASE(wall_solves, every_system_converges_to_its_five_dimensional_residual) {
    world *w = open_world(4, 2, 2, 4);
    qcu_gauge *gauge = new_gauge(w, 0.4);
    for (int ls = 4; ls <= 14; ls += 10) {
        qcu_domain_wall_params params = moebius;
        params.ls = ls;
        qcu_dirac *dirac = new_domain_wall(w, gauge, params);
        const plain_walls plain = plain_walls_of(w, links_of(w, gauge), params);
        cr_assert_eq(
            check_solve(w, dirac, &plain, QCU_ALL_SITES, ls == 4 ? 4 : 1, (qcu_solve_params){0})
                .method,
            QCU_CG);
        check_solve(w, dirac, &plain, QCU_ALL_SITES, 1,
                    (qcu_solve_params){.mode = QCU_ADJOINT, .precision = QCU_I16});
        check_solve(w, dirac, &plain, QCU_ODD_SITES, 2,
                    (qcu_solve_params){.form = QCU_SCHUR_SYMMETRIC, .mode = QCU_NORMAL});
        check_solve(w, dirac, &plain, QCU_ALL_SITES, 1, (qcu_solve_params){.mode = QCU_NORMAL});
    }
}

/* CG from a guess, here zero, iterates on M^ as it stands. */
CASE(wall_solves, the_scaled_complement_serves_every_mode_and_saves_iterations) {
    world *w = open_world(4, 2, 2, 4);
    qcu_gauge *gauge = new_gauge(w, 0.4);
    const double b_and_c[][2] = {{2.5, 1.5}, {10, 9}, {1, 1}};
    for (int k = 0; k < COUNT(b_and_c); ++k) {
        const qcu_domain_wall_params params = {
            .mass = 0.1, .m5 = 1.6, .ls = 6, .b = b_and_c[k][0], .c = b_and_c[k][1]};
        qcu_dirac *dirac = new_domain_wall(w, gauge, params);
        const plain_walls plain = plain_walls_of(w, links_of(w, gauge), params);
        for (qcu_mode mode = QCU_PLAIN; mode <= QCU_NORMAL; ++mode) {
            int iterations[2];
            for (int as_it_stands = 0; as_it_stands < 2; ++as_it_stands)
                iterations[as_it_stands] =
                    check_solve(w, dirac, &plain, (qcu_sites)(1 + k % 2), 1,
                                (qcu_solve_params){.form = QCU_SCHUR_ASYMMETRIC,
                                                   .mode = mode,
                                                   .method = QCU_CG,
                                                   .precision = (qcu_storage)(1 + (k + mode) % 3),
                                                   .use_guess = as_it_stands})
                        .iterations;
            AT_MOST(iterations[0], (k == 2 ? 1.1 : 0.8) * iterations[1]);
        }
    }
}

CASE(wall_solves, low_modes_deflate_the_whole_system_and_a_physical_one) {
    world *w = open_world(4, 2, 2, 4);
    qcu_gauge *gauge = new_gauge(w, 0.4);
    qcu_dirac *dirac = new_domain_wall(w, gauge, moebius);
    const plain_walls plain = plain_walls_of(w, links_of(w, gauge), moebius);
    qcu_field *vectors = new_slices(w, 4, QCU_F64, QCU_EVEN_SITES, 6);
    double values[6];
    OK(w, qcu_normal_eigenpairs(w->context, dirac, QCU_SCHUR_ASYMMETRIC, vectors, NULL, values,
                                NULL, NULL));
    const site_vector *last = slice_values(w, qcu_field_column(vectors, 5));
    AT_MOST(slices_distance(
                w, 4,
                plain_walls_apply(&plain, QCU_SCHUR_ASYMMETRIC, QCU_NORMAL, QCU_EVEN_SITES, last),
                wilson_on_slices(&plain, values[5], 0, last)),
            1e-10 / values[5]);
    const qcu_deflation deflation = {vectors, values, dirac, QCU_SCHUR_ASYMMETRIC, NULL};
    const qcu_operator preconditioner = qcu_even_odd_deflation(&deflation);
    const qcu_solve_params deflated = {.preconditioner = &preconditioner};
    AT_MOST(check_solve(w, dirac, &plain, QCU_ALL_SITES, 1, deflated).iterations, 8);
    qcu_spinor *b = new_noise(w, QCU_F64, QCU_ALL_SITES), *x[2];
    for (int i = 0; i < 2; ++i)
        OK(w, qcu_solve(w->context, dirac, x[i] = new_spinor(w, QCU_F64, QCU_ALL_SITES), b,
                        i ? &deflated : NULL, NULL));
    AT_MOST(vector_distance(w, values_of(w, x[0]), values_of(w, x[1])), 1e-8);
}
