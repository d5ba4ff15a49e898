/* The dslash on a batch in 16 bits, in a GPU's own form.
 *
 * There the common kernel is bound by its instructions, of which a third go to links and addresses.
 * Here the four threads of a site (backend/cuda/warp.h) each work out two of its eight hops, and
 * leave them in the warp's memory for all columns. That memory is laid out for f32 arithmetic. */

/* A link, multiplied out and times its hop's factor, and where the neighbour's spinor is. */
typedef union QCU_K(shared_hop) {
    struct {
        QCU_C(matrix) u;
        unsigned pieces_before, to_scale; /* the second counts scales */
    } is;
    int4 pieces[5];
} QCU_K(shared_hop);

typedef struct QCU_K(shared_hops) {
    int4 pieces[QCU_HOPS][5][QCU_BLOCK];
} QCU_K(shared_hops);

/* This thread's two hops. Neighbours are found as in lookup_gpu.inc.h. */
QCU_DEVICE void QCU_K(share_hops)(const qcu_stencil_arguments *a, const qcu_stencil_item *v,
                                  int reals, QCU_K(shared_hops) *shared) {
    const qcu_geometry *g = &a->geometry;
    const qcu_site_format format =
        qcu_site_format_of(sizeof(QCU_SCALAR), 8 * QCU_NC, QCU_SITE_DATA);
    const int backward = QCU_COLUMN_IN_WARP % 2, second = QCU_COLUMN_IN_WARP / 2;
    QCU_K(shared_hop) hops[2];
    QCU_FOR_UNROLLED (plane, 2) {
        const int hop = 4 * plane + QCU_COLUMN_IN_WARP, mu = hop / 2, last = g->extent[mu] - 1;
        const int at = second ? v->x[2 * plane + 1] : v->x[2 * plane];
        const int stride = (plane ? g->extent[0] * g->extent[1] : 1) *
                           (second ? g->extent[2 * plane] : 1),
                  step = at == (backward ? 0 : last) ? -last * stride : stride;
        const int next = (2 * v->site + (v->x[0] & 1) + (backward ? -step : step)) >> 1;
        const QCU_SCALAR *link = QCU_K(link_place)(
            a->links[mu], reals, qcu_sites_before_links(g, v, hop) + (backward ? next : v->site));
        const QCU_R(complex) factor = ((const QCU_R(complex) *)a->factors[0][hop])[at];
        hops[plane].is.u = QCU_K(load_link)(link, reals, QCU_STREAMED);
        QCU_FOR_UNROLLED (i, QCU_NC * QCU_NC)
            hops[plane].is.u.e[i] =
                QCU_R(cmul)(backward ? QCU_R(conj)(factor) : factor, hops[plane].is.u.e[i]);
        const int site = next + qcu_sites_before_in(&a->dslash, v, 0);
        hops[plane].is.pieces_before = (unsigned)(qcu_site_offset(format, site) / sizeof(int4));
        hops[plane].is.to_scale = (unsigned)(qcu_scale_offset(format, site % QCU_BLOCK) -
                                             qcu_site_offset(format, site % QCU_BLOCK)) /
                                  (unsigned)sizeof(qcu_site_scale);
    }
    qcu_warp_barrier();
    QCU_FOR_UNROLLED (i, 2 * 5)
        shared->pieces[4 * (i / 5) + QCU_COLUMN_IN_WARP][i % 5][QCU_SITE_IN_WARP] =
            hops[i / 5].pieces[i % 5];
    qcu_warp_barrier();
}

QCU_DEVICE QCU_K(shared_hop) QCU_K(read_hop)(const QCU_K(shared_hops) *shared, int hop) {
    QCU_K(shared_hop) h;
    QCU_FOR_UNROLLED (i, 5)
        h.pieces[4 - i] = shared->pieces[hop][4 - i][QCU_SITE_IN_WARP];
    return h;
}

QCU_DEVICE const int4 *QCU_K(column_pieces)(qcu_columns field, int column) {
    return (const int4 *)qcu_in_registers((const char *)field.data +
                                          field.stride * (unsigned)column);
}

QCU_DEVICE QCU_K(held) QCU_K(hold_neighbour)(const QCU_K(shared_hop) *h, const int4 *in) {
    const QCU_SCALAR *place = (const QCU_SCALAR *)(in + h->is.pieces_before);
    return QCU_K(hold)(place, (const qcu_site_scale *)place + h->is.to_scale, 4 * QCU_NC);
}

/* sum += the hop of one projected spin, times `scale` */
QCU_DEVICE void QCU_K(add_shared_spin)(const qcu_stencil_arguments *a, const QCU_K(shared_hop) *h,
                                       int hop, int spin, QCU_REAL scale, QCU_C(vector) v,
                                       QCU_C(spinor) *sum) {
    v = QCU_C(transport_spin)(&h->is.u, hop % 2, v.e);
    QCU_C(add_projected_spin)(sum, v.e, hop / 2, spin,
                              QCU_K(coefficient)(&a->signs[hop % 2].number), scale);
}

/* sum += H in */
QCU_DEVICE void QCU_K(add_shared_hops)(const qcu_stencil_arguments *a,
                                       const QCU_K(shared_hops) *shared, int column,
                                       QCU_C(spinor) *sum) {
    const int4 *in = QCU_K(column_pieces)(a->dslash.in, column);
    QCU_FOR_UNROLLED (hop, QCU_HOPS) {
        const QCU_K(shared_hop) h = QCU_K(read_hop)(shared, hop);
        const QCU_K(held) psi = QCU_K(hold_neighbour)(&h, in);
        QCU_FOR_UNROLLED (spin, 2)
            QCU_K(add_shared_spin)(
                a, &h, hop, spin, QCU_K(with_scale)(1, &psi),
                QCU_K(take_projected)(&psi, false, hop / 2, spin, &a->signs[hop % 2]), sum);
    }
}

#if QCU_FIXED
#define QCU_WITH_SHARED_LINKS
QCU_PAIRING_KERNEL(QCU_K(stencil_sharing_links), qcu_stencil_arguments, 128) {
    const qcu_stencil_arguments *a = QCU_ARGUMENTS(qcu_stencil_arguments);
    const qcu_dslash *dslash = &a->dslash;
    QCU_BLOCK_MEMORY float sums[QCU_SHARING_WARPS][QCU_BATCH_SUMS];
    QCU_K(shared_hops) *const shared = (QCU_K(shared_hops) *)qcu_warp_memory(sizeof *shared);
    const int lane = QCU_LANE_IN_WARP;
    const unsigned active =
        qcu_votes(lane < dslash->columns && qcu_is_active(dslash->active, lane));
    QCU_FOR_UNROLLED (turn, QCU_BATCH_SUMS / QCU_WARP)
        sums[QCU_WARP_IN_BLOCK][QCU_WARP * turn + lane] = 0;
    QCU_NO_UNROLL
    QCU_FOR_WARP_ITEMS (item) {
        qcu_stencil_item v;
        const bool wanted = qcu_start_stencil_item(a, item, 0, 1, dslash->whole, false, &v);
        if (!active || !qcu_vote_any(wanted))
            continue;
#define QCU_SHARE_HOPS(reals, ...)                                                                 \
    if (a->link_reals == (reals))                                                                  \
        QCU_K(share_hops)(a, &v, reals, shared);
        QCU_LINK_FORM_LIST(QCU_SHARE_HOPS, ~)
#undef QCU_SHARE_HOPS
        QCU_NO_UNROLL
        for (int first = 0; active >> first; first += QCU_WARP_COLUMNS) {
            v.column = first + QCU_COLUMN_IN_WARP;
            float terms[QCU_MAX_KERNEL_SUMS] = {0};
            if (wanted && active >> v.column & 1) {
                QCU_C(spinor) hopped = QCU_C(zero_spinor)();
                QCU_K(add_shared_hops)(a, shared, v.column, &hopped);
                /* The site's addresses are cheaper to work out again than to keep. */
                v.site = qcu_opaque(v.site);
                QCU_C(spinor) result;
                QCU_K(epilogue)(dslash, qcu_place_of_item(dslash, &v, 0, 0), &hopped, NULL,
                                &result);
                QCU_K(store_result)(dslash, qcu_place_of_item(dslash, &v, 0, 0), QCU_ADDS_Y,
                                    &result, terms);
            }
            if (dslash->reduction.summing)
                sums[QCU_WARP_IN_BLOCK][QCU_MAX_KERNEL_SUMS * first + lane] +=
                    qcu_sum_over_sites(terms);
        }
    }
    if (dslash->reduction.summing)
        qcu_submit_warp_sums(qcu_range, sums, QCU_SHARING_WARPS);
}
#endif
