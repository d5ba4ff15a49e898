/* Single flavours, doublets and stout links on 4^4, against other codes' plaquettes. */
#include "probe.h"

#include "support/averages.h"

enum { WARM_UP = 40 };

typedef struct ensemble {
    qcu_gauge *gauge;
    qcu_stout_links *links; /* or NULL */
    qcu_gauge_action action;
    qcu_term *quarks[2];
    int steps, trajectories;
} ensemble;

/* `expected` has the plaquette of the thin links, and then that of any smeared ones. */
static void check_ensemble(world *w, ensemble e, const stated *expected) {
    const qcu_dynamics dynamics = {1,
                                   {{QCU_OMF2, e.steps, {e.quarks[0], e.quarks[1]}},
                                    {QCU_OMF2, 2, {new_gauge_term(w, e.gauge, e.action)}}}};
    double *series[3];
    for (int k = 0; k < 3; ++k)
        series[k] = case_memory(WARM_UP + (size_t)e.trajectories, sizeof **series);
    for (int i = 0; i < WARM_UP + e.trajectories; ++i) {
        qcu_trajectory_result result;
        qcu_plaquettes plaquettes;
        OK(w, qcu_trajectory(w->context, e.gauge, &dynamics, &w->random, &result));
        series[2][i] = exp(-result.energy_change);
        if (e.links)
            OK(w, qcu_stout_links_update(w->context, e.links));
        for (int k = 0; k < 1 + (e.links != NULL); ++k) {
            OK(w, qcu_plaquette(w->context, k ? qcu_stout_links_gauge(e.links) : e.gauge,
                                &plaquettes));
            series[k][i] = plaquettes.mean;
        }
    }
    for (int k = 0; k < 1 + (e.links != NULL); ++k)
        AT_MOST(compare_mean(series[k] + WARM_UP, e.trajectories, expected[k]),
                fmax(2 * expected[k].error, 5e-4));
    compare_mean(series[2] + WARM_UP, e.trajectories, (stated){"exp(-dH)", 1, 0});
}

CASE(physics, two_single_flavours_have_the_plaquette_of_a_pair) {
    require_opt_in();
    world *w = open_world(4, 4, 4, 4);
    qcu_gauge *gauge = new_gauge(w, 0.4);
    const qcu_rational_term_params single = {
        .quark = new_dirac(w, gauge, (qcu_dirac_params){.kappa = 0.138, .csw = 1.76})};
    check_ensemble(w,
                   (ensemble){gauge,
                              NULL,
                              {.beta = 5.6},
                              {new_rational_term(w, single), new_rational_term(w, single)},
                              5,
                              1000},
                   &(stated){"plaquette", 0.5905, 0.0003});
}

CASE(physics, tmlqcds_two_plus_one_flavours) {
    require_opt_in();
    world *w = open_world(4, 4, 4, 4);
    qcu_gauge *gauge = new_gauge(w, 0.4);
    qcu_dirac *light = new_dirac(w, gauge, (qcu_dirac_params){.kappa = 0.134, .csw = 1.5}),
              *strange = new_dirac(w, gauge, (qcu_dirac_params){.kappa = 0.13, .csw = 1.5});
    check_ensemble(w,
                   (ensemble){gauge,
                              NULL,
                              {.beta = 2.2, .c1 = QCU_IWASAKI},
                              {new_quark_term(w, (qcu_quark_term_params){.quark = light}),
                               new_rational_term(w, (qcu_rational_term_params){.quark = strange})},
                              5,
                              400},
                   &(stated){"plaquette", 0.6332, 0.0012});
}

CASE(physics, hireps_two_flavours_on_stout_links) {
    require_opt_in();
    use_colours(2);
    world *w = open_world(4, 4, 4, 4);
    qcu_gauge *gauge = new_gauge(w, 0.4);
    qcu_stout_links *links = new_stout_links(w, gauge, 0.15, 1);
    qcu_term *flavours = new_quark_term(
        w, (qcu_quark_term_params){.quark = new_dirac(w, qcu_stout_links_gauge(links),
                                                      (qcu_dirac_params){.kappa = 0.125})});
    check_ensemble(
        w, (ensemble){gauge, links, {.beta = 3}, {new_stout_term(w, links, &flavours, 1)}, 4, 2000},
        (stated[]){{"plaquette", 0.72825, 0.00081}, {"stout plaquette", 0.94640, 0.00021}});
}

static void check_doublet(double beta, qcu_dirac_params quark, double mubar, stated plaquette) {
    require_opt_in();
    world *w = open_world(4, 4, 4, 4);
    qcu_gauge *gauge = new_gauge(w, 0.4);
    qcu_term *doublet = new_rational_term(
        w, (qcu_rational_term_params){new_dirac(w, gauge, quark), .error = 1e-8,
                                      .force_error = 1e-4, .force_tolerance = 1e-6,
                                      .energy_tolerance = 1e-9, .doublet = true, .mubar = mubar});
    check_ensemble(w, (ensemble){gauge, NULL, {.beta = beta}, {doublet}, 5, 3200}, &plaquette);
}

CASE(physics, a_degenerate_doublet_is_tmlqcds_twisted_pair) {
    check_doublet(6, (qcu_dirac_params){.kappa = 0.177}, 0.5,
                  (stated){"plaquette", 0.62457, 0.00007});
}

CASE(physics, a_degenerate_doublet_is_tmlqcds_twisted_clover_pair) {
    check_doublet(5.6, (qcu_dirac_params){.kappa = 0.138, .csw = 1}, 0.036231884058,
                  (stated){"plaquette", 0.57375, 0.00007});
}
