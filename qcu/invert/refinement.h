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
    qcu_field b, x, r; /* views; x and r are f64 */
    double scale, b2, r2, target2;
    int attempt;
    bool empty;  /* x is zero */
    bool finite; /* some attempt gave a finite residual */
    qcu_solve_result *result;
} qcu_column;

typedef struct qcu_refinement {
    qcu_context *context;
    const qcu_problem *problem;
    qcu_scope scope;
    qcu_system judge;
    qcu_field x, r;
    qcu_field rounded;     /* one column in the storage of the caller's x, if that loses bits */
    bool weighs_multigrid; /* QCU_AUTO may turn to it */
    int affordable;        /* see qcu_multigrid_advice */
    int waiting;           /* columns of the call that are not solved yet */
    int attempt_count;
    qcu_attempt attempts[QCU_MAX_ATTEMPTS];
    qcu_column columns[QCU_MAX_BATCH];
} qcu_refinement;

/* Takes the work space for the columns of b. `s` starts zeroed, and its scope is to be closed. The
 * judge is the operator as it was asked for, in f64. */
QCU_PRIVATE bool qcu_prepare_refinement(qcu_refinement *s, const qcu_problem *problem,
                                        const qcu_field *b) {
    s->context = b->context;
    s->problem = problem;
    s->scope = qcu_scope_dry(s->context, problem->forecast);
    s->x = qcu_take_field(&s->scope, b, QCU_F64, b->columns);
    s->r = qcu_take_like(&s->scope, &s->x);
    return qcu_all_ok(s->context, true) &&
           qcu_prepare_system(&s->judge, &s->scope, problem, problem->params.form, &s->x,
                              QCU_EXACT_LINKS);
}

QCU_PRIVATE void qcu_add_attempt(qcu_refinement *s, qcu_method method, qcu_storage storage) {
    const qcu_attempt attempt = {method, storage, true};
    s->attempts[s->attempt_count++] = attempt;
}

/* Each method goes through the precisions, from the lowest that is fast. */
QCU_PRIVATE void qcu_list_attempts(qcu_refinement *s, qcu_multigrid_advice advice) {
    const qcu_problem *problem = s->problem;
    const qcu_solve_params *p = &problem->params;
    qcu_method methods[2] = {p->method, QCU_AUTO};
    if (p->method == QCU_AUTO) {
        /* The spectrum of other quarks than Wilson's surrounds 0, which BiCGStab cannot bear. */
        const bool by_cg = (qcu_is_hermitian(problem, s->x.sites) && !qcu_has_factors(problem)) ||
                           (problem->dirac && problem->dirac->family);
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
    /* Where BiCGStab fails on the factors, the cause is more often the spectrum than rounding. */
    const bool one_try = methods[1] == QCU_CG && qcu_has_factors(s->problem);
    for (int m = 0; m < 2 && methods[m] != QCU_AUTO; ++m)
        for (int storage = lowest;
             storage >= (p->precision || (one_try && m == 0) ? lowest : (int)QCU_F64); --storage)
            qcu_add_attempt(s, methods[m], (qcu_storage)storage);
    s->attempts[s->attempt_count - 1].has_fallback = false;
}

/* Rounds the candidates of the columns from `first` on as the caller will get them, and sets their
 * r to the residual, and r2 to its norm. */
QCU_PRIVATE void qcu_judge(const qcu_refinement *s, const qcu_column *first,
                           const qcu_field *candidates, double *r2) {
    const qcu_field r = qcu_column_view(&s->r, (int)(first - s->columns), candidates->columns);
    for (int i = 0; s->rounded.data && i < r.columns; ++i) {
        const qcu_field candidate = qcu_column_view(candidates, i, 1);
        QCU_BLAS(scaled_copy, qcu_reals(1 / first[i].scale, 0, 0), &candidate, &s->rounded);
        qcu_scale(first[i].scale, &s->rounded, &candidate);
    }
    qcu_apply_operator(&s->judge.op, s->problem->params.mode, &r, candidates);
    for (const qcu_column *c = first; c < first + r.columns; ++c)
        QCU_BLAS(residual, qcu_reals(c->scale, 0, 0), &c->b, &c->r);
    qcu_collect_sums(s->context, r2, r.columns);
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
        qcu_judge(s, c, &c->x, &c->r2);
        if (!qcu_check_finite(s->context, &c->r2, 1,
                              "the initial guess, or the operator applied to it,"))
            return false;
        if (c->r2 <= 1e8 * c->b2)
            return true;
    }
    QCU_BLAS(zero, QCU_NO_COEFFICIENTS, &c->x);
    qcu_scale(c->scale, &c->b, &c->r);
    c->r2 = c->b2;
    c->empty = true;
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

/* Takes a candidate with the residual r2 if it helps. It may lie in an x that was zero. */
QCU_PRIVATE bool qcu_weigh_candidate(const qcu_refinement *s, qcu_column *c,
                                     const qcu_field *candidate, double r2,
                                     const qcu_progress *progress) {
    c->finite = c->finite || isfinite(r2);
    /* Multigrid has already gone on for as long as it pays. */
    c->attempt += !(r2 < c->r2 / 4) ||
                  (progress->too_slow && s->attempts[c->attempt].method == QCU_MULTIGRID);
    if (r2 < c->r2) {
        if (candidate->data != c->x.data)
            qcu_convert(candidate, &c->x);
        c->r2 = r2;
        c->empty = false;
    } else {
        if (c->empty)
            QCU_BLAS(zero, QCU_NO_COEFFICIENTS, &c->x);
        if (qcu_has_work(s, c))
            qcu_judge(s, c, &c->x, &c->r2);
    }
    return c->finite || c->attempt < s->attempt_count ||
           qcu_check_finite(s->context, &r2, 1, "the operator's result");
}

/* One attempt for those of `count` columns from `first` on that have work. False after an error
 * other than a failure to converge. */
QCU_PRIVATE bool qcu_make_attempt(qcu_refinement *s, int index, qcu_column *first, int count) {
    const qcu_attempt attempt = s->attempts[index];
    qcu_scope scope = qcu_scope_inside(&s->scope);
    const qcu_field r = qcu_column_view(&s->r, (int)(first - s->columns), count),
                    x = qcu_column_view(&s->x, (int)(first - s->columns), count),
                    spare = qcu_take_like(&scope, &r);
    qcu_progress progress[QCU_MAX_BATCH] = QCU_ZEROED;
    double r2[QCU_MAX_BATCH];
    bool from_zero = true;
    for (int i = 0; i < count; ++i) {
        /* Nothing below the rounding of b can be had. */
        progress[i].target2 = fmax(first[i].target2, 1e-34 * first[i].b2);
        if (qcu_has_work(s, &first[i]))
            progress[i].budget = s->problem->params.max_iterations - first[i].result->iterations;
        /* What this column has spent is not lost, and all that wait share the gain. */
        progress[i].allowance = s->affordable;
        progress[i].credit = s->waiting > 0 ? 1.0 / s->waiting : 1;
        from_zero = from_zero && first[i].empty && progress[i].budget > 0;
    }
    const qcu_field *candidates = from_zero ? &x : &spare;
    if (qcu_all_ok(s->context, true))
        qcu_find_correction(s->problem, attempt, candidates, &r, progress);
    if (!from_zero)
        QCU_BLAS(xpy, QCU_NO_COEFFICIENTS, &x, &spare);
    bool ok = qcu_all_ok(s->context, true);
    if (ok)
        qcu_judge(s, first, candidates, r2);
    for (int i = 0; ok && i < count; ++i) {
        if (progress[i].budget == 0)
            continue;
        qcu_column *c = &first[i];
        const qcu_field candidate = qcu_column_view(candidates, i, 1);
        const double before2 = c->r2;
        c->result->iterations += progress[i].iterations;
        c->result->reliable_updates += progress[i].updates;
        c->result->method = attempt.method;
        c->result->precision = attempt.storage;
        ok = qcu_weigh_candidate(s, c, &candidate, r2[i], &progress[i]);
        const qcu_workload done = {1, count, qcu_digits_between(s, before2, c->r2)};
        if (s->weighs_multigrid && attempt.method != QCU_MULTIGRID)
            qcu_learn_from_attempt(s->problem->dirac, done, &progress[i]);
        qcu_log(s->context, "solve, column %d: %s in %s, %d iterations, true residual %.2e",
                (int)(c->result - s->problem->results), qcu_method_name(attempt.method),
                qcu_storage_name(attempt.storage), progress[i].iterations, sqrt(c->r2 / c->b2));
    }
    qcu_scope_close(&scope);
    return ok;
}

/* The hardest column tries BiCGStab alone, and so settles the method for all. It stays alone to its
 * end, since an early forecast is too low to rule multigrid out. */
QCU_PRIVATE bool qcu_scout(qcu_refinement *s) {
    qcu_column *c = qcu_hardest_column(s);
    const bool ok = !qcu_has_work(s, c) || qcu_make_attempt(s, 0, c, 1);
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

/* Solves for at most QCU_MAX_BATCH columns, as for an x in the storage `solution`. `guess` may be
 * NULL. `s` starts zeroed, and its scope is to be closed. False after an error other than a failure
 * to converge. */
QCU_PRIVATE bool qcu_refine(qcu_refinement *s, const qcu_problem *problem, const qcu_field *b,
                            qcu_storage solution, const qcu_field *guess,
                            qcu_solve_result *results) {
    bool ok = qcu_prepare_refinement(s, problem, b);
    for (int i = 0; ok && i < b->columns; ++i) {
        const qcu_field own_guess = qcu_column_view(guess ? guess : b, i, 1);
        qcu_column *c = &s->columns[i];
        c->b = qcu_column_view(b, i, 1);
        c->x = qcu_column_view(&s->x, i, 1);
        c->r = qcu_column_view(&s->r, i, 1);
        c->result = &results[i];
        ok = qcu_start_column(s, c, solution, guess ? &own_guess : NULL);
    }
    if (ok)
        qcu_plan_attempts(s);
    for (int i = 0; ok && i < b->columns; ++i) {
        results[i].method = s->attempts[0].method;
        results[i].precision = s->attempts[0].storage;
    }
    ok = ok && (s->affordable == 0 || qcu_scout(s));
    for (qcu_column *c = s->columns; ok && c < s->columns + b->columns;) {
        const int common = qcu_common_attempt(s);
        if (common >= 0)
            ok = qcu_make_attempt(s, common, s->columns, b->columns);
        else if (qcu_has_work(s, c))
            ok = qcu_make_attempt(s, c->attempt, c, 1);
        else
            ++c;
    }
    return qcu_all_ok(s->context, ok);
}

/* Notes a column that does not converge, unless an earlier one is noted. */
QCU_PRIVATE void qcu_fall_short(const qcu_refinement *s, const qcu_column *c, const char *kind,
                                double residual, const char *tolerance, double wanted) {
    const qcu_solve_result *result = c->result;
    const bool spent = result->iterations >= s->problem->params.max_iterations;
    char column[32] = "";
    if (s->problem->result_count > 1)
        snprintf(column, sizeof column, "column %d: ", (int)(result - s->problem->results));
    qcu_record_failure(
        s->problem->shortfall, spent ? QCU_ERROR_MAX_ITERATIONS : QCU_ERROR_STAGNATED,
        "%s%s at a true %s of %.2e after %d iterations (%s, %s), short of %s %.2e%s", column,
        spent ? "max_iterations reached" : "stagnated", kind, residual, result->iterations,
        qcu_method_name(result->method), qcu_storage_name(result->precision), tolerance, wanted,
        s->rounded.storage == QCU_F32 && result->residual < 1e-5
            ? "; x is f32, which limits the residual"
            : "");
}

/* Hands the solutions and their residuals to the caller. x may be b. */
QCU_PRIVATE void qcu_deliver(const qcu_refinement *s, const qcu_field *x) {
    const qcu_solve_params *p = &s->problem->params;
    for (int i = 0; i < x->columns; ++i) {
        const qcu_column *c = &s->columns[i];
        const qcu_field solution = qcu_column_view(x, i, 1);
        QCU_BLAS(scaled_copy, qcu_reals(1 / c->scale, 0, 0), &c->x, &solution);
        c->result->residual = c->b2 > 0 ? sqrt(c->r2 / c->b2) : 0;
        c->result->absolute_residual = sqrt(c->r2) / c->scale;
        if (!(c->r2 <= c->target2))
            qcu_fall_short(s, c, p->absolute ? "absolute residual" : "relative residual",
                           p->absolute ? c->result->absolute_residual : c->result->residual,
                           "tolerance", p->tolerance);
    }
}

#endif
