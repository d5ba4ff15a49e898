#if QCU_NC == 3

/* The colour matrix of a propagator between two spins. */
QCU_DEVICE QCU_C(matrix)
    QCU_K(colour_matrix)(const qcu_parts *s, int parity, int site, int sink, int source) {
    QCU_C(matrix) m;
    QCU_FOR_UNROLLED (j, 3) {
        QCU_R(complex) column[3];
        QCU_K(load)(column, QCU_K(at)(qcu_part_at(s, 3 * source + j, parity, 0), 24, site),
                    3 * sink, 3, QCU_REUSED);
        QCU_FOR_UNROLLED (i, 3)
            m.e[3 * i + j] = column[i];
    }
    return m;
}

QCU_OUT_OF_LINE_ON_CPU void QCU_K(add_colour_matrix)(QCU_C(matrix) *__restrict__ sum,
                                                     qcu_complex_f64 z, const qcu_parts *s,
                                                     int parity, int site, int sink, int source) {
    const QCU_C(matrix) m = QCU_K(colour_matrix)(s, parity, site, sink, source);
    QCU_FOR_UNROLLED (n, 9)
        sum->e[n] = QCU_R(cmul_add)(QCU_R(csplat)(z.re, z.im), m.e[n], sum->e[n]);
}

/* sum_cc' += e_abc e_a'b'c' x_aa' y_bb' */
QCU_OUT_OF_LINE_ON_CPU void QCU_K(add_diquark)(QCU_C(matrix) *__restrict__ sum,
                                               const QCU_C(matrix) *x, const QCU_C(matrix) *y) {
    QCU_FOR_UNROLLED (n, 9)
        QCU_FOR_UNROLLED (turn, 4) {
            const int i = 1 + turn / 2, j = 1 + turn % 2, sign = i == j ? 0 : 2;
            const QCU_R(complex) a = x->e[(n / 3 + i) % 3 * 3 + (n + j) % 3],
                                 b = y->e[(n / 3 + 3 - i) % 3 * 3 + (n + 3 - j) % 3];
            sum->e[n] =
                QCU_R(crotate_add)(sign + 1, a.im, b, QCU_R(crotate_add)(sign, a.re, b, sum->e[n]));
        }
}

/* exchange (T S2)_C'A', plus tr T S2 if C' = A'. */
QCU_DEVICE QCU_C(matrix)
    QCU_K(third_quark)(const qcu_baryon_arguments *a, int parity, int site, int a2, int c2) {
    const qcu_sparse_gamma *t = &a->projector;
    QCU_C(matrix) sum = QCU_C(diagonal_matrix)(0);
    QCU_NO_UNROLL
    for (int k = 0; k < t->count[c2]; ++k)
        QCU_K(add_colour_matrix)(&sum, qcu_cscale_f64(a->exchange, t->entry[c2][k]), &a->quarks[2],
                                 parity, site, t->column[c2][k], a2);
    const int traced = c2 == a2 ? 4 * t->width : 0;
    QCU_NO_UNROLL
    for (int n = 0; n < traced; ++n)
        QCU_K(add_colour_matrix)(&sum, t->entry[n % 4][n / 4], &a->quarks[2], parity, site,
                                 t->column[n % 4][n / 4], n % 4);
    return sum;
}

/* Four runs of items take the same block of sites, one for each A', and so share it in the cache.
 * Each meets its C' = A' first, so that the threads of a warp stay together. */
QCU_KERNEL(QCU_K(contract_baryon), qcu_baryon_arguments) {
    const qcu_baryon_arguments *a = QCU_ARGUMENTS(qcu_baryon_arguments);
    const qcu_sparse_gamma *d = &a->diquark;
    QCU_FOR_ITEMS (item) {
        const int64_t place = item * QCU_LANES,
                      n = place / QCU_BLOCK / 4 * QCU_BLOCK + place % QCU_BLOCK;
        const int parity = qcu_item_parity(n), site = qcu_item_site(n),
                  a2 = (int)(place / QCU_BLOCK % 4);
        QCU_R(complex) sum = QCU_R(csplat)(0, 0);
        QCU_C(matrix) middle[4] = QCU_ZEROED; /* (D S1 D^+)_AA' */
        for (int i = 0; i < 3; ++i)
            if (i == 0 || a->quarks[i].data != a->quarks[0].data)
                QCU_K(prefetch_columns)(&a->quarks[i], 3 * a2, 3 * a2 + 3, parity, site);
        QCU_FOR_COMPACT (s, 4) {
            QCU_NO_UNROLL
            for (int k = 0; k < d->count[s] * d->count[a2]; ++k) {
                const int i = k % d->count[s], j = k / d->count[s];
                QCU_K(add_colour_matrix)(
                    &middle[s], qcu_cproduct_f64(d->entry[a2][j], true, d->entry[s][i]),
                    &a->quarks[1], parity, site, d->column[s][i], d->column[a2][j]);
            }
        }
        QCU_NO_UNROLL
        for (int turn = 0; turn < 4; ++turn) {
            const int c2 = a2 ^ turn;
            if (!d->count[a2] || (turn && !a->projector.count[c2]))
                continue;
            QCU_C(matrix) pair = QCU_C(diagonal_matrix)(0);
            QCU_FOR_COMPACT (s, 4)
                if (d->count[s]) {
                    const QCU_C(matrix) first =
                        QCU_K(colour_matrix)(&a->quarks[0], parity, site, s, c2);
                    QCU_K(add_diquark)(&pair, &first, &middle[s]);
                }
            const QCU_C(matrix) third = QCU_K(third_quark)(a, parity, site, a2, c2);
            QCU_FOR_UNROLLED (i, 9)
                sum = QCU_R(cmul_add)(pair.e[i], third.e[i], sum);
        }
        const qcu_value_places places = qcu_value_places_of(&a->geometry, parity, site);
        qcu_put_values(a->values, &a->geometry, a2, &places, sum);
    }
}

/* Adds the conjugate of the derivative by one line, where a lane is on the slice. The batch index
 * is that line's pair of spins. */
QCU_KERNEL(QCU_K(open_line), qcu_open_line_arguments) {
    const qcu_open_line_arguments *a = QCU_ARGUMENTS(qcu_open_line_arguments);
    const int own = QCU_BATCH_INDEX;
    const qcu_end_values sink = {{{a->geometry.origin[3] + a->slice, -1}}, {1, 0}};
    QCU_FOR_ITEMS (n) {
        const int parity = qcu_item_parity(n * QCU_LANES), site = qcu_item_site(n * QCU_LANES);
        if (!qcu_any_lane(qcu_values_at(&sink, qcu_times_of(&a->geometry, site))))
            continue;
        QCU_C(matrix) sum = QCU_C(diagonal_matrix)(0);
        QCU_NO_UNROLL
        for (int i = 0; i < 16; ++i) {
            QCU_C(matrix) second = QCU_C(diagonal_matrix)(0);
            QCU_NO_UNROLL
            for (int j = 0; j < 16; ++j)
                if (a->weights->of[own][i][j].re != 0 || a->weights->of[own][i][j].im != 0)
                    QCU_K(add_colour_matrix)(&second, a->weights->of[own][i][j], &a->others[1],
                                             parity, site, j / 4, j % 4);
            const QCU_C(matrix) first =
                QCU_K(colour_matrix)(&a->others[0], parity, site, i / 4, i % 4);
            QCU_K(add_diquark)(&sum, &first, &second);
        }
        const QCU_C(matrix) former = QCU_K(colour_matrix)(&a->out, parity, site, own / 4, own % 4);
        QCU_FOR_UNROLLED (k, 9) {
            const QCU_R(complex) z = QCU_R(cadd)(former.e[k], QCU_R(conj)(sum.e[k]));
            QCU_K(store)(QCU_K(at)(qcu_part_at(&a->out, own % 4 * 3 + k % 3, parity, 0), 24, site),
                         own / 4 * 3 + k / 3, 1, &z, QCU_REUSED);
        }
    }
}

#endif
