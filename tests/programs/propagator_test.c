/* qcu-propagator, as a user runs it. */
#include "io/writers.h"
#include "support/text.h"

#include <string.h>

static outcome propagate(const char *arguments) {
    const outcome result = run_program("qcu-propagator", arguments);
    cr_assert(result.status == 0, "%s: status %d: %s", arguments, result.status, result.errors);
    return result;
}

/* S as [source spin and colour][site], from solves that the plain operator has checked. */
static const site_vector **checked_propagator(world *w, qcu_gauge *gauge, qcu_dirac_params params,
                                              const int source[4]) {
    const reference plain = reference_dirac(&w->lattice, links_of(w, gauge), params, NULL);
    qcu_dirac *dirac = new_dirac(w, gauge, params);
    qcu_spinor *x = new_spinor(w, QCU_F64, QCU_ALL_SITES),
               *b = new_spinor(w, QCU_F64, QCU_ALL_SITES);
    const site_vector **columns = case_memory(12, sizeof(const site_vector *));
    for (int column = 0; column < 12; ++column) {
        OK(w, qcu_source_point(w->context, b, source, column / 3, column % 3));
        OK(w, qcu_solve(w->context, dirac, x, b, &(qcu_solve_params){.tolerance = 1e-13}, NULL));
        columns[column] = values_of(w, x);
        AT_MOST(vector_distance(
                    w, reference_apply(&plain, QCU_FULL, QCU_PLAIN, QCU_ALL_SITES, columns[column]),
                    values_of(w, b)),
                1e-13);
    }
    return columns;
}

/* Holds a key to Re tr[S S'^+] on each slice, or with `axis` below 4 to Re tr[g S g S'^+]. */
static void check_correlator(const world *w, const char *json, const char *key, int axis,
                             const site_vector *const *quark, const site_vector *const *antiquark,
                             double tolerance) {
    const int slices = w->lattice.extent[3], face = w->lattice.volume / slices;
    double *found = case_memory((size_t)slices + 1, sizeof *found),
           *expected = case_memory((size_t)slices, sizeof *expected);
    for (int n = 0; n < 48; ++n) {
        const int column = n / 4, spin = n % 4;
        const number turn = axis < 4 ? gamma_matrices[axis][spin][column / 3] : spin == column / 3;
        const site_vector *turned = quark[3 * spin + column % 3];
        turned = axis < 4 ? on_spin(&w->lattice, gamma_matrices[axis], turned) : turned;
        for (int t = 0; t < slices; ++t)
            expected[t] += creal(turn * inner(&(lattice){.volume = face},
                                              antiquark[column] + (ptrdiff_t)t * face,
                                              turned + (ptrdiff_t)t * face));
    }
    cr_assert_eq(json_numbers(json, key, found, slices + 1), slices, "%s in %s", key, json);
    for (int t = 0; t < slices; ++t)
        cr_assert(fabs(found[t] / expected[t] - 1) <= tolerance, "%s[%d] is %.12g, not %.12g", key,
                  t, found[t], expected[t]);
}

static const char *saved(const world *w, const qcu_gauge *gauge) {
    return save_image(write_image(&w->lattice, links_of(w, gauge),
                                  (file_style){.format = QCU_FORMAT_ILDG, .bare = true}));
}

CASE(propagator, follows_every_option) {
    world *w = open_world(4, 2, 4, 8);
    qcu_gauge *gauge = new_gauge(w, 0.4);
    qcu_dirac_params params = {.kappa = 0.5 / 4.2,
                               .csw = 1.1,
                               .twist = 0.05,
                               .chemical_potential = 0.1,
                               .boundary = {{.kind = QCU_BOUNDARY_ANTIPERIODIC},
                                            {.kind = QCU_BOUNDARY_PHASE, .angle = QCU_PI / 4},
                                            {.kind = QCU_BOUNDARY_OPEN},
                                            {.kind = QCU_BOUNDARY_PERIODIC}}};
    const outcome result = propagate(
        formatted("--gauge '%s' --lattice 4x2x4x8 --mass 0.2 --csw=1.1 --twist 0.05 --mu "
                  "0.1 --bc '-1, 0.25pi,0,1' --source 1,0,2,5 --tol 1e-12 --mesons --json",
                  saved(w, gauge)));
    const site_vector **quark = checked_propagator(w, gauge, params, (int[]){1, 0, 2, 5});
    params.chemical_potential *= -1;
    const site_vector **antiquark = checked_propagator(w, gauge, params, (int[]){1, 0, 2, 5});
    check_correlator(w, result.output, "slice_norms", 4, quark, quark, 1e-10);
    check_correlator(w, result.output, "pion", 4, quark, antiquark, 1e-10);
    check_correlator(w, result.output, "g5", 4, quark, antiquark, 1e-10);
    check_correlator(w, result.output, "gyg5", 1, quark, antiquark, 1e-9);
    double residuals[13];
    cr_assert(json_numbers(result.output, "residual", residuals, 13) == 12);
    for (int column = 0; column < 12; ++column)
        AT_MOST(residuals[column], 1e-12);
    cr_assert(result.output[0] == '{' && strcmp(strchr(result.output, '\n') - 1, "}\n") == 0);
    cr_assert(json_number(result.output, "seconds") > 0 &&
              json_number(result.output, "iterations") > 3);
}

CASE(propagator, makes_its_own_field_from_the_seed) {
    double plaquettes[3];
    for (int i = 0; i < 3; ++i)
        plaquettes[i] = json_number(
            propagate(
                formatted("--lattice 4x4x4x4 --sweeps 20 --kappa 0.1 --seed %d --json", i / 2))
                .output,
            "plaquette");
    cr_assert(plaquettes[0] == plaquettes[1] && plaquettes[0] != plaquettes[2]);
    AT_MOST(fabs(plaquettes[0] - 0.595), 0.025);
    cr_assert(
        strstr(propagate("--lattice 4x4x2x4 --sweeps 2 --kappa 0.1").output, "effective mass"));
}

CASE(propagator, fits_its_batches_to_the_memory) {
    const char *options = "--lattice 4x4x4x8 --sweeps 2 --kappa 0.1 --json";
    const outcome roomy = propagate(options);
    const double megabytes = fmin(1e-6 * json_number(roomy.output, "peak_memory"), 2.5);
    const outcome tight = propagate(formatted("%s --memory %.6f", options, megabytes));
    AT_MOST(fabs(json_number(tight.output, "pion") / json_number(roomy.output, "pion") - 1), 1e-9);
    const char *const too_small[] = {"0.5", "500kB", "0.0005GB", "0.5MiB"};
    for (int i = 0; i < COUNT(too_small); ++i)
        cr_assert(
            strstr(run_program("qcu-propagator", formatted("%s --memory %s", options, too_small[i]))
                       .errors,
                   "no memory"));
    propagate(formatted("%s --memory 1GB", options));
}

/* On the CPU the first column goes alone, and the rest in one batch if multigrid is used. */
CASE(propagator, columns_under_multigrid_give_the_same_pion) {
    const char *options = "--lattice 4x4x4x8 --sweeps 2 --seed 1 --kappa 0.12 --json";
    double single[8], together[8];
    cr_assert_eq(json_numbers(propagate(options).output, "pion", single, 8), 8);
    cr_assert_eq(
        json_numbers(propagate(formatted("%s --solver mg", options)).output, "pion", together, 8),
        8);
    for (int t = 0; t < 8; ++t)
        AT_MOST(fabs(together[t] / single[t] - 1), 1e-7);
}

CASE(propagator, failures_name_their_cause) {
    const char *const rows[][2] = {
        {"--lattice 4x4x5x4", "lattice[2] (z) is 5"},
        {"--lattice 4x4x4", "--lattice needs four"},
        {"--kappa nan", "--kappa needs a finite number"},
        {"--kappa 0,13", "--kappa needs"},
        {"--kappa 0.1 --mass 1", "not both"},
        {"--mass -4", "greater than -4"},
        {"--tol 1", "below 1"},
        {"--kappa 0.1 --kappa 0.12", "--kappa"},
        {"--memory 1GB/s", "--memory needs"},
        {"--colours 2 --channels higgs", "needs --diquark"},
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

CASE(propagator, a_heavy_quarks_pion_is_right_on_every_slice) {
    world *w = open_world(2, 2, 2, 48);
    qcu_gauge *gauge = new_gauge(w, 0.5);
    const reference plain = reference_dirac(&w->lattice, links_of(w, gauge),
                                            (qcu_dirac_params){.kappa = 0.06, .csw = 1.769}, NULL);
    const site_vector *columns[12];
    for (int column = 0; column < 12; ++column) {
        site_vector *source = case_memory((size_t)w->lattice.volume, sizeof *source);
        source[0].e[column / 3][column % 3] = 1;
        columns[column] = hopping_series(&plain, source);
    }
    const outcome result = propagate(formatted(
        "--gauge '%s' --lattice 2x2x2x48 --kappa 0.06 --csw 1.769 --json", saved(w, gauge)));
    check_correlator(w, result.output, "pion", 4, columns, columns, 1e-7);
    check_correlator(w, result.output, "slice_norms", 4, columns, columns, 1e-7);
}

CASE(propagator, a_diquark_source_gives_no_pion_and_no_mass) {
    const char *options = "--lattice 4x2x2x4 --sweeps 1 --kappa 0.1 --mu 0.2 --diquark 0.1,0.05";
    const char *json = propagate(formatted("%s --json", options)).output,
               *table = propagate(options).output;
    cr_assert(!json_numbers(json, "pion", &(double){0}, 1) &&
              json_number(json, "slice_norms") > 8 && json_number(json, "diquark") == 0.1);
    cr_assert(!strstr(table, "mass") && !strstr(table, "P(t)") && strstr(table, "sum of |S|^2"));
}

CASE(propagator, takes_the_action_that_its_file_states) {
    const char *folder = new_folder(), *sea = "--kappa 0.11 --csw 1.3 --mu 0.1 --bc 1,-1,1,1";
    const outcome run =
        run_program("qcu-hmc", formatted("--lattice 2x2x2x4 --colours 2 --beta 2 %s --diquark 0.05 "
                                         "--steps 2 --trajectories 1 --seed 1 --checkpoint '%s'",
                                         sea, folder));
    cr_assert(run.status == 0, "%s", run.errors);
    const char *file = formatted("--json --gauge '%s/field.000001.nersc'", folder);
    const char *const pairs[][2] = {
        {"", formatted("%s --diquark 0.05", sea)},
        {"--mass 1 --diquark none", "--kappa 0.1 --csw 1.3 --mu 0.1 --bc 1,-1,1,1 --diquark none"}};
    for (int i = 0; i < COUNT(pairs); ++i) {
        const char *stated = propagate(formatted("%s %s", file, pairs[i][0])).output,
                   *named = propagate(formatted("%s %s", file, pairs[i][1])).output;
        cr_assert(json_number(stated, "slice_norms") == json_number(named, "slice_norms"));
        cr_assert(json_number(stated, "csw") == 1.3 && json_number(stated, "mu") == 0.1 &&
                  json_holds(stated, "\"bc\": \"1,-1,1,1\"") &&
                  strstr(json_text(stated, "file"), "field.000001.nersc"));
        cr_assert_eq(json_numbers(stated, "pion", &(double){0}, 1), i == 1);
    }
    const char *own = propagate(formatted("%s --csw 0 --mu 0", file)).output;
    cr_assert(json_number(own, "csw") == 0 && json_number(own, "mu") == 0 &&
              json_number(own, "kappa") == 0.11);
}

CASE(propagator, takes_open_links_as_stored_under_bc_with_a_source_inside) {
    world *w = open_world(2, 2, 2, 8);
    qcu_gauge *gauge = new_gauge(w, 0.3);
    matrix *links = links_of(w, gauge);
    for (int site = 0; site < w->lattice.volume; ++site)
        if (coordinate(&w->lattice, site, 3) == 7)
            links[4 * site + 3] = (matrix){0};
    set_links(w, gauge, links);
    const char *file =
        formatted("--gauge '%s' --lattice 2x2x2x8 --kappa 0.1 --json", saved(w, gauge));
    const char *const refused[][2] = {{"--boundary periodic", "boundaries in time"},
                                      {"--bc 1,1,1,0", "a t from 1 to 6"},
                                      {"--bc 1,1,1,0 --source 0,0,0,7", "a t from 1 to 6"}};
    for (int i = 0; i < COUNT(refused); ++i) {
        const outcome result =
            run_program("qcu-propagator", formatted("%s %s", file, refused[i][0]));
        cr_assert(result.status != 0 && !*result.output && strstr(result.errors, refused[i][1]),
                  "%s", result.errors);
    }
    const site_vector **quark = checked_propagator(
        w, gauge, (qcu_dirac_params){.kappa = 0.1, .boundary[3].kind = QCU_BOUNDARY_OPEN},
        (int[]){0, 0, 0, 3});
    check_correlator(w, propagate(formatted("%s --bc 1,1,1,0 --source 0,0,0,3", file)).output,
                     "pion", 4, quark, quark, 1e-8);
}
