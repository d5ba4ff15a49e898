/* Forces, checked against a finite difference; updates of the links; a two-colour trajectory. */
#include "bench.h"

#include <stdlib.h>
#include <string.h>

typedef struct forcing {
    qcu_gauge *gauge, *smeared;
    qcu_stout_links *stout;
    qcu_dirac *dirac;
    qcu_form form;
    qcu_planes *planes;
    qcu_spinor *x, *image;
    qcu_algebra *force;
    qcu_gauge_action action;
    qcu_random *random;
    int over_relaxations;
} forcing;

/* The force along a random direction, against the slope of `action`. The error is over the force's
 * norm, as the slope may be near zero by chance. `timed` then runs on reunitarised links, as a
 * trajectory has them. */
static measurement measure(bench *b, forcing *f, bench_work work, bench_work timed,
                           double (*action)(const bench *, const forcing *)) {
    const double step = 1e-4;
    qcu_algebra *direction = NULL;
    double along = 0, norm2 = 0, ends[2];
    bench_check(b, qcu_algebra_create(b->context, QCU_F64, &f->force));
    bench_check(b, qcu_algebra_create(b->context, QCU_F64, &direction));
    bench_check(b, qcu_momenta_refresh(b->context, direction, &b->random));
    work(b, f, 0);
    bench_check(b, qcu_algebra_dot(b->context, f->force, direction, &along));
    bench_check(b, qcu_algebra_dot(b->context, f->force, f->force, &norm2));
    for (int i = 0; i < 2; ++i) {
        bench_check(b, qcu_gauge_evolve(b->context, f->gauge, i ? -2 * step : step, direction));
        ends[i] = action(b, f);
    }
    bench_check(b, qcu_gauge_reunitarise(b->context, f->gauge));
    const measurement m = {
        .error =
            bench_verify(b, fabs((ends[0] - ends[1]) / (2 * step) - along) / sqrt(norm2), 1e-5),
        .seconds = bench_time(b, timed, f)};
    qcu_algebra_destroy(direction);
    qcu_algebra_destroy(f->force);
    return m;
}

static void derive(const bench *b, void *state, int turn) {
    const forcing *f = state;
    (void)turn;
    bench_check(b, qcu_clover_derivative(b->context, f->gauge, 0, f->planes, 1, f->force));
}

/* With L = l(x) times the unit matrix and l = 1 + c(x), where c sums to zero around each plaquette,
 * sum Re tr L Q is four times that of the plaquettes. */
static double leaf_sum(const bench *b, const forcing *f) {
    qcu_energy energy;
    bench_check(b, qcu_gauge_energy(b->context, f->gauge, &(qcu_gauge_action){-12, 0}, &energy));
    return energy.coarse + energy.fine;
}

/* The least traffic reads the links and the six matrices, and updates the force. */
measurement bench_clover_derivative(bench *b) {
    const size_t matrices = 6 * (size_t)bench_volume(b);
    forcing f = {.gauge = bench_gaussian_links(b, 0.3)};
    double *array = bench_host_array(b, 18 * matrices);
    for (size_t n = 0; n < 18 * matrices; ++n)
        array[n] = n % 18 % 8 ? 0 : n < 9 * matrices ? 1.37 : 0.63;
    bench_check(b, qcu_planes_create(b->context, QCU_F64, QCU_ALL_SITES, &f.planes));
    bench_check(b, qcu_planes_import(b->context, f.planes, array,
                                     &(qcu_layout){.order = QCU_ORDER_EVEN_ODD}));
    free(array);
    measurement m = measure(b, &f, derive, derive, leaf_sum);
    m.least_bytes = (10 * 144 + 2 * 256) * bench_volume(b);
    qcu_planes_destroy(f.planes);
    return m;
}

static void push(const bench *b, void *state, int turn) {
    const forcing *f = state;
    (void)turn;
    bench_check(b, qcu_two_flavour_force(b->context, f->dirac, f->form, true, f->x, 1, f->force));
}

/* At fixed x the force is that of -|F x|^2 - 2 ln det A. */
static double quark_action(const bench *b, const forcing *f) {
    qcu_complex_f64 log_det;
    double norm2 = 0;
    bench_check(
        b, qcu_dirac_apply(b->context, f->dirac, QCU_SCHUR_ASYMMETRIC, QCU_PLAIN, f->image, f->x));
    bench_check(b, qcu_norm2(b->context, f->image, &norm2));
    bench_check(b, qcu_dirac_log_det(b->context, f->dirac, QCU_ODD_SITES, &log_det));
    return -norm2 - 2 * log_det.re;
}

measurement bench_clover_force(bench *b) {
    forcing f = {.gauge = bench_gaussian_links(b, 0.3),
                 .x = bench_noise(b, QCU_F64, QCU_EVEN_SITES),
                 .image = bench_noise(b, QCU_F64, QCU_EVEN_SITES)};
    f.dirac = bench_dirac(b, f.gauge, bench_clover);
    f.form = QCU_SCHUR_ASYMMETRIC;
    return measure(b, &f, push, push, quark_action);
}

static double normal_action(const bench *b, const forcing *f) {
    qcu_complex_f64 product;
    bench_check(b, qcu_dirac_apply(b->context, f->dirac, f->form, QCU_NORMAL, f->image, f->x));
    bench_check(b, qcu_dot(b->context, f->x, f->image, &product));
    return -product.re;
}

measurement bench_normal_force(bench *b, qcu_gauge *gauge, qcu_dirac *dirac, qcu_form form) {
    forcing f = {.gauge = gauge,
                 .dirac = dirac,
                 .form = form,
                 .x = bench_noise(b, QCU_F64, QCU_EVEN_SITES),
                 .image = bench_noise(b, QCU_F64, QCU_EVEN_SITES)};
    return measure(b, &f, push, push, normal_action);
}

static void push_links(const bench *b, void *state, int turn) {
    const forcing *f = state;
    (void)turn;
    bench_check(b, qcu_gauge_force(b->context, f->gauge, &f->action, 1, f->force));
}

static double gauge_action(const bench *b, const forcing *f) {
    qcu_energy energy;
    bench_check(b, qcu_gauge_energy(b->context, f->gauge, &f->action, &energy));
    return energy.coarse + energy.fine;
}

measurement bench_gauge_force(bench *b) {
    forcing f = {.gauge = bench_gaussian_links(b, 0.3),
                 .action = {.beta = 6, .c1 = strstr(b->id, "symanzik") ? QCU_SYMANZIK : 0}};
    return measure(b, &f, push_links, push_links, gauge_action);
}

static void move_links(const bench *b, void *state, int turn) {
    const forcing *f = state;
    bench_check(b, qcu_gauge_evolve(b->context, f->gauge, turn % 2 ? -0.02 : 0.02, f->force));
}

/* The finite difference checks the update against the force, and it must stay in the group. */
measurement bench_link_update(bench *b) {
    forcing f = {.gauge = bench_gaussian_links(b, 0.3), .action.beta = 6};
    measurement m = measure(b, &f, push_links, move_links, gauge_action);
    double deviation = 1;
    bench_check(b, qcu_link_deviation(b->context, f.gauge, &deviation));
    bench_verify(b, deviation, 1e-11);
    m.least_bytes = (8 * 144 + 256) * bench_volume(b);
    return m;
}

static double plaquette(const bench *b, const qcu_gauge *gauge) {
    qcu_plaquettes plaquettes;
    bench_check(b, qcu_plaquette(b->context, gauge, &plaquettes));
    return plaquettes.mean;
}

static void smear(const bench *b, void *state, int turn) {
    const forcing *f = state;
    (void)turn;
    bench_check(b, qcu_smear_stout(b->context, f->gauge, 0.1, 1, false, f->smeared));
}

/* At beta = 2 N, a step is a link update by -rho along the force. */
measurement bench_stout(bench *b) {
    forcing f = {.gauge = bench_gaussian_links(b, 0.3),
                 .smeared = bench_gaussian_links(b, 0),
                 .action.beta = 6};
    measurement m = {.seconds = bench_time(b, smear, &f), .least_bytes = 8 * 144 * bench_volume(b)};
    bench_check(b, qcu_algebra_create(b->context, QCU_F64, &f.force));
    push_links(b, &f, 0);
    bench_check(b, qcu_gauge_evolve(b->context, f.gauge, -0.1, f.force));
    qcu_algebra_destroy(f.force);
    m.error = bench_verify(b, fabs(plaquette(b, f.smeared) - plaquette(b, f.gauge)), 1e-14);
    return m;
}

static void chain(const bench *b, void *state, int turn) {
    const forcing *f = state;
    (void)turn;
    bench_check(b, qcu_stout_links_update(b->context, f->stout));
    bench_check(b, qcu_stout_force(b->context, f->stout, f->force));
}

static void push_stout_links(const bench *b, void *state, int turn) {
    const forcing *f = state;
    bench_check(b, qcu_stout_links_update(b->context, f->stout));
    bench_check(
        b, qcu_gauge_force(b->context, qcu_stout_links_gauge(f->stout), &f->action, 1, f->force));
    chain(b, state, turn);
}

static double stout_action(const bench *b, const forcing *f) {
    bench_check(b, qcu_stout_links_update(b->context, f->stout));
    return gauge_action(b,
                        &(forcing){.gauge = qcu_stout_links_gauge(f->stout), .action = f->action});
}

/* The chain rule through one step. */
measurement bench_stout_force(bench *b) {
    forcing f = {.gauge = bench_gaussian_links(b, 0.3), .action.beta = 6};
    bench_check(b, qcu_stout_links_create(b->context, f.gauge, 0.1, 1, &f.stout));
    measurement m = measure(b, &f, push_stout_links, chain, stout_action);
    m.least_bytes = 4 * (144 + 2 * 64) * bench_volume(b);
    qcu_stout_links_destroy(f.stout);
    return m;
}

static void sweep(const bench *b, void *state, int turn) {
    const forcing *f = state;
    (void)turn;
    bench_check(b, qcu_gauge_heat_bath(b->context, f->gauge, 6, 1, f->over_relaxations, f->random));
}

/* The plaquette at beta 6 is 0.59368 (Boyd and others, hep-lat/9602007). */
measurement bench_heat_bath(bench *b) {
    forcing f = {.gauge = bench_gaussian_links(b, 0.3), .random = &b->random};
    bench_check(b, qcu_gauge_heat_bath(b->context, f.gauge, 6, 16, 2, f.random));
    const double seconds = bench_time(b, sweep, &f);
    return (measurement){.seconds = seconds,
                         .error = bench_verify(b, fabs(plaquette(b, f.gauge) - 0.59368), 2e-3)};
}

/* What four of them add to a step of the heat bath. They must move the links and keep the action.
 */
measurement bench_over_relaxation(bench *b) {
    const qcu_random start = b->random;
    double seconds[2], plaquettes[2], traces[2];
    for (int i = 0; i < 2; ++i) {
        b->random = start;
        forcing f = {
            .gauge = bench_gaussian_links(b, 0.3), .random = &b->random, .over_relaxations = 4 * i};
        sweep(b, &f, 0);
        plaquettes[i] = plaquette(b, f.gauge);
        bench_check(b, qcu_link_trace(b->context, f.gauge, &traces[i]));
        seconds[i] = bench_time(b, sweep, &f);
    }
    bench_verify(b, 1e-8 / fabs(traces[1] - traces[0]), 1);
    return (measurement){.seconds = (seconds[1] - seconds[0]) / 4,
                         .error = bench_verify(b, fabs(plaquettes[1] - plaquettes[0]), 1e-13)};
}
