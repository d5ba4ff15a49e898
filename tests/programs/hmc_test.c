#include "runs.h"

#include <qcu/io.h>

static const char small[] = "--lattice 4x2x2x4 --beta 5.4 --kappa 0.125 --csw 1 --seed 1 --json";

CASE(hmc, chooses_steps_that_are_accepted_with_every_action_and_integrator) {
    const char *const rows[] = {
        "--beta 5.4", "--integrator leapfrog --start hot --action symanzik --beta 4",
        "--beta 5.4 --integrator omf4 --start cold --hasenbusch 0.11,0.1 --mu 0.1",
        "--diquark 0.1,0.2 --beta 2 --mu 0.3 --gauge-steps 0"};
    for (int i = 0; i < COUNT(rows); ++i) {
        double accepted[21], changes[21], count = 0, weight = 0;
        const char *lines = hmc(
            ".", formatted(
                     "--lattice 4x2x2x4 --kappa 0.125 --csw 1 --seed 1 --json --trajectories 20 %s",
                     rows[i]));
        cr_assert(json_series(lines, "accepted", accepted, 21) == 20 &&
                  json_series(lines, "dH", changes, 21) == 20);
        for (int n = 4; n < 20; ++n) {
            count += accepted[n];
            weight += exp(-changes[n]) / 16;
            cr_assert(accepted[n] || changes[n] > 0);
        }
        cr_assert(count >= 11 && fabs(weight - 1) < 0.3, "%s: %s", rows[i], lines);
    }
}

/* Kills fall all over a trajectory and its checkpoint, since each allows a little more time. */
CASE(hmc, a_killed_run_goes_on_with_the_bits_of_an_unbroken_one) {
    enum { LAST = 40 };
    const char *folder = new_folder(),
               *arguments =
                   formatted("%s --length 0.3 --trajectories %d --checkpoint", small, LAST);
    double expected[LAST], numbers[LAST], changes[LAST], started = now();
    cr_assert_eq(json_series(hmc(folder, formatted("%s whole", arguments)), "dH", expected, LAST),
                 LAST);
    const double whole = now() - started;
    started = now();
    cr_assert(!*hmc(folder, formatted("%s whole", arguments)));
    const double idle = fmin(now() - started, whole / 2);
    int kills = 0, seen = 0;
    for (outcome result = {.status = -1}; result.status != 0; kills += result.status != 0) {
        result = run_program_in(folder, idle / 2 + (whole - idle) * (0.01 + 0.023 * kills),
                                "qcu-hmc", formatted("%s 'broken run/a'", arguments));
        cr_assert(result.status == 0 || !*result.errors || strstr(result.errors, "already"), "%s",
                  result.errors);
        const int count = json_series(result.output, "trajectory", numbers, LAST);
        cr_assert_eq(json_series(result.output, "dH", changes, LAST), count);
        for (int i = 0; i < count; ++i) {
            cr_assert(numbers[i] <= seen + 1 && changes[i] == expected[(int)numbers[i] - 1]);
            seen = (int)numbers[i];
        }
    }
    cr_assert(kills > 0 && seen == LAST);
    for (int n = 10; n <= LAST; n += 10)
        cr_assert(same_files(formatted("%s/whole/field.%06d.nersc", folder, n),
                             formatted("%s/broken run/a/field.%06d.nersc", folder, n)));
    cr_assert(!file_bytes(formatted("%s/whole/field.000039.nersc", folder), &(size_t){0}));
}

CASE(hmc, a_checkpoint_serves_only_its_own_run) {
    const char *folder = new_folder(), *run = formatted("%s --steps 3 --checkpoint a", small),
               *path = formatted("%s/a/field.000002.nersc", folder);
    const double plaquette =
        json_number(strchr(hmc(folder, formatted("%s --trajectories 2", run)), '\n'), "plaquette");
    qcu_file_info info;
    cr_assert(qcu_file_inspect(path, NULL, &info) == QCU_OK &&
              fabs(info.plaquette - plaquette) < 1e-12);
    hmc_fails(folder, "--lattice 4x2x2x4 --beta 5.4 --kappa 0.126 --checkpoint a --trajectories 3",
              "another --kappa");
    hmc_fails(folder, "--checkpoint a --trajectories 3 --seed 2", "another --seed");
    hmc_fails(folder, "--lattice 4x4x2x4 --beta 5.4 --kappa 0.125 --checkpoint a --trajectories 3",
              "lattice is 4x2x2x4");
    hmc_fails(folder, formatted("%s --trajectories 3 --max-iter 2", run),
              "trajectory 3: qcu_trajectory: max_iterations");
    const char *branch = hmc(folder, "--gauge a/field.000002.nersc --beta 5.4 --kappa 0.1 "
                                     "--trajectories 1 --length 1e-9 --json");
    AT_MOST(fabs(json_number(branch, "plaquette") - plaquette), 1e-9);
    cr_assert(json_number(hmc(folder, formatted("%s --trajectories 3 --keep 1", run)),
                          "trajectory") == 3);
    size_t size = 0;
    const unsigned char *bytes = file_bytes(path, &size);
    save_bytes(formatted("%s/a/field.000003.nersc", folder), bytes, size - 100);
    hmc_fails(folder, formatted("%s --trajectories 4", run),
              "field.000003.nersc: the file is cut short");
}

CASE(hmc, failures_name_their_cause) {
    const char *const rows[][2] = {
        {"", "--trajectories is needed"},
        {"--trajectories 1 --diquark 1 --colours 3", "needs two colours"},
        {"--trajectories 1 --hasenbusch 0.2", "must fall"},
        {"--trajectories 1 --integrator rk4", "one of omf2"},
        {"--trajectories 1 --checkpoint /dev/null/a", "cannot use the folder"},
        {"--trajectories 1 --steps 0", "--steps needs"}};
    for (int i = 0; i < COUNT(rows); ++i)
        hmc_fails(".", formatted("%s %s", small, rows[i][0]), rows[i][1]);
    cr_assert(strstr(hmc(".", "--help"), "isospin"));
}
