/* What qcu-hmc prints: a heading, a line for each trajectory, and their means. */
#ifndef HMC_REPORT_H
#define HMC_REPORT_H

#include "hmc_start.h"

typedef struct trajectory_record {
    qcu_trajectory_result result;
    double plaquette, seconds, solver_seconds;
    monitor_results monitors;
} trajectory_record;

typedef struct totals {
    int trajectories, accepted;
    double plaquette, weight; /* the sums of the plaquette and of exp(-dH) */
} totals;

void print_heading(const hmc_job *job);
/* Call it on all ranks. */
void print_trajectory(const hmc_job *job, const trajectory_record *record);
void print_summary(const hmc_job *job, const totals *sum);

#endif
