/* The items of these kernels are the sites of one parity. */

QCU_KERNEL(QCU_K(random_links), qcu_generate_arguments) {
    const qcu_generate_arguments *a = QCU_ARGUMENTS(qcu_generate_arguments);
    QCU_FOR_ITEMS (item) {
        const int site = (int)item * QCU_LANES;
        qcu_streams streams = qcu_streams_of(a->random, &a->walk.geometry, a->parity, site);
        QCU_C(matrix) u;
        QCU_NO_UNROLL
        for (int i = 0; i < QCU_NC * QCU_NC; ++i)
            u.e[i] = qcu_gaussian_pairs(&streams);
        if (a->update == QCU_GAUSSIAN_LINKS) {
            const QCU_C(algebra) halves = QCU_C(algebra_part)(&u); /* normal, of width 1/2 */
            u = QCU_C(rotation)(&halves, -2 * a->strength);
        }
        /* The second round removes what nearly parallel rows leave after the first. */
        QCU_NO_UNROLL
        for (int again = 0; again < 2; ++again)
            QCU_C(reunitarise)(&u);
        QCU_K(store_matrix)(qcu_links_part(&a->walk.links, a->mu, a->parity), site, &u);
    }
}

/* Multiplies rows i and j from the left. */
QCU_OUT_OF_LINE_ON_CPU void QCU_K(rotate_rows)(QCU_C(matrix) *m, const qcu_quaternion *r, int i,
                                               int j) {
    QCU_FOR_UNROLLED (k, QCU_NC) {
        const QCU_R(complex) upper = m->e[QCU_NC * i + k], lower = m->e[QCU_NC * j + k];
        m->e[QCU_NC * i + k] = QCU_R(cmul_add)(r->b, lower, QCU_R(cmul)(r->a, upper));
        m->e[QCU_NC * j + k] = QCU_R(cmul_add)(QCU_R(cmake)(-r->b.re, r->b.im), upper,
                                               QCU_R(cmul)(QCU_R(conj)(r->a), lower));
    }
}

/* Cabibbo and Marinari's update: each SU(2) subgroup in turn is drawn afresh or reflected. */
QCU_DEVICE void QCU_K(update)(const qcu_generate_arguments *a, qcu_work qcu_range,
                              const qcu_end_weights *ends) {
    QCU_FOR_ITEMS (n) {
        /* Going back and forth, a GPU starts on the links that it has in its cache. */
        const int64_t place =
            QCU_SIMT && a->parity ? a->walk.geometry.sites - 1 - n : n * QCU_LANES;
        const qcu_item item = qcu_walk_parity(&a->walk, a->parity, (int)place);
        QCU_C(matrix) staples = QCU_K(staples)(&a->walk, &item, a->mu, 4);
        if (ends)
            QCU_K(add_end_staples)(&a->walk, ends, &item, a->mu, &staples);
        QCU_C(matrix) u = QCU_K(own_matrix)(&a->walk.links, a->mu, &item),
                      w = QCU_K(multiply)(&u, &staples);
        qcu_streams streams = qcu_streams_of(a->random, &a->walk.geometry, a->parity, item.site);
        QCU_FOR_COMPACT (pair, QCU_NC * (QCU_NC - 1) / 2) {
            const int i = pair % 2, j = pair == 0 ? 1 : QCU_NC - 1;
            /* The adjoint of w's part in this subgroup, and its length. Without one, it is 1. */
            qcu_quaternion back = {
                QCU_R(cadd)(QCU_R(conj)(w.e[QCU_NC * i + i]), w.e[QCU_NC * j + j]),
                QCU_R(csub)(QCU_R(conj)(w.e[QCU_NC * j + i]), w.e[QCU_NC * i + j])};
            QCU_REAL length = qcu_sqrt_v64(QCU_R(cnorm_add)(back.a, QCU_R(cnorm)(back.b)));
            const QCU_REAL alpha = a->strength * length / QCU_NC;
            for (int lane = 0; lane < QCU_LANES; ++lane)
                if (QCU_LANE(length, lane) == 0)
                    QCU_LANE(back.a.re, lane) = QCU_LANE(length, lane) = 1;
            back.a = QCU_R(cscale)(1 / length, back.a);
            back.b = QCU_R(cscale)(1 / length, back.b);
            const qcu_quaternion r = qcu_quaternion_mul(
                a->update == QCU_HEAT_BATH ? qcu_draw_quaternion(&streams, alpha) : back, back);
            QCU_K(rotate_rows)(&u, &r, i, j);
            QCU_K(rotate_rows)(&w, &r, i, j);
        }
        QCU_C(reunitarise)(&u);
        QCU_K(store_matrix)(qcu_links_part(&a->walk.links, a->mu, a->parity), item.site, &u);
    }
}

QCU_STAPLE_KERNEL(QCU_K(update_links), qcu_generate_arguments) {
    QCU_K(update)(QCU_ARGUMENTS(qcu_generate_arguments), qcu_range, NULL);
}

QCU_STAPLE_KERNEL(QCU_K(update_bounded_links), qcu_generate_arguments) {
    const qcu_generate_arguments *a = QCU_ARGUMENTS(qcu_generate_arguments);
    QCU_K(update)(a, qcu_range, &a->ends);
}
