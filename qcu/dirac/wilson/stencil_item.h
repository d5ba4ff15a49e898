/* What a stencil kernel is given, and which sites an item of it stands for. */
#ifndef QCU_DIRAC_WILSON_STENCIL_ITEM_H
#define QCU_DIRAC_WILSON_STENCIL_ITEM_H

#include "dslash.h"

typedef struct qcu_stencil_arguments {
    qcu_dslash pass;
    qcu_index_table route[2]; /* by layer */
    qcu_tile_order sweep;
    const void *links[4];             /* by direction, the even sites first */
    const void *factors[2][QCU_HOPS]; /* by half */
    qcu_faces faces;                  /* a part is one copy of one column */
    qcu_number signs[2];              /* of the projectors of forward and backward hops */
    bool phases;
    qcu_geometry geometry;
} qcu_stencil_arguments;

/* A pass over the whole lattice takes this many items of each parity in turn. They cover the same
 * region, so that each link and spinor comes from memory once. */
#if QCU_SIMT
enum { QCU_STRIPE = QCU_THREADS };
#else
enum { QCU_STRIPE = 1 };
#endif

typedef struct qcu_visitor {
    int column, halves, whole, layer, parity, site;
    int x[4]; /* on the GPU */
} qcu_visitor;

/* False if the item is beyond the lattice, or left to the boundary kernel. */
QCU_DEVICE bool qcu_start_visit(const qcu_stencil_arguments *a, int item, int column, int halves,
                                bool whole, bool general, qcu_visitor *v) {
    const unsigned stripe = (unsigned)item / QCU_STRIPE;
    v->column = column;
    v->halves = halves;
    v->whole = whole;
    v->layer = (int)(stripe & whole);
    v->parity = a->pass.parity + v->layer;
    item = (int)((stripe >> whole) * QCU_STRIPE + (unsigned)item % QCU_STRIPE);
    if (!QCU_SIMT) {
        v->site = QCU_BLOCK * a->route[v->layer].order[item];
        return true;
    }
    const qcu_geometry *g = &a->geometry;
    if (general && a->route[0].order) {
        qcu_coordinates(g, v->parity, v->site = a->route[0].order[item], v->x);
        return true;
    }
    v->site = qcu_opaque(qcu_ordered_site(g, &a->sweep, v->parity, item, v->x));
    return (!whole || item < g->sites) && !(g->split && qcu_on_boundary(g, v->x));
}

QCU_INLINE qcu_place qcu_visited_place(const qcu_dslash *pass, const qcu_visitor *v, int half,
                                       int lane) {
    return qcu_place_of(pass, v->column, v->halves, half, v->layer, v->site + lane);
}

/* The sites of `in` that lie before those which a visitor's half hops from. */
QCU_INLINE int qcu_sites_before_in(const qcu_dslash *pass, const qcu_visitor *v, int half) {
    return ((v->whole - v->layer) * v->halves + half) * pass->sites;
}

/* The same for the links of a hop. */
QCU_INLINE int qcu_sites_before_links(const qcu_geometry *g, const qcu_visitor *v, int hop) {
    return (v->parity ^ hop % 2) * g->all_sites;
}

#endif
