/* Fields, checks and timing for the benchmark cases. */
#include "bench.h"

#include <stdlib.h>

enum { BATCHES = 15, CALLS_PER_BATCH = 24, CPU_CALLS_PER_BATCH = 4 };

const qcu_dirac_params bench_clover = {.kappa = 0.1342, .csw = 1.769};

void bench_check(const bench *b, qcu_status status) {
    program_check(b->program, b->context, status);
}

void bench_open(bench *b) {
    b->random = (qcu_random){.seed = 1};
    bench_check(b, qcu_context_create(&b->context, &b->params));
}

void bench_close(bench *b) {
    while (b->spinor_count > 0)
        qcu_spinor_destroy(b->spinors[--b->spinor_count]);
    while (b->dirac_count > 0)
        qcu_dirac_destroy(b->diracs[--b->dirac_count]);
    while (b->gauge_count > 0)
        qcu_gauge_destroy(b->gauges[--b->gauge_count]);
    qcu_context_destroy(b->context);
    b->context = NULL;
}

double bench_verify(const bench *b, double error, double limit) {
    if (!(error <= limit))
        program_fail(b->program, EXIT_FAILURE,
                     "%s gives a wrong result: its error is %.3g, above %.3g", b->id, error, limit);
    return error;
}

double *bench_host_array(const bench *b, size_t count) {
    double *array = malloc(sizeof *array * count);
    if (!array)
        program_fail(b->program, EXIT_FAILURE, "out of memory");
    return array;
}

qcu_spinor *bench_batch(bench *b, qcu_storage storage, qcu_sites sites, int columns) {
    qcu_spinor **spinor = &b->spinors[b->spinor_count++];
    bench_check(
        b, b->shape.reals
               ? qcu_field_create(b->context,
                                  &(qcu_field_params){b->shape, storage, sites, columns}, spinor)
               : qcu_spinor_create(b->context,
                                   &(qcu_spinor_params){storage, sites, columns, b->kind}, spinor));
    bench_check(b, qcu_source_noise(b->context, *spinor, QCU_NOISE_GAUSSIAN, &b->random));
    return *spinor;
}

qcu_spinor *bench_noise(bench *b, qcu_storage storage, qcu_sites sites) {
    return bench_batch(b, storage, sites, 1);
}

qcu_gauge *bench_gaussian_links(bench *b, double sigma) {
    qcu_gauge **gauge = &b->gauges[b->gauge_count++];
    bench_check(b, qcu_gauge_create(b->context, gauge));
    bench_check(b, qcu_gauge_gaussian(b->context, *gauge, sigma, &b->random));
    return *gauge;
}

qcu_dirac *bench_dirac(bench *b, qcu_gauge *gauge, qcu_dirac_params params) {
    qcu_dirac **dirac = &b->diracs[b->dirac_count++];
    bench_check(b, qcu_dirac_create(b->context, gauge, &params, dirac));
    return *dirac;
}

double bench_volume(const bench *b) {
    return (double)qcu_context_describe(b->context).local_volume;
}

double bench_distance(const bench *b, const qcu_spinor *found, qcu_spinor *exact) {
    double size2 = 0, distance2 = 0;
    bench_check(b, qcu_norm2(b->context, exact, &size2));
    bench_check(b, qcu_axpy_norm2(b->context, -1, found, exact, &distance2));
    return sqrt(distance2 / size2);
}

static int compare(const void *a, const void *b) {
    const double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

double bench_median(double *values, int count) {
    qsort(values, (size_t)count, sizeof *values, compare);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

double bench_time(const bench *b, bench_work work, void *state) {
    int calls = qcu_context_describe(b->context).cuda ? CALLS_PER_BATCH : CPU_CALLS_PER_BATCH;
    double times[1 + BATCHES];
    for (int batch = 0; batch <= BATCHES; ++batch) {
        const double started = program_seconds();
        for (int turn = 0; turn < calls; ++turn)
            work(b, state, turn);
        bench_check(b, qcu_synchronise(b->context));
        times[batch] = (program_seconds() - started) / calls;
        calls = batch == 0 && times[0] > 0.02 ? 2 : calls;
    }
    return bench_median(times + 1, BATCHES);
}

typedef struct copy_state {
    void *buffers[2];
    size_t bytes;
} copy_state;

static void copy_buffer(const bench *b, void *state, int turn) {
    const copy_state *s = state;
    bench_check(
        b, qcu_buffer_copy(b->context, s->buffers[turn % 2], s->buffers[1 - turn % 2], s->bytes));
}

static double copy_bandwidth(bench *b) {
    const qcu_spinor *noise = bench_noise(b, QCU_F64, QCU_ALL_SITES);
    const size_t field_bytes = 192 * (size_t)bench_volume(b), fields = 10;
    copy_state s = {.bytes = fields * field_bytes};
    for (int i = 0; i < 2; ++i)
        bench_check(b, qcu_buffer_create(b->context, s.bytes, &s.buffers[i]));
    for (size_t i = 0; i < fields; ++i)
        bench_check(b, qcu_spinor_export(b->context, noise, (char *)s.buffers[1] + i * field_bytes,
                                         &(qcu_layout){.memory = QCU_DEVICE_MEMORY}));
    return 2 * (double)s.bytes / bench_time(b, copy_buffer, &s);
}

double bench_bandwidth(const program *self) {
    bench b = {.program = self, .id = "bandwidth", .storage = QCU_F64, .params = self->context};
    for (int mu = 0; mu < 4; ++mu)
        b.params.lattice[mu] = 32;
    bench_open(&b);
    double rate = 0;
    if (qcu_context_describe(b.context).cuda) {
        rate = copy_bandwidth(&b);
    } else {
        const measurement axpy = bench_axpy(&b);
        rate = axpy.least_bytes / axpy.seconds;
    }
    bench_close(&b);
    return rate;
}
