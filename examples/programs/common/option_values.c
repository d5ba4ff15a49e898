/* Reading the values of options. */
#include "program.h"

#include <ctype.h>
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

size_t program_bytes(const program *self, const char *option) {
    static const char prefixes[] = "kmgt";
    char *unit = NULL;
    double bytes = strtod(optarg, &unit);
    unit += strspn(unit, " ");
    const char *prefix = *unit ? strchr(prefixes, tolower((unsigned char)*unit)) : NULL;
    const bool binary = prefix && tolower((unsigned char)unit[1]) == 'i';
    bytes *= prefix              ? pow(binary ? 1024 : 1000, (double)(prefix - prefixes + 1))
             : only_blanks(unit) ? 1e6
                                 : 1;
    unit += (prefix != NULL) + binary;
    if (!only_blanks(unit + (tolower((unsigned char)*unit) == 'b')) || !(bytes > 0) ||
        !isfinite(bytes))
        program_fail(self, EXIT_USAGE,
                     "%s needs a size above zero, such as 500MB, 1GB or 1.5GiB, not \"%s\"", option,
                     optarg);
    return (size_t)fmin(ceil(bytes), 1e18);
}

/* Past the blanks and the one sign that may stand between two counts. */
static const char *past_separator(const char *text) {
    static const char times[] = "\xC3\x97";
    text += strspn(text, " ");
    if (strncmp(text, times, strlen(times)) == 0)
        return text + strlen(times);
    return text + (*text && strchr("xX,.*", *text));
}

void program_four_counts(const program *self, const char *option, int least, int values[4]) {
    int count = 0, parts = 0, dots = 0;
    long power = 1;
    bool read = true;
    for (const char *text = optarg; read && text; ++parts) {
        char *end = NULL;
        const long value = strtol(text, &end, 10);
        read = end != text && value >= least && value <= INT_MAX;
        power = *end == '^' ? strtol(end + 1, &end, 10) : 1;
        read = read && power >= 1 && power <= 4 - count;
        for (int i = 0; read && i < power; ++i)
            values[count++] = (int)value;
        text = only_blanks(end) ? NULL : past_separator(end);
        read = read && text != end;
        dots += text && text[-1] == '.';
    }
    /* A dot among other separators is a decimal point. */
    if (!read || count < 4 || (dots > 0 && dots < parts - 1))
        program_fail(
            self, EXIT_USAGE,
            "%s needs four whole numbers from %d up, for x, y, z and t, such as %s, not \"%s\"",
            option, least, least ? "2x2x2x4 or 2^3x4" : "0,0,0,4", optarg);
    if (power == 3 && values[0] != values[1])
        program_fail(self, EXIT_USAGE,
                     "%s has t last: write %d^3x%d, or %dx%dx%dx%d if x is meant, not \"%s\"",
                     option, values[1], values[0], values[0], values[1], values[2], values[3],
                     optarg);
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
