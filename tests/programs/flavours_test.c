/* qcu-hmc with many terms: its input file, its monitors, and its ways to end. */
#include "runs.h"

#include <jansson.h>
#include <stdlib.h>

#define SMALL "--lattice 2x2x2x4 --beta 5.6 --seed 1 --json "
#define FIVE_FLAVOURS                                                                              \
    SMALL "--kappa 0.12 --twist 0.1 --csw 1 --single 0.11 --doublet 0.2,0.3 --quark-links "        \
          "stout:1x0.1 "                                                                           \
          "--hasenbusch 0.1 --length 0.3 --steps 1 --set single.split=1 --set pair.solver=cg "

static json_t *first_line(const char *lines) {
    json_t *line = json_loads(lines, JSON_DISABLE_EOF_CHECK, NULL);
    cr_assert(line, "%s", lines);
    return line;
}

static const char *term_names(const char *lines) {
    json_t *line = first_line(lines), *terms = json_object_get(line, "terms");
    const char *names = "";
    for (size_t i = 0; i < json_array_size(terms); ++i) {
        const json_t *term = json_array_get(terms, i);
        names = formatted("%s %s", names, json_string_value(json_object_get(term, "name")));
        cr_assert(json_is_number(json_object_get(term, "dH")) &&
                  json_is_integer(json_object_get(term, "iterations")) &&
                  json_is_number(json_object_get(term, "force")) &&
                  json_number_value(json_object_get(term, "seconds")) > 0);
    }
    json_decref(line);
    return names + 1;
}

CASE(flavours, a_restart_has_the_bits_of_an_unbroken_run_and_monitors_change_none) {
    const char *folder = new_folder(),
               *lines = hmc(folder, FIVE_FLAVOURS "--trajectories 3 --checkpoint whole");
    cr_assert_str_eq(term_names(lines),
                     "ratio1 pair single1 single1.low doublet1 doublet1.low gauge");
    hmc(folder, FIVE_FLAVOURS "--trajectories 1 --checkpoint parts");
    const char *rest = hmc(folder, "--checkpoint parts --trajectories 3 --json");
    cr_assert(last_number(rest, "dH") == last_number(lines, "dH") &&
              last_number(rest, "iterations") == last_number(lines, "iterations"));
    cr_assert(json_holds(rest, "\"twist\": 0.1, \"single\": [0.11], \"doublet\": [[0.2, 0.3]], "
                               "\"quark_links\": \"stout:1x0.1\", "
                               "\"set\": {\"pair.solver\": \"cg\", \"single1.split\": 1.0}"),
              "%s", rest);
    static const char *const changes[][2] = {{"--single 0.1", "--single"},
                                             {"--single 0.11 --single 0.11", "--single"},
                                             {"--doublet none", "--doublet"},
                                             {"--quark-links none", "--quark-links"},
                                             {"--twist 0", "--twist"}};
    for (int i = 0; i < COUNT(changes); ++i)
        hmc_fails(folder, formatted("--checkpoint parts --trajectories 4 %s", changes[i][0]),
                  formatted("another %s", changes[i][1]));

    const char *watched =
        hmc(folder, FIVE_FLAVOURS "--trajectories 3 --reversibility-every 2 --flow-every 3 "
                                  "--flow-time 0.1 --reweight-every 1");
    cr_assert(last_number(watched, "dH") == last_number(lines, "dH"));
    cr_assert(json_number(watched, "links") < 1e-8 && json_number(watched, "log_factor") < 0);
    const char *flow =
        output_in(folder, "qcu-gauge", "flow whole/field.000003.nersc --until 0.1 --json");
    double energies[64];
    AT_MOST(fabs(energies[json_numbers(flow, "energy", energies, 64) - 1] -
                 json_number(watched, "energy")),
            1e-10);

    cr_assert(
        json_holds(output_in(folder, "qcu-propagator", "--gauge whole/field.000003.nersc --json"),
                   "\"kappa\": 0.12, \"twist\": 0.1, \"quark_links\": \"stout:1x0.1\""));
}

CASE(flavours, without_a_pair_there_are_single_flavours_or_none) {
    const char *folder = new_folder(),
               *lines = hmc(folder, SMALL "--trajectories 1 --checkpoint run");
    cr_assert_str_eq(term_names(lines), "gauge");
    cr_assert(json_holds(hmc(folder, "--checkpoint run --trajectories 2 --json"),
                         "\"kappa\": null, \"trajectory\": 2"));
    is_refused_in(folder, "qcu-eigen", "--gauge run/field.000002.nersc", 2, "states no quark");
    hmc(folder, "--gauge run/field.000002.nersc --single 0.11 --single 0.1 --inner-steps 0 --steps "
                "1 --trajectories 1 --checkpoint two");
    cr_assert_str_eq(term_names(hmc(folder, "--checkpoint two --trajectories 2 --json")),
                     "single1 single2 gauge");
    cr_assert(
        json_number(output_in(folder, "qcu-propagator", "--gauge two/field.000002.nersc --json"),
                    "kappa") == 0.11);
    hmc_fails(folder, SMALL "--trajectories 1 --csw 1", "need quarks");
    hmc_fails(folder, SMALL "--trajectories 1 --doublet 0.1,0.2", "need --kappa");
    hmc_fails(folder, SMALL "--trajectories 1 --kappa 0.1 --quark-links hyp:0.7,0.6,0.3",
              "have a force");
    hmc_fails(folder, SMALL "--trajectories 1 --kappa 0.1 --set single2.scale=outer",
              "no such term");
    hmc_fails(folder, SMALL "--trajectories 1 --kappa 0.1 --reweight-every 1", "needs --twist");
}

/* On unit links with periodic quarks the gap is the mass, here 0.05. */
CASE(flavours, a_light_pair_is_split_unless_the_steps_are_given) {
    const char *folder = new_folder(),
               *options = SMALL
               "--start cold --bc 1,1,1,1 --kappa 0.12345679 --length 0.05 --trajectories 1";
    double kappas[4];
    const char *lines = hmc(folder, options);
    cr_assert(json_numbers(lines, "hasenbusch", kappas, 4) == 2 &&
                  fabs(0.5 / kappas[0] - 4.2) < 1e-6,
              "%s", lines);
    cr_assert_str_eq(term_names(lines), "ratio1 ratio2 pair gauge");
    cr_assert_str_eq(term_names(hmc(folder, formatted("%s --steps 1", options))), "pair gauge");
}

/* Just after a cold start the links are independent, and a rectangle has six to a plaquette's four.
 */
CASE(flavours, the_rectangle_falls_half_as_fast_again) {
    const char *line = hmc(
        new_folder(),
        "--lattice 4x4x4x4 --beta 1 --start cold --length 0.01 --trajectories 1 --seed 1 --json");
    AT_MOST(fabs((1 - json_number(line, "rectangle")) / (1 - json_number(line, "plaquette")) - 1.5),
            0.02);
}

static const char *saved_input(const char *folder, const char *text) {
    save_bytes(formatted("%s/run.ini", folder), text, strlen(text));
    return folder;
}

CASE(flavours, an_input_file_reads_as_its_options_however_it_is_typed) {
    const char *folder = new_folder();
    const double expected = json_number(hmc(folder, FIVE_FLAVOURS "--trajectories 1"), "dH");
    const char *typed = formatted("\xEF\xBB\xBF# %0300d\r\n\r\n[Action]\r\n  Lattice = 2x2x2x4 ; "
                                  "small\r\n  BETA: 5.6  # a comment\r\n\tkappa=0.12\rtwist = 0.1\n"
                                  "csw = 1\nsingle = 0.11\ndoublet = 0.2, 0.3\nQuark_Links = "
                                  "\"stout:1x0.1\"\n[ algorithm ]\n--seed = 1\njson = Yes\n"
                                  "ignore-checksum = no\nhasenbusch = 0.1\nlength = 0.3\nsteps = "
                                  "7\ntrajectories = 1\n[Single 1]\nsplit = 1\n[pair]\nsolver = CG",
                                  0);
    const char *lines = hmc(saved_input(folder, typed), "--input run.ini --steps 1");
    cr_assert(json_number(lines, "dH") == expected && strstr(lines, "\"pair.solver\": \"cg\""));
    const char *const faults[][2] = {
        {"beta = 5.6\n\nbeat = 1\n", "run.ini, line 3: beat is an unknown key"},
        {"colors = 2\r\n[action]\r\nColours = 2\r\n",
         "line 3: colours is given twice, first on line 1"},
        {"[single]\nsplit = 1\n[single1]\nsplit = 2\n", "line 4: split is given twice"},
        {"[pair]\nsplit = 1\n", "line 2: split is unknown; pair takes"},
        {"[quarks]\nkappa = 0.1\n", "line 2: kappa is in the unknown section [quarks]"},
        {"\nbeta 5.6\n", "line 2: it is neither"},
        {"beta = 5,6\n", "line 1: beta needs a finite number"},
        {"input = run.ini\n", "line 1: input is an unknown key"},
        {"wall-time = 12:00\n", "line 1: wall-time needs a time"},
        {formatted("beta = 5.6\ncheckpoint = %0300d\n", 0), "line 2: it is longer than"}};
    for (int i = 0; i < COUNT(faults); ++i)
        hmc_fails(saved_input(folder, faults[i][0]), "--input run.ini", faults[i][1]);
    save_bytes(formatted("%s/run.ini", folder),
               "\xFF\xFE"
               "b\0e\0",
               6);
    hmc_fails(folder, "--input run.ini", "UTF-16");
    hmc_fails(folder, "--input missing.ini", "cannot read missing.ini");
}

static void ends_whole(const char *folder, outcome run, int status, const char *cause) {
    cr_assert(run.status == status && strstr(run.errors, cause), "%d: %s", run.status, run.errors);
    const int last = (int)number_after(run.errors, "ends at trajectory");
    cr_assert(
        json_number(hmc(folder, formatted("--checkpoint run --json --trajectories %d", last + 1)),
                    "trajectory") == last + 1);
}

CASE(flavours, a_run_ends_with_its_cause_and_a_whole_checkpoint) {
    const char *endless = SMALL "--trajectories 100000000 --checkpoint run --keep 100000000",
               *folder = new_folder();
    ends_whole(folder,
               run_program_in(folder, 0, "qcu-hmc", formatted("%s --wall-time 0.5s", endless)), 0,
               "--wall-time");
    folder = new_folder();
    ends_whole(folder,
               run_program_in(folder, 0, "qcu-hmc",
                              formatted("%s --start cold --steps 1 --length 2", endless)),
               1, "20 trajectories in a row");
    folder = new_folder();
    const char *status = shell(folder, formatted("'%s/qcu-hmc' %s > lines 2> errors & until [ -s "
                                                 "lines ] || ! kill -0 $!; do sleep 0.05; done; "
                                                 "kill $!; wait $!; echo $?",
                                                 programs_folder(), endless));
    ends_whole(
        folder,
        (outcome){(int)strtol(status, NULL, 10), NULL, file_text(formatted("%s/errors", folder))},
        143, "SIGTERM");
}
