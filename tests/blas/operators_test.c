/* Every named BLAS call against a plain loop. */
#include "support/world.h"

#include <string.h>

static const double a = 0.7, b = -1.3, c = 0.4;
static const qcu_complex_f64 qa = {0.3, -0.8}, qb = {-1.1, 0.5}, qc = {0.6, 0.9};

/* X(name, formula, arguments) */
/* clang-format off */
#define CALL_LIST(X) \
    X(zero, (x = 0), x) \
    X(copy, (y = x), x, y) \
    X(ax, (x = a * x), a, x) \
    X(xpy, (y += x), x, y) \
    X(mxpy, (y -= x), x, y) \
    X(axpy, (y += a * x), a, x, y) \
    X(xpay, (y = x + a * y), x, a, y) \
    X(axpby, (y = a * x + b * y), a, x, b, y) \
    X(caxpy, (y += A * x), qa, x, y) \
    X(caxpby, (y = A * x + B * y), qa, x, qb, y) \
    X(cxpaypbz, (z = x + A * y + B * z), x, qa, y, qb, z) \
    X(caxpbypz, (z += A * x + B * y), qa, x, qb, y, z) \
    X(caxpbypczpw, (w += A * x + B * y + C * z), qa, x, qb, y, qc, z, w) \
    X(axpyBzpcx, (y += a * x, x = b * z + c * x), a, x, y, b, z, c) \
    X(axpyZpbx, (y += a * x, x = z + b * x), a, x, y, z, b) \
    X(cabxpyAx, (x = a * x, y += B * x), a, qb, x, y) \
    X(caxpyXmaz, (y += A * x, x -= A * z), qa, x, y, z) \
    X(caxpbypzYmbw, (z += A * x + B * y, y -= B * w), qa, x, qb, y, z, w) \
    X(tripleCGUpdate, (y += a * w, z -= a * x, w = z + b * w), a, b, x, y, z, w) \
    X(norm2, (sum = conj(x) * x), x, &sum->re) \
    X(real_dot, (sum = creal(conj(x) * y)), x, y, &sum->re) \
    X(dot, (sum = conj(x) * y), x, y, sum) \
    X(axpy_norm2, (y += a * x, sum = conj(y) * y), a, x, y, &sum->re) \
    X(caxpy_norm2, (y += A * x, sum = conj(y) * y), qa, x, y, &sum->re)
/* clang-format on */

#define CALL_ENUMERATOR(name, ...) CALL_##name,
enum { CALL_LIST(CALL_ENUMERATOR) CALLS };

/* Updates one element of each operand, and returns its term of the sum. */
static number plain(int call, number *const v[4], size_t i) {
    const number A = qa.re + I * qa.im, B = qb.re + I * qb.im, C = qc.re + I * qc.im;
    number x = v[0][i], y = v[1][i], z = v[2][i], w = v[3][i], sum = 0;
#define FORMULA(name, formula, ...)                                                                \
    case CALL_##name: formula; break;
    switch (call) { CALL_LIST(FORMULA) }
    v[0][i] = x, v[1][i] = y, v[2][i] = z, v[3][i] = w;
    return sum;
}

static qcu_status on_fields(qcu_context *context, int call, qcu_spinor *const f[4],
                            qcu_complex_f64 *sum) {
    qcu_spinor *x = f[0], *y = f[1], *z = f[2], *w = f[3];
#define FIELD_CALL(name, formula, ...)                                                             \
    case CALL_##name: return qcu_##name(context, __VA_ARGS__);
    switch (call) { CALL_LIST(FIELD_CALL) }
    return QCU_ERROR_ARGUMENT;
}

static qcu_status on_arrays(qcu_context *context, int call, const qcu_storage storage[4],
                            int64_t count, void *const v[4], qcu_complex_f64 *sum) {
    void *x = v[0], *y = v[1], *z = v[2], *w = v[3];
    if (storage[0] != storage[1])
        switch (call) {
        case CALL_copy:
            return storage[0] == QCU_F32 ? qcu_copy_f32_to_f64(context, count, x, y)
                                         : qcu_copy_f64_to_f32(context, count, x, y);
        case CALL_axpy: return qcu_axpy_mixed(context, count, a, x, y);
        case CALL_axpyBzpcx: return qcu_axpyBzpcx_mixed(context, count, a, x, y, b, z, c);
        case CALL_axpyZpbx: return qcu_axpyZpbx_mixed(context, count, a, x, y, z, b);
        default: return qcu_tripleCGUpdate_mixed(context, count, a, b, x, y, z, w);
        }
#define ARRAY_CALL(name, formula, ...)                                                             \
    case CALL_##name:                                                                              \
        return storage[0] == QCU_F64 ? qcu_##name##_f64(context, count, __VA_ARGS__)               \
                                     : qcu_##name##_f32(context, count, __VA_ARGS__);
    switch (call) { CALL_LIST(ARRAY_CALL) }
    return QCU_ERROR_ARGUMENT;
}

/* Runs the plain loop on `before`, and holds each operand to its own precision. */
static void compare(int call, const qcu_storage storage[4], size_t count, number *const before[4],
                    number *const after[4], number found_sum) {
    long double complex sum = 0;
    for (size_t i = 0; i < count; ++i)
        sum += plain(call, before, i);
    for (int k = 0; k < 4; ++k)
        cr_assert(distance(after[k], before[k], count) <= (storage[k] == QCU_F64   ? 1e-15
                                                           : storage[k] == QCU_F32 ? 4e-7
                                                                                   : 4e-5),
                  "call %d, operand %d", call, k);
    const bool sums_rounded_values = storage[0] != QCU_F64 && call >= CALL_axpy_norm2;
    AT_MOST(cabs(found_sum - (number)sum), (double)count * (sums_rounded_values ? 3e-7 : 2e-15));
}

static void check_fields(world *w, int call, const qcu_storage storage[4], qcu_sites sites) {
    qcu_spinor *fields[4];
    number *before[4], *after[4];
    qcu_complex_f64 sum = {0, 0};
    for (int k = 0; k < 4; ++k)
        before[k] = (number *)values_of(w, fields[k] = new_noise(w, storage[k], sites));
    OK(w, on_fields(w->context, call, fields, &sum));
    for (int k = 0; k < 4; ++k)
        after[k] = (number *)values_of(w, fields[k]);
    compare(call, storage, 12 * (size_t)w->lattice.volume, before, after, sum.re + I * sum.im);
}

/* The array starts `skip` reals into its buffer, and the reals after it must stay as they are. */
static void check_arrays(const world *w, int call, const qcu_storage storage[4], size_t count,
                         size_t skip) {
    const size_t reals = 2 * count + 4;
    void *arrays[4];
    number *before[4], *after[4];
    qcu_complex_f64 sum = {0, 0};
    for (int k = 0; k < 4; ++k) {
        const size_t size = (size_t)qcu_storage_bytes(storage[k]);
        double *values = (double *)(before[k] = random_numbers(count + 2, (unsigned)k));
        char *host = case_memory(skip + reals, size);
        for (size_t i = 0; storage[k] == QCU_F32 && i < reals; ++i)
            values[i] = ((float *)host)[skip + i] = (float)values[i];
        if (storage[k] == QCU_F64)
            memcpy(host + skip * size, values, reals * size);
        arrays[k] = (char *)to_device(w, host, (skip + reals) * size) + skip * size;
    }
    OK(w, on_arrays(w->context, call, storage, (int64_t)count, arrays, &sum));
    for (int k = 0; k < 4; ++k) {
        const void *host = from_device(w, arrays[k], reals * (size_t)qcu_storage_bytes(storage[k]));
        double *values = (double *)(after[k] = case_memory(reals, sizeof(double)));
        for (size_t i = 0; i < reals; ++i)
            values[i] =
                storage[k] == QCU_F32 ? ((const float *)host)[i] : ((const double *)host)[i];
        cr_assert(distance(after[k] + count, before[k] + count, 2) == 0);
    }
    compare(call, storage, count, before, after, (sum.re + I * sum.im) / case_ranks());
}

static void check_call(world *w, int call, const qcu_storage storage[4]) {
    check_fields(w, call, storage, (qcu_sites)((call + storage[0]) % 3));
    check_arrays(w, call, storage, 4099, 1);
    check_arrays(w, call, storage, 4096, 0);
    check_arrays(w, call, storage, (size_t)call % 3, 2);
}

CASE(blas, every_call_matches_a_plain_loop) {
    world *w = open_world(2, 2, 6, 10);
    for (int call = 0; call < CALLS; ++call)
        for (qcu_storage s = QCU_F64; s <= QCU_F32; ++s)
            check_call(w, call, (qcu_storage[]){s, s, s, s});
}

CASE(blas, every_call_works_in_16_bits) {
    world *w = open_world(2, 2, 6, 10);
    for (int call = 0; call < CALLS; ++call)
        check_fields(w, call, (qcu_storage[]){QCU_I16, QCU_I16, QCU_I16, QCU_I16},
                     (qcu_sites)(call % 3));
    for (qcu_storage wide = QCU_F64; wide <= QCU_F32; ++wide) {
        check_fields(w, CALL_tripleCGUpdate, (qcu_storage[]){QCU_I16, wide, QCU_I16, QCU_I16},
                     QCU_ALL_SITES);
        check_fields(w, CALL_copy, (qcu_storage[]){QCU_I16, wide, wide, wide}, QCU_ODD_SITES);
        check_fields(w, CALL_copy, (qcu_storage[]){wide, QCU_I16, wide, wide}, QCU_EVEN_SITES);
    }
}

CASE(blas, a_wider_y_keeps_its_precision) {
    world *w = open_world(2, 2, 6, 10);
    const int calls[] = {CALL_copy, CALL_axpy, CALL_axpyBzpcx, CALL_axpyZpbx, CALL_tripleCGUpdate};
    for (int i = 0; i < COUNT(calls); ++i)
        check_call(w, calls[i], (qcu_storage[]){QCU_F32, QCU_F64, QCU_F32, QCU_F32});
    check_call(w, CALL_copy, (qcu_storage[]){QCU_F64, QCU_F32, QCU_F32, QCU_F32});
}
