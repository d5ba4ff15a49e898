/* One attempt at A e = r, with one method and one precision. */
#ifndef QCU_INVERT_CORRECTION_H
#define QCU_INVERT_CORRECTION_H

#include "../solve/restarted_gcr.h"
#include "../solve/iteration.h"

typedef struct qcu_attempt {
    qcu_method method;
    qcu_storage storage;
    bool has_fallback; /* another attempt follows if this one fails */
} qcu_attempt;

/* A solve's fixed data. */
typedef struct qcu_problem {
    qcu_dirac *dirac; /* or NULL */
    const qcu_operator *callers;
    qcu_solve_params params; /* with the defaults filled in */
    double shift;
    qcu_solve_result *results;
    int result_count;
    qcu_error *
        shortfall; /* of the first column that does not converge; the others still get their turn */
} qcu_problem;

/* Collective. The system starts zeroed, and its bound goes to qcu_unbind in any case. */
QCU_PRIVATE bool qcu_bind_system(qcu_system *system, const qcu_problem *problem, qcu_form form,
                                 qcu_storage storage, const qcu_spinor *like, bool exact) {
    system->shift = problem->shift;
    system->callers = problem->callers;
    system->mode = problem->params.mode;
    const bool ok = problem->callers || qcu_bind(&system->bound, problem->dirac, form, system->mode,
                                                 storage, like, exact);
    system->bound.shift += problem->shift;
    return ok;
}

QCU_PRIVATE void qcu_run_method(qcu_krylov *k, qcu_method method) {
    if (method == QCU_GCR)
        qcu_run_restarted_gcr(k);
    else
        qcu_run_recurrence(k, method);
}

/* With S = 1 - M_ee^-1 M_eo M_oo^-1 M_oe:
 *     S e_e = M_ee^-1 (r_e - M_eo M_oo^-1 r_o),    e_o = M_oo^-1 (r_o - M_oe e_e).
 * For M^+, whose complement is S^+ M_ee^+, the factor M_ee^-+ moves from r_e to e_e. */
QCU_PRIVATE void qcu_run_even_odd(qcu_krylov *k, qcu_method method, const qcu_spinor *e,
                                  const qcu_spinor *r) {
    const qcu_wilson *exact = &k->exact->bound;
    const qcu_couplings couplings = qcu_couplings_of(&exact->dirac->params, r->shape.copies),
                        *c = &couplings;
    const bool adjoint = k->exact->mode == QCU_ADJOINT;
    const qcu_spinor e_even = qcu_parity_view(e, 0), e_odd = qcu_parity_view(e, 1);
    const qcu_spinor r_even = qcu_parity_view(r, 0), r_odd = qcu_parity_view(r, 1);
    qcu_run_diagonal(exact, &exact->inverse[1], adjoint, &e_odd, &r_odd);
    qcu_hop(exact, adjoint, &r_even, c->hop, &e_odd, &r_even,
            adjoint ? QCU_EPILOGUE_SUM : QCU_EPILOGUE_ON_SUM, adjoint ? NULL : &exact->inverse[0]);
    /* The full residual is M_ee times that of S, and the clover term makes it a little larger. */
    for (int column = 0; column < r->columns; ++column)
        k->progress[column].target2 *=
            adjoint ? 0.9 : 0.7 / fmax(c->mass * c->mass + c->twist * c->twist, 1e-2);
    k->x = &e_even;
    k->b = &r_even;
    qcu_run_method(k, method);
    k->x = k->b = NULL;
    if (adjoint)
        qcu_run_diagonal(exact, &exact->inverse[0], true, &e_even, &e_even);
    qcu_hop(exact, adjoint, &e_odd, c->hop, &e_even, &r_odd, QCU_EPILOGUE_ON_SUM,
            &exact->inverse[1]);
}

/* How far the residual may fall between reliable updates, before the iterated one drifts off. */
QCU_PRIVATE double qcu_fall_between_updates(qcu_attempt attempt) {
    if (attempt.storage == QCU_I16)
        return attempt.method == QCU_BICGSTAB ? 0.02 : 0.1;
    return attempt.storage == QCU_F64 ? 1e-10 : 1e-2;
}

/* Collective. e and r are f64, and r is overwritten. `progress` brings each column's target and
 * budget, and takes back its counts. */
QCU_PRIVATE void qcu_correct_directly(const qcu_problem *problem, qcu_attempt attempt,
                                      const qcu_spinor *e, const qcu_spinor *r,
                                      qcu_progress *progress) {
    const qcu_solve_params *params = &problem->params;
    const bool even_odd = problem->dirac && params->form == QCU_FULL &&
                          params->mode != QCU_NORMAL && !params->preconditioner;
    const qcu_form form = even_odd ? QCU_SCHUR_SYMMETRIC : params->form;
    const qcu_spinor like = even_odd ? qcu_parity_view(r, 0) : *r;
    qcu_system exact = QCU_ZEROED, inner = QCU_ZEROED;
    qcu_krylov k = QCU_ZEROED;
    k.exact = &exact;
    k.inner = &inner;
    k.preconditioner = params->preconditioner;
    k.x = e;
    k.b = r;
    k.storage = attempt.storage;
    k.restart = params->restart;
    for (int column = 0; column < r->columns; ++column) {
        k.progress[column] = progress[column];
        k.progress[column].fall2 = pow(qcu_fall_between_updates(attempt), 2);
        k.progress[column].quick_fall2 =
            fmin(k.progress[column].fall2, attempt.storage == QCU_I16 ? 1e-5 : 1e-7);
        k.progress[column].patience =
            (attempt.method == QCU_CG ? 10000 : 2000) / (attempt.has_fallback ? 6 : 1);
    }
    if (qcu_bind_system(&exact, problem, form, QCU_F64, &like, true) &&
        qcu_bind_system(&inner, problem, form, attempt.storage, &like, false)) {
        if (even_odd)
            qcu_run_even_odd(&k, attempt.method, e, r);
        else
            qcu_run_method(&k, attempt.method);
    }
    memcpy(progress, k.progress, sizeof *progress * (size_t)r->columns);
    qcu_unbind(&inner.bound);
    qcu_unbind(&exact.bound);
}

#endif
