/* The coarse operators P^+ M P, a batch of their columns at a time. A hop between blocks is the
 * finer operator with only those hops left that cross that face of the blocks, and the term on a
 * site the one with only those that cross none. Each is applied to columns of P, and restricted. */
#ifndef QCU_MULTIGRID_GALERKIN_H
#define QCU_MULTIGRID_GALERKIN_H

#include "../dirac/wilson/forms.h"
#include "hierarchy.h"

typedef struct qcu_set_columns_arguments {
    qcu_complex_f32 *first; /* of the columns, in the first row of all */
    qcu_columns field;
    int row_stride, columns;
} qcu_set_columns_arguments;

/* A batch of coarse fields become columns of each site's matrix. Items run over [site][row]. */
QCU_KERNEL(qcu_set_columns_kernel, qcu_set_columns_arguments) {
    const qcu_set_columns_arguments *a = QCU_ARGUMENTS(qcu_set_columns_arguments);
    QCU_FOR_ITEMS (i)
        for (int column = 0; column < a->columns; ++column)
            a->first[i * a->row_stride + column] =
                ((const qcu_complex_f32 *)qcu_column_data(a->field, column))[i];
}

/* The finer operator, term by term. */
typedef struct qcu_finer_terms {
    qcu_multigrid *mg;
    int dagger;
    const qcu_coarse_level *level;    /* NULL for level 0 */
    const int *neighbours[QCU_TERMS]; /* of a coarse level */
    qcu_wilson wilson;                /* of level 0 */
} qcu_finer_terms;

/* For level l, on fields like `like`. False on all ranks if one fails. */
QCU_PRIVATE bool qcu_prepare_finer_terms(qcu_finer_terms *f, qcu_scope *scope, qcu_dirac *dirac,
                                         int l, const qcu_field *like) {
    qcu_block_term only = QCU_ZEROED;
    memcpy(only.block, f->mg->info.params.block[l], sizeof only.block);
    for (only.term = 0; only.term < QCU_TERMS; ++only.term) {
        qcu_derived *factors = &f->mg->term_factors[only.term];
        if (f->level)
            f->neighbours[only.term] = qcu_take_coarse_neighbours(scope, f->level, &only);
        else if (factors->epoch != dirac->params_epoch &&
                 qcu_upload_factors(dirac, QCU_ALL_HOPS, &only, QCU_F32, &factors->memory))
            factors->epoch = dirac->params_epoch;
    }
    return qcu_all_ok(scope->context, true) &&
           (f->level || qcu_prepare_wilson(&f->wilson, scope, dirac, QCU_FULL, QCU_PLAIN, like,
                                           QCU_FAST_LINKS));
}

/* Returns the weight that makes `out` one term's image of `in`. Term 0 comes first. */
QCU_PRIVATE float qcu_apply_finer_term(qcu_finer_terms *f, int term, const qcu_field *out,
                                       const qcu_field *in) {
    if (f->level) {
        qcu_product p = qcu_coarse_product(f->level, &f->level->operators[f->dagger],
                                           QCU_COARSE_WHOLE, out, in);
        p.in.table = f->neighbours[term];
        if (term == 0)
            qcu_exchange_coarse(&f->level->lattice, f->level->lattice.split, in);
        qcu_multiply(in->context, &p);
        return 1;
    }
    f->wilson.form = term == QCU_HOPS ? QCU_FULL : QCU_HOP;
    f->wilson.hopping.factors = f->mg->term_factors[term].memory.data;
    qcu_apply_operator(&f->wilson.op, f->dagger ? QCU_ADJOINT : QCU_PLAIN, out, in);
    return term == QCU_HOPS ? 1 : (float)-f->wilson.dirac->couplings.hop;
}

/* The operator of level l + 1, from that of level l. */
QCU_PRIVATE bool qcu_coarsen(qcu_dirac *dirac, int l, int dagger) {
    qcu_context *context = dirac->context;
    qcu_multigrid *mg = qcu_multigrid_in(dirac);
    const qcu_coarse_level *level = &mg->coarse[l];
    const int batch = qcu_batch_limit(&mg->null_vectors), n = level->n;
    const qcu_field spinors = qcu_pattern(context, QCU_F32, QCU_ALL_SITES, batch, 1);
    qcu_scope scope = qcu_scope_open(context);
    const qcu_field room = l ? qcu_take_coarse_field(&scope, level - 1, batch)
                             : qcu_take_like(&scope, &spinors),
                    images = qcu_take_like(&scope, &room),
                    restricted = qcu_take_coarse_field(&scope, level, batch);
    qcu_finer_terms finer = QCU_ZEROED;
    finer.mg = mg;
    finer.dagger = dagger;
    finer.level = l ? level - 1 : NULL;
    const bool ok = qcu_prepare_finer_terms(&finer, &scope, dirac, l, &room);
    for (int first = 0; ok && first < n; first += batch) {
        const qcu_field in = qcu_column_view(&room, 0, n - first),
                        out = qcu_column_view(&images, 0, n - first);
        qcu_product restriction =
            qcu_restriction_of(&mg->transfers[l], QCU_EXACT_TRANSFER, &restricted, &out);
        qcu_move_vectors(&mg->transfers[l], QCU_GET_COLUMNS_OF_P, first, &in);
        for (int term = 0; term < QCU_TERMS; ++term) {
            const qcu_set_columns_arguments a = {
                level->operators[dagger].matrices + (term * n + first), qcu_columns_of(&restricted),
                QCU_TERMS * n, in.columns};
            restriction.weight[0] = restriction.weight[1] =
                qcu_apply_finer_term(&finer, term, &out, &in);
            qcu_multiply(context, &restriction);
            qcu_launch(&context->device, qcu_set_columns_kernel, &a,
                       (int64_t)level->lattice.sites * n, QCU_LIGHT_ITEMS);
        }
    }
    if (ok)
        qcu_precondition_coarse(context, level, &level->operators[dagger]);
    qcu_scope_close(&scope);
    return qcu_all_ok(context, ok);
}

/* The operators of all levels for M or M^+, with the transfers as they are. All ranks together. */
QCU_PRIVATE bool qcu_coarsen_all(qcu_dirac *dirac, int dagger) {
    qcu_multigrid *mg = qcu_multigrid_in(dirac);
    bool ok = qcu_provide_levels(dirac->context, mg, dagger);
    mg->built[dagger].links = 0;
    for (int l = 0; ok && l + 1 < mg->info.params.levels; ++l)
        ok = qcu_coarsen(dirac, l, dagger);
    if (ok)
        mg->built[dagger] = qcu_stamp_of(dirac);
    return ok;
}

#endif
