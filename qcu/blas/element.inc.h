/* What an operator's function sees. */
typedef struct QCU_R(coefficients) {
    QCU_REAL a, b, c, d;
    QCU_R(complex) ca, cb, cc, cd;
} QCU_R(coefficients);

/* One complex number of each operand, and the running sums. */
typedef struct QCU_R(element) {
    QCU_R(complex) x, y, z, w, v;
    double sums[QCU_MAX_KERNEL_SUMS];
} QCU_R(element);

typedef void (*QCU_R(element_function))(const QCU_R(coefficients) *k, QCU_R(element) *e);

/* *sum += Re a* b, in double */
QCU_INLINE void QCU_R(add_real_dot)(double *sum, QCU_R(complex) a, QCU_R(complex) b) {
    *sum = qcu_fma_f64(a.im, b.im, qcu_fma_f64(a.re, b.re, *sum));
}

/* (sum[0], sum[1]) += a* b, in double */
QCU_INLINE void QCU_R(add_dot)(double *sum, QCU_R(complex) a, QCU_R(complex) b) {
    QCU_R(add_real_dot)(sum, a, b);
    sum[1] = qcu_fma_f64(-(double)a.im, b.re, qcu_fma_f64(a.re, b.im, sum[1]));
}

/* *sum += |a|^2, in double */
QCU_INLINE void QCU_R(add_norm2)(double *sum, QCU_R(complex) a) { QCU_R(add_real_dot)(sum, a, a); }

QCU_INLINE QCU_R(coefficients) QCU_R(round_coefficients)(const qcu_coefficients *k) {
    const QCU_R(coefficients) rounded = {(QCU_REAL)k->a,
                                         (QCU_REAL)k->b,
                                         (QCU_REAL)k->c,
                                         (QCU_REAL)k->d,
                                         QCU_R(csplat)(k->ca.re, k->ca.im),
                                         QCU_R(csplat)(k->cb.re, k->cb.im),
                                         QCU_R(csplat)(k->cc.re, k->cc.im),
                                         QCU_R(csplat)(k->cd.re, k->cd.im)};
    return rounded;
}

QCU_INLINE QCU_R(complex) *QCU_R(operand)(QCU_R(element) *e, int index) {
    return index == 0   ? &e->x
           : index == 1 ? &e->y
           : index == 2 ? &e->z
           : index == 3 ? &e->w
                        : &e->v;
}

/* Reals `re` and `im` of an operand stored in either precision. */
QCU_INLINE QCU_R(complex) QCU_R(fetch)(const void *operand, bool narrow, int64_t re, int64_t im) {
    if (narrow)
        return QCU_R(cmake)(((const float *)operand)[re], ((const float *)operand)[im]);
    return QCU_R(csplat)(((const double *)operand)[re], ((const double *)operand)[im]);
}

QCU_INLINE void QCU_R(deposit)(void *operand, bool narrow, int64_t re, int64_t im,
                               QCU_R(complex) z) {
    if (narrow) {
        ((float *)operand)[re] = (float)z.re;
        ((float *)operand)[im] = (float)z.im;
    } else {
        ((double *)operand)[re] = z.re;
        ((double *)operand)[im] = z.im;
    }
}

/* Applies the operator to the element whose parts are reals `re` and `im` of every operand. */
QCU_DEVICE void QCU_R(drive_element)(void *const *operands, const QCU_R(coefficients) *k,
                                     QCU_R(element_function) function, qcu_blas_row row, int64_t re,
                                     int64_t im, QCU_R(element) *e) {
    QCU_FOR_UNROLLED (i, QCU_MAX_OPERANDS)
        if (i < row.operands && row.access[i] != 'w')
            *QCU_R(operand)(e, i) = QCU_R(fetch)(operands[i], row.narrow >> i & 1, re, im);
    function(k, e);
    QCU_FOR_UNROLLED (i, QCU_MAX_OPERANDS)
        if (i < row.operands && row.access[i] != 'r')
            QCU_R(deposit)(operands[i], row.narrow >> i & 1, re, im, *QCU_R(operand)(e, i));
}
