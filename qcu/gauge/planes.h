/* A colour matrix L_mu,nu(x) for each site and each of the six planes, which the clover derivative
 * inserts into its leaves. It reads them at neighbouring sites, so they have ghosts. */
#ifndef QCU_GAUGE_PLANES_H
#define QCU_GAUGE_PLANES_H

#include "../field/move.h"
#include "algebra.h"

struct qcu_planes {
    qcu_field field; /* on both parities, ... */
    qcu_sites sites; /* ... and zero but on these */
};

#define QCU_ONLY_FLOATS
#define QCU_COLOUR_TEMPLATE "../gauge/planes.inc.h"
#include "../core/each_storage.h"

QCU_PRIVATE qcu_field qcu_planes_pattern(qcu_context *context, qcu_storage storage) {
    return qcu_link_pattern(context, qcu_shape_of(qcu_matrix_reals(context), QCU_PLANES), storage,
                            QCU_WITH_GHOSTS);
}

/* Work space in f64. */
QCU_PRIVATE qcu_planes qcu_take_planes(qcu_scope *scope, qcu_sites sites) {
    const qcu_field like = qcu_planes_pattern(scope->context, QCU_F64);
    const qcu_planes planes = {qcu_take_like(scope, &like), sites};
    return planes;
}

QCU_PRIVATE bool qcu_import_planes(qcu_context *context, const qcu_planes *planes,
                                   const void *array, const qcu_layout *layout) {
    qcu_scope scope = qcu_scope_open(context);
    qcu_move move = qcu_move_of(&planes->field, QCU_IMPORT);
    move.over.field.first_parity = qcu_first_parity(planes->sites);
    move.over.field.parities = qcu_parities_of(planes->sites);
    const bool ok = qcu_run_move(
        &scope, &move,
        QCU_KERNEL_CALL(QCU_PICK_FLOAT(import_planes, context->colours, planes->field.storage),
                        &move),
        &array, layout,
        qcu_complex_array(planes->sites, QCU_PLANES, context->colours, context->colours,
                          QCU_OF_PLANES));
    if (ok)
        qcu_exchange_parts(&planes->field);
    qcu_scope_close(&scope);
    return ok;
}

QCU_API qcu_status qcu_planes_create(qcu_context *context, qcu_storage storage, qcu_sites sites,
                                     qcu_planes **planes) {
    if (planes)
        *planes = NULL;
    if (!qcu_enter(context, __func__))
        return qcu_leave(context);
    const qcu_field like = qcu_planes_pattern(context, qcu_or_f64(storage));
    void *created = qcu_handle_create(context,
                                      QCU_REQUIRE_SET(context, planes) &&
                                          qcu_check_float_storage(context, storage) &&
                                          qcu_check_sites(context, sites),
                                      sizeof(qcu_planes), &like);
    if (created) {
        *planes = (qcu_planes *)created;
        (*planes)->sites = sites;
    }
    return qcu_leave(context);
}

QCU_API void qcu_planes_destroy(qcu_planes *planes) { qcu_handle_release((qcu_field *)planes); }

QCU_API qcu_status qcu_planes_import(qcu_context *context, qcu_planes *planes, const void *array,
                                     const qcu_layout *layout) {
    if (QCU_BEGIN(context, QCU_REQUIRE_OWN(context, (const qcu_field *)planes, "planes")))
        qcu_import_planes(context, planes, array, layout);
    return qcu_leave(context);
}

#endif
