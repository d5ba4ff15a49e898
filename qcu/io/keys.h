/* Lines of KEY = value: a NERSC header, and qcu's own record in a LIME file.
 *
 * Other codes' readers take lines of under 128 bytes, split them at every =, and find END_HEADER
 * anywhere. So a text stands under its key only if it is short and plain. Any other is cut into
 * KEY_1, KEY_2 ..., with %XX for each awkward byte. */
#ifndef QCU_IO_KEYS_H
#define QCU_IO_KEYS_H

#include "text.h"

enum { QCU_LONGEST_VALUE = 92 };

/* Where the first value of a key begins, or NULL; its length goes without the blanks around it.
 * The key may be in any case, and the value may hold further = signs. */
QCU_PRIVATE const char *qcu_find_key(const char *lines, const char *key, int *length) {
    for (const char *line = lines, *end = NULL; *line; line = end + strspn(end, "\r\n")) {
        const char *equals = line + strcspn(line, "=\r\n");
        end = line + strcspn(line, "\r\n");
        if (equals == end || !qcu_is_word(qcu_trimmed(line, equals).text, key))
            continue;
        const char *value = equals + 1 + strspn(equals + 1, " \t");
        while (end > value && strchr(" \t", end[-1]))
            --end;
        *length = (int)(end - value);
        return value;
    }
    return NULL;
}

QCU_PRIVATE qcu_value qcu_key_value(const char *lines, const char *key) {
    const qcu_value none = QCU_ZEROED;
    int length = 0;
    const char *found = qcu_find_key(lines, key, &length);
    return found ? qcu_trimmed(found, found + length) : none;
}

/* Fills zeroed room with as much as fits, up to its last byte. */
QCU_PRIVATE void qcu_key_text(const char *lines, const char *key, char text[QCU_NOTE_SIZE]) {
    int length = 0;
    const char *part = qcu_find_key(lines, key, &length);
    if (part) {
        memcpy(text, part, (size_t)qcu_at_most(length, QCU_NOTE_SIZE));
        return;
    }
    for (int number = 1, used = 0; used < QCU_NOTE_SIZE; ++number) {
        char numbered[32];
        snprintf(numbered, sizeof numbered, "%s_%d", key, number);
        if (!(part = qcu_find_key(lines, numbered, &length)) || !length)
            return;
        for (const char *end = part + length; part < end && used < QCU_NOTE_SIZE; ++used) {
            const bool escaped = *part == '%' && strspn(part + 1, "0123456789ABCDEFabcdef") >= 2;
            const char digits[3] = {part[escaped], part[escaped ? 2 : 0], 0};
            text[used] = escaped ? (char)strtol(digits, NULL, 16) : *part;
            part += escaped ? 3 : 1;
        }
    }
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
