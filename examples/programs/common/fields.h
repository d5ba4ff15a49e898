/* Gauge files with boundaries in time. program_read_gauge takes periodic ones only. */
#ifndef FIELDS_H
#define FIELDS_H

#include "program.h"

/* Ends the process on a failure, or if the file's boundary comes after `most` in its enum. */
void program_read_gauge_up_to(const program *self, qcu_context *context, qcu_gauge *gauge,
                              const char *path, const qcu_file_params *params, qcu_file_info *info,
                              qcu_file_boundary most);

#endif
