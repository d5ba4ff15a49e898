QCU_KERNEL(QCU_K(random_links), qcu_generate_arguments) {
    const qcu_generate_arguments *a = QCU_ARGUMENTS(qcu_generate_arguments);
    QCU_FOR_ITEMS (site) {
        int x[4];
        qcu_coordinates(&a->geometry, a->parity, (int)site, x);
        qcu_stream stream = qcu_stream_of(a->random, qcu_global_site(&a->geometry, x));
        QCU_C(matrix) u;
        QCU_NO_UNROLL
        for (int i = 0; i < QCU_NC * QCU_NC; ++i)
            u.e[i] = qcu_gaussian_pair(&stream);
        if (!a->random_step) {
            /* The traceless part of (u - u^+)/2 is i sum_a w_a T_a. */
            const double mean = QCU_C(trace)(&u).im / QCU_NC;
            QCU_C(matrix) generator;
            QCU_FOR_UNROLLED (i, QCU_NC * QCU_NC) {
                qcu_complex_f64 z =
                    qcu_csub_f64(u.e[i], QCU_C(entry)(&u, true, i / QCU_NC, i % QCU_NC));
                z.im -= i % (QCU_NC + 1) == 0 ? 2 * mean : 0;
                generator.e[i] = qcu_cscale_f64(a->strength / 2, z);
            }
            u = QCU_C(exponential)(&generator);
        }
        /* The second round removes what nearly parallel rows leave after the first. */
        QCU_NO_UNROLL
        for (int again = 0; again < 2; ++again)
            QCU_C(reunitarise)(&u);
        QCU_K(store_matrix)(qcu_links_part(&a->links, a->mu, a->parity), (int)site, &u);
    }
}

/* Multiplies rows i and j from the left. */
QCU_DEVICE void QCU_K(rotate_rows)(QCU_C(matrix) *m, qcu_quaternion r, int i, int j) {
    QCU_FOR_UNROLLED (k, QCU_NC) {
        const qcu_complex_f64 upper = m->e[QCU_NC * i + k], lower = m->e[QCU_NC * j + k];
        m->e[QCU_NC * i + k] = qcu_cmul_add_f64(r.b, lower, qcu_cmul_f64(r.a, upper));
        m->e[QCU_NC * j + k] = qcu_cmul_add_f64(qcu_cmake_f64(-r.b.re, r.b.im), upper,
                                                qcu_cmul_f64(qcu_conj_f64(r.a), lower));
    }
}

/* Cabibbo and Marinari's update: each SU(2) subgroup in turn is drawn afresh or reflected. */
QCU_KERNEL(QCU_K(update_links), qcu_generate_arguments) {
    const qcu_generate_arguments *a = QCU_ARGUMENTS(qcu_generate_arguments);
    void *field = qcu_links_part(&a->links, a->mu, a->parity);
    QCU_FOR_ITEMS (item) {
        int x[4];
        const int site = qcu_ordered_site(&a->geometry, &a->order, a->parity, (int)item, x);
        qcu_stream stream = qcu_stream_of(a->random, qcu_global_site(&a->geometry, x));
        const QCU_C(matrix) staples = QCU_K(staples)(&a->geometry, &a->links, x, a->mu, 4);
        QCU_C(matrix) u = QCU_K(load_matrix)(field, site), w = QCU_C(mul)(&u, &staples);
        QCU_FOR_UNROLLED (pair, QCU_NC * (QCU_NC - 1) / 2) {
            const int i = pair % 2, j = pair == 0 ? 1 : 2;
            /* The adjoint of w's part in this subgroup, and its length. */
            qcu_quaternion back = {
                qcu_cadd_f64(qcu_conj_f64(w.e[QCU_NC * i + i]), w.e[QCU_NC * j + j]),
                qcu_csub_f64(qcu_conj_f64(w.e[QCU_NC * j + i]), w.e[QCU_NC * i + j])};
            const double length = sqrt(qcu_cnorm_add_f64(back.a, qcu_cnorm_f64(back.b)));
            back.a = length > 0 ? qcu_cscale_f64(1 / length, back.a) : qcu_cmake_f64(1, 0);
            back.b = length > 0 ? qcu_cscale_f64(1 / length, back.b) : qcu_cmake_f64(0, 0);
            const qcu_quaternion r = qcu_quaternion_mul(
                a->random_step ? qcu_draw_quaternion(&stream, a->strength * length / QCU_NC) : back,
                back);
            QCU_K(rotate_rows)(&u, r, i, j);
            QCU_K(rotate_rows)(&w, r, i, j);
        }
        QCU_C(reunitarise)(&u);
        QCU_K(store_matrix)(field, site, &u);
    }
}
