/* Gauge actions of plaquettes and 1 x 2 rectangles, and their forces:
 *
 *     S = beta sum [(1 - 8 c1) (1 - Re tr plaquette / N) + c1 (1 - Re tr rectangle / N)].
 *
 * The loops through a link sum to Re tr U W, and their force is Re tr(i T_a U W). */
#ifndef QCU_GAUGE_ACTION_H
#define QCU_GAUGE_ACTION_H

#include "energy.h"
#include "loop_force.h"

#define QCU_ONLY_F64
#define QCU_COLOUR_TEMPLATE "../gauge/action.inc.h"
#include "../core/each_storage.h"

QCU_PRIVATE bool qcu_check_periodic_action(const qcu_gauge *gauge) {
    return qcu_check_no_boundary(gauge, "gauge actions and molecular dynamics are periodic");
}

QCU_PRIVATE bool qcu_check_gauge_action(qcu_context *context, const qcu_gauge *gauge,
                                        const qcu_gauge_action *action) {
    return QCU_REQUIRE_OWN(context, gauge, "gauge") && QCU_REQUIRE_SET(context, action) &&
           qcu_check_number(context, action->beta, "beta") &&
           qcu_check_number(context, action->c1, "c1") && qcu_check_periodic_action(gauge);
}

enum { QCU_PLAQUETTES, QCU_RECTANGLES };

/* Of Re tr of a plaquette or a rectangle in -S. */
QCU_PRIVATE double qcu_loop_weight(const qcu_gauge *gauge, const qcu_gauge_action *action,
                                   int loops) {
    return action->beta * (loops == QCU_RECTANGLES ? action->c1 : 1 - 8 * action->c1) /
           gauge->context->colours;
}

QCU_PRIVATE bool qcu_gauge_energy_of(const qcu_gauge *gauge, const qcu_gauge_action *action,
                                     qcu_energy *energy) {
    qcu_context *context = gauge->context;
    bool ok = true;
    energy->coarse = energy->fine = 0;
    for (int rectangles = 0; ok && rectangles <= (action->c1 != 0); ++rectangles) {
        qcu_staple_arguments arguments = qcu_staple_arguments_of(
            context, &gauge->links, NULL, qcu_loop_weight(gauge, action, rectangles));
        qcu_energy part;
        arguments.rectangles = rectangles;
        qcu_launch_sums(&context->device, QCU_PICK_F64(loop_energy, context->colours), &arguments,
                        2 * (int64_t)context->geometry.sites, QCU_HEAVY_ITEMS, 2);
        ok = qcu_collect_energy(context, &part, "gauge");
        *energy = qcu_energy_sum(*energy, part);
    }
    return ok;
}

QCU_PRIVATE bool qcu_add_gauge_force(const qcu_gauge *gauge, const qcu_gauge_action *action,
                                     double coefficient, const qcu_algebra *force) {
    qcu_context *context = gauge->context;
    qcu_staple_arguments a =
        qcu_staple_arguments_of(context, &gauge->links, force,
                                -coefficient * qcu_loop_weight(gauge, action, QCU_PLAQUETTES));
    qcu_scope scope = qcu_scope_open(context);
    const qcu_field detours = action->c1 != 0 ? qcu_take_like(&scope, &gauge->field)
                                              : qcu_pattern_like(&gauge->field, QCU_F64, 1);
    const bool ok = action->c1 == 0 || qcu_all_ok(context, true);
    if (ok)
        qcu_launch_on_links(context, QCU_PICK_F64(plaquette_force, context->colours), &a, 4);
    a.matrices = qcu_links_of(&detours);
    a.coefficient = -coefficient * qcu_loop_weight(gauge, action, QCU_RECTANGLES);
    for (a.plane = 0; ok && action->c1 != 0 && a.plane < QCU_PLANES; ++a.plane) {
        qcu_launch_on_links(context, QCU_PICK_F64(detours, context->colours), &a, 4);
        for (int part = 0; part < 8; ++part)
            qcu_exchange_matrices(context, QCU_F64, qcu_links_part(&a.matrices, part / 2, part % 2),
                                  part % 2);
        qcu_launch_on_links(context, QCU_PICK_F64(rectangle_force, context->colours), &a, 2);
    }
    qcu_scope_close(&scope);
    return ok;
}

QCU_API qcu_status qcu_gauge_energy(qcu_context *context, const qcu_gauge *gauge,
                                    const qcu_gauge_action *action, qcu_energy *energy) {
    if (qcu_enter(context, __func__) &&
        qcu_all_ok(context, qcu_check_gauge_action(context, gauge, action) &&
                                QCU_REQUIRE_SET(context, energy)))
        qcu_gauge_energy_of(gauge, action, energy);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_gauge_force(qcu_context *context, const qcu_gauge *gauge,
                                   const qcu_gauge_action *action, double coefficient,
                                   qcu_algebra *force) {
    if (qcu_enter(context, __func__) &&
        qcu_all_ok(context, qcu_check_gauge_action(context, gauge, action) &&
                                qcu_check_force(context, coefficient, force)))
        qcu_add_gauge_force(gauge, action, coefficient, force);
    return qcu_leave(context);
}

#endif
