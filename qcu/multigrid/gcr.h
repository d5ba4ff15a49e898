/* Truncated flexible GCR on a batch of f32 fields, with its scalars in device memory. Every level
 * uses it. On one GPU rank the loops of all levels nest in one CUDA graph; otherwise the host runs
 * them. */
#ifndef QCU_MULTIGRID_GCR_H
#define QCU_MULTIGRID_GCR_H

#include "../dirac/wilson/dslash.h"

#if QCU_ON_CUDA
#include "../backend/cuda/loop.h"
#else
typedef int qcu_condition;
#endif

/* A column's sums, 4 complex a group: |q|^2 and |r|^2, q* r, and each kept q_i* q. */
enum { QCU_MAX_KEPT = 18, QCU_SUM_GROUPS = (QCU_MAX_KEPT + 2) / 4 };

typedef struct qcu_gcr_column {
    double tolerance2; /* these two are the caller's */
    int limit;
    int iterations, overlaps, slot;
    double first2, r2;
    qcu_complex_f32 alpha, beta[QCU_MAX_KEPT];
    float scale;
    bool updating, sound;
} qcu_gcr_column;

typedef struct qcu_gcr_state {
    int active[QCU_MAX_BATCH];
    qcu_gcr_column columns[QCU_MAX_BATCH];
    double sums[QCU_MAX_BATCH * QCU_SUM_GROUPS * QCU_MAX_KERNEL_SUMS];
} qcu_gcr_state;

/* Solves A x = r from zero, and uses r up. The caller makes z from r and q = A z. */
typedef struct qcu_gcr_fields {
    qcu_gcr_state *state;
    const int *parent; /* the columns that are wanted, or NULL */
    qcu_columns x, r, z, q;
    float *kept; /* [slot][column][z, q] */
    int slots, columns, groups;
    int64_t quads, threads; /* a quad is four complex numbers */
    bool blocked;           /* laid out as spinors are on the CPU */
    bool recorded;
    qcu_condition condition;
} qcu_gcr_fields;

typedef struct qcu_quad {
    qcu_complex_f32 e[4];
} qcu_quad;

/* On the GPU a quad is two pieces half the field apart, so that a warp reads whole lines. */
QCU_DEVICE void qcu_move_quad(const qcu_gcr_fields *f, void *field, int64_t n, qcu_quad *quad,
                              bool storing) {
    if (!QCU_ON_CUDA && f->blocked) {
        float *re = (float *)field + n / 2 * 2 * QCU_BLOCK + n % 2 * 4, *im = re + QCU_BLOCK;
        QCU_FOR_UNROLLED (i, 4)
            if (storing)
                re[i] = quad->e[i].re, im[i] = quad->e[i].im;
            else
                quad->e[i] = qcu_cmake_f32(re[i], im[i]);
        return;
    }
    QCU_FOR_UNROLLED (i, 2) {
        void *piece = __builtin_assume_aligned(
            (const char *)((char *)field + 16 * (QCU_ON_CUDA ? n + i * f->quads : 2 * n + i)), 16);
        memcpy(storing ? piece : &quad->e[(ptrdiff_t)2 * i],
               storing ? &quad->e[(ptrdiff_t)2 * i] : piece, 16);
    }
}

QCU_DEVICE qcu_quad qcu_load_quad(const qcu_gcr_fields *f, void *field, int64_t n) {
    qcu_quad quad;
    qcu_move_quad(f, field, n, &quad, false);
    return quad;
}

/* y += z x */
QCU_DEVICE void qcu_add_quad(qcu_quad *y, qcu_complex_f32 z, qcu_quad x) {
    QCU_FOR_UNROLLED (i, 4)
        y->e[i] = qcu_cmul_add_f32(z, x.e[i], y->e[i]);
}

QCU_DEVICE qcu_complex_f32 qcu_quad_dot(qcu_quad x, qcu_quad y, qcu_complex_f32 sum) {
    QCU_FOR_UNROLLED (i, 4)
        sum = qcu_cproduct_add_f32(x.e[i], true, y.e[i], sum);
    return sum;
}

QCU_DEVICE float *qcu_kept_direction(const qcu_gcr_fields *f, int slot, int column, int image) {
    return f->kept + 8 * f->quads * (2 * (slot * f->columns + column) + image);
}

/* Its columns run over [column][group]. */
QCU_KERNEL(qcu_gcr_sums_kernel, qcu_gcr_fields) {
    const qcu_gcr_fields *f = QCU_ARGUMENTS(qcu_gcr_fields);
    const int column = QCU_COLUMN / f->groups, first = 4 * (QCU_COLUMN % f->groups) - 2;
    const int done = f->state->columns[column].iterations,
              overlaps = done < f->slots ? done : f->slots;
    if (!f->state->active[column] || first >= overlaps) {
        qcu_submit_zeros(qcu_range, QCU_MAX_KERNEL_SUMS);
        return;
    }
    double sums[QCU_MAX_KERNEL_SUMS] = {0};
    QCU_FOR_ITEMS (item) {
        qcu_complex_f32 parts[4] = QCU_ZEROED;
        for (int64_t n = item; n < f->quads; n += f->threads) {
            const qcu_quad q = qcu_load_quad(f, qcu_column_data(f->q, column), n);
            if (first < 0) {
                const qcu_quad r = qcu_load_quad(f, qcu_column_data(f->r, column), n);
                QCU_FOR_UNROLLED (i, 4)
                    parts[0] = qcu_cmake_f32(qcu_cnorm_add_f32(q.e[i], parts[0].re),
                                             qcu_cnorm_add_f32(r.e[i], parts[0].im));
                parts[1] = qcu_quad_dot(q, r, parts[1]);
            }
            QCU_FOR_UNROLLED (i, 4)
                if (first + i >= 0 && first + i < overlaps)
                    parts[i] = qcu_quad_dot(
                        qcu_load_quad(f, qcu_kept_direction(f, first + i, column, 1), n), q,
                        parts[i]);
        }
        QCU_FOR_UNROLLED (k, QCU_MAX_KERNEL_SUMS)
            sums[k] += k % 2 ? parts[k / 2].im : parts[k / 2].re;
    }
    QCU_SUBMIT_SUMS(sums, QCU_MAX_KERNEL_SUMS);
}

QCU_DEVICE void qcu_gcr_go_on(const qcu_gcr_fields *f, bool active) {
#if QCU_ON_CUDA
    const bool any = __any_sync(0xFFFFFFFFU, active);
    if (f->recorded && threadIdx.x == 0)
        cudaGraphSetConditional(f->condition, any);
#else
    (void)f, (void)active;
#endif
}

QCU_KERNEL(qcu_gcr_start_kernel, qcu_gcr_fields) {
    const qcu_gcr_fields *f = QCU_ARGUMENTS(qcu_gcr_fields);
    bool active = false;
    QCU_FOR_ITEMS (column) {
        f->state->columns[column].iterations = 0;
        f->state->active[column] = active =
            f->state->columns[column].limit > 0 && (!f->parent || f->parent[column]);
    }
    qcu_gcr_go_on(f, active);
}

/* The kept images are orthonormal and r is orthogonal to them, so the sums give all that is needed.
 * A direction that they contain ends the iteration. */
QCU_KERNEL(qcu_gcr_scalars_kernel, qcu_gcr_fields) {
    const qcu_gcr_fields *f = QCU_ARGUMENTS(qcu_gcr_fields);
    bool active = false;
    QCU_FOR_ITEMS (column) {
        qcu_gcr_column *c = &f->state->columns[column];
        const double *sums = f->state->sums + column * f->groups * QCU_MAX_KERNEL_SUMS;
        c->updating = f->state->active[column];
        if (!c->updating)
            continue;
        const int done = c->iterations, overlaps = done < f->slots ? done : f->slots;
        double rest = sums[0], found[2 * QCU_MAX_KEPT];
        QCU_FOR_UNROLLED (i, 2 * QCU_MAX_KEPT)
            found[i] = i < 2 * overlaps ? sums[4 + i] : 0;
        QCU_FOR_UNROLLED (i, QCU_MAX_KEPT) {
            const qcu_complex_f64 overlap =
                qcu_cmake_f64(found[(ptrdiff_t)2 * i], found[2 * i + 1]);
            rest -= qcu_cnorm_f64(overlap);
            c->beta[i] = qcu_csplat_f32(-overlap.re, -overlap.im);
        }
        const bool sound = rest > 1e-6 * sums[0] && isfinite(rest + sums[1]);
        const double scale = sound ? 1 / sqrt(rest) : 0, first2 = done ? c->first2 : sums[1],
                     r2 = sums[1] - scale * scale * (sums[2] * sums[2] + sums[3] * sums[3]);
        c->alpha = qcu_csplat_f32(scale * sums[2], scale * sums[3]);
        c->scale = (float)scale;
        c->sound = sound;
        c->overlaps = overlaps;
        c->slot = done % f->slots;
        c->iterations = done + 1;
        c->first2 = first2;
        c->r2 = r2;
        f->state->active[column] = active =
            sound && done + 1 < c->limit && r2 > c->tolerance2 * first2;
    }
    qcu_gcr_go_on(f, active);
}

/* The new direction takes the place of the oldest. */
QCU_KERNEL(qcu_gcr_update_kernel, qcu_gcr_fields) {
    const qcu_gcr_fields *f = QCU_ARGUMENTS(qcu_gcr_fields);
    const int column = QCU_COLUMN;
    const qcu_gcr_column *c = &f->state->columns[column];
    if (!c->updating)
        return;
    QCU_FOR_ITEMS (n) {
        qcu_quad x = QCU_ZEROED;
        if (c->iterations > 1)
            x = qcu_load_quad(f, qcu_column_data(f->x, column), n);
        if (c->sound) {
            qcu_quad z = qcu_load_quad(f, qcu_column_data(f->z, column), n),
                     q = qcu_load_quad(f, qcu_column_data(f->q, column), n),
                     r = qcu_load_quad(f, qcu_column_data(f->r, column), n);
            for (int i = 0; i < c->overlaps; ++i) {
                qcu_add_quad(&z, c->beta[i],
                             qcu_load_quad(f, qcu_kept_direction(f, i, column, 0), n));
                qcu_add_quad(&q, c->beta[i],
                             qcu_load_quad(f, qcu_kept_direction(f, i, column, 1), n));
            }
            QCU_FOR_UNROLLED (i, 4) {
                z.e[i] = qcu_cscale_f32(c->scale, z.e[i]);
                q.e[i] = qcu_cscale_f32(c->scale, q.e[i]);
            }
            qcu_add_quad(&x, c->alpha, z);
            qcu_add_quad(&r, qcu_cneg_f32(c->alpha), q);
            if (f->state->active[column]) {
                qcu_move_quad(f, qcu_kept_direction(f, c->slot, column, 0), n, &z, true);
                qcu_move_quad(f, qcu_kept_direction(f, c->slot, column, 1), n, &q, true);
                qcu_move_quad(f, qcu_column_data(f->r, column), n, &r, true);
            }
        }
        qcu_move_quad(f, qcu_column_data(f->x, column), n, &x, true);
    }
}

typedef struct qcu_batch_gcr {
    qcu_context *context;
    qcu_gcr_fields fields;
    void (*direct)(void *owner); /* makes z and q */
    void *owner;
    qcu_allocation state, kept;
} qcu_batch_gcr;

/* Not collective; `numbers` is the length of a column. The caller sets the four fields. */
QCU_PRIVATE bool qcu_take_gcr(qcu_context *context, qcu_batch_gcr *g, int64_t numbers, int columns,
                              int slots) {
    qcu_gcr_fields *f = &g->fields;
    g->context = context;
    f->slots = slots;
    f->columns = columns;
    f->groups = (slots + 5) / 4;
    f->quads = numbers / 4;
    /* The back end has room for the sums of this many thread blocks. */
    const int64_t most =
        (int64_t)128 * (columns * f->groups < 4 ? 1024 : 4096 / (columns * f->groups));
    f->threads = f->quads > most && QCU_ON_CUDA ? most : f->quads;
    const bool ok =
        qcu_pool_take(&context->pool, &g->state, sizeof(qcu_gcr_state)) &&
        qcu_pool_take(&context->pool, &g->kept, 16 * (size_t)numbers * (size_t)(slots * columns));
    f->state = (qcu_gcr_state *)g->state.data;
    f->kept = (float *)g->kept.data;
    return ok;
}

QCU_PRIVATE void qcu_give_back_gcr(qcu_context *context, qcu_batch_gcr *g) {
    qcu_pool_give_back(&context->pool, &g->state);
    qcu_pool_give_back(&context->pool, &g->kept);
}

/* Copies to the host and waits. After a failure it gives zeros. */
QCU_PRIVATE void qcu_fetch_gcr(const qcu_batch_gcr *g, void *to, const void *from, size_t bytes) {
    memset(to, 0, bytes);
    qcu_device_copy(&g->context->device, to, from, bytes);
    qcu_device_wait(&g->context->device);
}

QCU_PRIVATE void qcu_instruct_gcr(const qcu_batch_gcr *g, const qcu_gcr_column *columns) {
    qcu_device_upload(&g->context->device, g->fields.state->columns, columns,
                      sizeof *columns * (size_t)g->fields.columns);
}

/* Collective. */
QCU_PRIVATE void qcu_gcr_iteration(void *state) {
    const qcu_batch_gcr *g = (const qcu_batch_gcr *)state;
    const qcu_gcr_fields *f = &g->fields;
    qcu_context *context = g->context;
    const qcu_batch groups = {f->columns * f->groups, true, f->state->sums, QCU_UNPAIRED},
                    columns = {f->columns, false, NULL, QCU_UNPAIRED};
    g->direct(g->owner);
    qcu_launch_batch(&context->device, (qcu_kernel)qcu_gcr_sums_kernel, f, f->threads, groups);
    if (context->comm.size > 1) {
        double sums[QCU_MAX_BATCH * QCU_SUM_GROUPS * QCU_MAX_KERNEL_SUMS];
        const int count = groups.columns * QCU_MAX_KERNEL_SUMS;
        qcu_fetch_gcr(g, sums, f->state->sums, sizeof(double) * (size_t)count);
        qcu_sum_over_ranks(context, sums, count);
        qcu_device_upload(&context->device, f->state->sums, sums, sizeof(double) * (size_t)count);
    }
    qcu_launch(&context->device, (qcu_kernel)qcu_gcr_scalars_kernel, f, f->columns,
               QCU_LIGHT_ITEMS);
    qcu_launch_batch(&context->device, (qcu_kernel)qcu_gcr_update_kernel, f, f->quads, columns);
}

/* Collective: false on all ranks if one has failed. */
QCU_PRIVATE bool qcu_gcr_is_active(const qcu_batch_gcr *g) {
    int active[QCU_MAX_BATCH], any = 0;
    qcu_fetch_gcr(g, active, g->fields.state->active, sizeof active);
    for (int column = 0; column < g->fields.columns; ++column)
        any |= active[column];
    return qcu_all_ok(g->context, any);
}

/* Collective: runs the iteration, or adds it to the recording. */
QCU_PRIVATE void qcu_run_batch_gcr(void *state) {
    qcu_batch_gcr *g = (qcu_batch_gcr *)state;
    qcu_device *device = &g->context->device;
    qcu_gcr_fields *f = &g->fields;
#if QCU_ON_CUDA
    f->recorded = device->graph != NULL;
    if (f->recorded)
        f->condition = qcu_new_condition(device);
#endif
    qcu_launch(device, (qcu_kernel)qcu_gcr_start_kernel, f, f->columns, QCU_LIGHT_ITEMS);
#if QCU_ON_CUDA
    if (f->recorded)
        qcu_record_loop(device, f->condition, qcu_gcr_iteration, g);
#endif
    while (!f->recorded && qcu_gcr_is_active(g))
        qcu_gcr_iteration(g);
}

#endif
