#include <qcu/qcu.h>
#include <stdio.h>

int main(void) {
    const qcu_context_params lattice = {.lattice = {8, 8, 8, 8}};
    const qcu_dirac_params clover = {.kappa = 0.125, .csw = 1.769};
    const int origin[4] = {0, 0, 0, 0};
    qcu_random random = {.seed = 1};
    qcu_context *context = NULL;
    qcu_gauge *gauge = NULL;
    qcu_dirac *dirac = NULL;
    qcu_spinor *x = NULL, *b = NULL;
    qcu_solve_result result;

    const bool failed =
        qcu_context_create(&context, &lattice) || qcu_gauge_create(context, &gauge) ||
        qcu_gauge_heat_bath(context, gauge, 6.0, 10, 2, &random) ||
        qcu_dirac_create(context, gauge, &clover, &dirac) || qcu_spinor_create(context, NULL, &x) ||
        qcu_spinor_create(context, NULL, &b) || qcu_source_point(context, b, origin, 0, 0) ||
        qcu_solve(context, dirac, x, b, NULL, &result);
    if (failed)
        fprintf(stderr, "%s\n", qcu_message(context));
    else
        printf("%d iterations, true residual %.1e\n", result.iterations, result.residual);

    qcu_spinor_destroy(b);
    qcu_spinor_destroy(x);
    qcu_dirac_destroy(dirac);
    qcu_gauge_destroy(gauge);
    qcu_context_destroy(context);
    return failed;
}
