/* Red-black Gauss-Seidel: z_q = -A_qq^-1 M_qp z_p, then z_p = A_pp^-1 (r - M_pq z_q). A sweep is
 * two hops and nothing else: no sums, no vector kernels. It damps the high modes of the error,
 * which the next level cannot see. All ranks smooth together, and r may be NULL for zero. */
#ifndef QCU_MULTIGRID_SMOOTHER_H
#define QCU_MULTIGRID_SMOOTHER_H

#include "../dirac/wilson/forms.h"
#include "coarse_operator.h"

typedef struct qcu_convert_arguments {
    qcu_columns single, stored;
    qcu_active_mask active;
    bool widening;
} qcu_convert_arguments;

#define QCU_ALL_LANES
#define QCU_COLOUR_TEMPLATE "../multigrid/convert.inc.h"
#include "../core/each_storage.h"

/* From f32 to 16 bits or back, in one launch for all active columns. */
QCU_PRIVATE void qcu_convert_batch(const qcu_field *from, const qcu_field *to,
                                   qcu_active_mask active) {
    const bool widening = to->storage == QCU_F32;
    const qcu_convert_arguments a = {qcu_columns_of(widening ? to : from),
                                     qcu_columns_of(widening ? from : to), active, widening};
    qcu_launch_each(to->context, QCU_PICK_LANES(convert_batch, to->context->colours, QCU_I16), &a,
                    to->part_sites[0] / qcu_lanes_of(QCU_I16), to->columns);
}

typedef struct qcu_smoother {
    qcu_prepared_form wilson;
    qcu_field r, z; /* with columns only if it works in 16 bits */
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

/* Improves z as a solution of level 0's asymmetric Schur system, or of its adjoint. */
QCU_PRIVATE void qcu_smooth(const qcu_smoother *s, qcu_mode mode, int sweeps, const qcu_field *z,
                            const qcu_field *r, qcu_active_mask active) {
    const qcu_prepared_form *w = &s->wilson;
    const bool rounds = s->z.columns > 0;
    const qcu_field solution = qcu_column_view(rounds ? &s->z : z, 0, z->columns),
                    between = qcu_column_view(&w->between, 0, z->columns),
                    *source = r && rounds ? &s->r : r;
    if (source != r)
        qcu_convert_batch(r, source, active);
    if (rounds)
        qcu_convert_batch(z, &solution, active);
    for (int sweep = 0; sweep < sweeps; ++sweep) {
        qcu_hop_masked(w, mode, QCU_THEN_INVERSE, &between, &solution, NULL, active);
        qcu_hop_masked(w, mode, QCU_THEN_INVERSE, &solution, &between, source, active);
    }
    if (rounds)
        qcu_convert_batch(&solution, z, active);
}

/* The same on a coarse level, from `start` to the even sites of z; its odd ones are work space.
 * Without a checkerboard a sweep is two steps of Jacobi, with `spare` in between. */
QCU_PRIVATE void qcu_smooth_coarse(const qcu_coarse_operator *op, int sweeps, const qcu_field *z,
                                   const qcu_field *start, const qcu_field *r,
                                   const qcu_field *spare) {
    const bool checkered = op->lattice.checkered;
    const qcu_field even = qcu_parity_view(z, 0),
                    between = checkered ? qcu_parity_view(z, 1) : *spare;
    for (int sweep = 0; sweep < sweeps; ++sweep) {
        qcu_apply_coarse_part(op, QCU_COARSE_HOPS, &between, -1, sweep ? z : start,
                              checkered ? NULL : r);
        qcu_apply_coarse_part(op, QCU_COARSE_HOPS, &even, -1, &between, r);
    }
}

#endif
