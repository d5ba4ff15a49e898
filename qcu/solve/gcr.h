/* Flexible GCR for A x = r on a batch of f32 or f64 fields, from x = 0; r is used up.
 *
 * An iteration takes the direction z = K r from the preconditioner K, which may vary, and its image
 * q = A z. Both lose the combination of the kept pairs that makes q orthogonal to the kept images.
 * Then x += alpha z and r -= alpha q with alpha = q* r / |q|^2, and the pair replaces the oldest.
 *
 * The scalars live in device memory, and an iteration takes one all-reduce. A preconditioner may
 * itself run a GCR, as each level of multigrid does; their loops then nest in one recording.
 *
 *     qcu_gcr g = QCU_ZEROED;       set op, mode, kept, and whatever else is wanted
 *     qcu_prepare_gcr(&g, &scope);
 *     qcu_run_gcr(&g, orders);      for each new g.r; the answer is g.x
 *     qcu_release_gcr(&g);
 */
#ifndef QCU_SOLVE_GCR_H
#define QCU_SOLVE_GCR_H

#include "../backend/loop.h"
#include "../blas/run.h"
#include "linear_operator.h"

/* A column's sums come in groups of 4 complex numbers: |q|^2 and |r|^2, q* r, and each q_i* q. */
enum { QCU_MAX_RESTART = 64, QCU_MOST_GCR_GROUPS = (QCU_MAX_RESTART + 5) / 4 };

/* What a column is to do, and what it did. */
typedef struct qcu_gcr_order {
    double tolerance2; /* on |r|^2, relative to the first */
    int limit;         /* on the iterations; 0 leaves the column out */
    int iterations;
    double first2, r2;
} qcu_gcr_order;

typedef struct qcu_gcr_control {
    int active[QCU_MAX_BATCH];
    qcu_gcr_order orders[QCU_MAX_BATCH];
} qcu_gcr_control;

typedef struct qcu_gcr_arguments {
    qcu_gcr_control *control;
    double *sums;  /* [column][group][sum] */
    void *updates; /* [column] */
    void *kept;    /* [slot][column][z, q] */
    qcu_active_mask wanted;
    qcu_columns x, r, z, q;
    int slots, columns, groups;
    int64_t quads, threads; /* a quad is four complex numbers */
    bool blocked;           /* the fields are arranged in blocks of sites */
    qcu_device_loop loop;
} qcu_gcr_arguments;

#define QCU_TEMPLATE "../solve/gcr.inc.h"
#include "../core/each_precision.h"

#define QCU_PICK_GCR(name, g) ((g)->r.storage == QCU_F64 ? qcu_##name##_f64 : qcu_##name##_f32)

QCU_KERNEL(qcu_start_gcr_kernel, qcu_gcr_arguments) {
    const qcu_gcr_arguments *a = QCU_ARGUMENTS(qcu_gcr_arguments);
    bool active = false;
    QCU_FOR_ITEMS (column) {
        a->control->orders[column].iterations = 0;
        a->control->active[column] = active =
            a->control->orders[column].limit > 0 && qcu_is_active(a->wanted, (int)column);
    }
    const bool any = qcu_vote_any(active);
    qcu_set_condition(a->loop, any);
}

typedef struct qcu_gcr {
    const qcu_linear_operator *op, *preconditioner; /* the second may be NULL, and z is then r */
    qcu_mode mode;                                  /* of both */
    int kept;                                       /* pairs of z and q, at most QCU_MAX_RESTART */
    qcu_field x, r, z, q; /* those that have no context yet are taken like op->like */
    int64_t numbers;      /* unless 0, only so many complex numbers of a column count */

    qcu_gcr_arguments arguments;
    qcu_recording recording;
    bool tried_recording;
} qcu_gcr;

/* Takes the work space; local to a rank. */
QCU_PRIVATE void qcu_prepare_gcr(qcu_gcr *g, qcu_scope *scope) {
    qcu_gcr_arguments *a = &g->arguments;
    qcu_field *const fields[] = {&g->x, &g->r, &g->q, &g->z};
    for (int i = 0; i < (g->preconditioner ? 4 : 3); ++i)
        if (!fields[i]->context)
            *fields[i] = qcu_take_like(scope, &g->op->like);
    if (!g->preconditioner)
        g->z = g->r;
    /* The kernels sum over a site's padding too, which others leave alone or clear. */
    if (qcu_is_padded(&g->r) && g->r.data && g->q.data) {
        qcu_field_clear(&g->r);
        qcu_field_clear(&g->q);
    }
    const size_t number_bytes = 2 * (size_t)qcu_storage_bytes(g->r.storage),
                 bytes = g->numbers ? number_bytes * (size_t)g->numbers : qcu_field_bytes(&g->r),
                 columns = (size_t)g->r.columns;
    a->x = qcu_columns_of(&g->x);
    a->r = qcu_columns_of(&g->r);
    a->z = qcu_columns_of(&g->z);
    a->q = qcu_columns_of(&g->q);
    a->slots = g->kept;
    a->columns = g->r.columns;
    a->groups = (g->kept + 5) / 4;
    a->quads = (int64_t)(bytes / number_bytes / 4);
    a->blocked = g->r.arrangement != QCU_AS_ARRAY;
    /* The back end has room for the sums of this many thread blocks. */
    const int turns = a->columns * a->groups;
    const int64_t most = (int64_t)128 * (turns < 4 ? 1024 : 4096 / turns);
    a->threads = a->quads > most && QCU_SIMT ? most : a->quads;
    a->control = (qcu_gcr_control *)qcu_take_bytes(scope, sizeof *a->control);
    a->sums = (double *)qcu_take_bytes(scope, sizeof(double) * QCU_MAX_KERNEL_SUMS * (size_t)turns);
    a->updates = qcu_take_bytes(scope, sizeof(qcu_gcr_update_f64) * columns);
    a->kept = qcu_take_bytes(scope, 2 * bytes * (size_t)g->kept * columns);
}

/* They hold for all later runs. */
QCU_PRIVATE void qcu_set_gcr_orders(const qcu_gcr *g, const qcu_gcr_order *orders) {
    qcu_device_upload(&g->r.context->device, g->arguments.control->orders, orders,
                      sizeof *orders * (size_t)g->r.columns);
}

/* Copies to the host and waits. After a failure it gives zeros. */
QCU_PRIVATE void qcu_fetch_from_gcr(const qcu_gcr *g, void *to, const void *from, size_t bytes) {
    memset(to, 0, bytes);
    qcu_device_copy(&g->r.context->device, to, from, bytes);
    qcu_device_wait(&g->r.context->device);
}

QCU_PRIVATE void qcu_iterate_gcr(void *gcr) {
    const qcu_gcr *g = (const qcu_gcr *)gcr;
    const qcu_gcr_arguments *a = &g->arguments;
    qcu_context *context = g->r.context;
    const qcu_active_mask active = {a->control->active, 1};
    if (g->preconditioner)
        qcu_apply_masked(g->preconditioner, g->mode, &g->z, &g->r, active);
    qcu_apply_masked(g->op, g->mode, &g->q, &g->z, active);
    qcu_launch_batch(&context->device, QCU_PICK_GCR(gcr_sums_kernel, g), a, a->threads,
                     qcu_summing_batch(a->columns * a->groups, a->sums));
    if (context->comm.size > 1) {
        double sums[QCU_MAX_BATCH * QCU_MOST_GCR_GROUPS * QCU_MAX_KERNEL_SUMS];
        const int count = a->columns * a->groups * QCU_MAX_KERNEL_SUMS;
        qcu_fetch_from_gcr(g, sums, a->sums, sizeof(double) * (size_t)count);
        qcu_sum_over_ranks(context, sums, count);
        qcu_device_upload(&context->device, a->sums, sums, sizeof(double) * (size_t)count);
    }
    qcu_launch(&context->device, QCU_PICK_GCR(gcr_scalars_kernel, g), a, a->columns,
               QCU_LIGHT_ITEMS);
    qcu_launch_batch(&context->device, QCU_PICK_GCR(gcr_update_kernel, g), a, a->quads,
                     qcu_plain_batch(a->columns));
}

/* False on all ranks if one has failed. */
QCU_PRIVATE bool qcu_gcr_goes_on(void *gcr) {
    const qcu_gcr *g = (const qcu_gcr *)gcr;
    int active[QCU_MAX_BATCH], any = 0;
    qcu_fetch_from_gcr(g, active, g->arguments.control->active, sizeof active);
    for (int column = 0; column < g->r.columns; ++column)
        any |= active[column];
    return qcu_all_ok(g->r.context, any);
}

/* Runs the wanted columns under the orders last set, or adds that to the recording under way. */
QCU_PRIVATE void qcu_enqueue_gcr(qcu_gcr *g, qcu_active_mask wanted) {
    qcu_device *device = &g->r.context->device;
    qcu_gcr_arguments *a = &g->arguments;
    a->wanted = wanted;
    a->loop = qcu_new_loop(device);
    qcu_launch(device, qcu_start_gcr_kernel, a, a->columns, QCU_LIGHT_ITEMS);
    qcu_while(device, a->loop, qcu_gcr_goes_on, qcu_iterate_gcr, g);
}

QCU_PRIVATE void qcu_enqueue_outermost_gcr(void *gcr) {
    qcu_enqueue_gcr((qcu_gcr *)gcr, qcu_all_columns());
}

/* The outermost GCR, which waits for its end and gives the orders back with their outcome. */
QCU_PRIVATE void qcu_run_gcr(qcu_gcr *g, qcu_gcr_order *orders) {
    qcu_device *device = &g->r.context->device;
    if (!g->tried_recording && qcu_can_record(g->op) && qcu_can_record(g->preconditioner))
        g->recording = qcu_record(device, qcu_enqueue_outermost_gcr, g);
    g->tried_recording = true;
    qcu_set_gcr_orders(g, orders);
    qcu_replay(device, g->recording, qcu_enqueue_outermost_gcr, g);
    qcu_fetch_from_gcr(g, orders, g->arguments.control->orders,
                       sizeof *orders * (size_t)g->r.columns);
}

QCU_PRIVATE void qcu_release_gcr(const qcu_gcr *g) { qcu_discard(g->recording); }

#endif
