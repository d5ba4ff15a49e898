/* Transposes, widening additions and sums. */
#include "support/world.h"

#include <string.h>

#define CHECK_TRANSPOSE(tag, type)                                                                 \
    bytes = sizeof(type);                                                                          \
    in = to_device(w, data, room);                                                                 \
    out = in_place ? in : to_device(w, data, room);                                                \
    OK(w, qcu_transpose_##tag(w->context, rows, columns, in, out));                                \
    compare(data, from_device(w, out, room), room, rows, columns, bytes);

static void compare(const char *in, const char *out, size_t room, int rows, int columns,
                    size_t bytes) {
    const size_t count = (size_t)rows * (size_t)columns;
    for (size_t n = 0; n < count; ++n)
        cr_assert(memcmp(in + bytes * n,
                         out + bytes * (n % (size_t)columns * (size_t)rows + n / (size_t)columns),
                         bytes) == 0);
    cr_assert(memcmp(in + bytes * count, out + bytes * count, room - bytes * count) == 0);
}

static void check_transposes(const world *w, int rows, int columns, bool in_place) {
    const size_t room = 16 * ((size_t)rows * (size_t)columns + 3);
    const char *data = (const char *)random_numbers(room / 16, 1);
    size_t bytes = 0;
    void *in = NULL, *out = NULL;
    CHECK_TRANSPOSE(real_f32, float)
    CHECK_TRANSPOSE(real_f64, double)
    CHECK_TRANSPOSE(complex_f32, qcu_complex_f32)
    CHECK_TRANSPOSE(complex_f64, qcu_complex_f64)
    CHECK_TRANSPOSE(int32, int32_t)
    CHECK_TRANSPOSE(uint32, uint32_t)
}

CASE(blas, transposes_move_every_element_in_place_or_not) {
    const world *w = open_world(2, 2, 2, 2);
    const int shapes[][2] = {{0, 3}, {1, 1}, {301, 8}, {3, 301}, {17, 33}};
    for (int k = 0; k < 2 * COUNT(shapes); ++k)
        check_transposes(w, shapes[k / 2][0], shapes[k / 2][1], k % 2);
    float *array = to_device(w, random_numbers(4, 1), 64);
    FAILS(w, qcu_transpose_real_f32(w->context, 2, 3, array, array + 1), QCU_ERROR_ARGUMENT,
          "overlap");
    FAILS(w, qcu_transpose_real_f32(w->context, -2, 3, array, array), QCU_ERROR_ARGUMENT,
          "rows is -2");
}

CASE(blas, floats_are_added_and_summed_in_double) {
    const world *w = open_world(2, 2, 2, 2);
    enum { LENGTH = 10001 };
    const double *wide = (const double *)random_numbers(LENGTH, 1);
    float *narrow = case_memory(2L * LENGTH, sizeof *narrow);
    long double expected[2][2] = {{0}}, odd[2] = {0};
    for (int i = 0; i < 2 * LENGTH; ++i) {
        narrow[i] = (float)wide[2 * LENGTH - 1 - i];
        expected[0][i % 2] += case_ranks() * (long double)narrow[i];
        expected[1][i % 2] += case_ranks() * (long double)wide[i];
        for (int k = 0; i == LENGTH - 1 && k < 2; ++k)
            odd[k] = expected[k][0] + expected[k][1];
    }
    void *x = to_device(w, narrow, 8L * LENGTH), *y = to_device(w, wide, 16L * LENGTH);
    double sums[2];
    qcu_complex_f64 complex_sums[2];
    OK(w, qcu_sum_real_f32(w->context, LENGTH, x, &sums[0]));
    OK(w, qcu_sum_real_f64(w->context, LENGTH, y, &sums[1]));
    OK(w, qcu_sum_complex_f32(w->context, LENGTH, x, &complex_sums[0]));
    OK(w, qcu_sum_complex_f64(w->context, LENGTH, y, &complex_sums[1]));
    for (int k = 0; k < 2; ++k)
        AT_MOST((double)(fabsl(sums[k] - odd[k]) + fabsl(complex_sums[k].re - expected[k][0]) +
                         fabsl(complex_sums[k].im - expected[k][1])),
                1e-12 * case_ranks());
    OK(w, qcu_add_f32_to_f64(w->context, LENGTH, x, y));
    const double *added = from_device(w, y, 16L * LENGTH);
    for (int i = 0; i < 2 * LENGTH; ++i)
        cr_assert(added[i] == wide[i] + (i < LENGTH ? (double)narrow[i] : 0));
    FAILS(w, qcu_add_f32_to_f64(w->context, 4, y, y), QCU_ERROR_ARGUMENT, "overlap");
    FAILS(w, qcu_sum_real_f64(w->context, 1, to_device(w, &(double){NAN}, 8), sums),
          QCU_ERROR_NOT_FINITE, "NaN");
}
