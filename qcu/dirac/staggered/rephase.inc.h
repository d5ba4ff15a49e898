/* The batch counts the directions. */
QCU_KERNEL(QCU_K(rephase), qcu_rephase_arguments) {
    const qcu_rephase_arguments *a = QCU_ARGUMENTS(qcu_rephase_arguments);
    const int mu = QCU_BATCH_INDEX;
    QCU_FOR_ITEMS (n) {
        const qcu_item item = qcu_walk_both(&a->walk, n);
        void *part = qcu_links_part(&a->walk.links, mu, item.parity);
        QCU_C(matrix) u = QCU_K(load_matrix)(part, item.site);
        QCU_C(scale)(&u, qcu_conj_f64(qcu_hop_phase(&a->phases, &a->walk.geometry, item.x, mu, 1)));
        QCU_K(store_matrix)(part, item.site, &u);
    }
}
