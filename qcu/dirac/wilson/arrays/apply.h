/* The Wilson hop H and operator M in place on a caller's arrays, in any layout, a site at a time.
 * Nothing else in the library uses this folder.
 *
 * The arrays hold no ghosts. Of the two sites of a hop, the one that holds the link multiplies by
 * it, so that a halo is still a projected spinor, and its bits do not depend on the grid. */
#ifndef QCU_DIRAC_WILSON_ARRAYS_APPLY_H
#define QCU_DIRAC_WILSON_ARRAYS_APPLY_H

#include "../clover_import.h"
#include "../forms.h"

/* su2hmc's two arrays for the first rows of a site's matrices. */
typedef struct qcu_array_pair {
    char *base[2];
    int64_t stride; /* bytes from one matrix of a site to the next */
} qcu_array_pair;

typedef struct qcu_array_arguments {
    qcu_geometry geometry;
    qcu_tile_order order;
    qcu_view out, in, links, clover;
    qcu_array_pair link_pair, field_pair; /* in place of links and clover, if `native` */
    const void *factors[2][QCU_HOPS];     /* by copy; complex numbers by coordinate */
    qcu_faces faces;                      /* a part is a copy */
    qcu_couplings couplings;
    double direction;
    qcu_storage precision;
    int parity, copies;
    bool native, phases, with_diagonal, with_clover, boundary;
} qcu_array_arguments;

typedef struct qcu_field_strength_arguments {
    qcu_geometry geometry;
    qcu_links links;
    qcu_array_pair pair;
} qcu_field_strength_arguments;

/* An item's site. The CPU goes in lexicographic order, as a caller's array most likely does. */
QCU_INLINE void qcu_array_coordinates(const qcu_array_arguments *a, int parity, int item,
                                      int x[4]) {
    const qcu_box lattice = qcu_slice_box(&a->geometry, -1, 0);
    if (QCU_SIMT)
        qcu_ordered_site(&a->geometry, &a->order, parity, item, x);
    else
        qcu_box_coordinates(&lattice, parity, item, x);
}

/* Whether the site that a hop comes from holds its link. */
QCU_INLINE bool qcu_source_holds_link(const qcu_array_arguments *a, int hop, bool native) {
    return !native && a->links.paired ? a->parity == 0 : hop % 2;
}

/* Whether a hop's link starts one step behind the site that holds it, as paired links can. */
QCU_INLINE bool qcu_link_is_behind(const qcu_array_arguments *a, int hop) {
    return (bool)(hop % 2) != qcu_source_holds_link(a, hop, false);
}

#define QCU_ONLY_FLOATS
#define QCU_COLOUR_TEMPLATE "../dirac/wilson/arrays/stencil.inc.h"
#include "../../../core/each_storage.h"

/* What a typed call was given. */
typedef struct qcu_array_call {
    const qcu_dirac_params *params;
    const qcu_array_layouts *layouts;
    qcu_storage precision;
    qcu_mode mode;
    qcu_sites sites;
    bool with_diagonal;
    void *out;
    const void *in, *links, *clover;
} qcu_array_call;

QCU_PRIVATE bool qcu_view_in_place(qcu_context *context, const qcu_array_call *call,
                                   qcu_layout layout, const char *member, qcu_array_shape shape,
                                   const void *array, const char *name, qcu_view *view) {
    if (!QCU_CHECK(context, !layout.precision || layout.precision == call->precision,
                   QCU_ERROR_MISMATCH, "%s.precision differs from the call's", member))
        return false;
    layout.precision = call->precision;
    layout.memory = QCU_DEVICE_MEMORY;
    if (!qcu_resolve_view(context, &layout, shape, view, member) ||
        !qcu_check_array(context, array, (size_t)qcu_storage_bytes(call->precision),
                         QCU_DEVICE_MEMORY, name))
        return false;
    qcu_view_at(view, array);
    return true;
}

/* Two fields in one array of structs interleave without sharing a real. */
QCU_PRIVATE bool qcu_views_collide(const qcu_view *a, const qcu_view *b) {
    if (!b->base || !qcu_overlap(a->base, qcu_view_bytes(a), b->base, qcu_view_bytes(b)))
        return false;
    const int64_t shift =
        (((intptr_t)b->base - (intptr_t)a->base) % a->site_stride + a->site_stride) %
        a->site_stride;
    return a->site_stride != b->site_stride || shift < a->site_span ||
           shift + b->site_span > a->site_stride;
}

/* Everything that does not depend on the arrays. */
QCU_PRIVATE bool qcu_start_array_call(qcu_context *context, const qcu_array_call *call, int copies,
                                      qcu_array_arguments *a) {
    a->geometry = context->geometry;
    a->couplings = qcu_couplings_of(call->params, copies);
    a->direction = call->mode == QCU_ADJOINT ? -1 : 1;
    a->precision = call->precision;
    a->copies = copies;
    a->phases = qcu_has_phases(call->params);
    a->with_diagonal = call->with_diagonal;
    return qcu_check_storage(context, call->precision, "the call's precision") &&
           qcu_check_sites(context, call->sites) &&
           QCU_REQUIRE(context, call->mode == QCU_PLAIN || call->mode == QCU_ADJOINT,
                       "mode must be QCU_PLAIN or QCU_ADJOINT") &&
           qcu_require_same(context, call->mode, "mode");
}

QCU_PRIVATE bool qcu_resolve_array_call(qcu_context *context, const qcu_array_call *call,
                                        qcu_array_arguments *a) {
    static const qcu_array_layouts plain = QCU_ZEROED;
    const qcu_array_layouts *layouts = call->layouts ? call->layouts : &plain;
    a->with_clover = call->clover != NULL;
    a->order = qcu_tile_order_of(&context->geometry,
                                 2 * qcu_site_bytes(call->precision, 8 * context->colours));
    if (!qcu_start_array_call(context, call, 1, a) ||
        !QCU_REQUIRE(
            context,
            !call->with_diagonal || call->clover ||
                (a->couplings.csw[0] == 0 && a->couplings.csw[1] == 0),
            "csw is set, but clover is NULL; qcu_dirac_export_clover fills such an array") ||
        !qcu_view_in_place(context, call, layouts->spinors, "layouts.spinors",
                           qcu_spinor_array(context, call->sites, 1), call->out, "out", &a->out) ||
        !qcu_view_in_place(context, call, layouts->spinors, "layouts.spinors",
                           qcu_spinor_array(context, qcu_opposite_sites(call->sites), 1), call->in,
                           "in", &a->in) ||
        !qcu_view_in_place(context, call, layouts->links, "layouts.links",
                           qcu_link_array(context, QCU_ONE_ARRAY), call->links, "links",
                           &a->links) ||
        (call->clover && !qcu_view_in_place(context, call, layouts->clover, "layouts.clover",
                                            qcu_clover_array(context, QCU_ALL_SITES), call->clover,
                                            "clover", &a->clover)))
        return false;
    const bool other_parity = call->sites != QCU_ALL_SITES && call->out == call->in &&
                              layouts->spinors.order != QCU_ORDER_PACKED;
    return QCU_REQUIRE(context, other_parity || !qcu_views_collide(&a->out, &a->in),
                       "out and in overlap") &&
           QCU_REQUIRE(context,
                       !qcu_views_collide(&a->out, &a->links) &&
                           !qcu_views_collide(&a->out, &a->clover),
                       "out overlaps links or clover");
}

QCU_PRIVATE bool qcu_upload_array_factors(qcu_context *context, const qcu_array_call *call,
                                          qcu_array_arguments *a, qcu_allocation *memory) {
    qcu_factor_table table = QCU_ZEROED;
    table.rows = QCU_ROW_PER_SITE;
    table.storage = call->precision;
    table.mirrored = call->mode == QCU_ADJOINT;
    table.one_set = a->copies == 1;
    if (!qcu_upload_factor_table(context, call->params, table, memory))
        return false;
    for (int set = 0; set < 2; ++set)
        qcu_locate_factors(context, table.rows, table.storage, memory->data, set, a->factors[set]);
    return true;
}

QCU_PRIVATE void qcu_count_array_dslash(qcu_context *context, const qcu_array_arguments *a) {
    qcu_count_dslash(context, a->precision, a->copies,
                     a->native ? 4 : 2 * a->links.rows * context->colours, 2 + a->with_diagonal,
                     a->with_clover);
}

QCU_PRIVATE void qcu_pack_arrays(qcu_context *context, void *self) {
    const qcu_array_arguments *a = (const qcu_array_arguments *)self;
    qcu_launch(&context->device, QCU_PICK_FLOAT(array_pack_halo, context->colours, a->precision), a,
               a->faces.first[QCU_HOPS], QCU_HEAVY_ITEMS);
}

/* The interior and then, called again, the boundary. */
QCU_PRIVATE void qcu_launch_on_arrays(qcu_context *context, void *self) {
    qcu_array_arguments *a = (qcu_array_arguments *)self;
    qcu_launch(&context->device, QCU_PICK_FLOAT(array_stencil, context->colours, a->precision), a,
               a->geometry.sites, QCU_HEAVY_ITEMS);
    a->boundary = true;
}

QCU_PRIVATE void qcu_run_on_arrays(qcu_context *context, qcu_array_arguments *a) {
    qcu_halo_plan plan =
        qcu_plan_faces(&a->geometry, QCU_EVERY_HOP,
                       qcu_site_bytes(a->precision, 4 * context->colours), a->copies, &a->faces);
    plan.pack = qcu_pack_arrays;
    plan.interior = plan.boundary = qcu_launch_on_arrays;
    plan.self = a;
    a->boundary = false;
    qcu_halo_run(context, &plan);
}

/* Collective: the end of every typed call, whose arrays were resolved into `a` if `ok`. Without
 * halos or phases, su2hmc's arrays take both parities in one unrolled kernel. */
QCU_PRIVATE void qcu_run_array_call(qcu_context *context, const qcu_array_call *call,
                                    qcu_array_arguments *a, bool ok) {
    qcu_allocation factors = QCU_ZEROED;
    if (qcu_all_ok(context, ok && qcu_upload_array_factors(context, call, a, &factors))) {
        const bool unrolled = a->native && !a->geometry.split && !a->phases;
        qcu_batch batch = qcu_plain_batch(1);
        batch.pairing = QCU_PAIR_BLOCKS;
        if (unrolled)
            qcu_launch_batch(&context->device, QCU_PICK_SU2_FLOAT(native_stencil, a->precision), a,
                             2 * (int64_t)a->geometry.sites, batch);
        QCU_FOR_PARITIES (parity, call->sites) {
            a->parity = parity;
            if (!unrolled)
                qcu_run_on_arrays(context, a);
            qcu_count_array_dslash(context, a);
        }
    }
    qcu_pool_give_back(&context->pool, &factors);
}

QCU_PRIVATE qcu_status qcu_apply_to_arrays(qcu_context *context, const char *name,
                                           const qcu_array_call *call) {
    qcu_array_arguments a = QCU_ZEROED;
    if (qcu_enter(context, name))
        qcu_run_array_call(context, call, &a,
                           qcu_check_dirac_members(context, call->params, !call->with_diagonal) &&
                               qcu_resolve_array_call(context, call, &a) &&
                               qcu_require_same(context, a.links.paired, "link_format") &&
                               qcu_require_same(context, a.with_clover, "whether clover is NULL"));
    return qcu_leave(context);
}

#define QCU_TEMPLATE "../dirac/wilson/arrays/calls.inc.h"
#include "../../../core/each_precision.h"

#endif
