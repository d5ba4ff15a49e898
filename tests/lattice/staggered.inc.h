/* out = a in[1] + b D in[0], with a and b the first two numbers, and
 * (D psi)(x) = 1/2 sum over mu of eta_mu(x) [U_mu(x) psi(x + mu) - U_mu^+(x - mu) psi(x - mu)]. */

/* eta_mu(x) for a hop of `steps` sites, with -1 across the edge of time, the third number. */
QCU_DEVICE QCU_REAL QCU_K(staggered_sign)(const qcu_cursor *at, int mu, int steps) {
    QCU_FLOAT signs[QCU_LANES];
    for (int lane = 0; lane < QCU_LANES; ++lane) {
        const int *x = at->x[lane], t = x[3] + steps;
        const int flips = (mu > 0) * x[0] + (mu > 1) * x[1] + (mu > 2) * x[2] +
                          (mu == 3 && (t < 0 || t == (int)at->numbers[2]));
        signs[lane] = flips % 2 ? -1 : 1;
    }
    return QCU_K(from_lanes)(signs);
}

QCU_DEVICE void QCU_K(staggered)(const qcu_cursor *at) {
    const double a = at->numbers[0], b = at->numbers[1];
    QCU_C(vector) sum = QCU_ZEROED, v;
    if (a != 0) {
        QCU_K(read)(at, 1, qcu_along(0, 0), 0, QCU_NC, v.e);
        for (int c = 0; c < QCU_NC; ++c)
            sum.e[c] = QCU_R(cscale)(QCU_R(splat)(a), v.e[c]);
    }
    for (int hop = 0; b != 0 && hop < 8; ++hop) {
        const int mu = hop / 2, backward = hop % 2, steps = backward ? -1 : 1;
        const QCU_C(matrix) u = QCU_K(read_link)(at, mu, qcu_along(mu, -backward));
        const QCU_REAL weight = QCU_R(splat)(b * steps / 2) * QCU_K(staggered_sign)(at, mu, steps);
        QCU_K(read)(at, 0, qcu_along(mu, steps), 0, QCU_NC, v.e);
        v = QCU_C(transport_spin)(&u, backward, v.e);
        for (int c = 0; c < QCU_NC; ++c)
            sum.e[c] = QCU_R(cscale_add)(weight, v.e[c], sum.e[c]);
    }
    QCU_K(write)(at, 0, QCU_NC, sum.e);
}
