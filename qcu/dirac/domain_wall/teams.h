/* The passes of slices.h in a GPU's own form, for 16 bits, where the common kernel is bound by its
 * instructions. A tile is a block of 8 sites. A team of up to four warps takes it, four slices to a
 * warp at a time, with the links multiplied out once (../wilson/shared_links.inc.h). Teams need
 * not wait for each other.
 *
 * In f32 that gains nothing by itself, but it lets the hop apply B as it reads its neighbours. */
#ifndef QCU_DIRAC_DOMAIN_WALL_TEAMS_H
#define QCU_DIRAC_DOMAIN_WALL_TEAMS_H

#include "tiles.h"

#ifdef QCU_WITH_SHARED_LINKS

enum {
    QCU_TEAM_WARPS = 12, /* of all teams in a thread block */
    QCU_TEAM_TURNS = 3,  /* the most slices for one thread */
    /* A slice's entries in the tile, padded so that the next one starts in other banks. */
    QCU_TEAM_SLICE = 13 * QCU_BLOCK
};

/* What the tile's matrix acts on. The last is H in, and in has a matrix too. */
typedef enum qcu_team_pass { QCU_MIXES_X, QCU_MIXES_HOP, QCU_MIXES_TWICE } qcu_team_pass;

#define QCU_ALL_LANES
#define QCU_ONLY_BELOW_F64
#define QCU_COLOUR_TEMPLATE "../dirac/domain_wall/teams.inc.h"
#include "../../core/each_storage.h"

#define QCU_TEAM_KERNEL(name, stored, pass)                                                        \
    QCU_PAIRING_KERNEL(name, qcu_slices_arguments, 168) {                                          \
        qcu_su3_run_teams_##stored(QCU_ARGUMENTS(qcu_slices_arguments), qcu_range, pass);          \
    }
QCU_TEAM_KERNEL(qcu_teams_mixing_x, v16, QCU_MIXES_X)
QCU_TEAM_KERNEL(qcu_teams_mixing_hop, v16, QCU_MIXES_HOP)
QCU_TEAM_KERNEL(qcu_teams_mixing_twice, v32, QCU_MIXES_TWICE)
#undef QCU_TEAM_KERNEL

QCU_PRIVATE int qcu_warps_in_team(int slices) {
    return (slices - 1) / (QCU_WARP_COLUMNS * QCU_TEAM_TURNS) + 1;
}

QCU_PRIVATE int qcu_bytes_of_team(int slices) {
    return (int)(sizeof(qcu_su3_shared_hops_v16) +
                 sizeof(qcu_su3_tile_entry_v16) * QCU_TEAM_SLICE * (size_t)slices);
}

/* The sums take less than 16 kB beside the teams. */
QCU_PRIVATE bool qcu_has_teams(const qcu_prepared_form *w) {
    const qcu_context *context = w->dirac->context;
    const int slices = w->op.like.shape.copies;
    return qcu_fills_warps(context, slices) && w->hopping.links->reals == 8 &&
           QCU_TEAM_WARPS / qcu_warps_in_team(slices) * qcu_bytes_of_team(slices) + (16 << 10) <=
               context->device.most_block_bytes;
}

QCU_PRIVATE void qcu_launch_teams(qcu_context *context, qcu_slices_arguments *a) {
    const int slices = a->stencil.dslash.columns;
    qcu_batch batch = qcu_batch_of_slices(a);
    a->team_warps = qcu_warps_in_team(slices);
    a->team_bytes = qcu_bytes_of_team(slices);
    batch.sharing_warps = QCU_TEAM_WARPS;
    batch.block_bytes = (unsigned)(QCU_TEAM_WARPS / a->team_warps * a->team_bytes);
    qcu_launch_batch(&context->device,
                     a->in_next.in_f64 != 0 ? qcu_teams_mixing_twice
                     : a->holds_x           ? qcu_teams_mixing_x
                                            : qcu_teams_mixing_hop,
                     a, a->items, batch);
}

#else

QCU_PRIVATE bool qcu_has_teams(const qcu_prepared_form *w) {
    (void)w;
    return false;
}

QCU_PRIVATE void qcu_launch_teams(qcu_context *context, qcu_slices_arguments *a) {
    (void)context, (void)a;
}

#endif

#endif
