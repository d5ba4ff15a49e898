/* An operator with its plain twin, by which solutions are judged. */
#ifndef TESTS_SOLVE_SETTING_H
#define TESTS_SOLVE_SETTING_H

#include "support/world.h"

typedef struct setting {
    world *w;
    qcu_dirac *dirac;
    reference plain;
} setting;

setting setting_on(world *w, qcu_gauge *gauge, qcu_dirac_params params);
setting small_setting(qcu_dirac_params params);

/* |b - A x| / |b| by the plain operator. */
double plain_residual(const setting *s, qcu_solve_params params, const qcu_spinor *x,
                      const qcu_spinor *b);

/* Solves, and holds the solution and the reported residual to the plain operator. */
qcu_solve_result checked_solve(const setting *s, qcu_solve_params params, qcu_spinor *x,
                               const qcu_spinor *b);

#endif
