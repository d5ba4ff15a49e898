/* The outer loop of every solve. It alone decides on success, from the true residual. A correction
 * is kept if it lowers that residual; an attempt that fails to halve it gives way to the next.
 * The columns of a batch go together while they are at the same attempt. */
#ifndef QCU_INVERT_REFINEMENT_H
#define QCU_INVERT_REFINEMENT_H

#include "../solve/vector_algebra.h"
#include "factors.h"
#include "policy.h"

enum { QCU_MAX_ATTEMPTS = 2 * QCU_STORAGE_END + 1 };

/* One column. The work is on the system scaled by a power of two that brings |b| near 1. */
typedef struct qcu_column {
    qcu_field b, x, trial, r; /* views; all but b are f64 */
    double scale, b2, r2, target2;
    int attempt;
    bool finite; /* some attempt gave a finite residual */
    qcu_solve_result *result;
} qcu_column;

typedef struct qcu_refinement {
    qcu_context *context;
    const qcu_problem *problem;
    qcu_scope scope;
    qcu_system judge;
    qcu_field x, trial, r;
    qcu_field rounded;     /* one column in the storage of the caller's x, if that loses bits */
    bool weighs_multigrid; /* QCU_AUTO may turn to it */
    int affordable;        /* see qcu_multigrid_advice */
    int waiting;           /* columns of the call that are not solved yet */
    int attempt_count;
    qcu_attempt attempts[QCU_MAX_ATTEMPTS];
    qcu_column columns[QCU_MAX_BATCH];
} qcu_refinement;

/* Takes the work space for the columns of b. `s` starts zeroed, and its scope is to be closed. */
QCU_PRIVATE bool qcu_prepare_refinement(qcu_refinement *s, const qcu_problem *problem,
                                        const qcu_field *b) {
    s->context = b->context;
    s->problem = problem;
    s->scope = qcu_scope_dry(s->context, problem->forecast);
    s->x = qcu_take_field(&s->scope, b, QCU_F64, b->columns);
    s->trial = qcu_take_like(&s->scope, &s->x);
    s->r = qcu_take_like(&s->scope, &s->x);
    return qcu_all_ok(s->context, true) && qcu_prepare_judge(&s->judge, &s->scope, problem, b);
}

QCU_PRIVATE void qcu_add_attempt(qcu_refinement *s, qcu_method method, qcu_storage storage) {
    qcu_attempt *attempt = &s->attempts[s->attempt_count++];
    attempt->method = method;
    attempt->storage = storage;
    attempt->has_fallback = true;
}

/* Each method goes through the precisions, from the lowest that is fast. */
QCU_PRIVATE void qcu_list_attempts(qcu_refinement *s, qcu_multigrid_advice advice) {
    const qcu_problem *problem = s->problem;
    const qcu_solve_params *p = &problem->params;
    qcu_method methods[2] = {p->method, QCU_AUTO};
    if (p->method == QCU_AUTO) {
        const bool by_cg = qcu_is_hermitian(problem, s->x.sites) && !qcu_has_factors(problem);
        methods[0] = p->preconditioner ? QCU_GCR : by_cg ? QCU_CG : QCU_BICGSTAB;
        if (methods[0] == QCU_BICGSTAB)
            methods[1] = qcu_takes_cg(problem, s->x.sites) ? QCU_CG : QCU_GCR;
    }
    /* GCR's vectors are never in 16 bits, so it gains nothing there. */
    const int limits[] = {methods[0] == QCU_GCR ? QCU_F32 : QCU_I16,
                          qcu_lowest_storage(problem->callers, &s->x),
                          qcu_lowest_storage(p->preconditioner, &s->x)};
    int lowest = qcu_fastest_storage(s->context);
    for (int i = 0; i < 3; ++i)
        lowest = limits[i] < lowest ? limits[i] : lowest;
    lowest = p->precision ? (int)p->precision : lowest;
    s->attempt_count = 0;
    if (advice.use || p->method == QCU_MULTIGRID) {
        /* Its cycle has no form in f64. */
        qcu_add_attempt(s, QCU_MULTIGRID, lowest == QCU_I16 ? QCU_I16 : QCU_F32);
        methods[0] = advice.use ? methods[0] : QCU_AUTO;
    }
    /* Where BiCGStab fails on the factors, the spectrum is the cause more often than the precision.
     */
    const bool one_try = methods[1] == QCU_CG && qcu_has_factors(s->problem);
    for (int m = 0; m < 2 && methods[m] != QCU_AUTO; ++m)
        for (int storage = lowest;
             storage >= (p->precision || (one_try && m == 0) ? lowest : (int)QCU_F64); --storage)
            qcu_add_attempt(s, methods[m], (qcu_storage)storage);
    s->attempts[s->attempt_count - 1].has_fallback = false;
}

/* Rounds a candidate as the caller will get it, and sets r to its residual. */
QCU_PRIVATE double qcu_judge(const qcu_refinement *s, const qcu_column *c,
                             const qcu_field *candidate) {
    if (s->rounded.data) {
        QCU_BLAS(scaled_copy, qcu_reals(1 / c->scale, 0, 0), candidate, &s->rounded);
        qcu_scale(c->scale, &s->rounded, candidate);
    }
    return qcu_true_residual(&s->judge.op, s->problem->params.mode, &c->r, c->scale, &c->b,
                             candidate);
}

/* A guess far worse than zero would only cost digits. */
QCU_PRIVATE bool qcu_start_column(qcu_refinement *s, qcu_column *c, qcu_storage solution,
                                  const qcu_field *guess) {
    const qcu_solve_params *p = &s->problem->params;
    if (!qcu_choose_scale(&c->b, &c->r, &c->scale, &c->b2))
        return false;
    if (!s->rounded.data && (solution != QCU_F64 || fabs(log2(c->scale)) > 400)) {
        s->rounded = qcu_take_field(&s->scope, &c->b, solution, 1);
        if (!qcu_all_ok(s->context, true))
            return false;
    }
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

/* All columns start again from the first attempt. */
QCU_PRIVATE void qcu_plan_attempts(qcu_refinement *s) {
    const qcu_problem *problem = s->problem;
    const qcu_column *hardest = qcu_hardest_column(s);
    qcu_multigrid_advice advice = QCU_ZEROED;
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
    qcu_list_attempts(s, advice);
}

/* Adds the correction in `trial` if it helps. */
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

/* One attempt for the columns from `first` on that `trial` and `r` hold. False after an
 * error other than a failure to converge. */
QCU_PRIVATE bool qcu_make_attempt(qcu_refinement *s, int index, qcu_column *first,
                                  const qcu_field *trial, const qcu_field *r) {
    const qcu_attempt attempt = s->attempts[index];
    qcu_progress progress[QCU_MAX_BATCH] = QCU_ZEROED;
    int working = 0;
    for (int i = 0; i < r->columns; ++i) {
        /* Nothing below the rounding of b can be had. */
        progress[i].target2 = fmax(first[i].target2, 1e-34 * first[i].b2);
        progress[i].budget = qcu_has_work(s, &first[i])
                                 ? s->problem->params.max_iterations - first[i].result->iterations
                                 : 0;
        /* What this column has spent is not lost, and all that wait share the gain. */
        progress[i].allowance = s->affordable;
        progress[i].credit = s->waiting > 0 ? 1.0 / s->waiting : 1;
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
                qcu_learn_from_attempt(s->problem->dirac, done, &progress[i]);
            qcu_log(s->context, "solve, column %d: %s in %s, %d iterations, true residual %.2e",
                    (int)(result - s->problem->results), qcu_method_name(attempt.method),
                    qcu_storage_name(attempt.storage), progress[i].iterations,
                    sqrt(first[i].r2 / first[i].b2));
        }
    return ok;
}

/* The hardest column tries BiCGStab alone, and so settles the method for all. It stays alone to its
 * end, since an early forecast is too low to rule multigrid out. */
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

/* For at most QCU_MAX_BATCH columns. `guess` may be NULL, and x may be b. False after
 * an error other than a failure to converge; x is then as it was. */
QCU_PRIVATE bool qcu_solve_batch(const qcu_problem *problem, const qcu_field *x, const qcu_field *b,
                                 const qcu_field *guess, qcu_solve_result *results) {
    qcu_refinement s = QCU_ZEROED;
    bool ok = qcu_prepare_refinement(&s, problem, b);
    for (int i = 0; ok && i < b->columns; ++i) {
        const qcu_field own_guess = qcu_column_view(guess ? guess : x, i, 1);
        qcu_column *c = &s.columns[i];
        c->b = qcu_column_view(b, i, 1);
        c->x = qcu_column_view(&s.x, i, 1);
        c->trial = qcu_column_view(&s.trial, i, 1);
        c->r = qcu_column_view(&s.r, i, 1);
        c->result = &results[i];
        ok = qcu_start_column(&s, c, x->storage, guess ? &own_guess : NULL);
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
    ok = qcu_all_ok(s.context, ok);
    for (int i = 0; ok && i < b->columns; ++i) {
        const qcu_field solution = qcu_column_view(x, i, 1);
        QCU_BLAS(scaled_copy, qcu_reals(1 / s.columns[i].scale, 0, 0), &s.columns[i].x, &solution);
        qcu_report(&s, &s.columns[i]);
    }
    qcu_scope_close(&s.scope);
    return ok;
}

#endif
