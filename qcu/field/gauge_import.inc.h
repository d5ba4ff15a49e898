QCU_DEVICE void QCU_K(add_findings)(const QCU_C(matrix) *u, int mu,
                                    double sums[QCU_MAX_KERNEL_SUMS]) {
    const qcu_complex_f64 det = QCU_C(determinant)(u);
    const bool phased = fabs(qcu_cnorm_f64(det) - 1) < 1e-5 &&
                        qcu_cnorm_f64(qcu_cmake_f64(det.re - 1, det.im)) > 1e-10;
    bool is_static = true;
    QCU_FOR_UNROLLED (i, QCU_NC * QCU_NC)
        is_static = is_static &&
                    ((mu < 3 && i % (QCU_NC + 1) == 0) || (u->e[i].re == 0 && u->e[i].im == 0));
    sums[QCU_SUM_SQUARES] += QCU_C(inner)(u, u);
    if (QCU_K(is_signed)(u))
        ++sums[QCU_SUM_SIGNED];
    if (is_static)
        ++sums[QCU_SUM_STATIC];
    if (phased) {
        ++sums[QCU_SUM_PHASED];
        sums[QCU_SUM_PHASES_RE] += det.re;
        sums[QCU_SUM_PHASES_IM] += det.im;
    }
}

QCU_KERNEL(QCU_K(import_links), qcu_move) {
    const qcu_move *a = QCU_ARGUMENTS(qcu_move);
    const int mu = QCU_BATCH_INDEX;
    double sums[QCU_MAX_KERNEL_SUMS] = {0};
    QCU_FOR_ITEMS (item) {
        qcu_visit v;
        const char *link = qcu_visit_link(a, item, mu, &v);
        qcu_prefetch_link(&a->view, link);
        QCU_C(matrix) u = QCU_C(diagonal_matrix)(0);
        QCU_K(view_get_rows)(&a->view, a->view.access, link, QCU_NC, a->view.rows, u.e);
        QCU_K(map_link)(&a->view, QCU_IMPORT, &a->over.geometry, mu, qcu_component(v.x, mu), &u);
        if (a->view.rows < QCU_NC)
            QCU_C(complete_last_row)(&u);
        QCU_K(store_matrix)(v.part, v.site, &u);
        QCU_K(add_findings)(&u, mu, sums);
    }
    QCU_SUBMIT_SUMS(sums, QCU_MAX_KERNEL_SUMS);
}

QCU_KERNEL(QCU_K(export_links), qcu_move) {
    const qcu_move *a = QCU_ARGUMENTS(qcu_move);
    const int mu = QCU_BATCH_INDEX;
    QCU_FOR_ITEMS (item) {
        qcu_visit v;
        char *link = qcu_visit_link(a, item, mu, &v);
        QCU_C(matrix) u = QCU_K(load_matrix)(v.part, v.site);
        QCU_K(map_link)(&a->view, QCU_EXPORT, &a->over.geometry, mu, qcu_component(v.x, mu), &u);
        QCU_K(view_put_rows)(&a->view, a->view.access, link, QCU_NC, a->view.rows, u.e);
    }
}
