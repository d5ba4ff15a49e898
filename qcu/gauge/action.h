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
    int parts_per_round;    /* of the detours: 4, or 0 if a link has the same in all planes */
    qcu_end_weights ends;
} qcu_action_arguments;

#define QCU_ONLY_F64
#define QCU_ALL_LANES
#define QCU_COLOUR_TEMPLATE "../gauge/action.inc.h"
#include "../core/each_storage.h"

QCU_PRIVATE bool qcu_check_periodic_action(const qcu_gauge *gauge) {
    return qcu_check_no_boundary(gauge, "its gauge actions and molecular dynamics are periodic");
}

QCU_PRIVATE bool qcu_check_gauge_action(qcu_context *context, const qcu_gauge *gauge,
                                        const qcu_gauge_action *action) {
    return QCU_OWN(context, gauge) && QCU_REQUIRE_SET(context, action) &&
           qcu_check_number(context, action->beta, "beta") &&
           qcu_check_number(context, action->c1, "c1") && qcu_check_periodic_action(gauge);
}

/* Of Re tr of a loop of this kind in -S. */
QCU_PRIVATE double qcu_loop_weight(const qcu_gauge *gauge, const qcu_gauge_action *action,
                                   int loops) {
    return action->beta * (loops == QCU_PLAQUETTES ? 1 - 8 * action->c1 : action->c1) /
           gauge->context->colours;
}

/* One kind of loop. Those with a zero link have no part in the action, but count N in the kernel.
 * At the last slice their weight is 0; the three at each site of slice 0 go by `missing`. */
QCU_PRIVATE qcu_loop_arguments qcu_weighted_loops(const qcu_gauge *gauge,
                                                  const qcu_gauge_action *action, int loops,
                                                  double *missing) {
    const qcu_context *context = gauge->context;
    const double weight = qcu_loop_weight(gauge, action, loops);
    const qcu_end_weights ends = qcu_end_weights_of(context, QCU_IMPROVED_ENDS, weight, weight / 2);
    qcu_loop_arguments a = QCU_ZEROED;
    a.loops = loops;
    a.temporal = loops == QCU_SQUARED_PLAQUETTES ? ends.squared : ends.temporal;
    if (loops == QCU_SQUARED_PLAQUETTES)
        return a;
    a.weight = weight;
    a.spatial = ends.spatial;
    if (loops == QCU_RECTANGLES && gauge->bounded) {
        a.temporal.value[0] = a.temporal.value[1] = 0;
        *missing = weight * 3 * context->colours * qcu_slice_volume(context);
    }
    if (qcu_is_open_end(context, 1))
        a.temporal.value[1] = -weight;
    return a;
}

QCU_PRIVATE void qcu_gauge_energy_of(const qcu_gauge *gauge, const qcu_gauge_action *action,
                                     qcu_energy *energy) {
    const int last = action->c1 == 0                                     ? QCU_PLAQUETTES
                     : gauge->context->time_boundary.kind >= QCU_TIME_SF ? QCU_SQUARED_PLAQUETTES
                                                                         : QCU_RECTANGLES;
    energy->coarse = energy->fine = 0;
    for (int loops = QCU_PLAQUETTES; loops <= last; ++loops) {
        double sums[4], missing = 0;
        qcu_sum_loops(gauge, qcu_weighted_loops(gauge, action, loops, &missing), sums);
        qcu_add_energy(sums, -missing);
        energy->coarse += sums[0] + sums[2];
        energy->fine += sums[1] + sums[3];
    }
}

/* None leads on from time T. */
QCU_PRIVATE void qcu_exchange_detours(const qcu_field *detours) {
    qcu_context *context = detours->context;
    qcu_exchange_parts(detours);
    const qcu_static_arguments at_end =
        qcu_static_slice(detours, context->geometry.global[3], (1 << detours->shape.copies) - 1);
    if (qcu_is_bounded(context))
        qcu_set_slice(context, &at_end);
}

/* A loop has one detour, so those within an open end carry its weight. */
QCU_PRIVATE void qcu_finish_detours(const qcu_field *detours, qcu_end_improvement improvement) {
    qcu_context *context = detours->context;
    const qcu_end_values excess = qcu_end_weights_of(context, improvement, 1, 0).spatial;
    int in_space = 0;
    for (int part = 0; part < 12; ++part)
        in_space |= (part % 4 != 3 && (part % 4 ^ (1 + part / 4)) != 3) << part;
    for (int end = 0; end < 2; ++end)
        if (excess.value[end] != 0)
            qcu_scale_slice(detours, excess.ends.slice[end], in_space, 1 + excess.value[end]);
    qcu_exchange_detours(detours);
}

QCU_PRIVATE qcu_field qcu_take_detours(qcu_scope *scope) { return qcu_take_matrices(scope, 12); }

/* Without their ghosts. Returns the walk for kernels that read them. */
QCU_PRIVATE qcu_walk qcu_make_detours(const qcu_gauge *gauge, const qcu_field *detours) {
    qcu_context *context = gauge->context;
    qcu_action_arguments a = QCU_ZEROED;
    a.walk = qcu_walk_of(gauge);
    a.walk.order =
        qcu_tile_order_of(&context->geometry, 32 * qcu_site_bytes(QCU_F64, gauge->links.reals));
    a.detours = qcu_links_of(detours);
    QCU_WALK(context, detours, &a, 12);
    return a.walk;
}

QCU_PRIVATE void qcu_add_rectangle_force(const qcu_gauge *gauge, qcu_action_arguments a, double c1,
                                         qcu_end_improvement improvement) {
    qcu_context *context = gauge->context;
    qcu_scope scope = qcu_scope_open(context);
    const qcu_field detours = qcu_take_detours(&scope);
    a.detours = qcu_links_of(&detours);
    a.plaquette_ratio = 1 / c1 - 8;
    a.parts_per_round = 4;
    if (qcu_all_ok(context, true)) {
        a.walk = qcu_make_detours(gauge, &detours);
        qcu_finish_detours(&detours, improvement);
        QCU_WALK(context, rectangle_force, &a, 4);
    }
    qcu_scope_close(&scope);
}

QCU_PRIVATE void qcu_add_gauge_force(const qcu_gauge *gauge, const qcu_gauge_action *action,
                                     qcu_end_improvement improvement, double coefficient,
                                     const qcu_algebra *force) {
    qcu_context *context = gauge->context;
    qcu_action_arguments a = QCU_ZEROED;
    a.walk = qcu_walk_of(gauge);
    a.force = qcu_links_of(&force->field);
    a.ends = qcu_end_weights_of(context, improvement,
                                -coefficient * qcu_loop_weight(gauge, action, QCU_PLAQUETTES),
                                -coefficient * qcu_loop_weight(gauge, action, QCU_RECTANGLES));
    const int loops = fabs(action->c1) < 1e-100 ? QCU_PLAQUETTES : QCU_RECTANGLES;
    a.weight = -coefficient * qcu_loop_weight(gauge, action, loops);
    if (loops == QCU_PLAQUETTES) {
        QCU_WALK(context, plaquette_force, &a, 4);
    } else {
        qcu_add_rectangle_force(gauge, a, action->c1, improvement);
        a.ends.spatial.value[0] = a.ends.spatial.value[1] = 0;
    }
    if (gauge->bounded && (loops == QCU_PLAQUETTES || !qcu_is_open_end(context, 1)))
        QCU_WALK(context, end_force, &a, 4);
    qcu_clear_on_static_links(&force->field);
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
        qcu_add_gauge_force(gauge, action, QCU_IMPROVED_ENDS, coefficient, force);
    return qcu_leave(context);
}

#endif
