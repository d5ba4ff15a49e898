QCU_KERNEL(QCU_K(transport_matrices), qcu_transport_arguments) {
    const qcu_transport_arguments *a = QCU_ARGUMENTS(qcu_transport_arguments);
    const int part = QCU_BATCH_INDEX, axis = a->axis == QCU_BY_BATCH ? part : a->axis;
    double sum = 0;
    QCU_FOR_ITEMS (n) {
        const qcu_item item = qcu_walk_both(&a->walk, n * QCU_LANES);
        const int lane = item.site % QCU_ITEM_SITES;
        const qcu_neighbour own = {item.site - lane, NULL},
                            next =
                                qcu_next_neighbour(&a->walk.geometry, &a->walk.tables[item.parity],
                                                   item.parity, own.first, 2 * axis);
        QCU_C(matrix) product = QCU_ZEROED;
        QCU_NO_UNROLL
        for (int i = 0; i < 3; ++i) {
            if (!a->factors[i].field.data)
                break;
            const qcu_matrix_factor *f = &a->factors[i];
            const int from = f->part == QCU_BY_BATCH ? part : f->part;
            const bool ahead = f->site == QCU_AHEAD;
            const QCU_C(matrix) m =
                QCU_K(matrix_at)(qcu_links_part(&f->field, from, item.parity ^ ahead), QCU_NC,
                                 ahead ? next : own, lane, f->adjoint);
            product = i ? QCU_K(multiply)(&product, &m) : m;
        }
        QCU_K(store_matrix)(qcu_links_part(&a->out, part, item.parity), item.site, &product);
        if (a->against.data) {
            const QCU_C(matrix) other = QCU_K(own_matrix)(&a->against, part, &item);
            QCU_REAL trace = QCU_C(inner)(&other, &product);
            for (int i = 0; i < QCU_LANES; ++i)
                sum += QCU_LANE(trace, i);
        }
    }
    if (a->against.data)
        QCU_SUBMIT_SUMS(&sum, 1);
}
