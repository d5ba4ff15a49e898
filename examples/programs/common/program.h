/* What qcu's programs share: start-up under MPI, option values, failure and progress. */
#ifndef PROGRAM_H
#define PROGRAM_H

#include <getopt.h>
#include <qcu/io.h>

enum { EXIT_USAGE = 2 };

/* The options of every program, their getopt_long rows and their help. */
enum { OPTION_HELP = 256, OPTION_JSON, OPTION_GRID, OPTION_HALO, OPTION_BLOCKING, OPTION_OWN };
enum { OPTION_END = OPTION_OWN + 128 };

/* clang-format off */
#define PROGRAM_OPTIONS                                                                            \
    {"help", no_argument, NULL, OPTION_HELP}, {"json", no_argument, NULL, OPTION_JSON},            \
    {"grid", required_argument, NULL, OPTION_GRID}, {"halo", required_argument, NULL, OPTION_HALO},\
    {"blocking-halos", no_argument, NULL, OPTION_BLOCKING}, {NULL, 0, NULL, 0}
/* clang-format on */

#define PROGRAM_HELP                                                                               \
    "  --grid 1x1x1x2       ranks along each axis under mpirun (default: chosen)\n"                \
    "  --halo auto          between GPUs, the best path; or mpi (no CUDA IPC), host (only host\n"  \
    "                       memory), cuda-aware (auto, on your word that MPI takes GPU memory)\n"  \
    "  --blocking-halos     do not overlap halo exchange with computation\n"                       \
    "  --json               print nothing but JSON on standard output\n"                           \
    "  --help               print this text\n"

typedef struct program {
    const char *name, *help;
    int operands; /* arguments that may follow the options */
    bool json;
    bool prints;                /* this is rank 0 */
    qcu_context_params context; /* communicator, grid and halo options */
    bool given[OPTION_END];     /* by the value in the option's row */
    bool repeats[OPTION_END];   /* the options that may be given more than once */
} program;

program program_start(const char *name, const char *help, int *argc, char ***argv);

/* The next of the program's own options, or -1 at the end. A repeated one is an error. */
int program_next_option(program *self, int argc, char **argv, const struct option *options);

/* These end the process, and must be called on all ranks. */
_Noreturn void program_exit(const program *self, int status);
__attribute__((format(printf, 3, 4))) _Noreturn void program_fail(const program *self, int status,
                                                                  const char *format, ...);

/* Ends the process unless this holds on every rank. */
__attribute__((format(printf, 3, 4))) void program_require(const program *self, bool holds,
                                                           const char *format, ...);
/* Ends the process with the context's message unless the status is QCU_OK. */
void program_check(const program *self, const qcu_context *context, qcu_status status);

/* Each reads `optarg` as the value of `option`, or ends the process naming the fault. */
double program_real(const program *self, const char *option);
qcu_complex_f64 program_complex(const program *self, const char *option); /* RE or RE,IM */
int program_count(const program *self, const char *option, int least);
uint64_t program_seed(const program *self, const char *option);
/* 500MB, 1GB, 1.5GiB; a bare number is in MB. */
size_t program_bytes(const program *self, const char *option);
/* 8x8x8x16, 8,8,8,16, 8.8.8.16, "8 8 8 16", 8^3x16 or 8^4 */
void program_four_counts(const program *self, const char *option, int least, int values[4]);
int program_choice(const program *self, const char *option, const char *const *names, int count);

/* Gives the value plus `offset`, which must be above zero. */
double program_positive(const program *self, const char *option, double offset);
void program_boundaries(const program *self, qcu_boundary boundary[4]);
qcu_method program_method(const program *self);
qcu_storage program_precision(const program *self);
qcu_integrator program_integrator(const program *self);

/* These end the process on a failure. */
void program_read_gauge(const program *self, qcu_context *context, qcu_gauge *gauge,
                        const char *path, const qcu_file_params *params, qcu_file_info *info);
/* From a hot start, with four over-relaxations to each heat-bath step. */
void program_thermalise(const program *self, qcu_context *context, qcu_gauge *gauge, double beta,
                        int sweeps, uint64_t seed);

/* A seed from the system, the same on all ranks. It is below 2^53, which JSON can hold. */
uint64_t program_fresh_seed(const program *self);

/* To standard output, in quotes; NULL gives null. A byte that is not UTF-8 gives U+FFFD. */
void program_print_json_text(const char *text);
/* Ends the process unless all that was printed has been written. Call it on all ranks. */
void program_flush(const program *self);

/* Gives every rank the bytes of rank 0. */
void program_share(void *data, size_t bytes);
/* Over all ranks, modulo 2^64. */
uint64_t program_sum(uint64_t part);

double program_seconds(void);

/* A line on a terminal's standard error, which done == total clears. */
void program_progress(const program *self, const char *what, int done, int total, double started);

#endif
