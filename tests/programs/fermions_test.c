/* Staggered and domain-wall quarks in qcu-propagator and qcu-hmc. */
#include "conformance/golden.h"
#include "runs.h"
#include "support/averages.h"

#include <qcu/io.h>

#define SMALL "--lattice 2x2x2x4 --beta 5.6 --seed 1 --json "

static void check_key(const char *line, const char *key, const char *answer) {
    double values[8];
    cr_assert_eq(json_numbers(line, key, values, 8), 8);
    check_quark_answer(answer, values);
}

CASE(conformance_programs, other_fermions_give_the_references_correlators) {
    world *w = open_world(4, 4, 4, 8);
    const char *folder = new_folder();
    OK(w, qcu_gauge_write(w->context, bridge_field(w), formatted("%s/a.nersc", folder), NULL));
    const char *const rows[][2] = {{"staggered --mass 0.05", "milc_plain_pion"},
                                   {"hisq --mass 0.6 --naik -0.2", "milc_hisq_epsilon_pion"},
                                   {"mobius --mass 0.1 --m5 1.6 --ls 8 --c 0", "numpy_shamir_pion"},
                                   {"mobius --mass 0.1 --m5 1.6 --ls 8", "numpy_moebius_pion"}};
    for (int i = 0; i < COUNT(rows); ++i) {
        const char *line =
            output_in(folder, "qcu-propagator",
                      formatted("--gauge a.nersc --tol 1e-12 --json --fermion %s", rows[i][0]));
        check_key(line, "pion", rows[i][1]);
        if (i == 3)
            check_key(line, "midpoint", "numpy_moebius_midpoint");
    }
}

/* The options, what a line must state, and what the sea gives qcu-propagator. */
static const char *const seas[][3] = {
    {"--fermion hisq --quark 2:0.1 --quark 1:0.6:-0.2",
     "\"fermion\": \"hisq\", \"quark\": [[2, 0.1, 0], [1, 0.6, -0.2]]",
     "\"fermion\": \"hisq\", \"mass\": 0.1, \"naik\": 0"},
    {"--fermion staggered --quark 6:0.2 --quark-links stout:1x0.1 --set quark.split=1",
     "\"quark\": [[6, 0.2, 0]]", "\"fermion\": \"staggered\", \"quark_links\": \"stout:1x0.1\""},
    {"--fermion mobius --ls 4 --b 1.25 --quark 3:0.1",
     "\"ls\": 4, \"b\": 1.25, \"c\": 0.25, \"hasenbusch\": [0.4]",
     "\"fermion\": \"mobius\", \"ls\": 4, \"c\": 0.25"}};

CASE(fermions, a_restart_has_the_bits_of_an_unbroken_run_and_the_propagator_takes_its_quarks) {
    for (int i = 0; i < COUNT(seas); ++i) {
        const char *folder = new_folder(),
                   *options = formatted(SMALL "--length 0.2 --steps 2 %s", seas[i][0]),
                   *lines =
                       hmc(folder, formatted("%s --trajectories 2 --checkpoint whole", options));
        cr_assert(json_holds(lines, seas[i][1]), "%s", lines);
        AT_MOST(fabs(last_number(lines, "dH")), 0.2);
        hmc(folder, formatted("%s --trajectories 1 --checkpoint parts", options));
        hmc_fails(folder, "--checkpoint parts --trajectories 2 --quark 2:0.3", "another --quark");
        hmc(folder, "--checkpoint parts --trajectories 2");
        cr_assert(same_files(formatted("%s/whole/field.000002.nersc", folder),
                             formatted("%s/parts/field.000002.nersc", folder)));
        const char *measure = "--gauge whole/field.000002.nersc --json";
        cr_assert(json_holds(output_in(folder, "qcu-propagator", measure), seas[i][2]));
        cr_assert(
            json_holds(output_in(folder, "qcu-propagator",
                                 formatted("%s %s", measure, i ? "--kappa 0.1" : "--mass 0.6")),
                       i ? "\"fermion\": \"wilson\"" : "\"naik\": -0.2"));
    }
}

CASE(fermions, the_tables_show_each_kinds_own_measurements) {
    const char *folder = new_folder(),
               *staggered = output_in(folder, "qcu-propagator",
                                      "--lattice 4x4x4x4 --sweeps 5 --fermion hisq --mass 0.1 "
                                      "--wall corner --mesons --condensate 4 --channels pion"),
               *walls = output_in(folder, "qcu-propagator",
                                  "--lattice 2x2x2x4 --sweeps 5 --fermion mobius --ls 4 --mass 0.1 "
                                  "--channels nucleon --save s.lime");
    cr_assert(strstr(staggered, "hisq, mass 0.1, naik 0") && strstr(staggered, "xyz") &&
                  number_after(staggered, "condensate ") > 0.05,
              "%s", staggered);
    cr_assert(strstr(walls, "ls 4, m5 1.8, b 1.5, c 0.5") && strstr(walls, "J(t) / P(t)") &&
                  strstr(walls, "nucleon"),
              "%s", walls);
}

CASE(fermions, options_without_meaning_are_refused) {
    static const char *const propagator[][2] = {
        {"--fermion hisq", "needs --mass"},
        {"--fermion hisq --kappa 0.1", "--kappa does not go"},
        {"--fermion staggered --mass 0.1 --naik 0.1", "--naik does not go"},
        {"--fermion hisq --mass 0.1 --ls 8", "--ls does not go"},
        {"--fermion hisq --mass 0.1 --channels rho", "only the pion"},
        {"--fermion mobius --mass 0.1 --csw 1", "--csw does not go"},
        {"--fermion mobius --mass 0.1 --wall full", "--wall does not go"},
        {"--naik 0.1", "with --fermion wilson"}};
    static const char *const chain[][2] = {
        {"--quark 2:0.1", "needs --fermion"},
        {"--fermion hisq", "needs --quark"},
        {"--fermion hisq --quark 2", "FLAVOURS:MASS"},
        {"--fermion hisq --quark 2:0.1:0:1", "FLAVOURS:MASS"},
        {"--fermion hisq --quark 2:0.1 --kappa 0.1", "--kappa does not go"},
        {"--fermion staggered --quark 2:0.1:0.1", "needs --fermion hisq"},
        {"--fermion mobius --quark 4:0.1", "up to 3 flavours"},
        {"--fermion mobius --quark 2:0.1 --hasenbusch 0.05", "must rise"}};
    const char *folder = new_folder();
    for (int i = 0; i < COUNT(propagator); ++i)
        is_refused_in(folder, "qcu-propagator", propagator[i][0], 2, propagator[i][1]);
    for (int i = 0; i < COUNT(chain); ++i)
        is_refused_in(folder, "qcu-hmc", formatted(SMALL "--trajectories 1 %s", chain[i][0]), 2,
                      chain[i][1]);
    is_refused_in(folder, "qcu-propagator", "--fermion mobius --mass 0.1 --ls 7", 1, "ls is 7");
    hmc_fails(folder, SMALL "--trajectories 1 --fermion hisq --quark 2:-0.1", "mass is -0.1");
}

static void compare_with_milc(const char *action, stated plaquette) {
    enum { WARM_UP = 100, COUNTED = 2000 };
    require_opt_in();
    const char *lines =
        hmc(new_folder(), formatted("--lattice 4x4x4x4 %s --trajectories %d --seed 1 --json",
                                    action, WARM_UP + COUNTED));
    double *values = case_memory(WARM_UP + COUNTED, sizeof *values);
    cr_assert_eq(json_series(lines, "plaquette", values, WARM_UP + COUNTED), WARM_UP + COUNTED);
    compare_mean(values + WARM_UP, COUNTED, plaquette);
    json_series(lines, "dH", values, WARM_UP + COUNTED);
    for (int i = 0; i < WARM_UP + COUNTED; ++i)
        values[i] = exp(-values[i]);
    compare_mean(values + WARM_UP, COUNTED, (stated){"exp(-dH)", 1, 0});
}

CASE(physics, milcs_two_plain_staggered_flavours) {
    compare_with_milc("--beta 5.6 --fermion staggered --quark 2:0.1",
                      (stated){"plaquette", 0.5678, 0.0006});
}

CASE(physics, milcs_two_plus_one_hisq_flavours) {
    compare_with_milc("--beta 5.5 --fermion hisq --quark 2:0.1 --quark 1:0.3",
                      (stated){"plaquette", 0.5351, 0.0012});
}
