/* Items are the sites of one parity, and the batch index is the array's plane. */
QCU_KERNEL(QCU_K(import_planes), qcu_planes_arguments) {
    const qcu_planes_arguments *a = QCU_ARGUMENTS(qcu_planes_arguments);
    const qcu_view *view = &a->view;
    const int stored = QCU_BATCH_INDEX, mu = view->axes[qcu_plane_axis(stored, 0)],
              nu = view->axes[qcu_plane_axis(stored, 1)];
    QCU_FOR_ITEMS (site) {
        int x[4];
        qcu_coordinates(&a->geometry, a->parity, (int)site, x);
        const char *first = qcu_view_site(view, x) + stored * view->direction_offset[view->axes[1]];
        QCU_C(matrix) m;
        QCU_FOR_UNROLLED (i, QCU_NC * QCU_NC)
            m.e[i] = QCU_K(view_get)(view, first, i / QCU_NC, i % QCU_NC);
        /* Q_nu,mu is the adjoint of Q_mu,nu. */
        m = QCU_C(oriented)(&m, mu > nu);
        QCU_K(store_matrix)(qcu_links_part(&a->field, qcu_plane_of(mu, nu), a->parity), (int)site,
                            &m);
    }
}
