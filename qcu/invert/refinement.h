/* The outer loop of every solve. It alone decides on success, from the true residual. A correction
 * is kept if it lowers that residual; an attempt that fails to halve it gives way to the next.
 * The columns of a batch go together while they are at the same attempt. */
#ifndef QCU_INVERT_REFINEMENT_H
#define QCU_INVERT_REFINEMENT_H

#include "factors.h"

enum { QCU_MAX_ATTEMPTS = 2 * QCU_STORAGE_END + 1 };

/* One column. The work is on the system scaled by a power of two that brings |b| near 1. */
typedef struct qcu_column {
    qcu_spinor b, x, trial, r; /* views; all but b are f64 */
    double scale, b2, r2, target2;
    int attempt;
    bool finite; /* some attempt gave a finite residual */
    qcu_solve_result *result;
} qcu_column;

typedef struct qcu_refinement {
    qcu_context *context;
    const qcu_problem *problem;
    qcu_system system;
    qcu_spinor x, trial, r;
    qcu_spinor rounded;    /* one column in the storage of the caller's x, if that loses bits */
    bool weighs_multigrid; /* QCU_AUTO may turn to it */
    int affordable;        /* see qcu_multigrid_advice */
    int waiting;           /* columns of the call that are not solved yet */
    int attempt_count;
    qcu_attempt attempts[QCU_MAX_ATTEMPTS];
    qcu_column columns[QCU_MAX_BATCH];
} qcu_refinement;

QCU_PRIVATE void qcu_list_attempts(qcu_refinement *s, bool advised_multigrid) {
    const qcu_solve_params *p = &s->problem->params;
    const qcu_operator *callers = s->problem->callers;
    qcu_method methods[2] = {p->method, QCU_AUTO};
    if (p->method == QCU_AUTO) {
        methods[0] = p->preconditioner                                              ? QCU_GCR
                     : qcu_is_hermitian(&s->system) && !qcu_has_factors(s->problem) ? QCU_CG
                                                                                    : QCU_BICGSTAB;
        if (methods[0] == QCU_BICGSTAB)
            methods[1] = qcu_has_adjoint(&s->system) ? QCU_CG : QCU_GCR;
    }
    int lowest = qcu_fastest_storage(s->context);
    /* Only the fused kernels are fast in 16 bits. */
    if (lowest == QCU_I16 && (methods[0] == QCU_GCR || callers))
        lowest = QCU_F32;
    if ((callers && !callers->takes_f32) || (p->preconditioner && !p->preconditioner->takes_f32))
        lowest = QCU_F64;
    lowest = p->precision ? (int)p->precision : lowest;
    s->attempt_count = 0;
    if (advised_multigrid || p->method == QCU_MULTIGRID) {
        /* Its cycle has no form in f64. */
        const qcu_attempt attempt = {QCU_MULTIGRID, lowest == QCU_I16 ? QCU_I16 : QCU_F32, true};
        s->attempts[s->attempt_count++] = attempt;
        methods[0] = advised_multigrid ? methods[0] : QCU_AUTO;
    }
    /* Where BiCGStab fails on the factors, the spectrum is the cause more often than the precision.
     */
    const bool one_try = methods[1] == QCU_CG && qcu_has_factors(s->problem);
    for (int m = 0; m < 2 && methods[m] != QCU_AUTO; ++m)
        for (int storage = lowest;
             storage >= (p->precision || (one_try && m == 0) ? lowest : (int)QCU_F64); --storage) {
            const qcu_attempt attempt = {methods[m], (qcu_storage)storage, true};
            s->attempts[s->attempt_count++] = attempt;
        }
    s->attempts[s->attempt_count - 1].has_fallback = false;
}

QCU_PRIVATE void qcu_scale(double scale, const qcu_spinor *x, const qcu_spinor *scaled) {
    if (x->storage != QCU_F64)
        qcu_convert(x, scaled);
    QCU_BLAS(scaled_copy, qcu_reals(scale, 0, 0), x->storage == QCU_F64 ? x : scaled, scaled);
}

/* Collective: the scale, and |b|^2 under it. A norm that over- or underflows is measured again. */
QCU_PRIVATE bool qcu_choose_scale(const qcu_spinor *b, const qcu_spinor *scratch, double *scale,
                                  double *scaled_b2) {
    int shift = 0, exponent = 0;
    double b2 = qcu_norm2_of(b);
    if (!(b2 > 1e-200 && b2 < 1e200)) {
        shift = b2 < 1 ? 600 : -600;
        qcu_scale(ldexp(1, shift), b, scratch);
        b2 = qcu_norm2_of(scratch);
    }
    if (!qcu_check_finite(b->context, &b2, 1, "b"))
        return false;
    frexp(sqrt(b2), &exponent);
    const int power = shift - exponent > 1020    ? 1020
                      : shift - exponent < -1020 ? -1020
                                                 : shift - exponent;
    *scale = ldexp(1, power);
    *scaled_b2 = ldexp(b2, 2 * (power - shift));
    return true;
}

/* Collective: rounds a candidate as the caller will get it, and sets r to its residual. */
QCU_PRIVATE double qcu_judge(const qcu_refinement *s, const qcu_column *c,
                             const qcu_spinor *candidate) {
    if (s->rounded.data) {
        QCU_BLAS(scaled_copy, qcu_reals(1 / c->scale, 0, 0), candidate, &s->rounded);
        qcu_scale(c->scale, &s->rounded, candidate);
    }
    return qcu_true_residual(&s->system, &c->r, c->scale, &c->b, candidate);
}

/* Collective. A guess far worse than zero would only cost digits. */
QCU_PRIVATE bool qcu_start_column(qcu_refinement *s, qcu_column *c, qcu_storage solution,
                                  const qcu_spinor *guess) {
    const qcu_solve_params *p = &s->problem->params;
    if (!qcu_choose_scale(&c->b, &c->r, &c->scale, &c->b2) ||
        ((solution != QCU_F64 || fabs(log2(c->scale)) > 400) &&
         !qcu_all_ok(s->context, qcu_take_spinor(&s->rounded, &c->b, solution, 1))))
        return false;
    const double target = p->tolerance * (p->absolute ? c->scale : sqrt(c->b2));
    c->target2 = target * target;
    if (guess && c->b2 > 0) {
        qcu_scale(c->scale, guess, &c->x);
        c->r2 = qcu_judge(s, c, &c->x);
        if (!qcu_check_finite(s->context, &c->r2, 1,
                              "the initial guess, or the operator applied to it,"))
            return false;
        if (c->r2 <= 1e8 * c->b2)
            return true;
    }
    QCU_BLAS(zero, QCU_NO_COEFFICIENTS, &c->x);
    qcu_scale(c->scale, &c->b, &c->r);
    c->r2 = c->b2;
    return true;
}

QCU_PRIVATE bool qcu_has_work(const qcu_refinement *s, const qcu_column *c) {
    return c->attempt < s->attempt_count && c->r2 > c->target2 &&
           c->result->iterations < s->problem->params.max_iterations;
}

/* Between two values of |r|^2. A normal system is solved once for each of its factors. */
QCU_PRIVATE double qcu_digits_between(const qcu_refinement *s, double before2, double after2) {
    const double digits = fmin(log10(before2 / after2) / 2, 17);
    return before2 > after2 ? digits * (1 + qcu_has_factors(s->problem)) : 0;
}

/* The column that has the farthest to go. */
QCU_PRIVATE qcu_column *qcu_hardest_column(qcu_refinement *s) {
    qcu_column *hardest = s->columns;
    for (qcu_column *c = s->columns; c < s->columns + s->x.columns; ++c)
        if (qcu_digits_between(s, c->r2, c->target2) >
            qcu_digits_between(s, hardest->r2, hardest->target2))
            hardest = c;
    return hardest;
}

/* Collective. All columns start again from the first attempt. */
QCU_PRIVATE void qcu_plan_attempts(qcu_refinement *s) {
    const qcu_problem *problem = s->problem;
    const qcu_column *hardest = qcu_hardest_column(s);
    qcu_multigrid_advice advice = {false, 0};
    s->waiting = problem->result_count - (int)(s->columns[0].result - problem->results);
    for (int i = 0; i < s->x.columns; ++i) {
        s->waiting -= s->columns[i].r2 <= s->columns[i].target2;
        s->columns[i].attempt = 0;
    }
    s->weighs_multigrid = problem->params.method == QCU_AUTO &&
                          problem->params.precision != QCU_F64 &&
                          !qcu_multigrid_obstacle(problem, &s->x);
    if (s->weighs_multigrid) {
        const qcu_workload work = {s->waiting > 0 ? s->waiting : 1, s->x.columns,
                                   qcu_digits_between(s, hardest->r2, hardest->target2)};
        advice = qcu_advise_on_multigrid(problem->dirac, work);
    }
    s->affordable = advice.affordable;
    qcu_list_attempts(s, advice.use);
}

/* Collective: adds the correction in `trial` if it helps. */
QCU_PRIVATE bool qcu_weigh_correction(const qcu_refinement *s, qcu_column *c,
                                      const qcu_progress *progress) {
    QCU_BLAS(xpy, QCU_NO_COEFFICIENTS, &c->x, &c->trial);
    const double r2 = qcu_judge(s, c, &c->trial);
    c->finite = c->finite || isfinite(r2);
    /* Multigrid has already gone on for as long as it pays. */
    c->attempt += !(r2 < c->r2 / 4) ||
                  (progress->too_slow && s->attempts[c->attempt].method == QCU_MULTIGRID);
    if (r2 < c->r2) {
        qcu_convert(&c->trial, &c->x);
        c->r2 = r2;
    } else if (qcu_has_work(s, c)) {
        qcu_judge(s, c, &c->x);
    }
    return c->finite || c->attempt < s->attempt_count ||
           qcu_check_finite(s->context, &r2, 1, "the operator's result");
}

/* Collective: one attempt for the columns from `first` on that `trial` and `r` hold. False after an
 * error other than a failure to converge. */
QCU_PRIVATE bool qcu_make_attempt(qcu_refinement *s, int index, qcu_column *first,
                                  const qcu_spinor *trial, const qcu_spinor *r) {
    const qcu_attempt attempt = s->attempts[index];
    qcu_progress progress[QCU_MAX_BATCH] = QCU_ZEROED;
    int working = 0;
    for (int i = 0; i < r->columns; ++i) {
        /* Nothing below the rounding of b can be had. */
        progress[i].target2 = fmax(first[i].target2, 1e-34 * first[i].b2);
        progress[i].budget = qcu_has_work(s, &first[i])
                                 ? s->problem->params.max_iterations - first[i].result->iterations
                                 : 0;
        progress[i].affordable = s->affordable;
        progress[i].alike = s->waiting;
        working += progress[i].budget > 0;
    }
    if (working > 0)
        qcu_find_correction(s->problem, attempt, trial, r, progress);
    bool ok = qcu_all_ok(s->context, true);
    for (int i = 0; ok && i < r->columns; ++i)
        if (progress[i].budget > 0) {
            const double before2 = first[i].r2;
            qcu_solve_result *result = first[i].result;
            result->iterations += progress[i].iterations;
            result->reliable_updates += progress[i].updates;
            result->method = attempt.method;
            result->precision = attempt.storage;
            ok = qcu_weigh_correction(s, &first[i], &progress[i]);
            const qcu_workload done = {1, r->columns, qcu_digits_between(s, before2, first[i].r2)};
            if (s->weighs_multigrid && attempt.method != QCU_MULTIGRID)
                qcu_report_to_multigrid(s->problem->dirac, done, &progress[i]);
            qcu_log(s->context, "solve, column %d: %s in %s, %d iterations, true residual %.2e",
                    (int)(result - s->problem->results), qcu_method_name(attempt.method),
                    qcu_storage_name(attempt.storage), progress[i].iterations,
                    sqrt(first[i].r2 / first[i].b2));
        }
    return ok;
}

/* Collective: the hardest column tries BiCGStab alone, and so settles the method for all. */
QCU_PRIVATE bool qcu_scout(qcu_refinement *s) {
    qcu_column *c = qcu_hardest_column(s);
    const bool ok = qcu_make_attempt(s, 0, c, &c->trial, &c->r);
    const int next = c->attempt;
    if (ok)
        qcu_plan_attempts(s);
    c->attempt = s->attempts[0].method == QCU_MULTIGRID ? 0 : next;
    s->affordable = 0;
    return ok;
}

/* The attempt that all unfinished columns are at; -1 if they differ, or fewer than two are left. */
QCU_PRIVATE int qcu_common_attempt(const qcu_refinement *s) {
    int attempt = -1, working = 0;
    for (const qcu_column *c = s->columns; c < s->columns + s->x.columns; ++c)
        if (qcu_has_work(s, c))
            attempt = working++ == 0 || attempt == c->attempt ? c->attempt : -1;
    return working > 1 ? attempt : -1;
}

/* Fills in the result, and notes the first column that falls short. */
QCU_PRIVATE void qcu_report(const qcu_refinement *s, const qcu_column *c) {
    const qcu_solve_params *p = &s->problem->params;
    qcu_solve_result *result = c->result;
    qcu_error *shortfall = s->problem->shortfall;
    result->residual = c->b2 > 0 ? sqrt(c->r2 / c->b2) : 0;
    result->absolute_residual = sqrt(c->r2) / c->scale;
    if (c->r2 <= c->target2)
        return;
    const bool spent = result->iterations >= p->max_iterations;
    char column[32] = "";
    if (s->problem->result_count > 1)
        snprintf(column, sizeof column, "column %d: ", (int)(result - s->problem->results));
    qcu_record_failure(shortfall, spent ? QCU_ERROR_MAX_ITERATIONS : QCU_ERROR_STAGNATED,
                       "%s%s at a true %s residual of %.2e after %d iterations (%s, %s), short of "
                       "tolerance %.2e%s",
                       column, spent ? "max_iterations reached" : "stagnated",
                       p->absolute ? "absolute" : "relative",
                       p->absolute ? result->absolute_residual : result->residual,
                       result->iterations, qcu_method_name(result->method),
                       qcu_storage_name(result->precision), p->tolerance,
                       s->rounded.storage == QCU_F32 && result->residual < 1e-5
                           ? "; x is f32, which limits the residual"
                           : "");
}

/* Collective, for at most QCU_MAX_BATCH columns. `guess` may be NULL, and x may be b. False after
 * an error other than a failure to converge; x is then as it was. */
QCU_PRIVATE bool qcu_solve_batch(const qcu_problem *problem, const qcu_spinor *x,
                                 const qcu_spinor *b, const qcu_spinor *guess,
                                 qcu_solve_result *results) {
    qcu_context *context = b->context;
    const qcu_spinor first = qcu_column_view(b, 0, 1);
    qcu_refinement s = QCU_ZEROED;
    s.context = context;
    s.problem = problem;
    bool ok = qcu_all_ok(context, qcu_take_spinor(&s.x, b, QCU_F64, b->columns) &&
                                      qcu_take_spinor(&s.trial, b, QCU_F64, b->columns) &&
                                      qcu_take_spinor(&s.r, b, QCU_F64, b->columns)) &&
              qcu_bind_system(&s.system, problem, problem->params.form, QCU_F64, &first, true);
    for (int i = 0; ok && i < b->columns; ++i) {
        const qcu_column start = {qcu_column_view(b, i, 1),
                                  qcu_column_view(&s.x, i, 1),
                                  qcu_column_view(&s.trial, i, 1),
                                  qcu_column_view(&s.r, i, 1),
                                  1,
                                  0,
                                  0,
                                  0,
                                  0,
                                  false,
                                  &results[i]};
        const qcu_spinor own_guess = qcu_column_view(guess ? guess : x, i, 1);
        s.columns[i] = start;
        ok = qcu_start_column(&s, &s.columns[i], x->storage, guess ? &own_guess : NULL);
    }
    if (ok)
        qcu_plan_attempts(&s);
    for (int i = 0; ok && i < b->columns; ++i) {
        results[i].method = s.attempts[0].method;
        results[i].precision = s.attempts[0].storage;
    }
    ok = ok && (s.affordable == 0 || qcu_scout(&s));
    for (int i = 0; ok && i < b->columns;) {
        qcu_column *c = &s.columns[i];
        const int common = qcu_common_attempt(&s);
        if (common >= 0)
            ok = qcu_make_attempt(&s, common, s.columns, &s.trial, &s.r);
        else if (qcu_has_work(&s, c))
            ok = qcu_make_attempt(&s, c->attempt, c, &c->trial, &c->r);
        else
            ++i;
    }
    ok = qcu_all_ok(context, ok);
    for (int i = 0; ok && i < b->columns; ++i) {
        const qcu_spinor solution = qcu_column_view(x, i, 1);
        QCU_BLAS(scaled_copy, qcu_reals(1 / s.columns[i].scale, 0, 0), &s.columns[i].x, &solution);
        qcu_report(&s, &s.columns[i]);
    }
    qcu_unbind(&s.system.bound);
    qcu_give_back_spinor(&s.x);
    qcu_give_back_spinor(&s.trial);
    qcu_give_back_spinor(&s.r);
    qcu_give_back_spinor(&s.rounded);
    return ok;
}

#endif
