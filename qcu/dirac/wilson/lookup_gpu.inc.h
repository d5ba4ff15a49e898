/* Where a GPU thread finds its eight neighbours. They are those of qcu_next_neighbour, but one
 * lexicographic number and a stride give them all with fewer registers. */

typedef struct QCU_K(lookup) {
    const QCU_SCALAR *spinor[QCU_HOPS], *link[QCU_HOPS];
    const qcu_site_scale *scale[QCU_HOPS];
    const QCU_FLOAT *factor[QCU_HOPS];
    bool projected[QCU_HOPS]; /* the spinor is a ghost's two components */
} QCU_K(lookup);

QCU_DEVICE void QCU_K(look_up)(const qcu_stencil_arguments *a, const qcu_stencil_item *v, int copy,
                               int reals, bool general, QCU_K(lookup) *s) {
    const qcu_geometry *g = &a->geometry;
    const int *x = v->x, lexicographic = 2 * v->site + (x[0] & 1);
    const void *in =
        (const char *)a->dslash.in.data + a->dslash.in.stride * (size_t)v->column +
        (size_t)(unsigned)qcu_sites_before_in(&a->dslash, v, copy) *
            qcu_format_bytes(qcu_site_format_of(sizeof(QCU_SCALAR), 8 * QCU_NC, false));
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
            const void *box = qcu_incoming_part(&a->faces, hop, v->copies * v->column + copy);
            s->spinor[hop] = QCU_K(at)(box, 4 * QCU_NC, place);
            s->scale[hop] = QCU_K(scale_place)(box, 4 * QCU_NC, place);
            next = qcu_face_start(g, hop) + place;
        }
        s->link[hop] = QCU_K(link_place)(
            a->links[mu], reals, qcu_sites_before_links(g, v, hop) + (hop % 2 ? next : v->site));
        s->factor[hop] = (const QCU_FLOAT *)a->factors[mu == 3 ? copy : 0][hop] + 2 * x[mu];
        stride *= hop % 2 ? g->extent[mu] : 1;
    }
}
