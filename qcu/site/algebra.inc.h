/* The Lie algebra, with T_a half the Pauli or Gell-Mann matrices in their usual order. */

/* The N^2 - 1 components, in pairs; SU(2)'s fourth is zero. */
typedef struct QCU_C(algebra) {
    QCU_R(complex) e[QCU_NC * QCU_NC / 2];
} QCU_C(algebra);

/* The components Re tr(i T_a m): the derivatives of Re tr(U W) by U -> exp(i w T_a) U, for m = U W.
 */
QCU_INLINE QCU_C(algebra) QCU_C(algebra_part)(const QCU_C(matrix) *m) {
    QCU_REAL c[2 * (QCU_NC * QCU_NC / 2)];
    c[2] = m->e[QCU_NC + 1].im - m->e[0].im;
    c[3] = QCU_R(splat)(0);
    QCU_FOR_UNROLLED (pair, QCU_NC * (QCU_NC - 1) / 2) {
        const int i = pair / 2, j = pair ? QCU_NC - 1 : 1, first = pair ? 2 * pair + 1 : 0;
        c[first] = -m->e[QCU_NC * i + j].im - m->e[QCU_NC * j + i].im;
        c[first + 1] = m->e[QCU_NC * j + i].re - m->e[QCU_NC * i + j].re;
    }
#if QCU_NC == 3
    c[7] = QCU_R(times)(QCU_R(splat)(QCU_OVER_ROOT_3),
                        (m->e[8].im - m->e[0].im) + (m->e[8].im - m->e[4].im));
#endif
    QCU_C(algebra) p;
    QCU_FOR_UNROLLED (k, QCU_NC * QCU_NC / 2)
        p.e[k] = QCU_R(cscale)(QCU_R(splat)(0.5), QCU_R(cmake)(c[(ptrdiff_t)2 * k], c[2 * k + 1]));
    return p;
}

/* i scale sum_a p_a T_a */
QCU_INLINE QCU_C(matrix) QCU_C(generator)(const QCU_C(algebra) *p, QCU_REAL scale) {
    QCU_REAL c[2 * (QCU_NC * QCU_NC / 2)];
    QCU_FOR_UNROLLED (k, 2 * (QCU_NC * QCU_NC / 2))
        c[k] = QCU_R(times)(QCU_R(times)(QCU_R(splat)(0.5), scale),
                            k % 2 ? p->e[k / 2].im : p->e[k / 2].re);
    QCU_C(matrix) m = QCU_C(diagonal_matrix)(0);
    QCU_FOR_UNROLLED (pair, QCU_NC * (QCU_NC - 1) / 2) {
        const int i = pair / 2, j = pair ? QCU_NC - 1 : 1, first = pair ? 2 * pair + 1 : 0;
        m.e[QCU_NC * i + j] = QCU_R(cmake)(c[first + 1], c[first]);
        m.e[QCU_NC * j + i] = QCU_R(cmake)(-c[first + 1], c[first]);
    }
    m.e[0].im = c[2];
    m.e[QCU_NC + 1].im = -c[2];
#if QCU_NC == 3
    QCU_FOR_UNROLLED (i, 3)
        m.e[(ptrdiff_t)4 * i].im = QCU_R(fma)(QCU_R(splat)((i < 2 ? 1 : -2) * QCU_OVER_ROOT_3),
                                              c[7], m.e[(ptrdiff_t)4 * i].im);
#endif
    return m;
}
