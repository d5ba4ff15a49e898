#include "hmc_report.h"
#include "measure_values.h"
#include "term_settings.h"
#include "time_boundary.h"

#include <inttypes.h>
#include <stdio.h>

static void print_further_quarks(const model *m) {
    line words = {""};
    const stated_action action = action_of(m);
    add_further_words(&words, &action);
    if (*words.text)
        printf("          %s\n", words.text);
}

void print_heading(const hmc_job *job) {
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
    printf("action     %s, beta %.15g", gauge_action_name(m->action.c1), m->action.beta);
    if (m->further.fermion.kind == WILSON)
        printf(", kappa %.15g, csw %.15g%s, mu %.15g, diquark %.15g,%.15g", q->kappa, q->csw,
               q->clover ? " (exponential)" : "", q->chemical_potential, q->diquark.re,
               q->diquark.im);
    printf(", bc %s\n", boundaries_text(q->boundary).text);
    print_further_quarks(m);
    print_boundary(&m->boundary);
    printf("algorithm  %s, length %.15g, steps %s, inner-steps %d, gauge-steps %d, force-tol %g, "
           "energy-tol %g, "
           "solver %s%s",
           qcu_integrator_name(m->integrators[OUTER_SCALE]), m->length,
           state->fixed_steps ? "fixed" : "auto", m->inner_steps, m->gauge_steps,
           m->solver.force_tolerance, m->solver.energy_tolerance, qcu_method_name(m->solver.method),
           chooses_splitting(state)  ? ", hasenbusch auto"
           : m->heavy_kappas[0] != 0 ? ", hasenbusch "
                                     : "");
    for (int i = 0; i < ratio_count(m) && !chooses_splitting(state); ++i)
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
    json_put(settings, "kappa", q->kappa != 0 ? json_of_real(q->kappa) : json_null());
    json_put(settings, "twist", json_of_real(q->twist));
    json_put(settings, "single", json_of_reals(m->further.singles, m->further.single_count));
    json_t *doublets = json_array(), *integrators = json_array();
    for (int i = 0; i < m->further.doublet_count; ++i)
        json_array_append_new(doublets, json_of_reals(m->further.doublets[i], 2));
    for (time_scale scale = OUTER_SCALE; scale < TIME_SCALES; ++scale)
        json_array_append_new(integrators, json_string(qcu_integrator_name(m->integrators[scale])));
    json_put(settings, "doublet", doublets);
    json_t *groups = json_array();
    for (const flavour_group *g = m->further.groups; g < m->further.groups + m->further.group_count;
         ++g)
        json_array_append_new(groups,
                              json_of_reals((double[]){g->flavours, g->mass, g->epsilon}, 3));
    json_put_fermion(settings, &m->further.fermion);
    json_put(settings, "quark", groups);
    json_put(settings, "quark_links", json_string(quark_links_of(&m->further).text));
    json_put(settings, "csw", json_of_real(q->csw));
    json_put(settings, "mu", json_of_real(q->chemical_potential));
    json_put(settings, "diquark", json_of_complex(q->diquark));
    json_put(settings, "bc", json_string(boundaries_text(q->boundary).text));
    json_put(settings, "clover", json_string(clover_kind_name(q->clover)));
    json_put_boundary(settings, &m->boundary);
    json_put(settings, "length", json_of_real(m->length));
    json_put(settings, "integrators", integrators);
    json_put(settings, "inner_steps", json_integer(m->inner_steps));
    json_put(settings, "gauge_steps", json_integer(m->gauge_steps));
    json_put(settings, "solver", json_string(qcu_method_name(m->solver.method)));
    json_put(settings, "hasenbusch", json_of_reals(m->heavy_kappas, ratio_count(m)));
    json_put(settings, "set", term_settings_json(m));
    put_simulation_settings(settings, &job->simulation, m, job->file.text, job->state.seed);
    return settings;
}

/* At c1 = 1/8 the action has only rectangles, twelve to a site. Boundaries weigh them unevenly. */
static double mean_rectangle(const simulation *s) {
    const qcu_context_info info = qcu_context_describe(s->context);
    const int *l = info.lattice;
    qcu_energy energy = {NAN, 0};
    if (s->action.boundary.kind == QCU_TIME_PERIODIC)
        simulation_check(
            s, qcu_gauge_energy(s->context, s->gauge, &(qcu_gauge_action){8, 0.125}, &energy));
    return 1 - (energy.coarse + energy.fine) / (12.0 * l[0] * l[1] * l[2] * l[3]);
}

static qcu_complex_f64 polyakov_loop(const simulation *s) {
    qcu_complex_f64 loop;
    simulation_check(s, qcu_polyakov_loop(s->context, s->gauge, 3, &loop));
    return loop;
}

void write_trajectory_json(const hmc_job *job, const trajectory_record *record, FILE *to) {
    const simulation *s = &job->simulation;
    const qcu_trajectory_result *result = &record->result;
    const double rectangle = mean_rectangle(s);
    const qcu_complex_f64 loop = polyakov_loop(s);
    if (!to)
        return;
    json_t *results = trajectory_json(job->state.trajectory, result->energy_change,
                                      result->accepted, record->plaquette, record->seconds);
    json_put(results, "rectangle", json_of_real(rectangle));
    json_put(results, "polyakov", json_of_complex(loop));
    json_put(results, "steps", json_integer(job->state.count.steps));
    json_put(results, "iterations",
             json_integer(result->force_iterations + result->energy_iterations));
    json_put(results, "solver_seconds", json_of_real(record->solver_seconds));
    json_put(results, "terms", terms_json(s));
    json_put_monitors(results, &job->state.monitors, &record->monitors);
    json_write_line(to, results, settings_json(job));
}

static void print_row(const hmc_job *job, const trajectory_record *record) {
    const qcu_trajectory_result *result = &record->result;
    const qcu_complex_f64 loop = polyakov_loop(&job->simulation);
    if (!job->simulation.program->prints)
        return;
    printf("%10d %11.4g %9s %15.12f %10.6f %6d %11d %9.3g\n", job->state.trajectory,
           result->energy_change, result->accepted ? "yes" : "no", record->plaquette, loop.re,
           job->state.count.steps, result->force_iterations + result->energy_iterations,
           record->seconds);
    print_monitors(&job->state.monitors, &record->monitors);
}

void print_trajectory(const hmc_job *job, const trajectory_record *record) {
    const program *self = job->simulation.program;
    if (self->json)
        write_trajectory_json(job, record, self->prints ? stdout : NULL);
    else
        print_row(job, record);
    program_flush(self);
}

void print_summary(const hmc_job *job, const totals *sum) {
    const simulation *s = &job->simulation;
    printf("\n%-14s %11s %11s %11s %9s\n", "the last one's", "dH", "force", "iterations",
           "seconds");
    for (int i = 0; i < s->term_count; ++i) {
        const qcu_term_counts counts = qcu_term_usage(s->terms[i].term);
        printf("%-14s %11.4g %11.4g %11" PRId64 " %9.3g\n", s->terms[i].name.text,
               counts.action_change, counts.force, term_iterations(counts), counts.seconds);
    }
    printf("\nmeans of these %d, thermalisation included: acceptance %.3f, plaquette %.6f, "
           "exp(-dH) %.4g\n",
           sum->trajectories, (double)sum->accepted / sum->trajectories,
           sum->plaquette / sum->trajectories, sum->weight / sum->trajectories);
}
