/* The command line of qcu-gauge. */
#ifndef GAUGE_OPTIONS_H
#define GAUGE_OPTIONS_H

#include "measure_values.h"

typedef enum gauge_command { INFO, CONVERT, GENERATE, FLOW, SMEAR, LOOPS, FIX } gauge_command;

enum { UNTIL_T0 = 1, UNTIL_W0 = 2 };

typedef struct flow_end {
    double time;
    unsigned scales;
} flow_end;

typedef struct gauge_options {
    gauge_command command;
    int input_count;
    const char *const *inputs; /* one NULL for generate */
    const char *out;           /* NULL where the command has none */
    qcu_file_params file;
    qcu_write_params write;
    double beta;
    uint64_t seed;
    int sweeps;
    bool has_boundary;
    qcu_time_boundary boundary;
    size_t memory_limit;
    int count, every; /* of an ensemble; the first is 0 for a single field */
    double c1, tolerance;

    double step, reference;
    int steps; /* or -1 */
    bool slices;
    flow_end until;

    links_option links;
    int max[2];
    bool landau, coulomb;
    int max_iterations;
} gauge_options;

gauge_options read_gauge_options(program *self, int argc, char **argv);
const char *action_name(double c1);

#endif
