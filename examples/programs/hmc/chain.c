#include "chain.h"

void make_trajectory(hmc_job *job, trajectory_record *record, qcu_random *random) {
    simulation *s = &job->simulation;
    run_state *state = &job->state;
    if (chooses_splitting(state))
        revise_splitting(s, &state->model, &state->count);
    *random = simulation_random(state->stream, ++state->trajectory);
    monitor_before(s, &state->monitors, state->trajectory, state->count.steps, *random,
                   &record->monitors);
    const double begun = program_seconds(), solving = qcu_context_usage(s->context).solver_seconds;
    record->result = simulation_update(s, state->trajectory, state->count.steps, random);
    record->seconds = program_seconds() - begun;
    record->solver_seconds = qcu_context_usage(s->context).solver_seconds - solving;
    simulation_note_ranges(s, &state->model);
}

void measure_trajectory(hmc_job *job, trajectory_record *record, qcu_random random) {
    const simulation *s = &job->simulation;
    record->plaquette = simulation_plaquettes(s).mean;
    monitor_after(s, &job->state.monitors, job->state.trajectory, random, &job->flowed,
                  &record->monitors);
}

void conclude_trajectory(hmc_job *job, const trajectory_record *record, const char *checkpoint) {
    run_state *state = &job->state;
    state->rejections = record->result.accepted ? 0 : state->rejections + 1;
    if (state->fixed_steps == 0)
        revise_step_count(&state->count, &state->model, record->result.energy_change);
    if (checkpoint)
        save_checkpoint(&job->simulation, checkpoint, state);
}

bool is_stuck(const run_state *state) {
    return state->max_rejections > 0 && state->rejections >= state->max_rejections;
}
