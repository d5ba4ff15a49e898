/* Long runs against other codes' averages, each within three standard errors. */
#include "support/text.h"
#include "support/world.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WARM_UP = 100, TRAJECTORIES = 8100, BINS = 40 };

typedef struct stated {
    const char *key;
    double mean, error;
} stated;

static void require_opt_in(void) {
    if (!getenv("QCU_PHYSICS_TESTS"))
        skip_case("QCU_PHYSICS_TESTS is not set");
}

/* For the key dH it takes exp(sign dH). Errors are from bins of 200 trajectories. */
static void compare(const char *lines, stated expected, double sign) {
    double *values = case_memory(TRAJECTORIES, sizeof *values), sum = 0, squares = 0;
    const int width = (TRAJECTORIES - WARM_UP) / BINS;
    cr_assert_eq(json_series(lines, expected.key, values, TRAJECTORIES), TRAJECTORIES);
    for (int bin = 0; bin < BINS; ++bin) {
        double mean = 0;
        for (int i = WARM_UP + bin * width; i < WARM_UP + (bin + 1) * width; ++i)
            mean += (sign != 0 ? exp(sign * values[i]) : values[i]) / width;
        sum += mean / BINS;
        squares += mean * mean / BINS;
    }
    const double error = sqrt((squares - sum * sum) / (BINS - 1)),
                 deviations = (sum - expected.mean) / hypot(error, expected.error);
    fprintf(stderr, "%-10s %.6f +- %.6f against %.6f +- %.6f: %+.1f\n",
            sign != 0 ? "exp(-dH)" : expected.key, sum, error, expected.mean, expected.error,
            deviations);
    cr_expect(fabs(deviations) <= 3, "%s", expected.key);
}

CASE(physics, tmlqcds_plaquette) {
    require_opt_in();
    const outcome run = run_program(
        "qcu-hmc",
        formatted("--lattice 4x4x4x4 --beta 5.6 --kappa 0.138 --csw 1.76 --trajectories %d --json",
                  TRAJECTORIES));
    cr_assert(run.status == 0, "%s", run.errors);
    compare(run.output, (stated){"plaquette", 0.5905, 0.0003}, 0);
    compare(run.output, (stated){"dH", 1, 0}, -1);
}

static void compare_with_su2hmc(double mu, const stated rows[8]) {
    require_opt_in();
    const char *folder = new_folder(),
               *input = formatted("0.1 1.7 0.178 0.04 0 %g 0 10 %d 1 1000 0", mu, TRAJECTORIES);
    save_bytes(formatted("%s/midout", folder), input, strlen(input));
    const outcome run = run_program_in(folder, 0, "qcu-su2hmc", "--lattice 4x4x4x4 --json");
    cr_assert(run.status == 0, "%s", run.errors);
    for (int i = 0; i < 8; ++i)
        compare(run.output, rows[i], 0);
    compare(run.output, (stated){"dH", 1, 0}, 1);
}

CASE(physics, su2hmcs_averages_in_the_vacuum) {
    compare_with_su2hmc(0, (stated[]){{"avplaqs", 0.5045, 0.0014},
                                      {"avplaqt", 0.5043, 0.0015},
                                      {"poly", 0.1949, 0.0047},
                                      {"pbp", 3.4593, 0.0041},
                                      {"qq", 0.019042, 0.000093},
                                      {"endenf", 0.2697, 0.0022},
                                      {"denf", 0.00087, 0.00092},
                                      {"accepted", 0.9458, 0.0048}});
}

CASE(physics, su2hmcs_averages_at_finite_density) {
    compare_with_su2hmc(0.5, (stated[]){{"avplaqs", 0.4970, 0.0016},
                                        {"avplaqt", 0.5148, 0.0014},
                                        {"poly", 0.3687, 0.0022},
                                        {"pbp", 3.4270, 0.0040},
                                        {"qq", 0.021338, 0.000093},
                                        {"endenf", 0.4239, 0.0017},
                                        {"denf", 0.1827, 0.0015},
                                        {"accepted", 0.9121, 0.0074}});
}
