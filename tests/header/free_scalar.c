/* On unit links a constant field is an eigenvector of m^2 - Laplacian, and one that alternates in
 * sign along x is another, with the eigenvalue m^2 + 4. */
#define QCU_IMPLEMENTATION
#include <qcu/qcu.h>

/* From docs/extending.md. */
qcu_status solve_scalar(qcu_context *context, qcu_gauge *gauge, double mass, qcu_field *x,
                        const qcu_field *b);

enum { NUMBERS = 3 * 4 * 2 * 2 * 2 };

int main(void) {
    qcu_complex_f64 source[NUMBERS], solution[NUMBERS];
    qcu_context *context = NULL;
    qcu_field *x = NULL, *b = NULL;
    qcu_gauge *gauge = NULL;
    const qcu_field_params vectors = {.shape.reals = 6};
    for (int n = 0; n < NUMBERS; ++n)
        source[n] = qcu_cmake_f64(1, n / 3 % 2 ? -1 : 1);
    bool failed =
        qcu_context_create(&context, &(qcu_context_params){.lattice = {4, 2, 2, 2}}) ||
        qcu_gauge_create(context, &gauge) || qcu_gauge_unit(context, gauge) ||
        qcu_field_create(context, &vectors, &x) || qcu_field_create(context, &vectors, &b) ||
        qcu_field_import(context, b, source, NULL) || solve_scalar(context, gauge, 0.5, x, b) ||
        qcu_field_export(context, x, solution, NULL);
    for (int n = 0; !failed && n < NUMBERS; ++n)
        failed = !(hypot(solution[n].re - 1 / 0.25, solution[n].im - source[n].im / 4.25) < 1e-8);
    qcu_field_destroy(x);
    qcu_field_destroy(b);
    qcu_gauge_destroy(gauge);
    qcu_context_destroy(context);
    return failed;
}
