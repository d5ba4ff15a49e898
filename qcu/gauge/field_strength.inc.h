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

/* F_mu,nu / i. The two leaves ahead of x, like the two behind it, share their link along mu, and F
 * takes only the anti-Hermitian part, so that a lower leaf can be turned round: ten products
 * instead of twelve. */
QCU_DEVICE QCU_C(hermitian) QCU_K(field_strength)(const qcu_geometry *g, const qcu_links *links,
                                                  const int x[4], int mu, int nu) {
    const int parity = qcu_parity_of(x);
    int sites[3][3];
    QCU_FOR_UNROLLED (i, 9) {
        int y[4];
        qcu_step(x, mu, i / 3 - 1, y);
        qcu_step(y, nu, i % 3 - 1, y);
        sites[i / 3][i % 3] = qcu_site(g, y);
    }
    QCU_C(hermitian) f = QCU_ZEROED;
    QCU_FOR_UNROLLED (behind, 2) {
        QCU_C(matrix) staples;
        QCU_FOR_UNROLLED (below, 2) {
            const int *foot = sites[1 - behind], *head = sites[2 - behind], across = 2 - 2 * below;
            const qcu_corners c = {{foot[1], head[1], head[across], foot[across]},
                                   parity ^ behind,
                                   mu,
                                   nu,
                                   below != 0};
            const QCU_C(matrix) staple = QCU_K(staple)(links, &c);
            if (below)
                QCU_C(add_scaled)(&staples, -1, &staple);
            else
                staples = staple;
        }
        const QCU_C(matrix) shared =
            QCU_K(load_matrix)(qcu_links_part(links, mu, parity ^ behind), sites[1 - behind][1]);
        const QCU_C(matrix) leaves =
            behind ? QCU_C(mul)(&staples, &shared) : QCU_C(mul)(&shared, &staples);
        QCU_K(add_leaves)(&f, &leaves);
    }
    return f;
}
