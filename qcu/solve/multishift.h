/* CG for (A + offset_i) x_i = b with all offsets in one Krylov space, that of the Hermitian A.
 *
 * It is CG on A, with its reliable updates, and the residual of a shift is zeta times that of A.
 * The shifts' x and p would be most of the traffic. So several residuals are kept, and a shift
 * only follows their coefficients until one kernel applies them all. No update reaches the x_i:
 * they are guesses, whose true residuals are still to be checked. */
#ifndef QCU_SOLVE_MULTISHIFT_H
#define QCU_SOLVE_MULTISHIFT_H

#include "krylov.h"

enum { QCU_KEPT_RESIDUALS = 8 };

/* One shift of one source. */
typedef struct qcu_shift {
    double offset, zeta; /* zeta starts at 1, and is 0 once the shift is dropped */
    double ratio, lag;   /* the last zeta over the one before, and (1 - ratio) / alpha */
    int iterations;
    bool moved; /* since its vectors were last written */
    /* The weights of the kept residuals, and last of the stored p, in p and in what x lacks. */
    double in_p[QCU_KEPT_RESIDUALS + 1], in_x[QCU_KEPT_RESIDUALS + 1];
} qcu_shift;

typedef struct qcu_multishift_arguments {
    const qcu_iteration_state *state;
    qcu_shift *shifts;           /* [shift][source], as x and p */
    qcu_columns x, p, residuals; /* the last is [slot][source] */
    int count, sources, slot;
    int64_t quads;
} qcu_multishift_arguments;

#define QCU_TEMPLATE "../solve/multishift.inc.h"
#include "../core/each_precision.h"

/* After the iteration whose residual r is in the slot: p = zeta r + beta_i p, x += alpha_i p. A
 * shift is dropped at the target, or at the rounding of the iteration. */
QCU_KERNEL(qcu_advance_shifts_kernel, qcu_multishift_arguments) {
    const qcu_multishift_arguments *a = QCU_ARGUMENTS(qcu_multishift_arguments);
    QCU_FOR_ITEMS (i) {
        qcu_shift s = a->shifts[i];
        const qcu_scalars *base = &a->state->scalars[i % a->sources];
        const qcu_progress *progress = &base->progress;
        const bool moves = s.zeta != 0 && s.iterations < progress->iterations;
        const double alpha = base->descent.re, beta = base->last_beta * s.ratio * s.ratio,
                     shift = s.offset + base->last_beta * s.lag, ratio = 1 / (1 + alpha * shift);
        QCU_FOR_UNROLLED (j, QCU_KEPT_RESIDUALS + 1) {
            const double p = a->slot ? s.in_p[j] : j == QCU_KEPT_RESIDUALS;
            s.in_p[j] = !moves ? p : j == a->slot ? s.zeta : beta * p;
            s.in_x[j] = (a->slot ? s.in_x[j] : 0) + (moves ? alpha * ratio * s.in_p[j] : 0);
        }
        s.moved = moves || (a->slot && s.moved);
        if (moves) {
            const double zeta = s.zeta * ratio,
                         enough2 = fmax(progress->target2, a->state->rounding2 * progress->first2);
            s.zeta = zeta * zeta * progress->r2 > enough2 ? zeta : 0;
            s.ratio = ratio;
            s.lag = ratio * shift;
            ++s.iterations;
        }
        a->shifts[i] = s;
    }
}

QCU_PRIVATE void qcu_iterate_shifts(void *iteration) {
    qcu_iteration *it = (qcu_iteration *)iteration;
    qcu_multishift_arguments a = *(const qcu_multishift_arguments *)it->method;
    a.state = it->resident;
    it->kept = a.residuals;
    for (a.slot = 0; a.slot < QCU_KEPT_RESIDUALS; ++a.slot) {
        it->kept.data = qcu_column_data(a.residuals, a.slot * a.sources);
        qcu_iterate_once(it);
        qcu_launch(&it->context->device, qcu_advance_shifts_kernel, &a, a.count, QCU_LIGHT_ITEMS);
    }
    qcu_launch_each(it->context,
                    QCU_PICK_QUADS(update_shifts_kernel, qcu_step_storage(it->r.storage)), &a,
                    a.quads, a.sources);
}

/* Runs the CG that `k` describes. x is in qcu_step_storage of the iteration's, with a column for
 * each entry of `shifts`. Those bring their offset and zeta, and take back their iterations. */
QCU_PRIVATE void qcu_run_multishift(qcu_krylov *k, const qcu_field *x, qcu_shift *shifts) {
    const size_t bytes = sizeof *shifts * (size_t)x->columns;
    qcu_scope scope = qcu_scope_open(x->context);
    const qcu_field p = qcu_take_like(&scope, x),
                    residuals =
                        qcu_take_field(&scope, x, x->storage, QCU_KEPT_RESIDUALS * k->b->columns);
    qcu_multishift_arguments a = QCU_ZEROED;
    a.shifts = (qcu_shift *)qcu_take_upload(&scope, shifts, bytes);
    a.x = qcu_columns_of(x);
    a.p = qcu_columns_of(&p);
    a.residuals = qcu_columns_of(&residuals);
    a.count = x->columns;
    a.sources = k->b->columns;
    a.quads = (int64_t)qcu_field_bytes(x) / 8 / qcu_storage_bytes(x->storage);
    qcu_field_clear(x);
    qcu_field_clear(&p);
    qcu_field_clear(&residuals);
    qcu_iteration it = QCU_ZEROED;
    qcu_prepare_recurrence(&it, k, &scope);
    it.iterate = qcu_iterate_shifts;
    it.method = &a;
    it.stride = QCU_KEPT_RESIDUALS;
    qcu_solve_reliably(&it, k, &scope);
    qcu_device_copy(&x->context->device, shifts, a.shifts, bytes);
    qcu_device_wait(&x->context->device);
    qcu_scope_close(&scope);
}

#endif
