/* Fields of a colour matrix per plane: [plane][parity][local and ghost sites]. */
#ifndef QCU_GAUGE_PLANES_H
#define QCU_GAUGE_PLANES_H

#include "../field/gauge.h"
#include "../field/staging.h"
#include "algebra.h"

struct qcu_planes {
    qcu_context *context;
    uint64_t serial;
    qcu_storage storage;
    qcu_sites sites; /* that count */
    qcu_links parts;
    qcu_allocation memory;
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

/* Work space with any content, in a zeroed struct. Not collective. */
QCU_PRIVATE bool qcu_take_planes(qcu_context *context, qcu_planes *planes, qcu_storage storage,
                                 qcu_sites sites) {
    planes->context = context;
    planes->storage = storage;
    planes->sites = sites;
    planes->parts.reals = qcu_matrix_reals(context);
    planes->parts.part_bytes =
        (size_t)context->geometry.all_sites * qcu_link_bytes(storage, planes->parts.reals);
    const bool ok =
        qcu_pool_take(&context->pool, &planes->memory, planes->parts.part_bytes * 2 * QCU_PLANES);
    planes->parts.data = planes->memory.data;
    return ok;
}

/* Collective: ends every change of the local matrices. */
QCU_PRIVATE void qcu_planes_changed(const qcu_planes *planes) {
    for (int plane = 0; plane < QCU_PLANES; ++plane)
        QCU_FOR_PARITIES (parity, planes->sites)
            qcu_exchange_matrices(planes->context, planes->storage,
                                  qcu_links_part(&planes->parts, plane, parity), parity);
}

/* Collective. */
QCU_PRIVATE bool qcu_import_planes(qcu_context *context, const qcu_planes *planes,
                                   const void *array, const qcu_layout *layout) {
    qcu_staging staging = QCU_ZEROED;
    const bool ok = qcu_all_ok(context, QCU_REQUIRE_OWN(context, planes, "planes") &&
                                            qcu_stage(context, &staging, &array, layout,
                                                      QCU_PLANE_MATRICES, planes->sites));
    if (ok) {
        const qcu_batch batch = {QCU_PLANES, false, NULL, QCU_UNPAIRED};
        QCU_FOR_PARITIES (parity, planes->sites) {
            const qcu_planes_arguments arguments = {context->geometry, staging.view, planes->parts,
                                                    parity};
            qcu_launch_batch(&context->device,
                             QCU_PICK_FLOAT(import_planes, context->colours, planes->storage),
                             &arguments, context->geometry.sites, batch);
        }
        qcu_planes_changed(planes);
    }
    qcu_unstage(context, &staging, true);
    return ok;
}

QCU_API qcu_status qcu_planes_create(qcu_context *context, qcu_storage storage, qcu_sites sites,
                                     qcu_planes **planes) {
    if (planes)
        *planes = NULL;
    if (!qcu_enter(context, __func__))
        return qcu_leave(context);
    qcu_planes *created = (qcu_planes *)qcu_host_allocate(&context->comm.error, 1, sizeof *created);
    if (qcu_all_ok(context, created && QCU_REQUIRE_SET(context, planes) &&
                                qcu_check_float_storage(context, storage) &&
                                qcu_check_sites(context, sites) &&
                                qcu_take_planes(context, created, qcu_or_f64(storage), sites))) {
        created->serial = qcu_next_serial(context);
        qcu_device_clear(&context->device, created->memory.data, created->memory.bytes);
        qcu_context_retain(context);
        *planes = created;
    } else if (created) {
        qcu_pool_free(&context->pool, &created->memory);
        qcu_host_free(created);
    }
    return qcu_leave(context);
}

QCU_API void qcu_planes_destroy(qcu_planes *planes) {
    if (!planes)
        return;
    qcu_pool_free(&planes->context->pool, &planes->memory);
    qcu_context_destroy(planes->context);
    qcu_host_free(planes);
}

QCU_API qcu_status qcu_planes_import(qcu_context *context, qcu_planes *planes, const void *array,
                                     const qcu_layout *layout) {
    if (qcu_enter(context, __func__))
        qcu_import_planes(context, planes, array, layout);
    return qcu_leave(context);
}

#endif
