/* Matrices of SU(N) on all lanes: exp(i p_a T_a), and the projection onto the group. */
#ifndef QCU_GAUGE_ROTATION_H
#define QCU_GAUGE_ROTATION_H

#include "../backend/lane_functions.h"
#include "staple.h"

#define QCU_ONLY_F64
#define QCU_ALL_LANES
#define QCU_COLOUR_TEMPLATE "../gauge/rotation.inc.h"
#include "../core/each_storage.h"

#endif
