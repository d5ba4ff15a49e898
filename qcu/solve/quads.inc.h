/* A column in one precision as a plain list of quads, four complex numbers each, so that any shape
 * and arrangement will do. */
typedef struct QCU_R(quad) {
    QCU_R(complex) e[4];
} QCU_R(quad);

/* With a site a thread, a quad's pieces of 16 bytes lie far apart, so that a warp reads whole
 * lines. With vectors of sites, a block has a row of real parts and then one of imaginary parts. */
QCU_DEVICE void QCU_R(move_quad)(qcu_columns field, int column, qcu_quad_place at,
                                 QCU_R(quad) *quad, bool storing) {
    char *data = (char *)qcu_column_data(field, column);
    if (!QCU_SIMT && at.blocked) {
        QCU_REAL *re = (QCU_REAL *)data + at.n / 2 * 2 * QCU_BLOCK + at.n % 2 * 4;
        QCU_FOR_UNROLLED (i, 4)
            if (storing)
                re[i] = quad->e[i].re, re[QCU_BLOCK + i] = quad->e[i].im;
            else
                quad->e[i] = QCU_R(cmake)(re[i], re[QCU_BLOCK + i]);
        return;
    }
    const int pieces = (int)sizeof *quad / 16;
    QCU_FOR_UNROLLED (i, pieces) {
        const char *place = data + 16 * (QCU_SIMT ? at.n + i * at.quads : pieces * at.n + i);
        void *piece = __builtin_assume_aligned(place, 16),
             *own = &quad->e[(ptrdiff_t)(4 / pieces) * i];
        memcpy(storing ? piece : own, storing ? own : piece, 16);
    }
}

QCU_DEVICE QCU_R(quad) QCU_R(load_quad)(qcu_columns field, int column, qcu_quad_place at) {
    QCU_R(quad) quad;
    QCU_R(move_quad)(field, column, at, &quad, false);
    return quad;
}

QCU_DEVICE void QCU_R(store_quad)(qcu_columns field, int column, qcu_quad_place at,
                                  QCU_R(quad) quad) {
    QCU_R(move_quad)(field, column, at, &quad, true);
}

/* y += (re + i im) x */
QCU_DEVICE void QCU_R(add_quad)(QCU_R(quad) *y, double re, double im, QCU_R(quad) x) {
    QCU_FOR_UNROLLED (i, 4)
        y->e[i] = QCU_R(cmul_add)(QCU_R(csplat)(re, im), x.e[i], y->e[i]);
}

/* y += r x */
QCU_DEVICE void QCU_R(add_scaled_quad)(QCU_R(quad) *y, double r, QCU_R(quad) x) {
    QCU_FOR_UNROLLED (i, 4)
        y->e[i] = QCU_R(cscale_add)((QCU_REAL)r, x.e[i], y->e[i]);
}

/* sum + x* y */
QCU_DEVICE QCU_R(complex) QCU_R(quad_dot)(QCU_R(quad) x, QCU_R(quad) y, QCU_R(complex) sum) {
    QCU_FOR_UNROLLED (i, 4)
        sum = QCU_R(cproduct_add)(x.e[i], true, y.e[i], sum);
    return sum;
}
