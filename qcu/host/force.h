/* The quark force, between a host code's arrays. */
#ifndef QCU_HOST_FORCE_H
#define QCU_HOST_FORCE_H

#include "../gauge/algebra_import.h"
#include "solver.h"

/* The force is quadratic in the operator times x, so the host code's factor goes into x. */
QCU_API qcu_status qcu_solver_force(qcu_context *context, qcu_solver *solver, qcu_form form,
                                    bool with_log_det, const void *x, double coefficient,
                                    void *force, const qcu_algebra_layout *layout) {
    qcu_spinor solution = QCU_ZEROED;
    qcu_algebra sum = QCU_ZEROED;
    qcu_algebra_layout adding = QCU_ZEROED;
    if (layout)
        adding = *layout;
    adding.add = true;
    if (!qcu_enter_outer(context, __func__))
        return qcu_leave(context);
    if (qcu_all_ok(context, qcu_take_host_spinor(context, solver, form, false, &solution) &&
                                qcu_check_dialect(solver, form, QCU_NORMAL) &&
                                qcu_take_algebra(context, &sum, QCU_F64)) &&
        qcu_move_host_spinor(solver, &solution, x,
                             1 / qcu_host_factor(&solver->host, form, QCU_PLAIN), false)) {
        qcu_clear_algebra(&sum);
        if (qcu_two_flavour_force(context, solver->dirac, form, with_log_det, &solution,
                                  coefficient, &sum) == QCU_OK)
            qcu_transfer_algebra(context, &sum, force, &adding, true);
    }
    qcu_give_back_spinor(&solution);
    qcu_pool_give_back(&context->pool, &sum.memory);
    return qcu_leave(context);
}

#endif
