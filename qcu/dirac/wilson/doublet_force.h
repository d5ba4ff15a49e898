/* The doublet's forces. F does not depend on the links, so they are those of M on both flavours,
 * once the vectors are known on all sites. */
#ifndef QCU_DIRAC_WILSON_DOUBLET_FORCE_H
#define QCU_DIRAC_WILSON_DOUBLET_FORCE_H

#include "doublet.h"
#include "force.h"

/* Collective: `action` as in qcu_add_quark_force, without y, and with K and A + F for F and A. */
QCU_PRIVATE bool qcu_add_doublet_force(qcu_force_sum *sum, qcu_doublet *d,
                                       qcu_quark_action action) {
    qcu_context *context = d->dirac->context;
    const qcu_spinor *doublets = action.x;
    const int count = doublets ? doublets->columns : 0, together = QCU_FORCE_COLUMNS / 2;
    const qcu_field like = qcu_pattern(context, QCU_F64, QCU_ALL_SITES, QCU_FORCE_COLUMNS, 1),
                    one = qcu_pattern(context, QCU_F64, QCU_EVEN_SITES, 1, 2);
    qcu_scope scope = qcu_scope_open(context);
    const qcu_field whole[2] = {qcu_take_like(&scope, &like), qcu_take_like(&scope, &like)};
    qcu_doublet_schur k;
    bool ok = qcu_prepare_doublet(&k, &scope, d, &one, QCU_EXACT_LINKS);
    action.form = QCU_FULL;
    action.log_det *= 2;
    action.odd_inverse = ok ? k.matrices[1].blocks : NULL;
    if (ok && !doublets)
        ok = qcu_add_quark_force(sum, action);
    for (int i = 0; ok && i < count; ++i) {
        const qcu_field column = qcu_column_view(doublets, i, 1),
                        given = qcu_flavours_as_columns(&column);
        qcu_field parts[2][2]; /* of x and y, by parity */
        for (int n = 0; n < 4; ++n) {
            const qcu_field pair = qcu_column_view(&whole[n / 2], 2 * (i % together), 2);
            parts[n / 2][n % 2] = qcu_parity_view(&pair, n % 2);
        }
        qcu_convert(&given, &parts[0][0]);
        qcu_apply_doublet_once(&k, QCU_PLAIN, &parts[1][0], &given, &parts[0][1], NULL);
        qcu_eliminated_flavours(&k, QCU_ADJOINT, &parts[1][1], &parts[1][0]);
        if ((i + 1) % together != 0 && i + 1 < count)
            continue;
        const qcu_field x = qcu_column_view(&whole[0], 0, 2 * (i % together + 1)),
                        y = qcu_column_view(&whole[1], 0, x.columns);
        qcu_quark_action pass = action;
        pass.x = &x;
        pass.y = &y;
        ok = qcu_add_quark_force(sum, pass);
        action.log_det = 0;
    }
    qcu_scope_close(&scope);
    return ok;
}

#endif
