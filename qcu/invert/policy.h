/* When QCU_AUTO turns to multigrid: a model of the costs, fed with BiCGStab's convergence on the
 * present links and never with a timing. */
#ifndef QCU_INVERT_POLICY_H
#define QCU_INVERT_POLICY_H

#include "../dirac/wilson/operator.h"
#include "../solve/progress.h"
#include "costs.h"
#if QCU_WITH_MULTIGRID
#include "../multigrid/hierarchy.h"
#endif

/* Solves that QCU_AUTO has before it, or behind it. */
typedef struct qcu_workload {
    int columns, together; /* in all, and in a batch */
    double digits;         /* by which each residual falls, summed over the system's factors */
} qcu_workload;

typedef struct qcu_multigrid_advice {
    bool use;
    /* Unless 0, one column tries BiCGStab alone, which pays if it takes no more iterations. */
    int affordable;
} qcu_multigrid_advice;

/* What solves have shown of one set of links. It is attached to the operator. */
typedef struct qcu_experience {
    uint64_t links, params; /* the versions that it holds for */
    double digits;          /* the most that a Krylov method has gained in one go ... */
    int iterations;         /* ... and what that took */
    double excess;          /* what Krylov methods have cost beyond multigrid's cycles */
    bool chosen, useless;   /* multigrid is worth its set-up; it stalls or cannot be had */
    bool in_trajectory;     /* new links are near the last, and a set-up serves them too */
} qcu_experience;

QCU_PRIVATE void qcu_forget_experience(qcu_context *context, void *experience) {
    (void)context;
    memset(experience, 0, sizeof(qcu_experience));
}

/* It starts again with new links outside a trajectory, and BiCGStab's pace also with new
 * parameters. NULL on all ranks if one has no room. */
QCU_PRIVATE qcu_experience *qcu_experience_of(qcu_dirac *dirac) {
    qcu_experience *known =
        (qcu_experience *)qcu_attach(dirac, sizeof *known, qcu_forget_experience);
    if (!known)
        return NULL;
    const bool moved = known->links != qcu_gauge_version(dirac->gauge);
    if (moved && !known->in_trajectory)
        qcu_forget_experience(dirac->context, known);
    if (moved)
        known->excess = fmax(known->excess - qcu_costs_of(dirac->context, 1).upkeep, 0);
    if (known->params != dirac->params_epoch)
        known->digits = 0;
    known->links = qcu_gauge_version(dirac->gauge);
    known->params = dirac->params_epoch;
    return known;
}

/* Collective: the next solves are those of a trajectory, and independent of the earlier ones.
 * Multigrid keeps its parameters. */
QCU_PRIVATE void qcu_begin_trajectory_solves(qcu_dirac *dirac) {
    qcu_experience *known = qcu_experience_of(dirac);
    if (known) {
        qcu_forget_experience(dirac->context, known);
        known->in_trajectory = true;
    }
#if QCU_WITH_MULTIGRID
    if (qcu_multigrid_in(dirac))
        qcu_forget_vectors(qcu_multigrid_in(dirac));
#endif
}

/* Whether the caller has set multigrid up, or named it in a solve. */
QCU_PRIVATE bool qcu_multigrid_is_requested(const qcu_dirac *dirac) {
#if QCU_WITH_MULTIGRID
    return qcu_multigrid_in(dirac) && qcu_multigrid_in(dirac)->requested;
#else
    (void)dirac;
    return false;
#endif
}

QCU_PRIVATE qcu_multigrid_advice qcu_advise_on_multigrid(qcu_dirac *dirac, qcu_workload work) {
    qcu_multigrid_advice advice = QCU_ZEROED;
    qcu_experience *known = qcu_experience_of(dirac);
    const qcu_costs costs = qcu_costs_of(dirac->context, work.together);
    if (!known || known->useless)
        return advice;
    advice.use = qcu_multigrid_is_requested(dirac);
    if (advice.use || isinf(costs.setup))
        return advice;
    const double break_even =
        ((costs.setup - known->excess) / work.columns + work.digits * costs.digit) /
        costs.iteration;
    const bool foreseen = known->digits > 0.7 * work.digits;
    known->chosen = known->chosen || known->excess >= costs.setup ||
                    (foreseen && known->iterations * work.digits > break_even * known->digits);
    advice.use = known->chosen;
    advice.affordable = advice.use || foreseen ? 0 : 1 + (int)break_even;
    return advice;
}

/* How a Krylov method did on one column, after such advice. */
QCU_PRIVATE void qcu_learn_from_attempt(qcu_dirac *dirac, qcu_workload done,
                                        const qcu_progress *progress) {
    qcu_experience *known = qcu_experience_of(dirac);
    const qcu_costs costs = qcu_costs_of(dirac->context, done.together);
    if (!known)
        return;
    known->chosen = known->chosen || progress->too_slow;
    known->excess += fmax(progress->iterations * costs.iteration - done.digits * costs.digit, 0);
    if (done.digits > known->digits) {
        known->digits = done.digits;
        known->iterations = progress->iterations;
    }
}

#endif
