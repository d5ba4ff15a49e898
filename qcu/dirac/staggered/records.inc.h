QCU_DEVICE QCU_D(matrix)
    QCU_K(source_link)(const qcu_record_arguments *a, int which, const int x[4], int site, int mu) {
    const void *holder = qcu_holder_of(
        qcu_padded_part_of(&a->walk.geometry, &a->from[which], 0, qcu_parity_of(x), mu), &site);
    return QCU_D(load_matrix)(holder, site);
}

/* The matrix that a hop of K has on the item's site. */
QCU_DEVICE QCU_D(matrix) QCU_K(hop_matrix)(const qcu_record_arguments *a, const qcu_item *item,
                                           int mu, bool far, bool backward) {
    const int steps = far ? 3 : 1;
    int x[4];
    qcu_step(item->x, mu, backward ? -steps : 0, x);
    const int site = backward ? qcu_far_site(&a->walk.geometry, x) : item->site;
    QCU_D(matrix) m = QCU_K(source_link)(a, far ? 2 : 0, x, site, mu);
    if (!far && a->of_more != 0) {
        const QCU_D(matrix) more = QCU_K(source_link)(a, 1, x, site, mu);
        QCU_D(add_scaled)(&m, a->of_more, &more);
    }
    QCU_D(scale)(&m, qcu_cscale_f64((far ? a->of_long : 1) * (backward ? -1 : 1),
                                    qcu_hop_phase(&a->phases, &a->walk.geometry, x, mu, steps)));
    return backward ? QCU_D(oriented)(&m, true) : m;
}

#if QCU_NC == 3
/* The numbers of the scaled form, whose factor is a cube root of the determinant. False unless they
 * give the matrix back. */
QCU_DEVICE bool QCU_K(encode_scaled)(const qcu_record_arguments *a, const QCU_D(matrix) *exact,
                                     QCU_C(matrix) *numbers) {
    const qcu_complex_f64 det = QCU_D(determinant)(exact);
    const double size = cbrt(sqrt(qcu_cnorm_f64(det))), angle = atan2(det.im, det.re) / 3;
    qcu_complex_f64 turn = qcu_cmake_f64(cos(angle), sin(angle));
    /* Of the three roots, one that keeps the first row away from the form's pole. */
    if (qcu_cproduct_f64(turn, true, exact->e[0]).re < -size / 2)
        turn = qcu_cmul_f64(turn, qcu_cmake_f64(-0.5, 1.5 * QCU_OVER_ROOT_3));
    QCU_D(matrix) special = *exact;
    QCU_D(scale)(&special, qcu_cscale_f64(1 / size, qcu_conj_f64(turn)));
    QCU_C(matrix) u = QCU_K(encode_link)(size > 0 ? special : QCU_D(diagonal_matrix)(1), 8, 1);
    *numbers = u;
    special.e[0] = qcu_cscale_f64(size, turn);
    const QCU_R(complex) factor = QCU_K(encode_link)(special, 18, a->to.unit).e[0];
    numbers->e[QCU_SCALED_NUMBERS - 1] = factor;
    QCU_K(decode_link)(&u, 8);
    QCU_C(scale)(&u, factor);
    return QCU_K(reproduces)(&u, a->to.unit, exact, a->tolerance);
}
#endif

/* Where a piece has several numbers, the record is put together first. */
QCU_KERNEL(QCU_K(make_records), qcu_record_arguments) {
    const qcu_record_arguments *a = QCU_ARGUMENTS(qcu_record_arguments);
    const int mu = QCU_BATCH_INDEX, piece = (qcu_piece_reals(sizeof(QCU_SCALAR)) + 1) / 2;
    double misses[2] = {0, 0};
    QCU_FOR_ITEMS (n) {
        const qcu_item item = qcu_walk_both(&a->walk, n);
        QCU_SCALAR *place =
            QCU_K(link_place)(qcu_links_part(&a->to, mu, item.parity), a->to.reals, item.site);
        QCU_R(complex) record[QCU_MOST_RECORD_NUMBERS + QCU_NC * QCU_NC];
        int count = 0;
        QCU_NO_UNROLL
        for (int k = 0; k < 4; count += a->numbers[k++ % 2]) {
            if (a->numbers[k % 2] == 0)
                continue;
            const QCU_D(matrix) exact = QCU_K(hop_matrix)(a, &item, mu, k % 2, k / 2);
            QCU_C(matrix) stored = QCU_K(encode_link)(exact, 2 * QCU_NC * QCU_NC, a->to.unit);
            misses[1] += 0 * QCU_D(inner)(&exact, &exact);
            if (QCU_FIXED)
                misses[1] += !QCU_K(reproduces)(&stored, a->to.unit, &exact, a->tolerance);
#if QCU_NC == 3
            if (a->numbers[k % 2] == QCU_SCALED_NUMBERS)
                misses[0] += !QCU_K(encode_scaled)(a, &exact, &stored);
#endif
            QCU_FOR_UNROLLED (i, QCU_NC * QCU_NC) {
                const QCU_R(complex) z =
                    QCU_FIXED ? QCU_R(cadd)(stored.e[i], QCU_R(csplat)(QCU_ROUNDER, QCU_ROUNDER))
                              : stored.e[i];
                if (piece > 1)
                    record[count + i] = z;
                else if (i < a->numbers[k % 2])
                    QCU_K(store)(place, count + i, 1, &z, QCU_STREAMED);
            }
        }
        for (int first = 0; piece > 1 && first < count; first += piece)
            QCU_K(store)(place, first, piece, &record[first], QCU_STREAMED);
    }
    QCU_SUBMIT_SUMS(misses, 2);
}
