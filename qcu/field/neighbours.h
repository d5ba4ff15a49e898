/* Reading a field at the sites that a neighbour lookup gave, on all lanes and in any storage:
 *
 *     int room[QCU_ITEM_SITES];
 *     const qcu_offset corner = qcu_further(qcu_along(mu, 1), nu, -1);
 *     const qcu_neighbour n = qcu_neighbour_at(g, &item, corner, room);
 *     u = QCU_K(neighbour_matrix)(qcu_links_part(links, nu, item.parity), n, lane);
 *
 * `lane` is the first of the QCU_LANES sites that are wanted of the item. Links hold one layer of
 * ghosts behind their own sites; any other field gets its ghosts from ghosts.h. */
#ifndef QCU_FIELD_NEIGHBOURS_H
#define QCU_FIELD_NEIGHBOURS_H

#include "../lattice/neighbours.h"
#include "access.h"
#include "api.h"
#include "parts.h"

/* One part with its ghosts, whose numbers start at `first_ghost`. */
typedef struct qcu_padded_part {
    const void *local, *ghosts;
    int first_ghost;
} qcu_padded_part;

/* Of a part that holds its ghosts itself. */
QCU_INLINE qcu_padded_part qcu_whole_part(const void *part) {
    const qcu_padded_part whole = {part, part, INT32_MAX};
    return whole;
}

QCU_INLINE qcu_padded_part qcu_padded_part_of(const qcu_geometry *g, const qcu_padded_field *field,
                                              int column, int parity, int copy) {
    const qcu_padded_part part = {qcu_part_at(&field->local, column, parity, copy),
                                  qcu_part_at(&field->ghosts, column, parity, copy), g->sites};
    return part;
}

/* The array that holds a site, and in *site its number there. */
QCU_INLINE const void *qcu_holder_of(qcu_padded_part part, int *site) {
    const bool ghost = part.first_ghost != INT32_MAX && *site >= part.first_ghost;
    *site -= ghost ? part.first_ghost : 0;
    return ghost ? part.ghosts : part.local;
}

#define QCU_ALL_LANES
#define QCU_COLOUR_TEMPLATE "../field/neighbours.inc.h"
#include "../core/each_storage.h"

#endif
