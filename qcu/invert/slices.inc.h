QCU_KERNEL(QCU_K(clear_slice), qcu_clear_slice_arguments) {
    const qcu_clear_slice_arguments *a = QCU_ARGUMENTS(qcu_clear_slice_arguments);
    const QCU_C(spinor) zero = QCU_C(zero_spinor)();
    QCU_FOR_ITEMS (n) {
        const int site = qcu_slice_site(&a->geometry, a->slice, (int)n);
        for (int part = 0; part < a->parts; ++part) {
            QCU_K(store_spinor)(a->field, part * a->geometry.sites + site, &zero);
        }
    }
}
