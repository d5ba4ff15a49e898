/* Runs of programs and examples, and jobs of qcu-hmc and qcu-su2hmc in a folder. */
#ifndef TESTS_PROGRAMS_RUNS_H
#define TESTS_PROGRAMS_RUNS_H

#include "support/text.h"
#include "support/world.h"

#include <string.h>

/* The output of a program that must succeed; and one that must fail with these words, and no
 * output. */
char *output_in(const char *folder, const char *program, const char *arguments);
void is_refused_in(const char *folder, const char *program, const char *arguments, int status,
                   const char *words);

/* The output of an example that must succeed. */
const char *printed_by(const char *program);
double number_after(const char *text, const char *words);

/* The output of a job that must succeed. */
const char *hmc(const char *folder, const char *arguments);
/* It must fail with these words before its first line. */
void hmc_fails(const char *folder, const char *arguments, const char *words);

/* The end of the names that input_of gives on 2x2x2x4, and the kinds of the series. */
extern const char su2hmc_suffix[], *const su2hmc_series[3];
/* It saves every third configuration. */
char *input_of(int trajectories, int iread);
void save_input(const char *folder, const char *input);
/* With --json, and on 2x2x2x4 unless the options name a lattice. */
outcome try_su2hmc(const char *folder, const char *input, const char *options);
const char *su2hmc(const char *folder, const char *input, const char *options);
char *path_in(const char *folder, const char *kind);
char *configuration_in(const char *folder, int trajectory);
/* The same series, and the same trajectories in Output. */
void assert_same_series(const char *folder, const char *unbroken);

/* The output of a command that must succeed. */
const char *shell(const char *folder, const char *command);
/* A key's value on the last line. */
double last_number(const char *lines, const char *key);

#endif
