/* Named GCR: batches, long restarts and its memory. */
#include "setting.h"
#include "support/ledger.h"

CASE(gcr, a_batch_with_a_long_restart_converges_as_its_columns_do_and_allocates_once) {
    ledger *allocator = new_ledger();
    world *w = open_world_with(ledger_params(allocator, 4, 4, 4, 4));
    const setting s = setting_on(w, new_gauge(w, 0.5), clover_params());
    qcu_spinor *x = new_batch(w, QCU_F64, QCU_ALL_SITES, 2),
               *b = new_batch(w, QCU_F64, QCU_ALL_SITES, 2);
    qcu_solve_params params = {.method = QCU_GCR, .precision = QCU_F64, .restart = 48};
    qcu_solve_result results[2];
    OK(w, qcu_source_noise(w->context, b, QCU_NOISE_GAUSSIAN, &w->random));
    OK(w, qcu_solve(w->context, s.dirac, x, b, &params, results));
    const int64_t requests = allocator->requests;
    OK(w, qcu_solve(w->context, s.dirac, x, b, &params, results));
    cr_assert_eq(allocator->requests, requests);
    for (int i = 0; i < 2; ++i) {
        qcu_spinor *solution = qcu_spinor_column(x, i), *source = qcu_spinor_column(b, i);
        AT_MOST(plain_residual(&s, params, solution, source), 1e-10);
        cr_assert(results[i].iterations > 20 && results[i].reliable_updates <= 2, "%d and %d",
                  results[i].iterations, results[i].reliable_updates);
        cr_assert_eq(checked_solve(&s, params, solution, source).iterations, results[i].iterations);
    }
    /* Without restarts the residual is the least that the Krylov space holds. */
    params.restart = 2;
    cr_assert_gt(
        checked_solve(&s, params, qcu_spinor_column(x, 0), qcu_spinor_column(b, 0)).iterations,
        results[0].iterations);
}
