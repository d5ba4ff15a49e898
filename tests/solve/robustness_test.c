/* The default solver near the critical mass, and on fields that compression finds awkward. */
#include "setting.h"

#include <stdio.h>
#include <stdlib.h>

static void check_default_solve(const world *w, qcu_dirac *dirac, qcu_spinor *const fields[3]) {
    qcu_solve_result result;
    double residual2 = 1;
    OK(w, qcu_solve(w->context, dirac, fields[0], fields[1], NULL, &result));
    fprintf(stderr, " %d iterations, ending with %s in %s at %.1e\n", result.iterations,
            qcu_method_name(result.method), qcu_storage_name(result.precision), result.residual);
    cr_assert(result.method == QCU_BICGSTAB || result.method == QCU_MULTIGRID);
    cr_assert_eq(result.precision, qcu_context_describe(w->context).cuda ? QCU_I16 : QCU_F32);
    OK(w, qcu_dirac_apply(w->context, dirac, QCU_FULL, QCU_PLAIN, fields[2], fields[0]));
    OK(w, qcu_axpy_norm2(w->context, -1, fields[1], fields[2], &residual2));
    AT_MOST(sqrt(residual2), 1.001e-10);
}

static void check_light_quarks(int extent, int seeds) {
    need_long_tests();
    world *w = open_world(extent, extent, extent, extent);
    qcu_gauge *gauge = new_gauge(w, 0);
    qcu_dirac *dirac = new_dirac(w, gauge, clover_params());
    qcu_spinor *fields[3];
    for (int i = 0; i < 3; ++i)
        fields[i] = new_spinor(w, QCU_F64, QCU_ALL_SITES);
    OK(w, qcu_source_point(w->context, fields[1], (int[]){0, 0, 0, 0}, 0, 0));
    for (int seed = 1; seed <= seeds; ++seed) {
        qcu_random random = {.seed = (uint64_t)seed};
        OK(w, qcu_gauge_haar(w->context, gauge, &random));
        OK(w, qcu_gauge_heat_bath(w->context, gauge, 6.0, 400, 4, &random));
        for (int i = 0; i < 2; ++i) {
            const qcu_dirac_params params = {.kappa = 0.1348 + 0.0002 * i, .csw = 1.769};
            OK(w, qcu_dirac_set_params(w->context, dirac, &params));
            fprintf(stderr, "%d^4, seed %d, kappa %.4f:", extent, seed, params.kappa);
            check_default_solve(w, dirac, fields);
        }
    }
}

CASE(long, auto_converges_without_a_fallback_on_16) { check_light_quarks(16, 10); }
CASE(long, auto_converges_without_a_fallback_on_32) { check_light_quarks(32, 2); }

CASE(hard, a_cold_starts_first_steps_are_solved_in_every_precision) {
    world *w = open_world(4, 4, 4, 8);
    qcu_gauge *gauge = new_gauge(w, 0);
    qcu_spinor *x = new_spinor(w, QCU_F64, QCU_ALL_SITES),
               *b = new_spinor(w, QCU_F64, QCU_ALL_SITES);
    OK(w, qcu_source_point(w->context, b, (int[]){0, 0, 0, 0}, 0, 0));
    for (int step = 0; step < 4; ++step) {
        const setting s = setting_on(w, gauge, (qcu_dirac_params){.kappa = 0.124, .csw = 1.769});
        for (qcu_storage precision = QCU_STORAGE_DEFAULT; precision < QCU_STORAGE_END; ++precision)
            checked_solve(&s, (qcu_solve_params){.precision = precision}, x, b);
        OK(w, qcu_gauge_heat_bath(w->context, gauge, step == 0 ? 1e6 : 6, 1, 0, &w->random));
    }
}

/* Slightly outside, a compressed form still passes in 16 bits but not in f64. */
CASE(hard, links_outside_the_group_are_solved_as_they_are) {
    world *w = open_world(4, 4, 4, 4);
    qcu_gauge *gauge = new_gauge(w, 0.5);
    qcu_spinor *x = new_spinor(w, QCU_F64, QCU_ALL_SITES),
               *b = new_noise(w, QCU_F64, QCU_ALL_SITES);
    matrix *links = links_of(w, gauge);
    const double stretches[] = {1e-7, 3e-5, 0.3};
    for (int i = 0; i < COUNT(stretches); ++i) {
        for (int n = 0; n < 4 * w->lattice.volume; ++n)
            links[n].e[n % 3][n / 3 % 3] *= 1 + stretches[i];
        set_links(w, gauge, links);
        const setting s = setting_on(w, gauge, (qcu_dirac_params){.kappa = 0.11, .csw = 1});
        for (qcu_storage precision = QCU_STORAGE_DEFAULT; precision < QCU_STORAGE_END; ++precision)
            checked_solve(&s, (qcu_solve_params){.precision = precision}, x, b);
    }
}
