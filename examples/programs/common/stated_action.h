/* The action that qcu-hmc states in the notes of its files. docs/qcu-hmc.md has the format. */
#ifndef STATED_ACTION_H
#define STATED_ACTION_H

#include "fermion.h"

enum { MAX_SINGLES = 6, MAX_DOUBLETS = 2, MAX_GROUPS = 5 };

/* The flavours beside the pair, and the links of all. */
typedef struct further_quarks {
    int single_count, doublet_count;
    double singles[MAX_SINGLES];      /* kappas */
    double doublets[MAX_DOUBLETS][2]; /* mubar and epsbar, at the pair's kappa */
    fermion fermion;                  /* unless it is Wilson's, the groups are all the quarks */
    int group_count;
    flavour_group groups[MAX_GROUPS];
    int stout_steps;
    double stout_rho;
} further_quarks;

typedef struct stated_action {
    qcu_gauge_action gauge;
    qcu_dirac_params quark; /* kappa, or 0 without a pair; twist, csw, chemical_potential, diquark,
                               boundary and clover */
    further_quarks further;
    qcu_time_boundary boundary;
} stated_action;

/* False, with `action` untouched, if the file's note is not qcu-hmc's. A note of qcu-hmc's that
 * cannot be read ends the process. The name of a su2hmc file states nothing, for it is rounded. */
bool read_stated_action(const program *self, const char *path, const qcu_file_info *file,
                        stated_action *action);

typedef struct line {
    char text[QCU_NOTE_SIZE];
} line;

/* "beta=5.6 action=0 kappa=..", from which read_stated_action gets the same bits. */
line action_words(const stated_action *action);

/* Those of a kind of quarks, unless it is Wilson's. */
void add_fermion_words(line *words, const fermion *f);

/* Those of the twist and the further quarks, if there are any. */
void add_further_words(line *words, const stated_action *action);

/* These cut what does not fit. The second adds " name=1,2". */
__attribute__((format(printf, 2, 3))) void add_text(line *words, const char *format, ...);
void add_numbers(line *words, const char *name, const double *values, int count);

/* The version in "qcu-hmc 3: ", or 0 for any other note. */
int note_version(const char *note);
/* What follows " name=" in the note, or NULL. */
const char *note_word(const char *note, const char *name);
bool note_states(const char *note, const char *name, const char *value);
/* Whether the word is `count` finite numbers, with commas or colons between them. */
bool note_numbers(const char *note, const char *name, double *values, int count);

/* The same, but a missing word is true too, and leaves the values. */
bool optional_numbers(const char *note, const char *name, double *values, int count);

typedef struct number_text {
    char text[32];
} number_text;

/* In 15 digits if these give the same double, and otherwise in 17. */
number_text exact_text(double value);
/* With QCU_BOUNDARY_DEFAULT resolved. */
qcu_boundary_kind boundary_kind(const qcu_boundary boundary[4], int mu);
/* As --bc takes them: "1,1,0.5pi,-1". */
line boundaries_text(const qcu_boundary boundary[4]);

#endif
