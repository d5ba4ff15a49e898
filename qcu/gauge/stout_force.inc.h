/* The batch index is the direction. Here q, f and l are i Q, i F' and i L. */
QCU_KERNEL(QCU_K(stout_insertions), qcu_stout_force_arguments) {
    const qcu_stout_force_arguments *a = QCU_ARGUMENTS(qcu_stout_force_arguments);
    const int mu = QCU_BATCH_INDEX;
    QCU_FOR_ITEMS (n) {
        const qcu_item item = qcu_walk_both(&a->walk, n * QCU_LANES);
        const QCU_C(matrix) staples = QCU_K(staples)(&a->walk, &item, mu, 4),
                            u = QCU_K(own_matrix)(&a->walk.links, mu, &item);
        QCU_C(matrix) loops = QCU_K(multiply)(&u, &staples);
        const QCU_C(algebra) slope = QCU_C(algebra_part)(&loops);
        QCU_C(algebra) force = QCU_K(load_algebra)(&a->force, mu, item.parity, item.site);
        const QCU_C(matrix) q = QCU_C(generator)(&slope, QCU_R(splat)(2 * a->rho)),
                            f = QCU_C(generator)(&force, QCU_R(splat)(1));
        QCU_C(matrix) l = f;
        QCU_NO_UNROLL
        for (int k = a->terms; k > 1; --k) {
            const QCU_C(matrix) product = QCU_K(multiply)(&q, &l),
                                reversed = QCU_C(oriented)(&product, true);
            l = f;
            QCU_C(add_scaled)(&l, QCU_R(splat)(-1.0 / k), &product);
            QCU_C(add_scaled)(&l, QCU_R(splat)(1.0 / k), &reversed);
        }
        const QCU_C(matrix) marked = QCU_K(multiply)(&l, &u);
        QCU_K(store_matrix)(qcu_links_part(&a->marked, mu, item.parity), item.site, &marked);

        QCU_C(matrix) factor = QCU_C(diagonal_matrix)(0);
        QCU_C(add_scaled)(&factor, QCU_R(splat)(4), &q);
        QCU_C(add_scaled)(&factor, QCU_R(splat)(2 * a->rho), &loops);
        loops = QCU_K(multiply)(&factor, &l);
        const QCU_C(algebra) own = QCU_C(algebra_part)(&loops);
        QCU_FOR_UNROLLED (k, QCU_NC * QCU_NC / 2)
            force.e[k] = QCU_R(cadd)(force.e[k], own.e[k]);
        QCU_K(store_algebra)(&a->force, mu, item.parity, item.site, &force);
    }
}
