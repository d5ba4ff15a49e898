/* Heavy quarks, whose solutions fall by many orders along time. */
#include "setting.h"

static const qcu_dirac_params heavy = {.kappa = 0.06, .csw = 1.769};

static setting long_setting(double sigma) {
    world *w = open_world(2, 2, 2, 48);
    return setting_on(w, new_gauge(w, sigma), heavy);
}

/* The largest relative error of a time slice. */
static double worst_slice(const world *w, const qcu_spinor *x, const site_vector *exact) {
    const site_vector *found = values_of(w, x);
    const int face = w->lattice.volume / w->lattice.extent[3];
    double worst = 0;
    for (int first = 0; first < w->lattice.volume; first += face)
        worst = fmax(worst, distance(found + first, exact + first, 12 * (size_t)face));
    return worst;
}

CASE(slices, every_method_gets_every_slice_right) {
    const setting s = long_setting(0.5);
    const world *w = s.w;
    qcu_spinor *x = new_batch(w, QCU_F64, QCU_ALL_SITES, 3),
               *b = new_batch(w, QCU_F64, QCU_ALL_SITES, 3);
    OK(w, qcu_source_point(w->context, qcu_spinor_column(b, 0), (int[]){1, 0, 0, 5}, 2, 1));
    OK(w, qcu_source_wall(w->context, qcu_spinor_column(b, 2), 40, 0, 0));
    const site_vector *exact[] = {hopping_series(&s.plain, values_of(w, qcu_spinor_column(b, 0))),
                                  hopping_series(&s.plain, values_of(w, qcu_spinor_column(b, 2)))};
    OK(w, qcu_solve(w->context, s.dirac, x, b, NULL, NULL));
    cr_assert(worst_slice(w, qcu_spinor_column(x, 0), exact[0]) > 0.1);
    for (qcu_method method = QCU_AUTO; method < QCU_METHOD_COUNT; ++method) {
        const qcu_solve_params params = {.method = method,
                                         .precision = (qcu_storage)(method % QCU_STORAGE_END),
                                         .slice_tolerance = 1e-9};
        qcu_solve_result results[3];
        OK(w, qcu_solve(w->context, s.dirac, x, b, &params, results));
        cr_assert(results[1].iterations == 0 && results[1].residual == 0);
        for (int i = 0; i < 3; i += 2) {
            const qcu_spinor *solution = qcu_spinor_column(x, i);
            const double residual = plain_residual(&s, params, solution, qcu_spinor_column(b, i));
            AT_MOST(worst_slice(w, solution, exact[i / 2]), 1e-8);
            AT_MOST(residual, 1e-10);
            AT_MOST(fabs(residual - results[i].residual), 1e-15);
        }
    }
}

CASE(slices, the_size_of_the_source_changes_nothing) {
    const setting s = long_setting(0.5);
    const world *w = s.w;
    const qcu_solve_params params = {.slice_tolerance = 1e-8};
    qcu_spinor *x = new_spinor(w, QCU_F64, QCU_ALL_SITES),
               *b = new_spinor(w, QCU_F64, QCU_ALL_SITES);
    OK(w, qcu_source_point(w->context, b, (int[]){0, 0, 0, 0}, 0, 0));
    checked_solve(&s, params, x, b);
    const site_vector *first = values_of(w, x);
    OK(w, qcu_ax(w->context, 0x1p-600, b));
    OK(w, qcu_solve(w->context, s.dirac, x, b, &params, NULL));
    OK(w, qcu_ax(w->context, 0x1p600, x));
    cr_assert(same_vector_bits(w, values_of(w, x), first));
}

/* On unit links, antiperiodicity makes the solution of M^+ M vanish halfway round. */
CASE(slices, shifted_solves_take_it_and_a_slice_may_vanish) {
    const setting s = long_setting(0);
    const world *w = s.w;
    const int half = w->lattice.extent[3] / 2;
    const double shifts[] = {0, 0.3}, kappa = heavy.kappa;
    qcu_spinor *x = new_batch(w, QCU_F64, QCU_ALL_SITES, 2),
               *b = new_spinor(w, QCU_F64, QCU_ALL_SITES);
    double *norms = case_memory(2 * (size_t)half, sizeof *norms);
    OK(w, qcu_source_wall(w->context, b, 0, 0, 0));
    OK(w, qcu_solve_shifts(w->context, s.dirac, shifts, x, b,
                           &(qcu_solve_params){.mode = QCU_NORMAL, .slice_tolerance = 1e-9}, NULL));
    for (int i = 0; i < COUNT(shifts); ++i) {
        const double rest = 1 - 6 * kappa,
                     energy =
                         acosh((rest * rest + 4 * kappa * kappa + shifts[i]) / (4 * kappa * rest));
        OK(w, qcu_spinor_slice_norms(w->context, qcu_spinor_column(x, i), 3, norms));
        for (int t = 1; t < half; ++t)
            AT_MOST(
                fabs(sqrt(norms[t] / norms[0]) * sinh(energy * half) / sinh(energy * (half - t)) -
                     1),
                1e-7);
    }
}

CASE(slices, what_cannot_be_had_is_an_error) {
    const setting s = long_setting(0.5);
    const world *w = s.w;
    qcu_spinor *x = new_spinor(w, QCU_F64, QCU_ALL_SITES),
               *b = new_spinor(w, QCU_F64, QCU_ALL_SITES);
    OK(w, qcu_source_point(w->context, b, (int[]){0, 0, 0, 0}, 0, 0));
    const int plain = checked_solve(&s, (qcu_solve_params){0}, x, b).iterations;
    const struct {
        qcu_solve_params params;
        qcu_status status;
        const char *words;
    } rows[] = {{{.slice_tolerance = 1e-8, .max_iterations = plain + 1},
                 QCU_ERROR_MAX_ITERATIONS,
                 "on time slice"},
                {{.slice_tolerance = 1e-20}, QCU_ERROR_STAGNATED, "short of slice_tolerance"},
                {{.slice_tolerance = -1}, QCU_ERROR_ARGUMENT, "slice_tolerance is -1"},
                {{.slice_tolerance = NAN}, QCU_ERROR_NOT_FINITE, "slice_tolerance is"},
                {{.tolerance = 1}, QCU_ERROR_ARGUMENT, "which x = 0 meets"}};
    for (int i = 0; i < COUNT(rows); ++i) {
        FAILS(w, qcu_solve(w->context, s.dirac, x, b, &rows[i].params, NULL), rows[i].status,
              rows[i].words);
        AT_MOST(plain_residual(&s, rows[i].params, x, b), 1e-10);
    }
    const qcu_solve_params sliced = {.slice_tolerance = 1e-8};
    FAILS(w,
          qcu_solve(w->context, s.dirac, new_spinor(w, QCU_F32, QCU_ALL_SITES), b, &sliced, NULL),
          QCU_ERROR_ARGUMENT, "x in f64");
    OK(w, qcu_dirac_set_params(w->context, s.dirac, &(qcu_dirac_params){.kappa = 1e-8}));
    FAILS(w, qcu_solve(w->context, s.dirac, x, b, &sliced, NULL), QCU_ERROR_STAGNATED, "underflow");
}
