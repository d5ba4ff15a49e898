QCU_DEVICE QCU_C(matrix) QCU_K(fixing_sum)(const qcu_fixing_arguments *a, const qcu_item *item) {
    const qcu_walk *walk = &a->walk;
    const int lane = item->site % QCU_ITEM_SITES;
    const qcu_neighbour own = {item->site - lane, NULL};
    QCU_C(matrix) sum = QCU_C(diagonal_matrix)(0);
    QCU_NO_UNROLL
    for (int mu = 0; mu < a->axes; ++mu)
        QCU_FOR_UNROLLED (behind, 2) {
            const qcu_neighbour next = qcu_next_neighbour(&walk->geometry, &walk->tables[a->parity],
                                                          a->parity, own.first, 2 * mu + behind);
            const QCU_C(matrix) u = QCU_K(matrix_at)(
                                    qcu_links_part(&walk->links, mu, a->parity ^ behind),
                                    walk->rows, behind ? next : own, lane, behind),
                                g = QCU_K(matrix_at)(qcu_links_part(&a->g, 0, 1 - a->parity),
                                                     QCU_NC - 1, next, lane, true);
            QCU_K(multiply_add)(&sum, &u, &g);
        }
    return sum;
}

/* The step goes omega times as far as to the best g. Over-relaxing SU(2) subgroups one by one would
 * leave a diagonal generator all but unrelaxed. */
QCU_DEVICE void QCU_K(over_relax)(QCU_C(matrix) *g, const QCU_C(matrix) *k, QCU_REAL omega) {
    const QCU_C(matrix) wanted = QCU_C(oriented)(k, true);
    QCU_C(matrix) step = QCU_C(nearest_in_group)(&wanted, g);
    QCU_C(add_scaled)(&step, QCU_R(splat)(-1), g);
    QCU_C(add_scaled)(g, omega, &step);
    QCU_C(reunitarise)(g);
}

/* Items are the sites of one parity. Sums Re tr g K and tr D^+ D. */
QCU_STAPLE_KERNEL(QCU_K(relax_gauge), qcu_fixing_arguments) {
    const qcu_fixing_arguments *a = QCU_ARGUMENTS(qcu_fixing_arguments);
    double sums[2] = {0, 0};
    QCU_FOR_SUMMED_ITEMS (n) {
        const qcu_item item = qcu_walk_parity(&a->walk, a->parity, (int)n * QCU_LANES);
        const QCU_C(matrix) k = QCU_K(fixing_sum)(a, &item);
        QCU_C(matrix) g = QCU_K(own_matrix)(&a->g, 0, &item);
        const QCU_C(matrix) w = QCU_K(multiply)(&g, &k);
        const QCU_C(algebra) d = QCU_C(algebra_part)(&w);
        QCU_REAL trace = QCU_C(trace)(&w).re, square = QCU_R(splat)(0), moving = QCU_R(splat)(1);
        QCU_FOR_UNROLLED (i, QCU_NC * QCU_NC / 2)
            square = QCU_R(cnorm_add)(d.e[i], square);
        if (a->holds_first_slice) {
            const qcu_end_values first = {{{0, -1}}, {1, 0}};
            moving -= qcu_values_at(&first, qcu_times_of(&a->walk.geometry, item.site));
        }
        square *= 2 * moving;
        for (int lane = 0; lane < QCU_LANES; ++lane) {
            sums[0] += QCU_LANE(trace, lane);
            sums[1] += QCU_LANE(square, lane);
        }
        if (a->omega != 0) {
            QCU_K(over_relax)(&g, &k, a->omega * moving);
            QCU_K(store_matrix)(qcu_links_part(&a->g, 0, a->parity), item.site, &g);
        }
    }
    QCU_SUBMIT_SUMS(sums, 2);
}
