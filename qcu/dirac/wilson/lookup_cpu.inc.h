/* Where a CPU block finds its eight neighbours: in the index table. Those that are not a block lane
 * for lane are first gathered into one. */

typedef struct QCU_K(lookup) {
    const QCU_SCALAR *spinor[QCU_HOPS], *link[QCU_HOPS];
    const qcu_site_scale *scale[QCU_HOPS];
    const QCU_FLOAT *factor[QCU_HOPS];
    const QCU_SCALAR *out, *x, *blocks; /* to prefetch; what is missing points to a room */
    bool
        projected[QCU_HOPS]; /* never: a ghost is gathered as a spinor whose lower spins are zero */
    QCU_SCALAR spinor_room[QCU_HOPS][QCU_BLOCK * 8 * QCU_NC] __attribute__((aligned(64)));
    QCU_SCALAR link_room[4][QCU_BLOCK * 2 * QCU_NC * QCU_NC] __attribute__((aligned(64)));
    qcu_site_scale scale_room[QCU_HOPS][QCU_BLOCK] __attribute__((aligned(16)));
} QCU_K(lookup);

/* Site by site, from the field or a face. */
QCU_DEVICE void QCU_K(gather_spinors)(const qcu_stencil_arguments *a, const qcu_stencil_item *v,
                                      int copy, const int sites[QCU_BLOCK], int hop,
                                      QCU_K(lookup) *s) {
    static const QCU_SCALAR zeros[QCU_BLOCK * 8 * QCU_NC] __attribute__((aligned(64))) = {0};
    const QCU_SCALAR *upper[QCU_BLOCK], *lower[QCU_BLOCK];
    for (int lane = 0; lane < QCU_BLOCK; ++lane) {
        const bool ghost = sites[lane] >= a->geometry.sites;
        const void *field = ghost ? qcu_incoming_part(&a->faces, hop, v->copies * v->column + copy)
                                  : qcu_column_data(a->dslash.in, v->column);
        const int site = ghost ? sites[lane] - qcu_face_start(&a->geometry, hop)
                               : sites[lane] + qcu_sites_before_in(&a->dslash, v, copy),
                  held = (ghost ? 4 : 8) * QCU_NC;
        upper[lane] = QCU_K(at)(field, held, site);
#if QCU_FIXED
        s->scale_room[hop][lane] = *QCU_K(scale_place)(field, held, site);
#endif
        lower[lane] = ghost ? zeros : upper[lane];
    }
    QCU_K(gather)(s->spinor_room[hop], upper, 0, 4 * QCU_NC);
    QCU_K(gather)(s->spinor_room[hop], lower, 4 * QCU_NC, 8 * QCU_NC);
}

/* `in` is the part that the item's copy hops from. */
__attribute__((noinline)) static void QCU_K(gather_hop)(const qcu_stencil_arguments *a,
                                                        const qcu_stencil_item *v, int copy,
                                                        const void *in, const int sites[QCU_BLOCK],
                                                        int hop, int reals, QCU_K(lookup) *s) {
    if (!QCU_FIXED && sites[0] < a->geometry.sites && qcu_is_exchanged_block(sites))
        QCU_K(exchange_lanes)(s->spinor_room[hop], QCU_K(at)(in, 8 * QCU_NC, sites[0] & -QCU_BLOCK),
                              sites[0] & (QCU_BLOCK - 1), 8 * QCU_NC);
    else
        QCU_K(gather_spinors)(a, v, copy, sites, hop, s);
    s->spinor[hop] = s->spinor_room[hop];
    s->scale[hop] = s->scale_room[hop];
    if (hop % 2) {
        const void *links = QCU_K(link_place)(a->links[hop / 2], reals,
                                              qcu_sites_before_links(&a->geometry, v, hop));
        QCU_K(gather_sites)(s->link_room[hop / 2], qcu_whole_part(links),
                            qcu_site_format_of(sizeof(QCU_SCALAR), reals, true), sites, 0, reals);
        s->link[hop] = s->link_room[hop / 2];
    }
}

QCU_DEVICE void QCU_K(look_up)(const qcu_stencil_arguments *a, const qcu_stencil_item *v, int copy,
                               int reals, bool general, QCU_K(lookup) *s) {
    (void)general;
    const qcu_dslash *dslash = &a->dslash;
    const qcu_index_table *table = &a->table[v->layer];
    const qcu_table_entry *entry = &table->entries[v->site / QCU_BLOCK];
    __builtin_prefetch(entry + 4);
    const qcu_place at = qcu_place_of_item(dslash, v, copy, 0);
    const void *in = QCU_K(at)(qcu_column_data(dslash->in, v->column), 8 * QCU_NC,
                               qcu_sites_before_in(dslash, v, copy));
    s->out = QCU_K(at)(qcu_column_data(dslash->out, v->column), 8 * QCU_NC, at.own);
    s->x = dslash->x.data ? QCU_K(at)(qcu_column_data(dslash->x, v->column), 8 * QCU_NC, at.own)
                          : s->spinor_room[0];
    s->blocks = dslash->blocks ? QCU_K(at)(dslash->blocks, 8 * QCU_NC * QCU_NC, at.in_blocks)
                               : s->spinor_room[0];
    QCU_FOR_UNROLLED (hop, QCU_HOPS) {
        const qcu_neighbour n = qcu_tabled_neighbour(table, v->site, hop);
        const int block = n.first < 0 ? v->site : n.first;
        s->projected[hop] = false;
        s->factor[hop] = (const QCU_FLOAT *)a->factors[copy][hop] +
                         (ptrdiff_t)2 * QCU_BLOCK * entry->row[hop / 2];
        s->link[hop] = QCU_K(link_place)(a->links[hop / 2], reals,
                                         qcu_sites_before_links(&a->geometry, v, hop) +
                                             (hop % 2 ? block : v->site));
        s->spinor[hop] = QCU_K(at)(in, 8 * QCU_NC, block);
        s->scale[hop] = QCU_K(scale_place)(in, 8 * QCU_NC, block);
        if (n.first < 0)
            QCU_K(gather_hop)(a, v, copy, in, n.sites, hop, reals, s);
    }
}

/* Prefetches from the block after `block`, which has `reals` a site: of its share `turn` of
 * `turns`, the part `step` of `steps`. */
QCU_DEVICE void QCU_K(prefetch)(const QCU_SCALAR *block, int reals, int turn, int turns, int step,
                                int steps) {
    const int bytes = QCU_BLOCK * reals * (int)sizeof(QCU_SCALAR),
              lines = (bytes / turns + 63) / 64;
    const char *first = (const char *)block + bytes + (ptrdiff_t)(bytes / turns) * turn;
    QCU_FOR_UNROLLED (line, lines)
        if (line * steps / lines == step)
            __builtin_prefetch(first + (ptrdiff_t)64 * line);
}

/* A block reads some twenty streams, more than hardware prefetchers follow. Each step asks for a
 * share of later data, which spreads the requests evenly over the arithmetic. */
QCU_DEVICE void QCU_K(look_ahead)(const QCU_K(lookup) *s, int lane, int reals, int plane, int step,
                                  int spin) {
    const int groups = QCU_BLOCK / QCU_LANES, group = lane / QCU_LANES;
    const int turn = 2 * group + plane, turns = 2 * groups, part = 2 * step + spin;
    QCU_K(prefetch)(s->link[4 * plane + step], reals, group, groups, spin, 2);
    QCU_K(prefetch)(s->blocks, 8 * QCU_NC * QCU_NC, turn, turns, part, 8);
    QCU_K(prefetch)(s->out, 8 * QCU_NC, turn, turns, part, 8);
    QCU_K(prefetch)(s->x, 8 * QCU_NC, turn, turns, 7 - part, 8);
    QCU_K(prefetch)(s->spinor[4 + 2 * plane + step % 2], 8 * QCU_NC, group, groups,
                    step / 2 * 2 + spin, 4);
}
