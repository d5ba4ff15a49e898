/* One call of each public family, for SU(3) and SU(2), at 8^4 and on the case's lattice: its time
 * over that of the least bytes that it must move, and how its time per site grows with the volume.
 * This finds what stands out. The results of the calls are left to the tests. */
#include "bench.h"
#include "json_line.h"

#include <stdio.h>
#include <stdlib.h>

/* What the calls work on. */
typedef struct kit {
    qcu_context *c;
    qcu_random *random;
    qcu_gauge *u, *v;
    qcu_dirac *dirac;
    qcu_spinor *x, *y, *single, *even, *other_even;
    qcu_algebra *momenta, *force;
    qcu_tensor *psi, *chi, *links, *m, *q, *r, *numbers;
    void *array; /* in device memory, with room for a clover term */
    qcu_complex_f64 *sums;
    int64_t slices;
    int turn;
} kit;

static const qcu_layout device = {.memory = QCU_DEVICE_MEMORY};
static const qcu_algebra_layout device_forces = {.array.memory = QCU_DEVICE_MEMORY};
static const qcu_gauge_action wilson = {6, 0}, symanzik = {4, QCU_SYMANZIK};

#define OPERANDS(a, b) 2, ((const qcu_tensor *[]){a, b})

/* These two make the operator derive again what follows from new links, or from a new kappa. */
static qcu_status prepare_for_new_links(kit *k, qcu_storage storage) {
    const qcu_status status = qcu_gauge_copy(k->c, k->v, k->u);
    return status ? status : qcu_dirac_prepare(k->c, k->dirac, storage, NULL);
}

static qcu_status log_det_at_new_kappa(kit *k) {
    const qcu_dirac_params params = {.kappa = 0.1 + 0.01 * (++k->turn % 2), .csw = 1};
    const qcu_status status = qcu_dirac_set_params(k->c, k->dirac, &params);
    return status ? status : qcu_dirac_log_det(k->c, k->dirac, QCU_ALL_SITES, k->sums);
}

/* X(name, spinors, colour matrices and algebra elements that a site must move in f64, call) */
/* clang-format off */
#define CALL_LIST(X) \
    X("zero", 1, 0, 0, qcu_zero(c, k->y)) \
    X("copy to f32", 1.5, 0, 0, qcu_copy(c, k->x, k->single)) \
    X("axpy", 3, 0, 0, qcu_axpy(c, 0.5, k->x, k->y)) \
    X("dot", 2, 0, 0, qcu_dot(c, k->x, k->y, k->sums)) \
    X("spinor_slice_norms", 1, 0, 0, qcu_spinor_slice_norms(c, k->x, 3, &k->sums->re)) \
    X("source_point", 1, 0, 0, qcu_source_point(c, k->y, (int[4]){0}, 0, 0)) \
    X("source_noise", 1, 0, 0, qcu_source_noise(c, k->y, QCU_NOISE_GAUSSIAN, k->random)) \
    X("field_shift", 2, 0, 0, qcu_field_shift(c, k->y, k->x, 1, 1)) \
    X("spinor_export", 2, 0, 0, qcu_spinor_export(c, k->x, k->array, &device)) \
    X("spinor_import", 2, 0, 0, qcu_spinor_import(c, k->y, k->array, &device)) \
    X("field_import", 2, 0, 0, qcu_field_import(c, k->y, k->array, &device)) \
    X("gauge_export", 0, 8, 0, qcu_gauge_export(c, k->u, k->array, &device)) \
    X("gauge_import", 0, 8, 0, qcu_gauge_import(c, k->v, k->array, &device)) \
    X("gauge_gaussian", 0, 4, 0, qcu_gauge_gaussian(c, k->v, 0.3, k->random)) \
    X("gauge_haar", 0, 4, 0, qcu_gauge_haar(c, k->v, k->random)) \
    X("gauge_heat_bath", 0, 8, 0, qcu_gauge_heat_bath(c, k->v, 6, 1, 0, k->random)) \
    X("gauge_reunitarise", 0, 8, 0, qcu_gauge_reunitarise(c, k->v)) \
    X("smear_stout", 0, 8, 0, qcu_smear_stout(c, k->u, 0.1, 1, false, k->v)) \
    X("plaquette", 0, 4, 0, qcu_plaquette(c, k->u, &(qcu_plaquettes){0})) \
    X("link_trace", 0, 4, 0, qcu_link_trace(c, k->u, &k->sums->re)) \
    X("polyakov_loop", 0, 1, 0, qcu_polyakov_loop(c, k->u, 3, k->sums)) \
    X("laplacian", 2, 3, 0, qcu_laplacian(c, k->u, 3, k->y, k->x)) \
    X("momenta_refresh", 0, 0, 4, qcu_momenta_refresh(c, k->momenta, k->random)) \
    X("kinetic_energy", 0, 0, 4, qcu_kinetic_energy(c, k->momenta, &(qcu_energy){0})) \
    X("algebra_export", 0, 0, 8, qcu_algebra_export(c, k->momenta, k->array, &device_forces)) \
    X("gauge_evolve", 0, 8, 4, qcu_gauge_evolve(c, k->v, 0.01, k->momenta)) \
    X("gauge_energy", 0, 4, 0, qcu_gauge_energy(c, k->u, &wilson, &(qcu_energy){0})) \
    X("gauge_energy, Symanzik", 0, 4, 0, qcu_gauge_energy(c, k->u, &symanzik, &(qcu_energy){0})) \
    X("gauge_force", 0, 4, 8, qcu_gauge_force(c, k->u, &wilson, 1, k->force)) \
    X("gauge_force, Symanzik", 0, 4, 8, qcu_gauge_force(c, k->u, &symanzik, 1, k->force)) \
    X("dirac_prepare, f64", 0, 20, 0, prepare_for_new_links(k, QCU_F64)) \
    X("dirac_prepare, i16", 0, 22, 0, prepare_for_new_links(k, QCU_I16)) \
    X("dirac_log_det", 0, 4, 0, log_det_at_new_kappa(k)) \
    X("dirac_apply", 2, 8, 0, qcu_dirac_apply(c, k->dirac, QCU_FULL, QCU_PLAIN, k->y, k->x)) \
    X("dirac_apply, Schur", 1, 8, 0, qcu_dirac_apply(c, k->dirac, QCU_SCHUR_SYMMETRIC, QCU_PLAIN, k->other_even, k->even)) \
    X("dirac_export_clover", 0, 8, 0, qcu_dirac_export_clover(c, k->dirac, k->array, &device)) \
    X("two_flavour_force", 1, 8, 8, qcu_two_flavour_force(c, k->dirac, QCU_SCHUR_ASYMMETRIC, true, k->even, 1, k->force)) \
    X("log_det_force", 0, 6, 8, qcu_log_det_force(c, k->dirac, QCU_ODD_SITES, 1, k->force)) \
    X("tensor_normal", 1, 0, 0, qcu_tensor_normal(c, k->chi, k->random)) \
    X("tensor_from_spinor", 2, 0, 0, qcu_tensor_from_spinor(c, k->psi, k->x)) \
    X("tensor_from_gauge", 0, 8, 0, qcu_tensor_from_gauge(c, k->links, k->u)) \
    X("tensor_export", 2, 0, 0, qcu_tensor_export(c, k->psi, k->array, &device)) \
    X("tensor_caxpby", 3, 0, 0, qcu_tensor_caxpby(c, qcu_cmake_f64(1, 1), k->psi, qcu_cmake_f64(0.5, 0), k->chi)) \
    X("tensor_vdot", 2, 0, 0, qcu_tensor_vdot(c, k->psi, k->chi, k->sums)) \
    X("tensor_roll", 2, 0, 0, qcu_tensor_roll(c, k->chi, k->psi, (int[4]){1, 0, 0, 1})) \
    X("tensor_matmul", 0, 2, 0, qcu_tensor_matmul(c, k->q, k->m, k->m)) \
    X("tensor_determinant", 0, 1, 0, qcu_tensor_determinant(c, k->numbers, k->m)) \
    X("tensor_exponential", 0, 2, 0, qcu_tensor_exponential(c, k->q, k->m)) \
    X("tensor_qr", 0, 3, 0, qcu_tensor_qr(c, k->q, k->r, k->m)) \
    X("tensor_laplacian", 2, 3, 0, qcu_tensor_laplacian(c, k->u, 3, k->chi, k->psi)) \
    X("einsum", 2, 1, 0, qcu_einsum(c, "ab,sb->sa", OPERANDS(k->m, k->psi), k->chi)) \
    X("einsum_slices", 2, 0, 0, qcu_einsum_slices(c, "sa*,sa->", OPERANDS(k->psi, k->chi), k->slices, k->sums))
/* clang-format on */

#define CALL_ROW(name, spinors, matrices, elements, call) {name, spinors, matrices, elements},
static const struct {
    const char *name;
    double spinors, matrices, elements;
} calls[] = {CALL_LIST(CALL_ROW)};
enum { CALLS = COUNT_OF(calls) };

static qcu_status make_call(kit *k, int which) {
    qcu_context *c = k->c;
#define CALL_IF_CHOSEN(name, spinors, matrices, elements, call)                                    \
    if (which-- == 0)                                                                              \
        return call;
    CALL_LIST(CALL_IF_CHOSEN)
    return QCU_ERROR_ARGUMENT;
}

/* After one call that takes the work space: the least of up to three tries of 2 ms or more. */
static double seconds_of_call(const bench *b, kit *k, int which) {
    double least = 0;
    for (int attempt = 0, count = 1; attempt < (least < 0.02 ? 4 : 2); ++attempt) {
        const double started = program_seconds();
        for (int i = 0; i < count; ++i)
            bench_check(b, make_call(k, which));
        bench_check(b, qcu_synchronise(b->context));
        const double seconds = (program_seconds() - started) / count;
        least = attempt == 0 ? seconds : fmin(least, seconds);
        count = 1 + (int)(2e-3 / least);
        program_share(b->program, &count, sizeof count);
        program_share(b->program, &least, sizeof least);
    }
    return least;
}

static void time_calls(const bench *model, int colours, int extent, double seconds[CALLS]) {
    bench own = {.program = model->program, .id = model->id, .params = model->params}, *b = &own;
    b->params.colours = colours;
    for (int mu = 0; mu < 4; ++mu)
        b->params.lattice[mu] = extent;
    bench_open(b);
    kit k = {.c = b->context, .random = &b->random, .slices = extent};
    k.u = bench_gaussian_links(b, 0.3);
    k.v = bench_gaussian_links(b, 0.3);
    k.dirac = bench_dirac(b, k.u, (qcu_dirac_params){.kappa = 0.1, .csw = 1});
    k.x = bench_noise(b, QCU_F64, QCU_ALL_SITES);
    k.y = bench_noise(b, QCU_F64, QCU_ALL_SITES);
    k.single = bench_noise(b, QCU_F32, QCU_ALL_SITES);
    k.even = qcu_spinor_part(k.x, QCU_EVEN_SITES);
    k.other_even = qcu_spinor_part(k.y, QCU_EVEN_SITES);
    k.sums = (qcu_complex_f64 *)bench_host_array(b, 2 * (size_t)extent);
    const int n = colours;
    const qcu_tensor_params shapes[] = {{.shape = {4, n}}, {.shape = {4, n}}, {.shape = {4, n, n}},
                                        {.shape = {n, n}}, {.shape = {n, n}}, {.shape = {0}}};
    qcu_tensor **const tensors[] = {&k.psi, &k.chi, &k.links, &k.q, &k.r, &k.numbers};
    for (int i = 0; i < COUNT_OF(tensors); ++i)
        bench_check(b, qcu_tensor_create(k.c, &shapes[i], tensors[i]));
    bench_check(b, qcu_tensor_view(k.c, k.links, 0, &shapes[3], &k.m));
    bench_check(b, qcu_algebra_create(k.c, QCU_F64, &k.momenta));
    bench_check(b, qcu_algebra_create(k.c, QCU_F64, &k.force));
    bench_check(b, qcu_buffer_create(k.c, 1152 * (size_t)bench_volume(b), &k.array));
    for (int which = 0; which < CALLS; ++which)
        seconds[which] = seconds_of_call(b, &k, which);
    qcu_algebra_destroy(k.momenta);
    qcu_algebra_destroy(k.force);
    qcu_tensor_destroy(k.m);
    for (int i = 0; i < COUNT_OF(tensors); ++i)
        qcu_tensor_destroy(*tensors[i]);
    free(k.sums);
    bench_close(b);
}

static void print_call(const bench *b, const char *name, int colours, const double seconds[2],
                       double over_floor, double growth) {
    if (b->program->json) {
        json_t *json = json_line();
        json_put(json, "call", json_string(name));
        json_put(json, "colours", json_integer(colours));
        json_put(json, "seconds", json_of_reals(seconds, 2));
        json_put(json, "over_floor", json_of_real(over_floor));
        json_put(json, "growth", json_of_real(growth));
        json_print_line(json, NULL);
    } else {
        printf("%-24s SU(%d) %10.1f %12.1f %10.1f %8.2f\n", name, colours, 1e6 * seconds[0],
               1e6 * seconds[1], over_floor, growth);
    }
}

/* The case's own figure is the median over the calls of time over floor. */
measurement bench_calls(bench *b) {
    const int extent = b->params.lattice[0];
    const double bandwidth = bench_bandwidth(b->program);
    double over_floor[2 * CALLS];
    if (b->program->prints && !b->program->json)
        printf("%-30s %10s %7d^4 (us) %8s %8s\n", "call", "8^4 (us)", extent, "/ floor", "growth");
    for (int n = 3; n >= 2; --n) {
        double small[CALLS], large[CALLS], *ratios = over_floor + (n == 2 ? CALLS : 0);
        time_calls(b, n, 8, small);
        time_calls(b, n, extent, large);
        for (int i = 0; i < CALLS; ++i) {
            const double reals = 8 * n * calls[i].spinors + 2 * n * n * calls[i].matrices +
                                 (n * n - 1) * calls[i].elements;
            ratios[i] = large[i] * bandwidth / (8 * reals * bench_volume(b));
            if (b->program->prints)
                print_call(b, calls[i].name, n, (double[]){small[i], large[i]}, ratios[i],
                           large[i] / small[i] / pow(extent / 8.0, 4));
        }
    }
    return (measurement){.seconds = bench_median(over_floor, 2 * CALLS), .baseline = 1};
}
