/* Whole trajectories, as the programs run them. */
#include "bench.h"
#include "tuning.h"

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

/* Rough trajectories without the accept step. The quarks start heavy, since a quenched field has
 * modes that would throw light ones off. */
static void thermalise(simulation *s) {
    enum { STAGES = 6, TRAJECTORIES = 4 };
    qcu_random random = {.seed = 1};
    qcu_algebra *momenta = NULL;
    simulation_check(s, qcu_algebra_create(s->context, QCU_F64, &momenta));
    simulation_check(s, qcu_gauge_heat_bath(s->context, s->gauge, 5.8, 60, 2, &random));
    for (int stage = 0; stage < STAGES; ++stage) {
        model m = two_plus_one(QCU_OMF2, 0.0003 * pow(fmax(STAGES - 2 - stage, 0), 2));
        step_count count = {0};
        m.solver.force_tolerance = m.solver.energy_tolerance = 1e-4;
        m.settings[FIRST_SINGLE][SET_ERROR] = 1e-4;
        m.gauge_steps = 1;
        simulation_check(s, qcu_dirac_set_params(s->context, s->pair, &m.quark));
        simulation_make_terms(s, &m);
        revise_splitting(s, &m, &count);
        s->dynamics.levels[0].steps = 6;
        for (int i = 0; i < TRAJECTORIES; ++i) {
            simulation_check(s, qcu_momenta_refresh(s->context, momenta, &random));
            for (int k = 0; k < s->term_count; ++k)
                simulation_check(s, qcu_term_refresh(s->context, s->terms[k].term, &random));
            simulation_check(s, qcu_integrate(s->context, s->gauge, momenta, &s->dynamics));
        }
    }
    qcu_algebra_destroy(momenta);
}

/* A first trajectory with qcu-hmc's defaults on L^3 x 2L. The error is |dH|, and the baseline the
 * time in solvers. */
measurement bench_two_plus_one(bench *b) {
    const int l = b->params.lattice[0], lattice[4] = {l, l, l, 2 * l};
    model m = two_plus_one(usual_integrator(lattice), 0);
    simulation s;
    simulation_open(&s, b->program, lattice, 3, &m, MONITORED);
    step_count count = first_step_count(&m, lattice);
    thermalise(&s);
    simulation_make_terms(&s, &m);
    revise_splitting(&s, &m, &count);
    const double started = program_seconds(), solving = qcu_context_usage(s.context).solver_seconds;
    const qcu_trajectory_result result = simulation_update(&s, 1, count.steps, &b->random);
    const measurement found = {.seconds = program_seconds() - started,
                               .baseline = qcu_context_usage(s.context).solver_seconds - solving,
                               .error = bench_verify(b, fabs(result.energy_change), 3),
                               .iterations = result.force_iterations + result.energy_iterations,
                               .steps = count.steps};
    simulation_close(&s);
    return found;
}
