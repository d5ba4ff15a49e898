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

QCU_PRIVATE qcu_problem qcu_factor_of(const qcu_problem *problem, qcu_mode mode) {
    qcu_problem factor = *problem;
    factor.params.mode = mode;
    return factor;
}

/* F^+ y = r, then F e = y. */
QCU_PRIVATE void qcu_correct_in_two_steps(const qcu_problem *problem, qcu_attempt attempt,
                                          const qcu_field *e, const qcu_field *r,
                                          qcu_progress *progress) {
    for (int step = 0; step < 2 && qcu_all_ok(r->context, true); ++step) {
        const qcu_problem factor = qcu_factor_of(problem, step ? QCU_PLAIN : QCU_ADJOINT);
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

/* source = (0, i g_5 r) */
QCU_PRIVATE void qcu_make_gorkov_source(const qcu_field *source, const qcu_field *r) {
    qcu_diagonal i_gamma5 = QCU_ZEROED;
    i_gamma5.twist = i_gamma5.axis = 1;
    QCU_BLAS(zero, QCU_NO_COEFFICIENTS, source);
    for (int parity = 0; parity < 2; ++parity) {
        const qcu_field lower = qcu_part_view(source, parity, 1), part = qcu_parity_view(r, parity);
        qcu_apply_diagonal(&i_gamma5, QCU_PLAIN, &lower, &part, qcu_all_columns());
    }
}

/* If G (a, c) = (0, i g_5 r), then (M^+ M + kappa^2 |j|^2) a = -i kappa j* r. */
QCU_PRIVATE void qcu_correct_through_gorkov(const qcu_problem *problem, qcu_attempt attempt,
                                            const qcu_field *e, const qcu_field *r,
                                            qcu_progress *progress) {
    const qcu_dirac *dirac = problem->dirac;
    const qcu_problem factor = qcu_factor_of(problem, QCU_PLAIN);
    const double shift = qcu_diquark_shift(&dirac->params);
    const qcu_complex_f64 weight =
        qcu_cscale_f64(dirac->couplings.hop / shift, qcu_crotate_f64(1, dirac->params.diquark));
    qcu_scope scope = qcu_scope_dry(r->context, problem->forecast);
    const qcu_field like = qcu_pattern(r->context, QCU_F64, QCU_ALL_SITES, r->columns, 2),
                    source = qcu_take_like(&scope, &like), solution = qcu_take_like(&scope, &like);
    for (int i = 0; i < r->columns; ++i)
        progress[i].target2 *= shift / (shift + qcu_factor_size2(problem) / 2);
    if (problem->forecast) {
        qcu_correct_directly(&factor, attempt, &solution, &source, progress);
    } else if (qcu_all_ok(r->context, true)) {
        qcu_make_gorkov_source(&source, r);
        qcu_correct_directly(&factor, attempt, &solution, &source, progress);
        QCU_BLAS(zero, QCU_NO_COEFFICIENTS, e);
        for (int parity = 0; parity < 2; ++parity) {
            const qcu_field upper = qcu_part_view(&solution, parity, 0),
                            part = qcu_parity_view(e, parity);
            QCU_BLAS(caxpy, qcu_one_complex(weight), &upper, &part);
        }
    }
    qcu_scope_close(&scope);
}

/* G's residual must be kappa |j| times smaller, so a tiny source is rather left out, for the
 * refinement to put back. */
QCU_PRIVATE bool qcu_goes_through_gorkov(const qcu_problem *problem, int copies) {
    return problem->params.form == QCU_FULL && copies == 1 &&
           qcu_diquark_shift(&problem->dirac->params) >= 1e-14 * qcu_factor_size2(problem);
}

/* Any attempt, with the contract of qcu_correct_directly. */
QCU_PRIVATE void qcu_find_correction(const qcu_problem *problem, qcu_attempt attempt,
                                     const qcu_field *e, const qcu_field *r,
                                     qcu_progress *progress) {
    if (attempt.method == QCU_CG || !qcu_has_factors(problem)) {
        qcu_correct_directly(problem, attempt, e, r, progress);
    } else if (!qcu_goes_through_gorkov(problem, r->shape.copies)) {
        qcu_correct_in_two_steps(problem, attempt, e, r, progress);
    } else {
        const int limit = qcu_batch_limit(r) / 2;
        for (int first = 0; first < r->columns; first += limit) {
            const qcu_field corrections = qcu_column_view(e, first, limit),
                            residuals = qcu_column_view(r, first, limit);
            qcu_correct_through_gorkov(problem, attempt, &corrections, &residuals,
                                       progress + first);
        }
    }
}

#endif
