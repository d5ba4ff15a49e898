/* The coarse operators P^+ M P. Each term is a fine operator with only those hops left that cross
 * one face of the blocks, or none, applied to the columns of P and restricted. */
#ifndef QCU_MULTIGRID_GALERKIN_H
#define QCU_MULTIGRID_GALERKIN_H

#include "hierarchy.h"

/* The columns of P in `in`, their images in `out`, and those restricted. */
typedef struct qcu_probe {
    qcu_allocation in, out, restricted, terms[QCU_TERMS];
    size_t fine_bytes;
    qcu_wilson bound; /* on level 0 */
} qcu_probe;

/* Collective. */
QCU_PRIVATE bool qcu_take_probe(qcu_dirac *dirac, int l, int batch, qcu_probe *probe) {
    qcu_context *context = dirac->context;
    const qcu_multigrid *mg = dirac->multigrid;
    const qcu_spinor like = qcu_pattern(context, QCU_F32, QCU_ALL_SITES, batch, 1);
    probe->fine_bytes = l ? qcu_coarse_field_bytes(&mg->coarse[l - 1]) : qcu_spinor_bytes(&like);
    bool ok = qcu_pool_take(&context->pool, &probe->in, probe->fine_bytes * (size_t)batch) &&
              qcu_pool_take(&context->pool, &probe->out, probe->fine_bytes * (size_t)batch) &&
              qcu_pool_take(&context->pool, &probe->restricted,
                            qcu_coarse_field_bytes(&mg->coarse[l]) * (size_t)batch);
    qcu_block_term only;
    memcpy(only.block, mg->info.params.block[l], sizeof only.block);
    for (only.term = 0; ok && only.term < QCU_TERMS; ++only.term)
        ok = l ? qcu_list_coarse_neighbours(context, &mg->coarse[l - 1], &only,
                                            &probe->terms[only.term])
               : qcu_upload_factors(dirac, QCU_ALL_HOPS, &only, QCU_F32, &probe->terms[only.term]);
    return qcu_all_ok(context, ok) &&
           (l > 0 || qcu_bind(&probe->bound, dirac, QCU_FULL, QCU_PLAIN, QCU_F32, &like, false));
}

/* Collective: out = one term of level l's operator, times the returned weight, applied to `in`. */
QCU_PRIVATE float qcu_apply_term(qcu_dirac *dirac, int l, int side, int term, int columns,
                                 qcu_probe *probe) {
    qcu_context *context = dirac->context;
    if (l > 0) {
        const qcu_coarse_level *fine = &dirac->multigrid->coarse[l - 1];
        qcu_product p = qcu_coarse_product(fine, &fine->side[side], QCU_COARSE_WHOLE, QCU_ALL_SITES,
                                           qcu_coarse_field(fine, &probe->out),
                                           qcu_coarse_field(fine, &probe->in), columns);
        p.in.table = (const int *)probe->terms[term].data;
        if (term == 0)
            qcu_exchange_coarse(context, &fine->lattice, 15, p.in.columns, fine->n, columns);
        qcu_multiply(context, &p);
        return 1;
    }
    qcu_spinor in = qcu_pattern(context, QCU_F32, QCU_ALL_SITES, columns, 1), out = in;
    in.column_bytes = out.column_bytes = probe->fine_bytes;
    in.data = probe->in.data;
    out.data = probe->out.data;
    probe->bound.form = term == QCU_HOPS ? QCU_FULL : QCU_HOP;
    probe->bound.hopping.factors = probe->terms[term].data;
    qcu_apply_bound(&probe->bound, (qcu_mode)side, &out, &in, NULL);
    return term == QCU_HOPS ? 1 : (float)-dirac->couplings.hop;
}

/* Collective: the operator of level l + 1. */
QCU_PRIVATE bool qcu_coarsen(qcu_dirac *dirac, int l, int side) {
    qcu_context *context = dirac->context;
    qcu_multigrid *mg = dirac->multigrid;
    qcu_coarse_level *level = &mg->coarse[l];
    const int batch = qcu_batch_limit(&mg->null_vectors);
    qcu_probe probe = QCU_ZEROED;
    const bool ok =
        qcu_all_ok(context, qcu_take_coarse_operator(context, level, &level->side[side])) &&
        qcu_take_probe(dirac, l, batch, &probe);
    for (int first = 0; ok && first < level->n; first += batch) {
        const qcu_columns in = {probe.in.data, probe.fine_bytes};
        const qcu_crossing c = {{probe.out.data, probe.fine_bytes},
                                qcu_coarse_field(level, &probe.restricted),
                                QCU_ALL_SITES,
                                level->n - first < batch ? level->n - first : batch,
                                false,
                                false};
        qcu_product restriction = qcu_restriction_of(&mg->transfers[l], &c);
        qcu_move_rows(context, &mg->transfers[l], first, in, c.columns, true);
        for (int term = 0; term < QCU_TERMS; ++term) {
            restriction.weight[0] = restriction.weight[1] =
                qcu_apply_term(dirac, l, side, term, c.columns, &probe);
            qcu_multiply(context, &restriction);
            qcu_set_coarse_columns(context, level, &level->side[side], term * level->n + first,
                                   c.coarse, c.columns);
        }
    }
    if (ok)
        qcu_precondition_coarse(context, level, &level->side[side]);
    qcu_allocation *const taken[] = {&probe.in, &probe.out, &probe.restricted};
    for (int i = 0; i < 3 + QCU_TERMS; ++i)
        qcu_pool_give_back(&context->pool, i < 3 ? taken[i] : &probe.terms[i - 3]);
    qcu_unbind(&probe.bound);
    return qcu_all_ok(context, ok);
}

QCU_PRIVATE bool qcu_side_is_current(const qcu_dirac *dirac, int side) {
    const qcu_stamp now = qcu_stamp_of(dirac), *built = &dirac->multigrid->built[side];
    return built->links == now.links && built->term == now.term && built->params == now.params;
}

/* Collective: the operators of all levels for M (side 0) or M^+, with the vectors as they are. */
QCU_PRIVATE bool qcu_coarsen_all(qcu_dirac *dirac, int side) {
    qcu_multigrid *mg = dirac->multigrid;
    bool ok = true;
    mg->built[side].links = 0;
    for (int l = 0; ok && l + 1 < mg->info.params.levels; ++l)
        ok = qcu_coarsen(dirac, l, side);
    if (ok)
        mg->built[side] = qcu_stamp_of(dirac);
    return ok;
}

#endif
