/* The multigrid hierarchy that is attached to a Wilson operator: its null vectors, its transfers
 * and coarse operators, and the versions of the links and parameters that they were made from.
 * Entry l of a list belongs to the step from level l to level l + 1; level 0 is M. */
#ifndef QCU_MULTIGRID_HIERARCHY_H
#define QCU_MULTIGRID_HIERARCHY_H

#include "../dirac/wilson/operator.h"
#include "plan.h"
#include "transfer.h"

/* The coarse operators of M or of M^+. */
typedef struct qcu_coarse_operators {
    qcu_scope memory;
    qcu_coarse_operator levels[QCU_MAX_COARSE_LEVELS];
    uint64_t links, term, params; /* the versions that they were made from, which start at 1 */
} qcu_coarse_operators;

typedef struct qcu_multigrid {
    qcu_multigrid_info info; /* no levels until it is planned */
    qcu_transfer transfers[QCU_MAX_COARSE_LEVELS];
    qcu_coarse_operators coarse[2]; /* by dagger; the memory of the first holds all else too */
    qcu_field null_vectors;         /* on the even sites */
    uint64_t vectors_version;       /* of the links that they were found on, or 0 */

    qcu_allocation factors[QCU_TERMS]; /* M's hop factors, cut to each term of level 1 ... */
    uint64_t factors_epoch;            /* ... for these parameters */

    /* What solves have shown. */
    double fresh_pace; /* iterations per digit with new null vectors; 0 until known */
    bool worn;         /* the last solve was much slower than that */
    int rescues;       /* refreshes on the same links */
    bool requested;    /* by the caller, rather than by QCU_AUTO */
} qcu_multigrid;

/* 1 if this is M^+ and needs coarse operators of its own, because it is not g_5 M g_5. */
QCU_PRIVATE int qcu_needs_dagger(const qcu_dirac *dirac, qcu_mode mode) {
    const qcu_dirac_params *p = &dirac->params;
    return mode != QCU_PLAIN &&
           (qcu_is_twisted(p) || p->chemical_potential != 0 || p->time_forward);
}

/* The next set-up starts from noise, in the same memory. */
QCU_PRIVATE void qcu_forget_vectors(qcu_multigrid *mg) {
    mg->vectors_version = mg->coarse[0].links = mg->coarse[1].links = 0;
    mg->worn = false;
}

/* Keeps only the plan. `hierarchy` is a qcu_multigrid. */
QCU_PRIVATE void qcu_free_levels(qcu_context *context, void *hierarchy) {
    qcu_multigrid *mg = (qcu_multigrid *)hierarchy;
    (void)context;
    mg->factors_epoch = 0;
    for (int dagger = 0; dagger < 2; ++dagger)
        qcu_scope_empty(&mg->coarse[dagger].memory, qcu_pool_free);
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

/* The room and the index tables of a planned hierarchy for M, or what M^+ adds to that. */
QCU_PRIVATE void qcu_take_levels(qcu_scope *scope, qcu_multigrid *mg, int dagger) {
    const qcu_field like = qcu_pattern(scope->context, QCU_F32, QCU_EVEN_SITES, 1, 1);
    int most = 0;
    for (int l = 0; l + 1 < mg->info.params.levels; ++l) {
        qcu_transfer *t = &mg->transfers[l];
        if (!dagger)
            *t = qcu_take_transfer(scope, &mg->info, l);
        mg->coarse[dagger].levels[l] = qcu_take_coarse_operator(scope, &t->coarse, 2 * t->vectors);
        most = t->vectors > most ? t->vectors : most;
    }
    if (dagger)
        return;
    mg->null_vectors = qcu_take_field(scope, &like, QCU_F32, most);
    for (qcu_allocation *table = mg->factors; table < mg->factors + QCU_TERMS; ++table) {
        table->bytes = qcu_factor_bytes(scope->context, QCU_ROW_PER_ITEM, QCU_F32, 2 * QCU_HOPS);
        table->data = qcu_take_bytes(scope, table->bytes);
    }
}

/* Takes that unless it has it. All ranks get it or none. */
QCU_PRIVATE bool qcu_provide_levels(qcu_context *context, qcu_multigrid *mg, int dagger) {
    qcu_scope *scope = &mg->coarse[dagger].memory;
    if (scope->count > 0)
        return true;
    *scope = qcu_scope_open(context);
    qcu_take_levels(scope, mg, dagger);
    if (qcu_all_ok(context, true))
        return true;
    qcu_scope_empty(scope, qcu_pool_free);
    return false;
}

#endif
