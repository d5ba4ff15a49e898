/* The driver for vector lanes. The loop over a block has a fixed length and independent turns, each
 * with sums of its own, so that the compiler turns the scalar operator into vector code. */
#ifndef QCU_VECTORISE
#if !QCU_TUNED
#define QCU_VECTORISE
#elif defined(__clang__)
#define QCU_VECTORISE _Pragma("clang loop unroll(disable)")
#else
#define QCU_VECTORISE _Pragma("GCC ivdep") _Pragma("GCC unroll 1")
#endif
#endif

/* `count` elements from real `first` on; `step` reals lie between them, `gap` between their parts.
 */
QCU_DEVICE void QCU_R(drive_block)(void *const *operands, const QCU_R(coefficients) *k,
                                   QCU_R(element_function) function, qcu_blas_row row,
                                   int64_t first, int count, int step, int gap,
                                   double sums[][QCU_BLOCK]) {
    QCU_VECTORISE
    for (int64_t lane = 0; lane < count; ++lane) {
        QCU_R(element) e;
        QCU_FOR_UNROLLED (i, QCU_MAX_OPERANDS)
            *QCU_R(operand)(&e, i) = QCU_R(csplat)(0, 0);
        QCU_FOR_UNROLLED (s, QCU_MAX_KERNEL_SUMS)
            e.sums[s] = s < row.sums ? sums[s][lane] : 0;
        QCU_R(drive_element)(operands, k, function, row, first + step * lane,
                             first + step * lane + gap, &e);
        QCU_FOR_UNROLLED (s, QCU_MAX_KERNEL_SUMS)
            if (s < row.sums)
                sums[s][lane] = e.sums[s];
    }
}

QCU_DEVICE void QCU_R(drive)(const qcu_blas_job *job, qcu_work qcu_range,
                             QCU_R(element_function) function, qcu_blas_row row) {
    const QCU_R(coefficients) k = QCU_R(round_coefficients)(&job->coefficients);
    void *const operands[] = {job->operand[0], job->operand[1], job->operand[2], job->operand[3],
                              job->operand[4]};
    double lanes[QCU_MAX_KERNEL_SUMS][QCU_BLOCK] = {{0}}, sums[QCU_MAX_KERNEL_SUMS] = {0};
    if (job->blocked)
        QCU_FOR_ITEMS (block)
            QCU_R(drive_block)(operands, &k, function, row, block * 2 * QCU_BLOCK, QCU_BLOCK, 1,
                               QCU_BLOCK, lanes);
    else
        QCU_FOR_ITEMS (block) {
            const int64_t left = job->count - block * QCU_BLOCK;
            QCU_R(drive_block)(operands, &k, function, row, block * 2 * QCU_BLOCK,
                               left < QCU_BLOCK ? (int)left : QCU_BLOCK, 2, 1, lanes);
        }
    for (int s = 0; s < row.sums; ++s)
        for (int lane = 0; lane < QCU_BLOCK; ++lane)
            sums[s] += lanes[s][lane];
    QCU_SUBMIT_SUMS(sums, row.sums);
}
