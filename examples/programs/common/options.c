/* From a table of options to getopt_long and to the help. */
#include "options.h"

#include <assert.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* getopt_long gives FIRST_CODE plus a row's number, which is no character. */
enum { FIRST_CODE = 256, HELP_INDENT = 23, HELP_WIDTH = 92 };

static option_reader read_help;

static void read_transport(const option_value *value, void *to) {
    static const char *const names[] = {"auto", "mpi", "host", "cuda-aware"};
    *(qcu_transport *)to = (qcu_transport)option_choice(value, names, COUNT_OF(names));
}

/* The options of all programs. They follow a program's own, under its last heading. */
typedef program option_target;
static const option_row shared_rows[] = {
    {"grid", "1x1x1x2", READ_EXTENTS(context.grid),
     "ranks along each axis under mpirun (default: chosen)"},
    {"halo", "auto", READ(read_transport, qcu_transport, context.transport),
     "between GPUs, the best path; or mpi (no CUDA IPC), host (only host memory), cuda-aware "
     "(auto, on your word that MPI takes GPU memory)"},
    {"blocking-halos", NULL, READ_FLAG(context.blocking_halos),
     "do not overlap halo exchange with computation"},
    {"json", NULL, READ_FLAG(json), "print nothing but JSON on standard output"},
    {"help", NULL, READ_ALL(read_help), "print this text"}};

static int row_count(const program *self) { return self->syntax->count + COUNT_OF(shared_rows); }

static const option_row *row_at(const program *self, int n) {
    const int own = self->syntax->count;
    return n < own ? &self->syntax->rows[n] : &shared_rows[n - own];
}

static void print_row(const option_row *row) {
    int used = printf("  --%s %s", row->name, row->shown ? row->shown : "");
    for (const char *word = row->help; *word; word += strspn(word, " ")) {
        const int length = (int)strcspn(word, " ");
        if (used + 1 + length > HELP_WIDTH) {
            putchar('\n');
            used = 0;
        }
        used += printf("%*s%.*s", used < HELP_INDENT ? HELP_INDENT - used : 1, "", length, word);
        word += length;
    }
    putchar('\n');
}

static void read_help(const option_value *value, void *to) {
    const program *self = value->program;
    (void)to;
    if (self->prints)
        fputs(self->syntax->usage, stdout);
    for (int n = 0; self->prints && n < row_count(self); ++n) {
        const option_row *row = row_at(self, n);
        if (row->name)
            print_row(row);
        else
            printf("\n%s\n", row->help);
    }
    program_exit(self, EXIT_SUCCESS);
}

typedef struct given_option {
    const option_row *row;
    char *name, *text;
} given_option;

static bool is_shared(const option_row *row) {
    bool found = false;
    for (int n = 0; n < COUNT_OF(shared_rows); ++n)
        found = found || row == &shared_rows[n];
    return found;
}

static void read_given(const program *self, const given_option *given, void *target) {
    given->row->read(&(option_value){.program = self, .name = given->name, .text = given->text},
                     (char *)target + given->row->offset);
}

/* The shared options are read at once. */
static const given_option *insert_option(program *self, int at, const option_row *row,
                                         const char *name, const char *text) {
    const given_option added = {row, strdup(name), strdup(text)};
    given_option *all = realloc(self->given, sizeof added * (size_t)(self->given_count + 1));
    if (!all || !added.name || !added.text)
        program_fail(self, EXIT_FAILURE, "no memory for the options");
    memmove(all + at + 1, all + at, sizeof added * (size_t)(self->given_count++ - at));
    all[at] = added;
    self->given = all;
    if (is_shared(row))
        read_given(self, &added, self);
    return all + at;
}

void program_add_option(program *self, const option_row *row, const char *name, const char *text) {
    insert_option(self, self->file_count++, row, name, text);
}

const option_row *program_option(const program *self, const char *name) {
    for (int n = 0; n < row_count(self); ++n) {
        const option_row *row = row_at(self, n);
        if ((row->name && strcmp(row->name, name) == 0) ||
            (row->alias && strcmp(row->alias, name) == 0))
            return row;
    }
    return NULL;
}

static bool is_given_from(const program *self, int first, const char *name) {
    const option_row *row = program_option(self, name);
    if (!row) {
        fprintf(stderr, "%s: the table of options has no --%s\n", self->name, name);
        abort();
    }
    while (first < self->given_count && self->given[first].row != row)
        ++first;
    return first < self->given_count;
}

bool program_given(const program *self, const char *name) { return is_given_from(self, 0, name); }

bool program_typed(const program *self, const char *name) {
    return is_given_from(self, self->file_count, name);
}

static void list_spellings(const program *self, struct option *spelling) {
    for (int n = 0; n < row_count(self); ++n) {
        const option_row *row = row_at(self, n);
        const char *const names[] = {row->name, row->alias};
        for (int i = 0; i < COUNT_OF(names) && names[i]; ++i)
            *spelling++ = (struct option){.name = names[i],
                                          .has_arg = row->shown ? required_argument : no_argument,
                                          .val = FIRST_CODE + n};
    }
}

static _Noreturn void refuse_word(const program *self, int code, const char *word) {
    if (code == ':')
        program_fail(self, EXIT_USAGE, "%s needs a value", word);
    if (optopt > 0 && optopt < FIRST_CODE)
        program_fail(self, EXIT_USAGE, "unknown option -%c; options begin with two dashes", optopt);
    program_fail(self, EXIT_USAGE, "unknown or ambiguous option %s", word);
}

void program_read_options(program *self, const command_line *syntax, int argc, char **argv,
                          void *target) {
    struct option spellings[2 * MAX_OPTION_ROWS + 1] = {{0}};
    self->syntax = syntax;
    assert(row_count(self) <= MAX_OPTION_ROWS);
    list_spellings(self, spellings);
    char *first_value = NULL;
    optind = 0; /* a host reads many command lines */
    for (int code, which = 0; (code = getopt_long(argc, argv, ":h", spellings, &which)) != -1;) {
        if (code == 'h')
            read_help(&(option_value){.program = self}, NULL);
        if (code < FIRST_CODE)
            refuse_word(self, code, argv[optind - 1]);
        const option_row *row = row_at(self, code - FIRST_CODE);
        char name[64];
        if (self->host && strncmp(argv[optind - 1] + 2, row->name, strlen(row->name)) != 0)
            program_fail(self, EXIT_USAGE, "unknown option %s", argv[optind - 1]);
        if (program_given(self, row->name) && !row->repeats)
            program_fail(self, EXIT_USAGE, "--%s is given twice; give it once",
                         spellings[which].name);
        if (syntax->more_values_of && strcmp(row->name, syntax->more_values_of) == 0)
            first_value = optarg;
        snprintf(name, sizeof name, "--%s", row->name);
        const given_option *given =
            insert_option(self, self->given_count, row, name, optarg ? optarg : "");
        if (!is_shared(row))
            read_given(self, given, target);
    }
    self->operands = argv + optind;
    self->operand_count = argc - optind;
    if (first_value) {
        /* In the place of the last option, which has been read. */
        *--self->operands = first_value;
        ++self->operand_count;
    } else if (self->operand_count > syntax->most_operands)
        program_fail(self, EXIT_USAGE, "unexpected argument \"%s\"",
                     self->operands[syntax->most_operands]);
}

void program_forget_options(program *self) {
    for (int i = 0; i < self->given_count; ++i) {
        free(self->given[i].name);
        free(self->given[i].text);
    }
    free(self->given);
}

void program_reread_options(const program *self, void *target) {
    for (int i = 0; i < self->given_count; ++i)
        if (!is_shared(self->given[i].row))
            read_given(self, &self->given[i], target);
}
