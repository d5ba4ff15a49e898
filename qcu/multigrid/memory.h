/* A bound on the memory of the default hierarchy before it is made: what it keeps, and the larger
 * of the work spaces of its set-up and of a solve. The levels are taken from a dry scope. */
#ifndef QCU_MULTIGRID_MEMORY_H
#define QCU_MULTIGRID_MEMORY_H

#include "orthonormalise.h"
#include "setup.h"

/* Of a cycle, and of the GCR around it that keeps `kept` directions. The smoother and the Schur
 * complement have at most four fields between them. */
QCU_PRIVATE void qcu_forecast_cycle(const qcu_scope *outer, const qcu_multigrid *mg, int columns,
                                    int kept) {
    qcu_scope scope = qcu_scope_inside(outer);
    qcu_cycle cycle = QCU_ZEROED;
    qcu_gcr gcr = QCU_ZEROED;
    cycle.op.like = qcu_pattern_like(&mg->null_vectors, QCU_F32, columns);
    gcr.op = gcr.preconditioner = &cycle.op;
    gcr.kept = kept;
    qcu_prepare_gcr(&gcr, &scope);
    qcu_take_coarse_solves(&cycle, &scope, mg, 0, columns);
    qcu_take_field(&scope, &mg->null_vectors, QCU_F32, 4 * columns);
    qcu_scope_close(&scope);
}

/* All ranks together; 0 after a failure. */
QCU_PRIVATE size_t qcu_multigrid_bytes(qcu_context *context, int columns, bool with_dagger) {
    qcu_multigrid mg = QCU_ZEROED;
    qcu_forecast forecast = QCU_ZEROED;
    qcu_scope dry = qcu_scope_dry(context, &forecast);
    if (!qcu_plan_multigrid(context, &mg.info))
        return 0;
    qcu_take_levels(&dry, &mg);
    if (with_dagger)
        qcu_take_coarse_operators(&dry, &mg, 1);
    qcu_forecast_cycle(&dry, &mg, qcu_batch_limit(&mg.null_vectors), QCU_SETUP_ITERATIONS);
    qcu_forecast_cycle(&dry, &mg, columns, QCU_OUTER_KEPT);
    for (int l = 0; l + 1 < mg.info.params.levels; ++l) {
        qcu_scope scope = qcu_scope_inside(&dry);
        qcu_take_gram(&scope, &mg.transfers[l]);
        qcu_scope_close(&scope);
    }
    return forecast.peak;
}

#endif
