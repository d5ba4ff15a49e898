/* Spin projection straight from storage. */

#if QCU_ON_CUDA && QCU_FIXED

/* The two integers of a site's number n. */
QCU_DEVICE int QCU_K(load_word)(const QCU_SCALAR *site, int n) {
    const int4 bits = ((const int4 *)site)[QCU_BLOCK * (n / 4)];
    const int words[4] = {bits.x, bits.y, bits.z, bits.w};
    return words[n % 4];
}

/* Adding the integers first halves the conversions to float. The result is the same. */
QCU_DEVICE QCU_C(vector)
    QCU_K(load_projected)(const QCU_SCALAR *psi, int mu, int spin, QCU_REAL sign) {
    const int plus = 0x0101, minus = 0xFF01; /* the bytes (1, 1) and (1, -1) */
    const bool imaginary = qcu_gamma_is_imaginary(mu);
    const int weights = (sign < 0) != qcu_gamma_is_negative(mu, spin) ? minus : plus;
    QCU_C(vector) v;
    QCU_FOR_UNROLLED (c, QCU_NC) {
        const int upper = QCU_K(load_word)(psi, QCU_NC * spin + c),
                  lower = QCU_K(load_word)(psi, QCU_NC * qcu_gamma_column(mu, spin) + c);
        v.e[c].re = (float)__dp2a_lo((int)__byte_perm(upper, lower, imaginary ? 0x7610 : 0x5410),
                                     imaginary ? weights ^ plus ^ minus : weights, 0);
        v.e[c].im = (float)__dp2a_lo((int)__byte_perm(upper, lower, imaginary ? 0x5432 : 0x7632),
                                     weights, 0);
    }
    return v;
}

#else

QCU_DEVICE QCU_C(vector)
    QCU_K(load_projected)(const QCU_SCALAR *psi, int mu, int spin, QCU_REAL sign) {
    QCU_C(vector) upper, lower;
    QCU_K(load)(upper.e, psi, QCU_NC * spin, QCU_NC, QCU_REUSED);
    QCU_K(load)(lower.e, psi, QCU_NC * qcu_gamma_column(mu, spin), QCU_NC, QCU_REUSED);
    return QCU_C(project_spin)(upper.e, lower.e, mu, spin, sign);
}

#endif
