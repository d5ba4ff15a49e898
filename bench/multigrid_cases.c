/* Multigrid with its defaults at a light mass, and the solvers and the default against the mass. */
#include "bench.h"

#include <stdlib.h>
#include <string.h>

static const double light_kappa = 0.1348;
static const qcu_solve_params by_multigrid = {.method = QCU_MULTIGRID};

/* The first set-up in the context, with its allocations. The clover term is not part of it. */
static measurement timed_setup(bench *b, const problem *p) {
    bench_check(b, qcu_dirac_prepare(b->context, p->dirac, QCU_F64, NULL));
    bench_check(b, qcu_synchronise(b->context));
    const double started = program_seconds();
    bench_check(b, qcu_multigrid_setup(b->context, p->dirac, NULL));
    bench_check(b, qcu_synchronise(b->context));
    return (measurement){.seconds = program_seconds() - started};
}

static problem pose_at(bench *b, double kappa, int seed, int columns) {
    const problem p = bench_pose(b, seed, columns);
    qcu_dirac_params quark = bench_clover;
    quark.kappa = kappa;
    bench_check(b, qcu_dirac_set_params(b->context, p.dirac, &quark));
    return p;
}

/* The median over the seeds, each in a context of its own. */
static measurement over_seeds(bench *b, double kappa, int columns,
                              measurement (*measure)(bench *, const problem *)) {
    measurement m[BENCH_SEEDS];
    for (int seed = 1; seed <= BENCH_SEEDS; ++seed) {
        bench_close(b);
        bench_open(b);
        const problem p = pose_at(b, kappa, seed, columns);
        m[seed - 1] = measure(b, &p);
    }
    return bench_median_over_seeds(m);
}

static measurement setup(bench *b, const problem *p) {
    measurement m = timed_setup(b, p);
    m.iterations = bench_timed_solve(b, p, by_multigrid).iterations;
    m.bytes_per_site = (double)qcu_context_usage(b->context).peak_memory / bench_volume(b);
    m.error = bench_verified_residual(b, p, QCU_PLAIN);
    return m;
}

static measurement solve(bench *b, const problem *p) {
    timed_setup(b, p);
    return bench_median_solve(b, p, by_multigrid);
}

static measurement setup_and_solves(bench *b, const problem *p) {
    const double preparation = timed_setup(b, p).seconds;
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

/* The id's first number of four digits or more is kappa's decimals. */
static double kappa_of(const bench *b) {
    const char *digits = b->id;
    while (strspn(digits, "0123456789") < 4)
        ++digits;
    return (double)strtol(digits, NULL, 10) / pow(10, (double)strspn(digits, "0123456789"));
}

/* On a fresh operator, with every set-up. On a GPU, a heavy quark's solves first load the kernels.
 */
static measurement fresh_solve(bench *b, int columns, qcu_method method) {
    bench_close(b);
    bench_open(b);
    problem p = pose_at(b, 0.05, 1, columns);
    if (qcu_context_describe(b->context).cuda) {
        bench_timed_solve(b, &p, by_multigrid);
        bench_timed_solve(b, &p, (qcu_solve_params){.method = QCU_BICGSTAB});
        bench_check(b, qcu_multigrid_drop(b->context, p.dirac));
    }
    p.dirac = bench_dirac(b, p.gauge,
                          (qcu_dirac_params){.kappa = kappa_of(b),
                                             .csw = bench_clover.csw,
                                             .twist = strstr(b->id, "twisted") ? 0.002 : 0});
    measurement m = bench_timed_solve(b, &p, (qcu_solve_params){.method = method});
    m.error = bench_verified_residual(b, &p, QCU_PLAIN);
    return m;
}

measurement bench_default_propagator(bench *b) { return fresh_solve(b, BENCH_COLUMNS, QCU_AUTO); }

/* The default over the faster of BiCGStab and multigrid, for one source or, as choice12, twelve. */
measurement bench_choice(bench *b) {
    const int columns = strstr(b->id, "choice12") ? BENCH_COLUMNS : 1;
    measurement m = fresh_solve(b, columns, QCU_AUTO);
    m.baseline = fmin(fresh_solve(b, columns, QCU_BICGSTAB).seconds,
                      fresh_solve(b, columns, QCU_MULTIGRID).seconds);
    return m;
}

/* The id is mass.SOLVER.KAPPA. One solve on the first field, after a short one. */
measurement bench_mass_scan(bench *b) {
    const qcu_method method = strstr(b->id, ".mg.")   ? QCU_MULTIGRID
                              : strstr(b->id, ".cg.") ? QCU_CG
                                                      : QCU_BICGSTAB;
    const problem p = pose_at(b, kappa_of(b), 1, 1);
    const double preparation = method == QCU_MULTIGRID ? timed_setup(b, &p).seconds : 0;
    bench_timed_solve(b, &p, (qcu_solve_params){.method = method, .tolerance = 0.1});
    measurement m =
        bench_timed_solve(b, &p, (qcu_solve_params){.method = method, .max_iterations = 100000});
    m.first_seconds = m.seconds + preparation;
    m.error = bench_verified_residual(b, &p, QCU_PLAIN);
    return m;
}
