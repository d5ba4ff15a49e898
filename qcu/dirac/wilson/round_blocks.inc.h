/* Clover blocks from f64 to another storage; the first `shifted_sites` less `shift` times 1. In 16
 * bits a site has one scale, so its two chiralities are stored together. */
QCU_KERNEL(QCU_K(round_blocks), qcu_round_arguments) {
    const qcu_round_arguments *a = QCU_ARGUMENTS(qcu_round_arguments);
    const int count = 2 * QCU_NC * QCU_NC;
    QCU_FOR_ITEMS (site) {
        QCU_R(complex) rounded[4 * QCU_NC * QCU_NC];
        QCU_FOR_UNROLLED (chirality, 2) {
            QCU_D(block) block = QCU_D(load_block)(a->from, (int)site, chirality);
            QCU_D(shift_block)(&block, site < a->shifted_sites ? -a->shift : 0, 1);
            QCU_FOR_UNROLLED (i, count)
                rounded[count * chirality + i] = QCU_R(csplat)(block.e[i].re, block.e[i].im);
        }
        QCU_K(store_site)(a->to, 2 * count, (int)site, rounded);
    }
}
