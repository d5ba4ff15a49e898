/* A whole stage of the Wilson flow on a periodic lattice. The batch index is the direction. */
QCU_STAPLE_KERNEL(QCU_K(flow_stage), qcu_flow_arguments) {
    const qcu_flow_arguments *a = QCU_ARGUMENTS(qcu_flow_arguments);
    const int mu = QCU_BATCH_INDEX;
    QCU_FOR_ITEMS (n) {
        const qcu_item item = qcu_walk_both(&a->walk, n * QCU_LANES);
        const QCU_C(matrix) staples = QCU_K(staples)(&a->walk, &item, mu, 4),
                            u = QCU_K(own_matrix)(&a->walk.links, mu, &item),
                            loops = QCU_K(multiply)(&u, &staples);
        QCU_C(algebra) x = QCU_C(algebra_part)(&loops), former = QCU_ZEROED;
        if (a->keep != 0)
            former = QCU_K(load_algebra)(&a->x, mu, item.parity, item.site);
        QCU_FOR_UNROLLED (k, QCU_NC * QCU_NC / 2)
            x.e[k] = QCU_R(cscale_add)(QCU_R(splat)(a->weight), x.e[k],
                                       QCU_R(cscale)(QCU_R(splat)(a->keep), former.e[k]));
        if (a->stores_x)
            QCU_K(store_algebra)(&a->x, mu, item.parity, item.site, &x);
        const QCU_C(matrix) rotation = QCU_C(rotation)(&x, 1);
        QCU_C(matrix) flowed = QCU_K(multiply)(&rotation, &u);
        if (a->completes)
            QCU_C(complete_last_row)(&flowed);
        QCU_K(store_matrix)(qcu_links_part(&a->out, mu, item.parity), item.site, &flowed);
    }
}
