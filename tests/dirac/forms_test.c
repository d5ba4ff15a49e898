/* Every form against the plain operator. */
#include "support/world.h"

static void check_form(const world *w, qcu_dirac *dirac, const reference *r, qcu_form form,
                       qcu_mode mode, qcu_sites sites) {
    const site_vector *in = random_vector(w, 1),
                      *expected = reference_apply(r, form, mode, sites, in);
    for (qcu_storage storage = QCU_F64; storage < QCU_STORAGE_END; ++storage) {
        const double error =
            vector_distance(w, applied(w, dirac, form, mode, storage, sites, in), expected);
        cr_assert(error <= rounding(storage), "form %d, mode %d, sites %d, %s: %g", form, mode,
                  sites, qcu_storage_name(storage), error);
    }
}

static void check_all_forms(world *w, qcu_dirac_params params) {
    qcu_gauge *gauge = new_gauge(w, 0.4);
    qcu_dirac *dirac = new_dirac(w, gauge, params);
    const reference r = reference_dirac(&w->lattice, links_of(w, gauge), params, NULL);
    for (qcu_form form = QCU_FULL; form <= QCU_DIAGONAL_INVERSE; ++form)
        for (qcu_mode mode = QCU_PLAIN; mode <= QCU_NORMAL; ++mode)
            for (qcu_sites sites = QCU_ALL_SITES; sites <= QCU_ODD_SITES; ++sites)
                if (form >= QCU_HOP ? sites == (qcu_sites)((form + mode) % 3)
                                    : (form == QCU_FULL) == (sites == QCU_ALL_SITES))
                    check_form(w, dirac, &r, form, mode, sites);
}

CASE(forms, wilson) { check_all_forms(open_small_world(), (qcu_dirac_params){.kappa = 0.14}); }
CASE(forms, clover) { check_all_forms(open_small_world(), clover_params()); }
CASE(forms, every_coefficient_generic) { check_all_forms(open_small_world(), generic_params()); }

CASE(forms, time_factors_by_slice) {
    world *w = open_small_world();
    const int slices = w->lattice.extent[3];
    double *factors = (double *)random_numbers((size_t)slices, 3);
    qcu_dirac_params params = generic_params();
    params.chemical_potential = 0;
    params.time_forward = factors;
    params.time_backward = factors + slices;
    check_all_forms(w, params);

    qcu_dirac *dirac = new_dirac(w, new_gauge(w, 0.4), params);
    const site_vector *in = random_vector(w, 1),
                      *before = applied(w, dirac, QCU_HOP, QCU_PLAIN, QCU_F32, QCU_ALL_SITES, in);
    factors[slices + 1] = NAN;
    AT_MOST(vector_distance(w, applied(w, dirac, QCU_HOP, QCU_PLAIN, QCU_F64, QCU_ALL_SITES, in),
                            before),
            rounding(QCU_F32));
    FAILS(w, qcu_dirac_set_params(w->context, dirac, &params), QCU_ERROR_NOT_FINITE,
          "time_backward[1]");
    params.chemical_potential = 1;
    FAILS(w, qcu_dirac_set_params(w->context, dirac, &params), QCU_ERROR_ARGUMENT,
          "one or the other");
    params.time_forward = NULL;
    FAILS(w, qcu_dirac_set_params(w->context, dirac, &params), QCU_ERROR_ARGUMENT, "together");
}

CASE(forms, mass_normalisation) {
    qcu_dirac_params params = {.normalisation = QCU_MASS_NORMALISATION, .mass = -0.3, .twist = 0.2};
    check_all_forms(open_small_world(), params);
    params.csw = 1.2;
    params.mass = 0;
    check_all_forms(open_small_world(), params);
}

CASE(forms, every_link_form_on_awkward_lattices) {
    const int extents[][4] = {
        {2, 4, 6, 10}, {6, 6, 6, 6}, {2, 2, 2, 2}, {12, 2, 4, 2}, {8, 8, 4, 4}};

    for (int i = 0; i < COUNT(extents); ++i) {
        world *w = open_world(extents[i][0], extents[i][1], extents[i][2], extents[i][3]);
        qcu_gauge *gauge = new_gauge(w, 0.4);
        qcu_dirac_params params = i % 2 ? generic_params() : clover_params();
        const reference r = reference_dirac(&w->lattice, links_of(w, gauge), params, NULL);
        for (int k = 0; k < 3; ++k) {
            params.link_reals = link_form(k);
            check_form(w, new_dirac(w, gauge, params), &r, QCU_FULL, (qcu_mode)(k % 2),
                       QCU_ALL_SITES);
        }
    }
}

CASE(forms, bad_parameters_are_named_and_change_nothing) {
    world *w = open_small_world();
    qcu_dirac *dirac = new_dirac(w, new_gauge(w, 0.4), clover_params());
    const site_vector *in = random_vector(w, 1),
                      *before = applied(w, dirac, QCU_FULL, QCU_PLAIN, QCU_F64, QCU_ALL_SITES, in);
    const struct {
        qcu_dirac_params params;
        const char *words;
    } rows[] = {{{.csw = 1}, "kappa is not set"},
                {{.kappa = NAN}, "kappa is nan"},
                {{.kappa = 0.1, .csw = INFINITY}, "csw is inf"},
                {{.mass = 0.1}, "mass is set"},
                {{.kappa = 0.1, .normalisation = QCU_MASS_NORMALISATION}, "kappa is set"},
                {{.kappa = 0.1, .csw_temporal = 1}, "use_csw_temporal"},
                {{.kappa = 0.1, .link_reals = 9}, "link_reals is 9"},
                {{.kappa = 0.1, .boundary[1].angle = 1}, "boundary[1] has an angle"},
                {{.kappa = 0.1, .boundary[2].origin = -1}, "boundary[2].origin"},
                {{.kappa = 0.1, .hop_factor[3] = NAN}, "hop_factor[3]"}};
    for (int i = 0; i < COUNT(rows); ++i) {
        const qcu_status status = qcu_dirac_set_params(w->context, dirac, &rows[i].params);
        FAILS(w, status, status == QCU_ERROR_NOT_FINITE ? status : QCU_ERROR_ARGUMENT,
              rows[i].words);
    }
    cr_assert(same_vector_bits(
        w, applied(w, dirac, QCU_FULL, QCU_PLAIN, QCU_F64, QCU_ALL_SITES, in), before));
}

CASE(forms, unfit_fields_are_refused) {
    world *w = open_small_world();
    qcu_dirac *dirac = new_dirac(w, new_gauge(w, 0.4), clover_params());
    qcu_spinor *all = new_noise(w, QCU_F64, QCU_ALL_SITES),
               *even = new_noise(w, QCU_F64, QCU_EVEN_SITES);
    qcu_context *c = w->context;
    FAILS(w, qcu_dirac_apply(c, dirac, QCU_FULL, QCU_PLAIN, even, even), QCU_ERROR_MISMATCH,
          "all sites");
    FAILS(w, qcu_dirac_apply(c, dirac, QCU_SCHUR_SYMMETRIC, QCU_PLAIN, all, all),
          QCU_ERROR_MISMATCH, "one parity");
    FAILS(w,
          qcu_dirac_apply(c, dirac, QCU_HOP, QCU_PLAIN, qcu_spinor_part(all, QCU_EVEN_SITES), even),
          QCU_ERROR_MISMATCH, "result is on the odd sites");
    FAILS(
        w,
        qcu_dirac_apply(c, dirac, QCU_FULL, QCU_PLAIN, new_spinor(w, QCU_F32, QCU_ALL_SITES), all),
        QCU_ERROR_MISMATCH, "out is f32");
    FAILS(w, qcu_dirac_apply(c, dirac, QCU_HOP, QCU_PLAIN, all, all), QCU_ERROR_ARGUMENT,
          "overlap");
    const qcu_usage before = qcu_context_usage(c);
    OK(w, qcu_dirac_apply(c, dirac, QCU_HOP, QCU_PLAIN, qcu_spinor_part(all, QCU_ODD_SITES),
                          qcu_spinor_part(all, QCU_EVEN_SITES)));
    cr_assert(qcu_context_usage(c).flops - before.flops ==
              (case_colours() == 2 ? 312.0 : 660.0) * w->local.volume);
}
