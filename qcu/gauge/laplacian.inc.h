QCU_KERNEL(QCU_K(laplacian), qcu_laplace_arguments) {
    const qcu_laplace_arguments *a = QCU_ARGUMENTS(qcu_laplace_arguments);
    const qcu_neighbourhood *from = &a->from;
    const int parity = 1 - from->parity;
    QCU_FOR_ITEMS (site) {
        int x[4], start[4];
        qcu_tensor_coordinates(&a->geometry, parity, (int)site, x);
        qcu_complex_f64 sums[QCU_LAPLACE_VECTORS * QCU_NC] = QCU_ZEROED;
        QCU_NO_UNROLL
        for (int hop = 0; hop < QCU_HOPS; ++hop) {
            if (hop / 2 == a->axis)
                continue;
            qcu_step(x, hop / 2, -(hop % 2), start);
            const QCU_C(matrix) stored = QCU_K(link_at)(&a->geometry, &a->links, start, hop / 2),
                                u = QCU_C(oriented)(&stored, hop % 2);
            const qcu_entries beside = qcu_entries_beside(from, x, hop);
            QCU_FOR_COMPACT (n, QCU_LAPLACE_VECTORS * QCU_NC) {
                if (n >= from->count)
                    continue;
                const qcu_complex_f64 z = qcu_get_entry(&beside, 0, 0, n);
                QCU_FOR_UNROLLED (i, QCU_NC)
                    sums[n - n % QCU_NC + i] =
                        qcu_cmul_add_f64(u.e[QCU_NC * i + n % QCU_NC], z, sums[n - n % QCU_NC + i]);
            }
        }
        QCU_FOR_COMPACT (n, QCU_LAPLACE_VECTORS * QCU_NC)
            if (n < from->count)
                qcu_put_entry(&a->out, parity, (int)site, from->first + n,
                              qcu_cscale_add_f64(
                                  a->own,
                                  qcu_get_entry(&from->entries, parity, (int)site, from->first + n),
                                  qcu_cscale_f64(a->weight, sums[n])));
    }
}
