/* Two colours: M and G on the whole lattice, on fields and on su2hmc's arrays, and their solvers.
 */
#include "bench.h"

static const qcu_dirac_params dense = {
    .kappa = 0.178, .chemical_potential = 0.25, .diquark = {0.04, 0}};

/* Two pairs of fields or arrays take turns, so that none stays in the cache. */
typedef struct application {
    qcu_dirac *dirac;
    qcu_spinor *out[2], *in[2];
    void *out_array[2], *in_array[2], *links[2];
} application;

static qcu_gauge *random_links(bench *b) {
    qcu_gauge *gauge = bench_gaussian_links(b, 0);
    bench_check(b, qcu_gauge_haar(b->context, gauge, &b->random));
    return gauge;
}

static void apply(const bench *b, void *state, int turn) {
    const application *a = state;
    bench_check(b, qcu_dirac_apply(b->context, a->dirac, QCU_FULL, QCU_PLAIN, a->out[turn % 2],
                                   a->in[turn % 2]));
}

static void apply_to_arrays(const bench *b, void *state, int turn) {
    const application *a = state;
    const bool gorkov = b->kind == QCU_GORKOV;
    void *out = a->out_array[turn % 2], *in = a->in_array[turn % 2];
    bench_check(b, b->storage == QCU_F64
                       ? (gorkov ? qcu_su2hmc_gorkov_f64 : qcu_su2hmc_half_f64)(
                             b->context, &dense, QCU_PLAIN, out, in,
                             &(qcu_su2hmc_arrays_f64){.u11 = a->links[0], .u12 = a->links[1]})
                       : (gorkov ? qcu_su2hmc_gorkov_f32 : qcu_su2hmc_half_f32)(
                             b->context, &dense, QCU_PLAIN, out, in,
                             &(qcu_su2hmc_arrays_f32){.u11 = a->links[0], .u12 = a->links[1]}));
}

/* Makes the arrays, and leaves their result in the first field. */
static void start_on_arrays(const bench *b, const qcu_gauge *gauge, application *a) {
    qcu_layout layout = qcu_layout_preset(QCU_SU2HMC);
    layout.precision = b->storage;
    layout.memory = QCU_DEVICE_MEMORY;
    const size_t component = 2 * (size_t)bench_volume(b) * (size_t)qcu_storage_bytes(b->storage),
                 bytes = component * (b->kind == QCU_GORKOV ? 16 : 8);
    for (int i = 0; i < 2; ++i) {
        bench_check(b, qcu_buffer_create(b->context, 4 * component, &a->links[i]));
        bench_check(b, qcu_buffer_create(b->context, bytes, &a->in_array[i]));
        bench_check(b, qcu_buffer_create(b->context, bytes, &a->out_array[i]));
        bench_check(b, qcu_spinor_export(b->context, a->in[i], a->in_array[i], &layout));
    }
    bench_check(b, qcu_gauge_export_su2(b->context, gauge, a->links[0], a->links[1], &layout));
    apply_to_arrays(b, a, 0);
    bench_check(b, qcu_spinor_import(b->context, a->out[0], a->out_array[0], &layout));
}

/* Checked against full links in f64. Each site has four links of 4 reals, a spinor in and one out.
 */
static measurement measure(bench *b, qcu_spinor_kind kind, bool on_arrays) {
    b->kind = kind;
    qcu_gauge *gauge = random_links(b);
    application a = {.dirac = bench_dirac(b, gauge, dense)};
    for (int i = 0; i < 2; ++i) {
        a.in[i] = bench_noise(b, b->storage, QCU_ALL_SITES);
        a.out[i] = bench_noise(b, b->storage, QCU_ALL_SITES);
    }
    on_arrays ? start_on_arrays(b, gauge, &a) : apply(b, &a, 0);
    qcu_dirac_params full = dense;
    full.link_reals = 8;
    qcu_spinor *in = bench_noise(b, QCU_F64, QCU_ALL_SITES),
               *out = bench_noise(b, QCU_F64, QCU_ALL_SITES);
    bench_check(b, qcu_copy(b->context, a.in[0], in));
    bench_check(
        b, qcu_dirac_apply(b->context, bench_dirac(b, gauge, full), QCU_FULL, QCU_PLAIN, out, in));
    bench_verify_plainly(b, gauge, &full, out, in, QCU_ALL_SITES);
    measurement m = {.least_bytes = (kind == QCU_GORKOV ? 80 : 48) * bench_volume(b) *
                                    qcu_storage_bytes(b->storage)};
    m.error =
        bench_verify(b, bench_distance(b, a.out[0], out), b->storage == QCU_F64 ? 1e-14 : 2e-6);
    m.seconds = bench_time(b, on_arrays ? apply_to_arrays : apply, &a);
    return m;
}

measurement bench_su2_half(bench *b) { return measure(b, QCU_FOUR_SPIN, false); }
measurement bench_su2_gorkov(bench *b) { return measure(b, QCU_GORKOV, false); }
measurement bench_su2_half_arrays(bench *b) { return measure(b, QCU_FOUR_SPIN, true); }
measurement bench_su2_gorkov_arrays(bench *b) { return measure(b, QCU_GORKOV, true); }

static problem pose(bench *b, qcu_gauge *gauge) {
    return (problem){gauge, bench_dirac(b, gauge, dense), bench_noise(b, QCU_F64, QCU_ALL_SITES),
                     bench_noise(b, QCU_F64, QCU_ALL_SITES), 1};
}

/* In 16 bits two passes read links (32 bytes); spinors take 36 bytes, and the step 64 every
 * second iteration. */
measurement bench_su2_cg(bench *b) {
    const problem p = pose(b, random_links(b));
    measurement m =
        bench_iteration(b, &p, (qcu_solve_params){.mode = QCU_NORMAL, .method = QCU_CG}, 1.4);
    m.least_bytes = (2 * 32 + 11 * 36 + 64) * bench_volume(b);
    return m;
}

/* The default solve, over su2hmc's method: CG on the normal operator of the whole lattice. The
 * field is quenched at the plaquette of su2hmc's runs. */
static measurement even_odd_gain(bench *b, qcu_spinor_kind kind, qcu_mode mode) {
    b->kind = kind;
    qcu_gauge *gauge = random_links(b);
    bench_check(b, qcu_gauge_heat_bath(b->context, gauge, 1.9, 50, 2, &b->random));
    const problem p = pose(b, gauge);
    const double whole =
        bench_median_solve(b, &p, (qcu_solve_params){.mode = QCU_NORMAL, .method = QCU_CG}).seconds;
    measurement m = bench_median_solve(b, &p, (qcu_solve_params){.mode = mode});
    m.baseline = whole;
    return m;
}

measurement bench_su2_half_gain(bench *b) { return even_odd_gain(b, QCU_FOUR_SPIN, QCU_NORMAL); }
measurement bench_su2_gorkov_gain(bench *b) { return even_odd_gain(b, QCU_GORKOV, QCU_PLAIN); }
