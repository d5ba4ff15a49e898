/* The multigrid hierarchy that is attached to a Wilson operator: its null vectors, its transfers
 * and coarse operators, and the versions of the links and parameters that they were made from.
 * Entry l of a list belongs to the step from level l to level l + 1; level 0 is M. */
#ifndef QCU_MULTIGRID_HIERARCHY_H
#define QCU_MULTIGRID_HIERARCHY_H

#include "../dirac/wilson/operator.h"
#include "plan.h"
#include "transfer.h"

/* What something was made from. Versions start at 1. */
typedef struct qcu_stamp {
    uint64_t links, term, params;
} qcu_stamp;

typedef struct qcu_multigrid {
    qcu_multigrid_info info; /* no levels until it is planned */
    qcu_scope memory[2];     /* all but the coarse operators of M^+; those */
    qcu_transfer transfers[QCU_MAX_COARSE_LEVELS];
    qcu_coarse_level coarse[QCU_MAX_COARSE_LEVELS];
    qcu_field null_vectors;              /* on the even sites */
    uint64_t vectors_version;            /* of the links that they were found on, or 0 */
    qcu_stamp built[2];                  /* of the coarse operators, by dagger */
    qcu_derived term_factors[QCU_TERMS]; /* M's hop factors, cut to each term of level 1 */

    /* What solves have shown. */
    double fresh_pace; /* iterations per digit with new null vectors; 0 until known */
    bool worn;         /* the last solve was much slower than that */
    int rescues;       /* refreshes on the same links */
    bool requested;    /* by the caller, rather than by QCU_AUTO */
} qcu_multigrid;

QCU_PRIVATE qcu_stamp qcu_stamp_of(const qcu_dirac *dirac) {
    const qcu_stamp stamp = {qcu_gauge_version(dirac->gauge), dirac->term_epoch,
                             dirac->params_epoch};
    return stamp;
}

/* 1 if this is M^+ and needs coarse operators of its own, because it is not g_5 M g_5. */
QCU_PRIVATE int qcu_needs_dagger(const qcu_dirac *dirac, bool adjoint) {
    const qcu_dirac_params *p = &dirac->params;
    return adjoint && (p->twist != 0 || p->chemical_potential != 0 || p->time_forward);
}

/* The next set-up starts from noise, in the same memory. */
QCU_PRIVATE void qcu_forget_vectors(qcu_multigrid *mg) {
    memset(mg->built, 0, sizeof mg->built);
    mg->vectors_version = 0;
    mg->fresh_pace = 0;
    mg->worn = false;
}

/* Keeps only the plan. `hierarchy` is a qcu_multigrid. */
QCU_PRIVATE void qcu_free_levels(qcu_context *context, void *hierarchy) {
    qcu_multigrid *mg = (qcu_multigrid *)hierarchy;
    for (int dagger = 0; dagger < 2; ++dagger)
        qcu_scope_empty(&mg->memory[dagger], qcu_pool_free);
    for (int term = 0; term < QCU_TERMS; ++term) {
        qcu_pool_free(&context->pool, &mg->term_factors[term].memory);
        mg->term_factors[term].epoch = 0;
    }
    qcu_forget_vectors(mg);
}

/* NULL if there is none. */
QCU_PRIVATE qcu_multigrid *qcu_multigrid_in(const qcu_dirac *dirac) {
    return (qcu_multigrid *)qcu_attached(dirac, qcu_free_levels);
}

/* An empty one is attached if there is none. NULL on all ranks if one has no room. */
QCU_PRIVATE qcu_multigrid *qcu_multigrid_of(qcu_dirac *dirac) {
    return (qcu_multigrid *)qcu_attach(dirac, sizeof(qcu_multigrid), qcu_free_levels);
}

QCU_PRIVATE void qcu_take_coarse_operators(qcu_scope *scope, qcu_multigrid *mg, int dagger) {
    for (int l = 0; l + 1 < mg->info.params.levels; ++l)
        mg->coarse[l].operators[dagger] = qcu_take_coarse_operator(scope, &mg->coarse[l]);
}

/* The room and the index tables of a planned hierarchy, for M. */
QCU_PRIVATE void qcu_take_levels(qcu_scope *scope, qcu_multigrid *mg) {
    qcu_context *context = scope->context;
    const qcu_multigrid_params *p = &mg->info.params;
    const qcu_field like = qcu_pattern(context, QCU_F32, QCU_EVEN_SITES, 1, 1);
    int most = 0;
    for (int l = 0; l + 1 < p->levels; ++l) {
        qcu_coarse_level *level = &mg->coarse[l];
        level->lattice =
            qcu_coarse_lattice_of(context, mg->info.local[l + 1], context->geometry.split);
        level->n = 2 * p->vectors[l];
        level->neighbours = qcu_take_coarse_neighbours(scope, level, NULL);
        mg->transfers[l] = qcu_take_transfer(scope, l ? level - 1 : NULL, level, p->block[l]);
        most = p->vectors[l] > most ? p->vectors[l] : most;
    }
    qcu_take_coarse_operators(scope, mg, 0);
    mg->null_vectors = qcu_take_field(scope, &like, QCU_F32, most);
}

/* Takes the levels, or the coarse operators of M^+, unless it has them. All ranks get them or none.
 */
QCU_PRIVATE bool qcu_provide_levels(qcu_context *context, qcu_multigrid *mg, int dagger) {
    qcu_scope *scope = &mg->memory[dagger];
    if (scope->count > 0)
        return true;
    *scope = qcu_scope_open(context);
    if (dagger)
        qcu_take_coarse_operators(scope, mg, dagger);
    else
        qcu_take_levels(scope, mg);
    if (qcu_all_ok(context, true))
        return true;
    qcu_scope_empty(scope, qcu_pool_free);
    return false;
}

#endif
