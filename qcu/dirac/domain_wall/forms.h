/* The forms of M as passes of slices.h. With B = b + c T and A = (4 - m5) B + 1 - T,
 *
 *     M = A - H B / 2,    M^ = A - H C H B / 4,    C = B A^-1.
 *
 * A matrix that follows a hop is part of its kernel. Only the first B of a form may need a pass of
 * its own, and the adjoints, which begin with a hop, need none. Solvers mostly take the scaled
 * complement
 *
 *     M^ B^-1 = C^-1 - H C H / 4,
 *
 * which needs no such pass either, and takes fewer iterations. */
#ifndef QCU_DIRAC_DOMAIN_WALL_FORMS_H
#define QCU_DIRAC_DOMAIN_WALL_FORMS_H

#include "slices.h"

/* What an operator keeps. */
typedef struct qcu_domain_wall {
    qcu_domain_wall_params params; /* with the defaults filled in */
    double diagonal;               /* of W */
    qcu_slice_matrix a, b, c, inverse;
    qcu_slice_matrix scaling; /* (b + c) B^-1, whose inverse enlarges nothing */
} qcu_domain_wall;

QCU_PRIVATE void qcu_forget_domain_wall(qcu_context *context, void *attachment) {
    (void)context, (void)attachment;
}

QCU_PRIVATE const qcu_domain_wall *qcu_domain_wall_of(const qcu_dirac *dirac) {
    return (const qcu_domain_wall *)qcu_attached(dirac, qcu_forget_domain_wall);
}

QCU_PRIVATE qcu_slice_matrix qcu_plain_slices(double number) {
    const qcu_slice_matrix m = {number, 0, 0};
    return m;
}

QCU_PRIVATE qcu_slice_matrix qcu_times_slices(double factor, qcu_slice_matrix m) {
    m.own *= factor;
    m.next *= factor;
    return m;
}

/* One parity of one column, as a column for each slice. */
QCU_PRIVATE qcu_field qcu_slices_of(const qcu_field *field, int column, int parity) {
    const qcu_field one = qcu_column_view(field, column, 1);
    qcu_field view = qcu_part_view(&one, parity, 0);
    view.columns = field->shape.copies;
    view.column_bytes = qcu_field_bytes(&view);
    return view;
}

/* The passes on one column. Its fields are slices as columns from here on. */
typedef struct qcu_wall_column {
    const qcu_prepared_form *w;
    const qcu_domain_wall *d;
    qcu_mode mode;
    qcu_fused masked, fused; /* for all passes, and for the last */
    const qcu_field *shifted;
} qcu_wall_column;

QCU_PRIVATE qcu_wall_column qcu_wall_column_of(const qcu_prepared_form *w, qcu_mode mode) {
    qcu_wall_column c = QCU_ZEROED;
    c.w = w;
    c.d = qcu_domain_wall_of(w->dirac);
    c.mode = mode;
    return c;
}

/* out = m in, which may be the same field */
QCU_PRIVATE void qcu_mix_slices(const qcu_wall_column *c, const qcu_field *out, qcu_slice_matrix m,
                                const qcu_field *in) {
    const qcu_slice_matrix none = QCU_ZEROED;
    const qcu_slices_pass pass = {c->mode, out, none, NULL, m, in, NULL, 0};
    qcu_run_slices(c->w, c->d->params.mass, pass, &c->masked);
}

/* out = m H in */
QCU_PRIVATE void qcu_hop_slices(const qcu_wall_column *c, const qcu_field *out, qcu_slice_matrix m,
                                const qcu_field *in) {
    const qcu_slices_pass pass = {c->mode, out, m, in, {0, 0, 0}, NULL, NULL, 0};
    qcu_run_slices(c->w, c->d->params.mass, pass, &c->masked);
}

/* out = C H m in. `room` is work space like `in`. */
QCU_PRIVATE void qcu_hop_between_matrices(const qcu_wall_column *c, const qcu_field *out,
                                          qcu_slice_matrix m, const qcu_field *in,
                                          const qcu_field *room) {
    const qcu_slice_matrix normalised = {1, m.next / m.own, m.ratio};
    qcu_slices_pass pass = {c->mode, out, qcu_times_slices(m.own, c->d->c), in, {0, 0, 0}, NULL,
                            NULL,    0};
    if (m.ratio == 0 && qcu_mixes_neighbours(c->w)) {
        pass.in_next = normalised.next;
    } else if (qcu_mixes(m)) {
        qcu_mix_slices(c, room, normalised, in);
        pass.in = room;
    }
    qcu_run_slices(c->w, c->d->params.mass, pass, &c->masked);
}

/* out = m H in + x_matrix x, with the shift and the sums */
QCU_PRIVATE void qcu_end_slices(const qcu_wall_column *c, const qcu_field *out, qcu_slice_matrix m,
                                const qcu_field *in, qcu_slice_matrix x_matrix,
                                const qcu_field *x) {
    const qcu_slices_pass pass = {c->mode, out, m, in, x_matrix, x, c->shifted, 0};
    qcu_run_slices(c->w, c->d->params.mass, pass, &c->fused);
}

/* out = weight H B in + x_matrix x, or the adjoint. */
QCU_PRIVATE void qcu_wall_hop(const qcu_wall_column *c, const qcu_field *out, double weight,
                              const qcu_field *in, qcu_slice_matrix x_matrix, const qcu_field *x) {
    const qcu_slice_matrix b = c->d->b;
    const bool first = c->mode == QCU_PLAIN && b.next != 0;
    const qcu_field room = qcu_slices_of(&c->w->between, 0, qcu_first_parity(in->sites));
    if (first)
        qcu_mix_slices(c, &room, b, in);
    qcu_end_slices(c, out, first ? qcu_plain_slices(weight) : qcu_times_slices(weight, b),
                   first ? &room : in, x_matrix, x);
}

/* The symmetric complement is A^-1 M^. `out` is work space first. */
QCU_PRIVATE void qcu_wall_schur(const qcu_wall_column *c, const qcu_field *out,
                                const qcu_field *in) {
    const qcu_domain_wall *d = c->d;
    const bool plain = c->mode == QCU_PLAIN, symmetric = c->w->form == QCU_SCHUR_SYMMETRIC;
    const qcu_slice_matrix left = symmetric ? d->inverse : qcu_plain_slices(1),
                           first = plain ? d->b : left, last = plain ? left : d->b;
    const qcu_field between = qcu_slices_of(&c->w->between, 0, 1 - qcu_first_parity(in->sites));
    qcu_hop_between_matrices(c, &between, first, in, out);
    qcu_end_slices(c, out, qcu_times_slices(-0.25, last), &between,
                   symmetric ? qcu_plain_slices(1) : d->a, in);
}

QCU_PRIVATE void qcu_wall_scaled_schur(const qcu_wall_column *c, const qcu_field *out,
                                       const qcu_field *in) {
    const qcu_domain_wall *d = c->d;
    const qcu_field between = qcu_slices_of(&c->w->between, 0, 1 - qcu_first_parity(in->sites));
    qcu_slice_matrix diagonal = qcu_times_slices(d->scaling.own, d->a);
    diagonal.ratio = d->scaling.ratio;
    qcu_hop_slices(c, &between, d->c, in);
    qcu_end_slices(c, out, qcu_plain_slices(-0.25 * (d->b.own + d->b.next)), &between, diagonal,
                   in);
}

QCU_PRIVATE qcu_columns qcu_slice_columns(qcu_columns field, int column, const qcu_field *slices) {
    const qcu_columns columns = {qcu_column_data(field, column), slices->column_bytes};
    return columns;
}

/* F or F^+ on one column of `in` and of `out`. `c` has the solver's wishes for that column. */
QCU_PRIVATE void qcu_apply_wall_column(qcu_wall_column c, const qcu_field *out, const qcu_field *in,
                                       const qcu_field *shifted) {
    const qcu_form form = c.w->form;
    QCU_FOR_PARITIES (parity, out->sites) {
        const qcu_field target = qcu_slices_of(out, 0, parity), same = qcu_slices_of(in, 0, parity),
                        other = qcu_slices_of(in, 0, 1 - parity),
                        y = qcu_slices_of(shifted ? shifted : in, 0, parity);
        c.shifted = shifted ? &y : NULL;
        if (c.w->scaled)
            qcu_wall_scaled_schur(&c, &target, &same);
        else if (qcu_is_schur(form))
            qcu_wall_schur(&c, &target, &same);
        else if (form >= QCU_DIAGONAL)
            qcu_mix_slices(&c, &target, form == QCU_DIAGONAL ? c.d->a : c.d->inverse, &same);
        else
            qcu_wall_hop(&c, &target, form == QCU_HOP ? 1 : -0.5, &other, c.d->a,
                         form == QCU_HOP ? NULL : &same);
    }
}

QCU_PRIVATE void qcu_apply_domain_wall(const qcu_linear_operator *op, qcu_mode mode,
                                       const qcu_field *out, const qcu_field *in,
                                       const qcu_fused *fused) {
    const qcu_prepared_form *w = (const qcu_prepared_form *)op->self;
    const qcu_field slices = qcu_slices_of(out, 0, 0);
    const qcu_reduction *sums = &fused->reduction;
    for (int column = 0; column < out->columns; ++column) {
        const qcu_field to = qcu_column_view(out, column, 1), from = qcu_column_view(in, column, 1);
        qcu_wall_column c = qcu_wall_column_of(w, mode == QCU_NORMAL ? QCU_PLAIN : mode);
        c.masked.active = fused->active;
        c.masked.active.states = fused->active.states ? fused->active.states + column : NULL;
        c.fused = c.masked;
        if (mode == QCU_NORMAL) {
            qcu_apply_wall_column(c, &w->middle, &from, NULL);
            c.mode = QCU_ADJOINT;
        }
        const qcu_reduction own = {
            sums->summing, qcu_slice_columns(sums->a, column, &slices),
            qcu_slice_columns(sums->b, column, &slices),
            sums->resident ? sums->resident + (ptrdiff_t)QCU_MAX_KERNEL_SUMS * column : NULL};
        c.fused.reduction = own;
        qcu_apply_wall_column(c, &to, mode == QCU_NORMAL ? &w->middle : &from,
                              mode == QCU_NORMAL && w->shift != 0 ? &from : NULL);
    }
}

QCU_PRIVATE void qcu_mix_columns(const qcu_wall_column *c, const qcu_field *out, qcu_slice_matrix m,
                                 const qcu_field *in) {
    const int parity = qcu_first_parity(out->sites);
    for (int column = 0; column < out->columns; ++column) {
        const qcu_field to = qcu_slices_of(out, column, parity),
                        from = qcu_slices_of(in, column, parity);
        qcu_mix_slices(c, &to, m, &from);
    }
}

QCU_PRIVATE void qcu_wall_diagonal(const qcu_linear_operator *schur, qcu_mode mode, qcu_block block,
                                   const qcu_field *out, const qcu_field *in) {
    const qcu_wall_column c = qcu_wall_column_of((const qcu_prepared_form *)schur->self, mode);
    qcu_mix_columns(&c, out, block == QCU_INVERSE_BLOCK ? c.d->inverse : c.d->a, in);
}

QCU_PRIVATE void qcu_apply_wall_scaling(const qcu_prepared_form *w, qcu_mode mode,
                                        const qcu_field *x) {
    const qcu_wall_column c = qcu_wall_column_of(w, mode);
    qcu_mix_columns(&c, x, c.d->scaling, x);
}

QCU_PRIVATE void qcu_wall_block(const qcu_linear_operator *schur, qcu_mode mode, qcu_hop_end end,
                                const qcu_field *out, const qcu_field *in, const qcu_field *x) {
    const qcu_wall_column c = qcu_wall_column_of((const qcu_prepared_form *)schur->self, mode);
    const int parity = qcu_first_parity(out->sites);
    for (int column = 0; column < out->columns; ++column) {
        const qcu_field to = qcu_slices_of(out, column, parity),
                        from = qcu_slices_of(in, column, 1 - parity),
                        same = qcu_slices_of(x ? x : out, column, parity);
        qcu_wall_hop(&c, &to, 0.5, &from, qcu_plain_slices(1), x ? &same : NULL);
    }
    if (end == QCU_THEN_INVERSE)
        qcu_wall_diagonal(schur, mode, QCU_INVERSE_BLOCK, out, out);
}

/* The kernels take one compressed form of the links, or else the full one. */
QCU_PRIVATE const qcu_links *qcu_wall_links(qcu_gauge *gauge, qcu_storage storage,
                                            qcu_link_choice choice) {
    const int least = QCU_SLICE_LINK_REALS(gauge->context->colours, qcu_storage_bytes(storage));
    const qcu_links *links =
        choice == QCU_EXACT_LINKS ? &gauge->links : qcu_links_in(gauge, storage, least);
    return !links || links->reals == least || links->reals == gauge->links.reals
               ? links
               : qcu_links_in(gauge, storage, gauge->links.reals);
}

QCU_PRIVATE bool qcu_prepare_domain_wall(qcu_prepared_form *w, qcu_scope *scope, qcu_mode mode,
                                         qcu_link_choice choice) {
    static const qcu_blocks blocks = {qcu_wall_diagonal, qcu_wall_block};
    qcu_dirac *dirac = w->dirac;
    qcu_context *context = dirac->context;
    const qcu_storage storage = w->op.like.storage;
    const qcu_field half = qcu_parity_view(&w->op.like, 0);
    qcu_faces faces;
    const qcu_halo_plan plan =
        qcu_plan_faces(&context->geometry, QCU_EVERY_HOP,
                       qcu_site_bytes(storage, 4 * context->colours), half.shape.copies, &faces);
    w->op.apply = qcu_apply_domain_wall;
    w->op.blocks = qcu_is_schur(w->form) ? &blocks : NULL;
    w->op.traits = qcu_traits_of(w->form, w->op.like.sites == QCU_ALL_SITES);
    w->between = qcu_take_field(scope, &half, storage, 1);
    if (mode == QCU_NORMAL)
        w->middle = qcu_take_field(scope, &w->op.like, storage, 1);
    if (w->form == QCU_HOP)
        w->middle.sites = qcu_opposite_sites(w->op.like.sites);
    if (qcu_all_ok(context, qcu_check_periodic_links(dirac->gauge, "domain-wall quarks") &&
                                qcu_follow_gauge(dirac) && qcu_renew_factors(dirac, storage)) &&
        (!context->geometry.split || qcu_halo_reserve(context, &plan)))
        w->hopping.links = qcu_wall_links(dirac->gauge, storage, choice);
    w->hopping.factors = dirac->factors[storage].memory.data;
    w->hopping.phases = qcu_has_phases(&dirac->params);
    return w->hopping.links != NULL;
}

#endif
