#include "monitors.h"

#include <stdio.h>

static bool is_due(int every, int trajectory) { return every > 0 && trajectory % every == 0; }

void monitor_before(simulation *s, const monitor_plan *plan, int trajectory, int steps,
                    qcu_random random, monitor_results *results) {
    *results = (monitor_results){.reversed = is_due(plan->reversibility_every, trajectory)};
    s->dynamics.levels[0].steps = steps;
    if (results->reversed)
        simulation_check_in(s, trajectory,
                            qcu_check_reversibility(s->context, s->gauge, &s->dynamics, random,
                                                    &results->reversal));
}

static qcu_status flow_copy(const simulation *s, double time, qcu_gauge **work,
                            qcu_densities *found) {
    qcu_topology topology = {0};
    qcu_status status = *work ? QCU_OK : qcu_gauge_create(s->context, work);
    status = status ? status : qcu_gauge_copy(s->context, s->gauge, *work);
    status = status ? status : qcu_flow_until(s->context, *work, &(qcu_gradient_flow){0}, time);
    status = status ? status
                    : qcu_measure_topology(s->context, *work, QCU_PLAIN_LEAVES, &topology, NULL);
    *found = topology.plain;
    return status;
}

void monitor_after(const simulation *s, const monitor_plan *plan, int trajectory, qcu_random random,
                   qcu_gauge **work, monitor_results *results) {
    const qcu_reweighting_params params = {.factors = plan->reweight_factors,
                                           .noise = plan->reweight_noise};
    results->flowed = is_due(plan->flow_every, trajectory);
    results->reweighted = is_due(plan->reweight_every, trajectory);
    if (results->flowed)
        simulation_check_in(s, trajectory, flow_copy(s, plan->flow_time, work, &results->flow));
    if (results->reweighted) {
        simulation_update_stout(s);
        simulation_check_in(
            s, trajectory,
            qcu_twist_reweighting(s->context, s->pair, &params, &random, &results->log_factor));
    }
}

static json_t *json_of_members(const char *const *names, const double *values, int count) {
    json_t *object = json_line();
    for (int i = 0; i < count; ++i)
        json_put(object, names[i], json_of_real(values[i]));
    return object;
}

void json_put_monitors(json_t *json, const monitor_plan *plan, const monitor_results *results) {
    const qcu_reversal *r = &results->reversal;
    if (results->reversed)
        json_put(json, "reversibility",
                 json_of_members((const char *[]){"dH", "links", "momenta"},
                                 (double[]){r->energy_change, r->links, r->momenta}, 3));
    if (results->flowed)
        json_put(json, "flow",
                 json_of_members(
                     (const char *[]){"t", "energy", "charge"},
                     (double[]){plan->flow_time, results->flow.energy, results->flow.charge}, 3));
    if (results->reweighted)
        json_put(json, "reweighting",
                 json_of_members((const char *[]){"log_factor", "error"},
                                 (double[]){results->log_factor.mean, results->log_factor.error},
                                 2));
}

void print_monitors(const monitor_plan *plan, const monitor_results *results) {
    const qcu_reversal *r = &results->reversal;
    if (results->reversed)
        printf("#          there and back: dH %.2g, links %.2g, momenta %.2g\n", r->energy_change,
               r->links, r->momenta);
    if (results->flowed)
        printf("#          at flow time %g: energy %.8g, charge %.4f\n", plan->flow_time,
               results->flow.energy, results->flow.charge);
    if (results->reweighted)
        printf("#          to no twist: ln W %.6g +- %.2g\n", results->log_factor.mean,
               results->log_factor.error);
}
