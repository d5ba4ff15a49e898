/* An HMC term of one's own: S = (W - W0)^2 / 2, which holds W, the Wilson action at beta 1, near
 * W0. If its force is its derivative, dH falls as the square of the step. */
#include <qcu/qcu.h>
#include <stdio.h>
#include <stdlib.h>

static void check(const qcu_context *context, qcu_status status) {
    if (status != QCU_OK) {
        fprintf(stderr, "%s\n", qcu_message(context));
        exit(EXIT_FAILURE);
    }
}

static const qcu_gauge_action wilson = {.beta = 1};
static const double centre = 200; /* W0 */

static qcu_status energy(qcu_context *context, void *gauge, qcu_energy *s) {
    qcu_energy w = {0};
    const qcu_status status = qcu_gauge_energy(context, gauge, &wilson, &w);
    s->fine = pow(w.coarse + w.fine - centre, 2) / 2;
    return status;
}

/* Adds coefficient (W - W0) dW. */
static qcu_status force(qcu_context *context, void *gauge, double coefficient, qcu_force_sum *sum) {
    qcu_energy w = {0};
    const qcu_status status = qcu_gauge_energy(context, gauge, &wilson, &w);
    if (status != QCU_OK)
        return status;
    coefficient *= w.coarse + w.fine - centre;
    return qcu_gauge_force(context, gauge, &wilson, coefficient, qcu_force_sum_algebra(sum));
}

int main(void) {
    const qcu_context_params lattice = {.lattice = {4, 4, 2, 2}};
    const qcu_term_functions functions = {.energy = energy, .force = force};
    qcu_context *context = NULL;
    qcu_gauge *gauge = NULL;
    qcu_term *term = NULL;
    const qcu_status status = qcu_context_create(&context, &lattice);
    check(context, status);
    check(context, qcu_gauge_create(context, &gauge));
    check(context, qcu_term_create(context, gauge, &functions, gauge, &term));

    for (int steps = 40; steps <= 160; steps *= 2) { /* from the same links and momenta */
        const qcu_dynamics dynamics = {.levels = {{.steps = steps, .terms = {term}}}};
        qcu_random random = {.seed = 1};
        qcu_trajectory_result result;
        check(context, qcu_gauge_gaussian(context, gauge, 0.4, &random));
        check(context, qcu_trajectory(context, gauge, &dynamics, &random, &result));
        printf("%d steps: dH = %.6f\n", steps, result.energy_change);
    }
    qcu_term_destroy(term);
    qcu_gauge_destroy(gauge);
    qcu_context_destroy(context);
}
