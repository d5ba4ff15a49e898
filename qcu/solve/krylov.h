/* BiCGStab, CG and GCR as methods of the loop in reliable.h. The first two keep their search
 * directions across an update, and recurrences.h has their scalars; GCR starts again. */
#ifndef QCU_SOLVE_KRYLOV_H
#define QCU_SOLVE_KRYLOV_H

#include "gcr.h"
#include "reliable.h"

/* ---- BiCGStab and CG ---- */

/* For the counters: the fields that a kernel reads or writes, and its complex multiply-adds. */
typedef struct qcu_vector_work {
    int fields, products;
} qcu_vector_work;

QCU_PRIVATE void qcu_launch_vectors(const qcu_iteration *it,
                                    QCU_KERNEL_OF(qcu_vector_arguments) kernel, int wanted,
                                    qcu_vector_work work) {
    const qcu_vector_arguments a = qcu_vectors_of(it, wanted);
    const double columns = it->r.columns;
    qcu_launch_batch(&it->context->device, kernel, &a, a.sites / qcu_lanes_of(it->r.storage),
                     qcu_plain_batch(it->r.columns));
    it->context->bytes += work.fields * columns * (double)qcu_field_bytes(&it->r);
    it->context->flops += 8.0 * work.products * columns * a.sites * a.folds * a.numbers;
}

#define QCU_RUN_VECTORS(it, name, wanted, work)                                                    \
    qcu_launch_vectors(it, QCU_PICK_SHAPE(QCU_PICK_ALL, name, &(it)->r), wanted, work)

static const qcu_vector_work qcu_axpy_work = {3, 1}, qcu_bicgstab_work = {8, 5},
                             qcu_hermitian_cg_work = {7, 3}, qcu_normal_cg_work = {5, 2};

/* out = A in on the wanted columns, and the stage that follows its sums with a and b. */
QCU_PRIVATE void qcu_apply_and_advance(qcu_iteration *it, qcu_mode mode, const qcu_field *out,
                                       const qcu_field *in, const qcu_field *a, const qcu_field *b,
                                       qcu_scalar_stage stage, int wanted) {
    const qcu_linear_operator *op = it->task->inner;
    qcu_device *device = &it->context->device;
    if (!qcu_is_recording(device) && !(qcu_all_states(&it->state) & wanted))
        return;
    const qcu_batch batch = qcu_sums_for(it);
    qcu_vector_arguments vectors = qcu_vectors_of(it, wanted);
    qcu_fused fused = QCU_ZEROED;
    fused.active = vectors.active;
    fused.reduction.summing = op->traits & QCU_FUSES;
    fused.reduction.a = vectors.r = qcu_columns_of(a);
    fused.reduction.b = vectors.p = qcu_columns_of(b);
    fused.reduction.resident = batch.resident;
    op->apply(op, mode, out, in, &fused);
    vectors.t = qcu_columns_of(out);
    if (!fused.reduction.summing)
        qcu_launch_batch(device, QCU_PICK_ANY_SHAPE(QCU_PICK_ALL, reduce, out), &vectors,
                         vectors.sites / qcu_lanes_of(out->storage), batch);
    qcu_take_sums(it, stage, wanted);
}

QCU_PRIVATE void qcu_iterate_bicgstab(qcu_iteration *it) {
    const qcu_mode mode = it->task->mode;
    qcu_apply_and_advance(it, mode, &it->v, &it->p, &it->shadow, NULL, QCU_FIRST_SUMS, QCU_ACTIVE);
    QCU_RUN_VECTORS(it, descend, QCU_ACTIVE, qcu_axpy_work);
    qcu_apply_and_advance(it, mode, &it->t, &it->r, &it->r, &it->shadow, QCU_SECOND_SUMS,
                          QCU_ACTIVE);
    QCU_RUN_VECTORS(it, bicgstab_step, QCU_ACTIVE, qcu_bicgstab_work);
}

/* v = A^+ r */
QCU_PRIVATE void qcu_take_gradient(qcu_iteration *it, int wanted) {
    qcu_apply_and_advance(it, it->task->mode == QCU_PLAIN ? QCU_ADJOINT : QCU_PLAIN, &it->v, &it->r,
                          NULL, NULL, QCU_SECOND_SUMS, wanted);
}

QCU_PRIVATE void qcu_iterate_cg(qcu_iteration *it) {
    const bool hermitian = it->state.recurrence == QCU_HERMITIAN_CG;
    qcu_apply_and_advance(it, it->task->mode, &it->v, &it->p, &it->r, hermitian ? &it->p : NULL,
                          QCU_FIRST_SUMS, QCU_ACTIVE);
    if (!hermitian) {
        QCU_RUN_VECTORS(it, descend, QCU_RUNNING, qcu_axpy_work);
        qcu_take_gradient(it, QCU_RUNNING);
    }
    QCU_RUN_VECTORS(it, cg_step, QCU_ACTIVE,
                    hermitian ? qcu_hermitian_cg_work : qcu_normal_cg_work);
}

QCU_PRIVATE void qcu_renew_directions(qcu_iteration *it) {
    if (it->state.recurrence == QCU_NORMAL_CG)
        qcu_take_gradient(it, QCU_RENEWED);
    QCU_RUN_VECTORS(it, redirect, QCU_RENEWED, qcu_axpy_work);
}

QCU_PRIVATE void qcu_solve_by_recurrence(qcu_iteration *it, qcu_scope *scope) {
    const qcu_krylov *k = it->task;
    const qcu_storage storage = k->inner->like.storage;
    const bool bicgstab = k->method == QCU_BICGSTAB,
               hermitian = k->mode == QCU_NORMAL || k->inner->traits & QCU_HERMITIAN;
    qcu_field *const vectors[] = {&it->r, &it->p, &it->v, &it->t, &it->shadow};
    for (int i = 0; i < (bicgstab ? 5 : 3); ++i)
        *vectors[i] = qcu_take_field(scope, k->b, storage, k->b->columns);
    if (storage != QCU_F64)
        it->step = qcu_take_field(scope, k->b, QCU_F32, k->b->columns);
    it->iterate = bicgstab ? qcu_iterate_bicgstab : qcu_iterate_cg;
    it->after_update = qcu_renew_directions;
    it->state.recurrence = bicgstab    ? QCU_BICGSTAB_RECURRENCE
                           : hermitian ? QCU_HERMITIAN_CG
                                       : QCU_NORMAL_CG;
    it->state.rounding2 = storage == QCU_F64 ? 1e-30 : storage == QCU_F32 ? 1e-13 : 1e-9;
    qcu_solve_reliably(it, scope);
}

/* ---- GCR ---- */

typedef struct qcu_restarted_gcr {
    qcu_gcr gcr;
    /* GCR's vectors are f32 around a 16-bit operator, which works on these two. */
    qcu_linear_operator widened;
    const qcu_linear_operator *narrow;
    qcu_field narrow_in, narrow_out;
    /* Of each column's last run: its orders, and |r|^2 before it and as iterated after it. */
    qcu_gcr_order orders[QCU_MAX_BATCH];
    double before2[QCU_MAX_BATCH], after2[QCU_MAX_BATCH];
} qcu_restarted_gcr;

QCU_PRIVATE void qcu_apply_widened(const qcu_linear_operator *op, qcu_mode mode,
                                   const qcu_field *out, const qcu_field *in,
                                   const qcu_fused *fused) {
    const qcu_restarted_gcr *g = (const qcu_restarted_gcr *)op->self;
    qcu_convert(in, &g->narrow_in);
    qcu_apply_masked(g->narrow, mode, &g->narrow_out, &g->narrow_in, fused->active);
    qcu_convert(&g->narrow_out, out);
}

QCU_PRIVATE void qcu_scale_column(const qcu_field *field, int column, double factor) {
    const qcu_field one = qcu_column_view(field, column, 1);
    QCU_BLAS(ax, qcu_reals(factor, 0, 0), &one);
}

/* One run, after which all columns are due. It works on residuals of length 1, since a
 * preconditioner may have little range. */
QCU_PRIVATE void qcu_run_to_restart(qcu_iteration *it) {
    qcu_restarted_gcr *g = (qcu_restarted_gcr *)it->method;
    memset(g->orders, 0, sizeof g->orders);
    for (int i = 0; i < it->r.columns; ++i) {
        const qcu_progress *p = &it->state.scalars[i].progress;
        const int left = p->budget - p->iterations;
        if (it->state.states[i] == QCU_STOPPED)
            continue;
        g->before2[i] = p->r2;
        g->orders[i].limit = left < it->task->restart ? left : it->task->restart;
        g->orders[i].tolerance2 = fmax(0.9 * p->target2 / p->r2, p->quick_fall2);
        qcu_scale_column(&it->r, i, 1 / sqrt(p->r2));
    }
    qcu_run_gcr(&g->gcr, g->orders);
    for (int i = 0; i < it->r.columns; ++i)
        if (it->state.states[i] != QCU_STOPPED) {
            qcu_scale_column(&it->step, i, sqrt(g->before2[i]));
            g->after2[i] = g->before2[i] * fmax(g->orders[i].r2, 0);
            qcu_count_run(&it->state.scalars[i].progress, g->orders[i].iterations, g->after2[i]);
            it->state.states[i] = QCU_DUE;
        }
    qcu_upload_scalars(it);
}

/* The iterated residual gives the pace, since rounding may hold the true one back. A run that
 * reached the target says little. */
QCU_PRIVATE void qcu_note_pace(qcu_iteration *it) {
    const qcu_restarted_gcr *g = (const qcu_restarted_gcr *)it->method;
    qcu_krylov *k = it->task;
    for (int i = 0; i < it->r.columns; ++i) {
        const qcu_progress *p = &it->state.scalars[i].progress;
        const double before2 = g->before2[i], after2 = g->after2[i];
        if (g->orders[i].limit > 0 && (after2 > p->target2 || !(p->r2 < before2)))
            k->worst_pace =
                fmax(k->worst_pace, after2 < before2 && isfinite(p->r2)
                                        ? 2 * g->orders[i].iterations / log10(before2 / after2)
                                        : (double)INFINITY);
    }
    it->interrupted = k->pace_limit > 0 && k->worst_pace > k->pace_limit;
}

QCU_PRIVATE void qcu_solve_by_gcr(qcu_iteration *it, qcu_scope *scope) {
    const qcu_krylov *k = it->task;
    const qcu_field *like = &k->inner->like;
    qcu_restarted_gcr g = QCU_ZEROED;
    if (like->storage == QCU_I16) {
        g.widened.apply = qcu_apply_widened;
        g.widened.like = qcu_pattern_like(like, QCU_F32, like->columns);
        g.widened.traits = k->inner->traits & QCU_RECORDABLE;
        g.widened.self = &g;
        g.narrow = k->inner;
        g.narrow_in = qcu_take_like(scope, like);
        g.narrow_out = qcu_take_like(scope, like);
    }
    g.gcr.op = g.narrow ? &g.widened : k->inner;
    g.gcr.preconditioner = k->preconditioner;
    g.gcr.mode = k->mode;
    g.gcr.kept = k->kept;
    qcu_prepare_gcr(&g.gcr, scope);
    it->r = g.gcr.r;
    it->step = g.gcr.x;
    it->method = &g;
    it->iterate = qcu_run_to_restart;
    it->after_update = qcu_note_pace;
    it->state.recurrence = QCU_NO_RECURRENCE;
    qcu_solve_reliably(it, scope);
    it->method = NULL;
    qcu_release_gcr(&g.gcr);
}

/* ---- All three ---- */

/* How far the residual may fall between reliable updates, before the iterated one drifts off. */
QCU_PRIVATE double qcu_fall_between_updates(qcu_method method, qcu_storage storage) {
    if (storage == QCU_I16)
        return method == QCU_BICGSTAB ? 0.02 : 0.1;
    return storage == QCU_F64 ? 1e-10 : 1e-2;
}

/* Its work space is dry if `outer` is, and nothing runs then. */
QCU_PRIVATE void qcu_run_krylov(qcu_krylov *k, const qcu_scope *outer) {
    const qcu_storage storage = k->inner->like.storage;
    qcu_scope scope = qcu_scope_inside(outer);
    qcu_iteration it = QCU_ZEROED;
    it.context = scope.context;
    it.task = k;
    k->worst_pace = 0;
    for (qcu_progress *p = k->progress; p < k->progress + k->b->columns; ++p) {
        p->fall2 = pow(qcu_fall_between_updates(k->method, storage), 2);
        p->quick_fall2 =
            k->quick_fall2 != 0 ? k->quick_fall2 : fmin(p->fall2, storage == QCU_I16 ? 1e-5 : 1e-7);
        p->patience = (k->method == QCU_CG ? 10000 : 2000) / (k->impatient ? 6 : 1);
    }
    (k->method == QCU_GCR ? qcu_solve_by_gcr : qcu_solve_by_recurrence)(&it, &scope);
    qcu_scope_close(&scope);
}

#endif
