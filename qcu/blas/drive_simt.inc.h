/* The driver for a thread an item. An item is two complex numbers: one piece in f32, and in f64 the
 * two pieces of the same site that follow each other. */

QCU_DEVICE void QCU_R(fetch_pair)(const void *operand, bool narrow, int64_t item, int64_t first,
                                  QCU_R(complex) pair[2]) {
    if (narrow) {
        const float4 piece = ((const float4 *)operand)[item];
        pair[0] = QCU_R(cmake)(piece.x, piece.y);
        pair[1] = QCU_R(cmake)(piece.z, piece.w);
    } else {
        QCU_FOR_UNROLLED (j, 2) {
            const double2 piece = ((const double2 *)operand)[first + j * QCU_BLOCK];
            pair[j] = QCU_R(csplat)(piece.x, piece.y);
        }
    }
}

QCU_DEVICE void QCU_R(deposit_pair)(void *operand, bool narrow, int64_t item, int64_t first,
                                    const QCU_R(complex) pair[2]) {
    if (narrow)
        ((float4 *)operand)[item] =
            make_float4((float)pair[0].re, (float)pair[0].im, (float)pair[1].re, (float)pair[1].im);
    else
        QCU_FOR_UNROLLED (j, 2)
            ((double2 *)operand)[first + j * QCU_BLOCK] = make_double2(pair[j].re, pair[j].im);
}

QCU_DEVICE void QCU_R(drive_item)(const qcu_blas_job *job, const QCU_R(coefficients) *k,
                                  QCU_R(element_function) function, qcu_blas_row row, bool blocked,
                                  int64_t item, QCU_R(element) *e) {
    const int64_t first = 2 * item - (item & (QCU_BLOCK - 1));
    if (!blocked) {
        QCU_FOR_UNROLLED (j, 2) {
            const int64_t n = first + j * QCU_BLOCK;
            if (n < job->count)
                QCU_R(drive_element)(job->operand, k, function, row, 2 * n, 2 * n + 1, e);
        }
        return;
    }
    QCU_R(complex) pairs[QCU_MAX_OPERANDS][2] = {};
    QCU_FOR_UNROLLED (i, row.operands)
        if (row.access[i] != 'w')
            QCU_R(fetch_pair)(job->operand[i], row.narrow >> i & 1, item, first, pairs[i]);
    QCU_FOR_UNROLLED (j, 2) {
        QCU_FOR_UNROLLED (i, row.operands)
            *QCU_R(operand)(e, i) = pairs[i][j];
        function(k, e);
        QCU_FOR_UNROLLED (i, row.operands)
            pairs[i][j] = *QCU_R(operand)(e, i);
    }
    QCU_FOR_UNROLLED (i, row.operands)
        if (row.access[i] != 'r')
            QCU_R(deposit_pair)(job->operand[i], row.narrow >> i & 1, item, first, pairs[i]);
}

QCU_DEVICE void QCU_R(drive)(const qcu_blas_job *job, qcu_work qcu_range,
                             QCU_R(element_function) function, qcu_blas_row row) {
    const QCU_R(coefficients) k = QCU_R(round_coefficients)(&job->coefficients);
    QCU_R(element) e = {};
    if (row.sums == 0) {
        QCU_FOR_ITEMS (item)
            QCU_R(drive_item)(job, &k, function, row, job->blocked, item, &e);
        return;
    }
    if (job->blocked)
        QCU_FOR_SUMMED_ITEMS (item)
            QCU_R(drive_item)(job, &k, function, row, true, item, &e);
    else
        QCU_FOR_SUMMED_ITEMS (item)
            QCU_R(drive_item)(job, &k, function, row, false, item, &e);
    QCU_SUBMIT_SUMS(e.sums, row.sums);
}
