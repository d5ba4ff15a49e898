/* From f32 to the smoother's storage, or back. */
QCU_KERNEL(QCU_K(convert_batch), qcu_convert_arguments) {
    const qcu_convert_arguments *a = QCU_ARGUMENTS(qcu_convert_arguments);
    if (!qcu_is_active(a->active, QCU_COLUMN))
        return;
    void *single = qcu_column_data(a->single, QCU_COLUMN),
         *stored = qcu_column_data(a->stored, QCU_COLUMN);
    QCU_FOR_ITEMS (item) {
        const int site = (int)item * QCU_LANES;
        const QCU_C(spinor) psi =
            a->widening ? QCU_K(load_spinor)(stored, site) : QCU_C(load_spinor)(single, site);
        if (a->widening)
            QCU_C(store_spinor)(single, site, &psi);
        else
            QCU_K(store_spinor)(stored, site, &psi);
    }
}
