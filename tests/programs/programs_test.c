/* The help of the programs, and the benchmark. */
#include "support/text.h"

#include <string.h>

static outcome succeeded(const char *name, const char *arguments) {
    const outcome result = run_program(name, arguments);
    cr_assert(result.status == 0, "%s %s: status %d: %s", name, arguments, result.status,
              result.errors);
    return result;
}

/* Each case checks its own result, and fails the program otherwise. Times are not looked at. */
CASE(programs, every_kind_of_benchmark_runs_on_a_small_lattice) {
    const char *const ids[] = {"hop.i16.4",
                               "hop12.f32.4",
                               "halo.hop.f32.4",
                               "clover_build.f64.4",
                               "blas.axpy_norm.f32.4",
                               "choice12.all.1300.4",
                               "su2.arrays.gorkov.f32.4",
                               "su2.half.f64.4",
                               "gauge_force.symanzik.4",
                               "clover_force.f64.4",
                               "su2.trajectory.4",
                               "import.links.openqcd.4",
                               "einsum.f32.4",
                               "hisq.hop.i16.4",
                               "hisq.force.4",
                               "mobius.schur.f32.4",
                               "read.ildg.4"};
    const char *arguments = "--json";
    double errors[COUNT(ids) + 1];
    for (int i = 0; i < COUNT(ids); ++i)
        arguments = formatted("%s --case %s", arguments, ids[i]);
    cr_assert_eq(
        json_series(succeeded("qcu-bench", arguments).output, "error", errors, COUNT(errors)),
        COUNT(ids));
    for (int i = 0; i < COUNT(ids); ++i)
        cr_assert(errors[i] < 1e-2, "%s", ids[i]);
}

CASE(programs, help_lists_the_options) {
    cr_assert(strstr(succeeded("qcu-propagator", "--help").output, "--gauge FILE"));
    cr_assert(strstr(succeeded("qcu-bench", "--help").output, "--case GLOB"));
    cr_assert(strstr(succeeded("qcu-bench", "--list").output, "hop.f32.32\n"));
    cr_assert_eq(run_program("qcu-bench", "--case nothing").status, 2);
    cr_assert_eq(run_program("qcu-propagator", "--help >/dev/full").status, 1);
}
