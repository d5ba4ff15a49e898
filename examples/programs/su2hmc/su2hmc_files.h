/* The folder of a run of su2hmc, which holds one chain for each suffix. All ranks make the calls.
 */
#ifndef SU2HMC_FILES_H
#define SU2HMC_FILES_H

#include "run_folder.h"
#include "stream.h"
#include "su2hmc_input.h"
#include "su2hmc_series.h"

typedef struct run_files {
    const simulation *simulation;
    run_logs logs;
    chain chain;
    path start;     /* the configuration that was read, or empty */
    int last_saved; /* at least iread. Trajectories up to it are repeated, and only compared */
} run_files;

/* Gives the simulation its start, and finds its chain. `seed` is NULL unless one was given. */
void open_run_files(run_files *files, const simulation *s, const su2hmc_input *input,
                    const uint64_t *seed);
/* Refuses to replace a different configuration. */
void save_configuration(const run_files *files, int trajectory);

#endif
