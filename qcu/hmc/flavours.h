/* What the pair and the ratio share: two flavours of the operator F, on a source b,
 *
 *     S = b^+ (F^+ F)^-1 b - 2 ln |det A_oo|.
 *
 * F is the Schur complement on the even sites, or M itself without the determinant. With a diquark
 * source F^+ F stands for M^+ M + kappa^2 |j|^2. All functions here are collective. */
#ifndef QCU_HMC_FLAVOURS_H
#define QCU_HMC_FLAVOURS_H

#include "../dirac/wilson/force.h"
#include "../gauge/energy.h"
#include "history.h"
#include "term.h"

/* The `self` of both terms. */
typedef struct qcu_flavours {
    qcu_term *term;
    qcu_quark_term_params params; /* with the defaults filled in */
    qcu_form form;
    qcu_spinor *pseudofermion;
    qcu_history history;
    qcu_method method; /* params.method, or what that has fallen back on since the last refresh */
} qcu_flavours;

QCU_PRIVATE void qcu_destroy_flavours(void *self) {
    qcu_flavours *f = (qcu_flavours *)self;
    qcu_forget(&f->history);
    qcu_spinor_destroy(f->pseudofermion);
    qcu_dirac_destroy(f->params.quark);
    qcu_dirac_destroy(f->params.heavy);
}

/* The operators' parameters may change after the term is made, so each use checks them. */
QCU_PRIVATE bool qcu_check_term_operators(qcu_context *context, const qcu_quark_term_params *p,
                                          qcu_form form) {
    return QCU_REQUIRE(context, !p->heavy || !qcu_normal_is_shifted(p->heavy),
                       "heavy must have no diquark source") &&
           QCU_REQUIRE(
               context, form == QCU_FULL || !qcu_normal_is_shifted(p->quark),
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

/* Fields like the pseudofermion. */
typedef struct qcu_term_work {
    qcu_scope scope;
    qcu_spinor b, x, image;
} qcu_term_work;

/* The scope is to be closed in any case. */
QCU_PRIVATE bool qcu_begin_flavours(const qcu_flavours *f, qcu_term_work *work) {
    qcu_context *context = f->term->context;
    work->scope = qcu_scope_open(context);
    work->b = qcu_take_like(&work->scope, f->pseudofermion);
    work->x = qcu_take_like(&work->scope, f->pseudofermion);
    work->image = qcu_take_like(&work->scope, f->pseudofermion);
    return qcu_all_ok(context, qcu_check_term_operators(context, &f->params, f->form));
}

/* On the caller's own links. */
QCU_PRIVATE bool qcu_apply_exactly(qcu_dirac *dirac, qcu_form form, qcu_mode mode,
                                   const qcu_spinor *out, const qcu_spinor *in) {
    qcu_scope scope = qcu_scope_open(in->context);
    qcu_wilson w;
    const bool ok = qcu_prepare_wilson(&w, &scope, dirac, form, mode, in, QCU_EXACT_LINKS);
    if (ok)
        qcu_apply_operator(&w.op, mode, out, in);
    qcu_scope_close(&scope);
    return ok;
}

/* Forgets what earlier solves have left, and draws b = F^+ eta + kappa |j| eta', which has the
 * weight exp(-S). `noise` is work space. */
QCU_PRIVATE bool qcu_draw_flavours(qcu_flavours *f, const qcu_spinor *b, const qcu_spinor *noise,
                                   qcu_random *random) {
    qcu_dirac *quark = f->params.quark;
    qcu_forget(&f->history);
    qcu_reset_solver(quark);
    f->method = f->params.method;
    qcu_fill_noise(noise, QCU_NOISE_GAUSSIAN, random);
    if (!qcu_apply_exactly(quark, f->form, QCU_ADJOINT, b, noise))
        return false;
    if (qcu_normal_is_shifted(quark)) {
        qcu_fill_noise(noise, QCU_NOISE_GAUSSIAN, random);
        QCU_BLAS(axpy, qcu_reals(sqrt(qcu_normal_shift(quark)), 0, 0), noise, b);
    }
    return true;
}

/* x = (F^+ F)^-1 b. Once a solve has had to fall back on CG, the later ones start with it. */
QCU_PRIVATE bool qcu_solve_flavours(qcu_flavours *f, const qcu_spinor *x, const qcu_spinor *b,
                                    double tolerance) {
    qcu_solve_params solver = qcu_term_solver(&f->params, f->form, tolerance);
    qcu_solve_result result = QCU_ZEROED;
    solver.method = f->method;
    const bool ok = qcu_solve_remembering(&f->history, f->params.quark, x, b, solver, &result);
    qcu_term_count_iterations(f->term, result.iterations);
    f->method = ok && result.method == QCU_CG ? QCU_CG : f->method;
    return ok;
}

/* energy += weight ln |det A_oo| of this operator, if F is a Schur complement. */
QCU_PRIVATE bool qcu_add_odd_determinant(const qcu_flavours *f, qcu_dirac *dirac, double weight,
                                         qcu_energy *energy) {
    double log_det = 0, sums[2] = {energy->coarse, energy->fine};
    if (f->form == QCU_FULL)
        return true;
    const bool ok = qcu_log_det_of(dirac, 1, &log_det);
    qcu_add_energy(sums, weight * log_det);
    energy->coarse = sums[0];
    energy->fine = sums[1];
    return ok;
}

/* S, as 2 Re b^+ x - x^+ F^+ F x and the determinant. */
QCU_PRIVATE bool qcu_flavours_energy(qcu_flavours *f, const qcu_term_work *work,
                                     const qcu_spinor *b, qcu_energy *energy) {
    if (!qcu_solve_flavours(f, &work->x, b, f->params.energy_tolerance) ||
        !qcu_apply_exactly(f->params.quark, f->form, QCU_NORMAL, &work->image, &work->x))
        return false;
    QCU_BLAS(energy, qcu_reals(1, 0, 0), &work->x, b, &work->image);
    return qcu_collect_energy(b->context, energy, "the pseudofermion") &&
           qcu_add_odd_determinant(f, f->params.quark, -2, energy);
}

/* The force of 2 Re y^+ F x + 2 ln |det A_oo| of this operator. Without y, that is F x. */
QCU_PRIVATE bool qcu_add_operator_force(const qcu_flavours *f, qcu_force_sum *sum, qcu_dirac *dirac,
                                        const qcu_spinor *y, const qcu_spinor *x,
                                        double coefficient) {
    return qcu_add_dirac_force(sum, dirac, f->form, y, x, coefficient) &&
           (f->form == QCU_FULL ||
            qcu_add_log_det_force(sum, dirac, QCU_ODD_SITES, 1, 2 * coefficient));
}

/* The force of S at fixed b, from dS = -2 Re (F x)^+ dF x - 2 d ln |det A_oo|. Leaves x. */
QCU_PRIVATE bool qcu_add_flavours_force(qcu_flavours *f, qcu_force_sum *sum, const qcu_spinor *x,
                                        const qcu_spinor *b, double coefficient) {
    return qcu_solve_flavours(f, x, b, f->params.force_tolerance) &&
           qcu_add_operator_force(f, sum, f->params.quark, NULL, x, -coefficient);
}

#endif
