/* The solvers on a linear operator of one's own: A = m^2 - Laplacian, within each time slice. */
#include <qcu/qcu.h>
#include <stdio.h>
#include <stdlib.h>

static void check(const qcu_context *context, qcu_status status) {
    if (status != QCU_OK) {
        fprintf(stderr, "%s\n", qcu_message(context));
        exit(EXIT_FAILURE);
    }
}

typedef struct scalar {
    qcu_gauge *gauge;
    double mass;
} scalar;

/* out = A in, in whichever precision the solver asks for. */
static qcu_status apply(qcu_context *context, void *user, qcu_field *out, const qcu_field *in) {
    const scalar *s = user;
    const qcu_status status = qcu_laplacian(context, s->gauge, 3, out, in);
    return status != QCU_OK ? status : qcu_axpby(context, s->mass * s->mass, in, -1, out);
}

int main(void) {
    const qcu_context_params lattice = {.lattice = {8, 8, 8, 2}};
    qcu_context *context = NULL;
    const qcu_status status = qcu_context_create(&context, &lattice);
    check(context, status);

    scalar free_field = {.mass = 0.5};
    qcu_spinor *x = NULL, *b = NULL;
    check(context, qcu_gauge_create(context, &free_field.gauge));
    check(context, qcu_gauge_unit(context, free_field.gauge));
    check(context, qcu_spinor_create(context, NULL, &x));
    check(context, qcu_spinor_create(context, NULL, &b));
    check(context, qcu_source_point(context, b, (int[]){0, 0, 0, 0}, 0, 0));

    /* From what the operator states, the solver chooses CG in mixed precision. */
    const qcu_operator op = {
        .apply = apply, .user = &free_field, .hermitian = true, .takes_f32 = true};
    qcu_solve_result result;
    double norm2 = 0;
    check(context, qcu_solve_operator(context, &op, x, b, NULL, &result));
    check(context, qcu_norm2(context, x, &norm2));
    printf("%s in %s: %d iterations, |x|^2 = %.10f\n", qcu_method_name(result.method),
           qcu_storage_name(result.precision), result.iterations, norm2);

    qcu_spinor_destroy(b);
    qcu_spinor_destroy(x);
    qcu_gauge_destroy(free_field.gauge);
    qcu_context_destroy(context);
}
