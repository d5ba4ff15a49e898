/* Solves on physical spinors, for an operator with a fifth dimension. Each column becomes a source
 * on all slices, and the results are those of that system. */
#ifndef QCU_INVERT_PHYSICAL_H
#define QCU_INVERT_PHYSICAL_H

#include "slices.h"

QCU_PRIVATE bool qcu_is_physical(const qcu_problem *problem, const qcu_field *b) {
    const qcu_family *family = problem->dirac ? problem->dirac->family : NULL;
    return family && family->lift && qcu_is_spinor(b) && b->shape.copies == 1;
}

QCU_PRIVATE bool qcu_check_physical(const qcu_problem *problem, const qcu_field *b) {
    const qcu_solve_params *p = &problem->params;
    return QCU_REQUIRE(b->context, !p->form && !p->mode && !p->use_guess && !problem->shifts,
                       "a solve on physical spinors takes no form, mode, guess or shift");
}

QCU_PRIVATE void qcu_solve_physical(const qcu_problem *problem, const qcu_field *x,
                                    const qcu_field *b) {
    qcu_context *context = b->context;
    qcu_dirac *dirac = problem->dirac;
    const int times = context->geometry.global[3];
    const qcu_field like = qcu_field_pattern(context, dirac->shape, QCU_F64, QCU_ALL_SITES, 1);
    qcu_scope scope = qcu_scope_open(context);
    const qcu_field physical = qcu_take_field(&scope, b, QCU_F64, 1),
                    slices = qcu_take_like(&scope, &like);
    double *norms = QCU_NEW(context, double, (size_t)times);
    bool ok = qcu_all_ok(context, norms != NULL);
    for (int column = 0; ok && column < b->columns; ++column) {
        const qcu_field source = qcu_column_view(b, column, 1),
                        solution = qcu_column_view(x, column, 1);
        qcu_scope solving = qcu_scope_open(context);
        const qcu_field lifted = qcu_take_like(&solving, &like);
        problem->results[column].iterations = problem->results[column].reliable_updates = 0;
        qcu_convert(&source, &physical);
        ok = dirac->family->lift(dirac, &lifted, &physical) &&
             qcu_solve_batch(problem, &slices, &lifted, NULL, &problem->results[column]);
        qcu_scope_close(&solving);
        if (ok && problem->midpoint) {
            dirac->family->project(&physical, &slices, dirac->shape.copies / 2);
            qcu_sum_slices(context, &physical, 3, norms);
            for (int t = 0; t < times; ++t)
                problem->midpoint[t] += norms[t];
        }
        if (ok) {
            dirac->family->project(&physical, &slices, 0);
            qcu_convert(&physical, &solution);
        }
    }
    qcu_host_free(norms);
    qcu_scope_close(&scope);
}

#endif
