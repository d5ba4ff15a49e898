/* Solves by multigrid, judged by the plain operator. */
#include "hmc/probe.h"
#include "solve/setting.h"

#include <stdio.h>
#include <stdlib.h>

static const qcu_solve_params by_multigrid = {.method = QCU_MULTIGRID};

static qcu_solve_result solve_noise(const setting *s, qcu_solve_params params, qcu_sites sites) {
    return checked_solve(s, params, new_spinor(s->w, QCU_F64, sites),
                         new_noise(s->w, QCU_F64, sites));
}

static void set_up_small(const setting *s, int levels) {
    const qcu_multigrid_params params = {.levels = levels,
                                         .block = {{2, 1, 1, 2}, {1, 2, 2, 1}},
                                         .vectors = {4, 4},
                                         .smoothing = {2, 1},
                                         .setup_smoothing = 4,
                                         .setup_rounds = 1};
    OK(s->w, qcu_multigrid_setup(s->w->context, s->dirac, &params));
}

CASE(multigrid, solves_every_form_and_mode) {
    qcu_dirac_params rows[] = {generic_params(), clover_params(), {.kappa = 0.13}};
    rows[0].normalisation = QCU_MASS_NORMALISATION;
    rows[0].kappa = 0;
    for (int i = 0; i < COUNT(rows); ++i) {
        const setting s = small_setting(rows[i]);
        set_up_small(&s, 2 + i % 2);
        for (int k = i % 2; k < 15; k += i ? 2 : 1) {
            const qcu_form form = (qcu_form)((k % 5 + 1) / 2);
            const qcu_solve_params params = {.method = QCU_MULTIGRID,
                                             .form = form,
                                             .mode = (qcu_mode)(k / 5),
                                             .precision = (qcu_storage)(k % QCU_STORAGE_END)};
            cr_assert_eq(solve_noise(&s, params,
                                     form == QCU_FULL ? QCU_ALL_SITES : (qcu_sites)(1 + k % 5 % 2))
                             .method,
                         QCU_MULTIGRID);
        }
    }
}

CASE(multigrid, columns_converge_by_themselves_and_reruns_give_the_same_bits) {
    const setting s = small_setting(clover_params());
    world *w = s.w;
    qcu_spinor *b = new_batch(w, QCU_F64, QCU_ALL_SITES, 13), *x[2];
    qcu_solve_result results[13];
    for (int i = 1; i < 13; ++i)
        OK(w, qcu_source_noise(w->context, qcu_spinor_column(b, i), QCU_NOISE_Z2, &w->random));
    for (int run = 0; run < 2; ++run) {
        set_up_small(&s, 3);
        x[run] = new_batch(w, QCU_F64, QCU_ALL_SITES, 13);
        OK(w, qcu_solve(w->context, s.dirac, x[run], b, NULL, results));
    }
    cr_assert_eq(results[0].iterations, 0);
    for (int i = 1; i < 13; ++i) {
        cr_assert(results[i].method == QCU_MULTIGRID &&
                  same_vector_bits(w, values_of(w, qcu_spinor_column(x[0], i)),
                                   values_of(w, qcu_spinor_column(x[1], i))));
        AT_MOST(
            plain_residual(&s, by_multigrid, qcu_spinor_column(x[0], i), qcu_spinor_column(b, i)),
            1e-10);
    }
}

CASE(multigrid, what_it_cannot_take_is_refused_and_auto_does_without) {
    const setting s = small_setting(clover_params());
    world *w = s.w;
    qcu_spinor *x = new_spinor(w, QCU_F64, QCU_ALL_SITES),
               *b = new_noise(w, QCU_F64, QCU_ALL_SITES);
    set_up_small(&s, 2);
    FAILS(w,
          qcu_solve(w->context, s.dirac, x, b,
                    &(qcu_solve_params){.method = QCU_MULTIGRID, .max_iterations = 1}, NULL),
          QCU_ERROR_MAX_ITERATIONS, "after 1 iterations");
    cr_assert_eq(checked_solve(&s, (qcu_solve_params){.precision = QCU_F64}, x, b).method,
                 QCU_BICGSTAB);
    OK(w, qcu_multigrid_drop(w->context, s.dirac));
    cr_assert_eq(checked_solve(&s, (qcu_solve_params){0}, x, b).method, QCU_BICGSTAB);
    int failures = 0;
    for (qcu_status status = QCU_ERROR_MEMORY; status != QCU_OK; ++failures) {
        cr_assert(status == QCU_ERROR_MEMORY, "%s", qcu_message(w->context));
        OK(w, qcu_context_trim(w->context));
        OK(w, qcu_context_set_memory_limit(w->context,
                                           qcu_context_usage(w->context).memory +
                                               400 * (size_t)w->local.volume * (size_t)failures));
        status = qcu_solve(w->context, s.dirac, x, b, &by_multigrid, NULL);
    }
    cr_assert(failures > 3);
    AT_MOST(plain_residual(&s, by_multigrid, x, b), 1e-10);
}

/* Far beyond the critical kappa the smoother diverges. */
CASE(adaptive, auto_falls_back_when_multigrid_stalls) {
    setting s = small_setting(clover_params());
    const qcu_dirac_params beyond = {.kappa = 0.6, .twist = 0.02};
    set_up_small(&s, 2);
    OK(s.w, qcu_dirac_set_params(s.w->context, s.dirac, &beyond));
    s.plain = reference_dirac(&s.w->lattice, s.plain.links, beyond, NULL);
    cr_assert_neq(solve_noise(&s, (qcu_solve_params){0}, QCU_ALL_SITES).method, QCU_MULTIGRID);
}

CASE(adaptive, the_defaults_serve_any_even_lattice) {
    const int lattices[][4] = {{8, 8, 4, 12}, {6, 10, 2, 6}, {2, 2, 2, 2}};
    for (int i = 0; i < COUNT(lattices); ++i) {
        world *w = open_world(lattices[i][0], lattices[i][1], lattices[i][2], lattices[i][3]);
        const setting s = setting_on(w, new_gauge(w, 0.3), (qcu_dirac_params){.kappa = 0.135});
        const qcu_solve_result result = solve_noise(&s, by_multigrid, QCU_ALL_SITES);
        cr_assert_eq(result.method, QCU_MULTIGRID);
        AT_MOST(result.iterations, 15);
    }
}

CASE(adaptive, unrelated_links_get_new_vectors) {
    world *w = open_world(4, 4, 4, 8);
    qcu_gauge *gauge = new_gauge(w, 0.3);
    const qcu_dirac_params quark = {.kappa = 0.138};
    setting s = setting_on(w, gauge, quark);
    const int fresh = solve_noise(&s, by_multigrid, QCU_ALL_SITES).iterations;
    set_links(w, gauge, links_of(w, new_gauge(w, 0.3)));
    s.plain = reference_dirac(&w->lattice, links_of(w, gauge), quark, NULL);
    for (int i = 0; i < 2; ++i)
        solve_noise(&s, by_multigrid, QCU_ALL_SITES);
    AT_MOST(solve_noise(&s, by_multigrid, QCU_ALL_SITES).iterations, 1.5 * fresh + 1);
}

/* Each solve of M^+ M is one of M^+ and one of M. */
CASE(adaptive, a_trajectory_has_bounded_iterations_and_the_krylov_solvers_energy_change) {
    enum { STEPS = 10 };
    world *w = open_world(4, 4, 4, 8);
    qcu_gauge *gauge = new_gauge(w, 0);
    qcu_trajectory_result results[2];
    OK(w, qcu_gauge_heat_bath(w->context, gauge, 5.6, 20, 1, &w->random));
    const matrix *links = links_of(w, gauge);
    for (int i = 0; i < 2; ++i) {
        qcu_dirac *dirac = new_dirac(w, gauge, (qcu_dirac_params){.kappa = 0.13, .csw = 1.5});
        const qcu_quark_term_params quarks = {dirac, .zero_guesses = true,
                                              .method = i ? QCU_MULTIGRID : QCU_CG};
        const qcu_dynamics dynamics = {
            1,
            {{QCU_LEAPFROG, STEPS, {new_quark_term(w, quarks)}},
             {QCU_OMF2, 2, {new_gauge_term(w, gauge, (qcu_gauge_action){5.6, 0})}}}};
        set_links(w, gauge, links);
        OK(w, qcu_trajectory(w->context, gauge, &dynamics, &(qcu_random){.seed = 5}, &results[i]));
        cr_assert(!i || qcu_multigrid_describe(dirac).updates >= STEPS - 1);
    }
    AT_MOST(fabs(results[1].energy_change - results[0].energy_change), 1e-5);
    AT_MOST(results[1].force_iterations, 2 * 12 * (STEPS + 1));
}

CASE(long, auto_turns_to_multigrid_where_it_pays) {
    need_long_tests();
    world *w = open_world(24, 24, 24, 64);
    qcu_gauge *gauge = new_gauge(w, 0);
    qcu_spinor *x = new_batch(w, QCU_F64, QCU_ALL_SITES, 12),
               *b = new_batch(w, QCU_F64, QCU_ALL_SITES, 12);
    OK(w, qcu_gauge_heat_bath(w->context, gauge, 6.0, 200, 4, &w->random));
    OK(w, qcu_source_noise(w->context, b, QCU_NOISE_Z2, &w->random));
    for (int light = 0; light < 2; ++light) {
        qcu_solve_result results[12];
        qcu_dirac *dirac =
            new_dirac(w, gauge, (qcu_dirac_params){.kappa = light ? 0.1349 : 0.13, .csw = 1.769});
        OK(w, qcu_solve(w->context, dirac, x, b, NULL, results));
        fprintf(stderr, "%d iterations, ending with %s\n", results[0].iterations,
                qcu_method_name(results[0].method));
        int iterations = 0;
        for (int i = 0; i < 12; ++i) {
            cr_assert_eq(results[i].method, light ? QCU_MULTIGRID : QCU_BICGSTAB);
            iterations += results[i].iterations;
        }
        AT_MOST(iterations, light ? 450 : 900);
    }
}
