/* The clover derivative: the force of sum Re tr[L_mu,nu(x) Q_mu,nu(x)], where Q is the sum of the
 * four plaquettes (leaves) around x. A link lies in six plaquettes, and each is a leaf of its four
 * corners. So the force is that of the plaquettes, with L put in at each corner in turn. */
#ifndef QCU_GAUGE_CLOVER_DERIVATIVE_H
#define QCU_GAUGE_CLOVER_DERIVATIVE_H

#include "../field/compression.h"
#include "planes.h"

typedef struct qcu_derivative_arguments {
    qcu_walk walk;
    qcu_links planes, force;
    double coefficient;
} qcu_derivative_arguments;

#define QCU_ONLY_FLOATS
#define QCU_ALL_LANES
#define QCU_COLOUR_TEMPLATE "../gauge/clover_derivative.inc.h"
#include "../core/each_storage.h"

/* The walk's links, the planes and the force have one storage. */
QCU_PRIVATE void qcu_add_clover_derivative(qcu_walk walk, const qcu_planes *planes,
                                           double coefficient, const qcu_algebra *force) {
    qcu_context *context = planes->field.context;
    const qcu_storage storage = planes->field.storage;
    walk.order =
        qcu_tile_order_of(&walk.geometry, 20 * qcu_site_bytes(storage, planes->field.shape.reals));
    const qcu_derivative_arguments a = {walk, qcu_links_of(&planes->field),
                                        qcu_links_of(&force->field), coefficient};
    qcu_launch_each(context,
                    QCU_PICK_AMONG(QCU_BUILT_FLOAT_LIST, QCU_PICK_ALL, _clover_derivative_,
                                   context->colours, storage),
                    &a, qcu_local_volume(context) / qcu_lanes_of(storage), 4);
}

QCU_API qcu_status qcu_clover_derivative(qcu_context *context, qcu_gauge *gauge, int link_reals,
                                         const qcu_planes *planes, double coefficient,
                                         qcu_algebra *force) {
    if (QCU_BEGIN(context, QCU_OWN(context, gauge) && qcu_check_periodic(context, "this call") &&
                               qcu_check_link_reals(context, link_reals) &&
                               QCU_REQUIRE_OWN(context, (const qcu_field *)planes, "planes") &&
                               qcu_check_number(context, coefficient, "coefficient") &&
                               qcu_check_algebra(context, force, "force") &&
                               QCU_MATCH(context, planes->field.storage == force->field.storage,
                                         "planes and force differ in storage"))) {
        const qcu_links *links = qcu_links_in(gauge, planes->field.storage, gauge->links.reals);
        if (links) {
            qcu_walk walk = qcu_walk_of(gauge);
            walk.links = *links;
            qcu_add_clover_derivative(walk, planes, coefficient, force);
        }
    }
    return qcu_leave(context);
}

#endif
