/* Choosing the number of steps and the splitting of the pair's determinant. They change ever more
 * rarely, at fixed ages, so the chain still has the right limit. */
#ifndef TUNING_H
#define TUNING_H

#include "simulation.h"

typedef struct step_count {
    int steps;
    double violation; /* the sum of |dH|, each capped, since the last revision */
    int age;          /* the trajectories seen, in all jobs of the chain */
} step_count;

/* The fourth order pays on a large lattice. */
qcu_integrator usual_integrator(const int lattice[4]);
/* The algorithm of a new run, without an action. */
model usual_algorithm(qcu_integrator integrator);

step_count first_step_count(const model *m, const int lattice[4]);
void revise_step_count(step_count *count, const model *m, double energy_change);

/* Before a trajectory, if the age is due: from the pair's least singular value on these links. */
void revise_splitting(simulation *s, model *m, step_count *steps);

/* For other quarks than Wilson's: heavier masses for the first domain-wall pair, from its own. */
void split_domain_walls(model *m);

#endif
