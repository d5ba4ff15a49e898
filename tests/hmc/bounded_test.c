/* Molecular dynamics with each kind of boundary in time and of clover term. */
#include "probe.h"

#include "support/bounded.h"

#include <stdio.h>

/* Case k has boundaries of kind k / 2, and an exponential term if it is odd. */
enum { CASES = 2 * QCU_TIME_KIND_COUNT };

typedef struct hmc_system {
    world *w;
    qcu_gauge *gauge;
    qcu_term *quarks;
    qcu_dynamics dynamics;
} hmc_system;

static hmc_system open_system(int k, qcu_quark_term_params quarks) {
    hmc_system s = {.w = open_bounded(generic_boundary((qcu_time_kind)(k / 2)), 2, 2, 2, 4)};
    qcu_dirac_params p = {.kappa = 0.12, .csw = 1.5, .clover = (qcu_clover_kind)(k % 2)};
    s.gauge = new_gauge(s.w, 0.4);
    p.twist_even = k % 3 ? 0 : 0.1;
    quarks.quark = new_dirac(s.w, s.gauge, p);
    p.twist_even += 0.5;
    quarks.heavy = k % 3 == 1 ? new_dirac(s.w, s.gauge, p) : NULL;
    quarks.whole_lattice = k % 5 == 2;
    s.quarks = new_quark_term(s.w, quarks);
    s.dynamics.levels[0] = (qcu_level){.steps = 3, .terms = {s.quarks}};
    s.dynamics.levels[1] = (qcu_level){
        .steps = 2,
        .terms = {new_gauge_term(s.w, s.gauge, (qcu_gauge_action){4.5, k % 2 * QCU_SYMANZIK})}};
    return s;
}

CASE(bounded, the_quark_force_is_the_slope_of_the_action) {
    for (int k = 0; k < CASES; ++k) {
        const hmc_system s = open_system(
            k, (qcu_quark_term_params){.force_tolerance = 1e-12, .energy_tolerance = 1e-12});
        qcu_algebra *force = new_algebra(s.w, QCU_F64);
        OK(s.w, qcu_term_refresh(s.w->context, s.quarks, &s.w->random));
        OK(s.w, qcu_term_force(s.w->context, s.quarks, 1, force));
        AT_MOST(force_error(s.w, links_of(s.w, s.gauge), force, term_energy,
                            &(term_on_links){s.quarks, s.gauge}),
                1e-7);
    }
}

CASE(statistics, bounded_dynamics_are_reversible) {
    for (int k = 0; k < CASES; ++k) {
        hmc_system s =
            open_system(k, (qcu_quark_term_params){.zero_guesses = true, .force_tolerance = 1e-13});
        const matrix *start = links_of(s.w, s.gauge);
        const size_t numbers = 36 * (size_t)s.w->lattice.volume;
        qcu_algebra *momenta = new_momenta(s.w);
        OK(s.w, qcu_term_refresh(s.w->context, s.quarks, &s.w->random));
        OK(s.w, qcu_integrate(s.w->context, s.gauge, momenta, &s.dynamics));
        cr_assert(distance(links_of(s.w, s.gauge), start, numbers) > 0.3);
        s.dynamics.length = -1;
        OK(s.w, qcu_integrate(s.w->context, s.gauge, momenta, &s.dynamics));
        AT_MOST(distance(links_of(s.w, s.gauge), start, numbers), 1e-11);
    }
}

static void check_creutz(int k, int trajectories) {
    hmc_system s = open_system(k, (qcu_quark_term_params){0});
    double sum = 0, squares = 0;
    OK(s.w, qcu_gauge_heat_bath(s.w->context, s.gauge, 5, 10, 1, &s.w->random));
    for (int i = -10; i < trajectories; ++i) {
        qcu_trajectory_result result;
        s.dynamics.levels[0].steps = i < 0 ? 4 : 2;
        OK(s.w, qcu_trajectory(s.w->context, s.gauge, &s.dynamics, &s.w->random, &result));
        sum += (i >= 0) * expm1(-result.energy_change);
        squares += (i >= 0) * pow(expm1(-result.energy_change), 2);
    }
    fprintf(stderr, "case %d: exp(-dH) = %.4f(%.0f)\n", k, 1 + sum / trajectories,
            1e4 * sqrt(squares) / trajectories);
    AT_MOST(squares / trajectories, 1);
    AT_MOST(fabs(sum), 3.5 * sqrt(squares));
}

CASE(statistics, exp_of_minus_dH_is_1_with_boundaries) {
    for (int k = 3; k < CASES; k += 2)
        check_creutz(k, 40);
}

CASE(long, exp_of_minus_dH_is_1_with_every_boundary_and_clover_term) {
    need_long_tests();
    for (int k = 0; k < CASES; ++k)
        check_creutz(k, 2000);
}
