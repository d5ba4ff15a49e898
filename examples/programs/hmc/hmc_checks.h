/* Whether a run's settings fit together, wherever they came from. */
#ifndef HMC_CHECKS_H
#define HMC_CHECKS_H

#include "run_state.h"

/* Ends the process if they do not. */
void check_hmc_state(const program *self, const run_state *state);

#endif
