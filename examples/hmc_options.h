/* The command line of qcu-hmc. */
#ifndef HMC_OPTIONS_H
#define HMC_OPTIONS_H

#include "simulation.h"

#include <qcu/io.h>

typedef enum start_kind { START_QUENCHED, START_HOT, START_COLD } start_kind;

typedef struct hmc_options {
    model model;
    const char *gauge, *checkpoint; /* or NULL */
    qcu_file_params file;
    start_kind start;
    int trajectories, steps, keep; /* steps is 0 if they are to be chosen */
    uint64_t seed;
} hmc_options;

extern const char hmc_help[];
hmc_options read_hmc_options(program *self, int argc, char **argv);
/* All that decides the chain, as words "option=value". */
void describe_hmc_options(const hmc_options *o, double start_plaquette, char text[QCU_NOTE_SIZE]);

#endif
