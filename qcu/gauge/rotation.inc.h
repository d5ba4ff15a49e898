#include "../site/reunitarise.inc.h"

/* exp(i H) for H = scale p_a T_a, whose eigenvalues are within [-1, 1]. By Cayley and Hamilton
 * H^3 = t H + d, with t = tr H^2 / 2 and d = tr H^3 / 3. So Horner's rule on the Taylor series
 * works on the three numbers in c_0 + c_1 H + c_2 H^2. */
QCU_DEVICE QCU_C(matrix) QCU_C(small_rotation)(const QCU_C(algebra) *p, QCU_REAL scale) {
    QCU_C(matrix) h = QCU_C(generator)(p, scale);
    QCU_FOR_UNROLLED (n, QCU_NC * QCU_NC)
        h.e[n] = QCU_R(crotate)(3, h.e[n]);
    QCU_C(matrix) square = QCU_C(mul)(&h, &h), m;
    QCU_FOR_UNROLLED (n, QCU_NC * QCU_NC)
        square.e[n] = QCU_C(entry)(&square, n / QCU_NC > n % QCU_NC, n / QCU_NC, n % QCU_NC);
    const QCU_REAL t = QCU_C(trace)(&square).re / 2, d = QCU_C(inner)(&square, &h) * (1.0 / 3);
    QCU_R(complex) c[3] = QCU_ZEROED;
    double factorial = 6402373705728000.0; /* 18! */
    QCU_FOR_UNROLLED (turn, 19) {
        const QCU_R(complex) last = c[2];
        c[2] = c[1];
        c[1] = QCU_R(cscale_add)(t, last, c[0]);
        c[0] =
            QCU_R(cscale_add)(d, last, QCU_R(crotate)(18 - turn, QCU_R(csplat)(1 / factorial, 0)));
        factorial /= turn < 18 ? 18 - turn : 1;
    }
    QCU_FOR_UNROLLED (n, QCU_NC * QCU_NC) {
        m.e[n] = QCU_R(cmul_add)(c[1], h.e[n], QCU_R(cmul)(c[2], square.e[n]));
        m.e[n] = n % (QCU_NC + 1) == 0 ? QCU_R(cadd)(m.e[n], c[0]) : m.e[n];
    }
    return m;
}

/* exp(i scale p_a T_a). Each lane is halved and squared as often as it needs by itself, so that its
 * bits do not depend on the others. */
QCU_OUT_OF_LINE_ON_CPU QCU_C(matrix) QCU_C(rotation)(const QCU_C(algebra) *p, double scale) {
    QCU_REAL norm2 = QCU_R(splat)(0), scales = QCU_R(splat)(scale), due = norm2;
    QCU_FOR_UNROLLED (k, QCU_NC * QCU_NC / 2)
        norm2 = QCU_R(cnorm_add)(p->e[k], norm2);
    int squarings[QCU_LANES] = {0}, most = 0;
    for (int lane = 0; lane < QCU_LANES; ++lane)
        for (double *s = &QCU_LANE(scales, lane); *s * *s * QCU_LANE(norm2, lane) > 3; *s /= 2)
            most += ++squarings[lane] > most;
    QCU_C(matrix) m = QCU_C(small_rotation)(p, scales);
    QCU_NO_UNROLL
    for (int turn = 0; turn < most; ++turn) {
        for (int lane = 0; lane < QCU_LANES; ++lane)
            QCU_LANE(due, lane) = turn < squarings[lane];
        QCU_C(matrix) change = QCU_K(multiply)(&m, &m);
        QCU_C(add_scaled)(&change, QCU_R(splat)(-1), &m);
        QCU_C(add_scaled)(&m, due, &change);
    }
    return m;
}
