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
    simulation s;
    simulation_open(&s, b->program, b->params.lattice, 2, &dense, UNMONITORED);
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

/* PACS-CS's ensemble with a pion of 570 MeV, or with both kappas lower. */
static model two_plus_one(qcu_integrator integrator, double lower) {
    model m = usual_algorithm(integrator);
    m.action = (qcu_gauge_action){1.9, QCU_IWASAKI};
    m.quark = (qcu_dirac_params){.kappa = 0.13727 - lower, .csw = 1.715};
    m.further = (further_quarks){.single_count = 1, .singles = {0.1364 - lower}};
    return m;
}

typedef struct thermalisation {
    qcu_random random;
    json_t *plaquettes; /* after each trajectory */
} thermalisation;

static void note_plaquette(const simulation *s, json_t *plaquettes) {
    json_array_append_new(plaquettes, json_of_real(simulation_plaquettes(s).mean));
}

/* Without the accept step, and with loose solves. */
static void run_roughly(simulation *s, model m, int steps, int trajectories, thermalisation *t) {
    step_count count = {0};
    qcu_algebra *momenta = NULL;
    m.solver.force_tolerance = m.solver.energy_tolerance = 1e-4;
    m.settings[FIRST_SINGLE][SET_ERROR] = 1e-4;
    simulation_check(s, qcu_algebra_create(s->context, QCU_F64, &momenta));
    simulation_check(s, qcu_dirac_set_params(s->context, s->pair, &m.quark));
    simulation_make_terms(s, &m);
    revise_splitting(s, &m, &count);
    s->dynamics.levels[0].steps = steps;
    for (int i = 0; i < trajectories; ++i) {
        simulation_check(s, qcu_momenta_refresh(s->context, momenta, &t->random));
        for (int k = 0; k < s->term_count; ++k)
            simulation_check(s, qcu_term_refresh(s->context, s->terms[k].term, &t->random));
        simulation_check(s, qcu_integrate(s->context, s->gauge, momenta, &s->dynamics));
        note_plaquette(s, t->plaquettes);
    }
    qcu_algebra_destroy(momenta);
}

enum { SITE_REALS = 4 * 18 };

/* The links of a whole small lattice, which each rank makes for itself. The quarks start heavy,
 * since a quenched field has modes that would throw light ones off. */
static double *thermalise_cell(const bench *b, const int cell[4], thermalisation *t) {
    const model physical = two_plus_one(QCU_OMF4, 0);
    program alone = *b->program;
    alone.context.communicator = NULL;
    memset(alone.context.grid, 0, sizeof alone.context.grid);
    simulation s;
    simulation_open(&s, &alone, cell, 3, &physical, UNMONITORED);
    simulation_check(&s, qcu_gauge_heat_bath(s.context, s.gauge, 5.8, 60, 2, &t->random));
    for (int stage = 4; stage >= 0; --stage)
        run_roughly(&s, two_plus_one(QCU_OMF2, 0.0003 * stage * stage), 6, 4, t);
    run_roughly(&s, physical, 4, 40, t);
    double *links =
        bench_host_array(b, SITE_REALS * (size_t)qcu_context_describe(s.context).local_volume);
    simulation_check(&s, qcu_gauge_export(s.context, s.gauge, links, NULL));
    simulation_close(&s);
    return links;
}

/* Repeats a cell of half the extents, and lets a few trajectories tell its copies apart. */
static void thermalise(const bench *b, simulation *s, int steps, thermalisation *t) {
    const qcu_context_info info = qcu_context_describe(s->context);
    int cell[4];
    for (int mu = 0; mu < 4; ++mu)
        cell[mu] = info.lattice[mu] / (info.lattice[0] % 4 ? 1 : 2);
    double *of_cell = thermalise_cell(b, cell, t),
           *links = bench_host_array(b, SITE_REALS * (size_t)info.local_volume);
    for (int site = 0; site < info.local_volume; ++site) {
        int place = 0;
        for (int mu = 0, rest = site, stride = 1; mu < 4;
             rest /= info.local[mu], stride *= cell[mu++])
            place += (info.origin[mu] + rest % info.local[mu]) % cell[mu] * stride;
        memcpy(links + (ptrdiff_t)SITE_REALS * site, of_cell + (ptrdiff_t)SITE_REALS * place,
               SITE_REALS * sizeof *links);
    }
    simulation_check(s, qcu_gauge_import(s->context, s->gauge, links, NULL));
    free(links);
    free(of_cell);
    run_roughly(s, two_plus_one(QCU_OMF4, 0), steps, 3, t);
}

/* A first trajectory with qcu-hmc's defaults on L^3 x 2L. The error is |dH|, and the baseline the
 * time in solvers. */
measurement bench_two_plus_one(bench *b) {
    const int l = b->params.lattice[0], lattice[4] = {l, l, l, 2 * l};
    model m = two_plus_one(usual_integrator(lattice), 0);
    simulation s;
    simulation_open(&s, b->program, lattice, 3, &m, MONITORED);
    step_count count = first_step_count(&m, lattice);
    thermalisation t = {{.seed = 1}, json_array()};
    thermalise(b, &s, count.steps, &t);
    simulation_make_terms(&s, &m);
    revise_splitting(&s, &m, &count);
    const double started = program_seconds(), solving = qcu_context_usage(s.context).solver_seconds;
    const qcu_trajectory_result result = simulation_update(&s, 1, count.steps, &b->random);
    const measurement found = {.seconds = program_seconds() - started,
                               .baseline = qcu_context_usage(s.context).solver_seconds - solving,
                               .error = bench_verify(b, fabs(result.energy_change), 3),
                               .iterations = result.force_iterations + result.energy_iterations,
                               .steps = count.steps,
                               .profile = json_line()};
    note_plaquette(&s, t.plaquettes);
    json_put(found.profile, "terms", terms_json(&s));
    json_put(found.profile, "plaquettes", t.plaquettes);
    simulation_close(&s);
    return found;
}
