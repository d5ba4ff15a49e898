#include "hmc_input.h"
#include "input_file.h"
#include "term_settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ENTRIES = 256 };

typedef struct reading {
    program *program;
    const char *path;
    struct {
        char key[96];
        int line;
    } seen[MAX_ENTRIES];
    int count;
} reading;

static bool is_heading(const char *section) {
    static const char *const headings[] = {"",          "hmc",        "start",  "action",
                                           "algorithm", "monitoring", "running"};
    bool found = false;
    for (int i = 0; i < COUNT_OF(headings); ++i)
        found = found || strcmp(section, headings[i]) == 0;
    return found;
}

static void note_key(reading *r, const char *name, const char *key, int number, bool repeats) {
    for (int i = 0; i < r->count && !repeats; ++i)
        if (strcmp(r->seen[i].key, key) == 0)
            program_fail(r->program, EXIT_USAGE, "%s is given twice, first on line %d", name,
                         r->seen[i].line);
    if (r->count == MAX_ENTRIES)
        program_fail(r->program, EXIT_USAGE, "%s is beyond the %d keys that a file can have", name,
                     MAX_ENTRIES);
    snprintf(r->seen[r->count].key, sizeof r->seen->key, "%s", key);
    r->seen[r->count++].line = number;
}

static void take_entry(void *state, const input_entry *entry) {
    static const char *const answers[] = {"no", "yes", "false", "true", "0", "1", "off", "on"};
    reading *r = state;
    const int place = place_of_term(entry->section);
    const option_row *row = program_option(r->program, place < 0 ? entry->key : "set");
    char name[1024], key[96], text[320];
    snprintf(name, sizeof name, "%.900s, line %d: %s", r->path, entry->line, entry->key);
    if (place < 0 && !is_heading(entry->section))
        program_fail(r->program, EXIT_USAGE, "%s is in the unknown section [%s]", name,
                     entry->section);
    if (!row || strcmp(row->name, "input") == 0 || strcmp(row->name, "help") == 0 ||
        (place < 0 && strcmp(row->name, "set") == 0))
        program_fail(r->program, EXIT_USAGE, "%s is an unknown key", name);
    if (place < 0)
        snprintf(key, sizeof key, "%s", row->name);
    else
        snprintf(key, sizeof key, "%s.%s", name_of_term(place).text, entry->key);
    note_key(r, name, key, entry->line, place < 0 && row->repeats);
    snprintf(text, sizeof text, "%s%s%s", place < 0 ? "" : key, place < 0 ? "" : "=", entry->value);
    const option_value value = {r->program, name, text};
    if ((row->shown || option_choice(&value, answers, COUNT_OF(answers)) % 2) &&
        (place >= 0 || !program_typed(r->program, row->name)))
        program_add_option(r->program, row, name, text);
}

void add_input_options(program *self, const char *path) {
    reading r = {.program = self, .path = path};
    read_input_file(self, path, take_entry, &r);
}
