/* The measurements. Each is checked by its gauge invariance, or against another call. */
#include "bench.h"

#include <qcu/measure.h>
#include <stdlib.h>
#include <string.h>

typedef struct link_work {
    qcu_gauge *in, *out;
    qcu_link_smearing smearing;
    qcu_gradient_flow flow;
} link_work;

/* In SU(3) to the last bit, as generated fields and those of a running flow are. */
static link_work new_link_work(bench *b) {
    const link_work w = {bench_gaussian_links(b, 0.5), .out = bench_gaussian_links(b, 0)};
    bench_check(b, qcu_gauge_reunitarise(b->context, w.in));
    bench_check(b, qcu_gauge_copy(b->context, w.in, w.out));
    return w;
}

static void transform_at_random(bench *b, qcu_gauge *gauge) {
    qcu_field *g = NULL;
    bench_check(b, qcu_transformation_create(b->context, &g));
    bench_check(b, qcu_transformation_haar(b->context, g, &b->random));
    bench_check(b, qcu_transform_gauge(b->context, g, QCU_PLAIN, gauge));
    bench_check(b, qcu_gauge_reunitarise(b->context, gauge));
    qcu_field_destroy(g);
}

static qcu_densities densities_of(const bench *b, const qcu_gauge *gauge) {
    qcu_topology found;
    bench_check(b, qcu_measure_topology(b->context, gauge, QCU_PLAIN_LEAVES, &found, NULL));
    return found.plain;
}

/* `work` must give the same energy and charge in `out` on two gauge copies, and not those of `in`
 * unless it leaves the links. */
static measurement time_on_links(bench *b, link_work *w, bench_work work, double bytes,
                                 bool smooths) {
    const qcu_densities before = densities_of(b, w->in);
    qcu_densities after[2];
    for (int copy = 0; copy < 2; ++copy) {
        transform_at_random(b, w->in);
        bench_check(b, qcu_gauge_copy(b->context, w->in, w->out));
        work(b, w, 0);
        after[copy] = densities_of(b, w->out);
    }
    const double error = fabs(after[0].energy / after[1].energy - 1) +
                         fabs(after[0].charge - after[1].charge) +
                         (smooths != (after[0].energy < 0.99 * before.energy));
    return (measurement){.error = bench_verify(b, error, 1e-11),
                         .seconds = bench_time(b, work, w),
                         .least_bytes = bytes * bench_volume(b)};
}

static void flow(const bench *b, void *state, int turn) {
    link_work *w = state;
    (void)turn;
    bench_check(b, qcu_flow_step(b->context, w->out, &w->flow, INFINITY));
}

measurement bench_flow(bench *b) {
    link_work w = new_link_work(b);
    w.flow.step = 0.01;
    return time_on_links(b, &w, flow, 3 * 2 * 576, true);
}

static void charge(const bench *b, void *state, int turn) {
    (void)turn;
    densities_of(b, ((const link_work *)state)->out);
}

measurement bench_charge(bench *b) {
    link_work w = new_link_work(b);
    return time_on_links(b, &w, charge, 576, false);
}

static void smear(const bench *b, void *state, int turn) {
    const link_work *w = state;
    (void)turn;
    bench_check(b, qcu_smear_links(b->context, w->in, &w->smearing, w->out));
}

measurement bench_link_smearing(bench *b) {
    link_work w = new_link_work(b);
    w.smearing = strstr(b->id, "hyp") ? (qcu_link_smearing){QCU_HYP, 1, .alpha = {0.75, 0.6, 0.3}}
                                      : (qcu_link_smearing){QCU_APE, 1, .weight = 0.25};
    return time_on_links(b, &w, smear, 2 * 576, true);
}

/* A whole fixing, over its iterations. A second one finds nothing to do. */
measurement bench_gauge_fix(bench *b) {
    const link_work w = new_link_work(b);
    qcu_fixing_result first, second;
    bench_check(b, qcu_synchronise(b->context));
    const double started = program_seconds();
    bench_check(b, qcu_gauge_fix(b->context, w.out, NULL, NULL, &first));
    bench_check(b, qcu_synchronise(b->context));
    const double seconds = program_seconds() - started;
    bench_check(
        b, qcu_gauge_fix(b->context, w.out, &(qcu_fixing_params){.tolerance = 1}, NULL, &second));
    const double change = densities_of(b, w.out).energy / densities_of(b, w.in).energy - 1;
    return (measurement){.seconds = seconds / first.iterations,
                         .least_bytes = 2 * 576 * bench_volume(b),
                         .error = bench_verify(b, second.theta + fabs(change), 1e-13),
                         .iterations = first.iterations};
}

typedef struct hadron_work {
    qcu_propagator s;
    qcu_meson mesons[16];
    qcu_complex_f64 *found;
} hadron_work;

static hadron_work new_hadron_work(bench *b) {
    hadron_work w = {.s.columns = bench_batch(b, QCU_F64, QCU_ALL_SITES, BENCH_COLUMNS),
                     .found =
                         (qcu_complex_f64 *)bench_host_array(b, 34 * (size_t)b->params.lattice[3])};
    bench_check(b, qcu_source_noise(b->context, w.s.columns, QCU_NOISE_GAUSSIAN, &b->random));
    for (int i = 0; i < 16; ++i) {
        const char product[] = {i & 1 ? 'x' : '1', i & 2 ? 'y' : '1', i & 4 ? 'z' : '1',
                                i & 8 ? 't' : '1', 0};
        w.mesons[i] = qcu_meson_of(product, product);
    }
    return w;
}

static void contract_mesons(const bench *b, void *state, int turn) {
    hadron_work *w = state;
    (void)turn;
    bench_check(b, qcu_contract_mesons(b->context, &w->s, &w->s, 16, w->mesons, NULL, w->found));
}

/* The last is the pion, which is the slices' norms. */
measurement bench_mesons(bench *b) {
    hadron_work w = new_hadron_work(b);
    const ptrdiff_t slices = b->params.lattice[3];
    measurement m = {.seconds = bench_time(b, contract_mesons, &w),
                     .least_bytes = 2304 * bench_volume(b)};
    double *norms = (double *)(w.found + 16 * slices);
    bench_check(b, qcu_spinor_slice_norms(b->context, w.s.columns, 3, norms));
    for (int t = 0; t < slices; ++t)
        m.error =
            bench_verify(b, fmax(m.error, fabs(w.found[15 * slices + t].re / norms[t] - 1)), 1e-13);
    free(w.found);
    return m;
}

static void contract_nucleon(const bench *b, void *state, int turn) {
    hadron_work *w = state;
    const qcu_baryon nucleon = qcu_nucleon();
    (void)turn;
    bench_check(b, qcu_contract_baryon(b->context, (const qcu_propagator *[]){&w->s, &w->s, &w->s},
                                       &nucleon, NULL, w->found));
}

/* It is linear in its middle quark, and the sequential source of that is another kernel's. */
measurement bench_nucleon(bench *b) {
    hadron_work w = new_hadron_work(b);
    measurement m = {.seconds = bench_time(b, contract_nucleon, &w),
                     .least_bytes = 2304 * bench_volume(b)};
    const qcu_complex_f64 nucleon = w.found[1];
    const qcu_baryon baryon = qcu_nucleon();
    qcu_propagator open = {.columns = bench_batch(b, QCU_F64, QCU_ALL_SITES, BENCH_COLUMNS)};
    bench_check(b, qcu_baryon_sequential_source(b->context, &open,
                                                (const qcu_propagator *[]){&w.s, &w.s, &w.s},
                                                &baryon, 2, &(qcu_sink){.t = 1}));
    bench_check(b, qcu_contract_mesons(b->context, &w.s, &open, 1, w.mesons, NULL, w.found));
    m.error = bench_verify(
        b, sqrt(qcu_cnorm_f64(qcu_csub_f64(w.found[1], nucleon)) / qcu_cnorm_f64(nucleon)), 1e-11);
    free(w.found);
    return m;
}

/* The whole call, on an operator that has derived nothing yet. */
measurement bench_eigen64(bench *b) {
    enum { PAIRS = 64 };
    const problem p = bench_pose_at(b, 0.1342, 1, 1);
    qcu_spinor *vectors = bench_batch(b, QCU_F64, QCU_EVEN_SITES, PAIRS),
               *image = bench_batch(b, QCU_F64, QCU_EVEN_SITES, 1);
    double values[PAIRS];
    qcu_eigen_result result;
    const double started = program_seconds();
    bench_check(b, qcu_normal_eigenpairs(b->context, p.dirac, QCU_SCHUR_SYMMETRIC, vectors,
                                         &(qcu_eigen_params){.tolerance = 1e-6}, values, NULL,
                                         &result));
    measurement m = {.seconds = program_seconds() - started,
                     .iterations = (int)result.applications};
    for (int i = 0; i < PAIRS; ++i) {
        double square = 0;
        bench_check(b, qcu_dirac_apply(b->context, p.dirac, QCU_SCHUR_SYMMETRIC, QCU_NORMAL, image,
                                       qcu_spinor_column(vectors, i)));
        bench_check(b, qcu_axpy_norm2(b->context, -values[i], qcu_spinor_column(vectors, i), image,
                                      &square));
        m.error = bench_verify(b, fmax(m.error, sqrt(square)), 1e-6);
    }
    return m;
}
