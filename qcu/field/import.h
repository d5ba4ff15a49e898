/* Fields to and from a caller's arrays. Spinors have a kernel for each storage and group, which
 * also changes the spin basis; one kernel serves all other shapes. */
#ifndef QCU_FIELD_IMPORT_H
#define QCU_FIELD_IMPORT_H

#include "field.h"
#include "numbers.h"
#include "slice_norms.h"
#include "staging.h"

/* One copy on one parity; the view starts at that copy's rows. */
typedef struct qcu_part_move {
    qcu_geometry geometry;
    qcu_view view;
    void *field;
    int parity;
    bool exporting;
    qcu_site_format format;
} qcu_part_move;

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

QCU_KERNEL(qcu_move_part_kernel, qcu_part_move) {
    const qcu_part_move *a = QCU_ARGUMENTS(qcu_part_move);
    QCU_FOR_ITEMS (site) {
        int x[4];
        qcu_coordinates(&a->geometry, a->parity, (int)site, x);
        char *at = qcu_view_site(&a->view, x);
        QCU_FOR_RUNS (first, a->format.reals) {
            qcu_complex_f64 z[QCU_MAX_SITE_NUMBERS] = QCU_ZEROED;
            for (int n = 0; n < qcu_run_length(a->format.reals, first); ++n) {
                if (a->exporting)
                    z[n] = qcu_load_number(a->field, a->format, (int)site, first + n);
                qcu_move_number(&a->view, at + (first + n) * a->view.colour_stride, a->exporting,
                                false, &z[n]);
            }
            if (!a->exporting)
                qcu_store_run(a->field, a->format, (int)site, first, z);
        }
    }
}

typedef enum qcu_array_of { QCU_OF_SPINORS, QCU_OF_ANY_SHAPE } qcu_array_of;

/* Collective: imports or exports one column. */
QCU_PRIVATE void qcu_move_field(qcu_context *context, const qcu_field *field, const void *array,
                                const qcu_layout *layout, qcu_array_of kind, qcu_flow flow) {
    const bool spinor = kind == QCU_OF_SPINORS;
    qcu_scope scope = qcu_scope_open(context);
    qcu_staging staging = qcu_staging_of(&scope, flow);
    const bool ok = spinor ? qcu_check_one_column(context, field, "spinor")
                           : QCU_REQUIRE_OWN(context, field, "field") &&
                                 qcu_check_single(context, field, "field");
    if (qcu_all_ok(context,
                   ok && qcu_stage_arrays(
                             &staging, &array, layout,
                             spinor ? qcu_spinor_array(context, field->sites, field->shape.copies)
                                    : qcu_complex_array(field->sites, 1, field->shape.copies,
                                                        field->shape.reals / 2, qcu_scale_map))))
        QCU_FOR_PARITIES (parity, field->sites)
            for (int copy = 0; copy < field->shape.copies; ++copy) {
                qcu_part_move a = {context->geometry,
                                   staging.view,
                                   qcu_part_view(field, parity, copy).data,
                                   parity,
                                   flow != QCU_IMPORT,
                                   qcu_field_format(field)};
                a.view.base += staging.view.row_stride * copy * (spinor ? 4 : 1);
                qcu_launch(&context->device,
                           spinor ? QCU_PICK(move_spinor, context->colours, field->storage)
                                  : qcu_move_part_kernel,
                           &a, context->geometry.sites, QCU_LIGHT_ITEMS);
            }
    qcu_staging_end(&staging);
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
        qcu_move_field(context, field, array, layout, QCU_OF_ANY_SHAPE, QCU_IMPORT);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_field_export(qcu_context *context, const qcu_field *field, void *array,
                                    const qcu_layout *layout) {
    if (qcu_enter(context, __func__))
        qcu_move_field(context, field, array, layout, QCU_OF_ANY_SHAPE, QCU_EXPORT);
    return qcu_leave(context);
}

#endif
