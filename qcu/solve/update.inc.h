/* The two kernels of a reliable update, which work between the iteration's storage and f64. */

/* x += step, step = 0 */
QCU_KERNEL(QCU_S(add_step), qcu_vector_arguments) {
    const qcu_vector_arguments *a = QCU_ARGUMENTS(qcu_vector_arguments);
    const int column = QCU_COLUMN;
    if (!qcu_is_active(a->active, column))
        return;
    QCU_FOR_ITEMS (site)
        QCU_FOR_PORTIONS (at, (int)site) {
            const QCU_VALUES(QCU_NUMBER) step = QCU_GET(QCU_NUMBER, a->step, at), zero = QCU_ZEROED;
            QCU_VALUES(f64) x = QCU_GET(f64, a->x, at);
            QCU_FOR_NUMBERS (i, at)
                x.e[i] = qcu_cadd_f64(x.e[i], qcu_cmake_f64(step.e[i].re, step.e[i].im));
            QCU_PUT(f64, a->x, at, &x);
            QCU_PUT(QCU_NUMBER, a->step, at, &zero);
        }
}

/* r = b - image, or b without one. Sums |r|^2 and r* shadow before r is rounded. */
QCU_KERNEL(QCU_S(replace_residual), qcu_vector_arguments) {
    const qcu_vector_arguments *a = QCU_ARGUMENTS(qcu_vector_arguments);
    const int column = QCU_COLUMN;
    if (!qcu_is_active(a->active, column)) {
        qcu_submit_zeros(qcu_range, QCU_MAX_KERNEL_SUMS);
        return;
    }
    double sums[QCU_MAX_KERNEL_SUMS] = {0};
    QCU_FOR_ITEMS (site)
        QCU_FOR_PORTIONS (at, (int)site) {
            QCU_VALUES(f64) exact = QCU_GET(f64, a->b, at);
            if (a->image.data) {
                const QCU_VALUES(f64) image = QCU_GET(f64, a->image, at);
                QCU_FOR_NUMBERS (i, at)
                    exact.e[i] = qcu_csub_f64(exact.e[i], image.e[i]);
            }
            if (a->image.data && a->shadow.data) {
                const QCU_VALUES(QCU_NUMBER) shadow = QCU_GET(QCU_STORED, a->shadow, at);
                QCU_FOR_NUMBERS (i, at)
                    qcu_add_dot_f64(sums + QCU_TA, exact.e[i],
                                    qcu_cmake_f64(shadow.e[i].re, shadow.e[i].im));
            }
            QCU_VALUES(QCU_NUMBER) r = QCU_ZEROED;
            QCU_FOR_NUMBERS (i, at) {
                qcu_add_norm2_f64(sums + QCU_TT, exact.e[i]);
                r.e[i] = QCU_R(csplat)(exact.e[i].re, exact.e[i].im);
            }
            QCU_PUT(QCU_STORED, a->r, at, &r);
        }
    QCU_SUBMIT_SUMS(sums, QCU_MAX_KERNEL_SUMS);
}
