/* U_mu(x) for x up to one step outside along each axis. */
QCU_DEVICE QCU_C(matrix)
    QCU_K(link_at)(const qcu_geometry *g, const qcu_links *links, const int x[4], int mu) {
    return QCU_K(load_matrix)(qcu_links_part(links, mu, qcu_parity_of(x)), qcu_site(g, x));
}

QCU_KERNEL(QCU_K(unit_links), qcu_gauge_arguments) {
    const qcu_gauge_arguments *a = QCU_ARGUMENTS(qcu_gauge_arguments);
    const QCU_C(matrix) one = QCU_C(diagonal_matrix)(1);
    QCU_FOR_ITEMS (site)
        for (int part = 0; part < 8; ++part)
            QCU_K(store_matrix)(qcu_links_part(&a->links, part / 2, part % 2), (int)site, &one);
}

/* Whether a link is minus one of SU(3), as a quark's antiperiodic sign leaves it. */
QCU_DEVICE bool QCU_K(is_signed)(const QCU_C(matrix) *u) {
    return QCU_NC == 3 &&
           qcu_cnorm_f64(qcu_cadd_f64(QCU_C(determinant)(u), qcu_cmake_f64(1, 0))) < 1e-8;
}
