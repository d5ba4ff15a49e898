QCU_KERNEL(QCU_K(move_spinor), qcu_move) {
    const qcu_move *a = QCU_ARGUMENTS(qcu_move);
    const qcu_view *view = &a->view;
    QCU_FOR_ITEMS (item) {
        const qcu_visit v = qcu_visit_of(&a->over, item, QCU_BATCH_INDEX);
        char *site = qcu_view_site(view, v.x) + 4 * view->row_stride * QCU_BATCH_INDEX;
        QCU_C(spinor) psi = QCU_C(zero_spinor)();
        if (a->flow == QCU_IMPORT) {
            QCU_K(view_get_rows)(view, view->access, site, 4, 4, psi.e);
            QCU_K(map_spinor)(view, QCU_IMPORT, &psi);
            QCU_K(store_spinor)(v.part, v.site, &psi);
        } else {
            psi = QCU_K(load_spinor)(v.part, v.site);
            QCU_K(map_spinor)(view, QCU_EXPORT, &psi);
            QCU_K(view_put_rows)(view, view->access, site, 4, 4, psi.e);
        }
    }
}
