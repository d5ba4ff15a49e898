/* What a solve is asked to do, and what follows from that alone: its operator in any storage, and
 * which reductions and methods are open to it. */
#ifndef QCU_INVERT_PROBLEM_H
#define QCU_INVERT_PROBLEM_H

#include "../dirac/wilson/doublet.h"
#include "../solve/callback.h"
#include "api.h"

typedef enum qcu_sources { QCU_SOURCE_PER_COLUMN, QCU_SOURCES_PER_SHIFT } qcu_sources;

typedef struct qcu_problem {
    qcu_dirac *dirac; /* one of these two is NULL */
    const qcu_operator *callers;
    qcu_doublet *doublet;    /* of `dirac`, in its place; only with shifts */
    qcu_solve_params params; /* with the defaults filled in */
    double shift;            /* added to a Hermitian operator */
    bool scaled;             /* as in qcu_prepared_form */
    qcu_sources sources;
    const double *shifts; /* with QCU_SOURCES_PER_SHIFT, each of which is `shift` in its turn */
    double *midpoint;     /* if set, a physical solve adds its correlator at the middle slice */
    qcu_solve_result *results;
    int result_count;
    /* Of the first column that does not converge; the others still get their turn. */
    qcu_error *shortfall;
    qcu_forecast *forecast; /* if set, the solve is a dry run that only takes its work space */
} qcu_problem;

/* One method in one precision. */
typedef struct qcu_attempt {
    qcu_method method;
    qcu_storage storage;
    bool has_fallback; /* another attempt follows if this one fails */
} qcu_attempt;

/* Room for a prepared operator of any kind. Each starts with its `op`. */
typedef union qcu_system {
    qcu_linear_operator op;
    qcu_prepared_form quarks;
    qcu_callback callback;
    qcu_doublet_schur doublet;
} qcu_system;

/* The problem's operator or a Schur complement of it, for the storage and batch of `like`. */
QCU_PRIVATE bool qcu_prepare_system(qcu_system *system, qcu_scope *scope,
                                    const qcu_problem *problem, qcu_form form,
                                    const qcu_field *like, qcu_link_choice links) {
    if (problem->callers) {
        const bool ok = qcu_prepare_callback(
            &system->callback, scope, problem->callers,
            qcu_is_schur(form) ? QCU_CALLERS_COMPLEMENT : QCU_CALLERS_OPERATOR, like);
        system->callback.shift = problem->shift;
        return ok;
    }
    if (problem->doublet) {
        const bool ok = qcu_prepare_doublet(&system->doublet, scope, problem->doublet, like, links);
        system->doublet.hop.shift = problem->shift;
        return ok;
    }
    const bool ok = qcu_prepare_form(&system->quarks, scope, problem->dirac, form,
                                     problem->params.mode, like, links);
    system->quarks.shift += problem->shift;
    system->quarks.scaled = problem->scaled;
    return ok;
}

/* Whether the iteration is on a Schur complement in place of the operator. */
QCU_PRIVATE bool qcu_goes_even_odd(const qcu_problem *problem, qcu_sites sites) {
    const qcu_solve_params *p = &problem->params;
    return sites == QCU_ALL_SITES && p->mode != QCU_NORMAL && problem->shift == 0 &&
           (!problem->callers || problem->callers->apply_block) &&
           (!p->preconditioner || p->preconditioner->on_even_sites);
}

/* Of the system that is iterated. */
QCU_PRIVATE bool qcu_is_hermitian(const qcu_problem *problem, qcu_sites sites) {
    const qcu_operator *op = problem->callers;
    const bool even_odd = qcu_goes_even_odd(problem, sites);
    return op ? op->hermitian || (op->hermitian_schur && even_odd)
              : problem->params.mode == QCU_NORMAL ||
                    (qcu_has_skew_hop(problem->dirac) && (even_odd || sites != QCU_ALL_SITES));
}

/* Whether the iteration on this form is on a scaled complement. CG from a guess stays with the
 * operator itself, whose low modes the guess may have taken out. */
QCU_PRIVATE bool qcu_goes_scaled(const qcu_problem *problem, qcu_form form) {
    const qcu_solve_params *p = &problem->params;
    return problem->dirac && problem->dirac->prefers_scaled && form == QCU_SCHUR_ASYMMETRIC &&
           problem->shift == 0 && !p->preconditioner && !(p->use_guess && p->method == QCU_CG);
}

QCU_PRIVATE bool qcu_takes_cg(const qcu_problem *problem, qcu_sites sites) {
    return !problem->callers || problem->callers->apply_adjoint || qcu_is_hermitian(problem, sites);
}

QCU_PRIVATE bool qcu_is_wilson(const qcu_problem *problem) {
    return problem->dirac && !problem->dirac->family;
}

/* Whether it is F^+ F, and can be solved as F^+ and then F. */
QCU_PRIVATE bool qcu_has_factors(const qcu_problem *problem) {
    return qcu_is_wilson(problem) && problem->params.mode == QCU_NORMAL && problem->shift == 0 &&
           !problem->params.preconditioner;
}

/* The lowest storage in which a caller's functions, which may be NULL, take fields like b. */
QCU_PRIVATE qcu_storage qcu_lowest_storage(const qcu_operator *op, const qcu_field *b) {
    return op && !op->takes_f32                                                  ? QCU_F64
           : (op && !op->takes_i16) || b->shape.reals > 2 * QCU_MAX_SITE_NUMBERS ? QCU_F32
                                                                                 : QCU_I16;
}

/* Why multigrid cannot take this problem on fields like b, or NULL. */
QCU_PRIVATE const char *qcu_multigrid_obstacle(const qcu_problem *problem, const qcu_field *b) {
    if (!QCU_WITH_MULTIGRID)
        return "this build leaves it out";
    const qcu_solve_params *p = &problem->params;
    if (!qcu_is_wilson(problem) || p->preconditioner)
        return "it works on the library's operators for Wilson quarks, without another "
               "preconditioner";
    if (problem->shift != 0 || b->shape.copies == 2 ||
        (p->form == QCU_FULL && p->mode == QCU_NORMAL && qcu_has_diquark(&problem->dirac->params)))
        return "it takes no shift, Gor'kov field or diquark source";
    return NULL;
}

#endif
