#include "simulation.h"

#include <stdlib.h>
#include <string.h>

void simulation_check(const simulation *s, qcu_status status) {
    program_check(s->program, s->context, status);
}

void simulation_check_in(const simulation *s, int trajectory, qcu_status status) {
    if (s->program->host)
        s->program->host->status = status;
    if (status != QCU_OK)
        program_fail(s->program, EXIT_FAILURE, "trajectory %d: %s", trajectory,
                     qcu_message(s->context));
}

void simulation_open(simulation *s, const program *self, const int lattice[4], int colours,
                     const model *m, monitoring terms) {
    *s = (simulation){.program = self, .action = action_of(m), .monitored = terms == MONITORED};
    qcu_context_params params = self->context;
    memcpy(params.lattice, lattice, sizeof params.lattice);
    params.colours = colours;
    params.time_boundary = m->boundary;
    if (self->host) {
        s->context = self->host->context;
        s->gauge = self->host->gauge;
    } else {
        simulation_check(s, qcu_context_create(&s->context, &params));
        simulation_check(s, qcu_gauge_create(s->context, &s->gauge));
    }
    if (m->further.stout_steps > 0)
        simulation_check(s, qcu_stout_links_create(s->context, s->gauge, m->further.stout_rho,
                                                   m->further.stout_steps, &s->stout));
    simulation_make_terms(s, m);
}

void simulation_update_stout(const simulation *s) {
    if (s->stout)
        simulation_check(s, qcu_stout_links_update(s->context, s->stout));
}

void simulation_close(simulation *s) {
    simulation_drop_terms(s);
    qcu_dirac_destroy(s->pair);
    qcu_dirac_destroy(s->split_quark);
    qcu_stout_links_destroy(s->stout);
    if (!s->program || s->program->host)
        return;
    qcu_gauge_destroy(s->gauge);
    qcu_context_destroy(s->context);
}

qcu_random simulation_random(uint64_t stream, int trajectory) {
    return (qcu_random){.seed = stream, .draw = (uint64_t)trajectory << 20};
}

qcu_plaquettes simulation_plaquettes(const simulation *s) {
    qcu_plaquettes plaquettes;
    simulation_check(s, qcu_plaquette(s->context, s->gauge, &plaquettes));
    return plaquettes;
}

qcu_trajectory_result simulation_update(simulation *s, int trajectory, int steps,
                                        qcu_random *random) {
    qcu_trajectory_result result;
    s->dynamics.levels[0].steps = steps;
    simulation_check_in(s, trajectory,
                        qcu_trajectory(s->context, s->gauge, &s->dynamics, random, &result));
    return result;
}

json_t *trajectory_json(int trajectory, double energy_change, bool accepted, double plaquette,
                        double seconds) {
    json_t *results = json_line();
    json_put(results, "trajectory", json_integer(trajectory));
    json_put(results, "dH", json_of_real(energy_change));
    json_put(results, "accepted", json_boolean(accepted));
    json_put(results, "plaquette", json_of_real(plaquette));
    json_put(results, "seconds", json_of_real(seconds));
    return results;
}

void put_simulation_settings(json_t *settings, const simulation *s, const model *m,
                             const char *file, uint64_t seed) {
    const qcu_context_info info = qcu_context_describe(s->context);
    json_put(settings, "integrator", json_string(qcu_integrator_name(m->integrators[OUTER_SCALE])));
    json_put(settings, "force_tol", json_of_real(m->solver.force_tolerance));
    json_put(settings, "energy_tol", json_of_real(m->solver.energy_tolerance));
    json_put(settings, "lattice", json_of_extents(info.lattice));
    json_put(settings, "colours", json_integer(info.colours));
    json_put_seed(settings, seed);
    json_put(settings, "version", json_string(QCU_VERSION));
    json_put(settings, "file", json_of_text(*file ? file : NULL));
}

int64_t term_iterations(qcu_term_counts counts) {
    return counts.force_iterations + counts.energy_iterations;
}

json_t *terms_json(const simulation *s) {
    json_t *terms = json_array();
    for (int i = 0; i < s->term_count; ++i) {
        const qcu_term_counts counts = qcu_term_usage(s->terms[i].term);
        json_t *term = json_line();
        json_put(term, "name", json_string(s->terms[i].name.text));
        json_put(term, "dH", json_of_real(counts.action_change));
        json_put(term, "force", json_of_real(counts.force));
        json_put(term, "iterations", json_integer(term_iterations(counts)));
        json_put(term, "seconds", json_of_real(counts.seconds));
        json_array_append_new(terms, term);
    }
    return terms;
}
