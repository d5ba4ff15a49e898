/* Rational functions, and the terms of single flavours. */
#include "probe.h"

#include "support/bounded.h"

#include <qcu/measure.h>

/* The number of times that the relative error swings to within 5% of its stated bound. */
static int swings_of(const qcu_rational *r) {
    int swings = 0, side = 0;
    for (int i = 0; i <= 20000; ++i) {
        const double x = r->lowest * pow(r->highest / r->lowest, (1 - cos(QCU_PI * i / 20000)) / 2);
        long double sum = r->constant;
        for (int k = 0; k < r->poles; ++k)
            sum += r->residues[k] / ((long double)x + r->shifts[k]);
        const double error = (double)(sum / powl(x, r->power) - 1) / r->error;
        cr_assert(fabs(error) <= 1, "x^%g at %g: %g of %g", r->power, x, error, r->error);
        if (fabs(error) > 0.95 && (error > 0 ? 1 : -1) != side) {
            side = error > 0 ? 1 : -1;
            ++swings;
        }
    }
    return swings;
}

/* By Chebyshev's theorem, 2 n + 2 alternations mark the best function with n poles. */
CASE(rational_functions, every_power_has_its_best_approximation) {
    const world *w = open_world(2, 2, 2, 2);
    static const double rows[][4] = {{-0.5, 1e-4, 4, 1e-10},   {0.25, 1e-6, 60, 1e-11},
                                     {-0.125, 1e-9, 20, 1e-9}, {-0.75, 0.3, 0.7, 1e-12},
                                     {0.99, 1e-2, 1, 1e-6},    {-0.005, 1e-3, 1, 1e-8},
                                     {-0.5, 1, 10, 0.01},      {-0.5, 1e-12, 2, 1e-10}};
    for (int i = 0; i < COUNT(rows); ++i) {
        qcu_rational r;
        OK(w, qcu_rational_approximate(w->context, rows[i][0], rows[i][1], rows[i][2], rows[i][3],
                                       &r));
        cr_assert(r.error <= rows[i][3] && swings_of(&r) == 2 * r.poles + 2,
                  "row %d: %d swings, %d poles", i, swings_of(&r), r.poles);
        for (int k = 0; k < r.poles; ++k)
            cr_assert(r.shifts[k] > (k ? r.shifts[k - 1] : 0) && r.residues[k] * r.power < 0);
    }
}

static double quarter_period(double complement) {
    double a = 1, g = complement;
    for (int i = 0; i < 20; ++i) {
        const double mean = (a + g) / 2;
        g = sqrt(a * g);
        a = mean;
    }
    return QCU_PI / (2 * a);
}

/* Zolotarev's error is 4 q^(2 n + 1) to first order, with the nome q of the range. */
CASE(rational_functions, the_inverse_root_has_zolotarevs_error) {
    const world *w = open_world(2, 2, 2, 2);
    for (int digits = 1; digits < 10; digits += 2) {
        const double ratio = pow(10, -digits), q = exp(-QCU_PI * quarter_period(sqrt(1 - ratio)) /
                                                       quarter_period(sqrt(ratio)));
        qcu_rational r;
        OK(w, qcu_rational_approximate(w->context, -0.5, 3 * ratio, 3, 1e-8, &r));
        AT_MOST(fabs(r.error / (4 * pow(q, 2 * r.poles + 1)) - 1), 0.03);
        AT_MOST(fabs(qcu_rational_value(&r, 2.25) * 1.5 - 1), r.error);
        cr_assert(4 * pow(q, 2 * r.poles - 1) > 0.97e-8);
    }
}

CASE(rational_functions, what_cannot_be_made_is_refused) {
    world *w = open_world(2, 2, 2, 2);
    qcu_rational r;
    FAILS(w, qcu_rational_approximate(w->context, -1, 0.1, 1, 1e-6, &r), QCU_ERROR_ARGUMENT,
          "power is -1");
    FAILS(w, qcu_rational_approximate(w->context, 0.5, 0, 1, 1e-6, &r), QCU_ERROR_ARGUMENT,
          "range is 0 to 1");
    FAILS(w, qcu_rational_approximate(w->context, 0.5, 0.1, 1, NAN, &r), QCU_ERROR_ARGUMENT,
          "error is");
    FAILS(w, qcu_rational_approximate(w->context, 0.5, 1e-20, 1e20, 1e-12, &r), QCU_ERROR_ARGUMENT,
          "48 poles");
    qcu_gauge *gauge = new_gauge(w, 0);
    qcu_term *term = NULL;
    FAILS(w,
          qcu_rational_term_create(
              w->context,
              &(qcu_rational_term_params){new_dirac(w, gauge, clover_params()), .flavours = 2},
              &term),
          QCU_ERROR_ARGUMENT, "flavours is 2");
    FAILS(w,
          qcu_rational_term_split(
              w->context, new_gauge_term(w, gauge, (qcu_gauge_action){.beta = 6}), 1, &term),
          QCU_ERROR_ARGUMENT, "not a rational term");
    qcu_dirac *massless = new_dirac(
        w, gauge, (qcu_dirac_params){.kappa = 0.125, .boundary[3].kind = QCU_BOUNDARY_PERIODIC});
    FAILS(w,
          qcu_term_refresh(w->context,
                           new_rational_term(w, (qcu_rational_term_params){.quark = massless}),
                           &(qcu_random){.seed = 1}),
          QCU_ERROR_ARGUMENT, "too near singular");
}

CASE(rational_terms, a_fresh_pseudofermion_has_the_action_of_its_noise) {
    world *w = open_world(4, 2, 2, 4);
    qcu_gauge *gauge = new_gauge(w, 0.5);
    for (int k = 0; k < 3; ++k) {
        qcu_dirac *quark =
            new_dirac(w, gauge,
                      (qcu_dirac_params){.kappa = 0.13,
                                         .csw = k == 1,
                                         .chemical_potential = 0.1 * k,
                                         .diquark.re = case_colours() == 2 && k == 1 ? 0.3 : 0});
        qcu_term *term = new_rational_term(
            w, (qcu_rational_term_params){quark, 0.75 * k, .whole_lattice = k == 1});
        qcu_spinor *eta = new_spinor(w, QCU_F64, k == 1 ? QCU_ALL_SITES : QCU_EVEN_SITES);
        qcu_random same = w->random;
        double norm = 0;
        OK(w, qcu_source_noise(w->context, eta, QCU_NOISE_GAUSSIAN, &same));
        OK(w, qcu_norm2(w->context, eta, &norm));
        OK(w, qcu_term_refresh(w->context, term, &w->random));
        AT_MOST(fabs(energy_of_term(w, term) / norm - 1), 2e-10);
    }
}

CASE(rational_terms, the_forces_of_all_poles_add_up_to_the_slope_with_every_boundary) {
    for (int k = 0; k < 5; ++k) {
        world *w = open_bounded(generic_boundary((qcu_time_kind)(k % 4)), 4, 2, 2, 4);
        qcu_gauge *gauge = new_gauge(w, 0.5);
        qcu_dirac *quark = new_dirac(
            w, gauge, (qcu_dirac_params){.kappa = 0.12, .csw = 1.3, .twist = k == 4 ? 0.1 : 0});
        qcu_term *terms[3] = {new_rational_term(
            w, (qcu_rational_term_params){quark, k == 1 ? 0.5 : 0, .force_error = 1e-10,
                                          .force_tolerance = 1e-11, .whole_lattice = k == 4})};
        terms[1] = low_poles_of(w, terms[0], k == 2 ? 1e9 : 1);
        terms[2] = low_poles_of(w, terms[1], k == 3 ? 1e-9 : 0.05);
        qcu_algebra *force = new_algebra(w, QCU_F64);
        OK(w, qcu_term_refresh(w->context, terms[0], &w->random));
        for (int i = 0; i < 3; ++i)
            OK(w, qcu_term_force(w->context, terms[i], 1, force));
        cr_assert(energy_of_term(w, terms[1]) == 0);
        AT_MOST(force_error(w, links_of(w, gauge), force, term_energy,
                            &(term_on_links){terms[0], gauge}),
                1e-7);
    }
}

CASE(determinants, pseudofermions_estimate_a_single_flavours) {
    world *w = open_world(2, 2, 2, 2);
    qcu_gauge *gauge = new_gauge(w, 0.4);
    const qcu_dirac_params params[2] = {{.kappa = 0.11, .csw = 1}, {.kappa = 0.118, .csw = 1.5}};
    qcu_term *terms[2];
    for (int i = 0; i < 2; ++i)
        terms[i] = new_rational_term(w, (qcu_rational_term_params){new_dirac(w, gauge, params[i]),
                                                                   .error = 1e-5,
                                                                   .energy_tolerance = 1e-5});
    check_weight_ratio(w, terms,
                       dense_log_det(w, links_of(w, gauge), params[1], 1, 0, 0) -
                           dense_log_det(w, links_of(w, gauge), params[0], 1, 0, 0));
}

CASE(rational_terms, the_range_widens_when_the_spectrum_leaves_it) {
    world *w = open_world(4, 2, 2, 4);
    qcu_gauge *gauge = new_gauge(w, 2);
    qcu_dirac *quark = new_dirac(
        w, gauge, (qcu_dirac_params){.kappa = 0.124, .boundary[3].kind = QCU_BOUNDARY_PERIODIC});
    qcu_term *narrow = new_rational_term(
                 w, (qcu_rational_term_params){quark, .lowest = 0.9, .highest = 1.8}),
             *wide = new_rational_term(
                 w, (qcu_rational_term_params){quark, .lowest = 1e-7, .highest = 30});
    OK(w, qcu_term_refresh(w->context, narrow, &w->random));
    OK(w, qcu_copy(w->context, qcu_term_pseudofermion(narrow), qcu_term_pseudofermion(wide)));
    /* On unit links the Schur complement's least singular value is 1 - (8 kappa)^2. */
    const double least = pow(1 - pow(8 * 0.124, 2), 2);
    cr_assert(qcu_rational_of_term(narrow)->lowest > 10 * least);
    set_links(w, gauge, links_of(w, new_gauge(w, 0)));
    AT_MOST(fabs(energy_of_term(w, narrow) / energy_of_term(w, wide) - 1), 2e-10);
    cr_assert(qcu_rational_of_term(narrow)->lowest < least &&
              qcu_rational_of_term(wide)->lowest == 1e-7);
}

/* Where the spectrum thins out, a short Lanczos run ends well above its lowest eigenvalue. */
CASE(determinants, the_range_holds_the_true_lowest_eigenvalue) {
    world *w = open_world(4, 4, 4, 8);
    qcu_gauge *gauge = new_gauge(w, 0.6);
    for (int k = 0; k < 3; ++k) {
        qcu_dirac *quark =
            new_dirac(w, gauge, (qcu_dirac_params){.kappa = 0.15 + 0.01 * k, .csw = 1.5});
        double least = 0;
        OK(w, qcu_normal_eigenpairs(w->context, quark, QCU_SCHUR_ASYMMETRIC,
                                    new_spinor(w, QCU_F64, QCU_EVEN_SITES),
                                    &(qcu_eigen_params){.tolerance = 1e-7}, &least, NULL, NULL));
        qcu_term *term = new_rational_term(
            w, (qcu_rational_term_params){quark, .error = 1e-3, .lowest = 1.05 * least,
                                          .highest = 30, .energy_tolerance = 0.1});
        OK(w, qcu_term_refresh(w->context, term, &w->random));
        cr_assert(qcu_rational_of_term(term)->lowest < least / 2);
    }
}
