/* The life of a propagator, and its solve. */
#ifndef QCU_MEASURE_QUARKS_PROPAGATOR_H
#define QCU_MEASURE_QUARKS_PROPAGATOR_H

#include "../../invert/calls.h"
#include "api.h"

QCU_API qcu_status qcu_propagator_create(qcu_context *context, qcu_spinor_kind kind,
                                         qcu_propagator *propagator) {
    if (propagator)
        memset(propagator, 0, sizeof *propagator);
    if (qcu_enter_outer(context, __func__) &&
        qcu_all_ok(context, QCU_REQUIRE_SET(context, propagator))) {
        const qcu_spinor_params batch = {QCU_F64, QCU_ALL_SITES,
                                         (kind == QCU_GORKOV ? 8 : 4) * context->colours, kind};
        qcu_spinor_create(context, &batch, &propagator->columns);
    }
    return qcu_leave(context);
}

QCU_API void qcu_propagator_destroy(qcu_propagator *propagator) {
    if (propagator) {
        qcu_spinor_destroy(propagator->columns);
        propagator->columns = NULL;
    }
}

/* On the CPU a batch outgrows the cache, and pays only under multigrid. So columns go alone until
 * one shows the quark to be light. */
QCU_PRIVATE bool qcu_solve_quark_columns(qcu_dirac *dirac, const qcu_field *x, const qcu_field *b,
                                         const qcu_solve_params *params,
                                         qcu_solve_result *results) {
    enum { QCU_LIGHT_ITERATIONS = 200 };
    int batch = QCU_ON_GPU || params->method == QCU_MULTIGRID ? b->columns : 1;
    for (int first = 0; first < b->columns;) {
        const qcu_field solutions = qcu_column_view(x, first, batch),
                        sources = qcu_column_view(b, first, batch);
        if (!qcu_solve_inside(dirac, &solutions, &sources, params, results + first))
            return false;
        if (results[first].method == QCU_MULTIGRID ||
            (params->method == QCU_AUTO && results[first].iterations >= QCU_LIGHT_ITERATIONS))
            batch = b->columns;
        first += sources.columns;
    }
    return true;
}

QCU_PRIVATE bool qcu_check_plain_solve(qcu_context *context, const qcu_dirac *dirac, int copies,
                                       const qcu_solve_params *p) {
    return QCU_OWN(context, dirac) && (copies == 1 || qcu_check_wilson(context, dirac)) &&
           QCU_REQUIRE(context, !p->form && !p->mode, "params.form and mode must be zero") &&
           QCU_MATCH(context, copies == 2 || !qcu_has_diquark(&dirac->params),
                     "the operator has a diquark source, so its fields must be of the kind "
                     "QCU_GORKOV");
}

QCU_API qcu_status qcu_propagator_solve(qcu_context *context, qcu_dirac *dirac,
                                        qcu_propagator *solution, const qcu_propagator *source,
                                        const qcu_solve_params *params, qcu_solve_result *results) {
    qcu_solve_params p = QCU_ZEROED;
    if (params)
        p = *params;
    if (p.slice_tolerance == 0)
        p.slice_tolerance = p.tolerance != 0 && !p.absolute ? fmin(100 * p.tolerance, 1e-3) : 1e-8;
    if (!QCU_BEGIN(context,
                   qcu_check_propagator(context, solution, "solution") &&
                       qcu_check_propagator(context, source, "source") &&
                       qcu_check_columns(context, solution->columns, "solution", source->columns,
                                         "source") &&
                       qcu_check_plain_solve(context, dirac, source->columns->shape.copies, &p)))
        return qcu_leave(context);
    qcu_scope scope = qcu_scope_open(context);
    const bool in_place = solution->columns == source->columns;
    const qcu_field b = in_place ? qcu_take_like(&scope, source->columns) : *source->columns;
    qcu_solve_result own[16] = QCU_ZEROED;
    if (qcu_all_ok(context, true)) {
        if (in_place)
            qcu_convert(source->columns, &b);
        if (qcu_solve_quark_columns(dirac, solution->columns, &b, &p, results ? results : own)) {
            memmove(solution->source, source->source, sizeof solution->source);
            solution->diquark = dirac->params.diquark;
        } else if (in_place) {
            const qcu_error failure = context->comm.error;
            context->comm.error.status = QCU_OK;
            qcu_convert(&b, source->columns);
            context->comm.error = failure;
        }
    }
    qcu_scope_park(&scope);
    return qcu_leave(context);
}

#endif
