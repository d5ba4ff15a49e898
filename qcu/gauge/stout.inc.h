/* The batch index is the direction. */
QCU_STAPLE_KERNEL(QCU_K(stout), qcu_stout_arguments) {
    const qcu_stout_arguments *a = QCU_ARGUMENTS(qcu_stout_arguments);
    const int mu = QCU_BATCH_INDEX;
    QCU_FOR_ITEMS (n) {
        const qcu_item item = qcu_walk_both(&a->walk, n * QCU_LANES);
        const QCU_C(matrix) staples =
                                QCU_K(staples)(&a->walk, &item, mu, mu < a->axes ? a->axes : 1),
                            u = QCU_K(own_matrix)(&a->walk.links, mu, &item),
                            loops = QCU_K(multiply)(&u, &staples);
        const QCU_C(algebra) slope = QCU_C(algebra_part)(&loops);
        const QCU_C(matrix) rotation = QCU_C(rotation)(&slope, 2 * a->rho),
                            smeared = QCU_K(multiply)(&rotation, &u);
        QCU_K(store_matrix)(qcu_links_part(&a->out, mu, item.parity), item.site, &smeared);
    }
}
