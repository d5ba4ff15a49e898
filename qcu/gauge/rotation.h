/* Matrices of SU(N) on all lanes: exp(i p_a T_a), the projection onto the group, and its SU(2)
 * subgroups. */
#ifndef QCU_GAUGE_ROTATION_H
#define QCU_GAUGE_ROTATION_H

#include "../backend/lane_functions.h"
#include "staple.h"

/* The matrix ((a, b), (-b*, a*)). */
typedef struct qcu_quaternion {
    qcu_complex_v64 a, b;
} qcu_quaternion;

#define QCU_ONLY_F64
#define QCU_ALL_LANES
#define QCU_COLOUR_TEMPLATE "../gauge/rotation.inc.h"
#include "../core/each_storage.h"

#endif
