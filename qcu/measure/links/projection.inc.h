/* The V in SU(N) with the largest u = Re tr V^+ W. */
#if QCU_NC == 3
/* There V^+ W = H + i l with H Hermitian, whose characteristic polynomial has the coefficients u, v
 * and w. For |W| = 1, d = det W and c = |cofactors of W|^2, they obey
 *
 *     2 v = u^2 - 1 + 3 l^2,    l (v - l^2) = |Im d|,    w = Re d + l^2 u,
 *     F = v^2 - 2 u w - c + 2 l^2 - 3 l^4 = 0.
 *
 * Newton's method comes down to the largest root u, and V is the gradient of u by W. */
typedef struct QCU_C(projection_root) {
    QCU_REAL u, l, v, by_l, slope; /* the last two are dF/dl, and dF/du with l following u */
} QCU_C(projection_root);

/* Sets v and the derivatives, and returns F. */
QCU_DEVICE QCU_REAL QCU_C(projection_defect)(QCU_C(projection_root) *r, QCU_REAL d, QCU_REAL c) {
    const QCU_REAL u = r->u, l = r->l, l2 = l * l, w = d + l2 * u;
    r->v = (u * u - 1 + 3 * l2) / 2;
    r->by_l = l * (6 * r->v - 4 * u * u + 4 - 12 * l2);
    r->slope = 2 * (u * (r->v - l2) - w) - r->by_l * u * l / r->v;
    return r->v * r->v - 2 * u * w - c + l2 * (2 - 3 * l2);
}

/* A lane stops by itself, so that its bits do not depend on the others. */
QCU_DEVICE QCU_C(projection_root) QCU_C(find_projection_root)(QCU_R(complex) d, QCU_REAL c) {
    QCU_C(projection_root) r;
    const QCU_REAL im = qcu_sqrt_v64(d.im * d.im);
    QCU_REAL going = QCU_R(splat)(1);
    r.u = qcu_sqrt_v64(1 + 2 * qcu_sqrt_v64(3 * c));
    r.l = 2 * im / (r.u * r.u - 0.7);
    for (int turn = 0; turn < 60 && qcu_any_lane(going); ++turn) {
        QCU_REAL p = r.u * r.u - 1;
        for (int lane = 0; lane < QCU_LANES; ++lane)
            if (QCU_LANE(p, lane) < 0 && QCU_LANE(going, lane) != 0)
                QCU_LANE(r.l, lane) = fmax(QCU_LANE(r.l, lane), sqrt(-QCU_LANE(p, lane)));
        const QCU_REAL l_step = going * (r.l * (p + r.l * r.l) - 2 * im) / (p + 3 * r.l * r.l);
        r.l -= l_step;
        const QCU_REAL defect = QCU_C(projection_defect)(&r, d.re, c),
                       u_step = going * defect / r.slope;
        r.u -= u_step;
        r.l += u_step * r.u * r.l / r.v;
        QCU_REAL moved = u_step * u_step + l_step * l_step;
        for (int lane = 0; lane < QCU_LANES; ++lane)
            QCU_LANE(going, lane) = QCU_LANE(moved, lane) > 1e-18;
    }
    QCU_C(projection_defect)(&r, d.re, c);
    return r;
}

/* Its first two rows, up to a positive factor. */
QCU_DEVICE QCU_C(matrix) QCU_C(nearest_rows)(QCU_C(matrix) w) {
    const QCU_REAL scale = 1 / qcu_sqrt_v64(QCU_C(inner)(&w, &w));
    QCU_C(matrix) cofactors; /* their conjugates */
    QCU_FOR_UNROLLED (n, 9)
        w.e[n] = QCU_R(cscale)(scale, w.e[n]);
    QCU_FOR_UNROLLED (row, 3) {
        QCU_C(matrix) turned;
        QCU_FOR_UNROLLED (n, 6)
            turned.e[n] = w.e[(3 * row + 3 + n) % 9];
        QCU_C(complete_last_row)(&turned);
        QCU_FOR_UNROLLED (j, 3)
            cofactors.e[3 * row + j] = turned.e[6 + j];
    }
    QCU_R(complex) d = QCU_R(csplat)(0, 0);
    QCU_FOR_UNROLLED (j, 3)
        d = QCU_R(cproduct_add)(cofactors.e[j], true, w.e[j], d);
    const QCU_C(projection_root) r =
        QCU_C(find_projection_root)(d, QCU_C(inner)(&cofactors, &cofactors));
    QCU_REAL by_im = r.by_l / r.v;
    for (int lane = 0; lane < QCU_LANES; ++lane)
        QCU_LANE(by_im, lane) *= QCU_LANE(d.im, lane) < 0 ? 1 : -1;
    const QCU_REAL own = 2 * (r.v - 2 * r.l * r.l + 1) - r.by_l * r.l / r.v;
    const QCU_C(matrix) square = QCU_C(product)(&w, false, &w, true),
                        cube = QCU_C(mul)(&square, &w);
    QCU_C(scale)(&cofactors, QCU_R(cmake)(2 * r.u, by_im));
    QCU_C(add_scaled)(&cofactors, own, &w);
    QCU_C(add_scaled)(&cofactors, QCU_R(splat)(-2), &cube);
    return cofactors;
}
#else
QCU_DEVICE QCU_C(matrix) QCU_C(nearest_rows)(QCU_C(matrix) w) {
    w.e[0] = QCU_R(cadd)(w.e[0], QCU_R(conj)(w.e[3]));
    w.e[1] = QCU_R(csub)(w.e[1], QCU_R(conj)(w.e[2]));
    return w;
}
#endif

/* Where W singles out no V, as a zero one does, the result is `otherwise`. */
QCU_OUT_OF_LINE_ON_CPU QCU_C(matrix)
    QCU_C(nearest_in_group)(const QCU_C(matrix) *w, const QCU_C(matrix) *otherwise) {
    QCU_C(matrix) v = QCU_C(nearest_rows)(*w), kept = *otherwise;
    QCU_C(reunitarise)(&v);
    for (int lane = 0; lane < QCU_LANES; ++lane)
        if (!isfinite(QCU_LANE(v.e[QCU_NC * QCU_NC - 1].re, lane)))
            QCU_FOR_UNROLLED (n, QCU_NC * QCU_NC) {
                QCU_LANE(v.e[n].re, lane) = QCU_LANE(kept.e[n].re, lane);
                QCU_LANE(v.e[n].im, lane) = QCU_LANE(kept.e[n].im, lane);
            }
    return v;
}
