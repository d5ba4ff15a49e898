/* A step of a job's Markov chain, in its three parts. */
#ifndef CHAIN_H
#define CHAIN_H

#include "hmc_start.h"

typedef struct trajectory_record {
    qcu_trajectory_result result;
    double plaquette, seconds, solver_seconds;
    monitor_results monitors;
} trajectory_record;

/* Up to the accept step. A failure leaves the links as they were, but not job->state. */
void make_trajectory(hmc_job *job, trajectory_record *record, qcu_random *random);
/* `random` is as the trajectory left it. */
void measure_trajectory(hmc_job *job, trajectory_record *record, qcu_random random);
/* Learns from it, and saves the checkpoint if the folder is not NULL. */
void conclude_trajectory(hmc_job *job, const trajectory_record *record, const char *checkpoint);

/* Whether the run has had too many rejections in a row. */
bool is_stuck(const run_state *state);

#endif
