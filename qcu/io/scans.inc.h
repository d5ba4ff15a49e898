/* Kernels that look over the links on their way from or to a file. */

/* Counts the links whose last row does not follow from the others to rounding. */
QCU_KERNEL(QCU_K(count_incomplete), qcu_gauge_arguments) {
    const qcu_gauge_arguments *a = QCU_ARGUMENTS(qcu_gauge_arguments);
    double count = 0;
    QCU_FOR_SUMMED_ITEMS (item)
        for (int mu = 0; mu < 4; ++mu) {
            const QCU_C(matrix) u = QCU_K(load_matrix)(
                qcu_links_part(&a->links, mu, qcu_item_parity(item)), qcu_item_site(item));
            QCU_C(matrix) defect = u;
            QCU_C(complete_last_row)(&defect);
            QCU_C(add_scaled)(&defect, -1, &u);
            count += !(QCU_C(inner)(&defect, &defect) < 1e-26);
        }
    QCU_SUBMIT_SUMS(&count, 1);
}

/* For boundary signs stored in a last slice. Items are its sites of both parities. */

QCU_DEVICE QCU_SCALAR *QCU_K(slice_link)(const qcu_sign_arguments *a, int64_t item) {
    int x[4];
    qcu_box_coordinates(&a->slice, (int)(item % 2), (int)(item / 2), x);
    return QCU_K(link_place)(qcu_links_part(&a->links, a->mu, (int)(item % 2)), 2 * QCU_NC * QCU_NC,
                             qcu_local_site(&a->geometry, x));
}

/* Counts the links whose determinant is not -1. */
QCU_KERNEL(QCU_K(count_unsigned), qcu_sign_arguments) {
    const qcu_sign_arguments *a = QCU_ARGUMENTS(qcu_sign_arguments);
    double count = 0;
    QCU_FOR_SUMMED_ITEMS (item) {
        const QCU_C(matrix) u =
            QCU_K(load_link)(QCU_K(slice_link)(a, item), 2 * QCU_NC * QCU_NC, QCU_REUSED);
        count += !(qcu_cnorm_f64(qcu_cadd_f64(QCU_C(determinant)(&u), qcu_cmake_f64(1, 0))) < 1e-8);
    }
    QCU_SUBMIT_SUMS(&count, 1);
}

QCU_KERNEL(QCU_K(negate_slice), qcu_sign_arguments) {
    const qcu_sign_arguments *a = QCU_ARGUMENTS(qcu_sign_arguments);
    QCU_FOR_ITEMS (item) {
        QCU_SCALAR *link = QCU_K(slice_link)(a, item);
        QCU_C(matrix) u = QCU_K(load_link)(link, 2 * QCU_NC * QCU_NC, QCU_REUSED);
        QCU_FOR_UNROLLED (i, QCU_NC * QCU_NC)
            u.e[i] = qcu_cneg_f64(u.e[i]);
        QCU_K(store)(link, 0, QCU_NC * QCU_NC, u.e);
    }
}
