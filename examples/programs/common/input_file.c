#include "input_file.h"

#include <ctype.h>
#include <errno.h>
#include <ini.h>
#include <stdio.h>
#include <string.h>

typedef struct input {
    const program *program;
    const char *path, *next, *end;
    int line;
    entry_handler *handle;
    void *user;
} input;

static bool starts_comment(const char *at, const char *line) {
    return (*at == '#' || *at == ';') && (at == line || isspace((unsigned char)at[-1]));
}

/* inih gets lines without comments and indents. It would cut a long line in two, and join an
 * indented one to the line before. */
static char *next_line(char *line, int room, void *state) {
    input *in = state;
    if (in->next == in->end)
        return NULL;
    ++in->line;
    while (in->next < in->end && (*in->next == ' ' || *in->next == '\t'))
        ++in->next;
    const char *first = in->next, *end = first;
    while (in->next < in->end && *in->next != '\n' && *in->next != '\r')
        ++in->next;
    while (end < in->next && !starts_comment(end, first))
        ++end;
    while (end > first && isspace((unsigned char)end[-1]))
        --end;
    if (end - first > room - 3)
        program_fail(in->program, EXIT_USAGE, "%s, line %d: it is longer than %d characters",
                     in->path, in->line, room - 3);
    snprintf(line, (size_t)room, "%.*s\n", (int)(end - first), first);
    in->next += in->end - in->next >= 2 && memcmp(in->next, "\r\n", 2) == 0;
    in->next += in->next < in->end;
    return line;
}

static void plain_name(char *to, size_t room, const char *name) {
    for (name += strspn(name, "-"); *name && room > 1; ++name)
        if (!isspace((unsigned char)*name)) {
            *to++ = (char)(*name == '_' ? '-' : tolower((unsigned char)*name));
            --room;
        }
    *to = '\0';
}

static int take_entry(void *state, const char *section, const char *key, const char *value) {
    const input *in = state;
    char names[2][64], text[INI_MAX_LINE];
    const int length = (int)strlen(value),
              quoted = length >= 2 && strchr("\"'", *value) && value[length - 1] == *value;
    plain_name(names[0], sizeof *names, section);
    plain_name(names[1], sizeof *names, key);
    snprintf(text, sizeof text, "%.*s", length - 2 * quoted, value + quoted);
    in->handle(in->user, &(input_entry){names[0], names[1], text, in->line});
    return true;
}

void parse_input(const program *self, const char *path, const char *text, size_t size,
                 entry_handler *handle, void *user) {
    static const char mark[] = "\xEF\xBB\xBF";
    const bool marked = size >= 3 && memcmp(text, mark, 3) == 0;
    input in = {self, path, text + (marked ? 3 : 0), text + size, 0, handle, user};
    if (memchr(text, '\0', size))
        program_fail(self, EXIT_USAGE, "%s is binary or UTF-16; save it as UTF-8 text", path);
    const int line = ini_parse_stream(next_line, &in, take_entry, &in);
    if (line != 0)
        program_fail(self, EXIT_USAGE, "%s, line %d: it is neither key = value nor [section]", path,
                     line);
}

void read_input_file(const program *self, const char *path, entry_handler *handle, void *user) {
    static struct {
        size_t size;
        int error;
        char text[MAX_INPUT_BYTES + 1];
    } found;
    FILE *file = self->prints ? fopen(path, "rb") : NULL;
    found.size = file ? fread(found.text, 1, sizeof found.text, file) : 0;
    found.error = !file || ferror(file) ? errno : 0;
    if (file)
        fclose(file);
    program_share(self, &found, sizeof found);
    if (found.error)
        program_fail(self, EXIT_USAGE, "cannot read %s: %s", path, strerror(found.error));
    if (found.size > MAX_INPUT_BYTES)
        program_fail(self, EXIT_USAGE,
                     "%s is too large for an input file, which has up to %d bytes", path,
                     MAX_INPUT_BYTES);
    parse_input(self, path, found.text, found.size, handle, user);
}
