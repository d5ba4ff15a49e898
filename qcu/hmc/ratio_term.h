/* Hasenbusch's ratio, with the weight det(M^+ M) / det(W^+ W). With the heavy operator's form W and
 * its diagonal part A', and x = (F^+ F)^-1 b,
 *
 *     S = b^+ x - 2 ln |det A_oo| + 2 ln |det A'_oo|,    b = W^+ phi.
 *
 * The change of b adds 2 Re phi^+ dW x to the dS of flavours.h. */
#ifndef QCU_HMC_RATIO_TERM_H
#define QCU_HMC_RATIO_TERM_H

#include "flavours.h"

/* Collective: takes the work space, with b = W^+ phi. */
QCU_PRIVATE bool qcu_begin_ratio(const qcu_flavours *f, qcu_term_work *work) {
    return qcu_begin_flavours(f, work) &&
           qcu_apply_exactly(f->params.heavy, f->form, QCU_ADJOINT, &work->b, f->pseudofermion);
}

/* Collective: phi = (W^+)^-1 b, by way of x, so that a failure leaves phi. */
QCU_PRIVATE void qcu_solve_heavy(const qcu_flavours *f, const qcu_term_work *work) {
    const qcu_quark_term_params *p = &f->params;
    qcu_solve_params solver = qcu_term_solver(p, f->form, p->energy_tolerance);
    qcu_solve_result result = QCU_ZEROED;
    solver.mode = QCU_ADJOINT;
    solver.method = p->method == QCU_MULTIGRID ? QCU_AUTO : p->method;
    qcu_reset_solver(p->heavy);
    if (qcu_solve_inside(p->heavy, &work->x, &work->b, &solver, &result))
        qcu_convert(&work->x, f->pseudofermion);
    qcu_term_count_iterations(f->term, result.iterations);
}

QCU_PRIVATE qcu_status qcu_ratio_refresh(qcu_context *context, void *self, qcu_random *random) {
    qcu_flavours *f = (qcu_flavours *)self;
    qcu_term_work work;
    if (qcu_begin_flavours(f, &work) && qcu_draw_flavours(f, &work.b, &work.x, random))
        qcu_solve_heavy(f, &work);
    qcu_scope_close(&work.scope);
    return context->comm.error.status;
}

QCU_PRIVATE qcu_status qcu_ratio_energy(qcu_context *context, void *self, qcu_energy *energy) {
    qcu_flavours *f = (qcu_flavours *)self;
    qcu_term_work work;
    if (qcu_begin_ratio(f, &work) && qcu_flavours_energy(f, &work, &work.b, energy))
        qcu_add_odd_determinant(f, f->params.heavy, 2, energy);
    qcu_scope_close(&work.scope);
    return context->comm.error.status;
}

QCU_PRIVATE qcu_status qcu_ratio_force(qcu_context *context, void *self, double coefficient,
                                       qcu_force_sum *sum) {
    qcu_flavours *f = (qcu_flavours *)self;
    qcu_term_work work;
    if (qcu_begin_ratio(f, &work) && qcu_add_flavours_force(f, sum, &work.x, &work.b, coefficient))
        qcu_add_operator_force(f, sum, f->params.heavy, f->pseudofermion, &work.x, coefficient);
    qcu_scope_close(&work.scope);
    return context->comm.error.status;
}

static const qcu_term_functions qcu_ratio_functions = {qcu_ratio_refresh, qcu_ratio_energy,
                                                       qcu_ratio_force, qcu_destroy_flavours};

#endif
