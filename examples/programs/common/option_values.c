/* Reading the values of options. */
#include "options.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool only_blanks(const char *text) { return text[strspn(text, " \t\r\n")] == '\0'; }

void option_refuse(const option_value *value, const char *complaint, ...) {
    char text[QCU_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, complaint);
    vsnprintf(text, sizeof text, complaint, arguments);
    va_end(arguments);
    program_fail(value->program, EXIT_USAGE, "%s %s, not \"%s\"", value->name, text, value->text);
}

bool option_is(const option_value *value, const char *word) {
    return strcasecmp(value->text, word) == 0;
}

void read_flag(const option_value *value, void *to) {
    (void)value;
    *(bool *)to = true;
}

void read_text(const option_value *value, void *to) { *(const char **)to = value->text; }

static double real_of(const option_value *value) {
    char *end = NULL;
    const double real = strtod(value->text, &end);
    if (end == value->text || !only_blanks(end) || !isfinite(real))
        option_refuse(value, "needs a finite number such as 0.125");
    return real;
}

double option_above(const option_value *value, double limit) {
    const double real = real_of(value);
    if (real <= limit)
        program_fail(value->program, EXIT_USAGE, "%s must be greater than %g, not %s", value->name,
                     limit, value->text);
    return real;
}

void read_real(const option_value *value, void *to) { *(double *)to = real_of(value); }
void read_positive(const option_value *value, void *to) { *(double *)to = option_above(value, 0); }

void read_complex(const option_value *value, void *to) {
    char *end = NULL;
    const char *last = value->text;
    qcu_complex_f64 z = {strtod(last, &end), 0};
    if (end != last && end[strspn(end, " ")] == ',')
        z.im = strtod(last = strchr(end, ',') + 1, &end);
    if (end == last || !only_blanks(end) || !isfinite(z.re) || !isfinite(z.im))
        option_refuse(value, "needs a finite number or two, such as 0.04 or 0.04,0.01");
    *(qcu_complex_f64 *)to = z;
}

static int count_from(const option_value *value, int least) {
    const double real = real_of(value);
    if (real != floor(real) || real < least || real > INT_MAX)
        option_refuse(value, "needs a whole number from %d to %d", least, INT_MAX);
    return (int)real;
}

void read_count(const option_value *value, void *to) { *(int *)to = count_from(value, 0); }
void read_positive_count(const option_value *value, void *to) { *(int *)to = count_from(value, 1); }

void read_seed(const option_value *value, void *to) {
    char *end = NULL;
    errno = 0;
    *(uint64_t *)to = strtoull(value->text, &end, 10);
    if (end == value->text || !only_blanks(end) || errno || strchr(value->text, '-'))
        option_refuse(value, "needs a whole number from 0 to 2^64 - 1");
}

void read_bytes(const option_value *value, void *to) {
    static const char prefixes[] = "kmgt";
    char *unit = NULL;
    double bytes = strtod(value->text, &unit);
    unit += strspn(unit, " ");
    const char *prefix = *unit ? strchr(prefixes, tolower((unsigned char)*unit)) : NULL;
    const bool binary = prefix && tolower((unsigned char)unit[1]) == 'i';
    bytes *= prefix              ? pow(binary ? 1024 : 1000, (double)(prefix - prefixes + 1))
             : only_blanks(unit) ? 1e6
                                 : 1;
    unit += (prefix != NULL) + binary;
    if (!only_blanks(unit + (tolower((unsigned char)*unit) == 'b')) || !(bytes > 0) ||
        !isfinite(bytes))
        option_refuse(value, "needs a size above zero, such as 500MB, 1GB or 1.5GiB");
    *(size_t *)to = (size_t)fmin(ceil(bytes), 1e18);
}

/* Past the blanks and the one sign that may stand between two counts. */
static const char *past_separator(const char *text) {
    static const char times[] = "\xC3\x97";
    text += strspn(text, " ");
    if (strncmp(text, times, strlen(times)) == 0)
        return text + strlen(times);
    return text + (*text && strchr("xX,.*", *text));
}

/* 8x8x8x16, 8,8,8,16, 8.8.8.16, "8 8 8 16", 8^3x16 or 8^4 */
static void four_counts_from(const option_value *value, int least, int counts[4]) {
    int found = 0, parts = 0, dots = 0;
    long power = 1;
    bool read = true;
    for (const char *text = value->text; read && text; ++parts) {
        char *end = NULL;
        const long count = strtol(text, &end, 10);
        read = end != text && count >= least && count <= INT_MAX;
        power = *end == '^' ? strtol(end + 1, &end, 10) : 1;
        read = read && power >= 1 && power <= 4 - found;
        for (int i = 0; read && i < power; ++i)
            counts[found++] = (int)count;
        text = only_blanks(end) ? NULL : past_separator(end);
        read = read && text != end;
        dots += text && text[-1] == '.';
    }
    /* A dot among other separators is a decimal point. */
    if (!read || found < 4 || (dots > 0 && dots < parts - 1))
        option_refuse(value, "needs four whole numbers from %d up, for x, y, z and t, such as %s",
                      least, least ? "2x2x2x4 or 2^3x4" : "0,0,0,4");
    if (power == 3 && counts[0] != counts[1])
        option_refuse(value, "has t last: write %d^3x%d, or %dx%dx%dx%d if x is meant", counts[1],
                      counts[0], counts[0], counts[1], counts[2], counts[3]);
}

void read_extents(const option_value *value, void *to) { four_counts_from(value, 1, to); }
void read_site(const option_value *value, void *to) { four_counts_from(value, 0, to); }

void read_boundaries(const option_value *value, void *to) {
    qcu_boundary *boundary = to;
    const char *text = value->text;
    for (int mu = 0; mu < 4; ++mu) {
        char *end = NULL;
        const double real = strtod(text, &end);
        const bool read = end != text && isfinite(real), phase = strncasecmp(end, "pi", 2) == 0;
        end += phase ? 2 : 0;
        end += strspn(end, " \t\r\n");
        if (!read || *end != (mu < 3 ? ',' : '\0') || (!phase && real != 0 && fabs(real) != 1))
            option_refuse(value, "needs four entries, each 1, -1, 0 or an angle such as 0.5pi");
        boundary[mu].angle = phase ? real * QCU_PI : 0;
        boundary[mu].kind = phase      ? QCU_BOUNDARY_PHASE
                            : real > 0 ? QCU_BOUNDARY_PERIODIC
                            : real < 0 ? QCU_BOUNDARY_ANTIPERIODIC
                                       : QCU_BOUNDARY_OPEN;
        text = end + 1;
    }
}

int option_choice(const option_value *value, const char *const *names, int count) {
    char list[200] = "";
    for (int i = 0, used = 0; i < count; ++i) {
        if (option_is(value, names[i]))
            return i;
        used += snprintf(list + used, sizeof list - (size_t)used, "%s%s", i ? ", " : "", names[i]);
    }
    option_refuse(value, "takes one of %s", list);
}

void read_method(const option_value *value, void *to) {
    const char *names[QCU_METHOD_COUNT];
    for (int i = 0; i < QCU_METHOD_COUNT; ++i)
        names[i] = qcu_method_name((qcu_method)i);
    *(qcu_method *)to = (qcu_method)option_choice(value, names, QCU_METHOD_COUNT);
}

void read_precision(const option_value *value, void *to) {
    const char *names[QCU_STORAGE_END];
    for (int i = 0; i < QCU_STORAGE_END; ++i)
        names[i] = qcu_storage_name((qcu_storage)i);
    *(qcu_storage *)to = (qcu_storage)option_choice(value, names, QCU_STORAGE_END);
}

void read_integrator(const option_value *value, void *to) {
    const char *names[QCU_INTEGRATOR_COUNT];
    for (int i = 0; i < QCU_INTEGRATOR_COUNT; ++i)
        names[i] = qcu_integrator_name((qcu_integrator)i);
    *(qcu_integrator *)to = (qcu_integrator)option_choice(value, names, QCU_INTEGRATOR_COUNT);
}
