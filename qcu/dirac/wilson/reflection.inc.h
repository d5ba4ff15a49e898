/* Applies an SU(3) link of 8 reals in 16 bits without multiplying it out, which on a GPU saves a
 * tenth of the hop's instructions. In the terms of site/link_forms.inc.h, with the rows' signs s,
 *
 *     U = -s_0 diag(1, W) (1 - c w^+ w),    W = (a, b; -psi b*, psi a*),
 *     (a, b) = -s_0 s_1 (alpha, beta),      psi = s_0 w_0* / w_0. */

typedef struct QCU_K(reflection) {
    float sign, p, g;           /* -s_0, Im w_0, and c w_0* = 2 / |w|^2 */
    QCU_R(complex) v[2], cv[2]; /* w_1 and w_2, and c times their conjugates */
    QCU_R(complex) rotation[4]; /* W */
} QCU_K(reflection);

QCU_DEVICE QCU_K(reflection) QCU_K(load_reflection)(const QCU_SCALAR *place, qcu_reuse reuse) {
    QCU_R(complex) z[4];
    QCU_K(load_link_numbers)(z, place, 8, reuse);
    const float unit = 1 / QCU_FULL_SCALE, s0 = QCU_R(sign)(z[0].re),
                s = -s0 * QCU_R(sign)(z[0].im);
    const float p = fmaf(fabsf(z[0].re), 2 * unit, -1), q = fmaf(fabsf(z[0].im), 2 * unit, -1);
    QCU_FOR_UNROLLED (i, 3)
        z[1 + i] = QCU_R(cscale)(unit, z[1 + i]);
    const float w0_norm = fmaf(p, p, 1), r = QCU_R(reciprocal)(w0_norm), h = 2 * s0 * r;
    const float g = 2 * QCU_R(reciprocal)(QCU_R(cnorm_add)(z[2], QCU_R(cnorm_add)(z[1], w0_norm)));
    const float k = 2 * s * QCU_R(reciprocal)(QCU_R(cnorm_add)(z[3], fmaf(q, q, 1)));
    const QCU_R(complex) c = QCU_R(cmake)(g * r, g * r * p), psi = QCU_R(cmake)(h - s0, -h * p);
    const QCU_R(complex) a = QCU_R(cmake)(k - s, k * q), b = QCU_R(cscale)(k, z[3]);
    const QCU_K(reflection) f = {
        -s0,
        p,
        g,
        {z[1], z[2]},
        {QCU_R(cproduct)(z[1], true, c), QCU_R(cproduct)(z[2], true, c)},
        {a, b, QCU_R(cproduct)(b, true, QCU_R(cneg)(psi)), QCU_R(cproduct)(a, true, psi)}};
    return f;
}

/* x = diag(1, W) x, or the same with W^+ */
QCU_DEVICE void QCU_K(rotate_last_two)(const QCU_R(complex) w[4], bool adjoint,
                                       QCU_R(complex) x[3]) {
    const QCU_R(complex) y[2] = {x[1], x[2]};
    QCU_FOR_UNROLLED (i, 2)
        x[1 + i] = QCU_R(cproduct_add)(w[adjoint ? 2 + i : 2 * i + 1], adjoint, y[1],
                                       QCU_R(cproduct)(w[adjoint ? i : 2 * i], adjoint, y[0]));
}

/* U x or U^+ x, but for f->sign. */
QCU_DEVICE QCU_C(vector)
    QCU_K(reflect_spin)(const QCU_K(reflection) *f, bool adjoint, QCU_C(vector) x) {
    const QCU_R(complex) *row = adjoint ? f->cv : f->v, *column = adjoint ? f->v : f->cv;
    if (adjoint)
        QCU_K(rotate_last_two)(f->rotation, true, x.e);
    QCU_R(complex) d =
        adjoint ? QCU_R(cscale)(f->g, x.e[0]) : QCU_R(crotate_add)(1, f->p, x.e[0], x.e[0]);
    QCU_FOR_UNROLLED (i, 2)
        d = QCU_R(cproduct_add)(row[i], adjoint, x.e[1 + i], d);
    d = QCU_R(cneg)(d);
    x.e[0] = adjoint ? QCU_R(crotate_add)(3, f->p, d, QCU_R(cadd)(x.e[0], d))
                     : QCU_R(cscale_add)(f->g, d, x.e[0]);
    QCU_FOR_UNROLLED (i, 2)
        x.e[1 + i] = QCU_R(cproduct_add)(column[i], adjoint, d, x.e[1 + i]);
    if (!adjoint)
        QCU_K(rotate_last_two)(f->rotation, false, x.e);
    return x;
}
