/* Solves, eigenpairs and hadrons of staggered quarks. */
#include "plain.h"

typedef struct problem {
    world *w;
    qcu_dirac *dirac;
    plain_staggered plain;
} problem;

static problem open_problem(qcu_staggered_params params) {
    world *w = open_world(4, 4, 2, 6);
    qcu_gauge *gauge = new_gauge(w, 0.5);
    return (problem){w, new_staggered(w, gauge, params),
                     plain_staggered_of(w, links_of(w, gauge), params)};
}

static qcu_solve_result check_solve(const problem *p, qcu_sites sites, qcu_solve_params params) {
    const site_vector *values = random_vector(p->w, 1);
    qcu_field *x = new_vectors(p->w, QCU_F64, sites, 4),
              *b = vectors_from(p->w, QCU_F64, sites, values);
    qcu_solve_result results[4];
    OK(p->w, qcu_solve(p->w->context, p->dirac, x, b, &params, results));
    AT_MOST(vector_distance(p->w,
                            plain_staggered_apply(&p->plain, params.form, params.mode, sites,
                                                  vector_values(p->w, x)),
                            vector_values(p->w, b)),
            1e-10);
    return results[0];
}

CASE(staggered_solves, the_default_is_cg_on_one_parity_to_the_full_systems_residual) {
    for (int k = 0; k < 2; ++k) {
        const problem p =
            open_problem((qcu_staggered_params){.mass = k ? 0.05 : 0.001, (qcu_staggered_action)k});
        const qcu_solve_result full = check_solve(&p, QCU_ALL_SITES, (qcu_solve_params){0}),
                               even = check_solve(&p, QCU_EVEN_SITES,
                                                  (qcu_solve_params){.mode = QCU_NORMAL});
        cr_assert(full.method == QCU_CG && full.iterations < 1.5 * even.iterations, "%d and %d",
                  full.iterations, even.iterations);
    }
}

CASE(staggered_solves, every_system_method_and_precision_converges) {
    const problem p = open_problem((qcu_staggered_params){0.2, .epsilon = -0.05, .link_reals = 8});
    check_solve(&p, QCU_ALL_SITES, (qcu_solve_params){.mode = QCU_ADJOINT, .precision = QCU_I16});
    check_solve(&p, QCU_ALL_SITES, (qcu_solve_params){.mode = QCU_NORMAL, .precision = QCU_F64});
    check_solve(&p, QCU_ALL_SITES, (qcu_solve_params){.method = QCU_BICGSTAB});
    check_solve(&p, QCU_ALL_SITES, (qcu_solve_params){.method = QCU_GCR});
    check_solve(&p, QCU_ODD_SITES, (qcu_solve_params){.form = QCU_SCHUR_SYMMETRIC});
    check_solve(&p, QCU_EVEN_SITES,
                (qcu_solve_params){.form = QCU_SCHUR_ASYMMETRIC, .mode = QCU_NORMAL});
}

CASE(staggered_solves, the_columns_of_a_batch_converge_each_by_itself) {
    const problem p = open_problem((qcu_staggered_params){.mass = 0.1});
    world *w = p.w;
    enum { COLUMNS = 17 };
    qcu_field *b = new_vectors(w, QCU_F64, QCU_ALL_SITES, COLUMNS),
              *x = new_vectors(w, QCU_F64, QCU_ALL_SITES, COLUMNS),
              *alone = new_vectors(w, QCU_F64, QCU_ALL_SITES, 1);
    qcu_solve_result results[COLUMNS], result;
    OK(w, qcu_source_noise(w->context, b, QCU_NOISE_GAUSSIAN, &w->random));
    OK(w, qcu_zero(w->context, qcu_field_column(b, 1)));
    OK(w, qcu_solve(w->context, p.dirac, x, b, NULL, results));
    cr_assert_eq(results[1].iterations, 0);
    for (int column = 2; column < COLUMNS; column += 7) {
        OK(w, qcu_solve(w->context, p.dirac, alone, qcu_field_column(b, column), NULL, &result));
        AT_MOST(vector_distance(w, vector_values(w, qcu_field_column(x, column)),
                                vector_values(w, alone)),
                1e-9);
        AT_MOST(abs(results[column].iterations - result.iterations), 3);
    }
}

CASE(staggered_solves, shifts_are_added_to_minus_the_hops_square_or_to_the_normal_operator) {
    const problem p = open_problem((qcu_staggered_params){.mass = 0.05});
    world *w = p.w;
    const double shifts[4] = {0.5, 0.01, 3, 0.1};
    qcu_field *b = new_vectors(w, QCU_F64, QCU_EVEN_SITES, 1),
              *x = new_vectors(w, QCU_F64, QCU_EVEN_SITES, 4);
    OK(w, qcu_source_noise(w->context, b, QCU_NOISE_GAUSSIAN, &w->random));
    for (qcu_form form = QCU_FULL; form <= QCU_HOP; form += QCU_HOP) {
        OK(w, qcu_solve_shifts(w->context, p.dirac, shifts, x, b,
                               &(qcu_solve_params){.form = form, .mode = QCU_NORMAL}, NULL));
        for (int j = 0; j < 4; ++j) {
            const site_vector *found = vector_values(w, qcu_field_column(x, j));
            AT_MOST(vector_distance(w,
                                    combination(&w->lattice, QCU_ALL_SITES, shifts[j], found, 1,
                                                plain_staggered_apply(&p.plain, form, QCU_NORMAL,
                                                                      QCU_EVEN_SITES, found)),
                                    vector_values(w, b)),
                    1e-10);
        }
    }
}

CASE(staggered_solves, low_modes_are_eigenpairs_and_deflate_the_full_system) {
    const problem p = open_problem((qcu_staggered_params){.mass = 0.01, QCU_PLAIN_STAGGERED});
    world *w = p.w;
    qcu_field *vectors = new_vectors(w, QCU_F64, QCU_EVEN_SITES, 8);
    double values[8];
    OK(w, qcu_normal_eigenpairs(w->context, p.dirac, QCU_FULL, vectors, NULL, values, NULL, NULL));
    const site_vector *last = vector_values(w, qcu_field_column(vectors, 7));
    AT_MOST(vector_distance(
                w, plain_staggered_apply(&p.plain, QCU_FULL, QCU_NORMAL, QCU_EVEN_SITES, last),
                combination(&w->lattice, QCU_ALL_SITES, values[7], last, 0, last)),
            1e-10 / values[7]);
    qcu_deflation deflation = {vectors, values, p.dirac, QCU_FULL, NULL};
    const qcu_operator preconditioner = qcu_even_odd_deflation(&deflation);
    AT_MOST(check_solve(&p, QCU_ALL_SITES, (qcu_solve_params){.preconditioner = &preconditioner})
                .iterations,
            7);
    deflation.form = QCU_SCHUR_SYMMETRIC;
    FAILS(w,
          qcu_solve(w->context, p.dirac, new_vectors(w, QCU_F64, QCU_ALL_SITES, 4),
                    vectors_from(w, QCU_F64, QCU_ALL_SITES, random_vector(w, 1)),
                    &(qcu_solve_params){.preconditioner = &preconditioner}, NULL),
          QCU_ERROR_ARGUMENT, "the deflation needs");
}

CASE(staggered_solves, sources_and_local_mesons_are_their_plain_sums) {
    world *w = open_world(4, 2, 4, 14);
    const lattice *l = &w->lattice;
    const int site[4] = {1, 0, 3, 2}, slices = l->extent[3];
    const site_vector *a = random_vector(w, 1), *b = random_vector(w, 2);
    double *found = case_memory(QCU_LOCAL_MESONS * (size_t)slices, sizeof *found);
    OK(w, qcu_staggered_mesons(w->context, vectors_from(w, QCU_F64, QCU_ALL_SITES, a),
                               vectors_from(w, QCU_F64, QCU_ALL_SITES, b), site, found));
    for (int k = 0; k < QCU_LOCAL_MESONS * l->volume; ++k) {
        const int n = k / l->volume, at = k % l->volume;
        int exponent = 0;
        for (int mu = 0; mu < 3; ++mu)
            exponent += (n >> mu & 1) * (coordinate(l, at, mu) - site[mu]);
        for (int i = 0; i < 12; ++i)
            found[n * slices + coordinate(l, at, 3)] -=
                (exponent % 2 ? -1 : 1) *
                creal(a[at].e[i / 3][i % 3] * conj(b[at].e[i / 3][i % 3]));
    }
    for (int k = 0; k < QCU_LOCAL_MESONS * slices; ++k)
        AT_MOST(fabs(found[k]), 1e-12);
    qcu_field *source = new_vectors(w, QCU_F64, QCU_ALL_SITES, case_colours());
    for (qcu_staggered_source_shape shape = QCU_STAGGERED_POINT; shape <= QCU_STAGGERED_CORNER_WALL;
         ++shape) {
        OK(w, qcu_staggered_source(w->context, source, shape, site));
        const site_vector *values = vector_values(w, source);
        for (int k = 0; k < 12 * l->volume; ++k) {
            bool lit =
                coordinate(l, k / 12, 3) == site[3] && k / 3 % 4 == k % 3 && k % 3 < case_colours();
            for (int mu = 0; mu < 3 && shape != QCU_STAGGERED_WALL; ++mu)
                lit = lit && (coordinate(l, k / 12, mu) - site[mu]) %
                                     (shape == QCU_STAGGERED_POINT ? 1000 : 2) ==
                                 0;
            cr_assert(values[k / 12].e[k / 3 % 4][k % 3] == lit);
        }
    }
}

CASE(staggered_solves, the_mass_times_the_pions_sum_is_the_propagators_trace) {
    const problem p = open_problem((qcu_staggered_params){0.1, .epsilon = 0.1});
    const int site[4] = {1, 2, 0, 2}, slices = p.w->lattice.extent[3];
    qcu_field *quark = point_propagator(p.w, p.dirac, site);
    double *mesons = case_memory(QCU_LOCAL_MESONS * (size_t)slices, sizeof *mesons), sum = 0;
    OK(p.w, qcu_staggered_mesons(p.w->context, quark, quark, site, mesons));
    for (int t = 0; t < slices; ++t)
        sum += 0.1 * mesons[t];
    const site_vector at_source = vector_values(p.w, quark)[site_at(&p.w->lattice, site)];
    AT_MOST(cabs((at_source.e[0][0] + at_source.e[1][1] + at_source.e[2][2]) / sum - 1), 1e-11);
}

CASE(staggered_solves, the_condensate_on_unit_links_is_the_sum_over_momenta) {
    world *w = open_world(4, 4, 4, 4);
    const lattice *l = &w->lattice;
    qcu_field *noise = new_vectors(w, QCU_F32, QCU_ALL_SITES, 16);
    qcu_estimate found;
    double exact = 0;
    for (int k = 0; k < l->volume; ++k) {
        double value = 0.09;
        for (int mu = 0; mu < 4; ++mu)
            value += pow(sin(QCU_PI * (2 * coordinate(l, k, mu) + (mu == 3)) / l->extent[mu]), 2);
        exact += case_colours() * 0.3 / value / l->volume;
    }
    OK(w, qcu_source_noise(w->context, noise, QCU_NOISE_Z2, &w->random));
    OK(w, qcu_staggered_condensate(
              w->context,
              new_staggered(w, new_gauge(w, 0),
                            (qcu_staggered_params){.mass = 0.3, QCU_PLAIN_STAGGERED}),
              noise, NULL, &found));
    cr_assert(fabs(found.mean - exact) < 4 * found.error && found.error < 0.02 * exact,
              "%g +- %g of %g", found.mean, found.error, exact);
}
