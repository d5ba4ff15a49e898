/* The kernel of every form: the Wilson hop of all slices, with matrices in the fifth dimension,
 *
 *     out = (own + next T) (1 - ratio T)^-1 H in + (of_x + of_next_x T) x + of_y y.
 *
 * A tile is some sites with all their slices, which share the links. It first keeps H in on the
 * chip. The inverse is then a recurrence along s for each component, twice round for the walls, so
 * that the work per slice does not grow with Ls. Without H the kernel is that matrix alone. */
#ifndef QCU_DIRAC_DOMAIN_WALL_SLICES_H
#define QCU_DIRAC_DOMAIN_WALL_SLICES_H

#include "../wilson/forms.h"
#include "api.h"

/* (own + next T) / (1 - ratio T). All such matrices commute. */
typedef struct qcu_slice_matrix {
    double own, next, ratio;
} qcu_slice_matrix;

/* The dslash has the slices as its columns, and says whether T is T^+. */
typedef struct qcu_slices_arguments {
    qcu_stencil_arguments stencil;
    qcu_number own, next, ratio, of_x, of_next_x;
    qcu_number wall, around; /* -mass, and the sum of what the recurrence brings round */
    bool mixes;              /* next or ratio is not 0 */
    int items, log_width;    /* in all, and in a tile */
    qcu_divisor by_slices;
    qcu_active_mask active; /* of the one column */
} qcu_slices_arguments;

/* The links' smallest form that pays: see qcu_least_link_reals. */
#define QCU_SLICE_LINK_REALS(colours, real_bytes)                                                  \
    ((colours) == 2 ? 4 : QCU_SIMT && (real_bytes) < 8 ? 8 : 12)

#define QCU_ALL_LANES
#define QCU_COLOUR_TEMPLATE "../dirac/domain_wall/slices.inc.h"
#include "../../core/each_storage.h"

/* One pass. The fields are on one parity each, with their slices as columns. x and y may be NULL,
 * and x may be `out` unless x_matrix has a T. Without the hop, `in` may be `out`, or NULL. */
typedef struct qcu_slices_pass {
    qcu_mode mode;
    const qcu_field *out;
    qcu_slice_matrix matrix;
    bool hops;
    const qcu_field *in;
    qcu_slice_matrix x_matrix; /* without a ratio */
    const qcu_field *x, *y;    /* the second is for the form's shift */
} qcu_slices_pass;

typedef struct qcu_slices_job {
    qcu_stencil_job stencil;
    qcu_slices_arguments arguments;
} qcu_slices_job;

/* A GPU's tile has up to 32 sites, and few enough that four tiles share a multiprocessor. */
QCU_PRIVATE void qcu_launch_tiles(qcu_context *context, qcu_slices_arguments *a,
                                  qcu_storage storage, int link_reals, bool general) {
    const qcu_dslash *dslash = &a->stencil.dslash;
    qcu_batch batch = qcu_summing_batch(1, dslash->reduction.resident);
    batch.summing = dslash->reduction.summing;
    a->log_width = !QCU_SIMT ? 0 : dslash->columns <= 12 ? 5 : dslash->columns <= 24 ? 4 : 3;
    a->by_slices = qcu_divisor_of(dslash->columns);
    bool tiled = a->mixes || (!link_reals && dslash->in.data);
    QCU_KERNEL_OF(qcu_slices_arguments) kernel =
        QCU_PICK_LANES(choose_slices, context->colours, storage)(link_reals, general, &tiled);
    const int width = tiled ? 1 << a->log_width : (QCU_TILE_ITEMS + 1) / 2,
              each = tiled ? (int)QCU_TILE_ITEMS : width * dslash->columns;
    batch.tile_bytes = (unsigned)(tiled * width * dslash->columns * 8 * context->colours) *
                       (storage == QCU_F64 ? 8U : 4U);
    qcu_launch_batch(&context->device, kernel, a, (int64_t)((a->items + width - 1) / width) * each,
                     batch);
}

QCU_PRIVATE void qcu_launch_slices(qcu_context *context, qcu_stencil_job *stencil,
                                   qcu_region region) {
    qcu_slices_arguments *a = &((qcu_slices_job *)stencil)->arguments;
    a->stencil = stencil->arguments;
    a->stencil.table[0] = qcu_table_of(context, a->stencil.dslash.parity, region);
    a->items = a->stencil.table[0].items;
    qcu_launch_tiles(context, a, stencil->storage, a->stencil.link_reals,
                     a->stencil.phases || region != QCU_INTERIOR);
}

/* Collective. `fused` is for this one column, and has its fields' slices as columns. */
QCU_PRIVATE void qcu_run_slices(const qcu_prepared_form *w, double mass, qcu_slices_pass pass,
                                const qcu_fused *fused) {
    qcu_context *context = pass.out->context;
    const qcu_storage storage = pass.out->storage;
    const qcu_slice_matrix *m = &pass.matrix;
    const double unit = pass.hops ? w->hopping.links->unit : 1;
    qcu_dslash dslash =
        qcu_dslash_of(pass.mode, pass.out, 1, pass.in, pass.x, QCU_EPILOGUE_SUM, NULL);
    dslash.y = qcu_columns_of(pass.y);
    dslash.of_y = qcu_number_of(w->shift);
    dslash.reduction = fused->reduction;
    qcu_slices_job job = QCU_ZEROED;
    qcu_slices_arguments *a = &job.arguments;
    a->own = qcu_number_of(unit * m->own);
    a->next = qcu_number_of(unit * m->next);
    a->ratio = qcu_number_of(m->ratio);
    a->of_x = qcu_number_of(pass.x_matrix.own);
    a->of_next_x = qcu_number_of(pass.x_matrix.next);
    a->wall = qcu_number_of(-mass);
    a->around = qcu_number_of(-mass / (1 + mass * pow(m->ratio, dslash.columns)));
    a->mixes = m->next != 0 || m->ratio != 0;
    a->active = fused->active;
    if (pass.hops) {
        job.stencil = qcu_stencil_job_of(context, &w->hopping, storage, &dslash);
        job.stencil.launch = qcu_launch_slices;
        qcu_run_stencil(context, &job.stencil);
    } else {
        a->stencil.dslash = dslash;
        a->items = dslash.sites / QCU_ITEM_SITES;
        qcu_launch_tiles(context, a, storage, 0, false);
        qcu_count_dslash(context, storage, dslash.columns, 0, 2, 0);
    }
}

#endif
