/* The dslash on a batch in 16 bits, in a GPU's own form.
 *
 * There the common kernel is bound by its instructions, of which a third go to links and addresses.
 * Here the four threads of a site (backend/cuda/warp.h) each work out two of its eight hops, and
 * leave them in the warp's memory for all columns. */

/* A link, multiplied out and times its hop's factor, and where the neighbour's spinor is. */
typedef union QCU_K(shared_hop) {
    struct {
        QCU_C(matrix) u;
        unsigned pieces_before, to_scale; /* the second in 16-bit numbers */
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
                                  2;
    }
    qcu_warp_barrier();
    QCU_FOR_UNROLLED (i, 2 * 5)
        shared->pieces[4 * (i / 5) + QCU_COLUMN_IN_WARP][i % 5][QCU_SITE_IN_WARP] =
            hops[i / 5].pieces[i % 5];
    qcu_warp_barrier();
}

/* H in */
QCU_DEVICE QCU_C(spinor) QCU_K(add_shared_hops)(const qcu_stencil_arguments *a,
                                                const QCU_K(shared_hops) *shared, const int4 *in) {
    QCU_C(spinor) hopped = QCU_C(zero_spinor)();
    QCU_FOR_UNROLLED (hop, QCU_HOPS) {
        QCU_K(shared_hop) h;
        QCU_FOR_UNROLLED (i, 5)
            h.pieces[4 - i] = shared->pieces[hop][4 - i][QCU_SITE_IN_WARP];
        const int16_t *place = (const int16_t *)(in + h.is.pieces_before);
        const QCU_K(held) psi = QCU_K(hold)(place, place + h.is.to_scale, 4 * QCU_NC);
        const qcu_sign *sign = &a->signs[hop % 2];
        QCU_FOR_UNROLLED (spin, 2) {
            QCU_C(vector) v = QCU_K(take_projected)(&psi, false, hop / 2, spin, sign);
            v = QCU_C(transport_spin)(&h.is.u, hop % 2, v.e);
            QCU_C(add_projected_spin)(&hopped, v.e, hop / 2, spin, sign->number.in_f32, psi.scale);
        }
    }
    return hopped;
}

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
                const int4 *in = (const int4 *)qcu_in_registers(
                    (const char *)dslash->in.data + dslash->in.stride * (unsigned)v.column);
                const QCU_C(spinor) hopped = QCU_K(add_shared_hops)(a, shared, in);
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
        qcu_submit_warp_sums(qcu_range, sums);
}
