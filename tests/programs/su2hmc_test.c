#include "runs.h"

#include <stdlib.h>

/* qcu-hmc with twice the length and half the clover coefficient runs the same chain. */
CASE(su2hmc, keeps_su2hmcs_units_signs_and_files) {
    const char *folder = new_folder(), *lines = su2hmc(folder, input_of(3, 0), "--seed 1 midout");
    const outcome usual = run_program(
        "qcu-hmc",
        "--lattice 2x2x2x4 --start hot --beta 1.7 --kappa 0.15 --diquark 0.04 --csw "
        "0.25 --mu 0.25 --length 0.4 --steps 4 --gauge-steps 0 --trajectories 1 --seed 1 --json");
    AT_MOST(fabs(json_number(lines, "dH") + json_number(usual.output, "dH")), 1e-5);
    AT_MOST(fabs(json_number(lines, "plaquette") - json_number(usual.output, "plaquette")), 1e-7);
    const char *const expected[] = {
        formatted("avplaqs\tavplaqt\tpoly\n%e\t%e\t%e\n", json_number(lines, "avplaqs"),
                  json_number(lines, "avplaqt"), json_number(lines, "poly")),
        formatted("pbp\tendenf\tdenf\n%e\t%e\t%e\n", json_number(lines, "pbp"),
                  json_number(lines, "endenf"), json_number(lines, "denf")),
        formatted("Re(qq)\n%e\n", json_number(lines, "qq"))};
    for (int i = 0; i < COUNT(su2hmc_series); ++i)
        cr_assert(strncmp(file_text(path_in(folder, su2hmc_series[i])), expected[i],
                          strlen(expected[i])) == 0,
                  "%s", su2hmc_series[i]);
    const char *output = file_text(path_in(folder, "Output"));
    cr_assert(strstr(output, formatted("Seed = 1\ndH = %e dS = ", json_number(lines, "dH"))) &&
              strstr(output, "Trajectory length = 2.000000e-01") &&
              strstr(output, "Averages for the last 3"));
    AT_MOST(fabs(strtod(strstr(output, "Velocity = ") + 11, NULL) - 1), 0.3);
    size_t size = 0;
    cr_assert(file_bytes(configuration_in(folder, 3), &size) && size == 128 * 32 + 12 &&
              !file_bytes(configuration_in(folder, 2), &size));
}

CASE(su2hmc, nothing_finished_is_lost_to_a_second_run) {
    const char *folder = new_folder();
    su2hmc(folder, input_of(7, 0), "");
    const char *first = file_text(path_in(folder, "diq")), *copy = formatted("%s/copy", folder);
    size_t size = 0;
    const unsigned char *bytes = file_bytes(configuration_in(folder, 6), &size);
    save_bytes(copy, bytes, size);
    su2hmc(folder, input_of(4, 3), "");
    cr_assert_str_eq(file_text(path_in(folder, "diq")), first);
    cr_assert(strstr(first, file_text(path_in(folder, "superseded.diq"))));
    const outcome other = try_su2hmc(folder, input_of(4, 3), "--seed 2");
    cr_assert(other.status == 1 && strstr(other.errors, "different field") &&
                  same_files(copy, configuration_in(folder, 6)),
              "%s", other.errors);
}

CASE(su2hmc, the_input_reads_as_editors_leave_it) {
    const double clean = json_number(su2hmc(new_folder(), input_of(1, 0), "--seed 1"), "dH");
    const char *const rows[] = {"\xEF\xBB\xBF"
                                "0.05 1.7 0.15 0.04 0.5 0.25 0 4 1 1 3 0\r\ndt beta\r\n",
                                "\r\n\r\n  5e-2\t\t1.70\r.15\n+0.04\n\n0.5\xC2\xA0"
                                "0.25 2 4 1 5 3 0"};
    for (int i = 0; i < COUNT(rows); ++i)
        cr_assert(json_number(su2hmc(new_folder(), rows[i], "--seed 1"), "dH") == clean);
}

CASE(su2hmc, a_negative_istart_goes_on_from_iread) {
    const char *folder = new_folder();
    const double unbroken = last_number(su2hmc(folder, input_of(4, 0), ""), "dH");
    const char *line = su2hmc(folder, "0.05 1.7 0.15 0.04 0.5 0.25 0 4 1 -1 3 3", "");
    cr_assert(
        json_number(line, "dH") == unbroken &&
            json_holds(
                line,
                "\"beta\": 1.7, \"akappa\": 0.15, \"jqq\": 0.04, \"c_sw\": 0.5, \"fmu\": 0.25") &&
            json_holds(line, formatted("\"file\": \"config.%s.000003\"", su2hmc_suffix)),
        "%s", line);
}

CASE(su2hmc, failures_name_their_cause_and_write_nothing) {
    const char *const rows[][3] = {
        {"", "", "number 1 (dt) is missing"},
        {"0.05 1.7 0.15 0.04 0.5 0.25 0 4 1 1", "", "number 11 (icheck) is missing"},
        {"0.05 1.7 0.15 0.04 0.5 0.25 0 4 1 1 3\ndt beta", "", "number 12 (iread) is missing"},
        {"0.05 1,7 0.15", "", "(beta) is missing or malformed: \"1,7\""},
        {"0.05,1.7,0.15", "", "only blanks between them"},
        {"0.05 1.7 nan", "", "(akappa)"},
        {"0.05 1.7 0.15 0.04 0.5 0.25 0 4.5", "", "no whole number"},
        {"0.05 1.7 0.15 0.04 0.5 0.25 0 4 1 -1 3 0", "",
         "(istart) is -1, which asks for a saved field"},
        {"\xFF\xFE"
         "0",
         "", "UTF-16"},
        {"0.05 1.7 0.15 0.04 0.5 0.25 0 4 1 1 3 0\ndt beta akappa jqq thetaq", "", "phase of j"},
        {input_of(1, 5), "", "s02t04.000005: No such file"},
        {input_of(1, 0), "other", "cannot read other"},
        {input_of(1, 0), "--lattice 2x4x2x4", "equal spatial"}};
    const char *folder = new_folder();
    for (int i = 0; i < COUNT(rows); ++i) {
        const outcome result = try_su2hmc(folder, rows[i][0], rows[i][1]);
        cr_assert(result.status >= 1 && result.status <= 2 && strstr(result.errors, rows[i][2]) &&
                      !file_bytes(path_in(folder, "bose"), &(size_t){0}),
                  "%s: %s", rows[i][2], result.errors);
    }
    const outcome result = try_su2hmc(folder, input_of(1, 0), "--max-iter 3");
    cr_assert(result.status == 1 && strstr(result.errors, "trajectory 1") && !*result.output, "%s",
              result.errors);
}

CASE(conformance_programs, su2hmc_goes_on_from_su2hmcs_own_run) {
    const char *folder = new_folder(), *own = "b170k1780mu0250j040s04t08";
    const char *const names[] = {formatted("config.%s.000040", own), formatted("run/bose.%s", own)};
    for (int i = 0; i < COUNT(names); ++i) {
        size_t size = 0;
        const unsigned char *bytes =
            file_bytes(reference_path(formatted("su2/golden/%s", names[i])), &size);
        save_bytes(formatted("%s/%s", folder, names[i] + (i ? 4 : 0)), bytes, size);
    }
    const char *lines = su2hmc(folder, "0.0625 1.7 0.1780 0.04 0.0 0.25 0.0 12 10 -1 1 40",
                               "--lattice 4x4x4x8 --seed 1");
    const char *before = file_text(reference_path(formatted("su2/golden/%s", names[1]))),
               *after = file_text(formatted("%s/bose.%s", folder, own));
    cr_assert(json_number(lines, "trajectory") == 41 &&
              strncmp(before, after, strlen(before)) == 0 &&
              file_bytes(formatted("%s/config.%s.000041", folder, own), &(size_t){0}));
    double spatial[10], mean = 0;
    cr_assert_eq(json_series(lines, "avplaqs", spatial, 10), 10);
    for (int i = 0; i < 10; ++i)
        mean += spatial[i] / 10;
    AT_MOST(fabs(strtod(after + strlen(before), NULL) - spatial[0]), 1e-6);
    AT_MOST(fabs(mean - 0.4825), 0.02);
    AT_MOST(fabs(json_number(lines, "dH")), 1);
}
