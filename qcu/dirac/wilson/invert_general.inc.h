/* Inverting twisted and indefinite blocks. */

typedef struct QCU_C(square) {
    qcu_complex_f64 e[2 * QCU_NC][2 * QCU_NC];
} QCU_C(square);

QCU_DEVICE double QCU_K(square_norm2)(const QCU_C(square) *m) {
    double norm2 = 0;
    QCU_NO_UNROLL
    for (int i = 0; i < 2 * QCU_NC; ++i)
        for (int j = 0; j < 2 * QCU_NC; ++j)
            norm2 = qcu_cnorm_add_f64(m->e[i][j], norm2);
    return norm2;
}

QCU_DEVICE void QCU_K(swap_entries)(qcu_complex_f64 *a, qcu_complex_f64 *b) {
    const qcu_complex_f64 kept = *a;
    *a = *b;
    *b = kept;
}

/* Gauss-Jordan in place with row pivoting. Returns the determinant. */
QCU_DEVICE qcu_complex_f64 QCU_K(invert_square)(QCU_C(square) *m) {
    qcu_complex_f64 determinant = {1, 0};
    int chosen[2 * QCU_NC];
    QCU_NO_UNROLL
    for (int k = 0; k < 2 * QCU_NC; ++k) {
        chosen[k] = k;
        for (int i = k + 1; i < 2 * QCU_NC; ++i)
            if (qcu_cnorm_f64(m->e[i][k]) > qcu_cnorm_f64(m->e[chosen[k]][k]))
                chosen[k] = i;
        for (int j = 0; j < 2 * QCU_NC; ++j)
            QCU_K(swap_entries)(&m->e[k][j], &m->e[chosen[k]][j]);
        const qcu_complex_f64 pivot = m->e[k][k], inverse = qcu_cscale_f64(1 / qcu_cnorm_f64(pivot),
                                                                           qcu_conj_f64(pivot));
        determinant = qcu_cmul_f64(determinant, chosen[k] == k ? pivot : qcu_cneg_f64(pivot));
        m->e[k][k] = qcu_cmake_f64(1, 0);
        for (int j = 0; j < 2 * QCU_NC; ++j)
            m->e[k][j] = qcu_cmul_f64(inverse, m->e[k][j]);
        QCU_NO_UNROLL
        for (int i = 0; i < 2 * QCU_NC; ++i) {
            if (i == k)
                continue;
            const qcu_complex_f64 factor = qcu_cneg_f64(m->e[i][k]);
            m->e[i][k] = qcu_cmake_f64(0, 0);
            for (int j = 0; j < 2 * QCU_NC; ++j)
                m->e[i][j] = qcu_cmul_add_f64(factor, m->e[k][j], m->e[i][j]);
        }
    }
    QCU_NO_UNROLL
    for (int k = 2 * QCU_NC - 1; k >= 0; --k)
        for (int i = 0; i < 2 * QCU_NC; ++i)
            QCU_K(swap_entries)(&m->e[i][k], &m->e[i][chosen[k]]);
    return determinant;
}

/* The Hermitian part of i^power m. */
QCU_DEVICE QCU_C(block) QCU_K(hermitian_part)(const QCU_C(square) *m, int power) {
    QCU_C(block) block;
    QCU_FOR_UNROLLED (i, 2 * QCU_NC)
        QCU_FOR_UNROLLED (j, 2 * QCU_NC)
            if (j <= i) {
                const qcu_complex_f64 mirrored = qcu_conj_f64(qcu_crotate_f64(power, m->e[j][i]));
                QCU_C(set_block_entry)(
                    &block, i, j,
                    qcu_cscale_f64(0.5,
                                   qcu_cadd_f64(qcu_crotate_f64(power, m->e[i][j]), mirrored)));
            }
    return block;
}

/* Refuses blocks whose condition number exceeds 1e13. */
QCU_KERNEL(QCU_K(invert_general), qcu_invert_arguments) {
    const qcu_invert_arguments *a = QCU_ARGUMENTS(qcu_invert_arguments);
    const qcu_diagonal *d = &a->diagonal;
    double sums[QCU_INVERSE_SUMS] = {0, 0, 0, 0};
    QCU_FOR_SUMMED_ITEMS (site) {
        QCU_NO_UNROLL
        for (int chirality = 0; chirality < 2; ++chirality) {
            QCU_C(block) block = QCU_K(load_block)(d->blocks, (int)site, chirality);
            QCU_C(shift_block)(&block, d->shift, d->scale);
            QCU_C(square) m;
            QCU_FOR_UNROLLED (i, 2 * QCU_NC) {
                QCU_FOR_UNROLLED (j, 2 * QCU_NC)
                    m.e[i][j] = QCU_C(block_entry)(&block, i, j);
                m.e[i][i].im = chirality ? -d->twist : d->twist;
            }
            const double size2 = QCU_K(square_norm2)(&m) + d->shift * d->shift;
            const qcu_complex_f64 determinant = QCU_K(invert_square)(&m);
            sums[QCU_SUM_REFUSED] += !(size2 * QCU_K(square_norm2)(&m) < 1e26);
            sums[QCU_SUM_MODULUS] += log(hypot(determinant.re, determinant.im));
            sums[QCU_SUM_PHASE] += d->twist != 0 ? atan2(determinant.im, determinant.re) : 0;
            sums[QCU_SUM_SIGN_CHANGES] += d->twist == 0 && determinant.re < 0;
            block = QCU_K(hermitian_part)(&m, 0);
            QCU_K(store_block)(a->inverse, (int)site, chirality, &block);
            if (a->twist_inverse) {
                block = QCU_K(hermitian_part)(&m, chirality ? 1 : 3);
                QCU_K(store_block)(a->twist_inverse, (int)site, chirality, &block);
            }
        }
    }
    QCU_SUBMIT_SUMS(sums, QCU_INVERSE_SUMS);
}
