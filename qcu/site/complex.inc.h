/* Complex numbers, laid out like C's and Fortran's. */
typedef struct QCU_R(complex) {
    QCU_REAL re, im;
} QCU_R(complex);

QCU_INLINE QCU_R(complex) QCU_R(cmake)(QCU_REAL re, QCU_REAL im) {
    const QCU_R(complex) z = {re, im};
    return z;
}

QCU_INLINE QCU_R(complex) QCU_R(csplat)(double re, double im) {
    return QCU_R(cmake)(QCU_R(splat)(re), QCU_R(splat)(im));
}

QCU_INLINE QCU_R(complex) QCU_R(conj)(QCU_R(complex) a) { return QCU_R(cmake)(a.re, -a.im); }
QCU_INLINE QCU_R(complex) QCU_R(cneg)(QCU_R(complex) a) { return QCU_R(cmake)(-a.re, -a.im); }

QCU_INLINE QCU_R(complex) QCU_R(cadd)(QCU_R(complex) a, QCU_R(complex) b) {
    return QCU_R(cmake)(a.re + b.re, a.im + b.im);
}

QCU_INLINE QCU_R(complex) QCU_R(csub)(QCU_R(complex) a, QCU_R(complex) b) {
    return QCU_R(cmake)(a.re - b.re, a.im - b.im);
}

/* r a */
QCU_INLINE QCU_R(complex) QCU_R(cscale)(QCU_REAL r, QCU_R(complex) a) {
    return QCU_R(cmake)(QCU_R(times)(r, a.re), QCU_R(times)(r, a.im));
}

/* r a + c */
QCU_INLINE QCU_R(complex) QCU_R(cscale_add)(QCU_REAL r, QCU_R(complex) a, QCU_R(complex) c) {
    return QCU_R(cmake)(QCU_R(fma)(r, a.re, c.re), QCU_R(fma)(r, a.im, c.im));
}

/* i^power a, for power >= 0 */
QCU_INLINE QCU_R(complex) QCU_R(crotate)(int power, QCU_R(complex) a) {
    const QCU_R(complex) turned = power & 1 ? QCU_R(cmake)(-a.im, a.re) : a;
    return power & 2 ? QCU_R(cneg)(turned) : turned;
}

/* a b */
QCU_INLINE QCU_R(complex) QCU_R(cmul)(QCU_R(complex) a, QCU_R(complex) b) {
    return QCU_R(cscale_add)(a.im, QCU_R(crotate)(1, b), QCU_R(cscale)(a.re, b));
}

/* a b + c */
QCU_INLINE QCU_R(complex) QCU_R(cmul_add)(QCU_R(complex) a, QCU_R(complex) b, QCU_R(complex) c) {
    return QCU_R(cscale_add)(a.im, QCU_R(crotate)(1, b), QCU_R(cscale_add)(a.re, b, c));
}

/* |a|^2 + c */
QCU_INLINE QCU_REAL QCU_R(cnorm_add)(QCU_R(complex) a, QCU_REAL c) {
    return QCU_R(fma)(a.im, a.im, QCU_R(fma)(a.re, a.re, c));
}

/* |a|^2 */
QCU_INLINE QCU_REAL QCU_R(cnorm)(QCU_R(complex) a) {
    return QCU_R(fma)(a.im, a.im, QCU_R(times)(a.re, a.re));
}
