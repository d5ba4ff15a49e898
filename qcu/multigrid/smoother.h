/* Red-black Gauss-Seidel on the fine level: z_p = A_pp^-1 (r - M_pq z_q), with z_q = -A_qq^-1 M_qp
 * z_p. A sweep is two stencil passes and nothing else: no sums, no vector kernels. */
#ifndef QCU_MULTIGRID_SMOOTHER_H
#define QCU_MULTIGRID_SMOOTHER_H

#include "../dirac/wilson/forms.h"

typedef struct qcu_convert_arguments {
    qcu_columns single, stored;
    qcu_active_mask active;
    bool widening;
} qcu_convert_arguments;

#define QCU_ALL_LANES
#define QCU_COLOUR_TEMPLATE "../multigrid/convert.inc.h"
#include "../core/each_storage.h"

typedef struct qcu_smoother {
    qcu_wilson bound;
    qcu_spinor r, z; /* in 16 bits, if that is its storage */

} qcu_smoother;

/* Collective, for f32 fields like `like`. It starts zeroed, and goes to qcu_give_back_smoother in
 * any case. */
QCU_PRIVATE bool qcu_take_smoother(qcu_smoother *s, qcu_dirac *dirac, qcu_storage storage,
                                   const qcu_spinor *like) {
    return qcu_all_ok(dirac->context, storage == QCU_F32 ||
                                          (qcu_take_spinor(&s->r, like, storage, like->columns) &&
                                           qcu_take_spinor(&s->z, like, storage, like->columns))) &&
           qcu_bind(&s->bound, dirac, QCU_SCHUR_SYMMETRIC, QCU_PLAIN, storage, like, false);
}

QCU_PRIVATE void qcu_give_back_smoother(qcu_smoother *s) {
    qcu_unbind(&s->bound);
    qcu_give_back_spinor(&s->r);
    qcu_give_back_spinor(&s->z);
}

/* Returns the field that the sweeps work on. */
QCU_PRIVATE const qcu_spinor *qcu_convert_for_smoother(const qcu_smoother *s,
                                                       const qcu_spinor *single,
                                                       const qcu_spinor *stored, bool widening) {
    if (!single || !stored->data)
        return single;
    qcu_context *context = single->context;
    const qcu_convert_arguments arguments = {qcu_columns_of(single), qcu_columns_of(stored),
                                             s->bound.active, widening};
    const qcu_batch batch = {single->columns, false, NULL, QCU_UNPAIRED};
    qcu_launch_batch(&context->device,
                     QCU_PICK_LANES(convert_batch, context->colours, stored->storage), &arguments,
                     context->geometry.sites / qcu_lanes_of(stored->storage), batch);
    return stored;
}

/* Collective: improves z as a solution of the asymmetric Schur system, whose r may be NULL for
 * zero. */
QCU_PRIVATE void qcu_smooth(const qcu_smoother *s, bool adjoint, int sweeps, const qcu_spinor *z,
                            const qcu_spinor *r) {
    const qcu_wilson *bound = &s->bound;
    const int parity = qcu_first_parity(z->sites);
    const double hop = bound->dirac->couplings.hop;
    const qcu_spinor *source = qcu_convert_for_smoother(s, r, &s->r, false),
                     *solution = qcu_convert_for_smoother(s, z, &s->z, false);
    for (int sweep = 0; sweep < sweeps; ++sweep) {
        qcu_hop(bound, adjoint, &bound->between, hop, solution, NULL, QCU_EPILOGUE_ON_HOP,
                &bound->inverse[1 - parity]);
        qcu_hop(bound, adjoint, solution, hop, &bound->between, source, QCU_EPILOGUE_ON_SUM,
                &bound->inverse[parity]);
    }
    qcu_convert_for_smoother(s, z, &s->z, true);
}

#endif
