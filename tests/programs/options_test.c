/* What all programs share, as a user meets it. */
#include "programs/common/json_line.h"
#include "runs.h"

#include <criterion/redirect.h>

CASE(options, a_repeated_option_is_an_error_in_every_program) {
    const char *const rows[][3] = {
        {"qcu-propagator", "--lattice 2x2x2x2 --kappa 0.1 --kappa 0.11", "--kappa is given twice"},
        {"qcu-hmc", "--lattice 2x2x2x2 --beta 5 --kappa 0.1 --trajectories 1 --kap=0.11",
         "--kappa is given twice"},
        {"qcu-su2hmc", "--lattice 2x2x2x2 --grid 1x1x1x1 --grid 1x1x1x1", "--grid is given twice"},
        {"qcu-gauge", "info none --colours 2 --colors 3", "--colors is given twice"},
        {"qcu-bench", "--case a --halo auto --halo host", "--halo is given twice"}};
    for (int i = 0; i < COUNT(rows); ++i) {
        const outcome result = run_program(rows[i][0], rows[i][1]);
        cr_assert(result.status == 2 && strstr(result.errors, rows[i][2]), "%s: %s", rows[i][0],
                  result.errors);
    }
}

static outcome generate(const char *extents) {
    return run_program_in(
        new_folder(), 0, "qcu-gauge",
        formatted("generate a --beta 6 --sweeps 0 --json --lattice '%s'", extents));
}

CASE(options, lattices_read_as_they_are_typed) {
    const char *const rows[][2] = {
        {"2.4.2.6", "[2, 4, 2, 6]"},       {"2^3x4", "[2, 2, 2, 4]"},
        {"2^4", "[2, 2, 2, 2]"},           {"2^3.4", "[2, 2, 2, 4]"},
        {"2^2 X 4^2", "[2, 2, 4, 4]"},     {"2 4  2 6 ", "[2, 4, 2, 6]"},
        {"2^3*4", "[2, 2, 2, 4]"},         {"2, 4, 2, 6", "[2, 4, 2, 6]"},
        {"2^3 \xC3\x97 4", "[2, 2, 2, 4]"}};
    for (int i = 0; i < COUNT(rows); ++i) {
        const outcome result = generate(rows[i][0]);
        cr_assert(json_holds(result.output, formatted("\"lattice\": %s", rows[i][1])), "%s: %s",
                  rows[i][0], result.errors);
    }
    const char *const refused[][2] = {{"4x2^3", "has t last: write 2^3x4"},
                                      {"2,2.4,2", "needs four"},
                                      {"2^3", "needs four"},
                                      {"2^4x2", "needs four"},
                                      {"2x2x2x2x", "needs four"},
                                      {"2^x2x2x2", "needs four"},
                                      {"2+2+2+2", "needs four"}};
    for (int i = 0; i < COUNT(refused); ++i) {
        const outcome result = generate(refused[i][0]);
        cr_assert(result.status == 2 && strstr(result.errors, refused[i][1]), "%s: %s",
                  refused[i][0], result.errors);
    }
}

CASE(options, json_holds_all_64_bits_of_a_seed) {
    const char *const seeds[] = {"9007199254740993", "9223372036854775808", "18446744073709551615"};
    for (int i = 0; i < COUNT(seeds); ++i) {
        const outcome result = run_program_in(
            new_folder(), 0, "qcu-gauge",
            formatted("generate a --lattice 2^4 --beta 6 --sweeps 0 --json --seed %s", seeds[i]));
        cr_assert(json_number(result.output, "seed") > 9e15 &&
                      strstr(result.output, formatted("\"seed\": %s}", seeds[i])),
                  "%s", result.output);
    }
}

Test(options, json_keeps_every_bit_and_has_null_for_what_is_not_finite,
     .init = cr_redirect_stdout) {
    json_t *results = json_line(), *settings = json_line();
    json_put(results, "a", json_of_reals((double[]){0.1, NAN, -INFINITY, 3, 1e20}, 5));
    json_put(settings, "b", json_of_real(0.1));
    json_put(settings, "c", json_of_real(0.1 + 0.2));
    json_put(settings, "d", json_of_text("a\xE2\x82"));
    json_print_line(results, settings);
    fflush(stdout);
    cr_assert_stdout_eq_str("{\"a\": [0.10000000000000001, null, null, 3, 1e20], \"b\": 0.1, "
                            "\"c\": 0.30000000000000004, \"d\": \"a\xEF\xBF\xBD\xEF\xBF\xBD\"}\n");
}

CASE(options, output_that_cannot_be_written_is_a_failure) {
    const outcome result = run_program("qcu-gauge", "--help >&-");
    cr_assert(result.status == 1 && strstr(result.errors, "cannot write the output"), "%s",
              result.errors);
}

/* Open MPI would give them all one session folder, which each removes as it ends. */
CASE(options, programs_side_by_side_all_start_and_share_no_folder) {
    const char *folder = new_folder();
    cr_assert_str_eq(
        shell(folder,
              formatted("export TMPDIR=\"$PWD\"; for i in 1 2 3 4 5 6; do for j in 1 2 3 4; do "
                        "'%s/qcu-gauge' --help | grep -c ^Usage; done & done | grep -c 1",
                        programs_folder())),
        "24\n");
    cr_assert_str_eq(
        shell(folder,
              formatted("TMPDIR=\"$PWD\" '%s/qcu-hmc' --lattice 2x2x2x2 --beta 5 --kappa 0.1 "
                        "--trajectories 1000 --json 2>/dev/null | { read -r line; ls; }",
                        programs_folder())),
        "");
}
