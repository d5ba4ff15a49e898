/* Terms on stout links, and trajectories of 2 + 1 flavours on them. */
#include "probe.h"

#include "support/bounded.h"
#include "support/ledger.h"

CASE(stout_terms, the_force_is_the_slope_at_any_depth_and_boundary) {
    for (int k = 0; k < 5; ++k) {
        world *w = open_bounded(generic_boundary((qcu_time_kind)(k % 4)), 4, 2, 2, 4);
        qcu_gauge *gauge = new_gauge(w, k == 4 ? 0 : 0.6);
        qcu_stout_links *links =
            new_stout_links(w, gauge, k == 1 ? 0.25 : 0.12, (int[]){3, 1, 2, 2, 2}[k]);
        qcu_gauge *smeared = qcu_stout_links_gauge(links);
        qcu_dirac *quark = new_dirac(w, smeared, (qcu_dirac_params){.kappa = 0.11, .csw = 1});
        qcu_term *inner[] = {new_quark_term(
                                 w, (qcu_quark_term_params){quark, .force_tolerance = 1e-12}),
                             new_gauge_term(w, smeared, (qcu_gauge_action){.beta = 2})},
                 *term = new_stout_term(w, links, inner, 2);
        qcu_algebra *force = new_algebra(w, QCU_F64);
        OK(w, qcu_term_refresh(w->context, term, &w->random));
        OK(w, qcu_term_force(w->context, term, 3, force));
        OK(w, qcu_term_force(w->context, term, -2, force));
        cr_assert(qcu_term_usage(term).force_iterations ==
                  qcu_term_usage(inner[0]).force_iterations);
        AT_MOST(
            force_error(w, links_of(w, gauge), force, term_energy, &(term_on_links){term, gauge}),
            1e-7);
    }
}

CASE(stout_terms, a_host_code_can_take_the_chain_rule_alone) {
    world *w = open_world(4, 2, 2, 4);
    qcu_gauge *gauge = new_gauge(w, 0), *expected = new_gauge(w, 0);
    qcu_stout_links *links = new_stout_links(w, gauge, 0.1, 2);
    qcu_algebra *forces[] = {new_algebra(w, QCU_F64), new_algebra(w, QCU_F64)};
    qcu_term *inner =
                 new_gauge_term(w, qcu_stout_links_gauge(links), (qcu_gauge_action){.beta = 2}),
             *other = NULL;
    set_links(w, gauge, links_of(w, new_gauge(w, 0.6)));
    FAILS(w, qcu_stout_force(w->context, links, forces[0]), QCU_ERROR_ARGUMENT, "have changed");
    OK(w, qcu_stout_links_update(w->context, links));
    OK(w, qcu_smear_stout(w->context, gauge, 0.1, 2, false, expected));
    cr_assert(same_link_bits(w, links_of(w, qcu_stout_links_gauge(links)), links_of(w, expected)));
    OK(w, qcu_term_force(w->context, inner, 1, forces[0]));
    OK(w, qcu_stout_force(w->context, links, forces[0]));
    OK(w, qcu_term_force(w->context, new_stout_term(w, links, &inner, 1), 1, forces[1]));
    AT_MOST(algebra_distance(w, forces[0], forces[1]), 1e-15);

    FAILS(w, qcu_stout_term_create(w->context, links, &inner, 1, &other), QCU_ERROR_ARGUMENT,
          "in another stout term");
    inner = new_gauge_term(w, gauge, (qcu_gauge_action){.beta = 2});
    FAILS(w, qcu_stout_term_create(w->context, links, &inner, 1, &other), QCU_ERROR_MISMATCH,
          "is not on");
    FAILS(w, qcu_stout_links_create(w->context, gauge, 0.1, 0, &links), QCU_ERROR_ARGUMENT,
          "steps 0");
}

/* The single flavour's low poles share the pair's and the doublet's time scale, and its others the
 * gauge action's. */
static qcu_dynamics five_flavours(const world *w, qcu_gauge *gauge, const qcu_rational *range,
                                  qcu_term **single) {
    qcu_stout_links *links = new_stout_links(w, gauge, 0.1, 1);
    qcu_dirac *quark =
        new_dirac(w, qcu_stout_links_gauge(links), (qcu_dirac_params){.kappa = 0.11, .csw = 1});
    *single =
        new_rational_term(w, (qcu_rational_term_params){quark, .lowest = range ? range->lowest : 0,
                                                        .highest = range ? range->highest : 0});
    qcu_term *slow[] = {new_quark_term(w, (qcu_quark_term_params){quark, .zero_guesses = true}),
                        low_poles_of(w, *single, 0.3),
                        new_rational_term(w, (qcu_rational_term_params){
                                                 quark, .lowest = 1e-3, .highest = 10,
                                                 .doublet = true, .mubar = 0.2, .epsbar = 0.3})};
    return (qcu_dynamics){0.25,
                          {{QCU_OMF2, 1, {new_stout_term(w, links, slow, 3)}},
                           {QCU_LEAPFROG,
                            2,
                            {new_stout_term(w, links, single, 1),
                             new_gauge_term(w, gauge, (qcu_gauge_action){.beta = 2})}}}};
}

CASE(stout_dynamics, five_flavours_are_reversible_and_of_second_order) {
    world *w = open_world(4, 2, 2, 4);
    qcu_gauge *gauge = new_gauge(w, 0.5);
    qcu_term *single = NULL;
    qcu_dynamics dynamics = five_flavours(w, gauge, NULL, &single);
    const matrix *links = links_of(w, gauge);
    double changes[2];
    for (int i = 0; i < 2; ++i) {
        qcu_trajectory_result result;
        dynamics.levels[0].steps = 2 << i;
        OK(w, qcu_trajectory(w->context, gauge, &dynamics, &(qcu_random){.seed = 1}, &result));
        changes[i] = result.energy_change;
        set_links(w, gauge, links);
    }
    AT_MOST(fabs(log2(changes[0] / changes[1]) - 2), 0.2);

    qcu_algebra *momenta = new_momenta(w);
    dynamics.levels[0].steps = 1;
    OK(w, qcu_integrate(w->context, gauge, momenta, &dynamics));
    cr_assert(distance(links_of(w, gauge), links, 36 * (size_t)w->lattice.volume) > 0.05);
    dynamics.length = -dynamics.length;
    OK(w, qcu_integrate(w->context, gauge, momenta, &dynamics));
    AT_MOST(distance(links_of(w, gauge), links, 36 * (size_t)w->lattice.volume), 1e-9);
}

CASE(stout_dynamics, a_run_allocates_nothing_and_goes_on_from_its_range_with_the_same_bits) {
    ledger *allocator = new_ledger();
    world *w = open_world_with(ledger_params(allocator, 4, 2, 2, 4));
    qcu_gauge *gauge = new_gauge(w, 0.5), *resumed = new_gauge(w, 0);
    qcu_term *single = NULL;
    const qcu_dynamics dynamics = five_flavours(w, gauge, NULL, &single);
    qcu_trajectory_result results[2];
    int64_t requests[4];
    for (int i = 0; i < 4; ++i) {
        OK(w, qcu_trajectory(w->context, gauge, &dynamics, &w->random, results));
        requests[i] = allocator->requests;
    }
    cr_assert(requests[3] == requests[1], "%d more", (int)(requests[3] - requests[1]));
    OK(w, qcu_gauge_copy(w->context, gauge, resumed));
    const qcu_dynamics again = five_flavours(w, resumed, qcu_rational_of_term(single), &single);
    qcu_random same = w->random;
    OK(w, qcu_trajectory(w->context, gauge, &dynamics, &w->random, &results[0]));
    OK(w, qcu_trajectory(w->context, resumed, &again, &same, &results[1]));
    cr_assert(results[0].energy_change == results[1].energy_change &&
              same_link_bits(w, links_of(w, gauge), links_of(w, resumed)));
}

CASE(stout_dynamics, monitors_give_each_terms_share_and_the_way_back) {
    world *w = open_world(4, 2, 2, 4);
    qcu_gauge *gauge = new_gauge(w, 0.5);
    const matrix *links = links_of(w, gauge);
    qcu_dirac *quark = new_dirac(w, gauge, (qcu_dirac_params){.kappa = 0.11, .csw = 1});
    qcu_term *terms[] = {new_quark_term(w, (qcu_quark_term_params){quark, .force_tolerance = 1e-4}),
                         new_gauge_term(w, gauge, (qcu_gauge_action){.beta = 2})};
    const qcu_dynamics dynamics = {0.2, {{QCU_OMF2, 2, {terms[0], terms[1]}}}};

    qcu_reversal reversal;
    qcu_random random = {.seed = 4};
    OK(w, qcu_check_reversibility(w->context, gauge, &dynamics, random, &reversal));
    cr_assert(same_link_bits(w, links_of(w, gauge), links));
    qcu_algebra *momenta = new_algebra(w, QCU_F64), *force = new_algebra(w, QCU_F64);
    OK(w, qcu_momenta_refresh(w->context, momenta, &random));
    OK(w, qcu_term_refresh(w->context, terms[0], &random));
    energy_of_term(w, terms[0]);
    qcu_dynamics way = dynamics;
    for (int i = 0; i < 2; ++i, way.length = -way.length)
        OK(w, qcu_integrate(w->context, gauge, momenta, &way));
    const double apart =
        distance(links_of(w, gauge), links, 36 * (size_t)w->lattice.volume) * sqrt(case_colours());
    cr_assert(apart > 1e-9 && fabs(reversal.links / apart - 1) < 1e-3 &&
                  reversal.momenta > reversal.links && fabs(reversal.energy_change) < 1e-2,
              "%g, not %g", reversal.links, apart);

    qcu_trajectory_result results[2];
    for (int monitored = 0; monitored < 2; ++monitored) {
        set_links(w, gauge, links);
        for (int i = 0; i < 2; ++i)
            qcu_term_monitor(terms[i], monitored);
        OK(w, qcu_trajectory(w->context, gauge, &dynamics, &(qcu_random){.seed = 4},
                             &results[monitored]));
    }
    const qcu_term_counts counts[] = {qcu_term_usage(terms[0]), qcu_term_usage(terms[1])};
    AT_MOST(fabs(results[0].energy_change - results[1].energy_change), 1e-7);
    AT_MOST(fabs(counts[0].action_change + counts[1].action_change - results[1].action_change),
            1e-10);
    qcu_energy half_square;
    set_links(w, gauge, links);
    OK(w, qcu_gauge_force(w->context, gauge, &(qcu_gauge_action){.beta = 2}, 1, force));
    OK(w, qcu_kinetic_energy(w->context, force, &half_square));
    AT_MOST(fabs(counts[1].force /
                     sqrt((half_square.coarse + half_square.fine) / 2 / w->lattice.volume) -
                 1),
            1e-12);
    cr_assert(counts[0].seconds > 0 && qcu_context_usage(w->context).solver_seconds > 0);
}
