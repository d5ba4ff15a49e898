/* The kernel of every form: the Wilson hop of all slices, with matrices in the fifth dimension,
 *
 *     out = matrix H in + x_matrix x + of_y y.
 *
 * A tile is some sites with all their slices, which share the links. It keeps H in or x on the
 * chip. There an inverse is a recurrence along s for each component, twice round for the walls, so
 * that the work per slice does not grow with Ls. Without H the kernel is x's matrix alone. */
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
    qcu_number own, next, ratio; /* the tile's matrix */
    qcu_number wall, around;     /* -mass, and the sum of what the recurrence brings round */
    qcu_number scale;            /* of the tile's result, and of H in beside it */
    qcu_number of_x, of_next_x;  /* unless the tile holds x */
    bool mixes, holds_x;         /* the tile has a matrix; it is x's */
    int first_felt;              /* the steps before it bring round less than rounding */
    int items, log_width;        /* in all, and in a tile */
    qcu_divisor by_slices;
    qcu_active_mask active; /* of the one column */
} qcu_slices_arguments;

/* The links' smallest form that pays: see qcu_least_link_reals. */
#define QCU_SLICE_LINK_REALS(colours, real_bytes)                                                  \
    ((colours) == 2 ? 4 : QCU_SIMT && (real_bytes) < 8 ? 8 : 12)

#define QCU_ALL_LANES
#define QCU_COLOUR_TEMPLATE "../dirac/domain_wall/slices.inc.h"
#include "../../core/each_storage.h"

/* One pass. The fields are on one parity each, with their slices as columns, and all but `out` may
 * be NULL. If x_matrix has a ratio, or x is `out`, `matrix` is only a number. */
typedef struct qcu_slices_pass {
    qcu_mode mode;
    const qcu_field *out;
    qcu_slice_matrix matrix;
    const qcu_field *in;
    qcu_slice_matrix x_matrix;
    const qcu_field *x, *y; /* the second is for the form's shift */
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
    bool tiled = a->mixes;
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

QCU_PRIVATE void qcu_set_slice_matrices(qcu_slices_arguments *a, const qcu_slices_pass *pass,
                                        double unit, double mass) {
    const qcu_slice_matrix none = QCU_ZEROED;
    const int slices = pass->out->columns;
    a->holds_x = pass->x && (pass->x_matrix.ratio != 0 ||
                             (pass->x_matrix.next != 0 && pass->x->data == pass->out->data));
    const qcu_slice_matrix *m = a->holds_x ? &pass->x_matrix : &pass->matrix,
                           *last = a->holds_x || !pass->x ? &none : &pass->x_matrix;
    a->mixes = m->next != 0 || m->ratio != 0;
    const double scale = !pass->in                 ? 1
                         : a->mixes && !a->holds_x ? unit
                                                   : unit * pass->matrix.own,
                 weight = a->holds_x ? 1 / scale : 1,
                 felt = ceil(log(pass->out->storage == QCU_F64 ? 1e-17 : 1e-8) /
                             log(fmin(fmax(fabs(m->ratio), 1e-300), 0.99)));
    a->scale = qcu_number_of(scale);
    a->own = qcu_number_of(weight * m->own);
    a->next = qcu_number_of(weight * m->next);
    a->ratio = qcu_number_of(m->ratio);
    a->of_x = qcu_number_of(last->own);
    a->of_next_x = qcu_number_of(last->next);
    a->wall = qcu_number_of(-mass);
    a->around = qcu_number_of(-mass / (1 + mass * pow(m->ratio, slices)));
    a->first_felt = (int)fmax(slices - felt, 0);
}

/* Collective. `fused` is for this one column, and has its fields' slices as columns. */
QCU_PRIVATE void qcu_run_slices(const qcu_prepared_form *w, double mass, qcu_slices_pass pass,
                                const qcu_fused *fused) {
    qcu_context *context = pass.out->context;
    const qcu_storage storage = pass.out->storage;
    qcu_dslash dslash =
        qcu_dslash_of(pass.mode, pass.out, 1, pass.in, pass.x, QCU_EPILOGUE_SUM, NULL);
    dslash.y = qcu_columns_of(pass.y);
    dslash.of_y = qcu_number_of(w->shift);
    dslash.reduction = fused->reduction;
    qcu_slices_job job = QCU_ZEROED;
    qcu_slices_arguments *a = &job.arguments;
    qcu_set_slice_matrices(a, &pass, w->hopping.links->unit, mass);
    a->active = fused->active;
    if (pass.in) {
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
