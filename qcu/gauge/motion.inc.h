/* Items are all sites. */

QCU_KERNEL(QCU_K(draw_momenta), qcu_motion_arguments) {
    const qcu_motion_arguments *a = QCU_ARGUMENTS(qcu_motion_arguments);
    QCU_FOR_ITEMS (item) {
        int x[4];
        qcu_coordinates(&a->geometry, qcu_item_parity(item), qcu_item_site(item), x);
        qcu_stream stream = qcu_stream_of(a->random, qcu_global_site(&a->geometry, x));
        QCU_NO_UNROLL
        for (int mu = 0; mu < 4; ++mu) {
            QCU_C(algebra) p;
            QCU_NO_UNROLL
            for (int k = 0; k < QCU_NC * QCU_NC / 2; ++k)
                p.e[k] = qcu_cscale_f64(sqrt(2.0), qcu_gaussian_pair(&stream));
            if (QCU_NC == 2)
                p.e[1].im = 0;
            QCU_K(store_algebra)(&a->momenta, mu, qcu_item_parity(item), qcu_item_site(item), &p);
        }
    }
}

/* The batch index is the direction. */
QCU_KERNEL(QCU_K(move_links), qcu_motion_arguments) {
    const qcu_motion_arguments *a = QCU_ARGUMENTS(qcu_motion_arguments);
    QCU_FOR_ITEMS (item) {
        const int parity = qcu_item_parity(item), site = qcu_item_site(item);
        void *field = qcu_links_part(&a->links, QCU_BATCH_INDEX, parity);
        QCU_C(matrix) u = QCU_K(load_matrix)(field, site);
        if (a->momenta.data) {
            const QCU_C(algebra) p =
                QCU_K(load_algebra)(&a->momenta, QCU_BATCH_INDEX, parity, site);
            const QCU_C(matrix) generator = QCU_C(generator)(&p, a->step),
                                rotation = QCU_C(exponential)(&generator);
            u = QCU_C(mul)(&rotation, &u);
        }
        if (a->projecting)
            QCU_C(reunitarise)(&u);
        QCU_K(store_matrix)(field, site, &u);
    }
}
