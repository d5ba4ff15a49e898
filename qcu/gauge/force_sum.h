/* The sum of the forces of one momentum step. The clover derivative is costly, but linear in its
 * matrices L. So clover terms only add to L here, and the derivative is taken once, at the end. */
#ifndef QCU_GAUGE_FORCE_SUM_H
#define QCU_GAUGE_FORCE_SUM_H

#include "clover_derivative.h"

struct qcu_force_sum {
    const qcu_gauge *gauge;
    qcu_algebra *force;
    qcu_scope scope;
    qcu_planes planes; /* L; taken by the first clover term */
    bool filled[2];    /* whether L is set, by parity */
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

/* Collective: makes room for L, if there is none yet. */
QCU_PRIVATE bool qcu_reserve_insertions(qcu_force_sum *sum) {
    if (!sum->planes.field.data)
        sum->planes = qcu_take_planes(&sum->scope, QCU_ALL_SITES);
    return qcu_all_ok(sum->gauge->context, true);
}

/* Collective: adds the clover derivative, unless something has failed. */
QCU_PRIVATE bool qcu_end_force_sum(qcu_force_sum *sum) {
    qcu_context *context = sum->gauge->context;
    const bool ok = qcu_all_ok(context, true);
    if (ok && (sum->filled[0] || sum->filled[1])) {
        sum->planes.sites =
            sum->filled[0] && sum->filled[1] ? QCU_ALL_SITES : qcu_sites_of(sum->filled[1]);
        qcu_planes_changed(&sum->planes);
        qcu_add_clover_derivative(&sum->gauge->links, &sum->planes, 1, sum->force);
    }
    qcu_scope_close(&sum->scope);
    return ok;
}

#endif
