/* Lines of KEY = value: a NERSC header, and qcu's own record in a LIME file.
 *
 * Other codes' readers take lines of under 128 bytes, split them at every =, and find END_HEADER
 * anywhere. So a text stands under its key only if it is short and plain. Any other is cut into
 * KEY_1, KEY_2 ..., with %XX for each awkward byte. */
#ifndef QCU_IO_KEYS_H
#define QCU_IO_KEYS_H

#include "frame.h"

enum { QCU_LONGEST_VALUE = 92 };

/* Where the first value of a key begins, or NULL; its length goes without the blanks around it.
 * The key may be in any case, and the value may hold further = signs. */
QCU_PRIVATE const char *qcu_find_key(const char *lines, const char *key, size_t *length) {
    for (const char *line = lines; *line; line += strspn(line, "\r\n")) {
        const char *end = line + strcspn(line, "\r\n"), *equals = line + strcspn(line, "=\r\n");
        char word[QCU_VALUE_SIZE];
        qcu_copy_trimmed(word, sizeof word, line, equals);
        qcu_to_upper(word);
        if (equals < end && strcmp(word, key) == 0) {
            const char *value = equals + 1 + strspn(equals + 1, " \t");
            while (end > value && strchr(" \t", end[-1]))
                --end;
            *length = (size_t)(end - value);
            return value;
        }
        line = end;
    }
    *length = 0;
    return NULL;
}

/* In upper case, and empty if the key is absent. */
QCU_PRIVATE bool qcu_key_value(const char *lines, const char *key, char value[QCU_VALUE_SIZE]) {
    size_t length = 0;
    const char *found = qcu_find_key(lines, key, &length);
    snprintf(value, QCU_VALUE_SIZE, "%.*s", (int)length, found ? found : "");
    qcu_to_upper(value);
    return found != NULL;
}

QCU_PRIVATE bool qcu_key_observable(const qcu_file *file, const char *lines, const char *key,
                                    double *stated, double *tolerance) {
    char value[QCU_VALUE_SIZE];
    return !qcu_key_value(lines, key, value) || !value[0] ||
           QCU_WELL_FORMED(file, qcu_parse_observable(value, stated, tolerance),
                           "%s is \"%s\", which is no number", key, value);
}

/* The whole length of a text, of which as much as fits is copied. */
QCU_PRIVATE size_t qcu_key_text(const char *lines, const char *key, char text[QCU_NOTE_SIZE]) {
    size_t length = 0, used = 0;
    const char *part = qcu_find_key(lines, key, &length);
    snprintf(text, QCU_NOTE_SIZE, "%.*s", (int)length, part ? part : "");
    if (part)
        return length;
    for (int number = 1; used < QCU_NOTE_SIZE; ++number) {
        char numbered[QCU_VALUE_SIZE];
        snprintf(numbered, sizeof numbered, "%s_%d", key, number);
        part = qcu_find_key(lines, numbered, &length);
        if (!length)
            break;
        for (const char *end = part + length; part < end && used < QCU_NOTE_SIZE; ++part) {
            char digits[3] = "";
            uint32_t byte = 0;
            if (*part == '%' && end - part > 2)
                memcpy(digits, part + 1, 2);
            const bool escaped = qcu_parse_whole(digits, 16, UINT8_MAX, &byte, NULL);
            text[used++] = escaped ? (char)byte : *part;
            part += escaped ? 2 : 0;
        }
    }
    text[used < QCU_NOTE_SIZE ? used : QCU_NOTE_SIZE - 1] = '\0';
    return used;
}

/* Fills one line from `text`, and gives the rest. Readers drop blanks at a value's ends, and Grid
 * all of them before it looks for END_HEADER. */
QCU_PRIVATE const char *qcu_escape_line(const char *text, char line[QCU_LONGEST_VALUE + 1]) {
    for (int used = 0; *text && used + 3 <= QCU_LONGEST_VALUE; ++text) {
        const unsigned char byte = (unsigned char)*text;
        const bool at_an_end = used == 0 || !text[1] || used + 4 > QCU_LONGEST_VALUE,
                   awkward = byte < ' ' || byte > '~' || byte == '%' || byte == '=' ||
                             (byte == ' ' && at_an_end) ||
                             (byte == '_' && text[1 + strspn(text + 1, " ")] == 'H');
        used += snprintf(line + used, 4, awkward ? "%%%02X" : "%c", byte);
    }
    return text;
}

QCU_PRIVATE void qcu_frame_key_text(qcu_frame *frame, const char *key, const char *text) {
    for (int number = 1; *text; ++number) {
        char line[QCU_LONGEST_VALUE + 1];
        const char *rest = qcu_escape_line(text, line);
        if (number == 1 && strcmp(line, text) == 0)
            qcu_frame_text(frame, "%s = %s\n", key, line);
        else
            qcu_frame_text(frame, "%s_%d = %s\n", key, number, line);
        text = rest;
    }
}

/* With 13 digits, and a point whatever the host's locale is. */
QCU_PRIVATE void qcu_frame_observable(qcu_frame *frame, const char *key, double value) {
    char digits[48];
    snprintf(digits, sizeof digits, "%.12e", fabs(value));
    qcu_frame_text(frame, "%s = %s%c.%s\n", key, value < 0 ? "-" : "", digits[0],
                   strrchr(digits, 'e') - 12);
}

#endif
