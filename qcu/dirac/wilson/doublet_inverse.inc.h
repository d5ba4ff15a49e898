/* P and Q of doublet.h. Sums the pivots that are not safely positive, and ln det Q^-1. */
QCU_KERNEL(QCU_K(invert_doublet), qcu_doublet_inverse_arguments) {
    const qcu_doublet_inverse_arguments *a = QCU_ARGUMENTS(qcu_doublet_inverse_arguments);
    const qcu_diagonal *d = &a->diagonal;
    double sums[2] = {0, 0};
    QCU_FOR_SUMMED_ITEMS (item) {
        const int site = (int)item * QCU_LANES;
        QCU_NO_UNROLL
        for (int chirality = 0; chirality < 2; ++chirality) {
            QCU_C(block) block = QCU_K(load_block)(d->blocks, site, chirality), p = QCU_ZEROED,
                         q = QCU_ZEROED;
            QCU_C(shift_block)(&block, QCU_R(splat)(d->shift), QCU_R(splat)(d->scale));
            QCU_C(shift_block)(&q, QCU_R(splat)(a->offset), QCU_R(splat)(0));
            QCU_K(add_block_times)(&q, &block, &block);
            QCU_K(invert_counting)(&q, 1e-6 * d->shift * d->shift, sums);
            QCU_K(add_block_times)(&p, &block, &q);
            QCU_K(store_block)(a->p, site, chirality, &p);
            QCU_K(store_block)(a->q, site, chirality, &q);
        }
    }
    QCU_SUBMIT_SUMS(sums, 2);
}
