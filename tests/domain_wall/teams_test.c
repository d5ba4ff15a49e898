/* Lattices large enough for the GPU's teams of warps, against the common kernel in f64. Their sites
 * fill no whole number of thread blocks. */
#include "plain.h"

static void check_forms(world *w, qcu_gauge *gauge, qcu_domain_wall_params params) {
    const void *mark = case_mark();
    qcu_dirac *dirac = new_domain_wall(w, gauge, params);
    qcu_field *in = new_slices(w, params.ls, QCU_F64, QCU_ODD_SITES, 1),
              *exact = new_slices(w, params.ls, QCU_F64, QCU_ODD_SITES, 1);
    OK(w, qcu_source_noise(w->context, in, QCU_NOISE_GAUSSIAN, &w->random));
    for (qcu_storage storage = QCU_F32; storage < QCU_STORAGE_END; ++storage) {
        qcu_field *rounded = new_slices(w, params.ls, storage, QCU_ODD_SITES, 1),
                  *out = new_slices(w, params.ls, storage, QCU_ODD_SITES, 1);
        OK(w, qcu_copy(w->context, in, rounded));
        for (int n = 0; n < 4; ++n) {
            const qcu_form form = n / 2 ? QCU_SCHUR_SYMMETRIC : QCU_SCHUR_ASYMMETRIC;
            double norm = 0, error = 0;
            OK(w, qcu_dirac_apply(w->context, dirac, form, (qcu_mode)(n % 2), exact, in));
            OK(w, qcu_dirac_apply(w->context, dirac, form, (qcu_mode)(n % 2), out, rounded));
            OK(w, qcu_norm2(w->context, exact, &norm));
            OK(w, qcu_axpy_norm2(w->context, -1, out, exact, &error));
            AT_MOST(sqrt(error / norm), rounding(storage));
        }
    }
    case_release_to(mark);
}

/* Teams of one to four warps, some with idle threads. */
CASE(wall_teams, any_number_of_slices_gives_what_double_precision_does) {
    world *w = open_gpu_world(12, 14, 10, 22);
    qcu_gauge *gauge = new_gauge(w, 0.5);
    const int slices[] = {4, 10, 12, 14, 26, 48};
    for (int k = 0; k < COUNT(slices); ++k) {
        qcu_domain_wall_params params = {
            .mass = 0.3, .m5 = 1.6, .ls = slices[k], .b = 2.5, .c = 1.5};
        if (k == 1)
            params =
                (qcu_domain_wall_params){0.6,
                                         1.3,
                                         slices[k],
                                         1,
                                         0,
                                         {0.8, 1, 1.1, 1},
                                         {{0.7, QCU_BOUNDARY_PHASE, 1}, {0, QCU_BOUNDARY_OPEN, 0}}};
        check_forms(w, gauge, params);
    }
}

/* Only an unsplit lattice takes B within the hop. */
CASE(wall_teams, single_precision_has_the_same_bits_on_a_split_lattice) {
    const world *large = open_gpu_world(12, 14, 10, 22);
    const int *extent = large->info.lattice;
    qcu_context_params split = settings_for(extent[0], extent[1], extent[2], extent[3]);
    split.self_halos[3] = true;
    world *const worlds[2] = {open_world_with(split), open_single(large)};
    const qcu_domain_wall_params rows[] = {
        {.mass = 0.3, .m5 = 1.6, .ls = 4, .b = 1.7, .c = 0.6},
        {0.3, 1.6, 4, 1.7, 0.6, {0.8, 1, 1, 1}, {{0, QCU_BOUNDARY_OPEN, 0}}}};
    for (int k = 0; k < COUNT(rows); ++k) {
        const site_vector *in = random_slices(large, 4, 1), *out[2];
        for (int i = 0; i < 2; ++i)
            out[i] = walls_applied(worlds[i],
                                   new_domain_wall(worlds[i], new_gauge(worlds[i], 0.5), rows[k]),
                                   QCU_SCHUR_ASYMMETRIC, QCU_PLAIN, QCU_F32, QCU_EVEN_SITES, in);
        cr_assert(slices_distance(large, 4, out[0], out[1]) == 0);
    }
}

/* Wrong sums would still converge, by the reliable updates, but not in the same steps. On ranks the
 * interior runs beside the halo. */
CASE(wall_teams, a_solve_in_16_bits_takes_the_steps_of_one_in_double) {
    world *w = open_gpu_world(18, 14, 18, 22);
    qcu_gauge *gauge = new_gauge(w, 0.2);
    const qcu_domain_wall_params params = {.mass = 0.3, .m5 = 1.6, .ls = 14, .b = 1.5, .c = 0.5};
    check_forms(w, gauge, params);
    qcu_dirac *dirac = new_domain_wall(w, gauge, params);
    qcu_field *b = new_slices(w, params.ls, QCU_F64, QCU_EVEN_SITES, 2),
              *x = new_slices(w, params.ls, QCU_F64, QCU_EVEN_SITES, 2);
    /* The first column is idle throughout. */
    OK(w, qcu_source_noise(w->context, qcu_field_column(b, 1), QCU_NOISE_GAUSSIAN, &w->random));
    for (int k = 0; k < 2; ++k) {
        qcu_solve_result results[2][2];
        for (int narrow = 0; narrow < 2; ++narrow) {
            OK(w, qcu_zero(w->context, x));
            OK(w, qcu_solve(w->context, dirac, x, b,
                            &(qcu_solve_params){.form = QCU_SCHUR_ASYMMETRIC,
                                                .mode = k ? QCU_NORMAL : QCU_PLAIN,
                                                .tolerance = 1e-6,
                                                .precision = narrow ? QCU_I16 : QCU_F64,
                                                .use_guess = k},
                            results[narrow]));
        }
        AT_MOST(results[1][1].iterations, 1.15 * results[0][1].iterations);
    }
}
