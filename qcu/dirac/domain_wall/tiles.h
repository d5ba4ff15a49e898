/* The common kernel of the passes in slices.h.
 *
 * A tile is some sites with all their slices, which share the links. It keeps H in or x on the
 * chip. There an inverse is a recurrence along s for each component, twice round for the walls, so
 * that the work per slice does not grow with Ls. Without H the kernel is x's matrix alone. */
#ifndef QCU_DIRAC_DOMAIN_WALL_TILES_H
#define QCU_DIRAC_DOMAIN_WALL_TILES_H

#include "../wilson/forms.h"
#include "api.h"

/* The dslash has the slices as its columns, and says whether T is T^+. */
typedef struct qcu_slices_arguments {
    qcu_stencil_arguments stencil;
    qcu_number lift, ratio;     /* the tile's matrix is 1 + lift T / (1 - ratio T) */
    qcu_number wall, around;    /* -mass, and the sum of what the recurrence brings round */
    qcu_number scale;           /* of the tile's result, and of H in beside it */
    qcu_number of_x, of_next_x; /* if the tile holds x, the first is its weight there */
    qcu_number in_next;         /* only for teams.h */
    bool mixes, holds_x;        /* the tile has a matrix; it is x's */
    int first_felt;             /* even; the steps before it bring round less than rounding */
    int items, log_width;       /* in all, and in a tile */
    int team_warps, team_bytes; /* of teams.h */
    qcu_divisor by_slices;
    qcu_active_mask active; /* of the one column */
} qcu_slices_arguments;

/* The links' smallest form that pays: see qcu_least_link_reals. */
#define QCU_SLICE_LINK_REALS(colours, real_bytes)                                                  \
    ((colours) == 2 ? 4 : QCU_SIMT && (real_bytes) < 8 ? 8 : 12)

#define QCU_ALL_LANES
#define QCU_COLOUR_TEMPLATE "../dirac/domain_wall/tiles.inc.h"
#include "../../core/each_storage.h"

QCU_PRIVATE qcu_batch qcu_batch_of_slices(const qcu_slices_arguments *a) {
    qcu_batch batch = qcu_summing_batch(1, a->stencil.dslash.reduction.resident);
    batch.summing = a->stencil.dslash.reduction.summing;
    return batch;
}

/* A GPU's tile has up to 32 sites, and few enough that four tiles share a multiprocessor. */
QCU_PRIVATE void qcu_launch_tiles(qcu_context *context, qcu_slices_arguments *a,
                                  qcu_storage storage, int link_reals, bool general) {
    const qcu_dslash *dslash = &a->stencil.dslash;
    qcu_batch batch = qcu_batch_of_slices(a);
    a->log_width = !QCU_SIMT ? 0 : dslash->columns <= 12 ? 5 : dslash->columns <= 24 ? 4 : 3;
    a->by_slices = qcu_divisor_of(dslash->columns);
    bool tiled = a->mixes;
    QCU_KERNEL_OF(qcu_slices_arguments) kernel =
        QCU_PICK_LANES(choose_slices, context->colours, storage)(link_reals, general, &tiled);
    const int width = tiled ? 1 << a->log_width : (QCU_TILE_ITEMS + 1) / 2,
              each = tiled ? (int)QCU_TILE_ITEMS : width * dslash->columns;
    batch.block_bytes = (unsigned)(tiled * width * dslash->columns * 8 * context->colours) *
                        (storage == QCU_F64 ? 8U : 4U);
    qcu_launch_batch(&context->device, kernel, a, (int64_t)((a->items + width - 1) / width) * each,
                     batch);
}

#endif
