/* A gauge file in a context of its own, with the boundaries in time that it has. */
#ifndef GAUGE_FILE_H
#define GAUGE_FILE_H

#include "json_line.h"

typedef struct gauge_file {
    const char *path;
    qcu_context *context;
    qcu_gauge *gauge;
    qcu_file_info info;
    qcu_time_boundary boundary;
} gauge_file;

/* `boundary` is what the options give. A zeroed `file` goes to close_gauge_file in any case. */
void open_gauge_file(const program *self, const char *path, const qcu_file_params *params,
                     qcu_time_boundary boundary, size_t memory_limit, gauge_file *file);
void close_gauge_file(gauge_file *file);

/* A new object with "file", "lattice", "colours", the boundary and "version". */
json_t *json_of_gauge_file(const gauge_file *file);
/* The first lines of a table. */
void print_gauge_file(const gauge_file *file);

#endif
