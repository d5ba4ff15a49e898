/* Whole trajectories, as the programs run them. */
#include "bench.h"
#include "tuning.h"

#include <stdlib.h>
#include <string.h>

/* The tenth update from a hot start, with 20 steps of 0.05 in su2hmc's units. In the first the
 * energy change must be tiny beside the action's. Away from equilibrium it grows with the volume,
 * so in the tenth it must be tiny for each of the momenta. */
measurement bench_su2_trajectory(bench *b) {
    const model dense = {.action.beta = 1.7,
                         .quark = {.kappa = 0.178, .diquark = {0.04, 0}},
                         .solver = {.force_tolerance = 1e-7, .energy_tolerance = 1e-10},
                         .length = 2};
    simulation s = simulation_open(b->program, b->params.lattice, 2, &dense, UNMONITORED);
    measurement m = {0};
    simulation_check(&s, qcu_gauge_haar(s.context, s.gauge, &b->random));
    for (int trajectory = 1; trajectory <= 10; ++trajectory) {
        const double started = program_seconds();
        const qcu_trajectory_result result = simulation_update(&s, trajectory, 20, &b->random);
        m = (measurement){.seconds = program_seconds() - started,
                          .iterations = result.force_iterations + result.energy_iterations,
                          .error = fabs(result.energy_change) / (12 * bench_volume(b))};
        if (trajectory == 1)
            bench_verify(b, fabs(result.energy_change / result.action_change), 1e-2);
    }
    simulation_close(&s);
    bench_verify(b, m.error, 1e-4);
    return m;
}

/* PACS-CS's ensemble with a pion of 411 MeV. */
static model two_plus_one(void) {
    model m = usual_algorithm();
    m.action = (qcu_gauge_action){1.9, QCU_IWASAKI};
    m.quark = (qcu_dirac_params){.kappa = 0.13754, .csw = 1.715};
    m.further = (further_quarks){.single_count = 1, .singles = {0.1364}};
    return m;
}

typedef struct chain {
    model model;
    simulation simulation;
    step_count count;
    bool splits;
} chain;

static chain new_chain(const program *self, const int lattice[4], bool splits) {
    chain c = {.model = two_plus_one(), .splits = splits};
    c.model.inner_steps *= splits;
    c.simulation = simulation_open(self, lattice, 3, &c.model, MONITORED);
    c.count = first_step_count(&c.model, lattice);
    return c;
}

/* The means of these trajectories; the error is that of |dH|. */
static measurement advance(chain *c, int trajectories, qcu_random *random) {
    simulation *s = &c->simulation;
    measurement m = {0};
    for (int i = 0; i < trajectories; ++i) {
        if (c->splits)
            revise_splitting(s, &c->model, c->count.age);
        const double started = program_seconds(),
                     solving = qcu_context_usage(s->context).solver_seconds;
        const qcu_trajectory_result result =
            simulation_update(s, c->count.age + 1, c->count.steps, random);
        m.seconds += (program_seconds() - started) / trajectories;
        m.baseline += (qcu_context_usage(s->context).solver_seconds - solving) / trajectories;
        m.error += fabs(result.energy_change) / trajectories;
        m.iterations += (result.force_iterations + result.energy_iterations) / trajectories;
        m.steps = c->count.steps;
        simulation_note_ranges(s, &c->model);
        revise_step_count(&c->count, &c->model, result.energy_change);
    }
    return m;
}

enum { SITE_REALS = 72 };

/* Thermalised on half the extents, by each rank alone and once for all cases. */
static const double *small_links(bench *b, const int small[4]) {
    static double *links;
    static int extent;
    if (links && extent == small[0])
        return links;
    program alone = *b->program;
    alone.context = (qcu_context_params){0};
    chain c = new_chain(&alone, small, true);
    const simulation *s = &c.simulation;
    qcu_random random = {.seed = 1};
    simulation_check(s, qcu_gauge_heat_bath(s->context, s->gauge, 5.8, 40, 2, &random));
    advance(&c, 20, &random);
    free(links);
    links = bench_host_array(b, SITE_REALS * (size_t)qcu_context_describe(s->context).local_volume);
    extent = small[0];
    simulation_check(s, qcu_gauge_export(s->context, s->gauge, links, NULL));
    simulation_close(&c.simulation);
    return links;
}

/* On L^3 x 2L, from sixteen copies of the small field. The steps settle in four trajectories. */
measurement bench_two_plus_one(bench *b) {
    const int l = b->params.lattice[0], lattice[4] = {l, l, l, 2 * l},
              small[4] = {l / 2, l / 2, l / 2, l};
    const double *tile = small_links(b, small);
    chain c = new_chain(b->program, lattice, !strstr(b->id, "unsplit"));
    const simulation *s = &c.simulation;
    const qcu_context_info info = qcu_context_describe(s->context);
    double *links = bench_host_array(b, SITE_REALS * (size_t)info.local_volume);
    for (int64_t site = 0; site < info.local_volume; ++site) {
        int64_t from = 0;
        for (int64_t mu = 0, rest = site, stride = 1; mu < 4;
             rest /= info.local[mu], stride *= small[mu++])
            from += stride * ((info.origin[mu] + rest % info.local[mu]) % small[mu]);
        memcpy(links + SITE_REALS * site, tile + SITE_REALS * from, SITE_REALS * sizeof *links);
    }
    simulation_check(s, qcu_gauge_import(s->context, s->gauge, links, NULL));
    free(links);
    advance(&c, 4, &b->random);
    const measurement m = advance(&c, 3, &b->random);
    simulation_close(&c.simulation);
    bench_verify(b, m.error, 1.5);
    return m;
}
