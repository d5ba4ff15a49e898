QCU_KERNEL(QCU_K(matrix_function), qcu_matrix_arguments) {
    const qcu_matrix_arguments *a = QCU_ARGUMENTS(qcu_matrix_arguments);
    QCU_FOR_ITEMS (site) {
        QCU_C(matrix) m;
        QCU_FOR_COMPACT (n, QCU_NC * QCU_NC)
            m.e[n] = qcu_get_entry(&a->in, 0, (int)site, n);
        if (a->function == QCU_DETERMINANT)
            m.e[0] = QCU_C(determinant)(&m);
        else
            m = QCU_C(exponential)(&m);
        QCU_FOR_COMPACT (n, QCU_NC * QCU_NC)
            if (n == 0 || a->function != QCU_DETERMINANT)
                qcu_put_entry(&a->out, 0, (int)site, n, m.e[n]);
    }
}
