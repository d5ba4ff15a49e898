/* sums += weight U psi, or with U^+, for one neighbour. The CPU asks for the next block,
 * since it reads more streams than hardware prefetchers follow. */
QCU_DEVICE void QCU_K(add_neighbour)(const qcu_laplace_arguments *a, qcu_padded_part beside,
                                     int parity, int site, int mu, bool behind, int vectors,
                                     QCU_R(complex) *sums) {
    const int lane = site % QCU_ITEM_SITES, reals = 2 * QCU_NC * vectors;
    const qcu_neighbour n =
        qcu_next_neighbour(&a->geometry, &a->table[parity], parity, site - lane, 2 * mu + behind);
    QCU_C(matrix) u =
        behind ? QCU_K(neighbour_matrix)(qcu_links_part(&a->links, mu, 1 - parity), n, lane)
               : QCU_K(load_matrix)(qcu_links_part(&a->links, mu, parity), site);
    QCU_FOR_UNROLLED (i, QCU_NC * QCU_NC)
        u.e[i] = QCU_R(cscale)(QCU_R(splat)(a->weight), u.e[i]);
    QCU_SCALAR room[QCU_BLOCK * 8 * QCU_NC] __attribute__((aligned(64)));
    const QCU_SCALAR *place = QCU_K(neighbour_place)(
        room, beside, qcu_site_format_of(8, reals, QCU_SITE_DATA), n, lane, 0, reals);
    QCU_FOR_UNROLLED (v, vectors) {
        QCU_R(complex) z[QCU_NC];
        QCU_K(load)(z, place, QCU_NC * v, QCU_NC, QCU_REUSED);
#if !QCU_SIMT
        QCU_FOR_UNROLLED (line, 2 * QCU_NC)
            __builtin_prefetch(place + (ptrdiff_t)QCU_BLOCK * (reals + 2 * QCU_NC * v + line));
#endif
        QCU_FOR_UNROLLED (i, QCU_NC)
            QCU_FOR_UNROLLED (k, QCU_NC)
                sums[QCU_NC * v + i] =
                    QCU_R(cproduct_add)(u.e[behind ? QCU_NC * k + i : QCU_NC * i + k], behind, z[k],
                                        sums[QCU_NC * v + i]);
    }
}

/* One copy with `vectors` colour vectors at a site, on the lanes from `site` on. */
QCU_DEVICE void QCU_K(laplace)(const qcu_laplace_arguments *a, int part, int parity, int site,
                               int vectors) {
    const int column = part / a->copies, copy = part % a->copies, count = vectors * QCU_NC;
    const qcu_padded_part beside = {qcu_part_at(&a->in, column, 1 - parity, copy),
                                    qcu_part_at(&a->ghosts, column, 1 - parity, copy),
                                    a->geometry.sites};
    char *in = qcu_part_at(&a->in, column, parity, copy),
         *out = qcu_part_at(&a->out, column, parity, copy);
    QCU_R(complex) sums[4 * QCU_NC];
    if (!QCU_SIMT && site % QCU_BLOCK == 0 && site < a->geometry.sites - a->lead)
        for (int line = 0; line < 2 * count; ++line) {
            qcu_prefetch(QCU_K(at)(in, 2 * count, site + a->lead) + (ptrdiff_t)QCU_BLOCK * line);
            qcu_prefetch(QCU_K(at)(out, 2 * count, site + 2 * QCU_BLOCK) +
                         (ptrdiff_t)QCU_BLOCK * line);
        }
    QCU_K(load_site)(sums, in, count, site);
    QCU_FOR_UNROLLED (i, count)
        sums[i] = QCU_R(cscale)(QCU_R(splat)(a->own), sums[i]);
    QCU_NO_UNROLL
    for (int mu = 0; mu < 4; ++mu)
        QCU_FOR_UNROLLED (behind, 2)
            if (mu != a->axis)
                QCU_K(add_neighbour)(a, beside, parity, site, mu, behind, vectors, sums);
    QCU_K(store_site)(out, count, site, sums);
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
