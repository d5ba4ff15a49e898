/* qcu-hmc's checkpoints: NERSC files DIR/field.N.nersc whose headers hold the state of the run. */
#ifndef CHECKPOINT_H
#define CHECKPOINT_H

#include "hmc_options.h"
#include "step_count.h"

/* Loads the last checkpoint and returns its trajectory, or 0 if there is none. It must have been
 * made with the options in `description`. */
int resume_from_checkpoint(const simulation *s, const hmc_options *o, const char *description,
                           step_count *count);
void save_checkpoint(const simulation *s, const hmc_options *o, const char *description,
                     int trajectory, step_count count);

#endif
