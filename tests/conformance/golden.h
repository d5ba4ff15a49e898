/* Arrays of the reference data: su2hmc's own outputs in qcu's basis, and Bridge++'s links. */
#ifndef TESTS_CONFORMANCE_GOLDEN_H
#define TESTS_CONFORMANCE_GOLDEN_H

#include "support/gorkov.h"

typedef struct golden {
    world *w;
    qcu_gauge *gauge;
    const char *values;
    qcu_dirac_params params;
    const char *suffix; /* of names: nothing, or _clover */
} golden;

golden open_golden(bool clover);
/* The data of an .npy file, which must have `bytes` of it. */
void *golden_array(const char *name, size_t bytes);
pair golden_spinors(const golden *g, const char *name, int halves);

/* On 4x4x4x8. */
qcu_gauge *bridge_field(world *w);

/* `found` has as many numbers as that answer of quarks/answers.json, each within its tolerance. */
void check_quark_answer(const char *name, const double *found);

#endif
