#include "setting.h"

static const double shifts[] = {0.5, 0.001, 30, 0, 0.02};
enum { SHIFTS = COUNT(shifts) };

static qcu_status apply_normal(qcu_context *context, void *dirac, qcu_spinor *out,
                               const qcu_spinor *in) {
    return qcu_dirac_apply(context, dirac, QCU_FULL, QCU_NORMAL, out, in);
}

static void check_shifts(const setting *s, qcu_form form, qcu_spinor *x, qcu_spinor *b,
                         const qcu_solve_result *results) {
    const int sources = qcu_spinor_describe(b).columns;
    for (int i = 0; i < SHIFTS * sources; ++i) {
        const site_vector *source = values_of(s->w, qcu_spinor_column(b, i % sources));
        const site_vector *solution = values_of(s->w, qcu_spinor_column(x, i));
        number *image = (number *)reference_apply(&s->plain, form, QCU_NORMAL,
                                                  qcu_spinor_describe(b).sites, solution);
        for (int n = 0; n < 12 * s->w->lattice.volume; ++n)
            image[n] += shifts[i / sources] * ((const number *)solution)[n];
        const double residual = vector_distance(s->w, (site_vector *)image, source);
        AT_MOST(residual, 1e-10);
        AT_MOST(fabs(residual - results[i].residual), 1e-14);
    }
}

CASE(shifts, every_shift_meets_the_true_residual_in_every_precision) {
    const setting s = small_setting(clover_params());
    qcu_spinor *b = new_noise(s.w, QCU_F64, QCU_ODD_SITES);
    qcu_spinor *x = new_batch(s.w, QCU_F64, QCU_ODD_SITES, SHIFTS);
    qcu_solve_result results[SHIFTS];
    for (qcu_storage precision = QCU_I16; precision >= QCU_F64; --precision) {
        OK(s.w, qcu_solve_shifts(s.w->context, s.dirac, shifts, x, b,
                                 &(qcu_solve_params){.form = QCU_SCHUR_ASYMMETRIC,
                                                     .mode = QCU_NORMAL,
                                                     .precision = precision},
                                 results));
        check_shifts(&s, QCU_SCHUR_ASYMMETRIC, x, b, results);
    }
    /* In f64 the one Krylov space leaves nothing to refine. */
    for (int i = 0; i < SHIFTS; ++i)
        cr_assert(results[i].reliable_updates == 0 &&
                  results[i].iterations <= results[3].iterations);
    cr_assert(results[2].iterations < results[3].iterations / 3);
}

/* In the one Krylov space, a shift takes as many iterations as CG on it alone. */
CASE(shifts, several_sources_go_together_and_need_no_refinement_above_the_rounding) {
    const setting s = small_setting((qcu_dirac_params){.kappa = 0.1, .csw = 1});
    world *w = s.w;
    qcu_spinor *b = new_batch(w, QCU_F64, QCU_EVEN_SITES, 2),
               *x = new_batch(w, QCU_F64, QCU_EVEN_SITES, 2 * SHIFTS);
    qcu_solve_params params = {.form = QCU_SCHUR_SYMMETRIC, .mode = QCU_NORMAL};
    qcu_solve_result results[2 * SHIFTS], alone;
    OK(w, qcu_source_noise(w->context, b, QCU_NOISE_GAUSSIAN, &w->random));
    OK(w, qcu_source_point(w->context, qcu_spinor_column(b, 1), (int[]){0, 0, 0, 0}, 0, 0));
    OK(w, qcu_solve_shifts(w->context, s.dirac, shifts, x, b, &params, results));
    check_shifts(&s, params.form, x, b, results);
    for (params.precision = QCU_F64; params.precision <= QCU_I16; ++params.precision) {
        params.tolerance = (double[]){1e-10, 1e-5, 1e-3}[params.precision - QCU_F64];
        OK(w, qcu_solve_shifts(w->context, s.dirac, shifts, x, b, &params, results));
        for (int i = 0; i < 2 * SHIFTS; ++i)
            cr_assert(results[i].reliable_updates == 0 && results[i].residual <= params.tolerance);
        OK(w, qcu_solve_shifts(w->context, s.dirac, shifts, qcu_spinor_column(x, 0),
                               qcu_spinor_column(b, 1), &params, &alone));
        AT_MOST(results[1].iterations, alone.iterations + 1);
    }
    FAILS(w,
          qcu_solve_shifts(w->context, s.dirac, shifts, new_batch(w, QCU_F64, QCU_EVEN_SITES, 3), b,
                           &params, NULL),
          QCU_ERROR_MISMATCH, "for each shift");
}

CASE(shifts, the_default_iterates_in_f32_only_at_a_loose_tolerance) {
    const setting s = small_setting(clover_params());
    world *w = s.w;
    qcu_spinor *b = new_noise(w, QCU_F64, QCU_ALL_SITES), *x[2];
    for (int loose = 0; loose < 2; ++loose) {
        qcu_solve_params params = {.mode = QCU_NORMAL, .tolerance = loose ? 1e-4 : 1e-6};
        for (int named = 0; named < 2; ++named) {
            params.precision = !named ? QCU_STORAGE_DEFAULT : loose ? QCU_F32 : QCU_F64;
            x[named] = new_batch(w, QCU_F64, QCU_ALL_SITES, SHIFTS);
            OK(w, qcu_solve_shifts(w->context, s.dirac, shifts, x[named], b, &params, NULL));
        }
        for (int i = 0; i < SHIFTS; ++i)
            cr_assert(vector_distance(w, values_of(w, qcu_spinor_column(x[0], i)),
                                      values_of(w, qcu_spinor_column(x[1], i))) == 0);
    }
    const qcu_operator only_f64 = {.apply = apply_normal, .user = s.dirac, .hermitian = true};
    OK(w, qcu_solve_operator_shifts(w->context, &only_f64, shifts, x[0], b,
                                    &(qcu_solve_params){.tolerance = 1e-4}, NULL));
}

CASE(shifts, a_callers_operator_a_zero_source_and_bad_input) {
    const setting s = small_setting((qcu_dirac_params){.kappa = 0.1});
    world *w = s.w;
    const qcu_operator op = {.apply = apply_normal, .user = s.dirac, .hermitian = true};
    const qcu_solve_params normal = {.mode = QCU_NORMAL};
    qcu_spinor *b = new_noise(w, QCU_F64, QCU_ALL_SITES),
               *x = new_batch(w, QCU_F64, QCU_ALL_SITES, SHIFTS);
    qcu_solve_result results[SHIFTS];
    double norm2 = 1;
    OK(w, qcu_solve_operator_shifts(w->context, &op, shifts, x, b, NULL, results));
    check_shifts(&s, QCU_FULL, x, b, results);
    FAILS(w, qcu_solve_shifts(w->context, s.dirac, shifts, x, b, NULL, NULL), QCU_ERROR_ARGUMENT,
          "Hermitian");
    FAILS(w, qcu_solve_shifts(w->context, s.dirac, (double[SHIFTS]){1, NAN}, x, b, &normal, NULL),
          QCU_ERROR_NOT_FINITE, "shifts[1]");
    FAILS(w,
          qcu_solve_shifts(w->context, s.dirac, shifts, x, b,
                           &(qcu_solve_params){.mode = QCU_NORMAL, .max_iterations = 4}, NULL),
          QCU_ERROR_MAX_ITERATIONS, "column 0:");
    OK(w, qcu_zero(w->context, b));
    OK(w, qcu_solve_shifts(w->context, s.dirac, shifts, x, b, &normal, NULL));
    OK(w, qcu_norm2(w->context, x, &norm2));
    cr_assert(norm2 == 0);
}
