/* The Wilson hop H and operator M in place on a caller's arrays, in any layout, a site at a time.
 * Nothing else in the library uses this folder.
 *
 * The arrays hold no ghosts. Of the two sites of a hop, the one that holds the link multiplies by
 * it, so that a halo is still a projected spinor, and its bits do not depend on the grid.
 *
 * The gamma matrices of most host codes are qcu's, but for their signs and order. The kernels then
 * keep the arrays' basis; only for others do they map each spinor that they read. */
#ifndef QCU_DIRAC_WILSON_ARRAYS_APPLY_H
#define QCU_DIRAC_WILSON_ARRAYS_APPLY_H

#include "../clover_import.h"
#include "../forms.h"

typedef struct qcu_array_arguments {
    qcu_storage precision;
    qcu_sites sites;
    int copies, parity;
    bool with_diagonal, keeps_basis, phases, boundary;
    int axis[4];             /* the backward hop along axis[nu] has ... */
    float sign[4];           /* ... 1 + sign[nu] gamma_nu in the kernel's basis */
    qcu_couplings couplings; /* with the twist's sign for that basis and the mode */
    qcu_geometry geometry;
    qcu_tile_order order;
    qcu_view out, in, links, clover;  /* the last has F in su2hmc's calls, and may have no base */
    const void *factors[2][QCU_HOPS]; /* by copy; complex numbers by coordinate, or NULL for 1 */
    qcu_faces faces;                  /* a part is a copy */
} qcu_array_arguments;

/* The local site of this parity that lies `steps` along mu from x. */
typedef struct qcu_array_site {
    int x[4], parity, mu, steps;
} qcu_array_site;

/* The CPU goes in lexicographic order, as a caller's array most likely does. */
QCU_INLINE qcu_array_site qcu_array_item(const qcu_array_arguments *a, int item) {
    const qcu_box lattice = qcu_slice_box(&a->geometry, -1, 0);
    qcu_array_site site = {{0, 0, 0, 0}, a->parity, 0, 0};
    if (QCU_SIMT)
        qcu_ordered_site(&a->geometry, &a->order, a->parity, item, site.x);
    else
        qcu_box_coordinates(&lattice, a->parity, item, site.x);
    return site;
}

/* qcu_view_site, in a form in which all hops share the work on x. */
QCU_INLINE char *qcu_array_place(const qcu_view *view, qcu_array_site y, bool regular) {
    const int n = qcu_lexicographic_in(view, y.x) + y.steps * view->axis_stride[y.mu];
    return view->base + view->parity_bytes[y.parity] +
           (regular ? (unsigned)(n >> view->halve) * (unsigned)view->site_stride
                    : qcu_view_offset(view, n));
}

/* Whether the site that a hop comes from holds its link. */
QCU_INLINE bool qcu_source_holds_link(const qcu_array_arguments *a, bool backward, bool regular) {
    return !regular && a->links.paired ? a->parity == 0 : backward;
}

#define QCU_ONLY_FLOATS
#define QCU_COLOUR_TEMPLATE "../dirac/wilson/arrays/stencil.inc.h"
#include "../../../core/each_storage.h"

/* In place on one array, or on a pair with a colour each. */
QCU_PRIVATE bool qcu_view_in_place(qcu_context *context, qcu_storage precision, qcu_layout layout,
                                   const char *member, qcu_array_shape shape, const char *name,
                                   const void *first, const void *second, qcu_view *view) {
    const void *const arrays[] = {first, second};
    const bool agrees = !layout.precision || layout.precision == precision;
    layout.precision = precision;
    layout.memory = QCU_DEVICE_MEMORY;
    shape.name = name;
    return QCU_MATCH(context, agrees, "%s.precision differs from the call's", member) &&
           qcu_view_arrays(context, arrays, &layout, shape, view, member);
}

/* Two fields in one array of structs interleave without sharing a real. */
QCU_PRIVATE bool qcu_views_collide(const qcu_view *a, const qcu_view *b) {
    bool found = false;
    for (int i = 0; b->base && i <= (int)a->split_colours; ++i)
        for (int j = 0; j <= (int)b->split_colours; ++j) {
            const int64_t gap = (intptr_t)b->base - (intptr_t)a->base + j * b->colour_stride -
                                i * a->colour_stride,
                          shift = (gap % a->site_stride + a->site_stride) % a->site_stride;
            found = found || (gap < a->bytes && -gap < b->bytes &&
                              (a->site_stride != b->site_stride || shift < a->site_span ||
                               shift + b->site_span > a->site_stride));
        }
    return found;
}

/* Row i of gamma_mu has one entry, which is a power of the imaginary unit. */
QCU_PRIVATE int qcu_gamma_power(int mu, int i, int *column) {
    *column = qcu_gamma_column(mu, 0) == 3 ? 3 - i : i ^ 2;
    const int power =
        qcu_gamma_is_imaginary(mu) + 2 * qcu_gamma_is_negative(mu, i < 2 ? i : *column);
    return i < 2 ? power : 4 - power;
}

/* Whether gamma_mu S = sign S gamma_nu, for the spin map S. */
QCU_PRIVATE bool qcu_maps_gamma(const qcu_view *view, int mu, int nu, int sign) {
    for (int n = 0; n < 16; ++n) {
        int row = 0, column = 0;
        const int power = qcu_gamma_power(mu, n / 4, &row) + qcu_gamma_power(nu, n % 4, &column);
        const qcu_complex_f64 left = qcu_crotate_f64(power + 1 - sign, view->map[row][n % 4]),
                              right = view->map[n / 4][column];
        if (left.re != right.re || left.im != right.im)
            return false;
    }
    return true;
}

/* Chooses the basis that kernels work in. The operator is linear, so the arrays' scale cancels. */
QCU_PRIVATE void qcu_choose_basis(qcu_array_arguments *a, qcu_mode mode) {
    const int direction = mode == QCU_ADJOINT ? -1 : 1;
    int found = 0, signs[4] = {0};
    for (int n = 0; n < 32; ++n) {
        const int nu = n / 8, mu = n / 2 % 4, sign = n % 2 ? -1 : 1;
        if (!signs[nu] && qcu_maps_gamma(&a->in, mu, nu, sign)) {
            a->axis[nu] = mu;
            signs[nu] = sign;
            ++found;
        }
    }
    a->keeps_basis = found == 4;
    for (int nu = 0; nu < 4; ++nu) {
        a->axis[nu] = a->keeps_basis ? a->axis[nu] : nu;
        a->sign[nu] = (float)(a->keeps_basis ? direction * signs[nu] : direction);
    }
    a->couplings.twist *=
        a->keeps_basis && qcu_stored_chirality(&a->in, 0) ? -direction : direction;
    a->in.scale = 1;
}

QCU_PRIVATE bool qcu_is_plain(const qcu_view *view) {
    return view->access != QCU_BY_REALS && !view->table &&
           view->positions * view->site_stride <= UINT32_MAX && !view->phased && !view->paired;
}

/* Whether the unrolled kernel serves. It has no branches, which would hold up its loads. */
QCU_PRIVATE bool qcu_is_regular(const qcu_array_arguments *a) {
    return a->keeps_basis && !a->geometry.split && !a->phases && qcu_is_plain(&a->out) &&
           qcu_is_plain(&a->in) && qcu_is_plain(&a->links) && a->links.rows < a->links.components &&
           (!a->clover.base || (a->clover.split_colours && qcu_is_plain(&a->clover)));
}

/* Without factors, a call spares the launch that brings their table. */
QCU_PRIVATE bool qcu_has_hop_factors(const qcu_dirac_params *p) {
    bool found = p->chemical_potential != 0 || p->time_forward || p->time_backward ||
                 p->boundary[3].kind == QCU_BOUNDARY_DEFAULT;
    for (int mu = 0; mu < 4; ++mu)
        found = found || p->boundary[mu].kind > QCU_BOUNDARY_PERIODIC ||
                qcu_or_one(p->hop_factor[mu]) != 1;
    return found;
}

QCU_PRIVATE void qcu_pack_arrays(qcu_context *context, void *self) {
    const qcu_array_arguments *a = (const qcu_array_arguments *)self;
    qcu_launch_each(context, QCU_PICK_FLOAT(array_pack_halo, context->colours, a->precision), a,
                    a->faces.first[QCU_HOPS], a->copies);
}

/* The interior and then, called again, the boundary. */
QCU_PRIVATE void qcu_launch_on_arrays(qcu_context *context, void *self) {
    qcu_array_arguments *a = (qcu_array_arguments *)self;
    qcu_launch_each(context, QCU_PICK_FLOAT(array_stencil, context->colours, a->precision), a,
                    a->geometry.sites, a->copies);
    a->boundary = true;
}

/* Collective. */
QCU_PRIVATE void qcu_run_on_arrays(qcu_context *context, qcu_array_arguments *a) {
    const bool regular = qcu_is_regular(a);
    qcu_halo_plan plan =
        qcu_plan_faces(&a->geometry, QCU_EVERY_HOP,
                       qcu_site_bytes(a->precision, 4 * context->colours), a->copies, &a->faces);
    plan.pack = qcu_pack_arrays;
    plan.interior = plan.boundary = qcu_launch_on_arrays;
    plan.self = a;
    QCU_FOR_PARITIES (parity, a->sites) {
        a->parity = parity;
        a->boundary = false;
        if (!regular)
            qcu_halo_run(context, &plan);
        qcu_count_dslash(context, a->precision, a->copies, 2 * a->links.rows * context->colours,
                         2 + a->with_diagonal, a->clover.base != NULL);
    }
    if (regular)
        QCU_PICK_FLOAT(launch_regular, context->colours, a->precision)(context, a);
}

/* Begins a typed call, whose precision, sites, copies and with_diagonal are in `a`. */
QCU_PRIVATE bool qcu_start_array_call(qcu_context *context, const qcu_dirac_params *params,
                                      qcu_mode mode, qcu_array_arguments *a) {
    if (!qcu_check_dirac_members(context, params, !a->with_diagonal) ||
        !qcu_check_periodic(context, "an operator on a caller's arrays") ||
        !QCU_CHECK(context, !a->with_diagonal || (!params->clover && !qcu_has_parity_twist(params)),
                   QCU_ERROR_UNSUPPORTED,
                   "an exponential clover term, twist_even and twist_odd need a qcu_dirac"))
        return false;
    a->geometry = context->geometry;
    a->order =
        qcu_tile_order_of(&a->geometry, qcu_site_bytes(a->precision, 8 * context->colours) *
                                            (size_t)(2 * qcu_parities_of(a->sites) * a->copies));
    a->couplings = qcu_couplings_of(params, a->copies);
    a->phases = qcu_has_phases(params);
    return qcu_check_storage(context, a->precision, "the call's precision") &&
           qcu_check_sites(context, a->sites) &&
           QCU_REQUIRE(context, mode == QCU_PLAIN || mode == QCU_ADJOINT,
                       "mode must be QCU_PLAIN or QCU_ADJOINT") &&
           QCU_REQUIRE_SAME(context, mode);
}

QCU_PRIVATE bool qcu_needs_clover(const qcu_array_arguments *a) {
    return a->with_diagonal && (a->couplings.csw[0] != 0 || a->couplings.csw[1] != 0);
}

/* Collective: ends a typed call, whose views are in `a` if `ok`. */
QCU_PRIVATE qcu_status qcu_end_array_call(qcu_context *context, const qcu_dirac_params *params,
                                          qcu_mode mode, qcu_array_arguments *a, bool ok) {
    qcu_allocation factors = QCU_ZEROED;
    qcu_factor_table table = QCU_ZEROED;
    table.rows = QCU_ROW_PER_SITE;
    table.storage = a->precision;
    table.mirrored = mode == QCU_ADJOINT;
    table.one_set = a->copies == 1;
    /* Unless it is packed, one array has room for both parities. */
    const bool other_parity =
        a->sites != QCU_ALL_SITES && a->out.base == a->in.base && !a->in.packed;
    ok =
        ok &&
        QCU_REQUIRE(context, other_parity || !qcu_views_collide(&a->out, &a->in),
                    "out and in overlap") &&
        QCU_REQUIRE(
            context,
            !qcu_views_collide(&a->out, &a->links) && !qcu_views_collide(&a->out, &a->clover),
            "out overlaps %s",
            a->links.split_colours ? "the links or the field strength" : "links or clover") &&
        qcu_require_same(context, a->links.paired, "link_format") &&
        qcu_require_same(context, !a->clover.base, "whether clover is NULL") &&
        qcu_require_same(context, a->in.scale, "scale") &&
        qcu_comm_require_same_numbers(&context->comm, (const double *)a->in.map, 32, "spin_map") &&
        (!qcu_has_hop_factors(params) || qcu_upload_factor_table(context, params, table, &factors));
    if (qcu_all_ok(context, ok)) {
        for (int set = 0; factors.data && set < 2; ++set)
            qcu_locate_factors(context, table.rows, table.storage, factors.data, set,
                               a->factors[set]);
        qcu_choose_basis(a, mode);
        qcu_run_on_arrays(context, a);
    }
    qcu_pool_give_back(&context->pool, &factors);
    return qcu_leave(context);
}

/* H onto `sites`, or with `form` QCU_FULL, M. */
QCU_PRIVATE qcu_status qcu_apply_to_arrays(qcu_context *context, const char *call,
                                           qcu_storage precision, qcu_form form,
                                           const qcu_dirac_params *params,
                                           const qcu_array_layouts *layouts, qcu_mode mode,
                                           qcu_sites sites, void *out, const void *in,
                                           const void *links, const void *clover) {
    static const qcu_array_layouts plain = QCU_ZEROED;
    if (!qcu_enter(context, call))
        return qcu_leave(context);
    qcu_array_arguments a = QCU_ZEROED;
    a.precision = precision;
    a.sites = sites;
    a.copies = 1;
    a.with_diagonal = form == QCU_FULL;
    layouts = layouts ? layouts : &plain;
    const bool ok =
        qcu_start_array_call(context, params, mode, &a) &&
        QCU_REQUIRE(
            context, clover || !qcu_needs_clover(&a),
            "csw is set, but clover is NULL; qcu_dirac_export_clover fills such an array") &&
        qcu_view_in_place(context, precision, layouts->spinors, "layouts.spinors",
                          qcu_spinor_array(context, sites, 1), "out", out, NULL, &a.out) &&
        qcu_view_in_place(context, precision, layouts->spinors, "layouts.spinors",
                          qcu_spinor_array(context, qcu_opposite_sites(sites), 1), "in", in, NULL,
                          &a.in) &&
        qcu_view_in_place(context, precision, layouts->links, "layouts.links",
                          qcu_link_array(context, QCU_ONE_ARRAY), "links", links, NULL, &a.links) &&
        (!clover || qcu_view_in_place(context, precision, layouts->clover, "layouts.clover",
                                      qcu_clover_array(context, QCU_ALL_SITES), "clover", clover,
                                      NULL, &a.clover));
    return qcu_end_array_call(context, params, mode, &a, ok);
}

#endif
