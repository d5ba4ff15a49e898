/* U_mu(x + i mu + j nu), or with `across` U_nu there. */
QCU_DEVICE QCU_C(matrix)
    QCU_K(plane_link)(const qcu_geometry *g, const qcu_links *links, const int x[4], int mu, int i,
                      int nu, int j, bool across) {
    int y[4];
    qcu_step(x, mu, i, y);
    qcu_step(y, nu, j, y);
    return QCU_K(load_matrix)(qcu_links_part(links, across ? nu : mu, qcu_parity_of(y)),
                              qcu_site(g, y));
}

QCU_SHARED QCU_C(hermitian) QCU_K(field_strength)(const qcu_geometry *g, const qcu_links *links,
                                                  const int x[4], int mu, int nu) {
    QCU_C(hermitian) f = QCU_ZEROED;
    for (int i = 0; i >= -1; --i) {
        QCU_C(matrix) staples = QCU_C(diagonal_matrix)(0);
        for (int below = 0; below < 2; ++below) {
            const QCU_C(matrix) out = QCU_K(plane_link)(g, links, x, mu, i + 1, nu, -below, true),
                                over =
                                    QCU_K(plane_link)(g, links, x, mu, i, nu, 1 - 2 * below, false),
                                back = QCU_K(plane_link)(g, links, x, mu, i, nu, -below, true),
                                corner = QCU_C(product)(&out, below, &over, true),
                                staple = QCU_C(product)(&corner, false, &back, !below);
            QCU_C(add_scaled)(&staples, 1 - 2 * below, &staple);
        }
        const QCU_C(matrix) shared = QCU_K(plane_link)(g, links, x, mu, i, nu, 0, false),
                            leaves = QCU_C(mul)(i ? &staples : &shared, i ? &shared : &staples);
        QCU_FOR_UNROLLED (n, QCU_NC * QCU_NC) {
            const qcu_complex_f64 here = leaves.e[n],
                                  mirrored = leaves.e[n % QCU_NC * QCU_NC + n / QCU_NC];
            f.e[n] +=
                (n % QCU_NC <= n / QCU_NC ? here.im + mirrored.im : here.re - mirrored.re) / 8;
        }
    }
    return f;
}
