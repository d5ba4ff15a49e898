/* Reading the values of options. */
#include "program.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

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

void program_boundaries(const program *self, qcu_boundary boundary[4]) {
    const char *text = optarg;
    for (int mu = 0; mu < 4; ++mu) {
        char *end = NULL;
        const double value = strtod(text, &end);
        const bool read = end != text && isfinite(value), phase = strncasecmp(end, "pi", 2) == 0;
        end += phase ? 2 : 0;
        end += strspn(end, " \t\r\n");
        if (!read || *end != (mu < 3 ? ',' : '\0') || (!phase && value != 0 && fabs(value) != 1))
            program_fail(
                self, EXIT_USAGE,
                "--bc needs four entries, each 1, -1, 0 or an angle such as 0.5pi, not \"%s\"",
                optarg);
        boundary[mu].angle = phase ? value * QCU_PI : 0;
        boundary[mu].kind = phase       ? QCU_BOUNDARY_PHASE
                            : value > 0 ? QCU_BOUNDARY_PERIODIC
                            : value < 0 ? QCU_BOUNDARY_ANTIPERIODIC
                                        : QCU_BOUNDARY_OPEN;
        text = end + 1;
    }
}

double program_positive(const program *self, const char *option, double offset) {
    const double value = program_real(self, option) + offset;
    if (value <= 0)
        program_fail(self, EXIT_USAGE, "%s must be greater than %g, not %s", option, 0 - offset,
                     optarg);
    return value;
}

qcu_method program_method(const program *self) {
    const char *names[QCU_METHOD_COUNT];
    for (int i = 0; i < QCU_METHOD_COUNT; ++i)
        names[i] = qcu_method_name((qcu_method)i);
    return (qcu_method)program_choice(self, "--solver", names, QCU_METHOD_COUNT);
}

qcu_storage program_precision(const program *self) {
    const char *names[QCU_STORAGE_END];
    for (int i = 0; i < QCU_STORAGE_END; ++i)
        names[i] = qcu_storage_name((qcu_storage)i);
    return (qcu_storage)program_choice(self, "--precision", names, QCU_STORAGE_END);
}

qcu_integrator program_integrator(const program *self) {
    const char *names[QCU_INTEGRATOR_COUNT];
    for (int i = 0; i < QCU_INTEGRATOR_COUNT; ++i)
        names[i] = qcu_integrator_name((qcu_integrator)i);
    return (qcu_integrator)program_choice(self, "--integrator", names, QCU_INTEGRATOR_COUNT);
}
