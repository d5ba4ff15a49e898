/* Long calls, interrupted on the last rank at ever later questions. Afterwards the same objects
 * must give what fresh ones do. */
#include "solve/setting.h"

#include <qcu/measure.h>

typedef struct countdown {
    int64_t left; /* questions; negative for no end */
    int64_t asked;
} countdown;

static bool has_run_out(void *user) {
    countdown *c = user;
    ++c->asked;
    c->left -= c->left > 0;
    return c->left == 0 && case_rank() == case_ranks() - 1;
}

static world *open_interruptible(countdown *c, double interval) {
    qcu_context_params params = settings_for(4, 4, 4, 4);
    params.interrupter = (qcu_interrupter){has_run_out, c, interval};
    *c = (countdown){.left = -1};
    return open_world_with(params);
}

/* False once the call gets to its end. */
static bool was_interrupted(const world *w, countdown *c, qcu_status status) {
    c->left = -1;
    if (status != QCU_OK)
        FAILS(w, status, QCU_ERROR_INTERRUPTED, "interrupted");
    return status != QCU_OK;
}

CASE(interrupts, a_solve_keeps_x_and_its_operator) {
    countdown c;
    world *w = open_interruptible(&c, 0);
    qcu_gauge *gauge = new_gauge(w, 0.3);
    const setting s = setting_on(w, gauge, clover_params());
    qcu_spinor *x = new_spinor(w, QCU_F64, QCU_ALL_SITES),
               *b = new_noise(w, QCU_F64, QCU_ALL_SITES);
    for (qcu_method method = QCU_AUTO; method < QCU_METHOD_COUNT; ++method) {
        const qcu_solve_params params = {.method = method};
        checked_solve(&s, params, x, b);
        const site_vector *whole = values_of(w, x), *start = values_of(w, b);
        int stops = 0;
        for (int64_t at = 1;; at = 3 * at + 1, ++stops) {
            const void *mark = case_mark();
            qcu_dirac *dirac = new_dirac(w, gauge, clover_params());
            OK(w, qcu_copy(w->context, b, x));
            c.left = at;
            if (!was_interrupted(w, &c, qcu_solve(w->context, dirac, x, b, &params, NULL)))
                break;
            cr_assert(same_vector_bits(w, values_of(w, x), start));
            OK(w, qcu_solve(w->context, dirac, x, b, &params, NULL));
            cr_assert(same_vector_bits(w, values_of(w, x), whole), "%s, stopped at %d",
                      qcu_method_name(method), (int)at);
            case_release_to(mark);
        }
        cr_assert(stops > 0 && same_vector_bits(w, values_of(w, x), whole));
    }
}

CASE(interrupts, a_trajectory_keeps_links_and_random_numbers) {
    countdown c;
    world *w = open_interruptible(&c, 0);
    qcu_gauge *gauge = new_gauge(w, 0.3);
    const matrix *start = links_of(w, gauge);
    qcu_dirac *dirac = new_dirac(w, gauge, (qcu_dirac_params){.kappa = 0.08, .csw = 1});
    qcu_dynamics dynamics = {.length = 0.05, .levels[0].steps = 1};
    qcu_term **terms = dynamics.levels[0].terms;
    OK(w, qcu_gauge_term_create(w->context, gauge, &(qcu_gauge_action){5, 0}, terms));
    OK(w, qcu_quark_term_create(w->context, &(qcu_quark_term_params){.quark = dirac}, terms + 1));
    OK(w, qcu_rational_term_create(
              w->context, &(qcu_rational_term_params){.quark = dirac, .lowest = 0.05, .highest = 5},
              terms + 2));
    qcu_trajectory_result whole, again;
    OK(w, qcu_trajectory(w->context, gauge, &dynamics, &(qcu_random){.seed = 3}, &whole));
    const matrix *end = links_of(w, gauge);
    set_links(w, gauge, start);
    qcu_random random = {.seed = 3};
    int stops = 0;
    for (int64_t at = 1;; at += 1 + at / 2, ++stops) {
        c.left = at;
        if (!was_interrupted(w, &c, qcu_trajectory(w->context, gauge, &dynamics, &random, &again)))
            break;
        cr_assert(random.draw == 0 && same_link_bits(w, links_of(w, gauge), start));
    }
    cr_assert(stops > 4 && whole.accepted && again.energy_change == whole.energy_change);
    cr_assert(same_link_bits(w, links_of(w, gauge), end));
    for (int i = 0; i < 3; ++i)
        qcu_term_destroy(terms[i]);
}

CASE(interrupts, steps_on_links_are_whole) {
    countdown c;
    world *w = open_interruptible(&c, 0);
    qcu_gauge *stopped = new_gauge(w, 0), *whole = new_gauge(w, 0);
    qcu_random random[2] = {{.seed = 1}, {.seed = 1}};
    c.left = 3;
    cr_assert(was_interrupted(w, &c, qcu_gauge_heat_bath(w->context, stopped, 6, 9, 1, random)));
    OK(w, qcu_gauge_heat_bath(w->context, whole, 6, 2, 1, random + 1));
    cr_assert(random[0].draw == random[1].draw);

    qcu_gradient_flow flows[2] = {{.step = 0.02}, {.step = 0.02}};
    c.left = 3;
    cr_assert(was_interrupted(w, &c, qcu_flow_until(w->context, stopped, flows, 0.2)));
    for (int step = 0; step < 2; ++step)
        OK(w, qcu_flow_step(w->context, whole, flows + 1, 0.2));
    cr_assert(flows[0].time == flows[1].time);

    c.left = 5;
    cr_assert(was_interrupted(w, &c, qcu_gauge_fix(w->context, stopped, NULL, NULL, NULL)));
    cr_assert(same_link_bits(w, links_of(w, stopped), links_of(w, whole)));
}

CASE(interrupts, the_eigensolver_stops) {
    countdown c;
    world *w = open_interruptible(&c, 0);
    qcu_dirac *dirac = new_dirac(w, new_gauge(w, 0.3), clover_params());
    qcu_spinor *vectors = new_batch(w, QCU_F64, QCU_EVEN_SITES, 2);
    double values[2];
    for (int64_t at = 1; at < 200; at *= 3) {
        c.left = at;
        cr_assert(was_interrupted(w, &c,
                                  qcu_normal_eigenpairs(w->context, dirac, QCU_SCHUR_SYMMETRIC,
                                                        vectors, NULL, values, NULL, NULL)));
    }
}

CASE(interrupts, a_call_shorter_than_the_interval_never_asks) {
    countdown c;
    world *w = open_interruptible(&c, 1e6);
    const setting s = setting_on(w, new_gauge(w, 0.3), clover_params());
    checked_solve(&s, (qcu_solve_params){0}, new_spinor(w, QCU_F64, QCU_ALL_SITES),
                  new_noise(w, QCU_F64, QCU_ALL_SITES));
    cr_assert(c.asked == 0);
}

/* Far beyond the critical kappa, CG takes more iterations than a device loop makes in one go. */
CASE(long, a_device_loop_comes_back_to_ask_and_goes_on) {
    need_long_tests();
    countdown c = {.left = -1};
    qcu_context_params settings = settings_for(16, 16, 16, 16);
    settings.interrupter = (qcu_interrupter){has_run_out, &c, 0};
    world *w = open_world_with(settings);
    qcu_dirac *dirac = new_dirac(w, new_gauge(w, 2), (qcu_dirac_params){.kappa = 0.26});
    qcu_spinor *x = new_batch(w, QCU_F64, QCU_ALL_SITES, 12),
               *b = new_batch(w, QCU_F64, QCU_ALL_SITES, 12);
    qcu_solve_params params = {.method = QCU_CG, .precision = QCU_F32, .max_iterations = 5000};
    qcu_solve_result results[12];
    int64_t asked[2];
    OK(w, qcu_source_noise(w->context, b, QCU_NOISE_GAUSSIAN, &w->random));
    params.tolerance = 1e-14;
    for (int i = 0; i < 2; ++i, params.max_iterations *= 4) {
        c.asked = 0;
        qcu_solve(w->context, dirac, x, b, &params, results);
        asked[i] = c.asked;
        cr_assert_geq(results[0].iterations, 5000);
    }
    cr_assert_gt(asked[1], asked[0]);
}
