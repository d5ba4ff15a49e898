/* The gauge action as a term. It has nothing to refresh. */
#ifndef QCU_HMC_GAUGE_TERM_H
#define QCU_HMC_GAUGE_TERM_H

#include "../gauge/action.h"
#include "term.h"

typedef struct qcu_gauge_term {
    const qcu_gauge *gauge;
    qcu_gauge_action action;
} qcu_gauge_term;

/* Both check the links, which may have gained a boundary since the term was made. */

QCU_PRIVATE qcu_status qcu_gauge_term_energy(qcu_context *context, void *self, qcu_energy *energy) {
    const qcu_gauge_term *t = (const qcu_gauge_term *)self;
    if (qcu_check_periodic_action(t->gauge))
        qcu_gauge_energy_of(t->gauge, &t->action, energy);
    return context->comm.error.status;
}

QCU_PRIVATE qcu_status qcu_gauge_term_force(qcu_context *context, void *self, double coefficient,
                                            qcu_force_sum *sum) {
    const qcu_gauge_term *t = (const qcu_gauge_term *)self;
    if (qcu_check_periodic_action(t->gauge))
        qcu_add_gauge_force(t->gauge, &t->action, QCU_IMPROVED_ENDS, coefficient, sum->force);
    return context->comm.error.status;
}

QCU_API qcu_status qcu_gauge_term_create(qcu_context *context, qcu_gauge *gauge,
                                         const qcu_gauge_action *action, qcu_term **term) {
    qcu_term_functions functions = QCU_ZEROED;
    functions.energy = qcu_gauge_term_energy;
    functions.force = qcu_gauge_term_force;
    if (term)
        *term = NULL;
    if (QCU_BEGIN(context, qcu_check_gauge_action(context, gauge, action)) &&
        qcu_new_term(gauge, &functions, sizeof(qcu_gauge_term), term)) {
        qcu_gauge_term *t = (qcu_gauge_term *)(*term)->self;
        t->gauge = gauge;
        t->action = *action;
    }
    return qcu_leave(context);
}

#endif
