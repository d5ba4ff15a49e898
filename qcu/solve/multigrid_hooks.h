/* What the solvers ask of multigrid, which is built on them and defined after them. */
#ifndef QCU_SOLVE_MULTIGRID_HOOKS_H
#define QCU_SOLVE_MULTIGRID_HOOKS_H

#include "../invert/correction.h"

/* Solves that QCU_AUTO has before it, or behind it. */
typedef struct qcu_workload {
    int columns, together; /* in all, and in a batch */
    double digits;         /* by which each residual falls, summed over the system's factors */
} qcu_workload;

/* What QCU_AUTO does about multigrid. */
typedef struct qcu_multigrid_advice {
    bool use;
    /* Unless 0, one column tries BiCGStab alone, which pays if it takes no more iterations. */
    int affordable;
} qcu_multigrid_advice;

#if QCU_WITH_MULTIGRID
/* Collective. */
QCU_PRIVATE qcu_multigrid_advice qcu_advise_on_multigrid(qcu_dirac *dirac, qcu_workload work);
/* Tells how a Krylov method did on one column under QCU_AUTO. */
QCU_PRIVATE void qcu_report_to_multigrid(qcu_dirac *dirac, qcu_workload done,
                                         const qcu_progress *progress);
/* Collective, with the contract of qcu_correct_directly. */
QCU_PRIVATE void qcu_correct_by_multigrid(const qcu_problem *problem, qcu_attempt attempt,
                                          const qcu_spinor *e, const qcu_spinor *r,
                                          qcu_progress *progress);
/* Collective: the default hierarchy, with the work space of its set-up or of these columns. */
QCU_PRIVATE size_t qcu_multigrid_bytes(qcu_context *context, int columns, bool both_sides);
/* Forgets the vectors and all experience, but not the parameters. */
QCU_PRIVATE void qcu_reset_multigrid(qcu_dirac *dirac);
#else
QCU_PRIVATE qcu_multigrid_advice qcu_advise_on_multigrid(qcu_dirac *dirac, qcu_workload work) {
    const qcu_multigrid_advice never = {false, 0};
    (void)dirac, (void)work;
    return never;
}
#define qcu_report_to_multigrid(dirac, done, progress) ((void)(done))
#define qcu_correct_by_multigrid qcu_correct_directly
#define qcu_multigrid_bytes(context, columns, both_sides) 0
#define qcu_reset_multigrid(dirac) ((void)0)
#endif

/* Why multigrid cannot take this problem on fields like b, or NULL. */
QCU_PRIVATE const char *qcu_multigrid_obstacle(const qcu_problem *problem, const qcu_spinor *b) {
    if (!QCU_WITH_MULTIGRID)
        return "this build leaves it out";
    const qcu_solve_params *p = &problem->params;
    if (problem->callers || p->preconditioner)
        return "it works on the library's operators, without another preconditioner";
    if (problem->shift != 0 || b->shape.copies == 2 ||
        (p->form == QCU_FULL && p->mode == QCU_NORMAL && qcu_has_diquark(&problem->dirac->params)))
        return "it takes no shift, Gor'kov field or diquark source";
    return NULL;
}

QCU_PRIVATE void qcu_correct_plainly(const qcu_problem *problem, qcu_attempt attempt,
                                     const qcu_spinor *e, const qcu_spinor *r,
                                     qcu_progress *progress) {
    (attempt.method == QCU_MULTIGRID ? qcu_correct_by_multigrid
                                     : qcu_correct_directly)(problem, attempt, e, r, progress);
}

#endif
