#include "runs.h"

#include <stdlib.h>

const char su2hmc_suffix[] = "b170k1500mu0250j040c050s02t04";
const char *const su2hmc_series[3] = {"bose", "fermi", "diq"};

char *output_in(const char *folder, const char *program, const char *arguments) {
    const outcome result = run_program_in(folder, 0, program, arguments);
    cr_assert(result.status == 0, "%s: %s", arguments, result.errors);
    return result.output;
}

void is_refused_in(const char *folder, const char *program, const char *arguments, int status,
                   const char *words) {
    const outcome result = run_program_in(folder, 0, program, arguments);
    cr_assert(result.status == status && strstr(result.errors, words) && !*result.output,
              "%s: status %d: %s", arguments, result.status, result.errors);
}

const char *printed_by(const char *program) {
    const outcome result = run_program(program, "");
    cr_assert(result.status == 0, "%s: %s", program, result.errors);
    return result.output;
}

double number_after(const char *text, const char *words) {
    const char *found = strstr(text, words);
    cr_assert(found, "no \"%s\" in %s", words, text);
    return found ? strtod(found + strlen(words), NULL) : NAN;
}

const char *hmc(const char *folder, const char *arguments) {
    const outcome result = run_program_in(folder, 0, "qcu-hmc", arguments);
    cr_assert(result.status == 0, "%s: %s", arguments, result.errors);
    return result.output;
}

void hmc_fails(const char *folder, const char *arguments, const char *words) {
    const outcome result = run_program_in(folder, 0, "qcu-hmc", arguments);
    cr_assert(result.status >= 1 && result.status <= 125 && strstr(result.errors, words) &&
                  !*result.output,
              "%s: %s", arguments, result.errors);
}

char *input_of(int trajectories, int iread) {
    return formatted("0.05\t1.7\t0.1500\t0.04\t0.5\t0.25\t0.0\t4\t%d\t1\t3\t%d\ndt\tbeta\n",
                     trajectories, iread);
}

void save_input(const char *folder, const char *input) {
    save_bytes(formatted("%s/midout", folder), input, strlen(input));
}

outcome try_su2hmc(const char *folder, const char *input, const char *options) {
    save_input(folder, input);
    return run_program_in(folder, 0, "qcu-su2hmc",
                          formatted("%s --json %s",
                                    strstr(options, "--lattice") ? "" : "--lattice 2x2x2x4",
                                    options));
}

const char *su2hmc(const char *folder, const char *input, const char *options) {
    const outcome result = try_su2hmc(folder, input, options);
    cr_assert(result.status == 0, "%s", result.errors);
    return result.output;
}

char *path_in(const char *folder, const char *kind) {
    return formatted("%s/%s.%s", folder, kind, su2hmc_suffix);
}

char *configuration_in(const char *folder, int trajectory) {
    return formatted("%s.%06d", path_in(folder, "config"), trajectory);
}

void assert_same_series(const char *folder, const char *unbroken) {
    const char *command = "cat bose.* fermi.* diq.* && grep -E '^(dH|Measure)' Output.*";
    cr_assert_str_eq(shell(folder, command), shell(unbroken, command));
}

const char *shell(const char *folder, const char *command) {
    const char *output = formatted("%s/output", new_folder());
    const int status = system(formatted("cd '%s' && { %s\n} >'%s'", folder, command, output));
    cr_assert(status == 0, "%s", command);
    return file_text(output);
}

double last_number(const char *lines, const char *key) {
    const char *last = strchr(lines, '{');
    while (last && strstr(last, "\n{"))
        last = strstr(last, "\n{") + 1;
    cr_assert(last, "no line in \"%s\"", lines);
    return json_number(last, key);
}
