/* The clover derivative. */
#ifndef QCU_GAUGE_CLOVER_DERIVATIVE_H
#define QCU_GAUGE_CLOVER_DERIVATIVE_H

#include "planes.h"
#include "staple.h"

#define QCU_ONLY_FLOATS
#define QCU_COLOUR_TEMPLATE "../gauge/clover_derivative.inc.h"
#include "../core/each_storage.h"

/* All three have one storage. */
QCU_PRIVATE void qcu_add_clover_derivative(const qcu_links *links, const qcu_planes *planes,
                                           double coefficient, const qcu_algebra *force) {
    qcu_context *context = planes->context;
    qcu_staple_arguments arguments = qcu_staple_arguments_of(context, links, force, coefficient);
    arguments.sweep = qcu_tile_order_of(&context->geometry,
                                        20 * qcu_site_bytes(planes->storage, planes->parts.reals));
    arguments.matrices = planes->parts;
    QCU_FOR_PARITIES (parity, planes->sites)
        arguments.on_parity[parity] = true;
    qcu_launch_on_links(context,
                        QCU_PICK_FLOAT(clover_derivative, context->colours, planes->storage),
                        &arguments, 4);
}

QCU_API qcu_status qcu_clover_derivative(qcu_context *context, qcu_gauge *gauge, int link_reals,
                                         const qcu_planes *planes, double coefficient,
                                         qcu_algebra *force) {
    if (qcu_enter(context, __func__) &&
        qcu_all_ok(context,
                   QCU_REQUIRE_OWN(context, gauge, "gauge") &&
                       qcu_check_link_reals(context, link_reals) &&
                       QCU_REQUIRE_OWN(context, planes, "planes") &&
                       qcu_check_number(context, coefficient, "coefficient") &&
                       QCU_REQUIRE_OWN(context, force, "force") &&
                       QCU_CHECK(context, planes->storage == force->storage, QCU_ERROR_MISMATCH,
                                 "planes and force differ in storage"))) {
        const qcu_links *links =
            qcu_links_in(gauge, planes->storage, link_reals ? link_reals : gauge->links.reals);
        if (links)
            qcu_add_clover_derivative(links, planes, coefficient, force);
    }
    return qcu_leave(context);
}

#endif
