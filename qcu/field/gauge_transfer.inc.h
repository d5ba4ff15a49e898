/* With `behind`, export reads the link at x - mu, while import leaves it at x for shift_links. */
QCU_KERNEL(QCU_K(transfer_link), qcu_transfer_arguments) {
    const qcu_transfer_arguments *a = QCU_ARGUMENTS(qcu_transfer_arguments);
    const qcu_geometry *g = &a->geometry;
    QCU_FOR_ITEMS (site) {
        int x[4], start[4];
        qcu_coordinates(g, a->parity, (int)site, x);
        qcu_step(x, a->mu, a->behind ? -1 : 0, start);
        const int at = qcu_component(x, a->mu);
        if (a->exporting) {
            QCU_K(view_put_link)(&a->view, g, x, a->mu, at, a->behind,
                                 QCU_K(load_matrix)(a->field, qcu_site(g, start)));
        } else {
            const QCU_C(matrix) u = QCU_K(view_link)(&a->view, g, x, a->mu, at, a->behind);
            QCU_K(store_matrix)(a->field, (int)site, &u);
        }
    }
}

/* even(x) = odd(x + mu) */
QCU_KERNEL(QCU_K(shift_links), qcu_shift_arguments) {
    const qcu_shift_arguments *a = QCU_ARGUMENTS(qcu_shift_arguments);
    QCU_FOR_ITEMS (site) {
        int x[4];
        qcu_coordinates(&a->geometry, 0, (int)site, x);
        qcu_step(x, a->mu, 1, x);
        const QCU_C(matrix) u = QCU_K(load_matrix)(a->odd, qcu_site(&a->geometry, x));
        QCU_K(store_matrix)(a->even, (int)site, &u);
    }
}

QCU_KERNEL(QCU_K(link_norm), qcu_gauge_arguments) {
    const qcu_gauge_arguments *a = QCU_ARGUMENTS(qcu_gauge_arguments);
    double sum = 0;
    QCU_FOR_SUMMED_ITEMS (site)
        for (int part = 0; part < 8; ++part) {
            const QCU_C(matrix) u =
                QCU_K(load_matrix)(qcu_links_part(&a->links, part / 2, part % 2), (int)site);
            sum += QCU_C(inner)(&u, &u);
        }
    QCU_SUBMIT_SUMS(&sum, 1);
}
