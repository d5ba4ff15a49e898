/* One copy with `vectors` colour vectors at a site, on the lanes from `site` on. */
QCU_DEVICE void QCU_K(laplace)(const qcu_laplace_arguments *a, int part, int parity, int site,
                               int vectors) {
    const int column = part / a->copies, copy = part % a->copies, count = vectors * QCU_NC,
              lane = site % QCU_ITEM_SITES;
    const qcu_padded_part beside = {qcu_part_at(&a->in, column, 1 - parity, copy),
                                    qcu_part_at(&a->ghosts, column, 1 - parity, copy),
                                    a->geometry.sites};
    QCU_R(complex) sums[4 * QCU_NC] = QCU_ZEROED, z[4 * QCU_NC];
    QCU_NO_UNROLL
    for (int mu = 0; mu < 4; ++mu)
        QCU_FOR_UNROLLED (behind, 2) {
            if (mu == a->axis)
                continue;
            const qcu_neighbour n = qcu_next_neighbour(&a->geometry, &a->table[parity], parity,
                                                       site - lane, 2 * mu + behind);
            const QCU_C(matrix) u =
                behind ? QCU_K(neighbour_matrix)(qcu_links_part(&a->links, mu, 1 - parity), n, lane)
                       : QCU_K(load_matrix)(qcu_links_part(&a->links, mu, parity), site);
            QCU_K(load_neighbour)(z, beside, count, n, lane);
            QCU_FOR_UNROLLED (i, count)
                QCU_FOR_UNROLLED (k, QCU_NC)
                    sums[i] = QCU_R(cproduct_add)(
                        u.e[behind ? QCU_NC * k + i % QCU_NC : i % QCU_NC * QCU_NC + k], behind,
                        z[i - i % QCU_NC + k], sums[i]);
        }
    QCU_K(load_site)(z, qcu_part_at(&a->in, column, parity, copy), count, site);
    QCU_FOR_UNROLLED (i, count)
        z[i] = QCU_R(cscale_add)(QCU_R(splat)(a->own), z[i],
                                 QCU_R(cscale)(QCU_R(splat)(a->weight), sums[i]));
    QCU_K(store_site)(qcu_part_at(&a->out, column, parity, copy), count, site, z);
}

/* Items take the parities in turn, and the batch counts the copies of all columns. */
QCU_KERNEL(QCU_K(laplace_spinors), qcu_laplace_arguments) {
    const qcu_laplace_arguments *a = QCU_ARGUMENTS(qcu_laplace_arguments);
    QCU_FOR_ITEMS (item)
        for (int64_t n = item * QCU_ITEM_SITES; n < (item + 1) * QCU_ITEM_SITES; n += QCU_LANES)
            QCU_K(laplace)(a, QCU_BATCH_INDEX, qcu_item_parity(n), qcu_item_site(n), 4);
}

QCU_KERNEL(QCU_K(laplace_vectors), qcu_laplace_arguments) {
    const qcu_laplace_arguments *a = QCU_ARGUMENTS(qcu_laplace_arguments);
    QCU_FOR_ITEMS (item)
        for (int64_t n = item * QCU_ITEM_SITES; n < (item + 1) * QCU_ITEM_SITES; n += QCU_LANES)
            QCU_K(laplace)(a, QCU_BATCH_INDEX, qcu_item_parity(n), qcu_item_site(n), 1);
}
