#include "step_count.h"

/* dH grows with the root of the volume, and with the step to this power. */
static double order_of(const model *m) { return m->integrator == QCU_OMF4 ? 4 : 2; }

step_count first_step_count(const model *m, const int lattice[4]) {
    const double on_256_sites = m->integrator == QCU_OMF4 ? 3 : m->integrator == QCU_OMF2 ? 7 : 20;
    const double volume = (double)lattice[0] * lattice[1] * lattice[2] * lattice[3];
    return (step_count){
        (int)fmin(ceil(m->length * on_256_sites * pow(volume / 256, 0.5 / order_of(m))), 1e6), 0};
}

/* A mean |dH| of 0.2 gives 90% acceptance. Too few steps cost more than too many, so they fall
 * slowly. */
void revise_step_count(step_count *count, const model *m, int trajectory, double energy_change) {
    count->violation += fmin(fabs(energy_change), trajectory <= 4 ? 10 : 2);
    if (trajectory > 4 && (trajectory & (trajectory - 1)))
        return;
    const double mean = count->violation / (trajectory <= 4 ? 1 : 0.5 * trajectory);
    const double factor = fmax(pow(mean / 0.2, 1 / order_of(m)), trajectory <= 4 ? 1 : 0.7);
    *count = (step_count){(int)fmin(ceil(count->steps * fmin(factor, 2) - 0.1), 1e6), 0};
}
