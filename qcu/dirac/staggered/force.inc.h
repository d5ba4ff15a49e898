/* The derivative of Re y^+ K x by the matrix that joins the item with the site `steps` ahead. It is
 * u(here) u(ahead)^+ over the hop's phase, with u either vector, and a sign on the even sites. */
QCU_OUT_OF_LINE_ON_CPU QCU_C(matrix)
    QCU_K(outer_product)(const qcu_outer_arguments *a, const qcu_item *item, int mu, int steps) {
    const qcu_geometry *g = &a->walk.geometry;
    const int lane = item->site % QCU_ITEM_SITES;
    const qcu_item block = qcu_item_at(g, item->parity, item->site - lane);
    int room[QCU_ITEM_SITES];
    const qcu_neighbour ahead = qcu_neighbour_at(g, &block, qcu_along(mu, steps), room);
    QCU_C(matrix) outer = QCU_C(diagonal_matrix)(0);
    for (int column = 0; column < a->vectors[0].columns; ++column) {
        QCU_C(vector) left, right;
        QCU_K(load_site)(left.e, qcu_part_at(&a->vectors[item->parity].local, column, 0, 0), QCU_NC,
                         item->site);
        QCU_K(load_neighbour)(right.e,
                              qcu_padded_part_of(g, &a->vectors[1 - item->parity], column, 0, 0),
                              QCU_NC, ahead, lane);
        QCU_FOR_UNROLLED (k, QCU_NC * QCU_NC)
            outer.e[k] =
                QCU_R(cproduct_add)(right.e[k % QCU_NC], true, left.e[k / QCU_NC], outer.e[k]);
    }
    QCU_R(complex) factor;
    for (int i = 0; i < QCU_LANES; ++i) {
        const qcu_item one = qcu_item_at(g, item->parity, item->site + i);
        const qcu_complex_f64 phase = qcu_hop_phase(&a->phases, g, one.x, mu, steps);
        QCU_LANE(factor.re, i) = item->parity ? phase.re : -phase.re;
        QCU_LANE(factor.im, i) = item->parity ? -phase.im : phase.im;
    }
    QCU_C(scale)(&outer, factor);
    return outer;
}

QCU_KERNEL(QCU_K(add_outer_products), qcu_outer_arguments) {
    const qcu_outer_arguments *a = QCU_ARGUMENTS(qcu_outer_arguments);
    const int mu = QCU_BATCH_INDEX;
    QCU_FOR_ITEMS (n) {
        const qcu_item item = qcu_walk_both(&a->walk, n * QCU_LANES);
        const QCU_C(matrix) near = QCU_K(outer_product)(a, &item, mu, 1);
        if (!a->by[0].data) {
            const QCU_C(matrix) adjoint = QCU_C(oriented)(&near, true);
            QCU_K(add_force)(&a->force, &a->walk, mu, &item, a->weights[QCU_BY_FAT], &adjoint);
            continue;
        }
        QCU_FOR_COMPACT (i, QCU_DERIVATIVES) {
            if (a->weights[i] == 0)
                continue;
            const QCU_C(matrix) outer =
                i == QCU_BY_LONG ? QCU_K(outer_product)(a, &item, mu, 3) : near;
            QCU_C(matrix) sum = QCU_K(own_matrix)(&a->by[i], mu, &item);
            QCU_C(add_scaled)(&sum, QCU_R(splat)(a->weights[i]), &outer);
            QCU_K(store_matrix)(qcu_links_part(&a->by[i], mu, item.parity), item.site, &sum);
        }
    }
}

/* Adds the force of a derivative by the walk's links. */
QCU_KERNEL(QCU_K(add_derivative), qcu_outer_arguments) {
    const qcu_outer_arguments *a = QCU_ARGUMENTS(qcu_outer_arguments);
    const int mu = QCU_BATCH_INDEX;
    QCU_FOR_ITEMS (n) {
        const qcu_item item = qcu_walk_both(&a->walk, n * QCU_LANES);
        const QCU_C(matrix) derivative = QCU_K(own_matrix)(&a->by[0], mu, &item),
                            adjoint = QCU_C(oriented)(&derivative, true);
        QCU_K(add_force)(&a->force, &a->walk, mu, &item, 1, &adjoint);
    }
}
