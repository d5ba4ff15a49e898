/* Spinors to and from a caller's arrays, and their norms by slice. */
#ifndef QCU_FIELD_SPINOR_TRANSFER_H
#define QCU_FIELD_SPINOR_TRANSFER_H

#include "field.h"
#include "staging.h"

typedef struct qcu_transfer_arguments {
    qcu_geometry geometry;
    qcu_view view;
    void *field;
    int parity;
    bool exporting;
} qcu_transfer_arguments;

typedef struct qcu_slice_arguments {
    qcu_geometry geometry;
    qcu_box slice;
    qcu_columns field[2]; /* by parity, or empty */
    int columns, halves;
} qcu_slice_arguments;

#define QCU_COLOUR_TEMPLATE "../field/spinor_transfer.inc.h"
#include "../core/each_storage.h"

QCU_PRIVATE void qcu_transfer_spinor(qcu_context *context, const qcu_spinor *spinor,
                                     const void *array, const qcu_layout *layout, bool exporting) {
    qcu_staging staging = QCU_ZEROED;
    staging.exporting = exporting;
    if (qcu_all_ok(context, qcu_check_one_column(context, spinor, "spinor") &&
                                qcu_stage(context, &staging, &array, layout,
                                          qcu_spinor_content(spinor->shape.copies), spinor->sites)))
        QCU_FOR_PARITIES (parity, spinor->sites)
            for (int half = 0; half < spinor->shape.copies; ++half) {
                qcu_transfer_arguments arguments = {context->geometry, staging.view,
                                                    qcu_half_view(spinor, parity, half).data,
                                                    parity, exporting};
                arguments.view.base += 4 * staging.view.row_stride * half;
                qcu_launch(&context->device,
                           QCU_PICK(transfer_spinor, context->colours, spinor->storage), &arguments,
                           context->geometry.sites, QCU_LIGHT_ITEMS);
            }
    qcu_unstage(context, &staging, true);
}

QCU_API qcu_status qcu_spinor_import(qcu_context *context, qcu_spinor *spinor, const void *array,
                                     const qcu_layout *layout) {
    if (qcu_enter(context, __func__))
        qcu_transfer_spinor(context, spinor, array, layout, false);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_spinor_export(qcu_context *context, const qcu_spinor *spinor, void *array,
                                     const qcu_layout *layout) {
    if (qcu_enter(context, __func__))
        qcu_transfer_spinor(context, spinor, array, layout, true);
    return qcu_leave(context);
}

QCU_PRIVATE bool qcu_check_axis(qcu_context *context, int axis) {
    return QCU_REQUIRE(context, axis >= 0 && axis < 4, "axis is %d, but must be 0 (x) to 3 (t)",
                       axis) &&
           QCU_REQUIRE_SAME(context, axis);
}

QCU_PRIVATE void qcu_sum_slices(qcu_context *context, const qcu_spinor *spinor, int axis,
                                double *norms) {
    const qcu_geometry *g = &context->geometry;
    qcu_slice_arguments arguments = {*g,
                                     qcu_slice_box(g, axis, 0),
                                     {{NULL, 0}, {NULL, 0}},
                                     spinor->columns,
                                     spinor->shape.copies};
    QCU_FOR_PARITIES (parity, spinor->sites) {
        const qcu_spinor part = qcu_parity_view(spinor, parity);
        arguments.field[parity] = qcu_columns_of(&part);
    }
    memset(norms, 0, sizeof(double) * (size_t)g->global[axis]);
    for (int at = 0; at < g->extent[axis]; ++at) {
        arguments.slice = qcu_slice_box(g, axis, at);
        qcu_launch_sums(&context->device, QCU_PICK(slice_norm, context->colours, spinor->storage),
                        &arguments, qcu_face_sites(g, axis), QCU_LIGHT_ITEMS, 1);
        const int pending = context->device.pending;
        if (pending == QCU_MAX_PENDING_SUMS || at == g->extent[axis] - 1)
            qcu_collect_local_sums(context, norms + g->origin[axis] + at + 1 - pending, pending);
    }
    qcu_comm_sum(&context->comm, norms, g->global[axis]);
}

QCU_API qcu_status qcu_spinor_slice_norms(qcu_context *context, const qcu_spinor *spinor, int axis,
                                          double *norms) {
    if (qcu_enter(context, __func__) &&
        qcu_all_ok(context, QCU_REQUIRE_OWN(context, spinor, "spinor") &&
                                qcu_check_axis(context, axis) && QCU_REQUIRE_SET(context, norms))) {
        qcu_sum_slices(context, spinor, axis, norms);
        qcu_check_finite(context, norms, context->geometry.global[axis], "spinor");
    }
    return qcu_leave(context);
}

#endif
