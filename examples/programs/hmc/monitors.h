/* What qcu-hmc measures on request, every so many trajectories. None of it moves the chain. */
#ifndef MONITORS_H
#define MONITORS_H

#include "simulation.h"

#include <qcu/measure.h>

/* A period of 0 is never. */
typedef struct monitor_plan {
    int reversibility_every, flow_every, reweight_every;
    double flow_time;
    int reweight_noise, reweight_factors;
} monitor_plan;

typedef struct monitor_results {
    bool reversed, flowed, reweighted;
    qcu_reversal reversal;
    qcu_densities flow;
    qcu_estimate log_factor;
} monitor_results;

/* With the random numbers that the trajectory will start from. */
void monitor_before(simulation *s, const monitor_plan *plan, int trajectory, int steps,
                    qcu_random random, monitor_results *results);
/* With those that it has left. *work is NULL at first, and the caller's to destroy. */
void monitor_after(const simulation *s, const monitor_plan *plan, int trajectory, qcu_random random,
                   qcu_gauge **work, monitor_results *results);

void json_put_monitors(json_t *json, const monitor_plan *plan, const monitor_results *results);
/* As comments between the rows of the table. */
void print_monitors(const monitor_plan *plan, const monitor_results *results);

#endif
