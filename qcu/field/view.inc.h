/* Site data in a caller's array, brought to and from qcu's basis and normalisation. */

QCU_DEVICE QCU_R(complex)
    QCU_K(view_get)(const qcu_view *view, const char *site, int row, int column) {
    const char *at = site + row * view->row_stride + column * view->colour_stride;
    if (view->single)
        return QCU_R(cmake)(*(const float *)at, *(const float *)(at + view->imaginary_stride));
    return QCU_R(csplat)(*(const double *)at, *(const double *)(at + view->imaginary_stride));
}

QCU_DEVICE void QCU_K(view_put)(const qcu_view *view, char *site, int row, int column,
                                QCU_R(complex) z) {
    char *at = site + row * view->row_stride + column * view->colour_stride;
    qcu_view_set_real(view, at, z.re);
    qcu_view_set_real(view, at + view->imaginary_stride, z.im);
}

/* Entry (i, j) of the spin map or of its inverse. */
QCU_DEVICE QCU_R(complex) QCU_K(map_entry)(const qcu_view *view, bool inverse, int i, int j) {
    const qcu_complex_f64 z = inverse ? qcu_conj_f64(view->map[j][i]) : view->map[i][j];
    return QCU_R(csplat)(z.re, z.im);
}

QCU_DEVICE void QCU_K(map_spinor)(const qcu_view *view, bool inverse, QCU_C(spinor) *psi) {
    if (view->mapped) {
        QCU_C(spinor) mapped = QCU_C(zero_spinor)();
        QCU_FOR_UNROLLED (i, 4)
            QCU_FOR_UNROLLED (j, 4) {
                const QCU_R(complex) z = QCU_K(map_entry)(view, inverse, i, j);
                if (z.re != 0 || z.im != 0)
                    QCU_FOR_UNROLLED (c, QCU_NC)
                        mapped.e[QCU_NC * i + c] =
                            QCU_R(cmul_add)(z, psi->e[QCU_NC * j + c], mapped.e[QCU_NC * i + c]);
            }
        *psi = mapped;
    }
    if (view->scale != 1)
        QCU_FOR_UNROLLED (i, 4 * QCU_NC)
            psi->e[i] =
                QCU_R(cscale)(QCU_R(splat)(inverse ? view->scale : 1 / view->scale), psi->e[i]);
}

QCU_DEVICE QCU_C(spinor) QCU_K(view_spinor)(const qcu_view *view, const int x[4]) {
    const char *site = qcu_view_site(view, x);
    QCU_C(spinor) psi;
    QCU_FOR_UNROLLED (i, 4 * QCU_NC)
        psi.e[i] = QCU_K(view_get)(view, site, i / QCU_NC, i % QCU_NC);
    QCU_K(map_spinor)(view, false, &psi);
    return psi;
}

QCU_DEVICE void QCU_K(view_put_spinor)(const qcu_view *view, const int x[4], QCU_C(spinor) psi) {
    char *site = qcu_view_site(view, x);
    QCU_K(map_spinor)(view, true, &psi);
    QCU_FOR_UNROLLED (i, 4 * QCU_NC)
        QCU_K(view_put)(view, site, i / QCU_NC, i % QCU_NC, psi.e[i]);
}

/* Multiplies the link along mu from coordinate `at` by the array's factor, or removes that. */
QCU_DEVICE void QCU_K(view_phase)(const qcu_view *view, const qcu_geometry *g, int mu, int at,
                                  bool removing, QCU_C(matrix) *u) {
    const qcu_complex_f64 z = qcu_phase_at(&view->phases[mu], g, mu, at);
    if (view->phased && (z.re != 1 || z.im != 0))
        QCU_C(scale)(u, QCU_R(csplat)(z.re, removing ? -z.im : z.im));
}

/* U_mu(x) or, if `behind` and the links are paired, U_mu(x - mu). `at` is x[mu]. */
QCU_DEVICE QCU_C(matrix) QCU_K(view_link)(const qcu_view *view, const qcu_geometry *g,
                                          const int x[4], int mu, int at, bool behind) {
    const char *link =
        qcu_view_site(view, x) + view->direction_offset[mu] + (behind ? view->pair_stride : 0);
    QCU_C(matrix) u = QCU_C(diagonal_matrix)(0);
    QCU_FOR_UNROLLED (i, QCU_NC * QCU_NC)
        if (i / QCU_NC < view->rows)
            u.e[i] = QCU_K(view_get)(view, link, i / QCU_NC, i % QCU_NC);
    QCU_K(view_phase)(view, g, mu, at - behind, true, &u);
    if (view->rows < QCU_NC)
        QCU_C(complete_last_row)(&u);
    return u;
}

QCU_DEVICE void QCU_K(view_put_link)(const qcu_view *view, const qcu_geometry *g, const int x[4],
                                     int mu, int at, bool behind, QCU_C(matrix) u) {
    char *link =
        qcu_view_site(view, x) + view->direction_offset[mu] + (behind ? view->pair_stride : 0);
    QCU_K(view_phase)(view, g, mu, at - behind, false, &u);
    QCU_FOR_UNROLLED (i, QCU_NC * QCU_NC)
        if (i / QCU_NC < view->rows)
            QCU_K(view_put)(view, link, i / QCU_NC, i % QCU_NC, u.e[i]);
}
