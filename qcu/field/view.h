/* A caller's array as kernels see it.
 *
 * Every kind of field describes its arrays by a qcu_array_shape: the extents of their indices, and
 * a site map for what is special about it (maps.h). With the caller's qcu_layout, which has the
 * strides and the order of sites, that resolves to a qcu_view. The address of a real is then
 *     qcu_view_site(view, x) + direction_offset[mu] + row row_stride + colour colour_stride,
 * plus imaginary_stride for an imaginary part. */
#ifndef QCU_FIELD_VIEW_H
#define QCU_FIELD_VIEW_H

#include "boundary.h"
#include "storage.h"

typedef struct qcu_view {
    char *base;
    const int *table;
    int64_t imaginary_stride, colour_stride, row_stride, site_stride;
    int64_t direction_offset[4], pair_stride, parity_bytes[2];
    int64_t block_row_gap;        /* bytes that a clover block's row has beyond its entries */
    int64_t positions, site_span; /* in the array; bytes from a site's first to its last real */
    int axis_stride[4], parity_offset[2];
    int halve, rows;
    int components; /* the extent of the colour index */
    int axes[4];    /* of the stored directions */
    bool single, mapped, phased, paired, dense;
    bool whole_numbers; /* each complex number is one aligned access */
    qcu_clover_format clover_format;
    double scale, clover_shift;
    qcu_complex_f64 map[4][4];
    bool permuted; /* the map has one entry in each row i, at ... */
    int row_of[4]; /* ... this column, and loads follow that order; otherwise i */
    qcu_phases phases[4];
} qcu_view;

/* The indices of an array, named after qcu_layout's strides. */
typedef enum qcu_array_index {
    QCU_IMAGINARY_INDEX,
    QCU_COLOUR_INDEX,
    QCU_ROW_INDEX,
    QCU_DIRECTION_INDEX,
    QCU_SITE_INDEX,
    QCU_PARITY_INDEX,
    QCU_BLOCK_ROW_INDEX,
    QCU_ARRAY_INDICES,
    QCU_ONE_ARRAY = QCU_ARRAY_INDICES
} qcu_array_index;

typedef struct qcu_array_shape qcu_array_shape;

/* Checks its members of the layout and notes them in the view. It may change the extents. */
typedef bool (*qcu_site_map)(qcu_context *context, const qcu_layout *layout, qcu_array_shape *shape,
                             qcu_view *view, const char *name);

struct qcu_array_shape {
    int64_t extent[QCU_ARRAY_INDICES]; /* those of sites and parities follow from the layout */
    qcu_array_index split; /* each value of this index has an array of its own; or QCU_ONE_ARRAY */
    qcu_sites sites;
    bool uniform; /* all sites share one position */
    qcu_site_map map;
};

/* One array of [direction][row][colour] at each site. For reals, set the imaginary extent to 1. */
QCU_PRIVATE qcu_array_shape qcu_complex_array(qcu_sites sites, int directions, int rows,
                                              int colours, qcu_site_map map) {
    const qcu_array_shape shape = {
        {2, colours, rows, directions, 1, 1, 1}, QCU_ONE_ARRAY, sites, false, map};
    return shape;
}

QCU_INLINE char *qcu_view_site(const qcu_view *view, const int x[4]) {
    int n = 0;
    QCU_FOR_UNROLLED (mu, 4)
        n += x[mu] * view->axis_stride[mu];
    const int position = view->table ? view->table[n] : n >> view->halve;
    return view->base + position * view->site_stride + view->parity_bytes[qcu_parity_of(x)];
}

QCU_INLINE double qcu_view_real(const qcu_view *view, const char *at) {
    return view->single ? *(const float *)at : *(const double *)at;
}

QCU_INLINE void qcu_view_set_real(const qcu_view *view, char *at, double value) {
    if (view->single)
        *(float *)at = (float)value;
    else
        *(double *)at = value;
}

/* A permutation of 0..3; all zero stands for the identity. */
QCU_PRIVATE bool qcu_resolve_order(qcu_context *context, const int given[4], int order[4],
                                   const char *name, const char *member) {
    const bool zero = !(given[0] | given[1] | given[2] | given[3]);
    int seen = 0;
    for (int i = 0; i < 4; ++i) {
        order[i] = zero ? i : given[i];
        seen |= order[i] >= 0 && order[i] < 4 ? 1 << order[i] : 0;
    }
    return QCU_REQUIRE(context, seen == 15,
                       "%s.%s is %d %d %d %d, which is no permutation of 0 1 2 3", name, member,
                       given[0], given[1], given[2], given[3]);
}

QCU_PRIVATE bool qcu_resolve_sites(qcu_context *context, const qcu_layout *layout, qcu_sites sites,
                                   qcu_view *view, const char *name) {
    const qcu_geometry *g = &context->geometry;
    int axes[4];
    if (!qcu_resolve_order(context, layout->axis_order, axes, name, "axis_order"))
        return false;
    for (int i = 0, stride = 1; i < 4; stride *= g->extent[axes[i++]])
        view->axis_stride[axes[i]] = stride;
    view->table = layout->site_table;
    const bool one_parity =
        view->paired || (sites != QCU_ALL_SITES && layout->order == QCU_ORDER_PACKED);
    view->halve = one_parity || layout->order >= QCU_ORDER_EVEN_ODD;
    view->positions = one_parity || layout->parity_stride ? g->sites : 2 * (int64_t)g->sites;
    if (view->table && view->paired && layout->order == QCU_ORDER_EVEN_ODD)
        view->parity_offset[1] = -g->sites;
    else if (!view->table && !one_parity && view->halve && !layout->parity_stride)
        view->parity_offset[layout->order == QCU_ORDER_EVEN_ODD] = g->sites;
    view->dense = !view->table && (one_parity || sites == QCU_ALL_SITES);
    return QCU_REQUIRE(
        context, !layout->parity_stride || (view->halve && !one_parity && !view->table),
        "%s.parity_stride needs an even-odd order without a site_table or paired links", name);
}

QCU_PRIVATE int qcu_parity_of_number(const qcu_view *view, int n) {
    int parity = 0;
    for (int mu = 0; mu < 4; ++mu)
        parity ^= n / view->axis_stride[mu] & 1;
    return parity;
}

/* Sets the array's length from the table, whose positions must be distinct. */
QCU_PRIVATE bool qcu_scan_site_table(qcu_context *context, qcu_view *view, qcu_sites sites,
                                     const char *name) {
    const qcu_geometry *g = &context->geometry;
    unsigned char *seen = NULL;
    bool ok = true;
    view->positions = 0;
    for (int round = 0; ok && round < 2; ++round) {
        if (round == 1)
            ok = (seen = (unsigned char *)qcu_host_allocate(
                      &context->comm.error, (size_t)view->positions / 8 + 1, 1)) != NULL;
        for (int n = 0, parity = 0; ok && n < 2 * g->sites; ++n) {
            parity = n % 2 ? parity ^ 1 : qcu_parity_of_number(view, n);
            if (sites == (parity ? QCU_EVEN_SITES : QCU_ODD_SITES))
                continue;
            const int64_t position = (int64_t)view->table[n] + view->parity_offset[parity];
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

/* Fills in zero strides, and refuses strides under which two reals share an address. */
QCU_PRIVATE bool qcu_resolve_strides(qcu_context *context, int64_t stride[QCU_ARRAY_INDICES],
                                     const int64_t count[QCU_ARRAY_INDICES], bool site_fastest,
                                     qcu_view *view, const char *name) {
    const int64_t real_bytes = view->single ? 4 : 8;
    static const qcu_array_index orders[2][QCU_ARRAY_INDICES] = {
        {QCU_IMAGINARY_INDEX, QCU_COLOUR_INDEX, QCU_BLOCK_ROW_INDEX, QCU_ROW_INDEX,
         QCU_DIRECTION_INDEX, QCU_SITE_INDEX, QCU_PARITY_INDEX},
        {QCU_IMAGINARY_INDEX, QCU_SITE_INDEX, QCU_DIRECTION_INDEX, QCU_COLOUR_INDEX,
         QCU_BLOCK_ROW_INDEX, QCU_ROW_INDEX, QCU_PARITY_INDEX}};
    static const char *const members[] = {"imaginary", "colour", "row",      "direction",
                                          "site",      "parity", "block_row"};
    for (int n = 0, inner = 0; n < QCU_ARRAY_INDICES; ++n) {
        const int i = orders[site_fastest][n];
        if (!QCU_REQUIRE(context,
                         stride[i] >= 0 && stride[i] % real_bytes == 0 &&
                             (double)stride[i] * (double)count[i] < 1e18,
                         "%s.%s_stride is %lld, but must be a positive multiple of %d bytes", name,
                         members[i], (long long)stride[i], (int)real_bytes))
            return false;
        if (!stride[i])
            stride[i] = n == 0 ? real_bytes : stride[inner] * count[inner];
        inner = i;
    }
    int64_t span = real_bytes, reals = 1;
    view->whole_numbers = stride[QCU_IMAGINARY_INDEX] == real_bytes;
    for (int done = 0, left = QCU_ARRAY_INDICES; left > 0; --left) {
        int next = -1;
        for (int i = 0; i < QCU_ARRAY_INDICES; ++i)
            if (!(done >> i & 1) && (next < 0 || stride[i] < stride[next]))
                next = i;
        done |= 1 << next;
        if (!QCU_REQUIRE(context, count[next] == 1 || stride[next] >= span,
                         "%s.%s_stride is %lld, so entries overlap; it must be at least %lld", name,
                         members[next], (long long)stride[next], (long long)span))
            return false;
        span += stride[next] * (count[next] - 1);
        reals *= count[next];
        view->whole_numbers &= next == QCU_IMAGINARY_INDEX || stride[next] % (2 * real_bytes) == 0;
    }
    view->dense = view->dense && span == reals * real_bytes;
    view->site_span = span - stride[QCU_SITE_INDEX] * (count[QCU_SITE_INDEX] - 1);
    return true;
}

QCU_PRIVATE bool qcu_check_layout_enums(qcu_context *context, const qcu_layout *layout,
                                        const char *name) {
    return QCU_REQUIRE(context, (unsigned)layout->precision <= QCU_F32,
                       "%s.precision must be f64 or f32", name) &&
           QCU_REQUIRE(context,
                       (unsigned)layout->memory <= QCU_DEVICE_MEMORY &&
                           (unsigned)layout->order <= QCU_ORDER_ODD_EVEN &&
                           (unsigned)layout->link_format <= QCU_LINKS_FIRST_ROW &&
                           (unsigned)layout->clover_format <= QCU_CLOVER_UPPER &&
                           (unsigned)layout->dialect <= QCU_TMLQCD_DIALECT,
                       "%s.memory, order, link_format, clover_format or dialect is not one of its "
                       "enum's values",
                       name);
}

/* The strides of an array whose sites are resolved. One for an index without a choice is ignored.
 */
QCU_PRIVATE bool qcu_resolve_indices(qcu_context *context, const qcu_layout *layout,
                                     qcu_array_shape shape, qcu_view *view, const char *name) {
    int64_t *count = shape.extent,
            stride[QCU_ARRAY_INDICES] = {layout->imaginary_stride, layout->colour_stride,
                                         layout->row_stride,       layout->direction_stride,
                                         layout->site_stride,      layout->parity_stride,
                                         layout->block_row_stride};
    view->components = (int)count[QCU_COLOUR_INDEX];
    count[QCU_SITE_INDEX] = view->positions;
    count[QCU_PARITY_INDEX] = layout->parity_stride ? 2 : 1;
    for (int i = 0; i < QCU_ARRAY_INDICES; ++i)
        if (i == (int)shape.split ||
            (count[i] == 1 && i != QCU_COLOUR_INDEX && i != QCU_SITE_INDEX)) {
            count[i] = 1;
            stride[i] = 0;
        }
    if (!qcu_resolve_strides(context, stride, count, layout->site_fastest, view, name))
        return false;
    view->imaginary_stride = stride[QCU_IMAGINARY_INDEX];
    view->colour_stride = stride[QCU_COLOUR_INDEX];
    view->row_stride = stride[QCU_ROW_INDEX];
    view->pair_stride = view->rows * view->row_stride;
    view->site_stride = stride[QCU_SITE_INDEX];
    view->block_row_gap =
        stride[QCU_BLOCK_ROW_INDEX] - count[QCU_COLOUR_INDEX] * view->colour_stride;
    view->block_row_gap *= count[QCU_BLOCK_ROW_INDEX] > 1;
    for (int i = 0; i < 4; ++i)
        view->direction_offset[view->axes[i]] = i * stride[QCU_DIRECTION_INDEX];
    for (int parity = 0; parity < 2; ++parity)
        view->parity_bytes[parity] =
            view->parity_offset[parity] * view->site_stride +
            (parity == (layout->order == QCU_ORDER_EVEN_ODD) ? layout->parity_stride : 0);
    return true;
}

/* All of the view but its address. `name` is the layout's, for messages. */
QCU_PRIVATE bool qcu_resolve_view(qcu_context *context, const qcu_layout *layout,
                                  qcu_array_shape shape, qcu_view *view, const char *name) {
    memset(view, 0, sizeof *view);
    for (int i = 0; i < 4; ++i)
        view->row_of[i] = view->axes[i] = i;
    view->single = layout->precision == QCU_F32;
    if (!qcu_check_layout_enums(context, layout, name) ||
        !shape.map(context, layout, &shape, view, name) ||
        !qcu_resolve_sites(context, layout, shape.sites, view, name))
        return false;
    if (shape.uniform) {
        view->table = NULL;
        view->positions = 1;
        view->parity_offset[0] = 0;
    }
    if (view->table) {
        const bool on_host = layout->memory == QCU_HOST_MEMORY || !QCU_SEPARATE_MEMORY;
        if (!QCU_REQUIRE(context,
                         on_host ? qcu_host_can_reach(view->table)
                                 : qcu_kernels_can_reach(view->table),
                         "%s.site_table must be in the same memory as the array", name) ||
            (on_host &&
             !qcu_scan_site_table(context, view, view->paired ? QCU_ODD_SITES : shape.sites, name)))
            return false;
    }
    return qcu_resolve_indices(context, layout, shape, view, name);
}

/* Notes an address that the view will be used at. */
QCU_PRIVATE void qcu_view_at(qcu_view *view, const void *array) {
    view->base = (char *)array;
    view->whole_numbers &= (uintptr_t)array % (view->single ? 8 : 16) == 0;
}

QCU_PRIVATE size_t qcu_view_bytes(const qcu_view *view) {
    return (size_t)((view->positions - 1) * view->site_stride + view->site_span);
}

QCU_PRIVATE bool qcu_check_array(qcu_context *context, const void *array, size_t alignment,
                                 qcu_memory memory, const char *name) {
    return QCU_REQUIRE(context, array != NULL, "%s is NULL", name) &&
           QCU_REQUIRE(context, (uintptr_t)array % alignment == 0, "%s is not aligned to %d bytes",
                       name, (int)alignment) &&
           (memory == QCU_HOST_MEMORY
                ? QCU_REQUIRE(context, qcu_host_can_reach(array),
                              "%s is in device memory, but the layout says host memory", name)
                : qcu_check_reach(&context->device, array, name));
}

#endif
