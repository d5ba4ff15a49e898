/* A caller's layout, checked and resolved for kernels. */
#ifndef QCU_FIELD_VIEW_H
#define QCU_FIELD_VIEW_H

#include "boundary.h"
#include "storage.h"

/* What an array holds. Links come in one array, one per direction, or one per number of SU(2). A
 * complex tensor comes in one, or as its real and imaginary parts. */
typedef enum qcu_content {
    QCU_SPINORS,
    QCU_GORKOV_SPINORS,
    QCU_CLOVER_BLOCKS,
    QCU_TENSOR_NUMBERS,
    QCU_TENSOR_REALS,
    QCU_TENSOR_PARTS,
    QCU_ALGEBRA_REALS,
    QCU_PLANE_MATRICES,
    QCU_LINKS,
    QCU_LINK_DIRECTIONS,
    QCU_LINK_NUMBERS
} qcu_content;

QCU_PRIVATE qcu_content qcu_spinor_content(int halves) {
    return halves == 2 ? QCU_GORKOV_SPINORS : QCU_SPINORS;
}

typedef struct qcu_view {
    char *base;
    const int *table;
    int64_t imaginary_stride, colour_stride, row_stride, site_stride;
    int64_t direction_offset[4], pair_stride, parity_bytes[2];
    int64_t block_row_gap;        /* bytes that a clover block's row has beyond its entries */
    int64_t positions, site_span; /* in the array; bytes from a site's first to its last real */
    int axis_stride[4], parity_offset[2];
    int halve, rows;
    bool uniform;   /* all sites share one position; set before the layout is resolved, like ... */
    int components; /* ... the reals of an algebra, or the entries of a tensor */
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

QCU_INLINE char *qcu_view_site(const qcu_view *view, const int x[4]) {
    int n = 0;
    QCU_FOR_UNROLLED (mu, 4)
        n += x[mu] * view->axis_stride[mu];
    const int position = view->table ? view->table[n] : n >> view->halve;
    return view->base + position * view->site_stride + view->parity_bytes[qcu_parity_of(x)];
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
    for (int pass = 0; ok && pass < 2; ++pass) {
        if (pass == 1)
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

enum { QCU_STRIDES = 7 };

/* Fills in zero strides, and refuses strides under which two reals share an address. */
QCU_PRIVATE bool qcu_resolve_strides(qcu_context *context, int64_t stride[QCU_STRIDES],
                                     const int64_t count[QCU_STRIDES], bool site_fastest,
                                     qcu_view *view, const char *name) {
    const int64_t real_bytes = view->single ? 4 : 8;
    const int orders[2][QCU_STRIDES] = {{0, 1, 6, 2, 3, 4, 5}, {0, 4, 3, 1, 6, 2, 5}};
    static const char *const members[] = {"imaginary", "colour", "row",      "direction",
                                          "site",      "parity", "block_row"};
    for (int n = 0, inner = 0; n < QCU_STRIDES; ++n) {
        const int i = orders[site_fastest][n];
        if (!QCU_REQUIRE(context,
                         stride[i] >= 0 && stride[i] % real_bytes == 0 &&
                             (double)stride[i] * (double)count[i] < 1e18,
                         "%s.%s_stride is %lld, but must be a positive multiple of %d bytes", name,
                         members[i], (long long)stride[i], (int)real_bytes))
            return false;
        if (!stride[i])
            stride[i] = i == 0 ? real_bytes : stride[inner] * count[inner];
        inner = i;
    }
    int64_t span = real_bytes, reals = 1;
    view->whole_numbers = stride[0] == real_bytes;
    for (int done = 0, left = QCU_STRIDES; left > 0; --left) {
        int next = -1;
        for (int i = 0; i < QCU_STRIDES; ++i)
            if (!(done >> i & 1) && (next < 0 || stride[i] < stride[next]))
                next = i;
        done |= 1 << next;
        if (!QCU_REQUIRE(context, count[next] == 1 || stride[next] >= span,
                         "%s.%s_stride is %lld, so entries overlap; it must be at least %lld", name,
                         members[next], (long long)stride[next], (long long)span))
            return false;
        span += stride[next] * (count[next] - 1);
        reals *= count[next];
        view->whole_numbers &= next == 0 || stride[next] % (2 * real_bytes) == 0;
    }
    view->dense = view->dense && span == reals * real_bytes;
    view->site_span = span - stride[4] * (count[4] - 1);
    return true;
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

QCU_PRIVATE bool qcu_resolve_spin_map(qcu_context *context, const qcu_layout *layout,
                                      qcu_content content, qcu_view *view, const char *name) {
    double defect = 0;
    bool keeps = false, swaps = false;
    int entries = 0, columns[4] = {0};
    view->mapped = qcu_spin_map_of(layout, view->map);
    for (int i = 0; i < 4; ++i)
        for (int j = 0; j < 4; ++j) {
            qcu_complex_f64 product = {i == j ? -1.0 : 0.0, 0};
            for (int k = 0; k < 4; ++k)
                product = qcu_cmul_add_f64(view->map[i][k], qcu_conj_f64(view->map[j][k]), product);
            defect += qcu_cnorm_f64(product);
            if (qcu_cnorm_f64(view->map[i][j]) != 0) {
                *(i / 2 == j / 2 ? &keeps : &swaps) = true;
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
           QCU_REQUIRE(context, content != QCU_CLOVER_BLOCKS || !(keeps && swaps),
                       "%s.spin_map mixes chiralities, so the clover term has no two blocks",
                       name) &&
           QCU_CHECK(context, isfinite(view->scale) && isfinite(view->clover_shift),
                     QCU_ERROR_NOT_FINITE, "%s.scale or clover_shift is not finite", name);
}

QCU_PRIVATE bool qcu_resolve_directions(qcu_context *context, const qcu_layout *layout,
                                        int64_t direction_stride, qcu_view *view,
                                        const char *name) {
    const int *axes = view->axes;
    if (!qcu_resolve_order(context, layout->direction_order, view->axes, name, "direction_order") ||
        !qcu_check_boundaries(context, layout->stored_boundary, "stored_boundary"))
        return false;
    for (int mu = 0; mu < 4; ++mu) {
        const qcu_boundary *stored = &layout->stored_boundary[mu];
        if (!QCU_REQUIRE(context, stored->kind != QCU_BOUNDARY_OPEN,
                         "%s.stored_boundary[%d] is open, which cannot be undone; leave it out",
                         name, mu))
            return false;
        view->direction_offset[axes[mu]] = mu * direction_stride;
        view->phases[mu] = qcu_phases_of(stored, context->geometry.global[mu], false);
        view->phased = view->phased || stored->kind > QCU_BOUNDARY_PERIODIC;
    }
    return true;
}

/* The lengths of the indices whose strides qcu_resolve_strides takes. */
QCU_PRIVATE void qcu_count_indices(int64_t colours, const qcu_layout *layout, qcu_content content,
                                   const qcu_view *view, int64_t count[QCU_STRIDES]) {
    const bool tensor = content >= QCU_TENSOR_NUMBERS && content <= QCU_TENSOR_PARTS,
               clover = content == QCU_CLOVER_BLOCKS,
               matrices = clover && layout->clover_format == QCU_CLOVER_MATRICES;
    count[0] = content >= QCU_TENSOR_REALS && content <= QCU_ALGEBRA_REALS ? 1 : 2;
    count[1] = tensor || content == QCU_ALGEBRA_REALS ? view->components
               : content == QCU_LINK_NUMBERS          ? 1
               : matrices                             ? 2 * colours
               : clover                               ? 2 * colours * colours
                                                      : colours;
    count[2] = tensor                          ? 1
               : clover                        ? 2
               : content == QCU_PLANE_MATRICES ? colours
               : content >= QCU_ALGEBRA_REALS  ? (1 + view->paired) * view->rows
               : content == QCU_GORKOV_SPINORS ? 8
                                               : 4;
    count[3] = content == QCU_PLANE_MATRICES                                    ? (int)QCU_PLANES
               : content >= QCU_ALGEBRA_REALS && content != QCU_LINK_DIRECTIONS ? 4
                                                                                : 1;
    count[4] = view->positions;
    count[5] = layout->parity_stride ? 2 : 1;
    count[6] = matrices ? 2 * colours : 1;
}

/* Everything but the base address. For QCU_LINK_DIRECTIONS, direction_offset numbers the arrays. */
QCU_PRIVATE bool qcu_resolve_layout(qcu_context *context, const qcu_layout *layout,
                                    qcu_content content, qcu_sites sites, qcu_view *view,
                                    const char *name) {
    const bool links = content >= QCU_LINKS, by_direction = content >= QCU_ALGEBRA_REALS,
               directions = by_direction && content != QCU_LINK_DIRECTIONS;
    const int components = view->components;
    const bool uniform = view->uniform;
    const int64_t colours = context->colours;
    memset(view, 0, sizeof *view);
    for (int i = 0; i < 4; ++i)
        view->row_of[i] = i;
    view->components = components;
    view->single = layout->precision == QCU_F32;
    view->paired =
        (links || content == QCU_ALGEBRA_REALS) && layout->link_format == QCU_LINKS_PAIRED;
    view->rows = layout->link_format == QCU_LINKS_FIRST_ROW || content == QCU_LINK_NUMBERS ||
                         content == QCU_ALGEBRA_REALS
                     ? 1
                 : layout->link_format == QCU_LINKS_TWO_ROWS ? 2
                                                             : context->colours;
    view->clover_format = layout->clover_format;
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
        !QCU_REQUIRE(context, !links || view->rows >= colours - 1,
                     "%s gives links by their first row, which needs two colours", name) ||
        !qcu_resolve_sites(context, layout, sites, view, name))
        return false;
    if (uniform) {
        view->table = NULL;
        view->positions = 1;
        view->parity_offset[0] = 0;
    }
    if (view->table) {
        const bool on_host = layout->memory == QCU_HOST_MEMORY || !QCU_ON_CUDA;
        if (!QCU_REQUIRE(context,
                         on_host ? qcu_host_can_reach(view->table)
                                 : qcu_kernels_can_reach(view->table),
                         "%s.site_table must be in the same memory as the array", name) ||
            (on_host &&
             !qcu_scan_site_table(context, view, view->paired ? QCU_ODD_SITES : sites, name)))
            return false;
    }
    int64_t count[QCU_STRIDES];
    qcu_count_indices(colours, layout, content, view, count);
    int64_t stride[QCU_STRIDES] = {count[0] > 1 ? layout->imaginary_stride : 0,
                                   content == QCU_LINK_NUMBERS ? 0 : layout->colour_stride,
                                   count[2] > 1 ? layout->row_stride : 0,
                                   directions ? layout->direction_stride : 0,
                                   layout->site_stride,
                                   layout->parity_stride,
                                   count[6] > 1 ? layout->block_row_stride : 0};
    if (!qcu_resolve_strides(context, stride, count, layout->site_fastest, view, name))
        return false;
    view->imaginary_stride = stride[0];
    view->colour_stride = stride[1];
    view->row_stride = stride[2];
    view->pair_stride = view->rows * stride[2];
    view->site_stride = stride[4];
    view->block_row_gap = count[6] > 1 ? stride[6] - count[1] * stride[1] : 0;
    for (int parity = 0; parity < 2; ++parity)
        view->parity_bytes[parity] =
            view->parity_offset[parity] * stride[4] +
            (parity == (layout->order == QCU_ORDER_EVEN_ODD) ? layout->parity_stride : 0);
    return by_direction
               ? qcu_resolve_directions(context, layout, directions ? stride[3] : 1, view, name)
               : qcu_resolve_spin_map(context, layout, content, view, name);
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

#define QCU_COLOUR_TEMPLATE "../field/view.inc.h"
#include "../core/each_storage.h"

#endif
