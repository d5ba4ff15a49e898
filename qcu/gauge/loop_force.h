/* What the kernels of loops through a link share: the forces of plaquettes, rectangles and clover
 * leaves. Their items are all sites, and their batch index is a direction. */
#ifndef QCU_GAUGE_LOOP_FORCE_H
#define QCU_GAUGE_LOOP_FORCE_H

#include "../field/gauge.h"
#include "algebra.h"
#include "staple.h"

typedef struct qcu_staple_arguments {
    qcu_geometry geometry;
    qcu_tile_order order;
    qcu_links links, force;
    qcu_links matrices; /* L by plane, or the detours of one plane */
    bool on_parity[2];  /* whether L is there */
    bool rectangles;
    int plane;
    double coefficient;
} qcu_staple_arguments;

/* The site of an item, and its coordinates. */
QCU_INLINE int qcu_site_of_item(const qcu_staple_arguments *a, int64_t item, int x[4]) {
    return qcu_ordered_site(&a->geometry, &a->order, qcu_item_parity(item), qcu_item_site(item), x);
}

QCU_PRIVATE qcu_staple_arguments qcu_staple_arguments_of(const qcu_context *context,
                                                         const qcu_links *links,
                                                         const qcu_algebra *force,
                                                         double coefficient) {
    qcu_staple_arguments arguments = QCU_ZEROED;
    arguments.geometry = context->geometry;
    arguments.order = qcu_link_order(context);
    arguments.links = *links;
    if (force)
        arguments.force = qcu_links_of(&force->field);
    arguments.coefficient = coefficient;
    return arguments;
}

QCU_PRIVATE void qcu_launch_on_links(qcu_context *context,
                                     QCU_KERNEL_OF(qcu_staple_arguments) kernel,
                                     const qcu_staple_arguments *arguments, int count) {
    qcu_launch_batch(&context->device, kernel, arguments, 2 * (int64_t)context->geometry.sites,
                     qcu_plain_batch(count));
}

#endif
