/* Tensors to and from a caller's arrays. To and from spinors and links, a tensor is itself taken
 * for a caller's array, and goes through their import and export. */
#ifndef QCU_TENSOR_IMPORT_H
#define QCU_TENSOR_IMPORT_H

#include "../field/gauge_import.h"
#include "../lattice/numbering.h"
#include "tensor.h"

typedef struct qcu_tensor_move {
    qcu_move move;
    qcu_entries entries;
} qcu_tensor_move;

/* A GPU's stores are slow unless they fill sectors. So if the array has a site's entries together,
 * the threads of a block of sites export one site after the other. */
QCU_KERNEL(qcu_move_tensor_kernel, qcu_tensor_move) {
    const qcu_tensor_move *a = QCU_ARGUMENTS(qcu_tensor_move);
    const qcu_view *view = &a->move.view;
    const bool exporting = a->move.flow != QCU_IMPORT,
               shared = QCU_SIMT && exporting && a->entries.site_stride &&
                        view->colour_stride < view->site_stride;
    QCU_FOR_ITEMS (item) {
        qcu_visit v = qcu_visit_of(&a->move.over, item, 0);
        char *at = qcu_view_site(view, v.x);
        for (int n = 0; n < view->components; ++n) {
            int entry = n;
            if (shared) {
                const int lane = (int)(item % QCU_BLOCK), turn = QCU_BLOCK * n + lane;
                entry = turn % view->components;
                v = qcu_visit_of(&a->move.over, item - lane + turn / view->components, 0);
                at = qcu_view_site(view, v.x);
            }
            qcu_complex_f64 z = exporting ? qcu_get_entry(&a->entries, v.parity, v.site, entry)
                                          : qcu_cmake_f64(0, 0);
            qcu_move_number(view, at + entry * view->colour_stride, exporting,
                            a->entries.real_valued, &z);
            if (!exporting)
                qcu_put_entry(&a->entries, v.parity, v.site, entry, z);
        }
    }
}

/* Every rank keeps a uniform tensor's entries, and the next qcu_all_ok compares them. */
QCU_PRIVATE void qcu_require_same_entries(const qcu_tensor *t) {
    qcu_context *context = t->context;
    const size_t bytes = (size_t)(t->count * t->entries.entry_stride);
    char piece[4096] = {0};
    for (size_t done = 0; context->comm.size > 1 && done < bytes; done += sizeof piece) {
        const size_t length = bytes - done < sizeof piece ? bytes - done : sizeof piece;
        qcu_device_copy(&context->device, piece, t->entries.data + done, length);
        qcu_device_wait(&context->device);
        qcu_comm_require_same(&context->comm, piece, length, "a uniform tensor's entries");
    }
}

QCU_PRIVATE qcu_status qcu_move_tensor(qcu_context *context, const char *call, const qcu_tensor *t,
                                       const void *const *arrays, qcu_array_index split,
                                       const qcu_layout *layout, qcu_flow flow) {
    const bool one = split == QCU_ONE_ARRAY;
    if (!qcu_enter(context, call) ||
        !qcu_all_ok(context,
                    QCU_REQUIRE_OWN(context, t, "tensor") &&
                        QCU_MATCH(context, one || !t->params.real_valued,
                                  "tensor is real, so it has one array") &&
                        QCU_REQUIRE(context, one || flow == QCU_IMPORT || arrays[0] != arrays[1],
                                    "re and im are the same array")))
        return qcu_leave(context);
    const qcu_field sites =
        qcu_field_pattern(context, qcu_shape_of(2, 1), QCU_F64, t->params.sites, 1);
    qcu_tensor_move a = {qcu_move_of(&sites, flow), t->entries};
    qcu_number_in_rows(&a.move.over.geometry);
    a.move.over.geometry.sites = qcu_tensor_sites(t);
    qcu_array_shape shape = qcu_complex_array(t->params.sites, 1, 1, t->count, QCU_OF_NUMBERS);
    shape.extent[QCU_IMAGINARY_INDEX] = t->field.shape.reals;
    shape.split = split;
    shape.uniform = t->params.uniform;
    qcu_scope scope = qcu_scope_open(context);
    if (qcu_run_move(&scope, &a.move, QCU_KERNEL_CALL(qcu_move_tensor_kernel, &a), arrays, layout,
                     shape) &&
        t->params.uniform && flow == QCU_IMPORT)
        qcu_require_same_entries(t);
    qcu_scope_park(&scope);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_tensor_import(qcu_context *context, qcu_tensor *tensor, const void *array,
                                     const qcu_layout *layout) {
    return qcu_move_tensor(context, __func__, tensor, &array, QCU_ONE_ARRAY, layout, QCU_IMPORT);
}

QCU_API qcu_status qcu_tensor_export(qcu_context *context, const qcu_tensor *tensor, void *array,
                                     const qcu_layout *layout) {
    const void *const target = array;
    return qcu_move_tensor(context, __func__, tensor, &target, QCU_ONE_ARRAY, layout, QCU_EXPORT);
}

QCU_API qcu_status qcu_tensor_import_split(qcu_context *context, qcu_tensor *tensor, const void *re,
                                           const void *im, const qcu_layout *layout) {
    const void *const arrays[] = {re, im};
    return qcu_move_tensor(context, __func__, tensor, arrays, QCU_IMAGINARY_INDEX, layout,
                           QCU_IMPORT);
}

QCU_API qcu_status qcu_tensor_export_split(qcu_context *context, const qcu_tensor *tensor, void *re,
                                           void *im, const qcu_layout *layout) {
    const void *const arrays[] = {re, im};
    return qcu_move_tensor(context, __func__, tensor, arrays, QCU_IMAGINARY_INDEX, layout,
                           QCU_EXPORT);
}

/* A complex tensor as an array of spinors or links. */
QCU_PRIVATE qcu_layout qcu_layout_of_tensor(const qcu_tensor *t) {
    qcu_layout layout = QCU_ZEROED;
    layout.precision = t->params.precision;
    layout.memory = QCU_DEVICE_MEMORY;
    layout.order = t->params.sites == QCU_ALL_SITES ? QCU_ORDER_EVEN_ODD : QCU_ORDER_PACKED;
    layout.site_stride = t->entries.site_stride;
    layout.colour_stride = t->entries.entry_stride;
    layout.parity_stride = t->entries.parity_stride;
    return layout;
}

QCU_PRIVATE bool qcu_check_complex_field(qcu_context *context, const qcu_tensor *t,
                                         const char *name, qcu_sites sites) {
    return QCU_REQUIRE_OWN(context, t, name) &&
           QCU_MATCH(
               context, !t->params.real_valued && !t->params.uniform && t->params.sites == sites,
               "%s must be complex, not uniform, and on %s sites", name, qcu_sites_name(sites));
}

QCU_PRIVATE qcu_status qcu_convert_spinor(qcu_context *context, const char *call,
                                          const qcu_tensor *t, const qcu_spinor *spinor,
                                          qcu_flow flow) {
    const int spins = spinor ? 4 * spinor->shape.copies : 0;
    if (!qcu_enter(context, call) ||
        !qcu_all_ok(
            context,
            qcu_check_spinor(context, spinor, "spinor") &&
                qcu_check_complex_field(context, t, "tensor", spinor->sites) &&
                QCU_MATCH(context,
                          t->rank >= 2 && t->params.shape[t->rank - 1] == context->colours &&
                              t->params.shape[t->rank - 2] == spins &&
                              t->count == spins * context->colours * spinor->columns,
                          "tensor has shape %s, but spinor is %d times (%d, %d)",
                          qcu_shape_text(t).text, spinor->columns, spins, context->colours)))
        return qcu_leave(context);
    const qcu_layout layout = qcu_layout_of_tensor(t);
    for (int column = 0; column < spinor->columns; ++column) {
        const qcu_spinor one = qcu_column_view(spinor, column, 1);
        qcu_move_field(context, &one,
                       qcu_entry_place(&t->entries, 0, 0, column * spins * context->colours),
                       &layout, QCU_OF_SPINORS, flow);
    }
    return qcu_leave(context);
}

QCU_API qcu_status qcu_tensor_from_spinor(qcu_context *context, qcu_tensor *tensor,
                                          const qcu_spinor *spinor) {
    return qcu_convert_spinor(context, __func__, tensor, spinor, QCU_EXPORT);
}

QCU_API qcu_status qcu_tensor_to_spinor(qcu_context *context, const qcu_tensor *tensor,
                                        qcu_spinor *spinor) {
    return qcu_convert_spinor(context, __func__, tensor, spinor, QCU_IMPORT);
}

/* Collective. */
QCU_PRIVATE bool qcu_check_link_tensor(qcu_context *context, const qcu_tensor *t,
                                       qcu_layout *layout) {
    qcu_tensor links = QCU_ZEROED;
    links.rank = 3;
    links.params.shape[0] = 4;
    links.params.shape[1] = links.params.shape[2] = context->colours;
    *layout = qcu_layout_of_tensor(t ? t : &links);
    return qcu_all_ok(context, qcu_check_complex_field(context, t, "tensor", QCU_ALL_SITES) &&
                                   qcu_check_shape(t, "tensor", &links));
}

QCU_API qcu_status qcu_tensor_from_gauge(qcu_context *context, qcu_tensor *tensor,
                                         const qcu_gauge *gauge) {
    qcu_layout layout;
    if (qcu_enter_outer(context, __func__) && qcu_check_link_tensor(context, tensor, &layout))
        qcu_gauge_export(context, gauge, tensor->entries.data, &layout);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_tensor_to_gauge(qcu_context *context, const qcu_tensor *tensor,
                                       qcu_gauge *gauge) {
    qcu_layout layout;
    if (qcu_enter_outer(context, __func__) && qcu_check_link_tensor(context, tensor, &layout))
        qcu_gauge_import(context, gauge, tensor->entries.data, &layout);
    return qcu_leave(context);
}

#endif
