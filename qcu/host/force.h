/* The quark force, between a host code's arrays. */
#ifndef QCU_HOST_FORCE_H
#define QCU_HOST_FORCE_H

#include "../gauge/algebra_import.h"
#include "solver.h"

/* The force is quadratic in the operator times x, so the host code's factor goes into x. */
QCU_API qcu_status qcu_solver_force(qcu_context *context, qcu_solver *solver, qcu_form form,
                                    bool with_log_det, const void *x, double coefficient,
                                    void *force, const qcu_algebra_layout *layout) {
    qcu_field like = QCU_ZEROED;
    if (!qcu_enter_outer(context, __func__) ||
        !qcu_all_ok(context, qcu_check_host_form(context, solver, form, QCU_NORMAL, &like)))
        return qcu_leave(context);
    const double factor = qcu_host_factor(&solver->host, form, QCU_PLAIN);
    qcu_algebra_layout adding = QCU_ZEROED;
    if (layout)
        adding = *layout;
    adding.add = true;
    qcu_scope scope = qcu_scope_open(context);
    qcu_field solution = qcu_take_like(&scope, &like);
    qcu_algebra sum = qcu_take_algebra_field(&scope);
    qcu_dirac *dirac = qcu_all_ok(context, true) ? qcu_host_dirac(solver, form, QCU_NORMAL) : NULL;
    if (dirac &&
        qcu_move_for_host(solver->solution_layout, QCU_IMPORT, &solution, &x, 1 / factor) &&
        qcu_algebra_zero(context, &sum) == QCU_OK &&
        qcu_two_flavour_force(context, dirac, form, with_log_det, &solution, coefficient, &sum) ==
            QCU_OK)
        qcu_algebra_export(context, &sum, force, &adding);
    qcu_scope_close(&scope);
    return qcu_leave(context);
}

#endif
