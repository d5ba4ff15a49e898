/* A GPU keeps the products for all m in registers. The CPU has room for those of one. */
#ifndef QCU_MASKS_TOGETHER
#define QCU_MASKS_TOGETHER (QCU_SIMT ? 4 : 1)
#endif

/* products[k][s] = left[s][s ^ d] . right[s ^ m][s ^ m ^ d ^ offset]*, for m = first + k. */
QCU_DEVICE void QCU_K(colour_products)(const qcu_pair_arguments *a, int parity, int site, int d,
                                       int first, QCU_R(complex) products[][4]) {
    const QCU_SCALAR *left[4], *right[4];
    QCU_FOR_UNROLLED (s, 4) {
        const int other = s ^ first, stride = a->column_spins == 1 ? 0 : QCU_NC;
        left[s] = QCU_K(at)(qcu_part_at(&a->left, stride * (s ^ d), parity, 0), 8 * QCU_NC, site);
        right[s] = QCU_K(at)(qcu_part_at(&a->right, stride * (other ^ d ^ a->offset), parity, 0),
                             8 * QCU_NC, site) +
                   qcu_real_offset(8, 2 * QCU_NC * other) / 8;
        QCU_FOR_UNROLLED (k, QCU_MASKS_TOGETHER)
            products[k][s] = QCU_R(csplat)(0, 0);
    }
    QCU_NO_UNROLL
    for (int column = 0; column < a->columns; ++column) {
        QCU_FOR_UNROLLED (c, QCU_NC)
            QCU_FOR_UNROLLED (s, 4) {
                QCU_R(complex) x, y;
                QCU_K(load)(&x, left[s], QCU_NC * s + c, 1, QCU_REUSED);
                QCU_FOR_UNROLLED (k, QCU_MASKS_TOGETHER) {
                    QCU_K(load)(&y, right[s ^ k], c, 1, QCU_REUSED);
                    products[k][s] = QCU_R(cproduct_add)(y, true, x, products[k][s]);
                }
            }
        QCU_FOR_UNROLLED (s, 4) {
            left[s] += a->left.column_bytes / 8;
            right[s] += a->right.column_bytes / 8;
        }
    }
}

/* The CPU asks for the next block, since it reads more streams than hardware prefetchers follow. */
QCU_DEVICE void QCU_K(prefetch_columns)(const qcu_parts *parts, int first, int end, int parity,
                                        int site) {
    const int lines = 8 * QCU_NC * QCU_LANES / QCU_BLOCK;
    for (int column = first; !QCU_SIMT && column < end; ++column) {
        const QCU_SCALAR *next = QCU_K(at)(qcu_part_at(parts, column, parity, 0), 8 * QCU_NC,
                                           (site | (QCU_BLOCK - 1)) + 1);
        QCU_FOR_UNROLLED (line, lines)
            qcu_prefetch(next +
                         (ptrdiff_t)QCU_BLOCK * (line + site % QCU_BLOCK / QCU_LANES * lines));
    }
}

QCU_KERNEL(QCU_K(contract_pairs), qcu_pair_arguments) {
    const qcu_pair_arguments *a = QCU_ARGUMENTS(qcu_pair_arguments);
    QCU_FOR_ITEMS (n) {
        const int parity = qcu_item_parity(n * QCU_LANES), site = qcu_item_site(n * QCU_LANES);
        QCU_R(complex) sums[4][4] = QCU_ZEROED;
        QCU_NO_UNROLL
        for (int d = 0; d < a->column_spins; ++d) {
            QCU_K(prefetch_columns)(&a->left, d * a->columns, (d + 1) * a->columns, parity, site);
            if (a->right.data != a->left.data)
                QCU_K(prefetch_columns)(&a->right, d * a->columns, (d + 1) * a->columns, parity,
                                        site);
            QCU_FOR_COMPACT (group, 4 / QCU_MASKS_TOGETHER) {
                QCU_R(complex) products[QCU_MASKS_TOGETHER][4];
                if (QCU_MASKS_TOGETHER == 1 && a->terms[group] == 0)
                    continue;
                QCU_K(colour_products)(a, parity, site, d, group, products);
                QCU_FOR_UNROLLED (k, QCU_MASKS_TOGETHER)
                    QCU_FOR_COMPACT (term, 4) {
                        const qcu_aligned_complex *w = a->weights->of[d][group + k][term];
                        /* A GPU would wait for the weights behind each branch. */
                        if (QCU_SIMT || term < a->terms[group + k])
                            QCU_FOR_UNROLLED (s, 4)
                                sums[group + k][term] =
                                    QCU_R(cmul_add)(QCU_R(csplat)(w[s].re, w[s].im), products[k][s],
                                                    sums[group + k][term]);
                    }
            }
        }
        const qcu_value_places places = qcu_value_places_of(&a->geometry, parity, site);
        int slot = 0;
        QCU_FOR_COMPACT (i, 16)
            if (i % 4 < a->terms[i / 4])
                qcu_put_values(a->values, &a->geometry, slot++, &places, sums[i / 4][i % 4]);
    }
}
