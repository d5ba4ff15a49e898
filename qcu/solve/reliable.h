/* The loop of every mixed-precision solve, on a batch whose columns each converge by themselves:
 *
 *     while a column goes on:
 *         until a column is due: iterate r and step, in the low precision
 *         for those that are:    x += step, r = b - A x in f64
 *
 * A method gives its iteration, and what it does after such a reliable update. The scalars live in
 * device memory, and kernels skip the columns that have nothing to do. In a device loop a small
 * kernel advances the scalars; otherwise the host does, between the same launches. */
#ifndef QCU_SOLVE_RELIABLE_H
#define QCU_SOLVE_RELIABLE_H

#include "vectors.h"

/* A x = b for each column. x and b are f64. */
typedef struct qcu_krylov {
    qcu_method method;                        /* CG, BiCGStab or GCR */
    const qcu_linear_operator *exact, *inner; /* A in f64, and in the storage of the iteration */
    qcu_mode mode;                            /* of both */
    const qcu_field *x, *b;
    qcu_progress *progress; /* brings each column's target and budget, takes back its counts */
    bool impatient;         /* something else can be tried if this stalls */
    bool resumes;           /* from x and the progress of an earlier run; otherwise from zero */

    /* GCR's. */
    const qcu_linear_operator *preconditioner; /* or NULL; in qcu_step_storage of the iteration's */
    int restart, kept;  /* as in qcu_gcr; a reliable update follows each restart */
    double quick_fall2; /* unless 0, by how much |r|^2 may fall in those iterations */
    /* Iterations per digit between two updates. Unless the limit is 0, a slower pace ends the run,
     * and the columns that have not stopped may resume. */
    double pace_limit, worst_pace;
} qcu_krylov;

QCU_PRIVATE qcu_krylov qcu_krylov_of(const qcu_linear_operator *exact, qcu_mode mode,
                                     const qcu_field *x, const qcu_field *b,
                                     qcu_progress *progress) {
    qcu_krylov k = QCU_ZEROED;
    k.exact = exact;
    k.mode = mode;
    k.x = x;
    k.b = b;
    k.progress = progress;
    return k;
}

/* Where steps are added up between reliable updates. */
QCU_PRIVATE qcu_storage qcu_step_storage(qcu_storage storage) {
    return storage == QCU_I16 ? QCU_F32 : storage;
}

typedef struct qcu_iteration {
    qcu_context *context;
    qcu_krylov *task;
    qcu_loop_body iterate, after_update;         /* both take the iteration */
    void *method;                                /* what those two keep, or NULL */
    int stride;                                  /* iterations in a call of the first */
    qcu_field r, p, v, t, shadow, recent, image; /* without data where the method has none */
    qcu_field step;                              /* without data if steps go straight to x */
    qcu_columns kept;                            /* as in qcu_vector_arguments */
    qcu_iteration_state state, *resident;        /* on the host, and on the device */
    qcu_device_loop inner_loop, outer_loop;
    double flops, bytes; /* the context's counters before the last update */
} qcu_iteration;

/* ---- Kernels and sums ---- */

/* The back end has room for the sums of QCU_MAX_BATCH fields. With more copies than that in a
 * batch, an item takes all copies of its site. */
QCU_PRIVATE qcu_vector_arguments qcu_vectors_of(const qcu_iteration *it) {
    const qcu_site_shape shape = it->r.shape;
    const int folds = shape.copies * it->r.columns > QCU_MAX_BATCH ? shape.copies : 1;
    qcu_vector_arguments a = QCU_ZEROED;
    a.state = it->resident;
    a.sites = (int)(qcu_field_sites(&it->r) / folds);
    a.reals = shape.reals;
    a.portions = folds * ((shape.reals / 2 - 1) / QCU_MAX_SITE_NUMBERS + 1);
    a.z = qcu_columns_of(&it->r);
    a.p = qcu_columns_of(&it->p);
    a.v = qcu_columns_of(&it->v);
    a.shadow = qcu_columns_of(&it->shadow);
    a.recent = qcu_columns_of(&it->recent);
    a.step = qcu_columns_of(it->step.data ? &it->step : it->task->x);
    a.x = qcu_columns_of(it->task->x);
    a.b = qcu_columns_of(it->task->b);
    return a;
}

/* In a device loop the sums stay on the device. */
QCU_PRIVATE qcu_batch qcu_sums_for(const qcu_iteration *it, qcu_scalar_stage stage) {
    const bool recording = qcu_is_recording(&it->context->device);
    return qcu_summing_batch(it->r.columns,
                             recording ? it->resident->sums[stage == QCU_BICGSTAB_ALPHA][0] : NULL);
}

typedef struct qcu_advance_arguments {
    qcu_iteration_state *state;
    qcu_scalar_stage stage;
    qcu_device_loop inner_loop, outer_loop;
} qcu_advance_arguments;

/* It sets a condition only where that may change. */
QCU_KERNEL(qcu_advance_kernel, qcu_advance_arguments) {
    const qcu_advance_arguments *a = QCU_ARGUMENTS(qcu_advance_arguments);
    int state = QCU_STOPPED;
    bool pauses = false;
    QCU_FOR_ITEMS (column) {
        qcu_advance(a->state, (int)column, a->stage);
        state = a->state->states[column];
        if (a->stage == QCU_TRUE_RESIDUAL)
            pauses = a->state->scalars[column].progress.iterations > a->state->pause_at;
    }
    const bool active = qcu_vote_any(state != QCU_STOPPED), due = qcu_vote_any(state & QCU_WAITING);
    if (due || a->stage == QCU_TRUE_RESIDUAL)
        qcu_set_condition(a->inner_loop, active && !due);
    if (a->stage == QCU_TRUE_RESIDUAL)
        qcu_set_condition(a->outer_loop, !qcu_vote_any(pauses) && active);
}

QCU_PRIVATE void qcu_upload_scalars(const qcu_iteration *it) {
    qcu_device_upload(&it->context->device, it->resident, &it->state,
                      offsetof(qcu_iteration_state, sums));
}

/* Turns the sums just launched into new scalars, in one all-reduce. */
QCU_PRIVATE void qcu_take_sums(qcu_iteration *it, qcu_scalar_stage stage) {
    qcu_context *context = it->context;
    const bool only_keeps = stage == QCU_BICGSTAB_ALPHA;
    const int count = it->r.columns * QCU_MAX_KERNEL_SUMS;
    double *resident = it->resident->sums[only_keeps][0], *sums = it->state.sums[only_keeps][0];
    if (qcu_is_recording(&context->device)) {
        const qcu_advance_arguments a = {it->resident, stage, it->inner_loop, it->outer_loop};
        qcu_sum_resident(context, resident, count);
        if (!only_keeps)
            qcu_launch(&context->device, qcu_advance_kernel, &a, it->r.columns, QCU_LIGHT_ITEMS);
        return;
    }
    qcu_allow_interruption(context);
    qcu_collect_sums(context, sums, count);
    if (only_keeps) {
        qcu_device_upload(&context->device, resident, sums, sizeof(double) * (size_t)count);
        return;
    }
    for (int column = 0; column < it->r.columns; ++column)
        qcu_advance(&it->state, column, stage);
    qcu_upload_scalars(it);
}

/* ---- The loop ---- */

/* The columns that are due get r = b - image, or b if there is none. */
QCU_PRIVATE void qcu_replace_residual(qcu_iteration *it, const qcu_field *image) {
    qcu_vector_arguments a = qcu_vectors_of(it);
    a.image = qcu_columns_of(image);
    qcu_launch_batch(&it->context->device,
                     QCU_PICK_VECTORS(QCU_PICK_ONE, replace_residual, it->r.storage), &a, a.sites,
                     qcu_sums_for(it, QCU_TRUE_RESIDUAL));
    qcu_take_sums(it, QCU_TRUE_RESIDUAL);
    it->after_update(it);
}

QCU_PRIVATE void qcu_update_reliably(qcu_iteration *it) {
    const qcu_vector_arguments a = qcu_vectors_of(it);
    const qcu_active_mask due = {it->resident->states, QCU_DUE};
    if (it->step.data)
        qcu_launch_each(it->context, QCU_PICK_VECTORS(QCU_PICK_ONE, add_step, it->r.storage), &a,
                        a.sites, it->r.columns);
    qcu_apply_masked(it->task->exact, it->task->mode, &it->image, it->task->x, due);
    qcu_replace_residual(it, &it->image);
}

QCU_PRIVATE bool qcu_some_column_goes_on(void *iteration) {
    const qcu_iteration *it = (const qcu_iteration *)iteration;
    const qcu_krylov *k = it->task;
    return qcu_all_states(&it->state) && !(k->pace_limit > 0 && k->worst_pace > k->pace_limit);
}

/* A column stops only at an update. */
QCU_PRIVATE bool qcu_no_column_is_due(void *iteration) {
    return !(qcu_all_states(&((const qcu_iteration *)iteration)->state) & QCU_WAITING);
}

QCU_PRIVATE void qcu_iterate_and_update(void *iteration) {
    qcu_iteration *it = (qcu_iteration *)iteration;
    it->inner_loop = qcu_new_loop(&it->context->device);
    qcu_while(&it->context->device, it->inner_loop, qcu_no_column_is_due, it->iterate, it);
    it->flops = it->context->flops;
    it->bytes = it->context->bytes;
    qcu_update_reliably(it);
}

QCU_PRIVATE void qcu_iterate_to_the_end(void *iteration) {
    qcu_iteration *it = (qcu_iteration *)iteration;
    qcu_device *device = &it->context->device;
    it->outer_loop = qcu_new_loop(device);
    qcu_while(device, it->outer_loop, qcu_some_column_goes_on, qcu_iterate_and_update, it);
}

/* After some tenths of a second on a GPU, so that the host can be asked to interrupt. */
QCU_PRIVATE void qcu_plan_pause(qcu_iteration *it) {
    const double sites = (double)it->context->geometry.sites * it->r.shape.copies * it->r.columns;
    int done = 0;
    for (int column = 0; column < it->r.columns; ++column)
        done = (int)fmax(done, it->state.scalars[column].progress.iterations);
    it->state.pause_at = (int)fmin(done + fmin(4e8 / sites, 8192), 2e9);
    qcu_upload_scalars(it);
}

/* As a device loop if the operators allow it. GCR has a loop of its own between updates. Recording
 * counts the work of each part once, so the counters are then set by how often they ran. */
QCU_PRIVATE void qcu_run_loop(qcu_iteration *it) {
    qcu_context *context = it->context;
    const double flops = context->flops, bytes = context->bytes;
    qcu_recording recording = QCU_ZEROED;
    if (qcu_all_states(&it->state) && it->state.first_stage != QCU_TRUE_RESIDUAL &&
        qcu_can_record(it->task->inner) && qcu_can_record(it->task->exact))
        recording = qcu_record_together(context, qcu_iterate_to_the_end, it);
    if (!qcu_is_recorded(recording)) {
        qcu_iterate_to_the_end(it);
        return;
    }
    do {
        qcu_plan_pause(it);
        qcu_replay_together(context, recording, qcu_iterate_to_the_end, it);
        qcu_device_copy(&context->device, &it->state, it->resident, sizeof it->state);
        qcu_device_wait(&context->device);
    } while (qcu_goes_on(context) && qcu_all_states(&it->state));
    qcu_discard(recording);
    double calls = 0, updates = 0;
    for (int i = 0; i < it->r.columns; ++i) {
        calls += (double)it->state.scalars[i].progress.iterations / it->stride / it->r.columns;
        updates += (double)it->state.scalars[i].progress.updates / it->r.columns;
    }
    context->flops = flops + calls * (it->flops - flops) + updates * (context->flops - it->flops);
    context->bytes = bytes + calls * (it->bytes - bytes) + updates * (context->bytes - it->bytes);
}

/* How far the residual may fall between reliable updates, before the iterated one drifts off. */
QCU_PRIVATE void qcu_space_updates(qcu_progress *p, const qcu_krylov *k) {
    const qcu_storage storage = k->inner->like.storage;
    const double in_i16 = k->method == QCU_BICGSTAB ? 0.02 : 0.1;
    p->fall2 = pow(storage == QCU_I16 ? in_i16 : storage == QCU_F32 ? 1e-2 : 1e-10, 2);
    p->quick_fall2 =
        k->quick_fall2 != 0 ? k->quick_fall2 : fmin(p->fall2, storage == QCU_I16 ? 1e-5 : 1e-7);
    p->patience = (k->method == QCU_CG ? 10000 : 2000) / (k->impatient ? 6 : 1);
}

/* The method has taken its vectors from the scope, and set its parts and its first stage. In a dry
 * scope this only takes the rest. */
QCU_PRIVATE void qcu_solve_reliably(qcu_iteration *it, qcu_krylov *k, qcu_scope *scope) {
    const int columns = k->b->columns;
    it->context = scope->context;
    it->task = k;
    it->image = qcu_take_like(scope, k->b);
    it->resident = (qcu_iteration_state *)qcu_take_bytes(scope, sizeof it->state);
    k->worst_pace = 0;
    if (!qcu_all_ok(it->context, !scope->forecast))
        return;
    for (int column = 0; column < columns; ++column) {
        qcu_space_updates(&k->progress[column], k);
        it->state.states[column] = k->progress[column].stopping ? QCU_STOPPED : QCU_DUE;
        it->state.scalars[column].progress = k->progress[column];
        it->state.scalars[column].restart = true;
    }
    if (it->step.data)
        qcu_field_clear(&it->step);
    /* An operator without the active mask also reads the columns that never start. */
    if (it->p.data && columns > 1 && !(k->inner->traits & QCU_FUSES))
        qcu_field_clear(&it->p);
    qcu_upload_scalars(it);
    if (k->resumes) {
        qcu_update_reliably(it);
    } else {
        QCU_BLAS(zero, QCU_NO_COEFFICIENTS, k->x);
        qcu_replace_residual(it, NULL);
    }
    qcu_run_loop(it);
    for (int column = 0; column < columns; ++column)
        k->progress[column] = it->state.scalars[column].progress;
}

#endif
