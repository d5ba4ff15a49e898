/* M and G, their Schur complements and their parts, as sequences of stencil passes. */
#ifndef QCU_DIRAC_WILSON_FORMS_H
#define QCU_DIRAC_WILSON_FORMS_H

#include "stencil.h"

/* A form with all that it needs in one storage, so that applying it cannot fail or allocate. */
typedef struct qcu_wilson {
    qcu_dirac *dirac;
    qcu_form form;
    qcu_storage storage;
    qcu_hopping hopping;
    double shift; /* added to F^+ F */
    qcu_active_mask active;
    qcu_diagonal diagonal[2], inverse[2];
    qcu_spinor between; /* on the other parity, for Schur forms */
    qcu_spinor middle;  /* F in, for QCU_NORMAL */
} qcu_wilson;

QCU_PRIVATE bool qcu_is_schur(qcu_form form) {
    return form == QCU_SCHUR_ASYMMETRIC || form == QCU_SCHUR_SYMMETRIC;
}

QCU_PRIVATE qcu_sites qcu_opposite_sites(qcu_sites sites) {
    return sites == QCU_ALL_SITES ? sites : qcu_sites_of(sites == QCU_EVEN_SITES);
}

/* Expanding a link costs instructions and saves bytes. The CPU is short of instructions, and so is
 * the GPU in 16 or 64 bits once a batch shares the bytes. */
QCU_PRIVATE int qcu_least_link_reals(const qcu_dirac *dirac, qcu_storage storage, int columns) {
    if (dirac->params.link_reals)
        return dirac->params.link_reals;
    if (dirac->context->colours == 2)
        return 4;
    if (columns >= 4 && storage != QCU_F32)
        return storage == QCU_I16 ? 18 : 12;
    return QCU_ON_CUDA ? 8 : 12;
}

/* Collective, for inputs of the kind `like`. With `exact` the links are the caller's own. The
 * struct starts zeroed, and goes to qcu_unbind in any case. */
QCU_PRIVATE bool qcu_bind(qcu_wilson *bound, qcu_dirac *dirac, qcu_form form, qcu_mode mode,
                          qcu_storage storage, const qcu_spinor *like, bool exact) {
    qcu_context *context = dirac->context;
    const int columns = like->columns, halves = like->shape.copies;
    const qcu_spinor opposite =
        qcu_pattern(context, storage, qcu_opposite_sites(like->sites), columns, halves);
    bound->dirac = dirac;
    bound->form = form;
    bound->storage = storage;
    bound->shift = form == QCU_FULL && halves == 1 ? qcu_diquark_shift(&dirac->params) : 0;
    if (!qcu_all_ok(context,
                    qcu_follow_gauge(dirac) && qcu_renew_factors(dirac, storage) &&
                        (!qcu_is_schur(form) ||
                         qcu_take_spinor(&bound->between, &opposite, storage, columns)) &&
                        (mode != QCU_NORMAL ||
                         qcu_take_spinor(&bound->middle, form == QCU_HOP ? &opposite : like,
                                         storage, columns))))
        return false;
    for (int parity = 0; parity < 2; ++parity) {
        const bool own = like->sites != qcu_sites_of(1 - parity);
        const bool diagonal =
            own && (form == QCU_FULL || form == QCU_SCHUR_ASYMMETRIC || form == QCU_DIAGONAL);
        const bool inverse =
            own ? form == QCU_SCHUR_SYMMETRIC || form == QCU_DIAGONAL_INVERSE : qcu_is_schur(form);
        if ((diagonal &&
             !qcu_get_diagonal(dirac, storage, halves, parity, &bound->diagonal[parity])) ||
            (inverse && !qcu_get_inverse(dirac, storage, halves, parity, &bound->inverse[parity])))
            return false;
    }
    if (form >= QCU_DIAGONAL)
        return true;
    bound->hopping.factors = dirac->factors[storage].memory.data;
    bound->hopping.phases = qcu_has_phases(&dirac->params);
    bound->hopping.links =
        exact ? &dirac->gauge->links
              : qcu_links_in(dirac->gauge, storage, qcu_least_link_reals(dirac, storage, columns));
    return bound->hopping.links != NULL;
}

QCU_PRIVATE void qcu_unbind(qcu_wilson *bound) {
    qcu_give_back_spinor(&bound->between);
    qcu_give_back_spinor(&bound->middle);
}

QCU_PRIVATE qcu_dslash qcu_hop_dslash(const qcu_wilson *bound, bool adjoint, const qcu_spinor *out,
                                      double hop_scale, const qcu_spinor *in, const qcu_spinor *x,
                                      qcu_epilogue finish, const qcu_diagonal *diagonal) {
    qcu_dslash pass = qcu_dslash_of(adjoint, out, hop_scale * bound->hopping.links->unit, in, x,
                                    finish, diagonal);
    pass.active = bound->active;
    return pass;
}

/* A pass between fields of one parity each. x and diagonal may be NULL. */
QCU_PRIVATE void qcu_hop(const qcu_wilson *bound, bool adjoint, const qcu_spinor *out,
                         double hop_scale, const qcu_spinor *in, const qcu_spinor *x,
                         qcu_epilogue finish, const qcu_diagonal *diagonal) {
    const qcu_dslash pass = qcu_hop_dslash(bound, adjoint, out, hop_scale, in, x, finish, diagonal);
    qcu_run_dslash(out->context, &bound->hopping, bound->storage, &pass);
}

/* out = D in or D^+ in, on one parity; the two may be the same. */
QCU_PRIVATE void qcu_run_diagonal(const qcu_wilson *bound, const qcu_diagonal *d, bool adjoint,
                                  const qcu_spinor *out, const qcu_spinor *in) {
    qcu_dslash pass = qcu_dslash_of(adjoint, out, 0, NULL, in, QCU_EPILOGUE_ON_X, d);
    pass.active = bound->active;
    qcu_run_epilogue(out->context, bound->storage, &pass);
}

/* What the last pass of a form does besides. Either member may be NULL. */
typedef struct qcu_ending {
    const qcu_spinor *shifted; /* is added, times the bound's shift */
    const qcu_reduction *reduction;
} qcu_ending;

/* `skipped` bytes of each of the ending's columns lie before the pass's sites. */
QCU_PRIVATE void qcu_run_last_dslash(const qcu_wilson *bound, qcu_dslash *pass, qcu_ending ending,
                                     size_t skipped) {
    if (ending.reduction)
        pass->reduction = *ending.reduction;
    pass->y = qcu_columns_of(ending.shifted);
    pass->of_y = qcu_number_of(bound->shift);
    qcu_columns *const fields[] = {&pass->y, &pass->reduction.a, &pass->reduction.b};
    for (int i = 0; i < 3; ++i)
        if (fields[i]->data)
            fields[i]->data = (char *)fields[i]->data + skipped;
    qcu_run_dslash(bound->dirac->context, &bound->hopping, bound->storage, pass);
}

QCU_PRIVATE void qcu_apply_schur(const qcu_wilson *bound, bool adjoint, const qcu_spinor *out,
                                 const qcu_spinor *in, qcu_ending ending) {
    const int parity = qcu_first_parity(in->sites);
    const double hop = bound->dirac->couplings.hop;
    const bool symmetric = bound->form == QCU_SCHUR_SYMMETRIC, inverse_first = symmetric && adjoint;
    if (inverse_first)
        qcu_run_diagonal(bound, &bound->inverse[parity], true, out, in);
    qcu_hop(bound, adjoint, &bound->between, hop, inverse_first ? out : in, NULL,
            QCU_EPILOGUE_ON_HOP, &bound->inverse[1 - parity]);
    qcu_dslash last = inverse_first ? qcu_hop_dslash(bound, adjoint, out, -hop, &bound->between, in,
                                                     QCU_EPILOGUE_SUM, NULL)
                      : symmetric   ? qcu_hop_dslash(bound, adjoint, out, -hop, &bound->between, in,
                                                     QCU_EPILOGUE_ON_HOP, &bound->inverse[parity])
                                    : qcu_hop_dslash(bound, adjoint, out, -hop, &bound->between, in,
                                                     QCU_EPILOGUE_ON_X, &bound->diagonal[parity]);
    qcu_run_last_dslash(bound, &last, ending, 0);
}

/* M or H. Without halos, both parities are one pass. */
QCU_PRIVATE void qcu_apply_hops(const qcu_wilson *bound, bool adjoint, const qcu_spinor *out,
                                const qcu_spinor *in, qcu_ending ending) {
    const bool full = bound->form == QCU_FULL,
               whole = out->sites == QCU_ALL_SITES && !out->context->geometry.split;
    QCU_FOR_PARITIES (parity, whole ? QCU_EVEN_SITES : out->sites) {
        const qcu_spinor target = whole ? *out : qcu_parity_view(out, parity),
                         same = whole ? *in : qcu_parity_view(in, parity),
                         other = whole ? *in : qcu_parity_view(in, 1 - parity);
        qcu_dslash pass =
            full ? qcu_hop_dslash(bound, adjoint, &target, -bound->dirac->couplings.hop, &other,
                                  &same, QCU_EPILOGUE_ON_X, &bound->diagonal[parity])
                 : qcu_hop_dslash(bound, adjoint, &target, 1, &other, NULL, QCU_EPILOGUE_SUM, NULL);
        qcu_run_last_dslash(bound, &pass, ending,
                            (size_t)((char *)target.data - (char *)out->data));
    }
}

QCU_PRIVATE void qcu_apply_once(const qcu_wilson *bound, bool adjoint, const qcu_spinor *out,
                                const qcu_spinor *in, qcu_ending ending) {
    if (qcu_is_schur(bound->form))
        qcu_apply_schur(bound, adjoint, out, in, ending);
    else if (bound->form < QCU_DIAGONAL)
        qcu_apply_hops(bound, adjoint, out, in, ending);
    else
        QCU_FOR_PARITIES (parity, out->sites) {
            const qcu_spinor target = qcu_parity_view(out, parity),
                             same = qcu_parity_view(in, parity);
            qcu_run_diagonal(bound,
                             bound->form == QCU_DIAGONAL ? &bound->diagonal[parity]
                                                         : &bound->inverse[parity],
                             adjoint, &target, &same);
        }
}

/* Collective. `tail` may be NULL; the diagonal forms take none. */
QCU_PRIVATE void qcu_apply_bound(const qcu_wilson *bound, qcu_mode mode, const qcu_spinor *out,
                                 const qcu_spinor *in, const qcu_reduction *tail) {
    const qcu_ending none = {NULL, NULL},
                     ending = {mode == QCU_NORMAL && bound->shift != 0 ? in : NULL, tail};
    if (mode == QCU_NORMAL)
        qcu_apply_once(bound, false, &bound->middle, in, none);
    qcu_apply_once(bound, mode != QCU_PLAIN, out, mode == QCU_NORMAL ? &bound->middle : in, ending);
}

/* Collective: out = F in, for fields that are known to fit. */
QCU_PRIVATE bool qcu_apply_form(qcu_dirac *dirac, qcu_form form, qcu_mode mode,
                                const qcu_spinor *out, const qcu_spinor *in) {
    const int limit = qcu_batch_limit(in);
    bool ok = true;
    for (int first = 0; ok && first < in->columns; first += limit) {
        const qcu_spinor from = qcu_column_view(in, first, limit),
                         to = qcu_column_view(out, first, limit);
        qcu_wilson bound = QCU_ZEROED;
        ok = qcu_bind(&bound, dirac, form, mode, in->storage, &from, false);
        if (ok)
            qcu_apply_bound(&bound, mode, &to, &from, NULL);
        qcu_unbind(&bound);
    }
    return ok;
}

QCU_PRIVATE bool qcu_check_form(qcu_context *context, qcu_form form, qcu_mode mode,
                                qcu_sites sites) {
    return QCU_REQUIRE(context, (unsigned)form <= QCU_DIAGONAL_INVERSE,
                       "form is %d, which is no qcu_form", (int)form) &&
           QCU_REQUIRE(context, (unsigned)mode <= QCU_NORMAL, "mode is %d, which is no qcu_mode",
                       (int)mode) &&
           QCU_CHECK(context, form != QCU_FULL || sites == QCU_ALL_SITES, QCU_ERROR_MISMATCH,
                     "form QCU_FULL needs fields on all sites") &&
           QCU_CHECK(context, !qcu_is_schur(form) || sites != QCU_ALL_SITES, QCU_ERROR_MISMATCH,
                     "a Schur form needs fields on one parity") &&
           QCU_REQUIRE_SAME(context, form) && QCU_REQUIRE_SAME(context, mode);
}

QCU_PRIVATE bool qcu_check_application(qcu_context *context, qcu_form form, qcu_mode mode,
                                       const qcu_spinor *out, const qcu_spinor *in) {
    if (!QCU_REQUIRE_OWN(context, out, "out") || !QCU_REQUIRE_OWN(context, in, "in") ||
        !qcu_check_form(context, form, mode, in->sites))
        return false;
    const qcu_sites sites =
        form == QCU_HOP && mode != QCU_NORMAL ? qcu_opposite_sites(in->sites) : in->sites;
    return QCU_CHECK(context, out->sites == sites, QCU_ERROR_MISMATCH,
                     "out is on %s sites, but the result is on %s sites",
                     qcu_sites_name(out->sites), qcu_sites_name(sites)) &&
           QCU_CHECK(context, out->storage == in->storage, QCU_ERROR_MISMATCH,
                     "out is %s, but in is %s", qcu_storage_name(out->storage),
                     qcu_storage_name(in->storage)) &&
           qcu_check_columns(context, out, "out", in, "in") &&
           QCU_REQUIRE(context, form >= QCU_DIAGONAL || !qcu_spinors_overlap(out, in),
                       "out and in overlap");
}

QCU_API qcu_status qcu_dirac_apply(qcu_context *context, qcu_dirac *dirac, qcu_form form,
                                   qcu_mode mode, qcu_spinor *out, const qcu_spinor *in) {
    if (qcu_enter(context, __func__) &&
        qcu_all_ok(context, QCU_REQUIRE_OWN(context, dirac, "dirac") &&
                                qcu_check_application(context, form, mode, out, in)))
        qcu_apply_form(dirac, form, mode, out, in);
    return qcu_leave(context);
}

/* The storage of a solver's iteration unless the caller names one. 16 bits gain only where memory
 * traffic is the limit: not on the CPU, and not on a lattice too small to fill a GPU. */
QCU_PRIVATE qcu_storage qcu_fastest_storage(const qcu_context *context) {
    const bool traffic_bound = QCU_ON_CUDA && context->geometry.sites >= 16384;
    return QCU_WITH_I16 && traffic_bound ? QCU_I16 : QCU_WITH_F32 ? QCU_F32 : QCU_F64;
}

QCU_API qcu_status qcu_dirac_prepare(qcu_context *context, qcu_dirac *dirac, qcu_storage storage,
                                     int *link_reals) {
    if (!qcu_enter(context, __func__))
        return qcu_leave(context);
    const qcu_spinor like = qcu_pattern(context, storage ? storage : qcu_fastest_storage(context),
                                        QCU_EVEN_SITES, 1, 1);
    qcu_wilson bound = QCU_ZEROED;
    if (qcu_all_ok(context, QCU_REQUIRE_OWN(context, dirac, "dirac") &&
                                qcu_check_storage(context, storage, "storage")) &&

        qcu_bind(&bound, dirac, QCU_SCHUR_SYMMETRIC, QCU_PLAIN, like.storage, &like, false) &&
        link_reals)
        *link_reals = bound.hopping.links->reals;
    qcu_unbind(&bound);
    return qcu_leave(context);
}

#endif
