#include "su2hmc_input.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NUMBERS = 12, FIRST_WHOLE = 7, MOST_BYTES = 1 << 16 };
enum { CLOVER = 4, NTRAJ = 8, ISTART = 9, IREAD = 11 };

static const char blanks[] = " \t\r\n\v\f";

static const struct {
    const char *name;
    double least;
    bool above; /* `least` itself is too small */
} numbers[NUMBERS] = {{"dt", 0, true},
                      {"beta", 0, false},
                      {"akappa", 0, true},
                      {"jqq", -INFINITY, false},
                      {"c_sw", -INFINITY, false},
                      {"fmu", -INFINITY, false},
                      {"aNf", -INFINITY, false},
                      {"stepl", 1, false},
                      {"ntraj", 1, false},
                      {"istart", INT_MIN, false},
                      {"icheck", 1, false},
                      {"iread", 0, false}};

/* Byte-order marks and no-break spaces become blanks. */
static void read_text(const program *self, const char *path, char text[MOST_BYTES]) {
    FILE *stream = fopen(path, "rb");
    const size_t length = stream ? fread(text, 1, MOST_BYTES - 1, stream) : 0;
    const bool readable = stream && !ferror(stream);
    program_require(self, readable, "cannot read %s: %s", path, strerror(errno));
    if (stream)
        fclose(stream);
    text[length] = '\0';
    if (length >= 2 && (!text[0] || !text[1] || strncmp(text, "\xFF\xFE", 2) == 0 ||
                        strncmp(text, "\xFE\xFF", 2) == 0))
        program_fail(self, EXIT_FAILURE,
                     "%s is UTF-16 or binary; save it as plain text in ASCII or UTF-8", path);
    for (char *at = text; *at; ++at)
        memset(at, ' ',
               strncmp(at, "\xEF\xBB\xBF", 3) == 0 ? 3
               : strncmp(at, "\xC2\xA0", 2) == 0   ? 2
                                                   : 0);
}

static double parse_number(const program *self, const char *path, int i, const char *word) {
    const char *name = numbers[i].name;
    if (!word)
        program_fail(self, EXIT_FAILURE, "%s: number %d (%s) is missing", path, i + 1, name);
    char *end = NULL;
    const double value = strtod(word, &end);
    const bool whole = i >= FIRST_WHOLE;
    if (*end || !isfinite(value) || strpbrk(word, "xX") ||
        (whole && (value != floor(value) || value > INT_MAX)))
        program_fail(
            self, EXIT_FAILURE,
            "%s: number %d (%s) is missing or malformed: \"%.40s\" is no %s. The file begins with "
            "twelve numbers, with only blanks between them and points as decimal marks",
            path, i + 1, name, word, whole ? "whole number" : "number");
    if (value < numbers[i].least || (numbers[i].above && value == numbers[i].least))
        program_fail(self, EXIT_FAILURE, "%s: number %d (%s) is %s, but must be %s %g", path, i + 1,
                     name, word, numbers[i].above ? "above" : "at least", numbers[i].least);
    return value;
}

su2hmc_input read_su2hmc_input(const program *self, const char *path) {
    static char text[MOST_BYTES];
    double v[NUMBERS];
    read_text(self, path, text);
    for (int i = 0; i < NUMBERS; ++i)
        v[i] = parse_number(self, path, i, strtok(i == 0 ? text : NULL, blanks));
    const char *rest = strtok(NULL, "");
    if (v[CLOVER] != 0 && rest && strstr(rest, "theta") && !strstr(rest, "c_sw"))
        program_fail(self, EXIT_FAILURE,
                     "%s: number 5 is labelled as the phase of j, which su2hmc took until February "
                     "2025, but it is now c_sw; set it to 0 or label it c_sw",
                     path);
    if (v[ISTART] < 0 && v[IREAD] == 0)
        program_fail(self, EXIT_FAILURE,
                     "%s: number 10 (istart) is %g, which asks for a saved field, but iread is 0; "
                     "give its number as iread, or istart 0 (cold) or 1 (hot)",
                     path, v[ISTART]);
    if (v[NTRAJ] + v[IREAD] >= INT_MAX)
        program_fail(self, EXIT_FAILURE, "%s: iread plus ntraj is too large", path);
    return (su2hmc_input){v[0],      v[1],      v[2],      v[3],       v[4],      v[5],
                          (int)v[7], (int)v[8], (int)v[9], (int)v[10], (int)v[11]};
}
