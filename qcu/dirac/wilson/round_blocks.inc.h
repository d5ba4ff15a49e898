/* Clover blocks from f64 to another storage. In 16 bits a site has one scale, so its two
 * chiralities are stored together. */
QCU_OUT_OF_LINE_ON_CPU void QCU_K(round_site)(const qcu_round_arguments *a, int site) {
    const int count = 2 * QCU_NC * QCU_NC;
    QCU_R(complex) rounded[4 * QCU_NC * QCU_NC];
    QCU_FOR_UNROLLED (chirality, 2) {
        QCU_D(block) block = QCU_D(load_block)(a->from, site, chirality);
        QCU_D(shift_block)(&block, site < a->shifted_sites ? -a->shift : 0, 1);
        QCU_FOR_UNROLLED (i, count)
            rounded[count * chirality + i] = QCU_R(csplat)(block.e[i].re, block.e[i].im);
    }
    QCU_K(store_site)(a->to, 2 * count, site, rounded, QCU_REUSED);
}

QCU_KERNEL(QCU_K(round_blocks), qcu_round_arguments) {
    const qcu_round_arguments *a = QCU_ARGUMENTS(qcu_round_arguments);
    QCU_FOR_ITEMS (site)
        QCU_K(round_site)(a, (int)site);
}
