/* Red-black Gauss-Seidel on level 0: z_q = -A_qq^-1 M_qp z_p, then z_p = A_pp^-1 (r - M_pq z_q). A
 * sweep is two dslashes and nothing else: no sums, no vector kernels. It damps the high modes of
 * the error, which the coarse levels cannot see. */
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
    qcu_wilson wilson;
    qcu_field r, z; /* with data only if it works in 16 bits */
} qcu_smoother;

/* For f32 fields like `like`. The struct starts zeroed. False on all ranks if one fails. */
QCU_PRIVATE bool qcu_prepare_smoother(qcu_smoother *s, qcu_scope *scope, qcu_dirac *dirac,
                                      qcu_storage storage, const qcu_field *like) {
    const qcu_field stored = qcu_pattern_like(like, storage, like->columns);
    if (storage != QCU_F32) {
        s->r = qcu_take_like(scope, &stored);
        s->z = qcu_take_like(scope, &stored);
    }
    return qcu_prepare_wilson(&s->wilson, scope, dirac, QCU_SCHUR_SYMMETRIC, QCU_PLAIN, &stored,
                              QCU_FAST_LINKS);
}

/* From f32 to 16 bits or back, in one launch for all active columns. */
QCU_PRIVATE void qcu_convert_batch(const qcu_field *to, const qcu_field *from,
                                   qcu_active_mask active) {
    qcu_context *context = to->context;
    const bool widening = to->storage == QCU_F32;
    const qcu_field *single = widening ? to : from, *stored = widening ? from : to;
    const qcu_convert_arguments a = {qcu_columns_of(single), qcu_columns_of(stored), active,
                                     widening};
    qcu_launch_batch(
        &context->device, QCU_PICK_LANES(convert_batch, context->colours, stored->storage), &a,
        context->geometry.sites / qcu_lanes_of(stored->storage), qcu_plain_batch(single->columns));
}

/* Improves z as a solution of the asymmetric Schur system or its adjoint. r may be NULL for zero.
 * All ranks together. */
QCU_PRIVATE void qcu_smooth(const qcu_smoother *s, qcu_mode mode, int sweeps, const qcu_field *z,
                            const qcu_field *r, qcu_active_mask active) {
    const qcu_wilson *w = &s->wilson;
    const qcu_field *source = r && s->r.data ? &s->r : r, *solution = s->z.data ? &s->z : z;
    if (source != r)
        qcu_convert_batch(source, r, active);
    if (solution != z)
        qcu_convert_batch(solution, z, active);
    for (int sweep = 0; sweep < sweeps; ++sweep) {
        qcu_hop_masked(w, mode, QCU_THEN_INVERSE, &w->between, solution, NULL, active);
        qcu_hop_masked(w, mode, QCU_THEN_INVERSE, solution, &w->between, source, active);
    }
    if (solution != z)
        qcu_convert_batch(z, solution, active);
}

#endif
