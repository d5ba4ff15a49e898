QCU_KERNEL(QCU_K(draw_momenta), qcu_momenta_arguments) {
    const qcu_momenta_arguments *a = QCU_ARGUMENTS(qcu_momenta_arguments);
    QCU_FOR_ITEMS (n) {
        const int parity = qcu_item_parity(n * QCU_LANES), site = qcu_item_site(n * QCU_LANES);
        qcu_streams streams = qcu_streams_of(a->random, &a->geometry, parity, site);
        QCU_NO_UNROLL
        for (int mu = 0; mu < 4; ++mu) {
            QCU_C(algebra) p;
            QCU_NO_UNROLL
            for (int k = 0; k < QCU_NC * QCU_NC / 2; ++k)
                p.e[k] = QCU_R(cscale)(QCU_R(splat)(sqrt(2.0)), qcu_gaussian_pairs(&streams));
            if (QCU_NC == 2)
                p.e[1].im = QCU_R(splat)(0);
            QCU_K(store_algebra)(&a->momenta, mu, parity, site, &p);
        }
    }
}

/* The batch index is the direction. */
QCU_KERNEL(QCU_K(move_links), qcu_motion_arguments) {
    const qcu_motion_arguments *a = QCU_ARGUMENTS(qcu_motion_arguments);
    QCU_FOR_ITEMS (n) {
        const int parity = qcu_item_parity(n * QCU_LANES), site = qcu_item_site(n * QCU_LANES);
        void *field = qcu_links_part(&a->links, QCU_BATCH_INDEX, parity);
        QCU_K(prefetch_next)(field, 2 * QCU_NC * QCU_NC, 2 * QCU_NC * QCU_NC, site);
        QCU_C(matrix) u = QCU_K(load_matrix)(field, site);
        if (a->momenta.data) {
            const QCU_C(algebra) p =
                QCU_K(load_algebra)(&a->momenta, QCU_BATCH_INDEX, parity, site);
            const QCU_C(matrix) rotation = QCU_C(rotation)(&p, a->step);
            u = QCU_K(multiply)(&rotation, &u);
        }
        if (a->rounding == QCU_REUNITARISED)
            QCU_C(reunitarise)(&u);
        QCU_K(store_matrix)(field, site, &u);
    }
}
