/* The coarse operators P^+ M P, a batch of their columns at a time. The finer operator is applied
 * to columns of P five times: with only the hops that cross the blocks' faces along one axis, and
 * with only those that cross none. The images are restricted, each face by itself. */
#ifndef QCU_MULTIGRID_GALERKIN_H
#define QCU_MULTIGRID_GALERKIN_H

#include "../dirac/wilson/forms.h"
#include "hierarchy.h"

/* The work space for all levels. */
typedef struct qcu_galerkin {
    qcu_multigrid *mg;
    qcu_prepared_form wilson;
    qcu_field in[QCU_MAX_COARSE_LEVELS], out[QCU_MAX_COARSE_LEVELS]; /* batches on all sites */
    const int *faces[QCU_MAX_COARSE_LEVELS][QCU_TERMS];              /* their tables, by term */
    const int *neighbours[QCU_MAX_COARSE_LEVELS][QCU_TERMS];         /* of some coarse hops */
} qcu_galerkin;

/* Opposite hops go together, unless a block is so thin that they end on the same sites. */
QCU_PRIVATE qcu_block_term qcu_term_of_blocks(const qcu_transfer *t, int term) {
    qcu_block_term only = QCU_ZEROED;
    memcpy(only.block, t->block, sizeof only.block);
    only.term = term;
    only.both_ways = term < QCU_HOPS && t->block[term / 2] > 1;
    return only;
}

/* For `batch` columns at a time. False on all ranks if one fails. */
QCU_PRIVATE bool qcu_prepare_galerkin(qcu_galerkin *g, qcu_scope *scope, qcu_dirac *dirac,
                                      qcu_multigrid *mg, int batch) {
    const qcu_field spinors = qcu_pattern(dirac->context, QCU_F32, QCU_ALL_SITES, batch, 1);
    g->mg = mg;
    for (int l = 0; l + 1 < mg->info.params.levels; ++l) {
        const qcu_transfer *t = &mg->transfers[l];
        g->in[l] = l ? qcu_take_coarse_field(scope, t - 1, batch) : qcu_take_like(scope, &spinors);
        g->out[l] = qcu_take_like(scope, &g->in[l]);
        for (int term = 0; term < QCU_TERMS; ++term) {
            const qcu_block_term only = qcu_term_of_blocks(t, term);
            g->faces[l][term] = term < QCU_HOPS ? qcu_take_members(scope, t, term) : t->members;
            if (l > 0)
                g->neighbours[l][term] =
                    qcu_take_coarse_neighbours(scope, &mg->coarse[0].levels[l - 1], &only);
        }
    }
    if (!scope->forecast && mg->factors_epoch != dirac->params_epoch) {
        for (int term = 0; term < QCU_TERMS; ++term) {
            const qcu_block_term only = qcu_term_of_blocks(mg->transfers, term);
            qcu_upload_factors(dirac, QCU_ALL_HOPS, &only, QCU_F32, &mg->factors[term]);
        }
        mg->factors_epoch = qcu_healthy(dirac->context) ? dirac->params_epoch : 0;
    }
    return qcu_prepare_wilson(&g->wilson, scope, dirac, QCU_FULL, QCU_PLAIN, &spinors,
                              QCU_FAST_LINKS);
}

/* out = those hops of level l times `in`; on level 0, hops between blocks lack the factor -kappa.
 */
QCU_PRIVATE void qcu_apply_block_term(qcu_galerkin *g, int l, int dagger, int term,
                                      const qcu_field *out, const qcu_field *in) {
    if (l > 0) {
        qcu_coarse_operator finer = g->mg->coarse[dagger].levels[l - 1];
        finer.neighbours = g->neighbours[l][term];
        qcu_apply_coarse_part(&finer, QCU_COARSE_WHOLE, out, 1, in, NULL);
        return;
    }
    g->wilson.form = term == QCU_HOPS ? QCU_FULL : QCU_HOP;
    g->wilson.hopping.factors = g->mg->factors[term].data;
    QCU_FOR_PARITIES (parity, QCU_ALL_SITES) {
        const qcu_field part = qcu_parity_view(out, parity);
        qcu_apply_operator(&g->wilson.op, dagger ? QCU_ADJOINT : QCU_PLAIN, &part, in);
    }
}

/* The columns of all matrices of level l + 1 that belong to the null vectors from `first` on. */
QCU_PRIVATE void qcu_coarsen_columns(qcu_galerkin *g, int l, int dagger, int chirality, int first) {
    const qcu_transfer *t = &g->mg->transfers[l];
    const qcu_field in = qcu_column_view(&g->in[l], 0, t->vectors - first),
                    out = qcu_column_view(&g->out[l], 0, in.columns);
    qcu_panel_copy columns = {qcu_fine_panel(t, &in),
                              qcu_panel_from(t->p[QCU_EXACT], 0, 0, first),
                              t->items,
                              2 * t->half,
                              in.columns,
                              {0, 0}};
    columns.weight[chirality] = 1;
    qcu_copy_panel(in.context, &columns);
    /* An item of the transfer has half the rows of a site. */
    qcu_panel rows = qcu_transposed(g->mg->coarse[dagger].levels[l].parts[QCU_COARSE_WHOLE]);
    rows.item_stride /= 2;
    for (int term = 0; term < QCU_TERMS; ++term) {
        if (term % 2 == 0 || !qcu_term_of_blocks(t, term).both_ways)
            qcu_apply_block_term(g, l, dagger, term, &out, &in);
        qcu_product p = qcu_restriction(t, QCU_EXACT, &out, &out);
        p.in.table = g->faces[l][term];
        p.out = qcu_panel_from(rows, 0, 0, (2 * term + chirality) * t->vectors + first);
        if (l == 0 && term < QCU_HOPS)
            p.weight[0] = p.weight[1] = (float)-g->wilson.dirac->couplings.hop;
        qcu_multiply(in.context, &p);
    }
}

/* The operator of level l + 1, from that of level l. All ranks together. */
QCU_PRIVATE void qcu_coarsen(qcu_galerkin *g, int l, int dagger) {
    for (int chirality = 0; chirality < 2; ++chirality)
        for (int first = 0; first < g->mg->transfers[l].vectors; first += g->in[l].columns)
            qcu_coarsen_columns(g, l, dagger, chirality, first);
    qcu_precondition_coarse(g->in[l].context, &g->mg->coarse[dagger].levels[l]);
}

#endif
