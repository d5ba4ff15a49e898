/* The twisted doublet's term, and the reweighting of a twist. */
#include "probe.h"

#include "measure/fields.h"
#include "support/bounded.h"

static qcu_term *new_doublet(const world *w, qcu_dirac *quark, double mubar, double epsbar) {
    return new_rational_term(
        w, (qcu_rational_term_params){quark, .force_error = 1e-10, .force_tolerance = 1e-11,
                                      .doublet = true, .mubar = mubar, .epsbar = epsbar});
}

CASE(doublets, the_force_is_the_slope_with_every_boundary_and_clover_term) {
    for (int k = 0; k < 5; ++k) {
        world *w = open_bounded(generic_boundary((qcu_time_kind)(k % 4)), 4, 2, 2, 4);
        qcu_gauge *gauge = new_gauge(w, 0.5);
        qcu_dirac *quark = new_dirac(w, gauge,
                                     (qcu_dirac_params){.kappa = 0.11,
                                                        .csw = k ? 1.3 : 0,
                                                        .chemical_potential = k == 4 ? 0.1 : 0,
                                                        .clover = (qcu_clover_kind)(k == 2)});
        qcu_term *term = new_doublet(w, quark, k == 1 ? 0.3 : 0.2, k == 3 ? 0.4 : 0.2),
                 *low = low_poles_of(w, term, k == 4 ? 1e9 : 0.5);
        qcu_algebra *force = new_algebra(w, QCU_F64);
        OK(w, qcu_term_refresh(w->context, term, &w->random));
        OK(w, qcu_term_force(w->context, term, 1, force));
        OK(w, qcu_term_force(w->context, low, 1, force));
        AT_MOST(
            force_error(w, links_of(w, gauge), force, term_energy, &(term_on_links){term, gauge}),
            1e-7);
    }
}

/* Without a clover term the determinant on the odd sites is a number to each. */
CASE(doublets, a_fresh_pseudofermion_has_the_action_of_its_noise) {
    world *w = open_world(4, 2, 2, 4);
    qcu_term *term = new_doublet(
        w, new_dirac(w, new_gauge(w, 0.5), (qcu_dirac_params){.kappa = 0.125}), 0.4, 0.8);
    qcu_field *eta = qcu_field_part(new_shaped_field(w, 8 * case_colours(), 2, 1), QCU_EVEN_SITES);
    qcu_random same = w->random;
    double norm = 0;
    OK(w, qcu_source_noise(w->context, eta, QCU_NOISE_GAUSSIAN, &same));
    OK(w, qcu_norm2(w->context, eta, &norm));
    OK(w, qcu_term_refresh(w->context, term, &w->random));
    AT_MOST(fabs((energy_of_term(w, term) +
                  2 * case_colours() * w->lattice.volume * log(1 + 0.01 - 0.04)) /
                     norm -
                 1),
            2e-10);
}

/* The energy with `size` times the same numbers in each flavour. */
static double energy_at(const world *w, qcu_term *term, const site_vector *v, double size) {
    qcu_field *phi = qcu_term_pseudofermion(term);
    const int reals = 8 * case_colours(), copies = qcu_field_describe(phi).shape.copies;
    qcu_field *whole = new_shaped_field(w, reals, copies, 1);
    site_vector *both = case_memory(2 * (size_t)w->lattice.volume, sizeof *both);
    for (int n = 0; n < 2 * w->lattice.volume; ++n)
        both[n] = v[n % w->lattice.volume];
    OK(w, qcu_field_import(w->context, whole, both,
                           &(qcu_layout){.site_table = w->global_site,
                                         .site_stride = sizeof *v,
                                         .row_stride = (ptrdiff_t)sizeof *v * w->lattice.volume}));
    OK(w, qcu_copy(w->context, qcu_field_part(whole, QCU_EVEN_SITES), phi));
    OK(w, qcu_ax(w->context, size, phi));
    return energy_of_term(w, term);
}

static double single_energy(const world *w, qcu_gauge *gauge, qcu_dirac_params params,
                            const site_vector *v, double size) {
    return energy_at(
        w, new_rational_term(w, (qcu_rational_term_params){.quark = new_dirac(w, gauge, params)}),
        v, size);
}

CASE(doublets, with_one_mass_alone_they_are_two_single_flavours) {
    world *w = open_world(4, 2, 2, 4);
    qcu_gauge *gauge = new_gauge(w, 0.5);
    const site_vector *v = random_vector(w, 1);
    const qcu_dirac_params plain = {
        .mass = 0.3, .csw = 1.2, .normalisation = QCU_MASS_NORMALISATION};
    qcu_dirac *quark = new_dirac(w, gauge, plain);
    double twisted = 0, shifted = 0;
    for (int sign = -1; sign <= 1; sign += 2) {
        qcu_dirac_params params[2] = {plain, plain};
        params[0].twist = 0.25 * sign;
        params[1].mass += 0.25 * sign;
        twisted += single_energy(w, gauge, params[0], v, 1);
        shifted += single_energy(w, gauge, params[1], v, sign < 0 ? sqrt(2) : 0);
    }
    AT_MOST(fabs(energy_at(w, new_doublet(w, quark, 0.25, 0), v, 1) - twisted), 1e-6);
    AT_MOST(fabs(energy_at(w, new_doublet(w, quark, 0, 0.25), v, 1) - shifted), 1e-6);
}

CASE(doublets, what_has_no_meaning_is_refused) {
    world *w = open_world(2, 2, 2, 2);
    qcu_gauge *gauge = new_gauge(w, 0.3);
    qcu_dirac *twisted = new_dirac(w, gauge, (qcu_dirac_params){.kappa = 0.1, .twist = 0.1});
    qcu_term *term = NULL;
    FAILS(w,
          qcu_rational_term_create(w->context,
                                   &(qcu_rational_term_params){twisted, .doublet = true}, &term),
          QCU_ERROR_ARGUMENT, "no twist");
    FAILS(w,
          qcu_rational_term_create(w->context, &(qcu_rational_term_params){twisted, .mubar = 1},
                                   &term),
          QCU_ERROR_ARGUMENT, "need doublet");
    for (int csw = 0; csw < 2; ++csw) {
        qcu_dirac *quark = new_dirac(w, gauge, (qcu_dirac_params){.kappa = 0.1, .csw = csw});
        FAILS(w, qcu_term_refresh(w->context, new_doublet(w, quark, 0, 5.1), &w->random),
              QCU_ERROR_SINGULAR, "epsbar is 5.1");
        FAILS(w, qcu_twist_reweighting(w->context, quark, NULL, &w->random, &(qcu_estimate){0}),
              QCU_ERROR_ARGUMENT, "must have a twist");
    }
}

CASE(determinants, pseudofermions_estimate_the_doublets) {
    world *w = open_world(2, 2, 2, 2);
    qcu_gauge *gauge = new_gauge(w, 0.4);
    const qcu_dirac_params params = {.kappa = 0.11, .csw = 1.2};
    const double masses[2][2] = {{0.5, 0.6}, {0.65, 0.55}};
    qcu_term *terms[2];
    double logs[2];
    for (int i = 0; i < 2; ++i) {
        terms[i] = new_rational_term(
            w, (qcu_rational_term_params){new_dirac(w, gauge, params), .error = 1e-5,
                                          .energy_tolerance = 1e-5, .doublet = true,
                                          .mubar = masses[i][0], .epsbar = masses[i][1]});
        logs[i] = dense_log_det(w, links_of(w, gauge), params, 2, masses[i][0], masses[i][1]);
    }
    check_weight_ratio(w, terms, logs[1] - logs[0]);
}

CASE(determinants, reweighting_estimates_the_exact_ratio_and_leaves_the_operator) {
    world *w = open_world(2, 2, 2, 2);
    qcu_gauge *gauge = new_gauge(w, 0.4);
    const qcu_dirac_params params = {.kappa = 0.12, .csw = 1, .twist = 0.4};
    qcu_dirac *dirac = new_dirac(w, gauge, params);
    for (int k = 0; k < 2; ++k) {
        qcu_dirac_params wanted = params;
        qcu_estimate found;
        wanted.twist *= 1.5 * k;
        OK(w, qcu_twist_reweighting(w->context, dirac,
                                    &(qcu_reweighting_params){1.5 * k, .factors = 3 * k},
                                    &w->random, &found));
        const double exact = 2 * (dense_log_det(w, links_of(w, gauge), wanted, 1, 0, 0) -
                                  dense_log_det(w, links_of(w, gauge), params, 1, 0, 0));
        cr_assert(fabs(found.mean - exact) < 3 * found.error && 20 * found.error < fabs(exact),
                  "%g +- %g, not %g", found.mean, found.error, exact);
    }
}
