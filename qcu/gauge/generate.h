/* Unit and random fields, and the heat bath of Wilson's action with over-relaxation. A sweep
 * updates the links of one direction and parity at a time, since no two of those share a plaquette.
 */
#ifndef QCU_GAUGE_GENERATE_H
#define QCU_GAUGE_GENERATE_H

#include "../field/sources.h"
#include "observables.h"
#include "rotation.h"
#include "su2_sampling.h"

typedef enum qcu_link_update {
    QCU_HAAR_LINKS,
    QCU_GAUSSIAN_LINKS,
    QCU_HEAT_BATH,
    QCU_OVER_RELAXATION
} qcu_link_update;

typedef struct qcu_generate_arguments {
    qcu_walk walk;
    qcu_link_update update;
    double strength; /* sigma or beta */
    int mu, parity;
    qcu_random random;
    qcu_end_weights ends;
} qcu_generate_arguments;

#define QCU_ONLY_F64
#define QCU_ALL_LANES
#define QCU_COLOUR_TEMPLATE "../gauge/generate.inc.h"
#include "../core/each_storage.h"

/* One sweep, which renews the ghosts as it goes. Every direction takes a draw, but for
 * over-relaxation. */
QCU_PRIVATE void qcu_sweep_links(qcu_gauge *gauge, qcu_link_update update, double strength,
                                 qcu_random *random) {
    qcu_context *context = gauge->context;
    const QCU_KERNEL_OF(qcu_generate_arguments) kernel =
        update == QCU_HAAR_LINKS || update == QCU_GAUSSIAN_LINKS
            ? QCU_PICK_LANES_F64(random_links, context->colours)
        : gauge->bounded ? QCU_PICK_LANES_F64(update_bounded_links, context->colours)
                         : QCU_PICK_LANES_F64(update_links, context->colours);
    qcu_generate_arguments a = {qcu_walk_of(gauge),
                                update,
                                strength,
                                0,
                                0,
                                *random,
                                qcu_end_weights_of(context, QCU_IMPROVED_ENDS, 1, 0)};
    for (; a.mu < 4; ++a.mu, a.random.draw += update != QCU_OVER_RELAXATION)
        for (a.parity = 0; a.parity < 2; ++a.parity) {
            qcu_launch(&context->device, kernel, &a, context->geometry.sites / QCU_LANES_F64,
                       QCU_HEAVY_ITEMS);
            qcu_exchange_matrices(context, QCU_F64, qcu_links_part(&gauge->links, a.mu, a.parity),
                                  a.parity);
            qcu_restore_boundary(gauge, QCU_MISSING_ARE_ZERO);
        }
    *random = a.random;
    qcu_copy_findings(gauge, NULL);
    gauge->completed_version = ++gauge->field.version;
}

QCU_PRIVATE bool qcu_check_generator(qcu_context *context, const qcu_gauge *gauge,
                                     const qcu_random *random, double strength, const char *name) {
    return QCU_OWN(context, gauge) && qcu_check_random(context, random) &&
           qcu_check_number(context, strength, name) &&
           QCU_REQUIRE(context, strength >= 0 && strength <= 1e6, "%s is %g, but must be 0 to 1e6",
                       name, strength);
}

QCU_API qcu_status qcu_gauge_unit(qcu_context *context, qcu_gauge *gauge) {
    if (QCU_BEGIN(context, QCU_OWN(context, gauge)))
        qcu_fill_unit_links(gauge);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_gauge_haar(qcu_context *context, qcu_gauge *gauge, qcu_random *random) {
    if (QCU_BEGIN(context, qcu_check_generator(context, gauge, random, 0, "sigma")))
        qcu_sweep_links(gauge, QCU_HAAR_LINKS, 0, random);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_gauge_gaussian(qcu_context *context, qcu_gauge *gauge, double sigma,
                                      qcu_random *random) {
    if (QCU_BEGIN(context, qcu_check_generator(context, gauge, random, sigma, "sigma")))
        qcu_sweep_links(gauge, QCU_GAUSSIAN_LINKS, sigma, random);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_gauge_heat_bath(qcu_context *context, qcu_gauge *gauge, double beta,
                                       int steps, int over_relaxations, qcu_random *random) {
    if (QCU_BEGIN(context,
                  qcu_check_generator(context, gauge, random, beta, "beta") &&
                      QCU_REQUIRE(context, steps >= 0 && over_relaxations >= 0,
                                  "steps is %d and over_relaxations %d; neither may be negative",
                                  steps, over_relaxations) &&
                      QCU_REQUIRE_SAME(context, steps) &&
                      QCU_REQUIRE_SAME(context, over_relaxations) &&
                      qcu_check_no_boundary(gauge, "the heat bath is periodic")) &&
        (qcu_is_completed(gauge) || qcu_check_in_group(gauge)))
        for (int step = 0; step < steps && qcu_goes_on(context); ++step)
            for (int sweep = 0; sweep <= over_relaxations; ++sweep)
                qcu_sweep_links(gauge, sweep ? QCU_OVER_RELAXATION : QCU_HEAT_BATH, beta, random);
    return qcu_leave(context);
}

#endif
