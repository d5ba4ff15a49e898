/* The batch index is the array's plane. */
QCU_KERNEL(QCU_K(import_planes), qcu_move) {
    const qcu_move *a = QCU_ARGUMENTS(qcu_move);
    const qcu_view *view = &a->view;
    const int stored = QCU_BATCH_INDEX, mu = view->axes[qcu_plane_axis(stored, 0)],
              nu = view->axes[qcu_plane_axis(stored, 1)];
    QCU_FOR_ITEMS (item) {
        const qcu_visit v = qcu_visit_of(&a->over, item, qcu_plane_of(mu, nu));
        const char *first =
            qcu_view_site(view, v.x) + stored * view->direction_offset[view->axes[1]];
        QCU_C(matrix) m;
        QCU_K(view_get_rows)(view, QCU_BY_REALS, first, QCU_NC, QCU_NC, m.e);
        /* Q_nu,mu is the adjoint of Q_mu,nu. */
        m = QCU_C(oriented)(&m, mu > nu);
        QCU_K(store_matrix)(v.part, v.site, &m);
    }
}
