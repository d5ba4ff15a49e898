/* Multigrid as an attempt: GCR on the asymmetric Schur complement M^, with the cycle as its
 * preconditioner. Its pace, in iterations per digit, tells when the null vectors need a refresh. */
#ifndef QCU_INVERT_BY_MULTIGRID_H
#define QCU_INVERT_BY_MULTIGRID_H

#include "../multigrid/setup.h"
#include "../solve/krylov.h"
#include "policy.h"
#include "problem.h"

/* GCR's iterations between true residuals at most, which it needs near the critical mass; the
 * directions that a whole batch has room for; and the images that it keeps. */
enum { QCU_MULTIGRID_RESTART = 24, QCU_OUTER_DIRECTIONS = 144, QCU_OUTER_KEPT = 6 };

/* Paces. From the first on the null vectors are refreshed at once, but only QCU_MOST_RESCUES times
 * on the links that they were found on. From the second on BiCGStab is faster, and at the third a
 * solve gives up even without a fallback. */
enum { QCU_SLOW_PACE = 10, QCU_LOSING_PACE = 24, QCU_HOPELESS_PACE = 480, QCU_MOST_RESCUES = 2 };

/* One run of GCR with the present hierarchy, until it converges or exceeds its pace limit. */
QCU_PRIVATE void qcu_run_with_cycle(qcu_krylov *k, const qcu_scope *outer, qcu_dirac *dirac,
                                    const qcu_multigrid *mg, qcu_storage smoothing) {
    const qcu_field like = qcu_pattern_like(k->b, QCU_F32, k->b->columns);
    qcu_scope scope = qcu_scope_inside(outer);
    qcu_prepared_form schur;
    qcu_cycle cycle;
    k->method = QCU_GCR;
    k->inner = &schur.op;
    k->preconditioner = &cycle.op;
    k->restart = (int)fmin(QCU_MULTIGRID_RESTART, (double)QCU_OUTER_DIRECTIONS / like.columns);
    k->kept = QCU_OUTER_KEPT;
    k->quick_fall2 = 1e-8;
    if (qcu_prepare_wilson(&schur, &scope, dirac, QCU_SCHUR_ASYMMETRIC, k->mode, &like,
                           QCU_FAST_LINKS) &&
        qcu_prepare_cycle(&cycle, &scope, dirac, mg, k->mode, smoothing, &like))
        qcu_run_krylov(k, &scope);
    k->inner = k->preconditioner = NULL;
    qcu_scope_close(&scope);
}

/* Runs, and refreshes the null vectors in between for as long as that is the cure. On other links
 * than theirs they are worn at 1.5 times their first pace, which counts as between 1 and 3. Returns
 * whether it gave up. */
QCU_PRIVATE bool qcu_run_and_refresh(qcu_krylov *k, const qcu_scope *scope, qcu_dirac *dirac,
                                     qcu_multigrid *mg, qcu_attempt attempt) {
    while (qcu_ready_multigrid(dirac, mg, qcu_needs_dagger(dirac, k->mode))) {
        const bool links_moved = mg->vectors_version != qcu_gauge_version(dirac->gauge),
                   may_refresh = links_moved || mg->rescues < QCU_MOST_RESCUES;
        k->pace_limit = may_refresh            ? QCU_SLOW_PACE
                        : attempt.has_fallback ? QCU_LOSING_PACE
                                               : QCU_HOPELESS_PACE;
        qcu_run_with_cycle(k, scope, dirac, mg, attempt.storage);
        if (!qcu_all_ok(dirac->context, true))
            return false;
        k->resumes = true;
        if (links_moved)
            mg->worn |= k->worst_pace > 1.5 * fmax(mg->fresh_pace, 1);
        else
            mg->fresh_pace = fmax(mg->fresh_pace, fmin(k->worst_pace, 3));
        if (k->worst_pace <= k->pace_limit || !may_refresh)
            return k->worst_pace > k->pace_limit;
        mg->worn = true;
        mg->rescues += !links_moved;
        int stopped = 0;
        for (int i = 0; i < k->b->columns; ++i)
            stopped += k->progress[i].stopping;
        if (stopped == k->b->columns)
            break;
    }
    return false;
}

/* Under QCU_AUTO, a hierarchy that cannot be had is no error: the next attempt takes over. First a
 * batch is split to make room. Returns whether it does without. */
QCU_PRIVATE bool qcu_do_without_multigrid(const qcu_krylov *k, qcu_multigrid *mg) {
    qcu_context *context = k->b->context;
    qcu_error *error = &context->comm.error;
    const bool does_without =
        !qcu_all_ok(context, true) &&
        ((k->b->columns == 1 && qcu_withdraw(error, QCU_ERROR_MEMORY)) ||
         qcu_withdraw(error, QCU_ERROR_ARGUMENT) || qcu_withdraw(error, QCU_ERROR_STAGNATED));
    if (does_without)
        qcu_free_levels(context, mg);
    return does_without;
}

/* The default hierarchy, and beside it in turn the work space of its set-up and of the solve. */
QCU_PRIVATE void qcu_forecast_multigrid(qcu_krylov *k, qcu_scope *dry, qcu_dirac *dirac,
                                        qcu_storage smoothing) {
    qcu_scope scope = qcu_scope_inside(dry);
    qcu_multigrid mg = QCU_ZEROED;
    qcu_setup setup;
    if (!qcu_plan_multigrid(dry->context, NULL, &mg.info))
        return;
    for (int dagger = 0; dagger <= qcu_needs_dagger(dirac, k->mode); ++dagger)
        qcu_take_levels(dry, &mg, dagger);
    qcu_prepare_setup(&setup, &scope, dirac, &mg, QCU_MAX_BATCH);
    qcu_scope_close(&scope);
    qcu_run_with_cycle(k, dry, dirac, &mg, smoothing);
}

/* k->exact is M^. A problem on the symmetric complement A^-1 M^ moves the factor A to b, or for the
 * adjoint to x. */
QCU_PRIVATE void qcu_solve_by_multigrid(qcu_krylov *k, qcu_scope *scope, const qcu_problem *problem,
                                        qcu_attempt attempt) {
    qcu_dirac *dirac = problem->dirac;
    if (scope->forecast) {
        qcu_forecast_multigrid(k, scope, dirac, attempt.storage);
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
    const bool hopeless = qcu_run_and_refresh(k, scope, dirac, mg, attempt);
    for (int i = 0; i < k->b->columns; ++i)
        k->progress[i].too_slow = hopeless && !k->progress[i].stopping;
    known->useless = (attempt.has_fallback && qcu_do_without_multigrid(k, mg)) || hopeless;
    if (!k->resumes)
        QCU_BLAS(zero, QCU_NO_COEFFICIENTS, k->x);
    if (symmetric && k->mode == QCU_ADJOINT)
        k->exact->blocks->diagonal(k->exact, QCU_ADJOINT, QCU_DIAGONAL_BLOCK, k->x, k->x);
}

#endif
