/* Each term's own settings, as the option --set and as words of a note. */
#ifndef TERM_SETTINGS_H
#define TERM_SETTINGS_H

#include "json_line.h"
#include "model.h"
#include "options.h"

/* TERM.KEY=VALUE, into a model. */
option_reader read_term_setting;
/* The place of a term with this name, where "single" is "single1"; or -1. */
int place_of_term(const char *name);

/* Ends the process if a term that the model lacks has settings. */
void check_term_settings(const program *self, const model *m);

/* With the ranges. */
void add_term_words(line *note, const model *m);
bool read_term_words(const char *note, model *m);
/* {"TERM.KEY": value} */
json_t *term_settings_json(const model *m);

#endif
