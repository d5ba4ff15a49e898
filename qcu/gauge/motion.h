/* Momenta, and the links that they move: normal p_a, their energy sum p_a^2 / 2, and the link
 * update U -> exp(i step p_a T_a) U. Each site draws from its own stream, so the grid of ranks does
 * not matter. */
#ifndef QCU_GAUGE_MOTION_H
#define QCU_GAUGE_MOTION_H

#include "../field/sources.h"
#include "observables.h"
#include "algebra.h"
#include "energy.h"

typedef enum qcu_link_rounding { QCU_AS_COMPUTED, QCU_REUNITARISED } qcu_link_rounding;

typedef struct qcu_motion_arguments {
    qcu_geometry geometry;
    qcu_links links, momenta; /* without momenta, the links stay where they are */
    double step;
    bool projecting; /* onto SU(N), at the end */
    qcu_random random;
} qcu_motion_arguments;

#define QCU_ONLY_F64
#define QCU_COLOUR_TEMPLATE "../gauge/motion.inc.h"
#include "../core/each_storage.h"

QCU_PRIVATE void qcu_draw_momenta(const qcu_algebra *momenta, qcu_random *random) {
    qcu_context *context = momenta->field.context;
    qcu_motion_arguments arguments = QCU_ZEROED;
    arguments.geometry = context->geometry;
    arguments.momenta = qcu_links_of(&momenta->field);
    arguments.random = *random;
    qcu_launch(&context->device, QCU_PICK_F64(draw_momenta, context->colours), &arguments,
               2 * (int64_t)context->geometry.sites, QCU_HEAVY_ITEMS);
    ++random->draw;
}

QCU_PRIVATE bool qcu_kinetic_energy_of(const qcu_algebra *momenta, qcu_energy *energy) {
    const qcu_field *p = &momenta->field;
    QCU_BLAS(energy, qcu_reals(0.5, 0, 0), p, p, p);
    return qcu_collect_energy(momenta->field.context, energy, "momenta");
}

/* Collective. `momenta` may be NULL. */
QCU_PRIVATE void qcu_move_links(qcu_gauge *gauge, double step, const qcu_algebra *momenta,
                                qcu_link_rounding rounding) {
    qcu_context *context = gauge->context;
    qcu_motion_arguments arguments = QCU_ZEROED;
    arguments.geometry = context->geometry;
    arguments.links = gauge->links;
    if (momenta)
        arguments.momenta = qcu_links_of(&momenta->field);
    arguments.step = step;
    arguments.projecting = rounding == QCU_REUNITARISED;
    qcu_launch_batch(&context->device, QCU_PICK_F64(move_links, context->colours), &arguments,
                     2 * (int64_t)context->geometry.sites, qcu_plain_batch(4));
    qcu_gauge_changed(gauge);
}

QCU_API qcu_status qcu_momenta_refresh(qcu_context *context, qcu_algebra *momenta,
                                       qcu_random *random) {
    if (qcu_enter(context, __func__) &&
        qcu_all_ok(context, qcu_check_f64_algebra(context, momenta, "momenta") &&
                                qcu_check_random(context, random)))
        qcu_draw_momenta(momenta, random);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_kinetic_energy(qcu_context *context, const qcu_algebra *momenta,
                                      qcu_energy *energy) {
    if (qcu_enter(context, __func__) &&
        qcu_all_ok(context, qcu_check_f64_algebra(context, momenta, "momenta") &&
                                QCU_REQUIRE_SET(context, energy)))
        qcu_kinetic_energy_of(momenta, energy);
    return qcu_leave(context);
}

/* The momenta are checked first, so that a NaN among them does not reach the links. */
QCU_API qcu_status qcu_gauge_evolve(qcu_context *context, qcu_gauge *gauge, double step,
                                    const qcu_algebra *momenta) {
    qcu_energy energy;
    if (qcu_enter(context, __func__) &&
        qcu_all_ok(context, QCU_REQUIRE_OWN(context, gauge, "gauge") &&
                                qcu_check_number(context, step, "step") &&
                                qcu_check_f64_algebra(context, momenta, "momenta")) &&
        qcu_kinetic_energy_of(momenta, &energy) &&
        QCU_REQUIRE(context, fabs(step) * sqrt(energy.coarse + energy.fine) < 1e9,
                    "step times the momenta is too large to leave any digits"))
        qcu_move_links(gauge, step, momenta, QCU_AS_COMPUTED);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_gauge_reunitarise(qcu_context *context, qcu_gauge *gauge) {
    if (qcu_enter(context, __func__) &&
        qcu_all_ok(context, QCU_REQUIRE_OWN(context, gauge, "gauge")) && qcu_check_in_group(gauge))
        qcu_move_links(gauge, 0, NULL, QCU_REUNITARISED);
    return qcu_leave(context);
}

#endif
