/* The public solver calls, and the cutting of their columns into batches. */
#ifndef QCU_INVERT_CALLS_H
#define QCU_INVERT_CALLS_H

#include "checks.h"
#include "shifts.h"

#define QCU_METHOD_NAME(id, name) name,
QCU_API const char *qcu_method_name(qcu_method method) {
    static const char *const names[] = {QCU_METHOD_LIST(QCU_METHOD_NAME)};
    return (unsigned)method < QCU_METHOD_COUNT ? names[method] : "unknown";
}

/* GCR keeps no more directions than this for a whole batch. */
enum { QCU_MOST_BATCH_DIRECTIONS = 96 };

QCU_PRIVATE int qcu_columns_together(const qcu_problem *problem, const qcu_field *b) {
    const qcu_solve_params *p = &problem->params;
    if ((problem->callers && !problem->callers->takes_batches) ||
        (p->preconditioner && !p->preconditioner->takes_batches))
        return 1;
    const int limit = qcu_batch_limit(b), for_gcr = QCU_MOST_BATCH_DIRECTIONS / p->restart;
    return (p->method == QCU_GCR || p->preconditioner) && for_gcr < limit ? for_gcr : limit;
}

/* All columns, in batches that are halved while they do not fit in memory. If that was to make room
 * for multigrid, and in vain, the rest go together again. */
QCU_PRIVATE void qcu_solve_columns(const qcu_problem *problem, const qcu_field *x,
                                   const qcu_field *b) {
    qcu_error *error = &b->context->comm.error;
    const int most = qcu_columns_together(problem, b);
    bool may_widen = true;
    for (int first = 0, limit = most; first < b->columns;) {
        const qcu_field solutions = qcu_column_view(x, first, limit),
                        sources = qcu_column_view(b, first, limit);
        qcu_solve_result *results = problem->results + first;
        for (int i = 0; i < sources.columns; ++i)
            results[i].iterations = results[i].reliable_updates = 0;
        if (problem->shifts
                ? qcu_solve_shifted(problem, x, &sources, first, b->columns)
                : qcu_solve_batch(problem, &solutions, &sources,
                                  problem->params.use_guess ? &solutions : NULL, results)) {
            first += sources.columns;
            if (may_widen && limit == 1 && results->method != QCU_MULTIGRID) {
                limit = most;
                may_widen = false;
            }
        } else if (sources.columns > 1 && qcu_withdraw(error, QCU_ERROR_MEMORY)) {
            limit = (sources.columns + 1) / 2;
        } else {
            return;
        }
    }
}

QCU_PRIVATE qcu_solve_result qcu_unknown_result(void) {
    qcu_solve_result unknown = QCU_ZEROED;
    unknown.residual = unknown.absolute_residual = (double)NAN;
    return unknown;
}

/* What a call was given, before any check. `callers` is NULL only in a call for a Dirac operator.
 */
QCU_PRIVATE qcu_problem qcu_problem_of(qcu_dirac *dirac, const qcu_operator *callers,
                                       const qcu_solve_params *params) {
    qcu_problem problem = QCU_ZEROED;
    problem.dirac = dirac;
    problem.callers = callers;
    if (params)
        problem.params = *params;
    return problem;
}

QCU_PRIVATE qcu_problem qcu_with_shifts(qcu_problem problem, const double *shifts) {
    problem.sources = QCU_SOURCES_PER_SHIFT;
    problem.shifts = shifts;
    return problem;
}

/* Collective: a source must vanish where no quarks live, and a guess is made to. */
QCU_PRIVATE bool qcu_keep_off_dead_slices(const qcu_problem *problem, const qcu_field *x,
                                          const qcu_field *b) {
    qcu_context *context = b->context;
    if (problem->callers || !qcu_is_bounded(context))
        return true;
    const int slices = context->geometry.global[3];
    double *norms = QCU_NEW(context, double, (size_t)slices);
    bool ok = qcu_all_ok(context, norms != NULL);
    if (ok)
        qcu_sum_slices(context, b, 3, norms);
    for (int t = 0; ok && t < slices; ++t)
        ok = QCU_REQUIRE(context, norms[t] == 0 || qcu_is_live(context, t),
                         "b is not zero on time slice %d, where no quarks live with %s boundaries",
                         t, qcu_time_kind_name(context->time_boundary.kind));
    if (ok)
        qcu_clear_dead_slices(x);
    qcu_host_free(norms);
    return ok;
}

static const qcu_operator qcu_missing_operator = QCU_ZEROED;

QCU_PRIVATE qcu_status qcu_call_solver(qcu_context *context, const char *name, qcu_problem problem,
                                       const qcu_field *x, const qcu_field *b,
                                       qcu_solve_result *result) {
    if (!qcu_enter(context, name))
        return qcu_leave(context);
    qcu_error shortfall = context->comm.error;
    problem.shortfall = &shortfall;
    problem.result_count = x ? x->columns : 1;
    problem.results =
        result ? result : QCU_NEW(context, qcu_solve_result, (size_t)problem.result_count);
    for (int i = 0; problem.results && i < problem.result_count; ++i)
        problem.results[i] = qcu_unknown_result();
    const bool ok =
        problem.results && qcu_check_solve_fields(context, x, b, problem.sources) && x &&
        qcu_check_problem(context, &problem, b) &&
        QCU_REQUIRE(context, problem.params.slice_tolerance == 0 || x->storage == QCU_F64,
                    "slice_tolerance needs x in f64") &&
        (problem.sources == QCU_SOURCE_PER_COLUMN ||
         qcu_check_shifts(context, &problem, x->columns / b->columns));
    if (qcu_all_ok(context, ok) && qcu_keep_off_dead_slices(&problem, x, b)) {
        qcu_fill_solve_defaults(&problem.params, x->storage);
        const double before = context->solver_seconds, started = qcu_waited_seconds(context);
        (qcu_is_physical(&problem, b) ? qcu_solve_physical : qcu_solve_columns)(&problem, x, b);
        context->solver_seconds = before + qcu_seconds() - started;
        if (qcu_all_ok(context, true) && shortfall.status != QCU_OK)
            context->comm.error = shortfall;
    }
    if (!result)
        qcu_host_free(problem.results);
    return qcu_leave(context);
}

/* A solve inside another public call, whose name it keeps. */
QCU_PRIVATE bool qcu_solve_inside(qcu_dirac *dirac, const qcu_field *x, const qcu_field *b,
                                  const qcu_solve_params *params, qcu_solve_result *result) {
    qcu_context *context = dirac->context;
    return qcu_all_ok(context, true) &&
           qcu_call_solver(context, context->comm.error.call, qcu_problem_of(dirac, NULL, params),
                           x, b, result) == QCU_OK;
}

QCU_API qcu_status qcu_solve(qcu_context *context, qcu_dirac *dirac, qcu_field *x,
                             const qcu_field *b, const qcu_solve_params *params,
                             qcu_solve_result *result) {
    return qcu_call_solver(context, __func__, qcu_problem_of(dirac, NULL, params), x, b, result);
}

QCU_API qcu_status qcu_solve_operator(qcu_context *context, const qcu_operator *op, qcu_field *x,
                                      const qcu_field *b, const qcu_solve_params *params,
                                      qcu_solve_result *result) {
    const qcu_problem problem = qcu_problem_of(NULL, op ? op : &qcu_missing_operator, params);
    return qcu_call_solver(context, __func__, problem, x, b, result);
}

QCU_API qcu_status qcu_solve_shifts(qcu_context *context, qcu_dirac *dirac, const double *shifts,
                                    qcu_field *x, const qcu_field *b,
                                    const qcu_solve_params *params, qcu_solve_result *result) {
    const qcu_problem problem = qcu_problem_of(dirac, NULL, params);
    return qcu_call_solver(context, __func__, qcu_with_shifts(problem, shifts), x, b, result);
}

QCU_API qcu_status qcu_solve_operator_shifts(qcu_context *context, const qcu_operator *op,
                                             const double *shifts, qcu_field *x, const qcu_field *b,
                                             const qcu_solve_params *params,
                                             qcu_solve_result *result) {
    const qcu_problem problem = qcu_problem_of(NULL, op ? op : &qcu_missing_operator, params);
    return qcu_call_solver(context, __func__, qcu_with_shifts(problem, shifts), x, b, result);
}

#endif
