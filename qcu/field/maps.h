/* The shapes of the arrays that hold spinors, clover terms and links, and their site maps: what
 * else than an order of indices may distinguish a caller's numbers from qcu's. view.inc.h applies
 * the maps in kernels. */
#ifndef QCU_FIELD_MAPS_H
#define QCU_FIELD_MAPS_H

#include "view.h"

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

/* A unitary change of the spin basis, and a scale. */
QCU_PRIVATE bool qcu_spin_map(qcu_context *context, const qcu_layout *layout,
                              qcu_array_shape *shape, qcu_view *view, const char *name) {
    double defect = 0;
    int entries = 0, columns[4] = {0};
    (void)shape;
    view->mapped = qcu_spin_map_of(layout, view->map);
    for (int i = 0; i < 4; ++i)
        for (int j = 0; j < 4; ++j) {
            qcu_complex_f64 product = {i == j ? -1.0 : 0.0, 0};
            for (int k = 0; k < 4; ++k)
                product = qcu_cmul_add_f64(view->map[i][k], qcu_conj_f64(view->map[j][k]), product);
            defect += qcu_cnorm_f64(product);
            if (qcu_cnorm_f64(view->map[i][j]) != 0) {
                columns[i] = j;
                ++entries;
            }
        }
    view->permuted = view->mapped && entries == 4;
    if (view->permuted)
        memcpy(view->row_of, columns, sizeof columns);
    view->scale = qcu_or_one(layout->scale);
    view->clover_shift = layout->clover_shift;
    return QCU_REQUIRE(context, defect < 1e-26, "%s.spin_map is not unitary to double precision",
                       name) &&
           QCU_CHECK(context, isfinite(view->scale) && isfinite(view->clover_shift),
                     QCU_ERROR_NOT_FINITE, "%s.scale or clover_shift is not finite", name);
}

/* A scale alone. */
QCU_PRIVATE bool qcu_scale_map(qcu_context *context, const qcu_layout *layout,
                               qcu_array_shape *shape, qcu_view *view, const char *name) {
    return qcu_spin_map(context, layout, shape, view, name) &&
           QCU_REQUIRE(context, !view->mapped,
                       "a tensor has no basis, nor has a field of any shape; leave %s.spin_map and "
                       "reversed_hop zero",
                       name);
}

/* A spin basis that keeps the chiralities apart, and full or triangular blocks. */
QCU_PRIVATE bool qcu_clover_map(qcu_context *context, const qcu_layout *layout,
                                qcu_array_shape *shape, qcu_view *view, const char *name) {
    bool keeps = false, swaps = false;
    view->clover_format = layout->clover_format;
    if (layout->clover_format == QCU_CLOVER_MATRICES)
        shape->extent[QCU_COLOUR_INDEX] = shape->extent[QCU_BLOCK_ROW_INDEX] = 2 * context->colours;
    if (!qcu_spin_map(context, layout, shape, view, name))
        return false;
    for (int n = 0; n < 16; ++n)
        if (qcu_cnorm_f64(view->map[n / 4][n % 4]) != 0)
            *(n / 8 == n % 4 / 2 ? &keeps : &swaps) = true;
    return QCU_REQUIRE(context, !(keeps && swaps),
                       "%s.spin_map mixes chiralities, so the clover term has no two blocks", name);
}

/* An order of the directions, and the boundary phases that the array contains. */
QCU_PRIVATE bool qcu_direction_map(qcu_context *context, const qcu_layout *layout,
                                   qcu_array_shape *shape, qcu_view *view, const char *name) {
    (void)shape;
    if (!qcu_resolve_order(context, layout->direction_order, view->axes, name, "direction_order") ||
        !qcu_check_boundaries(context, layout->stored_boundary, "stored_boundary"))
        return false;
    for (int mu = 0; mu < 4; ++mu) {
        const qcu_boundary *stored = &layout->stored_boundary[mu];
        if (!QCU_REQUIRE(context, stored->kind != QCU_BOUNDARY_OPEN,
                         "%s.stored_boundary[%d] is open, which cannot be undone; leave it out",
                         name, mu))
            return false;
        view->phases[mu] = qcu_phases_of(stored, context->geometry.global[mu], false);
        view->phased = view->phased || stored->kind > QCU_BOUNDARY_PERIODIC;
    }
    return true;
}

/* The same for data on links, of which an odd site may hold the one behind it too. */
QCU_PRIVATE bool qcu_pairing_map(qcu_context *context, const qcu_layout *layout,
                                 qcu_array_shape *shape, qcu_view *view, const char *name) {
    view->paired = layout->link_format == QCU_LINKS_PAIRED;
    view->rows = (int)shape->extent[QCU_ROW_INDEX];
    shape->extent[QCU_ROW_INDEX] *= view->paired ? 2 : 1;
    return qcu_direction_map(context, layout, shape, view, name);
}

/* The same for links, whose last row may be left for qcu to complete. */
QCU_PRIVATE bool qcu_link_map(qcu_context *context, const qcu_layout *layout,
                              qcu_array_shape *shape, qcu_view *view, const char *name) {
    int64_t *rows = &shape->extent[QCU_ROW_INDEX];
    if (layout->link_format == QCU_LINKS_FIRST_ROW || shape->split == QCU_COLOUR_INDEX)
        *rows = 1;
    else if (layout->link_format == QCU_LINKS_TWO_ROWS)
        *rows = 2;
    return QCU_REQUIRE(context, *rows >= context->colours - 1,
                       "%s gives links by their first row, which needs two colours", name) &&
           qcu_pairing_map(context, layout, shape, view, name);
}

QCU_PRIVATE qcu_array_shape qcu_spinor_array(const qcu_context *context, qcu_sites sites,
                                             int copies) {
    return qcu_complex_array(sites, 1, 4 * copies, context->colours, qcu_spin_map);
}

/* A row is a block, and a colour a complex number of it. */
QCU_PRIVATE qcu_array_shape qcu_clover_array(const qcu_context *context, qcu_sites sites) {
    return qcu_complex_array(sites, 1, 2, qcu_clover_reals(context->colours) / 4, qcu_clover_map);
}

/* `split` is QCU_ONE_ARRAY, QCU_DIRECTION_INDEX, or QCU_COLOUR_INDEX for SU(2)'s two numbers. */
QCU_PRIVATE qcu_array_shape qcu_link_array(const qcu_context *context, qcu_array_index split) {
    qcu_array_shape shape =
        qcu_complex_array(QCU_ALL_SITES, 4, context->colours, context->colours, qcu_link_map);
    shape.split = split;
    return shape;
}

#define QCU_COLOUR_TEMPLATE "../field/view.inc.h"
#include "../core/each_storage.h"

#endif
