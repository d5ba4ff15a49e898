/* Inverts a block without exchanging rows, and so counts as refused each pivot that is not safely
 * positive. Adds to those and to ln det. */
QCU_DEVICE void QCU_K(invert_counting)(QCU_C(block) *block, double least_pivot, double sums[2]) {
    QCU_REAL pivots[2 * QCU_NC];
    QCU_C(invert_definite_block)(block, pivots);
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

/* The inverse of the untwisted blocks shift + scale C on all lanes, with their log det. It rounds
 * the result while that is in the cache. */
QCU_OUT_OF_LINE_ON_CPU void QCU_K(invert_sites)(const qcu_invert_arguments *a, int site,
                                                double sums[2]) {
    const double least_pivot = 1e-3 * fabs(a->diagonal.shift) + 1e-30;
    QCU_NO_UNROLL
    for (int chirality = 0; chirality < 2; ++chirality) {
        QCU_C(block) block = QCU_K(load_block)(a->diagonal.blocks, site, chirality);
        QCU_C(shift_block)(&block, QCU_R(splat)(a->diagonal.shift),
                           QCU_R(splat)(a->diagonal.scale));
        QCU_K(invert_counting)(&block, least_pivot, sums);
        QCU_K(store_block)(a->inverse, site, chirality, &block);
    }
    __asm__ volatile("" : : : "memory");
#define QCU_ROUND_TO(id, tag, ...)                                                                 \
    for (int lane = 0; (id) != QCU_F64 && (id) == a->rounding.storage && lane < QCU_LANES; ++lane) \
        QCU_PASTE(qcu_, QCU_GROUP, _round_site_, tag)(&a->rounding, site + lane);
    QCU_BUILT_STORAGE_LIST(QCU_ROUND_TO, ~)
#undef QCU_ROUND_TO
}

QCU_KERNEL(QCU_K(invert_definite), qcu_invert_arguments) {
    const qcu_invert_arguments *a = QCU_ARGUMENTS(qcu_invert_arguments);
    double sums[2] = {0, 0};
    QCU_FOR_SUMMED_ITEMS (item)
        QCU_K(invert_sites)(a, (int)item * QCU_LANES, sums);
    QCU_SUBMIT_SUMS(sums, 2);
}

/* The clover term C from the field strength, in the order yz zx xy xt yt zt. */
QCU_KERNEL(QCU_K(clover_term), qcu_clover_arguments) {
    const qcu_clover_arguments *a = QCU_ARGUMENTS(qcu_clover_arguments);
    double sums[2] = {0, 0};
    QCU_FOR_ITEMS (n)
        QCU_FOR_KNOWN_ROWS (&a->walk) {
            const qcu_item item = qcu_walk_both(&a->walk, n * QCU_LANES);
            QCU_C(hermitian) f[6];
            QCU_NO_UNROLL
            for (int plane = 0; plane < 6; ++plane)
                f[plane] =
                    QCU_K(field_strength)(&a->walk, &item, plane < 3 ? (plane + 1) % 3 : plane - 3,
                                          plane < 3 ? (plane + 2) % 3 : 3);
            QCU_NO_UNROLL
            for (int chirality = 0; chirality < 2; ++chirality) {
                const QCU_C(block) block = QCU_C(clover_block)(f, QCU_R(splat)(a->csw[0]),
                                                               QCU_R(splat)(a->csw[1]), chirality);
                QCU_K(store_block)(a->term[item.parity], item.site, chirality, &block);
            }
            __asm__ volatile("" : : : "memory");
            if (a->inversions[item.parity].inverse)
                QCU_K(invert_sites)(&a->inversions[item.parity], item.site, sums);
        }
    QCU_SUBMIT_SUMS(sums, 1);
}
