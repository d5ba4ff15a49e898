/* Cutting the columns of a solve into batches. */
#ifndef QCU_INVERT_BATCHES_H
#define QCU_INVERT_BATCHES_H

#include "slices.h"

QCU_PRIVATE int qcu_columns_together(const qcu_problem *problem, const qcu_spinor *b) {
    return problem->callers || problem->params.preconditioner || problem->params.method == QCU_GCR
               ? 1
               : qcu_batch_limit(b);
}

/* Collective: all columns, in batches that are halved while they do not fit in memory. */
QCU_PRIVATE void qcu_solve_columns(const qcu_problem *problem, const qcu_spinor *x,
                                   const qcu_spinor *b) {
    const qcu_solve_params *p = &problem->params;
    qcu_error *error = &b->context->comm.error;
    int limit = qcu_columns_together(problem, b);
    for (int first = 0; first < b->columns;) {
        const qcu_spinor solutions = qcu_column_view(x, first, limit),
                         sources = qcu_column_view(b, first, limit);
        for (int i = first; i < first + sources.columns; ++i)
            problem->results[i].iterations = problem->results[i].reliable_updates = 0;
        if (qcu_solve_batch(problem, &solutions, &sources, p->use_guess ? &solutions : NULL,
                            problem->results + first) &&
            qcu_converge_slices(problem, &solutions, &sources, problem->results + first)) {
            first += sources.columns;
        } else if (error->status == QCU_ERROR_MEMORY && sources.columns > 1) {
            error->status = QCU_OK;
            limit = (sources.columns + 1) / 2;
        } else {
            return;
        }
    }
}

#endif
