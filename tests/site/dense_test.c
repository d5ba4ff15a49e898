/* Small dense algebra, against products in C's own complex numbers. */
#include "support/world.h"

#include <qcu/site/dense.h>
#include <string.h>

enum { SIZE = 5 };

static double complex value(qcu_complex_f64 z) { return z.re + I * z.im; }

Test(dense, an_inverse_exchanges_rows_and_gives_the_determinant) {
    qcu_complex_f64 given[SIZE][SIZE], inverse[SIZE][SIZE], copy[SIZE][SIZE];
    double complex expected = 1; /* a triangle whose five rows are turned by one place */
    memcpy(given, random_numbers(SIZE * SIZE, 1), sizeof given);
    for (int i = 0; i < SIZE; ++i) {
        memset(given[i], 0, sizeof given[i][0] * (size_t)((i + 1) % SIZE));
        expected *= value(given[i][(i + 1) % SIZE]);
    }
    memcpy(inverse, given, sizeof given);
    memcpy(copy, given, sizeof given);
    int pivot_rows[SIZE];
    const qcu_complex_f64 determinant =
        qcu_invert_dense((qcu_dense_matrix){&inverse[0][0], 1, SIZE}, pivot_rows);
    AT_MOST(cabs(value(determinant) / expected - 1), 1e-14);
    for (int n = 0; n < SIZE * SIZE; ++n) {
        double complex sum = 0;
        for (int k = 0; k < SIZE; ++k)
            sum += value(given[n / SIZE][k]) * value(inverse[k][n % SIZE]);
        AT_MOST(cabs(sum - (n / SIZE == n % SIZE)), 1e-12);
    }

    for (int i = 0; i < SIZE; ++i) {
        copy[i][1] = qcu_cscale_f64(1e200, copy[i][1]);
        copy[i][2] = qcu_cscale_f64(1e-200, copy[i][2]);
    }
    const qcu_dense_matrix extreme = {&copy[0][0], 1, SIZE}, singular = {&given[0][0], 1, SIZE};
    AT_MOST(cabs(value(qcu_determinant_of_dense(extreme)) / expected - 1), 1e-14);
    memset(given[2], 0, sizeof given[2]);
    cr_assert(value(qcu_determinant_of_dense(singular)) == 0);
}

Test(dense, a_dependent_unknown_is_left_out) {
    const double complex *numbers = (const double complex *)random_numbers(SIZE * 9, 2);
    double complex vectors[SIZE][9], wanted[SIZE] = {1, 2 * I, 0, -3, 1 + I};
    qcu_complex_f64 gram[QCU_MAX_DENSE][QCU_MAX_DENSE], b[SIZE];
    memcpy(vectors, numbers, sizeof vectors);
    for (int k = 0; k < 9; ++k)
        vectors[2][k] = vectors[0][k] - I * vectors[1][k];
    for (int i = 0; i < SIZE; ++i) {
        double complex source = 0;
        for (int j = 0; j < SIZE; ++j) {
            double complex sum = 0;
            for (int k = 0; k < 9; ++k)
                sum += conj(vectors[i][k]) * vectors[j][k];
            gram[i][j] = qcu_cmake_f64(creal(sum), cimag(sum));
            source += sum * wanted[j];
        }
        b[i] = qcu_cmake_f64(creal(source), cimag(source));
    }
    cr_assert(qcu_solve_dense(SIZE, gram, b) == SIZE - 1);
    for (int i = 0; i < SIZE; ++i)
        AT_MOST(cabs(value(b[i]) - wanted[i]), 1e-12);
}

Test(dense, the_exponential_of_interleaved_matrices_rotates) {
    qcu_complex_f64 room[4][3] = {[1][0] = {0, 7}, [2][0] = {0, 7}}; /* [entry][matrix] */
    const qcu_dense_matrix m = {&room[0][0], 3, 2}, result = {&room[0][1], 3, 2},
                           spare = {&room[0][2], 3, 2};
    const qcu_dense_matrix rotation = qcu_exponential_of_dense(m, result, spare);
    for (int n = 0; n < 4; ++n)
        AT_MOST(cabs(value(*qcu_dense_entry(rotation, n / 2, n % 2)) -
                     (n % 3 ? I * sin(7.0) : cos(7.0))),
                1e-14);
}
