/* A link of any form, or its adjoint. */
QCU_DEVICE QCU_C(matrix)
    QCU_K(oriented_link)(const qcu_links *links, int mu, int parity, int site, bool adjoint) {
    const void *field = qcu_links_part(links, mu, parity);
    QCU_C(matrix) u = QCU_C(diagonal_matrix)(0);
#define QCU_LOAD_FORM(count, ...)                                                                  \
    if (links->reals == (count))                                                                   \
        u = QCU_K(load_link)(QCU_K(link_place)(field, count, site), count, QCU_REUSED);
    QCU_LINK_FORM_LIST(QCU_LOAD_FORM, ~)
#undef QCU_LOAD_FORM
    return QCU_C(oriented)(&u, adjoint);
}

/* The same for a field of full matrices. */
QCU_DEVICE QCU_C(matrix)
    QCU_K(oriented_matrix)(const qcu_links *field, int part, int parity, int site, bool adjoint) {
    const QCU_C(matrix) m = QCU_K(load_matrix)(qcu_links_part(field, part, parity), site);
    return QCU_C(oriented)(&m, adjoint);
}

/* A factor of a staple, from part `part` of a field that lies on links. */
QCU_DEVICE QCU_C(matrix)
    QCU_K(staple_factor)(const qcu_links *field, int part, const qcu_corners *c, int factor,
                         qcu_matrix_forms forms) {
    const int corner = factor == QCU_STAPLE_OUT                ? 1 + c->below
                       : factor == QCU_STAPLE_OVER || c->below ? 3
                                                               : 0;
    const int site = corner == 0   ? c->site[0]
                     : corner == 1 ? c->site[1]
                     : corner == 2 ? c->site[2]
                                   : c->site[3];
    const bool adjoint = factor == QCU_STAPLE_OVER || (factor == QCU_STAPLE_OUT) == c->below;
    return forms == QCU_ANY_LINK_FORM
               ? QCU_K(oriented_link)(field, part, c->parity ^ corner % 2, site, adjoint)
               : QCU_K(oriented_matrix)(field, part, c->parity ^ corner % 2, site, adjoint);
}

QCU_DEVICE QCU_C(matrix) QCU_K(staple)(const qcu_links *links, const qcu_corners *c) {
    const QCU_C(matrix) out = QCU_K(staple_factor)(links, c->nu, c, QCU_STAPLE_OUT,
                                                   QCU_FULL_MATRICES),
                        over = QCU_K(staple_factor)(links, c->mu, c, QCU_STAPLE_OVER,
                                                    QCU_FULL_MATRICES);
    const QCU_C(matrix) corner = QCU_C(mul)(&out, &over),
                        back = QCU_K(staple_factor)(links, c->nu, c, QCU_STAPLE_BACK,
                                                    QCU_FULL_MATRICES);
    return QCU_C(mul)(&corner, &back);
}

/* The sum of the staples of U_mu(x) within the first `axes` axes. */
QCU_OUT_OF_LINE_ON_CPU QCU_C(matrix) QCU_K(staples)(const qcu_geometry *g, const qcu_links *links,
                                                    const int x[4], int mu, int axes) {
    QCU_C(matrix) sum = QCU_C(diagonal_matrix)(0);
    QCU_NO_UNROLL
    for (int turn = 1; turn < axes; ++turn)
        QCU_FOR_UNROLLED (below, 2) {
            const qcu_corners c = qcu_corners_of(g, x, mu, (mu + turn) % axes, below);
            const QCU_C(matrix) staple = QCU_K(staple)(links, &c);
            QCU_C(add_scaled)(&sum, 1, &staple);
        }
    return sum;
}
