/* The inverse of the untwisted blocks shift + scale C on all lanes, with their log det. It
 * exchanges no rows, and so counts as refused each pivot that is not safely positive. */
QCU_KERNEL(QCU_K(invert_definite), qcu_invert_arguments) {
    const qcu_invert_arguments *a = QCU_ARGUMENTS(qcu_invert_arguments);
    const double least_pivot = 1e-3 * fabs(a->diagonal.shift) + 1e-30;
    double sums[2] = {0, 0};
    QCU_FOR_SUMMED_ITEMS (item) {
        const int site = (int)item * QCU_LANES;
        QCU_NO_UNROLL
        for (int chirality = 0; chirality < 2; ++chirality) {
            QCU_C(block) block = QCU_K(load_block)(a->diagonal.blocks, site, chirality);
            QCU_REAL pivots[2 * QCU_NC];
            QCU_C(shift_block)(&block, QCU_R(splat)(a->diagonal.shift),
                               QCU_R(splat)(a->diagonal.scale));
            QCU_C(invert_definite_block)(&block, pivots);
            QCU_K(store_block)(a->inverse, site, chirality, &block);
            for (int lane = 0; lane < QCU_LANES; ++lane) {
                double determinant = 1;
                QCU_FOR_UNROLLED (i, 2 * QCU_NC) {
                    const double pivot = QCU_K(lane)(pivots[i], lane);
                    sums[QCU_SUM_REFUSED] += !(pivot > least_pivot && pivot < 1e30);
                    determinant *= pivot;
                }
                sums[QCU_SUM_MODULUS] += log(determinant);
            }
        }
    }
    QCU_SUBMIT_SUMS(sums, 2);
}
