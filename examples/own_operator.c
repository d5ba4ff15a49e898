/* A fused BLAS operator of one's own. Compile this file like the implementation file: with nvcc
 * for the GPU. Its folder must be on the include path. */
#include <qcu/qcu.h>

#include <qcu/blas/define.h>
#include <stdio.h>

#define QCU_TEMPLATE "relax.inc.h"
#include <qcu/core/each_precision.h>

/* x is read, y updated; one sum; ten flops; one precision throughout. */
QCU_BLAS_DEFINE(qcu_relax, "ru", 1, 10, QCU_WIDE_NONE)

int main(void) {
    qcu_context_params params = QCU_ZEROED;
    for (int mu = 0; mu < 4; ++mu)
        params.lattice[mu] = 4;
    qcu_coefficients half_way = QCU_ZEROED;
    half_way.a = 0.5;
    qcu_random random = {1, 0};
    qcu_context *context = NULL;
    qcu_spinor *fields[2] = {NULL, NULL};

    bool failed = qcu_context_create(&context, &params) ||
                  qcu_spinor_create(context, NULL, &fields[0]) ||
                  qcu_spinor_create(context, NULL, &fields[1]) ||
                  qcu_source_noise(context, fields[0], QCU_NOISE_Z2, &random);
    for (int step = 0; !failed && step < 4; ++step) {
        double gap2 = 0;
        failed = qcu_blas(context, &qcu_relax_operator, &half_way, fields, &gap2);
        if (!failed)
            printf("step %d: |x - y|^2 = %g\n", step, gap2);
    }
    if (failed)
        fprintf(stderr, "%s\n", qcu_message(context));

    qcu_spinor_destroy(fields[0]);
    qcu_spinor_destroy(fields[1]);
    qcu_context_destroy(context);
    return failed;
}
