/* Items are the sites of one parity. */
QCU_KERNEL(QCU_K(laplacian), qcu_laplace_arguments) {
    const qcu_laplace_arguments *a = QCU_ARGUMENTS(qcu_laplace_arguments);
    const int parity = a->parity, sites = a->geometry.sites;
    QCU_FOR_ITEMS (site) {
        int x[4], y[4];
        qcu_tensor_coordinates(&a->geometry, parity, (int)site, x);
        qcu_complex_f64 sums[QCU_LAPLACE_VECTORS * QCU_NC] = QCU_ZEROED;
        QCU_NO_UNROLL
        for (int hop = 0; hop < QCU_HOPS; ++hop) {
            if (hop / 2 == a->axis)
                continue;
            qcu_step(x, hop / 2, -(hop % 2), y);
            const QCU_C(matrix) stored = QCU_K(link_at)(&a->geometry, &a->links, y, hop / 2),
                                u = QCU_C(oriented)(&stored, hop % 2);
            qcu_step(x, hop / 2, hop % 2 ? -1 : 1, y);
            const int along = qcu_component(y, hop / 2);
            const bool inside = !QCU_SIMT && along >= 0 && along < a->geometry.extent[hop / 2];
            const int next =
                inside ? qcu_tensor_site(&a->geometry, y) : qcu_site(&a->tensor_geometry, y);
            qcu_entries beside = next < sites ? a->in : a->ghosts;
            beside.data =
                qcu_entry_place(&beside, 1 - parity, next < sites ? next : next - sites, a->first);
            QCU_FOR_COMPACT (n, QCU_LAPLACE_VECTORS * QCU_NC) {
                if (n >= a->count)
                    continue;
                const qcu_complex_f64 z = qcu_get_entry(&beside, 0, 0, n);
                QCU_FOR_UNROLLED (i, QCU_NC)
                    sums[n - n % QCU_NC + i] =
                        qcu_cmul_add_f64(u.e[QCU_NC * i + n % QCU_NC], z, sums[n - n % QCU_NC + i]);
            }
        }
        QCU_FOR_COMPACT (n, QCU_LAPLACE_VECTORS * QCU_NC)
            if (n < a->count)
                qcu_put_entry(&a->out, parity, (int)site, a->first + n,
                              qcu_cscale_add_f64(
                                  a->own, qcu_get_entry(&a->in, parity, (int)site, a->first + n),
                                  qcu_cscale_f64(a->weight, sums[n])));
    }
}
