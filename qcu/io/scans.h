/* Kernels that look over the links on their way from or to a file. Items are all sites. */
#ifndef QCU_IO_SCANS_H
#define QCU_IO_SCANS_H

#include "../field/gauge.h"

typedef struct qcu_scan_arguments {
    qcu_links links;
    int axes;                        /* whose signs go */
    double most_defect2, most_size2; /* of the rebuilt last row, and of the link */
} qcu_scan_arguments;

#define QCU_ONLY_F64
#define QCU_COLOUR_TEMPLATE "../io/scans.inc.h"
#include "../core/each_storage.h"

#endif
