/* Forces against finite differences of their actions, along a random direction. */
#ifndef TESTS_HMC_PROBE_H
#define TESTS_HMC_PROBE_H

#include "support/gorkov.h"

qcu_algebra *new_algebra(const world *w, qcu_storage storage);
qcu_algebra *new_momenta(world *w);
/* [site][direction][a] of the whole lattice, with room for 8 components. */
double *components_of(const world *w, const qcu_algebra *algebra);
double algebra_distance(const world *w, const qcu_algebra *a, const qcu_algebra *b);
qcu_term *new_gauge_term(const world *w, qcu_gauge *gauge, qcu_gauge_action action);
qcu_term *new_quark_term(const world *w, qcu_quark_term_params params);
qcu_term *new_rational_term(const world *w, qcu_rational_term_params params);
qcu_term *low_poles_of(const world *w, qcu_term *term, double shift);
qcu_stout_links *new_stout_links(const world *w, qcu_gauge *thin, double rho, int steps);
qcu_term *new_stout_term(const world *w, qcu_stout_links *links, qcu_term *const *terms, int count);

/* T_a as the textbooks write them. */
matrix plain_generator(int a);
/* exp(i step p_a T_a) U, by a long Taylor series. */
matrix *plain_evolved(const world *w, const matrix *links, const double *momenta, double step);

typedef double (*action_function)(const world *w, const matrix *links, void *state);
/* The relative difference between the force and the slope of `action`. */
double force_error(world *w, const matrix *links, const qcu_algebra *force, action_function action,
                   void *state);

/* The action_function of a term. It overwrites the links. */
typedef struct term_on_links {
    qcu_term *term;
    qcu_gauge *gauge;
} term_on_links;
double term_energy(const world *w, const matrix *links, void *state);

double energy_of_term(const world *w, qcu_term *term);
/* ln |det| of the plain M, or with two flavours of the doublet, by Gaussian elimination. */
double dense_log_det(const world *w, const matrix *links, qcu_dirac_params params, int flavours,
                     double mubar, double epsbar);
/* ln |det| by elimination without a search for pivots. It overwrites the rows. */
double log_det_of_rows(number **rows, int n);
/* With phi drawn for the first term, the mean of exp(S - S') must be the ratio of their weights. */
void check_weight_ratio(world *w, qcu_term *const terms[2], double log_ratio);

#endif
