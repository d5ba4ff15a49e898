/* Brings a caller's array where kernels reach it. A host array crosses to the GPU as it is, and
 * is reordered there. */
#ifndef QCU_FIELD_STAGING_H
#define QCU_FIELD_STAGING_H

#include "view.h"

/* Disjoint stretches of host memory and their copies. Arrays that interleave share a stretch. */
typedef struct qcu_staging {
    qcu_view view;
    bool exporting, adding;
    int stretches;
    char *start[4];
    size_t bytes[4];
    qcu_allocation copy[4], table;
} qcu_staging;

/* Replaces each of the `count` host addresses by that of its copy on the device. */
QCU_PRIVATE bool qcu_copy_stretches(qcu_context *context, qcu_staging *staging, char *arrays[4],
                                    int count) {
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
        if (!qcu_pool_take(&context->pool, &staging->copy[s], staging->bytes[s]))
            return false;
        if (!staging->exporting || staging->adding || !staging->view.dense)
            qcu_device_copy(&context->device, staging->copy[s].data, staging->start[s],
                            staging->bytes[s]);
    }
    for (int i = 0; i < count; ++i)
        arrays[i] =
            (char *)staging->copy[stretch_of[i]].data + (arrays[i] - staging->start[stretch_of[i]]);
    return true;
}

/* `arrays` holds four addresses for QCU_LINK_DIRECTIONS, two for QCU_LINK_NUMBERS and
 * QCU_TENSOR_PARTS, otherwise one.
 */
QCU_PRIVATE bool qcu_stage(qcu_context *context, qcu_staging *staging, const void *const *arrays,
                           const qcu_layout *layout, qcu_content content, qcu_sites sites) {
    static const qcu_layout plain = QCU_ZEROED;
    const int count = content == QCU_LINK_DIRECTIONS                               ? 4
                      : content == QCU_LINK_NUMBERS || content == QCU_TENSOR_PARTS ? 2
                                                                                   : 1;
    qcu_view *view = &staging->view;
    char *reachable[4] = {NULL, NULL, NULL, NULL};
    layout = layout ? layout : &plain;
    if (!QCU_REQUIRE_SET(context, arrays) ||
        !qcu_resolve_layout(context, layout, content, sites, view, "layout"))
        return false;
    for (int i = 0; i < count; ++i) {
        reachable[i] = (char *)arrays[i];
        if (!qcu_check_array(context, arrays[i], view->single ? 4 : 8, layout->memory, "array"))
            return false;
    }
    if (QCU_ON_CUDA && layout->memory == QCU_HOST_MEMORY) {
        const size_t table_bytes = 2 * sizeof(int) * (size_t)context->geometry.sites;
        if (!qcu_copy_stretches(context, staging, reachable, count) ||
            (view->table &&
             !qcu_pool_upload(&context->pool, &staging->table, view->table, table_bytes)))
            return false;
        view->table = (const int *)staging->table.data;
    }
    for (int i = count - 1; i >= 0; --i)
        qcu_view_at(view, reachable[i]);
    if (count == 2)
        *(content == QCU_TENSOR_PARTS ? &view->imaginary_stride : &view->colour_stride) =
            (int64_t)((intptr_t)reachable[1] - (intptr_t)reachable[0]);
    for (int mu = 0; count == 4 && mu < 4; ++mu)
        view->direction_offset[mu] =
            (int64_t)((intptr_t)reachable[view->direction_offset[mu]] - (intptr_t)reachable[0]);
    return true;
}

/* Completes an export unless the call has failed. Copies of spinors are worth caching. */
QCU_PRIVATE void qcu_unstage(qcu_context *context, qcu_staging *staging, bool keep_copies) {
    for (int s = 0; staging->exporting && s < staging->stretches; ++s)
        qcu_device_copy(&context->device, staging->start[s], staging->copy[s].data,
                        staging->bytes[s]);
    if (staging->stretches)
        qcu_device_wait(&context->device);
    for (int s = 0; s < staging->stretches; ++s)
        (keep_copies ? qcu_pool_give_back : qcu_pool_park)(&context->pool, &staging->copy[s]);
    qcu_pool_give_back(&context->pool, &staging->table);
}

#endif
