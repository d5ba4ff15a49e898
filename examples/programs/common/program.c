#include "program.h"

#include <errno.h>
#include <fcntl.h>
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

#ifdef QCU_MPI
/* Open MPI's settings for a process that no launcher started. MPI starts in any case and finds its
 * ranks by itself, so a launcher that is unknown here still gets one parallel run. */
static void prepare_to_run_alone(void) {
    static const char *const signs_of_a_launcher[] = {
        "OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK", "PMI_FD", "ALPS_APP_PE", "FLUX_TASK_RANK"};
    const char *tasks = getenv("SLURM_STEP_NUM_TASKS");
    bool alone = !tasks || strcmp(tasks, "1") == 0;
    for (size_t i = 0; i < sizeof signs_of_a_launcher / sizeof *signs_of_a_launcher; ++i)
        alone = alone && !getenv(signs_of_a_launcher[i]);
    setenv("OMPI_MCA_ess_singleton_isolated", "1", 0); /* no daemon, which would need ssh */
    if (alone) {
        /* All such processes would share one session folder, which the first to end removes. */
        setenv("OMPI_MCA_orte_create_session_dirs", "0", 0);
        setenv("OMPI_MCA_pml", "ob1", 0); /* no search for a fabric */
    }
}
#endif

program program_start(const char *name, int *argc, char ***argv) {
    program self = {.name = name, .prints = true};
    /* The next file to be opened would take its place. */
    if (fcntl(STDOUT_FILENO, F_GETFD) < 0) {
        fprintf(stderr, "%s: cannot write the output: it is closed\n", name);
        exit(EXIT_FAILURE);
    }
#ifdef QCU_MPI
    static MPI_Comm world;
    int rank = 0, level = 0;
    prepare_to_run_alone();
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
    char message[4 * QCU_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (self->host) {
        memcpy(self->host->message, message, sizeof message);
        self->host->usage = status == EXIT_USAGE;
        longjmp(self->host->failure, 1);
    }
    program_status(self, "");
    const bool unnamed = self->files.failure && !strstr(message, self->files.path);
    if (self->prints)
        fprintf(stderr, "%s: %s%s%s%s\n", self->name, unnamed ? self->files.path : "",
                unnamed ? ": " : "", message, status == EXIT_USAGE ? " (see --help)" : "");
    if (self->files.failure)
        longjmp(*self->files.failure, 1);
    program_exit(self, status);
}

void program_require(const program *self, bool holds, const char *format, ...) {
    char message[2 * QCU_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (program_sum(self, !holds) > 0)
        program_fail(self, EXIT_FAILURE, "%s%s", message, holds ? " (on another rank)" : "");
}

void program_check(const program *self, const qcu_context *context, qcu_status status) {
    if (self->host)
        self->host->status = status;
    if (status != QCU_OK)
        program_fail(self, EXIT_FAILURE, "%s", qcu_message(context));
}

void program_flush(const program *self) {
    const bool written = fflush(stdout) == 0 && !ferror(stdout);
    clearerr(stdout);
    program_require(self, written, "cannot write the output: %s", strerror(errno));
}

void program_share(const program *self, void *data, size_t bytes) {
#ifdef QCU_MPI
    if (self->context.communicator)
        MPI_Bcast(data, (int)bytes, MPI_BYTE, 0, *(const MPI_Comm *)self->context.communicator);
#else
    (void)self, (void)data, (void)bytes;
#endif
}

uint64_t program_sum(const program *self, uint64_t part) {
#ifdef QCU_MPI
    if (self->context.communicator)
        MPI_Allreduce(MPI_IN_PLACE, &part, 1, MPI_UINT64_T, MPI_SUM,
                      *(const MPI_Comm *)self->context.communicator);
#else
    (void)self;
#endif
    return part;
}

uint64_t program_fresh_seed(const program *self) {
    uint64_t seed = 0;
    const bool drawn = getentropy(&seed, sizeof seed) == 0;
    program_require(self, drawn, "the system gives no random seed (%s), so --seed must be given",
                    strerror(errno));
    program_share(self, &seed, sizeof seed);
    return seed >> 11;
}

double program_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void program_status(const program *self, const char *text) {
    if (self->prints && !self->host && isatty(STDERR_FILENO))
        fprintf(stderr, "\r\033[K%.79s", text);
}

static void describe_progress(char text[64], const char *what, int done, int total,
                              double started) {
    const int used = snprintf(text, 64, "%.20s: %d of %d", what, done, total);
    if (done > 0)
        snprintf(text + used, 64 - (size_t)used, ", %.0f s left",
                 (program_seconds() - started) / done * (total - done));
}

static void show_among_files(const program *self, const char *text) {
    char files[64] = "", both[160];
    if (self->files.count > 1)
        describe_progress(files, "files", self->files.done, self->files.count, self->files.started);
    snprintf(both, sizeof both, "%s%s%s", files, *files && *text ? "; " : "", text);
    program_status(self, both);
}

void program_progress(const program *self, const char *what, int done, int total, double started) {
    char text[64] = "";
    if (what)
        describe_progress(text, what, done, total, started);
    if (done < total)
        show_among_files(self, text);
    else
        program_status(self, "");
}

void program_show_log(void *self, qcu_log_level level, const char *text) {
    if (level == QCU_LOG_PROGRESS)
        show_among_files(self, text);
}
