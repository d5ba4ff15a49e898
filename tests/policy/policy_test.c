/* The default's choice between BiCGStab and multigrid, with a stand-in for a GPU's costs. */
#include <criterion/criterion.h>

static double setup_cost;

#define QCU_INVERT_COSTS_H
typedef struct qcu_costs {
    double setup, upkeep, iteration, digit;
} qcu_costs;
#define qcu_costs_of(context, together)                                                            \
    ((qcu_costs){.setup = setup_cost, .upkeep = setup_cost / 20, .iteration = 1, .digit = 1})

#define QCU_STATIC
#define QCU_WITHOUT_SU3
#define QCU_WITHOUT_I16
#define QCU_WITHOUT_HMC
#define QCU_WITHOUT_TENSORS
#define QCU_WITHOUT_ARRAY_CALLS
#include <qcu/qcu.h>

enum { COLUMNS = 4 };

static qcu_context *context;
static qcu_gauge *gauge;
static qcu_dirac *dirac;
static qcu_spinor *x, *b;
static qcu_solve_result results[COLUMNS];
static int alone; /* BiCGStab's iterations on the first column */

#define OK(call) cr_assert((call) == QCU_OK, "%s", qcu_message(context))

static void renew_operator(void) {
    qcu_dirac_destroy(dirac);
    OK(qcu_dirac_create(context, gauge, &(qcu_dirac_params){.kappa = 0.155}, &dirac));
}

static void solve_column(int column, qcu_method method) {
    OK(qcu_solve(context, dirac, qcu_spinor_column(x, column), qcu_spinor_column(b, column),
                 &(qcu_solve_params){.method = method}, results));
}

static void open_problem(void) {
    qcu_random random = {.seed = 1};
    OK(qcu_context_create(&context, &(qcu_context_params){.lattice = {4, 4, 4, 8}, .colours = 2}));
    OK(qcu_gauge_create(context, &gauge));
    OK(qcu_gauge_heat_bath(context, gauge, 2.2, 10, 0, &random));
    OK(qcu_spinor_create(context, &(qcu_spinor_params){.columns = COLUMNS}, &x));
    OK(qcu_spinor_create(context, &(qcu_spinor_params){.columns = COLUMNS}, &b));
    OK(qcu_source_noise(context, b, QCU_NOISE_Z2, &random));
    renew_operator();
    solve_column(0, QCU_BICGSTAB);
    alone = results[0].iterations;
    cr_assert(alone > 90, "%d iterations", alone);
}

static void close_problem(void) {
    qcu_spinor_destroy(x);
    qcu_spinor_destroy(b);
    qcu_dirac_destroy(dirac);
    qcu_gauge_destroy(gauge);
    qcu_context_destroy(context);
}

TestSuite(policy, .init = open_problem, .fini = close_problem);

Test(policy, one_column_finds_bicgstab_too_slow_for_all) {
    setup_cost = alone;
    OK(qcu_zero(context, qcu_spinor_column(b, 0)));
    OK(qcu_solve(context, dirac, x, b, NULL, results));
    cr_assert(results[0].iterations == 0 && results[1].iterations > 32 &&
              results[1].iterations < 64);
    for (int i = 1; i < COLUMNS; ++i)
        cr_assert(results[i].method == QCU_MULTIGRID && results[i].residual <= 1e-10 &&
                      (i == 1 || results[i].iterations < 16),
                  "column %d: %d iterations", i, results[i].iterations);
}

Test(policy, bicgstab_stays_where_the_set_up_does_not_pay_and_the_scout_keeps_its_digits) {
    setup_cost = 4 * COLUMNS * alone;
    OK(qcu_solve(context, dirac, x, b, NULL, results));
    for (int i = 0; i < COLUMNS; ++i)
        cr_assert(results[i].method == QCU_BICGSTAB && results[i].residual <= 1e-10,
                  "column %d: %d iterations", i, results[i].iterations);
    cr_assert(results[0].iterations < 1.5 * alone && qcu_multigrid_describe(dirac).setups == 0);
}

Test(policy, single_solves_turn_once_they_have_cost_a_set_up_and_new_links_start_afresh) {
    setup_cost = 3.5 * alone;
    for (int i = 0; i < 4; ++i) {
        solve_column(0, QCU_AUTO);
        cr_assert_eq(results[0].method, i < 3 ? QCU_BICGSTAB : QCU_MULTIGRID, "solve %d", i);
    }
    OK(qcu_gauge_unit(context, gauge));
    OK(qcu_dirac_set_params(context, dirac, &(qcu_dirac_params){.kappa = 0.1}));
    solve_column(0, QCU_AUTO);
    cr_assert_eq(results[0].method, QCU_BICGSTAB);
}

Test(policy, a_trajectory_sets_up_once_and_the_next_starts_afresh) {
    setup_cost = 3 * alone;
    for (int i = 0; i < 12; ++i) {
        if (i % 6 == 0)
            qcu_begin_trajectory_solves(dirac);
        qcu_gauge_changed(gauge);
        solve_column(0, QCU_AUTO);
        cr_assert(i % 6 < 2 ? results[0].method == QCU_BICGSTAB
                            : i % 6 < 4 || results[0].method == QCU_MULTIGRID,
                  "solve %d", i);
    }
    cr_assert_eq(qcu_multigrid_describe(dirac).setups, 2);
}

Test(policy, bicgstab_takes_over_where_multigrid_does_not_fit) {
    setup_cost = alone;
    OK(qcu_solve(context, dirac, x, b, &(qcu_solve_params){.method = QCU_BICGSTAB}, results));
    OK(qcu_context_set_memory_limit(context, qcu_context_usage(context).memory));
    const int64_t before = qcu_context_usage(context).all_reduces;
    OK(qcu_solve(context, dirac, x, b, NULL, results));
    /* Two for an iteration of the scout, of the first column alone, and of the others together. */
    cr_assert(qcu_context_usage(context).all_reduces - before < (int64_t)6 * alone);
    for (int i = 0; i < COLUMNS; ++i)
        cr_assert(results[i].method == QCU_BICGSTAB && results[i].residual <= 1e-10);
    cr_assert_eq(qcu_multigrid_describe(dirac).memory, 0);
    renew_operator();
    OK(qcu_context_set_memory_limit(context, 0));
    OK(qcu_solve(context, dirac, x, b, NULL, results));
    cr_assert_eq(results[0].method, QCU_MULTIGRID);
}

Test(policy, multigrid_narrows_its_set_up_and_the_batch_to_fit) {
    qcu_memory_need need = {0};
    setup_cost = alone;
    OK(qcu_solve_memory(context, &(qcu_dirac_params){.kappa = 0.155}, &(qcu_spinor_params){0},
                        &(qcu_solve_params){.method = QCU_MULTIGRID}, &need));
    OK(qcu_context_trim(context));
    OK(qcu_context_set_memory_limit(context, need.usual));
    OK(qcu_solve(context, dirac, x, b, NULL, results));
    for (int i = 0; i < COLUMNS; ++i)
        cr_assert(results[i].method == QCU_MULTIGRID && results[i].residual <= 1e-10 &&
                      results[i].iterations < 16,
                  "column %d: %d iterations", i, results[i].iterations);
    OK(qcu_dirac_set_params(context, dirac, &(qcu_dirac_params){.kappa = 0.154}));
    solve_column(0, QCU_MULTIGRID);
    cr_assert(qcu_multigrid_describe(dirac).setups == 1 && results[0].iterations < 16);
}
