/* A colour matrix of a block's spin rows s and t. */
QCU_DEVICE QCU_C(matrix) QCU_K(spin_entry)(const QCU_C(block) *b, int s, int t) {
    QCU_C(matrix) m;
    QCU_FOR_UNROLLED (n, QCU_NC * QCU_NC)
        m.e[n] = QCU_C(block_entry)(b, QCU_NC * s + n / QCU_NC, QCU_NC * t + n % QCU_NC);
    return m;
}

/* The trace over spin of sigma_k b. */
QCU_DEVICE QCU_C(matrix) QCU_K(pauli_trace)(const QCU_C(block) *b, int k) {
    const QCU_C(matrix) first = QCU_K(spin_entry)(b, 0, k < 2),
                        second = QCU_K(spin_entry)(b, 1, k == 2);
    QCU_C(matrix) m;
    QCU_FOR_UNROLLED (n, QCU_NC * QCU_NC)
        m.e[n] = qcu_crotate_f64(k == 1, k == 0 ? qcu_cadd_f64(first.e[n], second.e[n])
                                                : qcu_csub_f64(first.e[n], second.e[n]));
    return m;
}

/* x y^+ + y x^+ on one chirality, or the inverse's block. */
QCU_DEVICE QCU_C(block)
    QCU_K(inserted_block)(const qcu_insertion_arguments *a, int site, int chirality) {
    if (a->blocks)
        return QCU_K(load_block)(a->blocks, site, chirality);
    QCU_C(half) x, y;
    QCU_K(load)(x.e, QCU_K(at)(a->x, 8 * QCU_NC, site), 2 * QCU_NC * chirality, 2 * QCU_NC,
                QCU_REUSED);
    QCU_K(load)(y.e, QCU_K(at)(a->y, 8 * QCU_NC, site), 2 * QCU_NC * chirality, 2 * QCU_NC,
                QCU_REUSED);
    QCU_C(block) b;
    QCU_FOR_UNROLLED (i, 2 * QCU_NC)
        QCU_FOR_UNROLLED (j, 2 * QCU_NC)
            if (j <= i)
                QCU_C(set_block_entry)(
                    &b, i, j,
                    qcu_cproduct_add_f64(y.e[j], true, x.e[i],
                                         qcu_cproduct_f64(x.e[j], true, y.e[i])));
    return b;
}

/* The L for which sum Re tr L Q is coefficient tr(C B). By clover_block, tr(C B) = sum tr(K F / i)
 * with K a Pauli trace of B, and tr(K F / i) = Re tr(-i K Q) / 4. */
QCU_KERNEL(QCU_K(insertions), qcu_insertion_arguments) {
    const qcu_insertion_arguments *a = QCU_ARGUMENTS(qcu_insertion_arguments);
    QCU_FOR_ITEMS (site) {
        const QCU_C(block) blocks[2] = {QCU_K(inserted_block)(a, (int)site, 0),
                                        QCU_K(inserted_block)(a, (int)site, 1)};
        QCU_FOR_UNROLLED (k, 3) {
            const QCU_C(matrix) plus = QCU_K(pauli_trace)(&blocks[0], k),
                                minus = QCU_K(pauli_trace)(&blocks[1], k);
            QCU_FOR_UNROLLED (electric, 2) {
                void *field = qcu_links_part(&a->planes,
                                             electric ? qcu_plane_of(k, 3)
                                                      : qcu_plane_of((k + 1) % 3, (k + 2) % 3),
                                             a->parity);
                const double weight =
                    (electric && k != 1 ? 0.25 : -0.25) * a->coefficient * a->csw[electric];
                QCU_C(matrix) l =
                    a->adding ? QCU_K(load_matrix)(field, (int)site) : QCU_C(diagonal_matrix)(0);
                QCU_FOR_UNROLLED (n, QCU_NC * QCU_NC)
                    l.e[n] = qcu_crotate_add_f64(3, weight,
                                                 electric ? qcu_csub_f64(plus.e[n], minus.e[n])
                                                          : qcu_cadd_f64(plus.e[n], minus.e[n]),
                                                 l.e[n]);
                QCU_K(store_matrix)(field, (int)site, &l);
            }
        }
    }
}
