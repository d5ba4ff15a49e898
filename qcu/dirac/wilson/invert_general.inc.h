/* The inverse of the blocks A = shift + scale C + i twist g_5, which may be indefinite, by
 * elimination with row pivots; and their log det. It stores the Hermitian P and R of A^-1 = P + i
 * g_5 R. */

QCU_DEVICE double QCU_K(square_norm2)(const qcu_complex_f64 *m) {
    double norm2 = 0;
    QCU_NO_UNROLL
    for (int i = 0; i < 2 * QCU_NC; ++i)
        for (int j = 0; j < 2 * QCU_NC; ++j)
            norm2 = qcu_cnorm_add_f64(m[2 * QCU_NC * i + j], norm2);
    return norm2;
}

/* The Hermitian part of i^power m. */
QCU_DEVICE QCU_C(block) QCU_K(hermitian_part)(qcu_dense_matrix m, int power) {
    QCU_C(block) block;
    QCU_FOR_UNROLLED (i, 2 * QCU_NC)
        QCU_FOR_UNROLLED (j, 2 * QCU_NC)
            if (j <= i) {
                const qcu_complex_f64 mirrored =
                    qcu_conj_f64(qcu_crotate_f64(power, *qcu_dense_entry(m, j, i)));
                QCU_C(set_block_entry)(
                    &block, i, j,
                    qcu_cscale_f64(
                        0.5,
                        qcu_cadd_f64(qcu_crotate_f64(power, *qcu_dense_entry(m, i, j)), mirrored)));
            }
    return block;
}

/* Refuses blocks whose condition number exceeds 1e13. */
QCU_KERNEL(QCU_K(invert_general), qcu_invert_arguments) {
    const qcu_invert_arguments *a = QCU_ARGUMENTS(qcu_invert_arguments);
    const qcu_diagonal *d = &a->diagonal;
    double sums[QCU_INVERSE_SUMS] = {0};
    QCU_FOR_SUMMED_ITEMS (site) {
        QCU_NO_UNROLL
        for (int chirality = 0; chirality < 2; ++chirality) {
            QCU_C(block) block = QCU_K(load_block)(d->blocks, (int)site, chirality);
            QCU_C(shift_block)(&block, d->shift, d->scale);
            qcu_complex_f64 entries[4 * QCU_NC * QCU_NC];
            const qcu_dense_matrix m = {entries, 1, 2 * QCU_NC};
            int pivot_rows[2 * QCU_NC];
            QCU_FOR_UNROLLED (i, 2 * QCU_NC) {
                QCU_FOR_UNROLLED (j, 2 * QCU_NC)
                    *qcu_dense_entry(m, i, j) = QCU_C(block_entry)(&block, i, j);
                qcu_dense_entry(m, i, i)->im = chirality ? -d->twist : d->twist;
            }
            const double size2 = QCU_K(square_norm2)(entries) + d->shift * d->shift;
            const qcu_complex_f64 determinant = qcu_invert_dense(m, pivot_rows);
            sums[QCU_SUM_REFUSED] += !(size2 * QCU_K(square_norm2)(entries) < 1e26);
            sums[QCU_SUM_MODULUS] += log(hypot(determinant.re, determinant.im));
            sums[QCU_SUM_ARGUMENT] += d->twist != 0 ? atan2(determinant.im, determinant.re) : 0;
            sums[QCU_SUM_SIGN_CHANGES] += d->twist == 0 && determinant.re < 0;
            block = QCU_K(hermitian_part)(m, 0);
            QCU_K(store_block)(a->inverse, (int)site, chirality, &block);
            if (a->twist_inverse) {
                block = QCU_K(hermitian_part)(m, chirality ? 1 : 3);
                QCU_K(store_block)(a->twist_inverse, (int)site, chirality, &block);
            }
        }
    }
    QCU_SUBMIT_SUMS(sums, QCU_INVERSE_SUMS);
}
