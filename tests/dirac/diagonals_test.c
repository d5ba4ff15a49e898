/* Boundaries in time, the exponential clover term and twists on one parity: operators and solves.
 */
#include "support/bounded.h"

static qcu_dirac_params params_of(int k) {
    qcu_dirac_params p = {.csw = 1.4, .clover = (qcu_clover_kind)(k % 2)};
    p.boundary[0] = (qcu_boundary){.kind = QCU_BOUNDARY_SPREAD_PHASE, .angle = k % 3 * 0.4};
    p.normalisation = (qcu_normalisation)(k / 2 % 2);
    *(p.normalisation ? &p.mass : &p.kappa) = 0.11;
    p.twist_even = k % 3 == 0 ? 0.2 : 0;
    p.twist_odd = k % 4 == 1 ? -0.3 : 0;
    p.twist = k > 4 ? 0.1 : 0;
    return p;
}

/* Case k has boundaries of kind k / 2. */
enum { CASES = 2 * QCU_TIME_KIND_COUNT };

static world *world_of(int k) {
    return open_bounded(generic_boundary((qcu_time_kind)(k / 2)), 2, 4, 2, 4);
}

CASE(diagonals, every_form_is_the_plain_one) {
    for (int k = 0; k < CASES; ++k) {
        world *w = world_of(k);
        qcu_gauge *gauge = new_gauge(w, 0.5);
        qcu_dirac *dirac = new_dirac(w, gauge, params_of(k));
        const reference plain = bounded_dirac(w, links_of(w, gauge), params_of(k));
        const site_vector *in = random_vector(w, 1);
        for (int n = 0; n < 3 * (QCU_DIAGONAL_INVERSE + 1); ++n) {
            const qcu_form form = (qcu_form)(n / 3);
            const qcu_storage storage = (qcu_storage)(QCU_F64 + n % 3);
            const qcu_mode mode = (qcu_mode)((n + k) % (form < QCU_HOP ? 3 : 2));
            const qcu_sites sites = form == QCU_SCHUR_ASYMMETRIC || form == QCU_SCHUR_SYMMETRIC
                                        ? (qcu_sites)(1 + (n + k / 2) % 2)
                                        : QCU_ALL_SITES;
            AT_MOST(vector_distance(w, applied(w, dirac, form, mode, storage, sites, in),
                                    bounded_apply(w, &plain, form, mode, sites, in)),
                    rounding(storage));
        }
        qcu_complex_f64 log_det;
        OK(w, qcu_dirac_log_det(w->context, dirac, QCU_ODD_SITES, &log_det));
        AT_MOST(fabs(log_det.re - creal(plain.log_det[1])), 1e-13 * w->lattice.volume);
    }
}

CASE(diagonals, the_exponential_term_follows_the_mass_and_the_kind) {
    world *w = world_of(2);
    qcu_gauge *gauge = new_gauge(w, 0.5);
    qcu_dirac_params p = {.kappa = 0.1, .csw = 2, .clover = QCU_EXPONENTIAL_CLOVER};
    qcu_dirac *dirac = new_dirac(w, gauge, p);
    const site_vector *in = random_vector(w, 1);
    for (int step = 0; step < 4; ++step) {
        p.kappa += 0.02 * (step == 1);
        p.twist_odd += 0.2 * (step == 2);
        p.clover = (qcu_clover_kind)(step < 3);
        OK(w, qcu_dirac_set_params(w->context, dirac, &p));
        const reference plain = bounded_dirac(w, links_of(w, gauge), p);
        AT_MOST(vector_distance(
                    w,
                    applied(w, dirac, QCU_SCHUR_ASYMMETRIC, QCU_PLAIN, QCU_F32, QCU_EVEN_SITES, in),
                    bounded_apply(w, &plain, QCU_SCHUR_ASYMMETRIC, QCU_PLAIN, QCU_EVEN_SITES, in)),
                rounding(QCU_F32));
    }
    p = (qcu_dirac_params){.kappa = 0.2, .csw = 20, .clover = QCU_EXPONENTIAL_CLOVER};
    FAILS(w, qcu_dirac_set_params(w->context, dirac, &p), QCU_ERROR_ARGUMENT, "too large");
    matrix *links = links_of(w, gauge);
    for (int n = 0; n < 9; ++n)
        links[4 * w->lattice.volume / 2].e[n / 3][n % 3] *= 100;
    set_links(w, gauge, links);
    p.csw = 1;
    FAILS(w, qcu_dirac_prepare(w->context, new_dirac(w, gauge, p), QCU_F64, NULL),
          QCU_ERROR_ARGUMENT, "needs unitary links");
}

CASE(diagonals, boundaries_leave_the_links_compressed) {
    for (int k = 2; k < CASES; k += 2) {
        world *w = world_of(k);
        int reals = 0;
        OK(w, qcu_dirac_prepare(w->context, new_dirac(w, new_gauge(w, 0.5), clover_params()),
                                QCU_F32, &reals));
        cr_assert(reals < link_form(2));
    }
}

CASE(diagonals, solves_meet_the_plain_operator) {
    for (int k = 0; k < CASES; ++k) {
        world *w = world_of(k);
        qcu_gauge *gauge = new_gauge(w, 0.4);
        qcu_dirac *dirac = new_dirac(w, gauge, params_of(k));
        const reference plain = bounded_dirac(w, links_of(w, gauge), params_of(k));
        const qcu_spinor *b = new_noise(w, QCU_F64, QCU_ALL_SITES);
        for (int n = 0; n < 2; ++n) {
            const qcu_solve_params params = {.mode = (qcu_mode)((k + n) % 3),
                                             .method =
                                                 n ? (qcu_method)(k % QCU_METHOD_COUNT) : QCU_AUTO,
                                             .use_guess = n};
            qcu_spinor *x = spinor_from(w, QCU_F64, QCU_ALL_SITES, random_vector(w, 2));
            OK(w, qcu_solve(w->context, dirac, x, b, &params, NULL));
            const site_vector *found = values_of(w, x);
            cr_assert(vector_distance(w, found, on_live_slices(w, found)) == 0);
            AT_MOST(vector_distance(
                        w, bounded_apply(w, &plain, QCU_FULL, params.mode, QCU_ALL_SITES, found),
                        values_of(w, b)),
                    1e-10);
        }
    }
}

CASE(diagonals, a_source_on_a_dead_slice_is_refused) {
    world *w = world_of(2);
    qcu_spinor *x = new_spinor(w, QCU_F64, QCU_ALL_SITES);
    FAILS(w, qcu_source_point(w->context, x, (int[4]){0}, 0, 0), QCU_ERROR_ARGUMENT,
          "with open boundaries quarks live on 1 to");
    FAILS(w, qcu_source_wall(w->context, x, w->lattice.extent[3] - 1, 0, 0), QCU_ERROR_ARGUMENT,
          "quarks live on");
    FAILS(w,
          qcu_solve(w->context, new_dirac(w, new_gauge(w, 0), clover_params()), x,
                    spinor_from(w, QCU_F64, QCU_ALL_SITES, random_vector(w, 1)), NULL, NULL),
          QCU_ERROR_ARGUMENT, "not zero on time slice 0");
}

CASE(adaptive, boundaries_cost_multigrid_no_iterations) {
    int iterations[QCU_TIME_KIND_COUNT];
    for (qcu_time_kind kind = QCU_TIME_PERIODIC; kind < QCU_TIME_KIND_COUNT; ++kind) {
        world *w = open_bounded((qcu_time_boundary){.kind = kind}, 8, 8, 8, 8);
        qcu_gauge *gauge = new_gauge(w, 0);
        qcu_solve_result result;
        OK(w, qcu_gauge_heat_bath(w->context, gauge, 6, 10, 1, &w->random));
        OK(w, qcu_solve(w->context,
                        new_dirac(w, gauge, (qcu_dirac_params){.kappa = 0.134, .csw = 1.769}),
                        new_spinor(w, QCU_F64, QCU_ALL_SITES), new_noise(w, QCU_F64, QCU_ALL_SITES),
                        &(qcu_solve_params){.method = QCU_MULTIGRID}, &result));
        iterations[kind] = result.iterations;
        AT_MOST(iterations[kind], 1.2 * iterations[QCU_TIME_PERIODIC]);
    }
}
