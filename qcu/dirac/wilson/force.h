/* The forces of M, G and their Schur complements: that of 2 Re y^+ F x at fixed vectors, which is a
 * hop force and a clover insertion, and that of ln |det A|. With M^ = A_pp - M_pq A_qq^-1 M_qp,
 * y^+ dM^ x = y^+ dM x once x_q = -A_qq^-1 M_qp x_p, and y_q likewise with M^+. The symmetric
 * complement S = A_pp^-1 M^ has dS = A_pp^-1 (dM^ - dA_pp S).
 *
 * This is all that the terms of hmc/ know of the discretisation. */
#ifndef QCU_DIRAC_WILSON_FORCE_H
#define QCU_DIRAC_WILSON_FORCE_H

#include "../../solve/even_odd.h"
#include "api.h"
#include "forms.h"
#include "hop_force.h"
#include "insertions.h"

typedef struct qcu_force_vectors {
    qcu_wilson form;
    qcu_spinor x, y;  /* f64, on all sites */
    qcu_spinor image; /* S x, if S is symmetric and has a clover term */
} qcu_force_vectors;

QCU_PRIVATE qcu_spinor qcu_sites_view(const qcu_spinor *whole, qcu_sites sites) {
    return sites == QCU_ALL_SITES ? qcu_column_view(whole, 0, 1)
                                  : qcu_parity_view(whole, qcu_first_parity(sites));
}

/* Collective: one column. Without y, it is F x. */
QCU_PRIVATE bool qcu_add_column_force(qcu_force_sum *sum, qcu_force_vectors *v, const qcu_spinor *y,
                                      const qcu_spinor *x, double coefficient) {
    const qcu_dirac *dirac = v->form.dirac;
    const qcu_linear_operator *op = &v->form.op;
    const qcu_spinor own_x = qcu_sites_view(&v->x, x->sites),
                     own_y = qcu_sites_view(&v->y, x->sites);
    qcu_convert(x, &own_x);
    if (y)
        qcu_convert(y, &own_y);
    else
        qcu_apply_operator(op, QCU_PLAIN, &own_y, &own_x);
    if (x->sites != QCU_ALL_SITES) {
        const qcu_sites others = qcu_opposite_sites(x->sites);
        const qcu_spinor other_x = qcu_sites_view(&v->x, others),
                         other_y = qcu_sites_view(&v->y, others);
        qcu_reconstruct(op, QCU_PLAIN, &own_x, &other_x, NULL);
        qcu_reconstruct(op, QCU_ADJOINT, &own_y, &other_y, NULL);
    }
    qcu_add_hop_force(dirac, &v->y, &v->x, -coefficient * dirac->couplings.hop, sum->force);
    if (v->image.data) {
        qcu_apply_operator(op, QCU_PLAIN, &v->image, &own_x);
        QCU_BLAS(mxpy, QCU_NO_COEFFICIENTS, &v->image, &own_x);
    }
    bool ok = true;
    for (int part = 0; ok && qcu_has_clover(dirac) && part < 2 * x->shape.copies; ++part)
        ok = qcu_insert(sum, dirac, part % 2, qcu_part_view(&v->y, part % 2, part / 2).data,
                        qcu_part_view(&v->x, part % 2, part / 2).data, NULL, coefficient);
    return ok;
}

QCU_PRIVATE bool qcu_check_differentiable(const qcu_dirac *dirac) {
    return QCU_REQUIRE(dirac->context, !dirac->supplied,
                       "the operator's clover term was imported, so its derivative is unknown");
}

/* Collective: the force of 2 Re y^+ F x. Without y, that is F x. */
QCU_PRIVATE bool qcu_add_dirac_force(qcu_force_sum *sum, qcu_dirac *dirac, qcu_form form,
                                     const qcu_spinor *y, const qcu_spinor *x, double coefficient) {
    qcu_context *context = dirac->context;
    const qcu_spinor whole = qcu_pattern(context, QCU_F64, QCU_ALL_SITES, 1, x->shape.copies),
                     like = qcu_pattern_like(x, QCU_F64, 1);
    qcu_scope scope = qcu_scope_open(context);
    qcu_force_vectors v = QCU_ZEROED;
    v.x = qcu_take_like(&scope, &whole);
    v.y = qcu_take_like(&scope, &whole);
    if (form == QCU_SCHUR_SYMMETRIC && qcu_has_clover(dirac))
        v.image = qcu_take_like(&scope, &like);
    bool ok =
        qcu_all_ok(context, qcu_check_differentiable(dirac) && qcu_renew_force_factors(dirac)) &&
        qcu_prepare_wilson(&v.form, &scope, dirac, form, QCU_PLAIN, &like, QCU_EXACT_LINKS);
    for (int column = 0; ok && column < x->columns; ++column) {
        const qcu_spinor right = qcu_column_view(x, column, 1),
                         left = qcu_column_view(y ? y : x, column, 1);
        ok = qcu_add_column_force(sum, &v, y ? &left : NULL, &right, coefficient);
    }
    qcu_scope_close(&scope);
    return ok;
}

/* Collective: d ln |det A| = tr(P dA) for each copy, where P is the Hermitian part of A^-1. */
QCU_PRIVATE bool qcu_add_log_det_force(qcu_force_sum *sum, qcu_dirac *dirac, qcu_sites sites,
                                       int copies, double coefficient) {
    bool ok =
        qcu_all_ok(dirac->context, qcu_check_differentiable(dirac) && qcu_follow_gauge(dirac));
    QCU_FOR_PARITIES (parity, sites) {
        qcu_diagonal inverse;
        ok = ok &&
             (!qcu_has_clover(dirac) ||
              (qcu_get_inverse(dirac, QCU_F64, copies, parity, &inverse) &&
               qcu_insert(sum, dirac, parity, NULL, NULL, inverse.blocks, copies * coefficient)));
    }
    return ok;
}

/* Collective: ln |det A| on the sites of one parity. */
QCU_PRIVATE bool qcu_log_det_of(qcu_dirac *dirac, int parity, double *log_det) {
    qcu_diagonal inverse;
    const bool ok = qcu_get_inverse(dirac, QCU_F64, 1, parity, &inverse);
    *log_det = qcu_inverse_of(dirac, 1, parity)->log_det.re;
    return ok;
}

/* Whether QCU_NORMAL on the whole lattice is M^+ M plus a shift, which no Schur complement has. */
QCU_PRIVATE bool qcu_normal_is_shifted(const qcu_dirac *dirac) {
    return qcu_has_diquark(&dirac->params);
}

QCU_PRIVATE double qcu_normal_shift(const qcu_dirac *dirac) {
    return qcu_diquark_shift(&dirac->params);
}

/* `y` may be NULL. */
QCU_PRIVATE bool qcu_check_force_vectors(qcu_context *context, const qcu_dirac *dirac,
                                         qcu_form form, const qcu_spinor *y, const qcu_spinor *x) {
    return QCU_REQUIRE_OWN(context, dirac, "dirac") && qcu_check_spinor(context, x, "x") &&
           qcu_check_form(context, form, QCU_PLAIN, x->sites) &&
           QCU_REQUIRE(context, form < QCU_HOP, "form must be QCU_FULL or a Schur complement") &&
           (!y || (QCU_REQUIRE_OWN(context, y, "y") && qcu_check_alike(context, y, "y", x, "x")));
}

QCU_PRIVATE bool qcu_check_force_sum(const qcu_dirac *dirac, double coefficient,
                                     const qcu_force_sum *sum) {
    qcu_context *context = dirac->context;
    return qcu_check_number(context, coefficient, "coefficient") && QCU_REQUIRE_SET(context, sum) &&
           QCU_CHECK(context, dirac->gauge == sum->gauge, QCU_ERROR_MISMATCH,
                     "dirac is on another gauge field than the term that sum was given to");
}

QCU_API qcu_status qcu_force_sum_add_dirac(qcu_context *context, qcu_dirac *dirac, qcu_form form,
                                           const qcu_spinor *y, const qcu_spinor *x,
                                           double coefficient, qcu_force_sum *sum) {
    if (qcu_enter(context, __func__) &&
        qcu_all_ok(context, QCU_REQUIRE_SET(context, y) &&
                                qcu_check_force_vectors(context, dirac, form, y, x) &&
                                qcu_check_force_sum(dirac, coefficient, sum)))
        qcu_add_dirac_force(sum, dirac, form, y, x, coefficient);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_force_sum_add_log_det(qcu_context *context, qcu_dirac *dirac,
                                             qcu_sites sites, double coefficient,
                                             qcu_force_sum *sum) {
    if (qcu_enter(context, __func__) &&
        qcu_all_ok(context, QCU_REQUIRE_OWN(context, dirac, "dirac") &&
                                qcu_check_sites(context, sites) &&
                                qcu_check_force_sum(dirac, coefficient, sum)))
        qcu_add_log_det_force(sum, dirac, sites, 1, coefficient);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_dirac_force(qcu_context *context, qcu_dirac *dirac, qcu_form form,
                                   const qcu_spinor *y, const qcu_spinor *x, double coefficient,
                                   qcu_algebra *force) {
    if (qcu_enter(context, __func__) &&
        qcu_all_ok(context, QCU_REQUIRE_SET(context, y) &&
                                qcu_check_force_vectors(context, dirac, form, y, x) &&
                                qcu_check_force(context, coefficient, force))) {
        qcu_force_sum sum = qcu_begin_force_sum(dirac->gauge, force);
        qcu_add_dirac_force(&sum, dirac, form, y, x, coefficient);
        qcu_end_force_sum(&sum);
    }
    return qcu_leave(context);
}

QCU_API qcu_status qcu_two_flavour_force(qcu_context *context, qcu_dirac *dirac, qcu_form form,
                                         bool with_log_det, const qcu_spinor *x, double coefficient,
                                         qcu_algebra *force) {
    if (qcu_enter(context, __func__) &&
        qcu_all_ok(context, qcu_check_force_vectors(context, dirac, form, NULL, x) &&
                                QCU_REQUIRE_SAME(context, with_log_det) &&
                                qcu_check_force(context, coefficient, force))) {
        qcu_force_sum sum = qcu_begin_force_sum(dirac->gauge, force);
        if (qcu_add_dirac_force(&sum, dirac, form, NULL, x, -coefficient) && with_log_det &&
            form != QCU_FULL)
            qcu_add_log_det_force(&sum, dirac,
                                  form == QCU_SCHUR_SYMMETRIC ? QCU_ALL_SITES
                                                              : qcu_opposite_sites(x->sites),
                                  x->shape.copies, -2 * coefficient);
        qcu_end_force_sum(&sum);
    }
    return qcu_leave(context);
}

QCU_API qcu_status qcu_log_det_force(qcu_context *context, qcu_dirac *dirac, qcu_sites sites,
                                     double coefficient, qcu_algebra *force) {
    if (qcu_enter(context, __func__) &&
        qcu_all_ok(context, QCU_REQUIRE_OWN(context, dirac, "dirac") &&
                                qcu_check_sites(context, sites) &&
                                qcu_check_force(context, coefficient, force))) {
        qcu_force_sum sum = qcu_begin_force_sum(dirac->gauge, force);
        qcu_add_log_det_force(&sum, dirac, sites, 1, coefficient);
        qcu_end_force_sum(&sum);
    }
    return qcu_leave(context);
}

#endif
