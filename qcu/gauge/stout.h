/* Stout smearing (Morningstar and Peardon). A step replaces all links at once by exp(-rho A) U,
 * where A is the traceless anti-Hermitian part of U times the sum of its staples. */
#ifndef QCU_GAUGE_STOUT_H
#define QCU_GAUGE_STOUT_H

#include "../field/gauge.h"
#include "api.h"
#include "staple.h"

typedef struct qcu_stout_arguments {
    qcu_geometry geometry;
    qcu_tile_order order;
    qcu_links in, out;
    int axes;
    double rho;
} qcu_stout_arguments;

#define QCU_ONLY_F64
#define QCU_COLOUR_TEMPLATE "../gauge/stout.inc.h"
#include "../core/each_storage.h"

QCU_PRIVATE void qcu_stout_steps(qcu_gauge *gauge, qcu_scope *scope, qcu_field *spare, double rho,
                                 int steps, int axes) {
    qcu_context *context = gauge->context;
    qcu_stout_arguments a = QCU_ZEROED;
    a.geometry = context->geometry;
    a.order = qcu_link_order(context);
    a.axes = axes;
    a.rho = rho;
    for (int step = 0; step < steps; ++step) {
        a.in = gauge->links;
        qcu_gauge_swap(gauge, scope, spare);
        a.out = gauge->links;
        qcu_launch_batch(&context->device, QCU_PICK_F64(stout, context->colours), &a,
                         2 * (int64_t)context->geometry.sites, qcu_plain_batch(4));
        qcu_gauge_changed(gauge);
    }
}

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
        QCU_REQUIRE_OWN(context, in, "in") && QCU_REQUIRE_OWN(context, out, "out") &&
        qcu_check_stout_weight(context, rho, steps, axes) &&
        (spatial || qcu_check_no_boundary(in, "only spatial smearing stays clear of it")) &&
        QCU_REQUIRE_SAME(context, spatial);
    qcu_field spare = QCU_ZEROED;
    if (ok)
        spare = qcu_take_like(&scope, &in->field);
    if (qcu_all_ok(context, ok) && qcu_gauge_copy(context, in, out) == QCU_OK)
        qcu_stout_steps(out, &scope, &spare, rho, steps, axes);
    qcu_scope_park(&scope);
    return qcu_leave(context);
}

#endif
