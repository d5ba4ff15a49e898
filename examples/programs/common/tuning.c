#include "tuning.h"

#include <limits.h>

static double volume_of(const int lattice[4]) {
    return (double)lattice[0] * lattice[1] * lattice[2] * lattice[3];
}

qcu_integrator usual_integrator(const int lattice[4]) {
    return volume_of(lattice) >= 16384 ? QCU_OMF4 : QCU_OMF2;
}

model usual_algorithm(qcu_integrator integrator) {
    return (model){.length = 1,
                   .integrators = {integrator, integrator, integrator},
                   .inner_steps = integrator != QCU_OMF4,
                   .gauge_steps = integrator == QCU_OMF4   ? 1
                                  : integrator == QCU_OMF2 ? 2
                                                           : 3,
                   .solver = {.force_tolerance = 1e-9, .energy_tolerance = 1e-11}};
}

/* dH grows with the root of the volume, and with the step to this power. */
static double order_of(const model *m) { return m->integrators[OUTER_SCALE] == QCU_OMF4 ? 4 : 2; }

/* A split pair has smaller forces, above all if the largest are on the inner scale. */
step_count first_step_count(const model *m, const int lattice[4]) {
    const double on_256_sites = m->integrators[OUTER_SCALE] == QCU_OMF4   ? 3
                                : m->integrators[OUTER_SCALE] == QCU_OMF2 ? 7
                                                                          : 20;
    const double share = ratio_count(m) == 0 ? 1 : m->inner_steps > 0 ? 0.4 : 0.65;
    const double steps =
        ceil(m->length * share * on_256_sites * pow(volume_of(lattice) / 256, 0.5 / order_of(m)));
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

void split_domain_walls(model *m) {
    static const double ladder[] = {0.005, 0.02, 0.1, 0.4};
    const int group = split_group(m);
    int count = 0;
    for (int i = 0; i < MAX_RATIOS; ++i)
        m->heavy_kappas[i] = 0;
    for (int i = 0; group >= 0 && i < COUNT_OF(ladder); ++i)
        if (ladder[i] > 2.5 * m->further.groups[group].mass)
            m->heavy_kappas[count++] = ladder[i];
}

/* Of M, as a mass. Inverse iteration from noise ends within about a factor 1.5 above it. A solve
 * that fails counts as zero, and leaves the message to the trajectory. */
static double least_singular_value(const simulation *s, double kappa) {
    enum { ROUNDS = 4 };
    const qcu_solve_params params = {.tolerance = 1e-3, .mode = QCU_NORMAL};
    qcu_spinor *v[2] = {NULL, NULL};
    double norm2[2] = {0, 0};
    simulation_update_stout(s);
    qcu_status status = qcu_spinor_create(s->context, NULL, &v[0]);
    status = status ? status : qcu_spinor_create(s->context, NULL, &v[1]);
    status = status ? status
                    : qcu_source_noise(s->context, v[0], QCU_NOISE_COMPLEX_Z2, &(qcu_random){0});
    for (int i = 1; status == QCU_OK && i <= ROUNDS; ++i) {
        status = qcu_solve(s->context, s->pair, v[i % 2], v[1 - i % 2], &params, NULL);
        status = status ? status : qcu_norm2(s->context, v[i % 2], &norm2[i % 2]);
    }
    for (int i = 0; i < 2; ++i)
        qcu_spinor_destroy(v[i]);
    if (status == QCU_ERROR_MEMORY || status == QCU_ERROR_INTERRUPTED)
        simulation_check(s, status);
    const bool solved = status == QCU_OK;
    return solved ? pow(norm2[1 - ROUNDS % 2] / norm2[ROUNDS % 2], 0.25) / (2 * kappa) : 0;
}

/* The heavy quarks are on a ladder of masses above the pair's, down to twice its gap. */
void revise_splitting(simulation *s, model *m, step_count *steps) {
    static const double ladder[MAX_RATIOS] = {0.008, 0.035, 0.15, 0.6};
    const int age = steps->age;
    const bool power_of_four = age > 1 && !(age & (age - 1)) && age % 3 == 1;
    if (!s->pair || !(age == 0 || power_of_four))
        return;
    const double gap = least_singular_value(s, m->quark.kappa);
    const int former = ratio_count(m);
    int count = 0;
    for (int i = 0; i < MAX_RATIOS; ++i)
        m->heavy_kappas[i] = 0;
    for (int i = 0; i < MAX_RATIOS; ++i)
        if (ladder[i] > 2 * gap)
            m->heavy_kappas[count++] = round(1e8 / (1 / m->quark.kappa + 2 * ladder[i])) / 1e8;
    if (count > 0 || former > 0)
        simulation_make_terms(s, m);
    const qcu_context_info info = qcu_context_describe(s->context);
    if (age == 0)
        *steps = first_step_count(m, info.lattice);
}
