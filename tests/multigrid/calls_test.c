/* What multigrid's calls promise beyond their results: one status on ranks that differ, and no
 * requests to the allocator in a steady run. */
#include "hmc/probe.h"
#include "support/ledger.h"

static const qcu_multigrid_params small = {.levels = 3,
                                           .block = {{2, 1, 1, 2}, {1, 2, 2, 1}},
                                           .vectors = {4, 4},
                                           .smoothing = {2, 1},
                                           .setup_smoothing = 2,
                                           .setup_rounds = 1};

static void *new_room(const world *w) {
    const size_t bytes = 200 * (size_t)w->local.volume * sizeof(number);
    return to_device(w, case_memory(bytes, 1), bytes);
}

/* In each row, `odd` changes one argument. */
static void make_calls(world *w, int odd, bool differing) {
#define ROW(name, call, ...)                                                                       \
    FAILS(w, call(w->context, __VA_ARGS__), differing ? QCU_ERROR_MISMATCH : QCU_OK,               \
          differing ? "the ranks disagree on " name : "")
    qcu_gauge *gauge = new_gauge(w, 0.3);
    qcu_dirac *d[2] = {new_dirac(w, gauge, clover_params()), new_dirac(w, gauge, clover_params())};
    qcu_spinor *fine[2] = {new_noise(w, QCU_F32, QCU_ALL_SITES),
                           new_noise(w, QCU_F32, QCU_EVEN_SITES)};
    void *out = new_room(w), *in = new_room(w), *matrices = new_room(w);
    for (int i = 0; i < 5; ++i) {
        qcu_multigrid_params changed = small;
        changed.levels = i == 0 ? 2 + odd : changed.levels;
        changed.block[0][3] = i == 1 ? 1 + odd : changed.block[0][3];
        changed.vectors[1] = i == 2 ? 2 + 2 * odd : changed.vectors[1];
        changed.tolerance[1] = i == 3 ? 0.1 + 0.1 * odd : changed.tolerance[1];
        changed.seed = i == 4 ? (uint64_t)odd << 60 : changed.seed;
        ROW("multigrid's params", qcu_multigrid_setup, d[0], &changed);
    }
    ROW("dirac", qcu_multigrid_setup, d[odd], &small);
    for (int i = 0; i < 2; ++i)
        OK(w, qcu_multigrid_setup(w->context, d[i], &small));
    ROW("dirac", qcu_multigrid_restrict, d[odd], out, fine[0]);
    ROW("fine", qcu_multigrid_prolong, d[0], fine[odd], in);
    ROW("which call to make", (odd ? qcu_multigrid_restrict_coarse : qcu_multigrid_prolong_coarse),
        d[0], 1, out, in);
    ROW("level", qcu_multigrid_apply, d[0], 1 + odd, QCU_PLAIN, out, in);
    ROW("mode", qcu_multigrid_apply, d[0], 1, (qcu_mode)odd, out, in);
    const qcu_box_shape shape = {{1, 1, 1, 2}, 2};
    ROW("shape", qcu_apply_coarse_f32, NULL, &(qcu_box_shape){{1, 1, 1 + odd, 2}, 2},
        &(qcu_coarse_stencil_f32){.site = matrices, .hops = matrices}, out, in);
    ROW("wrap_locally", qcu_apply_coarse_f32, NULL, &shape,
        &(qcu_coarse_stencil_f32){.site = matrices, .hops = matrices, .wrap_locally = odd}, out,
        in);
    ROW("stencil.diagonals", qcu_apply_coarse_f64, NULL, &shape,
        &(qcu_coarse_stencil_f64){
            .site = matrices, .hops = matrices, .diagonals = odd ? matrices : NULL},
        out, in);
}

CASE(multigrid, ranks_that_differ_in_an_argument_get_one_status) {
    world *w = open_world(2, 2, 2, 2);
    if (case_ranks() > 1)
        make_calls(w, case_rank() == case_ranks() - 1, true);
    make_calls(w, 1, false);
}

/* What the first trajectory keeps may come from the cache of work space, which the second refills.
 */
CASE(multigrid, a_steady_run_allocates_nothing) {
    ledger *allocator = new_ledger();
    world *w = open_world_with(ledger_params(allocator, 4, 2, 2, 4));
    qcu_gauge *gauge = new_gauge(w, 0.4);
    qcu_dirac *dirac =
        new_dirac(w, gauge, (qcu_dirac_params){.kappa = 0.1, .csw = 1, .twist = 0.1});
    const qcu_quark_term_params quarks = {.quark = dirac, .method = QCU_MULTIGRID};
    const qcu_dynamics dynamics = {0.2, {{QCU_LEAPFROG, 2, {new_quark_term(w, quarks)}}}};
    void *out = new_room(w), *in = new_room(w);
    int64_t requests[4];
    OK(w, qcu_multigrid_setup(w->context, dirac, &small));
    for (int i = 0; i < COUNT(requests); ++i) {
        OK(w,
           qcu_trajectory(w->context, gauge, &dynamics, &w->random, &(qcu_trajectory_result){0}));
        OK(w, qcu_apply_coarse_f32(w->context, NULL, &(qcu_box_shape){{1, 3, 1, 2}, 2},
                                   &(qcu_coarse_stencil_f32){.site = in, .hops = in}, out, in));
        requests[i] = allocator->requests;
    }
    cr_assert(qcu_multigrid_describe(dirac).setups > 3);
    cr_assert_eq(requests[3], requests[1], "%d more", (int)(requests[3] - requests[1]));
}
