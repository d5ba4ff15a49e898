/* Several right-hand sides at once. */
#include "setting.h"

static qcu_spinor *noisy_batch(world *w, qcu_storage storage, qcu_sites sites, int columns) {
    qcu_spinor *batch = new_batch(w, storage, sites, columns);
    OK(w, qcu_source_noise(w->context, batch, QCU_NOISE_GAUSSIAN, &w->random));
    return batch;
}

static qcu_dirac_params with_8_reals(qcu_dirac_params params) {
    params.link_reals = 8;
    return params;
}

CASE(batches, an_operator_treats_each_column_as_if_alone) {
    world *w = open_world(4, 4, 2, 4);
    qcu_gauge *gauge = new_gauge(w, 0.4);
    for (int k = 0; k < 6; ++k) {
        const qcu_storage storage = (qcu_storage)(QCU_F64 + k / 2);
        const qcu_form form = k % 2 ? QCU_FULL : QCU_SCHUR_SYMMETRIC;
        const qcu_sites sites = k % 2 ? QCU_ALL_SITES : QCU_ODD_SITES;
        const int columns = k % 2 ? 3 : 14;
        qcu_dirac *dirac =
            new_dirac(w, gauge, with_8_reals(k % 2 ? generic_params() : clover_params()));
        qcu_spinor *in = noisy_batch(w, storage, sites, columns),
                   *out = new_batch(w, storage, sites, columns),
                   *alone = new_spinor(w, storage, sites);
        OK(w, qcu_dirac_apply(w->context, dirac, form, QCU_NORMAL, out, in));
        for (int i = 0; i < columns; ++i) {
            OK(w, qcu_dirac_apply(w->context, dirac, form, QCU_NORMAL, alone,
                                  qcu_spinor_column(in, i)));
            cr_assert(
                same_vector_bits(w, values_of(w, qcu_spinor_column(out, i)), values_of(w, alone)),
                "%s, column %d", qcu_storage_name(storage), i);
        }
    }
}

CASE(batches, blas_and_norms_cover_all_columns) {
    world *w = open_small_world();
    qcu_spinor *x = noisy_batch(w, QCU_F32, QCU_ALL_SITES, 3),
               *y = new_batch(w, QCU_F64, QCU_ALL_SITES, 3);
    double total = 0, expected = 0,
           *slices = case_memory((size_t)w->lattice.extent[0], sizeof *slices);
    OK(w, qcu_axpy_norm2(w->context, 2, qcu_spinor_part(x, QCU_ODD_SITES),
                         qcu_spinor_part(y, QCU_ODD_SITES), &total));
    for (int i = 0; i < 3; ++i) {
        const site_vector *odd =
            values_of(w, qcu_spinor_part(qcu_spinor_column(x, i), QCU_ODD_SITES));
        expected += 4 * creal(inner(&w->lattice, odd, odd));
    }
    AT_MOST(fabs(total / expected - 1), 1e-14);
    OK(w, qcu_spinor_slice_norms(w->context, y, 0, slices));
    for (int at = 0; at < w->lattice.extent[0]; ++at)
        total -= slices[at];
    AT_MOST(fabs(total / expected), 1e-14);
    cr_assert(!qcu_spinor_column(x, 3) && qcu_spinor_describe(x).columns == 3 &&
              w->random.draw == 3);
    FAILS(w, qcu_xpy(w->context, qcu_spinor_column(y, 1), y), QCU_ERROR_MISMATCH,
          "x has 1 columns, but y has 3");
    FAILS(w, qcu_spinor_export(w->context, y, slices, NULL), QCU_ERROR_MISMATCH,
          "qcu_spinor_column");
    FAILS(w, qcu_source_wall(w->context, y, 0, 0, 0), QCU_ERROR_MISMATCH, "qcu_spinor_column");
}

/* A zero source, a point, a tiny one and noise need different numbers of iterations. */
CASE(batches, each_column_converges_by_itself) {
    const setting s = small_setting(with_8_reals((qcu_dirac_params){.kappa = 0.1, .csw = 1}));
    world *w = s.w;
    qcu_spinor *b = noisy_batch(w, QCU_F64, QCU_ALL_SITES, 4),
               *x = noisy_batch(w, QCU_F64, QCU_ALL_SITES, 4),
               *alone = new_spinor(w, QCU_F64, QCU_ALL_SITES);
    OK(w, qcu_zero(w->context, qcu_spinor_column(b, 0)));
    OK(w, qcu_source_point(w->context, qcu_spinor_column(b, 1), (int[]){1, 0, 0, 0}, 0, 0));
    OK(w, qcu_ax(w->context, 1e-4, qcu_spinor_column(b, 2)));
    for (int k = 0; k < 4; ++k) {
        const qcu_solve_params params = {.method = k % 2 ? QCU_CG : QCU_BICGSTAB,
                                         .mode = k == 3 ? QCU_NORMAL : QCU_PLAIN,
                                         .precision = (qcu_storage)(QCU_I16 - k % 3),
                                         .absolute = true,
                                         .tolerance = 1e-8};
        qcu_solve_result results[4];
        OK(w, qcu_solve(w->context, s.dirac, x, b, &params, results));
        cr_assert(results[0].iterations == 0 && results[2].iterations < results[3].iterations);
        for (int i = 0; i < 4; ++i) {
            const qcu_solve_result single =
                checked_solve(&s, params, alone, qcu_spinor_column(b, i));
            AT_MOST(vector_distance(w, values_of(w, qcu_spinor_column(x, i)), values_of(w, alone)),
                    case_ranks() <= 2 ? 0 : 1e-4);
            AT_MOST(results[i].absolute_residual, 1e-8);
            cr_assert(case_ranks() > 2 || single.iterations == results[i].iterations);
        }
    }
}

CASE(batches, a_batch_that_does_not_fit_is_split) {
    const setting s = small_setting((qcu_dirac_params){.kappa = 0.05, .csw = 1});
    world *w = s.w;
    qcu_spinor *b = noisy_batch(w, QCU_F64, QCU_ALL_SITES, 13),
               *x = new_batch(w, QCU_F64, QCU_ALL_SITES, 13);
    OK(w, qcu_dirac_prepare(w->context, s.dirac, QCU_STORAGE_DEFAULT, NULL));
    const size_t limit =
        qcu_context_usage(w->context).memory + 3000 * (size_t)w->local.volume + 8192;
    OK(w, qcu_context_set_memory_limit(w->context, case_rank() == 0 ? limit : 0));
    OK(w, qcu_solve(w->context, s.dirac, x, b, NULL, NULL));
    OK(w, qcu_context_set_memory_limit(w->context, 0));
    for (int i = 0; i < 13; i += 3)
        AT_MOST(plain_residual(&s, (qcu_solve_params){0}, qcu_spinor_column(x, i),
                               qcu_spinor_column(b, i)),
                1e-10);
}

CASE(batches, a_column_that_falls_short_is_named_and_the_others_are_solved) {
    const setting s = small_setting(clover_params());
    qcu_spinor *b = noisy_batch(s.w, QCU_F64, QCU_ALL_SITES, 3),
               *x = new_batch(s.w, QCU_F64, QCU_ALL_SITES, 3);
    OK(s.w, qcu_ax(s.w->context, 1e12, qcu_spinor_column(b, 1)));
    qcu_solve_result results[3];
    FAILS(s.w,
          qcu_solve(s.w->context, s.dirac, x, b,
                    &(qcu_solve_params){.absolute = true, .tolerance = 1e-2, .max_iterations = 25},
                    results),
          QCU_ERROR_MAX_ITERATIONS, "column 1:");
    cr_assert(results[0].absolute_residual <= 1e-2 && results[1].iterations == 25 &&
              results[2].absolute_residual <= 1e-2);
}
