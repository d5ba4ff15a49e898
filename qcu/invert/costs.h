/* What multigrid and BiCGStab cost, for the choice between them. */
#ifndef QCU_INVERT_COSTS_H
#define QCU_INVERT_COSTS_H

#include "../lattice/context.h"

typedef struct qcu_costs {
    double setup;     /* of multigrid; infinite where it is not to be chosen */
    double iteration; /* of BiCGStab, per column */
    double digit;     /* gained by multigrid's cycles, per column */
} qcu_costs;

/* In microseconds on an H200; only the ratios count, and they hold on an H100. Each cost is a
 * latency and a part that grows with the volume. The columns of a batch share the first, and the
 * links. */
QCU_PRIVATE qcu_costs qcu_costs_of(const qcu_context *context, int together) {
    const qcu_geometry *g = &context->geometry;
    const double volume = 2.0 * g->sites / (1 << 20) * context->colours / 3;
    /* The CPU's set-up is too slow, and with halos the host must run the loops of all levels. */
    const bool can_pay = QCU_ON_GPU && g->sites >= (g->split ? 1 << 16 : 1 << 13);
    const qcu_costs costs = {can_pay ? 22e3 + 870e3 * volume : (double)INFINITY,
                             (28 + 57 * volume) / together + 383 * volume,
                             (1500 + 4000 * volume) / together + 2750 * volume};
    return costs;
}

#endif
