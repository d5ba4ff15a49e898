#include "time_boundary.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void read_time_kind(const option_value *value, void *to) {
    const char *names[QCU_TIME_KIND_COUNT];
    for (int i = 0; i < QCU_TIME_KIND_COUNT; ++i)
        names[i] = qcu_time_kind_name((qcu_time_kind)i);
    *(qcu_time_kind *)to = (qcu_time_kind)option_choice(value, names, COUNT_OF(names));
}

void read_angles(const option_value *value, void *to) {
    double *phi = to;
    qcu_complex_f64 both;
    if (!strchr(value->text, ','))
        option_refuse(value, "needs two angles, such as -1.047,0");
    read_complex(value, &both);
    phi[0] = both.re;
    phi[1] = both.im;
}

static void read_coefficients(const option_value *value, double *first, double *last) {
    qcu_complex_f64 both;
    read_complex(value, &both);
    *first = both.re;
    *last = strchr(value->text, ',') ? both.im : both.re;
    if (*first <= 0 || *last <= 0)
        option_refuse(value, "needs one or two numbers above zero");
}

void read_cf(const option_value *value, void *to) {
    qcu_time_boundary *b = to;
    read_coefficients(value, &b->cf, &b->cf_prime);
}

void read_cg(const option_value *value, void *to) {
    qcu_time_boundary *b = to;
    read_coefficients(value, &b->cg, &b->cg_prime);
}

static const char *const clover_names[] = {"standard", "exponential"};

void read_clover_kind(const option_value *value, void *to) {
    *(qcu_clover_kind *)to =
        (qcu_clover_kind)option_choice(value, clover_names, COUNT_OF(clover_names));
}

const char *clover_kind_name(qcu_clover_kind kind) { return clover_names[kind]; }

/* The numbers of a boundary, under the names of their options. */
enum { CF, CG, PHI, PHI_PRIME, PAIRS };
static const char *const pair_names[PAIRS] = {"cf", "cg", "phi", "phi-prime"};

typedef struct pairs {
    double of[PAIRS][2];
} pairs;

static double or_one(double value) { return value != 0 ? value : 1; }

static pairs pairs_of(const qcu_time_boundary *b) {
    return (pairs){{{or_one(b->cf), or_one(b->cf_prime)},
                    {or_one(b->cg), or_one(b->cg_prime)},
                    {b->phi[0], b->phi[1]},
                    {b->phi_prime[0], b->phi_prime[1]}}};
}

static qcu_time_boundary boundary_of(qcu_time_kind kind, const pairs *p) {
    return (qcu_time_boundary){.kind = kind,
                               .cf = p->of[CF][0],
                               .cf_prime = p->of[CF][1],
                               .cg = p->of[CG][0],
                               .cg_prime = p->of[CG][1],
                               .phi = {p->of[PHI][0], p->of[PHI][1]},
                               .phi_prime = {p->of[PHI_PRIME][0], p->of[PHI_PRIME][1]}};
}

line boundary_words(const qcu_time_boundary *b) {
    const pairs p = pairs_of(b);
    line words = {""};
    if (!b->kind)
        return words;
    int used = snprintf(words.text, sizeof words.text, " boundary=%s", qcu_time_kind_name(b->kind));
    for (int i = 0; i < PAIRS; ++i)
        used += snprintf(words.text + used, sizeof words.text - (size_t)used, " %s=%s,%s",
                         pair_names[i], exact_text(p.of[i][0]).text, exact_text(p.of[i][1]).text);
    return words;
}

bool read_stated_boundary(const program *self, const char *path, const char *note,
                          qcu_time_boundary *b) {
    static const char start[] = "qcu-gauge 1:";
    if (!note_version(note) && strncmp(note, start, strlen(start)) != 0)
        return false;
    *b = (qcu_time_boundary){0};
    if (!note_word(note, "boundary"))
        return true;
    qcu_time_kind kind = QCU_TIME_OPEN;
    while (kind < QCU_TIME_KIND_COUNT && !note_states(note, "boundary", qcu_time_kind_name(kind)))
        ++kind;
    pairs p;
    for (int i = 0; i < PAIRS; ++i)
        if (kind == QCU_TIME_KIND_COUNT || !note_numbers(note, pair_names[i], p.of[i], 2))
            program_fail(self, EXIT_FAILURE, "%s: the boundary in its note is damaged", path);
    *b = boundary_of(kind, &p);
    return true;
}

static bool differ(const pairs *a, const pairs *b, int i) {
    return a->of[i][0] != b->of[i][0] || a->of[i][1] != b->of[i][1];
}

void take_stated_boundary(const program *self, const char *path, const char *note,
                          qcu_time_boundary *b) {
    qcu_time_boundary stated;
    if (!read_stated_boundary(self, path, note, &stated))
        return;
    if (program_given(self, "boundary") && b->kind != stated.kind)
        program_fail(self, EXIT_FAILURE, "%s has %s boundaries in time, not %s", path,
                     qcu_time_kind_name(stated.kind), qcu_time_kind_name(b->kind));
    const pairs given = pairs_of(b);
    pairs p = pairs_of(&stated);
    for (int i = 0; stated.kind && i < PAIRS; ++i) {
        if (!program_given(self, pair_names[i]))
            continue;
        if (i >= PHI && differ(&given, &p, i))
            program_fail(self, EXIT_FAILURE, "%s was made with --%s %s,%s", path, pair_names[i],
                         exact_text(p.of[i][0]).text, exact_text(p.of[i][1]).text);
        memcpy(p.of[i], given.of[i], sizeof p.of[i]);
    }
    if (stated.kind)
        *b = boundary_of(stated.kind, &p);
}

const char *differing_boundary_option(const qcu_time_boundary *a, const qcu_time_boundary *b) {
    const pairs p = pairs_of(a), q = pairs_of(b);
    for (int i = 0; a->kind == b->kind && i < PAIRS; ++i)
        if (differ(&p, &q, i))
            return pair_names[i];
    return a->kind == b->kind ? NULL : "boundary";
}

void json_put_boundary(json_t *json, const qcu_time_boundary *b) {
    const pairs p = pairs_of(b);
    json_put(json, "boundary", json_string(qcu_time_kind_name(b->kind)));
    for (int i = 0; b->kind && i < PAIRS; ++i)
        json_put(json, i == PHI_PRIME ? "phi_prime" : pair_names[i], json_of_reals(p.of[i], 2));
}

void print_boundary(const qcu_time_boundary *b) {
    if (b->kind)
        printf("boundary   %s\n", strchr(boundary_words(b).text, '=') + 1);
}
