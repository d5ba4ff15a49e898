/* The non-degenerate twisted doublet, M_2 = M + F with F = i mu g_5 tau_3 - eps tau_1, where mu and
 * eps are 2 kappa times mubar and epsbar. F commutes with A and has the square eps^2 - mu^2, so
 *
 *     (A + F)^-1 = P - F Q,    Q = (A^2 + mu^2 - eps^2)^-1,    P = A Q.
 *
 * The operator is the asymmetric Schur complement on the even sites. A field has a copy for each
 * flavour, and these go through the Wilson hop as two columns. */
#ifndef QCU_DIRAC_WILSON_DOUBLET_H
#define QCU_DIRAC_WILSON_DOUBLET_H

#include "forms.h"

typedef struct qcu_doublet {
    qcu_dirac *dirac;
    double mubar, epsbar;
    qcu_derived inverse[QCU_STORAGE_END]; /* P and Q on the odd sites, if there is a clover term */
    double log_det;                       /* of A + F there */
} qcu_doublet;

/* shift + scale blocks + (i mu g_5 tau_3 - eps tau_1) mixing_blocks; missing blocks as in
 * qcu_diagonal */
typedef struct qcu_flavour_matrix {
    const void *blocks, *mixing_blocks;
    qcu_number shift, scale, mu, eps;
} qcu_flavour_matrix;

typedef struct qcu_flavour_arguments {
    qcu_columns out, in;
    qcu_flavour_matrix matrix;
} qcu_flavour_arguments;

typedef struct qcu_doublet_inverse_arguments {
    qcu_diagonal diagonal;
    double offset; /* mu^2 - eps^2 */
    void *p, *q;
} qcu_doublet_inverse_arguments;

#define QCU_ALL_LANES
#define QCU_COLOUR_TEMPLATE "../dirac/wilson/doublet.inc.h"
#include "../../core/each_storage.h"
#define QCU_ONLY_F64
#define QCU_ALL_LANES
#define QCU_COLOUR_TEMPLATE "../dirac/wilson/doublet_inverse.inc.h"
#include "../../core/each_storage.h"

QCU_PRIVATE void qcu_free_doublet(qcu_doublet *d) {
    for (int storage = 0; storage < QCU_STORAGE_END; ++storage)
        qcu_pool_free(&d->dirac->context->pool, &d->inverse[storage].memory);
}

QCU_PRIVATE bool qcu_check_doublet_quark(qcu_context *context, const qcu_dirac *dirac) {
    return qcu_check_wilson(context, dirac) &&
           QCU_REQUIRE(context, !qcu_is_twisted(&dirac->params) && !qcu_has_diquark(&dirac->params),
                       "a doublet's quark must have no twist and no diquark source");
}

/* Collective: P and Q in f64, and the determinant. */
QCU_PRIVATE bool qcu_invert_doublet(qcu_doublet *d, double offset) {
    qcu_dirac *dirac = d->dirac;
    qcu_context *context = dirac->context;
    qcu_derived *exact = &d->inverse[QCU_F64];
    const double plain = dirac->couplings.mass * dirac->couplings.mass + offset,
                 per_site = 2 * context->colours * log(plain);
    double sums[2] = {plain > 0 ? 0.0 : 1.0, per_site * qcu_global_volume(context)};
    qcu_doublet_inverse_arguments a = QCU_ZEROED;
    if (qcu_has_clover(dirac)) {
        if (!qcu_get_diagonal(dirac, QCU_F64, 1, 1, &a.diagonal) ||
            !qcu_all_ok(context, qcu_pool_take(&context->pool, &exact->memory,
                                               2 * qcu_clover_bytes(context, QCU_F64))))
            return false;
        a.offset = offset;
        a.p = exact->memory.data;
        a.q = qcu_clover_part(context, &exact->memory, QCU_F64, 1);
        qcu_sum_items(context, QCU_PICK_LANES_F64(invert_doublet, context->colours), &a,
                      context->geometry.sites / QCU_LANES_F64, QCU_HEAVY_ITEMS, sums, 2);
    }
    d->log_det = sums[1] - per_site * (qcu_global_volume(context) - qcu_live_volume(context));
    exact->epoch = sums[0] == 0 ? dirac->inverse_epoch : 0;
    return qcu_all_ok(
        context, QCU_CHECK(context, sums[0] == 0, QCU_ERROR_SINGULAR,
                           "epsbar is %g, so that the doublet's site-diagonal part is not positive",
                           d->epsbar));
}

/* Collective: A + F on the even sites, and its inverse on the odd ones. */
QCU_PRIVATE bool qcu_get_flavour_matrices(qcu_doublet *d, qcu_storage storage,
                                          qcu_flavour_matrix both[2]) {
    qcu_dirac *dirac = d->dirac;
    qcu_context *context = dirac->context;
    const qcu_couplings *c = &dirac->couplings;
    const double mu = 2 * c->hop * d->mubar, eps = 2 * c->hop * d->epsbar,
                 offset = mu * mu - eps * eps, q = 1 / (c->mass * c->mass + offset);
    const bool clover = qcu_has_clover(dirac);
    const double shift = !clover || storage == QCU_I16 ? c->mass * q : 0, mixing = clover ? -1 : -q;
    qcu_diagonal a;
    qcu_round_arguments rounding = QCU_ZEROED;
    if (!qcu_get_diagonal(dirac, storage, 1, 0, &a) ||
        (d->inverse[QCU_F64].epoch != dirac->inverse_epoch && !qcu_invert_doublet(d, offset)) ||
        (clover &&
         !qcu_plan_rounding(context, d->inverse, dirac->inverse_epoch, storage, shift, &rounding)))
        return false;
    qcu_round_blocks(context, &rounding);
    d->inverse[storage].epoch = dirac->inverse_epoch;
    const qcu_allocation *memory = &d->inverse[storage].memory;
    const qcu_flavour_matrix even = {a.blocks,
                                     NULL,
                                     qcu_number_of(a.shift),
                                     qcu_number_of(a.scale),
                                     qcu_number_of(mu),
                                     qcu_number_of(eps)},
                             odd = {clover ? memory->data : NULL,
                                    clover ? qcu_clover_part(context, memory, storage, 1) : NULL,
                                    qcu_number_of(shift),
                                    qcu_number_of(1),
                                    qcu_number_of(mixing * mu),
                                    qcu_number_of(mixing * eps)};
    both[0] = even;
    both[1] = odd;
    return true;
}

/* For one column. `op` points to it, so it is not copied. */
typedef struct qcu_doublet_schur {
    qcu_linear_operator op;
    qcu_prepared_form hop; /* its shift is that of K^+ K */
    qcu_flavour_matrix matrices[2];
    qcu_field between, middle; /* of two columns */
} qcu_doublet_schur;

/* A column on one parity, as a column for each flavour. */
QCU_PRIVATE qcu_field qcu_flavours_as_columns(const qcu_field *doublet) {
    qcu_field view = qcu_part_view(doublet, qcu_first_parity(doublet->sites), 0);
    view.columns = 2;
    view.column_bytes = qcu_field_bytes(&view);
    return view;
}

/* From here on the flavours are columns. This is A + F on the even sites, and its inverse on the
 * odd ones; `out` may be `in`. */
QCU_PRIVATE void qcu_mix_flavours(const qcu_doublet_schur *k, qcu_mode mode, const qcu_field *out,
                                  const qcu_field *in) {
    qcu_context *context = out->context;
    qcu_flavour_arguments a = {qcu_columns_of(out), qcu_columns_of(in),
                               k->matrices[qcu_first_parity(out->sites)]};
    a.matrix.mu = qcu_number_of(mode == QCU_ADJOINT ? -a.matrix.mu.in_f64 : a.matrix.mu.in_f64);
    qcu_launch_each(context, QCU_PICK_LANES(mix_flavours, context->colours, out->storage), &a,
                    context->geometry.sites / qcu_lanes_of(out->storage), 1);
    qcu_count_dslash(context, out->storage, 2, 0, 2,
                     (a.matrix.blocks != NULL) + (a.matrix.mixing_blocks != NULL));
}

/* What the Schur complement eliminates: odd = -(A + F)^-1 M_oe even. */
QCU_PRIVATE void qcu_eliminated_flavours(const qcu_doublet_schur *k, qcu_mode mode,
                                         const qcu_field *odd, const qcu_field *even) {
    qcu_hop_masked(&k->hop, mode, QCU_AS_IT_IS, odd, even, NULL, qcu_all_columns());
    qcu_mix_flavours(k, mode, odd, odd);
}

/* Leaves what it eliminates in `odd`. `shifted` is qcu_run_last_dslash's. */
QCU_PRIVATE void qcu_apply_doublet_once(const qcu_doublet_schur *k, qcu_mode mode,
                                        const qcu_field *out, const qcu_field *in,
                                        const qcu_field *odd, const qcu_field *shifted) {
    const qcu_fused plain = QCU_ZEROED;
    qcu_eliminated_flavours(k, mode, odd, in);
    qcu_mix_flavours(k, mode, out, in);
    qcu_dslash last = qcu_hop_dslash(&k->hop, mode, out, -k->hop.dirac->couplings.hop, odd, out,
                                     QCU_EPILOGUE_SUM, NULL);
    qcu_run_last_dslash(&k->hop, &last, shifted, &plain);
}

QCU_PRIVATE void qcu_apply_doublet(const qcu_linear_operator *op, qcu_mode mode,
                                   const qcu_field *out, const qcu_field *in,
                                   const qcu_fused *fused) {
    const qcu_doublet_schur *k = (const qcu_doublet_schur *)op->self;
    const qcu_field to = qcu_flavours_as_columns(out), from = qcu_flavours_as_columns(in);
    const bool normal = mode == QCU_NORMAL;
    (void)fused;
    if (normal)
        qcu_apply_doublet_once(k, QCU_PLAIN, &k->middle, &from, &k->between, NULL);
    qcu_apply_doublet_once(k, normal ? QCU_ADJOINT : mode, &to, normal ? &k->middle : &from,
                           &k->between, normal && k->hop.shift != 0 ? &from : NULL);
}

/* As qcu_prepare_wilson, for all modes. */
QCU_PRIVATE bool qcu_prepare_doublet(qcu_doublet_schur *k, qcu_scope *scope, qcu_doublet *d,
                                     const qcu_field *like, qcu_link_choice links) {
    qcu_context *context = like->context;
    const qcu_field odd = qcu_pattern(context, like->storage, QCU_ODD_SITES, 2, 1),
                    even = qcu_pattern(context, like->storage, QCU_EVEN_SITES, 2, 1);
    k->op = qcu_operator_of(qcu_apply_doublet, k, like, QCU_HAS_ADJOINT | QCU_RECORDABLE);
    k->between = qcu_take_like(scope, &odd);
    k->middle = qcu_take_like(scope, &even);
    return qcu_all_ok(context, qcu_check_doublet_quark(context, d->dirac)) &&
           qcu_prepare_wilson(&k->hop, scope, d->dirac, QCU_HOP, QCU_PLAIN, &even, links) &&
           qcu_get_flavour_matrices(d, like->storage, k->matrices);
}

#endif
