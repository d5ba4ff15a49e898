/* The public solver calls, and the cutting of their columns into batches. */
#ifndef QCU_INVERT_CALLS_H
#define QCU_INVERT_CALLS_H

#include "checks.h"
#include "refinement.h"
#include "shifts.h"
#include "slices.h"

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

/* All columns, in batches that are halved while they do not fit in memory. */
QCU_PRIVATE void qcu_solve_columns(const qcu_problem *problem, const qcu_field *x,
                                   const qcu_field *b) {
    qcu_error *error = &b->context->comm.error;
    int limit = qcu_columns_together(problem, b);
    for (int first = 0; first < b->columns;) {
        const qcu_field solutions = qcu_column_view(x, first, limit),
                        sources = qcu_column_view(b, first, limit);
        qcu_solve_result *results = problem->results + first;
        for (int i = 0; i < sources.columns; ++i)
            results[i].iterations = results[i].reliable_updates = 0;
        if (qcu_solve_batch(problem, &solutions, &sources,
                            problem->params.use_guess ? &solutions : NULL, results) &&
            qcu_converge_slices(problem, &solutions, &sources, results)) {
            first += sources.columns;
        } else if (error->status == QCU_ERROR_MEMORY && sources.columns > 1) {
            error->status = QCU_OK;
            limit = (sources.columns + 1) / 2;
        } else {
            return;
        }
    }
}

/* What a public call was given, before any check. */
typedef struct qcu_solve_call {
    const char *name;
    bool for_callers, shifted;
    qcu_dirac *dirac;
    const qcu_operator *callers;
    const double *shifts;
} qcu_solve_call;

QCU_PRIVATE qcu_solve_call qcu_dirac_call(const char *name, qcu_dirac *dirac) {
    qcu_solve_call call = QCU_ZEROED;
    call.name = name;
    call.dirac = dirac;
    return call;
}

QCU_PRIVATE qcu_solve_call qcu_operator_call(const char *name, const qcu_operator *op) {
    qcu_solve_call call = qcu_dirac_call(name, NULL);
    call.for_callers = true;
    call.callers = op;
    return call;
}

QCU_PRIVATE qcu_solve_call qcu_with_shifts(qcu_solve_call call, const double *shifts) {
    call.shifted = true;
    call.shifts = shifts;
    return call;
}

QCU_PRIVATE qcu_solve_result qcu_unknown_result(void) {
    qcu_solve_result unknown = QCU_ZEROED;
    unknown.residual = unknown.absolute_residual = (double)NAN;
    return unknown;
}

QCU_PRIVATE qcu_status qcu_make_solve_call(qcu_context *context, qcu_solve_call call,
                                           const qcu_field *x, const qcu_field *b,
                                           const qcu_solve_params *params,
                                           qcu_solve_result *result) {
    if (!qcu_enter(context, call.name))
        return qcu_leave(context);
    qcu_error shortfall = context->comm.error;
    qcu_problem problem = QCU_ZEROED;
    qcu_solve_params *p = &problem.params;
    if (params)
        *p = *params;
    problem.dirac = call.dirac;
    problem.callers = call.callers;
    problem.shortfall = &shortfall;
    problem.result_count = x ? x->columns : 1;
    problem.results = result ? result
                             : (qcu_solve_result *)qcu_host_allocate(&context->comm.error,
                                                                     (size_t)problem.result_count,
                                                                     sizeof *result);
    for (int i = 0; problem.results && i < problem.result_count; ++i)
        problem.results[i] = qcu_unknown_result();
    if (qcu_all_ok(
            context,
            problem.results &&
                qcu_check_solve_fields(context, x, b,
                                       call.shifted ? QCU_ONE_SOURCE : QCU_SOURCE_PER_COLUMN) &&
                (call.for_callers || qcu_check_spinor(context, b, "b")) &&
                qcu_check_solve_params(context, p) &&
                QCU_REQUIRE(context, p->slice_tolerance == 0 || x->storage == QCU_F64,
                            "slice_tolerance needs x in f64") &&
                (call.for_callers ? qcu_check_callers_system
                                  : qcu_check_dirac_system)(context, &problem, b->sites) &&
                qcu_check_method_fits(context, &problem, b) &&
                (!call.shifted || qcu_check_shifts(context, &problem, call.shifts, x->columns)))) {
        qcu_fill_solve_defaults(p, x->storage);
        if (call.shifted)
            qcu_solve_shifted(&problem, call.shifts, x, b);
        else
            qcu_solve_columns(&problem, x, b);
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
    const qcu_solve_call call = qcu_dirac_call(context->comm.error.call, dirac);
    return qcu_all_ok(context, true) &&
           qcu_make_solve_call(context, call, x, b, params, result) == QCU_OK;
}

QCU_API qcu_status qcu_solve(qcu_context *context, qcu_dirac *dirac, qcu_field *x,
                             const qcu_field *b, const qcu_solve_params *params,
                             qcu_solve_result *result) {
    const qcu_solve_call call = qcu_dirac_call(__func__, dirac);
    return qcu_make_solve_call(context, call, x, b, params, result);
}

QCU_API qcu_status qcu_solve_operator(qcu_context *context, const qcu_operator *op, qcu_field *x,
                                      const qcu_field *b, const qcu_solve_params *params,
                                      qcu_solve_result *result) {
    const qcu_solve_call call = qcu_operator_call(__func__, op);
    return qcu_make_solve_call(context, call, x, b, params, result);
}

QCU_API qcu_status qcu_solve_shifts(qcu_context *context, qcu_dirac *dirac, const double *shifts,
                                    qcu_field *x, const qcu_field *b,
                                    const qcu_solve_params *params, qcu_solve_result *result) {
    const qcu_solve_call call = qcu_with_shifts(qcu_dirac_call(__func__, dirac), shifts);
    return qcu_make_solve_call(context, call, x, b, params, result);
}

QCU_API qcu_status qcu_solve_operator_shifts(qcu_context *context, const qcu_operator *op,
                                             const double *shifts, qcu_field *x, const qcu_field *b,
                                             const qcu_solve_params *params,
                                             qcu_solve_result *result) {
    const qcu_solve_call call = qcu_with_shifts(qcu_operator_call(__func__, op), shifts);
    return qcu_make_solve_call(context, call, x, b, params, result);
}

#endif
