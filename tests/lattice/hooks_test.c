/* A caller's allocator, log and threads. */
#include "solve/setting.h"
#include "support/ledger.h"
#include "support/text.h"

#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

CASE(hooks, all_memory_comes_from_the_callers_allocator) {
    ledger *l = new_ledger();
    world *w = open_world_with(ledger_params(l, 4, 4, 4, 4));
    const int64_t before = l->bytes - (int64_t)qcu_context_usage(w->context).memory;
    const setting s = setting_on(w, new_gauge(w, 0.4), clover_params());
    OK(w, qcu_context_set_stream(w->context, NULL));
    checked_solve(&s, (qcu_solve_params){0}, new_spinor(w, QCU_F64, QCU_ALL_SITES),
                  new_noise(w, QCU_F64, QCU_ALL_SITES));
    const int64_t handles = l->bytes - (int64_t)qcu_context_usage(w->context).memory - before;
    cr_assert(handles > 0 && handles < 20000 && l->bytes > 1000 * w->local.volume);
    l->misalignment = 16;
    FAILS(w, qcu_buffer_create(w->context, 12345, &(void *){NULL}), QCU_ERROR_ARGUMENT,
          "aligned to 64");
    l->misalignment = 0;

    qcu_context_params half = ledger_params(l, 2, 2, 2, 2);
    world refused = {0};
    half.allocator.release = NULL;
    const qcu_status status = qcu_context_create(&refused.context, &half);
    FAILS(&refused, status, QCU_ERROR_ARGUMENT, "both allocate and release");
    qcu_context_destroy(refused.context);
}

static void note_line(void *user, qcu_log_level level, const char *text) {
    char *log = user;
    snprintf(log + strlen(log), 4000 - strlen(log), "%s %s\n",
             level == QCU_LOG_ERROR ? "error" : "progress", text);
}

CASE(hooks, the_log_gets_each_failure_once_and_the_solvers_progress) {
    char *log = case_memory(4000, 1);
    qcu_context_params params = settings_for(4, 4, 4, 4);
    params.logger = (qcu_logger){note_line, log};
    world *w = open_world_with(params);
    qcu_dirac *dirac = new_dirac(w, new_gauge(w, 0.3), clover_params());
    qcu_spinor *x = new_spinor(w, QCU_F64, QCU_ALL_SITES),
               *b = new_noise(w, QCU_F64, QCU_ALL_SITES);
    qcu_solve_result result;
    cr_assert_str_eq(log, "");
    OK(w, qcu_solve(w->context, dirac, x, b,
                    &(qcu_solve_params){.method = QCU_CG, .precision = QCU_F64}, &result));
    cr_assert_str_eq(
        log, formatted("progress solve, column 0: cg in f64, %d iterations, true residual %.2e\n",
                       result.iterations, result.residual));
    log[0] = '\0';
    FAILS(w, qcu_solver_create(w->context, &(qcu_host_system){0}, &(qcu_solver *){NULL}),
          QCU_ERROR_ARGUMENT, "kappa");
    cr_assert_str_eq(log, "error qcu_solver_create: kappa is not set\n");
}

typedef struct errand {
    qcu_context_params lattice;
    qcu_host_system host;
    const void *b;
    void *x;
    int rounds, failures;
} errand;

static void *run_errand(void *argument) {
    errand *e = argument;
    for (int round = 0; round < e->rounds; ++round)
        e->failures += qcu_solve_once(&e->lattice, &e->host, e->x, e->b,
                                      &(qcu_solve_params){.tolerance = e->rounds > 100 ? 1e-3 : 0},
                                      NULL, NULL) != QCU_OK;
    return NULL;
}

static errand errand_on(world *w, int rounds) {
    errand e = {.lattice.colours = case_colours(),
                .host.dirac = clover_params(),
                .b = random_vector(w, 1),
                .x = random_vector(w, 2),
                .rounds = rounds};
    void *links = case_memory((size_t)w->local.volume, 4 * sizeof(matrix));
    OK(w, qcu_gauge_export(w->context, new_gauge(w, 0.4), links, NULL));
    memcpy(e.lattice.lattice, w->lattice.extent, sizeof e.lattice.lattice);
    e.host.links[0] = links;
    return e;
}

CASE(threads, two_contexts_at_once_give_the_bits_of_each_alone) {
    world *worlds[2] = {open_world(4, 4, 4, 4), open_world(4, 6, 2, 8)};
    errand together[2];
    pthread_t threads[2];
    for (int i = 0; i < 2; ++i)
        together[i] = errand_on(worlds[i], 10);
    for (int i = 0; i < 2; ++i)
        cr_assert_eq(pthread_create(&threads[i], NULL, run_errand, &together[i]), 0);
    for (int i = 0; i < 2; ++i)
        cr_assert_eq(pthread_join(threads[i], NULL), 0);
    for (int i = 0; i < 2; ++i) {
        errand alone = together[i];
        alone.x = random_vector(worlds[i], 3);
        alone.rounds = 1;
        run_errand(&alone);
        cr_assert(alone.failures == 0 && same_vector_bits(worlds[i], alone.x, together[i].x));
    }
}

/* Streams, events and communicators that leaked would show on the heap. */
CASE(endurance, ten_thousand_contexts_leave_the_heap_flat) {
    world *w = open_world(2, 2, 2, 2);
    errand e = errand_on(w, 500);
    e.lattice = settings_for(2, 2, 2, 2);
    e.host.dirac = (qcu_dirac_params){.kappa = 0.01};
    run_errand(&e);
    const size_t steady = mallinfo2().uordblks;
    e.rounds = 9500;
    run_errand(&e);
    cr_assert_eq(e.failures, 0);
    AT_MOST((double)mallinfo2().uordblks - (double)steady, 16.0 * e.rounds);
}
