/* The outer loop of every solve. It alone decides on success, from the true residual. A correction
 * is kept if it lowers that residual; an attempt that fails to halve it gives way to the next. */
#ifndef QCU_SOLVE_REFINEMENT_H
#define QCU_SOLVE_REFINEMENT_H

#include "correction.h"

enum { QCU_MAX_ATTEMPTS = 2 * QCU_STORAGE_END };

/* The work is on the system scaled by a power of two that brings |b| near 1. */
typedef struct qcu_refinement {
    const qcu_problem *problem;
    qcu_system system;
    const qcu_spinor *b;
    qcu_spinor x, trial, r; /* f64 */
    qcu_spinor rounded;     /* in the storage of the caller's x, if that loses bits */
    double scale, b2, r2, target2;
} qcu_refinement;

QCU_PRIVATE int qcu_plan_attempts(const qcu_problem *problem, const qcu_system *system,
                                  qcu_attempt attempts[QCU_MAX_ATTEMPTS]) {
    const qcu_solve_params *p = &problem->params;
    qcu_method methods[2] = {p->method, QCU_AUTO};
    if (p->method == QCU_AUTO) {
        methods[0] = p->preconditioner ? QCU_GCR : qcu_is_hermitian(system) ? QCU_CG : QCU_BICGSTAB;
        if (methods[0] == QCU_BICGSTAB)
            methods[1] = qcu_has_adjoint(system) ? QCU_CG : QCU_GCR;
    }
    const bool only_f64 = (problem->callers && !problem->callers->takes_f32) ||
                          (p->preconditioner && !p->preconditioner->takes_f32);
    const int lowest = p->precision ? p->precision : only_f64 ? QCU_F64 : QCU_FASTEST_STORAGE;
    int count = 0;
    for (int m = 0; m < 2 && methods[m] != QCU_AUTO; ++m)
        for (int storage = lowest; storage >= (p->precision ? lowest : QCU_F64); --storage) {
            const qcu_attempt attempt = {methods[m], (qcu_storage)storage,
                                         m == 0 && methods[1] != QCU_AUTO};
            attempts[count++] = attempt;
        }
    return count;
}

/* Collective: sets scale and b2. A norm that over- or underflows is measured again, rescaled. */
QCU_PRIVATE bool qcu_choose_scale(qcu_refinement *s) {
    int shift = 0, exponent = 0;
    double b2 = qcu_norm2_of(s->b);
    if (!(b2 > 1e-200 && b2 < 1e200)) {
        shift = b2 < 1 ? 600 : -600;
        qcu_convert(s->b, &s->r);
        QCU_BLAS(ax, qcu_reals(ldexp(1, shift), 0, 0), &s->r);
        b2 = qcu_norm2_of(&s->r);
    }
    if (!qcu_check_finite(s->b->context, &b2, 1, "b"))
        return false;
    frexp(sqrt(b2), &exponent);
    const int power = shift - exponent > 1020    ? 1020
                      : shift - exponent < -1020 ? -1020
                                                 : shift - exponent;
    s->scale = ldexp(1, power);
    s->b2 = ldexp(b2, 2 * (power - shift));
    return true;
}

QCU_PRIVATE void qcu_unscale(const qcu_refinement *s, const qcu_spinor *scaled,
                             const qcu_spinor *x) {
    QCU_BLAS(scaled_copy, qcu_reals(1 / s->scale, 0, 0), scaled, x);
}

QCU_PRIVATE void qcu_scale(const qcu_refinement *s, const qcu_spinor *x, const qcu_spinor *scaled) {
    qcu_convert(x, scaled);
    QCU_BLAS(ax, qcu_reals(s->scale, 0, 0), scaled);
}

/* Collective: rounds a candidate as the caller will get it, and sets r to its residual. */
QCU_PRIVATE double qcu_judge(const qcu_refinement *s, const qcu_spinor *candidate) {
    if (s->rounded.data) {
        qcu_unscale(s, candidate, &s->rounded);
        qcu_scale(s, &s->rounded, candidate);
    }
    return qcu_true_residual(&s->system, &s->r, s->scale, s->b, candidate);
}

QCU_PRIVATE void qcu_start_from_zero(qcu_refinement *s) {
    QCU_BLAS(zero, QCU_NO_COEFFICIENTS, &s->x);
    qcu_scale(s, s->b, &s->r);
    s->r2 = s->b2;
}

/* Collective. A guess far worse than zero would only cost digits. */
QCU_PRIVATE bool qcu_start_from_guess(qcu_refinement *s, const qcu_spinor *guess) {
    qcu_scale(s, guess, &s->x);
    s->r2 = qcu_judge(s, &s->x);
    if (!qcu_check_finite(guess->context, &s->r2, 1,
                          "the initial guess, or the operator applied to it,"))
        return false;
    if (s->r2 > 1e8 * s->b2)
        qcu_start_from_zero(s);
    return true;
}

/* Collective. False after an error other than a failure to converge. */
QCU_PRIVATE bool qcu_refine(qcu_refinement *s, qcu_solve_result *result) {
    qcu_context *context = s->b->context;
    qcu_attempt attempts[QCU_MAX_ATTEMPTS];
    const int count = qcu_plan_attempts(s->problem, &s->system, attempts);
    result->method = attempts[0].method;
    result->precision = attempts[0].storage;
    bool all_nan = true;
    for (int i = 0; i < count && s->r2 > s->target2 &&
                    result->iterations < s->problem->params.max_iterations;) {
        /* Nothing below the rounding of b can be had. */
        qcu_find_correction(s->problem, attempts[i], &s->trial, &s->r,
                            fmax(s->target2, 1e-34 * s->b2), result);
        if (!qcu_agree(context, true))
            return false;
        QCU_BLAS(xpy, QCU_NO_COEFFICIENTS, &s->x, &s->trial);
        const double r2 = qcu_judge(s, &s->trial);
        all_nan = all_nan && !isfinite(r2);
        i += !(r2 < s->r2 / 4);
        if (r2 < s->r2) {
            const qcu_spinor old = s->x;
            s->x = s->trial;
            s->trial = old;
            s->r2 = r2;
        } else if (i < count) {
            qcu_judge(s, &s->x);
        }
        if (i == count && all_nan)
            return qcu_check_finite(context, &r2, 1, "the operator's result");
    }
    return qcu_agree(context, true);
}

QCU_PRIVATE void qcu_report(const qcu_refinement *s, qcu_solve_result *result) {
    const qcu_solve_params *p = &s->problem->params;
    result->residual = s->b2 > 0 ? sqrt(s->r2 / s->b2) : 0;
    result->absolute_residual = sqrt(s->r2) / s->scale;
    if (s->r2 <= s->target2)
        return;
    const bool spent = result->iterations >= p->max_iterations;
    qcu_record_failure(
        &s->b->context->team.error, spent ? QCU_ERROR_MAX_ITERATIONS : QCU_ERROR_STAGNATED,
        "%s at a true %s residual of %.2e after %d iterations (%s, %s), short of tolerance %.2e%s",
        spent ? "max_iterations reached" : "stagnated", p->absolute ? "absolute" : "relative",
        p->absolute ? result->absolute_residual : result->residual, result->iterations,
        qcu_method_name(result->method), qcu_storage_name(result->precision), p->tolerance,
        s->rounded.storage == QCU_F32 && result->residual < 1e-5
            ? "; x is f32, which limits the residual"
            : "");
}

/* Collective. The arguments have been checked. */
QCU_PRIVATE void qcu_solve_problem(const qcu_problem *problem, const qcu_spinor *x,
                                   const qcu_spinor *b, qcu_solve_result *result) {
    qcu_context *context = b->context;
    const qcu_solve_params *p = &problem->params;
    qcu_refinement s = QCU_ZEROED;
    s.problem = problem;
    s.b = b;
    bool ok = qcu_agree(context, qcu_take_spinor(context, &s.x, QCU_F64, b->sites) &&
                                     qcu_take_spinor(context, &s.trial, QCU_F64, b->sites) &&
                                     qcu_take_spinor(context, &s.r, QCU_F64, b->sites)) &&
              qcu_bind_system(&s.system, problem, p->form, QCU_F64, b->sites, true) &&
              qcu_choose_scale(&s);
    if (ok && (x->storage != QCU_F64 || fabs(log2(s.scale)) > 400))
        ok = qcu_agree(context, qcu_take_spinor(context, &s.rounded, x->storage, b->sites));
    if (ok) {
        const double target = p->tolerance * (p->absolute ? s.scale : sqrt(s.b2));
        s.target2 = target * target;
        if (p->use_guess && s.b2 > 0)
            ok = qcu_start_from_guess(&s, x);
        else
            qcu_start_from_zero(&s);
    }
    if (ok && qcu_refine(&s, result)) {
        qcu_unscale(&s, &s.x, x);
        qcu_report(&s, result);
    }
    qcu_unbind(&s.system.bound);
    qcu_give_back_spinor(&s.x);
    qcu_give_back_spinor(&s.trial);
    qcu_give_back_spinor(&s.r);
    qcu_give_back_spinor(&s.rounded);
}

#endif
