/* An operator's multigrid: its levels, its vectors, and what it has learnt about them. */
#ifndef QCU_MULTIGRID_HIERARCHY_H
#define QCU_MULTIGRID_HIERARCHY_H

#include "../solve/multigrid_hooks.h"
#include "coarse_operator.h"
#include "plan.h"
#include "transfer.h"

/* What something was made from. Versions start at 1. */
typedef struct qcu_stamp {
    uint64_t links, term, params;
} qcu_stamp;

typedef struct qcu_costs {
    double setup;     /* infinite where multigrid is not to be chosen */
    double iteration; /* of BiCGStab, per column */
    double digit;     /* gained by cycles, per column */
} qcu_costs;

/* What QCU_AUTO has learnt about one set of links. */
typedef struct qcu_experience {
    qcu_stamp of;
    double digits;        /* the most that a Krylov method has gained in one go ... */
    int iterations;       /* ... and what that took */
    double excess;        /* what Krylov methods have cost beyond multigrid's cycles */
    bool chosen, useless; /* multigrid is worth its set-up; it stalls or cannot be had */
} qcu_experience;

typedef struct qcu_multigrid {
    qcu_multigrid_info info; /* no levels until it is planned */
    qcu_transfer transfers[QCU_MAX_COARSE_LEVELS];
    qcu_coarse_level coarse[QCU_MAX_COARSE_LEVELS];
    qcu_spinor
        null_vectors; /* near-null vectors on the even sites; without data until they are found */
    uint64_t vectors_version;
    qcu_stamp built[2]; /* of each side's operators */
    double fresh_pace;  /* iterations per digit with new vectors; 0 until known */
    bool worn;          /* the last solve was much slower than that */
    int rescues;        /* refreshes on the same links */

    bool requested; /* by the caller, rather than by QCU_AUTO */
    qcu_experience experience;
} qcu_multigrid;

QCU_PRIVATE qcu_stamp qcu_stamp_of(const qcu_dirac *dirac) {
    const qcu_stamp stamp = {dirac->gauge->version, dirac->term_epoch, dirac->params_epoch};
    return stamp;
}

/* Collective: the operator's record, made if there is none; NULL on failure. */
QCU_PRIVATE qcu_multigrid *qcu_multigrid_of(qcu_dirac *dirac) {
    if (!dirac->multigrid) {
        qcu_multigrid *made =
            (qcu_multigrid *)qcu_host_allocate(&dirac->context->comm.error, 1, sizeof *made);
        if (qcu_all_ok(dirac->context, made != NULL))
            dirac->multigrid = made;
        else
            qcu_host_free(made);
    }
    return dirac->multigrid;
}

enum { QCU_LEVEL_ALLOCATIONS = 13 };

/* Allocation n of all levels. */
QCU_PRIVATE qcu_allocation *qcu_multigrid_allocation(qcu_multigrid *mg, int n) {
    qcu_transfer *t = &mg->transfers[n / QCU_LEVEL_ALLOCATIONS];
    qcu_coarse_level *c = &mg->coarse[n / QCU_LEVEL_ALLOCATIONS];
    qcu_allocation *const all[QCU_LEVEL_ALLOCATIONS] = {
        &t->matrices,        &t->fine_table,   &t->coarse_table,     &t->halves[0],
        &t->halves[1],       &c->chart,        &c->neighbours,       &c->side[0].matrices,
        &c->side[0].inverse, &c->side[0].hops, &c->side[1].matrices, &c->side[1].inverse,
        &c->side[1].hops};
    return all[n % QCU_LEVEL_ALLOCATIONS];
}

QCU_PRIVATE void qcu_forget_vectors(qcu_multigrid *mg) {
    memset(mg->built, 0, sizeof mg->built);
    mg->vectors_version = 0;
    mg->fresh_pace = 0;
    mg->worn = false;
}

QCU_PRIVATE void qcu_free_levels(qcu_context *context, qcu_multigrid *mg) {
    for (int n = 0; n < QCU_MAX_COARSE_LEVELS * QCU_LEVEL_ALLOCATIONS; ++n)
        qcu_pool_free(&context->pool, qcu_multigrid_allocation(mg, n));
    qcu_pool_free(&context->pool, &mg->null_vectors.memory);
    mg->null_vectors.data = NULL;
    qcu_forget_vectors(mg);
}

QCU_PRIVATE void qcu_free_multigrid(qcu_dirac *dirac) {
    if (dirac->multigrid)
        qcu_free_levels(dirac->context, dirac->multigrid);
    qcu_host_free(dirac->multigrid);
    dirac->multigrid = NULL;
}

QCU_PRIVATE void qcu_reset_multigrid(qcu_dirac *dirac) {
    if (dirac->multigrid) {
        qcu_forget_vectors(dirac->multigrid);
        dirac->multigrid->experience.of.links = 0;
    }
}

/* Collective: the tables and the room of a planned hierarchy, unless it has them. */
QCU_PRIVATE bool qcu_take_levels(qcu_context *context, qcu_multigrid *mg) {
    const qcu_multigrid_params *p = &mg->info.params;
    const qcu_spinor like = qcu_pattern(context, QCU_F32, QCU_EVEN_SITES, 1, 1);
    if (mg->null_vectors.data)
        return true;
    bool ok = true;
    int most = 0;
    for (int l = 0; ok && l + 1 < p->levels; ++l) {
        qcu_coarse_level *level = &mg->coarse[l];
        level->n = 2 * p->vectors[l];
        most = p->vectors[l] > most ? p->vectors[l] : most;
        ok = qcu_chart_coarse_lattice(context, mg->info.local[l + 1], true, &level->lattice,
                                      &level->chart) &&
             qcu_make_transfer(context, &mg->transfers[l], l ? &mg->coarse[l - 1].lattice : NULL,
                               l ? p->vectors[l - 1] : 2 * context->colours, &level->lattice,
                               p->block[l], p->vectors[l]) &&
             qcu_list_coarse_neighbours(context, level, NULL, &level->neighbours) &&
             qcu_take_coarse_operator(context, level, &level->side[0]);
    }
    if (qcu_all_ok(context, ok && qcu_take_spinor(&mg->null_vectors, &like, QCU_F32, most)))
        return true;
    qcu_free_levels(context, mg);
    return false;
}

#endif
