/* The clover term to and from a caller's array. */
#ifndef QCU_DIRAC_CLOVER_TRANSFER_H
#define QCU_DIRAC_CLOVER_TRANSFER_H

#include "../field/spinor_transfer.h"
#include "clover.h"

#define QCU_ONLY_FLOATS
#define QCU_COLOUR_TEMPLATE "../dirac/clover_view.inc.h"
#include "../core/each_storage.h"
#define QCU_ONLY_F64
#define QCU_COLOUR_TEMPLATE "../dirac/clover_transfer.inc.h"
#include "../core/each_storage.h"

/* Collective. On import it also checks the array. */
QCU_PRIVATE bool qcu_transfer_clover(qcu_context *context, const qcu_staging *staging,
                                     const qcu_allocation *term) {
    double sums[4];
    for (int parity = 0; parity < 2; ++parity) {
        const qcu_transfer_arguments arguments = {context->geometry,
                                                  staging->view,
                                                  qcu_clover_part(context, term, QCU_F64, parity),
                                                  parity,
                                                  0,
                                                  staging->exporting,
                                                  false};
        qcu_launch_sums(&context->device, QCU_PICK_F64(transfer_clover, context->colours),
                        &arguments, context->geometry.sites, QCU_HEAVY_ITEMS, 2);
    }
    qcu_collect_sums(context, sums, 4);
    return qcu_check_finite(context, sums, 4, "the clover term") &&
           QCU_REQUIRE(context, sums[1] + sums[3] == 0,
                       "array holds %.0f blocks that are not Hermitian; check layout.clover_format",
                       sums[1] + sums[3]);
}

QCU_API qcu_status qcu_dirac_import_clover(qcu_context *context, qcu_dirac *dirac,
                                           const void *array, const qcu_layout *layout) {
    if (!qcu_enter(context, __func__) ||
        !qcu_agree(context, QCU_REQUIRE_OWN(context, dirac, "dirac")) ||
        !qcu_same_choice(context, !array, "whether array is NULL"))
        return qcu_leave(context);
    qcu_staging staging = QCU_ZEROED;
    qcu_derived fresh = QCU_ZEROED;
    if (!array || (qcu_agree(context, qcu_stage(context, &staging, &array, layout,
                                                QCU_CLOVER_BLOCKS, QCU_ALL_SITES) &&
                                          qcu_pool_take(&context->pool, &fresh.memory,
                                                        2 * qcu_clover_bytes(context, QCU_F64))) &&
                   qcu_transfer_clover(context, &staging, &fresh.memory))) {
        const qcu_derived old = dirac->term[QCU_F64];
        qcu_outdate_clover(dirac);
        dirac->supplied = array != NULL;
        fresh.epoch = array ? dirac->term_epoch : 0;
        dirac->term[QCU_F64] = fresh;
        fresh = old;
    }
    qcu_pool_free(&context->pool, &fresh.memory);
    qcu_unstage(context, &staging, false);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_dirac_export_clover(qcu_context *context, qcu_dirac *dirac, void *array,
                                           const qcu_layout *layout) {
    if (!qcu_enter(context, __func__))
        return qcu_leave(context);
    const void *const target = array;
    qcu_staging staging = QCU_ZEROED;
    staging.exporting = true;
    if (qcu_agree(context, QCU_REQUIRE_OWN(context, dirac, "dirac") && qcu_follow_gauge(dirac) &&
                               qcu_stage(context, &staging, &target, layout, QCU_CLOVER_BLOCKS,
                                         QCU_ALL_SITES)) &&
        qcu_renew_term(dirac))
        qcu_transfer_clover(context, &staging, &dirac->term[QCU_F64].memory);
    qcu_unstage(context, &staging, false);
    return qcu_leave(context);
}

#endif
