/* The batch index is the link's direction. */
QCU_STAPLE_KERNEL(QCU_K(plaquette_force), qcu_action_arguments) {
    const qcu_action_arguments *a = QCU_ARGUMENTS(qcu_action_arguments);
    const int mu = QCU_BATCH_INDEX;
    QCU_FOR_ITEMS (n) {
        const qcu_item item = qcu_walk_both(&a->walk, n * QCU_LANES);
        const QCU_C(matrix) staples = QCU_K(staples)(&a->walk, &item, mu, 4);
        QCU_K(add_force)(&a->force, &a->walk, mu, &item, a->weight, &staples);
    }
}

QCU_KERNEL(QCU_K(end_force), qcu_action_arguments) {
    const qcu_action_arguments *a = QCU_ARGUMENTS(qcu_action_arguments);
    const int mu = QCU_BATCH_INDEX;
    QCU_FOR_ITEMS (n) {
        const qcu_item item = qcu_walk_both(&a->walk, n * QCU_LANES);
        QCU_C(matrix) staples = QCU_C(diagonal_matrix)(0);
        if (QCU_K(add_end_staples)(&a->walk, &a->ends, &item, mu, &staples))
            QCU_K(add_force)(&a->force, &a->walk, mu, &item, 1, &staples);
    }
}

/* A link's detour is the sum of the two ways around a plaquette of a plane instead of along it. The
 * batch index is its part. */
QCU_STAPLE_KERNEL(QCU_K(detours), qcu_action_arguments) {
    const qcu_action_arguments *a = QCU_ARGUMENTS(qcu_action_arguments);
    const int part = QCU_BATCH_INDEX, mu = part % 4;
    QCU_FOR_ITEMS (n)
        QCU_FOR_KNOWN_ROWS (&a->walk) {
            const qcu_item item = qcu_walk_both(&a->walk, n * QCU_LANES);
            qcu_patch p;
            qcu_find_patch(&p, &a->walk, &item, mu, mu ^ (1 + part / 4));
            const QCU_C(matrix) staples = QCU_K(staple_pair)(&a->walk, &p, 0, 1),
                                detour = QCU_C(oriented)(&staples, true);
            QCU_K(store_matrix)(qcu_links_part(&a->detours, part, item.parity), item.site, &detour);
        }
}

/* sum += the staple with a detour in place of each of its links in turn. */
QCU_DEVICE void QCU_K(add_rectangles)(const qcu_walk *walk, const qcu_links *detours,
                                      const qcu_patch *p, int side, QCU_C(matrix) *sum) {
    const qcu_links *links = &walk->links;
    const QCU_C(matrix) long_out =
                            QCU_K(staple_factor)(detours, QCU_NC, p, 0, side, QCU_STAPLE_OUT),
                        over = QCU_K(staple_factor)(links, walk->rows, p, 0, side, QCU_STAPLE_OVER);
    QCU_C(matrix) bent = QCU_K(multiply)(&long_out, &over);
    const QCU_C(matrix) out = QCU_K(staple_factor)(links, walk->rows, p, 0, side, QCU_STAPLE_OUT),
                        corner = QCU_K(multiply)(&out, &over),
                        long_over =
                            QCU_K(staple_factor)(detours, QCU_NC, p, 0, side, QCU_STAPLE_OVER);
    QCU_K(multiply_add)(&bent, &out, &long_over);
    const QCU_C(matrix) back = QCU_K(staple_factor)(links, walk->rows, p, 0, side, QCU_STAPLE_BACK),
                        long_back =
                            QCU_K(staple_factor)(detours, QCU_NC, p, 0, side, QCU_STAPLE_BACK);
    QCU_K(multiply_add)(sum, &bent, &back);
    QCU_K(multiply_add)(sum, &corner, &long_back);
}

/* A rectangle is a plaquette with a detour in place of one link, so one layer of ghosts is enough.
 * The detour's other way turns back along the plaquette. With unitary links that loop is 1, and has
 * no force. The link's own detours give the plaquettes. The batch index is its direction. */
QCU_KERNEL(QCU_K(rectangle_force), qcu_action_arguments) {
    const qcu_action_arguments *a = QCU_ARGUMENTS(qcu_action_arguments);
    const int mu = QCU_BATCH_INDEX;
    QCU_FOR_ITEMS (n) {
        const qcu_item item = qcu_walk_both(&a->walk, n * QCU_LANES);
        QCU_C(matrix) sum = QCU_C(diagonal_matrix)(0);
        QCU_FOR_KNOWN_ROWS (&a->walk) {
            QCU_NO_UNROLL
            for (int round = 0; round < 3; ++round) {
                qcu_links detours = a->detours;
                detours.data = qcu_links_part(&a->detours, a->parts_per_round * round, 0);
                qcu_patch p;
                qcu_find_patch(&p, &a->walk, &item, mu, mu ^ (1 + round));
                const QCU_C(matrix) own = QCU_K(patch_matrix)(&detours, QCU_NC, mu, &p, 0, 0, true);
                QCU_C(add_scaled)(&sum, QCU_R(splat)(a->plaquette_ratio), &own);
                QCU_FOR_COMPACT (side, 2)
                    QCU_K(add_rectangles)(&a->walk, &detours, &p, side, &sum);
            }
        }
        QCU_K(add_force)(&a->force, &a->walk, mu, &item, a->weight, &sum);
    }
}
