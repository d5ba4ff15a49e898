/* Builds the index tables that lead a stencil of single hops over the lattice: the items of the
 * interior, which need no halo, those of the boundary, which do, and on the CPU their neighbours.
 */
#ifndef QCU_LATTICE_INDEX_TABLE_H
#define QCU_LATTICE_INDEX_TABLE_H

#include "../backend/pool.h"
#include "neighbours.h"
#include "tile_order.h"

typedef enum qcu_region { QCU_INTERIOR, QCU_BOUNDARY } qcu_region;

typedef struct qcu_index_tables {
    qcu_index_table table[2][2]; /* [parity][region] */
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

/* Lists the boundary items, then the interior ones. The GPU needs no list of the interior. */
QCU_PRIVATE bool qcu_order_items(qcu_index_tables *tables, qcu_pool *pool, const qcu_geometry *g,
                                 int parity) {
    const int items = g->sites / QCU_ITEM_SITES;
    qcu_index_table *table = tables->table[parity];
    table[QCU_INTERIOR].items = items;
    if (QCU_SIMT && !g->split)
        return true;
    int *order = (int *)qcu_host_allocate(pool->device->error, (size_t)items, sizeof(int));
    int listed = 0;
    for (int item = 0; order && item < items; ++item)
        if (qcu_item_on_boundary(g, parity, item))
            order[listed++] = item;
    const int boundary = listed;
    for (int item = 0; order && !QCU_SIMT && item < items; ++item)
        if (!qcu_item_on_boundary(g, parity, item))
            order[listed++] = item;
    const bool ok =
        order && qcu_pool_upload(pool, &tables->order[parity], order, sizeof(int) * (size_t)listed);
    qcu_host_free(order);
    if (!ok)
        return false;
    table[QCU_BOUNDARY].items = boundary;
    table[QCU_BOUNDARY].order = (const int *)tables->order[parity].data;
    if (!QCU_SIMT)
        table[QCU_INTERIOR].order = table[QCU_BOUNDARY].order + boundary;
    if (!QCU_SIMT || boundary == items)
        table[QCU_INTERIOR].items = items - boundary;
    return true;
}

#if QCU_SIMT

/* A row is a coordinate. */
QCU_PRIVATE bool qcu_tabulate_neighbours(qcu_index_tables *tables, qcu_pool *pool,
                                         const qcu_geometry *g) {
    for (int mu = 0; mu < 4; ++mu) {
        tables->rows[mu] = g->extent[mu];
        tables->row_coordinates[mu] =
            (int *)qcu_host_allocate(pool->device->error, (size_t)g->extent[mu], sizeof(int));
        if (!tables->row_coordinates[mu])
            return false;
        for (int at = 0; at < g->extent[mu]; ++at)
            tables->row_coordinates[mu][at] = at;
    }
    return true;
}

#else

/* The row with these coordinates along mu, added if new; -1 without memory. */
QCU_PRIVATE int qcu_find_row(qcu_index_tables *tables, qcu_error *error, int mu,
                             const int wanted[QCU_BLOCK]) {
    const size_t bytes = sizeof(int) * QCU_BLOCK;
    for (int row = 0; row < tables->rows[mu]; ++row)
        if (memcmp(tables->row_coordinates[mu] + (size_t)QCU_BLOCK * row, wanted, bytes) == 0)
            return row;
    int *grown = (int *)qcu_host_allocate(error, (size_t)tables->rows[mu] + 1, bytes);
    if (!grown)
        return -1;
    if (tables->rows[mu] > 0)
        memcpy(grown, tables->row_coordinates[mu], bytes * (size_t)tables->rows[mu]);
    qcu_host_free(tables->row_coordinates[mu]);
    tables->row_coordinates[mu] = grown;
    memcpy(grown + (size_t)QCU_BLOCK * tables->rows[mu], wanted, bytes);
    return tables->rows[mu]++;
}

QCU_PRIVATE bool qcu_tabulate_rows(qcu_index_tables *tables, qcu_error *error,
                                   const qcu_geometry *g, int parity, int block, int row[4]) {
    int by_axis[4][QCU_BLOCK];
    for (int lane = 0; lane < QCU_BLOCK; ++lane) {
        int x[4];
        qcu_coordinates(g, parity, block * QCU_BLOCK + lane, x);
        for (int mu = 0; mu < 4; ++mu)
            by_axis[mu][lane] = x[mu];
    }
    for (int mu = 0; mu < 4; ++mu)
        row[mu] = qcu_find_row(tables, error, mu, by_axis[mu]);
    return error->status == QCU_OK;
}

QCU_PRIVATE bool qcu_tabulate_parity(qcu_index_tables *tables, qcu_pool *pool,
                                     const qcu_geometry *g, int parity) {
    const int blocks = g->sites / QCU_BLOCK;
    if (!qcu_pool_take(pool, &tables->entries[parity], sizeof(qcu_table_entry) * (size_t)blocks))
        return false;
    qcu_table_entry *entries = (qcu_table_entry *)tables->entries[parity].data;
    int listed = 0;
    for (int block = 0; block < blocks; ++block) {
        if (!qcu_tabulate_rows(tables, pool->device->error, g, parity, block, entries[block].row))
            return false;
        for (int hop = 0; hop < QCU_HOPS; ++hop) {
            int sites[QCU_BLOCK];
            const qcu_neighbour n =
                qcu_list_neighbours(g, parity, QCU_BLOCK * block, qcu_offset_of_hop(hop), sites);
            entries[block].next[hop] = n.first >= 0 ? n.first : ~listed++;
        }
    }
    if (!qcu_pool_take(pool, &tables->lists[parity], sizeof(int) * QCU_BLOCK * (size_t)listed))
        return false;
    int *lists = (int *)tables->lists[parity].data;
    for (int block = 0; block < blocks; ++block)
        for (int hop = 0; hop < QCU_HOPS; ++hop)
            if (entries[block].next[hop] < 0)
                qcu_list_neighbours(g, parity, QCU_BLOCK * block, qcu_offset_of_hop(hop),
                                    lists + (size_t)QCU_BLOCK * ~entries[block].next[hop]);
    for (int region = 0; region < 2; ++region) {
        tables->table[parity][region].entries = entries;
        tables->table[parity][region].lists = lists;
    }
    return true;
}

QCU_PRIVATE bool qcu_tabulate_neighbours(qcu_index_tables *tables, qcu_pool *pool,
                                         const qcu_geometry *g) {
    return qcu_tabulate_parity(tables, pool, g, 0) && qcu_tabulate_parity(tables, pool, g, 1);
}

#endif

QCU_PRIVATE bool qcu_index_tables_create(qcu_index_tables *tables, qcu_pool *pool,
                                         const qcu_geometry *g) {
    return qcu_order_items(tables, pool, g, 0) && qcu_order_items(tables, pool, g, 1) &&
           qcu_tabulate_neighbours(tables, pool, g);
}

#endif
