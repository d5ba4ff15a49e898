/* Counts the links that a file would not hold. */
QCU_KERNEL(QCU_K(count_unfit), qcu_scan_arguments) {
    const qcu_scan_arguments *a = QCU_ARGUMENTS(qcu_scan_arguments);
    double count = 0;
    QCU_FOR_SUMMED_ITEMS (item)
        for (int mu = 0; mu < 4; ++mu) {
            const QCU_C(matrix) u = QCU_K(load_matrix)(
                qcu_links_part(&a->links, mu, qcu_item_parity(item)), qcu_item_site(item));
            QCU_C(matrix) defect = u;
            QCU_C(complete_last_row)(&defect);
            QCU_C(add_scaled)(&defect, -1, &u);
            count += !(QCU_C(inner)(&defect, &defect) <= a->most_defect2 &&
                       QCU_C(inner)(&u, &u) <= a->most_size2);
        }
    QCU_SUBMIT_SUMS(&count, 1);
}

QCU_KERNEL(QCU_K(remove_signs), qcu_scan_arguments) {
    const qcu_scan_arguments *a = QCU_ARGUMENTS(qcu_scan_arguments);
    QCU_FOR_ITEMS (item)
        for (int mu = 0; mu < 4; ++mu) {
            void *field = qcu_links_part(&a->links, mu, qcu_item_parity(item));
            QCU_C(matrix) u = QCU_K(load_matrix)(field, qcu_item_site(item));
            if (!(a->axes >> mu & 1) || !QCU_K(is_signed)(&u))
                continue;
            QCU_FOR_UNROLLED (i, QCU_NC * QCU_NC)
                u.e[i] = qcu_cneg_f64(u.e[i]);
            QCU_K(store_matrix)(field, qcu_item_site(item), &u);
        }
}
