QCU_KERNEL(QCU_K(transfer_spinor), qcu_transfer_arguments) {
    const qcu_transfer_arguments *a = QCU_ARGUMENTS(qcu_transfer_arguments);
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

QCU_KERNEL(QCU_K(slice_norm), qcu_slice_arguments) {
    const qcu_slice_arguments *a = QCU_ARGUMENTS(qcu_slice_arguments);
    double sum = 0;
    QCU_FOR_SUMMED_ITEMS (n)
        for (int part = 0; part < 2 * a->halves * a->columns; ++part) {
            const int parity = part % 2, half = part / 2 % a->halves;
            const void *field = qcu_column_data(a->field[parity], part / 2 / a->halves);
            if (!field)
                continue;
            int x[4];
            qcu_box_coordinates(&a->slice, parity, (int)n, x);
            const QCU_C(spinor) psi = QCU_K(load_spinor)(field, qcu_local_site(&a->geometry, x) +
                                                                    half * a->geometry.sites);
            double norm = 0;
            QCU_FOR_UNROLLED (i, 4 * QCU_NC)
                norm = qcu_cnorm_add_f64(qcu_cmake_f64(psi.e[i].re, psi.e[i].im), norm);
            sum += norm;
        }
    QCU_SUBMIT_SUMS(&sum, 1);
}
