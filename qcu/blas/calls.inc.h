/* The named BLAS calls, for one kind of operand. */

QCU_API qcu_status QCU_CALL(zero)(QCU_LEADING, QCU_OPERAND *x) {
    return QCU_RUN(zero, QCU_NO_COEFFICIENTS, NULL, x, NULL, NULL, NULL);
}

QCU_API qcu_status QCU_CALL(copy)(QCU_LEADING, const QCU_OPERAND *x, QCU_OPERAND *y) {
    return QCU_RUN(copy, QCU_NO_COEFFICIENTS, NULL, x, y, NULL, NULL);
}

QCU_API qcu_status QCU_CALL(ax)(QCU_LEADING, double a, QCU_OPERAND *x) {
    return QCU_RUN(ax, qcu_reals(a, 0, 0), NULL, x, NULL, NULL, NULL);
}

QCU_API qcu_status QCU_CALL(xpy)(QCU_LEADING, const QCU_OPERAND *x, QCU_OPERAND *y) {
    return QCU_RUN(xpy, QCU_NO_COEFFICIENTS, NULL, x, y, NULL, NULL);
}

QCU_API qcu_status QCU_CALL(mxpy)(QCU_LEADING, const QCU_OPERAND *x, QCU_OPERAND *y) {
    return QCU_RUN(mxpy, QCU_NO_COEFFICIENTS, NULL, x, y, NULL, NULL);
}

QCU_API qcu_status QCU_CALL(axpy)(QCU_LEADING, double a, const QCU_OPERAND *x, QCU_OPERAND *y) {
    return QCU_RUN(axpy, qcu_reals(a, 0, 0), NULL, x, y, NULL, NULL);
}

QCU_API qcu_status QCU_CALL(xpay)(QCU_LEADING, const QCU_OPERAND *x, double a, QCU_OPERAND *y) {
    return QCU_RUN(xpay, qcu_reals(a, 0, 0), NULL, x, y, NULL, NULL);
}

QCU_API qcu_status QCU_CALL(axpby)(QCU_LEADING, double a, const QCU_OPERAND *x, double b,
                                   QCU_OPERAND *y) {
    return QCU_RUN(axpby, qcu_reals(a, b, 0), NULL, x, y, NULL, NULL);
}

QCU_API qcu_status QCU_CALL(caxpy)(QCU_LEADING, qcu_complex_f64 ca, const QCU_OPERAND *x,
                                   QCU_OPERAND *y) {
    return QCU_RUN(caxpy, qcu_one_complex(ca), NULL, x, y, NULL, NULL);
}

QCU_API qcu_status QCU_CALL(caxpby)(QCU_LEADING, qcu_complex_f64 ca, const QCU_OPERAND *x,
                                    qcu_complex_f64 cb, QCU_OPERAND *y) {
    return QCU_RUN(caxpby, qcu_two_complexes(ca, cb), NULL, x, y, NULL, NULL);
}

QCU_API qcu_status QCU_CALL(cxpaypbz)(QCU_LEADING, const QCU_OPERAND *x, qcu_complex_f64 ca,
                                      const QCU_OPERAND *y, qcu_complex_f64 cb, QCU_OPERAND *z) {
    return QCU_RUN(cxpaypbz, qcu_two_complexes(ca, cb), NULL, x, y, z, NULL);
}

QCU_API qcu_status QCU_CALL(caxpbypz)(QCU_LEADING, qcu_complex_f64 ca, const QCU_OPERAND *x,
                                      qcu_complex_f64 cb, const QCU_OPERAND *y, QCU_OPERAND *z) {
    return QCU_RUN(caxpbypz, qcu_two_complexes(ca, cb), NULL, x, y, z, NULL);
}

QCU_API qcu_status QCU_CALL(caxpbypczpw)(QCU_LEADING, qcu_complex_f64 ca, const QCU_OPERAND *x,
                                         qcu_complex_f64 cb, const QCU_OPERAND *y,
                                         qcu_complex_f64 cc, const QCU_OPERAND *z, QCU_OPERAND *w) {
    return QCU_RUN(caxpbypczpw, qcu_three_complexes(ca, cb, cc), NULL, x, y, z, w);
}

QCU_API qcu_status QCU_CALL(axpyBzpcx)(QCU_LEADING, double a, QCU_OPERAND *x, QCU_OPERAND *y,
                                       double b, const QCU_OPERAND *z, double c) {
    return QCU_RUN(axpyBzpcx, qcu_reals(a, b, c), NULL, x, y, z, NULL);
}

QCU_API qcu_status QCU_CALL(axpyZpbx)(QCU_LEADING, double a, QCU_OPERAND *x, QCU_OPERAND *y,
                                      const QCU_OPERAND *z, double b) {
    return QCU_RUN(axpyZpbx, qcu_reals(a, b, 0), NULL, x, y, z, NULL);
}

QCU_API qcu_status QCU_CALL(cabxpyAx)(QCU_LEADING, double a, qcu_complex_f64 cb, QCU_OPERAND *x,
                                      QCU_OPERAND *y) {
    qcu_coefficients k = qcu_reals(a, 0, 0);
    k.cb = cb;
    return QCU_RUN(cabxpyAx, k, NULL, x, y, NULL, NULL);
}

QCU_API qcu_status QCU_CALL(caxpyXmaz)(QCU_LEADING, qcu_complex_f64 ca, QCU_OPERAND *x,
                                       QCU_OPERAND *y, const QCU_OPERAND *z) {
    return QCU_RUN(caxpyXmaz, qcu_one_complex(ca), NULL, x, y, z, NULL);
}

QCU_API qcu_status QCU_CALL(caxpbypzYmbw)(QCU_LEADING, qcu_complex_f64 ca, const QCU_OPERAND *x,
                                          qcu_complex_f64 cb, QCU_OPERAND *y, QCU_OPERAND *z,
                                          const QCU_OPERAND *w) {
    return QCU_RUN(caxpbypzYmbw, qcu_two_complexes(ca, cb), NULL, x, y, z, w);
}

QCU_API qcu_status QCU_CALL(tripleCGUpdate)(QCU_LEADING, double a, double b, const QCU_OPERAND *x,
                                            QCU_OPERAND *y, QCU_OPERAND *z, QCU_OPERAND *w) {
    return QCU_RUN(tripleCGUpdate, qcu_reals(a, b, 0), NULL, x, y, z, w);
}

QCU_API qcu_status QCU_CALL(norm2)(QCU_LEADING, const QCU_OPERAND *x, double *norm2) {
    return QCU_RUN(norm2, QCU_NO_COEFFICIENTS, norm2, x, NULL, NULL, NULL);
}

QCU_API qcu_status QCU_CALL(real_dot)(QCU_LEADING, const QCU_OPERAND *x, const QCU_OPERAND *y,
                                      double *dot) {
    return QCU_RUN(real_dot, QCU_NO_COEFFICIENTS, dot, x, y, NULL, NULL);
}

QCU_API qcu_status QCU_CALL(dot)(QCU_LEADING, const QCU_OPERAND *x, const QCU_OPERAND *y,
                                 qcu_complex_f64 *dot) {
    return QCU_RUN(dot, QCU_NO_COEFFICIENTS, (double *)dot, x, y, NULL, NULL);
}

QCU_API qcu_status QCU_CALL(axpy_norm2)(QCU_LEADING, double a, const QCU_OPERAND *x, QCU_OPERAND *y,
                                        double *norm2) {
    return QCU_RUN(axpy_norm2, qcu_reals(a, 0, 0), norm2, x, y, NULL, NULL);
}

QCU_API qcu_status QCU_CALL(caxpy_norm2)(QCU_LEADING, qcu_complex_f64 ca, const QCU_OPERAND *x,
                                         QCU_OPERAND *y, double *norm2) {
    return QCU_RUN(caxpy_norm2, qcu_one_complex(ca), norm2, x, y, NULL, NULL);
}
