/* A caller's array on a box of sites of any extents, as a qcu_box_layout describes it, and its
 * copy as a coarse field. The views of field/ do not serve, since they know only the fine lattice.
 */
#ifndef QCU_MULTIGRID_SUPPLIED_BOX_H
#define QCU_MULTIGRID_SUPPLIED_BOX_H

#include "../../field/staging.h"
#include "../api.h"
#include "../coarse_lattice.h"

/* Strides count complex numbers. */
typedef struct qcu_box_view {
    void *base;
    int64_t axis_stride[4], entry_stride, count;
} qcu_box_view;

QCU_INLINE int64_t qcu_box_index(const qcu_box_view *view, const int x[4], int64_t entry) {
    int64_t index = entry * view->entry_stride;
    QCU_FOR_UNROLLED (mu, 4)
        index += x[mu] * view->axis_stride[mu];
    return index;
}

QCU_PRIVATE bool qcu_check_box(qcu_context *context, const qcu_box_shape *shape, const char *name) {
    if (!QCU_REQUIRE(context, shape != NULL, "%s is NULL", name))
        return false;
    const int *e = shape->extent;
    return QCU_REQUIRE(context,
                       e[0] > 0 && e[1] > 0 && e[2] > 0 && e[3] > 0 &&
                           (e[0] + 2.0) * (e[1] + 2.0) * (e[2] + 2.0) * (e[3] + 2.0) < 1e9 &&
                           shape->components > 0 && shape->components <= 4096,
                       "%s is %dx%dx%dx%d with %d components", name, e[0], e[1], e[2], e[3],
                       shape->components);
}

/* With `entries` complex numbers a site. The layout may be NULL. */
QCU_PRIVATE bool qcu_view_box(qcu_context *context, const qcu_box_layout *layout,
                              const int extent[4], int64_t entries, const void *array,
                              qcu_storage precision, const char *name, qcu_box_view *view) {
    static const qcu_box_layout plain = QCU_ZEROED;
    int axes[4];
    layout = layout ? layout : &plain;
    if (!qcu_resolve_order(context, layout->axis_order, axes, "layout", "axis_order") ||
        !qcu_check_array(context, array, (size_t)qcu_storage_bytes(precision), QCU_DEVICE_MEMORY,
                         name))
        return false;
    int64_t stride = layout->site_fastest ? 1 : entries;
    for (int i = 0; i < 4; stride *= extent[axes[i++]])
        view->axis_stride[axes[i]] = stride;
    view->base = (void *)array;
    view->entry_stride = layout->site_fastest ? stride : 1;
    view->count = entries * qcu_volume_of(extent, 0);
    return true;
}

typedef struct qcu_reorder_arguments {
    qcu_coarse_lattice lattice;
    qcu_box_view view;
    char *field;
    int entries, words; /* of 4 bytes in a complex number */
    bool exporting;
} qcu_reorder_arguments;

/* Items run over [site][entry]. */
QCU_KERNEL(qcu_reorder_kernel, qcu_reorder_arguments) {
    const qcu_reorder_arguments *a = QCU_ARGUMENTS(qcu_reorder_arguments);
    QCU_FOR_ITEMS (n) {
        int x[4];
        qcu_coarse_coordinates(&a->lattice, (int)(n / a->entries), x);
        char *own = a->field + 4 * n * a->words,
             *callers =
                 (char *)a->view.base + 4 * qcu_box_index(&a->view, x, n % a->entries) * a->words;
        for (int byte = 0; byte < 4 * a->words; byte += 4)
            memcpy(__builtin_assume_aligned((a->exporting ? callers : own) + byte, 4),
                   __builtin_assume_aligned((a->exporting ? own : callers) + byte, 4), 4);
    }
}

/* Between the array and one column on all sites. */
QCU_PRIVATE void qcu_reorder(const qcu_coarse_lattice *lattice, const qcu_field *field,
                             const qcu_box_view *view, qcu_flow flow) {
    const qcu_reorder_arguments a = {*lattice,
                                     *view,
                                     (char *)field->data,
                                     field->shape.reals / 2,
                                     qcu_storage_bytes(field->storage) / 2,
                                     flow == QCU_EXPORT};
    qcu_launch(&field->context->device, qcu_reorder_kernel, &a, view->count, QCU_LIGHT_ITEMS);
}

#endif
