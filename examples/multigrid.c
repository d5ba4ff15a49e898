/* One solve by BiCGStab and by multigrid. The operator keeps the hierarchy for later solves. */
#include <qcu/qcu.h>
#include <stdio.h>
#include <stdlib.h>

static void check(const qcu_context *context, qcu_status status) {
    if (status != QCU_OK) {
        fprintf(stderr, "%s\n", qcu_message(context));
        exit(EXIT_FAILURE);
    }
}

int main(void) {
    qcu_context *context = NULL;
    const qcu_status status =
        qcu_context_create(&context, &(qcu_context_params){.lattice = {4, 4, 4, 8}});
    check(context, status);

    const qcu_dirac_params clover = {.kappa = 0.134, .csw = 1.769};
    qcu_random random = {.seed = 1};
    qcu_gauge *gauge = NULL;
    qcu_dirac *dirac = NULL;
    qcu_spinor *x = NULL, *b = NULL;
    check(context, qcu_gauge_create(context, &gauge));
    check(context, qcu_gauge_heat_bath(context, gauge, 6.0, 10, 2, &random));
    check(context, qcu_dirac_create(context, gauge, &clover, &dirac));
    check(context, qcu_spinor_create(context, NULL, &x));
    check(context, qcu_spinor_create(context, NULL, &b));
    check(context, qcu_source_point(context, b, (int[]){0, 0, 0, 0}, 0, 0));

    /* Each block of 2^4 sites becomes one coarse site, spanned by 8 null vectors. Without this call
     * the solve would set up with the defaults, which suit larger lattices. */
    const qcu_multigrid_params hierarchy = {.levels = 2, .block = {{2, 2, 2, 2}}, .vectors = {8}};
    check(context, qcu_multigrid_setup(context, dirac, &hierarchy));

    const qcu_method methods[] = {QCU_BICGSTAB, QCU_MULTIGRID};
    for (int i = 0; i < 2; ++i) {
        const qcu_solve_params params = {.method = methods[i], .tolerance = 1e-10};
        qcu_solve_result result;
        double norm2 = 0;
        check(context, qcu_solve(context, dirac, x, b, &params, &result));
        check(context, qcu_norm2(context, x, &norm2));
        printf("%s: %d iterations, |x|^2 = %.10f\n", qcu_method_name(result.method),
               result.iterations, norm2);
    }

    qcu_spinor_destroy(b);
    qcu_spinor_destroy(x);
    qcu_dirac_destroy(dirac);
    qcu_gauge_destroy(gauge);
    qcu_context_destroy(context);
}
