/* Where a job of qcu-hmc begins: at a checkpoint, a file or a new field. */
#ifndef HMC_START_H
#define HMC_START_H

#include "checkpoint.h"
#include "hmc_options.h"

typedef struct hmc_job {
    simulation simulation;
    run_state state;
    path file;         /* from which the links were read; empty for a new field */
    qcu_gauge *flowed; /* work space of the monitors, or NULL */
    int lock;          /* of the checkpoints, or 0 */
} hmc_job;

/* What the checkpoint or the file states is the default of each option. `job` is zero at
 * first. A host's links count as a file, unless there is a --start. */
void start_job(hmc_job *job, const program *self, const hmc_options *o);
/* Also of one that has failed to start. */
void close_job(hmc_job *job);

#endif
