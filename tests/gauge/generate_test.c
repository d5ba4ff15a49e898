#include "support/world.h"

#include <stdio.h>
#include <stdlib.h>

static double plaquette_of(const world *w, const qcu_gauge *gauge) {
    qcu_plaquettes plaquettes;
    OK(w, qcu_plaquette(w->context, gauge, &plaquettes));
    return plaquettes.mean;
}

/* Under the Haar measure of SU(N), <tr U> = 0, <|tr U|^2> = 1 and <(tr U)^N> = 1. */
CASE(generate, haar_links_have_the_groups_moments) {
    world *w = open_world(8, 8, 8, 8);
    qcu_gauge *gauge = new_gauge(w, 0);
    OK(w, qcu_gauge_haar(w->context, gauge, &w->random));
    const matrix *links = links_of(w, gauge);
    const int count = 4 * w->lattice.volume;
    number moments[3] = {0};
    for (int n = 0; n < count; ++n) {
        const number t = trace(links[n]);
        moments[0] += t / count;
        moments[1] += t * conj(t) / count;
        moments[2] += cpow(t, case_colours()) / count;
    }
    AT_MOST(cabs(moments[0]), 4 / sqrt(count));
    AT_MOST(cabs(moments[1] - 1), 4 / sqrt(count));
    AT_MOST(cabs(moments[2] - 1), 9 / sqrt(count));
    OK(w, qcu_gauge_unit(w->context, gauge));
    cr_assert(plaquette_of(w, gauge) == 1);
}

/* 1 - Re tr U / N = sigma^2 sum_a w_a^2 / 4N, to leading order. */
CASE(generate, gaussian_links_have_the_stated_width) {
    world *w = open_world(8, 8, 8, 8);
    double link_trace = 0;
    OK(w, qcu_link_trace(w->context, new_gauge(w, 0.01), &link_trace));
    AT_MOST(fabs((1 - link_trace) / (1e-4 * (case_colours() == 2 ? 3.0 / 8 : 8.0 / 12)) - 1),
            (case_colours() == 2 ? 3.3 : 2) / sqrt(4 * w->lattice.volume));
}

/* Returns the mean plaquette, and its error from 20 bins. */
static double mean_plaquette(world *w, double beta, int warm_up, int steps, int over_relaxations,
                             double *error) {
    qcu_gauge *gauge = new_gauge(w, 0);
    double sum = 0, squares = 0;
    OK(w, qcu_gauge_heat_bath(w->context, gauge, beta, warm_up, over_relaxations, &w->random));
    for (int bin = 0; bin < 20; ++bin) {
        double mean = 0;
        for (int step = 0; step < steps / 20; ++step) {
            OK(w, qcu_gauge_heat_bath(w->context, gauge, beta, 1, over_relaxations, &w->random));
            mean += plaquette_of(w, gauge) * 20 / steps;
        }
        sum += mean / 20;
        squares += mean * mean / 20;
    }
    *error = sqrt((squares - sum * sum) / 19);
    return sum;
}

/* At strong coupling the plaquette is beta/18 + beta^2/216; at weak, 1 - 2/beta - 1.22/beta^2. */
CASE(statistics, heat_bath_matches_both_expansions) {
    use_colours(3);
    world *w = open_world(6, 6, 6, 6);
    double error = 0;
    const double strong = mean_plaquette(w, 1.2, 5, 100, 0, &error);
    AT_MOST(fabs(strong - (1.2 / 18 + 1.44 / 216)), 4 * error);
    AT_MOST(error, 4e-4);
    const double weak = mean_plaquette(w, 60, 10, 60, 1, &error);
    AT_MOST(fabs(weak - (1 - 2.0 / 60 * (1 - 1.0 / w->lattice.volume) - 1.22 / 3600)),
            4 * error + 2e-5);
    AT_MOST(error, 8e-5);
}

/* For SU(2) they are beta/4 - beta^3/96 + 7 beta^5/1536 and 1 - 3/(4 beta) - 0.153/beta^2. */
CASE(statistics, su2_heat_bath_matches_both_expansions) {
    use_colours(2);
    world *w = open_world(6, 6, 6, 6);
    double error = 0;
    const double strong = mean_plaquette(w, 0.6, 5, 200, 0, &error);
    AT_MOST(fabs(strong - (0.15 - pow(0.6, 3) / 96 + 7 * pow(0.6, 5) / 1536)), 4 * error);
    AT_MOST(error, 6e-4);
    const double weak = mean_plaquette(w, 30, 10, 100, 1, &error);
    AT_MOST(fabs(weak - (1 - 0.75 / 30 * (1 - 1.0 / w->lattice.volume) - 0.153 / 900)),
            4 * error + 2e-5);
    AT_MOST(error, 8e-5);
}

CASE(generate, over_relaxation_keeps_the_action) {
    world *w = open_small_world();
    qcu_gauge *gauges[2] = {new_gauge(w, 0), new_gauge(w, 0)};
    for (int i = 0; i < 2; ++i)
        OK(w, qcu_gauge_heat_bath(w->context, gauges[i], 5.7, 1, 3 * i, &(qcu_random){.seed = 4}));
    double deviation = 1;
    AT_MOST(fabs(plaquette_of(w, gauges[0]) - plaquette_of(w, gauges[1])), 1e-14);
    cr_assert(distance(links_of(w, gauges[0]), links_of(w, gauges[1]),
                       36 * (size_t)w->lattice.volume) > 0.1);
    OK(w, qcu_link_deviation(w->context, gauges[1], &deviation));
    AT_MOST(deviation, 2e-15);
    OK(w, qcu_gauge_heat_bath(w->context, gauges[0], 0, 1, 0, &w->random));
    AT_MOST(fabs(plaquette_of(w, gauges[0])), case_colours() == 2 ? 0.04 : 0.02);
    FAILS(w, qcu_gauge_heat_bath(w->context, gauges[0], NAN, 1, 0, &w->random),
          QCU_ERROR_NOT_FINITE, "beta");
    FAILS(w, qcu_gauge_heat_bath(w->context, gauges[0], 6, -1, 0, &w->random), QCU_ERROR_ARGUMENT,
          "steps");
}

/* The large-volume value is 0.59368, and that of 8^4 is some 0.0006 above it. */
CASE(published, the_quenched_plaquette_at_beta_6) {
    double error = 0;
    AT_MOST(fabs(mean_plaquette(open_world(8, 8, 8, 8), 6.0, 40, 100, 1, &error) - 0.59368), 0.003);
}

CASE(long, heat_bath_gives_the_known_plaquette_at_beta_6) {
    need_long_tests();
    double error = 0;
    const double mean = mean_plaquette(open_world(16, 16, 16, 16), 6.0, 400, 4000, 4, &error);
    fprintf(stderr, "plaquette %.6f +- %.6f\n", mean, error);
    AT_MOST(fabs(mean - 0.5937), 1e-4);
    AT_MOST(error, 3e-5);
}
