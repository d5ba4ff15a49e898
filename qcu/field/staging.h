/* How a caller's arrays come within reach of kernels. A host array crosses to the GPU as it is, and
 * is reordered there. */
#ifndef QCU_FIELD_STAGING_H
#define QCU_FIELD_STAGING_H

#include "resolve.h"
#include "scope.h"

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

/* The device's copy of `array`, which is one of `count`. */
QCU_PRIVATE const char *qcu_stage_array(qcu_staging *s, const char *array,
                                        const void *const *arrays, int count) {
    const size_t bytes = (size_t)s->view.bytes;
    const char *start = array, *end = array + bytes;
    for (int n = 0; n < count * count; ++n) {
        const char *other = (const char *)arrays[n % count];
        if (qcu_overlap(start, (size_t)(end - start), other, bytes)) {
            start = other < start ? other : start;
            end = other + bytes > end ? other + bytes : end;
        }
    }
    int i = 0;
    while (i < s->stretches && s->start[i] != start)
        ++i;
    if (i == s->stretches) {
        s->start[s->stretches++] = (char *)start;
        s->bytes[i] = (size_t)(end - start);
        s->copy[i] = (char *)qcu_take_bytes(s->scope, s->bytes[i]);
        if (s->flow != QCU_EXPORT || !s->view.dense)
            qcu_device_copy(&s->scope->context->device, s->copy[i], start, s->bytes[i]);
    }
    return s->copy[i] ? s->copy[i] + (array - start) : NULL;
}

/* Makes s->view. A NULL layout is the zeroed one. Local to a rank. */
QCU_PRIVATE bool qcu_stage_arrays(qcu_staging *s, const void *const *arrays,
                                  const qcu_layout *layout, qcu_array_shape shape) {
    static const qcu_layout plain = QCU_ZEROED;
    qcu_context *context = s->scope->context;
    layout = layout ? layout : &plain;
    if (!qcu_view_arrays(context, arrays, layout, shape, &s->view, "layout"))
        return false;
    if (QCU_SEPARATE_MEMORY && layout->memory == QCU_HOST_MEMORY) {
        const void *copies[4] = {NULL, NULL, NULL, NULL};
        for (int i = 0; i < qcu_array_count(&shape); ++i)
            copies[i] =
                qcu_stage_array(s, (const char *)arrays[i], arrays, qcu_array_count(&shape));
        qcu_view_at_each(&s->view, &shape, copies);
        if (s->view.table)
            s->view.table = (const int *)qcu_take_upload(
                s->scope, s->view.table, sizeof(int) * (size_t)qcu_local_volume(context));
    }
    return qcu_healthy(context);
}

/* Completes an export unless the call has failed. The caller may then touch its arrays again. */
QCU_PRIVATE void qcu_staging_end(const qcu_staging *s) {
    for (int i = 0; s->flow != QCU_IMPORT && i < s->stretches; ++i)
        qcu_device_copy(&s->scope->context->device, s->start[i], s->copy[i], s->bytes[i]);
    if (s->stretches)
        qcu_device_wait(&s->scope->context->device);
}

#endif
