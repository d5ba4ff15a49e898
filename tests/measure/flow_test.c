/* The flow, energy and charge against plain paths, with every boundary in time. */
#include "fields.h"

#include <string.h>

static matrix plain_strength(const lattice *l, const matrix *links, int site, int mu, int nu, int a,
                             int b) {
    const int legs[7][2] = {{mu, a}, {nu, b}, {mu, -a}, {nu, -b}, {mu, a}, {nu, b}, {mu, -a}};
    matrix sum = {0};
    for (int corner = 0; corner < 4; ++corner)
        sum = plus(sum, 0.25 / (a * b), along_legs(l, links, site, legs + corner, 4));
    return algebra_of(sum);
}

static void add_densities(const lattice *l, const matrix *links, int site, bool rectangles,
                          double weight, qcu_densities *sum) {
    matrix g[4][4];
    for (int mu = 0; mu < 4; ++mu)
        for (int nu = mu + 1; nu < 4; ++nu) {
            g[mu][nu] = plus(
                plus((matrix){0}, 0.5, plain_strength(l, links, site, mu, nu, 1 + rectangles, 1)),
                0.5, plain_strength(l, links, site, mu, nu, 1, 1 + rectangles));
            const double energy =
                -weight * creal(trace(times(g[mu][nu], g[mu][nu]))) * l->extent[3] / l->volume;
            *(nu == 3 ? &sum->temporal_energy : &sum->spatial_energy) += energy;
            sum->energy += energy;
        }
    sum->charge -= weight *
                   creal(trace(times(g[0][1], g[2][3])) - trace(times(g[0][2], g[1][3])) +
                         trace(times(g[0][3], g[1][2]))) /
                   (4 * QCU_PI * QCU_PI);
}

CASE(flow, energy_and_charge_match_plain_leaves_on_every_slice) {
    for (qcu_time_kind kind = 0; kind < QCU_TIME_KIND_COUNT; ++kind) {
        world *w = open_bounded(generic_boundary(kind), 4, 2, 4, 6);
        const qcu_gauge *gauge = new_gauge(w, 0.8);
        lattice l;
        const matrix *links = lengthened(w, links_of(w, gauge), &l);
        const int slices = w->lattice.extent[3], slice = w->lattice.volume / slices;
        qcu_topology total, again, found[16], expected[16] = {0};
        OK(w, qcu_measure_topology(w->context, gauge, QCU_IMPROVED_LEAVES, &total, found));
        double charge = 0, energy = 0, live = 0;
        for (int site = 0; site < w->lattice.volume; ++site) {
            qcu_topology *e = &expected[site / slice];
            const bool inside =
                !kind || (site >= slice && is_live(w, site - slice) && is_live(w, site + slice));
            if (!is_live(w, site))
                continue;
            add_densities(&l, links, site, false, 1, &e->plain);
            add_densities(&l, links, site, false, inside ? 5.0 / 3 : 1, &e->improved);
            add_densities(&l, links, site, true, inside ? -2.0 / 3 : 0, &e->improved);
        }
        for (int t = 0; t < slices; ++t) {
            charge += expected[t].improved.charge;
            energy += expected[t].plain.energy;
            live += is_live(w, t * slice);
        }
        AT_MOST(distance(found, expected, 4 * (size_t)slices), 1e-13);
        AT_MOST(fabs(total.improved.charge - charge) + fabs(total.plain.energy - energy / live),
                1e-12);
        OK(w,
           qcu_measure_topology(w->context, transformed_gauge(w, gauge, new_haar_transformation(w)),
                                QCU_PLAIN_LEAVES, &again, NULL));
        AT_MOST(distance(&again.plain, &total.plain, 2), 1e-13);
        cr_assert(isnan(again.improved.charge));
    }
}

static matrix plain_exponential(matrix x) {
    matrix term = {{{1}, {0, 1}, {0, 0, 1}}}, sum = term;
    for (int k = 1; k < 25; ++k) {
        term = plus((matrix){0}, 1.0 / k, times(term, x));
        sum = plus(sum, 1, term);
    }
    return sum;
}

/* On an open boundary the staples in time count twice. */
static matrix plain_generator(const world *w, const lattice *l, const matrix *links, int site,
                              int mu, double c1) {
    const qcu_time_kind kind = w->info.time_boundary.kind;
    const int t = coordinate(l, site, 3);
    const bool end =
        mu < 3 && kind && (t == 0 || (kind == QCU_TIME_OPEN && t == w->lattice.extent[3] - 1));
    matrix sum = {0};
    for (int turn = 2; turn < 8; ++turn) {
        const int nu = mu ^ turn / 2, s = turn % 2 ? -1 : 1;
        const int paths[4][4][2] = {{{nu, s}, {mu, 1}, {nu, -s}},
                                    {{nu, 2 * s}, {mu, 1}, {nu, -2 * s}},
                                    {{nu, s}, {mu, 2}, {nu, -s}, {mu, -1}},
                                    {{mu, -1}, {nu, s}, {mu, 2}, {nu, -s}}};
        for (int i = 0; i < (c1 != 0 ? 4 : 1); ++i)
            sum = plus(sum, (i ? c1 : 1 - 8 * c1) * (end && nu == 3 ? 2 : 1),
                       along_legs(l, links, site, paths[i], 4));
    }
    return end && kind == QCU_TIME_SF ? (matrix){0}
                                      : algebra_of(times(sum, dagger(links[4 * site + mu])));
}

static const matrix *plain_flow_step(const world *w, const matrix *start, double c1, double step) {
    const int count = 4 * w->lattice.volume;
    matrix *links = memcpy(case_memory((size_t)count, sizeof *links), start,
                           sizeof *links * (size_t)count),
           *x = case_memory((size_t)count, sizeof *x);
    for (int stage = 0; stage < 3; ++stage) {
        lattice l;
        const matrix *all = lengthened(w, links, &l);
        for (int n = 0; n < count; ++n)
            x[n] = plus(plus((matrix){0}, (double[]){0, -17.0 / 9, -1}[stage], x[n]),
                        step * (double[]){0.25, 8.0 / 9, 0.75}[stage],
                        plain_generator(w, &l, all, n / 4, n % 4, c1));
        for (int n = 0; n < count; ++n)
            links[n] = times(plain_exponential(x[n]), links[n]);
    }
    return links;
}

CASE(flow, a_step_matches_plain_staples_whatever_cg_is) {
    for (int k = 0; k < 6; ++k) {
        const double c1 = k == 4 ? QCU_SYMANZIK : k == 5 ? QCU_IWASAKI : 0;
        world *w = open_bounded(generic_boundary(k < 4 ? (qcu_time_kind)k : QCU_TIME_PERIODIC), 4,
                                2, 2, 4);
        qcu_gauge *gauge = new_gauge(w, 0.6);
        const matrix *expected =
            plain_flow_step(w, plain_flow_step(w, links_of(w, gauge), c1, 0.04), c1, 0.01);
        qcu_gradient_flow flow = {.c1 = c1, .step = 0.04};
        OK(w, qcu_flow_step(w->context, gauge, &flow, INFINITY));
        OK(w, qcu_flow_until(w->context, gauge, &flow, 0.05));
        cr_assert(flow.steps == 2 && flow.time == 0.05);
        AT_MOST(link_distance(w, links_of(w, gauge), expected), 1e-14);
    }
}

CASE(flow, adaptive_steps_reach_the_flow_of_tiny_fixed_ones) {
    world *w = open_bounded(
        generic_boundary(case_colours() == 2 ? QCU_TIME_OPEN : QCU_TIME_PERIODIC), 4, 4, 2, 4);
    qcu_gauge *start = new_gauge(w, 0.9), *exact = gauge_copy_of(w, start);
    OK(w, qcu_flow_until(w->context, exact, &(qcu_gradient_flow){.step = 0.004}, 1));
    int steps = 0;
    for (int tight = 0; tight < 2; ++tight) {
        qcu_gauge *gauge = gauge_copy_of(w, start);
        qcu_gradient_flow flow = {.tolerance = tight ? 1e-7 : 0, .next_step = tight ? 0.15 : 0};
        OK(w, qcu_flow_until(w->context, gauge, &flow, 1));
        AT_MOST(link_distance(w, links_of(w, gauge), links_of(w, exact)),
                tight ? 1e-7 : QCU_FLOW_TOLERANCE);
        cr_assert(flow.time == 1 && (tight ? flow.steps > 4 * steps : flow.steps < 50));
        steps = flow.steps;
    }
}

CASE(flow, an_unstable_step_is_refused_before_any_work) {
    world *w = open_world(2, 2, 2, 2);
    qcu_gauge *gauge = new_gauge(w, 0.5);
    const uint64_t version = qcu_gauge_version(gauge);
    FAILS(w, qcu_flow_until(w->context, gauge, &(qcu_gradient_flow){.step = 0.2}, 4),
          QCU_ERROR_ARGUMENT, "up to 0.156");
    FAILS(
        w,
        qcu_flow_step(w->context, gauge, &(qcu_gradient_flow){.c1 = QCU_IWASAKI, .step = 0.12}, 4),
        QCU_ERROR_ARGUMENT, "unstable");
    FAILS(w, qcu_flow_until(w->context, gauge, &(qcu_gradient_flow){.time = 2}, 1),
          QCU_ERROR_ARGUMENT, "cannot go back");
    FAILS(w, qcu_flow_until(w->context, gauge, &(qcu_gradient_flow){0}, INFINITY),
          QCU_ERROR_NOT_FINITE, "until");
    FAILS(w, qcu_flow_step(w->context, gauge, &(qcu_gradient_flow){.euler = true}, 1),
          QCU_ERROR_ARGUMENT, "fixed step");
    cr_assert(qcu_gauge_version(gauge) == version);
}

/* t^2 E = (t + t^2) / 20. */
CASE(flow, the_scales_of_a_known_energy) {
    double times[40], energies[40];
    for (int i = 0; i < 40; ++i) {
        const double t = times[i] = 0.002 * (i + 1) * (i + 1);
        energies[i] = (1 + t) / (20 * t);
    }
    qcu_scales found = qcu_flow_scales(40, times, energies, 0);
    AT_MOST(fabs(found.t0 - 2) + fabs(found.w0 - sqrt(1.5)), 1e-12);
    found = qcu_flow_scales(30, times, energies, 0);
    cr_assert(isnan(found.t0) && fabs(found.w0 - sqrt(1.5)) < 1e-12);
    AT_MOST(fabs(qcu_flow_scales(40, times, energies, 0.1).t0 - 1), 1e-12);
    cr_assert(isnan(qcu_flow_scales(0, NULL, NULL, 0).w0));
}
