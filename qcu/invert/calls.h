/* The public solver calls and their checks. */
#ifndef QCU_INVERT_CALLS_H
#define QCU_INVERT_CALLS_H

#include "batches.h"
#include "../solve/multishift.h"

#define QCU_METHOD_NAME(id, name) name,
QCU_API const char *qcu_method_name(qcu_method method) {
    static const char *const names[] = {QCU_METHOD_LIST(QCU_METHOD_NAME)};
    return (unsigned)method < QCU_METHOD_COUNT ? names[method] : "unknown";
}

QCU_PRIVATE bool qcu_check_callers_operator(qcu_context *context, const qcu_operator *op,
                                            const qcu_solve_params *p, const char *name) {
    return QCU_REQUIRE(context, op && op->apply, "%s or its apply function is NULL", name) &&
           qcu_require_same(context, op->hermitian, name) &&
           qcu_require_same(context, op->takes_f32, name) &&
           qcu_require_same(context, op->apply_adjoint != NULL, name) &&
           QCU_REQUIRE(context, p->precision != QCU_I16,
                       "precision is i16, but %s works in f64 or f32", name) &&
           QCU_REQUIRE(context, op->takes_f32 || p->precision <= QCU_F64,
                       "precision is %s, but %s does not set takes_f32",
                       qcu_storage_name(p->precision), name);
}

QCU_PRIVATE bool qcu_check_system(qcu_context *context, const qcu_problem *problem, bool callers,
                                  qcu_sites sites) {
    const qcu_solve_params *p = &problem->params;
    const qcu_operator *op = problem->callers;
    if (!callers)
        return QCU_REQUIRE_OWN(context, problem->dirac, "dirac") &&
               qcu_check_form(context, p->form, p->mode, sites) &&
               QCU_REQUIRE(context, p->form == QCU_FULL || qcu_is_schur(p->form),
                           "form must be QCU_FULL or a Schur complement");
    return qcu_check_callers_operator(context, op, p, "op") &&
           QCU_REQUIRE(context, !p->form && !p->mode,
                       "form and mode describe the library's operators; leave them zero") &&
           QCU_REQUIRE(context, p->method != QCU_CG || op->hermitian || op->apply_adjoint,
                       "method is CG, but op is not hermitian and has no apply_adjoint");
}

QCU_PRIVATE bool qcu_check_solve_params(qcu_context *context, const qcu_solve_params *p) {
    return qcu_check_number(context, p->tolerance, "tolerance") &&
           qcu_check_number(context, p->slice_tolerance, "slice_tolerance") &&
           qcu_require_same(context, p->absolute, "absolute") &&
           qcu_require_same(context, p->use_guess, "use_guess") &&
           qcu_require_same(context, p->method, "method") &&
           qcu_require_same(context, p->max_iterations, "max_iterations") &&
           qcu_require_same(context, p->restart, "restart") &&
           qcu_require_same(context, p->preconditioner != NULL, "preconditioner") &&
           QCU_REQUIRE(context, p->tolerance >= 0, "tolerance is %g", p->tolerance) &&
           QCU_REQUIRE(
               context, p->absolute || p->tolerance < 1,
               "tolerance is %g, which x = 0 meets; a relative one is below 1, such as 1e-10",
               p->tolerance) &&
           QCU_REQUIRE(context, p->slice_tolerance >= 0 && p->slice_tolerance < 1,
                       "slice_tolerance is %g, but must be below 1, such as 1e-8",
                       p->slice_tolerance) &&
           QCU_REQUIRE(context, p->max_iterations >= 0, "max_iterations is %d",
                       p->max_iterations) &&
           QCU_REQUIRE(context, p->restart >= 0 && p->restart <= QCU_MAX_RESTART,
                       "restart is %d, but must be at most %d", p->restart, QCU_MAX_RESTART) &&
           QCU_REQUIRE(context, (unsigned)p->method < QCU_METHOD_COUNT,
                       "method is %d, which is no qcu_method", (int)p->method) &&
           qcu_check_storage(context, p->precision, "precision") &&
           (!p->preconditioner ||
            (qcu_check_callers_operator(context, p->preconditioner, p, "preconditioner") &&
             QCU_REQUIRE(context, p->method == QCU_AUTO || p->method == QCU_GCR,
                         "only GCR takes a preconditioner")));
}

QCU_PRIVATE bool qcu_check_solve_fields(qcu_context *context, const qcu_spinor *x,
                                        const qcu_spinor *b, bool shifted) {
    if (!QCU_REQUIRE_OWN(context, x, "x") || !QCU_REQUIRE_OWN(context, b, "b"))
        return false;
    const qcu_spinor matched = qcu_column_view(x, 0, shifted ? 1 : x->columns);
    return (!shifted || qcu_check_one_column(context, b, "b")) &&
           qcu_check_alike(context, &matched, "x", b, "b") &&
           QCU_REQUIRE(context, x->storage != QCU_I16 && b->storage != QCU_I16,
                       "x and b must be f64 or f32") &&
           QCU_REQUIRE(context, !qcu_spinors_overlap(x, b), "x and b overlap");
}

QCU_PRIVATE bool qcu_check_shifts(qcu_context *context, const qcu_problem *problem,
                                  const double *shifts, int count) {
    const qcu_solve_params *p = &problem->params;
    bool ok =
        QCU_REQUIRE_SET(context, shifts) &&
        QCU_REQUIRE(context, problem->callers ? problem->callers->hermitian : p->mode == QCU_NORMAL,
                    "shifts need a Hermitian operator: mode QCU_NORMAL, or op.hermitian") &&
        QCU_REQUIRE(context, p->method <= QCU_CG && !p->preconditioner && !p->use_guess,
                    "multi-shift CG takes no other method, no preconditioner and no guess");
    for (int i = 0; ok && i < count; ++i)
        ok = QCU_CHECK(context, isfinite(shifts[i]), QCU_ERROR_NOT_FINITE, "shifts[%d] is %g", i,
                       shifts[i]);
    return ok && qcu_comm_require_same_numbers(&context->comm, shifts, count, "shifts");
}

QCU_PRIVATE void qcu_fill_solve_defaults(qcu_solve_params *p, qcu_storage solution) {
    p->tolerance = p->tolerance != 0 ? p->tolerance : solution == QCU_F64 ? 1e-10 : 1e-6;
    p->max_iterations = p->max_iterations ? p->max_iterations : 100000;
    p->restart = p->restart ? p->restart : 16;
}

QCU_PRIVATE bool qcu_check_multigrid_fits(qcu_context *context, const qcu_problem *problem,
                                          const qcu_spinor *b) {
    return QCU_CHECK(
        context, problem->params.method != QCU_MULTIGRID || !qcu_multigrid_obstacle(problem, b),
        QCU_ERROR_UNSUPPORTED, "method is multigrid, but %s", qcu_multigrid_obstacle(problem, b));
}

/* What a public call was given. */
typedef struct qcu_solve_call {
    const char *name;
    bool for_callers, shifted;
    qcu_dirac *dirac;
    const qcu_operator *callers;
    const double *shifts;
} qcu_solve_call;

QCU_PRIVATE qcu_solve_result qcu_unknown_result(void) {
    const qcu_solve_result unknown = {(double)NAN, (double)NAN, 0,
                                      0,           QCU_AUTO,    QCU_STORAGE_DEFAULT};
    return unknown;
}

QCU_PRIVATE qcu_status qcu_make_solve_call(qcu_context *context, qcu_solve_call call,
                                           const qcu_spinor *x, const qcu_spinor *b,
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
            problem.results && qcu_check_solve_fields(context, x, b, call.shifted) &&
                qcu_check_solve_params(context, p) &&
                QCU_REQUIRE(context, p->slice_tolerance == 0 || x->storage == QCU_F64,
                            "slice_tolerance needs x in f64") &&
                qcu_check_system(context, &problem, call.for_callers, b->sites) &&
                qcu_check_multigrid_fits(context, &problem, b) &&
                (!call.shifted || qcu_check_shifts(context, &problem, call.shifts, x->columns)))) {
        qcu_fill_solve_defaults(p, x->storage);
        if (call.shifted)
            qcu_solve_shifted(&problem, call.shifts, x, b, problem.results);
        else
            qcu_solve_columns(&problem, x, b);
        if (qcu_all_ok(context, true) && shortfall.status != QCU_OK)
            context->comm.error = shortfall;
    }
    if (!result)
        qcu_host_free(problem.results);
    return qcu_leave(context);
}

/* Collective: a solve inside another public call, whose name it keeps. */
QCU_PRIVATE bool qcu_solve_inside(qcu_dirac *dirac, const qcu_spinor *x, const qcu_spinor *b,
                                  const qcu_solve_params *params, qcu_solve_result *result) {
    qcu_context *context = dirac->context;
    const qcu_solve_call call = {context->comm.error.call, false, false, dirac, NULL, NULL};
    return qcu_all_ok(context, true) &&
           qcu_make_solve_call(context, call, x, b, params, result) == QCU_OK;
}

QCU_API qcu_status qcu_solve(qcu_context *context, qcu_dirac *dirac, qcu_spinor *x,
                             const qcu_spinor *b, const qcu_solve_params *params,
                             qcu_solve_result *result) {
    const qcu_solve_call call = {__func__, false, false, dirac, NULL, NULL};
    return qcu_make_solve_call(context, call, x, b, params, result);
}

QCU_API qcu_status qcu_solve_operator(qcu_context *context, const qcu_operator *op, qcu_spinor *x,
                                      const qcu_spinor *b, const qcu_solve_params *params,
                                      qcu_solve_result *result) {
    const qcu_solve_call call = {__func__, true, false, NULL, op, NULL};
    return qcu_make_solve_call(context, call, x, b, params, result);
}

QCU_API qcu_status qcu_solve_shifts(qcu_context *context, qcu_dirac *dirac, const double *shifts,
                                    qcu_spinor *x, const qcu_spinor *b,
                                    const qcu_solve_params *params, qcu_solve_result *result) {
    const qcu_solve_call call = {__func__, false, true, dirac, NULL, shifts};
    return qcu_make_solve_call(context, call, x, b, params, result);
}

QCU_API qcu_status qcu_solve_operator_shifts(qcu_context *context, const qcu_operator *op,
                                             const double *shifts, qcu_spinor *x,
                                             const qcu_spinor *b, const qcu_solve_params *params,
                                             qcu_solve_result *result) {
    const qcu_solve_call call = {__func__, true, true, NULL, op, shifts};
    return qcu_make_solve_call(context, call, x, b, params, result);
}

#endif
