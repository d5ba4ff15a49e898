/* Hybrid Monte Carlo with Wilson's gauge action and two flavours of Wilson quarks. */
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
        qcu_context_create(&context, &(qcu_context_params){.lattice = {4, 4, 4, 4}});
    check(context, status);

    /* The action is a sum of terms. The operator follows the links as they move. */
    const qcu_gauge_action wilson = {.beta = 5.6};
    qcu_random random = {.seed = 1};
    qcu_gauge *gauge = NULL;
    qcu_dirac *dirac = NULL;
    qcu_term *glue = NULL, *quarks = NULL;
    check(context, qcu_gauge_create(context, &gauge));
    check(context, qcu_gauge_heat_bath(context, gauge, wilson.beta, 20, 1, &random));
    check(context, qcu_dirac_create(context, gauge, &(qcu_dirac_params){.kappa = 0.14}, &dirac));
    check(context, qcu_gauge_term_create(context, gauge, &wilson, &glue));
    check(context,
          qcu_quark_term_create(context, &(qcu_quark_term_params){.quark = dirac}, &quarks));

    /* The gauge force is large and cheap, so it gets the finer time scale. */
    const qcu_dynamics dynamics = {
        .length = 1,
        .levels = {{.integrator = QCU_OMF2, .steps = 6, .terms = {quarks}},
                   {.integrator = QCU_OMF2, .steps = 2, .terms = {glue}}}};
    for (int n = 1; n <= 3; ++n) {
        qcu_trajectory_result result;
        qcu_plaquettes plaquettes;
        check(context, qcu_trajectory(context, gauge, &dynamics, &random, &result));
        check(context, qcu_plaquette(context, gauge, &plaquettes));
        printf("%d: dH = %+.4f, %s, plaquette %.4f\n", n, result.energy_change,
               result.accepted ? "accepted" : "rejected", plaquettes.mean);
    }

    qcu_term_destroy(quarks);
    qcu_term_destroy(glue);
    qcu_dirac_destroy(dirac);
    qcu_gauge_destroy(gauge);
    qcu_context_destroy(context);
}
