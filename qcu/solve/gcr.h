/* Flexible GCR for A x = r on a batch of f32 or f64 fields, from x = 0; r is used up.
 *
 * An iteration takes the direction z = K r from the preconditioner K, which may vary, and its image
 * q = A z. That loses what the last few images have of it, and r -= alpha q with alpha = q* r /
 * |q|^2. The directions stay as they came, and only their weights in x are followed. When the run
 * ends x is formed; so it is when their slots are full, and the run then starts over.
 *
 * The scalars live in device memory, and an iteration takes one all-reduce. A preconditioner may
 * itself run a GCR, as each level of multigrid does; their loops then nest in one recording.
 *
 *     qcu_gcr g = QCU_ZEROED;       set op, mode, kept, restart and whatever else is wanted
 *     qcu_prepare_gcr(&g, &scope);
 *     qcu_set_gcr_orders(&g, orders);
 *     qcu_enqueue_gcr(&g, wanted);  for each new g.r; the answer is g.x
 */
#ifndef QCU_SOLVE_GCR_H
#define QCU_SOLVE_GCR_H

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

/* The state of a column. One that ends still takes its last step. */
enum { QCU_GCR_IS_OVER, QCU_GCR_GOES_ON, QCU_GCR_ENDS };

typedef struct qcu_gcr_control {
    qcu_gcr_order orders[QCU_MAX_BATCH];
    int states[QCU_MAX_BATCH];
    double scales[QCU_MAX_BATCH]; /* that brings q to length 1, or 0 if nothing is left of it */
} qcu_gcr_control;

/* Quad n of a column's `quads`, in a field that may be arranged in blocks of sites. */
typedef struct qcu_quad_place {
    int64_t n, quads;
    bool blocked;
} qcu_quad_place;

typedef struct qcu_gcr_arguments {
    qcu_gcr_control *control;
    double *sums; /* [column][group][sum] */
    qcu_active_mask wanted;
    qcu_columns x, r, z, q, kept_z, kept_q; /* the last two are [column][slot] */
    qcu_columns weights; /* of each direction: in what the kept images are of, and last in x */
    int kept, restart, groups;
    int64_t quads, threads;
    bool blocked;
    double least_rest; /* a q that keeps less of |q|^2 is only rounding */
    qcu_device_loop loop;
} qcu_gcr_arguments;

#define QCU_TEMPLATE "../solve/gcr.inc.h"
#include "../core/each_precision.h"

#define QCU_PICK_QUADS(name, storage) ((storage) == QCU_F64 ? qcu_##name##_f64 : qcu_##name##_f32)

/* The kept images are orthonormal and r is orthogonal to them, so the sums give all that is needed.
 * A direction that they contain ends the run. Returns whether the column goes on. */
QCU_INLINE bool qcu_advance_gcr(const qcu_gcr_arguments *a, qcu_gcr_control *control,
                                const double *all_sums, int column) {
    const double *sums = all_sums + (ptrdiff_t)column * a->groups * QCU_MAX_KERNEL_SUMS;
    qcu_gcr_order *order = &control->orders[column];
    if (control->states[column] != QCU_GCR_GOES_ON) {
        control->states[column] = QCU_GCR_IS_OVER;
        return false;
    }
    double rest = sums[0];
    for (int group = 0; group < a->groups; ++group)
        QCU_FOR_UNROLLED (k, QCU_MAX_KERNEL_SUMS) {
            const double overlap = sums[group * QCU_MAX_KERNEL_SUMS + k];
            rest -= group > 0 || k >= 4 ? overlap * overlap : 0;
        }
    const bool sound = rest > a->least_rest * sums[0] && isfinite(rest + sums[1]);
    order->first2 = order->iterations++ ? order->first2 : sums[1];
    order->r2 = sums[1] - (sound ? (sums[2] * sums[2] + sums[3] * sums[3]) / rest : 0);
    const bool goes_on =
        sound && order->iterations < order->limit && order->r2 > order->tolerance2 * order->first2;
    control->scales[column] = sound ? 1 / sqrt(rest) : 0;
    control->states[column] = goes_on ? QCU_GCR_GOES_ON : QCU_GCR_ENDS;
    return goes_on;
}

QCU_KERNEL(qcu_advance_gcr_kernel, qcu_gcr_arguments) {
    const qcu_gcr_arguments *a = QCU_ARGUMENTS(qcu_gcr_arguments);
    bool goes_on = false;
    QCU_FOR_ITEMS (column)
        goes_on = qcu_advance_gcr(a, a->control, a->sums, (int)column);
    qcu_set_condition(a->loop, qcu_vote_any(goes_on));
}

QCU_KERNEL(qcu_start_gcr_kernel, qcu_gcr_arguments) {
    const qcu_gcr_arguments *a = QCU_ARGUMENTS(qcu_gcr_arguments);
    bool goes_on = false;
    QCU_FOR_ITEMS (column) {
        goes_on = a->control->orders[column].limit > 0 && qcu_is_active(a->wanted, (int)column);
        a->control->orders[column].iterations = 0;
        a->control->states[column] = goes_on ? QCU_GCR_GOES_ON : QCU_GCR_IS_OVER;
    }
    qcu_set_condition(a->loop, qcu_vote_any(goes_on));
}

typedef struct qcu_gcr {
    const qcu_linear_operator *op, *preconditioner; /* the second may be NULL, and z is then r */
    qcu_mode mode;                                  /* of both */
    int kept, restart;    /* images, and directions or 0 for as many; at most QCU_MAX_RESTART */
    qcu_field x, r, z, q; /* those that have no context yet are taken like op->like */
    int64_t numbers;      /* unless 0, only so many complex numbers of a column count */

    qcu_gcr_arguments arguments;
    qcu_gcr_control control; /* the host's copy, while it runs the loop */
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
                 bytes = g->numbers ? number_bytes * (size_t)g->numbers : qcu_field_bytes(&g->r);
    a->x = qcu_columns_of(&g->x);
    a->r = qcu_columns_of(&g->r);
    a->z = qcu_columns_of(&g->z);
    a->q = qcu_columns_of(&g->q);
    a->kept = g->kept;
    a->restart = g->restart ? g->restart : g->kept;
    a->least_rest = g->r.storage == QCU_F64 ? 1e-12 : 1e-6;
    a->groups = (g->kept + 5) / 4;
    a->quads = (int64_t)(bytes / number_bytes / 4);
    a->blocked = g->r.arrangement != QCU_AS_ARRAY;
    /* The back end has room for the sums of this many thread blocks. */
    const int turns = g->r.columns * a->groups;
    const int64_t most = (int64_t)128 * (turns < 4 ? 1024 : 4096 / turns);
    a->threads = a->quads > most && QCU_SIMT ? most : a->quads;
    a->control = (qcu_gcr_control *)qcu_take_bytes(scope, sizeof *a->control);
    a->sums = (double *)qcu_take_bytes(scope, sizeof(double) * QCU_MAX_KERNEL_SUMS * (size_t)turns);
    a->kept_z.stride = a->kept_q.stride = bytes;
    a->kept_z.data = qcu_take_bytes(scope, bytes * (size_t)((a->restart + a->kept) * g->r.columns));
    a->kept_q.data = qcu_column_data(a->kept_z, a->restart * g->r.columns);
    a->weights.stride = number_bytes * (size_t)(a->restart * (a->kept + 1));
    a->weights.data = qcu_take_bytes(scope, a->weights.stride * (size_t)g->r.columns);
}

/* They hold for all later runs. */
QCU_PRIVATE void qcu_set_gcr_orders(const qcu_gcr *g, const qcu_gcr_order *orders) {
    qcu_device_upload(&g->r.context->device, g->arguments.control->orders, orders,
                      sizeof *orders * (size_t)g->r.columns);
}

/* Collective: brings the host's copy up to date. After a failure, all columns are over. */
QCU_PRIVATE void qcu_fetch_control(qcu_gcr *g) {
    qcu_device_copy(&g->r.context->device, &g->control, g->arguments.control, sizeof g->control);
    qcu_device_wait(&g->r.context->device);
    if (!qcu_all_ok(g->r.context, true))
        memset(&g->control, 0, sizeof g->control);
}

/* The sums of a rank that has failed are NaN, which ends the run on all. */
QCU_PRIVATE void qcu_advance_gcr_on_host(qcu_gcr *g) {
    const qcu_gcr_arguments *a = &g->arguments;
    qcu_context *context = g->r.context;
    const int count = g->r.columns * a->groups * QCU_MAX_KERNEL_SUMS;
    double sums[QCU_MAX_BATCH * QCU_MOST_GCR_GROUPS * QCU_MAX_KERNEL_SUMS];
    qcu_device_copy(&context->device, sums, a->sums, sizeof(double) * (size_t)count);
    qcu_device_wait(&context->device);
    for (int k = 0; !qcu_healthy(context) && k < count; ++k)
        sums[k] = (double)NAN;
    qcu_sum_over_ranks(context, sums, count);
    for (int column = 0; column < g->r.columns; ++column)
        qcu_advance_gcr(a, &g->control, sums, column);
    qcu_device_upload(&context->device, a->sums, sums, sizeof(double) * (size_t)count);
    qcu_device_upload(&context->device, a->control, &g->control, sizeof g->control);
}

QCU_PRIVATE void qcu_iterate_gcr(void *gcr) {
    qcu_gcr *g = (qcu_gcr *)gcr;
    const qcu_gcr_arguments *a = &g->arguments;
    qcu_device *device = &g->r.context->device;
    const qcu_active_mask active = {a->control->states, QCU_GCR_GOES_ON};
    if (g->preconditioner)
        qcu_apply_masked(g->preconditioner, g->mode, &g->z, &g->r, active);
    qcu_apply_masked(g->op, g->mode, &g->q, &g->z, active);
    qcu_launch_batch(device, QCU_PICK_QUADS(gcr_sums_kernel, g->r.storage), a, a->threads,
                     qcu_summing_batch(g->r.columns * a->groups, a->sums));
    if (qcu_is_recording(device)) {
        qcu_sum_resident(g->r.context, a->sums, g->r.columns * a->groups * QCU_MAX_KERNEL_SUMS);
        qcu_launch(device, qcu_advance_gcr_kernel, a, g->r.columns, QCU_LIGHT_ITEMS);
    } else {
        qcu_advance_gcr_on_host(g);
    }
    qcu_launch_each(g->r.context, QCU_PICK_QUADS(gcr_update_kernel, g->r.storage), a, a->quads,
                    g->r.columns);
}

QCU_PRIVATE bool qcu_gcr_goes_on(void *gcr) {
    const qcu_gcr *g = (const qcu_gcr *)gcr;
    int all = 0;
    for (int column = 0; column < g->r.columns; ++column)
        all |= g->control.states[column];
    return all & QCU_GCR_GOES_ON;
}

/* Runs the wanted columns under the orders last set, or adds that to the recording under way. */
QCU_PRIVATE void qcu_enqueue_gcr(qcu_gcr *g, qcu_active_mask wanted) {
    qcu_device *device = &g->r.context->device;
    qcu_gcr_arguments *a = &g->arguments;
    a->wanted = wanted;
    a->loop = qcu_new_loop(device);
    qcu_launch(device, qcu_start_gcr_kernel, a, g->r.columns, QCU_LIGHT_ITEMS);
    if (!qcu_is_recording(device))
        qcu_fetch_control(g);
    qcu_while(device, a->loop, qcu_gcr_goes_on, qcu_iterate_gcr, g);
}

#endif
