/* Items are the slice's sites of one parity. Sums the squared change of the links. */
QCU_KERNEL(QCU_K(set_static_links), qcu_static_arguments) {
    const qcu_static_arguments *a = QCU_ARGUMENTS(qcu_static_arguments);
    double change2 = 0;
    QCU_FOR_SUMMED_ITEMS (item)
        for (int n = 0; a->parts >> n / 2; ++n) {
            const int part = n / 2, parity = n % 2;
            int x[4];
            if (!(a->parts >> part & 1) || !qcu_box_coordinates(&a->slice, parity, (int)item, x))
                continue;
            void *links = qcu_links_part(&a->links, part, parity);
            const int site = qcu_site(&a->geometry, x);
            QCU_C(matrix) u = QCU_C(diagonal_matrix)(a->otherwise),
                          former = QCU_K(load_matrix)(links, site);
            if (a->fixed_parts >> part & 1) {
                QCU_FOR_UNROLLED (i, QCU_NC)
                    u.e[(QCU_NC + 1) * i] = a->field.diagonal[part][i];
                QCU_C(complete_last_row)(&u);
            }
            QCU_K(store_matrix)(links, site, &u);
            QCU_C(add_scaled)(&former, -1, &u);
            change2 += QCU_C(inner)(&former, &former);
        }
    if (a->summing)
        QCU_SUBMIT_SUMS(&change2, 1);
}
