/* The plaquettes around a link, for kernels whose items are all sites and whose column is a
 * direction. */
#ifndef QCU_GAUGE_STAPLE_H
#define QCU_GAUGE_STAPLE_H

#include "../field/compression.h"
#include "algebra.h"

/* x, x + mu, x + mu +- nu, x +- nu */
typedef struct qcu_corners {
    int site[4];
    int parity, mu, nu;
    bool below;
} qcu_corners;

QCU_INLINE qcu_corners qcu_corners_of(const qcu_geometry *g, const int x[4], int mu, int nu,
                                      bool below) {
    qcu_corners c = {{0}, qcu_parity_of(x), mu, nu, below};
    QCU_FOR_UNROLLED (corner, 4) {
        int y[4];
        qcu_step(x, mu, corner == 1 || corner == 2, y);
        qcu_step(y, nu, corner < 2 ? 0 : below ? -1 : 1, y);
        c.site[corner] = qcu_site(g, y);
    }
    return c;
}

typedef struct qcu_staple_arguments {
    qcu_geometry geometry;
    qcu_tile_order sweep;
    qcu_links links, force;
    qcu_links matrices; /* L by plane, or the detours of one plane */
    bool on_parity[2];  /* whether L is there */
    bool rectangles;
    int plane;
    double coefficient;
} qcu_staple_arguments;

/* The site that an item visits, and its coordinates. */
QCU_INLINE int qcu_visit_any_parity(const qcu_staple_arguments *a, int64_t item, int x[4]) {
    return qcu_ordered_site(&a->geometry, &a->sweep, qcu_item_parity(item), qcu_item_site(item), x);
}

#define QCU_ONLY_FLOATS
#define QCU_COLOUR_TEMPLATE "../gauge/staple.inc.h"
#include "../core/each_storage.h"

QCU_PRIVATE qcu_staple_arguments qcu_staple_arguments_of(const qcu_context *context,
                                                         const qcu_links *links,
                                                         const qcu_algebra *force,
                                                         double coefficient) {
    qcu_staple_arguments arguments = QCU_ZEROED;
    arguments.geometry = context->geometry;
    arguments.sweep = qcu_link_sweep(context);
    arguments.links = *links;
    if (force)
        arguments.force = force->parts;
    arguments.coefficient = coefficient;
    return arguments;
}

QCU_PRIVATE void qcu_launch_on_links(qcu_context *context,
                                     QCU_KERNEL_OF(qcu_staple_arguments) kernel,
                                     const qcu_staple_arguments *arguments, int columns) {
    const qcu_batch batch = {columns, false, NULL, QCU_UNPAIRED};
    qcu_launch_batch(&context->device, kernel, arguments, 2 * (int64_t)context->geometry.sites,
                     batch);
}

#endif
