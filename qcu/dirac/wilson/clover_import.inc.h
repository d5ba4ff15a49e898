QCU_DEVICE void QCU_K(view_put_block)(const qcu_view *view, const int x[4], int chirality,
                                      const QCU_C(block) *own) {
    char *site = qcu_view_site(view, x);
    const int stored = QCU_K(stored_chirality)(view, chirality);
    const qcu_clover_format format = view->clover_format;
    QCU_C(block) b = QCU_K(map_block)(view, true, stored, chirality, own);
    QCU_C(shift_block)(&b, view->clover_shift, view->scale);
    QCU_NO_UNROLL
    for (int n = 0; n < 4 * QCU_NC * QCU_NC; ++n) {
        const int i = n / (2 * QCU_NC), j = n % (2 * QCU_NC);
        const qcu_complex_f64 z = QCU_C(block_entry)(&b, i, j);
        if (format == QCU_CLOVER_MATRICES)
            QCU_K(view_put)(view, site + i * view->block_row_gap, stored, n, z);
        else if (i == j)
            QCU_K(view_put)(view, site, stored, i / 2, b.e[i / 2]);
        else if (i > j)
            QCU_K(view_put)(view, site, stored, QCU_K(stored_entry)(format, i, j),
                            format == QCU_CLOVER_UPPER ? qcu_conj_f64(z) : z);
    }
}

/* True unless a block stored as a full matrix differs from its adjoint by more than rounding. */
QCU_DEVICE bool QCU_K(stored_block_is_hermitian)(const qcu_view *view, const int x[4], int stored) {
    const char *site = qcu_view_site(view, x);
    double size = 0, defect = 0;
    if (view->clover_format != QCU_CLOVER_MATRICES)
        return true;
    QCU_NO_UNROLL
    for (int n = 0; n < 4 * QCU_NC * QCU_NC; ++n) {
        const int i = n / (2 * QCU_NC), j = n % (2 * QCU_NC);
        const qcu_complex_f64 z = QCU_K(view_get)(view, site + i * view->block_row_gap, stored, n);
        const qcu_complex_f64 mirrored =
            QCU_K(view_get)(view, site + j * view->block_row_gap, stored, 2 * QCU_NC * j + i);
        size = qcu_cnorm_add_f64(z, size);
        defect = qcu_cnorm_add_f64(qcu_csub_f64(z, qcu_conj_f64(mirrored)), defect);
    }
    return defect <= (view->single ? 1e-11 : 1e-26) * (size + view->scale * view->scale);
}

/* Sums the squares of the term, and counts imported blocks that are not Hermitian. */
QCU_KERNEL(QCU_K(move_clover), qcu_clover_move) {
    const qcu_clover_move *a = QCU_ARGUMENTS(qcu_clover_move);
    double sums[2] = {0, 0};
    QCU_FOR_SUMMED_ITEMS (site) {
        int x[4];
        qcu_coordinates(&a->geometry, a->parity, (int)site, x);
        QCU_NO_UNROLL
        for (int chirality = 0; chirality < 2; ++chirality) {
            const QCU_C(block) b = a->exporting ? QCU_K(load_block)(a->field, (int)site, chirality)
                                                : QCU_K(view_block)(&a->view, x, chirality);
            QCU_FOR_UNROLLED (i, 2 * QCU_NC * QCU_NC)
                sums[0] = qcu_cnorm_add_f64(b.e[i], sums[0]);
            if (a->exporting) {
                QCU_K(view_put_block)(&a->view, x, chirality, &b);
            } else {
                QCU_K(store_block)(a->field, (int)site, chirality, &b);
                sums[1] += !QCU_K(stored_block_is_hermitian)(&a->view, x, chirality);
            }
        }
    }
    QCU_SUBMIT_SUMS(sums, 2);
}

/* Sums the squares of the blocks' traces. The items are the sites of both parities. */
QCU_KERNEL(QCU_K(clover_traces), qcu_allocation) {
    const qcu_allocation *term = QCU_ARGUMENTS(qcu_allocation);
    double sum = 0;
    QCU_FOR_SUMMED_ITEMS (site)
        QCU_FOR_UNROLLED (chirality, 2) {
            const QCU_C(block) b = QCU_K(load_block)(term->data, (int)site, chirality);
            double trace = 0;
            QCU_FOR_UNROLLED (i, QCU_NC)
                trace += b.e[i].re + b.e[i].im;
            sum += trace * trace;
        }
    QCU_SUBMIT_SUMS(&sum, 1);
}
