/* The projection W = V (V^+ V)^(-1/2) to U(N), and its derivative.
 *
 * Both come from V = P sigma Q^+, which Jacobi rotations of V's columns give to full precision
 * however near V is to singular or to unitary. W = P Q^+, and a derivative B by W is by V
 *
 *     P Lambda Q^+,    Lambda_ij = (Z - Z^+)_ij / (sigma_i + sigma_j),    Z = P^+ B Q.
 */
#ifndef QCU_DIRAC_STAGGERED_PROJECTION_H
#define QCU_DIRAC_STAGGERED_PROJECTION_H

#include "../../backend/lane_functions.h"
#include "../../gauge/staple.h"

/* The derivative takes no sigma^2 as smaller, which bounds the force. The accept step makes up for
 * that. */
#define QCU_LEAST_SIGMA2 5e-5

/* The batch counts the directions. */
typedef struct qcu_projection_arguments {
    qcu_walk walk;
    qcu_links v, other; /* W, or the derivative */
} qcu_projection_arguments;

#define QCU_ONLY_F64
#define QCU_ALL_LANES
#define QCU_COLOUR_TEMPLATE "../dirac/staggered/projection.inc.h"
#include "../../core/each_storage.h"

/* Collective. `w` gets its ghosts. */
QCU_PRIVATE bool qcu_project_to_unitary(const qcu_gauge *gauge, const qcu_field *v,
                                        const qcu_field *w) {
    qcu_context *context = gauge->context;
    const qcu_projection_arguments a = {qcu_walk_of(gauge), qcu_links_of(v), qcu_links_of(w)};
    qcu_batch directions = qcu_summing_batch(4, NULL);
    double singular[4];
    directions.sums = 1;
    qcu_launch_batch(&context->device, QCU_PICK_LANES_F64(project_to_unitary, context->colours), &a,
                     qcu_local_volume(context) / QCU_LANES_F64, directions);
    qcu_collect_sums(context, singular, 4);
    qcu_exchange_parts(w);
    const double all = singular[0] + singular[1] + singular[2] + singular[3];
    return qcu_all_ok(context,
                      QCU_CHECK(context, all == 0, QCU_ERROR_SINGULAR,
                                "%.0f links have no inverse, and so no projection to U(N)", all));
}

/* From a derivative by W to that by V, in place. */
QCU_PRIVATE void qcu_chain_projection(const qcu_gauge *gauge, const qcu_field *v,
                                      const qcu_field *derivative) {
    const qcu_projection_arguments a = {qcu_walk_of(gauge), qcu_links_of(v),
                                        qcu_links_of(derivative)};
    QCU_WALK(gauge->context, chain_projection, &a, 4);
}

#endif
