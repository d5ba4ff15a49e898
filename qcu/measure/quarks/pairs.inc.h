/* products[s] = left[s][s ^ d] . right[s ^ m][s ^ m ^ d ^ offset]* */
QCU_DEVICE void QCU_K(colour_products)(const qcu_pair_arguments *a, int parity, int site, int d,
                                       int m, QCU_R(complex) products[4]) {
    const QCU_SCALAR *left[4], *right[4];
    QCU_FOR_UNROLLED (s, 4) {
        const int other = s ^ m, stride = a->column_spins == 1 ? 0 : QCU_NC;
        left[s] = QCU_K(at)(qcu_part_at(&a->left, stride * (s ^ d), parity, 0), 8 * QCU_NC, site);
        right[s] = QCU_K(at)(qcu_part_at(&a->right, stride * (other ^ d ^ a->offset), parity, 0),
                             8 * QCU_NC, site) +
                   qcu_real_offset(8, 2 * QCU_NC * other) / 8;
        products[s] = QCU_R(csplat)(0, 0);
    }
    QCU_NO_UNROLL
    for (int column = 0; column < a->columns; ++column) {
        QCU_FOR_UNROLLED (c, QCU_NC)
            QCU_FOR_UNROLLED (s, 4) {
                QCU_R(complex) x, y;
                QCU_K(load)(&x, left[s], QCU_NC * s + c, 1, QCU_REUSED);
                QCU_K(load)(&y, right[s], c, 1, QCU_REUSED);
                products[s] = QCU_R(cproduct_add)(y, true, x, products[s]);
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

/* Runs of items take the same block of sites, one for each m in use, and so share it in the cache.
 */
QCU_PAIRING_KERNEL(QCU_K(contract_pairs), qcu_pair_arguments, 80) {
    const qcu_pair_arguments *a = QCU_ARGUMENTS(qcu_pair_arguments);
    QCU_FOR_ITEMS (item) {
        const int64_t place = item * QCU_LANES;
        const int run = (int)(place / QCU_BLOCK), turn = run % a->mask_count, m = a->masks[turn];
        const int64_t n = (int64_t)(run / a->mask_count) * QCU_BLOCK + place % QCU_BLOCK;
        const int parity = qcu_item_parity(n), site = qcu_item_site(n);
        QCU_R(complex) sums[4] = QCU_ZEROED, products[4];
        QCU_NO_UNROLL
        for (int d = 0; d < a->column_spins; ++d) {
            if (!QCU_SIMT && d % a->mask_count == turn) {
                QCU_K(prefetch_columns)(&a->left, d * a->columns, (d + 1) * a->columns, parity,
                                        site);
                if (a->right.data != a->left.data)
                    QCU_K(prefetch_columns)(&a->right, d * a->columns, (d + 1) * a->columns, parity,
                                            site);
            }
            QCU_K(colour_products)(a, parity, site, d, m, products);
            QCU_FOR_UNROLLED (term, 4)
                QCU_FOR_UNROLLED (s, 4) {
                    const qcu_aligned_complex w = a->weights->of[d][term][s][m];
                    sums[term] =
                        QCU_R(cmul_add)(QCU_R(csplat)(w.re, w.im), products[s], sums[term]);
                }
        }
        const qcu_value_places places = qcu_value_places_of(&a->geometry, parity, site);
        QCU_FOR_UNROLLED (term, 4)
            if (term < a->terms[m])
                qcu_put_values(a->values, &a->geometry, a->first_slot[m] + term, &places,
                               sums[term]);
    }
}
