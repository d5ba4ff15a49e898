/* 2 Re y^+ H x has two terms with U_mu(x) and none else: y^+ (1 - g_mu) U x of H's forward hop, and
 * x^+ (1 + g_mu) U y of H^+'s. In term t, vectors[t] is the one that hops. */

QCU_DEVICE QCU_C(half) QCU_K(projected_vector)(const qcu_hop_force_arguments *a, int vector,
                                               int parity, int site, int mu, int term) {
    const QCU_C(spinor) psi = QCU_K(load_spinor)(a->vectors[vector][parity], site);
    return QCU_K(project_along)(&psi, mu, term ? 1 : -1);
}

QCU_KERNEL(QCU_K(pack_force_halo), qcu_hop_force_arguments) {
    const qcu_hop_force_arguments *a = QCU_ARGUMENTS(qcu_hop_force_arguments);
    QCU_FOR_ITEMS (item) {
        int x[4], place = 0;
        const int hop = qcu_face_item(&a->geometry, &a->faces, 1 - a->parity, (int)item, &place, x);
        for (int term = 0; term < 2; ++term) {
            const QCU_C(half) h = QCU_K(projected_vector)(
                a, term, 1 - a->parity, qcu_local_site(&a->geometry, x), hop / 2, term);
            QCU_K(store)(QCU_K(at)(qcu_outgoing_part(&a->faces, hop, term), 4 * QCU_NC, place), 0,
                         2 * QCU_NC, h.e);
        }
    }
}

/* Items are the sites of one parity, and the batch index is the direction. */
QCU_KERNEL(QCU_K(hop_force), qcu_hop_force_arguments) {
    const qcu_hop_force_arguments *a = QCU_ARGUMENTS(qcu_hop_force_arguments);
    const qcu_geometry *g = &a->geometry;
    const int mu = QCU_BATCH_INDEX;
    QCU_FOR_ITEMS (item) {
        int x[4], ahead[4];
        const int site = qcu_ordered_site(g, &a->order, a->parity, (int)item, x),
                  at = qcu_component(x, mu);
        qcu_step(x, mu, 1, ahead);
        QCU_C(matrix) outer = QCU_C(diagonal_matrix)(0);
        QCU_NO_UNROLL
        for (int term = 0; term < 2; ++term) {
            QCU_C(half) right;
            if (at == g->extent[mu] - 1 && qcu_is_split(g, mu))
                QCU_K(load)(right.e,
                            QCU_K(at)(qcu_incoming_part(&a->faces, 2 * mu, term), 4 * QCU_NC,
                                      qcu_face_site(g, x, mu)),
                            0, 2 * QCU_NC, QCU_REUSED);
            else
                right =
                    QCU_K(projected_vector)(a, term, 1 - a->parity, qcu_site(g, ahead), mu, term);
            const QCU_C(half) left =
                QCU_K(projected_vector)(a, 1 - term, a->parity, site, mu, term);
            QCU_C(scale_half)(
                &right,
                ((const qcu_complex_f64 *)a->factors[term ^ a->copy][(ptrdiff_t)2 * mu])[at]);
            QCU_FOR_UNROLLED (spin, 2)
                QCU_FOR_UNROLLED (n, QCU_NC * QCU_NC)
                    outer.e[n] =
                        qcu_cproduct_add_f64(left.e[QCU_NC * spin + n % QCU_NC], true,
                                             right.e[QCU_NC * spin + n / QCU_NC], outer.e[n]);
        }
        const QCU_C(matrix) u = QCU_K(load_matrix)(qcu_links_part(&a->links, mu, a->parity), site),
                            product = QCU_C(mul)(&u, &outer);
        QCU_K(add_force)(&a->force, mu, a->parity, site, 2 * a->coefficient, &product);
    }
}
