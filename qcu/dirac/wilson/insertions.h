/* The derivative of the clover term C. For a Hermitian spin-colour matrix B at each site, tr(C B)
 * is sum Re tr L_mu,nu Q_mu,nu, where L is a trace over spin of sigma_mu,nu B. This adds L to a
 * force sum, whose clover derivative inserts it into the leaves Q. */
#ifndef QCU_DIRAC_WILSON_INSERTIONS_H
#define QCU_DIRAC_WILSON_INSERTIONS_H

#include "../../gauge/force_sum.h"
#include "operator.h"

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

/* Collective: the force of coefficient tr(hop C B) on one parity, with B = x y^+ + y x^+ or
 * `blocks`. */
QCU_PRIVATE bool qcu_insert(qcu_force_sum *sum, const qcu_dirac *dirac, int parity, const void *y,
                            const void *x, const void *blocks, double coefficient) {
    qcu_context *context = dirac->context;
    const qcu_couplings *c = &dirac->couplings;
    if (!qcu_reserve_insertions(sum))
        return false;
    qcu_insertion_arguments arguments = QCU_ZEROED;
    arguments.planes = qcu_links_of(&sum->planes.field);
    arguments.x = x;
    arguments.y = y;
    arguments.blocks = blocks;
    arguments.coefficient = coefficient * c->hop;
    memcpy(arguments.csw, c->csw, sizeof arguments.csw);
    arguments.parity = parity;
    arguments.adding = sum->filled[parity];
    qcu_launch(&context->device, QCU_PICK_F64(insertions, context->colours), &arguments,
               context->geometry.sites, QCU_HEAVY_ITEMS);
    sum->filled[parity] = true;
    return true;
}

#endif
