#include "setting.h"

CASE(methods, every_method_and_precision_reaches_the_true_residual) {
    const setting s = small_setting(clover_params());
    qcu_spinor *x = new_spinor(s.w, QCU_F64, QCU_ALL_SITES),
               *b = new_noise(s.w, QCU_F64, QCU_ALL_SITES);
    for (qcu_method method = QCU_AUTO; method <= QCU_GCR; ++method) {
        int in_f64 = 0;
        for (qcu_storage precision = QCU_F64; precision < QCU_STORAGE_END; ++precision) {
            const qcu_solve_result result = checked_solve(
                &s,
                (qcu_solve_params){.method = method, .precision = precision, .tolerance = 1e-12}, x,
                b);
            cr_assert(result.precision == precision &&
                      result.method == (method ? method : QCU_BICGSTAB));
            in_f64 = precision == QCU_F64 ? result.iterations : in_f64;
            AT_MOST(result.iterations, 1.3 * in_f64);
            cr_assert(precision == QCU_F64 || result.reliable_updates >= 3);
        }
    }
}

CASE(methods, every_form_mode_and_normalisation_is_solved) {
    qcu_dirac_params rows[] = {generic_params(), generic_params(), {.kappa = 0.13}};
    rows[1].normalisation = QCU_MASS_NORMALISATION;
    rows[1].kappa = 0;
    for (int i = 0; i < COUNT(rows); ++i) {
        const setting s = small_setting(rows[i]);
        for (int k = 0; k < 15; ++k) {
            const qcu_form form = (qcu_form)((k % 5 + 1) / 2);
            const qcu_sites sites = form == QCU_FULL ? QCU_ALL_SITES : (qcu_sites)(1 + k % 5 % 2);
            const qcu_solve_params params = {.form = form,
                                             .mode = (qcu_mode)(k / 5),
                                             .method = (qcu_method)((k + i) % (QCU_GCR + 1)),
                                             .precision =
                                                 (qcu_storage)((k / 4 + i) % QCU_STORAGE_END)};
            checked_solve(&s, params, new_spinor(s.w, QCU_F64, sites),
                          new_noise(s.w, QCU_F64, sites));
        }
    }
}

CASE(methods, special_sources_and_guesses) {
    const setting s = small_setting((qcu_dirac_params){.kappa = 0.125});
    world *w = s.w;
    for (qcu_method method = QCU_AUTO; method < QCU_METHOD_COUNT; ++method) {
        qcu_spinor *x = new_noise(w, QCU_F64, QCU_ALL_SITES),
                   *b = new_spinor(w, QCU_F64, QCU_ALL_SITES);
        const qcu_solve_params cold = {.method = method},
                               warm = {.method = method, .use_guess = true};
        cr_assert_eq(checked_solve(&s, warm, x, b).iterations, 0);
        cr_assert(vector_distance(w, values_of(w, x), values_of(w, b)) == 0);
        for (int parity = 0; parity < 2; ++parity) {
            OK(w, qcu_source_point(w->context, b, (int[]){parity, 0, 0, 0}, 2, 1));
            checked_solve(&s, cold, x, b);
        }
        OK(w, qcu_source_noise(w->context, qcu_spinor_part(b, QCU_ODD_SITES), QCU_NOISE_Z2,
                               &w->random));
        const int from_zero = checked_solve(&s, cold, x, b).iterations;
        cr_assert_eq(checked_solve(&s, warm, x, b).iterations, 0);
        OK(w, qcu_axpy(w->context, 1e-7, new_noise(w, QCU_F64, QCU_ALL_SITES), x));
        AT_MOST(checked_solve(&s, warm, x, b).iterations, 0.6 * from_zero);
        OK(w, qcu_axpy(w->context, 1e40, new_noise(w, QCU_F64, QCU_ALL_SITES), x));
        checked_solve(&s, warm, x, b);
    }
}

CASE(methods, scaling_the_source_scales_the_solution_exactly) {
    const setting s = small_setting(clover_params());
    world *w = s.w;
    qcu_spinor *x = new_spinor(w, QCU_F64, QCU_ALL_SITES),
               *b = new_noise(w, QCU_F64, QCU_ALL_SITES);
    const int iterations = checked_solve(&s, (qcu_solve_params){0}, x, b).iterations,
              powers[] = {-900, -530, -70, 33, 530, 900};
    const site_vector *solution = values_of(w, x);
    for (int i = 0; i < COUNT(powers); ++i) {
        qcu_solve_result result;
        OK(w, qcu_ax(w->context, ldexp(1, powers[i]), b));
        OK(w, qcu_solve(w->context, s.dirac, x, b, NULL, &result));
        OK(w, qcu_ax(w->context, ldexp(1, -powers[i]), b));
        OK(w, qcu_ax(w->context, ldexp(1, -powers[i]), x));
        cr_assert(result.iterations == iterations && same_vector_bits(w, values_of(w, x), solution),
                  "2^%d", powers[i]);
    }
}

CASE(methods, an_absolute_tolerance_is_absolute) {
    const setting s = small_setting(clover_params());
    qcu_spinor *x = new_spinor(s.w, QCU_F64, QCU_ALL_SITES),
               *b = new_noise(s.w, QCU_F64, QCU_ALL_SITES);
    OK(s.w, qcu_ax(s.w->context, 1e4, b));
    const site_vector *source = values_of(s.w, b);
    const qcu_solve_result result =
        checked_solve(&s, (qcu_solve_params){.absolute = true, .tolerance = 1e-3}, x, b);
    AT_MOST(fabs(result.absolute_residual / result.residual /
                     sqrt(creal(inner(&s.w->lattice, source, source))) -
                 1),
            1e-12);
    cr_assert(result.absolute_residual > 1e-5);
}

CASE(methods, a_single_precision_solution_is_judged_as_rounded) {
    const setting s = small_setting(clover_params());
    qcu_spinor *x = new_spinor(s.w, QCU_F32, QCU_ALL_SITES),
               *b = new_noise(s.w, QCU_F32, QCU_ALL_SITES);
    checked_solve(&s, (qcu_solve_params){.tolerance = 1e-6}, x, b);
    checked_solve(&s, (qcu_solve_params){0}, new_spinor(s.w, QCU_F64, QCU_ALL_SITES), b);
    OK(s.w, qcu_solve(s.w->context, s.dirac, x, b, NULL, NULL));
    FAILS(s.w,
          qcu_solve(s.w->context, s.dirac, x, b, &(qcu_solve_params){.tolerance = 1e-10}, NULL),
          QCU_ERROR_STAGNATED, "x is f32");
}

CASE(methods, an_iteration_takes_few_all_reduces) {
    const setting s = small_setting(clover_params());
    qcu_spinor *x = new_spinor(s.w, QCU_F64, QCU_ALL_SITES),
               *b = new_noise(s.w, QCU_F64, QCU_ALL_SITES);
    OK(s.w, qcu_dirac_prepare(s.w->context, s.dirac, QCU_F64, NULL));
    for (qcu_method method = QCU_CG; method <= QCU_GCR; ++method) {
        const int64_t before = qcu_context_usage(s.w->context).all_reduces;
        const qcu_solve_result result =
            checked_solve(&s, (qcu_solve_params){.method = method, .precision = QCU_F64}, x, b);
        AT_MOST((double)(qcu_context_usage(s.w->context).all_reduces - before),
                (method == QCU_GCR ? 3 : 2) * result.iterations + 2 * result.reliable_updates + 5);
    }
}

/* After so small a fall, the residual that f32 iterates is far closer to the true one than to the
 * tolerance. */
CASE(methods, a_rough_solve_needs_no_reliable_update) {
    const setting s = small_setting((qcu_dirac_params){.kappa = 0.08, .csw = 1});
    qcu_spinor *x = new_spinor(s.w, QCU_F64, QCU_ALL_SITES),
               *b = new_noise(s.w, QCU_F64, QCU_ALL_SITES);
    for (qcu_method method = QCU_CG; method <= QCU_GCR; ++method) {
        const qcu_solve_params params = {.method = method, .precision = QCU_F32, .tolerance = 1e-2};
        cr_assert_eq(checked_solve(&s, params, x, b).reliable_updates, 0);
    }
}

CASE(methods, bad_parameters_are_named) {
    const setting s = small_setting(clover_params());
    qcu_spinor *x = new_spinor(s.w, QCU_F64, QCU_ALL_SITES),
               *b = new_noise(s.w, QCU_F64, QCU_ALL_SITES);
    const struct {
        qcu_solve_params params;
        const char *words;
    } rows[] = {{{.tolerance = -1}, "tolerance"},
                {{.max_iterations = -1}, "max_iterations"},
                {{.restart = 65}, "restart"},
                {{.method = QCU_METHOD_COUNT}, "method"},
                {{.precision = QCU_STORAGE_END}, "precision"},
                {{.form = QCU_HOP}, "form"},
                {{.preconditioner = &(qcu_operator){0}}, "preconditioner"}};
    for (int i = 0; i < COUNT(rows); ++i)
        FAILS(s.w, qcu_solve(s.w->context, s.dirac, x, b, &rows[i].params, NULL),
              QCU_ERROR_ARGUMENT, rows[i].words);
    FAILS(s.w,
          qcu_solve(s.w->context, s.dirac, new_spinor(s.w, QCU_I16, QCU_ALL_SITES), b, NULL, NULL),
          QCU_ERROR_ARGUMENT, "f64 or f32");
    FAILS(s.w, qcu_solve(s.w->context, s.dirac, b, b, NULL, NULL), QCU_ERROR_ARGUMENT, "overlap");
    FAILS(s.w, qcu_solve(s.w->context, s.dirac, qcu_spinor_part(x, QCU_ODD_SITES), b, NULL, NULL),
          QCU_ERROR_MISMATCH, "odd sites");
}
