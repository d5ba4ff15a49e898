/* The exponential of the clover term, its derivative, and the boundary terms. */

/* sum += the part of a b on and below the diagonal, for sums that end up Hermitian. */
QCU_SHARED void QCU_K(add_block_times)(QCU_C(block) *__restrict__ sum, const QCU_C(block) *a,
                                       const QCU_C(block) *b) {
    QCU_FOR_UNROLLED (i, 2 * QCU_NC)
        QCU_FOR_UNROLLED (j, 2 * QCU_NC)
            if (j <= i) {
                QCU_R(complex) z = QCU_C(block_entry)(sum, i, j);
                QCU_FOR_UNROLLED (k, 2 * QCU_NC)
                    z = QCU_R(cmul_add)(QCU_C(block_entry)(a, i, k), QCU_C(block_entry)(b, k, j),
                                        z);
                QCU_C(set_block_entry)(sum, i, j, z);
            }
}

/* With X = ratio c, Horner's rule goes e <- 1 + X e / k from k = degree down. It gives
 * (exp X - 1) / X, and for a `direction` B replaces that by d exp(X + s B) / ds at s = 0. */
QCU_DEVICE QCU_C(block) QCU_K(exponential_series)(const qcu_exponential *x, const QCU_C(block) *c,
                                                  QCU_C(block) *direction) {
    const QCU_REAL zero = QCU_R(splat)(0), one = QCU_R(splat)(1);
    const QCU_C(block) nothing = QCU_ZEROED;
    QCU_C(block) e = nothing, slope = nothing, next;
    QCU_C(shift_block)(&e, one, zero);
    QCU_NO_UNROLL
    for (int k = x->degree; k >= 1; --k) {
        if (direction) {
            next = nothing;
            QCU_K(add_block_times)(&next, c, &slope);
            QCU_C(shift_block)(&next, zero, QCU_R(splat)(x->ratio));
            QCU_K(add_block_times)(&next, direction, &e);
            QCU_C(shift_block)(&next, zero, QCU_R(splat)(1.0 / k));
            slope = next;
        }
        if (k > 1) {
            next = nothing;
            QCU_K(add_block_times)(&next, c, &e);
            QCU_C(shift_block)(&next, one, QCU_R(splat)(x->ratio / k));
            e = next;
        }
    }
    if (direction)
        *direction = slope;
    return e;
}

/* From the plain term C to (A - mass) / hop. It counts the blocks that are too large for the
 * series. */
QCU_KERNEL(QCU_K(finish_term), qcu_finish_arguments) {
    const qcu_finish_arguments *a = QCU_ARGUMENTS(qcu_finish_arguments);
    const qcu_exponential *x = &a->exponential;
    double refused = 0;
    QCU_FOR_SUMMED_ITEMS (item) {
        const int parity = qcu_item_parity(item * QCU_LANES),
                  site = qcu_item_site(item * QCU_LANES);
        const QCU_REAL end = qcu_values_at(&x->ends, qcu_times_of(&a->geometry, site));
        if (!x->degree && !qcu_any_lane(end))
            continue;
        QCU_NO_UNROLL
        for (int chirality = 0; chirality < 2; ++chirality) {
            QCU_C(block) c = QCU_K(load_block)(x->plain[parity], site, chirality);
            if (x->degree) {
                QCU_REAL size2 = QCU_R(splat)(0);
                QCU_FOR_UNROLLED (n, 2 * QCU_NC * QCU_NC)
                    size2 += (n < QCU_NC ? 1.0 : 2.0) * QCU_R(cnorm)(c.e[n]);
                for (int lane = 0; lane < QCU_LANES; ++lane)
                    refused += QCU_LANE(size2, lane) > x->most_size2;
                const QCU_C(block) series = QCU_K(exponential_series)(x, &c, NULL);
                QCU_C(block) product = QCU_ZEROED;
                QCU_K(add_block_times)(&product, &c, &series);
                c = product;
            }
            QCU_C(shift_block)(&c, end, 1 + x->ratio * end);
            QCU_K(store_block)(a->term[parity], site, chirality, &c);
        }
    }
    QCU_SUBMIT_SUMS(&refused, 1);
}
