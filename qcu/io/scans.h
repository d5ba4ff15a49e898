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
    qcu_complex_f64 fixed[3][3]; /* the diagonal of a link along each axis of space */
} qcu_slice_means_arguments;

enum {
    QCU_SLICE_SPATIAL,
    QCU_SLICE_TEMPORAL,
    QCU_SLICE_CLOSED,
    QCU_SLICE_FROM_FIXED,
    QCU_SLICE_OFF_DIAGONAL,
    QCU_SLICE_SUMS
};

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
    qcu_launch_sums(&context->device, QCU_PICK_F64(count_faults, context->colours), &arguments,
                    2 * (int64_t)context->geometry.sites, QCU_HEAVY_ITEMS, 3);
    qcu_collect_sums(context, counts, 3);
    const double dead =
        gauge->time_boundary == QCU_DEAD_SLICE ? counts[2] - fmod(counts[2], slice) : 0;
    const qcu_link_faults faults = {counts[0], counts[1] - dead};
    return faults;
}

#endif
