/* Builds the index tables that lead a stencil of single hops over the lattice: the items of the
 * interior, which need no halo, those of the boundary, which do, and on the CPU their neighbours.
 */
#ifndef QCU_LATTICE_INDEX_TABLE_H
#define QCU_LATTICE_INDEX_TABLE_H

#include "../backend/pool.h"
#include "neighbours.h"
#include "tile_order.h"

enum { QCU_ROWS_AT_A_TIME = 64 };

typedef enum qcu_region { QCU_INTERIOR, QCU_BOUNDARY, QCU_EVERYWHERE } qcu_region;

typedef struct qcu_index_tables {
    qcu_index_table table[2][3]; /* [parity][region]; the last only on the GPU */
    int steps;                   /* of a hop */
    int rows[4];
    int *row_coordinates[4]; /* [row][site of the item], on the host */
    qcu_allocation order[2], entries[2], lists[2];
} qcu_index_tables;

QCU_PRIVATE void qcu_index_tables_destroy(qcu_index_tables *tables, qcu_pool *pool) {
    for (int parity = 0; parity < 2; ++parity) {
        qcu_pool_free(pool, &tables->order[parity]);
        qcu_pool_free(pool, &tables->entries[parity]);
        qcu_pool_free(pool, &tables->lists[parity]);
    }
    for (int mu = 0; mu < 4; ++mu)
        qcu_host_free(tables->row_coordinates[mu]);
}

QCU_PRIVATE bool qcu_item_on_boundary(const qcu_geometry *g, int parity, int item) {
    bool found = false;
    for (int i = 0; g->split && i < QCU_ITEM_SITES; ++i) {
        int x[4];
        qcu_coordinates(g, parity, item * QCU_ITEM_SITES + i, x);
        found = found || qcu_on_boundary(g, x);
    }
    return found;
}

/* Lists the boundary items, then the interior ones. The GPU needs no list of the interior: its
 * kernel takes all sites, and skips those of the boundary. */
QCU_PRIVATE bool qcu_order_items(qcu_index_tables *tables, qcu_pool *pool, const qcu_geometry *g,
                                 int parity) {
    const int items = g->sites / QCU_ITEM_SITES;
    qcu_index_table *interior = &tables->table[parity][QCU_INTERIOR], *boundary = interior + 1;
    qcu_index_table *everywhere = &tables->table[parity][QCU_EVERYWHERE];
    interior->items = everywhere->items = items;
    everywhere->with_boundary = true;
    if (QCU_SIMT && !g->split)
        return true;
    int *order = (int *)qcu_host_allocate(pool->device->error, (size_t)items, sizeof(int));
    int listed = 0;
    for (int item = 0; order && item < items; ++item)
        if (qcu_item_on_boundary(g, parity, item))
            order[listed++] = item;
    boundary->items = listed;
    for (int item = 0; order && !QCU_SIMT && item < items; ++item)
        if (!qcu_item_on_boundary(g, parity, item))
            order[listed++] = item;
    const bool ok =
        order && qcu_pool_upload(pool, &tables->order[parity], order, sizeof(int) * (size_t)listed);
    qcu_host_free(order);
    boundary->order = (const int *)tables->order[parity].data;
    interior->order = QCU_SIMT || !ok ? NULL : boundary->order + boundary->items;
    if (!QCU_SIMT || boundary->items == items)
        interior->items -= boundary->items;
    return ok;
}

/* The row with these coordinates along mu, added if new; -1 without memory. */
QCU_PRIVATE int qcu_find_row(qcu_index_tables *tables, qcu_error *error, int mu,
                             const int wanted[QCU_ITEM_SITES]) {
    const size_t bytes = sizeof(int) * QCU_ITEM_SITES, rows = (size_t)tables->rows[mu];
    int *known = tables->row_coordinates[mu];
    for (size_t row = 0; row < rows; ++row)
        if (memcmp(known + QCU_ITEM_SITES * row, wanted, bytes) == 0)
            return (int)row;
    if (rows % QCU_ROWS_AT_A_TIME == 0) {
        int *grown = (int *)qcu_host_allocate(error, rows + QCU_ROWS_AT_A_TIME, bytes);
        if (!grown)
            return -1;
        tables->row_coordinates[mu] = rows ? (int *)memcpy(grown, known, bytes * rows) : grown;
        qcu_host_free(known);
    }
    memcpy(tables->row_coordinates[mu] + QCU_ITEM_SITES * rows, wanted, bytes);
    return tables->rows[mu]++;
}

#if QCU_SIMT
#define qcu_tabulate_neighbours(tables, pool, g, parity) ((void)0)
#else

/* Fills a block's entry, and gives the number of lists that there are with its own. */
QCU_PRIVATE int qcu_tabulate_block(qcu_index_tables *tables, qcu_error *error,
                                   const qcu_geometry *g, int parity, int site, int listed,
                                   qcu_table_entry *entry) {
    int sites[QCU_ITEM_SITES], by_axis[4][QCU_ITEM_SITES];
    for (int lane = 0; lane < QCU_ITEM_SITES; ++lane) {
        const qcu_item item = qcu_item_at(g, parity, site + lane);
        for (int mu = 0; mu < 4; ++mu)
            by_axis[mu][lane] = item.x[mu];
    }
    for (int mu = 0; mu < 4; ++mu)
        entry->row[mu] = qcu_find_row(tables, error, mu, by_axis[mu]);
    for (int hop = 0; hop < QCU_HOPS; ++hop) {
        const qcu_neighbour n =
            qcu_list_neighbours(g, parity, site, qcu_offset_of_hops(hop, tables->steps), sites);
        entry->next[hop] = n.first >= 0 ? n.first : ~listed++;
    }
    return listed;
}

QCU_PRIVATE bool qcu_tabulate_neighbours(qcu_index_tables *tables, qcu_pool *pool,
                                         const qcu_geometry *g, int parity) {
    const int blocks = g->sites / QCU_BLOCK;
    if (!qcu_pool_take(pool, &tables->entries[parity], sizeof(qcu_table_entry) * (size_t)blocks))
        return false;
    qcu_table_entry *entries = (qcu_table_entry *)tables->entries[parity].data;
    int listed = 0;
    for (int block = 0; block < blocks; ++block)
        listed = qcu_tabulate_block(tables, pool->device->error, g, parity, QCU_BLOCK * block,
                                    listed, &entries[block]);
    if (!qcu_pool_take(pool, &tables->lists[parity], sizeof(int) * QCU_BLOCK * (size_t)listed))
        return false;
    int *lists = (int *)tables->lists[parity].data;
    for (int block = 0; block < blocks; ++block)
        for (int hop = 0; hop < QCU_HOPS; ++hop)
            if (entries[block].next[hop] < 0)
                qcu_list_neighbours(g, parity, QCU_BLOCK * block,
                                    qcu_offset_of_hops(hop, tables->steps),
                                    lists + (size_t)QCU_BLOCK * ~entries[block].next[hop]);
    for (int region = 0; region < 2; ++region) {
        tables->table[parity][region].entries = entries;
        tables->table[parity][region].lists = lists;
    }
    return true;
}

#endif

/* On the GPU a row is a coordinate, and kernels work out their neighbours. */
QCU_PRIVATE bool qcu_index_tables_create(qcu_index_tables *tables, qcu_pool *pool,
                                         const qcu_geometry *g, int steps) {
    tables->steps = steps;
    for (int mu = 0; QCU_SIMT && mu < 4; ++mu)
        for (int at[QCU_ITEM_SITES] = {0}; *at < g->extent[mu]; ++*at)
            qcu_find_row(tables, pool->device->error, mu, at);
    for (int parity = 0; parity < 2; ++parity)
        if (qcu_order_items(tables, pool, g, parity))
            qcu_tabulate_neighbours(tables, pool, g, parity);
    return pool->device->error->status == QCU_OK;
}

#endif
