#include "support/world.h"

const qcu_blas_operator *own_operator(void);

/* Compiled by the C compiler even in a CUDA build. */
#include <qcu/blas/define.h>
#define QCU_TEMPLATE "relax.inc.h"
#include <qcu/core/each_precision.h>
QCU_BLAS_DEFINE(qcu_relax, "ru", 1, 10, QCU_WIDE_NONE)

CASE(blas, mismatched_fields_are_refused_and_left_alone) {
    world *w = open_small_world(), *other = open_small_world();
    qcu_spinor *x = new_noise(w, QCU_F64, QCU_EVEN_SITES),
               *single = new_noise(w, QCU_F32, QCU_EVEN_SITES);
    const site_vector *before = values_of(w, x);
    FAILS(w, qcu_xpy(w->context, new_noise(w, QCU_F64, QCU_ODD_SITES), x), QCU_ERROR_MISMATCH,
          "x is on the odd sites, but y on the even sites");
    FAILS(w, qcu_xpy(w->context, new_noise(w, QCU_F64, QCU_ALL_SITES), x), QCU_ERROR_MISMATCH,
          "all sites");
    FAILS(w, qcu_xpy(w->context, new_noise(other, QCU_F64, QCU_EVEN_SITES), x), QCU_ERROR_MISMATCH,
          "x belongs to another context");
    FAILS(w, qcu_xpy(w->context, single, x), QCU_ERROR_MISMATCH, "y is f64");
    FAILS(w, qcu_axpy(w->context, 1, x, single), QCU_ERROR_MISMATCH,
          "only y may have the higher precision");
    FAILS(w, qcu_caxpy(w->context, qcu_cmake_f64(1, INFINITY), x, x), QCU_ERROR_NOT_FINITE,
          "coefficient A");
    FAILS(w, qcu_norm2(w->context, x, NULL), QCU_ERROR_ARGUMENT, "sum is NULL");
    cr_assert(same_vector_bits(w, values_of(w, x), before));
}

CASE(blas, aliasing_follows_the_documented_rule) {
    world *w = open_small_world();
    qcu_spinor *x = new_noise(w, QCU_F64, QCU_ALL_SITES), *y = new_noise(w, QCU_F64, QCU_ALL_SITES);
    double before = 0, after = 0;
    OK(w, qcu_real_dot(w->context, x, x, &before));
    OK(w, qcu_xpy(w->context, x, x));
    OK(w, qcu_norm2(w->context, x, &after));
    cr_assert(after == 4 * before);
    FAILS(w, qcu_axpyZpbx(w->context, 1, x, y, y, 1), QCU_ERROR_ARGUMENT, "y and z overlap");
    FAILS(w, qcu_axpy_norm2(w->context, 1, x, x, &after), QCU_ERROR_ARGUMENT, "x and y overlap");
    qcu_complex_f64 *array = to_device(w, random_numbers(20, 1), 20 * sizeof *array);
    FAILS(w, qcu_xpy_f64(w->context, 10, array, array + 9), QCU_ERROR_ARGUMENT, "overlap");
    FAILS(w, qcu_xpy_f64(w->context, -1, array, array), QCU_ERROR_ARGUMENT, "count");
    OK(w, qcu_xpy_f64(w->context, 10, array, array + 10));
}

CASE(blas, a_nan_in_a_sum_is_an_error) {
    const world *w = open_small_world();
    site_vector *values = random_vector(w, 1);
    values[5].e[1][1] = NAN;
    double norm2 = 0;
    for (qcu_storage storage = QCU_F64; storage < QCU_STORAGE_END; ++storage)
        FAILS(w, qcu_norm2(w->context, spinor_from(w, storage, QCU_ALL_SITES, values), &norm2),
              QCU_ERROR_NOT_FINITE, "NaN");
}

CASE(blas, counters_follow_the_rows) {
    world *w = open_small_world();
    qcu_spinor *x = new_noise(w, QCU_F32, QCU_ALL_SITES), *y = new_noise(w, QCU_F64, QCU_ALL_SITES);
    const qcu_usage before = qcu_context_usage(w->context);
    OK(w, qcu_axpy(w->context, 2, x, y));
    const qcu_usage after = qcu_context_usage(w->context);
    cr_assert(after.flops - before.flops == 16.0 * case_colours() * w->local.volume);
    cr_assert(after.bytes - before.bytes == (4 + 8 + 8) * 8.0 * case_colours() * w->local.volume);
}

CASE(blas, a_users_operator_runs_on_fields_and_arrays) {
    world *w = open_small_world();
    const qcu_coefficients k = {.a = 0.25};
    for (qcu_storage storage = QCU_F64; storage <= QCU_F32; ++storage) {
        qcu_spinor *fields[2] = {new_noise(w, storage, QCU_ODD_SITES),
                                 new_noise(w, storage, QCU_ODD_SITES)};
        const number *x = (number *)values_of(w, fields[0]);
        number *y = (number *)values_of(w, fields[1]);
        double found = 0, expected = 0;
        for (int i = 0; i < 12 * w->lattice.volume; ++i) {
            expected += pow(cabs(x[i] - y[i]), 2);
            y[i] += k.a * (x[i] - y[i]);
        }
        OK(w, qcu_blas(w->context, own_operator(), &k, fields, &found));
        AT_MOST(vector_distance(w, values_of(w, fields[1]), (site_vector *)y), rounding(storage));
        AT_MOST(fabs(found / expected - 1), 10 * rounding(storage));
    }
    void *arrays[2] = {to_device(w, (number[]){4 * I}, 16), to_device(w, (number[]){0}, 16)};
    double sum = 0;
    OK(w, qcu_blas_arrays(w->context, own_operator(), QCU_BLAS_F64, &k, 1, arrays, &sum));
    cr_assert(sum == 16 * case_ranks() && *(number *)from_device(w, arrays[1], 16) == I);
    FAILS(w, qcu_blas_arrays(w->context, own_operator(), QCU_BLAS_MIXED, &k, 1, arrays, &sum),
          QCU_ERROR_UNSUPPORTED, "no kernel");
}

CASE(blas, an_operator_for_the_other_back_end_is_an_error) {
    world *w = open_small_world();
    qcu_spinor *fields[2] = {new_noise(w, QCU_F64, QCU_ALL_SITES),
                             new_noise(w, QCU_F64, QCU_ALL_SITES)};
    qcu_blas_operator foreign = qcu_relax_operator;
    foreign.cuda = foreign.cuda || !w->info.cuda;
    double sum = 0;
    FAILS(w, qcu_blas(w->context, &foreign, NULL, fields, &sum), QCU_ERROR_MISMATCH,
          "was compiled for the");
}
