/* Clover blocks in a caller's array. */

/* Of a stored block, the place of entry (i, j). A triangle has those with i >= j, the upper one as
 * their conjugates, and one real for each on the diagonal. */
QCU_DEVICE char *QCU_K(stored_entry)(const qcu_view *view, const char *block, int i, int j) {
    const int below = view->clover_format == QCU_CLOVER_LOWER
                          ? i * (i - 1) / 2 + j
                          : j * 2 * QCU_NC - j * (j + 1) / 2 + i - j - 1;
    return (char *)block + (view->clover_format == QCU_CLOVER_MATRICES
                                ? i * view->block_row_stride + j * view->colour_stride
                            : i == j ? i / 2 * view->colour_stride + i % 2 * view->imaginary_stride
                                     : (QCU_NC + below) * view->colour_stride);
}

/* s b s^+, with s the part of the spin map, or of its inverse, for one chirality of qcu's. */
QCU_OUT_OF_LINE_ON_CPU QCU_C(block)
    QCU_K(map_block)(const qcu_view *view, qcu_flow flow, int chirality, const QCU_C(block) *b) {
    if (!view->mapped)
        return *b;
    const int stored = qcu_stored_chirality(view, chirality),
              to = flow == QCU_IMPORT ? chirality : stored, from = to ^ chirality ^ stored;
    QCU_R(complex) s[2][2];
    QCU_FOR_UNROLLED (k, 4)
        s[k / 2][k % 2] = QCU_K(map_entry)(view, flow, 2 * to + k / 2, 2 * from + k % 2);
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
    const char *block = qcu_view_block(view, x, chirality);
    QCU_C(block) b;
    QCU_FOR_COMPACT (i, 2 * QCU_NC)
        QCU_FOR_COMPACT (j, 2 * QCU_NC) {
            if (j > i)
                continue;
            const char *at = QCU_K(stored_entry)(view, block, i, j);
            const double im = i == j ? 0 : qcu_view_real(view, at + view->imaginary_stride);
            QCU_C(set_block_entry)(
                &b, i, j,
                QCU_R(csplat)(qcu_view_real(view, at),
                              view->clover_format == QCU_CLOVER_UPPER ? -im : im));
        }
    QCU_C(shift_block)(&b, QCU_R(splat)(-view->clover_shift / view->scale),
                       QCU_R(splat)(1 / view->scale));
    return QCU_K(map_block)(view, QCU_IMPORT, chirality, &b);
}
