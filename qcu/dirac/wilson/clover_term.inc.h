/* The clover term C from the field strength, in the order yz zx xy xt yt zt. Items are all sites.
 */
QCU_KERNEL(QCU_K(clover_term), qcu_clover_arguments) {
    const qcu_clover_arguments *a = QCU_ARGUMENTS(qcu_clover_arguments);
    QCU_FOR_ITEMS (item) {
        int x[4];
        const int parity = qcu_item_parity(item),
                  site = qcu_ordered_site(&a->geometry, &a->order, parity, qcu_item_site(item), x);
        QCU_C(hermitian) f[6];
        QCU_NO_UNROLL
        for (int plane = 0; plane < 6; ++plane)
            f[plane] = QCU_K(field_strength)(&a->geometry, &a->links, x,
                                             plane < 3 ? (plane + 1) % 3 : plane - 3,
                                             plane < 3 ? (plane + 2) % 3 : 3);
        QCU_NO_UNROLL
        for (int chirality = 0; chirality < 2; ++chirality) {
            const QCU_C(block) block = QCU_C(clover_block)(f, a->csw[0], a->csw[1], chirality);
            QCU_K(store_block)(a->term[parity], site, chirality, &block);
        }
    }
}
