#ifndef QCU_PF
#define QCU_PF 31
#endif
#ifndef QCU_AHEAD
#define QCU_AHEAD 1
#endif
#ifndef QCU_LOCALITY
#define QCU_LOCALITY 2
#endif
/* Where a CPU block finds its neighbours: from the step table. Neighbours that are not a block
 * lane for lane are first gathered into one. */

typedef struct QCU_K(surroundings) {
    int site;
    const QCU_SCALAR *spinor[QCU_HOPS], *link[QCU_HOPS], *factor[QCU_HOPS];
    bool projected[QCU_HOPS]; /* never: a ghost is gathered as a spinor whose lower half is zero */
    QCU_SCALAR spinor_room[QCU_HOPS][QCU_BLOCK * 8 * QCU_NC] __attribute__((aligned(64)));
    QCU_SCALAR link_room[4][QCU_BLOCK * 2 * QCU_NC * QCU_NC] __attribute__((aligned(64)));
} QCU_K(surroundings);

static void QCU_K(gather)(QCU_SCALAR *restrict room, const QCU_SCALAR *const from[QCU_BLOCK],
                          int first, int end) {
    for (int at = QCU_BLOCK * first; at < QCU_BLOCK * end; at += QCU_BLOCK)
        QCU_FOR_UNROLLED (lane, QCU_BLOCK)
            room[at + lane] = from[lane][at];
}

__attribute__((noinline)) static void QCU_K(gather_hop)(const qcu_stencil_arguments *a,
                                                        const int sites[QCU_BLOCK], int hop,
                                                        int reals, QCU_K(surroundings) *s) {
    static const QCU_SCALAR zeros[QCU_BLOCK * 8 * QCU_NC] = {0};
    const QCU_SCALAR *upper[QCU_BLOCK], *lower[QCU_BLOCK], *links[QCU_BLOCK];
    for (int lane = 0; lane < QCU_BLOCK; ++lane) {
        const bool ghost = sites[lane] >= a->geometry.sites;
        upper[lane] = ghost ? QCU_K(at)(a->boxes.in[hop], 4 * QCU_NC,
                                        sites[lane] - qcu_face_start(&a->geometry, hop))
                            : QCU_K(at)(a->pass.in, 8 * QCU_NC, sites[lane]);
        lower[lane] = ghost ? zeros : upper[lane];
        links[lane] = QCU_K(at)(a->links[hop], reals, sites[lane]);
    }
    QCU_K(gather)(s->spinor_room[hop], upper, 0, 4 * QCU_NC);
    QCU_K(gather)(s->spinor_room[hop], lower, 4 * QCU_NC, 8 * QCU_NC);
    s->spinor[hop] = s->spinor_room[hop];
    if (hop % 2) {
        QCU_K(gather)(s->link_room[hop / 2], links, 0, reals);
        s->link[hop] = s->link_room[hop / 2];
    }
}

QCU_DEVICE bool QCU_K(survey)(const qcu_stencil_arguments *a, int item, int reals, bool general,
                              QCU_K(surroundings) *s) {
    (void)general;
    const int block = a->route.order[item];
    const qcu_steps *steps = &a->route.steps[block];
    s->site = QCU_BLOCK * block;
    QCU_FOR_UNROLLED (hop, QCU_HOPS) {
        const int next = steps->next[hop], whole = next < 0 ? s->site : next;
        s->projected[hop] = false;
        s->factor[hop] =
            (const QCU_SCALAR *)a->factors[hop] + (ptrdiff_t)2 * QCU_BLOCK * steps->row[hop / 2];
        s->link[hop] = QCU_K(at)(a->links[hop], reals, hop % 2 ? whole : s->site);
        s->spinor[hop] = QCU_K(at)(a->pass.in, 8 * QCU_NC, whole);
        if (next < 0)
            QCU_K(gather_hop)(a, a->route.gathers + (ptrdiff_t)QCU_BLOCK * ~next, hop, reals, s);
    }
    return true;
}

/* Prefetches share `part` of `parts` of the block that follows `block`, which has `reals` a site.
 */
QCU_DEVICE void QCU_K(prefetch)(const QCU_SCALAR *block, int reals, int part, int parts) {
    const int bytes = QCU_BLOCK * reals * (int)sizeof(QCU_SCALAR),
              lines = (bytes / 64 + parts - 1) / parts;
    const char *first =
        (const char *)block + (ptrdiff_t)QCU_AHEAD * bytes + (ptrdiff_t)64 * lines * part;
    QCU_FOR_UNROLLED (line, lines)
        __builtin_prefetch(first + (ptrdiff_t)64 * line, 0, QCU_LOCALITY);
}

/* A block reads some twenty streams, more than hardware prefetchers follow. Each hop asks for a
 * share of the next block's data, which spreads the requests evenly over the arithmetic. */
QCU_DEVICE void QCU_K(look_ahead)(const qcu_stencil_arguments *a, const QCU_K(surroundings) *s,
                                  int hop, int lane, int reals) {
    const int turns = QCU_BLOCK / QCU_LANES, turn = lane / QCU_LANES, part = turn * QCU_HOPS + hop;
    if (QCU_PF & 1)
        QCU_K(prefetch)(s->link[hop], reals, turn, turns);
    if ((QCU_PF & 2) && hop >= 6)
        QCU_K(prefetch)(s->spinor[hop], 8 * QCU_NC, turn, turns);
    if ((QCU_PF & 4) && hop >= 4 && hop < 6)
        QCU_K(prefetch)(s->spinor[hop], 8 * QCU_NC, turn, turns);
    if ((QCU_PF & 8) && a->pass.diagonal.blocks)
        QCU_K(prefetch)(QCU_K(at)(a->pass.diagonal.blocks, 8 * QCU_NC * QCU_NC, s->site),
                        8 * QCU_NC * QCU_NC, part, turns * QCU_HOPS);
    if ((QCU_PF & 16) && hop == 0)
        QCU_K(prefetch)(QCU_K(at)(a->pass.out, 8 * QCU_NC, s->site), 8 * QCU_NC, turn, turns);
    if ((QCU_PF & 16) && hop == 2 && a->pass.x)
        QCU_K(prefetch)(QCU_K(at)(a->pass.x, 8 * QCU_NC, s->site), 8 * QCU_NC, turn, turns);
}
