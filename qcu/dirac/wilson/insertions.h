/* The forces of clover terms on one gauge field, gathered so that they share one derivative. */
#ifndef QCU_DIRAC_WILSON_INSERTIONS_H
#define QCU_DIRAC_WILSON_INSERTIONS_H

#include "forms.h"
#include "../../gauge/clover_derivative.h"

typedef struct qcu_insertion_arguments {
    qcu_links planes;
    const void *x, *y, *blocks; /* the vectors, or the blocks */
    double coefficient, csw[2];
    int parity;
    bool adding;
} qcu_insertion_arguments;

#define QCU_ONLY_F64
#define QCU_COLOUR_TEMPLATE "../dirac/wilson/insertions.inc.h"
#include "../../core/each_storage.h"

/* Starts zeroed but for the first two, and goes to qcu_finish_forces in any case. */
typedef struct qcu_force_sum {
    const qcu_gauge *gauge;
    const qcu_algebra *force;
    qcu_planes planes;
    bool filled[2]; /* by parity */
} qcu_force_sum;

QCU_PRIVATE qcu_force_sum qcu_start_forces(const qcu_gauge *gauge, const qcu_algebra *force) {
    qcu_force_sum sum = QCU_ZEROED;
    sum.gauge = gauge;
    sum.force = force;
    return sum;
}

/* Collective: the force of coefficient tr(hop C B) on one parity, with B = x y^+ + y x^+ or
 * `blocks`. */
QCU_PRIVATE bool qcu_insert(qcu_force_sum *sum, const qcu_dirac *dirac, int parity, const void *y,
                            const void *x, const void *blocks, double coefficient) {
    qcu_context *context = dirac->context;
    const qcu_couplings *c = &dirac->couplings;
    if (!qcu_all_ok(context, qcu_take_planes(context, &sum->planes, QCU_F64, QCU_ALL_SITES)))
        return false;
    const qcu_insertion_arguments arguments = {
        sum->planes.parts,  x, y, blocks, coefficient * c->hop, {c->csw[0], c->csw[1]}, parity,
        sum->filled[parity]};
    qcu_launch(&context->device, QCU_PICK_F64(insertions, context->colours), &arguments,
               context->geometry.sites, QCU_HEAVY_ITEMS);
    sum->filled[parity] = true;
    return true;
}

/* Collective. */
QCU_PRIVATE bool qcu_finish_forces(qcu_force_sum *sum) {
    qcu_context *context = sum->gauge->context;
    const bool ok = qcu_all_ok(context, true);
    if (ok && (sum->filled[0] || sum->filled[1])) {
        sum->planes.sites =
            sum->filled[0] && sum->filled[1] ? QCU_ALL_SITES : qcu_sites_of(sum->filled[1]);
        qcu_planes_changed(&sum->planes);
        qcu_add_clover_derivative(&sum->gauge->links, &sum->planes, 1, sum->force);
    }
    qcu_pool_give_back(&context->pool, &sum->planes.memory);
    return ok;
}

#endif
