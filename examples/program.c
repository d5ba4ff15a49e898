#include "program.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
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
            if (option == -1 && optind < argc)
                program_fail(self, EXIT_USAGE, "unexpected argument \"%s\"", argv[optind]);
            return option;
        }
    }
}

static bool only_blanks(const char *text) { return text[strspn(text, " \t\r\n")] == '\0'; }

double program_real(const program *self, const char *option) {
    char *end = NULL;
    const double value = strtod(optarg, &end);
    if (end == optarg || !only_blanks(end) || !isfinite(value))
        program_fail(self, EXIT_USAGE, "%s needs a finite number such as 0.125, not \"%s\"", option,
                     optarg);
    return value;
}

qcu_complex_f64 program_complex(const program *self, const char *option) {
    char *end = NULL;
    const char *last = optarg;
    qcu_complex_f64 z = {strtod(last, &end), 0};
    if (end != last && end[strspn(end, " ")] == ',')
        z.im = strtod(last = strchr(end, ',') + 1, &end);
    if (end == last || !only_blanks(end) || !isfinite(z.re) || !isfinite(z.im))
        program_fail(self, EXIT_USAGE,
                     "%s needs a finite number or two, such as 0.04 or 0.04,0.01, not \"%s\"",
                     option, optarg);
    return z;
}

int program_count(const program *self, const char *option, int least) {
    const double value = program_real(self, option);
    if (value != floor(value) || value < least || value > INT_MAX)
        program_fail(self, EXIT_USAGE, "%s needs a whole number from %d to %d, not \"%s\"", option,
                     least, INT_MAX, optarg);
    return (int)value;
}

uint64_t program_seed(const program *self, const char *option) {
    char *end = NULL;
    errno = 0;
    const uint64_t value = strtoull(optarg, &end, 10);
    if (end == optarg || !only_blanks(end) || errno || strchr(optarg, '-'))
        program_fail(self, EXIT_USAGE, "%s needs a whole number from 0 to 2^64 - 1, not \"%s\"",
                     option, optarg);
    return value;
}

void program_four_counts(const program *self, const char *option, int least, int values[4]) {
    const char *text = optarg;
    for (int mu = 0; mu < 4; ++mu) {
        char *end = NULL;
        const long value = strtol(text, &end, 10);
        const bool read = end != text && value >= least && value <= INT_MAX;
        end += strspn(end, " ");
        if (!read || (mu < 3 ? !*end || !strchr("xX,", *end) : !only_blanks(end)))
            program_fail(
                self, EXIT_USAGE,
                "%s needs four whole numbers from %d up, for x, y, z and t, such as %s, not \"%s\"",
                option, least, least ? "2x2x2x4" : "0,0,0,4", optarg);
        values[mu] = (int)value;
        text = end + 1;
    }
}

int program_choice(const program *self, const char *option, const char *const *names, int count) {
    char list[200] = "";
    for (int i = 0, used = 0; i < count; ++i) {
        if (strcasecmp(optarg, names[i]) == 0)
            return i;
        used += snprintf(list + used, sizeof list - (size_t)used, "%s%s", i ? ", " : "", names[i]);
    }
    program_fail(self, EXIT_USAGE, "%s takes one of %s, not \"%s\"", option, list, optarg);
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
