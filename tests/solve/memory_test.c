/* The forecast of a solve's memory, against the limit under which it runs. */
#include "support/world.h"

typedef struct demand {
    qcu_dirac_params dirac;
    qcu_spinor_params fields;
    qcu_solve_params solve;
} demand;

/* Gives the status, and the all-reduces, of which a split batch takes more. */
static qcu_status solve_within(const demand *d, double room, double stretch, int64_t *all_reduces) {
    world *w = open_world(4, 4, 4, 4);
    const size_t own = qcu_context_usage(w->context).memory;
    qcu_gauge *gauge = new_gauge(w, 0.3);
    matrix *links = links_of(w, gauge);
    links[7].e[1][1] *= stretch;
    set_links(w, gauge, links);
    qcu_dirac *dirac = new_dirac(w, gauge, d->dirac);
    qcu_spinor *x = NULL, *b = NULL;
    OK(w, qcu_spinor_create(w->context, &d->fields, &x));
    OK(w, qcu_spinor_create(w->context, &d->fields, &b));
    OK(w, qcu_source_noise(w->context, b, QCU_NOISE_Z2, &w->random));
    OK(w, qcu_context_trim(w->context));
    OK(w, qcu_context_set_memory_limit(w->context, room > 0 ? own + (size_t)room : 0));
    const qcu_status status = qcu_solve(w->context, dirac, x, b, &d->solve, NULL);
    *all_reduces = qcu_context_usage(w->context).all_reduces;
    qcu_spinor_destroy(x);
    qcu_spinor_destroy(b);
    return status;
}

static void check_forecast(demand d, double slack) {
    const world *w = open_world(4, 4, 4, 4);
    const qcu_usage before = qcu_context_usage(w->context);
    qcu_memory_need need;
    int64_t free_run = 0, limited = 0;
    OK(w, qcu_solve_memory(w->context, &d.dirac, &d.fields, &d.solve, &need));
    cr_assert(qcu_context_usage(w->context).allocations == before.allocations &&
              need.usual <= need.most);
    cr_assert_eq(solve_within(&d, 0, 1, &free_run), QCU_OK);
    cr_assert(solve_within(&d, (double)need.usual, 1, &limited) == QCU_OK && limited == free_run,
              "method %d, form %d", d.solve.method, d.solve.form);
    cr_assert(solve_within(&d, (1 - slack) * (double)need.usual, 1, &limited) == QCU_ERROR_MEMORY ||
                  limited != free_run,
              "method %d, form %d", d.solve.method, d.solve.form);
    d.solve.tolerance = 1e-30;
    cr_assert_eq(solve_within(&d, (double)need.most, 1.1, &limited), QCU_ERROR_STAGNATED);
}

CASE(memory, the_forecast_is_enough_and_close) {
    const qcu_dirac_params clover = {.kappa = 0.05, .csw = 1},
                           twisted = {.kappa = 0.05, .csw = 1, .twist = 0.1};
    const demand demands[] = {
        {.dirac.kappa = 0.05},
        {.dirac = clover},
        {clover, {.columns = 2}, {.tolerance = 1e-3, .slice_tolerance = 1e-9}},
        {twisted, {.storage = QCU_F32}, {.precision = QCU_I16}},
        {clover, {.columns = 4}, {.method = QCU_CG, .precision = QCU_F64}},
        {clover, {.columns = 2}, {.method = QCU_GCR, .restart = 5}},
        {clover, {.sites = QCU_ODD_SITES}, {.form = QCU_SCHUR_ASYMMETRIC, .mode = QCU_NORMAL}},
        {twisted, .solve = {.mode = QCU_NORMAL, .method = QCU_CG}}};
    for (int i = 0; i < COUNT(demands); ++i)
        check_forecast(demands[i], 0.05);
    use_colours(2);
    const qcu_dirac_params dense = {.kappa = 0.05, .csw = 1, .diquark = {0.1, 0}};
    check_forecast((demand){dense, .fields.kind = QCU_GORKOV}, 0.05);
    check_forecast((demand){dense, .solve = {.mode = QCU_NORMAL}}, 0.05);
    const world *w = open_small_world();
    FAILS(w,
          qcu_solve_memory(w->context, &clover, &(qcu_spinor_params){.storage = QCU_I16}, NULL,
                           &(qcu_memory_need){0}),
          QCU_ERROR_ARGUMENT, "f64 or f32");
}

CASE(adaptive, the_forecast_covers_multigrid) {
    check_forecast((demand){{.kappa = 0.05, .csw = 1}, .solve = {.method = QCU_MULTIGRID}}, 0.25);
}
