/* From a caller's qcu_layout and the shape of an array to its view, with all checks. */
#ifndef QCU_FIELD_RESOLVE_H
#define QCU_FIELD_RESOLVE_H

#include "maps.h"

/* Sets the array's length from the table, whose positions must be distinct. They count from
 * `start`. The first round finds the length, and the second has a bit for each position. */
QCU_PRIVATE bool qcu_scan_site_table(qcu_context *context, qcu_view *view, qcu_sites sites,
                                     int start, const char *name) {
    unsigned char *seen = NULL;
    bool ok = true;
    view->positions = 0;
    for (int round = 0; ok && round < 2; ++round) {
        if (round == 1)
            ok = (seen = QCU_NEW(context, unsigned char, view->positions / 8 + 1)) != NULL;
        for (int n = 0; ok && n < 2 * context->geometry.sites; ++n) {
            int parity = 0;
            for (int mu = 0; sites != QCU_ALL_SITES && mu < 4; ++mu)
                parity ^= n / view->axis_stride[mu] & 1;
            if (sites == (parity ? QCU_EVEN_SITES : QCU_ODD_SITES))
                continue;
            const int64_t position = (int64_t)view->table[n] - start;
            ok = QCU_REQUIRE(context,
                             position >= 0 && !(seen && seen[position / 8] >> position % 8 & 1),
                             "%s.site_table[%d] is %d, which is %s", name, n, view->table[n],
                             position < 0 ? "before the array" : "another site's position");
            view->positions = position >= view->positions ? position + 1 : view->positions;
            if (ok && seen)
                seen[position / 8] |= (unsigned char)(1 << position % 8);
        }
    }
    qcu_host_free(seen);
    return ok;
}

/* `later` becomes the number of positions by which the second parity of an even-odd order lies
 * further on than its sites' numbers say. */
QCU_PRIVATE bool qcu_resolve_sites(qcu_context *context, const qcu_layout *layout,
                                   const qcu_array_shape *shape, qcu_view *view, int *later,
                                   const char *name) {
    const qcu_geometry *g = &context->geometry;
    const qcu_sites sites = view->paired ? QCU_ODD_SITES : shape->sites;
    const bool packed =
        view->paired || (sites != QCU_ALL_SITES && layout->order == QCU_ORDER_PACKED);
    const bool even_odd = !packed && layout->order >= QCU_ORDER_EVEN_ODD && !layout->site_table,
               on_host = layout->memory == QCU_HOST_MEMORY || !QCU_SEPARATE_MEMORY;
    int axes[4];
    if (!qcu_resolve_order(context, layout->axis_order, axes, name, "axis_order") ||
        !QCU_REQUIRE(
            context, !layout->parity_stride || even_odd,
            "%s.parity_stride needs an even-odd order without a site_table or paired links", name))
        return false;
    for (int i = 0, stride = 1; i < 4; stride *= g->extent[axes[i++]])
        view->axis_stride[axes[i]] = stride;
    view->packed = packed;
    view->halve = packed || even_odd;
    view->dense = !layout->site_table && (packed || sites == QCU_ALL_SITES);
    view->positions = shape->uniform ? 1 : (int64_t)g->sites << !(packed || layout->parity_stride);
    *later = even_odd && !layout->parity_stride && !shape->uniform ? g->sites : 0;
    if (!layout->site_table || shape->uniform)
        return true;
    view->table = layout->site_table;
    *later = view->paired && layout->order == QCU_ORDER_EVEN_ODD ? -g->sites : 0;
    return QCU_REQUIRE(context,
                       on_host ? qcu_host_can_reach(view->table)
                               : qcu_kernels_can_reach(view->table),
                       "%s.site_table must be in the same memory as the array", name) &&
           (!on_host || qcu_scan_site_table(context, view, sites, -*later, name));
}

/* Fills in zero strides, and refuses strides under which two reals share an address. That of an
 * index without a choice is ignored. */
QCU_PRIVATE bool qcu_resolve_strides(qcu_context *context, const qcu_layout *layout,
                                     qcu_array_shape *shape, int64_t stride[QCU_ARRAY_INDICES],
                                     qcu_view *view, const char *name) {
    static const qcu_array_index site_fastest[QCU_ARRAY_INDICES] = {
        QCU_IMAGINARY_INDEX, QCU_SITE_INDEX, QCU_DIRECTION_INDEX, QCU_COLOUR_INDEX,
        QCU_BLOCK_ROW_INDEX, QCU_ROW_INDEX,  QCU_PARITY_INDEX};
    static const char *const members[QCU_ARRAY_INDICES] = {
        "imaginary", "colour", "block_row", "row", "direction", "site", "parity"};
    const int64_t real_bytes = view->single ? 4 : 8;
    int64_t *count = shape->extent, packed = real_bytes, filled = real_bytes;
    count[QCU_SITE_INDEX] = view->positions;
    count[QCU_PARITY_INDEX] = layout->parity_stride ? 2 : 1;
    view->bytes = real_bytes;
    view->access = view->single ? QCU_WHOLE_F32 : QCU_WHOLE_F64;
    for (int n = 0; n < QCU_ARRAY_INDICES; ++n) {
        const int i = layout->site_fastest ? (int)site_fastest[n] : n;
        const bool ignored = i == (int)shape->split ||
                             (count[i] == 1 && i != QCU_COLOUR_INDEX && i != QCU_SITE_INDEX);
        count[i] = ignored ? 1 : count[i];
        stride[i] = ignored || !stride[i] ? packed : stride[i];
        if (!QCU_REQUIRE(context,
                         stride[i] > 0 && stride[i] % real_bytes == 0 &&
                             (double)stride[i] * (double)count[i] < 1e18,
                         "%s.%s_stride is %lld, but must be a positive multiple of %d bytes", name,
                         members[i], (long long)stride[i], (int)real_bytes))
            return false;
        packed = stride[i] * count[i];
        filled *= count[i];
        view->bytes += stride[i] * (count[i] - 1);
        if (n == 0 ? count[i] == 1 || stride[i] != real_bytes
                   : stride[i] % (real_bytes << QCU_SIMT))
            view->access = QCU_BY_REALS;
    }
    view->dense = view->dense && view->bytes == filled;
    view->site_span = view->bytes - stride[QCU_SITE_INDEX] * (view->positions - 1);
    for (int i = 0; i < QCU_ARRAY_INDICES; ++i) {
        int64_t inside = real_bytes;
        for (int j = 0; j < QCU_ARRAY_INDICES; ++j)
            if (stride[j] < stride[i] || (stride[j] == stride[i] && j < i))
                inside += stride[j] * (count[j] - 1);
        if (!QCU_REQUIRE(context, count[i] == 1 || stride[i] >= inside,
                         "%s.%s_stride is %lld, so entries overlap; it must be at least %lld", name,
                         members[i], (long long)stride[i], (long long)inside))
            return false;
    }
    return true;
}

/* All of the view but its address. `name` is the layout's, for messages. */
QCU_PRIVATE bool qcu_resolve_view(qcu_context *context, const qcu_layout *layout,
                                  qcu_array_shape shape, qcu_view *view, const char *name) {
    int64_t stride[QCU_ARRAY_INDICES] = {layout->imaginary_stride, layout->colour_stride,
                                         layout->block_row_stride, layout->row_stride,
                                         layout->direction_stride, layout->site_stride,
                                         layout->parity_stride};
    int later = 0;
    memset(view, 0, sizeof *view);
    view->single = layout->precision == QCU_F32;
    view->components = (int)shape.extent[QCU_COLOUR_INDEX];
    view->split_colours = shape.split == QCU_COLOUR_INDEX;
    if (!QCU_REQUIRE(context, (unsigned)layout->precision <= QCU_F32,
                     "%s.precision must be f64 or f32", name) ||
        !QCU_REQUIRE(context,
                     (unsigned)layout->memory <= QCU_DEVICE_MEMORY &&
                         (unsigned)layout->order <= QCU_ORDER_ODD_EVEN &&
                         (unsigned)layout->link_format <= QCU_LINKS_FIRST_ROW &&
                         (unsigned)layout->clover_format <= QCU_CLOVER_UPPER &&
                         (unsigned)layout->dialect <= QCU_TMLQCD_DIALECT,
                     "%s.memory, order, link_format, clover_format or dialect is not one of its "
                     "enum's values",
                     name) ||
        !(shape.content < QCU_OF_PLANES ? qcu_resolve_spins : qcu_resolve_directions)(
            context, layout, &shape, view, name) ||
        !qcu_resolve_sites(context, layout, &shape, view, &later, name) ||
        !qcu_resolve_strides(context, layout, &shape, stride, view, name))
        return false;
    view->imaginary_stride = stride[QCU_IMAGINARY_INDEX];
    view->colour_stride = stride[QCU_COLOUR_INDEX];
    view->block_row_stride = stride[QCU_BLOCK_ROW_INDEX];
    view->row_stride = stride[QCU_ROW_INDEX];
    view->site_stride = stride[QCU_SITE_INDEX];
    view->pair_stride = view->rows * view->row_stride;
    view->parity_bytes[layout->order == QCU_ORDER_EVEN_ODD] =
        later * view->site_stride + layout->parity_stride;
    for (int i = 0; shape.content >= QCU_OF_PLANES && i < 4; ++i)
        view->direction_offset[view->axes[i]] = i * stride[QCU_DIRECTION_INDEX];
    return true;
}

/* Notes an address that the view will be used at. */
QCU_PRIVATE void qcu_view_at(qcu_view *view, const void *array) {
    view->base = (char *)array;
    if ((uintptr_t)array % ((view->single ? 4U : 8U) << QCU_SIMT))
        view->access = QCU_BY_REALS;
}

QCU_PRIVATE int qcu_array_count(const qcu_array_shape *shape) {
    return shape->split == QCU_ONE_ARRAY ? 1 : (int)shape->extent[shape->split];
}

/* The same for an address for each value of the shape's split index, or one. */
QCU_PRIVATE void qcu_view_at_each(qcu_view *view, const qcu_array_shape *shape,
                                  const void *const *arrays) {
    for (int i = qcu_array_count(shape) - 1; i >= 0; --i) {
        const int64_t offset = (int64_t)((intptr_t)arrays[i] - (intptr_t)arrays[0]);
        qcu_view_at(view, arrays[i]);
        if (shape->split == QCU_DIRECTION_INDEX)
            view->direction_offset[view->axes[i]] = offset;
        else if (i == 1)
            *(view->split_colours ? &view->colour_stride : &view->imaginary_stride) = offset;
    }
}

/* The whole view of arrays where they are. Local to a rank. */
QCU_PRIVATE bool qcu_view_arrays(qcu_context *context, const void *const *arrays,
                                 const qcu_layout *layout, qcu_array_shape shape, qcu_view *view,
                                 const char *name) {
    bool ok =
        QCU_REQUIRE_SET(context, arrays) && qcu_resolve_view(context, layout, shape, view, name);
    for (int i = 0; ok && i < qcu_array_count(&shape); ++i)
        ok = qcu_check_array(context, arrays[i], view->single ? 4 : 8, layout->memory, shape.name);
    if (ok)
        qcu_view_at_each(view, &shape, arrays);
    return ok;
}

#endif
