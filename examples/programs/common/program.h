/* What qcu's programs share: start-up under MPI, failure and progress. */
#ifndef PROGRAM_H
#define PROGRAM_H

#include <qcu/io.h>
#include <setjmp.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))

enum { EXIT_USAGE = 2, MAX_OPTION_ROWS = 96 };

/* A process, such as Python, that runs a program's parts as calls. */
typedef struct program_host {
    jmp_buf failure; /* where program_fail goes on, with these: */
    char message[4 * QCU_MESSAGE_SIZE];
    qcu_status status;    /* of the library's call that failed; otherwise QCU_OK */
    bool usage;           /* the options are at fault */
    qcu_context *context; /* with the links that the program works on */
    qcu_gauge *gauge;
} program_host;

typedef struct program {
    const char *name;
    bool json;
    bool prints;                /* this is rank 0 */
    qcu_context_params context; /* communicator, grid and halo options */
    program_host *host;         /* or NULL */

    /* The command line, from program_read_options. */
    const struct command_line *syntax;
    struct given_option *given; /* those of an input file, and then those typed */
    int given_count, file_count;
    char **operands;
    int operand_count;

    /* From program_run_on_files. */
    struct {
        const char *path;
        int done, count;
        double started;
        jmp_buf *failure; /* where program_fail goes on */
    } files;
} program;

program program_start(const char *name, int *argc, char ***argv);

/* These end the process, and must be called on all ranks. Among many files, a failure ends only the
 * work on one; under a host, only its call. */
_Noreturn void program_exit(const program *self, int status);
__attribute__((format(printf, 3, 4))) _Noreturn void program_fail(const program *self, int status,
                                                                  const char *format, ...);

/* Ends the process unless this holds on every rank. */
__attribute__((format(printf, 3, 4))) void program_require(const program *self, bool holds,
                                                           const char *format, ...);
/* Ends the process with the context's message unless the status is QCU_OK. */
void program_check(const program *self, const qcu_context *context, qcu_status status);

/* A seed from the system, the same on all ranks. It is below 2^53, which JSON can hold. */
uint64_t program_fresh_seed(const program *self);

/* Ends the process unless all that was printed has been written. Call it on all ranks. */
void program_flush(const program *self);

/* Gives every rank the bytes of rank 0. */
void program_share(const program *self, void *data, size_t bytes);
/* Over all ranks, modulo 2^64. */
uint64_t program_sum(const program *self, uint64_t part);

double program_seconds(void);

/* A line on a terminal's standard error, which an empty text clears. */
void program_status(const program *self, const char *text);
/* The same with the time that is left, cleared by done == total. Without `what` it shows only the
 * progress over the files. */
void program_progress(const program *self, const char *what, int done, int total, double started);
/* A qcu_logger's function that shows a program's progress so. */
void program_show_log(void *self, qcu_log_level level, const char *text);

#endif
