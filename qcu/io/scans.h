/* Kernels that look over the links on their way from or to a file. Items are sites. */
#ifndef QCU_IO_SCANS_H
#define QCU_IO_SCANS_H

#include "../field/gauge.h"

typedef struct qcu_scan_arguments {
    qcu_links links;
    int axes;                        /* whose signs go */
    double most_defect2, most_size2; /* of the rebuilt last row, and of the link */
} qcu_scan_arguments;

typedef struct qcu_slice_means_arguments {
    qcu_geometry geometry;
    qcu_links links;
    int slice;
    qcu_boundary_field fixed;
} qcu_slice_means_arguments;

/* Means over a time slice; plaquettes are 1 for unit links. */
typedef struct qcu_slice_means {
    double spatial, temporal;
    double closed;       /* temporal, if the next slice had fixed links */
    double from_fixed;   /* |U - fixed|^2 of the space links */
    double off_diagonal; /* the same for U and its diagonal */
} qcu_slice_means;

#define QCU_ONLY_F64
#define QCU_COLOUR_TEMPLATE "../io/scans.inc.h"
#include "../core/each_storage.h"

typedef struct qcu_link_faults {
    double unfit;   /* links beyond the limits on size and on the defect of a rebuilt last row */
    double damaged; /* links that are not unitary, apart from whole slices of zero time links */
} qcu_link_faults;

/* Collective. The limits are on squared norms. */
QCU_PRIVATE qcu_link_faults qcu_count_faults(const qcu_gauge *gauge, double most_defect2,
                                             double most_size2) {
    qcu_context *context = gauge->context;
    const qcu_scan_arguments arguments = {gauge->links, 0, most_defect2, most_size2};
    const double slice = qcu_global_volume(context) / context->geometry.global[3];
    double counts[3];
    qcu_sum_items(context, QCU_PICK_F64(count_faults, context->colours), &arguments,
                  qcu_local_volume(context), QCU_HEAVY_ITEMS, counts, 3);
    const double dead = qcu_has_zero_slice(gauge) ? counts[2] - fmod(counts[2], slice) : 0;
    const qcu_link_faults faults = {counts[0], counts[1] - dead};
    return faults;
}

/* Collective. phi may be NULL for zero angles. */
QCU_PRIVATE qcu_slice_means qcu_slice_means_of(const qcu_gauge *gauge, int t, const double *phi) {
    qcu_context *context = gauge->context;
    const qcu_geometry *g = &context->geometry;
    const double none[2] = {0, 0};
    const qcu_slice_means_arguments arguments = {*g, gauge->links, t - g->origin[3],
                                                 qcu_boundary_field_of(context, phi ? phi : none)};
    const bool held = arguments.slice >= 0 && arguments.slice < g->extent[3];
    double sums[5];
    qcu_sum_items(context, QCU_PICK_F64(slice_means, context->colours), &arguments,
                  held ? 2 * (int64_t)qcu_face_sites(g, 3) : 0, QCU_HEAVY_ITEMS, sums, 5);
    const double links = 3 * qcu_global_volume(context) / g->global[3],
                 traces = links * context->colours;
    const qcu_slice_means means = {sums[0] / traces, sums[1] / traces, sums[2] / traces,
                                   sums[3] / links, sums[4] / links};
    return means;
}

#endif
