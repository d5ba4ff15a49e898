/* Items are all sites, and the batch index is the direction. */
QCU_KERNEL(QCU_K(move_algebra), qcu_algebra_move) {
    const qcu_algebra_move *a = QCU_ARGUMENTS(qcu_algebra_move);
    const qcu_view *view = &a->view;
    const int mu = QCU_BATCH_INDEX;
    QCU_FOR_ITEMS (item) {
        const int parity = qcu_item_parity(item), site = qcu_item_site(item);
        int x[4];
        qcu_coordinates(&a->geometry, parity | (int)view->paired, site, x);
        char *at = qcu_view_site(view, x) + view->direction_offset[mu] +
                   (view->paired && !parity ? view->pair_stride : 0);
        QCU_C(algebra) p = QCU_K(load_algebra)(&a->field, mu, parity, site);
        double c[2 * (QCU_NC * QCU_NC / 2)];
        QCU_FOR_UNROLLED (i, 2 * (QCU_NC * QCU_NC / 2))
            c[i] = !a->exporting && !a->adding ? 0 : i % 2 ? p.e[i / 2].im : p.e[i / 2].re;
        for (int k = 0; k < a->components; ++k, at += view->colour_stride) {
            double value = a->exporting && !a->adding ? 0 : qcu_view_real(view, at);
            QCU_FOR_UNROLLED (i, QCU_NC * QCU_NC - 1)
                if (a->exporting)
                    value = qcu_fma_f64(a->map[k][i], c[i], value);
                else
                    c[i] = qcu_fma_f64(a->map[k][i], value, c[i]);
            if (a->exporting)
                qcu_view_set_real(view, at, value);
        }
        QCU_FOR_UNROLLED (i, QCU_NC * QCU_NC / 2)
            p.e[i] = QCU_R(csplat)(c[(ptrdiff_t)2 * i], c[2 * i + 1]);
        if (!a->exporting)
            QCU_K(store_algebra)(&a->field, mu, parity, site, &p);
    }
}

QCU_KERNEL(QCU_K(carry_algebra), qcu_carry_arguments) {
    const qcu_carry_arguments *a = QCU_ARGUMENTS(qcu_carry_arguments);
    const int count = QCU_NC * QCU_NC / 2;
    QCU_FOR_ITEMS (site) {
        int x[4];
        qcu_coordinates(&a->geometry, a->steps < 0, (int)site, x);
        qcu_step(x, a->mu, a->steps, x);
        QCU_SCALAR *carried = QCU_K(at)(a->carrier, 2 * QCU_NC * QCU_NC, qcu_site(&a->geometry, x)),
                   *own = QCU_K(at)(qcu_links_part(&a->field, a->mu, 0), 2 * count, (int)site);
        QCU_C(algebra) p;
        QCU_K(load)(p.e, a->steps ? carried : own, 0, count, QCU_REUSED);
        QCU_K(store)(a->steps ? own : carried, 0, count, p.e);
    }
}
