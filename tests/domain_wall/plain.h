/* Domain-wall quarks from their definition, on the plain Wilson hop. A vector is its slices one
 * after the other. Everything made lasts until the case ends. */
#ifndef TESTS_DOMAIN_WALL_PLAIN_H
#define TESTS_DOMAIN_WALL_PLAIN_H

#include "staggered/plain.h"

#include <qcu/domain_wall.h>

typedef struct plain_walls {
    qcu_domain_wall_params params; /* with m5 and b stated */
    reference wilson;              /* W */
} plain_walls;

plain_walls plain_walls_of(const world *w, const matrix *links, qcu_domain_wall_params params);
/* As reference_apply. */
site_vector *plain_walls_apply(const plain_walls *r, qcu_form form, qcu_mode mode, qcu_sites sites,
                               const site_vector *in);
/* a x + b W x on each slice */
site_vector *wilson_on_slices(const plain_walls *r, double a, double b, const site_vector *x);

site_vector *random_slices(const world *w, int ls, unsigned seed);
double slices_distance(const world *w, int ls, const site_vector *a, const site_vector *b);
number slices_inner(const world *w, int ls, const site_vector *a, const site_vector *b);

qcu_dirac *new_domain_wall(const world *w, qcu_gauge *gauge, qcu_domain_wall_params params);
qcu_field *new_slices(const world *w, int ls, qcu_storage storage, qcu_sites sites, int columns);
qcu_field *slices_from(const world *w, int ls, qcu_storage storage, qcu_sites sites,
                       const site_vector *values);
site_vector *slice_values(const world *w, const qcu_field *field);
/* F in through qcu. */
site_vector *walls_applied(const world *w, qcu_dirac *dirac, qcu_form form, qcu_mode mode,
                           qcu_storage storage, qcu_sites sites, const site_vector *in);

#endif
