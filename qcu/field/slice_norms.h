/* The squared norm of a field on each slice across an axis, such as a pion correlator. */
#ifndef QCU_FIELD_SLICE_NORMS_H
#define QCU_FIELD_SLICE_NORMS_H

#include "field.h"
#include "numbers.h"

typedef struct qcu_slice_arguments {
    qcu_geometry geometry;
    qcu_padded_field field;
    qcu_box slice;
} qcu_slice_arguments;

/* Items are the slice's sites of one parity. */
QCU_KERNEL(qcu_slice_norm_kernel, qcu_slice_arguments) {
    const qcu_slice_arguments *a = QCU_ARGUMENTS(qcu_slice_arguments);
    const qcu_padded_field *f = &a->field;
    double sum = 0;
    QCU_FOR_SUMMED_ITEMS (item)
        for (int i = 0; i < f->parities * f->copies * f->columns; ++i) {
            const int parity = f->first_parity + i % f->parities, copy = i / f->parities;
            const void *part = qcu_part_at(&f->local, copy / f->copies, parity, copy % f->copies);
            int x[4];
            qcu_box_coordinates(&a->slice, parity, (int)item, x);
            const int site = qcu_local_site(&a->geometry, x);
            double norm = 0;
            for (int n = 0; n < f->format.reals / 2; ++n)
                norm = qcu_cnorm_add_f64(qcu_load_number(part, f->format, site, n), norm);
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
    memset(norms, 0, sizeof(double) * (size_t)g->global[axis]);
    for (int at = 0; at < g->extent[axis]; ++at) {
        const qcu_slice_arguments a = {*g, qcu_padded_field_of(field), qcu_slice_box(g, axis, at)};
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
    if (QCU_BEGIN(context, QCU_OWN(context, spinor) && qcu_check_axis(context, axis) &&
                               QCU_REQUIRE_SET(context, norms))) {
        qcu_sum_slices(context, spinor, axis, norms);
        qcu_check_finite(context, norms, context->geometry.global[axis], "spinor");
    }
    return qcu_leave(context);
}

#endif
