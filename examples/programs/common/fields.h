/* Where the programs get their gauge fields. A failure ends the process. */
#ifndef FIELDS_H
#define FIELDS_H

#include "program.h"

/* For a file's lattice and colours. Without a limit, the CPU's is the memory of the machine, which
 * would kill a job that asks for more. *context must be destroyed also after a failure. */
void program_create_context(const program *self, const qcu_file_info *file,
                            qcu_time_boundary boundary, size_t memory_limit, qcu_context **context);

/* On a periodic lattice it refuses a file with a boundary in time. */
void program_read_gauge(const program *self, qcu_context *context, qcu_gauge *gauge,
                        const char *path, const qcu_file_params *params, qcu_file_info *info);
/* Refuses one whose boundary comes after `most` in its enum. */
void program_read_gauge_up_to(const program *self, qcu_context *context, qcu_gauge *gauge,
                              const char *path, const qcu_file_params *params, qcu_file_info *info,
                              qcu_file_boundary most);

/* Reads the whole file, to see whether it has a slice of zero time links. */
bool program_is_open(const program *self, const char *path, const qcu_file_params *params,
                     const qcu_file_info *header);
/* From a hot start, with four over-relaxations to each heat-bath step. */
void program_thermalise(const program *self, qcu_context *context, qcu_gauge *gauge, double beta,
                        int sweeps, uint64_t seed);

#endif
