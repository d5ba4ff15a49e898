/* The matrix of SU(N) nearest to any other, on all lanes. */
#ifndef QCU_MEASURE_LINKS_PROJECTION_H
#define QCU_MEASURE_LINKS_PROJECTION_H

#include "../../field/slices.h"
#include "../../gauge/rotation.h"

#define QCU_ONLY_F64
#define QCU_ALL_LANES
#define QCU_COLOUR_TEMPLATE "../measure/links/projection.inc.h"
#include "../../core/each_storage.h"

#endif
