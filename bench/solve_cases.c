/* Whole solves from point sources to a true residual of 1e-10, on thermalised fields. */
#include "bench.h"

#include <stdlib.h>
#include <string.h>

enum { REPEATS = 3 };

/* Quenched, at beta 6.0: 400 steps of one heat-bath and four over-relaxation sweeps from a hot
 * start, or 60 on the CPU. The host keeps the last field of each seed for the next case. */
static const double *thermalised_links(bench *b, int seed) {
    static struct { double volume, *links; } kept[BENCH_SEEDS];
    if (kept[seed - 1].volume == bench_volume(b))
        return kept[seed - 1].links;
    qcu_random random = {.seed = (uint64_t)seed};
    qcu_gauge *gauge = NULL;
    free(kept[seed - 1].links);
    kept[seed - 1].volume = bench_volume(b);
    kept[seed - 1].links = bench_host_array(b, 72 * (size_t)bench_volume(b));
    bench_check(b, qcu_gauge_create(b->context, &gauge));
    bench_check(b, qcu_gauge_haar(b->context, gauge, &random));
    bench_check(b,
                qcu_gauge_heat_bath(b->context, gauge, 6.0,
                                    qcu_context_describe(b->context).cuda ? 400 : 60, 4, &random));
    bench_check(b, qcu_gauge_export(b->context, gauge, kept[seed - 1].links, NULL));
    qcu_gauge_destroy(gauge);
    return kept[seed - 1].links;
}

qcu_gauge *bench_thermalised(bench *b, int seed) {
    const double *links = thermalised_links(b, seed);
    qcu_gauge *gauge = bench_gaussian_links(b, 0);
    bench_check(b, qcu_gauge_import(b->context, gauge, links, NULL));
    return gauge;
}

problem bench_pose_at(bench *b, double kappa, int seed, int columns) {
    problem p = {.gauge = bench_thermalised(b, seed), .columns = columns};
    p.dirac = bench_dirac(b, p.gauge, (qcu_dirac_params){.kappa = kappa, .csw = bench_clover.csw});
    p.x = bench_batch(b, QCU_F64, QCU_ALL_SITES, columns);
    p.sources = bench_batch(b, QCU_F64, QCU_ALL_SITES, columns);
    for (int i = 0; i < columns; ++i)
        bench_check(b, qcu_source_point(b->context, qcu_spinor_column(p.sources, i),
                                        (int[]){0, 0, 0, 0}, i / 3, i % 3));
    return p;
}

problem bench_pose(bench *b, int seed, int columns) {
    return bench_pose_at(b, bench_clover.kappa, seed, columns);
}

measurement bench_timed_solve(const bench *b, const problem *p, qcu_solve_params params) {
    qcu_solve_result results[BENCH_COLUMNS];
    measurement m = {0};
    bench_check(b, qcu_synchronise(b->context));
    const double started = program_seconds();
    const qcu_status status = qcu_solve(b->context, p->dirac, p->x, p->sources, &params, results);
    m.cut_short = (params.max_iterations > 0 &&
                   (status == QCU_ERROR_MAX_ITERATIONS || status == QCU_ERROR_STAGNATED)) ||
                  (params.method == QCU_MULTIGRID && status == QCU_ERROR_MEMORY);
    bench_check(b, m.cut_short ? QCU_OK : status);
    bench_check(b, qcu_synchronise(b->context));
    m.seconds = program_seconds() - started;
    for (int i = 0; i < p->columns; ++i)
        m.iterations += results[i].iterations;
    return m;
}

double bench_verified_residual(bench *b, const problem *p, qcu_mode mode) {
    qcu_spinor *image = bench_batch(b, QCU_F64, QCU_ALL_SITES, 1);
    double largest = 0;
    for (int i = 0; i < p->columns; ++i) {
        bench_check(b, qcu_dirac_apply(b->context, p->dirac, QCU_FULL, mode, image,
                                       qcu_spinor_column(p->x, i)));
        largest = fmax(largest,
                       bench_verify(b, bench_distance(b, qcu_spinor_column(p->sources, i), image),
                                    1.0001e-10));
    }
    return largest;
}

measurement bench_median_solve(bench *b, const problem *p, qcu_solve_params params) {
    double times[REPEATS];
    const double first = bench_timed_solve(b, p, params).seconds;
    measurement m = {0};
    for (int i = 0; i < REPEATS; ++i)
        times[i] = (m = bench_timed_solve(b, p, params)).seconds;
    m.seconds = bench_median(times, REPEATS);
    m.first_seconds = first;
    m.error = bench_verified_residual(b, p, params.mode);
    return m;
}

measurement bench_iteration(bench *b, const problem *p, qcu_solve_params params, double allowance) {
    qcu_solve_params pure = params;
    pure.precision = QCU_F64;
    const int in_f64 = bench_timed_solve(b, p, pure).iterations;
    measurement m = bench_median_solve(b, p, params);
    m.seconds /= m.iterations;
    m.first_seconds /= m.iterations;
    m.f64_iterations = in_f64;
    m.too_many_iterations = m.iterations > allowance * in_f64;
    return m;
}

/* `least` is the bytes per site of one parity that an iteration moves for each source. */
static measurement per_iteration(bench *b, qcu_method method, int columns, double allowance,
                                 double least) {
    const problem p = bench_pose(b, 1, columns);
    measurement m = bench_iteration(b, &p, (qcu_solve_params){.method = method}, allowance);
    m.least_bytes = least * bench_volume(b) / 2;
    return m;
}

/* Four passes in 16 bits read links (128 bytes) and an inverse (148), and spinors take 52 bytes.
 * The step takes 115 on average, or in CG 126. */
measurement bench_bicgstab(bench *b) {
    return per_iteration(b, QCU_BICGSTAB, 1, 1.15, 4 * 276 + 21 * 52 + 115);
}
measurement bench_cg(bench *b) { return per_iteration(b, QCU_CG, 1, 1.4, 4 * 276 + 19 * 52 + 126); }
measurement bench_bicgstab12(bench *b) {
    return per_iteration(b, QCU_BICGSTAB, BENCH_COLUMNS, 1.15,
                         4 * 276.0 / BENCH_COLUMNS + 21 * 52 + 115);
}

static int by_time(const void *a, const void *b) {
    const double x = ((const measurement *)a)->seconds, y = ((const measurement *)b)->seconds;
    return (x > y) - (x < y);
}

measurement bench_median_over_seeds(measurement m[BENCH_SEEDS]) {
    qsort(m, BENCH_SEEDS, sizeof *m, by_time);
    return m[BENCH_SEEDS / 2];
}

measurement bench_solve(bench *b) {
    measurement m[BENCH_SEEDS];
    for (int seed = 1; seed <= BENCH_SEEDS; ++seed) {
        const problem p = bench_pose(b, seed, 1);
        m[seed - 1] = bench_median_solve(b, &p, (qcu_solve_params){0});
    }
    return bench_median_over_seeds(m);
}

/* The peak of a context that holds the links, one source and its solution. */
measurement bench_solve_memory(bench *b) {
    const problem p = bench_pose(b, 1, 1);
    measurement m = bench_timed_solve(b, &p, (qcu_solve_params){0});
    m.bytes_per_site = (double)qcu_context_usage(b->context).peak_memory / bench_volume(b);
    m.error = bench_verified_residual(b, &p, QCU_PLAIN);
    return m;
}

/* One iteration: a whole solve over the iterations of its least shift. The tolerance of f32 is one
 * that it reaches in the one Krylov space. */
measurement bench_shifts12(bench *b) {
    const problem p = bench_pose(b, 1, 1);
    qcu_spinor *source = qcu_spinor_part(p.sources, QCU_EVEN_SITES),
               *x = bench_batch(b, QCU_F64, QCU_EVEN_SITES, BENCH_COLUMNS),
               *image = bench_batch(b, QCU_F64, QCU_EVEN_SITES, 1);
    qcu_solve_params params = {
        .form = QCU_SCHUR_SYMMETRIC, .mode = QCU_NORMAL, .precision = b->storage, .tolerance = 0.5};
    qcu_solve_result results[BENCH_COLUMNS];
    double shifts[BENCH_COLUMNS];
    for (int i = 0; i < BENCH_COLUMNS; ++i)
        shifts[i] = 1e-6 * (i + 1);
    bench_check(b, qcu_solve_shifts(b->context, p.dirac, shifts, x, source, &params, NULL));
    params.tolerance = b->storage == QCU_F64 ? 1e-10 : 1e-4;
    bench_check(b, qcu_synchronise(b->context));
    const double started = program_seconds();
    bench_check(b, qcu_solve_shifts(b->context, p.dirac, shifts, x, source, &params, results));
    bench_check(b, qcu_synchronise(b->context));
    measurement m = {.iterations = results[0].iterations};
    m.seconds = (program_seconds() - started) / m.iterations;
    /* In reals: four dslashes' links and inverses, CG's 20 spinors, and the shifts' 7.5. */
    m.least_bytes = (4 * 136 + 27.5 * 24) * qcu_storage_bytes(b->storage) * bench_volume(b) / 2;
    for (int i = 0; i < BENCH_COLUMNS; ++i) {
        const qcu_spinor *solution = qcu_spinor_column(x, i);
        bench_check(b,
                    qcu_dirac_apply(b->context, p.dirac, params.form, QCU_NORMAL, image, solution));
        bench_check(b, qcu_axpy(b->context, shifts[i], solution, image));
        m.error = fmax(m.error,
                       bench_verify(b, bench_distance(b, source, image), 1.001 * params.tolerance));
    }
    return m;
}

/* From links and twelve sources in ordinary host arrays to the solutions in others, with every
 * set-up, after a first run. Its baseline is the same solve on fields, with a fresh operator. */
measurement bench_propagator(bench *b) {
    const size_t reals = 24 * (size_t)bench_volume(b);
    const qcu_host_system host = {.links = {thermalised_links(b, 1)}, .dirac = bench_clover};
    const problem p = bench_pose(b, 1, BENCH_COLUMNS);
    void *solutions[BENCH_COLUMNS], *sources[BENCH_COLUMNS];
    for (int i = 0; i < BENCH_COLUMNS; ++i) {
        solutions[i] = bench_host_array(b, reals);
        sources[i] = bench_host_array(b, reals);
        bench_check(
            b, qcu_spinor_export(b->context, qcu_spinor_column(p.sources, i), sources[i], NULL));
    }
    double seconds = 0;
    for (int run = 0; run < 2; ++run) {
        qcu_solver *solver = NULL;
        const double started = program_seconds();
        bench_check(b, qcu_solver_create(b->context, &host, &solver));
        bench_check(b, qcu_solver_solve_batch(b->context, solver, BENCH_COLUMNS, solutions,
                                              (const void *const *)sources, NULL, NULL));
        seconds = program_seconds() - started;
        qcu_solver_destroy(solver);
    }
    measurement m = bench_timed_solve(b, &p, (qcu_solve_params){0});
    m.baseline = m.seconds;
    m.seconds = seconds;
    for (int i = 0; i < BENCH_COLUMNS; ++i) {
        bench_check(b,
                    qcu_spinor_import(b->context, qcu_spinor_column(p.x, i), solutions[i], NULL));
        free(solutions[i]);
        free(sources[i]);
    }
    m.error = bench_verified_residual(b, &p, QCU_PLAIN);
    return m;
}
