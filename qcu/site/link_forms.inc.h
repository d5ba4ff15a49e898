/* SU(2) from 8 or 4 reals, and SU(3) from 18, 12 or 8.
 *
 * The 8-real form of SU(3) is rational, and regular at the unit matrix. With the stored numbers
 * (p + i q, v1, v2, u), w = (1 + i p, v1, v2) and w' = (1 + i q, u):
 *     row 0         = 2 w / |w|^2 - (1, 0, 0)           the stereographic map onto the 5-sphere
 *     (alpha, beta) = 2 w' / |w'|^2 - (1, 0)            that onto the 3-sphere
 *     row 1         = (0, alpha, beta) - c (alpha v1* + beta v2*) w,    c = 2 / (|w|^2 w0*)
 * Row 1 combines the last two rows of the reflection c w^+ w - 1, whose first row is row 0. */

#if QCU_NC == 3
/* The first two rows from the 8 reals in u, each times its sign. */
QCU_INLINE void QCU_C(expand_stereographic)(QCU_C(matrix) *u, QCU_REAL sign0, QCU_REAL sign1) {
    const QCU_REAL one = QCU_R(splat)(1), p = u->e[0].re, q = u->e[0].im;
    const QCU_R(complex) v1 = u->e[1], v2 = u->e[2];
    const QCU_REAL w0_norm = QCU_R(fma)(p, p, one);
    const QCU_REAL g =
        (sign0 + sign0) * QCU_R(reciprocal)(QCU_R(cnorm_add)(v2, QCU_R(cnorm_add)(v1, w0_norm)));
    const QCU_REAL k =
        (sign1 + sign1) * QCU_R(reciprocal)(QCU_R(cnorm_add)(u->e[3], QCU_R(fma)(q, q, one)));
    const QCU_R(complex) alpha = QCU_R(cmake)(k - sign1, QCU_R(times)(k, q));
    const QCU_R(complex) beta = QCU_R(cscale)(k, u->e[3]);
    u->e[0] = QCU_R(cmake)(g - sign0, QCU_R(times)(g, p));
    u->e[1] = QCU_R(cscale)(g, v1);
    u->e[2] = QCU_R(cscale)(g, v2);
    /* s = -c (alpha v1* + beta v2*) */
    QCU_R(complex) s =
        QCU_R(cproduct_add)(u->e[2], true, beta, QCU_R(cproduct)(u->e[1], true, alpha));
    s = QCU_R(cscale)(-sign0 * QCU_R(reciprocal)(w0_norm), s);
    s = QCU_R(crotate_add)(1, p, s, s);
    u->e[3] = QCU_R(crotate_add)(1, p, s, s);
    u->e[4] = QCU_R(cmul_add)(s, v1, alpha);
    u->e[5] = QCU_R(cmul_add)(s, v2, beta);
}

#endif

/* On entry the first reals/2 entries of u hold the stored numbers. */
QCU_INLINE void QCU_C(expand_link)(QCU_C(matrix) *u, int reals) {
#if QCU_NC == 3
    if (reals == 8)
        QCU_C(expand_stereographic)(u, QCU_R(splat)(1), QCU_R(splat)(1));
#endif
    if (reals < 2 * QCU_NC * QCU_NC)
        QCU_C(complete_last_row)(u);
}
