/* How kernels on links go over the lattice, on all lanes. An item is QCU_LANES sites, and a patch
 * is the 3 x 3 sites around each of them in a plane: all that a plaquette through a site reaches.
 */
#ifndef QCU_GAUGE_WALK_H
#define QCU_GAUGE_WALK_H

#include "../field/gauge.h"
#include "../field/neighbours.h"

typedef struct qcu_walk {
    qcu_geometry geometry;
    qcu_tile_order order;
    qcu_index_table tables[2]; /* by parity */
    qcu_links links;
    int rows; /* of a link that need to be read */
} qcu_walk;

QCU_PRIVATE qcu_walk qcu_walk_of(const qcu_gauge *gauge) {
    const qcu_context *context = gauge->context;
    const qcu_walk walk = {
        context->geometry,
        qcu_link_order(context),
        {qcu_table_of(context, 0, QCU_INTERIOR), qcu_table_of(context, 1, QCU_INTERIOR)},
        gauge->links,
        context->colours - qcu_is_completed(gauge)};
    return walk;
}

QCU_PRIVATE qcu_field qcu_take_matrices(qcu_scope *scope, int parts) {
    const qcu_field like =
        qcu_link_pattern(scope->context, qcu_shape_of(qcu_matrix_reals(scope->context), parts),
                         QCU_F64, QCU_WITH_GHOSTS);
    return qcu_take_like(scope, &like);
}

/* Launches an f64 kernel over both parities, once for each of `count` batch indices. */
#define QCU_WALK(context, kernel, arguments, count)                                                \
    qcu_launch_each(context, QCU_PICK_LANES_F64(kernel, (context)->colours), arguments,            \
                    qcu_local_volume(context) / QCU_LANES_F64, count)

/* A kernel whose threads keep to the registers with which a GPU holds three thread blocks. */
#define QCU_STAPLE_KERNEL(name, type) QCU_PAIRING_KERNEL(name, type, 168)

/* Compiles a statement once for each value of the walk's rows, for kernels that are short of
 * registers on a GPU: it cannot load ahead across a branch. */
#define QCU_FOR_KNOWN_ROWS(walk)                                                                   \
    QCU_FOR_UNROLLED (qcu_missing, QCU_SIMT ? 2 : 1)                                               \
        if (!QCU_SIMT || (walk)->rows == QCU_NC - qcu_missing)

/* The item after n sites of one parity, or of both. */
QCU_DEVICE qcu_item qcu_walk_parity(const qcu_walk *walk, int parity, int n) {
    qcu_item item = {parity, 0, {0}};
    item.site = qcu_ordered_site(&walk->geometry, &walk->order, parity, n, item.x);
    return item;
}

QCU_DEVICE qcu_item qcu_walk_both(const qcu_walk *walk, int64_t n) {
    return qcu_walk_parity(walk, qcu_item_parity(n), qcu_item_site(n));
}

typedef struct qcu_patch {
    int mu, nu, parity, lane;
    qcu_neighbour at[3][3]; /* [1 + i][1 + j] is x + i mu + j nu */
    int room[3][3][QCU_ITEM_SITES];
} qcu_patch;

/* The CPU's table has single hops, and so a corner too if one way to it leads over a whole block.
 */
QCU_OUT_OF_LINE_ON_CPU void qcu_find_patch(qcu_patch *p, const qcu_walk *walk, const qcu_item *item,
                                           int mu, int nu) {
    p->mu = mu;
    p->nu = nu;
    p->parity = item->parity;
    p->lane = item->site % QCU_ITEM_SITES;
    const qcu_neighbour own = {item->site - p->lane, NULL};
    const qcu_index_table *near = &walk->tables[p->parity], *far = &walk->tables[1 - p->parity];
    QCU_FOR_UNROLLED (n, 9) {
        const int i = n / 3 - 1, j = n % 3 - 1, along = 2 * mu + (i < 0), across = 2 * nu + (j < 0);
        const qcu_offset offset = qcu_further(qcu_along(mu, i), nu, j);
        qcu_neighbour *at = &p->at[1 + i][1 + j];
        *at = own;
        if (QCU_SIMT && (i || j)) {
            int y[4];
            QCU_FOR_UNROLLED (axis, 4)
                y[axis] = item->x[axis] + offset.steps[axis];
            at->first = qcu_site(&walk->geometry, y);
        } else if (i && j) {
            const int *next = near->entries[own.first / QCU_BLOCK].next;
            *at = next[along] >= 0    ? qcu_tabled_neighbour(far, next[along], across)
                  : next[across] >= 0 ? qcu_tabled_neighbour(far, next[across], along)
                                      : qcu_list_neighbours(&walk->geometry, p->parity, own.first,
                                                            offset, p->room[1 + i][1 + j]);
        } else if (i || j) {
            *at = qcu_tabled_neighbour(near, own.first, i ? along : across);
        }
    }
}

#endif
