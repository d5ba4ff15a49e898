/* The clover term from the links. */

/* h += (m - m^+) / (8 i) */
QCU_DEVICE void QCU_K(add_leaves)(QCU_C(hermitian) *h, const QCU_C(matrix) *m) {
    QCU_FOR_UNROLLED (i, QCU_NC)
        QCU_FOR_UNROLLED (j, QCU_NC) {
            const qcu_complex_f64 here = m->e[QCU_NC * i + j], mirrored = m->e[QCU_NC * j + i];
            h->e[QCU_NC * i + j] =
                qcu_fma_f64(0.125, j <= i ? here.im + mirrored.im : here.re - mirrored.re,
                            h->e[QCU_NC * i + j]);
        }
}

/* F_mu,nu / i. The two leaves on each side of x share their link along mu, and F takes only the
 * anti-Hermitian part, so that a lower leaf can be turned round: ten products instead of twelve. */
QCU_DEVICE QCU_C(hermitian) QCU_K(field_strength)(const qcu_geometry *g, const qcu_links *links,
                                                  const int x[4], int mu, int nu) {
    const int parity = qcu_parity_of(x);
    int sites[3][3];
    QCU_FOR_UNROLLED (i, 8) {
        int y[4];
        qcu_step(x, mu, i / 3 - 1, y);
        qcu_step(y, nu, i % 3 - 1, y);
        sites[i / 3][i % 3] = qcu_site(g, y);
    }
#define QCU_LINK(direction, along_mu, along_nu)                                                    \
    QCU_K(load_matrix)(qcu_links_part(links, direction, (parity + (along_mu) + (along_nu)) & 1),   \
                       sites[1 + (along_mu)][1 + (along_nu)])
    QCU_C(hermitian) f = QCU_ZEROED;
    QCU_FOR_UNROLLED (behind, 2) {
        QCU_C(matrix) staples;
        QCU_FOR_UNROLLED (below, 2) {
            const QCU_C(matrix) out = QCU_LINK(nu, 1 - behind, -below),
                                over = QCU_LINK(mu, -behind, 1 - 2 * below);
            const QCU_C(matrix) corner = QCU_C(product)(&out, below, &over, true),
                                back = QCU_LINK(nu, -behind, -below);
            const QCU_C(matrix) staple = QCU_C(product)(&corner, false, &back, !below);
            if (below)
                QCU_C(add_scaled)(&staples, -1, &staple);
            else
                staples = staple;
        }
        const QCU_C(matrix) shared = QCU_LINK(mu, -behind, 0);
        const QCU_C(matrix) leaves =
            behind ? QCU_C(mul)(&staples, &shared) : QCU_C(mul)(&shared, &staples);
        QCU_K(add_leaves)(&f, &leaves);
    }
#undef QCU_LINK
    return f;
}

QCU_KERNEL(QCU_K(clover_term), qcu_clover_arguments) {
    const qcu_clover_arguments *a = QCU_ARGUMENTS(qcu_clover_arguments);
    QCU_FOR_ITEMS (item) {
        int x[4];
        const int parity = qcu_item_parity(item),
                  site = qcu_ordered_site(&a->geometry, &a->sweep, parity, qcu_item_site(item), x);
        QCU_C(hermitian) f[6];
        QCU_NO_UNROLL
        for (int plane = 0; plane < 6; ++plane)
            f[plane] = QCU_K(field_strength)(&a->geometry, &a->links, x,
                                             plane < 3 ? (plane + 1) % 3 : plane - 3,
                                             plane < 3 ? (plane + 2) % 3 : 3);
        QCU_NO_UNROLL
        for (int chirality = 0; chirality < 2; ++chirality) {
            const QCU_C(block) block = QCU_C(clover_block)(f, a->csw[0], a->csw[1], chirality);
            QCU_K(store_block)(a->term[parity], site, chirality, &block);
        }
    }
}
