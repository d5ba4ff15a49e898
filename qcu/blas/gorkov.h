/* Copies between four-spin fields and the halves of Gor'kov fields. */
#ifndef QCU_BLAS_GORKOV_H
#define QCU_BLAS_GORKOV_H

#include "run.h"

QCU_PRIVATE bool qcu_check_half(qcu_context *context, const qcu_spinor *gorkov, int half,
                                const qcu_spinor *spinor) {
    if (!qcu_check_spinor(context, gorkov, "gorkov") ||
        !qcu_check_spinor(context, spinor, "spinor"))
        return false;
    const qcu_spinor one_half =
        qcu_pattern(context, gorkov->storage, gorkov->sites, gorkov->columns, 1);
    return QCU_MATCH(context, gorkov->shape.copies == 2, "gorkov is a four-spin field") &&
           QCU_REQUIRE(context, half == 0 || half == 1,
                       "half is %d, but must be 0 (upper) or 1 (lower)", half) &&
           QCU_REQUIRE_SAME(context, half) &&
           qcu_check_alike(context, &one_half, "a half of gorkov", spinor, "spinor");
}

QCU_API qcu_status qcu_gorkov_get_half(qcu_context *context, const qcu_spinor *gorkov, int half,
                                       qcu_spinor *spinor) {
    if (QCU_BEGIN(context, qcu_check_half(context, gorkov, half, spinor)))
        QCU_FOR_PARITIES (parity, gorkov->sites) {
            const qcu_spinor part = qcu_part_view(gorkov, parity, half),
                             whole = qcu_parity_view(spinor, parity);
            qcu_convert(&part, &whole);
        }
    return qcu_leave(context);
}

QCU_API qcu_status qcu_gorkov_set_half(qcu_context *context, qcu_spinor *gorkov, int half,
                                       const qcu_spinor *spinor) {
    if (QCU_BEGIN(context, qcu_check_half(context, gorkov, half, spinor)))
        QCU_FOR_PARITIES (parity, gorkov->sites) {
            const qcu_spinor part = qcu_part_view(gorkov, parity, half),
                             whole = qcu_parity_view(spinor, parity);
            qcu_convert(&whole, &part);
        }
    return qcu_leave(context);
}

#endif
