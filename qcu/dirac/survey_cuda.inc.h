/* Where a GPU thread finds its neighbours: from its coordinates. */

typedef struct QCU_K(surroundings) {
    int site;
    const QCU_SCALAR *spinor[QCU_HOPS], *link[QCU_HOPS];
    const int16_t *scale[QCU_HOPS];
    const QCU_FLOAT *factor[QCU_HOPS];
    bool projected[QCU_HOPS]; /* the spinor is a ghost's two components */
} QCU_K(surroundings);

/* False if the item is left to the boundary kernel. */
QCU_DEVICE bool QCU_K(survey)(const qcu_stencil_arguments *a, int item, int column, int reals,
                              bool general, QCU_K(surroundings) *s) {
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
    const void *in = (const char *)a->pass.in.data + a->pass.in.stride * (size_t)column;
    int stride = 1;
    QCU_FOR_UNROLLED (hop, QCU_HOPS) {
        const int mu = hop / 2, last = g->extent[mu] - 1;
        const bool wraps = x[mu] == (hop % 2 ? 0 : last);
        const int step = wraps ? -last * stride : stride;
        int next = (lexicographic + (hop % 2 ? -step : step)) >> 1;
        s->projected[hop] = general && wraps && qcu_is_split(g, mu);
        s->spinor[hop] = QCU_K(at)(in, 8 * QCU_NC, next);
        s->scale[hop] = QCU_K(scale_place)(in, 8 * QCU_NC, next);
        if (s->projected[hop]) {
            const int place = qcu_face_site(g, x, mu);
            const void *box = qcu_box_column(a, a->boxes.in, hop, column);
            s->spinor[hop] = QCU_K(at)(box, 4 * QCU_NC, place);
            s->scale[hop] = QCU_K(scale_place)(box, 4 * QCU_NC, place);
            next = qcu_face_start(g, hop) + place;
        }
        s->link[hop] = QCU_K(link_place)(a->links[hop], reals, hop % 2 ? next : s->site);
        s->factor[hop] = (const QCU_FLOAT *)a->factors[hop] + 2 * x[mu];
        stride *= hop % 2 ? g->extent[mu] : 1;
    }
    return true;
}
