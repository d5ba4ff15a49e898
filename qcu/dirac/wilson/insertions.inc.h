/* The derivative of the clover term C. For a Hermitian spin-colour matrix B at each site, tr(C B)
 * is sum Re tr L_mu,nu Q_mu,nu, and the clover derivative inserts these L into the leaves Q. */

/* B on one chirality: the weighted sum of A^-1 and of x y^+ + y x^+ over all parts. */
QCU_OUT_OF_LINE_ON_CPU QCU_C(block)
    QCU_K(inserted_block)(const qcu_quark_force_arguments *a, int parity, int site, int chirality) {
    QCU_C(block) b = QCU_ZEROED;
    if (a->inverses[parity]) {
        b = QCU_K(load_block)(a->inverses[parity], site, chirality);
        QCU_C(shift_block)(&b, QCU_R(splat)(0), QCU_R(splat)(a->inverse_weight));
    }
    QCU_NO_UNROLL
    for (int part = 0; part < a->parts; ++part) {
        QCU_C(half) v[2];
        QCU_FOR_UNROLLED (k, 2)
            QCU_K(load)(v[k].e,
                        QCU_K(at)(qcu_force_vector(a, k, part, parity).local, 8 * QCU_NC, site),
                        2 * QCU_NC * chirality, 2 * QCU_NC, QCU_REUSED);
        QCU_FOR_UNROLLED (i, 2 * QCU_NC) {
            v[0].e[i] = QCU_R(cscale)(QCU_R(splat)(a->weight), v[0].e[i]);
            QCU_FOR_UNROLLED (j, 2 * QCU_NC)
                if (j <= i) {
                    QCU_R(complex) z = QCU_C(block_entry)(&b, i, j);
                    QCU_FOR_UNROLLED (k, 2)
                        z = QCU_R(cproduct_add)(v[k].e[j], true, v[1 - k].e[i], z);
                    QCU_C(set_block_entry)(&b, i, j, z);
                }
        }
    }
    return b;
}

/* The B that does for dC what this one does for the change of the exponential term. */
QCU_DEVICE void QCU_K(pull_back)(const qcu_quark_force_arguments *a, int parity, int site,
                                 int chirality, QCU_C(block) *b) {
    const qcu_exponential *x = &a->exponential;
    const QCU_C(block) c = QCU_K(load_block)(x->plain[parity], site, chirality);
    const QCU_REAL end = qcu_values_at(&x->ends, qcu_times_of(&a->walk.geometry, site));
    QCU_K(exponential_series)(x, &c, b);
    QCU_C(shift_block)(b, QCU_R(splat)(0), 1 + x->ratio * end);
}

/* Entry n of the colour matrix that is the trace over spin of sigma_k b. */
QCU_DEVICE QCU_R(complex) QCU_K(pauli_trace)(const QCU_C(block) *b, int k, int n) {
    const int i = n / QCU_NC, j = n % QCU_NC;
    const QCU_R(complex) first = QCU_C(block_entry)(b, i, QCU_NC * (k < 2) + j),
                         second = QCU_C(block_entry)(b, QCU_NC + i, QCU_NC * (k == 2) + j);
    return QCU_R(crotate)(k == 1, k == 0 ? QCU_R(cadd)(first, second) : QCU_R(csub)(first, second));
}

/* By clover_block, tr(C B) = sum tr(K F / i) with K a Pauli trace of B, and
 * tr(K F / i) = Re tr(-i K Q) / 4. */
QCU_DEVICE void QCU_K(insert)(const qcu_quark_force_arguments *a, qcu_work qcu_range,
                              qcu_clover_kind kind) {
    QCU_FOR_ITEMS (item) {
        const int parity = qcu_item_parity(item * QCU_LANES),
                  site = qcu_item_site(item * QCU_LANES);
        QCU_C(block) plus = QCU_K(inserted_block)(a, parity, site, 0),
                     minus = QCU_K(inserted_block)(a, parity, site, 1);
        if (kind == QCU_EXPONENTIAL_CLOVER) {
            QCU_K(pull_back)(a, parity, site, 0, &plus);
            QCU_K(pull_back)(a, parity, site, 1, &minus);
        }
        QCU_FOR_UNROLLED (k, 3)
            QCU_FOR_COMPACT (electric, 2) {
                void *field = qcu_links_part(
                    &a->planes,
                    electric ? qcu_plane_of(k, 3) : qcu_plane_of((k + 1) % 3, (k + 2) % 3), parity);
                const QCU_REAL weight =
                    QCU_R(splat)((electric && k != 1 ? 0.25 : -0.25) * a->csw[electric]);
                QCU_C(matrix) l =
                    a->adding ? QCU_K(load_matrix)(field, site) : QCU_C(diagonal_matrix)(0);
                QCU_FOR_UNROLLED (n, QCU_NC * QCU_NC)
                    l.e[n] = QCU_R(crotate_add)(3, weight,
                                                QCU_R(cscale_add)(QCU_R(splat)(1 - 2 * electric),
                                                                  QCU_K(pauli_trace)(&minus, k, n),
                                                                  QCU_K(pauli_trace)(&plus, k, n)),
                                                l.e[n]);
                QCU_K(store_matrix)(field, site, &l);
            }
    }
}

QCU_KERNEL(QCU_K(insertions), qcu_quark_force_arguments) {
    QCU_K(insert)(QCU_ARGUMENTS(qcu_quark_force_arguments), qcu_range, QCU_STANDARD_CLOVER);
}

QCU_KERNEL(QCU_K(exponential_insertions), qcu_quark_force_arguments) {
    QCU_K(insert)(QCU_ARGUMENTS(qcu_quark_force_arguments), qcu_range, QCU_EXPONENTIAL_CLOVER);
}
