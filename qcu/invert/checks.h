/* The checks on a solve's arguments, and its defaults. Each is followed by a qcu_all_ok. */
#ifndef QCU_INVERT_CHECKS_H
#define QCU_INVERT_CHECKS_H

#include "../solve/gcr.h"
#include "physical.h"

QCU_PRIVATE bool qcu_check_callers_operator(qcu_context *context, const qcu_operator *op,
                                            const qcu_solve_params *p, const char *name) {
    if (!QCU_REQUIRE(context, op->apply, "%s or its apply function is NULL", name))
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
                                        const qcu_field *b) {
    const qcu_solve_params *p = &problem->params;
    const bool shifted_hop = qcu_has_skew_hop(problem->dirac) && p->form == QCU_HOP &&
                             problem->sources == QCU_SOURCES_PER_SHIFT;
    return QCU_REQUIRE_OWN(context, problem->dirac, "dirac") &&
           (qcu_is_physical(problem, b)
                ? qcu_check_physical(problem, b)
                : problem->doublet || qcu_check_operand(problem->dirac, b, "b")) &&
           qcu_check_form_of(problem->dirac, p->form, p->mode, b->sites) &&
           QCU_REQUIRE(context, p->form == QCU_FULL || qcu_is_schur(p->form) || shifted_hop,
                       "form must be QCU_FULL or a Schur complement");
}

QCU_PRIVATE bool qcu_check_solve_params(qcu_context *context, const qcu_solve_params *p) {
    const struct {
        double value, end;
        const char *name, *rule;
    } members[] = {
        {p->tolerance, p->absolute ? (double)INFINITY : 1, "tolerance",
         p->tolerance < 0 ? "" : ", which x = 0 meets; a relative one is below 1, such as 1e-10"},
        {p->slice_tolerance, 1, "slice_tolerance", ", but must be below 1, such as 1e-8"},
        {(double)p->max_iterations, (double)INFINITY, "max_iterations", ""},
        {(double)p->restart, QCU_MAX_RESTART + 1, "restart", ", but must be at most 64"},
        {(double)p->method, QCU_METHOD_COUNT, "method", ", which is no qcu_method"}};
    for (size_t i = 0; i < sizeof members / sizeof *members; ++i)
        if (!qcu_check_number(context, members[i].value, members[i].name) ||
            !QCU_REQUIRE(context, members[i].value >= 0 && members[i].value < members[i].end,
                         "%s is %g%s", members[i].name, members[i].value, members[i].rule))
            return false;
    return qcu_require_same(context, p->absolute, "absolute") &&
           qcu_require_same(context, p->use_guess, "use_guess") &&
           qcu_require_same(context, p->preconditioner != NULL, "preconditioner") &&
           qcu_check_storage(context, p->precision, "precision") &&
           (!p->preconditioner ||
            (qcu_check_callers_operator(context, p->preconditioner, p, "preconditioner") &&
             QCU_REQUIRE(context, p->method == QCU_AUTO || p->method == QCU_GCR,
                         "only GCR takes a preconditioner")));
}

QCU_PRIVATE bool qcu_check_solve_fields(qcu_context *context, const qcu_field *x,
                                        const qcu_field *b, qcu_sources sources) {
    if (!QCU_OWN(context, x) || !QCU_OWN(context, b))
        return false;
    const bool shifted = sources == QCU_SOURCES_PER_SHIFT;
    const qcu_field matched = qcu_column_view(x, 0, shifted ? b->columns : x->columns);
    return QCU_MATCH(context, !shifted || x->columns % b->columns == 0,
                     "x has %d columns, but needs the %d of b for each shift", x->columns,
                     b->columns) &&
           qcu_check_alike(context, &matched, "x", b, "b") &&
           QCU_REQUIRE(context, x->storage != QCU_I16 && b->storage != QCU_I16,
                       "x and b must be f64 or f32") &&
           QCU_REQUIRE(context, !qcu_fields_overlap(x, b), "x and b overlap");
}

QCU_PRIVATE bool qcu_check_shifts(qcu_context *context, const qcu_problem *problem, int count) {
    const double *shifts = problem->shifts;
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

/* The parameters and the system, for fields like b. */
QCU_PRIVATE bool qcu_check_problem(qcu_context *context, const qcu_problem *problem,
                                   const qcu_field *b) {
    const qcu_solve_params *p = &problem->params;
    return qcu_check_solve_params(context, p) &&
           (!problem->callers
                ? qcu_check_dirac_system(context, problem, b)
                : qcu_check_callers_operator(context, problem->callers, p, "op") &&
                      QCU_REQUIRE(
                          context, !p->form && !p->mode,
                          "form and mode describe the library's operators; leave them zero")) &&
           QCU_REQUIRE(context, p->method != QCU_CG || qcu_takes_cg(problem, b->sites),
                       "method is CG, but op is not hermitian and has no apply_adjoint") &&
           QCU_CHECK(context, p->method != QCU_MULTIGRID || !qcu_multigrid_obstacle(problem, b),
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
