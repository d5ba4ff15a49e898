/* No two starts share their random numbers, and chains of short jobs agree with one long run. */
#include "runs.h"

#include <qcu/io.h>

static const char tiny[] = "--lattice 2x2x2x4 --kappa 0.12 --trajectories 1 --json";

/* With the same numbers in every job, the plaquette falls to 0.43. A long run gives 0.564. */
CASE(chains, short_jobs_under_one_seed_have_the_right_plaquette) {
    enum { JOBS = 24, WARM_UP = 8 };
    const char *folder = new_folder(), *start = "--lattice 4x4x4x4";
    double mean = 0;
    for (int job = 0; job < JOBS; ++job) {
        const char *lines =
            hmc(folder, formatted("%s --beta 5.6 --kappa 0.14 --steps 5 --trajectories 2 --seed 1 "
                                  "--checkpoint %d --json",
                                  start, job));
        mean += job < WARM_UP ? 0 : last_number(lines, "plaquette") / (JOBS - WARM_UP);
        start = formatted("--gauge %d/field.000002.nersc", job);
    }
    AT_MOST(fabs(mean - 0.564), 0.03);
}

/* One step rejects all, so each job leaves the unit links that it found. */
CASE(chains, a_job_that_rejects_all_is_not_repeated_by_the_next) {
    const char *folder = new_folder(), *start = "--lattice 2x2x2x4 --start cold";
    double changes[3];
    for (int job = 0; job < 3; ++job) {
        const char *line =
            hmc(folder, formatted("%s --beta 6 --kappa 0.1 --steps 1 --gauge-steps 0 --length 2 "
                                  "--trajectories 1 --seed 1 --checkpoint %d --json",
                                  start, job));
        cr_assert(json_holds(line, "\"accepted\": false"));
        changes[job] = json_number(line, "dH");
        start = formatted("--gauge %d/field.000001.nersc", job);
    }
    cr_assert(changes[0] != changes[1] && changes[1] != changes[2]);
}

/* From unit links and over a short time, the plaquette tells the momenta and little else. */
static double momenta_of(const char *folder, const char *options) {
    const char *line =
        hmc(folder, formatted("%s --start cold --length 1e-3 --steps 1 %s", tiny, options));
    return 1 - json_number(line, "plaquette");
}

CASE(chains, the_seed_and_the_action_choose_the_stream_but_the_algorithm_does_not) {
    const double base = momenta_of(".", "--beta 5 --seed 1");
    AT_MOST(fabs(momenta_of(".", "--beta 5 --seed 1 --integrator omf4") / base - 1), 1e-5);
    const char *const others[] = {"--beta 5 --seed 2", "--beta 5.001 --seed 1",
                                  "--beta 5 --seed 1 --csw 0.001", "--beta 5 --seed 1 --mu 0.001",
                                  "--beta 5 --seed 1 --bc 1,1,1,0.999pi"};
    for (int i = 0; i < COUNT(others); ++i)
        cr_assert(fabs(momenta_of(".", others[i]) / base - 1) > 1e-4, "%s", others[i]);
}

CASE(chains, the_seed_is_fresh_and_the_printed_one_repeats_the_run) {
    const char *options = formatted("%s --beta 5", tiny), *first = hmc(".", options);
    cr_assert(json_number(first, "plaquette") != json_number(hmc(".", options), "plaquette"));
    const char *again = hmc(".", formatted("%s --seed %.0f", options, json_number(first, "seed")));
    cr_assert(json_number(again, "dH") == json_number(first, "dH"));
    first = su2hmc(new_folder(), input_of(1, 0), "");
    cr_assert(json_number(first, "dH") !=
              json_number(su2hmc(new_folder(), input_of(1, 0), ""), "dH"));
    again =
        su2hmc(new_folder(), input_of(1, 0), formatted("--seed %.0f", json_number(first, "seed")));
    cr_assert(json_number(again, "dH") == json_number(first, "dH"));
}

/* A gauge transformation by -1 on the odd time slices leaves all but the links' digest. With the
 * same stream the two would have the same momenta, and so the same plaquette after a short time. */
CASE(chains, the_links_of_a_start_enter_the_stream_alike_on_every_grid) {
    const char *folder = new_folder(),
               *options =
                   "--beta 2 --kappa 0.1 --length 0.01 --steps 1 --trajectories 1 --seed 1 --json";
    use_colours(2);
    world *w = open_world(2, 2, 2, 4);
    qcu_gauge *gauge = new_gauge(w, 0);
    double(*links)[4][8] = case_memory(32, sizeof *links), moved[2];
    for (int i = 0; i < 2; ++i) {
        for (int link = 0; link < 4 * 32; ++link)
            links[link / 4][link % 4][0] = links[link / 4][link % 4][6] =
                i && link % 4 == 3 ? -1 : 1;
        OK(w, qcu_gauge_import(w->context, gauge, links, NULL));
        OK(w, qcu_gauge_write(w->context, gauge, formatted("%s/%d", folder, i), NULL));
        moved[i] =
            1 - json_number(hmc(folder, formatted("--gauge %d %s", i, options)), "plaquette");
    }
    cr_assert(fabs(moved[0] / moved[1] - 1) > 1e-3, "%g %g", moved[0], moved[1]);
    const char *alone = shell(
        folder, formatted("'%s/qcu-hmc' --gauge 1 %s 2>/dev/null", programs_folder(), options));
    AT_MOST(fabs((1 - json_number(alone, "plaquette")) / moved[1] - 1), 1e-8);
}

/* They are the only revisions that a long run makes. The first guess is too high here. */
CASE(chains, steps_are_revised_across_jobs_as_in_one_run) {
    const char *folder = new_folder(), *start = "--lattice 2x2x2x2 --colours 2 --beta 1 --kappa "
                                                "0.05 --integrator leapfrog";
    double steps[17];
    for (int job = 0; job < 9; ++job) {
        const char *lines =
            hmc(folder, formatted("%s --trajectories %d --seed 1 --checkpoint %d --json", start,
                                  job < 8 ? 2 : 1, job));
        cr_assert(json_series(lines, "steps", steps + 2 * job, 17 - 2 * job) > 0);
        start = formatted("--gauge %d/field.000002.nersc", job);
    }
    for (int made = 5; made < 17; ++made)
        cr_assert(made % 8 == 0 ? steps[made] < steps[made - 1] : steps[made] == steps[made - 1],
                  "%g steps after %d trajectories", steps[made], made);
}

/* At a shared stream the noise of pbp, and so pbp itself, would hardly differ. */
CASE(chains, a_scan_of_su2hmc_has_a_stream_for_each_point) {
    const char *source = new_folder(), *input = "0.05 1.7 0.15 0.04 0.5 %.3f 0 4 1 1 3 %d";
    const double unbroken = last_number(su2hmc(source, input_of(4, 0), "--seed 1"), "pbp");
    for (int iread = 0; iread <= 3; iread += 3) {
        double found[3];
        for (int i = 0; i < 3; ++i) {
            const char *folder = new_folder();
            if (iread > 0)
                shell(folder, formatted("cp '%s' config.b170k1500mu025%dj040c050s02t04.000003",
                                        configuration_in(source, 3), i));
            found[i] = json_number(
                su2hmc(folder, formatted(input, 0.25 + 0.001 * i, iread), "--seed 1"), "pbp");
        }
        cr_assert(fabs(found[0] - found[1]) + fabs(found[1] - found[2]) > 0.02);
        cr_assert(iread == 0 || found[0] == unbroken,
                  "a configuration alone goes on with its chain");
    }
}
