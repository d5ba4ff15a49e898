/* Gor'kov fields as two of the reference's vectors, and G from two of its operators. */
#ifndef TESTS_GORKOV_H
#define TESTS_GORKOV_H

#include "world.h"

typedef struct pair {
    site_vector *half[2];
} pair;

qcu_spinor *new_gorkov(const world *w, qcu_storage storage, qcu_sites sites, int columns);
qcu_spinor *gorkov_from(const world *w, qcu_storage storage, qcu_sites sites, pair values);
pair pair_of(const world *w, const qcu_spinor *gorkov);
pair random_pair(const world *w, unsigned seed);
double pair_distance(const world *w, pair a, pair b);
number pair_inner(const world *w, pair a, pair b);
/* a + factor b */
site_vector *vector_sum(const world *w, const site_vector *a, number factor, const site_vector *b);
pair pair_sum(const world *w, pair a, number factor, pair b);

typedef struct plain_gorkov {
    const world *w;
    reference block[2]; /* M, and g_5 M^+ g_5 */
} plain_gorkov;

plain_gorkov plain_gorkov_of(const world *w, const matrix *links, qcu_dirac_params params);
/* For QCU_FULL, QCU_HOP and QCU_DIAGONAL. */
pair plain_gorkov_apply(const plain_gorkov *g, qcu_form form, bool adjoint, qcu_sites sites,
                        pair in);

/* Two colours, every coefficient set and none special. */
qcu_dirac_params generic_gorkov_params(void);

/* su2hmc's order and basis: index site + stride (colour + 2 spin), for this rank's sites. */
qcu_complex_f64 *su2hmc_spinors(const world *w, pair values, int halves, int stride);
/* Index site + stride direction. */
qcu_complex_f64 *su2hmc_links(const world *w, const matrix *links, int column, int stride);
/* A buffer with the numbers in this precision, and its numbers. */
void *numbers_to_device(const world *w, const qcu_complex_f64 *numbers, int count,
                        qcu_storage precision);
qcu_complex_f64 *numbers_from_device(const world *w, const void *buffer, int count,
                                     qcu_storage precision);

/* M, G or an adjoint through the typed calls, with `padding` after each component of the inputs.
 * Returns the result on this rank, and the field strength if that is asked for. */
typedef struct typed_call {
    qcu_dirac_params params;
    qcu_storage precision;
    qcu_mode mode;
    int halves, padding;
    qcu_complex_f64 **field_strength; /* f11 and f12, or NULL */
} typed_call;
qcu_complex_f64 *run_su2hmc_call(const world *w, typed_call call, const matrix *links, pair in);

#endif
