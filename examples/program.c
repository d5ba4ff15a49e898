#include "program.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

#ifdef QCU_MPI
#include <mpi.h>
#endif

program program_start(const char *name, const char *help, int *argc, char ***argv) {
    program self = {.name = name, .help = help, .prints = true};
#ifdef QCU_MPI
    static MPI_Comm world;
    int rank = 0, level = 0;
    /* Without mpirun, Open MPI would otherwise start a daemon, which needs ssh. */
    setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
    MPI_Init_thread(argc, argv, MPI_THREAD_FUNNELED, &level);
    world = MPI_COMM_WORLD;
    MPI_Comm_rank(world, &rank);
    self.prints = rank == 0;
    self.context.communicator = &world;
#else
    (void)argc, (void)argv;
#endif
    return self;
}

void program_exit(const program *self, int status) {
    if (fflush(stdout) != 0 || ferror(stdout)) {
        fprintf(stderr, "%s: cannot write the output: %s\n", self->name, strerror(errno));
        status = EXIT_FAILURE;
    }
#ifdef QCU_MPI
    MPI_Finalize();
#endif
    exit(status);
}

void program_fail(const program *self, int status, const char *format, ...) {
    program_progress(self, "", 0, 0, 0);
    if (self->prints) {
        va_list arguments;
        va_start(arguments, format);
        fprintf(stderr, "%s: ", self->name);
        vfprintf(stderr, format, arguments);
        fputs(status == EXIT_USAGE ? " (see --help)\n" : "\n", stderr);
        va_end(arguments);
    }
    program_exit(self, status);
}

void program_require(const program *self, bool holds, const char *format, ...) {
    char message[2 * QCU_MESSAGE_SIZE];
    int everywhere = holds;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
#ifdef QCU_MPI
    MPI_Allreduce(MPI_IN_PLACE, &everywhere, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
#endif
    if (!everywhere)
        program_fail(self, EXIT_FAILURE, "%s%s", message, holds ? " (on another rank)" : "");
}

void program_check(const program *self, const qcu_context *context, qcu_status status) {
    if (status != QCU_OK)
        program_fail(self, EXIT_FAILURE, "%s", qcu_message(context));
}

int program_next_option(program *self, int argc, char **argv, const struct option *options) {
    static const char *const transports[] = {"auto", "mpi", "host"};
    for (;;) {
        const int option = getopt_long(argc, argv, ":h", options, NULL);
        switch (option) {
        case 'h':
        case OPTION_HELP:
            if (self->prints)
                fputs(self->help, stdout);
            program_exit(self, EXIT_SUCCESS);
        case OPTION_JSON: self->json = true; break;
        case OPTION_GRID: program_four_counts(self, "--grid", 1, self->context.grid); break;
        case OPTION_HALO:
            self->context.transport = (qcu_transport)program_choice(self, "--halo", transports, 3);
            break;
        case OPTION_BLOCKING: self->context.blocking_halos = true; break;
        case ':': program_fail(self, EXIT_USAGE, "%s needs a value", argv[optind - 1]);
        case '?':
            if (optopt > 0 && optopt < OPTION_HELP)
                program_fail(self, EXIT_USAGE, "unknown option -%c; options begin with two dashes",
                             optopt);
            program_fail(self, EXIT_USAGE, "unknown or ambiguous option %s", argv[optind - 1]);
        default:
            if (option == -1 && optind + self->operands < argc)
                program_fail(self, EXIT_USAGE, "unexpected argument \"%s\"",
                             argv[optind + self->operands]);
            return option;
        }
    }
}

uint64_t program_fresh_seed(const program *self) {
    uint64_t seed = 0;
    const bool drawn = getentropy(&seed, sizeof seed) == 0;
    program_require(self, drawn, "the system gives no random seed (%s), so --seed must be given",
                    strerror(errno));
#ifdef QCU_MPI
    MPI_Bcast(&seed, 1, MPI_UINT64_T, 0, MPI_COMM_WORLD);
#endif
    return seed >> 11;
}

double program_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void program_progress(const program *self, const char *what, int done, int total, double started) {
    if (!self->prints || !isatty(STDERR_FILENO))
        return;
    fputs("\r\033[K", stderr);
    if (done < total)
        fprintf(stderr, "%s: %d of %d", what, done, total);
    if (done > 0 && done < total)
        fprintf(stderr, ", %.0f s left", (program_seconds() - started) / done * (total - done));
}
