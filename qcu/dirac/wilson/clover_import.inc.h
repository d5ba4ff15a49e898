QCU_DEVICE void QCU_K(view_put_block)(const qcu_view *view, const int x[4], int chirality,
                                      const QCU_C(block) *own) {
    const bool full = view->clover_format == QCU_CLOVER_MATRICES;
    const char *block = qcu_view_block(view, x, chirality);
    QCU_C(block) b = QCU_K(map_block)(view, QCU_EXPORT, chirality, own);
    QCU_C(shift_block)(&b, view->clover_shift, view->scale);
    QCU_NO_UNROLL
    for (int n = 0; n < 4 * QCU_NC * QCU_NC; ++n) {
        const int i = n / (2 * QCU_NC), j = n % (2 * QCU_NC);
        const qcu_complex_f64 z = QCU_C(block_entry)(&b, i, j);
        if (full || i >= j)
            qcu_view_set_real(view, QCU_K(stored_entry)(view, block, i, j), z.re);
        if (full || i > j)
            qcu_view_set_real(view, QCU_K(stored_entry)(view, block, i, j) + view->imaginary_stride,
                              view->clover_format == QCU_CLOVER_UPPER ? -z.im : z.im);
    }
}

/* Whether a block stored as a full matrix differs from its adjoint by more than rounding. */
QCU_DEVICE bool QCU_K(is_skew)(const qcu_view *view, const char *block) {
    double size = 0, defect = 0;
    if (view->clover_format != QCU_CLOVER_MATRICES)
        return false;
    QCU_NO_UNROLL
    for (int n = 0; n < 4 * QCU_NC * QCU_NC; ++n) {
        const int i = n / (2 * QCU_NC), j = n % (2 * QCU_NC);
        const qcu_complex_f64 z = qcu_view_number(view, QCU_BY_REALS,
                                                  QCU_K(stored_entry)(view, block, i, j)),
                              mirrored = qcu_view_number(view, QCU_BY_REALS,
                                                         QCU_K(stored_entry)(view, block, j, i));
        size = qcu_cnorm_add_f64(z, size);
        defect = qcu_cnorm_add_f64(qcu_csub_f64(z, qcu_conj_f64(mirrored)), defect);
    }
    return !(defect <= (view->single ? 1e-11 : 1e-26) * (size + view->scale * view->scale));
}

/* Sums the squares of the term, and counts imported blocks that are not Hermitian. */
QCU_KERNEL(QCU_K(move_clover), qcu_clover_move) {
    const qcu_clover_move *a = QCU_ARGUMENTS(qcu_clover_move);
    const qcu_view *view = &a->move.view;
    double sums[QCU_MAX_KERNEL_SUMS] = {0};
    QCU_FOR_ITEMS (item) {
        const qcu_visit v = qcu_visit_of(&a->move.over, item, 0);
        QCU_NO_UNROLL
        for (int chirality = 0; chirality < 2; ++chirality) {
            QCU_C(block) b;
            if (a->move.flow == QCU_IMPORT) {
                b = QCU_K(view_block)(view, v.x, chirality);
                QCU_C(shift_block)(&b, -a->shift / a->scale, 1 / a->scale);
                QCU_K(store_block)(a->blocks[v.parity], v.site, chirality, &b);
                sums[1] += QCU_K(is_skew)(view, qcu_view_block(view, v.x, chirality));
            } else {
                b = QCU_K(load_block)(a->blocks[v.parity], v.site, chirality);
                QCU_C(shift_block)(&b, a->shift, a->scale);
                QCU_K(view_put_block)(view, v.x, chirality, &b);
            }
            QCU_FOR_UNROLLED (i, 2 * QCU_NC * QCU_NC)
                sums[0] = qcu_cnorm_add_f64(b.e[i], sums[0]);
        }
    }
    QCU_SUBMIT_SUMS(sums, QCU_MAX_KERNEL_SUMS);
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
