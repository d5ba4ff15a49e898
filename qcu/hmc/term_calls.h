/* Refresh, energy and force of a term. A quark term is
 *
 *     S = b^+ (F^+ F)^-1 b - 2 ln |det A_oo| + 2 ln |det A'_oo|,    b = W^+ phi,
 *
 * where W and its A' are the heavy operator's, if there is one. */
#ifndef QCU_HMC_TERM_CALLS_H
#define QCU_HMC_TERM_CALLS_H

#include "../field/sources.h"
#include "../dirac/wilson/force.h"
#include "term.h"

/* Work space, given back by qcu_end_term. */
typedef struct qcu_term_work {
    qcu_spinor b, x, image;
} qcu_term_work;

/* Collective. */
QCU_PRIVATE bool qcu_begin_term(const qcu_term *term, qcu_term_work *work) {
    const qcu_spinor *phi = term->pseudofermion;
    return qcu_all_ok(term->context,
                      qcu_check_term_operators(term->context, &term->params, term->form) &&
                          qcu_take_spinor(&work->b, phi, QCU_F64, 1) &&
                          qcu_take_spinor(&work->x, phi, QCU_F64, 1) &&
                          qcu_take_spinor(&work->image, phi, QCU_F64, 1));
}

QCU_PRIVATE void qcu_end_term(qcu_term_work *work) {
    qcu_give_back_spinor(&work->b);
    qcu_give_back_spinor(&work->x);
    qcu_give_back_spinor(&work->image);
}

/* Collective: on the caller's own links. */
QCU_PRIVATE bool qcu_apply_exactly(qcu_dirac *dirac, qcu_form form, qcu_mode mode,
                                   const qcu_spinor *out, const qcu_spinor *in) {
    qcu_wilson bound = QCU_ZEROED;
    const bool ok = qcu_bind(&bound, dirac, form, mode, QCU_F64, in, true);
    if (ok)
        qcu_apply_bound(&bound, mode, out, in, NULL);
    qcu_unbind(&bound);
    return ok;
}

/* Collective: fills b and x. */
QCU_PRIVATE bool qcu_solve_term(qcu_term *term, qcu_term_work *work, double tolerance) {
    const qcu_quark_term_params *p = &term->params;
    qcu_solve_params solver = qcu_term_solver(p, term->form, tolerance);
    qcu_solve_result result = QCU_ZEROED;
    solver.method = term->method;
    if (!qcu_begin_term(term, work) ||
        (p->heavy &&
         !qcu_apply_exactly(p->heavy, term->form, QCU_ADJOINT, &work->b, term->pseudofermion)))
        return false;
    if (!p->heavy)
        qcu_convert(term->pseudofermion, &work->b);
    const bool ok =
        qcu_solve_remembering(&term->history, p->quark, &work->x, &work->b, solver, &result);
    term->iterations += result.iterations;
    term->method = ok && result.method == QCU_CG ? QCU_CG : term->method;
    return ok;
}

/* Collective: b = F^+ eta + kappa |j| eta' has the covariance F^+ F + kappa^2 |j|^2. */
QCU_PRIVATE bool qcu_refresh_term(qcu_term *term, qcu_random *random) {
    const qcu_quark_term_params *p = &term->params;
    if (!p->quark)
        return true;
    qcu_term_work work = QCU_ZEROED;
    qcu_forget(&term->history);
    qcu_reset_multigrid(p->quark);
    if (p->heavy)
        qcu_reset_multigrid(p->heavy);
    term->method = p->method;
    bool ok = qcu_begin_term(term, &work);
    if (ok) {
        qcu_fill_noise(&work.x, QCU_NOISE_GAUSSIAN, random);
        ok = qcu_apply_exactly(p->quark, term->form, QCU_ADJOINT, &work.b, &work.x);
    }
    if (ok && qcu_has_diquark(&p->quark->params)) {
        qcu_fill_noise(&work.x, QCU_NOISE_GAUSSIAN, random);
        QCU_BLAS(axpy, qcu_reals(sqrt(qcu_diquark_shift(&p->quark->params)), 0, 0), &work.x,
                 &work.b);
    }
    if (ok && p->heavy) {
        qcu_solve_params solver = qcu_term_solver(p, term->form, p->energy_tolerance);
        qcu_solve_result result = QCU_ZEROED;
        solver.mode = QCU_ADJOINT;
        solver.method = p->method == QCU_MULTIGRID ? QCU_AUTO : p->method;
        ok = qcu_solve_inside(p->heavy, &work.x, &work.b, &solver, &result);
        term->iterations += result.iterations;
    }
    if (ok)
        qcu_convert(p->heavy ? &work.x : &work.b, term->pseudofermion);
    qcu_end_term(&work);
    return ok;
}

/* Collective. */
QCU_PRIVATE bool qcu_energy_of_term(qcu_term *term, qcu_energy *energy) {
    const qcu_quark_term_params *p = &term->params;
    if (!p->quark)
        return qcu_gauge_energy_of(term->gauge, &term->action, energy);
    qcu_term_work work = QCU_ZEROED;
    bool ok = qcu_solve_term(term, &work, p->energy_tolerance) &&
              qcu_apply_exactly(p->quark, term->form, QCU_NORMAL, &work.image, &work.x);
    if (ok) {
        QCU_BLAS(energy, qcu_reals(1, 0, 0), &work.x, &work.b, &work.image);
        ok = qcu_collect_energy(term->context, energy, "the pseudofermion");
    }
    qcu_end_term(&work);
    for (int heavy = 0; ok && term->form != QCU_FULL && heavy <= (p->heavy != NULL); ++heavy) {
        qcu_dirac *dirac = heavy ? p->heavy : p->quark;
        qcu_diagonal inverse;
        ok = qcu_get_inverse(dirac, QCU_F64, 1, 1, &inverse);
        double sums[2] = {energy->coarse, energy->fine};
        qcu_add_energy(sums, (heavy ? 2 : -2) * qcu_inverse_of(dirac, 1, 1)->log_det.re);
        energy->coarse = sums[0];
        energy->fine = sums[1];
    }
    return ok;
}

/* Collective: dS = 2 Re phi^+ dW x - 2 Re (F x)^+ dF x, and the determinants'. */
QCU_PRIVATE bool qcu_add_term_force(qcu_force_sum *sum, qcu_term *term, double coefficient) {
    const qcu_quark_term_params *p = &term->params;
    if (!p->quark)
        return qcu_add_gauge_force(term->gauge, &term->action, coefficient, sum->force);
    qcu_term_work work = QCU_ZEROED;
    bool ok = qcu_solve_term(term, &work, p->force_tolerance);
    for (int heavy = 0; ok && heavy <= (p->heavy != NULL); ++heavy) {
        qcu_dirac *dirac = heavy ? p->heavy : p->quark;
        const double weight = heavy ? coefficient : -coefficient;
        ok = qcu_add_dirac_force(sum, dirac, term->form, heavy ? term->pseudofermion : NULL,
                                 &work.x, weight) &&
             (term->form == QCU_FULL ||
              qcu_add_log_det_force(sum, dirac, QCU_ODD_SITES, 1, 2 * weight));
    }
    qcu_end_term(&work);
    return ok;
}

/* The links may have changed since the term was made. */
QCU_PRIVATE bool qcu_check_term(qcu_context *context, const qcu_term *term) {
    return QCU_REQUIRE_OWN(context, term, "term") &&
           (term->params.quark || qcu_check_periodic_action(term->gauge));
}

QCU_API qcu_status qcu_term_refresh(qcu_context *context, qcu_term *term, qcu_random *random) {
    if (qcu_enter(context, __func__) &&
        qcu_all_ok(context,
                   QCU_REQUIRE_OWN(context, term, "term") && qcu_check_random(context, random)))
        qcu_refresh_term(term, random);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_term_energy(qcu_context *context, qcu_term *term, qcu_energy *energy) {
    if (qcu_enter(context, __func__) &&
        qcu_all_ok(context, qcu_check_term(context, term) && QCU_REQUIRE_SET(context, energy)))
        qcu_energy_of_term(term, energy);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_term_force(qcu_context *context, qcu_term *term, double coefficient,
                                  qcu_algebra *force) {
    if (qcu_enter(context, __func__) &&
        qcu_all_ok(context,
                   qcu_check_term(context, term) && qcu_check_force(context, coefficient, force))) {
        qcu_force_sum sum = qcu_start_forces(term->gauge, force);
        qcu_add_term_force(&sum, term, coefficient);
        qcu_finish_forces(&sum);
    }
    return qcu_leave(context);
}

#endif
