/* Fields to and from a caller's arrays. Spinors have a kernel for each storage and group, which
 * also changes the spin basis; one kernel serves all other shapes. */
#ifndef QCU_FIELD_IMPORT_H
#define QCU_FIELD_IMPORT_H

#include "move.h"
#include "numbers.h"
#include "slice_norms.h"

#define QCU_COLOUR_TEMPLATE "../field/import.inc.h"
#include "../core/each_storage.h"

/* Moves number z, whose real part the array has `at`, under the view's scale. */
QCU_DEVICE void qcu_move_number(const qcu_view *view, char *at, bool exporting, bool real_valued,
                                qcu_complex_f64 *z) {
    if (exporting) {
        qcu_view_set_real(view, at, z->re * view->scale);
        if (!real_valued)
            qcu_view_set_real(view, at + view->imaginary_stride, z->im * view->scale);
    } else {
        z->re = qcu_view_real(view, at) / view->scale;
        z->im = real_valued ? 0 : qcu_view_real(view, at + view->imaginary_stride) / view->scale;
    }
}

QCU_KERNEL(qcu_move_numbers_kernel, qcu_move) {
    const qcu_move *a = QCU_ARGUMENTS(qcu_move);
    const qcu_site_format format = a->over.field.format;
    const bool exporting = a->flow != QCU_IMPORT;
    QCU_FOR_ITEMS (item) {
        const qcu_visit v = qcu_visit_of(&a->over, item, QCU_BATCH_INDEX);
        char *at = qcu_view_site(&a->view, v.x) + a->view.row_stride * QCU_BATCH_INDEX;
        QCU_FOR_RUNS (first, format.reals) {
            qcu_complex_f64 z[QCU_MAX_SITE_NUMBERS] = QCU_ZEROED;
            for (int n = 0; n < qcu_run_length(format.reals, first); ++n) {
                if (exporting)
                    z[n] = qcu_load_number(v.part, format, v.site, first + n);
                qcu_move_number(&a->view, at + (first + n) * a->view.colour_stride, exporting,
                                false, &z[n]);
            }
            if (!exporting)
                qcu_store_run(v.part, format, v.site, first, z);
        }
    }
}

/* Collective: imports or exports one column, as QCU_OF_SPINORS or QCU_OF_NUMBERS. */
QCU_PRIVATE void qcu_move_field(qcu_context *context, const qcu_field *field, const void *array,
                                const qcu_layout *layout, qcu_array_of content, qcu_flow flow) {
    const bool spinor = content == QCU_OF_SPINORS;
    if (!qcu_all_ok(context,
                    spinor ? qcu_check_one_column(context, field, "spinor")
                           : QCU_OWN(context, field) && qcu_check_single(context, field, "field")))
        return;
    const qcu_site_shape shape = field->shape;
    qcu_scope scope = qcu_scope_open(context);
    qcu_move move = qcu_move_of(field, flow);
    QCU_KERNEL_OF(qcu_move) kernel = QCU_PICK(move_spinor, context->colours, field->storage);
    qcu_run_move(&scope, &move, QCU_KERNEL_CALL(spinor ? kernel : qcu_move_numbers_kernel, &move),
                 &array, layout,
                 spinor
                     ? qcu_spinor_array(context, field->sites, shape.copies)
                     : qcu_complex_array(field->sites, 1, shape.copies, shape.reals / 2, content));
    qcu_scope_close(&scope);
}

QCU_API qcu_status qcu_spinor_import(qcu_context *context, qcu_spinor *spinor, const void *array,
                                     const qcu_layout *layout) {
    if (qcu_enter(context, __func__))
        qcu_move_field(context, spinor, array, layout, QCU_OF_SPINORS, QCU_IMPORT);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_spinor_export(qcu_context *context, const qcu_spinor *spinor, void *array,
                                     const qcu_layout *layout) {
    if (qcu_enter(context, __func__))
        qcu_move_field(context, spinor, array, layout, QCU_OF_SPINORS, QCU_EXPORT);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_field_import(qcu_context *context, qcu_field *field, const void *array,
                                    const qcu_layout *layout) {
    if (qcu_enter(context, __func__))
        qcu_move_field(context, field, array, layout, QCU_OF_NUMBERS, QCU_IMPORT);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_field_export(qcu_context *context, const qcu_field *field, void *array,
                                    const qcu_layout *layout) {
    if (qcu_enter(context, __func__))
        qcu_move_field(context, field, array, layout, QCU_OF_NUMBERS, QCU_EXPORT);
    return qcu_leave(context);
}

#endif
