/* What a caller's site kernel is given: the launch's arguments, and a cursor on its sites. */
#ifndef QCU_FIELD_KERNEL_CURSOR_H
#define QCU_FIELD_KERNEL_CURSOR_H

#include "../../lattice/tile_order.h"
#include "../neighbours.h"
#include "api.h"

/* A field, and what may be read of it. A missing one has no copies. */
typedef struct qcu_kernel_field {
    qcu_padded_field held;
    int depth;
    bool corners;
} qcu_kernel_field;

typedef struct qcu_site_arguments {
    qcu_geometry geometry,
        link_geometry; /* as deep as the ghosts of the inputs, and of the links */
    qcu_tile_order order;
    qcu_kernel_field out, in[QCU_KERNEL_INPUTS], links;
    double link_unit, numbers[QCU_KERNEL_NUMBERS];
    bool boundary; /* this launch takes the items that reach ghosts, not the others */
} qcu_site_arguments;

/* The QCU_LANES sites that one call of a site kernel works on. */
typedef struct qcu_cursor {
    const int (*x)[4]; /* their global coordinates, by lane */
    int parity, column;
    const double *numbers; /* those of qcu_kernel_params */

    const qcu_site_arguments *arguments;
    qcu_item item;
    int lane; /* the first of the item's sites */
} qcu_cursor;

/* Puts a cursor on item n, and the coordinates in `x`. False if the other launch takes it. */
QCU_DEVICE bool qcu_start_cursor(const qcu_site_arguments *a, int64_t n, int column,
                                 int x[QCU_ITEM_SITES][4], qcu_cursor *at) {
    const qcu_geometry *g = &a->geometry;
    const bool both = a->out.held.parities == 2;
    n *= QCU_ITEM_SITES;
    at->arguments = a;
    at->numbers = a->numbers;
    at->column = column;
    at->parity = at->item.parity = both ? qcu_item_parity(n) : a->out.held.first_parity;
    at->item.site =
        qcu_ordered_site(g, &a->order, at->parity, both ? qcu_item_site(n) : (int)n, at->item.x);
    bool boundary = false;
    for (int lane = 0; lane < QCU_ITEM_SITES; ++lane) {
        const qcu_item site = lane ? qcu_item_at(g, at->parity, at->item.site + lane) : at->item;
        boundary = boundary || qcu_on_boundary(g, site.x);
        QCU_FOR_UNROLLED (mu, 4)
            x[lane][mu] = g->origin[mu] + site.x[mu];
    }
    return boundary == a->boundary;
}

/* Whether the field has `count` complex numbers in this copy, at this offset from the cursor. The
 * answer does not depend on the grid. */
QCU_DEVICE bool qcu_may_access(const qcu_cursor *at, const qcu_kernel_field *field,
                               qcu_offset offset, int copy, int count) {
    const qcu_padded_field *held = &field->held;
    int axes = 0;
    bool within = copy >= 0 && copy < held->copies && 2 * count == held->format.reals;
    QCU_FOR_UNROLLED (mu, 4) {
        within = within && offset.steps[mu] <= field->depth && offset.steps[mu] >= -field->depth;
        axes += offset.steps[mu] != 0;
    }
    return within && (axes <= 1 || field->corners) &&
           (held->parities == 2 ||
            held->first_parity == (at->parity ^ qcu_parity_of(offset.steps)));
}

QCU_DEVICE qcu_padded_part qcu_part_beside(const qcu_cursor *at, const qcu_kernel_field *field,
                                           qcu_offset offset, int copy) {
    const int parity = at->parity ^ qcu_parity_of(offset.steps);
    const qcu_padded_part part = {qcu_part_at(&field->held.local, at->column, parity, copy),
                                  qcu_part_at(&field->held.ghosts, at->column, parity, copy),
                                  at->arguments->geometry.sites};
    return part;
}

#define QCU_ALL_LANES
#define QCU_COLOUR_TEMPLATE "../field/kernel/cursor.inc.h"
#include "../../core/each_storage.h"

#endif
