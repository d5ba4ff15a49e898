/* The staples of a link of `set`, in the level's planes. */
QCU_DEVICE QCU_C(matrix)
    QCU_K(level_staples)(const qcu_smearing_arguments *a, const qcu_item *item, int mu, int set) {
    QCU_C(matrix) sum = QCU_C(diagonal_matrix)(0);
    QCU_NO_UNROLL
    for (int k = 0; k < 3; ++k) {
        const bool second = a->planes == QCU_OTHER_PLANES;
        if ((mu ^ (1 + k)) >= a->axes || (a->planes != QCU_ALL_PLANES && (k == set) == second))
            continue;
        const qcu_links *along = &a->below[second ? 3 - set - k : k],
                        *across = &a->below[second ? set : k];
        qcu_patch p;
        qcu_find_patch(&p, &a->walk, item, mu, mu ^ (1 + k));
        QCU_FOR_COMPACT (side, 2) {
            const QCU_C(matrix) staple =
                QCU_K(staple_of)(along, across, a->below_rows, &p, 0, side);
            QCU_C(add_scaled)(&sum, QCU_R(splat)(1), &staple);
        }
    }
    return sum;
}

/* The batch index is mu + 4 set. In space, HYP's last level is its second one, away from time. */
QCU_STAPLE_KERNEL(QCU_K(smearing_level), qcu_smearing_arguments) {
    const qcu_smearing_arguments *a = QCU_ARGUMENTS(qcu_smearing_arguments);
    const int mu = QCU_BATCH_INDEX % 4, set = a->sets > 1 ? QCU_BATCH_INDEX / 4 : (mu ^ 3) - 1;
    QCU_FOR_ITEMS (n) {
        const qcu_item item = qcu_walk_both(&a->walk, n * QCU_LANES);
        const bool smeared = mu < a->axes && (a->sets == 1 || (mu ^ (1 + set)) < a->axes);
        const QCU_C(matrix) staples =
            smeared ? QCU_K(level_staples)(a, &item, mu, set) : QCU_C(diagonal_matrix)(0);
        QCU_C(matrix) u = QCU_K(own_matrix)(&a->walk.links, mu, &item), w;
        QCU_FOR_UNROLLED (i, QCU_NC * QCU_NC)
            w.e[i] = QCU_R(cscale_add)(
                QCU_R(splat)(a->own), u.e[i],
                QCU_R(cscale)(QCU_R(splat)(a->weight),
                              QCU_C(entry)(&staples, true, i / QCU_NC, i % QCU_NC)));
        if (smeared)
            u = QCU_C(nearest_in_group)(&w, &u);
        QCU_K(store_matrix)(qcu_links_part(&a->out[QCU_BATCH_INDEX / 4], mu, item.parity),
                            item.site, &u);
    }
}
