/* Multigrid as an attempt: GCR on the asymmetric Schur complement M^, with the cycle as its
 * preconditioner. Its pace, in iterations per digit, tells when the null vectors need a refresh. */
#ifndef QCU_INVERT_BY_MULTIGRID_H
#define QCU_INVERT_BY_MULTIGRID_H

#include "../multigrid/cycle.h"
#include "../multigrid/memory.h"
#include "../multigrid/setup.h"
#include "../solve/krylov.h"
#include "policy.h"
#include "problem.h"

/* GCR's iterations between true residuals at most. */
enum { QCU_MULTIGRID_RESTART = 24 };

/* The paces by which null vectors are judged. */
typedef struct qcu_refresh_policy {
    double least_fresh, most_fresh; /* that of new vectors counts as lying between these */
    double wear;      /* on other links, this many times that: refresh before the next solve */
    double slow;      /* refresh at once, ... */
    int most_rescues; /* ... but only so often on the links that the vectors were found on */
    double hopeless;  /* give up */
} qcu_refresh_policy;

QCU_PRIVATE qcu_refresh_policy qcu_refresh_policy_of(qcu_attempt attempt) {
    qcu_refresh_policy policy = QCU_ZEROED;
    policy.least_fresh = 1;
    policy.most_fresh = 3;
    policy.wear = 1.5;
    policy.slow = 6;
    policy.most_rescues = 2;
    /* From the first on, BiCGStab is faster. */
    policy.hopeless = attempt.has_fallback ? 24 : 480;
    return policy;
}

/* One run of GCR with the present hierarchy, until it converges or exceeds its pace limit. */
QCU_PRIVATE void qcu_run_with_cycle(qcu_krylov *k, const qcu_scope *outer, qcu_dirac *dirac,
                                    qcu_storage smoothing) {
    const qcu_field like = qcu_pattern_like(k->b, QCU_F32, k->b->columns);
    qcu_scope scope = qcu_scope_inside(outer);
    qcu_wilson schur;
    qcu_cycle cycle;
    k->method = QCU_GCR;
    k->inner = &schur.op;
    k->preconditioner = &cycle.op;
    k->restart = QCU_MULTIGRID_RESTART;
    k->kept = QCU_OUTER_KEPT;
    k->quick_fall2 = 1e-8;
    k->worst_pace = 0;
    if (qcu_prepare_wilson(&schur, &scope, dirac, QCU_SCHUR_ASYMMETRIC, k->mode, &like,
                           QCU_FAST_LINKS) &&
        qcu_prepare_cycle(&cycle, &scope, dirac, k->mode, smoothing, &like))
        qcu_run_krylov(k, &scope);
    k->inner = k->preconditioner = NULL;
    qcu_scope_close(&scope);
}

QCU_PRIVATE bool qcu_any_goes_on(const qcu_krylov *k) {
    bool any = false;
    for (int i = 0; i < k->b->columns; ++i)
        any = any || !k->progress[i].stopping;
    return any;
}

/* Runs, and refreshes the null vectors in between for as long as that is the cure. Returns whether
 * it gave up for a hopeless pace. */
QCU_PRIVATE bool qcu_run_and_refresh(qcu_krylov *k, const qcu_scope *scope, qcu_dirac *dirac,
                                     qcu_attempt attempt) {
    const qcu_refresh_policy policy = qcu_refresh_policy_of(attempt);
    while (qcu_any_goes_on(k) &&
           qcu_ready_multigrid(dirac, qcu_needs_dagger(dirac, k->mode == QCU_ADJOINT))) {
        qcu_multigrid *mg = qcu_multigrid_in(dirac);
        const bool links_moved = mg->vectors_version != qcu_gauge_version(dirac->gauge),
                   may_refresh = links_moved || mg->rescues < policy.most_rescues;
        k->pace_limit = may_refresh ? policy.slow : policy.hopeless;
        qcu_run_with_cycle(k, scope, dirac, attempt.storage);
        if (!qcu_all_ok(dirac->context, true))
            return false;
        k->resumes = true;
        if (links_moved)
            mg->worn |= k->worst_pace > policy.wear * fmax(mg->fresh_pace, policy.least_fresh);
        else
            mg->fresh_pace = fmax(mg->fresh_pace, fmin(k->worst_pace, policy.most_fresh));
        if (k->worst_pace <= k->pace_limit)
            return false;
        if (!may_refresh)
            return true;
        mg->worn = true;
        mg->rescues += !links_moved;
    }
    return false;
}

/* Under QCU_AUTO, a hierarchy that cannot be had is no error: the next attempt takes over. A batch
 * that does not fit beside one that exists is still split. Returns whether it does without. */
QCU_PRIVATE bool qcu_do_without_multigrid(const qcu_krylov *k, qcu_multigrid *mg) {
    qcu_context *context = k->b->context;
    qcu_error *error = &context->comm.error;
    if (qcu_all_ok(context, true) || (mg->vectors_version && k->b->columns > 1) ||
        (error->status != QCU_ERROR_MEMORY && error->status != QCU_ERROR_ARGUMENT &&
         error->status != QCU_ERROR_STAGNATED))
        return false;
    error->status = QCU_OK;
    qcu_free_levels(context, mg);
    return true;
}

/* The default hierarchy with its work space, and the operators that the smoother and GCR derive,
 * for this batch and for the set-up's whole ones. */
QCU_PRIVATE void qcu_forecast_multigrid(const qcu_krylov *k, qcu_scope *dry,
                                        const qcu_problem *problem) {
    const int widths[] = {k->b->columns, qcu_batch_limit(k->b)};
    qcu_scope scope = qcu_scope_inside(dry);
    for (int i = 0; i < 2; ++i) {
        const qcu_field single = qcu_pattern_like(k->b, QCU_F32, widths[i]),
                        fastest =
                            qcu_pattern_like(k->b, qcu_fastest_storage(dry->context), widths[i]);
        qcu_wilson w;
        qcu_prepare_wilson(&w, &scope, problem->dirac, QCU_SCHUR_ASYMMETRIC, QCU_PLAIN, &single,
                           QCU_FAST_LINKS);
        qcu_prepare_wilson(&w, &scope, problem->dirac, QCU_SCHUR_SYMMETRIC, QCU_PLAIN, &single,
                           QCU_FAST_LINKS);
        qcu_prepare_wilson(&w, &scope, problem->dirac, QCU_SCHUR_SYMMETRIC, QCU_PLAIN, &fastest,
                           QCU_FAST_LINKS);
        qcu_scope_close(&scope);
    }
    qcu_take_like(dry, k->b);
    qcu_take_bytes(dry, sizeof(qcu_iteration_state) +
                            qcu_multigrid_bytes(dry->context, k->b->columns, k->mode != QCU_PLAIN));
}

/* k->exact is M^. A problem on the symmetric complement A^-1 M^ moves the factor A to b, or for the
 * adjoint to x. */
QCU_PRIVATE void qcu_solve_by_multigrid(qcu_krylov *k, qcu_scope *scope, const qcu_problem *problem,
                                        qcu_attempt attempt) {
    qcu_dirac *dirac = problem->dirac;
    if (scope->forecast) {
        qcu_forecast_multigrid(k, scope, problem);
        return;
    }
    qcu_experience *known = qcu_experience_of(dirac);
    qcu_multigrid *mg = known ? qcu_multigrid_of(dirac) : NULL;
    if (!mg)
        return;
    const bool symmetric = problem->params.form == QCU_SCHUR_SYMMETRIC;
    mg->requested |= !attempt.has_fallback;
    if (symmetric && k->mode == QCU_PLAIN) {
        k->exact->blocks->diagonal(k->exact, QCU_PLAIN, QCU_DIAGONAL_BLOCK, k->b, k->b);
        for (int i = 0; i < k->b->columns; ++i)
            k->progress[i].target2 *= 0.5 * pow(dirac->couplings.mass, 2);
    }
    const bool hopeless = qcu_run_and_refresh(k, scope, dirac, attempt);
    for (int i = 0; i < k->b->columns; ++i)
        k->progress[i].too_slow = hopeless && !k->progress[i].stopping;
    known->useless = (attempt.has_fallback && qcu_do_without_multigrid(k, mg)) || hopeless;
    if (!k->resumes)
        QCU_BLAS(zero, QCU_NO_COEFFICIENTS, k->x);
    if (symmetric && k->mode == QCU_ADJOINT)
        k->exact->blocks->diagonal(k->exact, QCU_ADJOINT, QCU_DIAGONAL_BLOCK, k->x, k->x);
}

#endif
