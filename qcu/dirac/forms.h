/* M, its Schur complements and its parts, as sequences of stencil passes. */
#ifndef QCU_DIRAC_FORMS_H
#define QCU_DIRAC_FORMS_H

#include "stencil.h"

/* A form with all that it needs in one storage, so that applying it cannot fail or allocate. */
typedef struct qcu_bound {
    qcu_dirac *dirac;
    qcu_form form;
    qcu_storage storage;
    const qcu_links *links;
    qcu_diagonal diagonal[2], inverse[2];
    qcu_spinor between; /* on the other parity, for Schur forms */
    qcu_spinor middle;  /* F in, for QCU_NORMAL */
} qcu_bound;

QCU_PRIVATE bool qcu_is_schur(qcu_form form) {
    return form == QCU_SCHUR_ASYMMETRIC || form == QCU_SCHUR_SYMMETRIC;
}

QCU_PRIVATE qcu_sites qcu_opposite_sites(qcu_sites sites) {
    return sites == QCU_ALL_SITES ? sites : qcu_sites_of(sites == QCU_EVEN_SITES);
}

/* On the CPU, expanding 8 reals costs more time than their bytes save. */
QCU_PRIVATE int qcu_least_link_reals(const qcu_dirac *dirac) {
    return dirac->params.link_reals ? dirac->params.link_reals : QCU_ON_CUDA ? 8 : 12;
}

/* Collective. `sites` are those of the input. With `exact` the links are the caller's own. The
 * struct starts zeroed, and goes to qcu_unbind in any case. */
QCU_PRIVATE bool qcu_bind(qcu_bound *bound, qcu_dirac *dirac, qcu_form form, qcu_mode mode,
                          qcu_storage storage, qcu_sites sites, bool exact) {
    qcu_context *context = dirac->context;
    bound->dirac = dirac;
    bound->form = form;
    bound->storage = storage;
    if (!qcu_agree(context,
                   qcu_follow_gauge(dirac) && qcu_renew_factors(dirac, storage) &&
                       (!qcu_is_schur(form) || qcu_take_spinor(context, &bound->between, storage,
                                                               qcu_opposite_sites(sites))) &&
                       (mode != QCU_NORMAL ||
                        qcu_take_spinor(context, &bound->middle, storage,
                                        form == QCU_HOP ? qcu_opposite_sites(sites) : sites))))
        return false;
    for (int parity = 0; parity < 2; ++parity) {
        const bool own = sites != qcu_sites_of(1 - parity);
        const bool diagonal =
            own && (form == QCU_FULL || form == QCU_SCHUR_ASYMMETRIC || form == QCU_DIAGONAL);
        const bool inverse =
            own ? form == QCU_SCHUR_SYMMETRIC || form == QCU_DIAGONAL_INVERSE : qcu_is_schur(form);
        if ((diagonal && !qcu_get_diagonal(dirac, storage, parity, &bound->diagonal[parity])) ||
            (inverse && !qcu_get_inverse(dirac, storage, parity, &bound->inverse[parity])))
            return false;
    }
    if (form >= QCU_DIAGONAL)
        return true;
    bound->links = exact ? &dirac->gauge->links
                         : qcu_links_in(dirac->gauge, storage, qcu_least_link_reals(dirac));
    return bound->links != NULL;
}

QCU_PRIVATE void qcu_unbind(qcu_bound *bound) {
    qcu_give_back_spinor(&bound->between);
    qcu_give_back_spinor(&bound->middle);
}

/* A pass between fields of one parity each. x and diagonal may be NULL. */
QCU_PRIVATE void qcu_hop(const qcu_bound *bound, bool adjoint, const qcu_spinor *out,
                         double hop_scale, const qcu_spinor *in, const qcu_spinor *x,
                         qcu_finish finish, const qcu_diagonal *diagonal) {
    const qcu_pass pass = qcu_pass_of(adjoint, out, hop_scale, in, x, finish, diagonal);
    qcu_run_pass(bound->dirac, bound->links, bound->storage, &pass);
}

QCU_PRIVATE void qcu_apply_schur(const qcu_bound *bound, bool adjoint, const qcu_spinor *out,
                                 const qcu_spinor *in) {
    const int parity = qcu_first_parity(in->sites);
    const double hop = bound->dirac->couplings.hop;
    const bool inverse_first = bound->form == QCU_SCHUR_SYMMETRIC && adjoint;
    if (inverse_first)
        qcu_run_diagonal(&bound->inverse[parity], true, out, in);
    qcu_hop(bound, adjoint, &bound->between, hop, inverse_first ? out : in, NULL, QCU_FINISH_ON_HOP,
            &bound->inverse[1 - parity]);
    if (inverse_first)
        qcu_hop(bound, adjoint, out, -hop, &bound->between, in, QCU_FINISH_SUM, NULL);
    else if (bound->form == QCU_SCHUR_SYMMETRIC)
        qcu_hop(bound, adjoint, out, -hop, &bound->between, in, QCU_FINISH_ON_HOP,
                &bound->inverse[parity]);
    else
        qcu_hop(bound, adjoint, out, -hop, &bound->between, in, QCU_FINISH_ON_X,
                &bound->diagonal[parity]);
}

QCU_PRIVATE void qcu_apply_once(const qcu_bound *bound, bool adjoint, const qcu_spinor *out,
                                const qcu_spinor *in) {
    if (qcu_is_schur(bound->form)) {
        qcu_apply_schur(bound, adjoint, out, in);
        return;
    }
    QCU_FOR_PARITIES (parity, out->sites) {
        const qcu_spinor target = qcu_parity_view(out, parity), same = qcu_parity_view(in, parity),
                         other = qcu_parity_view(in, 1 - parity);
        if (bound->form == QCU_FULL)
            qcu_hop(bound, adjoint, &target, -bound->dirac->couplings.hop, &other, &same,
                    QCU_FINISH_ON_X, &bound->diagonal[parity]);
        else if (bound->form == QCU_HOP)
            qcu_hop(bound, adjoint, &target, 1, &other, NULL, QCU_FINISH_SUM, NULL);
        else
            qcu_run_diagonal(bound->form == QCU_DIAGONAL ? &bound->diagonal[parity]
                                                         : &bound->inverse[parity],
                             adjoint, &target, &same);
    }
}

/* Collective. */
QCU_PRIVATE void qcu_apply_bound(const qcu_bound *bound, qcu_mode mode, const qcu_spinor *out,
                                 const qcu_spinor *in) {
    if (mode == QCU_NORMAL)
        qcu_apply_once(bound, false, &bound->middle, in);
    qcu_apply_once(bound, mode != QCU_PLAIN, out, mode == QCU_NORMAL ? &bound->middle : in);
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
                     "a Schur form needs fields on one parity");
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
           QCU_REQUIRE(context, form >= QCU_DIAGONAL || !qcu_spinors_overlap(out, in),
                       "out and in overlap");
}

QCU_API qcu_status qcu_dirac_apply(qcu_context *context, qcu_dirac *dirac, qcu_form form,
                                   qcu_mode mode, qcu_spinor *out, const qcu_spinor *in) {
    if (!qcu_enter(context, __func__) ||
        !qcu_agree(context, QCU_REQUIRE_OWN(context, dirac, "dirac") &&
                                qcu_check_application(context, form, mode, out, in)))
        return qcu_leave(context);
    const double choices[] = {(double)form, (double)mode, (double)in->sites, (double)in->storage};
    qcu_bound bound = QCU_ZEROED;
    if (qcu_team_same(&context->team, choices, 4, "form, mode or the kind of the fields") &&
        qcu_bind(&bound, dirac, form, mode, in->storage, in->sites, false))
        qcu_apply_bound(&bound, mode, out, in);
    qcu_unbind(&bound);
    return qcu_leave(context);
}

/* The storage of a solver's iteration unless the caller names one. */
#ifdef QCU_WITHOUT_F32
#define QCU_FASTEST_STORAGE QCU_F64
#else
#define QCU_FASTEST_STORAGE QCU_F32
#endif

QCU_API qcu_status qcu_dirac_prepare(qcu_context *context, qcu_dirac *dirac, qcu_storage storage,
                                     int *link_reals) {
    if (!qcu_enter(context, __func__))
        return qcu_leave(context);
    qcu_bound bound = QCU_ZEROED;
    if (qcu_agree(context, QCU_REQUIRE_OWN(context, dirac, "dirac") &&
                               qcu_check_storage(context, storage, "storage")) &&
        qcu_same_choice(context, storage, "storage") &&
        qcu_bind(&bound, dirac, QCU_SCHUR_SYMMETRIC, QCU_PLAIN,
                 storage ? storage : QCU_FASTEST_STORAGE, QCU_EVEN_SITES, false) &&
        link_reals)
        *link_reals = bound.links->reals;
    qcu_unbind(&bound);
    return qcu_leave(context);
}

#endif
