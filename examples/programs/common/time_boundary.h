/* Boundaries in time and the kind of clover term, in options, notes and reports. */
#ifndef TIME_BOUNDARY_H
#define TIME_BOUNDARY_H

#include "json_line.h"
#include "options.h"
#include "stated_action.h"

option_reader read_time_kind, read_angles, read_cf, read_cg, read_clover_kind;

/* The rows for a qcu_time_boundary `member`. `...` are further members of each row. */
/* clang-format off */
#define BOUNDARY_ROWS(member, ...) \
    {"boundary", "B", READ(read_time_kind, qcu_time_kind, member.kind), \
     "of the lattice in time: periodic, open, sf or open-sf (default: as the file shows)", __VA_ARGS__}, \
    {"phi", "A,B", READ(read_angles, double *, member.phi), \
     "the angles of the boundary field at time 0; with two colours B is 0", __VA_ARGS__}, \
    {"phi-prime", "A,B", READ(read_angles, double *, member.phi_prime), "and at time T", __VA_ARGS__}, \
    {"cg", "C[,C]", READ(read_cg, qcu_time_boundary, member), \
     "the gauge action's coefficient at the boundaries, or at each (default 1)", __VA_ARGS__}, \
    {"cf", "C[,C]", READ(read_cf, qcu_time_boundary, member), "the same for the quarks", __VA_ARGS__}
#define CLOVER_ROW(member) \
    {"clover", "standard", READ(read_clover_kind, qcu_clover_kind, member), "or exponential"}
/* clang-format on */

const char *clover_kind_name(qcu_clover_kind kind);

/* " boundary=sf cf=1,1 ..", or nothing if it is periodic. */
line boundary_words(const qcu_time_boundary *b);
/* False if the note is not qcu-hmc's or qcu-gauge's. A damaged one ends the process. */
bool read_stated_boundary(const program *self, const char *path, const char *note,
                          qcu_time_boundary *b);
/* What the file states, for the options that were not given. One that contradicts its kind or its
 * angles ends the process. */
void take_stated_boundary(const program *self, const char *path, const char *note,
                          qcu_time_boundary *b);

/* The first option in which they differ, or NULL. */
const char *differing_boundary_option(const qcu_time_boundary *a, const qcu_time_boundary *b);

/* "boundary", and unless it is periodic "cf", "cg", "phi" and "phi_prime". */
void json_put_boundary(json_t *json, const qcu_time_boundary *b);
/* A line of a heading, unless it is periodic. */
void print_boundary(const qcu_time_boundary *b);

#endif
