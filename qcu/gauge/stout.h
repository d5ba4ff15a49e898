/* Stout smearing (Morningstar and Peardon). A step replaces all links at once by exp(-rho A) U,
 * where A is the traceless anti-Hermitian part of U times the sum of its staples. */
#ifndef QCU_GAUGE_STOUT_H
#define QCU_GAUGE_STOUT_H

#include "api.h"
#include "rotation.h"

typedef struct qcu_stout_arguments {
    qcu_walk walk;
    qcu_links out;
    int axes;
    double rho;
} qcu_stout_arguments;

#define QCU_ONLY_F64
#define QCU_ALL_LANES
#define QCU_COLOUR_TEMPLATE "../gauge/stout.inc.h"
#include "../core/each_storage.h"

/* On a smooth field a step multiplies the roughest modes by 1 - 4 axes rho. */
QCU_PRIVATE bool qcu_check_stout_weight(qcu_context *context, double rho, int steps, int axes) {
    const double growth = pow(fabs(1 - 4 * axes * rho), steps);
    return QCU_REQUIRE(context, fabs(rho) < 1e3 && steps >= 0, "rho is %g and steps %d", rho,
                       steps) &&
           QCU_REQUIRE(context, growth <= QCU_MAX_ROUGHENING,
                       "rho is %g, so %d steps would amplify the roughest modes %.3g times; rho "
                       "from 0 to 1/%d smooths",
                       rho, steps, growth, 2 * axes) &&
           QCU_REQUIRE_SAME(context, rho) && QCU_REQUIRE_SAME(context, steps);
}

QCU_API qcu_status qcu_smear_stout(qcu_context *context, const qcu_gauge *in, double rho, int steps,
                                   bool spatial, qcu_gauge *out) {
    const int axes = spatial ? 3 : 4;
    if (!qcu_enter_outer(context, __func__))
        return qcu_leave(context);
    qcu_scope scope = qcu_scope_open(context);
    const bool ok =
        QCU_OWN(context, in) && QCU_OWN(context, out) &&
        qcu_check_stout_weight(context, rho, steps, axes) &&
        (spatial || qcu_check_no_boundary(in, "only spatial smearing stays clear of it")) &&
        QCU_REQUIRE_SAME(context, spatial);
    qcu_field spare = QCU_ZEROED;
    if (ok)
        spare = qcu_take_like(&scope, &in->field);
    const bool ready = qcu_all_ok(context, ok);
    if (ready && steps == 0)
        qcu_gauge_copy(context, in, out);
    for (int step = 0; ready && step < steps; ++step) {
        const qcu_stout_arguments a = {qcu_walk_of(step ? out : in), qcu_links_of(&spare), axes,
                                       rho};
        QCU_WALK(context, stout, &a, 4);
        qcu_gauge_swap(out, &scope, &spare);
        qcu_copy_findings(out, in);
        qcu_gauge_changed(out);
    }
    qcu_scope_park(&scope);
    return qcu_leave(context);
}

#endif
