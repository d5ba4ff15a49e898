/* qcu-hmc: two flavours of Wilson or clover quarks. */
#include "checkpoint.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct totals {
    int trajectories, accepted;
    double plaquette, weight; /* the sums of the plaquette and of exp(-dH) */
} totals;

static double plaquette_of(const simulation *s) {
    qcu_plaquettes plaquettes;
    simulation_check(s, qcu_plaquette(s->context, s->gauge, &plaquettes));
    return plaquettes.mean;
}

static simulation open_for(const program *self, const hmc_options *o) {
    qcu_file_info file = {.colours = o->file.colours};
    memcpy(file.lattice, o->file.lattice, sizeof file.lattice);
    if (o->gauge && qcu_file_inspect(o->gauge, &o->file, &file) != QCU_OK)
        program_fail(self, EXIT_FAILURE, "%s", file.message);
    const simulation s = simulation_open(self, file.lattice, file.colours, &o->model);
    if (o->gauge) {
        qcu_file_params in_group = o->file;
        in_group.remove_boundary_signs = true;
        program_read_gauge(self, s.context, s.gauge, o->gauge, &in_group, &file);
        for (int mu = 0; self->prints && mu < 4; ++mu)
            if (file.boundary_sign[mu])
                fprintf(stderr,
                        "%s: the sign in the file's %c links is taken out, as HMC needs links in "
                        "SU(3); --bc alone counts\n",
                        self->name, "xyzt"[mu]);
        simulation_check(&s, qcu_gauge_reunitarise(s.context, s.gauge));
    }
    return s;
}

/* With rectangles, Wilson's action has about the same lattice spacing at (1 - 4.5 c1) beta. */
static void make_start(const simulation *s, const hmc_options *o) {
    const qcu_gauge_action *action = &o->model.action;
    qcu_random random = simulation_random(o->seed, 0);
    if (o->start != START_COLD)
        simulation_check(s, qcu_gauge_haar(s->context, s->gauge, &random));
    if (o->start == START_QUENCHED)
        simulation_check(s, qcu_gauge_heat_bath(s->context, s->gauge,
                                                (1 - 4.5 * action->c1) * action->beta, 30, 2,
                                                &random));
}

static void print_line(const simulation *s, int trajectory, const qcu_trajectory_result *result,
                       double plaquette, double seconds) {
    const int steps = s->dynamics.levels[0].steps,
              iterations = result->force_iterations + result->energy_iterations;
    qcu_complex_f64 loop;
    simulation_check(s, qcu_polyakov_loop(s->context, s->gauge, 3, &loop));
    if (s->program->prints && s->program->json)
        printf("{\"trajectory\": %d, \"dH\": %.17g, \"accepted\": %s, \"plaquette\": %.17g, "
               "\"seconds\": %.17g, \"polyakov\": [%.17g, %.17g], \"steps\": %d, \"iterations\": "
               "%d}\n",
               trajectory, result->energy_change, result->accepted ? "true" : "false", plaquette,
               seconds, loop.re, loop.im, steps, iterations);
    else if (s->program->prints)
        printf("%10d %11.4g %9s %15.12f %10.6f %6d %11d %9.3g\n", trajectory, result->energy_change,
               result->accepted ? "yes" : "no", plaquette, loop.re, steps, iterations, seconds);
    const bool written = fflush(stdout) == 0;
    program_require(s->program, written, "cannot write the output: %s", strerror(errno));
}

/* The line comes before the checkpoint, so that a kill can repeat one but not lose it. */
static totals run(simulation *s, const hmc_options *o, const char *description, int done,
                  step_count count) {
    const double started = program_seconds();
    totals sum = {0};
    while (done + sum.trajectories < o->trajectories) {
        const int trajectory = done + ++sum.trajectories;
        program_progress(s->program, "trajectories", sum.trajectories - 1, o->trajectories - done,
                         started);
        const double begun = program_seconds();
        qcu_random random = simulation_random(o->seed, trajectory);
        const qcu_trajectory_result result = simulation_update(s, trajectory, count.steps, &random);
        const double plaquette = plaquette_of(s);
        program_progress(s->program, "", 0, 0, 0);
        print_line(s, trajectory, &result, plaquette, program_seconds() - begun);
        if (o->steps == 0)
            revise_step_count(&count, &o->model, trajectory, result.energy_change);
        if (o->checkpoint)
            save_checkpoint(s, o, description, trajectory, count);
        sum.accepted += result.accepted;
        sum.plaquette += plaquette;
        sum.weight += exp(-result.energy_change);
    }
    return sum;
}

int main(int argc, char **argv) {
    program self = program_start("qcu-hmc", hmc_help, &argc, &argv);
    const hmc_options o = read_hmc_options(&self, argc, argv);
    simulation s = open_for(&self, &o);
    const qcu_context_info info = qcu_context_describe(s.context);
    char description[QCU_NOTE_SIZE];
    describe_hmc_options(&o, o.gauge ? plaquette_of(&s) : 0, description);
    step_count count =
        o.steps ? (step_count){o.steps, 0} : first_step_count(&o.model, info.lattice);
    const int done = o.checkpoint ? resume_from_checkpoint(&s, &o, description, &count) : 0;
    if (done == 0 && !o.gauge)
        make_start(&s, &o);

    const bool table = self.prints && !self.json;
    if (table) {
        printf("SU(%d) on %dx%dx%dx%d, %s", info.colours, info.lattice[0], info.lattice[1],
               info.lattice[2], info.lattice[3], info.device_name);
        if (done > 0)
            printf(", going on from trajectory %d", done);
        printf("\n\n%10s %11s %9s %15s %10s %6s %11s %9s\n", "trajectory", "dH", "accepted",
               "plaquette", "Polyakov", "steps", "iterations", "seconds");
    }
    const totals sum = run(&s, &o, description, done, count);
    if (table && sum.trajectories > 0)
        printf("\nmeans of these %d, thermalisation included: acceptance %.3f, plaquette %.6f, "
               "exp(-dH) %.4g\n",
               sum.trajectories, (double)sum.accepted / sum.trajectories,
               sum.plaquette / sum.trajectories, sum.weight / sum.trajectories);
    simulation_close(&s);
    program_exit(&self, EXIT_SUCCESS);
}
