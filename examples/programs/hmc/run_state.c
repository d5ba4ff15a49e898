#include "run_state.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

line note_of(const run_state *state) {
    const model *m = &state->model;
    const double *heavy = m->heavy_kappas;
    const stated_action action = action_of(m);
    line note;
    snprintf(note.text, sizeof note.text,
             "qcu-hmc 2: %d %d %a gauge=%.8f start=%d seed=%" PRIu64 " stream=%" PRIu64
             " %.1000s hasenbusch=%s,%s,%s,%s length=%s steps=%d tuned=%d gauge-steps=%d "
             "integrator=%s force-tol=%s energy-tol=%s solver=%s max-iter=%d keep=%d",
             state->trajectory, state->count.steps, state->count.violation, state->start_plaquette,
             (int)state->start, state->seed, state->stream, action_words(&action).text,
             exact_text(heavy[0]).text, exact_text(heavy[1]).text, exact_text(heavy[2]).text,
             exact_text(heavy[3]).text, exact_text(m->length).text, state->fixed_steps,
             state->count.age, m->gauge_steps, qcu_integrator_name(m->integrator),
             exact_text(m->solver.force_tolerance).text,
             exact_text(m->solver.energy_tolerance).text, qcu_method_name(m->solver.method),
             m->solver.max_iterations, state->keep);
    return note;
}

static bool as_count(double value, int *count) {
    const bool fits = value >= 0 && value <= INT_MAX;
    *count = fits ? (int)value : 0;
    return fits;
}

static bool note_count(const char *note, const char *name, int *count) {
    double value = 0;
    return note_numbers(note, name, &value, 1) && as_count(value, count);
}

static bool read_key(const char *note, const char *name, uint64_t *key) {
    const char *text = note_word(note, name);
    char *end = NULL;
    *key = text ? strtoull(text, &end, 10) : 0;
    return text && end != text && *end == ' ';
}

static bool read_both_versions(const char *note, run_state *state) {
    model *m = &state->model;
    char *rest = strchr(note, ':') + 1;
    int start = 0;
    const bool counted = as_count(strtod(rest, &rest), &state->trajectory) &&
                         as_count(strtod(rest, &rest), &state->count.steps);
    state->count.violation = strtod(rest, NULL);
    while (m->integrator < QCU_INTEGRATOR_COUNT &&
           !note_states(note, "integrator", qcu_integrator_name(m->integrator)))
        ++m->integrator;
    const bool whole = counted && state->count.steps > 0 && state->count.violation >= 0 &&
                       m->integrator < QCU_INTEGRATOR_COUNT &&
                       note_numbers(note, "gauge", &state->start_plaquette, 1) &&
                       note_count(note, "start", &start) && start <= START_FILE &&
                       read_key(note, "seed", &state->seed) &&
                       note_numbers(note, "hasenbusch", m->heavy_kappas, MAX_RATIOS) &&
                       note_numbers(note, "length", &m->length, 1) &&
                       note_count(note, "steps", &state->fixed_steps) &&
                       note_count(note, "gauge-steps", &m->gauge_steps) &&
                       note_numbers(note, "force-tol", &m->solver.force_tolerance, 1) &&
                       note_numbers(note, "energy-tol", &m->solver.energy_tolerance, 1);
    state->start = whole && state->start_plaquette == 0 ? (start_kind)start : START_FILE;
    return whole;
}

static bool read_version_2(const char *note, run_state *state) {
    qcu_quark_term_params *solver = &state->model.solver;
    while (solver->method < QCU_METHOD_COUNT &&
           !note_states(note, "solver", qcu_method_name(solver->method)))
        ++solver->method;
    return solver->method < QCU_METHOD_COUNT && read_key(note, "stream", &state->stream) &&
           note_count(note, "tuned", &state->count.age) &&
           note_count(note, "max-iter", &solver->max_iterations) &&
           note_count(note, "keep", &state->keep) && state->keep > 0;
}

bool read_run_state(const program *self, const char *file_name, const qcu_file_info *file,
                    run_state *state) {
    stated_action action;
    if (!read_stated_action(self, file_name, file, &action))
        return false;
    run_state found = {
        .model = {.action = action.gauge, .quark = action.quark, .boundary = action.boundary}};
    const bool whole = read_both_versions(file->note, &found);
    /* In version 1 the seed is the stream, and the steps were chosen from trajectory 1 on. */
    found.stream = found.seed;
    found.count.age = found.fixed_steps ? 0 : found.trajectory;
    if (!whole || (note_version(file->note) > 1 && !read_version_2(file->note, &found)))
        program_fail(self, EXIT_FAILURE, "%s: the state in qcu-hmc's note is damaged", file_name);
    *state = found;
    return true;
}
