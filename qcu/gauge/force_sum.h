/* The sum of the forces of one momentum step. The clover derivative is costly, but linear in its
 * matrices L. So clover terms only add to L here, and the derivative is taken once, at the end.
 * The chain rule through fattened links waits likewise. */
#ifndef QCU_GAUGE_FORCE_SUM_H
#define QCU_GAUGE_FORCE_SUM_H

#include "clover_derivative.h"

struct qcu_force_sum {
    const qcu_gauge *gauge;
    qcu_algebra *force;
    qcu_scope scope;
    qcu_planes planes; /* L, without data until a clover term takes and sets it */

    qcu_field by_links[3];                       /* derivatives by fattened links, from the scope */
    void (*finish)(qcu_force_sum *sum, bool ok); /* if set, adds their force, and lets go of ... */
    void *fattened;                              /* ... what they belong to */
};

/* The sum must go to qcu_end_force_sum, also after a failure. */
QCU_PRIVATE qcu_force_sum qcu_begin_force_sum(const qcu_gauge *gauge, qcu_algebra *force) {
    qcu_force_sum sum = QCU_ZEROED;
    sum.gauge = gauge;
    sum.force = force;
    sum.scope = qcu_scope_open(gauge->context);
    return sum;
}

QCU_API qcu_algebra *qcu_force_sum_algebra(qcu_force_sum *sum) { return sum ? sum->force : NULL; }

/* Collective: adds what has waited, unless something has failed. */
QCU_PRIVATE bool qcu_end_force_sum(qcu_force_sum *sum) {
    if (sum->finish)
        sum->finish(sum, qcu_all_ok(sum->gauge->context, true));
    const bool ok = qcu_all_ok(sum->gauge->context, true);
    if (ok && sum->planes.field.data) {
        qcu_clear_dead_slices(&sum->planes.field);
        qcu_exchange_parts(&sum->planes.field);
        qcu_add_clover_derivative(qcu_walk_of(sum->gauge), &sum->planes, 1, sum->force);
    }
    qcu_clear_on_static_links(&sum->force->field);
    qcu_scope_close(&sum->scope);
    return ok;
}

#endif
