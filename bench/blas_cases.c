/* BLAS on one-parity fields. Two sets of operands take turns, so that none stays in the cache. */
#include "bench.h"

#include <stdlib.h>

#define STEP 1e-3
#define DECAY 0.5

typedef struct operands {
    qcu_spinor *set[2][4];
    double norm2;
} operands;

/* The same update of one real of x, y, z and w. Returns its term of the sum. */
typedef double (*plain_update)(double v[4]);

static double *exported(const bench *b, qcu_spinor *const *fields, int count, size_t reals) {
    double *array = bench_host_array(b, reals * (size_t)count);
    for (int i = 0; i < count; ++i)
        bench_check(b, qcu_spinor_export(b->context, fields[i], array + reals * (size_t)i, NULL));
    return array;
}

static double check_against_loop(const bench *b, operands *o, int count, bench_work work,
                                 plain_update plain) {
    const size_t reals = 12 * (size_t)bench_volume(b);
    double *before = exported(b, o->set[0], count, reals);
    work(b, o, 0);
    double *after = exported(b, o->set[0], count, reals), error = 0, sum = 0;
    for (size_t n = 0; n < reals; ++n) {
        double v[4] = {0};
        for (int i = 0; i < count; ++i)
            v[i] = before[reals * (size_t)i + n];
        sum += plain(v);
        for (int i = 0; i < count; ++i)
            error += pow(v[i] - after[reals * (size_t)i + n], 2);
    }
    free(before);
    free(after);
    error = sqrt(error / (double)reals);
    if (sum > 0 && qcu_context_describe(b->context).ranks == 1)
        error += fabs(o->norm2 / sum - 1);
    return bench_verify(b, error, b->storage == QCU_F64 ? 1e-12 : 2e-7);
}

static measurement measure(bench *b, int count, int passes, bench_work work, plain_update plain) {
    operands o = {0};
    for (int i = 0; i < 2 * count; ++i)
        o.set[i % 2][i / 2] = bench_noise(b, b->storage, QCU_EVEN_SITES);
    measurement m = {.least_bytes = passes * 12 * bench_volume(b) * qcu_storage_bytes(b->storage)};
    m.error = check_against_loop(b, &o, count, work, plain);
    m.seconds = bench_time(b, work, &o);
    return m;
}

static void axpy(const bench *b, void *state, int turn) {
    qcu_spinor **f = ((operands *)state)->set[turn % 2];
    bench_check(b, qcu_axpy(b->context, STEP, f[0], f[1]));
}

static double plain_axpy(double v[4]) {
    v[1] += STEP * v[0];
    return 0;
}

measurement bench_axpy(bench *b) { return measure(b, 2, 3, axpy, plain_axpy); }

static void axpy_norm(const bench *b, void *state, int turn) {
    operands *o = state;
    bench_check(
        b, qcu_axpy_norm2(b->context, STEP, o->set[turn % 2][0], o->set[turn % 2][1], &o->norm2));
}

static double plain_axpy_norm(double v[4]) {
    plain_axpy(v);
    return v[1] * v[1];
}

measurement bench_axpy_norm(bench *b) { return measure(b, 2, 3, axpy_norm, plain_axpy_norm); }

static void triple_cg_update(const bench *b, void *state, int turn) {
    qcu_spinor **f = ((operands *)state)->set[turn % 2];
    bench_check(b, qcu_tripleCGUpdate(b->context, STEP, DECAY, f[0], f[1], f[2], f[3]));
}

static double plain_triple_cg_update(double v[4]) {
    v[1] += STEP * v[3];
    v[2] -= STEP * v[0];
    v[3] = v[2] + DECAY * v[3];
    return 0;
}

measurement bench_triple_cg_update(bench *b) {
    return measure(b, 4, 7, triple_cg_update, plain_triple_cg_update);
}
