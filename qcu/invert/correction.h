/* One attempt at A e = r: even-odd preconditioning where it applies, and a Krylov method on what is
 * left. */
#ifndef QCU_INVERT_CORRECTION_H
#define QCU_INVERT_CORRECTION_H

#include "../solve/even_odd.h"
#include "../solve/krylov.h"
#include "problem.h"
#if QCU_WITH_MULTIGRID
#include "by_multigrid.h"
#endif

/* `k` has all but the operators of the iteration, which are this form. */
QCU_PRIVATE void qcu_run_attempt(qcu_krylov *k, qcu_scope *scope, const qcu_problem *problem,
                                 qcu_attempt attempt, qcu_form form) {
#if QCU_WITH_MULTIGRID
    if (attempt.method == QCU_MULTIGRID) {
        qcu_solve_by_multigrid(k, scope, problem, attempt);
        return;
    }
#endif
    const qcu_operator *given = problem->params.preconditioner;
    const qcu_field like = qcu_pattern_like(k->b, attempt.storage, k->b->columns),
                    wide = qcu_pattern_like(k->b, qcu_step_storage(attempt.storage), k->b->columns);
    qcu_system inner;
    qcu_callback preconditioner;
    qcu_krylov task = *k;
    task.method = attempt.method;
    task.inner = &inner.op;
    task.restart = task.kept = problem->params.restart;
    bool ok = qcu_prepare_system(&inner, scope, problem, form, &like, QCU_FAST_LINKS);
    if (ok && given) {
        qcu_operator any_mode = *given; /* it belongs to the system in whatever mode that has */
        any_mode.apply_adjoint = given->apply;
        task.preconditioner = &preconditioner.op;
        ok = qcu_prepare_callback(&preconditioner, scope, &any_mode, QCU_CALLERS_OPERATOR, &wide);
    }
    if (ok)
        qcu_run_krylov(&task, scope);
}

/* The share of the target on |r|^2 that a Schur system gets. The full residual is that of M^, and
 * M_ee times that of S, which the clover term makes a little larger. */
QCU_PRIVATE double qcu_schur_share(const qcu_problem *problem, qcu_form form, int copies) {
    if (form == QCU_SCHUR_ASYMMETRIC)
        return 0.98;
    const qcu_couplings c = qcu_couplings_of(&problem->dirac->params, copies);
    return problem->params.mode == QCU_ADJOINT
               ? 0.9
               : 0.7 / fmax(c.mass * c.mass + c.twist * c.twist, 1e-2);
}

/* e and r are f64, and r is overwritten. `progress` brings each column's target and budget, and
 * takes back its counts. The symmetric complement converges faster, but preconditioners and a
 * caller's blocks are for the other. */
QCU_PRIVATE void qcu_correct_directly(const qcu_problem *problem, qcu_attempt attempt,
                                      const qcu_field *e, const qcu_field *r,
                                      qcu_progress *progress) {
    const qcu_solve_params *params = &problem->params;
    const bool even_odd = qcu_goes_even_odd(problem, r->sites),
               splits = even_odd && !problem->forecast;
    const qcu_form form = attempt.method == QCU_MULTIGRID ? QCU_SCHUR_ASYMMETRIC
                          : !even_odd                     ? params->form
                          : qcu_is_wilson(problem) && !params->preconditioner
                              ? QCU_SCHUR_SYMMETRIC
                              : QCU_SCHUR_ASYMMETRIC;
    const qcu_field x = even_odd ? qcu_parity_view(e, 0) : *e, e_odd = qcu_parity_view(e, 1),
                    b = even_odd ? qcu_parity_view(r, 0) : *r, r_odd = qcu_parity_view(r, 1);
    qcu_scope scope = qcu_scope_dry(r->context, problem->forecast);
    qcu_system exact;
    qcu_krylov k = qcu_krylov_of(&exact.op, params->mode, &x, &b, progress);
    k.impatient = attempt.has_fallback;
    qcu_problem iterated = *problem;
    iterated.scaled = qcu_goes_scaled(problem, form);
    const bool scales = iterated.scaled && !problem->forecast;
    if (qcu_prepare_system(&exact, &scope, &iterated, form, &b, QCU_EXACT_LINKS)) {
        for (int column = 0; even_odd && column < r->columns; ++column)
            progress[column].target2 *= qcu_schur_share(problem, form, r->shape.copies);
        if (splits)
            qcu_reduce_source(k.exact, k.mode, &b, &e_odd, &b, &r_odd);
        if (scales && k.mode != QCU_PLAIN)
            problem->dirac->family->apply_scaling(&exact.quarks, QCU_ADJOINT, &b);
        qcu_run_attempt(&k, &scope, &iterated, attempt, form);
        if (scales && k.mode != QCU_ADJOINT)
            problem->dirac->family->apply_scaling(&exact.quarks, QCU_PLAIN, &x);
        if (splits)
            qcu_reconstruct(k.exact, k.mode, &x, &e_odd, &r_odd);
    }
    qcu_scope_close(&scope);
}

#endif
