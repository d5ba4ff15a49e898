/* Gauge actions of plaquettes and 1 x 2 rectangles, and their forces:
 *
 *     S = beta sum [(1 - 8 c1) (1 - Re tr plaquette / N) + c1 (1 - Re tr rectangle / N)].
 *
 * The loops through a link sum to Re tr U W, and their force is Re tr(i T_a U W). */
#ifndef QCU_GAUGE_ACTION_H
#define QCU_GAUGE_ACTION_H

#include "algebra.h"
#include "observables.h"

typedef struct qcu_action_arguments {
    qcu_walk walk;
    qcu_links force,
        detours;            /* part mu + 4 k of the second is in the plane of mu and mu ^ (1 + k) */
    double weight;          /* of Re tr of a rectangle, or else of a plaquette */
    double plaquette_ratio; /* a plaquette's weight over a rectangle's */
} qcu_action_arguments;

#define QCU_ONLY_F64
#define QCU_ALL_LANES
#define QCU_COLOUR_TEMPLATE "../gauge/action.inc.h"
#include "../core/each_storage.h"

QCU_PRIVATE bool qcu_check_periodic_action(const qcu_gauge *gauge) {
    return qcu_check_no_boundary(gauge, "gauge actions and molecular dynamics are periodic");
}

QCU_PRIVATE bool qcu_check_gauge_action(qcu_context *context, const qcu_gauge *gauge,
                                        const qcu_gauge_action *action) {
    return QCU_OWN(context, gauge) && QCU_REQUIRE_SET(context, action) &&
           qcu_check_number(context, action->beta, "beta") &&
           qcu_check_number(context, action->c1, "c1") && qcu_check_periodic_action(gauge);
}

/* Of Re tr of a plaquette or a rectangle in -S. */
QCU_PRIVATE double qcu_loop_weight(const qcu_gauge *gauge, const qcu_gauge_action *action,
                                   int loops) {
    return action->beta * (loops == QCU_RECTANGLES ? action->c1 : 1 - 8 * action->c1) /
           gauge->context->colours;
}

QCU_PRIVATE void qcu_gauge_energy_of(const qcu_gauge *gauge, const qcu_gauge_action *action,
                                     qcu_energy *energy) {
    double sums[4];
    energy->coarse = energy->fine = 0;
    for (int loops = QCU_PLAQUETTES; loops <= (action->c1 != 0); ++loops) {
        qcu_sum_loops(gauge, loops, qcu_loop_weight(gauge, action, loops), sums);
        energy->coarse += sums[0] + sums[2];
        energy->fine += sums[1] + sums[3];
    }
}

QCU_PRIVATE void qcu_add_gauge_force(const qcu_gauge *gauge, const qcu_gauge_action *action,
                                     double coefficient, const qcu_algebra *force) {
    qcu_context *context = gauge->context;
    qcu_action_arguments a = QCU_ZEROED;
    a.walk = qcu_walk_of(gauge);
    a.force = qcu_links_of(&force->field);
    const int loops = fabs(action->c1) < 1e-100 ? QCU_PLAQUETTES : QCU_RECTANGLES;
    a.weight = -coefficient * qcu_loop_weight(gauge, action, loops);
    if (loops == QCU_PLAQUETTES) {
        QCU_WALK(context, plaquette_force, &a, 4);
        return;
    }
    qcu_scope scope = qcu_scope_open(context);
    const qcu_field like = qcu_link_pattern(context, qcu_shape_of(gauge->links.reals, 12), QCU_F64,
                                            QCU_WITH_GHOSTS),
                    detours = qcu_take_like(&scope, &like);
    a.detours = qcu_links_of(&detours);
    a.plaquette_ratio = 1 / action->c1 - 8;
    a.walk.order =
        qcu_tile_order_of(&context->geometry, 32 * qcu_site_bytes(QCU_F64, gauge->links.reals));
    if (qcu_all_ok(context, true)) {
        QCU_WALK(context, detours, &a, 12);
        qcu_exchange_parts(&detours);
        QCU_WALK(context, rectangle_force, &a, 4);
    }
    qcu_scope_close(&scope);
}

QCU_API qcu_status qcu_gauge_energy(qcu_context *context, const qcu_gauge *gauge,
                                    const qcu_gauge_action *action, qcu_energy *energy) {
    if (QCU_BEGIN(context, qcu_check_gauge_action(context, gauge, action) &&
                               QCU_REQUIRE_SET(context, energy)))
        qcu_gauge_energy_of(gauge, action, energy);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_gauge_force(qcu_context *context, const qcu_gauge *gauge,
                                   const qcu_gauge_action *action, double coefficient,
                                   qcu_algebra *force) {
    if (QCU_BEGIN(context, qcu_check_gauge_action(context, gauge, action) &&
                               qcu_check_force(context, coefficient, force)))
        qcu_add_gauge_force(gauge, action, coefficient, force);
    return qcu_leave(context);
}

#endif
