/* U becomes exp(-rho A) U, with A the traceless anti-Hermitian part of its plaquettes. The batch
 * index is the direction. */
QCU_KERNEL(QCU_K(stout), qcu_stout_arguments) {
    const qcu_stout_arguments *a = QCU_ARGUMENTS(qcu_stout_arguments);
    const int mu = QCU_BATCH_INDEX;
    QCU_FOR_ITEMS (item) {
        int x[4];
        const int parity = qcu_item_parity(item),
                  site = qcu_ordered_site(&a->geometry, &a->order, parity, qcu_item_site(item), x);
        QCU_C(matrix) u = QCU_K(load_matrix)(qcu_links_part(&a->in, mu, parity), site);
        if (mu < a->axes) {
            const QCU_C(matrix) staples = QCU_K(staples)(&a->geometry, &a->in, x, mu, a->axes),
                                loops = QCU_C(mul)(&u, &staples);
            const QCU_C(algebra) slope = QCU_C(algebra_part)(&loops);
            const QCU_C(matrix) generator = QCU_C(generator)(&slope, 2 * a->rho),
                                rotation = QCU_C(exponential)(&generator);
            u = QCU_C(mul)(&rotation, &u);
        }
        QCU_K(store_matrix)(qcu_links_part(&a->out, mu, parity), site, &u);
    }
}
