/* Sets up the numbering that geometry.h describes: the sub-lattices and the ghost layers. */
#ifndef QCU_LATTICE_NUMBERING_H
#define QCU_LATTICE_NUMBERING_H

#include "geometry.h"

#include <string.h>

/* Halves the sub-lattices up to three times, keeping their extents even. Spatial cuts shrink the
 * time slices that must stay in cache; cuts along a split axis mix ghost and local lanes. */
QCU_PRIVATE void qcu_cut_into_sublattices(qcu_geometry *g) {
    for (int cuts = 0; !QCU_SIMT && 1 << cuts < QCU_BLOCK; ++cuts) {
        int best = -1;
        int64_t best_score = 0;
        for (int mu = 3; mu >= 0; --mu) {
            const int64_t score =
                (int64_t)g->inner[mu] * (mu == 3 ? 1 : 2) * (qcu_is_split(g, mu) ? 1 : 4);
            if (g->inner[mu] % 4 == 0 && score > best_score) {
                best = mu;
                best_score = score;
            }
        }
        if (best < 0)
            return;
        g->inner[best] /= 2;
        for (int mu = best + 1; mu <= 4; ++mu)
            ++g->cut_shift[mu];
    }
}

typedef enum qcu_ghost_corners { QCU_FACES_ONLY, QCU_WITH_CORNERS } qcu_ghost_corners;

/* Numbers `depth` layers of ghosts along each split axis. False if the sites do not fit an int. */
QCU_PRIVATE bool qcu_set_ghost_depth(qcu_geometry *g, int depth, qcu_ghost_corners corners) {
    double padded = 1;
    for (int mu = 0; mu < 4; ++mu) {
        g->depth[mu] = qcu_is_split(g, mu) ? depth : 0;
        padded *= g->extent[mu] + 2.0 * g->depth[mu];
    }
    if (padded > 2147480000.0)
        return false;
    g->corners = corners == QCU_WITH_CORNERS;
    int next = 0;
    for (int region = 0; region < QCU_REGIONS; ++region) {
        int volume = 1, axes_outside = 0;
        for (int mu = 0, digits = region; mu < 4; ++mu, digits /= 3) {
            volume *= digits % 3 ? g->depth[mu] : g->extent[mu];
            axes_outside += digits % 3 != 0;
        }
        g->ghost_start[region] = next;
        next += axes_outside <= 1 || g->corners ? (volume + 1) / 2 : 0;
    }
    g->sites = g->ghost_start[1];
    g->all_sites = (int)qcu_whole_blocks(next);
    return true;
}

QCU_PRIVATE void qcu_set_divisors(qcu_geometry *g) {
    g->by_half_x = qcu_divisor_of(g->inner[0] / 2);
    for (int mu = 0; mu < 4; ++mu)
        g->by_inner[mu] = qcu_divisor_of(g->inner[mu]);
}

/* Numbers the local sites lexicographically, as one sub-lattice. */
QCU_PRIVATE void qcu_number_in_rows(qcu_geometry *g) {
    memcpy(g->inner, g->extent, sizeof g->inner);
    memset(g->cut_shift, 0, sizeof g->cut_shift);
    qcu_set_divisors(g);
}

/* Completes a geometry from extent and split. False if its sites do not fit an int. */
QCU_PRIVATE bool qcu_number_sites(qcu_geometry *g) {
    qcu_number_in_rows(g);
    qcu_cut_into_sublattices(g);
    qcu_set_divisors(g);
    return qcu_set_ghost_depth(g, 1, QCU_WITH_CORNERS);
}

#endif
