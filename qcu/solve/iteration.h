/* BiCGStab and CG on a batch, each column converging by itself.
 *
 * The scalars live in device memory, and kernels skip the columns that have nothing to do. On one
 * GPU rank a small kernel advances the scalars and the loops are a CUDA graph. With halos or a
 * caller's operator, where the graph cannot be built, and on the CPU, the host advances them
 * between the same launches. */
#ifndef QCU_SOLVE_ITERATION_H
#define QCU_SOLVE_ITERATION_H

#include "krylov.h"
#include "recurrences.h"

#if QCU_ON_CUDA
#include "../backend/cuda/loop.h"

/* do { do iterate; while (inner); update; } while (outer); */
typedef struct qcu_conditions {
    qcu_condition inner, outer;
} qcu_conditions;
#endif

typedef struct qcu_vector_arguments {
    const qcu_iteration_state *state;
    qcu_active_mask active;
    int sites;
    qcu_columns r, p, v, t, shadow, step; /* t and shadow are BiCGStab's */
    qcu_columns x, b, image;              /* f64; image = A x */
} qcu_vector_arguments;

/* A GPU kernel that starts where the last one ended finds the first of its data still in L2. */
QCU_INLINE int qcu_site_from_the_end(const qcu_vector_arguments *a, int64_t site) {

    return QCU_ON_CUDA ? (a->sites - 1 - (int)site) ^ (QCU_BLOCK - 1) : (int)site;
}

#define QCU_ALL_LANES
#define QCU_COLOUR_TEMPLATE "../solve/vectors.inc.h"
#include "../core/each_storage.h"
#define QCU_COLOUR_TEMPLATE "../solve/update.inc.h"
#include "../core/each_storage.h"

typedef struct qcu_iteration {
    qcu_context *context;
    qcu_krylov *task;
    qcu_spinor r, p, v, t, shadow, step, image;
    qcu_iteration_state state; /* the host's copy */
    qcu_allocation resident;
    bool on_device;
    double flops[2], bytes[2]; /* of one iteration and of one update of all columns */
#if QCU_ON_CUDA
    qcu_conditions conditions;
#endif
} qcu_iteration;

QCU_PRIVATE qcu_active_mask qcu_active_mask_of(const qcu_iteration *it, int wanted) {
    const qcu_active_mask active = {((qcu_iteration_state *)it->resident.data)->phases, wanted};
    return active;
}

QCU_PRIVATE qcu_batch qcu_batch_of(const qcu_iteration *it, bool summing) {
    const qcu_batch batch = {
        it->r.columns, summing,
        it->on_device ? ((qcu_iteration_state *)it->resident.data)->sums[0] : NULL, QCU_UNPAIRED};
    return batch;
}

QCU_PRIVATE qcu_vector_arguments qcu_vectors_of(const qcu_iteration *it, int wanted) {
    const qcu_vector_arguments arguments = {(const qcu_iteration_state *)it->resident.data,
                                            qcu_active_mask_of(it, wanted),
                                            qcu_spinor_sites(&it->r),
                                            qcu_columns_of(&it->r),
                                            qcu_columns_of(&it->p),
                                            qcu_columns_of(&it->v),
                                            qcu_columns_of(&it->t),
                                            qcu_columns_of(&it->shadow),
                                            qcu_columns_of(it->step.data ? &it->step : it->task->x),
                                            qcu_columns_of(it->task->x),
                                            qcu_columns_of(it->task->b),
                                            qcu_columns_of(&it->image)};
    return arguments;
}

/* `passes` and `updates` are the fields that the kernel moves and its complex multiply-adds. */
QCU_PRIVATE void qcu_launch_vectors(const qcu_iteration *it,
                                    QCU_KERNEL_OF(qcu_vector_arguments) kernel, int wanted,
                                    int passes, int updates) {
    const qcu_vector_arguments arguments = qcu_vectors_of(it, wanted);
    qcu_launch_batch(&it->context->device, kernel, &arguments,
                     arguments.sites / qcu_lanes_of(it->r.storage), qcu_batch_of(it, false));
    it->context->bytes += (double)passes * it->r.columns * (double)qcu_spinor_bytes(&it->r);
    it->context->flops += 32.0 * updates * it->r.columns * arguments.sites * it->context->colours;
}

#define QCU_RUN_VECTORS(it, name, ...)                                                             \
    qcu_launch_vectors(it, QCU_PICK_LANES(name, (it)->context->colours, (it)->r.storage),          \
                       __VA_ARGS__)

#if QCU_ON_CUDA
typedef struct qcu_advance_arguments {
    qcu_iteration_state *state;
    qcu_scalar_stage stage;
    int wanted;
    qcu_conditions conditions;
} qcu_advance_arguments;

QCU_KERNEL(qcu_advance_kernel, qcu_advance_arguments) {
    const qcu_advance_arguments *a = QCU_ARGUMENTS(qcu_advance_arguments);
    int phase = QCU_STOPPED;
    QCU_FOR_ITEMS (column) {
        qcu_advance(a->state, (int)column, a->stage, a->wanted);
        phase = a->state->phases[column];
    }
    const bool active = __any_sync(0xFFFFFFFFU, phase != QCU_STOPPED),
               due = __any_sync(0xFFFFFFFFU, phase == QCU_DUE);
    if (threadIdx.x == 0) {
        cudaGraphSetConditional(a->conditions.inner, active && !due);
        cudaGraphSetConditional(a->conditions.outer, active);
    }
}
#endif

/* Collective: turns the sums just launched into new scalars, in one all-reduce. */
QCU_PRIVATE void qcu_take_sums(qcu_iteration *it, qcu_scalar_stage stage, int wanted) {
    qcu_context *context = it->context;
#if QCU_ON_CUDA
    if (it->on_device) {
        const qcu_advance_arguments arguments = {(qcu_iteration_state *)it->resident.data, stage,
                                                 wanted, it->conditions};
        qcu_launch(&context->device, (qcu_kernel)qcu_advance_kernel, &arguments, it->r.columns,
                   QCU_LIGHT_ITEMS);
        return;
    }
#endif
    const int count = it->r.columns * QCU_MAX_KERNEL_SUMS, pending = context->device.pending;
    double sums[QCU_MAX_PENDING_SUMS];
    qcu_collect_local_sums(context, sums, pending);
    for (int k = count; k < pending; ++k)
        sums[k % count] += sums[k];
    qcu_sum_over_ranks(context, sums, count);
    memcpy(it->state.sums, sums, sizeof(double) * (size_t)count);
    for (int column = 0; column < it->r.columns; ++column)
        qcu_advance(&it->state, column, stage, wanted);
    qcu_device_upload(&context->device, it->resident.data, &it->state,
                      offsetof(qcu_iteration_state, sums));
}

/* Collective: out = A in or A^+ in on the wanted columns, and the stage that follows its sums with
 * a and b. The library's operators take those in their last pass. */
QCU_PRIVATE void qcu_apply_and_advance(qcu_iteration *it, bool adjoint, const qcu_spinor *out,
                                       const qcu_spinor *in, const qcu_spinor *a,
                                       const qcu_spinor *b, qcu_scalar_stage stage, int wanted) {
    qcu_system *system = it->task->inner;
    const qcu_batch batch = qcu_batch_of(it, true);
    if (!it->on_device && !(qcu_all_phases(&it->state) & wanted))
        return;
    qcu_dslash pass = qcu_dslash_of(false, out, 0, NULL, NULL, QCU_EPILOGUE_SUM, NULL);
    const qcu_reduction tail = {true, qcu_columns_of(a), qcu_columns_of(b), batch.resident};
    const bool fused = !system->callers;
    system->bound.active = qcu_active_mask_of(it, wanted);
    qcu_apply_system_with(system, adjoint, out, in, fused ? &tail : NULL);
    pass.reduction = tail;
    if (!fused)
        qcu_launch_batch(&it->context->device,
                         QCU_PICK_LANES(separate_tail, it->context->colours, out->storage), &pass,
                         qcu_spinor_sites(out) / qcu_lanes_of(out->storage), batch);
    qcu_take_sums(it, stage, wanted);
}

QCU_PRIVATE void qcu_iterate(qcu_iteration *it) {
    if (it->state.recurrence == QCU_BICGSTAB_RECURRENCE) {
        qcu_apply_and_advance(it, false, &it->v, &it->p, &it->shadow, NULL, QCU_FIRST_SUMS,
                              QCU_ACTIVE);
        QCU_RUN_VECTORS(it, descend, QCU_ACTIVE, 3, 1);
        qcu_apply_and_advance(it, false, &it->t, &it->r, &it->r, &it->shadow, QCU_SECOND_SUMS,
                              QCU_ACTIVE);
        QCU_RUN_VECTORS(it, bicgstab_step, QCU_ACTIVE, 8, 5);
        return;
    }
    const bool hermitian = it->state.recurrence == QCU_HERMITIAN_CG;
    qcu_apply_and_advance(it, false, &it->v, &it->p, &it->r, hermitian ? &it->p : NULL,
                          QCU_FIRST_SUMS, QCU_ACTIVE);
    if (!hermitian) {
        QCU_RUN_VECTORS(it, descend, QCU_RUNNING, 3, 1);
        qcu_apply_and_advance(it, true, &it->v, &it->r, NULL, NULL, QCU_SECOND_SUMS, QCU_RUNNING);
    }
    QCU_RUN_VECTORS(it, cg_step, QCU_ACTIVE, hermitian ? 7 : 5, hermitian ? 3 : 2);
}

/* The reliable update of the columns that are due. The first one finds x = 0. */
QCU_PRIVATE void qcu_update(qcu_iteration *it, bool first) {
    qcu_context *context = it->context;
    qcu_vector_arguments arguments = qcu_vectors_of(it, QCU_DUE);
    if (first) {
        arguments.image.data = NULL;
    } else {
        if (it->step.data)
            qcu_launch_batch(&context->device, QCU_PICK(add_step, context->colours, it->r.storage),
                             &arguments, arguments.sites, qcu_batch_of(it, false));
        it->task->exact->bound.active = arguments.active;
        qcu_apply_system(it->task->exact, &it->image, it->task->x);
    }
    qcu_launch_batch(&context->device, QCU_PICK(replace_residual, context->colours, it->r.storage),
                     &arguments, arguments.sites, qcu_batch_of(it, true));
    qcu_take_sums(it, QCU_TRUE_RESIDUAL, QCU_DUE);
    if (it->state.recurrence == QCU_NORMAL_CG)
        qcu_apply_and_advance(it, true, &it->v, &it->r, NULL, NULL, QCU_SECOND_SUMS, QCU_RENEWED);
    QCU_RUN_VECTORS(it, redirect, QCU_RENEWED, 3, 1);
}

#if QCU_ON_CUDA

/* Recording counts a body's work once; the counters get it back for each time that it ran. */
QCU_PRIVATE void qcu_record_counted(qcu_iteration *it, int body) {
    const double flops = it->context->flops, bytes = it->context->bytes;
    body ? qcu_update(it, false) : qcu_iterate(it);
    it->flops[body] = (it->context->flops - flops) / it->r.columns;
    it->bytes[body] = (it->context->bytes - bytes) / it->r.columns;
    it->context->flops = flops;
    it->context->bytes = bytes;
}

QCU_PRIVATE void qcu_record_iteration(void *it) { qcu_record_counted((qcu_iteration *)it, 0); }

QCU_PRIVATE void qcu_record_round(void *state) {
    qcu_iteration *it = (qcu_iteration *)state;
    it->conditions.inner = qcu_new_condition(&it->context->device);
    qcu_record_loop(&it->context->device, it->conditions.inner, qcu_record_iteration, it);
    qcu_record_counted(it, 1);
}

QCU_PRIVATE void qcu_record_rounds(void *state) {
    qcu_iteration *it = (qcu_iteration *)state;
    it->conditions.outer = qcu_new_condition(&it->context->device);
    qcu_record_loop(&it->context->device, it->conditions.outer, qcu_record_round, it);
}

/* False, with nothing done, if the loops cannot be recorded. */
QCU_PRIVATE bool qcu_loop_on_device(qcu_iteration *it) {
    qcu_context *context = it->context;
    it->on_device = true;
    const qcu_recording recording = qcu_record(&context->device, qcu_record_rounds, it);
    it->on_device = false;
    if (!recording.runnable)
        return false;
    qcu_play(&context->device, recording);
    qcu_device_copy(&context->device, &it->state, it->resident.data, sizeof it->state);
    qcu_device_wait(&context->device);
    qcu_discard(recording);
    for (int column = 0; column < it->r.columns; ++column) {
        const qcu_progress *done = &it->state.scalars[column].progress;
        context->flops += done->iterations * it->flops[0] + done->updates * it->flops[1];
        context->bytes += done->iterations * it->bytes[0] + done->updates * it->bytes[1];
    }
    return true;
}

#endif

QCU_PRIVATE void qcu_loop(qcu_iteration *it) {
    qcu_update(it, true);
#if QCU_ON_CUDA
    if (qcu_all_phases(&it->state) && !it->context->geometry.split && !it->task->inner->callers &&
        qcu_loop_on_device(it))
        return;
#endif
    while (qcu_all_phases(&it->state)) {
        qcu_iterate(it);
        if (qcu_all_phases(&it->state) & QCU_DUE)
            qcu_update(it, false);
    }
}

/* Not collective. */
QCU_PRIVATE bool qcu_take_vectors(qcu_iteration *it) {
    const qcu_krylov *k = it->task;
    qcu_spinor *const own[] = {&it->r, &it->p, &it->v, &it->t, &it->shadow};
    bool ok = qcu_pool_take(&it->context->pool, &it->resident, sizeof it->state) &&
              qcu_take_spinor(&it->image, k->b, QCU_F64, k->b->columns) &&
              (k->storage == QCU_F64 || qcu_take_spinor(&it->step, k->b, QCU_F32, k->b->columns));
    for (int i = 0; ok && i < (it->state.recurrence == QCU_BICGSTAB_RECURRENCE ? 5 : 3); ++i)
        ok = qcu_take_spinor(own[i], k->b, k->storage, k->b->columns);
    return ok;
}

/* Collective. */
QCU_PRIVATE void qcu_run_recurrence(qcu_krylov *k, qcu_method method) {
    qcu_iteration it = QCU_ZEROED;
    it.context = k->b->context;
    it.task = k;
    it.state.recurrence = method == QCU_BICGSTAB       ? QCU_BICGSTAB_RECURRENCE
                          : qcu_is_hermitian(k->inner) ? QCU_HERMITIAN_CG
                                                       : QCU_NORMAL_CG;
    it.state.rounding2 = k->storage == QCU_F64 ? 1e-30 : k->storage == QCU_F32 ? 1e-13 : 1e-9;
    for (int column = 0; column < k->b->columns; ++column) {
        it.state.phases[column] = QCU_DUE;
        it.state.scalars[column].progress = k->progress[column];
        it.state.scalars[column].restart = true;
    }
    if (qcu_all_ok(it.context, qcu_take_vectors(&it))) {
        QCU_BLAS(zero, QCU_NO_COEFFICIENTS, k->x);
        if (it.step.data)
            QCU_BLAS(zero, QCU_NO_COEFFICIENTS, &it.step);
        qcu_device_upload(&it.context->device, it.resident.data, &it.state, sizeof it.state);
        qcu_loop(&it);
    }
    for (int column = 0; column < k->b->columns; ++column)
        k->progress[column] = it.state.scalars[column].progress;
    k->exact->bound.active.states = NULL;
    qcu_spinor *const taken[] = {&it.r, &it.p, &it.v, &it.t, &it.shadow, &it.step, &it.image};
    for (int i = 0; i < 7; ++i)
        qcu_give_back_spinor(taken[i]);
    qcu_pool_give_back(&it.context->pool, &it.resident);
}

#endif
