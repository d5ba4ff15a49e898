/* Published averages that need no outside file: the plaquettes on 4^4 of tmLQCD's sample runs,
 * which its manual (doc/test.tex) and its inputs (doc/sample-input) state. */
#include "hmc/probe.h"

#include <stdio.h>

enum { WARM_UP = 30, TRAJECTORIES = 200 };

typedef struct ensemble {
    double beta;
    qcu_dirac_params quark;
    int steps;
    double plaquette;
} ensemble;

/* A mean over this many trajectories scatters by 0.001 or a little less. Without its quarks an
 * ensemble is off by 0.025 or more. */
static void check_plaquette(ensemble e) {
    world *w = open_world(4, 4, 4, 4);
    qcu_gauge *gauge = new_gauge(w, 0);
    OK(w, qcu_gauge_heat_bath(w->context, gauge, e.beta + 0.3, 20, 1, &w->random));
    qcu_term *quarks =
                 new_quark_term(w, (qcu_quark_term_params){.quark = new_dirac(w, gauge, e.quark),
                                                           .force_tolerance = 1e-6,
                                                           .energy_tolerance = 1e-8}),
             *glue = new_gauge_term(w, gauge, (qcu_gauge_action){.beta = e.beta});
    const qcu_dynamics dynamics = {
        .length = 1, .levels = {{QCU_OMF2, e.steps, {quarks}}, {QCU_LEAPFROG, 2, {glue}}}};
    double mean = 0;
    for (int n = -WARM_UP; n < TRAJECTORIES; ++n) {
        qcu_plaquettes plaquettes;
        qcu_trajectory_result result;
        OK(w, qcu_trajectory(w->context, gauge, &dynamics, &w->random, &result));
        OK(w, qcu_plaquette(w->context, gauge, &plaquettes));
        mean += n < 0 ? 0 : plaquettes.mean / TRAJECTORIES;
    }
    fprintf(stderr, "plaquette %.5f against %.5f\n", mean, e.plaquette);
    AT_MOST(fabs(mean - e.plaquette), 0.005);
}

CASE(published, two_clover_flavours) {
    check_plaquette((ensemble){.beta = 5.6,
                               .quark = {.kappa = 0.138, .csw = 1.76},

                               .steps = 6,
                               .plaquette = 0.5905});
}

CASE(published, two_twisted_flavours) {
    check_plaquette((ensemble){.beta = 6,
                               .quark = {.kappa = 0.177, .twist = 0.5},

                               .steps = 6,
                               .plaquette = 0.62457});
}
