/* The site data of a typed call. With `native` the arrays are su2hmc's, whose layout and basis are
 * then known to the compiler; otherwise the views say how they lie. */

/* Entry `component` of a site in an array that has the site fastest. */
QCU_DEVICE QCU_R(complex) *QCU_K(native_entry)(const qcu_geometry *g, const char *base,
                                               int64_t stride, const int x[4], int component) {
    const unsigned site =
        (unsigned)(x[0] + g->extent[0] * (x[1] + g->extent[1] * (x[2] + g->extent[2] * x[3])));
    return (QCU_R(complex) *)__builtin_assume_aligned(
        (QCU_R(complex) *)(base + stride * component) + site, (1 + QCU_SIMT) * sizeof(QCU_REAL));
}

/* su2hmc's spins are (psi_1, -psi_0, psi_3, -psi_2). */
QCU_DEVICE QCU_C(spinor)
    QCU_K(array_spinor)(const qcu_array_arguments *a, const int x[4], int copy, bool native) {
    if (!native)
        return QCU_K(view_spinor)(&a->in, x);
    QCU_C(spinor) psi;
    QCU_FOR_UNROLLED (i, 4 * QCU_NC) {
        const QCU_R(complex) z = *QCU_K(native_entry)(
            &a->geometry, a->in.base + 4 * a->in.row_stride * copy, a->in.colour_stride, x, i ^ 2);
        psi.e[i] = i & 2 ? z : QCU_R(cneg)(z);
    }
    return psi;
}

QCU_DEVICE void QCU_K(array_put_spinor)(const qcu_array_arguments *a, const int x[4], int copy,
                                        bool native, const QCU_C(spinor) *psi) {
    if (!native)
        QCU_K(view_put_spinor)(&a->out, x, *psi);
    else
        QCU_FOR_UNROLLED (i, 4 * QCU_NC)
            *QCU_K(native_entry)(&a->geometry, a->out.base + 4 * a->out.row_stride * copy,
                                 a->out.colour_stride, x, i ^ 2) =
                i & 2 ? psi->e[i] : QCU_R(cneg)(psi->e[i]);
}

/* The first row of an SU(2) matrix in a pair of su2hmc's arrays. */
QCU_DEVICE QCU_R(complex) *QCU_K(pair_entry)(const qcu_geometry *g, const qcu_array_pair *pair,
                                             const int x[4], int matrix, int column) {
    return QCU_K(native_entry)(g, pair->base[column], pair->stride, x, matrix);
}

/* The stored rows of a hop's link, which the array holds at x. */
QCU_DEVICE QCU_C(matrix)
    QCU_K(array_link_rows)(const qcu_array_arguments *a, const int x[4], int hop, bool native) {
    if (!native)
        return QCU_K(view_link_rows)(&a->links, x, hop / 2, qcu_link_is_behind(a, hop));
    QCU_C(matrix) u = QCU_C(diagonal_matrix)(0);
    QCU_FOR_UNROLLED (column, 2)
        u.e[column] = *QCU_K(pair_entry)(&a->geometry, &a->link_pair, x, hop / 2, column);
    return u;
}

/* su2hmc has F / i, in the planes xy, xz, xt, yz, yt, zt. */
QCU_DEVICE QCU_C(block)
    QCU_K(array_block)(const qcu_array_arguments *a, const int x[4], int chirality, bool native) {
    if (!native)
        return QCU_K(view_block)(&a->clover, x, chirality);
    const int planes[6] = {3, 1, 0, 2, 4, 5};
    QCU_C(hermitian) f[6] = QCU_ZEROED;
    QCU_FOR_UNROLLED (k, 6) {
        const QCU_REAL sign = k == 1 ? -1 : 1;
        const QCU_R(complex) off =
            *QCU_K(pair_entry)(&a->geometry, &a->field_pair, x, planes[k], 1);
        f[k].e[0] = sign * QCU_K(pair_entry)(&a->geometry, &a->field_pair, x, planes[k], 0)->re;
        f[k].e[1] = -sign * off.im;
        f[k].e[2] = sign * off.re;
        f[k].e[3] = -f[k].e[0];
    }
    return QCU_C(clover_block)(f, (QCU_REAL)a->couplings.csw[0], (QCU_REAL)a->couplings.csw[1],
                               chirality);
}
