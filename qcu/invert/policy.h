/* When QCU_AUTO turns to multigrid: a model of the costs, fed with BiCGStab's convergence on the
 * present links and never with a timing. */
#ifndef QCU_INVERT_POLICY_H
#define QCU_INVERT_POLICY_H

#include "costs.h"
#include "../multigrid/hierarchy.h"

/* The experience starts again with new links, and BiCGStab's pace also with new parameters. */
QCU_PRIVATE void qcu_renew_experience(qcu_multigrid *mg, const qcu_dirac *dirac) {
    const qcu_experience none = QCU_ZEROED;
    if (mg->experience.of.links != dirac->gauge->version)
        mg->experience = none;
    if (mg->experience.of.params != dirac->params_epoch)
        mg->experience.digits = 0;
    mg->experience.of = qcu_stamp_of(dirac);
}

QCU_PRIVATE qcu_multigrid_advice qcu_advise_on_multigrid(qcu_dirac *dirac, qcu_workload work) {
    qcu_multigrid_advice advice = {false, 0};
    qcu_multigrid *mg = qcu_multigrid_of(dirac);
    if (!mg)
        return advice;
    qcu_renew_experience(mg, dirac);
    qcu_experience *known = &mg->experience;
    advice.use = mg->requested && !known->useless;
    const qcu_costs costs = qcu_costs_of(dirac->context, work.together);
    if (mg->requested || known->useless || isinf(costs.setup))
        return advice;
    const double break_even =
        ((costs.setup - known->excess) / work.columns + work.digits * costs.digit) /
        costs.iteration;
    const bool foreseen = known->digits > 0.7 * work.digits;
    known->chosen = known->chosen || known->excess >= costs.setup ||
                    (foreseen && known->iterations * work.digits > break_even * known->digits);
    advice.use = known->chosen;
    advice.affordable = advice.use || (foreseen && work.columns > 1) ? 0 : 1 + (int)break_even;
    return advice;
}

QCU_PRIVATE void qcu_report_to_multigrid(qcu_dirac *dirac, qcu_workload done,
                                         const qcu_progress *progress) {
    qcu_experience *known = &qcu_multigrid_in(dirac)->experience;
    const qcu_costs costs = qcu_costs_of(dirac->context, done.together);
    known->chosen = known->chosen || progress->too_slow;
    known->excess += fmax(progress->iterations * costs.iteration - done.digits * costs.digit, 0);
    if (done.digits > known->digits) {
        known->digits = done.digits;
        known->iterations = progress->iterations;
    }
}

#endif
