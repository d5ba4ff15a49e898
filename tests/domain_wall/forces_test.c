/* Forces, terms and trajectories of domain-wall quarks. */
#include "plain.h"

typedef struct bilinear {
    qcu_domain_wall_params params;
    qcu_form form;
    qcu_sites sites;
    const site_vector *y, *x; /* without y, the action is -|F x|^2 */
} bilinear;

static double bilinear_action(const world *w, const matrix *links, void *state) {
    const bilinear *b = state;
    const plain_walls plain = plain_walls_of(w, links, b->params);
    const site_vector *image = plain_walls_apply(&plain, b->form, QCU_PLAIN, b->sites, b->x);
    return (b->y ? 2 : -1) * creal(slices_inner(w, b->params.ls, b->y ? b->y : image, image));
}

CASE(wall_forces, every_form_has_the_slope_of_the_plain_operator) {
    world *w = open_world(2, 2, 4, 4);
    qcu_gauge *gauge = new_gauge(w, 0.5);
    const qcu_domain_wall_params params = {
        0.2, 1.5, 6, 1.4, 0.5, {1, 0.8, 1, 1}, {{0.8, QCU_BOUNDARY_PHASE, 0}}};
    for (qcu_form form = QCU_FULL; form < QCU_HOP; ++form) {
        const bilinear b = {params, form, (qcu_sites)form,
                            form == QCU_SCHUR_ASYMMETRIC ? NULL : random_slices(w, 6, 1),
                            random_slices(w, 6, 2)};
        qcu_dirac *dirac = new_domain_wall(w, gauge, params);
        qcu_algebra *force = new_algebra(w, QCU_F64);
        const qcu_field *x = slices_from(w, 6, QCU_F64, b.sites, b.x);
        OK(w, b.y ? qcu_dirac_force(w->context, dirac, form,
                                    slices_from(w, 6, QCU_F64, b.sites, b.y), x, 1, force)
                  : qcu_two_flavour_force(w->context, dirac, form, true, x, 1, force));
        AT_MOST(force_error(w, links_of(w, gauge), force, bilinear_action, (void *)&b), 1e-7);
    }
}

static qcu_dirac *quark_of_mass(const world *w, qcu_gauge *gauge, double mass) {
    return new_domain_wall(
        w, gauge, (qcu_domain_wall_params){.mass = mass, .m5 = 1.4, .ls = 4, .b = 1.5, .c = 0.5});
}

CASE(wall_forces, each_term_has_its_noise_as_action_and_its_slope_as_force) {
    world *w = open_world(4, 2, 2, 2);
    qcu_gauge *gauge = new_gauge(w, 0.4);
    const matrix *links = links_of(w, gauge);
    qcu_dirac *quark = quark_of_mass(w, gauge, 0.1);
    qcu_term *const terms[] = {
        new_quark_term(w, (qcu_quark_term_params){quark, .force_tolerance = 1e-11}),
        new_quark_term(w, (qcu_quark_term_params){quark, quark_of_mass(w, gauge, 0.4), true,
                                                  .force_tolerance = 1e-11}),
        new_rational_term(
            w, (qcu_rational_term_params){quark, .force_error = 1e-10, .force_tolerance = 1e-11})};
    for (int k = 0; k < COUNT(terms); ++k) {
        qcu_field *eta = new_slices(w, 4, QCU_F64, k == 1 ? QCU_ALL_SITES : QCU_EVEN_SITES, 1);
        qcu_algebra *force = new_algebra(w, QCU_F64);
        qcu_random same = w->random;
        double norm = 0;
        set_links(w, gauge, links);
        OK(w, qcu_source_noise(w->context, eta, QCU_NOISE_GAUSSIAN, &same));
        OK(w, qcu_norm2(w->context, eta, &norm));
        OK(w, qcu_term_refresh(w->context, terms[k], &w->random));
        AT_MOST(fabs(energy_of_term(w, terms[k]) / norm - 1), 4e-10);
        if (k == 2)
            OK(w, qcu_term_force(w->context, low_poles_of(w, terms[k], 1), 1, force));
        OK(w, qcu_term_force(w->context, terms[k], 1, force));
        AT_MOST(force_error(w, links, force, term_energy, &(term_on_links){terms[k], gauge}), 1e-7);
    }
}

CASE(wall_dynamics, two_plus_one_flavours_keep_the_mean_of_exp_minus_dh_at_one) {
    enum { WARM_UP = 5, COUNTED = 60 };
    world *w = open_world(2, 2, 2, 2);
    qcu_gauge *gauge = new_gauge(w, 0.4);
    qcu_dirac *middle = quark_of_mass(w, gauge, 0.5);
    const qcu_dynamics dynamics = {
        .length = 0.7,
        .levels = {{QCU_OMF2,
                    2,
                    {new_quark_term(w, (qcu_quark_term_params){quark_of_mass(w, gauge, 0.2), middle,
                                                               .force_tolerance = 1e-7}),
                     new_quark_term(w, (qcu_quark_term_params){middle, .force_tolerance = 1e-7}),
                     new_rational_term(w, (qcu_rational_term_params){middle, .error = 1e-6,
                                                                     .force_error = 1e-3,
                                                                     .force_tolerance = 1e-4,
                                                                     .energy_tolerance = 1e-7})}},
                   {QCU_OMF2, 2, {new_gauge_term(w, gauge, (qcu_gauge_action){.beta = 5.6})}}}};
    double mean = 0, squares = 0;
    for (int n = -WARM_UP; n < COUNTED; ++n) {
        qcu_trajectory_result result;
        OK(w, qcu_trajectory(w->context, gauge, &dynamics, &w->random, &result));
        mean += n < 0 ? 0 : exp(-result.energy_change) / COUNTED;
        squares += n < 0 ? 0 : exp(-2 * result.energy_change) / COUNTED;
    }
    const double error = sqrt((squares - mean * mean) / COUNTED);
    cr_assert(fabs(mean - 1) < 3 * error && error < 0.05, "%g +- %g", mean, error);
}
