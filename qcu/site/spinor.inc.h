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

/* One spin component. */
typedef struct QCU_C(vector) {
    QCU_R(complex) e[QCU_NC];
} QCU_C(vector);

/* Component s < 2 of (1 + sign gamma_mu) psi, from components s and qcu_gamma_column(mu, s). */
QCU_INLINE QCU_C(vector)
    QCU_C(project_spin)(const QCU_R(complex) *upper, const QCU_R(complex) *lower, int mu, int s,
                        QCU_REAL sign) {
    const QCU_REAL weight = qcu_gamma_is_negative(mu, s) ? -sign : sign;
    QCU_C(vector) v;
    QCU_FOR_UNROLLED (c, QCU_NC)
        v.e[c] = QCU_R(crotate_add)(qcu_gamma_is_imaginary(mu), weight, lower[c], upper[c]);
    return v;
}

/* sum += factor times the two components that project_spin has merged into v. */
QCU_INLINE void QCU_C(add_projected_spin)(QCU_C(spinor) *sum, const QCU_R(complex) *v, int mu,
                                          int s, QCU_REAL sign, QCU_REAL factor) {
    QCU_R(complex) *upper = sum->e + (ptrdiff_t)QCU_NC * s,
                   *lower = sum->e + (ptrdiff_t)QCU_NC * qcu_gamma_column(mu, s);
    const QCU_REAL lower_factor = QCU_R(times)(qcu_gamma_is_negative(mu, s) ? -sign : sign, factor);
    QCU_FOR_UNROLLED (c, QCU_NC) {
        upper[c] = QCU_R(cscale_add)(factor, v[c], upper[c]);
        lower[c] = QCU_R(crotate_add)(3 * qcu_gamma_is_imaginary(mu), lower_factor, v[c], lower[c]);
    }
}

/* u v or u^+ v */
QCU_INLINE QCU_C(vector)
    QCU_C(transport_spin)(const QCU_C(matrix) *u, bool adjoint, const QCU_R(complex) *v) {
    QCU_C(vector) moved;
    QCU_FOR_UNROLLED (j, QCU_NC)
        QCU_FOR_UNROLLED (i, QCU_NC) {
            const QCU_R(complex) entry = u->e[adjoint ? QCU_NC * j + i : QCU_NC * i + j];
            moved.e[i] = j == 0 ? QCU_R(cproduct)(entry, adjoint, v[j])
                                : QCU_R(cproduct_add)(entry, adjoint, v[j], moved.e[i]);
        }
    return moved;
}

/* The upper two components of (1 + sign gamma_mu) psi; sign is 1 or -1. */
QCU_INLINE QCU_C(half) QCU_C(project)(const QCU_C(spinor) *psi, int mu, QCU_REAL sign) {
    QCU_C(half) h;
    QCU_FOR_UNROLLED (s, 2) {
        const int upper = QCU_NC * s, lower = QCU_NC * qcu_gamma_column(mu, s);
        const QCU_C(vector) v = QCU_C(project_spin)(&psi->e[upper], &psi->e[lower], mu, s, sign);
        QCU_FOR_UNROLLED (c, QCU_NC)
            h.e[upper + c] = v.e[c];
    }
    return h;
}

/* sum += factor times the spinor whose projection by 1 + sign gamma_mu gave h. */
QCU_INLINE void QCU_C(add_projected)(QCU_C(spinor) *sum, const QCU_C(half) *h, int mu,
                                     QCU_REAL sign, QCU_REAL factor) {
    QCU_C(add_projected_spin)(sum, h->e, mu, 0, sign, factor);
    QCU_C(add_projected_spin)(sum, h->e + QCU_NC, mu, 1, sign, factor);
}

/* u h or u^+ h */
QCU_INLINE QCU_C(half)
    QCU_C(transport)(const QCU_C(matrix) *u, bool adjoint, const QCU_C(half) *h) {
    const QCU_C(vector) spins[2] = {QCU_C(transport_spin)(u, adjoint, h->e),
                                    QCU_C(transport_spin)(u, adjoint, h->e + QCU_NC)};
    QCU_C(half) moved;
    QCU_FOR_UNROLLED (i, 2 * QCU_NC)
        moved.e[i] = spins[i / QCU_NC].e[i % QCU_NC];
    return moved;
}

/* h *= z */
QCU_INLINE void QCU_C(scale_half)(QCU_C(half) *h, QCU_R(complex) z) {
    QCU_FOR_UNROLLED (i, 2 * QCU_NC)
        h->e[i] = QCU_R(cmul)(z, h->e[i]);
}
