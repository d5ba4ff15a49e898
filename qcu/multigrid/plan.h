/* The plan of a hierarchy: checks the caller's qcu_multigrid_params, fills in the defaults of
 * levels, blocks and null vectors, and works out each level's extents. It takes no memory. */
#ifndef QCU_MULTIGRID_PLAN_H
#define QCU_MULTIGRID_PLAN_H

#include "api.h"
#include "coarse_lattice.h"

/* The divisor nearest to the ideal, unless it costs the next level its checkerboard. */
QCU_PRIVATE int qcu_choose_block(int extent, int ranks, double ideal) {
    int best = 1;
    double least = 1e9;
    for (int block = 1; block <= extent; ++block) {
        const double cost = fabs(log(block / ideal)) + (block == 1 && ideal > 2 ? 0.1 : 0) +
                            (extent / block * ranks % 2 ? 0.75 : 0);
        if (extent % block == 0 && cost < least) {
            best = block;
            least = cost;
        }
    }
    return best;
}

/* One step down from a level with these extents, whose chirality has `components`. */
QCU_PRIVATE bool qcu_plan_level(qcu_context *context, qcu_multigrid_params *p, int l,
                                const int extent[4], int components, int next[4]) {
    int *block = p->block[l];
    bool ok = true;
    for (int mu = 0; ok && mu < 4; ++mu) {
        block[mu] = block[mu]
                        ? block[mu]
                        : qcu_choose_block(extent[mu], context->grid.shape[mu], l == 0 ? 4 : 2);
        ok = QCU_REQUIRE(
            context, block[mu] > 0 && extent[mu] % block[mu] == 0,
            "block[%d][%d] is %d, which does not divide a rank's extent %d along %c on level %d", l,
            mu, block[mu], extent[mu], "xyzt"[mu], l);
        next[mu] = ok ? extent[mu] / block[mu] : 0;
    }
    if (!ok)
        return false;
    const int room = qcu_volume_of(block, 0) * components,
              usual = l ? p->vectors[l - 1] : 8 * context->colours,
              fitting = room < 8 ? 2 : room / 8 * 2;
    p->vectors[l] = p->vectors[l] ? p->vectors[l] : usual < fitting ? usual : fitting;
    return QCU_REQUIRE(context, room > components,
                       "level %d has %dx%dx%dx%d sites on a rank, and blocks of one site make "
                       "nothing coarser; use fewer levels or ranks, or other blocks",
                       l, extent[0], extent[1], extent[2], extent[3]) &&
           QCU_REQUIRE(context,
                       p->vectors[l] >= 2 && p->vectors[l] <= QCU_MAX_VECTORS &&
                           p->vectors[l] % 2 == 0,
                       "vectors[%d] is %d, but must be even and 2 to %d", l, p->vectors[l],
                       QCU_MAX_VECTORS) &&
           QCU_REQUIRE(context, p->vectors[l] <= room,
                       "vectors[%d] is %d, but a chirality of a block has only %d components", l,
                       p->vectors[l], room);
}

/* A further level pays while the last is large, and can be halved along two axes or more. */
QCU_PRIVATE bool qcu_wants_level(const qcu_context *context, const qcu_multigrid_params *p, int l,
                                 const int extent[4]) {
    int block[4];
    for (int mu = 0; mu < 4; ++mu)
        block[mu] = qcu_choose_block(extent[mu], context->grid.shape[mu], 2);
    return p->levels ? l + 1 < p->levels
                     : l == 0 || p->block[l][0] || p->vectors[l] ||
                           (qcu_volume_of(extent, 0) >= 2048 && qcu_volume_of(block, 0) >= 4);
}

QCU_PRIVATE bool qcu_plan_cycle(qcu_context *context, qcu_multigrid_params *p) {
    bool ok = QCU_REQUIRE(context, p->setup_smoothing >= 0 && p->setup_rounds >= 0,
                          "setup_smoothing or setup_rounds is negative");
    p->setup_smoothing = p->setup_smoothing ? p->setup_smoothing : 40;
    p->setup_rounds = p->setup_rounds ? p->setup_rounds : 1;
    for (int l = 0; ok && l + 1 < p->levels; ++l) {
        const bool last = l + 2 == p->levels;
        ok = QCU_REQUIRE(context,
                         p->smoothing[l] >= 0 && p->smoothing[l] <= 100 && p->iterations[l] >= 0 &&
                             p->tolerance[l] >= 0 && p->tolerance[l] < 1,
                         "smoothing[%d], iterations[%d] or tolerance[%d] is out of range", l, l, l);
        p->smoothing[l] = p->smoothing[l] ? p->smoothing[l] : l > 0 ? 2 : last ? 8 : 6;
        p->tolerance[l] = p->tolerance[l] != 0 ? p->tolerance[l] : l == 0 ? 0.15 : 0.2;
        p->iterations[l] = p->iterations[l] ? p->iterations[l] : last ? 25 : 8;
    }
    return ok;
}

/* Sets the parameters and extents of `info`. `given` may be NULL. False on all ranks if it fails on
 * one, or if they have different plans. */
QCU_PRIVATE bool qcu_plan_multigrid(qcu_context *context, const qcu_multigrid_params *given,
                                    qcu_multigrid_info *info) {
    static const qcu_multigrid_params defaults = QCU_ZEROED;
    qcu_multigrid_params p = given ? *given : defaults;
    bool ok = QCU_REQUIRE(context,
                          p.levels >= 0 && p.levels != 1 && p.levels <= 1 + QCU_MAX_COARSE_LEVELS,
                          "levels is %d, but must be 2 to %d", p.levels, 1 + QCU_MAX_COARSE_LEVELS);
    int l = 0;
    memcpy(info->local[0], context->geometry.extent, sizeof info->local[0]);
    for (; ok && l < QCU_MAX_COARSE_LEVELS && qcu_wants_level(context, &p, l, info->local[l]); ++l)
        ok = qcu_plan_level(context, &p, l, info->local[l],
                            l ? p.vectors[l - 1] : 2 * context->colours, info->local[l + 1]);
    p.levels = l + 1;
    ok = ok && qcu_plan_cycle(context, &p);
    /* Its members leave no padding. */
    if (!qcu_all_ok(context, ok && QCU_SAME_BYTES(context, p, "multigrid's params")))
        return false;
    info->params = p;
    return true;
}

#endif
