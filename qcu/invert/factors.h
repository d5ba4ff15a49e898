/* One attempt at a normal system through its factors, which have the root of its condition number
 * and take even-odd preconditioning. */
#ifndef QCU_INVERT_FACTORS_H
#define QCU_INVERT_FACTORS_H

#include "correction.h"

/* About |F|^2, by which F^+ enlarges the residual of F. */
QCU_PRIVATE double qcu_factor_size2(const qcu_problem *problem) {
    const qcu_couplings *c = &problem->dirac->couplings;
    return problem->params.form == QCU_SCHUR_SYMMETRIC
               ? 3
               : c->mass * c->mass + c->twist * c->twist + 64 * c->hop * c->hop;
}

/* F^+ y = r, then F e = y. */
QCU_PRIVATE void qcu_correct_in_two_steps(const qcu_problem *problem, qcu_attempt attempt,
                                          const qcu_field *e, const qcu_field *r,
                                          qcu_progress *progress) {
    qcu_problem factor = *problem;
    for (int step = 0; step < 2 && qcu_all_ok(r->context, true); ++step) {
        factor.params.mode = step ? QCU_PLAIN : QCU_ADJOINT;
        qcu_progress own[QCU_MAX_BATCH] = QCU_ZEROED;
        for (int i = 0; i < r->columns; ++i) {
            own[i].target2 = progress[i].target2 / (step ? 2 * qcu_factor_size2(problem) : 2);
            own[i].allowance = progress[i].allowance / 2;
            own[i].credit = progress[i].credit;
            own[i].budget =
                step ? progress[i].budget - progress[i].iterations : (progress[i].budget + 1) / 2;
        }
        if (step && !problem->forecast)
            qcu_convert(e, r);
        qcu_correct_directly(&factor, attempt, e, r, own);
        for (int i = 0; i < r->columns; ++i) {
            progress[i].iterations += own[i].iterations;
            progress[i].updates += own[i].updates;
            progress[i].too_slow |= own[i].too_slow;
        }
    }
}

/* If G (a, c) = (0, i g_5 r), then (M^+ M + kappa^2 |j|^2) a = -i kappa j* r. */
QCU_PRIVATE void qcu_correct_through_gorkov(const qcu_problem *problem, qcu_attempt attempt,
                                            const qcu_field *e, const qcu_field *r,
                                            qcu_progress *progress) {
    const qcu_dirac *dirac = problem->dirac;
    const double shift = qcu_diquark_shift(&dirac->params);
    const qcu_complex_f64 weight =
        qcu_cscale_f64(dirac->couplings.hop / shift, qcu_crotate_f64(1, dirac->params.diquark));
    qcu_scope scope = qcu_scope_dry(r->context, problem->forecast);
    const qcu_field like = qcu_pattern(r->context, QCU_F64, QCU_ALL_SITES, r->columns, 2),
                    source = qcu_take_like(&scope, &like), solution = qcu_take_like(&scope, &like);
    qcu_problem factor = *problem;
    qcu_diagonal i_gamma5 = QCU_ZEROED;
    factor.params.mode = QCU_PLAIN;
    i_gamma5.twist = i_gamma5.axis = 1;
    for (int i = 0; i < r->columns; ++i)
        progress[i].target2 *= shift / (shift + qcu_factor_size2(problem) / 2);
    for (int parity = 0; !problem->forecast && parity < 2; ++parity) {
        const qcu_field upper = qcu_part_view(&source, parity, 0),
                        lower = qcu_part_view(&source, parity, 1),
                        part = qcu_parity_view(r, parity);
        QCU_BLAS(zero, QCU_NO_COEFFICIENTS, &upper);
        qcu_apply_diagonal(&i_gamma5, QCU_PLAIN, &lower, &part, qcu_all_columns());
    }
    if (qcu_all_ok(r->context, true))
        qcu_correct_directly(&factor, attempt, &solution, &source, progress);
    for (int parity = 0; !problem->forecast && parity < 2; ++parity) {
        const qcu_field upper = qcu_part_view(&solution, parity, 0),
                        part = qcu_parity_view(e, parity);
        QCU_BLAS(zero, QCU_NO_COEFFICIENTS, &part);
        QCU_BLAS(caxpy, qcu_one_complex(weight), &upper, &part);
    }
    qcu_scope_close(&scope);
}

/* Any attempt, with the contract of qcu_correct_directly. G's residual must be kappa |j| times
 * smaller, so a tiny diquark source is rather left out, for the refinement to put back. */
QCU_PRIVATE void qcu_find_correction(const qcu_problem *problem, qcu_attempt attempt,
                                     const qcu_field *e, const qcu_field *r,
                                     qcu_progress *progress) {
    if (attempt.method == QCU_CG || !qcu_has_factors(problem))
        qcu_correct_directly(problem, attempt, e, r, progress);
    else if (problem->params.form != QCU_FULL || r->shape.copies == 2 ||
             qcu_diquark_shift(&problem->dirac->params) < 1e-14 * qcu_factor_size2(problem))
        qcu_correct_in_two_steps(problem, attempt, e, r, progress);
    else
        for (int first = 0, limit = qcu_batch_limit(r) / 2; first < r->columns; first += limit) {
            const qcu_field corrections = qcu_column_view(e, first, limit),
                            residuals = qcu_column_view(r, first, limit);
            qcu_correct_through_gorkov(problem, attempt, &corrections, &residuals,
                                       progress + first);
        }
}

#endif
