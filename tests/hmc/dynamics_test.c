/* Pseudofermions, guesses, integrators and whole trajectories. */
#include "probe.h"

#include "support/ledger.h"

/* Clover quarks split by a ratio, on two time scales, with a diquark source for two colours. */
static qcu_dynamics two_levels(const world *w, qcu_gauge *gauge, qcu_quark_term_params params,
                               qcu_integrator integrator, int steps) {
    const qcu_dirac_params light = {.kappa = 0.12,
                                    .csw = 1,
                                    .chemical_potential = 0.1,
                                    .diquark.re = case_colours() == 2 ? 0.3 : 0},
                           heavy = {.kappa = 0.1, .csw = 1};
    qcu_quark_term_params base = params;
    params.quark = new_dirac(w, gauge, light);
    params.heavy = base.quark = new_dirac(w, gauge, heavy);
    return (qcu_dynamics){
        0.5,
        {{integrator, steps, {new_quark_term(w, params), new_quark_term(w, base)}},
         {integrator,
          2,
          {new_gauge_term(w, gauge,
                          (qcu_gauge_action){case_colours() == 2 ? 1.5 : 4, QCU_SYMANZIK})}}}};
}

static void refresh(world *w, const qcu_dynamics *dynamics) {
    for (int i = 0; i < 2; ++i)
        OK(w, qcu_term_refresh(w->context, dynamics->levels[0].terms[i], &w->random));
}

static qcu_energy hamiltonian(const world *w, const qcu_dynamics *dynamics,
                              const qcu_algebra *momenta) {
    qcu_energy sum, part;
    OK(w, qcu_kinetic_energy(w->context, momenta, &sum));
    for (int i = 0; i < 3; ++i) {
        OK(w, qcu_term_energy(w->context, dynamics->levels[i / 2].terms[i % 2], &part));
        sum = qcu_energy_sum(sum, part);
    }
    return sum;
}

/* Straight after a refresh the action is |eta|^2: a sum of n exponential variables of mean 1. */
CASE(dynamics, pseudofermions_have_their_own_actions_weight) {
    world *w = open_small_world();
    qcu_gauge *gauge = new_gauge(w, 0.5);
    for (int k = 0; k < 4; ++k) {
        const qcu_dirac_params light = {.kappa = 0.125,
                                        .chemical_potential = 0.3,
                                        .diquark.im = case_colours() == 2 && k / 2 ? 5 : 0};
        qcu_term *term = new_quark_term(
            w, (qcu_quark_term_params){
                   new_dirac(w, gauge, light),
                   k % 2 ? new_dirac(w, gauge,
                                     (qcu_dirac_params){.kappa = 0.08, .chemical_potential = -1})
                         : NULL,
                   .whole_lattice = k / 2});
        const double count = (k / 2 ? 4.0 : 2.0) * case_colours() * w->lattice.volume, repeats = 6;
        double mean = 0;
        for (int i = 0; i < repeats; ++i) {
            qcu_energy energy;
            OK(w, qcu_term_refresh(w->context, term, &w->random));
            OK(w, qcu_term_energy(w->context, term, &energy));
            mean += (energy.coarse + energy.fine) / repeats;
        }
        AT_MOST(fabs(mean - count), 4 * sqrt(count / repeats));
        cr_assert(qcu_spinor_describe(qcu_term_pseudofermion(term)).sites ==
                  (k / 2 ? QCU_ALL_SITES : QCU_EVEN_SITES));
    }
}

/* Forth and back again, after which links and momenta are within `bound` of where they were. */
static void check_reversibility(qcu_quark_term_params params, double bound, double energy_bound) {
    world *w = open_world(4, 2, 2, 4);
    for (qcu_integrator integrator = QCU_OMF2; integrator < QCU_INTEGRATOR_COUNT; ++integrator) {
        qcu_gauge *gauge = new_gauge(w, 0.5);
        qcu_dynamics dynamics = two_levels(w, gauge, params, integrator, 2);
        qcu_algebra *momenta = new_momenta(w), *first = new_algebra(w, QCU_F64);
        const matrix *links = links_of(w, gauge);
        refresh(w, &dynamics);
        OK(w, qcu_algebra_axpy(w->context, -1, momenta, first));
        const qcu_energy before = hamiltonian(w, &dynamics, momenta);
        OK(w, qcu_integrate(w->context, gauge, momenta, &dynamics));
        cr_assert(distance(links_of(w, gauge), links, 36 * (size_t)w->lattice.volume) > 0.1);
        OK(w, qcu_algebra_axpy(w->context, -2, momenta, momenta));
        OK(w, qcu_integrate(w->context, gauge, momenta, &dynamics));
        AT_MOST(distance(links_of(w, gauge), links, 36 * (size_t)w->lattice.volume), bound);
        AT_MOST(algebra_distance(w, momenta, first), bound);
        AT_MOST(fabs(qcu_energy_difference(hamiltonian(w, &dynamics, momenta), before)),
                energy_bound);
    }
}

CASE(dynamics, every_integrator_is_reversible) {
    check_reversibility((qcu_quark_term_params){.zero_guesses = true, .force_tolerance = 1e-13},
                        1e-10, 1e-10);
}

/* The guesses differ on the way back, so each force does by the tolerance, 1e-9, and over a length
 * of 1 so do the momenta. H adds up those errors of 10^4 momenta or fewer, with random signs. */
CASE(dynamics, the_defaults_are_reversible_to_the_force_tolerance) {
    check_reversibility((qcu_quark_term_params){0}, 1e-9, 1e-7);
}

CASE(dynamics, the_energy_change_falls_with_the_integrators_order) {
    world *w = open_world(4, 2, 2, 4);
    qcu_gauge *gauge = new_gauge(w, 0.5);
    const matrix *links = links_of(w, gauge);
    for (qcu_integrator integrator = QCU_OMF2; integrator < QCU_INTEGRATOR_COUNT; ++integrator) {
        qcu_dynamics dynamics =
            two_levels(w, gauge, (qcu_quark_term_params){.force_tolerance = 1e-12}, integrator, 0);
        dynamics.length = 0.25;
        dynamics.levels[1].steps = 1;
        /* One dH can lie near a zero of its leading term, so several are taken together. */
        double squares[2] = {0, 0};
        for (int i = 0; i < 6; ++i) {
            qcu_trajectory_result result;
            dynamics.levels[0].steps = 5 << i % 2;
            set_links(w, gauge, links);
            OK(w, qcu_trajectory(w->context, gauge, &dynamics,
                                 &(qcu_random){.seed = (uint64_t)i / 2}, &result));
            squares[i % 2] += pow(result.energy_change, 2);
        }
        const double order = log2(squares[0] / squares[1]) / 2;
        cr_assert(fabs(order - (integrator == QCU_OMF4 ? 4 : 2)) < 0.2, "%s: %g",
                  qcu_integrator_name(integrator), order);
    }
}

CASE(dynamics, a_trajectory_depends_on_links_and_random_numbers_alone) {
    world *w = open_world(4, 2, 2, 4);
    qcu_gauge *gauge = new_gauge(w, 0.5);
    qcu_dynamics dynamics = two_levels(w, gauge, (qcu_quark_term_params){0}, QCU_LEAPFROG, 0);
    int outcomes[2] = {0, 0};
    for (int i = 0; i < 5; ++i) {
        const matrix *links = links_of(w, gauge);
        qcu_gauge *fresh = new_gauge(w, 0);
        qcu_random same = w->random;
        qcu_trajectory_result results[2];
        dynamics.length = i % 2 ? 1.5 : 0.3;
        dynamics.levels[0].steps = i % 2 ? 1 : 4;

        OK(w, qcu_trajectory(w->context, gauge, &dynamics, &w->random, &results[0]));

        qcu_dynamics again = two_levels(w, fresh, (qcu_quark_term_params){0}, QCU_LEAPFROG,
                                        dynamics.levels[0].steps);
        again.length = dynamics.length;
        set_links(w, fresh, links);
        OK(w, qcu_trajectory(w->context, fresh, &again, &same, &results[1]));
        cr_assert(results[0].energy_change == results[1].energy_change &&
                  same.draw == w->random.draw &&
                  same_link_bits(w, links_of(w, gauge), links_of(w, fresh)));
        cr_assert(same_link_bits(w, links_of(w, gauge), links) == !results[0].accepted);
        ++outcomes[results[0].accepted];
    }
    cr_assert(outcomes[0] > 0 && outcomes[1] > 0);
}

/* The caller's allocator is asked for all memory, handles and tables included. */
CASE(dynamics, a_steady_run_allocates_nothing) {
    ledger *allocator = new_ledger();
    world *w = open_world_with(ledger_params(allocator, 4, 2, 2, 4));
    qcu_gauge *gauge = new_gauge(w, 0.5);
    const qcu_dynamics dynamics = two_levels(w, gauge, (qcu_quark_term_params){0}, QCU_OMF2, 3);
    int64_t requests[4];
    for (int i = 0; i < 4; ++i) {
        OK(w,
           qcu_trajectory(w->context, gauge, &dynamics, &w->random, &(qcu_trajectory_result){0}));
        requests[i] = allocator->requests;
    }
    cr_assert(requests[0] > 0 && requests[3] == requests[0], "%d more",
              (int)(requests[3] - requests[0]));
}

CASE(dynamics, a_failed_solve_or_allocation_leaves_everything_as_it_was) {
    world *w = open_world(4, 2, 2, 4);
    qcu_gauge *gauge = new_gauge(w, 0.5);
    const matrix *links = links_of(w, gauge);
    qcu_algebra *momenta = new_momenta(w);
    const double *p = components_of(w, momenta);
    qcu_dynamics dynamics =
        two_levels(w, gauge, (qcu_quark_term_params){.force_tolerance = 1e-30}, QCU_OMF2, 1);
    qcu_trajectory_result result;
    qcu_random random = {.seed = 3};
    FAILS(w, qcu_trajectory(w->context, gauge, &dynamics, &random, &result), QCU_ERROR_STAGNATED,
          "qcu_trajectory: stagnated");
    FAILS(w, qcu_integrate(w->context, gauge, momenta, &dynamics), QCU_ERROR_STAGNATED,
          "short of tolerance");
    cr_assert(distance(components_of(w, momenta), p, 16 * (size_t)w->lattice.volume) == 0);
    dynamics =
        two_levels(w, gauge, (qcu_quark_term_params){.force_tolerance = 1e-3}, QCU_LEAPFROG, 1);
    int failures = 0;
    for (qcu_status status = QCU_ERROR_MEMORY; status != QCU_OK; ++failures) {
        cr_assert(status == QCU_ERROR_MEMORY && random.draw == 0 &&
                      same_link_bits(w, links_of(w, gauge), links),
                  "%s", qcu_message(w->context));
        OK(w, qcu_context_trim(w->context));
        OK(w, qcu_context_set_memory_limit(w->context,
                                           qcu_context_usage(w->context).memory +
                                               200 * (size_t)w->local.volume * (size_t)failures));
        status = qcu_trajectory(w->context, gauge, &dynamics, &random, &result);
        OK(w, qcu_context_set_memory_limit(w->context, 0));
    }
    cr_assert(failures > 5);
}

static void destroy_history(void *object) { qcu_history_destroy(object); }

CASE(dynamics, earlier_solutions_shorten_a_solve) {
    world *w = open_world(4, 4, 4, 4);
    qcu_gauge *gauge = new_gauge(w, 0.5);
    qcu_dirac *dirac = new_dirac(w, gauge, clover_params());
    const qcu_algebra *momenta = new_momenta(w);
    qcu_spinor *x = new_spinor(w, QCU_F64, QCU_EVEN_SITES),
               *b = new_noise(w, QCU_F64, QCU_EVEN_SITES);
    const qcu_solve_params params = {.form = QCU_SCHUR_ASYMMETRIC, .tolerance = 1e-8};
    qcu_history *history = NULL;
    qcu_solve_result results[9];
    OK(w, qcu_history_create(w->context, 4, &history));
    case_owns(history, destroy_history);
    for (int i = 0; i < 9; ++i) {
        OK(w, i == 8 ? qcu_history_clear(w->context, history)
                     : qcu_gauge_evolve(w->context, gauge, i < 6 ? 0.01 : 0, momenta));
        OK(w, qcu_solve_with_history(w->context, dirac, history, x, b, &params, &results[i]));
    }
    const reference r = reference_dirac(&w->lattice, links_of(w, gauge), clover_params(), NULL);
    AT_MOST(vector_distance(
                w, reference_apply(&r, params.form, QCU_NORMAL, QCU_EVEN_SITES, values_of(w, x)),
                values_of(w, b)),
            1e-8);
    cr_assert(2 * results[5].iterations < results[0].iterations && results[7].iterations <= 4 &&
              results[8].iterations > 0.8 * results[0].iterations);
    FAILS(w,
          qcu_solve_with_history(w->context, dirac, history, new_spinor(w, QCU_F64, QCU_ALL_SITES),
                                 new_noise(w, QCU_F64, QCU_ALL_SITES), NULL, NULL),
          QCU_ERROR_MISMATCH, "the history");
}

CASE(dynamics, unfit_levels_are_named) {
    world *w = open_world(2, 2, 2, 2);
    qcu_gauge *gauge = new_gauge(w, 0.3);
    qcu_term *term = new_gauge_term(w, gauge, (qcu_gauge_action){5, 0}),
             *foreign = new_gauge_term(w, new_gauge(w, 0), (qcu_gauge_action){5, 0});
    const struct {
        qcu_dynamics dynamics;
        const char *words;
    } rows[] = {{{.length = 1}, "levels[0].steps is 0"},
                {{.levels = {{QCU_INTEGRATOR_COUNT, 1, {term}}}}, "integrator"},
                {{.levels = {{.steps = 1}, {.terms = {term}}}}, "no steps"},
                {{.levels = {{.steps = 1}, {0}, {.steps = 1}}}, "follows a level"},
                {{.levels = {{.steps = 1, .terms = {term, NULL, term}}}}, "twice"},
                {{.levels = {{.steps = 1, .terms = {foreign}}}}, "another gauge field"}};
    for (int i = 0; i < COUNT(rows); ++i)
        FAILS(w,
              qcu_trajectory(w->context, gauge, &rows[i].dynamics, &w->random,
                             &(qcu_trajectory_result){0}),
              i < 5 ? QCU_ERROR_ARGUMENT : QCU_ERROR_MISMATCH, rows[i].words);
    qcu_dirac *dirac = new_dirac(w, gauge, clover_params());
    FAILS(w,
          qcu_quark_term_create(w->context, &(qcu_quark_term_params){.quark = dirac, .history = 9},
                                &term),
          QCU_ERROR_ARGUMENT, "history is 9");
    FAILS(w,
          qcu_quark_term_create(
              w->context, &(qcu_quark_term_params){.quark = dirac, .force_tolerance = NAN}, &term),
          QCU_ERROR_ARGUMENT, "force_tolerance");
}
