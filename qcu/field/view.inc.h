/* Site data in a caller's array, and their way to and from qcu's basis and normalisation. */

/* The first `rows` of at most `most` rows of colours, for a constant access. */
QCU_DEVICE void QCU_K(view_get_rows_by)(const qcu_view *view, qcu_access access, const char *at,
                                        int most, int rows, QCU_R(complex) *z) {
    QCU_FOR_UNROLLED (i, most * QCU_NC) {
        at = qcu_view_next(view, at, i, QCU_NC);
        if (i / QCU_NC < rows) {
            const qcu_complex_f64 number = qcu_view_number(view, access, at);
            z[i] = QCU_R(csplat)(number.re, number.im);
        }
    }
}

/* The same for any of a view's. Each has a loop of its own, so that no branch parts two loads. */
QCU_DEVICE void QCU_K(view_get_rows)(const qcu_view *view, qcu_access access, const char *site,
                                     int most, int rows, QCU_R(complex) *z) {
    QCU_FOR_UNROLLED (way, QCU_STREAMED_F64)
        if (way == (int)access)
            QCU_K(view_get_rows_by)(view, (qcu_access)way, site, most, rows, z);
}

QCU_DEVICE void QCU_K(view_put_rows)(const qcu_view *view, qcu_access access, char *site, int most,
                                     int rows, const QCU_R(complex) *z) {
    QCU_FOR_UNROLLED (i, most * QCU_NC)
        if (i / QCU_NC < rows)
            qcu_view_set_number(view, access,
                                site + i / QCU_NC * view->row_stride +
                                    i % QCU_NC * view->colour_stride,
                                qcu_cmake_f64(z[i].re, z[i].im));
}

/* Entry (i, j) of the spin map or of its inverse. */
QCU_DEVICE QCU_R(complex) QCU_K(map_entry)(const qcu_view *view, qcu_flow flow, int i, int j) {
    const qcu_complex_f64 z = flow == QCU_IMPORT ? view->map[i][j] : qcu_conj_f64(view->map[j][i]);
    return QCU_R(csplat)(z.re, z.im);
}

QCU_OUT_OF_LINE_ON_CPU void QCU_K(map_spinor)(const qcu_view *view, qcu_flow flow,
                                              QCU_C(spinor) *psi) {
    if (view->mapped) {
        QCU_C(spinor) mapped = QCU_C(zero_spinor)();
        QCU_FOR_COMPACT (i, 4)
            QCU_FOR_UNROLLED (j, 4)
                if (view->entries >> (flow == QCU_IMPORT ? 4 * i + j : 4 * j + i) & 1)
                    QCU_FOR_UNROLLED (c, QCU_NC)
                        mapped.e[QCU_NC * i + c] =
                            QCU_R(cmul_add)(QCU_K(map_entry)(view, flow, i, j),
                                            psi->e[QCU_NC * j + c], mapped.e[QCU_NC * i + c]);
        *psi = mapped;
    }
    if (view->scale != 1)
        QCU_FOR_UNROLLED (i, 4 * QCU_NC)
            psi->e[i] = QCU_R(cscale)(
                QCU_R(splat)(flow == QCU_IMPORT ? 1 / view->scale : view->scale), psi->e[i]);
}

/* Takes the array's factor out of the link along mu from coordinate `at`, or puts it in. */
QCU_DEVICE void QCU_K(map_link)(const qcu_view *view, qcu_flow flow, const qcu_geometry *g, int mu,
                                int at, QCU_C(matrix) *u) {
    if (!view->phased)
        return;
    const qcu_complex_f64 z = qcu_phase_at(&view->phases[mu], g, mu, at);
    if (z.re != 1 || z.im != 0)
        QCU_C(scale)(u, QCU_R(csplat)(z.re, flow == QCU_IMPORT ? -z.im : z.im));
}
