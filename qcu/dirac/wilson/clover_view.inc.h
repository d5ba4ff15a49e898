/* Clover blocks in a caller's array. */

/* The array's block that holds this chirality of qcu's. */
QCU_DEVICE int QCU_K(stored_chirality)(const qcu_view *view, int chirality) {
    const bool swapped =
        view->mapped && qcu_cnorm_add_f64(view->map[0][0], qcu_cnorm_f64(view->map[0][1])) == 0;
    return chirality ^ (int)swapped;
}

/* Which complex number of a stored block holds entry (i, j), for i >= j, or its mirror image. */
QCU_DEVICE int QCU_K(stored_entry)(qcu_clover_format format, int i, int j) {
    const int n = 2 * QCU_NC;
    if (format == QCU_CLOVER_MATRICES)
        return n * i + j;
    if (i == j)
        return i / 2;
    return QCU_NC +
           (format == QCU_CLOVER_LOWER ? i * (i - 1) / 2 + j : j * n - j * (j + 1) / 2 + i - j - 1);
}

/* s b s^+, with s the part of the spin map, or of its inverse, between these chiralities. */
QCU_OUT_OF_LINE_ON_CPU QCU_C(block)
    QCU_K(map_block)(const qcu_view *view, bool inverse, int to, int from, const QCU_C(block) *b) {
    if (!view->mapped)
        return *b;
    QCU_R(complex) s[2][2];
    QCU_FOR_UNROLLED (k, 4)
        s[k / 2][k % 2] = QCU_K(map_entry)(view, inverse, 2 * to + k / 2, 2 * from + k % 2);
    QCU_C(block) mapped;
    QCU_FOR_COMPACT (i, 2 * QCU_NC)
        QCU_FOR_COMPACT (j, 2 * QCU_NC) {
            if (j > i)
                continue;
            QCU_R(complex) sum = QCU_R(csplat)(0, 0);
            QCU_FOR_UNROLLED (k, 4) {
                const QCU_R(complex) weight =
                    QCU_R(cmul)(s[i / QCU_NC][k / 2], QCU_R(conj)(s[j / QCU_NC][k % 2]));
                sum = QCU_R(cmul_add)(weight,
                                      QCU_C(block_entry)(b, QCU_NC * (k / 2) + i % QCU_NC,
                                                         QCU_NC * (k % 2) + j % QCU_NC),
                                      sum);
            }
            QCU_C(set_block_entry)(&mapped, i, j, sum);
        }
    return mapped;
}

QCU_OUT_OF_LINE_ON_CPU QCU_C(block)
    QCU_K(view_block)(const qcu_view *view, const int x[4], int chirality) {
    const char *site = qcu_view_site(view, x);
    const int stored = QCU_K(stored_chirality)(view, chirality);
    const qcu_clover_format format = view->clover_format;
    QCU_C(block) b;
    QCU_FOR_COMPACT (i, 2 * QCU_NC)
        QCU_FOR_COMPACT (j, 2 * QCU_NC) {
            if (j > i)
                continue;
            QCU_R(complex) z = QCU_K(view_get)(view, site + i * view->block_row_gap, stored,
                                               QCU_K(stored_entry)(format, i, j));
            z.re = i == j && i % 2 && format != QCU_CLOVER_MATRICES ? z.im : z.re;
            QCU_C(set_block_entry)(&b, i, j, format == QCU_CLOVER_UPPER ? QCU_R(conj)(z) : z);
        }
    QCU_C(shift_block)(&b, QCU_R(splat)(-view->clover_shift / view->scale),
                       QCU_R(splat)(1 / view->scale));
    return QCU_K(map_block)(view, false, chirality, stored, &b);
}
