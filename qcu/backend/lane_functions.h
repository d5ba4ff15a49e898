/* Single lanes of a qcu_v64, and elementary functions on all of them. */
#ifndef QCU_BACKEND_LANE_FUNCTIONS_H
#define QCU_BACKEND_LANE_FUNCTIONS_H

#include "lanes.h"

#define QCU_LANE(value, lane) (((double *)&(value))[lane])

QCU_INLINE qcu_v64 qcu_sqrt_v64(qcu_v64 a) {
    QCU_FOR_UNROLLED (lane, QCU_LANES_F64)
        QCU_LANE(a, lane) = sqrt(QCU_LANE(a, lane));
    return a;
}

QCU_DEVICE qcu_v64 qcu_log_v64(qcu_v64 a) {
    QCU_FOR_UNROLLED (lane, QCU_LANES_F64)
        QCU_LANE(a, lane) = log(QCU_LANE(a, lane));
    return a;
}

/* cos and sin of 2 pi a, for a from 0 to 1. */
QCU_DEVICE qcu_v64 qcu_cos_turns_v64(qcu_v64 a) {
    QCU_FOR_UNROLLED (lane, QCU_LANES_F64)
        QCU_LANE(a, lane) = cos(2 * QCU_PI * QCU_LANE(a, lane));
    return a;
}

QCU_DEVICE qcu_v64 qcu_sin_turns_v64(qcu_v64 a) {
    QCU_FOR_UNROLLED (lane, QCU_LANES_F64)
        QCU_LANE(a, lane) = sin(2 * QCU_PI * QCU_LANE(a, lane));
    return a;
}

#endif
