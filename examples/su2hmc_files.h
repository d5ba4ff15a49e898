/* The files of a run of su2hmc, in the current folder. Rank 0 writes; all ranks make the calls. */
#ifndef SU2HMC_FILES_H
#define SU2HMC_FILES_H

#include "simulation.h"
#include "su2hmc_input.h"

enum { NAME_SIZE = 256 };
typedef enum series { BOSE, FERMI, DIQ, SERIES } series;

typedef struct run_files {
    const simulation *simulation;
    char suffix[NAME_SIZE / 2];
} run_files;

run_files run_files_of(const simulation *s, const su2hmc_input *input);
/* Returns the configuration's seed. */
uint64_t load_configuration(const run_files *files, const su2hmc_input *input);
/* Leaves the series as they were when configuration `iread` was saved; later lines go to a file
 * beside each. */
void rewind_series(const run_files *files, int iread);
/* Refuses to replace a different configuration. */
void save_configuration(const run_files *files, int trajectory, uint64_t seed);
__attribute__((format(printf, 3, 4))) void add_to_series(const run_files *files, series which,
                                                         const char *format, ...);
__attribute__((format(printf, 2, 3))) void add_to_output(const run_files *files, const char *format,
                                                         ...);

#endif
