/* Momenta, and the links that they move: normal p_a, their energy sum p_a^2 / 2, and the link
 * update U -> exp(i step p_a T_a) U. */
#ifndef QCU_GAUGE_MOTION_H
#define QCU_GAUGE_MOTION_H

#include "../field/sources.h"
#include "algebra.h"
#include "energy.h"
#include "rotation.h"
#include "../field/streams.h"

typedef enum qcu_link_rounding { QCU_AS_COMPUTED, QCU_REUNITARISED } qcu_link_rounding;

typedef struct qcu_momenta_arguments {
    qcu_geometry geometry;
    qcu_links momenta;
    qcu_random random;
} qcu_momenta_arguments;

typedef struct qcu_motion_arguments {
    qcu_links links, momenta; /* without momenta, the links stay where they are */
    double step;
    qcu_link_rounding rounding;
} qcu_motion_arguments;

#define QCU_ONLY_F64
#define QCU_ALL_LANES
#define QCU_COLOUR_TEMPLATE "../gauge/motion.inc.h"
#include "../core/each_storage.h"

QCU_PRIVATE void qcu_draw_momenta(const qcu_algebra *momenta, qcu_random *random) {
    qcu_context *context = momenta->field.context;
    const qcu_momenta_arguments a = {context->geometry, qcu_links_of(&momenta->field), *random};
    QCU_WALK(context, draw_momenta, &a, 1);
    qcu_clear_on_static_links(&momenta->field);
    ++random->draw;
}

QCU_PRIVATE bool qcu_kinetic_energy_of(const qcu_algebra *momenta, qcu_energy *energy) {
    const qcu_field *p = &momenta->field;
    return qcu_quadratic_energy(0.5, p, p, p, "momenta", energy);
}

/* Collective. `momenta` may be NULL. */
QCU_PRIVATE void qcu_move_links(qcu_gauge *gauge, double step, const qcu_algebra *momenta,
                                qcu_link_rounding rounding) {
    qcu_motion_arguments a = {gauge->links, QCU_ZEROED, step, rounding};
    if (momenta)
        a.momenta = qcu_links_of(&momenta->field);
    QCU_WALK(gauge->context, move_links, &a, 4);
    qcu_gauge_changed(gauge);
    if (rounding == QCU_REUNITARISED)
        gauge->completed_version = gauge->field.version;
}

QCU_API qcu_status qcu_momenta_refresh(qcu_context *context, qcu_algebra *momenta,
                                       qcu_random *random) {
    if (QCU_BEGIN(context, qcu_check_f64_algebra(context, momenta, "momenta") &&
                               qcu_check_random(context, random)))
        qcu_draw_momenta(momenta, random);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_kinetic_energy(qcu_context *context, const qcu_algebra *momenta,
                                      qcu_energy *energy) {
    if (QCU_BEGIN(context, qcu_check_f64_algebra(context, momenta, "momenta") &&
                               QCU_REQUIRE_SET(context, energy)))
        qcu_kinetic_energy_of(momenta, energy);
    return qcu_leave(context);
}

/* The momenta are checked first, so that a NaN among them does not reach the links. */
QCU_API qcu_status qcu_gauge_evolve(qcu_context *context, qcu_gauge *gauge, double step,
                                    const qcu_algebra *momenta) {
    qcu_energy energy;
    if (QCU_BEGIN(context, QCU_OWN(context, gauge) && qcu_check_number(context, step, "step") &&
                               qcu_check_f64_algebra(context, momenta, "momenta")) &&
        qcu_kinetic_energy_of(momenta, &energy) &&
        QCU_REQUIRE(context, fabs(step) * sqrt(energy.coarse + energy.fine) < 1e9,
                    "step times the momenta is too large to leave any digits"))
        qcu_move_links(gauge, step, momenta, QCU_AS_COMPUTED);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_gauge_reunitarise(qcu_context *context, qcu_gauge *gauge) {
    if (QCU_BEGIN(context, QCU_OWN(context, gauge)) && qcu_check_in_group(gauge))
        qcu_move_links(gauge, 0, NULL, QCU_REUNITARISED);
    return qcu_leave(context);
}

#endif
