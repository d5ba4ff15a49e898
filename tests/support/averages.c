#include "averages.h"

#include "world.h"

#include <stdio.h>
#include <stdlib.h>

enum { BINS = 40 };

void require_opt_in(void) {
    if (!getenv("QCU_PHYSICS_TESTS"))
        skip_case("QCU_PHYSICS_TESTS is not set");
}

double compare_mean(const double *values, int count, stated expected) {
    double sum = 0, squares = 0;
    const int width = count / BINS;
    for (int bin = 0; bin < BINS; ++bin) {
        double mean = 0;
        for (int i = bin * width; i < (bin + 1) * width; ++i)
            mean += values[i] / width;
        sum += mean / BINS;
        squares += mean * mean / BINS;
    }
    const double error = sqrt((squares - sum * sum) / (BINS - 1)),
                 deviations = (sum - expected.mean) / hypot(error, expected.error);
    fprintf(stderr, "%-10s %.6f +- %.6f against %.6f +- %.6f: %+.1f\n", expected.key, sum, error,
            expected.mean, expected.error, deviations);
    cr_expect(fabs(deviations) <= 3, "%s", expected.key);
    return error;
}
