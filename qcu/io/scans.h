/* Kernels that look over the links on their way from or to a file. Items are sites. */
#ifndef QCU_IO_SCANS_H
#define QCU_IO_SCANS_H

#include "../field/gauge.h"

typedef struct qcu_scan_arguments {
    qcu_links links;
    int axes;                        /* whose signs go */
    double most_defect2, most_size2; /* of the rebuilt last row, and of the link */
} qcu_scan_arguments;

typedef struct qcu_survey_slice_arguments {
    qcu_geometry geometry;
    qcu_links links;
    int slice;
    qcu_complex_f64 fixed[3][3]; /* the diagonal of a link along each axis of space */
} qcu_survey_slice_arguments;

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

#endif
