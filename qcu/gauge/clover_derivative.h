/* The clover derivative: the force of sum Re tr[L_mu,nu(x) Q_mu,nu(x)], where Q is the sum of the
 * four plaquettes (leaves) around x. A link lies in six plaquettes, and each is a leaf of its four
 * corners. So the force is that of the plaquettes, with L put in at each corner in turn. */
#ifndef QCU_GAUGE_CLOVER_DERIVATIVE_H
#define QCU_GAUGE_CLOVER_DERIVATIVE_H

#include "../field/compression.h"
#include "loop_force.h"
#include "planes.h"

#define QCU_ONLY_FLOATS
#define QCU_COLOUR_TEMPLATE "../gauge/clover_derivative.inc.h"
#include "../core/each_storage.h"

/* All three have one storage. */
QCU_PRIVATE void qcu_add_clover_derivative(const qcu_links *links, const qcu_planes *planes,
                                           double coefficient, const qcu_algebra *force) {
    qcu_context *context = planes->field.context;
    qcu_staple_arguments arguments = qcu_staple_arguments_of(context, links, force, coefficient);
    arguments.order = qcu_tile_order_of(
        &context->geometry, 20 * qcu_site_bytes(planes->field.storage, planes->field.shape.reals));
    arguments.matrices = qcu_links_of(&planes->field);
    QCU_FOR_PARITIES (parity, planes->sites)
        arguments.on_parity[parity] = true;
    qcu_launch_on_links(context,
                        QCU_PICK_FLOAT(clover_derivative, context->colours, planes->field.storage),
                        &arguments, 4);
}

QCU_API qcu_status qcu_clover_derivative(qcu_context *context, qcu_gauge *gauge, int link_reals,
                                         const qcu_planes *planes, double coefficient,
                                         qcu_algebra *force) {
    if (qcu_enter(context, __func__) &&
        qcu_all_ok(context,
                   QCU_REQUIRE_OWN(context, gauge, "gauge") &&
                       qcu_check_link_reals(context, link_reals) &&
                       QCU_REQUIRE_OWN(context, (const qcu_field *)planes, "planes") &&
                       qcu_check_number(context, coefficient, "coefficient") &&
                       qcu_check_algebra(context, force, "force") &&
                       QCU_CHECK(context, planes->field.storage == force->field.storage,
                                 QCU_ERROR_MISMATCH, "planes and force differ in storage"))) {
        const qcu_links *links = qcu_links_in(gauge, planes->field.storage,
                                              link_reals ? link_reals : gauge->links.reals);
        if (links)
            qcu_add_clover_derivative(links, planes, coefficient, force);
    }
    return qcu_leave(context);
}

#endif
