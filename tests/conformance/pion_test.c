/* qcu-propagator against the rows of the reference's pion.json. */
#include "support/text.h"
#include "support/world.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

static void check_row(const char *row, const char *options) {
    double bc[4], source[4], expected[8], found[9], mu = 0, j[2];
    json_numbers(row, "mu", &mu, 1);
    options = formatted("%s --mu %.17g", options, mu);
    if (json_numbers(row, "diquark", j, 2) == 2)
        options = formatted("%s --diquark %.17g,%.17g", options, j[0], j[1]);
    cr_assert(json_numbers(row, "bc", bc, 4) == 4 && json_numbers(row, "source", source, 4) == 4);
    const char *arguments = formatted(
        "--gauge '%s' --kappa %.17g --csw %.17g --bc %g,%g,%g,%g --source %g,%g,%g,%g "
        "--tol 1e-12 --json %s",
        reference_path(json_text(row, "file")), json_number(row, "kappa"), json_number(row, "csw"),
        bc[0], bc[1], bc[2], bc[3], source[0], source[1], source[2], source[3], options);
    const outcome result = run_program("qcu-propagator", arguments);
    cr_assert(result.status == 0, "%s: %s", arguments, result.errors);
    const int slices = json_numbers(row, "pion", expected, 8);
    cr_assert_eq(json_numbers(result.output, "slice_norms", found, 9), slices);
    for (int t = 0; t < slices; ++t)
        cr_assert(fabs(found[t] / expected[t] - 1) <= 1e-8, "%s: P(%d) is %.12g, not %.12g",
                  arguments, t, found[t], expected[t]);
    AT_MOST(fabs(json_number(result.output, "plaquette") - json_number(row, "plaquette")), 1e-13);
}

/* Returns how many rows have a file name that contains `kind`. */
static int check_rows(const char *kind, const char *options) {
    int rows = 0;
    json_t *table = json_load_file(reference_path("pion.json"), 0, NULL);
    for (size_t i = 0; i < json_array_size(table); ++i) {
        const char *row = case_owns(json_dumps(json_array_get(table, i), 0), free);
        if (strstr(json_text(row, "file"), kind)) {
            check_row(row, options);
            ++rows;
        }
    }
    json_decref(table);
    return rows;
}

CASE(conformance_pion, every_row) { cr_assert(check_rows("", "") >= 9); }

static void check_every_precision(qcu_method method) {
    for (qcu_storage precision = QCU_STORAGE_DEFAULT; precision < QCU_STORAGE_END; ++precision) {
        const char *options = formatted("--solver %s --precision %s", qcu_method_name(method),
                                        qcu_storage_name(precision));
        cr_assert(check_rows("nersc", options) > 0 && check_rows("ildg", options) > 0 &&
                  check_rows("golden", options) > 0);
    }
}

CASE(conformance_pion, auto_in_every_precision) { check_every_precision(QCU_AUTO); }
CASE(conformance_pion, cg_in_every_precision) { check_every_precision(QCU_CG); }
CASE(conformance_pion, bicgstab_in_every_precision) { check_every_precision(QCU_BICGSTAB); }
CASE(conformance_pion, gcr_in_every_precision) { check_every_precision(QCU_GCR); }
CASE(conformance_pion, multigrid) { cr_assert(check_rows("su3/", "--solver mg") > 0); }
