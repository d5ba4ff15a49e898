#include "step_count.h"

#include <limits.h>

/* dH grows with the root of the volume, and with the step to this power. */
static double order_of(const model *m) { return m->integrator == QCU_OMF4 ? 4 : 2; }

step_count first_step_count(const model *m, const int lattice[4]) {
    const double on_256_sites = m->integrator == QCU_OMF4 ? 3 : m->integrator == QCU_OMF2 ? 7 : 20;
    const double volume = (double)lattice[0] * lattice[1] * lattice[2] * lattice[3];
    const double steps = ceil(m->length * on_256_sites * pow(volume / 256, 0.5 / order_of(m)));
    return (step_count){.steps = (int)fmin(steps, 1e6)};
}

/* A mean |dH| of 0.2 gives 90% acceptance. Too few steps cost more than too many, so they fall
 * slowly. */
void revise_step_count(step_count *count, const model *m, double energy_change) {
    const int age = count->age += count->age < INT_MAX;
    count->violation += fmin(fabs(energy_change), age <= 4 ? 10 : 2);
    if (age > 4 && (age & (age - 1)))
        return;
    const double mean = count->violation / (age <= 4 ? 1 : 0.5 * age);
    const double factor = fmax(pow(mean / 0.2, 1 / order_of(m)), age <= 4 ? 1 : 0.7);
    count->steps = (int)fmin(ceil(count->steps * fmin(factor, 2) - 0.1), 1e6);
    count->violation = 0;
}
