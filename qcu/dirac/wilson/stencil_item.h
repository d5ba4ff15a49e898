/* What a stencil kernel is given, and which sites an item of it stands for. */
#ifndef QCU_DIRAC_WILSON_STENCIL_ITEM_H
#define QCU_DIRAC_WILSON_STENCIL_ITEM_H

#include "../../field/neighbours.h"
#include "../../lattice/halo.h"
#include "dslash.h"

typedef struct qcu_stencil_arguments {
    qcu_dslash dslash;
    qcu_index_table table[2]; /* by layer */
    qcu_tile_order order;
    const void *links[4];             /* by direction, the even sites first */
    const void *factors[2][QCU_HOPS]; /* by copy */
    qcu_faces faces;                  /* a part is one copy of one column */
    qcu_sign signs[2];                /* of the projectors of forward and backward hops */
    int link_reals;
    bool phases;
    qcu_geometry geometry;
} qcu_stencil_arguments;

/* A dslash over the whole lattice takes this many items of each parity in turn. They cover the same
 * region, so that each link and spinor comes from memory once. */
#if QCU_SIMT
enum { QCU_STRIPE = QCU_THREADS };
#else
enum { QCU_STRIPE = 1 };
#endif

/* In a template: the vectors of an item. They share cache lines, so each step takes them all. */
#define QCU_ITEM_VECTORS (QCU_ITEM_SITES / QCU_LANES)
#if QCU_SIMT
#define QCU_FOR_GROUPS(group) QCU_FOR_UNROLLED (group, 1)
#else
#define QCU_FOR_GROUPS(group)                                                                      \
    for (int group = QCU_ITEM_VECTORS > 1 ? qcu_opaque(0) : 0; (group) < QCU_ITEM_VECTORS;         \
         (group) = QCU_ITEM_VECTORS > 1 ? qcu_opaque((group) + 1) : 1)
#endif

/* `layer` is the parity if the dslash is over the whole lattice, otherwise 0. */
typedef struct qcu_stencil_item {
    int column, copies, whole, layer, parity, site;
    int x[4]; /* on the GPU */
} qcu_stencil_item;

/* False if the item is beyond the lattice, or left to the boundary kernel. */
QCU_DEVICE bool qcu_start_stencil_item(const qcu_stencil_arguments *a, int item, int column,
                                       int copies, bool whole, bool general, qcu_stencil_item *v) {
    const unsigned stripe = (unsigned)item / QCU_STRIPE;
    v->column = column;
    v->copies = copies;
    v->whole = whole;
    v->layer = (int)(stripe & whole);
    v->parity = a->dslash.parity + v->layer;
    item = (int)((stripe >> whole) * QCU_STRIPE + (unsigned)item % QCU_STRIPE);
    if (!QCU_SIMT) {
        v->site = QCU_BLOCK * a->table[v->layer].order[item];
        return true;
    }
    const qcu_geometry *g = &a->geometry;
    if (general && a->table[0].order) {
        qcu_coordinates(g, v->parity, v->site = a->table[0].order[item], v->x);
        return true;
    }
    v->site = qcu_opaque(qcu_ordered_site(g, &a->order, v->parity, item, v->x));
    const bool skips = g->split && !(general && a->table[0].with_boundary);
    return (!whole || item < g->sites) && !(skips && qcu_on_boundary(g, v->x));
}

QCU_INLINE qcu_place qcu_place_of_item(const qcu_dslash *dslash, const qcu_stencil_item *v,
                                       int copy, int lane) {
    return qcu_place_of(dslash, v->column, v->copies, copy, v->layer, v->site + lane);
}

/* The sites of `in` that lie before those which an item's copy hops from. */
QCU_INLINE int qcu_sites_before_in(const qcu_dslash *dslash, const qcu_stencil_item *v, int copy) {
    return ((v->whole - v->layer) * v->copies + copy) * dslash->sites;
}

/* The same for the links of a hop. */
QCU_INLINE int qcu_sites_before_links(const qcu_geometry *g, const qcu_stencil_item *v, int hop) {
    return (v->parity ^ hop % 2) * g->all_sites;
}

#endif
