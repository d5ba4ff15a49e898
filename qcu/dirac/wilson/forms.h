/* M and G, their Schur complements and their parts as linear operators. Each is a sequence of
 * dslashes, with the diagonal terms and a solver's sums fused into their epilogues:
 *
 *     qcu_prepared_form w;
 *     if (qcu_prepare_wilson(&w, &scope, dirac, form, mode, &like, QCU_FAST_LINKS))
 *         qcu_apply_operator(&w.op, mode, out, in);
 */
#ifndef QCU_DIRAC_WILSON_FORMS_H
#define QCU_DIRAC_WILSON_FORMS_H

#include "../../solve/even_odd.h"
#include "stencil.h"

/* A form with all that it needs in one storage. `op` points to it, so it is not copied. */
struct qcu_prepared_form {
    qcu_linear_operator op;
    qcu_dirac *dirac;
    qcu_form form;
    bool scaled; /* F is the family's scaled complement in place of M^ */
    qcu_hopping hopping;
    double shift; /* added to F^+ F */
    qcu_diagonal diagonal[2], inverse[2];
    qcu_field between; /* on the other parity, for Schur forms */
    qcu_field middle;  /* F in, for QCU_NORMAL */
    qcu_field spare;   /* a family's own */
};

QCU_PRIVATE bool qcu_is_schur(qcu_form form) {
    return form == QCU_SCHUR_ASYMMETRIC || form == QCU_SCHUR_SYMMETRIC;
}

QCU_PRIVATE qcu_sites qcu_opposite_sites(qcu_sites sites) {
    return sites == QCU_ALL_SITES ? sites : qcu_sites_of(sites == QCU_EVEN_SITES);
}

/* Expanding a link costs instructions and saves bytes. The CPU is short of instructions, and so is
 * the GPU in 64 bits once a batch shares the bytes. */
QCU_PRIVATE int qcu_least_link_reals(const qcu_dirac *dirac, qcu_storage storage, int columns) {
    if (dirac->params.link_reals)
        return dirac->params.link_reals;
    if (dirac->context->colours == 2)
        return 4;
    return QCU_ON_GPU && (columns < 4 || storage != QCU_F64) ? 8 : 12;
}

/* ---- Applying ---- */

/* A dslash with the operator's links. The arguments are qcu_dslash_of's. */
QCU_PRIVATE qcu_dslash qcu_hop_dslash(const qcu_prepared_form *w, qcu_mode mode,
                                      const qcu_field *out, double hop_scale, const qcu_field *in,
                                      const qcu_field *x, qcu_epilogue epilogue,
                                      const qcu_diagonal *diagonal) {
    return qcu_dslash_of(mode, out, hop_scale * w->hopping.links->unit, in, x, epilogue, diagonal);
}

/* The hop of qcu_blocks, on the active columns. */
QCU_PRIVATE void qcu_hop_masked(const qcu_prepared_form *w, qcu_mode mode, qcu_hop_end end,
                                const qcu_field *out, const qcu_field *in, const qcu_field *x,
                                qcu_active_mask active) {
    const qcu_diagonal *inverse =
        end == QCU_THEN_INVERSE ? &w->inverse[qcu_first_parity(out->sites)] : NULL;
    qcu_dslash dslash = qcu_hop_dslash(w, mode, out, w->dirac->couplings.hop, in, x,
                                       inverse ? QCU_EPILOGUE_ON_SUM : QCU_EPILOGUE_SUM, inverse);
    dslash.active = active;
    qcu_run_dslash(out->context, &w->hopping, out->storage, &dslash);
}

/* out = D in or D^+ in, on one parity; the two may be the same. */
QCU_PRIVATE void qcu_apply_diagonal(const qcu_diagonal *d, qcu_mode mode, const qcu_field *out,
                                    const qcu_field *in, qcu_active_mask active) {
    qcu_dslash dslash = qcu_dslash_of(mode, out, 0, NULL, in, QCU_EPILOGUE_ON_X, d);
    dslash.active = active;
    qcu_run_epilogue(out->context, out->storage, &dslash);
}

/* The last dslash of a form also adds the shift times `shifted`, unless that is NULL, and takes the
 * sums. */
QCU_PRIVATE void qcu_run_last_dslash(const qcu_prepared_form *w, qcu_dslash *dslash,
                                     const qcu_field *shifted, const qcu_fused *fused) {
    dslash->active = fused->active;
    dslash->reduction = fused->reduction;
    dslash->y = qcu_columns_of(shifted);
    dslash->of_y = qcu_number_of(w->shift);
    qcu_run_dslash(w->dirac->context, &w->hopping, w->op.like.storage, dslash);
}

QCU_PRIVATE void qcu_apply_schur(const qcu_prepared_form *w, qcu_mode mode, const qcu_field *out,
                                 const qcu_field *in, const qcu_field *shifted,
                                 const qcu_fused *fused) {
    const int parity = qcu_first_parity(in->sites);
    const double hop = w->dirac->couplings.hop;
    const bool symmetric = w->form == QCU_SCHUR_SYMMETRIC,
               inverse_first = symmetric && mode == QCU_ADJOINT;
    const qcu_field between = qcu_column_view(&w->between, 0, in->columns);
    if (inverse_first)
        qcu_apply_diagonal(&w->inverse[parity], mode, out, in, fused->active);
    qcu_hop_masked(w, mode, QCU_THEN_INVERSE, &between, inverse_first ? out : in, NULL,
                   fused->active);
    const qcu_epilogue epilogue = symmetric ? QCU_EPILOGUE_ON_HOP : QCU_EPILOGUE_ON_X;
    const qcu_diagonal *diagonal = symmetric ? &w->inverse[parity] : &w->diagonal[parity];
    qcu_dslash last = qcu_hop_dslash(w, mode, out, -hop, &between, in,
                                     inverse_first ? QCU_EPILOGUE_SUM : epilogue,
                                     inverse_first ? NULL : diagonal);
    qcu_run_last_dslash(w, &last, shifted, fused);
}

/* Whether both parities are one dslash. Otherwise all sites take no sums. */
QCU_PRIVATE bool qcu_joins_parities(const qcu_dirac *dirac) {
    return !dirac->context->geometry.split && dirac->params.twist_even == dirac->params.twist_odd;
}

/* M or H. */
QCU_PRIVATE void qcu_apply_hops(const qcu_prepared_form *w, qcu_mode mode, const qcu_field *out,
                                const qcu_field *in, const qcu_field *shifted,
                                const qcu_fused *fused) {
    const bool whole = out->sites == QCU_ALL_SITES && qcu_joins_parities(w->dirac);
    QCU_FOR_PARITIES (parity, whole ? QCU_EVEN_SITES : out->sites) {
        const qcu_field target = whole ? *out : qcu_parity_view(out, parity),
                        same = whole ? *in : qcu_parity_view(in, parity),
                        y = qcu_parity_view(shifted ? shifted : in, parity),
                        other = whole ? *in : qcu_parity_view(in, 1 - parity);
        qcu_dslash dslash =
            w->form == QCU_FULL
                ? qcu_hop_dslash(w, mode, &target, -w->dirac->couplings.hop, &other, &same,
                                 QCU_EPILOGUE_ON_X, &w->diagonal[parity])
                : qcu_hop_dslash(w, mode, &target, 1, &other, NULL, QCU_EPILOGUE_SUM, NULL);
        qcu_run_last_dslash(w, &dslash, shifted && !whole ? &y : shifted, fused);
    }
}

/* The diagonal forms take no sums. */
QCU_PRIVATE void qcu_apply_wilson(const qcu_linear_operator *op, qcu_mode mode,
                                  const qcu_field *out, const qcu_field *in,
                                  const qcu_fused *fused) {
    const qcu_prepared_form *w = (const qcu_prepared_form *)op->self;
    const qcu_field middle = mode == QCU_NORMAL ? qcu_column_view(&w->middle, 0, in->columns) : *in,
                    *shifted = mode == QCU_NORMAL && w->shift != 0 ? in : NULL;
    if (mode == QCU_NORMAL) {
        qcu_apply_masked(op, QCU_PLAIN, &middle, in, fused->active);
        mode = QCU_ADJOINT;
        in = &middle;
    }
    if (qcu_is_schur(w->form))
        qcu_apply_schur(w, mode, out, in, shifted, fused);
    else if (w->form < QCU_DIAGONAL)
        qcu_apply_hops(w, mode, out, in, shifted, fused);
    else
        QCU_FOR_PARITIES (parity, out->sites) {
            const qcu_field target = qcu_parity_view(out, parity),
                            same = qcu_parity_view(in, parity);
            qcu_apply_diagonal(w->form == QCU_DIAGONAL ? &w->diagonal[parity] : &w->inverse[parity],
                               mode, &target, &same, fused->active);
        }
}

QCU_PRIVATE void qcu_wilson_diagonal(const qcu_linear_operator *schur, qcu_mode mode,
                                     qcu_block block, const qcu_field *out, const qcu_field *in) {
    const qcu_prepared_form *w = (const qcu_prepared_form *)schur->self;
    const qcu_diagonal *both = block == QCU_INVERSE_BLOCK ? w->inverse : w->diagonal;
    qcu_apply_diagonal(&both[qcu_first_parity(out->sites)], mode, out, in, qcu_all_columns());
}

QCU_PRIVATE void qcu_wilson_hop(const qcu_linear_operator *schur, qcu_mode mode, qcu_hop_end end,
                                const qcu_field *out, const qcu_field *in, const qcu_field *x) {
    qcu_hop_masked((const qcu_prepared_form *)schur->self, mode, end, out, in, x,
                   qcu_all_columns());
}

/* ---- Preparing ---- */

QCU_PRIVATE unsigned qcu_traits_of(qcu_form form, bool by_parities) {
    return QCU_HAS_ADJOINT | QCU_RECORDABLE | (form < QCU_DIAGONAL ? QCU_FUSES : 0) |
           (by_parities ? QCU_BY_PARITIES : 0) |
           (form == QCU_SCHUR_SYMMETRIC ? QCU_SYMMETRIC_SCHUR : 0);
}

/* Derives A and A^-1 where the form has them. A forecast only notes them. */
QCU_PRIVATE bool qcu_prepare_diagonals(qcu_prepared_form *w) {
    qcu_dirac *dirac = w->dirac;
    qcu_dirac_needs *needs = dirac->needs;
    const qcu_form form = w->form;
    const qcu_storage storage = w->op.like.storage;
    const int copies = w->op.like.shape.copies;
    const qcu_sites inverted =
        form == QCU_SCHUR_SYMMETRIC ? QCU_ALL_SITES : qcu_opposite_sites(w->op.like.sites);
    if (!needs && qcu_is_schur(form) &&
        !qcu_make_term_and_inverses(dirac, storage, copies, inverted))
        return false;
    for (int parity = 0; parity < 2; ++parity) {
        const bool own = w->op.like.sites != qcu_sites_of(1 - parity);
        const bool diagonal =
            own && (form == QCU_FULL || form == QCU_SCHUR_ASYMMETRIC || form == QCU_DIAGONAL);
        const bool inverse =
            own ? form == QCU_SCHUR_SYMMETRIC || form == QCU_DIAGONAL_INVERSE : qcu_is_schur(form);
        if (needs) {
            needs->term[QCU_F64] = true;
            needs->term[storage] |= diagonal;
            if (inverse)
                needs->inverse_blocks[storage][parity] = needs->inverse_blocks[QCU_F64][parity] =
                    qcu_couplings_on(&dirac->params, copies, parity).twist != 0 ? 2 : 1;
        } else if ((diagonal &&
                    !qcu_get_diagonal(dirac, storage, copies, parity, &w->diagonal[parity])) ||
                   (inverse &&
                    !qcu_get_inverse(dirac, storage, copies, parity, &w->inverse[parity]))) {
            return false;
        }
    }
    return true;
}

QCU_PRIVATE bool qcu_prepare_hopping(qcu_prepared_form *w, qcu_link_choice links) {
    qcu_dirac *dirac = w->dirac;
    const qcu_storage storage = w->op.like.storage;
    const int reals = qcu_least_link_reals(dirac, storage, w->op.like.columns);
    if (dirac->needs) {
        dirac->needs->links[storage][qcu_form_of(dirac->context->colours, reals)] |=
            links == QCU_FAST_LINKS;
        return true;
    }
    w->hopping.factors = dirac->factors[storage].memory.data;
    w->hopping.phases = qcu_has_phases(&dirac->params);
    w->hopping.links = links == QCU_EXACT_LINKS ? &dirac->gauge->links
                                                : qcu_links_in(dirac->gauge, storage, reals);
    return w->hopping.links != NULL;
}

/* For inputs with the storage, sites and copies of `like`, and at most its columns. It then takes
 * QCU_PLAIN and QCU_ADJOINT, and QCU_NORMAL if that is `mode`. All ranks get the same answer. */
QCU_PRIVATE bool qcu_prepare_wilson(qcu_prepared_form *w, qcu_scope *scope, qcu_dirac *dirac,
                                    qcu_form form, qcu_mode mode, const qcu_field *like,
                                    qcu_link_choice links) {
    static const qcu_blocks blocks = {qcu_wilson_diagonal, qcu_wilson_hop};
    qcu_field opposite = *like;
    opposite.sites = qcu_opposite_sites(like->sites);
    const bool apart = like->sites == QCU_ALL_SITES && !qcu_joins_parities(dirac);
    memset(w, 0, sizeof *w);
    w->op = qcu_operator_of(qcu_apply_wilson, w, like, qcu_traits_of(form, apart));
    w->op.blocks = qcu_is_schur(form) ? &blocks : NULL;
    w->dirac = dirac;
    w->form = form;
    w->shift = form == QCU_FULL && like->shape.copies == 1 ? qcu_diquark_shift(&dirac->params) : 0;
    const bool current =
        dirac->needs || (qcu_follow_gauge(dirac) && qcu_renew_factors(dirac, like->storage));
    if (current && qcu_is_schur(form))
        w->between = qcu_take_like(scope, &opposite);
    if (current && mode == QCU_NORMAL)
        w->middle = qcu_take_like(scope, form == QCU_HOP ? &opposite : like);
    return qcu_all_ok(dirac->context, current) && qcu_prepare_diagonals(w) &&
           (form >= QCU_DIAGONAL || qcu_prepare_hopping(w, links));
}

/* The same for an operator of any family. */
QCU_PRIVATE bool qcu_prepare_form(qcu_prepared_form *w, qcu_scope *scope, qcu_dirac *dirac,
                                  qcu_form form, qcu_mode mode, const qcu_field *like,
                                  qcu_link_choice links) {
    if (!dirac->family)
        return qcu_prepare_wilson(w, scope, dirac, form, mode, like, links);
    memset(w, 0, sizeof *w);
    w->op = qcu_operator_of(NULL, w, like, 0);
    w->dirac = dirac;
    w->form = form;
    return dirac->family->prepare(w, scope, mode, links);
}

/* ---- Calls ---- */

/* out = F in, for fields that are known to fit, in as many batches as it takes. */
QCU_PRIVATE bool qcu_apply_form(qcu_dirac *dirac, qcu_form form, qcu_mode mode,
                                const qcu_field *out, const qcu_field *in) {
    const int limit = qcu_batch_limit(in);
    qcu_scope scope = qcu_scope_open(dirac->context);
    bool ok = true;
    for (int first = 0; ok && first < in->columns; first += limit) {
        const qcu_field from = qcu_column_view(in, first, limit),
                        to = qcu_column_view(out, first, limit);
        qcu_prepared_form w;
        ok = qcu_prepare_form(&w, &scope, dirac, form, mode, &from, QCU_FAST_LINKS);
        if (ok)
            qcu_apply_operator(&w.op, mode, &to, &from);
        qcu_scope_close(&scope);
    }
    if (ok)
        qcu_clear_dead_slices(out);
    return ok;
}

QCU_PRIVATE bool qcu_check_form(qcu_context *context, qcu_form form, qcu_mode mode,
                                qcu_sites sites) {
    return QCU_REQUIRE(context, (unsigned)form <= QCU_DIAGONAL_INVERSE,
                       "form is %d, which is no qcu_form", (int)form) &&
           QCU_REQUIRE(context, (unsigned)mode <= QCU_NORMAL, "mode is %d, which is no qcu_mode",
                       (int)mode) &&
           QCU_MATCH(context, form != QCU_FULL || sites == QCU_ALL_SITES,
                     "form QCU_FULL needs fields on all sites") &&
           QCU_MATCH(context, !qcu_is_schur(form) || sites != QCU_ALL_SITES,
                     "a Schur form needs fields on one parity") &&
           QCU_REQUIRE_SAME(context, form) && QCU_REQUIRE_SAME(context, mode);
}

QCU_PRIVATE bool qcu_check_form_of(const qcu_dirac *dirac, qcu_form form, qcu_mode mode,
                                   qcu_sites sites) {
    const bool any_sites = qcu_has_skew_hop(dirac) && form == QCU_FULL && mode == QCU_NORMAL;
    return qcu_check_form(dirac->context, form, mode, any_sites ? QCU_ALL_SITES : sites);
}

QCU_PRIVATE bool qcu_check_application(const qcu_dirac *dirac, qcu_form form, qcu_mode mode,
                                       const qcu_spinor *out, const qcu_spinor *in) {
    qcu_context *context = dirac->context;
    if (!qcu_check_operand(dirac, out, "out") || !qcu_check_operand(dirac, in, "in") ||
        !qcu_check_form_of(dirac, form, mode, in->sites))
        return false;
    const qcu_sites sites =
        form == QCU_HOP && mode != QCU_NORMAL ? qcu_opposite_sites(in->sites) : in->sites;
    return QCU_MATCH(context, out->sites == sites,
                     "out is on %s sites, but the result is on %s sites",
                     qcu_sites_name(out->sites), qcu_sites_name(sites)) &&
           QCU_MATCH(context, out->storage == in->storage, "out is %s, but in is %s",
                     qcu_storage_name(out->storage), qcu_storage_name(in->storage)) &&
           qcu_check_columns(context, out, "out", in, "in") &&
           QCU_REQUIRE(context, form >= QCU_DIAGONAL || !qcu_fields_overlap(out, in),
                       "out and in overlap");
}

QCU_API qcu_status qcu_dirac_apply(qcu_context *context, qcu_dirac *dirac, qcu_form form,
                                   qcu_mode mode, qcu_spinor *out, const qcu_spinor *in) {
    if (QCU_BEGIN(context,
                  QCU_OWN(context, dirac) && qcu_check_application(dirac, form, mode, out, in)))
        qcu_apply_form(dirac, form, mode, out, in);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_dirac_prepare(qcu_context *context, qcu_dirac *dirac, qcu_storage storage,
                                     int *link_reals) {
    if (!qcu_enter(context, __func__))
        return qcu_leave(context);
    const qcu_spinor like =
        qcu_field_pattern(context, qcu_dirac_shape(dirac),
                          storage ? storage : qcu_fastest_storage(context), QCU_EVEN_SITES, 1);
    qcu_scope scope = qcu_scope_open(context);
    qcu_prepared_form w;
    if (qcu_all_ok(context,
                   QCU_OWN(context, dirac) && qcu_check_storage(context, storage, "storage")) &&
        qcu_prepare_form(&w, &scope, dirac, QCU_SCHUR_SYMMETRIC, QCU_PLAIN, &like,
                         QCU_FAST_LINKS) &&
        link_reals)
        *link_reals = w.hopping.links->reals / (1 + qcu_has_skew_hop(dirac));
    qcu_scope_close(&scope);
    return qcu_leave(context);
}

#endif
