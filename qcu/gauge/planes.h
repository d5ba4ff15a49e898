/* A colour matrix L_mu,nu(x) for each site and each of the six planes, which the clover derivative
 * inserts into its leaves. It reads them at neighbouring sites, so they have ghosts. */
#ifndef QCU_GAUGE_PLANES_H
#define QCU_GAUGE_PLANES_H

#include "../field/gauge.h"
#include "../field/staging.h"
#include "algebra.h"

struct qcu_planes {
    qcu_field field; /* has room for both parities, ... */
    qcu_sites sites; /* ... of which these count */
};

typedef struct qcu_planes_arguments {
    qcu_geometry geometry;
    qcu_view view;
    qcu_links field;
    int parity;
} qcu_planes_arguments;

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

/* Collective: ends every change of the local matrices. */
QCU_PRIVATE void qcu_planes_changed(const qcu_planes *planes) {
    for (int plane = 0; plane < QCU_PLANES; ++plane)
        QCU_FOR_PARITIES (parity, planes->sites)
            qcu_exchange_matrices(planes->field.context, planes->field.storage,
                                  qcu_part_view(&planes->field, parity, plane).data, parity);
}

QCU_PRIVATE bool qcu_import_planes(qcu_context *context, const qcu_planes *planes,
                                   const void *array, const qcu_layout *layout) {
    qcu_scope scope = qcu_scope_open(context);
    qcu_staging staging = qcu_staging_of(&scope, QCU_IMPORT);
    const bool ok = qcu_all_ok(
        context, QCU_REQUIRE_OWN(context, (const qcu_field *)planes, "planes") &&
                     qcu_stage_arrays(&staging, &array, layout,
                                      qcu_complex_array(planes->sites, QCU_PLANES, context->colours,
                                                        context->colours, qcu_direction_map)));
    if (ok) {
        QCU_FOR_PARITIES (parity, planes->sites) {
            const qcu_planes_arguments arguments = {context->geometry, staging.view,
                                                    qcu_links_of(&planes->field), parity};
            qcu_launch_batch(&context->device,
                             QCU_PICK_FLOAT(import_planes, context->colours, planes->field.storage),
                             &arguments, context->geometry.sites, qcu_plain_batch(QCU_PLANES));
        }
        qcu_planes_changed(planes);
    }
    qcu_staging_end(&staging);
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
    if (qcu_enter(context, __func__))
        qcu_import_planes(context, planes, array, layout);
    return qcu_leave(context);
}

#endif
