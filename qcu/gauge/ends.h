/* What boundaries in time add to the gauge action of a periodic lattice, whose loops all have
 * weight 1. docs/boundaries.md has the action. */
#ifndef QCU_GAUGE_ENDS_H
#define QCU_GAUGE_ENDS_H

#include "../field/slices.h"
#include "staple.h"

/* Of loops, by the time at which they start. */
typedef struct qcu_end_weights {
    qcu_end_values spatial, temporal; /* beyond that of the bulk */
    qcu_end_values squared;           /* of tr P^2 / 2 in time */
} qcu_end_weights;

QCU_PRIVATE bool qcu_is_open_end(const qcu_context *context, int end) {
    const qcu_time_kind kind = context->time_boundary.kind;
    return kind == QCU_TIME_OPEN || (kind == QCU_TIME_OPEN_SF && end == 0);
}

/* The second takes cg as 1, as a flow does. */
typedef enum qcu_end_improvement { QCU_IMPROVED_ENDS, QCU_UNIMPROVED_ENDS } qcu_end_improvement;

/* Loops within an open end weigh cg / 2, and plaquettes that touch a fixed one cg. Their squares
 * stand in for the rectangles that would cross it. c0 and c1 are the weights in the bulk. */
QCU_PRIVATE qcu_end_weights qcu_end_weights_of(const qcu_context *context,
                                               qcu_end_improvement improvement, double c0,
                                               double c1) {
    qcu_end_weights w = QCU_ZEROED;
    w.spatial.ends = w.temporal.ends = w.squared.ends = qcu_stored_ends(context);
    for (int end = 0; qcu_is_bounded(context) && end < 2; ++end) {
        const double cg = improvement == QCU_UNIMPROVED_ENDS ? 1
                          : end                              ? context->time_boundary.cg_prime
                                                             : context->time_boundary.cg;
        if (qcu_is_open_end(context, end)) {
            w.spatial.value[end] = c0 * (cg / 2 - 1);
        } else {
            w.temporal.value[end] = c0 * (cg - 1);
            w.squared.value[end] = c1;
        }
    }
    return w;
}

#define QCU_ONLY_F64
#define QCU_ALL_LANES
#define QCU_COLOUR_TEMPLATE "../gauge/ends.inc.h"
#include "../core/each_storage.h"

#endif
