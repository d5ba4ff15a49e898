typedef struct QCU_C(singular_values) {
    QCU_C(matrix) p, q;
    QCU_REAL sigma[QCU_NC];
} QCU_C(singular_values);

/* Of the columns i and j. */
QCU_DEVICE QCU_R(complex) QCU_C(column_product)(const QCU_C(matrix) *m, int i, int j) {
    QCU_R(complex) sum = QCU_R(csplat)(0, 0);
    QCU_FOR_UNROLLED (row, QCU_NC)
        sum = QCU_R(cproduct_add)(m->e[QCU_NC * row + i], true, m->e[QCU_NC * row + j], sum);
    return sum;
}

QCU_DEVICE void QCU_C(rotate_columns)(QCU_C(matrix) *m, int i, int j, QCU_REAL c,
                                      QCU_R(complex) s) {
    QCU_FOR_UNROLLED (row, QCU_NC) {
        const QCU_R(complex) a = m->e[QCU_NC * row + i], b = m->e[QCU_NC * row + j];
        m->e[QCU_NC * row + i] = QCU_R(cproduct_add)(QCU_R(cneg)(s), true, b, QCU_R(cscale)(c, a));
        m->e[QCU_NC * row + j] = QCU_R(cmul_add)(s, a, QCU_R(cscale)(c, b));
    }
}

/* Makes two columns of p orthogonal. A lane where they are stays as it is; false if all are. */
QCU_DEVICE bool QCU_C(orthogonalise_columns)(QCU_C(singular_values) *d, int i, int j) {
    const QCU_REAL left = QCU_C(column_product)(&d->p, i, i).re,
                   right = QCU_C(column_product)(&d->p, j, j).re;
    const QCU_R(complex) overlap = QCU_C(column_product)(&d->p, i, j);
    const QCU_REAL size2 = QCU_R(cnorm)(overlap);
    QCU_REAL gap = (right - left) / 2, excess = size2 - 2e-31 * left * right,
             slope = qcu_sqrt_v64(gap * gap + size2);
    bool turns = false;
    for (int lane = 0; lane < QCU_LANES; ++lane) {
        const double half = QCU_LANE(gap, lane);
        turns = turns || QCU_LANE(excess, lane) > 0;
        QCU_LANE(slope, lane) = QCU_LANE(excess, lane) > 0
                                    ? half + copysign(QCU_LANE(slope, lane), half)
                                    : (double)INFINITY;
    }
    if (!turns)
        return false;
    const QCU_REAL t = 1 / slope, c = 1 / qcu_sqrt_v64(1 + t * t * size2);
    QCU_C(rotate_columns)(&d->p, i, j, c, QCU_R(cscale)(c * t, overlap));
    QCU_C(rotate_columns)(&d->q, i, j, c, QCU_R(cscale)(c * t, overlap));
    return true;
}

QCU_OUT_OF_LINE_ON_CPU QCU_C(singular_values) QCU_C(decompose)(const QCU_C(matrix) *v) {
    QCU_C(singular_values) d;
    d.p = *v;
    d.q = QCU_C(diagonal_matrix)(1);
    bool turned = true;
    QCU_NO_UNROLL
    for (int sweep = 0; turned && sweep < 16; ++sweep) {
        turned = false;
        QCU_FOR_UNROLLED (pair, QCU_NC * (QCU_NC - 1) / 2)
            turned |= QCU_C(orthogonalise_columns)(&d, pair / 2, pair ? QCU_NC - 1 : 1);
    }
    QCU_FOR_UNROLLED (j, QCU_NC) {
        d.sigma[j] = qcu_sqrt_v64(QCU_C(column_product)(&d.p, j, j).re);
        const QCU_REAL inverse = 1 / d.sigma[j];
        QCU_FOR_UNROLLED (row, QCU_NC)
            d.p.e[QCU_NC * row + j] = QCU_R(cscale)(inverse, d.p.e[QCU_NC * row + j]);
    }
    return d;
}

/* Counts the links that have no projection. */
QCU_KERNEL(QCU_K(project_to_unitary), qcu_projection_arguments) {
    const qcu_projection_arguments *a = QCU_ARGUMENTS(qcu_projection_arguments);
    const int mu = QCU_BATCH_INDEX;
    double singular = 0;
    QCU_FOR_ITEMS (n) {
        const qcu_item item = qcu_walk_both(&a->walk, n * QCU_LANES);
        const QCU_C(matrix) v = QCU_K(own_matrix)(&a->v, mu, &item);
        const QCU_C(singular_values) d = QCU_C(decompose)(&v);
        const QCU_C(matrix) back = QCU_C(oriented)(&d.q, true), w = QCU_K(multiply)(&d.p, &back);
        QCU_REAL size2 = QCU_C(inner)(&w, &w);
        for (int lane = 0; lane < QCU_LANES; ++lane)
            singular += !(fabs(QCU_LANE(size2, lane) - QCU_NC) < 1e-10);
        QCU_K(store_matrix)(qcu_links_part(&a->other, mu, item.parity), item.site, &w);
    }
    QCU_SUBMIT_SUMS(&singular, 1);
}

QCU_KERNEL(QCU_K(chain_projection), qcu_projection_arguments) {
    const qcu_projection_arguments *a = QCU_ARGUMENTS(qcu_projection_arguments);
    const int mu = QCU_BATCH_INDEX;
    QCU_FOR_ITEMS (n) {
        const qcu_item item = qcu_walk_both(&a->walk, n * QCU_LANES);
        QCU_C(matrix) m = QCU_K(own_matrix)(&a->v, mu, &item);
        QCU_C(singular_values) d = QCU_C(decompose)(&m);
        QCU_FOR_UNROLLED (j, QCU_NC)
            for (int lane = 0; lane < QCU_LANES; ++lane)
                QCU_LANE(d.sigma[j], lane) =
                    fmax(QCU_LANE(d.sigma[j], lane), sqrt(QCU_LEAST_SIGMA2));
        m = QCU_K(own_matrix)(&a->other, mu, &item);
        m = QCU_K(multiply)(&m, &d.q);
        QCU_C(matrix) factor = QCU_C(oriented)(&d.p, true);
        const QCU_C(matrix) z = QCU_K(multiply)(&factor, &m);
        QCU_FOR_UNROLLED (k, QCU_NC * QCU_NC) {
            const int i = k / QCU_NC, j = k % QCU_NC;
            m.e[k] = QCU_R(cscale)(1 / (d.sigma[i] + d.sigma[j]),
                                   QCU_R(csub)(z.e[k], QCU_C(entry)(&z, true, i, j)));
        }
        factor = QCU_C(oriented)(&d.q, true);
        m = QCU_K(multiply)(&d.p, &m);
        m = QCU_K(multiply)(&m, &factor);
        QCU_K(store_matrix)(qcu_links_part(&a->other, mu, item.parity), item.site, &m);
    }
}
