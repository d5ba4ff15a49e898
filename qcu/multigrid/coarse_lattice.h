/* A rank's part of a coarse lattice, whose extents may be odd or 1. The even sites are numbered
 * first, then the odd ones, then one layer of ghosts along the split axes, each with x fastest.
 * A lattice with an odd global extent has no checkerboard, and all its sites count as even. */
#ifndef QCU_MULTIGRID_COARSE_LATTICE_H
#define QCU_MULTIGRID_COARSE_LATTICE_H

#include "../field/field.h"

typedef struct qcu_coarse_lattice {
    int extent[4];
    int split;        /* bit mu: this axis has ghost sites */
    int first_parity; /* of the site at this rank's origin */
    bool checkered;
    int even, sites, all_sites; /* the last counts the ghosts too */
} qcu_coarse_lattice;

/* The coordinates of site n of a box, x fastest. */
QCU_INLINE void qcu_unfold(const int extent[4], int n, int x[4]) {
    QCU_FOR_UNROLLED (mu, 4) {
        x[mu] = n % extent[mu];
        n /= extent[mu];
    }
}

/* With `margin` layers around the box. */
QCU_INLINE int qcu_volume_of(const int extent[4], int margin) {
    return (extent[0] + 2 * margin) * (extent[1] + 2 * margin) * (extent[2] + 2 * margin) *
           (extent[3] + 2 * margin);
}

/* `split` is the context's, or 0 for a lattice that is periodic within each rank. */
QCU_PRIVATE qcu_coarse_lattice qcu_coarse_lattice_of(const qcu_context *context,
                                                     const int extent[4], int split) {
    const qcu_geometry *g = &context->geometry;
    qcu_coarse_lattice l = QCU_ZEROED;
    l.split = split;
    l.checkered = true;
    l.sites = qcu_volume_of(extent, 0);
    l.all_sites = 1;
    for (int mu = 0; mu < 4; ++mu) {
        l.extent[mu] = extent[mu];
        l.checkered = l.checkered && extent[mu] * context->grid.shape[mu] % 2 == 0;
        l.first_parity ^= g->origin[mu] / g->extent[mu] * extent[mu] & 1;
        l.all_sites *= extent[mu] + 2 * (split >> mu & 1);
    }
    l.even = l.checkered ? (l.sites + 1 - l.first_parity) / 2 : l.sites;
    return l;
}

/* The number of a site up to one step outside along each axis: a ghost or a periodic image. With x
 * fastest, sites 2 k and 2 k + 1 of any box have opposite parities, so each is the k-th of its own.
 */
QCU_INLINE int qcu_coarse_site(const qcu_coarse_lattice *l, const int x[4]) {
    int y[4], local = 0, padded = 0; /* the sites before it: without, and with the ghosts */
    bool ghost = false;
    QCU_FOR_UNROLLED (i, 4) {
        const int mu = 3 - i, extent = l->extent[mu], margin = l->split >> mu & 1;
        y[mu] = margin ? x[mu] : x[mu] < 0 ? extent - 1 : x[mu] == extent ? 0 : x[mu];
        local = local * extent + (ghost || y[mu] < 0 ? 0 : y[mu]);
        padded = padded * (extent + 2 * margin) + y[mu] + margin;
        ghost = ghost || y[mu] < 0 || y[mu] == extent;
    }
    if (ghost)
        return l->sites + padded - local;
    return l->checkered ? (qcu_parity_of(y) ^ l->first_parity) * l->even + local / 2 : local;
}

/* The inverse, for a site that is no ghost. */
QCU_INLINE void qcu_coarse_coordinates(const qcu_coarse_lattice *l, int site, int x[4]) {
    const int parity = site >= l->even, n = l->checkered ? 2 * (site - parity * l->even) : site;
    qcu_unfold(l->extent, n, x);
    if (l->checkered && (qcu_parity_of(x) ^ l->first_parity) != parity)
        qcu_unfold(l->extent, n + 1, x);
}

/* A coarse field is [site][n] complex numbers, and its odd part holds the ghosts too. */
QCU_PRIVATE qcu_field qcu_coarse_pattern(qcu_context *context, const qcu_coarse_lattice *l, int n,
                                         qcu_storage storage, int columns) {
    qcu_field pattern =
        qcu_field_pattern(context, qcu_shape_of(2 * n, 1), storage, QCU_ALL_SITES, columns);
    pattern.arrangement = QCU_AS_ARRAY;
    pattern.part_sites[0] = l->even;
    pattern.part_sites[1] = l->all_sites - l->even;
    return pattern;
}

#endif
