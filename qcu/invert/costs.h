/* What multigrid and BiCGStab cost, for the choice between them. */
#ifndef QCU_INVERT_COSTS_H
#define QCU_INVERT_COSTS_H

#include "../lattice/context.h"

typedef struct qcu_costs {
    double setup;     /* of multigrid; infinite where it is not to be chosen */
    double upkeep;    /* of its levels and null vectors, for each step of the links */
    double iteration; /* of BiCGStab, per column, less what the same difficulty costs multigrid */
    double digit;     /* gained by multigrid's cycles, per column */
} qcu_costs;

/* Microseconds, of which only the ratios count. The last two grow with the volume, and are for 32^4
 * sites. The columns of a batch share the first two. */
typedef struct qcu_cost_terms {
    double latency, matrices, vectors;
} qcu_cost_terms;

QCU_PRIVATE double qcu_cost_of(qcu_cost_terms terms, double volume, int together) {
    return (terms.latency + terms.matrices * volume) / together + terms.vectors * volume;
}

QCU_PRIVATE qcu_costs qcu_costs_of(const qcu_context *context, int together) {
    /* The set-up, an iteration and a digit: on an AVX-512 core, and on an H100. */
    static const qcu_cost_terms terms[2][3] = {
        {{0, 0, 110e6}, {0, 20e3, 100e3}, {0, 1.5e6, 1.05e6}},
        {{10e3, 0, 350e3}, {17, 135, 385}, {600, 2600, 2050}}};
    /* Cycles slow down towards the critical mass too, by this share of what BiCGStab takes. */
    const double slowing = 0.07;
    const qcu_geometry *g = &context->geometry;
    const qcu_cost_terms *own = terms[QCU_ON_GPU];
    const double volume = 2.0 * g->sites / (1 << 20) * context->colours / 3;
    /* The model knows nothing of messages, which bound the coarse levels of a GPU's small share. */
    const bool can_pay = g->sites >= (QCU_ON_GPU && g->split ? 1 << 16 : 1 << 13);
    const qcu_costs costs = {can_pay ? qcu_cost_of(own[0], volume, 1) : (double)INFINITY,
                             0.2 * qcu_cost_of(own[0], volume, 1),
                             (1 - slowing) * qcu_cost_of(own[1], volume, together),
                             qcu_cost_of(own[2], volume, together)};
    return costs;
}

#endif
