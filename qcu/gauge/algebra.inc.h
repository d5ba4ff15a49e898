QCU_DEVICE QCU_C(algebra)
    QCU_K(load_algebra)(const qcu_links *field, int mu, int parity, int site) {
    QCU_C(algebra) p;
    QCU_K(load_site)(p.e, qcu_links_part(field, mu, parity), QCU_NC * QCU_NC / 2, site);
    return p;
}

QCU_DEVICE void QCU_K(store_algebra)(const qcu_links *field, int mu, int parity, int site,
                                     const QCU_C(algebra) *p) {
    QCU_K(store_site)(qcu_links_part(field, mu, parity), QCU_NC * QCU_NC / 2, site, p->e);
}

/* Adds the force of coefficient Re tr m, where m is linear in the link, which is its first factor.
 */
QCU_DEVICE void QCU_K(add_force)(const qcu_links *force, int mu, int parity, int site,
                                 double coefficient, const QCU_C(matrix) *m) {
    const QCU_C(algebra) part = QCU_C(algebra_part)(m);
    QCU_C(algebra) sum = QCU_K(load_algebra)(force, mu, parity, site);
    QCU_FOR_UNROLLED (k, QCU_NC * QCU_NC / 2)
        sum.e[k] = QCU_R(cscale_add)((QCU_REAL)coefficient, part.e[k], sum.e[k]);
    QCU_K(store_algebra)(force, mu, parity, site, &sum);
}
