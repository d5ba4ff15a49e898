/* Solves and estimators with two colours. */
#include "support/gorkov.h"

static const qcu_dirac_params dense = {
    .kappa = 0.15, .csw = 0.6, .chemical_potential = 0.3, .diquark = {0.3, 0.1}};

CASE(diquark, every_method_solves_g_and_its_adjoint) {
    use_colours(2);
    world *w = open_world(4, 4, 4, 4);
    qcu_gauge *gauge = new_gauge(w, 1.2);
    qcu_dirac *dirac = new_dirac(w, gauge, dense);
    const plain_gorkov g = plain_gorkov_of(w, links_of(w, gauge), dense);
    qcu_spinor *x = new_gorkov(w, QCU_F64, QCU_ALL_SITES, 2),
               *b = new_gorkov(w, QCU_F64, QCU_ALL_SITES, 2);
    OK(w, qcu_source_noise(w->context, b, QCU_NOISE_GAUSSIAN, &w->random));
    for (int k = 0; k < 12; ++k) {
        const qcu_solve_params params = {.method = (qcu_method)(k % 4),
                                         .mode = (qcu_mode)(k % 3),
                                         .precision = (qcu_storage)(QCU_F64 + k / 4),
                                         .tolerance = 1e-11};
        qcu_solve_result results[2];
        OK(w, qcu_solve(w->context, dirac, x, b, &params, results));
        pair image = plain_gorkov_apply(&g, QCU_FULL, params.mode == QCU_ADJOINT, QCU_ALL_SITES,
                                        pair_of(w, qcu_spinor_column(x, 1)));
        if (params.mode == QCU_NORMAL)
            image = plain_gorkov_apply(&g, QCU_FULL, true, QCU_ALL_SITES, image);
        AT_MOST(results[1].residual, 1e-11);
        AT_MOST(fabs(pair_distance(w, image, pair_of(w, qcu_spinor_column(b, 1))) -
                     results[1].residual),
                1e-14);
    }
}

CASE(diquark, the_half_system_contains_the_source) {
    use_colours(2);
    world *w = open_world(4, 4, 4, 4);
    qcu_gauge *gauge = new_gauge(w, 1.2);
    qcu_dirac *dirac = new_dirac(w, gauge, dense);
    const reference m = reference_dirac(&w->lattice, links_of(w, gauge), dense, NULL);
    const double source = pow(dense.kappa, 2) * qcu_cnorm_f64(dense.diquark), shifts[] = {0, 0.1};
    qcu_spinor *x = new_batch(w, QCU_F64, QCU_ALL_SITES, 2),
               *b = new_noise(w, QCU_F64, QCU_ALL_SITES);
    for (qcu_storage precision = QCU_STORAGE_DEFAULT; precision < QCU_STORAGE_END; ++precision) {
        const qcu_solve_params params = {.mode = QCU_NORMAL, .precision = precision};
        OK(w, qcu_solve_shifts(w->context, dirac, shifts, x, b, &params, NULL));
        OK(w, qcu_solve(w->context, dirac, qcu_spinor_column(x, 0), b, &params, NULL));
        for (int i = 0; i < 2; ++i) {
            const site_vector *solution = values_of(w, qcu_spinor_column(x, i));
            AT_MOST(vector_distance(w,
                                    vector_sum(w,
                                               reference_apply(&m, QCU_FULL, QCU_NORMAL,
                                                               QCU_ALL_SITES, solution),
                                               source + shifts[i], solution),
                                    values_of(w, b)),
                    1e-10);
        }
    }
}

CASE(diquark, the_factors_beat_cg_for_any_source_and_batch) {
    use_colours(2);
    world *w = open_world(4, 4, 4, 4);
    qcu_gauge *gauge = new_gauge(w, 1.2);
    qcu_spinor *x = new_batch(w, QCU_F64, QCU_ALL_SITES, 7),
               *b = new_batch(w, QCU_F64, QCU_ALL_SITES, 7);
    OK(w, qcu_source_noise(w->context, b, QCU_NOISE_GAUSSIAN, &w->random));
    const double sources[] = {0, 1e-30, 1e-5, 0.04, 1};
    for (int i = 0; i < COUNT(sources); ++i) {
        qcu_dirac_params params = dense;
        params.diquark = qcu_cmake_f64(0.6 * sources[i], -0.8 * sources[i]);
        qcu_dirac *dirac = new_dirac(w, gauge, params);
        const reference m = reference_dirac(&w->lattice, links_of(w, gauge), params, NULL);
        qcu_solve_result by_cg, results[7];
        OK(w, qcu_solve(w->context, dirac, qcu_spinor_column(x, 0), qcu_spinor_column(b, 6),
                        &(qcu_solve_params){.mode = QCU_NORMAL, .method = QCU_CG}, &by_cg));
        OK(w, qcu_solve(w->context, dirac, x, b, &(qcu_solve_params){.mode = QCU_NORMAL}, results));
        const site_vector *solution = values_of(w, qcu_spinor_column(x, 6));
        AT_MOST(
            vector_distance(
                w,
                vector_sum(w, reference_apply(&m, QCU_FULL, QCU_NORMAL, QCU_ALL_SITES, solution),
                           pow(params.kappa * sources[i], 2), solution),
                values_of(w, qcu_spinor_column(b, 6))),
            1e-10);
        cr_assert(results[6].method == QCU_BICGSTAB && 2 * results[6].iterations < by_cg.iterations,
                  "j = %g: %d against %d", sources[i], results[6].iterations, by_cg.iterations);
    }
}

/* With unit links, det G is the product over momenta of (|a^2 + s^2|^2 + 2 h (|a|^2 + |s|^2) +
 * h^2)^4, where M = a + i s.gamma and h = kappa^2 j^2. `time` scales the hops in time. */
static double free_log_det(const lattice *l, double kappa, double mu, double j, double time,
                           double mass) {
    double sum = 0;
    for (int n = 0; n < l->volume; ++n) {
        number a = mass, square = 0;
        double size = 0;
        for (int nu = 0; nu < 4; ++nu) {
            const number p = (2 * coordinate(l, n, nu) + (nu == 3)) * QCU_PI / l->extent[nu] -
                             (nu == 3 ? I * mu : 0);
            const number s = 2 * kappa * (nu == 3 ? time : 1) * csin(p);
            a -= 2 * kappa * (nu == 3 ? time : 1) * ccos(p);
            square += s * s;
            size += pow(cabs(s), 2);
        }
        const double h = pow(kappa * j, 2);
        sum += 4 * log(pow(cabs(a * a + square), 2) + 2 * h * (pow(cabs(a), 2) + size) + h * h);
    }
    return sum / l->volume;
}

static void check_estimate(qcu_estimate found, double exact, double largest_error) {
    cr_assert(fabs(found.mean - exact) <= 4 * found.error && found.error <= largest_error,
              "%g +- %g, but exactly %g", found.mean, found.error, exact);
}

/* Each observable is a derivative of ln det G. */
CASE(diquark, estimators_agree_with_free_quarks_within_their_errors) {
    use_colours(2);
    world *w = open_world(4, 4, 4, 4);
    const double kappa = 0.12, mu = 0.7, step = 1e-5;
    for (int halves = 1; halves <= 2; ++halves) {
        const double j = halves == 2 ? 0.8 : 0;
        double slopes[4];
        for (int k = 0; k < 4; ++k) {
            const double d[4] = {step * (k == 0), step * (k == 1), step * (k == 2),
                                 step * (k == 3)};
            slopes[k] =
                (free_log_det(&w->lattice, kappa, mu + d[3], j + d[1], 1 + d[2], 1 + d[0]) -
                 free_log_det(&w->lattice, kappa, mu - d[3], j - d[1], 1 - d[2], 1 - d[0])) /
                (2 * step);
        }
        qcu_dirac *dirac = new_dirac(
            w, new_gauge(w, 0),
            (qcu_dirac_params){.kappa = kappa, .chemical_potential = mu, .diquark.re = j});
        qcu_spinor *noise = halves == 2 ? new_gorkov(w, QCU_F32, QCU_ALL_SITES, 25)
                                        : new_batch(w, QCU_F64, QCU_ALL_SITES, 25);
        qcu_quark_observables found;
        OK(w, qcu_source_noise(w->context, noise, QCU_NOISE_COMPLEX_Z2, &w->random));
        OK(w, qcu_measure_quarks(w->context, dirac, noise, &(qcu_solve_params){.tolerance = 1e-5},
                                 &found));
        check_estimate(found.chiral_condensate, slopes[0] / 4, 0.03);
        check_estimate(found.diquark_condensate, slopes[1] / 2, 0.004);
        check_estimate(found.energy_density, slopes[2] / 2, 0.03);
        check_estimate(found.number_density, slopes[3] / 2, 0.03);
        cr_assert(found.number_density.mean > 10 * found.number_density.error &&
                  found.iterations > 25);
        OK(w, qcu_measure_quarks(w->context, dirac, qcu_spinor_column(noise, 0), NULL, &found));
        cr_assert(isnan(found.energy_density.error));
        FAILS(w,
              qcu_measure_quarks(w->context, dirac, noise, &(qcu_solve_params){.max_iterations = 1},
                                 &found),
              QCU_ERROR_MAX_ITERATIONS, "qcu_measure_quarks");
        if (halves == 2)
            FAILS(w,
                  qcu_measure_quarks(w->context, dirac, new_noise(w, QCU_F64, QCU_ALL_SITES), NULL,
                                     &found),
                  QCU_ERROR_MISMATCH, "Gor'kov");
    }
}
