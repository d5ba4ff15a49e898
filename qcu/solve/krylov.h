/* BiCGStab, CG and GCR as methods of the loop in reliable.h. The first two keep their search
 * directions across an update, and recurrences.h has their scalars; GCR starts again. */
#ifndef QCU_SOLVE_KRYLOV_H
#define QCU_SOLVE_KRYLOV_H

#include "gcr.h"
#include "reliable.h"

/* ---- BiCGStab and CG ---- */

/* The moves of a stage, whose operator has left its result in t. */
QCU_PRIVATE void qcu_make_moves(const qcu_iteration *it, qcu_scalar_stage stage,
                                const qcu_field *t) {
    /* For the counters, by stage: fields read or written, and complex multiply-adds. */
    static const double fields[] = {3, 8, 7, 5, 3, 3}, products[] = {1, 5, 3, 2, 1, 1};
    const int columns = it->r.columns;
    qcu_vector_arguments a = qcu_vectors_of(it);
    a.t = qcu_columns_of(t);
    if (stage == QCU_NORMAL_BETA)
        a.z = a.t;
    if (stage == QCU_HERMITIAN_ALPHA)
        a.kept = it->kept;
    a.finds_alpha = stage == QCU_BICGSTAB_ALPHA;
    const qcu_storage storage = it->r.storage;
    const int colours = it->context->colours;
    QCU_KERNEL_OF(qcu_vector_arguments) kernel = QCU_PICK_VECTORS(QCU_PICK_ALL, move, storage);
    if (a.reals == 8 * colours && a.portions == 1)
        kernel = a.finds_alpha ? QCU_PICK_LANES(descend, colours, storage)
                               : QCU_PICK_LANES(make_moves, colours, storage);
    if (it->task->inner->moves && !a.finds_alpha)
        kernel = it->task->inner->moves;
    qcu_launch_each(it->context, kernel, &a, a.sites / qcu_lanes_of(storage), columns);
    it->context->bytes += fields[stage] * columns * (double)qcu_field_bytes(&it->r);
    it->context->flops += 4 * products[stage] * columns * a.reals * (double)qcu_field_sites(&it->r);
}

/* On the running columns: out = A in, its sums with a and b, the scalars, and the moves. */
QCU_PRIVATE void qcu_run_stage(qcu_iteration *it, qcu_scalar_stage stage, const qcu_field *out,
                               const qcu_field *in, const qcu_field *a, const qcu_field *b) {
    const qcu_linear_operator *op = it->task->inner;
    const qcu_mode mode = it->task->mode, adjoint = mode == QCU_PLAIN ? QCU_ADJOINT : QCU_PLAIN;
    qcu_device *device = &it->context->device;
    if (!qcu_is_recording(device) && !(qcu_all_states(&it->state) & QCU_RUNNING))
        return;
    const qcu_batch batch = qcu_sums_for(it, stage);
    qcu_vector_arguments vectors = qcu_vectors_of(it);
    qcu_fused fused = QCU_ZEROED;
    fused.active.states = it->resident->states;
    fused.active.wanted = QCU_RUNNING;
    fused.reduction.summing = op->traits & QCU_FUSES && !(op->traits & QCU_BY_PARITIES);
    fused.reduction.a = vectors.z = qcu_columns_of(a);
    fused.reduction.b = vectors.p = qcu_columns_of(b);
    fused.reduction.resident = batch.resident;
    op->apply(op, stage == QCU_NORMAL_BETA ? adjoint : mode, out, in, &fused);
    vectors.t = qcu_columns_of(out);
    if (!fused.reduction.summing)
        qcu_launch_batch(device, QCU_PICK_VECTORS(QCU_PICK_ALL, reduce, out->storage), &vectors,
                         vectors.sites / qcu_lanes_of(out->storage), batch);
    qcu_take_sums(it, stage);
    qcu_make_moves(it, stage, out);
}

QCU_PRIVATE void qcu_iterate_once(qcu_iteration *it) {
    if (it->state.first_stage == QCU_BICGSTAB_ALPHA) {
        qcu_run_stage(it, QCU_BICGSTAB_ALPHA, &it->v, &it->p, &it->shadow, NULL);
        qcu_run_stage(it, QCU_BICGSTAB_OMEGA, &it->t, &it->r, &it->r, &it->shadow);
    } else if (it->state.first_stage == QCU_HERMITIAN_ALPHA) {
        qcu_run_stage(it, QCU_HERMITIAN_ALPHA, &it->v, &it->p, &it->r, &it->p);
    } else {
        qcu_run_stage(it, QCU_NORMAL_BETA, &it->v, &it->r, NULL, NULL);
        qcu_run_stage(it, QCU_NORMAL_ALPHA, &it->v, &it->p, &it->r, NULL);
    }
}

QCU_PRIVATE void qcu_iterate_recurrence(void *iteration) {
    for (int i = 0; i < ((const qcu_iteration *)iteration)->stride; ++i)
        qcu_iterate_once((qcu_iteration *)iteration);
}

QCU_PRIVATE void qcu_renew_directions(void *iteration) {
    qcu_make_moves((const qcu_iteration *)iteration, QCU_TRUE_RESIDUAL, NULL);
}

/* `it` starts zeroed. */
QCU_PRIVATE void qcu_prepare_recurrence(qcu_iteration *it, const qcu_krylov *k, qcu_scope *scope) {
    const qcu_storage storage = k->inner->like.storage;
    const bool bicgstab = k->method == QCU_BICGSTAB,
               hermitian = k->mode == QCU_NORMAL || k->inner->traits & QCU_HERMITIAN;
    qcu_field *const vectors[] = {&it->r, &it->p, &it->v, &it->t, &it->shadow};
    for (int i = 0; i < (bicgstab ? 5 : 3); ++i)
        *vectors[i] = qcu_take_field(scope, k->b, storage, k->b->columns);
    if (storage != QCU_F64)
        it->step = qcu_take_field(scope, k->b, QCU_F32, k->b->columns);
    /* CG's steps are the more sensitive to rounding, and a Hermitian one makes half as many. */
    if (storage == QCU_I16 && (bicgstab || !hermitian)) {
        it->recent = qcu_take_like(scope, &it->r);
        it->state.most_held = bicgstab ? 7 : 3;
    }
    it->iterate = qcu_iterate_recurrence;
    it->after_update = qcu_renew_directions;
    /* A turn of a device loop costs more than the kernels that find their one column waiting. */
    it->stride = k->b->columns == 1 && k->inner->traits & QCU_FUSES ? 2 : 1;
    it->state.first_stage = bicgstab    ? QCU_BICGSTAB_ALPHA
                            : hermitian ? QCU_HERMITIAN_ALPHA
                                        : QCU_NORMAL_BETA;
    it->state.rounding2 = storage == QCU_F64 ? 1e-30 : storage == QCU_F32 ? 1e-13 : 1e-9;
}

/* ---- GCR ---- */

typedef struct qcu_restarted_gcr {
    qcu_gcr gcr;
    qcu_recording recording; /* of a run */
    /* GCR's vectors are f32 around a 16-bit operator, which works on these two. */
    qcu_linear_operator widened;
    const qcu_linear_operator *narrow;
    qcu_field narrow_in, narrow_out;
    double before2[QCU_MAX_BATCH]; /* each column's |r|^2 before its last run */
} qcu_restarted_gcr;

QCU_PRIVATE void qcu_apply_widened(const qcu_linear_operator *op, qcu_mode mode,
                                   const qcu_field *out, const qcu_field *in,
                                   const qcu_fused *fused) {
    const qcu_restarted_gcr *g = (const qcu_restarted_gcr *)op->self;
    qcu_convert(in, &g->narrow_in);
    qcu_apply_masked(g->narrow, mode, &g->narrow_out, &g->narrow_in, fused->active);
    qcu_convert(&g->narrow_out, out);
}

QCU_PRIVATE void qcu_enqueue_run(void *gcr) { qcu_enqueue_gcr((qcu_gcr *)gcr, qcu_all_columns()); }

/* One run, after which all columns are due. It works on residuals of length 1, since a
 * preconditioner may have little range. */
QCU_PRIVATE void qcu_run_to_restart(void *iteration) {
    qcu_iteration *it = (qcu_iteration *)iteration;
    qcu_restarted_gcr *g = (qcu_restarted_gcr *)it->method;
    qcu_gcr_order *orders = g->gcr.control.orders;
    memset(&g->gcr.control, 0, sizeof g->gcr.control);
    for (int i = 0; i < it->r.columns; ++i) {
        const qcu_progress *p = &it->state.scalars[i].progress;
        const qcu_field r = qcu_column_view(&it->r, i, 1);
        if (p->stopping)
            continue;
        g->before2[i] = p->r2;
        orders[i].limit = (int)fmin(p->budget - p->iterations, it->task->restart);
        orders[i].tolerance2 = fmax(0.9 * p->target2 / p->r2, p->quick_fall2);
        QCU_BLAS(ax, qcu_reals(1 / sqrt(p->r2), 0, 0), &r);
    }
    if (!qcu_is_recorded(g->recording) && qcu_can_record(g->gcr.op) &&
        qcu_can_record(g->gcr.preconditioner))
        g->recording = qcu_record_together(it->context, qcu_enqueue_run, &g->gcr);
    qcu_set_gcr_orders(&g->gcr, orders);
    qcu_replay_together(it->context, g->recording, qcu_enqueue_run, &g->gcr);
    if (qcu_is_recorded(g->recording))
        qcu_fetch_control(&g->gcr);
    for (int i = 0; i < it->r.columns; ++i) {
        qcu_progress *p = &it->state.scalars[i].progress;
        const qcu_field step = qcu_column_view(&it->step, i, 1);
        if (p->stopping)
            continue;
        QCU_BLAS(ax, qcu_reals(sqrt(p->r2), 0, 0), &step);
        p->strikes += !(orders[i].r2 < 1);
        p->iterations += orders[i].iterations - 1;
        qcu_count_iteration(p, p->r2 * (orders[i].r2 < 0 ? 0 : orders[i].r2));
        it->state.states[i] = qcu_state_when_due(p);
    }
    qcu_upload_scalars(it);
}

/* The iterated residual gives the pace, since rounding may hold the true one back. A run that
 * reached the target says little. */
QCU_PRIVATE void qcu_note_pace(void *iteration) {
    const qcu_iteration *it = (const qcu_iteration *)iteration;
    const qcu_restarted_gcr *g = (const qcu_restarted_gcr *)it->method;
    const qcu_gcr_order *orders = g->gcr.control.orders;
    for (int i = 0; i < it->r.columns; ++i) {
        const qcu_progress *p = &it->state.scalars[i].progress;
        const double fall2 = fmax(orders[i].r2, 0),
                     pace = fall2 < 1 && isfinite(p->r2) ? -2 * orders[i].iterations / log10(fall2)
                                                         : (double)INFINITY;
        if (orders[i].limit && (g->before2[i] * fall2 > p->target2 || !(p->r2 < g->before2[i])))
            it->task->worst_pace = fmax(it->task->worst_pace, pace);
    }
}

/* `it` and `g` start zeroed. */
QCU_PRIVATE void qcu_prepare_restarts(qcu_iteration *it, qcu_restarted_gcr *g, const qcu_krylov *k,
                                      qcu_scope *scope) {
    const qcu_field *like = &k->inner->like;
    if (like->storage == QCU_I16) {
        g->widened = qcu_operator_of(qcu_apply_widened, g, like, k->inner->traits & QCU_RECORDABLE);
        g->widened.like.storage = QCU_F32;
        g->narrow = k->inner;
        g->narrow_in = qcu_take_like(scope, like);
        g->narrow_out = qcu_take_like(scope, like);
    }
    g->gcr.op = g->narrow ? &g->widened : k->inner;
    g->gcr.preconditioner = k->preconditioner;
    g->gcr.mode = k->mode;
    g->gcr.kept = k->kept;
    g->gcr.restart = k->restart;
    qcu_prepare_gcr(&g->gcr, scope);
    it->r = g->gcr.r;
    it->step = g->gcr.x;
    it->method = g;
    it->iterate = qcu_run_to_restart;
    it->after_update = qcu_note_pace;
    it->state.first_stage = QCU_TRUE_RESIDUAL;
}

/* Any of the three. Its work space is dry if `outer` is, and nothing runs then. */
QCU_PRIVATE void qcu_run_krylov(qcu_krylov *k, const qcu_scope *outer) {
    qcu_scope scope = qcu_scope_inside(outer);
    qcu_iteration it = QCU_ZEROED;
    qcu_restarted_gcr restarted = QCU_ZEROED;
    if (k->method == QCU_GCR)
        qcu_prepare_restarts(&it, &restarted, k, &scope);
    else
        qcu_prepare_recurrence(&it, k, &scope);
    qcu_solve_reliably(&it, k, &scope);
    qcu_discard(restarted.recording);
    qcu_scope_close(&scope);
}

#endif
