/* The order in which a kernel's items visit the sites.
 *
 * On the GPU a thread block takes rows along x in tiles of 2 x 2 x 2, which find half of their
 * neighbours in the L1 cache. Tiles advance through time in slabs of z, thin enough that the slices
 * around the current one stay in L2. On the CPU an item is simply the site of that number. */
#ifndef QCU_LATTICE_TILE_ORDER_H
#define QCU_LATTICE_TILE_ORDER_H

#include "geometry.h"

typedef struct qcu_tile_order {
    int tiles[3]; /* along y, along z within a slab, along t */
    qcu_divisor by_tiles[3];
} qcu_tile_order;

/* `site_bytes` is what a site of one parity brings into the cache. */
QCU_PRIVATE qcu_tile_order qcu_tile_order_of(const qcu_geometry *g, size_t site_bytes) {
    const size_t slice_budget = (size_t)7 << 20;
    const size_t tile_plane_bytes = (size_t)g->extent[0] * (size_t)g->extent[1] * site_bytes;
    qcu_tile_order order = QCU_ZEROED;
    order.tiles[0] = g->extent[1] / 2;
    order.tiles[2] = g->extent[3] / 2;
    for (int tiles = order.tiles[1] = g->extent[2] / 2; tiles >= 2; --tiles)
        if (g->extent[2] / 2 % tiles == 0 &&
            (size_t)order.tiles[1] * tile_plane_bytes > slice_budget)
            order.tiles[1] = tiles;
    for (int i = 0; i < 3; ++i)
        order.by_tiles[i] = qcu_divisor_of(order.tiles[i]);
    return order;
}

/* The site that an item visits, and its coordinates. */
QCU_INLINE int qcu_ordered_site(const qcu_geometry *g, const qcu_tile_order *order, int parity,
                                int item, int x[4]) {
    if (!QCU_SIMT) {
        qcu_coordinates(g, parity, item, x);
        return item;
    }
    const int row = qcu_divide(item, g->by_half_x);
    int tile = row >> 3;
    QCU_FOR_UNROLLED (i, 3) {
        const int rest = qcu_divide(tile, order->by_tiles[i]);
        x[1 + i] = 2 * (tile - rest * order->tiles[i]) + (row >> i & 1);
        tile = rest;
    }
    x[2] += 2 * tile * order->tiles[1];
    x[0] = 2 * item - row * g->extent[0] + ((x[1] + x[2] + x[3] + parity) & 1);
    return qcu_local_site(g, x);
}

#endif
