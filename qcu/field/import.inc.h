QCU_KERNEL(QCU_K(move_spinor), qcu_part_move) {
    const qcu_part_move *a = QCU_ARGUMENTS(qcu_part_move);
    QCU_FOR_ITEMS (site) {
        int x[4];
        qcu_coordinates(&a->geometry, a->parity, (int)site, x);
        if (a->exporting) {
            QCU_K(view_put_spinor)(&a->view, x, QCU_K(load_spinor)(a->field, (int)site));
        } else {
            const QCU_C(spinor) psi = QCU_K(view_spinor)(&a->view, x);
            QCU_K(store_spinor)(a->field, (int)site, &psi);
        }
    }
}
