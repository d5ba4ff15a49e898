/* The two kernels of a reliable update, which cross between the iteration's storage and f64. */

/* x += step, step = 0 */
QCU_KERNEL(QCU_K(add_step), qcu_vector_arguments) {
    const qcu_vector_arguments *a = QCU_ARGUMENTS(qcu_vector_arguments);
    const int column = QCU_COLUMN;
    if (!qcu_is_active(a->active, column))
        return;
    QCU_FOR_ITEMS (site) {
        const QCU_C(spinor) step = QCU_C(load_spinor)(qcu_column_data(a->step, column), (int)site),
                            zero = QCU_C(zero_spinor)();
        QCU_D(spinor) x = QCU_D(load_spinor)(qcu_column_data(a->x, column), (int)site);
        QCU_FOR_UNROLLED (i, 4 * QCU_NC)
            x.e[i] = qcu_cadd_f64(x.e[i], qcu_cmake_f64(step.e[i].re, step.e[i].im));
        QCU_D(store_spinor)(qcu_column_data(a->x, column), (int)site, &x);
        QCU_C(store_spinor)(qcu_column_data(a->step, column), (int)site, &zero);
    }
}

/* r = b - image, or b without one. Sums |r|^2 and r* shadow before r is rounded. */
QCU_KERNEL(QCU_K(replace_residual), qcu_vector_arguments) {
    const qcu_vector_arguments *a = QCU_ARGUMENTS(qcu_vector_arguments);
    const int column = QCU_COLUMN;
    if (!qcu_is_active(a->active, column)) {
        qcu_submit_zeros(qcu_range, QCU_MAX_KERNEL_SUMS);
        return;
    }
    double sums[QCU_MAX_KERNEL_SUMS] = {0};
    QCU_FOR_ITEMS (site) {
        QCU_D(spinor) exact = QCU_D(load_spinor)(qcu_column_data(a->b, column), (int)site);
        if (a->image.data) {
            const QCU_D(spinor) image =
                QCU_D(load_spinor)(qcu_column_data(a->image, column), (int)site);
            QCU_FOR_UNROLLED (i, 4 * QCU_NC)
                exact.e[i] = qcu_csub_f64(exact.e[i], image.e[i]);
        }
        if (a->image.data && a->shadow.data) {
            const QCU_C(spinor) shadow =
                QCU_K(load_spinor)(qcu_column_data(a->shadow, column), (int)site);
            QCU_FOR_UNROLLED (i, 4 * QCU_NC)
                qcu_add_dot_f64(sums + QCU_TA, exact.e[i],
                                qcu_cmake_f64(shadow.e[i].re, shadow.e[i].im));
        }
        QCU_C(spinor) r;
        QCU_FOR_UNROLLED (i, 4 * QCU_NC) {
            qcu_add_norm2_f64(sums + QCU_TT, exact.e[i]);
            r.e[i] = QCU_R(csplat)(exact.e[i].re, exact.e[i].im);
        }
        QCU_K(store_spinor)(qcu_column_data(a->r, column), (int)site, &r);
    }
    QCU_SUBMIT_SUMS(sums, QCU_MAX_KERNEL_SUMS);
}
