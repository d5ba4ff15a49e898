/* What qcu-hmc prints: a heading, a line for each trajectory, and their means. */
#ifndef HMC_REPORT_H
#define HMC_REPORT_H

#include "chain.h"

#include <stdio.h>

typedef struct totals {
    int trajectories, accepted;
    double plaquette, weight; /* the sums of the plaquette and of exp(-dH) */
} totals;

void print_heading(const hmc_job *job);
/* Call these on all ranks. `to` may be NULL on some. */
void write_trajectory_json(const hmc_job *job, const trajectory_record *record, FILE *to);
void print_trajectory(const hmc_job *job, const trajectory_record *record);
void print_summary(const hmc_job *job, const totals *sum);

#endif
