/* The batch index of these kernels is the link's direction. */

QCU_STAPLE_KERNEL(QCU_K(plaquette_force), qcu_action_arguments) {
    const qcu_action_arguments *a = QCU_ARGUMENTS(qcu_action_arguments);
    const int mu = QCU_BATCH_INDEX;
    QCU_FOR_ITEMS (n) {
        const qcu_item item = qcu_walk_both(&a->walk, n * QCU_LANES);
        const QCU_C(matrix) staples = QCU_K(staples)(&a->walk, &item, mu, 4);
        QCU_K(add_force)(&a->force, &a->walk, mu, &item, a->weights[QCU_PLAQUETTES], &staples);
    }
}

/* A link's detour is the sum of the two ways around a plaquette of the plane instead of along it.
 */
QCU_STAPLE_KERNEL(QCU_K(detours), qcu_action_arguments) {
    const qcu_action_arguments *a = QCU_ARGUMENTS(qcu_action_arguments);
    const int mu = QCU_BATCH_INDEX;
    QCU_FOR_ITEMS (n)
        QCU_FOR_KNOWN_ROWS (&a->walk) {
            const qcu_item item = qcu_walk_both(&a->walk, n * QCU_LANES);
            qcu_patch p;
            qcu_find_patch(&p, &a->walk, &item, mu, mu ^ a->round);
            const QCU_C(matrix) staples = QCU_K(staple_pair)(&a->walk, &p, 0, 1),
                                detour = QCU_C(oriented)(&staples, true);
            QCU_K(store_matrix)(qcu_links_part(&a->detours, mu, item.parity), item.site, &detour);
        }
}

/* A rectangle is a plaquette with a detour in place of one link, so one layer of ghosts is enough.
 * The detour's other way turns back along the plaquette. With unitary links that loop is 1, and has
 * no force. The link's own detour gives the plaquettes. */
QCU_KERNEL(QCU_K(rectangle_force), qcu_action_arguments) {
    const qcu_action_arguments *a = QCU_ARGUMENTS(qcu_action_arguments);
    const qcu_links *links = &a->walk.links, *detours = &a->detours;
    const int mu = QCU_BATCH_INDEX;
    QCU_FOR_ITEMS (n)
        QCU_FOR_KNOWN_ROWS (&a->walk) {
            const qcu_item item = qcu_walk_both(&a->walk, n * QCU_LANES);
            qcu_patch p;
            qcu_find_patch(&p, &a->walk, &item, mu, mu ^ a->round);
            QCU_C(matrix) rectangles = QCU_C(diagonal_matrix)(0), sum = rectangles;
            QCU_FOR_COMPACT (side, 2) {
                const QCU_C(matrix) long_out = QCU_K(staple_factor)(detours, QCU_NC, &p, 0, side,
                                                                    QCU_STAPLE_OUT),
                                    over = QCU_K(staple_factor)(links, a->walk.rows, &p, 0, side,
                                                                QCU_STAPLE_OVER);
                QCU_C(matrix) bent = QCU_K(multiply)(&long_out, &over);
                const QCU_C(matrix) out = QCU_K(staple_factor)(links, a->walk.rows, &p, 0, side,
                                                               QCU_STAPLE_OUT),
                                    corner = QCU_K(multiply)(&out, &over),
                                    long_over = QCU_K(staple_factor)(detours, QCU_NC, &p, 0, side,
                                                                     QCU_STAPLE_OVER);
                QCU_K(multiply_add)(&bent, &out, &long_over);
                const QCU_C(matrix) back =
                    QCU_K(staple_factor)(links, a->walk.rows, &p, 0, side, QCU_STAPLE_BACK);
                QCU_K(multiply_add)(&rectangles, &bent, &back);
                const QCU_C(matrix) long_back =
                    QCU_K(staple_factor)(detours, QCU_NC, &p, 0, side, QCU_STAPLE_BACK);
                QCU_K(multiply_add)(&rectangles, &corner, &long_back);
            }
            const QCU_C(matrix) plaquettes =
                QCU_K(patch_matrix)(detours, QCU_NC, mu, &p, 0, 0, true);
            QCU_C(add_scaled)(&sum, QCU_R(splat)(a->weights[QCU_PLAQUETTES]), &plaquettes);
            QCU_C(add_scaled)(&sum, QCU_R(splat)(a->weights[QCU_RECTANGLES]), &rectangles);
            QCU_K(add_force)(&a->force, &a->walk, mu, &item, 1, &sum);
        }
}
