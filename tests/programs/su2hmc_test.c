#include "support/text.h"
#include "support/world.h"

#include <stdlib.h>
#include <string.h>

static const char suffix[] = "b170k1500mu0250j040c050s02t04", *const series[] = {"bose", "fermi",
                                                                                 "diq"};

static char *input_of(int trajectories, int iread) {
    return formatted("0.05\t1.7\t0.1500\t0.04\t0.5\t0.25\t0.0\t4\t%d\t1\t3\t%d\ndt\tbeta\n",
                     trajectories, iread);
}

static outcome su2hmc(const char *folder, const char *input, double seconds, const char *options) {
    save_bytes(formatted("%s/midout", folder), input, strlen(input));
    return run_program_in(folder, seconds, "qcu-su2hmc",
                          formatted("%s --json %s",
                                    strstr(options, "--lattice") ? "" : "--lattice 2x2x2x4",
                                    options));
}

static const char *succeeds(const char *folder, const char *input, const char *options) {
    const outcome result = su2hmc(folder, input, 0, options);
    cr_assert(result.status == 0, "%s", result.errors);
    return result.output;
}

static char *path_in(const char *folder, const char *kind) {
    return formatted("%s/%s.%s", folder, kind, suffix);
}
static char *configuration_in(const char *folder, int trajectory) {
    return formatted("%s.%06d", path_in(folder, "config"), trajectory);
}

/* qcu-hmc with twice the length and half the clover coefficient runs the same chain. */
CASE(su2hmc, keeps_su2hmcs_units_signs_and_files) {
    const char *folder = new_folder(), *lines = succeeds(folder, input_of(3, 0), "midout");
    const outcome usual = run_program(
        "qcu-hmc", "--lattice 2x2x2x4 --start hot --beta 1.7 --kappa 0.15 --diquark 0.04 --csw "
                   "0.25 --mu 0.25 --length 0.4 --steps 4 --gauge-steps 0 --trajectories 1 --json");
    AT_MOST(fabs(json_number(lines, "dH") + json_number(usual.output, "dH")), 1e-5);
    AT_MOST(fabs(json_number(lines, "plaquette") - json_number(usual.output, "plaquette")), 1e-7);
    const char *const expected[] = {
        formatted("avplaqs\tavplaqt\tpoly\n%e\t%e\t%e\n", json_number(lines, "avplaqs"),
                  json_number(lines, "avplaqt"), json_number(lines, "poly")),
        formatted("pbp\tendenf\tdenf\n%e\t%e\t%e\n", json_number(lines, "pbp"),
                  json_number(lines, "endenf"), json_number(lines, "denf")),
        formatted("Re(qq)\n%e\n", json_number(lines, "qq"))};
    for (int i = 0; i < COUNT(series); ++i)
        cr_assert(
            strncmp(file_text(path_in(folder, series[i])), expected[i], strlen(expected[i])) == 0,
            "%s", series[i]);
    const char *output = file_text(path_in(folder, "Output"));
    cr_assert(strstr(output, formatted("Seed = 1\ndH = %e dS = ", json_number(lines, "dH"))) &&
              strstr(output, "Trajectory length = 2.000000e-01") &&
              strstr(output, "Averages for the last 3"));
    AT_MOST(fabs(strtod(strstr(output, "Velocity = ") + 11, NULL) - 1), 0.3);
    size_t size = 0;
    cr_assert(file_bytes(configuration_in(folder, 3), &size) && size == 128 * 32 + 12 &&
              !file_bytes(configuration_in(folder, 2), &size));
}

CASE(su2hmc, a_killed_run_goes_on_with_the_bits_of_an_unbroken_one) {
    enum { LAST = 120 };
    const char *whole = new_folder(), *broken = new_folder();
    double seconds = now();
    succeeds(whole, input_of(LAST, 0), "--seed 7");
    seconds = now() - seconds;
    int kills = 0;
    for (int saved = 0;
         saved < LAST && su2hmc(broken, input_of(LAST - saved, saved),
                                seconds * (0.05 + 0.037 * kills), saved ? "" : "--seed 7")
                                 .status != 0;
         ++kills)
        while (file_bytes(configuration_in(broken, saved + 3), &(size_t){0}))
            saved += 3;
    cr_assert(kills > 0 &&
              same_files(configuration_in(whole, LAST), configuration_in(broken, LAST)));
    for (int i = 0; i < COUNT(series); ++i)
        cr_assert(same_files(path_in(whole, series[i]), path_in(broken, series[i])), "%s",
                  series[i]);
}

CASE(su2hmc, nothing_finished_is_lost_to_a_second_run) {
    const char *folder = new_folder();
    succeeds(folder, input_of(7, 0), "");
    const char *first = file_text(path_in(folder, "diq")), *copy = formatted("%s/copy", folder);
    size_t size = 0;
    const unsigned char *bytes = file_bytes(configuration_in(folder, 6), &size);
    save_bytes(copy, bytes, size);
    succeeds(folder, input_of(4, 3), "");
    cr_assert_str_eq(file_text(path_in(folder, "diq")), first);
    cr_assert(strstr(first, file_text(path_in(folder, "superseded.diq"))));
    const outcome other = su2hmc(folder, input_of(4, 3), 0, "--seed 2");
    cr_assert(other.status == 1 && strstr(other.errors, "different field") &&
                  same_files(copy, configuration_in(folder, 6)),
              "%s", other.errors);
}

CASE(su2hmc, the_input_reads_as_editors_leave_it) {
    const double clean = json_number(succeeds(new_folder(), input_of(1, 0), ""), "dH");
    const char *const rows[] = {"\xEF\xBB\xBF"
                                "0.05 1.7 0.15 0.04 0.5 0.25 0 4 1 1 3 0\r\ndt beta\r\n",
                                "\r\n\r\n  5e-2\t\t1.70\r.15\n+0.04\n\n0.5\xC2\xA0"
                                "0.25 2 4 1 5 3 0"};
    for (int i = 0; i < COUNT(rows); ++i)
        cr_assert(json_number(succeeds(new_folder(), rows[i], ""), "dH") == clean);
}

CASE(su2hmc, failures_name_their_cause_and_write_nothing) {
    const char *const rows[][3] = {
        {"", "", "number 1 (dt) is missing"},
        {"0.05 1.7 0.15 0.04 0.5 0.25 0 4 1 1", "", "number 11 (icheck) is missing"},
        {"0.05 1.7 0.15 0.04 0.5 0.25 0 4 1 1 3\ndt beta", "", "number 12 (iread) is missing"},
        {"0.05 1,7 0.15", "", "(beta) is missing or malformed: \"1,7\""},
        {"0.05 1.7 nan", "", "(akappa)"},
        {"0.05 1.7 0.15 0.04 0.5 0.25 0 4.5", "", "no whole number"},
        {"0.05 1.7 0.15 0.04 0.5 0.25 0 4 1 -1 3 0", "", "(istart) is -1"},
        {"\xFF\xFE"
         "0",
         "", "UTF-16"},
        {"0.05 1.7 0.15 0.04 0.5 0.25 0 4 1 1 3 0\ndt beta akappa jqq thetaq", "", "phase of j"},
        {input_of(1, 5), "", "s02t04.000005: No such file"},
        {input_of(1, 0), "other", "cannot read other"},
        {input_of(1, 0), "--lattice 2x4x2x4", "equal spatial"}};
    const char *folder = new_folder();
    for (int i = 0; i < COUNT(rows); ++i) {
        const outcome result = su2hmc(folder, rows[i][0], 0, rows[i][1]);
        cr_assert(result.status >= 1 && result.status <= 2 && strstr(result.errors, rows[i][2]) &&
                      !file_bytes(path_in(folder, "bose"), &(size_t){0}),
                  "%s: %s", rows[i][2], result.errors);
    }
    const outcome result = su2hmc(folder, input_of(1, 0), 0, "--max-iter 3");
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
    const char *lines =
        succeeds(folder, "0.0625 1.7 0.1780 0.04 0.0 0.25 0.0 12 1 1 1 40", "--lattice 4x4x4x8");
    const char *before = file_text(reference_path(formatted("su2/golden/%s", names[1]))),
               *after = file_text(formatted("%s/bose.%s", folder, own));
    cr_assert(json_number(lines, "trajectory") == 41 &&
              strncmp(before, after, strlen(before)) == 0 &&
              file_bytes(formatted("%s/config.%s.000041", folder, own), &(size_t){0}));
    AT_MOST(fabs(strtod(after + strlen(before), NULL) - 0.4825), 0.02);
    AT_MOST(fabs(json_number(lines, "dH")), 1);
}
