QCU_KERNEL(QCU_K(join_chiralities), qcu_chiral_arguments) {
    const qcu_chiral_arguments *a = QCU_ARGUMENTS(qcu_chiral_arguments);
    QCU_FOR_ITEMS (item) {
        const int site = (int)item * QCU_LANES;
        QCU_C(spinor) psi = QCU_C(zero_spinor)();
        QCU_FOR_UNROLLED (chirality, 2)
            if (a->from[chirality])
                QCU_K(load)(psi.e + (ptrdiff_t)2 * QCU_NC * chirality,
                            QCU_K(at)(a->from[chirality], 8 * QCU_NC, site), 2 * QCU_NC * chirality,
                            2 * QCU_NC, QCU_REUSED);
        QCU_K(store_spinor)(a->out, site, &psi);
    }
}
