/* Where a GPU thread finds its neighbours: from its coordinates. */

typedef struct QCU_K(surroundings) {
    int site;
    const QCU_SCALAR *spinor[QCU_HOPS], *link[QCU_HOPS], *factor[QCU_HOPS];
    bool projected[QCU_HOPS]; /* the spinor is a ghost's two components */
} QCU_K(surroundings);

/* False if the item is left to the boundary kernel. */
QCU_DEVICE bool QCU_K(survey)(const qcu_stencil_arguments *a, int item, int reals, bool general,
                              QCU_K(surroundings) *s) {
    const qcu_geometry *g = &a->geometry;
    const bool listed = general && a->route.order;
    int x[4];
    if (listed)
        qcu_coordinates(g, a->pass.parity, s->site = a->route.order[item], x);
    else
        s->site = qcu_visit(g, &a->sweep, a->pass.parity, item, x);
    if (g->split && !listed && qcu_on_boundary(g, x))
        return false;
    const int lexicographic = 2 * s->site + (x[0] & 1);
    int stride = 1;
    QCU_FOR_UNROLLED (hop, QCU_HOPS) {
        const int mu = hop / 2, last = g->extent[mu] - 1;
        const bool wraps = x[mu] == (hop % 2 ? 0 : last);
        const int step = wraps ? -last * stride : stride;
        int next = (lexicographic + (hop % 2 ? -step : step)) >> 1;
        s->projected[hop] = general && wraps && qcu_is_split(g, mu);
        s->spinor[hop] = QCU_K(at)(a->pass.in, 8 * QCU_NC, next);
        if (s->projected[hop]) {
            const int place = qcu_face_site(g, x, mu);
            s->spinor[hop] = QCU_K(at)(a->boxes.in[hop], 4 * QCU_NC, place);
            next = qcu_face_start(g, hop) + place;
        }
        s->link[hop] = QCU_K(at)(a->links[hop], reals, hop % 2 ? next : s->site);
        s->factor[hop] = (const QCU_SCALAR *)a->factors[hop] + 2 * x[mu];
        stride *= hop % 2 ? g->extent[mu] : 1;
    }
    return true;
}

#ifndef QCU_PF
#define QCU_PF 3
#endif
QCU_DEVICE void QCU_K(prefetch)(const QCU_SCALAR *site, int reals) {
    QCU_FOR_UNROLLED (piece, qcu_padded_reals(sizeof(QCU_SCALAR), reals) * (int)sizeof(QCU_SCALAR) / 16)
        asm volatile("prefetch.global.L2 [%0];" ::"l"((const int4 *)site + QCU_BLOCK * piece));
}

/* Registers hold two hops' data at a time, too little to keep the memory busy. So a thread first
 * asks for everything that no earlier thread will have brought into L2. */
QCU_DEVICE void QCU_K(look_ahead)(const qcu_stencil_arguments *a, const QCU_K(surroundings) *s, int hop, int, int reals) {
    if (hop != 0)
        return;
    if (QCU_PF & 1)
    QCU_FOR_UNROLLED (later, QCU_HOPS - 1)
        QCU_K(prefetch)(s->link[later + 1], reals);
    if ((QCU_PF & 2) && !s->projected[6])
        QCU_K(prefetch)(s->spinor[6], 8 * QCU_NC);
}
