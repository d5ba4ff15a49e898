/* Words and numbers in headers, whatever the host's locale is. */
#ifndef QCU_IO_TEXT_H
#define QCU_IO_TEXT_H

#include "file.h"

#define QCU_BLANKS " \t\r\n"

/* The value of a key or a tag. */
typedef struct qcu_value {
    char text[96];
    bool found;
} qcu_value;

/* The text between `first` and `end`, without the blanks around it. */
QCU_PRIVATE qcu_value qcu_trimmed(const char *first, const char *end) {
    qcu_value value = {"", true};
    while (first < end && strchr(QCU_BLANKS, *first))
        ++first;
    while (end > first && strchr(QCU_BLANKS, end[-1]))
        --end;
    snprintf(value.text, sizeof value.text, "%.*s", (int)(end - first), first);
    return value;
}

/* What follows `start` in a text that may be NULL, up to one of the characters `ends`. */
QCU_PRIVATE qcu_value qcu_value_after(const char *text, const char *start, const char *ends) {
    const char *first = text && strstr(text, start) ? strstr(text, start) + strlen(start) : "";
    qcu_value value = qcu_trimmed(first, first + strcspn(first, ends));
    value.found = value.text[0];
    return value;
}

QCU_PRIVATE int qcu_upper(char c) { return c >= 'a' && c <= 'z' ? c - 'a' + 'A' : c; }

/* These two take any case. */
QCU_PRIVATE bool qcu_begins_with(const char *text, const char *word) {
    while (*word && qcu_upper(*text++) == qcu_upper(*word))
        ++word;
    return !*word;
}

QCU_PRIVATE bool qcu_is_word(const char *text, const char *word) {
    return qcu_begins_with(text, word) && !text[strlen(word)];
}

/* An extent or a count in base 10, or a checksum in base 16; `otherwise` if it is absent. */
QCU_PRIVATE uint32_t qcu_whole_number(const qcu_file *file, const char *name, qcu_value value,
                                      int base, int otherwise) {
    char *end = NULL;
    const long long parsed = strtoll(value.text, &end, base);
    return value.found && QCU_WELL_FORMED(file,
                                          end != value.text && !*end && parsed >= 0 &&
                                              parsed <= (base == 16 ? UINT32_MAX : INT32_MAX),
                                          "%s is \"%s\", which is no %s", name, value.text,
                                          base == 16 ? "32-bit hexadecimal number" : "whole number")
               ? (uint32_t)parsed
               : (uint32_t)otherwise;
}

/* A stated observable, which is good to its last digit, and to 1e-5 if it was taken before rounding
 * to f32; or NaN. Digits and exponent are read apart, since strtod follows the locale. */
QCU_PRIVATE double qcu_parse_observable(qcu_value value, double *tolerance) {
    char *point = strchr(value.text, '.'), *end = NULL;
    const double decimals = point ? (double)strspn(point + 1, "0123456789") : 0;
    if (point)
        memmove(point, point + 1, strlen(point));
    const char *exponent = strpbrk(value.text, "eE");
    const double stated = strtod(value.text, &end) * pow(10, -decimals);
    *tolerance = 1e-5 + pow(10, (exponent ? (double)strtol(exponent + 1, NULL, 10) : 0) - decimals);
    return end != value.text && !*end && isfinite(stated) ? stated : (double)NAN;
}

/* Leaves the trajectory as it is unless `text` begins with a number. */
QCU_PRIVATE void qcu_parse_trajectory(qcu_file *file, const char *text) {
    text += strspn(text, " ");
    if (*text >= '0' && *text <= '9')
        file->info.trajectory = strtoll(text, NULL, 10);
}

/* The bytes before and after the links, as they are put together. Those beyond `length` are zero.
 * The longest note and labels take 55 kB. */
typedef struct qcu_frame {
    char bytes[1 << 17];
    size_t length, record; /* the second is where the next LIME record begins */
} qcu_frame;

__attribute__((format(printf, 2, 3))) QCU_PRIVATE void qcu_frame_text(qcu_frame *frame,
                                                                      const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    frame->length += (size_t)vsnprintf(frame->bytes + frame->length,
                                       sizeof frame->bytes - frame->length, format, arguments);
    va_end(arguments);
}

#endif
