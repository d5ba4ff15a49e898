/* Single time slices of a field, and numbers that hold on two of them. */
#ifndef QCU_FIELD_SLICES_H
#define QCU_FIELD_SLICES_H

#include "../backend/lane_functions.h"
#include "../lattice/time_boundary.h"
#include "field.h"

enum { QCU_ALL_COPIES = -1 };

typedef struct qcu_scale_slice_arguments {
    qcu_geometry geometry;
    qcu_padded_field field;
    int slice, copies; /* a bit for each copy */
    double factor;
} qcu_scale_slice_arguments;

/* Items are a slice's sites of one parity, and the batch runs over parities and columns. */
QCU_KERNEL(qcu_scale_slice_kernel, qcu_scale_slice_arguments) {
    const qcu_scale_slice_arguments *a = QCU_ARGUMENTS(qcu_scale_slice_arguments);
    const qcu_padded_field *f = &a->field;
    const int bytes = f->format.real_bytes;
    QCU_FOR_ITEMS (n)
        for (int copy = 0; copy < f->copies; ++copy) {
            char *site = qcu_part_at(&f->local, QCU_BATCH_INDEX / f->parities,
                                     QCU_BATCH_INDEX % f->parities, copy) +
                         qcu_site_offset(f->format, qcu_slice_site(&a->geometry, a->slice, (int)n));
            for (int k = 0; (unsigned)a->copies >> copy % 32 & 1 && k < f->format.reals; ++k) {
                void *at = site + qcu_real_offset(bytes, k);
                if (bytes == 8)
                    *(double *)at = a->factor == 0 ? 0 : a->factor * *(double *)at;
                else if (bytes == 4)
                    *(float *)at = 0;
                else
                    *(int16_t *)at = 0;
            }
        }
}

/* Local to a rank, and without the ghosts. Only f64 takes another factor than 0. */
QCU_PRIVATE void qcu_scale_slice(const qcu_field *field, int global_slice, int copies,
                                 double factor) {
    const qcu_geometry *g = &field->context->geometry;
    const qcu_scale_slice_arguments a = {*g, qcu_padded_field_of(field),
                                         global_slice - g->origin[3], copies, factor};
    if (a.slice >= 0 && a.slice < g->extent[3])
        qcu_launch_each(field->context, qcu_scale_slice_kernel, &a, qcu_face_sites(g, 3),
                        a.field.parities * a.field.columns);
}

QCU_PRIVATE void qcu_clear_slice(const qcu_field *field, int global_slice) {
    qcu_scale_slice(field, global_slice, QCU_ALL_COPIES, 0);
}

/* Those without quarks. */
QCU_PRIVATE void qcu_clear_dead_slices(const qcu_field *field) {
    const qcu_ends stored = qcu_stored_ends(field->context);
    for (int end = 0; end < 2; ++end)
        if (!qcu_is_live(field->context, stored.slice[end]))
            qcu_clear_slice(field, stored.slice[end]);
}

/* A number for each of two slices, and 0 on all others. */
typedef struct qcu_end_values {
    qcu_ends ends;
    double value[2];
} qcu_end_values;

QCU_PRIVATE qcu_end_values qcu_end_values_of(qcu_ends ends, double first, double last) {
    const qcu_end_values values = {ends, {first, last}};
    return values;
}

/* The global time of the sites from `site` on. */
QCU_DEVICE qcu_v64 qcu_times_of(const qcu_geometry *g, int site) {
    qcu_v64 times;
    for (int lane = 0; lane < QCU_LANES_F64; ++lane) {
        int x[4];
        qcu_coordinates(g, 0, site + lane, x);
        QCU_LANE(times, lane) = g->origin[3] + x[3];
    }
    return times;
}

QCU_DEVICE qcu_v64 qcu_values_at(const qcu_end_values *v, qcu_v64 times) {
    for (int lane = 0; lane < QCU_LANES_F64; ++lane) {
        const double t = QCU_LANE(times, lane);
        QCU_LANE(times, lane) = t == v->ends.slice[0]   ? v->value[0]
                                : t == v->ends.slice[1] ? v->value[1]
                                                        : 0;
    }
    return times;
}

QCU_DEVICE bool qcu_any_lane(qcu_v64 values) {
    bool found = false;
    for (int lane = 0; lane < QCU_LANES_F64; ++lane)
        found |= QCU_LANE(values, lane) != 0;
    return found;
}

#endif
