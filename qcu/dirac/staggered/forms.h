/* M = m + K / 2 and its forms as linear operators. K is anti-Hermitian and changes the parity, so
 *
 *     M^+ M = m^2 - K^2 / 4,
 *
 * and the Schur complements are that over m and over m^2. */
#ifndef QCU_DIRAC_STAGGERED_FORMS_H
#define QCU_DIRAC_STAGGERED_FORMS_H

#include "hop.h"

/* out = (last.of_x + last.of_hop K^2) in + last.of_y last.y, on one parity */
QCU_PRIVATE void qcu_hop_twice(const qcu_prepared_form *w, const qcu_field *out, qcu_hop_terms last,
                               const qcu_fused *fused) {
    const qcu_hop_terms first = {1, last.in, 0, NULL, 0, NULL};
    qcu_field between = qcu_column_view(&w->between, 0, out->columns);
    qcu_fused masked = QCU_ZEROED;
    between.sites = qcu_opposite_sites(out->sites);
    masked.active = fused->active;
    qcu_run_staggered_hop(w, &between, first, &masked);
    last.x = last.in;
    last.in = &between;
    qcu_run_staggered_hop(w, out, last, fused);
}

QCU_PRIVATE void qcu_apply_staggered_schur(const qcu_prepared_form *w, qcu_mode mode,
                                           const qcu_field *out, const qcu_field *in,
                                           const qcu_fused *fused) {
    const double m = w->dirac->params.mass, scale = w->form == QCU_SCHUR_SYMMETRIC ? 1 / m : 1;
    const qcu_field middle = mode == QCU_NORMAL ? qcu_column_view(&w->middle, 0, in->columns) : *in;
    qcu_hop_terms terms = {-scale / (4 * m), in, scale * m, NULL, 0, in};
    if (mode == QCU_NORMAL) {
        qcu_apply_masked(&w->op, QCU_PLAIN, &middle, in, fused->active);
        terms.in = &middle;
        terms.of_y = w->shift;
    }
    qcu_hop_twice(w, out, terms, fused);
}

QCU_PRIVATE void qcu_apply_staggered(const qcu_linear_operator *op, qcu_mode mode,
                                     const qcu_field *out, const qcu_field *in,
                                     const qcu_fused *fused) {
    const qcu_prepared_form *w = (const qcu_prepared_form *)op->self;
    const double m = w->dirac->params.mass, mass = w->form == QCU_HOP ? 0 : m,
                 hop = w->form == QCU_HOP ? 1 : 0.5;
    if (qcu_is_schur(w->form))
        qcu_apply_staggered_schur(w, mode, out, in, fused);
    else if (w->form >= QCU_DIAGONAL)
        qcu_scale(pow(w->form == QCU_DIAGONAL ? m : 1 / m, mode == QCU_NORMAL ? 2 : 1), in, out);
    else
        QCU_FOR_PARITIES (parity, out->sites) {
            const qcu_field target = qcu_parity_view(out, parity),
                            same = qcu_parity_view(in, parity),
                            other = qcu_parity_view(in, 1 - parity);
            const qcu_hop_terms once = {mode == QCU_ADJOINT ? -hop : hop,
                                        &other,
                                        mass,
                                        &same,
                                        0,
                                        NULL},
                                twice = {-hop * hop, &same, mass * mass + w->shift, NULL, 0, NULL};
            if (mode == QCU_NORMAL)
                qcu_hop_twice(w, &target, twice, fused);
            else
                qcu_run_staggered_hop(w, &target, once, fused);
        }
}

QCU_PRIVATE void qcu_staggered_diagonal(const qcu_linear_operator *schur, qcu_mode mode,
                                        qcu_block block, const qcu_field *out,
                                        const qcu_field *in) {
    const double m = ((const qcu_prepared_form *)schur->self)->dirac->params.mass;
    (void)mode;
    qcu_scale(block == QCU_INVERSE_BLOCK ? 1 / m : m, in, out);
}

QCU_PRIVATE void qcu_staggered_block(const qcu_linear_operator *schur, qcu_mode mode,
                                     qcu_hop_end end, const qcu_field *out, const qcu_field *in,
                                     const qcu_field *x) {
    const qcu_prepared_form *w = (const qcu_prepared_form *)schur->self;
    const double scale = end == QCU_THEN_INVERSE ? 1 / w->dirac->params.mass : 1;
    const qcu_hop_terms terms = {scale * (mode == QCU_ADJOINT ? 0.5 : -0.5), in, scale, x, 0, NULL};
    const qcu_fused plain = QCU_ZEROED;
    qcu_run_staggered_hop(w, out, terms, &plain);
}

/* The records in f64 are the links to rounding, so there is no choice of them. */
QCU_PRIVATE bool qcu_prepare_staggered(qcu_prepared_form *w, qcu_scope *scope, qcu_mode mode,
                                       qcu_link_choice choice) {
    static const qcu_blocks blocks = {qcu_staggered_diagonal, qcu_staggered_block};
    const qcu_geometry *g = &qcu_staggered_links_of(w->dirac)->geometry;
    const bool schur = qcu_is_schur(w->form);
    qcu_field half = qcu_parity_view(&w->op.like, 0), ghosts = half;
    (void)choice;
    ghosts.part_sites[0] = g->all_sites - g->sites;
    w->op.apply = qcu_apply_staggered;
    w->op.moves = QCU_PICK_LANES(move_colour_vectors, scope->context->colours, half.storage);
    w->op.blocks = schur ? &blocks : NULL;
    w->op.traits =
        qcu_traits_of(w->form, w->op.like.sites == QCU_ALL_SITES) | (schur ? QCU_HERMITIAN : 0);
    if (schur || mode == QCU_NORMAL)
        w->between = qcu_take_like(scope, &half);
    if (schur && mode == QCU_NORMAL)
        w->middle = qcu_take_like(scope, &w->op.like);
    if (g->split)
        w->spare = qcu_take_like(scope, &ghosts);
    const qcu_padded_field operand = qcu_padded_operand(w, &half);
    if (qcu_all_ok(scope->context, true) && qcu_reserve_ghosts(scope->context, g, &operand))
        w->hopping.links = qcu_records_in(w->dirac, half.storage);
    return w->hopping.links != NULL;
}

#endif
