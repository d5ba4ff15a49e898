/* The command line of qcu-hmc. */
#ifndef HMC_OPTIONS_H
#define HMC_OPTIONS_H

#include "run_state.h"

typedef struct hmc_options {
    const char *gauge, *checkpoint, *input; /* or NULL */
    qcu_file_params file;
    int new_colours; /* of a new field */
    int trajectories;
    double wall_time; /* seconds, or 0 */
    bool seed_given;
    run_state run; /* zero but for what was given; apply_hmc_options adds the defaults */
} hmc_options;

hmc_options read_hmc_options(program *self, int argc, char **argv);

/* Replaces what the command line gives, and leaves the rest. */
void apply_hmc_options(const program *self, const hmc_options *o, run_state *state);
/* Ends the process if the options lack what a new run needs. */
void require_new_run(const program *self, const hmc_options *o, bool action_is_stated);

/* As --action takes it. */
const char *gauge_action_name(double c1);

#endif
