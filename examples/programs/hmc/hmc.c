/* qcu-hmc: two flavours of Wilson or clover quarks. */
#include "hmc_start.h"
#include "time_boundary.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct totals {
    int trajectories, accepted;
    double plaquette, weight; /* the sums of the plaquette and of exp(-dH) */
} totals;

static int ratio_count(const model *m) {
    int count = 0;
    while (count < MAX_RATIOS && m->heavy_kappas[count] != 0)
        ++count;
    return count;
}

static void print_heading(const hmc_job *job) {
    static const char *const starts[] = {"quenched", "hot", "cold"};
    const qcu_context_info info = qcu_context_describe(job->simulation.context);
    const run_state *state = &job->state;
    const model *m = &state->model;
    const qcu_dirac_params *q = &m->quark;
    printf("SU(%d) on %dx%dx%dx%d, %s", info.colours, info.lattice[0], info.lattice[1],
           info.lattice[2], info.lattice[3], info.device_name);
    if (state->trajectory > 0)
        printf(", going on from trajectory %d", state->trajectory);
    printf("\nstart      %s\nseed       %" PRIu64 "\n",
           *job->file.text ? job->file.text : starts[state->start], state->seed);
    printf("action     %s, beta %.15g, kappa %.15g, csw %.15g%s, mu %.15g, diquark %.15g,%.15g, bc "
           "%s\n",
           gauge_action_name(m->action.c1), m->action.beta, q->kappa, q->csw,
           q->clover ? " (exponential)" : "", q->chemical_potential, q->diquark.re, q->diquark.im,
           boundaries_text(q->boundary).text);
    print_boundary(&m->boundary);
    printf("algorithm  %s, length %.15g, steps %s, gauge-steps %d, force-tol %g, energy-tol %g, "
           "solver %s%s",
           qcu_integrator_name(m->integrator), m->length, state->fixed_steps ? "fixed" : "auto",
           m->gauge_steps, m->solver.force_tolerance, m->solver.energy_tolerance,
           qcu_method_name(m->solver.method), m->heavy_kappas[0] != 0 ? ", hasenbusch " : "");
    for (int i = 0; i < ratio_count(m); ++i)
        printf("%s%s", i ? "," : "", exact_text(m->heavy_kappas[i]).text);
    printf("\nversion    qcu " QCU_VERSION "\n\n%10s %11s %9s %15s %10s %6s %11s %9s\n",
           "trajectory", "dH", "accepted", "plaquette", "Polyakov", "steps", "iterations",
           "seconds");
}

static json_t *settings_json(const hmc_job *job) {
    const model *m = &job->state.model;
    const qcu_dirac_params *q = &m->quark;
    json_t *settings = json_line();
    json_put(settings, "action", json_string(gauge_action_name(m->action.c1)));
    json_put(settings, "beta", json_of_real(m->action.beta));
    json_put(settings, "kappa", json_of_real(q->kappa));
    json_put(settings, "csw", json_of_real(q->csw));
    json_put(settings, "mu", json_of_real(q->chemical_potential));
    json_put(settings, "diquark", json_of_complex(q->diquark));
    json_put(settings, "bc", json_string(boundaries_text(q->boundary).text));
    json_put(settings, "clover", json_string(clover_kind_name(q->clover)));
    json_put_boundary(settings, &m->boundary);
    json_put(settings, "length", json_of_real(m->length));
    json_put(settings, "gauge_steps", json_integer(m->gauge_steps));
    json_put(settings, "solver", json_string(qcu_method_name(m->solver.method)));
    json_put(settings, "hasenbusch", json_of_reals(m->heavy_kappas, ratio_count(m)));
    put_simulation_settings(settings, &job->simulation, m, job->file.text, job->state.seed);
    return settings;
}

static void print_line(const hmc_job *job, const qcu_trajectory_result *result, double plaquette,
                       double seconds) {
    const simulation *s = &job->simulation;
    const int trajectory = job->state.trajectory, steps = job->state.count.steps,
              iterations = result->force_iterations + result->energy_iterations;
    qcu_complex_f64 loop;
    simulation_check(s, qcu_polyakov_loop(s->context, s->gauge, 3, &loop));
    if (s->program->prints && s->program->json) {
        json_t *results = trajectory_json(trajectory, result->energy_change, result->accepted,
                                          plaquette, seconds);
        json_put(results, "polyakov", json_of_complex(loop));
        json_put(results, "steps", json_integer(steps));
        json_put(results, "iterations", json_integer(iterations));
        json_print_line(results, settings_json(job));
    } else if (s->program->prints) {
        printf("%10d %11.4g %9s %15.12f %10.6f %6d %11d %9.3g\n", trajectory, result->energy_change,
               result->accepted ? "yes" : "no", plaquette, loop.re, steps, iterations, seconds);
    }
    program_flush(s->program);
}

/* The line comes before the checkpoint, so that a kill can repeat one but not lose it. */
static totals run(hmc_job *job, const hmc_options *o) {
    simulation *s = &job->simulation;
    run_state *state = &job->state;
    const int wanted = o->trajectories - state->trajectory;
    const double started = program_seconds();
    totals sum = {0};
    for (; sum.trajectories < wanted; ++sum.trajectories) {
        program_progress(s->program, "trajectories", sum.trajectories, wanted, started);
        const double begun = program_seconds();
        qcu_random random = simulation_random(state->stream, ++state->trajectory);
        const qcu_trajectory_result result =
            simulation_update(s, state->trajectory, state->count.steps, &random);
        const double plaquette = simulation_plaquettes(s).mean;
        program_progress(s->program, "", 0, 0, 0);
        print_line(job, &result, plaquette, program_seconds() - begun);
        if (state->fixed_steps == 0)
            revise_step_count(&state->count, &state->model, result.energy_change);
        if (o->checkpoint)
            save_checkpoint(s, o->checkpoint, state);
        sum.accepted += result.accepted;
        sum.plaquette += plaquette;
        sum.weight += exp(-result.energy_change);
    }
    return sum;
}

int main(int argc, char **argv) {
    program self = program_start("qcu-hmc", &argc, &argv);
    const hmc_options o = read_hmc_options(&self, argc, argv);
    hmc_job job = start_job(&self, &o);
    if (self.prints && !o.checkpoint)
        fprintf(stderr, "%s: without --checkpoint DIR this run saves nothing\n", self.name);
    if (self.prints && job.state.trajectory >= o.trajectories)
        fprintf(stderr, "%s: the run is at trajectory %d already; --trajectories names the last\n",
                self.name, job.state.trajectory);
    const bool table = self.prints && !self.json;
    if (table)
        print_heading(&job);
    program_flush(&self);
    const totals sum = run(&job, &o);
    if (table && sum.trajectories > 0)
        printf("\nmeans of these %d, thermalisation included: acceptance %.3f, plaquette %.6f, "
               "exp(-dH) %.4g\n",
               sum.trajectories, (double)sum.accepted / sum.trajectories,
               sum.plaquette / sum.trajectories, sum.weight / sum.trajectories);
    simulation_close(&job.simulation);
    program_exit(&self, EXIT_SUCCESS);
}
