/* Files of f32 are good to 1.4e-6 in an entry. A boundary's sign or phase leaves links unitary. */
QCU_KERNEL(QCU_K(count_faults), qcu_scan_arguments) {
    const qcu_scan_arguments *a = QCU_ARGUMENTS(qcu_scan_arguments);
    const QCU_C(matrix) one = QCU_C(diagonal_matrix)(1);
    double counts[3] = {0, 0, 0};
    QCU_FOR_SUMMED_ITEMS (item)
        for (int mu = 0; mu < 4; ++mu) {
            const QCU_C(matrix) u = QCU_K(load_matrix)(
                qcu_links_part(&a->links, mu, qcu_item_parity(item)), qcu_item_site(item));
            const double size2 = QCU_C(inner)(&u, &u);
            QCU_C(matrix) rebuilt = u, square = QCU_C(product)(&u, false, &u, true);
            QCU_C(complete_last_row)(&rebuilt);
            QCU_C(add_scaled)(&rebuilt, -1, &u);
            QCU_C(add_scaled)(&square, -1, &one);
            counts[0] +=
                !(QCU_C(inner)(&rebuilt, &rebuilt) <= a->most_defect2 && size2 <= a->most_size2);
            counts[1] += !(QCU_C(inner)(&square, &square) < 1e-9);
            counts[2] += mu == 3 && size2 == 0;
        }
    QCU_SUBMIT_SUMS(counts, 3);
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

/* U_mu(x) U_nu(x + mu) */
QCU_OUT_OF_LINE_ON_CPU QCU_C(matrix)
    QCU_K(corner)(const qcu_slice_means_arguments *a, const int x[4], int mu, int nu) {
    int ahead[4];
    qcu_step(x, mu, 1, ahead);
    const QCU_C(matrix) first = QCU_K(link_at)(&a->geometry, &a->links, x, mu),
                        second = QCU_K(link_at)(&a->geometry, &a->links, ahead, nu);
    return QCU_C(mul)(&first, &second);
}

/* The sums behind qcu_slice_means, over one local time slice. */
QCU_KERNEL(QCU_K(slice_means), qcu_slice_means_arguments) {
    const qcu_slice_means_arguments *a = QCU_ARGUMENTS(qcu_slice_means_arguments);
    qcu_slice_means sum = QCU_ZEROED;
    QCU_FOR_SUMMED_ITEMS (item) {
        int x[4];
        qcu_coordinates(&a->geometry, (int)(item % 2),
                        qcu_slice_site(&a->geometry, a->slice, (int)(item / 2)), x);
        QCU_NO_UNROLL
        for (int mu = 0; mu < 3; ++mu) {
            QCU_C(matrix) u = QCU_K(link_at)(&a->geometry, &a->links, x, mu),
                          fixed = QCU_C(diagonal_matrix)(0);
            QCU_FOR_UNROLLED (i, QCU_NC * QCU_NC)
                if (i % (QCU_NC + 1) == 0)
                    fixed.e[i] = a->fixed.diagonal[mu][i / QCU_NC];
                else
                    sum.off_diagonal += qcu_cnorm_f64(u.e[i]);
            QCU_C(add_scaled)(&u, -1, &fixed);
            sum.from_fixed += QCU_C(inner)(&u, &u);
            const QCU_C(matrix) left = QCU_K(corner)(a, x, mu, (mu + 1) % 3),
                                right = QCU_K(corner)(a, x, (mu + 1) % 3, mu);
            sum.spatial += QCU_C(inner)(&left, &right);
            const QCU_C(matrix) below = QCU_K(corner)(a, x, mu, 3),
                                above = QCU_K(corner)(a, x, 3, mu);
            sum.temporal += QCU_C(inner)(&below, &above);
            const QCU_C(matrix) up = QCU_K(link_at)(&a->geometry, &a->links, x, 3),
                                closing = QCU_C(mul)(&up, &fixed);
            sum.closed += QCU_C(inner)(&below, &closing);
        }
    }
    const double sums[] = {sum.spatial, sum.temporal, sum.closed, sum.from_fixed, sum.off_diagonal};
    QCU_SUBMIT_SUMS(sums, 5);
}
