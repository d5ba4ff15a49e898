/* A CUDA kernel of one's own, written once with qcu's site maths and expanded from its lists of
 * gauge groups and precisions. Its folder must be on the include path. */
#include <qcu/qcu.h>

#include <stdio.h>

#define QCU_ONLY_FLOATS
#define QCU_COLOUR_TEMPLATE "polyakov.inc.h"
#include <qcu/core/each_storage.h>

typedef struct variant {
    int colours;
    qcu_storage precision;
    void (*kernel)(const void *links, int space, int slices, double *sum);
} variant;

#define ROW(id, tag, lanes, bytes, error, colours, group)                                          \
    {colours, id, qcu_##group##_own_polyakov_##tag},
#define ROWS(colours, group, unused) QCU_BUILT_FLOAT_LIST(ROW, colours, group)
static const variant variants[] = {QCU_COLOUR_LIST(ROWS, ~)};

static bool compare(const variant *v) {
    const int extent = 4, space = extent * extent * extent;
    qcu_context_params lattice = {{extent, extent, extent, extent}, v->colours};
    qcu_layout layout = QCU_ZEROED;
    layout.precision = v->precision;
    layout.memory = QCU_DEVICE_MEMORY;
    qcu_random random = {1, 0};
    qcu_context *context = NULL;
    qcu_gauge *gauge = NULL;
    void *links = NULL, *sum = NULL;
    qcu_complex_f64 library = {0, 0};
    double own = 0;

    bool failed =
        qcu_context_create(&context, &lattice) || qcu_gauge_create(context, &gauge) ||
        qcu_gauge_gaussian(context, gauge, 0.3, &random) ||
        qcu_buffer_create(context, 4 * sizeof(qcu_su3_matrix_f64) * space * extent, &links) ||
        qcu_buffer_create(context, sizeof own, &sum) ||
        qcu_gauge_export(context, gauge, links, &layout);
    if (!failed)
        v->kernel<<<(space + 127) / 128, 128>>>(links, space, extent, (double *)sum);
    failed = failed || qcu_buffer_copy(context, &own, sum, sizeof own) ||
             qcu_polyakov_loop(context, gauge, 3, &library);
    if (failed)
        fprintf(stderr, "%s\n", qcu_message(context));
    else
        printf("SU(%d) in %s: own kernel %.8f, qcu %.8f\n", v->colours,
               qcu_storage_name(v->precision), own, library.re);
    qcu_gauge_destroy(gauge);
    qcu_context_destroy(context);
    return !failed && fabs(own - library.re) < 1e-6;
}

int main(void) {
    bool agree = true;
    for (size_t i = 0; i < sizeof variants / sizeof variants[0]; ++i)
        agree = compare(&variants[i]) && agree;
    return !agree;
}
