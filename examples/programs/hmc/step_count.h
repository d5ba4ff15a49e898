/* Choosing the number of steps from the energy changes seen so far. It changes ever more rarely, at
 * fixed ages, so the chain still has the right limit. */
#ifndef STEP_COUNT_H
#define STEP_COUNT_H

#include "simulation.h"

typedef struct step_count {
    int steps;
    double violation; /* the sum of |dH|, each capped, since the last revision */
    int age;          /* the trajectories seen, in all jobs of the chain */
} step_count;

step_count first_step_count(const model *m, const int lattice[4]);
void revise_step_count(step_count *count, const model *m, double energy_change);

#endif
