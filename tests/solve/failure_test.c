/* Solves that cannot succeed, or not by the first method. */
#include "setting.h"

CASE(failure, a_nan_source_or_guess_is_an_error_and_x_is_kept) {
    const setting s = small_setting(clover_params());
    world *w = s.w;
    site_vector *values = random_vector(w, 1);
    values[w->lattice.volume - 1].e[3][1] = NAN;
    qcu_spinor *poisoned = spinor_from(w, QCU_F64, QCU_ALL_SITES, values),
               *clean = new_noise(w, QCU_F64, QCU_ALL_SITES);
    const site_vector *before = values_of(w, clean);
    for (qcu_method method = QCU_AUTO; method < QCU_METHOD_COUNT; ++method) {
        FAILS(w,
              qcu_solve(w->context, s.dirac, clean, poisoned, &(qcu_solve_params){.method = method},
                        NULL),
              QCU_ERROR_NOT_FINITE, "b holds a NaN");
        FAILS(w,
              qcu_solve(w->context, s.dirac, poisoned, clean,
                        &(qcu_solve_params){.method = method, .use_guess = true}, NULL),
              QCU_ERROR_NOT_FINITE, "initial guess");
        cr_assert(same_vector_bits(w, values_of(w, clean), before));
    }
    /* Both x and the cached work space now hold NaNs. */
    for (qcu_method method = QCU_AUTO; method < QCU_METHOD_COUNT; ++method)
        checked_solve(&s, (qcu_solve_params){.method = method}, poisoned, clean);
}

CASE(failure, an_unreachable_tolerance_ends_in_bounded_work) {
    const setting s = small_setting(clover_params());
    qcu_spinor *x = new_spinor(s.w, QCU_F64, QCU_ALL_SITES),
               *b = new_noise(s.w, QCU_F64, QCU_ALL_SITES);
    for (qcu_method method = QCU_AUTO; method < QCU_METHOD_COUNT; ++method) {
        qcu_solve_params params = {.method = method};
        const int usual = checked_solve(&s, params, x, b).iterations;
        qcu_solve_result result;
        params.tolerance = method % 2 ? 1e-300 : 1e-18;
        FAILS(s.w, qcu_solve(s.w->context, s.dirac, x, b, &params, &result), QCU_ERROR_STAGNATED,
              "stagnated at a true relative residual");
        AT_MOST(result.iterations, 5 * usual);
        AT_MOST(plain_residual(&s, params, x, b), 2e-15);
    }
}

CASE(failure, the_iteration_limit_hands_back_the_best_solution) {
    const setting s = small_setting(clover_params());
    qcu_spinor *x = new_spinor(s.w, QCU_F64, QCU_ALL_SITES),
               *b = new_noise(s.w, QCU_F64, QCU_ALL_SITES);
    for (qcu_method method = QCU_AUTO; method <= QCU_GCR; ++method) {
        const qcu_solve_params params = {.method = method, .max_iterations = 7};
        qcu_solve_result result;
        FAILS(s.w, qcu_solve(s.w->context, s.dirac, x, b, &params, &result),
              QCU_ERROR_MAX_ITERATIONS, "after 7 iterations");
        AT_MOST(fabs(plain_residual(&s, params, x, b) - result.residual), 1e-14);
        AT_MOST(result.residual, 0.3);
    }
}

/* Far beyond the critical kappa the spectrum surrounds zero, and BiCGStab gets nowhere. */
CASE(hard, auto_changes_method_by_itself) {
    const setting s = small_setting((qcu_dirac_params){.kappa = 0.6, .twist = 0.02});
    qcu_spinor *x = new_spinor(s.w, QCU_F64, QCU_ALL_SITES),
               *b = new_noise(s.w, QCU_F64, QCU_ALL_SITES);
    cr_assert_eq(checked_solve(&s, (qcu_solve_params){0}, x, b).method, QCU_CG);
}

/* At kappa = 1/8 the free periodic operator has zero modes. */
CASE(hard, a_singular_operator_is_reported_in_bounded_work) {
    world *w = open_world(4, 4, 4, 4);
    const setting s =
        setting_on(w, new_gauge(w, 0),
                   (qcu_dirac_params){.kappa = 0.125, .boundary[3].kind = QCU_BOUNDARY_PERIODIC});
    qcu_spinor *x = new_spinor(w, QCU_F64, QCU_ALL_SITES),
               *b = new_noise(w, QCU_F64, QCU_ALL_SITES);
    qcu_solve_result result;
    FAILS(w, qcu_solve(w->context, s.dirac, x, b, NULL, &result), QCU_ERROR_STAGNATED, "stagnated");
    AT_MOST(result.iterations, 5000);
}

CASE(hard, a_nearly_singular_operator_is_solved) {
    world *w = open_world(4, 4, 4, 4);
    const setting s = setting_on(
        w, new_gauge(w, 1e-4),
        (qcu_dirac_params){.kappa = 0.124999, .csw = 1, .boundary[3].kind = QCU_BOUNDARY_PERIODIC});
    qcu_spinor *x = new_spinor(w, QCU_F64, QCU_ALL_SITES),
               *b = new_noise(w, QCU_F64, QCU_ALL_SITES);
    OK(w, qcu_solve(w->context, s.dirac, x, b, NULL, NULL));
    AT_MOST(plain_residual(&s, (qcu_solve_params){0}, x, b), 1e-10);
}
