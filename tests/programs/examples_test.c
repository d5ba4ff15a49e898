/* The short examples, and what they print. */
#include "runs.h"

#include <stdlib.h>

CASE(examples, minimal_solves) {
    AT_MOST(number_after(printed_by("qcu-minimal"), "true residual "), 1e-10);
}

CASE(examples, the_own_blas_operator_halves_the_gap) {
    cr_assert(strstr(printed_by("qcu-own-operator"), "step 3: |x - y|^2 = 48\n"));
}

CASE(examples, pion_reads_a_file_and_gives_the_correlator_of_qcu_propagator) {
    const char *folder = new_folder();
    double expected[6];
    run_program_in(folder, 0, "qcu-gauge", "generate a.lime --lattice 2^3x6 --beta 5.7 --seed 1");
    cr_assert_eq(json_numbers(run_program_in(folder, 0, "qcu-propagator",
                                             "--gauge a.lime --kappa 0.16 --json")
                                  .output,
                              "pion", expected, 6),
                 6);
    const char *text = run_program_in(folder, 0, "qcu-pion", "a.lime").output;
    for (int t = 0; t < 6; ++t)
        AT_MOST(fabs(number_after(text, formatted("%2d ", t)) / expected[t] - 1), 1e-6);
    const outcome missing = run_program_in(folder, 0, "qcu-pion", "b.lime");
    cr_assert(missing.status == 1 && strstr(missing.errors, "b.lime"), "%s", missing.errors);
}

CASE(examples, multigrid_finds_the_same_solution_in_fewer_iterations) {
    const char *text = printed_by("qcu-multigrid");
    cr_assert(3 * number_after(text, "mg: ") < number_after(text, "bicgstab: "), "%s", text);
    AT_MOST(fabs(number_after(strstr(text, "mg: "), "= ") - number_after(text, "= ")), 1e-8);
}

/* A long run has the plaquette 0.566, from which single fields scatter by 0.01. */
CASE(examples, trajectories_conserve_the_energy) {
    const char *text = printed_by("qcu-trajectory");
    for (int n = 1; n <= 3; ++n)
        AT_MOST(fabs(number_after(text, formatted("%d: dH = ", n))), 0.5);
    AT_MOST(fabs(number_after(text, "accepted, plaquette ") - 0.566), 0.05);
}

/* On a free field |x|^2 is the mean over momenta of (m^2 + sum 4 sin^2(p / 2))^-2. */
CASE(examples, the_own_linear_operator_gives_the_free_propagator) {
    double expected = 0;
    for (int p = 0; p < 512; ++p) {
        double eigenvalue = 0.25;
        for (int rest = p, k = 0; k < 3; ++k, rest /= 8)
            eigenvalue += 4 * pow(sin(QCU_PI * (rest % 8) / 8), 2);
        expected += pow(eigenvalue, -2) / 512;
    }
    const char *text = printed_by("qcu-own-solve");
    cr_assert(strstr(text, "cg in f32"), "%s", text);
    AT_MOST(fabs(number_after(text, "= ") - expected), 1e-9);
}

CASE(examples, the_own_term_is_integrated_to_second_order) {
    const char *text = printed_by("qcu-own-term");
    const double coarse = number_after(text, "80 steps: dH = "),
                 fine = number_after(text, "160 steps: dH = ");
    AT_MOST(fabs(coarse / fine - 4), 0.1);
}

#ifdef QCU_MPI
CASE(examples, ranks_do_not_change_the_solution) {
    if (!getenv("QCU_TEST_LAUNCHER"))
        skip_case("QCU_TEST_LAUNCHER does not name three ranks");
    const char *launched = printed_by("qcu-ranks"),
               *alone = shell(".", formatted("OMPI_MCA_ess_singleton_isolated=1 '%s/qcu-ranks'",
                                             programs_folder()));
    cr_assert(strstr(launched, "grid 1x1x1x3"), "%s", launched);
    AT_MOST(fabs(number_after(launched, "= ") - number_after(alone, "= ")), 1e-8);
}
#endif
