/* Lattices with boundaries in time, and a plain reference for them: a periodic lattice with two
 * more slices, of which the first holds the boundary field at time T and the second nothing. */
#ifndef TESTS_BOUNDED_H
#define TESTS_BOUNDED_H

#include "world.h"

/* Every coefficient set, and none special. */
qcu_time_boundary generic_boundary(qcu_time_kind kind);
world *open_bounded(qcu_time_boundary boundary, int x, int y, int z, int t);

bool is_live(const world *w, int site);
/* A copy that is zero on the dead slices. */
site_vector *on_live_slices(const world *w, const site_vector *in);
matrix boundary_link(const world *w, const double phi[2], int mu);

/* The links on that lattice, which goes into *l. */
const matrix *lengthened(const world *w, const matrix *links, lattice *l);

/* Loop by loop. `state` is a qcu_gauge_action. */
double bounded_action(const world *w, const matrix *links, void *state);

/* With either clover term, also on a periodic lattice. */
reference bounded_dirac(const world *w, const matrix *links, qcu_dirac_params params);
site_vector *bounded_apply(const world *w, const reference *r, qcu_form form, qcu_mode mode,
                           qcu_sites sites, const site_vector *in);

#endif
