/* The scales t0 and w0, from the polynomial through the nearest values of t^2 E. */
#ifndef QCU_MEASURE_LINKS_SCALES_H
#define QCU_MEASURE_LINKS_SCALES_H

#include "api.h"

enum { QCU_SCALE_POINTS = 6 };

typedef struct qcu_flow_history {
    int count;
    const double *times, *energies;
} qcu_flow_history;

/* t^2 E or t d/dt of it, for t between entries i - 1 and i, by Neville's scheme. */
QCU_PRIVATE double qcu_scaled_energy(qcu_flow_history h, int i, double t, bool derivative) {
    const int points = h.count < QCU_SCALE_POINTS ? h.count : (int)QCU_SCALE_POINTS,
              first = (int)fmax(fmin(i - QCU_SCALE_POINTS * 0.5, h.count - points), 0);
    const double *at = h.times + first;
    double value[QCU_SCALE_POINTS] = {0}, slope[QCU_SCALE_POINTS] = {0};
    for (int k = 0; k < points; ++k)
        value[k] = at[k] * at[k] * h.energies[first + k];
    for (int order = 1; order < points; ++order)
        for (int k = 0; k + order < points; ++k) {
            const double span = at[k + order] - at[k], share = (t - at[k]) / span,
                         rise = value[k + 1] - value[k];
            slope[k] += share * (slope[k + 1] - slope[k]) + rise / span;
            value[k] += share * rise;
        }
    return derivative ? t * slope[0] : value[0];
}

/* The first time at which it rises through the reference. */
QCU_PRIVATE double qcu_crossing_time(qcu_flow_history h, double reference, bool derivative) {
    int i = 0;
    while (i < h.count && !(qcu_scaled_energy(h, i, h.times[i], derivative) >= reference))
        ++i;
    if (i == 0 || i == h.count)
        return NAN;
    double below = h.times[i - 1], above = h.times[i];
    for (int halving = 0; halving < 60; ++halving) {
        const double middle = (below + above) / 2;
        *(qcu_scaled_energy(h, i, middle, derivative) < reference ? &below : &above) = middle;
    }
    return above;
}

QCU_API qcu_scales qcu_flow_scales(int count, const double *times, const double *energies,
                                   double reference) {
    const qcu_flow_history h = {times && energies ? count : 0, times, energies};
    reference = reference != 0 ? reference : 0.3;
    const qcu_scales scales = {qcu_crossing_time(h, reference, false),
                               sqrt(qcu_crossing_time(h, reference, true))};
    return scales;
}

#endif
