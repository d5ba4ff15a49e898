/* The squared norm of a field on each slice across an axis, such as a pion correlator. */
#ifndef QCU_FIELD_SLICE_NORMS_H
#define QCU_FIELD_SLICE_NORMS_H

#include "field.h"
#include "numbers.h"

typedef struct qcu_slice_arguments {
    qcu_geometry geometry;
    qcu_box slice;
    qcu_columns field[2]; /* by parity, or empty */
    qcu_site_format format;
    int columns, copies;
} qcu_slice_arguments;

/* Items are the slice's sites of one parity. */
QCU_KERNEL(qcu_slice_norm_kernel, qcu_slice_arguments) {
    const qcu_slice_arguments *a = QCU_ARGUMENTS(qcu_slice_arguments);
    double sum = 0;
    QCU_FOR_SUMMED_ITEMS (item)
        for (int part = 0; part < 2 * a->copies * a->columns; ++part) {
            const int parity = part % 2, copy = part / 2 % a->copies;
            const void *field = qcu_column_data(a->field[parity], part / 2 / a->copies);
            if (!field)
                continue;
            int x[4];
            qcu_box_coordinates(&a->slice, parity, (int)item, x);
            const int site = qcu_local_site(&a->geometry, x) + copy * a->geometry.sites;
            double norm = 0;
            for (int n = 0; n < a->format.reals / 2; ++n)
                norm = qcu_cnorm_add_f64(qcu_load_number(field, a->format, site, n), norm);
            sum += norm;
        }
    QCU_SUBMIT_SUMS(&sum, 1);
}

QCU_PRIVATE bool qcu_check_axis(qcu_context *context, int axis) {
    return QCU_REQUIRE(context, axis >= 0 && axis < 4, "axis is %d, but must be 0 (x) to 3 (t)",
                       axis) &&
           QCU_REQUIRE_SAME(context, axis);
}

/* Collective: `norms` has an entry for each global slice. */
QCU_PRIVATE void qcu_sum_slices(qcu_context *context, const qcu_field *field, int axis,
                                double *norms) {
    const qcu_geometry *g = &context->geometry;
    qcu_slice_arguments a = QCU_ZEROED;
    a.geometry = *g;
    a.format = qcu_field_format(field);
    a.columns = field->columns;
    a.copies = field->shape.copies;
    QCU_FOR_PARITIES (parity, field->sites) {
        const qcu_field part = qcu_parity_view(field, parity);
        a.field[parity] = qcu_columns_of(&part);
    }
    memset(norms, 0, sizeof(double) * (size_t)g->global[axis]);
    for (int at = 0; at < g->extent[axis]; ++at) {
        a.slice = qcu_slice_box(g, axis, at);
        qcu_launch_sums(&context->device, qcu_slice_norm_kernel, &a, qcu_face_sites(g, axis),
                        QCU_LIGHT_ITEMS, 1);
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
