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

/* i^power r a + c. Signs go into the choice of instruction, since vector compilers do not fold
 * them. */
QCU_INLINE QCU_R(complex)
    QCU_R(crotate_add)(int power, QCU_REAL r, QCU_R(complex) a, QCU_R(complex) c) {
    const QCU_REAL re = power & 1 ? a.im : a.re, im = power & 1 ? a.re : a.im;
    return QCU_R(cmake)((power + 1) & 2 ? QCU_R(fnma)(r, re, c.re) : QCU_R(fma)(r, re, c.re),
                        power & 2 ? QCU_R(fnma)(r, im, c.im) : QCU_R(fma)(r, im, c.im));
}

/* a b, or a* b if `conjugate` */
QCU_INLINE QCU_R(complex) QCU_R(cproduct)(QCU_R(complex) a, bool conjugate, QCU_R(complex) b) {
    return QCU_R(crotate_add)(conjugate ? 3 : 1, a.im, b, QCU_R(cscale)(a.re, b));
}

/* The same, plus c */
QCU_INLINE QCU_R(complex)
    QCU_R(cproduct_add)(QCU_R(complex) a, bool conjugate, QCU_R(complex) b, QCU_R(complex) c) {
    return QCU_R(crotate_add)(conjugate ? 3 : 1, a.im, b, QCU_R(cscale_add)(a.re, b, c));
}

/* a b */
QCU_INLINE QCU_R(complex) QCU_R(cmul)(QCU_R(complex) a, QCU_R(complex) b) {
    return QCU_R(cproduct)(a, false, b);
}

/* a b + c */
QCU_INLINE QCU_R(complex) QCU_R(cmul_add)(QCU_R(complex) a, QCU_R(complex) b, QCU_R(complex) c) {
    return QCU_R(cproduct_add)(a, false, b, c);
}

/* |a|^2 + c */
QCU_INLINE QCU_REAL QCU_R(cnorm_add)(QCU_R(complex) a, QCU_REAL c) {
    return QCU_R(fma)(a.im, a.im, QCU_R(fma)(a.re, a.re, c));
}

/* |a|^2 */
QCU_INLINE QCU_REAL QCU_R(cnorm)(QCU_R(complex) a) {
    return QCU_R(fma)(a.im, a.im, QCU_R(times)(a.re, a.re));
}
