/* The one way by which a caller's arrays come within reach of kernels. A host array crosses to the
 * GPU as it is, and is reordered there.
 *
 *     qcu_scope scope = qcu_scope_open(context);
 *     qcu_staging staging = qcu_staging_of(&scope, QCU_EXPORT);
 *     if (qcu_all_ok(context, qcu_stage_arrays(&staging, &array, layout, shape)))
 *         launch kernels on staging.view;
 *     qcu_staging_end(&staging);
 *     qcu_scope_close(&scope); */
#ifndef QCU_FIELD_STAGING_H
#define QCU_FIELD_STAGING_H

#include "maps.h"
#include "scope.h"

/* Seen from the field. An export that adds to the array reads it too. */
typedef enum qcu_flow { QCU_IMPORT, QCU_EXPORT, QCU_EXPORT_ADDING } qcu_flow;

/* Disjoint stretches of host memory and their copies. Arrays that interleave share a stretch. */
typedef struct qcu_staging {
    qcu_view view;
    qcu_scope *scope;
    qcu_flow flow;
    int stretches;
    char *start[4], *copy[4];
    size_t bytes[4];
} qcu_staging;

QCU_PRIVATE qcu_staging qcu_staging_of(qcu_scope *scope, qcu_flow flow) {
    qcu_staging staging = QCU_ZEROED;
    staging.scope = scope;
    staging.flow = flow;
    return staging;
}

/* Replaces each of the `count` host addresses by that of its copy on the device. */
QCU_PRIVATE bool qcu_copy_stretches(qcu_staging *staging, char *arrays[4], int count) {
    const size_t bytes = qcu_view_bytes(&staging->view);
    int stretch_of[4] = {-1, -1, -1, -1};
    for (int placed = 0; placed < count; ++placed) {
        int lowest = -1, last = staging->stretches - 1;
        for (int i = 0; i < count; ++i)
            if (stretch_of[i] < 0 &&
                (lowest < 0 || (uintptr_t)arrays[i] < (uintptr_t)arrays[lowest]))
                lowest = i;
        if (last < 0 ||
            !qcu_overlap(staging->start[last], staging->bytes[last], arrays[lowest], bytes))
            staging->start[last = staging->stretches++] = arrays[lowest];
        staging->bytes[last] = (size_t)(arrays[lowest] - staging->start[last]) + bytes;
        stretch_of[lowest] = last;
    }
    for (int s = 0; s < staging->stretches; ++s) {
        staging->copy[s] = (char *)qcu_take_bytes(staging->scope, staging->bytes[s]);
        if (!staging->copy[s])
            return false;
        if (staging->flow != QCU_EXPORT || !staging->view.dense)
            qcu_device_copy(&staging->scope->context->device, staging->copy[s], staging->start[s],
                            staging->bytes[s]);
    }
    for (int i = 0; i < count; ++i)
        arrays[i] = staging->copy[stretch_of[i]] + (arrays[i] - staging->start[stretch_of[i]]);
    return true;
}

/* Makes staging->view. `arrays` has an address for each value of the shape's split index, or one.
 * A NULL layout is the zeroed one. Local to a rank. */
QCU_PRIVATE bool qcu_stage_arrays(qcu_staging *staging, const void *const *arrays,
                                  const qcu_layout *layout, qcu_array_shape shape) {
    static const qcu_layout plain = QCU_ZEROED;
    qcu_context *context = staging->scope->context;
    const int count = shape.split == QCU_ONE_ARRAY ? 1 : (int)shape.extent[shape.split];
    qcu_view *view = &staging->view;
    char *reachable[4] = {NULL, NULL, NULL, NULL};
    layout = layout ? layout : &plain;
    if (!QCU_REQUIRE_SET(context, arrays) ||
        !qcu_resolve_view(context, layout, shape, view, "layout"))
        return false;
    for (int i = 0; i < count; ++i) {
        reachable[i] = (char *)arrays[i];
        if (!qcu_check_array(context, arrays[i], view->single ? 4 : 8, layout->memory, "array"))
            return false;
    }
    if (QCU_SEPARATE_MEMORY && layout->memory == QCU_HOST_MEMORY) {
        if (!qcu_copy_stretches(staging, reachable, count))
            return false;
        if (view->table)
            view->table = (const int *)qcu_take_upload(
                staging->scope, view->table, 2 * sizeof(int) * (size_t)context->geometry.sites);
    }
    for (int i = count - 1; i >= 0; --i) {
        const int64_t offset = (int64_t)((intptr_t)reachable[i] - (intptr_t)reachable[0]);
        qcu_view_at(view, reachable[i]);
        if (shape.split == QCU_DIRECTION_INDEX)
            view->direction_offset[view->axes[i]] = offset;
        else if (i == 1)
            *(shape.split == QCU_COLOUR_INDEX ? &view->colour_stride : &view->imaginary_stride) =
                offset;
    }
    return qcu_healthy(context);
}

/* Completes an export unless the call has failed. The caller may then touch its arrays again. */
QCU_PRIVATE void qcu_staging_end(const qcu_staging *staging) {
    for (int s = 0; staging->flow != QCU_IMPORT && s < staging->stretches; ++s)
        qcu_device_copy(&staging->scope->context->device, staging->start[s], staging->copy[s],
                        staging->bytes[s]);
    if (staging->stretches)
        qcu_device_wait(&staging->scope->context->device);
}

#endif
