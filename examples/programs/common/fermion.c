#include "fermion.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *const fermion_names[FERMION_KINDS] = {"wilson", "staggered", "hisq", "mobius"};

void read_fermion_kind(const option_value *value, void *to) {
    *(fermion_kind *)to = option_is(value, "moebius")
                              ? MOBIUS
                              : (fermion_kind)option_choice(value, fermion_names, FERMION_KINDS);
}

bool is_staggered(const fermion *f) { return f->kind == STAGGERED || f->kind == HISQ; }

void refuse_for_fermion(const program *self, const fermion *f, const char *options) {
    char name[32];
    for (int used = 0; sscanf(options, "%31s%n", name, &used) == 1; options += used)
        if (program_given(self, name))
            program_fail(self, EXIT_USAGE, "--%s does not go with --fermion %s", name,
                         fermion_names[f->kind]);
}

void complete_fermion(const program *self, const fermion *stated, fermion *f) {
    static const fermion usual = {MOBIUS, 12, 1.8, 1.5, 0.5};
    if (f->kind != MOBIUS) {
        refuse_for_fermion(self, f, "ls m5 b c");
        *f = (fermion){.kind = f->kind};
        return;
    }
    const fermion given = *f, before = stated->kind == MOBIUS ? *stated : usual;
    const bool has_b = program_given(self, "b"), has_c = program_given(self, "c");
    f->ls = program_given(self, "ls") ? given.ls : before.ls;
    f->m5 = program_given(self, "m5") ? given.m5 : before.m5;
    f->b = has_b ? given.b : before.b;
    f->c = has_c ? given.c : before.c;
    /* If only one of them is new, b - c is 1. */
    if (!has_c && f->b != before.b)
        f->c = f->b - 1;
    if (!has_b && has_c && f->c != before.c)
        f->b = f->c + 1;
}

qcu_status create_fermion_dirac(qcu_context *context, qcu_gauge *gauge, const fermion *f,
                                flavour_group quark, const qcu_boundary boundary[4],
                                qcu_dirac **dirac) {
    qcu_domain_wall_params walls = {
        .mass = quark.mass, .m5 = f->m5, .ls = f->ls, .b = f->b, .c = f->c};
    qcu_staggered_params staggered = {.mass = quark.mass,
                                      .action = f->kind == HISQ ? QCU_HISQ : QCU_PLAIN_STAGGERED,
                                      .epsilon = quark.epsilon};
    memcpy(walls.boundary, boundary, sizeof walls.boundary);
    memcpy(staggered.boundary, boundary, sizeof staggered.boundary);
    return f->kind == MOBIUS ? qcu_domain_wall_create(context, gauge, &walls, dirac)
                             : qcu_staggered_create(context, gauge, &staggered, dirac);
}

void json_put_fermion(json_t *json, const fermion *f) {
    json_put(json, "fermion", json_string(fermion_names[f->kind]));
    if (f->kind != MOBIUS)
        return;
    json_put(json, "ls", json_integer(f->ls));
    json_put(json, "m5", json_of_real(f->m5));
    json_put(json, "b", json_of_real(f->b));
    json_put(json, "c", json_of_real(f->c));
}
