/* The tables that lead a stencil kernel over the lattice: the interior, which needs no halo, and
 * the boundary, which does. An item is a site on the GPU and a block on the CPU. */
#ifndef QCU_LATTICE_INDEX_TABLE_H
#define QCU_LATTICE_INDEX_TABLE_H

#include "../backend/pool.h"
#include "tile_order.h"

typedef enum qcu_region { QCU_INTERIOR, QCU_BOUNDARY } qcu_region;

/* Sites in an item, which is also the width of a row in a table by coordinate. */
enum { QCU_ITEM_SITES = QCU_SIMT ? 1 : QCU_BLOCK };

/* A CPU block's surroundings. */
typedef struct qcu_table_entry {
    int next[QCU_HOPS]; /* the first site of the neighbouring block, or ~i for the list gathers[i]
                         */
    int row[4];         /* its row in tables by coordinate */
} qcu_table_entry;

typedef struct qcu_index_table {
    int items;
    const int *order; /* NULL: all sites in turn, skipping the boundary */
    const qcu_table_entry *steps;
    const int *gathers;
} qcu_index_table;

typedef struct qcu_index_tables {
    qcu_index_table route[2][2]; /* [parity][region] */
    int rows[4];
    int *row_coordinates[4]; /* [row][site of the item], on the host */
    qcu_allocation order[2], steps[2], gathers[2];
} qcu_index_tables;

QCU_PRIVATE void qcu_index_tables_destroy(qcu_index_tables *tables, qcu_pool *pool) {
    for (int parity = 0; parity < 2; ++parity) {
        qcu_pool_free(pool, &tables->order[parity]);
        qcu_pool_free(pool, &tables->steps[parity]);
        qcu_pool_free(pool, &tables->gathers[parity]);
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
    qcu_index_table *route = tables->route[parity];
    route[QCU_INTERIOR].items = items;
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
    route[QCU_BOUNDARY].items = boundary;
    route[QCU_BOUNDARY].order = (const int *)tables->order[parity].data;
    if (!QCU_SIMT)
        route[QCU_INTERIOR].order = route[QCU_BOUNDARY].order + boundary;
    if (!QCU_SIMT || boundary == items)
        route[QCU_INTERIOR].items = items - boundary;
    return true;
}

#if QCU_SIMT

/* A row is a coordinate. */
QCU_PRIVATE bool qcu_chart_steps(qcu_index_tables *tables, qcu_pool *pool, const qcu_geometry *g) {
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

/* Lists a block's neighbours. True if they are a local block, lane for lane. */
QCU_PRIVATE bool qcu_list_neighbours(const qcu_geometry *g, int parity, int block, int hop,
                                     int sites[QCU_BLOCK]) {
    bool whole = true;
    for (int lane = 0; lane < QCU_BLOCK; ++lane) {
        int x[4];
        qcu_coordinates(g, parity, block * QCU_BLOCK + lane, x);
        x[hop / 2] += hop % 2 ? -1 : 1;
        sites[lane] = qcu_site(g, x);
        whole = whole && sites[lane] < g->sites &&
                sites[lane] == sites[0] / QCU_BLOCK * QCU_BLOCK + lane;
    }
    return whole;
}

QCU_PRIVATE bool qcu_chart_rows(qcu_index_tables *tables, qcu_error *error, const qcu_geometry *g,
                                int parity, int block, int row[4]) {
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

QCU_PRIVATE bool qcu_chart_parity(qcu_index_tables *tables, qcu_pool *pool, const qcu_geometry *g,
                                  int parity) {
    const int blocks = g->sites / QCU_BLOCK;
    if (!qcu_pool_take(pool, &tables->steps[parity], sizeof(qcu_table_entry) * (size_t)blocks))
        return false;
    qcu_table_entry *steps = (qcu_table_entry *)tables->steps[parity].data;
    int gathers = 0;
    for (int block = 0; block < blocks; ++block) {
        if (!qcu_chart_rows(tables, pool->device->error, g, parity, block, steps[block].row))
            return false;
        for (int hop = 0; hop < QCU_HOPS; ++hop) {
            int sites[QCU_BLOCK];
            steps[block].next[hop] =
                qcu_list_neighbours(g, parity, block, hop, sites) ? sites[0] : ~gathers++;
        }
    }
    if (!qcu_pool_take(pool, &tables->gathers[parity], sizeof(int) * QCU_BLOCK * (size_t)gathers))
        return false;
    int *lists = (int *)tables->gathers[parity].data;
    for (int block = 0; block < blocks; ++block)
        for (int hop = 0; hop < QCU_HOPS; ++hop)
            if (steps[block].next[hop] < 0)
                qcu_list_neighbours(g, parity, block, hop,
                                    lists + (size_t)QCU_BLOCK * ~steps[block].next[hop]);
    for (int region = 0; region < 2; ++region) {
        tables->route[parity][region].steps = steps;
        tables->route[parity][region].gathers = lists;
    }
    return true;
}

QCU_PRIVATE bool qcu_chart_steps(qcu_index_tables *tables, qcu_pool *pool, const qcu_geometry *g) {
    return qcu_chart_parity(tables, pool, g, 0) && qcu_chart_parity(tables, pool, g, 1);
}

#endif

QCU_PRIVATE bool qcu_index_tables_create(qcu_index_tables *tables, qcu_pool *pool,
                                         const qcu_geometry *g) {
    return qcu_order_items(tables, pool, g, 0) && qcu_order_items(tables, pool, g, 1) &&
           qcu_chart_steps(tables, pool, g);
}

#endif
