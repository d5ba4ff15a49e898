/* What the tests of <qcu/measure.h> share. Everything made here lasts until the case ends. */
#ifndef TESTS_MEASURE_FIELDS_H
#define TESTS_MEASURE_FIELDS_H

#include "support/bounded.h"

#include <qcu/measure.h>

qcu_field *new_shaped_field(const world *w, int reals, int copies, int columns);
qcu_field *new_haar_transformation(world *w);
qcu_gauge *gauge_copy_of(world *w, const qcu_gauge *gauge);
qcu_gauge *transformed_gauge(world *w, const qcu_gauge *gauge, const qcu_field *g);
double link_distance(const world *w, const matrix *a, const matrix *b);

qcu_propagator *new_propagator(const world *w, qcu_spinor_kind kind);
/* To 1e-14. */
qcu_propagator *solved(const world *w, qcu_dirac *dirac, const qcu_propagator *source);
qcu_propagator *from_point(const world *w, qcu_dirac *dirac, qcu_spinor_kind kind,
                           const int site[4]);

matrix plus(matrix a, number z, matrix b);
/* Along `count` legs, each a direction and a signed length. */
matrix along_legs(const lattice *l, const matrix *links, int site, const int legs[][2], int count);
/* The traceless anti-Hermitian part. */
matrix algebra_of(matrix a);

#endif
