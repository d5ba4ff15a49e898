/* What the benchmark cases share. Each checks its result before it reports a time. */
#ifndef BENCH_H
#define BENCH_H

#include "fields.h"
#include "json_line.h"

enum { BENCH_MAX_OWNED = 48 };

/* One case under way. It owns what the helpers below create. */
typedef struct bench {
    const program *program;
    const char *id;
    qcu_storage storage;
    qcu_context_params params;
    qcu_context *context;
    qcu_spinor_kind kind; /* of the fields that the helpers create, ... */
    qcu_site_shape shape; /* ... unless this is set */
    qcu_random random;
    int spinor_count, gauge_count, dirac_count;
    qcu_spinor *spinors[BENCH_MAX_OWNED];
    qcu_gauge *gauges[BENCH_MAX_OWNED];
    qcu_dirac *diracs[BENCH_MAX_OWNED];
} bench;

typedef struct measurement {
    double seconds;
    double least_bytes;   /* that the work must move on one rank, or 0 */
    double baseline;      /* seconds of the work that a ratio refers to, or of the solver alone */
    double error;         /* of the checked result */
    double first_seconds; /* of the first solve, with its set-up */
    double bytes_per_site;
    double named[QCU_METHOD_COUNT]; /* seconds of the same work by each solver, or 0 */
    json_t *profile;                /* or NULL; the report takes it over */
    int iterations, f64_iterations, steps;
    bool cut_short;           /* by its max_iterations, or a named multigrid by the memory */
    bool too_many_iterations; /* for the time per iteration to count */
} measurement;

typedef measurement (*bench_case)(bench *b);

measurement bench_hop(bench *b);
measurement bench_hop12(bench *b);
measurement bench_halo_hop(bench *b);
measurement bench_halo_bicgstab(bench *b);
measurement bench_schur(bench *b);
measurement bench_clover_build(bench *b);
measurement bench_axpy(bench *b);
measurement bench_axpy_norm(bench *b);
measurement bench_triple_cg_update(bench *b);

measurement bench_bicgstab(bench *b);
measurement bench_bicgstab12(bench *b);
measurement bench_cg(bench *b);
measurement bench_shifts12(bench *b);
measurement bench_solve(bench *b);
measurement bench_solve_memory(bench *b);
measurement bench_propagator(bench *b);
measurement bench_mg_setup(bench *b);
measurement bench_mg_solve(bench *b);
measurement bench_mg_solve12(bench *b);
measurement bench_mg_propagator(bench *b);
measurement bench_default_propagator(bench *b);
measurement bench_choice(bench *b);

measurement bench_su2_half(bench *b);
measurement bench_su2_gorkov(bench *b);
measurement bench_su2_half_arrays(bench *b);
measurement bench_su2_gorkov_arrays(bench *b);
measurement bench_su2_cg(bench *b);
measurement bench_su2_trajectory(bench *b);
measurement bench_two_plus_one(bench *b);
measurement bench_clover_derivative(bench *b);
measurement bench_clover_force(bench *b);
measurement bench_gauge_force(bench *b);
measurement bench_link_update(bench *b);
measurement bench_heat_bath(bench *b);
measurement bench_over_relaxation(bench *b);
measurement bench_stout(bench *b);
measurement bench_stout_force(bench *b);
measurement bench_su2_half_gain(bench *b);
measurement bench_su2_gorkov_gain(bench *b);
measurement bench_import(bench *b);
measurement bench_einsum(bench *b);
measurement bench_einsum_mesons(bench *b);
measurement bench_gaussian12(bench *b);
measurement bench_flow(bench *b);
measurement bench_charge(bench *b);
measurement bench_link_smearing(bench *b);
measurement bench_gauge_fix(bench *b);
measurement bench_mesons(bench *b);
measurement bench_nucleon(bench *b);
measurement bench_eigen64(bench *b);
measurement bench_file(bench *b);
measurement bench_calls(bench *b);
measurement bench_hisq_hop(bench *b);
measurement bench_hisq_cg(bench *b);
measurement bench_hisq_links(bench *b);
measurement bench_hisq_force(bench *b);
measurement bench_moebius_schur(bench *b);
measurement bench_moebius_cg(bench *b);
measurement bench_moebius_force(bench *b);

extern const qcu_dirac_params bench_clover;

void bench_open(bench *b);
void bench_close(bench *b);
void bench_check(const bench *b, qcu_status status);

/* Ends the program unless error <= limit. */
double bench_verify(const bench *b, double error, double limit);

/* Ends the program unless out = M in, or G in, at a sample of these sites. The fields are on all
 * sites, and `quark` has no twist. */
void bench_verify_plainly(const bench *b, const qcu_gauge *gauge, const qcu_dirac_params *quark,
                          const qcu_spinor *out, const qcu_spinor *in, qcu_sites sites);

double *bench_host_array(const bench *b, size_t count);
qcu_spinor *bench_batch(bench *b, qcu_storage storage, qcu_sites sites, int columns);
qcu_spinor *bench_noise(bench *b, qcu_storage storage, qcu_sites sites);
qcu_gauge *bench_gaussian_links(bench *b, double sigma);
qcu_dirac *bench_dirac(bench *b, qcu_gauge *gauge, qcu_dirac_params params);

/* Sites of one rank. */
double bench_volume(const bench *b);

/* |found - exact| / |exact|, with `exact` in f64. Overwrites `exact`. */
double bench_distance(const bench *b, const qcu_spinor *found, qcu_spinor *exact);

double bench_median(double *values, int count);

/* The median time of a call over batches of back-to-back calls, after a warm-up. */
typedef void (*bench_work)(const bench *b, void *state, int turn);
double bench_time(const bench *b, bench_work work, void *state);

/* A form on the even sites, as bench_work. Two pairs of fields take turns, so that none stays in
 * the cache. */
typedef struct bench_application {
    qcu_dirac *dirac;
    qcu_form form;
    qcu_spinor *out[2], *in[2];
} bench_application;
bench_application bench_prepare_application(bench *b, qcu_dirac *dirac, qcu_form form,
                                            qcu_storage storage, int columns);
void bench_apply(const bench *b, void *state, int turn);
/* The error that one application may have. */
double bench_rounding(qcu_storage storage);

/* The force of x^+ F^+ F x on the even sites, for an operator without a clover term. */
measurement bench_normal_force(bench *b, qcu_gauge *gauge, qcu_dirac *dirac, qcu_form form);

/* A solve, timed with its iterations over all columns; and the median of three after the first. */
typedef struct problem {
    qcu_gauge *gauge;
    qcu_dirac *dirac;
    qcu_spinor *x, *sources;
    int columns;
} problem;
enum { BENCH_SEEDS = 3, BENCH_COLUMNS = 12 };
/* The field of a seed from 1 on; and point sources on it. */
qcu_gauge *bench_thermalised(bench *b, int seed);
problem bench_pose_at(bench *b, double kappa, int seed, int columns);
problem bench_pose(bench *b, int seed, int columns);
/* The first set-up in the context, with its allocations. The clover term is not part of it. */
measurement bench_timed_setup(bench *b, const problem *p);
double bench_verified_residual(bench *b, const problem *p, qcu_mode mode);
measurement bench_median_over_seeds(measurement m[BENCH_SEEDS]);
measurement bench_timed_solve(const bench *b, const problem *p, qcu_solve_params params);
measurement bench_median_solve(bench *b, const problem *p, qcu_solve_params params);
/* Per iteration, which counts if there are at most `allowance` times those of pure f64. */
measurement bench_iteration(bench *b, const problem *p, qcu_solve_params params, double allowance);

/* Bytes per second: of a device-to-device copy (read plus written), on the CPU of an axpy. */
double bench_bandwidth(const program *self);

#endif
