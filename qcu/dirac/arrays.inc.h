/* h moved along the link of a hop, which the array holds at x. */
QCU_DEVICE QCU_C(half) QCU_K(array_transport)(const qcu_array_arguments *a, const int x[4], int hop,
                                              bool at_source, const QCU_C(half) *h) {
    const int mu = hop / 2;
    const bool backward = hop % 2;
    const QCU_C(matrix) stored = QCU_K(view_link)(&a->links, &a->geometry, x, mu,
                                                  qcu_component(x, mu), backward != at_source);
    QCU_C(matrix) u;
    QCU_FOR_UNROLLED (i, QCU_NC * QCU_NC)
        u.e[i] = backward ? QCU_C(entry)(&stored, true, i / QCU_NC, i % QCU_NC) : stored.e[i];
    return QCU_C(transport)(&u, false, h);
}

/* What the local site y sends along a hop. */
QCU_DEVICE QCU_C(half) QCU_K(array_send)(const qcu_array_arguments *a, const int y[4], int hop) {
    const QCU_C(spinor) psi = QCU_K(view_spinor)(&a->in, y);
    const QCU_C(half) h =
        QCU_K(project_along)(&psi, hop / 2, QCU_R(splat)(qcu_projector_sign(hop, a->direction)));
    return qcu_source_holds_link(a, hop) ? QCU_K(array_transport)(a, y, hop, true, &h) : h;
}

QCU_KERNEL(QCU_K(array_pack_halo), qcu_array_arguments) {
    const qcu_array_arguments *a = QCU_ARGUMENTS(qcu_array_arguments);
    QCU_FOR_ITEMS (item) {
        int y[4], place = 0;
        const int hop = qcu_face_item(&a->geometry, &a->faces, 1 - a->parity, (int)item, &place, y);
        const QCU_C(half) h = QCU_K(array_send)(a, y, hop);
        QCU_K(store)(QCU_K(at)(a->boxes.out[hop], 4 * QCU_NC, place), 0, 2 * QCU_NC, h.e);
    }
}

QCU_DEVICE QCU_C(spinor) QCU_K(array_hop_sum)(const qcu_array_arguments *a, const int x[4]) {
    const qcu_geometry *g = &a->geometry;
    QCU_C(spinor) sum = QCU_C(zero_spinor)();
    QCU_NO_UNROLL
    for (int hop = 0; hop < QCU_HOPS; ++hop) {
        const int mu = hop / 2, at = qcu_component(x, mu), last = g->extent[mu] - 1;
        const bool wraps = at == (hop % 2 ? 0 : last);
        QCU_C(half) h;
        if (wraps && qcu_is_split(g, mu)) {
            QCU_K(load)(h.e, QCU_K(at)(a->boxes.in[hop], 4 * QCU_NC, qcu_face_site(g, x, mu)), 0,
                        2 * QCU_NC, QCU_REUSED);
        } else {
            int y[4];
            qcu_step(x, mu, (hop % 2 ? -1 : 1) * (wraps ? -last : 1), y);
            h = QCU_K(array_send)(a, y, hop);
        }
        if (!qcu_source_holds_link(a, hop))
            h = QCU_K(array_transport)(a, x, hop, false, &h);
        QCU_C(scale_half)(&h, QCU_R(csplat)(a->factors[hop][at].re, a->factors[hop][at].im));
        QCU_K(add_projected_along)(&sum, &h, mu,
                                   QCU_R(splat)(qcu_projector_sign(hop, a->direction)));
    }
    return sum;
}

/* From H in to M in. */
QCU_DEVICE void QCU_K(array_add_diagonal)(const qcu_array_arguments *a, const int x[4],
                                          QCU_C(spinor) *sum) {
    const qcu_couplings *c = &a->couplings;
    const QCU_C(spinor) psi = QCU_K(view_spinor)(&a->in, x);
    const int blocks = a->clover.base ? 2 : 0;
    QCU_NO_UNROLL
    for (int chirality = 0; chirality < blocks; ++chirality) {
        const QCU_C(block) block = QCU_K(view_block)(&a->clover, x, chirality);
        QCU_C(half) v;
        QCU_FOR_UNROLLED (i, 2 * QCU_NC)
            v.e[i] = chirality ? psi.e[2 * QCU_NC + i] : psi.e[i];
        v = QCU_C(apply_block)(&block, &v);
        QCU_FOR_UNROLLED (i, 4 * QCU_NC)
            if (i / (2 * QCU_NC) == chirality)
                sum->e[i] = QCU_R(csub)(sum->e[i], v.e[i % (2 * QCU_NC)]);
    }
    QCU_FOR_UNROLLED (i, 4 * QCU_NC) {
        const QCU_R(complex) local =
            QCU_R(csplat)(c->mass, a->direction * (i < 2 * QCU_NC ? c->twist : -c->twist));
        sum->e[i] =
            QCU_R(cmul_add)(local, psi.e[i], QCU_R(cscale)(QCU_R(splat)(-c->hop), sum->e[i]));
    }
}

QCU_KERNEL(QCU_K(array_stencil), qcu_array_arguments) {
    const qcu_array_arguments *a = QCU_ARGUMENTS(qcu_array_arguments);
    QCU_FOR_ITEMS (item) {
        const qcu_box lattice = qcu_slice_box(&a->geometry, -1, 0);
        int x[4];
        qcu_box_coordinates(&lattice, a->parity, (int)item, x);
        if (qcu_on_boundary(&a->geometry, x) != a->boundary)
            continue;
        QCU_C(spinor) sum = QCU_K(array_hop_sum)(a, x);
        if (a->with_diagonal)
            QCU_K(array_add_diagonal)(a, x, &sum);
        QCU_K(view_put_spinor)(&a->out, x, sum);
    }
}
