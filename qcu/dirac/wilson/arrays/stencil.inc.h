/* The kernels of apply.h and su2hmc.h. The site maths is that of the stencil on fields. */
#include "access.inc.h"

/* h moved along the link of a hop, whose stored rows u the array holds at x. */
QCU_DEVICE QCU_C(half) QCU_K(array_transport)(const qcu_array_arguments *a, const int x[4], int hop,
                                              bool native, QCU_C(matrix) u, const QCU_C(half) *h) {
    const int mu = hop / 2;
    if (native)
        QCU_C(complete_last_row)(&u);
    else
        QCU_K(view_complete_link)(&a->links, &a->geometry, mu,
                                  qcu_component(x, mu) - qcu_link_is_behind(a, hop), &u);
    u = QCU_C(oriented)(&u, hop % 2);
    return QCU_C(transport)(&u, false, h);
}

/* The two spin components that hop from the local site y. */
QCU_DEVICE QCU_C(half) QCU_K(array_project)(const qcu_array_arguments *a, const int y[4], int copy,
                                            int hop, bool native) {
    const QCU_C(spinor) psi = QCU_K(array_spinor)(a, y, copy, native);
    return QCU_K(project_along)(&psi, hop / 2, (QCU_REAL)qcu_projector_sign(hop, a->direction));
}

QCU_KERNEL(QCU_K(array_pack_halo), qcu_array_arguments) {
    const qcu_array_arguments *a = QCU_ARGUMENTS(qcu_array_arguments);
    const bool native = QCU_NC == 2 && a->native;
    QCU_FOR_ITEMS (item)
        for (int copy = 0; copy < a->copies; ++copy) {
            int y[4], place = 0;
            const int hop =
                qcu_face_item(&a->geometry, &a->faces, 1 - a->parity, (int)item, &place, y);
            QCU_C(half) h = QCU_K(array_project)(a, y, copy, hop, native);
            if (qcu_source_holds_link(a, hop, native))
                h = QCU_K(array_transport)(a, y, hop, native,
                                           QCU_K(array_link_rows)(a, y, hop, native), &h);
            QCU_K(store_site)(qcu_outgoing_part(&a->faces, hop, copy), 2 * QCU_NC, place, h.e);
        }
}

QCU_DEVICE void QCU_K(array_add_hop)(const qcu_array_arguments *a, const int x[4], int copy,
                                     int hop, bool native, bool general, QCU_C(spinor) *sum) {
    const qcu_geometry *g = &a->geometry;
    const int mu = hop / 2, at = qcu_component(x, mu), last = g->extent[mu] - 1;
    const bool wraps = at == (hop % 2 ? 0 : last), ghost = general && wraps && qcu_is_split(g, mu),
               at_source = qcu_source_holds_link(a, hop, native), moved = ghost && at_source;
    const int steps = (hop % 2 ? -1 : 1) * (wraps ? -last : 1);
    int y[4], holder[4];
    qcu_step(x, mu, steps, y);
    qcu_step(x, mu, at_source ? steps : 0, holder);
    /* Asked for first and used last, so that one wait serves link and spinor. */
    const QCU_C(matrix) rows =
        moved ? QCU_C(diagonal_matrix)(0) : QCU_K(array_link_rows)(a, holder, hop, native);
    QCU_C(half) h;
    if (ghost)
        QCU_K(load_site)(h.e, qcu_incoming_part(&a->faces, hop, copy), 2 * QCU_NC,
                         qcu_face_site(g, x, mu));
    else
        h = QCU_K(array_project)(a, y, copy, hop, native);
    if (!moved)
        h = QCU_K(array_transport)(a, holder, hop, native, rows, &h);
    const QCU_R(complex) *factor = (const QCU_R(complex) *)a->factors[copy][hop] + at;
    const bool phase = general && a->phases;
    if (phase)
        QCU_C(scale_half)(&h, *factor);
    QCU_K(add_projected_along)(sum, &h, mu, (QCU_REAL)qcu_projector_sign(hop, a->direction),
                               phase ? 1 : factor->re);
}

/* From H in to M in, or to one copy of G in. */
QCU_DEVICE void QCU_K(array_add_diagonal)(const qcu_array_arguments *a, const int x[4], int copy,
                                          bool native, QCU_C(spinor) *sum) {
    const qcu_couplings *c = &a->couplings;
    const QCU_C(spinor) psi = QCU_K(array_spinor)(a, x, copy, native);
    const int blocks = a->with_clover ? 2 : 0;
    QCU_NO_UNROLL
    for (int chirality = 0; chirality < blocks; ++chirality) {
        const QCU_C(block) block = QCU_K(array_block)(a, x, chirality, native);
        QCU_C(half) v;
        QCU_FOR_UNROLLED (i, 2 * QCU_NC)
            v.e[i] = chirality ? psi.e[2 * QCU_NC + i] : psi.e[i];
        v = QCU_C(apply_block)(&block, &v);
        QCU_FOR_UNROLLED (i, 4 * QCU_NC)
            if (i / (2 * QCU_NC) == chirality)
                sum->e[i] = QCU_R(csub)(sum->e[i], v.e[i % (2 * QCU_NC)]);
    }
    const double twist = a->direction * c->twist;
    const QCU_R(complex) own = QCU_R(csplat)(c->mass, copy ? -twist * c->axis : twist * c->axis);
    QCU_FOR_UNROLLED (i, 4 * QCU_NC)
        sum->e[i] = QCU_R(cproduct_add)(own, i >= 2 * QCU_NC, psi.e[i],
                                        QCU_R(cscale)(QCU_R(splat)(-c->hop), sum->e[i]));
    if (native && a->copies == 2) {
        const QCU_C(spinor) other = QCU_K(array_spinor)(a, x, 1 - copy, native);
        const QCU_R(complex) coupling =
            QCU_R(csplat)(copy ? twist * c->off.im : -twist * c->off.im, twist * c->off.re);
        QCU_FOR_UNROLLED (i, 4 * QCU_NC)
            sum->e[i] = QCU_R(cmul_add)(i < 2 * QCU_NC ? coupling : QCU_R(cneg)(coupling),
                                        other.e[i], sum->e[i]);
    }
}

/* Items are the sites of one parity. */
QCU_PAIRING_KERNEL(QCU_K(array_stencil), qcu_array_arguments, sizeof(QCU_FLOAT) == 8 ? 255 : 128) {
    const qcu_array_arguments *a = QCU_ARGUMENTS(qcu_array_arguments);
    const bool native = QCU_NC == 2 && a->native;
    QCU_FOR_ITEMS (item) {
        int x[4];
        qcu_array_coordinates(a, a->parity, (int)item, x);
        for (int copy = 0; qcu_on_boundary(&a->geometry, x) == a->boundary && copy < a->copies;
             ++copy) {
            QCU_C(spinor) sum = QCU_C(zero_spinor)();
            QCU_NO_UNROLL
            for (int hop = 0; hop < QCU_HOPS; ++hop)
                QCU_K(array_add_hop)(a, x, copy, hop, native, true, &sum);
            if (a->with_diagonal)
                QCU_K(array_add_diagonal)(a, x, copy, native, &sum);
            QCU_K(array_put_spinor)(a, x, copy, native, &sum);
        }
    }
}

#if QCU_NC == 2
/* The same arithmetic, unrolled, on su2hmc's arrays without ghosts or phases. Items are all sites.
 */
QCU_PAIRING_KERNEL(QCU_K(native_stencil), qcu_array_arguments, sizeof(QCU_FLOAT) == 8 ? 128 : 80) {
    const qcu_array_arguments *a = QCU_ARGUMENTS(qcu_array_arguments);
    QCU_FOR_ITEMS (item) {
        int x[4];
        qcu_array_coordinates(a, 0, (int)(item >> 1), x);
        x[0] = (x[0] & ~1) | (int)(item & 1);
        QCU_NO_UNROLL
        for (int copy = 0; copy < a->copies; ++copy) {
            QCU_C(spinor) sum = QCU_C(zero_spinor)();
            QCU_FOR_UNROLLED (hop, QCU_HOPS)
                QCU_K(array_add_hop)(a, x, copy, hop, true, false, &sum);
            QCU_K(array_add_diagonal)(a, x, copy, true, &sum);
            QCU_K(array_put_spinor)(a, x, copy, true, &sum);
        }
    }
}

/* F / i from the links of a gauge field into su2hmc's arrays. Items are all sites. */
QCU_KERNEL(QCU_K(native_field_strength), qcu_field_strength_arguments) {
    const qcu_field_strength_arguments *a = QCU_ARGUMENTS(qcu_field_strength_arguments);
    QCU_FOR_ITEMS (item) {
        int x[4];
        qcu_coordinates(&a->geometry, qcu_item_parity(item), qcu_item_site(item), x);
        QCU_NO_UNROLL
        for (int plane = 0; plane < QCU_PLANES; ++plane) {
            const QCU_D(hermitian) f = QCU_D(field_strength)(
                &a->geometry, &a->links, x, qcu_plane_axis(plane, 0), qcu_plane_axis(plane, 1));
            *QCU_K(pair_entry)(&a->geometry, &a->pair, x, plane, 0) = QCU_R(csplat)(f.e[0], 0);
            *QCU_K(pair_entry)(&a->geometry, &a->pair, x, plane, 1) =
                QCU_R(csplat)(f.e[2], -f.e[1]);
        }
    }
}
#endif
