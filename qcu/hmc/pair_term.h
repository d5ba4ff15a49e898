/* A pair of flavours, with the weight det(M^+ M). The pseudofermion phi is the source of
 * flavours.h:
 *
 *     S = phi^+ (F^+ F)^-1 phi - 2 ln |det A_oo|. */
#ifndef QCU_HMC_PAIR_TERM_H
#define QCU_HMC_PAIR_TERM_H

#include "flavours.h"

QCU_PRIVATE qcu_status qcu_pair_refresh(qcu_context *context, void *self, qcu_random *random) {
    qcu_flavours *f = (qcu_flavours *)self;
    qcu_term_work work;
    if (qcu_begin_flavours(f, &work))
        qcu_draw_flavours(f, f->pseudofermion, &work.x, random);
    qcu_scope_close(&work.scope);
    return context->comm.error.status;
}

QCU_PRIVATE qcu_status qcu_pair_energy(qcu_context *context, void *self, qcu_energy *energy) {
    qcu_flavours *f = (qcu_flavours *)self;
    qcu_term_work work;
    if (qcu_begin_flavours(f, &work))
        qcu_flavours_energy(f, &work, f->pseudofermion, energy);
    qcu_scope_close(&work.scope);
    return context->comm.error.status;
}

QCU_PRIVATE qcu_status qcu_pair_force(qcu_context *context, void *self, double coefficient,
                                      qcu_force_sum *sum) {
    qcu_flavours *f = (qcu_flavours *)self;
    qcu_term_work work;
    if (qcu_begin_flavours(f, &work))
        qcu_add_flavours_force(f, sum, &work.x, f->pseudofermion, coefficient);
    qcu_scope_close(&work.scope);
    return context->comm.error.status;
}

static const qcu_term_functions qcu_pair_functions = {qcu_pair_refresh, qcu_pair_energy,
                                                      qcu_pair_force, qcu_destroy_flavours};

#endif
