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
