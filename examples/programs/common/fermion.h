/* The kinds of quarks that the programs offer beside Wilson's. */
#ifndef FERMION_H
#define FERMION_H

#include "json_line.h"
#include "options.h"

#include <qcu/domain_wall.h>
#include <qcu/staggered.h>

typedef enum fermion_kind { WILSON, STAGGERED, HISQ, MOBIUS, FERMION_KINDS } fermion_kind;

extern const char *const fermion_names[FERMION_KINDS];

/* All after `kind` is zero but for MOBIUS. */
typedef struct fermion {
    fermion_kind kind;
    int ls;
    double m5, b, c;
} fermion;

/* Flavours of one mass. */
typedef struct flavour_group {
    double flavours, mass, epsilon;
} flavour_group;

option_reader read_fermion_kind;

/* clang-format off */
#define FERMION_ROWS(member) \
    {"fermion", "wilson", READ(read_fermion_kind, fermion_kind, member.kind), \
     "or staggered, hisq, mobius"}, \
    {"ls", "12", READ_POSITIVE_COUNT(member.ls), "mobius: the slices of the fifth dimension"}, \
    {"m5", "1.8", READ_POSITIVE(member.m5), "mobius: the wall's height, below 2"}, \
    {"b", "1.5", READ_POSITIVE(member.b), "mobius: Shamir's operator has b = 1 ..."}, \
    {"c", "0.5", READ_REAL(member.c), "... and c = 0. One given alone sets the other by b - c = 1"}
/* clang-format on */

bool is_staggered(const fermion *f);

/* Sets what the options leave open, from `stated` if that is of the same kind. */
void complete_fermion(const program *self, const fermion *stated, fermion *f);
/* Ends the process if one of these options, with blanks between them, was given. */
void refuse_for_fermion(const program *self, const fermion *f, const char *options);

/* Not for WILSON. */
qcu_status create_fermion_dirac(qcu_context *context, qcu_gauge *gauge, const fermion *f,
                                flavour_group quark, const qcu_boundary boundary[4],
                                qcu_dirac **dirac);

/* "fermion", and for MOBIUS "ls", "m5", "b" and "c". */
void json_put_fermion(json_t *json, const fermion *f);

#endif
