/* Contractions and Gaussian smearing. */
#include "bench.h"

#include <stdlib.h>

enum { SMEARING_STEPS = 4 };

/* The result, the link and the spinor. */
static void contract(const bench *b, void *state, int turn) {
    qcu_tensor **t = state;
    (void)turn;
    bench_check(b, qcu_einsum(b->context, "Cc,sc->sC", 2, (const qcu_tensor *const *)t + 1, t[0]));
}

/* A link is unitary, so its adjoint gives the spinor back. */
measurement bench_einsum(bench *b) {
    const qcu_tensor_params spinor = {{4, 3}, .precision = b->storage};
    qcu_tensor *t[3], *links = NULL;
    double norms[2];
    bench_check(b, qcu_tensor_create(b->context,
                                     &(qcu_tensor_params){{4, 3, 3}, .precision = b->storage},
                                     &links));
    bench_check(b, qcu_tensor_from_gauge(b->context, links, bench_gaussian_links(b, 1)));
    bench_check(
        b, qcu_tensor_view(b->context, links, 9, &(qcu_tensor_params){.shape = {3, 3}}, &t[1]));
    bench_check(b, qcu_tensor_create(b->context, &spinor, &t[0]));
    bench_check(b, qcu_tensor_create(b->context, &spinor, &t[2]));
    bench_check(b, qcu_tensor_normal(b->context, t[2], &b->random));
    measurement m = {.seconds = bench_time(b, contract, t),
                     .least_bytes = 2 * 33 * qcu_storage_bytes(b->storage) * bench_volume(b)};
    bench_check(b, qcu_einsum(b->context, "sC,Cc*->sc", 2, (const qcu_tensor *const *)t, t[0]));
    bench_check(
        b, qcu_tensor_caxpby(b->context, qcu_cmake_f64(1, 0), t[2], qcu_cmake_f64(-1, 0), t[0]));
    bench_check(b, qcu_tensor_norm(b->context, t[0], &norms[0]));
    bench_check(b, qcu_tensor_norm(b->context, t[2], &norms[1]));
    m.error = bench_verify(b, norms[0] / norms[1], b->storage == QCU_F64 ? 1e-14 : 1e-6);
    for (int i = 0; i < 3; ++i)
        qcu_tensor_destroy(t[i]);
    qcu_tensor_destroy(links);
    return m;
}

typedef struct mesons {
    qcu_tensor *propagator;
    qcu_complex_f64 *pairs;
    int slices;
} mesons;

static void contract_mesons(const bench *b, void *state, int turn) {
    const mesons *s = state;
    (void)turn;
    bench_check(b, qcu_einsum_slices(b->context, "bjai,djci*->abcd", 2,
                                     (const qcu_tensor *[]){s->propagator, s->propagator},
                                     (int64_t)256 * s->slices, s->pairs));
}

/* With a = c the sums over the lattice are dot products of columns, and with b = d as well those
 * over each slice are the columns' norms. */
static double error_of_mesons(const bench *b, const mesons *s, qcu_spinor *columns) {
    double *norms = bench_host_array(b, (size_t)s->slices), error = 0;
    bench_check(b, qcu_spinor_slice_norms(b->context, columns, 3, norms));
    for (int t = 0; t < s->slices; ++t) {
        double trace = 0;
        for (int n = 0; n < 16; ++n)
            trace += s->pairs[256 * t + 17 * n].re;
        error += fabs(trace / norms[t] - 1) / s->slices;
    }
    for (int n = 0; n < 16; ++n) {
        qcu_complex_f64 gap = {0, 0}, dot;
        for (int j = 0; j < 3; ++j) {
            bench_check(b, qcu_dot(b->context, qcu_spinor_column(columns, n % 4 * 3 + j),
                                   qcu_spinor_column(columns, n / 4 * 3 + j), &dot));
            gap = qcu_cadd_f64(gap, dot);
        }
        for (int k = 0; k < 4 * s->slices; ++k)
            gap = qcu_csub_f64(gap, s->pairs[256 * (k / 4) + 68 * (k % 4) + 16 * (n / 4) + n % 4]);
        error += hypot(gap.re, gap.im) / (norms[0] * s->slices);
    }
    free(norms);
    return error;
}

measurement bench_einsum_mesons(bench *b) {
    qcu_spinor *columns = bench_batch(b, QCU_F64, QCU_ALL_SITES, BENCH_COLUMNS);
    mesons s = {.slices = b->params.lattice[3]};
    s.pairs = (qcu_complex_f64 *)bench_host_array(b, 512 * (size_t)s.slices);
    bench_check(b, qcu_tensor_create(b->context, &(qcu_tensor_params){.shape = {4, 3, 4, 3}},
                                     &s.propagator));
    bench_check(b, qcu_tensor_from_spinor(b->context, s.propagator, columns));
    measurement m = {.seconds = bench_time(b, contract_mesons, &s),
                     .least_bytes = 144 * 16 * bench_volume(b)};
    m.error = bench_verify(b, error_of_mesons(b, &s, columns), 1e-13);
    qcu_tensor_destroy(s.propagator);
    free(s.pairs);
    return m;
}

/* A step has the weight 1 / 16. */
static void smear(const bench *b, void *state, int turn) {
    const problem *p = state;
    (void)turn;
    bench_check(b, qcu_smear_gaussian(b->context, p->gauge, 1, SMEARING_STEPS, p->x));
}

/* Without hops in time, (H + H^+) / 2 is the Laplacian plus 6. */
measurement bench_gaussian12(bench *b) {
    problem p = {bench_gaussian_links(b, 0.3),
                 .x = bench_batch(b, QCU_F64, QCU_ALL_SITES, BENCH_COLUMNS)};
    qcu_dirac *spatial =
        bench_dirac(b, p.gauge, (qcu_dirac_params){.kappa = 1, .hop_factor[3] = 1e-30});
    qcu_spinor *last = qcu_spinor_column(p.x, BENCH_COLUMNS - 1),
               *exact = bench_noise(b, QCU_F64, QCU_ALL_SITES),
               *hops = bench_batch(b, QCU_F64, QCU_ALL_SITES, 2);
    bench_check(b, qcu_copy(b->context, last, exact));
    for (int step = 0; step < SMEARING_STEPS; ++step) {
        for (int i = 0; i < 2; ++i)
            bench_check(b,
                        qcu_dirac_apply(b->context, spatial, QCU_HOP, i ? QCU_ADJOINT : QCU_PLAIN,
                                        qcu_spinor_column(hops, i), exact));
        for (int i = 0; i < 2; ++i)
            bench_check(b, qcu_axpby(b->context, 1.0 / 32, qcu_spinor_column(hops, i),
                                     i ? 1 : 10.0 / 16, exact));
    }
    smear(b, &p, 0);
    measurement m = {.least_bytes = (2 * 192 + 432.0 / BENCH_COLUMNS) * bench_volume(b),
                     .error = bench_verify(b, bench_distance(b, last, exact), 1e-13)};
    m.seconds = bench_time(b, smear, &p) / (SMEARING_STEPS * BENCH_COLUMNS);
    return m;
}
