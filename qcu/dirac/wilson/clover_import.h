/* The clover term C to and from a caller's array: as it is, or within the diagonal A = mass + hop C
 * or its inverse. Each site has two Hermitian blocks, which clover_view.inc.h packs and unpacks. */
#ifndef QCU_DIRAC_WILSON_CLOVER_IMPORT_H
#define QCU_DIRAC_WILSON_CLOVER_IMPORT_H

#include "../../field/import.h"
#include "clover.h"

/* The array holds shift + scale blocks. */
typedef struct qcu_clover_move {
    qcu_move move;
    qcu_sites sites;
    void *blocks[2]; /* by parity */
    double shift, scale;
} qcu_clover_move;

/* The array's block that holds this chirality of qcu's: its number, and its place. */
QCU_INLINE int qcu_stored_chirality(const qcu_view *view, int chirality) {
    return chirality ^ !(view->entries & QCU_CHIRAL_ENTRIES);
}

QCU_INLINE const char *qcu_view_block(const qcu_view *view, const int x[4], int chirality) {
    return qcu_view_site(view, x) + qcu_stored_chirality(view, chirality) * view->row_stride;
}

#define QCU_ONLY_FLOATS
#define QCU_COLOUR_TEMPLATE "../dirac/wilson/clover_view.inc.h"
#include "../../core/each_storage.h"
#define QCU_ONLY_F64
#define QCU_COLOUR_TEMPLATE "../dirac/wilson/clover_import.inc.h"
#include "../../core/each_storage.h"

/* Of blocks as they are, whose odd sites follow the even ones if `sites` has both. */
QCU_PRIVATE qcu_clover_move qcu_clover_move_of(qcu_context *context, void *blocks, qcu_sites sites,
                                               qcu_flow flow) {
    const qcu_field field = qcu_clover_field(context, blocks, sites);
    const qcu_clover_move a = {
        qcu_move_of(&field, flow), sites, {blocks, qcu_parity_view(&field, 1).data}, 0, 1};
    return a;
}

/* Collective. An import also checks the array. */
QCU_PRIVATE bool qcu_move_blocks(qcu_context *context, qcu_clover_move a, const void *array,
                                 const qcu_layout *layout) {
    double sums[QCU_MAX_KERNEL_SUMS];
    qcu_scope scope = qcu_scope_open(context);
    a.move.summing = true;
    const bool moved = qcu_run_move(
        &scope, &a.move, QCU_KERNEL_CALL(QCU_PICK_F64(move_clover, context->colours), &a), &array,
        layout, qcu_clover_array(context, a.sites));
    qcu_scope_park(&scope);
    if (moved)
        qcu_collect_sums(context, sums, QCU_MAX_KERNEL_SUMS);
    return moved && qcu_check_finite(context, sums, 2, "the clover term") &&
           QCU_REQUIRE(context, sums[1] == 0,
                       "array holds %.0f blocks that are not Hermitian; check layout.clover_format",
                       sums[1]);
}

/* Collective. csw sigma F has no trace, but what rounding the array's mass term leaves. Any other
 * term, such as an exponential one, may depend on the mass. */
QCU_PRIVATE bool qcu_has_trace(const qcu_dirac *dirac, const qcu_allocation *term,
                               const qcu_layout *layout) {
    qcu_context *context = dirac->context;
    const double rounding = (layout && layout->precision == QCU_F32 ? 1e-5 : 1e-12) *
                            (1 + fabs(dirac->couplings.mass / dirac->couplings.hop));
    double traces2 = 0;
    qcu_launch_sums(&context->device, QCU_PICK_F64(clover_traces, context->colours), term,
                    qcu_local_volume(context), QCU_LIGHT_ITEMS, 1);
    qcu_collect_sums(context, &traces2, 1);
    return traces2 > qcu_global_volume(context) * rounding * rounding;
}

/* Collective: `term`, from `scope`, becomes the operator's C; for NULL the library's does. */
QCU_PRIVATE void qcu_adopt_clover(qcu_dirac *dirac, qcu_scope *scope, const void *term,
                                  const qcu_layout *layout) {
    qcu_allocation *own = &dirac->term[QCU_F64].memory;
    qcu_outdate_clover(dirac);
    if (term)
        qcu_scope_swap(scope, term, own);
    else
        qcu_pool_park(&dirac->context->pool, own);
    if (term)
        qcu_clear_dead_blocks(dirac->context, own->data);
    dirac->supplied = term != NULL;
    dirac->supplied_for = dirac->couplings;
    if (!term || !qcu_has_trace(dirac, own, layout))
        dirac->supplied_for.hop = 0;
    dirac->term[QCU_F64].epoch = dirac->supplied ? dirac->term_epoch : 0;
}

QCU_API qcu_status qcu_dirac_import_clover(qcu_context *context, qcu_dirac *dirac,
                                           const void *array, const qcu_layout *layout) {
    if (!QCU_BEGIN(context, qcu_check_wilson(context, dirac) &&
                                qcu_require_same(context, !array, "whether array is NULL")))
        return qcu_leave(context);
    qcu_scope scope = qcu_scope_open(context);
    void *term = array ? qcu_take_bytes(&scope, 2 * qcu_clover_bytes(context, QCU_F64)) : NULL;
    if (!array ||
        qcu_move_blocks(context, qcu_clover_move_of(context, term, QCU_ALL_SITES, QCU_IMPORT),
                        array, layout))
        qcu_adopt_clover(dirac, &scope, term, layout);
    qcu_scope_park(&scope);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_dirac_export_clover(qcu_context *context, qcu_dirac *dirac, void *array,
                                           const qcu_layout *layout) {
    if (QCU_BEGIN(context, qcu_check_wilson(context, dirac) && qcu_follow_gauge(dirac)) &&
        qcu_renew_term(dirac))
        qcu_move_blocks(context,
                        qcu_clover_move_of(context, dirac->term[QCU_F64].memory.data, QCU_ALL_SITES,
                                           QCU_EXPORT),
                        array, layout);
    return qcu_leave(context);
}

QCU_PRIVATE bool qcu_check_diagonal_form(qcu_context *context, const qcu_dirac *dirac,
                                         qcu_form form, qcu_sites sites) {
    bool ok = qcu_check_wilson(context, dirac) && qcu_check_sites(context, sites) &&
              QCU_REQUIRE(context, form == QCU_DIAGONAL || form == QCU_DIAGONAL_INVERSE,
                          "form must be QCU_DIAGONAL or QCU_DIAGONAL_INVERSE") &&
              QCU_REQUIRE_SAME(context, form);
    QCU_FOR_PARITIES (parity, sites)
        ok = ok && QCU_CHECK(context,
                             form == QCU_DIAGONAL ||
                                 qcu_couplings_on(&dirac->params, 1, parity).twist == 0,
                             QCU_ERROR_UNSUPPORTED,
                             "with a twist the inverse blocks are not Hermitian; move the diagonal "
                             "or the clover term instead");
    return qcu_all_ok(context, ok);
}

/* Collective: joins a diagonal and its triangles into whole blocks in `scope`, in the order of
 * sites of a zeroed layout. `layout` then describes those. */
QCU_PRIVATE const void *qcu_join_triangles(qcu_scope *scope, const qcu_diagonal_array *part,
                                           qcu_sites sites, qcu_layout *layout) {
    qcu_context *context = scope->context;
    const int n = 2 * context->colours;
    char *joined = (char *)qcu_take_bytes(scope, qcu_clover_bytes(context, QCU_F64));
    qcu_layout own = QCU_ZEROED, theirs = *layout;
    own.memory = QCU_DEVICE_MEMORY;
    own.row_stride = (int64_t)sizeof(double) * n * n;
    theirs.scale = 1;
    theirs.reversed_hop = false;
    memset(theirs.spin_map, 0, sizeof theirs.spin_map);
    bool ok = qcu_all_ok(
        context,
        QCU_REQUIRE(context,
                    layout->clover_format != QCU_CLOVER_MATRICES && !layout->site_stride &&
                        !layout->row_stride && !layout->colour_stride,
                    "triangles need a packed clover_format, and a layout without strides"));
    for (int off = 0; ok && off < 2; ++off) {
        const qcu_field like = qcu_field_pattern(context, qcu_shape_of(off ? n * (n - 1) : n, 2),
                                                 QCU_F64, sites, 1),
                        entries = qcu_take_like(scope, &like);
        qcu_move_field(context, &entries, off ? part->triangles : part->array, &theirs,
                       QCU_OF_NUMBERS, QCU_IMPORT);
        ok = qcu_all_ok(context, true);
        if (ok)
            qcu_move_field(context, &entries, joined + sizeof(double) * (size_t)(off * n), &own,
                           QCU_OF_NUMBERS, QCU_EXPORT);
    }
    memcpy(own.spin_map, layout->spin_map, sizeof own.spin_map);
    own.reversed_hop = layout->reversed_hop;
    own.scale = layout->scale;
    own.clover_shift = layout->clover_shift;
    own.clover_format = layout->clover_format;
    *layout = own;
    return ok ? joined : NULL;
}

/* Collective: C on one parity. From an array of A^-1, it is (hop A^-1)^-1 - mass / hop. */
QCU_PRIVATE bool qcu_import_diagonal_part(const qcu_dirac *dirac, const qcu_diagonal_array *part,
                                          const qcu_layout *layout, int parity, void *term) {
    qcu_context *context = dirac->context;
    const qcu_couplings *c = &dirac->couplings;
    const bool inverted = part->form == QCU_DIAGONAL_INVERSE;
    qcu_scope scope = qcu_scope_open(context);
    void *blocks = inverted ? qcu_take_bytes(&scope, qcu_clover_bytes(context, QCU_F64)) : term;
    qcu_clover_move a = qcu_clover_move_of(context, blocks, qcu_sites_of(parity), QCU_IMPORT);
    a.shift = inverted ? 0 : c->mass;
    a.scale = inverted ? 1 : c->hop;
    qcu_layout whole = QCU_ZEROED;
    if (layout)
        whole = *layout;
    const void *array =
        part->triangles ? qcu_join_triangles(&scope, part, a.sites, &whole) : part->array;
    bool ok = qcu_all_ok(context, true) && qcu_move_blocks(context, a, array, &whole);
    if (ok && inverted) {
        qcu_invert_arguments invert = QCU_ZEROED;
        invert.diagonal.blocks = blocks;
        invert.diagonal.scale = c->hop;
        invert.diagonal.axis = 1;
        qcu_round_arguments shift = QCU_ZEROED;
        shift.from = shift.to = invert.inverse = term;
        shift.shifted_sites = context->geometry.sites;
        shift.shift = c->mass / c->hop;
        qcu_complex_f64 log_det;
        ok = qcu_invert_blocks(context, &invert, parity, &log_det);
        qcu_launch(&context->device, QCU_PICK_F64(round_blocks, context->colours), &shift,
                   shift.shifted_sites, QCU_LIGHT_ITEMS);
    }
    qcu_scope_park(&scope);
    return ok;
}

/* An even-odd layout counts the odd sites from the start of the whole array. An address in the
 * middle of the even sites' array, where the odd ones begin, means the same. */
QCU_PRIVATE qcu_diagonal_array qcu_odd_part(qcu_context *context, const qcu_diagonal_array parts[2],
                                            const qcu_layout *layout) {
    qcu_diagonal_array odd = parts[1];
    qcu_view view = QCU_ZEROED;
    if (layout && layout->order == QCU_ORDER_EVEN_ODD && !odd.triangles &&
        qcu_resolve_view(context, layout, qcu_clover_array(context, QCU_ODD_SITES), &view,
                         "layout")) {
        const int sites = context->geometry.sites;
        const int64_t middle =
            view.table && view.positions > sites ? sites * view.site_stride : view.parity_bytes[1];
        odd.array =
            (intptr_t)odd.array - (intptr_t)parts[0].array == middle ? parts[0].array : odd.array;
    }
    return odd;
}

QCU_API qcu_status qcu_dirac_import_diagonal(qcu_context *context, qcu_dirac *dirac,
                                             const qcu_diagonal_array parts[2],
                                             const qcu_layout *layout) {
    if (!qcu_enter(context, __func__))
        return qcu_leave(context);
    const size_t bytes = qcu_clover_bytes(context, QCU_F64);
    qcu_scope scope = qcu_scope_open(context);
    char *term = (char *)qcu_take_bytes(&scope, 2 * bytes);
    bool ok = qcu_all_ok(context, QCU_REQUIRE_SET(context, parts));
    for (int parity = 0; ok && parity < 2; ++parity) {
        const qcu_diagonal_array part = parity ? qcu_odd_part(context, parts, layout) : parts[0];
        ok = qcu_require_same(context, !part.triangles, "whether triangles is NULL") &&
             qcu_check_diagonal_form(context, dirac, part.form, qcu_sites_of(parity)) &&
             qcu_import_diagonal_part(dirac, &part, layout, parity, term + (size_t)parity * bytes);
    }
    if (ok)
        qcu_adopt_clover(dirac, &scope, term, layout);
    qcu_scope_park(&scope);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_dirac_export_diagonal(qcu_context *context, qcu_dirac *dirac, qcu_form form,
                                             qcu_sites sites, void *array,
                                             const qcu_layout *layout) {
    if (!qcu_enter(context, __func__) || !qcu_check_diagonal_form(context, dirac, form, sites) ||
        !qcu_all_ok(context, qcu_follow_gauge(dirac)) || !qcu_renew_term(dirac))
        return qcu_leave(context);
    qcu_clover_move a =
        qcu_clover_move_of(context, dirac->term[QCU_F64].memory.data, sites, QCU_EXPORT);
    QCU_FOR_PARITIES (parity, sites) {
        qcu_diagonal d;
        if (!(form == QCU_DIAGONAL ? qcu_get_diagonal : qcu_get_inverse)(dirac, QCU_F64, 1, parity,
                                                                         &d))
            return qcu_leave(context);
        a.blocks[parity] = d.blocks ? (void *)d.blocks : a.blocks[parity];
        a.shift = d.shift;
        a.scale = d.scale;
    }
    qcu_move_blocks(context, a, array, layout);
    return qcu_leave(context);
}

#endif
