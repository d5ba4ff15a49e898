/* (A + shift_i) x_i = b. Multi-shift CG gives guesses, and each then goes through the refinement,
 * which checks its true residual. */
#ifndef QCU_INVERT_SHIFTS_H
#define QCU_INVERT_SHIFTS_H

#include "../solve/multishift.h"
#include "refinement.h"
#include "slices.h"

QCU_PRIVATE void qcu_solve_shifted(qcu_problem *problem, const double *shifts, const qcu_field *x,
                                   const qcu_field *b) {
    qcu_context *context = b->context;
    const qcu_solve_params *p = &problem->params;
    const qcu_field like = qcu_pattern_like(b, qcu_or_f64(p->precision), 1);
    const int count = x->columns;
    qcu_scope scope = qcu_scope_open(context), while_guessing = qcu_scope_open(context);
    qcu_system system;
    qcu_multishift m = QCU_ZEROED;
    m.op = &system.op;
    m.mode = p->mode;
    m.shifts =
        (qcu_shifted *)qcu_host_allocate(&context->comm.error, (size_t)count, sizeof *m.shifts);
    m.x = qcu_take_field(&scope, b, QCU_F64, count);
    problem->shift = shifts[0];
    for (int i = 1; i < count; ++i)
        problem->shift = fmin(problem->shift, shifts[i]);
    for (int i = 0; m.shifts && i < count; ++i) {
        m.shifts[i].offset = shifts[i] - problem->shift;
        m.shifts[i].zeta = m.shifts[i].last_zeta = 1;
    }
    bool ok =
        qcu_all_ok(context, m.shifts != NULL) &&
        qcu_prepare_system(&system, &while_guessing, problem, p->form, &like, QCU_FAST_LINKS) &&
        qcu_guess_shifts(&m, b, p->tolerance, p->absolute, p->max_iterations);
    qcu_scope_close(&while_guessing);
    for (int i = 0; ok && i < count; ++i) {
        const qcu_field guess = qcu_column_view(&m.x, i, 1), solution = qcu_column_view(x, i, 1);
        qcu_solve_result *result = &problem->results[i];
        problem->shift = shifts[i];
        result->iterations = m.shifts[i].iterations;
        ok = qcu_solve_batch(problem, &solution, b, &guess, result) &&
             qcu_converge_slices(problem, &solution, b, result);
    }
    qcu_scope_close(&scope);
    qcu_host_free(m.shifts);
}

#endif
