/* Two flavours of the operator F, as the functions of a term:
 *
 *     pair     S = phi^+ (F^+ F)^-1 phi - 2 ln |det A_oo|,
 *     ratio    S = b^+ (F^+ F)^-1 b - 2 ln |det A_oo| + 2 ln |det A'_oo|,    b = W^+ phi.
 *
 * F is the Schur complement on the even sites, or M itself without the determinants. W and A' are
 * the heavy operator's. With a diquark source F^+ F stands for M^+ M + kappa^2 |j|^2. All functions
 * here are collective. */
#ifndef QCU_HMC_FLAVOURS_H
#define QCU_HMC_FLAVOURS_H

#include "../dirac/wilson/force.h"
#include "../gauge/energy.h"
#include "history.h"
#include "term.h"

typedef struct qcu_flavours {
    qcu_term *term;
    qcu_quark_term_params params; /* with the defaults filled in */
    qcu_form form;
    qcu_history history;
    qcu_method method; /* params.method, or what that has fallen back on since the last refresh */
    qcu_scope scope;   /* of b and x, while a function runs */
    qcu_spinor b, x;   /* a pair's b is phi */
} qcu_flavours;

QCU_PRIVATE void qcu_destroy_flavours(void *self) {
    qcu_flavours *f = (qcu_flavours *)self;
    qcu_forget(&f->history);
    qcu_spinor_destroy(f->term->pseudofermion);
    qcu_dirac_destroy(f->params.quark);
    qcu_dirac_destroy(f->params.heavy);
}

/* The operators' parameters may change after the term is made, so each use checks them. */
QCU_PRIVATE bool qcu_check_term_operators(qcu_context *context, const qcu_quark_term_params *p,
                                          qcu_form form) {
    return QCU_REQUIRE(context, !p->heavy || !qcu_has_diquark(&p->heavy->params),
                       "heavy must have no diquark source") &&
           QCU_REQUIRE(
               context, form == QCU_FULL || !qcu_has_diquark(&p->quark->params),
               "quark has gained a diquark source, which needs a term on the whole lattice");
}

QCU_PRIVATE qcu_solve_params qcu_term_solver(const qcu_quark_term_params *p, qcu_form form,
                                             double tolerance) {
    qcu_solve_params solver = QCU_ZEROED;
    solver.tolerance = tolerance;
    solver.form = form;
    solver.mode = QCU_NORMAL;
    solver.method = p->method;
    solver.precision = p->precision;
    solver.max_iterations = p->max_iterations;
    return solver;
}

QCU_PRIVATE bool qcu_begin_flavours(qcu_flavours *f) {
    const qcu_spinor *phi = f->term->pseudofermion;
    f->scope = qcu_scope_open(phi->context);
    f->b = f->params.heavy ? qcu_take_like(&f->scope, phi) : qcu_column_view(phi, 0, 1);
    f->x = qcu_take_like(&f->scope, phi);
    return qcu_all_ok(phi->context, qcu_check_term_operators(phi->context, &f->params, f->form));
}

QCU_PRIVATE qcu_status qcu_end_flavours(qcu_context *context, qcu_flavours *f) {
    qcu_scope_close(&f->scope);
    return context->comm.error.status;
}

/* On the caller's own links. */
QCU_PRIVATE bool qcu_apply_exactly(qcu_dirac *dirac, qcu_form form, qcu_mode mode,
                                   const qcu_spinor *out, const qcu_spinor *in) {
    qcu_scope scope = qcu_scope_open(in->context);
    qcu_prepared_form w;
    const bool ok = qcu_prepare_form(&w, &scope, dirac, form, mode, in, QCU_EXACT_LINKS);
    if (ok)
        qcu_apply_operator(&w.op, mode, out, in);
    qcu_scope_close(&scope);
    return ok;
}

/* Forgets what earlier solves have left, and draws b = F^+ eta + kappa |j| eta', which has the
 * weight exp(-S). */
QCU_PRIVATE bool qcu_draw_flavours(qcu_flavours *f, qcu_random *random) {
    qcu_dirac *quark = f->params.quark;
    qcu_forget(&f->history);
    qcu_begin_trajectory_solves(quark);
    f->method = f->params.method;
    qcu_fill_noise(&f->x, QCU_NOISE_GAUSSIAN, random);
    const bool ok = qcu_apply_exactly(quark, f->form, QCU_ADJOINT, &f->b, &f->x);
    if (ok && qcu_has_diquark(&quark->params)) {
        qcu_fill_noise(&f->x, QCU_NOISE_GAUSSIAN, random);
        QCU_BLAS(axpy, qcu_reals(sqrt(qcu_diquark_shift(&quark->params)), 0, 0), &f->x, &f->b);
    }
    return ok;
}

/* A ratio's phi = (W^+)^-1 b goes by way of x, so that a failure leaves it. */
QCU_PRIVATE qcu_status qcu_refresh_flavours(qcu_context *context, void *self, qcu_random *random) {
    qcu_flavours *f = (qcu_flavours *)self;
    const qcu_quark_term_params *p = &f->params;
    if (qcu_begin_flavours(f) && qcu_draw_flavours(f, random) && p->heavy) {
        qcu_solve_params solver = qcu_term_solver(p, f->form, p->energy_tolerance);
        qcu_solve_result result = QCU_ZEROED;
        solver.mode = QCU_ADJOINT;
        solver.method = p->method == QCU_MULTIGRID ? QCU_AUTO : p->method;
        qcu_begin_trajectory_solves(p->heavy);
        if (qcu_solve_inside(p->heavy, &f->x, &f->b, &solver, &result))
            qcu_convert(&f->x, f->term->pseudofermion);
        qcu_term_count_iterations(f->term, result.iterations);
    }
    return qcu_end_flavours(context, f);
}

/* b, and x = (F^+ F)^-1 b. Once a solve has had to fall back on CG, later ones start with it. */
QCU_PRIVATE bool qcu_solve_flavours(qcu_flavours *f, double tolerance) {
    const qcu_quark_term_params *p = &f->params;
    qcu_solve_params solver = qcu_term_solver(p, f->form, tolerance);
    qcu_solve_result result = QCU_ZEROED;
    solver.method = f->method;
    const bool ok = qcu_begin_flavours(f) &&
                    (!p->heavy || qcu_apply_exactly(p->heavy, f->form, QCU_ADJOINT, &f->b,
                                                    f->term->pseudofermion)) &&
                    qcu_solve_remembering(&f->history, p->quark, &f->x, &f->b, solver, &result);
    qcu_term_count_iterations(f->term, result.iterations);
    f->method = ok && result.method == QCU_CG ? QCU_CG : f->method;
    return ok;
}

QCU_PRIVATE void qcu_add_to_energy(qcu_energy *energy, double term) {
    double sums[2] = {energy->coarse, energy->fine};
    qcu_add_energy(sums, term);
    energy->coarse = sums[0];
    energy->fine = sums[1];
}

/* energy += weight ln |det A_oo|, where that depends on the links */
QCU_PRIVATE bool qcu_add_odd_determinant(qcu_dirac *dirac, double weight, qcu_energy *energy) {
    qcu_complex_f64 log_det = {0, 0};
    const bool ok = dirac->family || qcu_add_log_det(dirac, QCU_ODD_SITES, &log_det);
    qcu_add_to_energy(energy, weight * log_det.re);
    return ok;
}

/* b^+ x is taken as 2 Re b^+ x - x^+ F^+ F x. */
QCU_PRIVATE qcu_status qcu_flavours_energy(qcu_context *context, void *self, qcu_energy *energy) {
    qcu_flavours *f = (qcu_flavours *)self;
    const qcu_quark_term_params *p = &f->params;
    if (!qcu_solve_flavours(f, p->energy_tolerance))
        return qcu_end_flavours(context, f);
    const qcu_spinor image = qcu_take_like(&f->scope, &f->x);
    if (qcu_apply_exactly(p->quark, f->form, QCU_NORMAL, &image, &f->x) &&
        qcu_quadratic_energy(1, &f->x, &f->b, &image, "the pseudofermion", energy) &&
        f->form != QCU_FULL && qcu_add_odd_determinant(p->quark, -2, energy) && p->heavy)
        qcu_add_odd_determinant(p->heavy, 2, energy);
    return qcu_end_flavours(context, f);
}

/* dS = -2 Re (F x)^+ dF x + 2 Re phi^+ dW x, and the determinants. */
QCU_PRIVATE qcu_status qcu_flavours_force(qcu_context *context, void *self, double coefficient,
                                          qcu_force_sum *sum) {
    qcu_flavours *f = (qcu_flavours *)self;
    const qcu_quark_action light = {f->params.quark, f->form, NULL,          &f->x,
                                    -coefficient,    0,       QCU_ALL_SITES, NULL},
                           heavy = {f->params.heavy, f->form, f->term->pseudofermion, &f->x,
                                    coefficient,     0,       QCU_ALL_SITES,          NULL};
    if (qcu_solve_flavours(f, f->params.force_tolerance) &&
        qcu_add_quark_force(sum, qcu_with_log_det(light)) && heavy.dirac)
        qcu_add_quark_force(sum, qcu_with_log_det(heavy));
    return qcu_end_flavours(context, f);
}

#endif
