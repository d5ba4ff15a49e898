/* A plain staggered operator, from the public headers alone. */
#include "own_kernels.h"

#define QCU_SITE_KERNEL staggered
#define QCU_SITE_TEMPLATE "lattice/staggered.inc.h"
#include <qcu/kernel.h>

/* out = (a + b D) in */
static qcu_status combine(qcu_context *context, staggered_quark *quark, double a, double b,
                          qcu_field *out, const qcu_field *in) {
    const int columns = qcu_field_describe(in).columns;
    qcu_kernel_params params = QCU_ZEROED;
    params.out = out;
    params.in[0] = b != 0 ? in : NULL;
    params.in[1] = a != 0 ? in : NULL;
    params.depth[0] = 1;
    params.gauge = quark->gauge;
    params.numbers[0] = a;
    params.numbers[1] = b;
    params.numbers[2] = qcu_context_describe(context).lattice[3];
    quark->widest_batch = columns > quark->widest_batch ? columns : quark->widest_batch;
    return qcu_kernel_run(context, &staggered_kernel, &params);
}

static qcu_status apply(qcu_context *context, void *user, qcu_field *out, const qcu_field *in) {
    staggered_quark *quark = (staggered_quark *)user;
    return combine(context, quark, quark->mass, 1, out, in);
}

static qcu_status apply_adjoint(qcu_context *context, void *user, qcu_field *out,
                                const qcu_field *in) {
    staggered_quark *quark = (staggered_quark *)user;
    return combine(context, quark, quark->mass, -1, out, in);
}

static qcu_status apply_block(qcu_context *context, void *user, qcu_block block, qcu_mode mode,
                              qcu_field *out, const qcu_field *in) {
    staggered_quark *quark = (staggered_quark *)user;
    if (block == QCU_HOP_BLOCK)
        return combine(context, quark, 0, mode == QCU_ADJOINT ? -1 : 1, out, in);
    return combine(context, quark, block == QCU_INVERSE_BLOCK ? 1 / quark->mass : quark->mass, 0,
                   out, in);
}

qcu_operator staggered_operator(staggered_quark *quark) {
    qcu_operator op = QCU_ZEROED;
    op.apply = apply;
    op.apply_adjoint = apply_adjoint;
    op.apply_block = apply_block;
    op.user = quark;
    op.takes_f32 = op.takes_i16 = op.takes_batches = op.only_enqueues = op.hermitian_schur = true;
    return op;
}
