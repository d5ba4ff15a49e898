/* Spinors and the spin structure of a hop. Components are ordered spin, colour. */

/* Two spin components: one chirality, or a spinor projected by 1 +- gamma_mu. */
typedef struct QCU_C(half) {
    QCU_R(complex) e[2 * QCU_NC];
} QCU_C(half);

typedef struct QCU_C(spinor) {
    QCU_R(complex) e[4 * QCU_NC];
} QCU_C(spinor);

QCU_INLINE QCU_C(spinor) QCU_C(zero_spinor)(void) {
    QCU_C(spinor) psi;
    QCU_FOR_UNROLLED (i, 4 * QCU_NC)
        psi.e[i] = QCU_R(csplat)(0, 0);
    return psi;
}

/* The upper two components of (1 + sign gamma_mu) psi; sign is 1 or -1. */
QCU_INLINE QCU_C(half) QCU_C(project)(const QCU_C(spinor) *psi, int mu, QCU_REAL sign) {
    QCU_C(half) h;
    QCU_FOR_UNROLLED (s, 2)
        QCU_FOR_UNROLLED (c, QCU_NC) {
            const QCU_R(complex) lower = psi->e[QCU_NC * qcu_gamma_column(mu, s) + c];
            h.e[QCU_NC * s + c] = QCU_R(cscale_add)(
                sign, QCU_R(crotate)(qcu_gamma_power(mu, s), lower), psi->e[QCU_NC * s + c]);
        }
    return h;
}

/* sum += factor times the spinor whose projection by 1 + sign gamma_mu gave h. */
QCU_INLINE void QCU_C(add_projected)(QCU_C(spinor) *sum, const QCU_C(half) *h, int mu,
                                     QCU_REAL sign, QCU_REAL factor) {
    const QCU_REAL lower_factor = QCU_R(times)(sign, factor);
    QCU_FOR_UNROLLED (s, 2)
        QCU_FOR_UNROLLED (c, QCU_NC) {
            const int upper = QCU_NC * s + c, lower = QCU_NC * qcu_gamma_column(mu, s) + c;
            const QCU_R(complex) turned = QCU_R(crotate)(4 - qcu_gamma_power(mu, s), h->e[upper]);
            sum->e[upper] = QCU_R(cscale_add)(factor, h->e[upper], sum->e[upper]);
            sum->e[lower] = QCU_R(cscale_add)(lower_factor, turned, sum->e[lower]);
        }
}

/* u h or u^+ h */
QCU_INLINE QCU_C(half)
    QCU_C(transport)(const QCU_C(matrix) *u, bool adjoint, const QCU_C(half) *h) {
    QCU_C(half) moved;
    QCU_FOR_UNROLLED (s, 2)
        QCU_FOR_UNROLLED (i, QCU_NC) {
            QCU_R(complex) sum = QCU_R(cmul)(QCU_C(entry)(u, adjoint, i, 0), h->e[QCU_NC * s]);
            QCU_FOR_UNROLLED (j, QCU_NC - 1)
                sum = QCU_R(cmul_add)(QCU_C(entry)(u, adjoint, i, j + 1), h->e[QCU_NC * s + j + 1],
                                      sum);
            moved.e[QCU_NC * s + i] = sum;
        }
    return moved;
}

/* h *= z */
QCU_INLINE void QCU_C(scale_half)(QCU_C(half) *h, QCU_R(complex) z) {
    QCU_FOR_UNROLLED (i, 2 * QCU_NC)
        h->e[i] = QCU_R(cmul)(z, h->e[i]);
}
