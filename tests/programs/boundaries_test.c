/* The programs on lattices with boundaries in time, as a user runs them. */
#include "runs.h"
#include "support/bounded.h"

#include <qcu/io.h>
#include <string.h>

static const char *output_of(const char *program, const char *arguments) {
    const outcome result = run_program(program, arguments);
    cr_assert(result.status == 0, "%s: status %d: %s", arguments, result.status, result.errors);
    return result.output;
}

static void is_refused(const char *program, const char *arguments, const char *words) {
    const outcome result = run_program(program, arguments);
    cr_assert(result.status != 0 && strstr(result.errors, words), "%s: %s", arguments,
              result.errors);
}

static const char *new_path(void) { return formatted("%s/field", new_folder()); }

/* Those of generic_boundary. */
static const char *const gauge_options[] = {
    "", "--boundary open --cg 1.3,0.7",
    "--boundary sf --cg 1.3,0.7 --phi 0.4,-0.9 --phi-prime -1.1,0.3",
    "--boundary open-sf --cg 1.3,0.7 --phi-prime -1.1,0.3"};

static const char *generated(qcu_time_kind kind, const char *format) {
    const char *path = new_path();
    output_of("qcu-gauge", formatted("generate %s --format %s --lattice 2x2x2x6 --beta 6 "
                                     "--sweeps 3 --seed 1 %s",
                                     path, format, gauge_options[kind]));
    return path;
}

/* The sum of |S|^2 on each slice, from a source at t = 1, with solves that the plain operator has
 * checked. */
static void check_pion(const char *json, qcu_time_kind kind, const char *path) {
    const qcu_dirac_params quark = {.kappa = 0.12, .csw = 1.5, .clover = QCU_EXPONENTIAL_CLOVER};
    world *w = open_bounded(generic_boundary(kind), 2, 2, 2, 6);
    qcu_gauge *gauge = new_gauge(w, 0);
    OK(w, qcu_gauge_read(w->context, gauge, path, NULL, NULL));
    const reference plain = bounded_dirac(w, links_of(w, gauge), quark);
    qcu_dirac *dirac = new_dirac(w, gauge, quark);
    qcu_spinor *x = new_spinor(w, QCU_F64, QCU_ALL_SITES),
               *b = new_spinor(w, QCU_F64, QCU_ALL_SITES);
    double found[6], expected[6] = {0};
    for (int column = 0; column < 12; ++column) {
        OK(w, qcu_source_point(w->context, b, (int[]){0, 0, 0, 1}, column / 3, column % 3));
        OK(w, qcu_solve(w->context, dirac, x, b, &(qcu_solve_params){.tolerance = 1e-13}, NULL));
        const site_vector *s = values_of(w, x);
        AT_MOST(vector_distance(w, bounded_apply(w, &plain, QCU_FULL, QCU_PLAIN, QCU_ALL_SITES, s),
                                values_of(w, b)),
                2e-13);
        for (int site = 0; site < w->lattice.volume; ++site)
            expected[site / 8] += creal(inner(&(lattice){.volume = 1}, s + site, s + site));
    }
    cr_assert_eq(json_numbers(json, "pion", found, 6), 6, "%s", json);
    for (int t = 0; t < 6; ++t)
        AT_MOST(fabs(found[t] - expected[t]), 1e-8 * expected[t]);
}

static const char valence[] = "--kappa 0.12 --csw 1.5 --clover exponential --cf 0.9,1.2 --json";

CASE(boundaries, a_generated_field_carries_them_to_the_propagator) {
    for (qcu_time_kind kind = QCU_TIME_OPEN; kind < QCU_TIME_KIND_COUNT; ++kind) {
        const char *path = generated(kind, "nersc"),
                   *named = formatted("\"boundary\": \"%s\"", qcu_time_kind_name(kind)),
                   *json = output_of("qcu-propagator", formatted("--gauge %s %s", path, valence));
        cr_assert(strstr(json, named) && strstr(json, "\"clover\": \"exponential\""), "%s", json);
        check_pion(json, kind, path);
        cr_assert(strstr(output_of("qcu-gauge", formatted("info %s --json", path)), named));
        is_refused("qcu-propagator", formatted("--gauge %s --source 0,0,0,0", path),
                   "quarks live on 1");
        is_refused("qcu-propagator", formatted("--gauge %s --boundary periodic", path),
                   ", not periodic");
    }
}

CASE(boundaries, openqcds_files_are_open_by_themselves_and_fixed_by_options) {
    const char *open = generated(QCU_TIME_OPEN, "openqcd"), *sf = generated(QCU_TIME_SF, "openqcd"),
               *converted = new_path(), *options = gauge_options[QCU_TIME_SF];
    check_pion(output_of("qcu-propagator", formatted("--gauge %s %s", open, valence)),
               QCU_TIME_OPEN, open);
    cr_assert(
        strstr(output_of("qcu-propagator", formatted("--gauge %s", open)), "boundary   open"));
    cr_assert(strstr(output_of("qcu-hmc", formatted("--gauge %s --beta 6 --kappa 0.1 --steps 2 "
                                                    "--trajectories 1",
                                                    open)),
                     "boundary   open"));
    is_refused("qcu-propagator", formatted("--gauge %s", sf), "give --boundary and the angles");
    is_refused("qcu-propagator", formatted("--gauge %s %s", open, options), "phi and phi_prime");
    check_pion(output_of("qcu-propagator", formatted("--gauge %s %s %s", sf, options, valence)),
               QCU_TIME_SF, sf);
    output_of("qcu-gauge", formatted("convert %s %s --format ildg %s", sf, converted, options));
    check_pion(output_of("qcu-propagator", formatted("--gauge %s %s", converted, valence)),
               QCU_TIME_SF, sf);
    is_refused("qcu-propagator", formatted("--gauge %s --phi-prime 0,1", converted),
               "was made with --phi-prime -1.1,0.3");
    is_refused("qcu-gauge", formatted("convert %s %s --format milc", converted, new_path()),
               "would lose");
}

CASE(boundaries, a_checkpoint_goes_on_with_them) {
    for (qcu_time_kind kind = QCU_TIME_OPEN; kind < QCU_TIME_KIND_COUNT; ++kind) {
        const char *folder = new_folder(),
                   *start = formatted("--lattice 2x2x2x4 --beta 5.5 --action symanzik --seed 1 "
                                      "--steps 8 %s %s",
                                      gauge_options[kind], valence),
                   *whole = output_of("qcu-hmc", formatted("%s --trajectories 2", start));
        output_of("qcu-hmc", formatted("%s --trajectories 1 --checkpoint %s", start, folder));
        is_refused("qcu-hmc", formatted("--trajectories 2 --checkpoint %s --cf 1", folder),
                   "another --cf (0.9,1.2)");
        is_refused("qcu-hmc",
                   formatted("--trajectories 2 --checkpoint %s --clover standard", folder),
                   "another --clover");
        const char *rest =
            output_of("qcu-hmc", formatted("--trajectories 2 --checkpoint %s --json", folder));
        AT_MOST(fabs(json_number(rest, "dH")), 0.5);
        cr_assert(json_number(rest, "dH") == json_number(strchr(whole, '\n'), "dH"), "%s%s", whole,
                  rest);
        cr_assert(
            strstr(output_of("qcu-propagator", formatted("--gauge %s/field.000002.nersc", folder)),
                   "csw 1.5 (exponential)"));
    }
}
