/* Multigrid with its defaults at a light mass. */
#include "bench.h"

static const double light_kappa = 0.1348;
static const qcu_solve_params by_multigrid = {.method = QCU_MULTIGRID};

measurement bench_timed_setup(bench *b, const problem *p) {
    bench_check(b, qcu_dirac_prepare(b->context, p->dirac, QCU_F64, NULL));
    bench_check(b, qcu_synchronise(b->context));
    const double started = program_seconds();
    bench_check(b, qcu_multigrid_setup(b->context, p->dirac, NULL));
    bench_check(b, qcu_synchronise(b->context));
    return (measurement){.seconds = program_seconds() - started};
}

/* The median over the seeds, each in a context of its own. */
static measurement over_seeds(bench *b, double kappa, int columns,
                              measurement (*measure)(bench *, const problem *)) {
    measurement m[BENCH_SEEDS];
    for (int seed = 1; seed <= BENCH_SEEDS; ++seed) {
        bench_close(b);
        bench_open(b);
        const problem p = bench_pose_at(b, kappa, seed, columns);
        m[seed - 1] = measure(b, &p);
    }
    return bench_median_over_seeds(m);
}

static measurement setup(bench *b, const problem *p) {
    measurement m = bench_timed_setup(b, p);
    m.iterations = bench_timed_solve(b, p, by_multigrid).iterations;
    m.bytes_per_site = (double)qcu_context_usage(b->context).peak_memory / bench_volume(b);
    m.error = bench_verified_residual(b, p, QCU_PLAIN);
    return m;
}

static measurement solve(bench *b, const problem *p) {
    bench_timed_setup(b, p);
    return bench_median_solve(b, p, by_multigrid);
}

static measurement setup_and_solves(bench *b, const problem *p) {
    const double preparation = bench_timed_setup(b, p).seconds;
    measurement m = bench_timed_solve(b, p, by_multigrid);
    m.baseline = m.seconds;
    m.seconds += preparation;
    m.error = bench_verified_residual(b, p, QCU_PLAIN);
    return m;
}

measurement bench_mg_setup(bench *b) { return over_seeds(b, light_kappa, 1, setup); }
measurement bench_mg_solve(bench *b) { return over_seeds(b, light_kappa, 1, solve); }
measurement bench_mg_solve12(bench *b) { return over_seeds(b, light_kappa, BENCH_COLUMNS, solve); }
measurement bench_mg_propagator(bench *b) {
    return over_seeds(b, light_kappa, BENCH_COLUMNS, setup_and_solves);
}
