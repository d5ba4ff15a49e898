/* What is measured at each step of a gradient flow. */
#ifndef FLOW_POINT_H
#define FLOW_POINT_H

#include <qcu/measure.h>

typedef struct flow_point {
    double energy, energy_plaquette, energy_improved, charge, charge_improved;
} flow_point;

/* The slices that count in the energy: all, or with boundaries in time the middle half. */
typedef struct flow_bulk {
    int first, last;
} flow_bulk;

flow_bulk bulk_of(const qcu_context *context);

/* A search for a scale ends when the flow's radius, the root of 8 t, is the lattice's extent. */
double last_flow_time(const qcu_context *context);

/* `slices` has an entry for each time slice. */
qcu_status measure_flow_point(qcu_context *context, const qcu_gauge *gauge, flow_point *point,
                              qcu_topology *slices);

#endif
