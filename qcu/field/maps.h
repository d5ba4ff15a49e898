/* What a caller's array holds: the extents of its indices, and the map on each site by which its
 * numbers may differ from qcu's. view.inc.h applies the maps in kernels. */
#ifndef QCU_FIELD_MAPS_H
#define QCU_FIELD_MAPS_H

#include "view.h"

/* The indices of an array, named after qcu_layout's strides. */
typedef enum qcu_array_index {
    QCU_IMAGINARY_INDEX,
    QCU_COLOUR_INDEX,
    QCU_BLOCK_ROW_INDEX,
    QCU_ROW_INDEX,
    QCU_DIRECTION_INDEX,
    QCU_SITE_INDEX,
    QCU_PARITY_INDEX,
    QCU_ARRAY_INDICES,
    QCU_ONE_ARRAY = QCU_ARRAY_INDICES
} qcu_array_index;

typedef enum qcu_array_of {
    QCU_OF_NUMBERS, /* may have a scale, */
    QCU_OF_SPINORS, /* and a spin basis, */
    QCU_OF_BLOCKS,  /* and a clover format and shift */
    QCU_OF_PLANES,  /* may have an order of the directions and boundary phases, */
    QCU_OF_MOMENTA, /* and pairs at the odd sites, */
    QCU_OF_LINKS    /* and a last row that is left out */
} qcu_array_of;

typedef struct qcu_array_shape {
    int64_t extent[QCU_ARRAY_INDICES]; /* those of sites and parities follow from the layout */
    qcu_array_index split; /* each value of this index has an array of its own; or QCU_ONE_ARRAY */
    qcu_sites sites;
    qcu_array_of content;
    bool uniform;     /* all sites share one position */
    const char *name; /* for messages */
} qcu_array_shape;

/* One array of [direction][row][colour] at each site. For reals, set the imaginary extent to 1. */
QCU_PRIVATE qcu_array_shape qcu_complex_array(qcu_sites sites, int directions, int rows,
                                              int colours, qcu_array_of content) {
    const qcu_array_shape shape = {
        {2, colours, 1, rows, directions, 1, 1}, QCU_ONE_ARRAY, sites, content, false, "array"};
    return shape;
}

QCU_PRIVATE qcu_array_shape qcu_spinor_array(const qcu_context *context, qcu_sites sites,
                                             int copies) {
    return qcu_complex_array(sites, 1, 4 * copies, context->colours, QCU_OF_SPINORS);
}

/* A row is a block, and a colour a complex number of it. */
QCU_PRIVATE qcu_array_shape qcu_clover_array(const qcu_context *context, qcu_sites sites) {
    return qcu_complex_array(sites, 1, 2, qcu_clover_reals(context->colours) / 4, QCU_OF_BLOCKS);
}

/* `split` is QCU_ONE_ARRAY, QCU_DIRECTION_INDEX, or QCU_COLOUR_INDEX for SU(2)'s two numbers. */
QCU_PRIVATE qcu_array_shape qcu_link_array(const qcu_context *context, qcu_array_index split) {
    qcu_array_shape shape =
        qcu_complex_array(QCU_ALL_SITES, 4, context->colours, context->colours, QCU_OF_LINKS);
    shape.split = split;
    return shape;
}

/* Gives the map with the hop's sign in it. False, and the unit matrix, if the layout has neither.
 */
QCU_PRIVATE bool qcu_spin_map_of(const qcu_layout *layout, qcu_complex_f64 map[4][4]) {
    bool given = false;
    for (int n = 0; n < 16; ++n)
        given = given || qcu_cnorm_f64(layout->spin_map[n / 4][n % 4]) != 0;
    for (int n = 0; n < 16; ++n) {
        const qcu_complex_f64 z =
            given ? layout->spin_map[n / 4][n % 4] : qcu_cmake_f64(n % 5 == 0, 0);
        map[n / 4][n % 4] = layout->reversed_hop && n >= 8 ? qcu_cneg_f64(z) : z;
    }
    return given || layout->reversed_hop;
}

/* The entries of a spin map that keep the chirality. */
enum { QCU_CHIRAL_ENTRIES = 0xCC33 };

QCU_PRIVATE bool qcu_resolve_spins(qcu_context *context, const qcu_layout *layout,
                                   qcu_array_shape *shape, qcu_view *view, const char *name) {
    const bool blocks = shape->content == QCU_OF_BLOCKS;
    double defect = 0;
    view->mapped = qcu_spin_map_of(layout, view->map);
    for (int n = 0; n < 16; ++n) {
        qcu_complex_f64 product = {n % 5 == 0 ? -1.0 : 0.0, 0};
        for (int k = 0; k < 4; ++k)
            product = qcu_cproduct_add_f64(view->map[n / 4][k], true, view->map[n % 4][k], product);
        defect += qcu_cnorm_f64(product);
        view->entries |= (qcu_cnorm_f64(view->map[n / 4][n % 4]) != 0) << n;
    }
    view->scale = qcu_or_one(layout->scale);
    view->clover_shift = layout->clover_shift;
    view->clover_format = layout->clover_format;
    if (blocks && layout->clover_format == QCU_CLOVER_MATRICES)
        shape->extent[QCU_COLOUR_INDEX] = shape->extent[QCU_BLOCK_ROW_INDEX] = 2 * context->colours;
    return QCU_REQUIRE(context, defect < 1e-26, "%s.spin_map is not unitary to double precision",
                       name) &&
           QCU_CHECK(context, isfinite(view->scale) && isfinite(view->clover_shift),
                     QCU_ERROR_NOT_FINITE, "%s.scale or clover_shift is not finite", name) &&
           QCU_REQUIRE(context, !view->mapped || shape->content != QCU_OF_NUMBERS,
                       "a tensor has no basis, nor has a field of any shape; leave %s.spin_map and "
                       "reversed_hop zero",
                       name) &&
           QCU_REQUIRE(context,
                       !blocks || !(view->entries & QCU_CHIRAL_ENTRIES) ||
                           !(view->entries & ~QCU_CHIRAL_ENTRIES),
                       "%s.spin_map mixes chiralities, so the clover term has no two blocks", name);
}

QCU_PRIVATE bool qcu_resolve_directions(qcu_context *context, const qcu_layout *layout,
                                        qcu_array_shape *shape, qcu_view *view, const char *name) {
    const bool links = shape->content == QCU_OF_LINKS;
    view->rows = (int)shape->extent[QCU_ROW_INDEX];
    if (links && (layout->link_format == QCU_LINKS_FIRST_ROW || shape->split == QCU_COLOUR_INDEX))
        view->rows = 1;
    else if (links && layout->link_format == QCU_LINKS_TWO_ROWS)
        view->rows = 2;
    view->paired = layout->link_format == QCU_LINKS_PAIRED && shape->content != QCU_OF_PLANES;
    shape->extent[QCU_ROW_INDEX] = view->rows << view->paired;
    bool ok =
        QCU_REQUIRE(context, !links || view->rows >= context->colours - 1,
                    "%s gives links by their first row, which needs two colours", name) &&
        qcu_resolve_order(context, layout->direction_order, view->axes, name, "direction_order") &&
        qcu_check_boundaries(context, layout->stored_boundary, "stored_boundary");
    for (int mu = 0; ok && mu < 4; ++mu) {
        const qcu_boundary *stored = &layout->stored_boundary[mu];
        view->phases[mu] = qcu_phases_of(stored, context->geometry.global[mu], false);
        view->phased = view->phased || stored->kind > QCU_BOUNDARY_PERIODIC;
        ok = QCU_REQUIRE(context, stored->kind != QCU_BOUNDARY_OPEN,
                         "%s.stored_boundary[%d] is open, which cannot be undone; leave it out",
                         name, mu);
    }
    return ok;
}

#endif
