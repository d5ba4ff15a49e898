/* Forces, rooted terms and trajectories of staggered quarks. */
#include "plain.h"

typedef struct bilinear {
    qcu_staggered_params params;
    qcu_form form;
    qcu_sites sites;
    const site_vector *y, *x; /* without y, the action is -|F x|^2 */
} bilinear;

static double bilinear_action(const world *w, const matrix *links, void *state) {
    const bilinear *b = state;
    const plain_staggered plain = plain_staggered_of(w, links, b->params);
    const site_vector *image = plain_staggered_apply(&plain, b->form, QCU_PLAIN, b->sites, b->x);
    return b->y ? 2 * creal(inner(&w->lattice, b->y, image))
                : -creal(inner(&w->lattice, image, image));
}

CASE(staggered_forces, every_form_has_the_slope_of_the_plain_operator) {
    world *w = open_world(2, 2, 4, 4);
    qcu_gauge *gauge = new_gauge(w, 0.5);
    const bilinear rows[] = {
        {{0.3, .epsilon = -0.2, .boundary[2] = {0.8, QCU_BOUNDARY_PHASE, 0}},
         QCU_FULL,
         QCU_ALL_SITES,
         random_vector(w, 1),
         NULL},
        {{0.2, .phases = QCU_MILC_PHASES}, QCU_FULL, QCU_ODD_SITES, NULL, NULL},
        {{.mass = 0.2, QCU_PLAIN_STAGGERED}, QCU_FULL, QCU_ALL_SITES, NULL, NULL},
        {{.mass = 0.4, QCU_PLAIN_STAGGERED},
         QCU_SCHUR_SYMMETRIC,
         QCU_ODD_SITES,
         random_vector(w, 2),
         NULL},
        {{.mass = 0.4, QCU_PLAIN_STAGGERED}, QCU_SCHUR_ASYMMETRIC, QCU_EVEN_SITES, NULL, NULL}};
    for (int i = 0; i < COUNT(rows); ++i) {
        bilinear b = rows[i];
        qcu_dirac *dirac = new_staggered(w, gauge, b.params);
        qcu_algebra *force = new_algebra(w, QCU_F64);
        qcu_field *x = vectors_from(w, i == 2 ? QCU_F32 : QCU_F64, b.sites, random_vector(w, 3));
        b.x = vector_values(w, x);
        OK(w, b.y ? qcu_dirac_force(w->context, dirac, b.form,
                                    vectors_from(w, QCU_F64, b.sites, b.y), x, 1, force)
                  : qcu_two_flavour_force(w->context, dirac, b.form, true, x, 1, force));
        AT_MOST(force_error(w, links_of(w, gauge), force, bilinear_action, &b), 1e-7);
    }
}

static qcu_term *new_rooted_term(const world *w, qcu_gauge *gauge, double flavours,
                                 qcu_staggered_params params) {
    return new_rational_term(
        w, (qcu_rational_term_params){new_staggered(w, gauge, params), .flavours = flavours});
}

CASE(staggered_forces, rooted_terms_have_their_noise_as_action_and_its_slope_as_force) {
    world *w = open_world(4, 2, 2, 4);
    qcu_gauge *gauge = new_gauge(w, 0.5);
    const matrix *links = links_of(w, gauge);
    for (int flavours = 1; flavours <= 4; ++flavours) {
        const qcu_staggered_params params = {.mass = 0.1 * flavours,
                                             (qcu_staggered_action)(flavours == 2),
                                             flavours == 3 ? -0.1 : 0};
        qcu_term *term = new_rational_term(
            w, (qcu_rational_term_params){new_staggered(w, gauge, params), flavours,
                                          .force_error = 1e-10, .force_tolerance = 1e-11});
        qcu_field *eta = new_vectors(w, QCU_F64, QCU_EVEN_SITES, 1);
        qcu_algebra *force = new_algebra(w, QCU_F64);
        qcu_random same = w->random;
        double norm = 0;
        set_links(w, gauge, links);
        OK(w, qcu_source_noise(w->context, eta, QCU_NOISE_GAUSSIAN, &same));
        OK(w, qcu_norm2(w->context, eta, &norm));
        OK(w, qcu_term_refresh(w->context, term, &w->random));
        AT_MOST(fabs(energy_of_term(w, term) / norm - 1), 2e-10);
        OK(w, qcu_term_force(w->context, low_poles_of(w, term, 0.2), 1, force));
        OK(w, qcu_term_force(w->context, term, 1, force));
        AT_MOST(force_error(w, links, force, term_energy, &(term_on_links){term, gauge}), 1e-7);
    }
}

CASE(staggered_forces, poles_of_several_epsilons_add_up_in_one_pass) {
    world *w = open_world(2, 4, 2, 4);
    qcu_gauge *gauge = new_gauge(w, 0.5);
    const double residues[4] = {0.3, -1, 2, 0.7};
    qcu_staggered_poles actions[3];
    qcu_algebra *together = new_algebra(w, QCU_F64), *apart = new_algebra(w, QCU_F64);
    for (int i = 0; i < 3; ++i) {
        qcu_field *x = vectors_from(w, QCU_F64, i ? QCU_EVEN_SITES : QCU_ODD_SITES,
                                    random_vector(w, (unsigned)i));
        actions[i] = (qcu_staggered_poles){
            new_staggered(w, gauge,
                          (qcu_staggered_params){
                              .mass = 0.1, (qcu_staggered_action)(i == 2), i == 1 ? -0.3 : 0}),
            x, residues};
        for (int j = 0; j < 4; ++j)
            OK(w, qcu_two_flavour_force(w->context, actions[i].dirac, QCU_FULL, false,
                                        qcu_field_column(x, j), 0.5 * 4 * residues[j], apart));
    }
    OK(w, qcu_staggered_force(w->context, 3, actions, 0.5, together));
    AT_MOST(algebra_distance(w, together, apart), 1e-13);
    actions[1].dirac = new_staggered(w, new_gauge(w, 0), (qcu_staggered_params){.mass = 0.1});
    FAILS(w, qcu_staggered_force(w->context, 3, actions, 1, together), QCU_ERROR_MISMATCH,
          "different gauge fields");
}

/* ln det M, by Gaussian elimination. M's Hermitian part is positive, so no pivot vanishes. */
static double staggered_log_det(const world *w, const matrix *links, qcu_staggered_params params) {
    const plain_staggered plain = plain_staggered_of(w, links, params);
    const int colours = case_colours(), n = colours * w->lattice.volume;
    number **rows = (number **)case_memory((size_t)n, sizeof *rows);
    for (int i = 0; i < n; ++i) {
        site_vector *unit = case_memory((size_t)w->lattice.volume, sizeof *unit);
        unit[i / colours].e[0][i % colours] = 1;
        const site_vector *image =
            plain_staggered_apply(&plain, QCU_FULL, QCU_PLAIN, QCU_ALL_SITES, unit);
        rows[i] = case_memory((size_t)n, sizeof **rows);
        for (int j = 0; j < n; ++j)
            rows[i][j] = image[j / colours].e[0][j % colours];
    }
    return log_det_of_rows(rows, n);
}

CASE(staggered_dynamics, pseudofermions_estimate_the_rooted_determinant) {
    world *w = open_world(2, 2, 2, 2);
    qcu_gauge *gauge = new_gauge(w, 0.4);
    const qcu_staggered_params params[2] = {{.mass = 0.5}, {.mass = 0.6, .epsilon = -0.2}};
    qcu_term *const terms[2] = {new_rooted_term(w, gauge, 3, params[0]),
                                new_rooted_term(w, gauge, 3, params[1])};
    check_weight_ratio(w, terms,
                       0.75 * (staggered_log_det(w, links_of(w, gauge), params[1]) -
                               staggered_log_det(w, links_of(w, gauge), params[0])));
}

CASE(staggered_dynamics, two_plus_one_plus_one_flavours_are_reversible_and_of_second_order) {
    world *w = open_world(4, 2, 2, 4);
    qcu_gauge *gauge = new_gauge(w, 0.4);
    const matrix *links = links_of(w, gauge);
    qcu_dynamics dynamics = {
        .length = 0.3,
        .levels = {
            {QCU_LEAPFROG,
             12,
             {new_rooted_term(w, gauge, 2, (qcu_staggered_params){.mass = 0.1}),
              new_rooted_term(w, gauge, 1, (qcu_staggered_params){.mass = 0.2}),
              new_rooted_term(w, gauge, 1, (qcu_staggered_params){.mass = 0.7, .epsilon = -0.25}),
              new_gauge_term(w, gauge, (qcu_gauge_action){.beta = 5})}}}};
    qcu_reversal reversal;
    OK(w, qcu_check_reversibility(w->context, gauge, &dynamics, w->random, &reversal));
    AT_MOST(fabs(reversal.energy_change) + reversal.links, 1e-7);
    qcu_trajectory_result results[2];
    for (int i = 0; i < 2; ++i, dynamics.levels[0].steps *= 2) {
        qcu_random random = w->random;
        set_links(w, gauge, links);
        OK(w, qcu_trajectory(w->context, gauge, &dynamics, &random, &results[i]));
    }
    AT_MOST(fabs(results[0].energy_change / results[1].energy_change - 4), 0.2);
}
