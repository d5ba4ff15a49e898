/* The help of the programs, the small examples and the benchmark. */
#include "support/text.h"

#include <string.h>

static outcome succeeded(const char *name, const char *arguments) {
    const outcome result = run_program(name, arguments);
    cr_assert(result.status == 0, "%s %s: status %d: %s", name, arguments, result.status,
              result.errors);
    return result;
}

CASE(programs, help_and_examples_run) {
    cr_assert(strstr(succeeded("qcu-propagator", "--help").output, "--gauge FILE"));
    cr_assert(strstr(succeeded("qcu-bench", "--help").output, "--case GLOB"));
    cr_assert(strstr(succeeded("qcu-bench", "--list").output, "hop.f32.32\n"));
    cr_assert(strstr(succeeded("qcu-minimal", "").output, "true residual"));
    cr_assert(strstr(succeeded("qcu-own-operator", "").output, "step 3: |x - y|^2 = 48\n"));
    cr_assert_eq(run_program("qcu-bench", "--case nothing").status, 2);
    cr_assert_eq(run_program("qcu-propagator", "--help >/dev/full").status, 1);
}
