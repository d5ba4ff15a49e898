QCU_DEVICE QCU_C(algebra)
    QCU_K(load_algebra)(const qcu_links *field, int mu, int parity, int site) {
    const int reals = QCU_NC * QCU_NC / 2 * 2;
    QCU_C(algebra) p;
    QCU_K(prefetch_next)(qcu_links_part(field, mu, parity), reals, reals, site);
    QCU_K(load_site)(p.e, qcu_links_part(field, mu, parity), QCU_NC * QCU_NC / 2, site);
    return p;
}

QCU_DEVICE void QCU_K(store_algebra)(const qcu_links *field, int mu, int parity, int site,
                                     const QCU_C(algebra) *p) {
    QCU_K(store_site)(qcu_links_part(field, mu, parity), QCU_NC * QCU_NC / 2, site, p->e,
                      QCU_REUSED);
}

/* Adds the force of coefficient Re tr U_mu(x) w at fixed w. */
QCU_OUT_OF_LINE_ON_CPU void QCU_K(add_force)(const qcu_links *force, const qcu_walk *walk, int mu,
                                             const qcu_item *item, double coefficient,
                                             const QCU_C(matrix) *w) {
    const QCU_C(matrix) u = QCU_K(own_matrix)(&walk->links, mu, item),
                        loops = QCU_K(multiply)(&u, w);
    const QCU_C(algebra) part = QCU_C(algebra_part)(&loops);
    QCU_C(algebra) sum = QCU_K(load_algebra)(force, mu, item->parity, item->site);
    QCU_FOR_UNROLLED (k, QCU_NC * QCU_NC / 2)
        sum.e[k] = QCU_R(cscale_add)(QCU_R(splat)(coefficient), part.e[k], sum.e[k]);
    QCU_K(store_algebra)(force, mu, item->parity, item->site, &sum);
}
