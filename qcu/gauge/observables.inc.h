/* Sums Re tr U and |U U^+ - 1|^2 + |det U - 1|^2. */
QCU_KERNEL(QCU_K(link_means), qcu_gauge_arguments) {
    const qcu_gauge_arguments *a = QCU_ARGUMENTS(qcu_gauge_arguments);
    const QCU_C(matrix) one = QCU_C(diagonal_matrix)(1);
    double sums[2] = {0, 0};
    QCU_FOR_SUMMED_ITEMS (item)
        for (int mu = 0; mu < 4; ++mu) {
            const QCU_C(matrix) u = QCU_K(load_matrix)(
                qcu_links_part(&a->links, mu, qcu_item_parity(item)), qcu_item_site(item));
            QCU_C(matrix) defect = QCU_C(product)(&u, false, &u, true);
            QCU_C(add_scaled)(&defect, -1, &one);
            sums[0] += QCU_C(trace)(&u).re;
            sums[1] += qcu_cnorm_add_f64(qcu_csub_f64(QCU_C(determinant)(&u), one.e[0]),
                                         QCU_C(inner)(&defect, &defect));
        }
    QCU_SUBMIT_SUMS(sums, 2);
}

QCU_DEVICE QCU_C(matrix) QCU_K(line_product)(const qcu_line_arguments *a, int place) {
    int x[4], y[4];
    qcu_box_coordinates(&a->start, a->parity, place, x);
    QCU_C(matrix) product =
        a->rest ? QCU_K(load_matrix)(a->rest, place) : QCU_C(diagonal_matrix)(1);
    for (int at = a->geometry.extent[a->axis] - 1; at >= 0; --at) {
        qcu_step(x, a->axis, at, y);
        const QCU_C(matrix) u = QCU_K(link_at)(&a->geometry, &a->links, y, a->axis);
        product = QCU_C(mul)(&u, &product);
    }
    return product;
}

QCU_KERNEL(QCU_K(line), qcu_line_arguments) {
    const qcu_line_arguments *a = QCU_ARGUMENTS(qcu_line_arguments);
    QCU_FOR_ITEMS (place) {
        const QCU_C(matrix) product = QCU_K(line_product)(a, (int)place);
        QCU_K(store_matrix)(a->buffers.out[(ptrdiff_t)2 * a->axis], (int)place, &product);
    }
}

QCU_KERNEL(QCU_K(line_trace), qcu_line_arguments) {
    const qcu_line_arguments *a = QCU_ARGUMENTS(qcu_line_arguments);
    double sums[2] = {0, 0};
    QCU_FOR_SUMMED_ITEMS (place) {
        const QCU_C(matrix) product = QCU_K(line_product)(a, (int)place);
        sums[0] += QCU_C(trace)(&product).re;
        sums[1] += QCU_C(trace)(&product).im;
    }
    QCU_SUBMIT_SUMS(sums, 2);
}
