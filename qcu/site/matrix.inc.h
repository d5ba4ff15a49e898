/* Colour matrices, row after row. */
typedef struct QCU_C(matrix) {
    QCU_R(complex) e[QCU_NC * QCU_NC];
} QCU_C(matrix);

/* value times the unit matrix */
QCU_INLINE QCU_C(matrix) QCU_C(diagonal_matrix)(double value) {
    QCU_C(matrix) m;
    QCU_FOR_UNROLLED (i, QCU_NC * QCU_NC)
        m.e[i] = QCU_R(csplat)(i % (QCU_NC + 1) == 0 ? value : 0, 0);
    return m;
}

/* Entry (i, j) of a or of its adjoint. */
QCU_INLINE QCU_R(complex) QCU_C(entry)(const QCU_C(matrix) *a, bool adjoint, int i, int j) {
    return adjoint ? QCU_R(conj)(a->e[QCU_NC * j + i]) : a->e[QCU_NC * i + j];
}

/* a or its adjoint, for a choice made at run time. */
QCU_INLINE QCU_C(matrix) QCU_C(oriented)(const QCU_C(matrix) *a, bool adjoint) {
    QCU_C(matrix) m;
    QCU_FOR_UNROLLED (n, QCU_NC * QCU_NC)
        m.e[n] = QCU_C(entry)(a, adjoint, n / QCU_NC, n % QCU_NC);
    return m;
}

/* a b, with either factor replaced by its adjoint. */
QCU_INLINE QCU_C(matrix)
    QCU_C(product)(const QCU_C(matrix) *a, bool adjoint_a, const QCU_C(matrix) *b, bool adjoint_b) {
    QCU_C(matrix) m;
    QCU_FOR_UNROLLED (i, QCU_NC)
        QCU_FOR_UNROLLED (j, QCU_NC) {
            QCU_R(complex) sum =
                QCU_R(cmul)(QCU_C(entry)(a, adjoint_a, i, 0), QCU_C(entry)(b, adjoint_b, 0, j));
            QCU_FOR_UNROLLED (k, QCU_NC - 1)
                sum = QCU_R(cmul_add)(QCU_C(entry)(a, adjoint_a, i, k + 1),
                                      QCU_C(entry)(b, adjoint_b, k + 1, j), sum);
            m.e[QCU_NC * i + j] = sum;
        }
    return m;
}

/* a b */
QCU_INLINE QCU_C(matrix) QCU_C(mul)(const QCU_C(matrix) *a, const QCU_C(matrix) *b) {
    return QCU_C(product)(a, false, b, false);
}

/* sum += a b */
QCU_INLINE void QCU_C(add_product)(QCU_C(matrix) *sum, const QCU_C(matrix) *a,
                                   const QCU_C(matrix) *b) {
    QCU_FOR_UNROLLED (n, QCU_NC * QCU_NC)
        QCU_FOR_UNROLLED (k, QCU_NC)
            sum->e[n] = QCU_R(cmul_add)(a->e[n / QCU_NC * QCU_NC + k],
                                        b->e[QCU_NC * k + n % QCU_NC], sum->e[n]);
}

/* sum += r a */
QCU_INLINE void QCU_C(add_scaled)(QCU_C(matrix) *sum, QCU_REAL r, const QCU_C(matrix) *a) {
    QCU_FOR_UNROLLED (i, QCU_NC * QCU_NC)
        sum->e[i] = QCU_R(cscale_add)(r, a->e[i], sum->e[i]);
}

/* a *= z */
QCU_INLINE void QCU_C(scale)(QCU_C(matrix) *a, QCU_R(complex) z) {
    QCU_FOR_UNROLLED (i, QCU_NC * QCU_NC)
        a->e[i] = QCU_R(cmul)(z, a->e[i]);
}

QCU_INLINE QCU_R(complex) QCU_C(trace)(const QCU_C(matrix) *a) {
    QCU_R(complex) sum = a->e[0];
    QCU_FOR_UNROLLED (i, QCU_NC - 1)
        sum = QCU_R(cadd)(sum, a->e[(QCU_NC + 1) * (i + 1)]);
    return sum;
}

/* Re tr(a^+ b) */
QCU_INLINE QCU_REAL QCU_C(inner)(const QCU_C(matrix) *a, const QCU_C(matrix) *b) {
    QCU_REAL sum = QCU_R(splat)(0);
    QCU_FOR_UNROLLED (i, QCU_NC * QCU_NC)
        sum = QCU_R(fma)(a->e[i].im, b->e[i].im, QCU_R(fma)(a->e[i].re, b->e[i].re, sum));
    return sum;
}

/* Sets the last row to the conjugate cofactors, which completes a matrix of SU(N). */
QCU_INLINE void QCU_C(complete_last_row)(QCU_C(matrix) *u) {
#if QCU_NC == 2
    u->e[2] = QCU_R(cmake)(-u->e[1].re, u->e[1].im);
    u->e[3] = QCU_R(conj)(u->e[0]);
#else
    QCU_FOR_UNROLLED (i, 3) {
        const int j = (i + 1) % 3, k = (i + 2) % 3;
        const QCU_R(complex) a = u->e[j], b = u->e[3 + k], c = u->e[k], d = u->e[3 + j];
        /* (a b - c d)* */
        const QCU_REAL re = QCU_R(fnma)(a.im, b.im, QCU_R(times)(a.re, b.re)),
                       im = QCU_R(fma)(c.im, d.re, QCU_R(times)(c.re, d.im));
        u->e[6 + i].re = QCU_R(fma)(c.im, d.im, QCU_R(fnma)(c.re, d.re, re));
        u->e[6 + i].im = QCU_R(fnma)(a.im, b.re, QCU_R(fnma)(a.re, b.im, im));
    }
#endif
}

QCU_INLINE QCU_R(complex) QCU_C(determinant)(const QCU_C(matrix) *u) {
    QCU_C(matrix) cofactors = *u;
    QCU_C(complete_last_row)(&cofactors);
    QCU_R(complex) sum = QCU_R(csplat)(0, 0);
    QCU_FOR_UNROLLED (i, QCU_NC) {
        const int last = QCU_NC * (QCU_NC - 1) + i;
        sum = QCU_R(cmul_add)(QCU_R(conj)(cofactors.e[last]), u->e[last], sum);
    }
    return sum;
}
