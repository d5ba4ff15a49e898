/* The force of domain-wall quarks. Only H depends on the links, so y^+ dM x is Wilson's force for
 * the slices of y and of B x. A Schur complement has it too, once the other parity holds what it
 * has eliminated: C H B x / 2, and C^+ H^+ y / 2. */
#ifndef QCU_DIRAC_DOMAIN_WALL_FORCE_H
#define QCU_DIRAC_DOMAIN_WALL_FORCE_H

#include "../wilson/force.h"
#include "forms.h"

/* From one column of x and y to `vectors`, which are spinors on all sites with a column for each
 * slice. */
QCU_PRIVATE void qcu_fill_slices(const qcu_prepared_form *w, const qcu_field vectors[2],
                                 const qcu_field *const given[2]) {
    for (int which = 0; which < 2; ++which) {
        const qcu_wall_column c = qcu_wall_column_of(w, which ? QCU_ADJOINT : QCU_PLAIN);
        QCU_FOR_PARITIES (parity, given[which]->sites) {
            const qcu_field from = qcu_slices_of(given[which], 0, parity),
                            own = qcu_parity_view(&vectors[which], parity),
                            other = qcu_parity_view(&vectors[which], 1 - parity);
            qcu_mix_slices(&c, &own,
                           !which                           ? c.d->b
                           : w->form == QCU_SCHUR_SYMMETRIC ? c.d->inverse
                                                            : qcu_plain_slices(1),
                           &from);
            if (qcu_is_schur(w->form))
                qcu_hop_slices(&c, &other, qcu_times_slices(0.5, c.d->c), &own);
        }
    }
}

/* Collective. */
QCU_PRIVATE bool qcu_add_domain_wall_force(qcu_force_sum *sum, const qcu_quark_action *action) {
    qcu_dirac *dirac = action->dirac;
    const qcu_field like =
        qcu_pattern(dirac->context, QCU_F64, QCU_ALL_SITES, dirac->shape.copies, 1);
    qcu_scope scope = qcu_scope_open(dirac->context);
    const qcu_field vectors[2] = {qcu_take_like(&scope, &like), qcu_take_like(&scope, &like)},
                    x = qcu_take_field(&scope, action->x, QCU_F64, 1),
                    y = qcu_take_like(&scope, &x);
    const qcu_field *const given[2] = {&x, &y};
    const qcu_quark_action slices = {dirac,          QCU_FULL, &vectors[1],   &vectors[0],
                                     action->weight, 0,        QCU_ALL_SITES, NULL};
    qcu_prepared_form w;
    bool ok = qcu_prepare_form(&w, &scope, dirac, action->form, QCU_PLAIN, &x, QCU_EXACT_LINKS);
    for (int column = 0; ok && column < action->x->columns; ++column) {
        const qcu_field own_x = qcu_column_view(action->x, column, 1),
                        own_y = qcu_column_view(action->y ? action->y : action->x, column, 1);
        qcu_convert(&own_x, &x);
        if (action->y)
            qcu_convert(&own_y, &y);
        else
            qcu_apply_operator(&w.op, QCU_PLAIN, &y, &x);
        qcu_fill_slices(&w, vectors, given);
        ok = qcu_add_wilson_force(sum, slices);
    }
    qcu_scope_close(&scope);
    return ok;
}

#endif
