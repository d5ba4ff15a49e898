/* Long runs against other codes' averages, each within three standard errors. */
#include "runs.h"
#include "support/averages.h"

#include <stdio.h>
#include <stdlib.h>

enum { WARM_UP = 100, TRAJECTORIES = 8100 };

/* For the key dH it takes exp(sign dH). Errors are from bins of 200 trajectories. */
static void compare(const char *lines, stated expected, double sign) {
    double *values = case_memory(TRAJECTORIES, sizeof *values);
    cr_assert_eq(json_series(lines, expected.key, values, TRAJECTORIES), TRAJECTORIES);
    for (int i = 0; sign != 0 && i < TRAJECTORIES; ++i)
        values[i] = exp(sign * values[i]);
    expected.key = sign != 0 ? "exp(-dH)" : expected.key;
    compare_mean(values + WARM_UP, TRAJECTORIES - WARM_UP, expected);
}

CASE(physics, tmlqcds_plaquette) {
    require_opt_in();
    const outcome run =
        run_program("qcu-hmc", formatted("--lattice 4x4x4x4 --beta 5.6 --kappa 0.138 --csw 1.76 "
                                         "--trajectories %d --seed 1 --json",
                                         TRAJECTORIES));
    cr_assert(run.status == 0, "%s", run.errors);
    compare(run.output, (stated){"plaquette", 0.5905, 0.0003}, 0);
    compare(run.output, (stated){"dH", 1, 0}, -1);
}

CASE(physics, tmlqcds_twisted_two_plus_one_plus_one_flavours) {
    enum { COUNTED = 3000 };
    require_opt_in();
    const char *lines = hmc(
        new_folder(),
        formatted(
            "--lattice 4x4x4x4 --beta 3.3 --action symanzik --kappa 0.17 --twist 0.029411764706 "
            "--doublet 0.325,0.275 --length 2 --force-tol 1e-7 --energy-tol 1e-8 --set "
            "doublet.error=1e-7 --trajectories %d --seed 1 --json",
            WARM_UP + COUNTED));
    const stated expected[] = {
        {"plaquette", 0.53347, 0.00017}, {"rectangle", 0.30393, 0.00022}, {"dH", 1, 0}};
    double *values = case_memory(WARM_UP + COUNTED, sizeof *values);
    for (int k = 0; k < 3; ++k) {
        cr_assert_eq(json_series(lines, expected[k].key, values, WARM_UP + COUNTED),
                     WARM_UP + COUNTED);
        for (int i = 0; k == 2 && i < WARM_UP + COUNTED; ++i)
            values[i] = exp(-values[i]);
        const double error = compare_mean(values + WARM_UP, COUNTED, expected[k]);
        AT_MOST(error, k == 0 ? 5e-4 : 0.02);
    }
}

static void compare_with_su2hmc(double mu, const stated rows[8]) {
    require_opt_in();
    const char *folder = new_folder(),
               *input = formatted("0.1 1.7 0.178 0.04 0 %g 0 10 %d 1 1000 0", mu, TRAJECTORIES);
    save_bytes(formatted("%s/midout", folder), input, strlen(input));
    const outcome run =
        run_program_in(folder, 0, "qcu-su2hmc", "--lattice 4x4x4x4 --seed 1 --json");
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

enum { LONG_RUN = 1540, CHAIN = 340, CHAIN_WARM_UP = 40, CHAIN_BIN = 20 };

typedef enum joint { BY_CHECKPOINT, BY_GAUGE } joint;

typedef struct chain_result {
    double plaquettes[LONG_RUN], mean, error, accepted;
} chain_result;

/* `total` trajectories in jobs of `length`. Only the first job is told the action. */
static chain_result run_chain(int total, int length, joint by, const char *options) {
    const char *job = by == BY_CHECKPOINT
                          ? "--trajectories $n --checkpoint run && start="
                          : formatted("--trajectories %d --checkpoint $n && start=\"--gauge "
                                      "$n/field.%06d.nersc\"",
                                      length, length);
    const char *lines = shell(
        new_folder(),
        formatted("start='--lattice 4^4 --beta 5.6 --kappa 0.14'; for n in $(seq %d %d %d); do "
                  "'%s/qcu-hmc' $start %s --json %s || exit; done",
                  length, length, total, programs_folder(), options, job));
    chain_result r = {0};
    double accepted[LONG_RUN], squares = 0;
    cr_assert(json_series(lines, "plaquette", r.plaquettes, total) == total &&
              json_series(lines, "accepted", accepted, total) == total);
    const int bins = (total - CHAIN_WARM_UP) / CHAIN_BIN;
    if (bins < 2)
        return r;
    for (int first = CHAIN_WARM_UP; first < total; first += CHAIN_BIN) {
        double mean = 0;
        for (int i = first; i < first + CHAIN_BIN; ++i) {
            mean += r.plaquettes[i] / CHAIN_BIN;
            r.accepted += accepted[i] / (total - CHAIN_WARM_UP);
        }
        r.mean += mean / bins;
        squares += mean * mean / bins;
    }
    r.error = sqrt((squares - r.mean * r.mean) / (bins - 1));
    fprintf(stderr,
            "jobs of %4d by %-12s %-18s plaquette %.4f +- %.4f, acceptance %.3f, steps %g\n",
            length, by == BY_GAUGE ? "--gauge" : "--checkpoint", options, r.mean, r.error,
            r.accepted, last_number(lines, "steps"));
    return r;
}

/* These are many, and some have fresh seeds, so the bound is four standard errors. */
static void expect_agreement(chain_result chain, const chain_result *whole) {
    cr_expect(fabs(chain.mean - whole->mean) <= 4 * hypot(chain.error, whole->error) &&
              chain.accepted > 0.8);
}

CASE(physics, chains_of_jobs_agree_with_one_long_run) {
    require_opt_in();
    const int lengths[] = {1, 2, 10};
    const char *seeded = "--steps 5 --seed 1", *fresh = "--steps 5";
    const chain_result whole = run_chain(LONG_RUN, LONG_RUN, BY_CHECKPOINT, seeded);
    cr_expect(fabs(whole.mean - 0.5640) <= 3 * hypot(whole.error, 0.0005));
    for (int i = 0; i < COUNT(lengths); ++i) {
        const chain_result resumed = run_chain(CHAIN_WARM_UP, lengths[i], BY_CHECKPOINT, seeded);
        for (int n = 0; n < CHAIN_WARM_UP; ++n)
            cr_assert(resumed.plaquettes[n] == whole.plaquettes[n]);
        expect_agreement(run_chain(CHAIN, lengths[i], BY_CHECKPOINT, fresh), &whole);
        expect_agreement(run_chain(CHAIN, lengths[i], BY_GAUGE, seeded), &whole);
        expect_agreement(run_chain(CHAIN, lengths[i], BY_GAUGE, fresh), &whole);
    }
    expect_agreement(run_chain(CHAIN, 1, BY_GAUGE, "--seed 1"), &whole);
    expect_agreement(run_chain(CHAIN, 2, BY_GAUGE, ""), &whole);
}
