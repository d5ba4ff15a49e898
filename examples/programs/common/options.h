/* Command lines. A program states each option once, as a row of its table:
 *
 *     typedef my_options option_target;
 *     static const option_row rows[] = {
 *         {.help = "A heading"},
 *         {"kappa", "0.13", READ_POSITIVE(dirac.kappa), "the hopping parameter"}};
 *
 * That is its name, the value that the help shows, how the value is read and into which member of
 * option_target, and its help. A member of the wrong type does not compile. */
#ifndef OPTIONS_H
#define OPTIONS_H

#include "program.h"

#include <stddef.h>

/* An option as it was typed. */
typedef struct option_value {
    const program *program;
    const char *name; /* for messages: "--kappa" */
    const char *text;
} option_value;

/* Stores the value, or ends the process naming the fault. */
typedef void option_reader(const option_value *value, void *to);

typedef struct option_row {
    const char *name;  /* NULL for a heading */
    const char *shown; /* NULL if it takes no value */
    option_reader *read;
    size_t offset;
    const char *help;
    const char *alias; /* another spelling */
    bool repeats;      /* may be given more than once */
    unsigned commands; /* in a program with commands, a bit for each that takes it */
} option_row;

typedef struct command_line {
    const char *usage; /* the help above the options */
    const option_row *rows;
    int count;
    int most_operands; /* arguments that are no options */
    /* An option that takes several values, or NULL. Those are then the only operands. */
    const char *more_values_of;
} command_line;

/* Reads the program's options into `target`, and those that all programs have into `self`. A host
 * gives each as --name=value, and cannot shorten the name. */
void program_read_options(program *self, const command_line *syntax, int argc, char **argv,
                          void *target);
/* The row with this name or alias, or NULL. */
const option_row *program_option(const program *self, const char *name);
/* An option from a file, with its name for messages. The texts are copied. */
void program_add_option(program *self, const option_row *row, const char *name, const char *text);
/* Frees what the functions above have kept. */
void program_forget_options(program *self);
/* Reads all that were given once more, over other defaults. */
void program_reread_options(const program *self, void *target);
/* In any way; and on the command line. */
bool program_given(const program *self, const char *name);
bool program_typed(const program *self, const char *name);

/* `type` is the member's, or for an array that of a pointer to its entries. */
#define READ(reader, type, member)                                                                 \
    .read = (reader), .offset = _Generic(((option_target *)0)->member, type                        \
                                         : offsetof(option_target, member))
/* For a reader that sets several members, and so gets the whole target. */
#define READ_ALL(reader) .read = (reader), .offset = 0

#define READ_FLAG(member) READ(read_flag, bool, member)
#define READ_TEXT(member) READ(read_text, const char *, member)
#define READ_REAL(member) READ(read_real, double, member)
#define READ_POSITIVE(member) READ(read_positive, double, member)
#define READ_COMPLEX(member) READ(read_complex, qcu_complex_f64, member) /* RE or RE,IM */
#define READ_COUNT(member) READ(read_count, int, member)                 /* from 0 */
#define READ_POSITIVE_COUNT(member) READ(read_positive_count, int, member)
#define READ_SEED(member) READ(read_seed, uint64_t, member)
#define READ_BYTES(member) READ(read_bytes, size_t, member)    /* 1GB, 1.5GiB; bare is MB */
#define READ_EXTENTS(member) READ(read_extents, int *, member) /* 8x8x8x16, 8^3x16, 8^4... */
#define READ_SITE(member) READ(read_site, int *, member)
#define READ_BOUNDARIES(member) READ(read_boundaries, qcu_boundary *, member)
#define READ_METHOD(member) READ(read_method, qcu_method, member)
#define READ_PRECISION(member) READ(read_precision, qcu_storage, member)
#define READ_INTEGRATOR(member) READ(read_integrator, qcu_integrator, member)

option_reader read_flag, read_text, read_real, read_positive, read_complex, read_count,
    read_positive_count, read_seed, read_bytes, read_extents, read_site, read_boundaries,
    read_method, read_precision, read_integrator;

/* For a program's own readers. */
double option_above(const option_value *value, double limit);
int option_choice(const option_value *value, const char *const *names, int count);
/* Whether the value is this word, in any case. */
bool option_is(const option_value *value, const char *word);
/* Ends the process with: NAME <complaint>, not "TEXT". */
__attribute__((format(printf, 2, 3))) _Noreturn void option_refuse(const option_value *value,
                                                                   const char *complaint, ...);

#endif
