/* Staggered quarks from their definitions, path by path. The four spins of a site_vector are four
 * columns here. Everything made lasts until the case ends. */
#ifndef TESTS_STAGGERED_PLAIN_H
#define TESTS_STAGGERED_PLAIN_H

#include "hmc/probe.h"
#include "measure/fields.h"

#include <qcu/staggered.h>

matrix *plain_fat_links(const lattice *l, const matrix *links, qcu_path_weights weights);
matrix *plain_long_links(const lattice *l, const matrix *links, double weight);
matrix *plain_projection(const lattice *l, const matrix *links);

typedef struct plain_staggered {
    lattice lattice;
    qcu_staggered_params params;
    const matrix *fat, *far; /* the second may be NULL */
} plain_staggered;

plain_staggered plain_staggered_of(const world *w, const matrix *links,
                                   qcu_staggered_params params);
/* As reference_apply. */
site_vector *plain_staggered_apply(const plain_staggered *r, qcu_form form, qcu_mode mode,
                                   qcu_sites sites, const site_vector *in);
/* a x + b y, on these sites alone */
site_vector *combination(const lattice *l, qcu_sites sites, number a, const site_vector *x,
                         number b, const site_vector *y);

qcu_dirac *new_staggered(const world *w, qcu_gauge *gauge, qcu_staggered_params params);
qcu_field *new_vectors(const world *w, qcu_storage storage, qcu_sites sites, int columns);
qcu_field *vectors_from(const world *w, qcu_storage storage, qcu_sites sites,
                        const site_vector *values);
/* Of up to four columns. */
site_vector *vector_values(const world *w, qcu_field *field);
/* From a point, to 1e-13. */
qcu_field *point_propagator(const world *w, qcu_dirac *dirac, const int site[4]);

#endif
