/* What a Krylov method is asked to do. */
#ifndef QCU_SOLVE_KRYLOV_H
#define QCU_SOLVE_KRYLOV_H

#include "progress.h"
#include "system.h"

/* Solve exact x = b for each column, from x = 0 and iterating with `inner`. x and b are f64. */
typedef struct qcu_krylov {
    qcu_system *exact, *inner;
    const qcu_operator *preconditioner;
    const qcu_spinor *x, *b;
    qcu_storage storage;
    int restart;
    qcu_progress progress[QCU_MAX_BATCH];
} qcu_krylov;

/* Where steps are added up between reliable updates. */
QCU_PRIVATE qcu_storage qcu_step_storage(qcu_storage storage) {
    return storage == QCU_I16 ? QCU_F32 : storage;
}

#endif
