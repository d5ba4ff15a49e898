/* What the commands of qcu-gauge share. */
#ifndef GAUGE_JOB_H
#define GAUGE_JOB_H

#include "gauge_file.h"
#include "gauge_options.h"

typedef struct job {
    program program;
    gauge_options options;
    gauge_file field; /* once it is written, its info is the output's */
    const char *in, *out;
    double *numbers; /* a command's results, freed after each file */
} job;

void check(const job *j, qcu_status status);
/* Makes room for this many in j->numbers, and keeps those that are there. */
void reserve_numbers(job *j, size_t count);
void warn(const job *j, bool applies, const char *text);

/* Before the slow work: whether j->out can be written. */
void check_output(const job *j);
void write_field(job *j);
/* Prints what the file holds. The JSON line also takes the members of both objects, which are NULL
 * on ranks that do not print. */
void report_field(const job *j, json_t *results, json_t *settings);

/* The commands, each on j->in or j->out. */
void run_info_or_convert(job *j);
void run_generate(job *j);
void run_flow(job *j);
void run_smear(job *j);
void run_loops(job *j);
void run_fix(job *j);

#endif
