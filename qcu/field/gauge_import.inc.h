QCU_DEVICE void QCU_K(add_findings)(const QCU_C(matrix) *u, int mu,
                                    double sums[QCU_MAX_KERNEL_SUMS]) {
    const qcu_complex_f64 det = QCU_C(determinant)(u);
    const bool phased = fabs(qcu_cnorm_f64(det) - 1) < 1e-5 &&
                        qcu_cnorm_f64(qcu_cmake_f64(det.re - 1, det.im)) > 1e-10;
    bool is_static = true;
    QCU_FOR_UNROLLED (i, QCU_NC * QCU_NC)
        is_static &= (mu < 3 && i % (QCU_NC + 1) == 0) || (u->e[i].re == 0 && u->e[i].im == 0);
    sums[QCU_SUM_SQUARES] += QCU_C(inner)(u, u);
    sums[QCU_SUM_SIGNED] += QCU_K(is_signed)(u);
    sums[QCU_SUM_STATIC] += is_static;
    sums[QCU_SUM_PHASED] += phased;
    sums[QCU_SUM_PHASES_RE] += phased ? det.re : 0;
    sums[QCU_SUM_PHASES_IM] += phased ? det.im : 0;
}

/* The batch counts directions. With paired links, parity 0 stands for the link behind an odd site.
 * Along a split axis, import leaves that under the odd site's number for shift_links. */
QCU_KERNEL(QCU_K(import_links), qcu_link_move) {
    const qcu_link_move *a = QCU_ARGUMENTS(qcu_link_move);
    const int mu = QCU_BATCH_INDEX;
    double sums[QCU_MAX_KERNEL_SUMS] = {0};
    QCU_FOR_ITEMS (item) {
        int x[4], start[4], parity = 0, site = qcu_link_item(a, item, &parity, x);
        const bool behind = a->view.paired && !parity;
        QCU_C(matrix) u = QCU_K(view_link_rows)(&a->view, x, mu, behind);
        QCU_K(view_complete_link)(&a->view, &a->geometry, mu, qcu_component(x, mu) - behind, &u);
        if (behind && !qcu_is_split(&a->geometry, mu)) {
            qcu_step(x, mu, -1, start);
            site = qcu_site(&a->geometry, start);
        }

        QCU_K(store_matrix)(qcu_links_part(&a->links, mu, parity), site, &u);
        QCU_K(add_findings)(&u, mu, sums);
    }
    QCU_SUBMIT_SUMS(sums, QCU_MAX_KERNEL_SUMS);
}

QCU_KERNEL(QCU_K(export_links), qcu_link_move) {
    const qcu_link_move *a = QCU_ARGUMENTS(qcu_link_move);
    const int mu = QCU_BATCH_INDEX;
    QCU_FOR_ITEMS (item) {
        int x[4], start[4], parity = 0;
        qcu_link_item(a, item, &parity, x);
        const bool behind = a->view.paired && !parity;
        qcu_step(x, mu, behind ? -1 : 0, start);
        QCU_K(view_put_link)(&a->view, &a->geometry, x, mu, qcu_component(x, mu), behind,
                             QCU_K(link_at)(&a->geometry, &a->links, start, mu));
    }
}

/* even(x) = odd(x + mu) */
QCU_KERNEL(QCU_K(shift_links), qcu_shift_arguments) {
    const qcu_shift_arguments *a = QCU_ARGUMENTS(qcu_shift_arguments);
    QCU_FOR_ITEMS (site) {
        int x[4];
        qcu_coordinates(&a->geometry, 0, (int)site, x);
        qcu_step(x, a->mu, 1, x);
        const QCU_C(matrix) u = QCU_K(load_matrix)(a->odd, qcu_site(&a->geometry, x));
        QCU_K(store_matrix)(a->even, (int)site, &u);
    }
}
