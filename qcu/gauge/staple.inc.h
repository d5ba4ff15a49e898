/* The plaquette that leaves x along mu and then turns to +-nu, as U_mu(x) out over back. */
typedef struct QCU_K(staple) {
    QCU_C(matrix) out, over, back;
} QCU_K(staple);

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

/* Side 0, 1 or 2 of a staple, from part `part` of a field that lies on links. */
QCU_DEVICE QCU_C(matrix) QCU_K(staple_side)(const qcu_links *field, int part, const qcu_corners *c,
                                            int side, bool compressed) {
    const int corner = side == 0 ? 1 + c->below : side == 1 || c->below ? 3 : 0;
    const int site = corner == 0   ? c->site[0]
                     : corner == 1 ? c->site[1]
                     : corner == 2 ? c->site[2]
                                   : c->site[3];
    const bool adjoint = side == 1 || (side == 0) == c->below;
    return compressed ? QCU_K(oriented_link)(field, part, c->parity ^ corner % 2, site, adjoint)
                      : QCU_K(oriented_matrix)(field, part, c->parity ^ corner % 2, site, adjoint);
}

QCU_DEVICE QCU_K(staple)
    QCU_K(staple_of)(const qcu_links *links, const qcu_corners *c, bool compressed) {
    const QCU_K(staple) s = {QCU_K(staple_side)(links, c->nu, c, 0, compressed),
                             QCU_K(staple_side)(links, c->mu, c, 1, compressed),
                             QCU_K(staple_side)(links, c->nu, c, 2, compressed)};
    return s;
}
