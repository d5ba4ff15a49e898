/* Running programs, and reading the JSON that they and the reference data hold. */
#ifndef TESTS_TEXT_H
#define TESTS_TEXT_H

#include "cases.h"

/* Text that lasts until the case ends. */
__attribute__((format(printf, 1, 2))) char *formatted(const char *format, ...);
char *file_text(const char *path);

/* A file of the reference data; skips the test if QCU_REFERENCE_DIR is not set. */
char *reference_path(const char *name);

/* An empty folder that all ranks see, until the case ends. */
const char *new_folder(void);
/* A file's bytes; NULL if it is missing. */
unsigned char *file_bytes(const char *path, size_t *size);
bool same_files(const char *a, const char *b);
/* Rank 0 writes, and all ranks wait for it. */
void save_bytes(const char *path, const void *bytes, size_t size);

typedef struct outcome {
    int status;
    char *output, *errors;
} outcome;

/* QCU_TEST_BIN, or else where this build has its programs. */
const char *programs_folder(void);

/* Runs a program of this build, with QCU_TEST_LAUNCHER and QCU_TEST_ARGUMENTS if set. */
outcome run_program(const char *name, const char *arguments);

/* The same in a folder, and killed with SIGKILL after `seconds` unless that is 0. */
outcome run_program_in(const char *folder, double seconds, const char *name, const char *arguments);

/* These parse JSON values, one after another. Anything else fails the test, but for a last line
 * that a killed program has not finished. A key is sought at any depth, and true counts as 1. */

/* The number or list of numbers of the first such key; returns how many, 0 if it is absent. */
int json_numbers(const char *json, const char *key, double *values, int room);
/* The key's value on each line; returns how many. */
int json_series(const char *lines, const char *key, double *values, int room);
double json_number(const char *json, const char *key);
/* The text of the first such key, or NULL. */
const char *json_text(const char *json, const char *key);
/* Whether the first object has all these members, as in "\"grid\": [1, 1, 1, 2], \"file\": null".
 */
bool json_holds(const char *json, const char *members);

/* In seconds, to time a kill by. */
double now(void);

#endif
