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

#if QCU_SIMT
#define QCU_NUMBER_AT(type, i)                                                                     \
    (*(type *)(site + view->row_of[(i) / QCU_NC] * view->row_stride +                              \
               (i) % QCU_NC * view->colour_stride))
#endif

/* The first `rows` of at most `most` rows of colours. On the GPU a whole number is one access. */
QCU_DEVICE void QCU_K(view_get_rows)(const qcu_view *view, const char *site, int most, int rows,
                                     QCU_R(complex) *z) {
#if QCU_SIMT
    if (view->whole_numbers && view->single) {
        QCU_FOR_UNROLLED (i, most * QCU_NC)
            if (i / QCU_NC < rows) {
                const float2 both = QCU_NUMBER_AT(const float2, i);
                z[i] = QCU_R(cmake)(both.x, both.y);
            }
        return;
    }
    if (view->whole_numbers) {
        QCU_FOR_UNROLLED (i, most * QCU_NC)
            if (i / QCU_NC < rows) {
                const double2 both = QCU_NUMBER_AT(const double2, i);
                z[i] = QCU_R(csplat)(both.x, both.y);
            }
        return;
    }
#endif
    QCU_FOR_UNROLLED (i, most * QCU_NC)
        if (i / QCU_NC < rows)
            z[i] = QCU_K(view_get)(view, site, view->row_of[i / QCU_NC], i % QCU_NC);
}

QCU_DEVICE void QCU_K(view_put_rows)(const qcu_view *view, char *site, int most, int rows,
                                     const QCU_R(complex) *z) {
    QCU_FOR_UNROLLED (i, most * QCU_NC) {
        if (i / QCU_NC >= rows)
            continue;
#if QCU_SIMT
        if (view->whole_numbers && view->single)
            QCU_NUMBER_AT(float2, i) = make_float2((float)z[i].re, (float)z[i].im);
        else if (view->whole_numbers)
            QCU_NUMBER_AT(double2, i) = make_double2(z[i].re, z[i].im);
        else
#endif
            QCU_K(view_put)(view, site, view->row_of[i / QCU_NC], i % QCU_NC, z[i]);
    }
}

#undef QCU_NUMBER_AT

/* Entry (i, j) of the spin map or of its inverse. */
QCU_DEVICE QCU_R(complex) QCU_K(map_entry)(const qcu_view *view, bool inverse, int i, int j) {
    const qcu_complex_f64 z = inverse ? qcu_conj_f64(view->map[j][i]) : view->map[i][j];
    return QCU_R(csplat)(z.re, z.im);
}

QCU_OUT_OF_LINE_ON_CPU void QCU_K(map_spinor)(const qcu_view *view, bool inverse,
                                              QCU_C(spinor) *psi) {
    if (view->permuted) {
        QCU_FOR_COMPACT (i, 4) {
            const int j = view->row_of[i];
            const QCU_R(complex) z =
                QCU_K(map_entry)(view, inverse, inverse ? j : i, inverse ? i : j);
            QCU_FOR_UNROLLED (c, QCU_NC)
                psi->e[QCU_NC * i + c] =
                    QCU_R(cmul_add)(z, psi->e[QCU_NC * i + c], QCU_R(csplat)(0, 0));
        }
    } else if (view->mapped) {
        QCU_C(spinor) mapped = QCU_C(zero_spinor)();
        QCU_FOR_COMPACT (i, 4)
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

QCU_OUT_OF_LINE_ON_CPU QCU_C(spinor) QCU_K(view_spinor)(const qcu_view *view, const int x[4]) {
    const char *site = qcu_view_site(view, x);
    QCU_C(spinor) psi;
    QCU_K(view_get_rows)(view, site, 4, 4, psi.e);
    QCU_K(map_spinor)(view, false, &psi);
    return psi;
}

QCU_OUT_OF_LINE_ON_CPU void QCU_K(view_put_spinor)(const qcu_view *view, const int x[4],
                                                   QCU_C(spinor) psi) {
    char *site = qcu_view_site(view, x);
    QCU_K(map_spinor)(view, true, &psi);
    QCU_K(view_put_rows)(view, site, 4, 4, psi.e);
}

/* Multiplies the link along mu from coordinate `at` by the array's factor, or removes that. */
QCU_DEVICE void QCU_K(view_phase)(const qcu_view *view, const qcu_geometry *g, int mu, int at,
                                  bool removing, QCU_C(matrix) *u) {
    if (!view->phased)
        return;
    const qcu_complex_f64 z = qcu_phase_at(&view->phases[mu], g, mu, at);
    if (z.re != 1 || z.im != 0)
        QCU_C(scale)(u, QCU_R(csplat)(z.re, removing ? -z.im : z.im));
}

/* The stored rows of U_mu(x) or, if `behind` and the links are paired, of U_mu(x - mu). */
QCU_DEVICE QCU_C(matrix)
    QCU_K(view_link_rows)(const qcu_view *view, const int x[4], int mu, bool behind) {
    const char *link =
        qcu_view_site(view, x) + view->direction_offset[mu] + (behind ? view->pair_stride : 0);
#if !QCU_SIMT
    /* A block's sites lie in eight places of the array, whose streams the hardware does not follow.
     */
    QCU_FOR_UNROLLED (line, 3)
        __builtin_prefetch(link + 4 * view->site_stride + (ptrdiff_t)64 * line);
#endif
    QCU_C(matrix) u = QCU_C(diagonal_matrix)(0);
    QCU_K(view_get_rows)(view, link, QCU_NC, view->rows, u.e);
    return u;
}

/* From stored rows to the link along mu from coordinate `at`. */
QCU_DEVICE void QCU_K(view_complete_link)(const qcu_view *view, const qcu_geometry *g, int mu,
                                          int at, QCU_C(matrix) *u) {
    QCU_K(view_phase)(view, g, mu, at, true, u);
    if (view->rows < QCU_NC)
        QCU_C(complete_last_row)(u);
}

QCU_OUT_OF_LINE_ON_CPU void QCU_K(view_put_link)(const qcu_view *view, const qcu_geometry *g,
                                                 const int x[4], int mu, int at, bool behind,
                                                 QCU_C(matrix) u) {
    char *link =
        qcu_view_site(view, x) + view->direction_offset[mu] + (behind ? view->pair_stride : 0);
    QCU_K(view_phase)(view, g, mu, at - behind, false, &u);
    QCU_K(view_put_rows)(view, link, QCU_NC, view->rows, u.e);
}
