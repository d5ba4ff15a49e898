/* The checks on a solve's arguments, and its defaults. Each is followed by a qcu_all_ok. */
#ifndef QCU_INVERT_CHECKS_H
#define QCU_INVERT_CHECKS_H

#include "../solve/gcr.h"
#include "problem.h"

QCU_PRIVATE bool qcu_check_callers_operator(qcu_context *context, const qcu_operator *op,
                                            const qcu_solve_params *p, const char *name) {
    if (!QCU_REQUIRE(context, op && op->apply, "%s or its apply function is NULL", name))
        return false;
    const bool flags[] = {op->hermitian,       op->takes_f32,     op->apply_adjoint != NULL,
                          op->takes_i16,       op->takes_batches, op->only_enqueues,
                          op->hermitian_schur, op->on_even_sites, op->apply_block != NULL};
    return qcu_comm_require_same(&context->comm, flags, sizeof flags, name) &&
           QCU_REQUIRE(context, op->takes_f32 || !op->takes_i16,
                       "%s sets takes_i16, but not takes_f32", name) &&
           QCU_REQUIRE(context, op->apply_block || !op->hermitian_schur,
                       "%s sets hermitian_schur, but has no apply_block", name) &&
           QCU_REQUIRE(context, op->takes_i16 || p->precision != QCU_I16,
                       "precision is i16, but %s works in f64 or f32 unless it sets takes_i16",
                       name) &&
           QCU_REQUIRE(context, op->takes_f32 || p->precision <= QCU_F64,
                       "precision is %s, but %s does not set takes_f32",
                       qcu_storage_name(p->precision), name);
}

QCU_PRIVATE bool qcu_check_dirac_system(qcu_context *context, const qcu_problem *problem,
                                        qcu_sites sites) {
    const qcu_solve_params *p = &problem->params;
    return QCU_REQUIRE_OWN(context, problem->dirac, "dirac") &&
           qcu_check_form(context, p->form, p->mode, sites) &&
           QCU_REQUIRE(context, p->form == QCU_FULL || qcu_is_schur(p->form),
                       "form must be QCU_FULL or a Schur complement");
}

QCU_PRIVATE bool qcu_check_callers_system(qcu_context *context, const qcu_problem *problem,
                                          qcu_sites sites) {
    const qcu_solve_params *p = &problem->params;
    const qcu_operator *op = problem->callers;
    return qcu_check_callers_operator(context, op, p, "op") &&
           QCU_REQUIRE(context, !p->form && !p->mode,
                       "form and mode describe the library's operators; leave them zero") &&
           QCU_REQUIRE(context, p->method != QCU_CG || qcu_takes_cg(problem, sites),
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

typedef enum qcu_sources { QCU_SOURCE_PER_COLUMN, QCU_ONE_SOURCE } qcu_sources;

QCU_PRIVATE bool qcu_check_solve_fields(qcu_context *context, const qcu_field *x,
                                        const qcu_field *b, qcu_sources sources) {
    const bool shifted = sources == QCU_ONE_SOURCE;
    if (!QCU_REQUIRE_OWN(context, x, "x") || !QCU_REQUIRE_OWN(context, b, "b"))
        return false;
    const qcu_field matched = qcu_column_view(x, 0, shifted ? 1 : x->columns);
    return (!shifted || qcu_check_single(context, b, "b")) &&
           qcu_check_alike(context, &matched, "x", b, "b") &&
           QCU_REQUIRE(context, x->storage != QCU_I16 && b->storage != QCU_I16,
                       "x and b must be f64 or f32") &&
           QCU_REQUIRE(context, !qcu_fields_overlap(x, b), "x and b overlap");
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

/* What the method, the precision and the preconditioner ask of a system on fields like b. */
QCU_PRIVATE bool qcu_check_method_fits(qcu_context *context, const qcu_problem *problem,
                                       const qcu_field *b) {
    const qcu_solve_params *p = &problem->params;
    return QCU_CHECK(context, p->method != QCU_MULTIGRID || !qcu_multigrid_obstacle(problem, b),
                     QCU_ERROR_UNSUPPORTED, "method is multigrid, but %s",
                     qcu_multigrid_obstacle(problem, b)) &&
           QCU_CHECK(context, p->precision <= qcu_lowest_storage(NULL, b), QCU_ERROR_UNSUPPORTED,
                     "precision is i16, but b has %d reals in a copy, and 16 bits hold at most %d",
                     b->shape.reals, 2 * QCU_MAX_SITE_NUMBERS) &&
           QCU_REQUIRE(context,
                       !p->preconditioner || !p->preconditioner->on_even_sites ||
                           qcu_goes_even_odd(problem, b->sites),
                       "preconditioner sets on_even_sites, which needs M, M^+ or an operator with "
                       "apply_block, on all sites");
}

#endif
