/* The command line of qcu-gauge. */
#ifndef GAUGE_OPTIONS_H
#define GAUGE_OPTIONS_H

#include "program.h"

typedef enum gauge_command { INFO, CONVERT, GENERATE } gauge_command;

typedef struct gauge_options {
    gauge_command command;
    const char *in, *out; /* NULL where the command has none */
    qcu_file_params file;
    qcu_write_params write;
    double beta;
    int sweeps;
    uint64_t seed;
    bool has_boundary;
    qcu_time_boundary boundary;
} gauge_options;

gauge_options read_gauge_options(program *self, int argc, char **argv);

#endif
