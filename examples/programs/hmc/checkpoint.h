/* qcu-hmc's checkpoints: NERSC files DIR/field.N.nersc whose notes hold the state of the run. */
#ifndef CHECKPOINT_H
#define CHECKPOINT_H

#include "run_folder.h"
#include "run_state.h"

saved_fields claim_checkpoints(const program *self, const char *folder);
path checkpoint_path(const program *self, const char *folder, int trajectory);
/* The header and state of the last, which must fit the lattice and colours in `params`. */
run_state inspect_checkpoint(const program *self, const char *folder, saved_fields saved,
                             const qcu_file_params *params, qcu_file_info *file);
void load_checkpoint(const simulation *s, const char *folder, int trajectory);
/* Removes the one before, unless that is to be kept. */
void save_checkpoint(const simulation *s, const char *folder, const run_state *state);
/* The same removal alone: a kill may have come between the two. */
void retire_predecessor(const program *self, const char *folder, const run_state *state);

#endif
