/* qcu-hmc: Wilson, clover and twisted-mass quarks in any number of flavours. */
#include "hmc_report.h"
#include "stopping.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

/* Returns the exit status, or -1 to go on. */
static int report_stop(const hmc_job *job, const hmc_options *o, const job_clock *clock) {
    const program *self = job->simulation.program;
    const run_state *state = &job->state;
    const stop_cause cause = cause_to_stop(self, clock);
    const bool stuck = is_stuck(state);
    if (cause == GOES_ON && !stuck)
        return -1;
    if (self->prints && stuck)
        fprintf(stderr,
                "%s: %d trajectories in a row were rejected; give more --steps, a shorter "
                "--length, or --max-rejections 0. ",
                self->name, state->rejections);
    else if (self->prints)
        fprintf(stderr, "%s: %s. ", self->name,
                cause == TERMINATED ? "SIGTERM has come"
                                    : "another trajectory would not fit in --wall-time");
    if (self->prints)
        fprintf(stderr, "The run ends at trajectory %d%s\n", state->trajectory,
                o->checkpoint ? ", whose checkpoint is whole" : "");
    return stuck ? EXIT_FAILURE : cause == TERMINATED ? 128 + SIGTERM : EXIT_SUCCESS;
}

/* The line comes before the checkpoint, so that a kill can repeat one but not lose it. Returns the
 * exit status. */
static int run(hmc_job *job, const hmc_options *o, job_clock *clock, totals *sum) {
    const simulation *s = &job->simulation;
    const int wanted = o->trajectories - job->state.trajectory;
    const double started = program_seconds();
    for (; sum->trajectories < wanted; ++sum->trajectories) {
        const int status = report_stop(job, o, clock);
        if (status >= 0)
            return status;
        program_progress(s->program, "trajectories", sum->trajectories, wanted, started);
        const double begun = program_seconds();
        trajectory_record record;
        qcu_random random;
        make_trajectory(job, &record, &random);
        measure_trajectory(job, &record, random);
        program_progress(s->program, "", 0, 0, 0);
        print_trajectory(job, &record);
        conclude_trajectory(job, &record, o->checkpoint);
        clock->longest = fmax(clock->longest, program_seconds() - begun);
        sum->accepted += record.result.accepted;
        sum->plaquette += record.plaquette;
        sum->weight += exp(-record.result.energy_change);
    }
    return EXIT_SUCCESS;
}

int main(int argc, char **argv) {
    job_clock clock = {.started = program_seconds()};
    program self = program_start("qcu-hmc", &argc, &argv);
    const hmc_options o = read_hmc_options(&self, argc, argv);
    hmc_job job = {0};
    start_job(&job, &self, &o);
    clock.limit = o.wall_time;
    catch_termination();
    if (self.prints && !o.checkpoint)
        fprintf(stderr, "%s: without --checkpoint DIR this run saves nothing\n", self.name);
    if (self.prints && job.state.trajectory >= o.trajectories)
        fprintf(stderr, "%s: the run is at trajectory %d already; --trajectories names the last\n",
                self.name, job.state.trajectory);
    const bool table = self.prints && !self.json;
    if (table)
        print_heading(&job);
    program_flush(&self);
    totals sum = {0};
    const int status = run(&job, &o, &clock, &sum);
    if (table && sum.trajectories > 0)
        print_summary(&job, &sum);
    close_job(&job);
    program_exit(&self, status);
}
