#include "stated_action.h"
#include "time_boundary.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NEWEST_VERSION = 4 };

int note_version(const char *note) {
    static const char start[] = "qcu-hmc ";
    if (strncmp(note, start, strlen(start)) != 0)
        return 0;
    char *end = NULL;
    const long version = strtol(note + strlen(start), &end, 10);
    return *end == ':' && version > 0 && version < 1000 ? (int)version : 0;
}

const char *note_word(const char *note, const char *name) {
    const size_t length = strlen(name);
    for (const char *blank = strchr(note, ' '); blank; blank = strchr(blank + 1, ' '))
        if (strncmp(blank + 1, name, length) == 0 && blank[1 + length] == '=')
            return blank + 2 + length;
    return NULL;
}

bool note_states(const char *note, const char *name, const char *value) {
    const char *text = note_word(note, name);
    return text && strcspn(text, " ") == strlen(value) && strncmp(text, value, strlen(value)) == 0;
}

bool note_numbers(const char *note, const char *name, double *values, int count) {
    const char *text = note_word(note, name);
    for (int i = 0; text && i < count; ++i) {
        char *end = NULL;
        values[i] = strtod(text, &end);
        const bool ends = i + 1 < count ? *end == ',' || *end == ':' : *end == ' ' || !*end;
        text = end != text && ends && isfinite(values[i]) ? end + 1 : NULL;
    }
    return text != NULL;
}

bool optional_numbers(const char *note, const char *name, double *values, int count) {
    return !note_word(note, name) || note_numbers(note, name, values, count);
}

void add_text(line *words, const char *format, ...) {
    const size_t used = strlen(words->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(words->text + used, sizeof words->text - used, format, arguments);
    va_end(arguments);
}

void add_numbers(line *words, const char *name, const double *values, int count) {
    add_text(words, " %s=", name);
    for (int i = 0; i < count; ++i)
        add_text(words, "%s%s", i ? "," : "", exact_text(values[i]).text);
}

/* Of a list, such as "single=0.13,0.12"; 0 if the word is missing. */
static int list_length(const char *note, const char *name) {
    const char *text = note_word(note, name);
    int count = text != NULL;
    for (; text && *text && *text != ' '; ++text)
        count += *text == ',';
    return count;
}

static bool read_fermion_words(const char *note, further_quarks *f) {
    double walls[4] = {0}, groups[3 * MAX_GROUPS] = {0};
    for (fermion_kind kind = STAGGERED; kind < FERMION_KINDS; ++kind)
        f->fermion.kind =
            note_states(note, "fermion", fermion_names[kind]) ? kind : f->fermion.kind;
    f->group_count = (list_length(note, "quark") + 2) / 3;
    const bool whole = (f->fermion.kind != WILSON) == (note_version(note) > 3) &&
                       (f->fermion.kind != WILSON) == (f->group_count > 0) &&
                       f->group_count <= MAX_GROUPS &&
                       optional_numbers(note, "quark", groups, 3 * f->group_count) &&
                       (f->fermion.kind != MOBIUS || note_numbers(note, "walls", walls, 4)) &&
                       fabs(walls[0]) <= QCU_MAX_LS;
    memcpy(f->groups, groups, sizeof groups);
    f->fermion =
        (fermion){f->fermion.kind, whole ? (int)walls[0] : 0, walls[1], walls[2], walls[3]};
    return whole;
}

void add_fermion_words(line *words, const fermion *f) {
    if (f->kind != WILSON)
        add_text(words, " fermion=%s", fermion_names[f->kind]);
    if (f->kind == MOBIUS)
        add_numbers(words, "walls", (double[]){f->ls, f->m5, f->b, f->c}, 4);
}

static bool read_further_words(const char *note, stated_action *a) {
    further_quarks *f = &a->further;
    double stout[2] = {0, 0}, masses[2 * MAX_DOUBLETS] = {0};
    f->single_count = list_length(note, "single");
    f->doublet_count = (list_length(note, "doublet") + 1) / 2;
    const bool whole = f->single_count <= MAX_SINGLES && f->doublet_count <= MAX_DOUBLETS &&
                       optional_numbers(note, "twist", &a->quark.twist, 1) &&
                       optional_numbers(note, "single", f->singles, f->single_count) &&
                       optional_numbers(note, "doublet", masses, 2 * f->doublet_count) &&
                       optional_numbers(note, "stout", stout, 2) && stout[0] >= 0 &&
                       stout[0] <= 1e6;
    memcpy(f->doublets, masses, sizeof masses);
    f->stout_steps = whole ? (int)stout[0] : 0;
    f->stout_rho = stout[1];
    return whole && read_fermion_words(note, f);
}

void add_further_words(line *words, const stated_action *action) {
    const further_quarks *f = &action->further;
    double masses[2 * MAX_DOUBLETS], groups[3 * MAX_GROUPS];
    memcpy(masses, f->doublets, sizeof masses);
    memcpy(groups, f->groups, sizeof groups);
    add_fermion_words(words, &f->fermion);
    if (f->group_count > 0)
        add_numbers(words, "quark", groups, 3 * f->group_count);
    if (action->quark.twist != 0)
        add_numbers(words, "twist", &action->quark.twist, 1);
    if (f->single_count > 0)
        add_numbers(words, "single", f->singles, f->single_count);
    if (f->doublet_count > 0)
        add_numbers(words, "doublet", masses, 2 * f->doublet_count);
    if (f->stout_steps > 0)
        add_numbers(words, "stout", (double[]){f->stout_steps, f->stout_rho}, 2);
}

static double rounded(double value, int digits) {
    number_text n;
    snprintf(n.text, sizeof n.text, "%.*g", digits, value);
    return strtod(n.text, NULL);
}

number_text exact_text(double value) {
    number_text n;
    snprintf(n.text, sizeof n.text, "%.*g", rounded(value, 15) == value ? 15 : 17, value + 0.0);
    return n;
}

/* Version 1 has 4 digits of c1, and 15 of an angle that was typed in units of pi. */
static void restore_digits(stated_action *action) {
    if (action->gauge.c1 == rounded(QCU_SYMANZIK, 4))
        action->gauge.c1 = QCU_SYMANZIK;
    for (int mu = 0; mu < 4; ++mu) {
        double *angle = &action->quark.boundary[mu].angle;
        const double typed = rounded(*angle / QCU_PI, 13) * QCU_PI;
        *angle = rounded(typed, 15) == *angle ? typed : *angle;
    }
}

bool read_stated_action(const program *self, const char *path, const qcu_file_info *file,
                        stated_action *action) {
    const char *note = file->note;
    const int version = note_version(note);
    if (version == 0)
        return false;
    if (version > NEWEST_VERSION)
        program_fail(self, EXIT_FAILURE, "%s is from a qcu-hmc later than qcu " QCU_VERSION, path);
    stated_action a = {0};
    double j[2] = {0}, ends[8] = {0};
    bool whole = note_numbers(note, "beta", &a.gauge.beta, 1) &&
                 note_numbers(note, "action", &a.gauge.c1, 1) &&
                 note_numbers(note, "kappa", &a.quark.kappa, 1) &&
                 (a.quark.kappa > 0 || (version > 2 && a.quark.kappa == 0)) &&
                 read_further_words(note, &a) && note_numbers(note, "csw", &a.quark.csw, 1) &&
                 note_numbers(note, "mu", &a.quark.chemical_potential, 1) &&
                 note_numbers(note, "diquark", j, 2) && note_numbers(note, "bc", ends, 8);
    a.quark.diquark = qcu_cmake_f64(j[0], j[1]);
    for (int mu = 0; whole && mu < 4; ++mu) {
        const double kind = ends[2 * mu];
        whole = kind >= QCU_BOUNDARY_PERIODIC && kind <= QCU_BOUNDARY_PHASE;
        if (whole)
            a.quark.boundary[mu] =
                (qcu_boundary){.kind = (qcu_boundary_kind)kind, .angle = ends[2 * mu + 1]};
    }
    a.quark.clover = (qcu_clover_kind)note_states(note, "clover", "exponential");
    read_stated_boundary(self, path, note, &a.boundary);
    if (!whole || (note_word(note, "clover") && !a.quark.clover))
        program_fail(self, EXIT_FAILURE, "%s: the action in qcu-hmc's note is damaged", path);
    if (version == 1)
        restore_digits(&a);
    *action = a;
    return true;
}

qcu_boundary_kind boundary_kind(const qcu_boundary boundary[4], int mu) {
    return boundary[mu].kind != QCU_BOUNDARY_DEFAULT ? boundary[mu].kind
           : mu < 3                                  ? QCU_BOUNDARY_PERIODIC
                                                     : QCU_BOUNDARY_ANTIPERIODIC;
}

line action_words(const stated_action *action) {
    const qcu_dirac_params *q = &action->quark;
    line words = {""};
    add_text(&words, "beta=%s action=%s kappa=%s csw=%s mu=%s diquark=%s,%s bc=",
             exact_text(action->gauge.beta).text, exact_text(action->gauge.c1).text,
             exact_text(q->kappa).text, exact_text(q->csw).text,
             exact_text(q->chemical_potential).text, exact_text(q->diquark.re).text,
             exact_text(q->diquark.im).text);
    for (int mu = 0; mu < 4; ++mu)
        add_text(&words, "%s%d:%s", mu ? "," : "", (int)boundary_kind(q->boundary, mu),
                 exact_text(q->boundary[mu].angle).text);
    add_text(&words, "%s%s", q->clover ? " clover=exponential" : "",
             boundary_words(&action->boundary).text);
    add_further_words(&words, action);
    return words;
}

line boundaries_text(const qcu_boundary boundary[4]) {
    line list;
    for (int mu = 0, used = 0; mu < 4; ++mu) {
        const qcu_boundary_kind kind = boundary_kind(boundary, mu);
        const bool phase = kind == QCU_BOUNDARY_PHASE;
        const double value =
            phase ? boundary[mu].angle / QCU_PI
                  : (kind == QCU_BOUNDARY_PERIODIC) - (kind == QCU_BOUNDARY_ANTIPERIODIC);
        used += snprintf(list.text + used, sizeof list.text - (size_t)used, "%s%.15g%s",
                         mu ? "," : "", value, phase ? "pi" : "");
    }
    return list;
}
