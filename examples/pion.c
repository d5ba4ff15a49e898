/* Reads a gauge file, and prints the pion correlator of Wilson quarks at kappa 0.16. */
#include <qcu/io.h>
#include <stdio.h>
#include <stdlib.h>

static void check(const qcu_context *context, qcu_status status) {
    if (status != QCU_OK) {
        fprintf(stderr, "%s\n", qcu_message(context));
        exit(EXIT_FAILURE);
    }
}

int main(int argc, char **argv) {
    qcu_file_info file;
    if (argc != 2 || qcu_file_inspect(argv[1], NULL, &file) != QCU_OK) {
        fprintf(stderr, "%s\n", argc != 2 ? "give the name of a gauge file" : file.message);
        return EXIT_FAILURE;
    }
    qcu_context_params params = {.colours = file.colours};
    for (int mu = 0; mu < 4; ++mu)
        params.lattice[mu] = file.lattice[mu];
    qcu_context *context = NULL;
    const qcu_status status = qcu_context_create(&context, &params);
    check(context, status);

    qcu_gauge *gauge = NULL;
    qcu_dirac *dirac = NULL;
    check(context, qcu_gauge_create(context, &gauge));
    check(context, qcu_gauge_read(context, gauge, argv[1], NULL, NULL));
    check(context, qcu_dirac_create(context, gauge, &(qcu_dirac_params){.kappa = 0.16}, &dirac));

    /* One batch, with a column for each spin and colour of the source. */
    const qcu_spinor_params batch = {.columns = 4 * file.colours};
    qcu_spinor *source = NULL, *propagator = NULL;
    check(context, qcu_spinor_create(context, &batch, &source));
    check(context, qcu_spinor_create(context, &batch, &propagator));
    for (int i = 0; i < batch.columns; ++i)
        check(context, qcu_source_point(context, qcu_spinor_column(source, i), (int[]){0, 0, 0, 0},
                                        i / file.colours, i % file.colours));
    const qcu_solve_params solve = {.slice_tolerance = 1e-8}; /* also where the pion is tiny */
    check(context, qcu_solve(context, dirac, propagator, source, &solve, NULL));

    double pion[file.lattice[3]];
    check(context, qcu_spinor_slice_norms(context, propagator, 3, pion));
    for (int t = 0; t < file.lattice[3]; ++t)
        printf("%2d %.6e\n", t, pion[t]);

    qcu_spinor_destroy(propagator);
    qcu_spinor_destroy(source);
    qcu_dirac_destroy(dirac);
    qcu_gauge_destroy(gauge);
    qcu_context_destroy(context);
}
