/* How a caller's arrays come within reach of kernels. A host array crosses to the GPU as it is, and
 * is reordered there. */
#ifndef QCU_FIELD_STAGING_H
#define QCU_FIELD_STAGING_H

#include "resolve.h"
#include "scope.h"

/* Disjoint stretches of host memory and their copies. Arrays that interleave share a stretch. */
typedef struct qcu_staging {
    int stretches;
    char *start[4], *copy[4];
    size_t bytes[4];
} qcu_staging;

/* The device's copy of `array`, which is one of `count` of these `bytes`. It starts with the
 * array's content if `needed`. */
QCU_PRIVATE const char *qcu_stage_array(qcu_scope *scope, qcu_staging *s, const char *array,
                                        const void *const *arrays, int count, size_t bytes,
                                        bool needed) {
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
        s->copy[i] = (char *)qcu_take_bytes(scope, s->bytes[i]);
        if (needed)
            qcu_device_copy(&scope->context->device, s->copy[i], start, s->bytes[i]);
    }
    return s->copy[i] ? s->copy[i] + (array - start) : NULL;
}

/* Turns a view of host arrays into one of their copies. Local to a rank. */
QCU_PRIVATE void qcu_stage_view(qcu_scope *scope, qcu_staging *s, qcu_flow flow,
                                const void *const *arrays, const qcu_array_shape *shape,
                                qcu_view *view) {
    const void *copies[4] = {NULL, NULL, NULL, NULL};
    const int count = qcu_array_count(shape);
    for (int i = 0; i < count; ++i)
        copies[i] = qcu_stage_array(scope, s, (const char *)arrays[i], arrays, count,
                                    (size_t)view->bytes, flow != QCU_EXPORT || !view->dense);
    qcu_view_at_each(view, shape, copies);
    if (view->table)
        view->table = (const int *)qcu_take_upload(
            scope, view->table, sizeof(int) * (size_t)qcu_local_volume(scope->context));
}

#endif
