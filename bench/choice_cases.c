/* The default solver at a given mass, and beside the solvers that could be named.
 *
 * An id is FAMILY[.VARIANT].KAPPA.EXTENT, with kappa's decimals. The variants are `second` and
 * `third` for other fields, `twisted`, and `long` for a longer lattice. */
#include "bench.h"

#include <stdlib.h>
#include <string.h>

static double kappa_of(const bench *b) {
    const char *digits = b->id;
    while (strspn(digits, "0123456789") < 4)
        ++digits;
    return (double)strtol(digits, NULL, 10) / pow(10, (double)strspn(digits, "0123456789"));
}

/* On a GPU, a heavy quark's solves first load the kernels. */
static problem pose(bench *b, int columns) {
    const int seed = strstr(b->id, ".second.") ? 2 : strstr(b->id, ".third.") ? 3 : 1;
    const problem p = bench_pose_at(b, 0.05, seed, columns);
    if (qcu_context_describe(b->context).cuda) {
        bench_timed_solve(b, &p, (qcu_solve_params){.method = QCU_MULTIGRID});
        bench_timed_solve(b, &p, (qcu_solve_params){.method = QCU_BICGSTAB});
    }
    return p;
}

/* On a fresh operator, with every set-up. A solve that `params` cut short has no error. */
static measurement fresh_solve(bench *b, problem *p, qcu_solve_params params) {
    qcu_dirac_destroy(b->diracs[--b->dirac_count]);
    p->dirac = bench_dirac(b, p->gauge,
                           (qcu_dirac_params){.kappa = kappa_of(b),
                                              .csw = bench_clover.csw,
                                              .twist = strstr(b->id, ".twisted.") ? 0.002 : 0});
    measurement m = bench_timed_solve(b, p, params);
    if (!m.cut_short)
        m.error = bench_verified_residual(b, p, QCU_PLAIN);
    return m;
}

measurement bench_default_propagator(bench *b) {
    problem p = pose(b, BENCH_COLUMNS);
    return fresh_solve(b, &p, (qcu_solve_params){0});
}

/* Seconds, or infinity for a solver that has not converged after about `patience` seconds, and for
 * a multigrid that does not fit. */
static double named_solve(bench *b, problem *p, qcu_method method, double patience) {
    enum { SAMPLE = 32 };
    qcu_solve_params params = {.method = method};
    if (method != QCU_MULTIGRID) {
        params.max_iterations = SAMPLE;
        bench_timed_solve(b, p, params);
        params.max_iterations *= 2;
        const double twice = bench_timed_solve(b, p, params).seconds;
        params.max_iterations = (int)fmax(2 * SAMPLE * patience / twice, 8 * SAMPLE);
    }
    const measurement m = fresh_solve(b, p, params);
    return m.cut_short ? (double)INFINITY : m.seconds;
}

/* The default over the fastest named solver, for one source or, as choice12, twelve. The variant
 * `all` times CG and GCR too, and is more patient. */
measurement bench_choice(bench *b) {
    const bool all = strstr(b->id, ".all.");
    problem p = pose(b, strstr(b->id, "choice12") ? BENCH_COLUMNS : 1);
    measurement m = fresh_solve(b, &p, (qcu_solve_params){0});
    m.baseline = INFINITY;
    for (qcu_method method = QCU_CG; method < QCU_METHOD_COUNT; ++method)
        if (all || method == QCU_BICGSTAB || method == QCU_MULTIGRID) {
            m.named[method] = named_solve(b, &p, method, (all ? 3 : 1.5) * m.seconds);
            m.baseline = fmin(m.baseline, m.named[method]);
        }
    return m;
}
