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
} hmc_job;

/* What the checkpoint or the file states is the default of each option. */
hmc_job start_job(const program *self, const hmc_options *o);

#endif
