#include "run_state.h"
#include "term_settings.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const integrator_words[TIME_SCALES] = {"integrator", "inner-integrator",
                                                          "gauge-integrator"};

run_state default_run_state(qcu_integrator integrator) {
    run_state state = {.keep = DEFAULT_KEEP,
                       .model = usual_algorithm(integrator),
                       .monitors = {.flow_time = 1, .reweight_noise = 24, .reweight_factors = 1},
                       .max_rejections = 20};
    qcu_boundary *boundary = state.model.quark.boundary;
    for (int mu = 0; mu < 4; ++mu)
        boundary[mu].kind = boundary_kind(boundary, mu);
    return state;
}

bool chooses_splitting(const run_state *state) {
    return !state->fixed_splitting && state->fixed_steps == 0 && has_term(&state->model, PAIR);
}

line note_of(const run_state *state) {
    const model *m = &state->model;
    const monitor_plan *plan = &state->monitors;
    const stated_action action = action_of(m);
    line note = {""};
    add_text(&note,
             "qcu-hmc %d: %d %d %a gauge=%.8f start=%d seed=%" PRIu64 " stream=%" PRIu64 " %s",
             m->further.fermion.kind == WILSON ? 3 : 4, state->trajectory, state->count.steps,
             state->count.violation, state->start_plaquette, (int)state->start, state->seed,
             state->stream, action_words(&action).text);
    add_numbers(&note, "hasenbusch", m->heavy_kappas, MAX_RATIOS);
    add_text(&note, " chosen=%d length=%s steps=%d tuned=%d inner-steps=%d gauge-steps=%d",
             !state->fixed_splitting, exact_text(m->length).text, state->fixed_steps,
             state->count.age, m->inner_steps, m->gauge_steps);
    for (time_scale scale = OUTER_SCALE; scale < TIME_SCALES; ++scale)
        add_text(&note, " %s=%s", integrator_words[scale],
                 qcu_integrator_name(m->integrators[scale]));
    add_text(&note, " force-tol=%s energy-tol=%s solver=%s max-iter=%d",
             exact_text(m->solver.force_tolerance).text,
             exact_text(m->solver.energy_tolerance).text, qcu_method_name(m->solver.method),
             m->solver.max_iterations);
    add_term_words(&note, m);
    add_text(
        &note,
        " reversibility-every=%d flow-every=%d flow-time=%s reweight-every=%d reweight-noise=%d "
        "reweight-factors=%d rejections=%d max-rejections=%d keep=%d",
        plan->reversibility_every, plan->flow_every, exact_text(plan->flow_time).text,
        plan->reweight_every, plan->reweight_noise, plan->reweight_factors, state->rejections,
        state->max_rejections, state->keep);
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

static bool read_integrator_word(const char *note, const char *name, qcu_integrator *integrator) {
    for (*integrator = QCU_OMF2; *integrator < QCU_INTEGRATOR_COUNT; ++*integrator)
        if (note_states(note, name, qcu_integrator_name(*integrator)))
            return true;
    return false;
}

static bool read_version_1(const char *note, run_state *state) {
    model *m = &state->model;
    char *rest = strchr(note, ':') + 1;
    int start = 0;
    const bool counted = as_count(strtod(rest, &rest), &state->trajectory) &&
                         as_count(strtod(rest, &rest), &state->count.steps);
    state->count.violation = strtod(rest, NULL);

    bool whole = counted && state->count.steps > 0 && state->count.violation >= 0 &&

                 note_numbers(note, "gauge", &state->start_plaquette, 1) &&
                 note_count(note, "start", &start) && start <= START_FILE &&
                 read_key(note, "seed", &state->seed) &&
                 note_numbers(note, "hasenbusch", m->heavy_kappas, MAX_RATIOS) &&
                 note_numbers(note, "length", &m->length, 1) &&
                 note_count(note, "steps", &state->fixed_steps) &&
                 note_count(note, "gauge-steps", &m->gauge_steps) &&
                 note_numbers(note, "force-tol", &m->solver.force_tolerance, 1) &&
                 note_numbers(note, "energy-tol", &m->solver.energy_tolerance, 1);
    for (time_scale scale = OUTER_SCALE; scale < TIME_SCALES; ++scale)
        whole = whole && read_integrator_word(
                             note, integrator_words[note_version(note) > 2 ? scale : OUTER_SCALE],
                             &m->integrators[scale]);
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

static bool read_version_3(const char *note, run_state *state) {
    monitor_plan *plan = &state->monitors;
    state->fixed_splitting = note_states(note, "chosen", "0");
    return note_count(note, "inner-steps", &state->model.inner_steps) &&
           read_term_words(note, &state->model) &&
           note_count(note, "reversibility-every", &plan->reversibility_every) &&
           note_count(note, "flow-every", &plan->flow_every) &&
           note_numbers(note, "flow-time", &plan->flow_time, 1) &&
           note_count(note, "reweight-every", &plan->reweight_every) &&
           note_count(note, "reweight-noise", &plan->reweight_noise) &&
           note_count(note, "reweight-factors", &plan->reweight_factors) &&
           note_count(note, "rejections", &state->rejections) &&
           note_count(note, "max-rejections", &state->max_rejections);
}

bool read_run_state(const program *self, const char *file_name, const qcu_file_info *file,
                    run_state *state) {
    stated_action action;
    if (!read_stated_action(self, file_name, file, &action))
        return false;
    const int version = note_version(file->note);
    const run_state usual = default_run_state(QCU_OMF2);
    run_state found = {.model = {.action = action.gauge,
                                 .quark = action.quark,
                                 .further = action.further,
                                 .boundary = action.boundary},
                       .fixed_splitting = true,
                       .monitors = usual.monitors,
                       .max_rejections = usual.max_rejections};
    const bool whole = read_version_1(file->note, &found);
    /* In version 1 the seed is the stream, and the steps were chosen from trajectory 1 on. */
    found.stream = found.seed;
    found.count.age = found.fixed_steps ? 0 : found.trajectory;
    if (!whole || (version > 1 && !read_version_2(file->note, &found)) ||
        (version > 2 && !read_version_3(file->note, &found)))
        program_fail(self, EXIT_FAILURE, "%s: the state in qcu-hmc's note is damaged", file_name);
    *state = found;
    return true;
}
