/* The programs, as a user runs them. */
#include "io/writers.h"
#include "support/text.h"

#include <string.h>

static outcome succeeded(const char *name, const char *arguments) {
    const outcome result = run_program(name, arguments);
    cr_assert(result.status == 0, "%s %s: status %d: %s", name, arguments, result.status,
              result.errors);
    return result;
}

/* P(t) from solves that the plain operator has checked. */
static double *checked_pion(world *w, qcu_gauge *gauge, qcu_dirac_params params,
                            const int source[4]) {
    const reference plain = reference_dirac(&w->lattice, links_of(w, gauge), params, NULL);
    qcu_dirac *dirac = new_dirac(w, gauge, params);
    qcu_spinor *x = new_spinor(w, QCU_F64, QCU_ALL_SITES),
               *b = new_spinor(w, QCU_F64, QCU_ALL_SITES);
    double *pion = case_memory((size_t)w->lattice.extent[3], sizeof *pion);
    for (int column = 0; column < 12; ++column) {
        OK(w, qcu_source_point(w->context, b, source, column / 3, column % 3));
        OK(w, qcu_solve(w->context, dirac, x, b, &(qcu_solve_params){.tolerance = 1e-13}, NULL));
        const site_vector *solution = values_of(w, x);
        AT_MOST(vector_distance(
                    w, reference_apply(&plain, QCU_FULL, QCU_PLAIN, QCU_ALL_SITES, solution),
                    values_of(w, b)),
                1e-13);
        for (int site = 0; site < w->lattice.volume; ++site)
            pion[coordinate(&w->lattice, site, 3)] +=
                creal(inner(&(lattice){.volume = 1}, &solution[site], &solution[site]));
    }
    return pion;
}

CASE(programs, propagator_follows_every_option) {
    world *w = open_world(4, 2, 4, 8);
    qcu_gauge *gauge = new_gauge(w, 0.4);
    const char *path = save_image(write_image(
        &w->lattice, links_of(w, gauge), (file_style){.format = QCU_FORMAT_ILDG, .bare = true}));
    const qcu_dirac_params params = {.kappa = 0.5 / 4.2,
                                     .csw = 1.1,
                                     .twist = 0.05,
                                     .chemical_potential = 0.1,
                                     .boundary = {{.kind = QCU_BOUNDARY_ANTIPERIODIC},
                                                  {.kind = QCU_BOUNDARY_PHASE, .angle = QCU_PI / 4},
                                                  {.kind = QCU_BOUNDARY_OPEN},
                                                  {.kind = QCU_BOUNDARY_PERIODIC}}};
    const outcome result =
        succeeded("qcu-propagator",
                  formatted("--gauge '%s' --lattice 4x2x4x8 --mass 0.2 --csw=1.1 --twist 0.05 --mu "
                            "0.1 --bc '-1, 0.25pi,0,1' --source 1,0,2,5 --tol 1e-12 --json",
                            path));
    double pion[9], residuals[13];
    cr_assert(json_numbers(result.output, "pion", pion, 9) == 8 &&
              json_numbers(result.output, "residual", residuals, 13) == 12);
    AT_MOST(distance(pion, checked_pion(w, gauge, params, (int[]){1, 0, 2, 5}), 4), 1e-10);
    for (int column = 0; column < 12; ++column)
        AT_MOST(residuals[column], 1e-12);
    cr_assert(result.output[0] == '{' && strcmp(strchr(result.output, '}'), "}\n") == 0);
    cr_assert(json_number(result.output, "seconds") > 0 &&
              json_number(result.output, "iterations") > 3);
}

CASE(programs, propagator_makes_its_own_field_from_the_seed) {
    double plaquettes[3];
    for (int i = 0; i < 3; ++i)
        plaquettes[i] = json_number(
            succeeded(
                "qcu-propagator",
                formatted("--lattice 4x4x4x4 --sweeps 20 --kappa 0.1 --seed %d --json", i / 2))
                .output,
            "plaquette");
    cr_assert(plaquettes[0] == plaquettes[1] && plaquettes[0] != plaquettes[2]);
    AT_MOST(fabs(plaquettes[0] - 0.595), 0.025);
    cr_assert(strstr(succeeded("qcu-propagator", "--lattice 4x4x2x4 --sweeps 2 --kappa 0.1").output,
                     "effective mass"));
}

CASE(programs, propagator_fits_its_batches_to_the_memory) {
    const char *options = "--lattice 4x4x4x8 --sweeps 2 --kappa 0.1 --json";
    const outcome roomy = succeeded("qcu-propagator", options);
    const double megabytes = fmin(1e-6 * json_number(roomy.output, "peak_memory"), 2.5);
    const outcome tight =
        succeeded("qcu-propagator", formatted("%s --memory %.6f", options, megabytes));
    AT_MOST(fabs(json_number(tight.output, "pion") / json_number(roomy.output, "pion") - 1), 1e-9);
    cr_assert(strstr(run_program("qcu-propagator", formatted("%s --memory 0.5", options)).errors,
                     "no memory"));
}

CASE(programs, failures_name_their_cause) {
    const char *const rows[][2] = {
        {"--lattice 4x4x5x4", "lattice[2] (z) is 5"},
        {"--lattice 4x4x4", "--lattice needs four"},
        {"--kappa nan", "--kappa needs a finite number"},
        {"--kappa 0,13", "--kappa needs"},
        {"--kappa 0.1 --mass 1", "not both"},
        {"--mass -4", "greater than -4"},
        {"--tol 0", "--tol must be"},
        {"--bc 1,1,1,2", "--bc needs"},
        {"--seed -1", "--seed needs"},
        {"--source 0,0,0,16", "source's t is 16"},
        {"--solver qmr", "one of auto, cg"},
        {"--colours 3 --diquark 0.1", "needs two colours"},
        {"--diquark 0.1,", "--diquark needs a finite"},
        {"--colours 5", "colours is 5"},
        {"--frobnicate", "--frobnicate"},
        {"--csw", "needs a value"},
        {"stray", "unexpected argument"},
        {"--gauge /no/such/file", "/no/such/file: No such file"},
        {"--grid 1x1x1x3", "grids that work"},
        {"--lattice 4x4x4x4 --sweeps 1 --max-iter 2", "max_iterations reached"}};
    for (int i = 0; i < COUNT(rows); ++i) {
        const outcome result = run_program("qcu-propagator", formatted("--json %s", rows[i][0]));
        cr_assert(result.status >= 1 && result.status <= 125 && !*result.output &&
                      strstr(result.errors, rows[i][1]),
                  "%s: %d, %s", rows[i][0], result.status, result.errors);
    }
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
