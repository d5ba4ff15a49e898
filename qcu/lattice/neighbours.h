/* Neighbour lookup: which sites lie at an offset from those of a kernel's item.
 *
 * An item is one site on a GPU and a block of eight on the CPU. The neighbours of a block are
 * mostly a block again, lane for lane; otherwise they are listed one by one, and field/neighbours.h
 * gathers their data. A lookup serves every field with the same geometry. */
#ifndef QCU_LATTICE_NEIGHBOURS_H
#define QCU_LATTICE_NEIGHBOURS_H

#include "geometry.h"

/* Sites in an item, which is also the width of a row in a table by coordinate. */
enum { QCU_ITEM_SITES = QCU_SIMT ? 1 : QCU_BLOCK };

/* A displacement in sites along x, y, z and t. */
typedef struct qcu_offset {
    int steps[4];
} qcu_offset;

/* `steps` further along mu. */
QCU_INLINE qcu_offset qcu_further(qcu_offset offset, int mu, int steps) {
    qcu_step(offset.steps, mu, steps, offset.steps);
    return offset;
}

QCU_INLINE qcu_offset qcu_along(int mu, int steps) {
    const qcu_offset none = QCU_ZEROED;
    return qcu_further(none, mu, steps);
}

QCU_INLINE qcu_offset qcu_offset_of_hops(int hop, int steps) {
    return qcu_along(hop / 2, hop % 2 ? -steps : steps);
}

/* An item's parity, and the number and local coordinates of its first site. */
typedef struct qcu_item {
    int parity, site, x[4];
} qcu_item;

QCU_INLINE qcu_item qcu_item_at(const qcu_geometry *g, int parity, int site) {
    qcu_item item = {parity, site, {0, 0, 0, 0}};
    qcu_coordinates(g, parity, site, item.x);
    return item;
}

/* The sites `first`, first + 1... of one parity or, if `first` is negative, those in `sites`. */
typedef struct qcu_neighbour {
    int first;
    const int *sites;
} qcu_neighbour;

/* Across a cut, the listed sites are one block whose lanes have changed places in pairs. */
QCU_INLINE bool qcu_is_exchanged_block(const int sites[QCU_BLOCK]) {
    int differing = 0;
    QCU_FOR_UNROLLED (lane, QCU_BLOCK)
        differing |= sites[lane] ^ lane ^ sites[0];
    return !differing;
}

/* The CPU keeps the lookups of single hops in a table, with an entry for each block. */
typedef struct qcu_table_entry {
    int next[QCU_HOPS]; /* the neighbour's `first`, or ~i for list i of `lists` */
    int row[4];         /* the block's row in tables by coordinate */
} qcu_table_entry;

/* For the items of one parity, in the interior or on the boundary. */
typedef struct qcu_index_table {
    int items;
    bool with_boundary;
    const int *order; /* NULL: all sites in turn, with or without the boundary */
    const qcu_table_entry *entries;
    const int *lists;
} qcu_index_table;

QCU_INLINE qcu_neighbour qcu_tabled_neighbour(const qcu_index_table *table, int site, int hop) {
    const int next = table->entries[site / QCU_BLOCK].next[hop];
    const qcu_neighbour n = {next, next < 0 ? table->lists + (ptrdiff_t)QCU_BLOCK * ~next : NULL};
    return n;
}

/* One hop from the item that starts at `site`, in a context's geometry. */
QCU_DEVICE qcu_neighbour qcu_next_neighbour(const qcu_geometry *g, const qcu_index_table *table,
                                            int parity, int site, int hop) {
    if (!QCU_SIMT)
        return qcu_tabled_neighbour(table, site, hop);
    int x[4];
    qcu_coordinates(g, parity, site, x);
    qcu_step(x, hop / 2, hop % 2 ? -1 : 1, x);
    const qcu_neighbour n = {qcu_site(g, x), NULL};
    return n;
}

/* Site by site. */
QCU_OUT_OF_LINE_ON_CPU qcu_neighbour qcu_list_neighbours(const qcu_geometry *g, int parity,
                                                         int site, qcu_offset offset,
                                                         int room[QCU_ITEM_SITES]) {
    bool whole = true;
    for (int lane = 0; lane < QCU_ITEM_SITES; ++lane) {
        int x[4];
        qcu_coordinates(g, parity, site + lane, x);
        QCU_FOR_UNROLLED (mu, 4)
            x[mu] += offset.steps[mu];
        room[lane] = qcu_far_site(g, x);
        whole =
            whole && room[lane] < g->sites && room[lane] == room[0] / QCU_BLOCK * QCU_BLOCK + lane;
    }
    const qcu_neighbour n = {whole ? room[0] : -1, room};
    return n;
}

/* At any offset within the geometry's ghost layers. The result may point into `room`. */
QCU_DEVICE qcu_neighbour qcu_neighbour_at(const qcu_geometry *g, const qcu_item *item,
                                          qcu_offset offset, int room[QCU_ITEM_SITES]) {
    /* With a lane in each sub-lattice, a block stays whole as long as it stays in them. */
    bool whole = 1 << g->cut_shift[4] == QCU_BLOCK;
    int y[4];
    QCU_FOR_UNROLLED (mu, 4) {
        y[mu] = item->x[mu] + offset.steps[mu];
        whole = whole && y[mu] >= 0 && y[mu] < g->inner[mu];
    }
    if (!QCU_SIMT && !whole)
        return qcu_list_neighbours(g, item->parity, item->site, offset, room);
    const qcu_neighbour n = {QCU_SIMT ? qcu_far_site(g, y) : qcu_local_site(g, y), NULL};
    return n;
}

#endif
