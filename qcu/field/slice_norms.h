/* The squared norm of a field on each slice across an axis, such as a pion correlator. */
#ifndef QCU_FIELD_SLICE_NORMS_H
#define QCU_FIELD_SLICE_NORMS_H

#include "field.h"
#include "numbers.h"

typedef struct qcu_slice_arguments {
    qcu_geometry geometry;
    qcu_padded_field field;
    int axis, first; /* the batch counts slices from this one on */
} qcu_slice_arguments;

/* Items are the slice's sites of one parity. */
QCU_KERNEL(qcu_slice_norm_kernel, qcu_slice_arguments) {
    const qcu_slice_arguments *a = QCU_ARGUMENTS(qcu_slice_arguments);
    const qcu_padded_field *f = &a->field;
    const qcu_box slice = qcu_slice_box(&a->geometry, a->axis, a->first + QCU_BATCH_INDEX);
    double sum = 0;
    QCU_FOR_ITEMS (item)
        for (int i = 0; i < f->parities * f->copies * f->columns; ++i) {
            const int parity = f->first_parity + i % f->parities, copy = i / f->parities;
            const void *part = qcu_part_at(&f->local, copy / f->copies, parity, copy % f->copies);
            int x[4];
            qcu_box_coordinates(&slice, parity, (int)item, x);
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
    qcu_slice_arguments a = {*g, qcu_padded_field_of(field), axis, 0};
    for (; a.first < g->extent[axis]; a.first += QCU_MAX_BATCH) {
        const int left = g->extent[axis] - a.first;
        qcu_batch slices =
            qcu_summing_batch(left < QCU_MAX_BATCH ? left : (int)QCU_MAX_BATCH, NULL);
        slices.sums = 1;
        qcu_launch_batch(&context->device, qcu_slice_norm_kernel, &a, qcu_face_sites(g, axis),
                         slices);
        qcu_collect_local_sums(context, norms + g->origin[axis] + a.first, slices.columns);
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
