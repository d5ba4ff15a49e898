/* The Hermitian matrix that the clover term is on one chirality. */

/* The real diagonal in pairs, then the strict lower triangle row after row. */
typedef struct QCU_C(block) {
    QCU_R(complex) e[2 * QCU_NC * QCU_NC];
} QCU_C(block);

QCU_INLINE QCU_R(complex) QCU_C(block_entry)(const QCU_C(block) *b, int i, int j) {
    if (i == j)
        return QCU_R(cmake)(i & 1 ? b->e[i / 2].im : b->e[i / 2].re, QCU_R(splat)(0));
    return i > j ? b->e[QCU_NC + i * (i - 1) / 2 + j]
                 : QCU_R(conj)(b->e[QCU_NC + j * (j - 1) / 2 + i]);
}

/* Sets entry (i, j), and with it (j, i), for i >= j. */
QCU_INLINE void QCU_C(set_block_entry)(QCU_C(block) *b, int i, int j, QCU_R(complex) z) {
    if (i > j)
        b->e[QCU_NC + i * (i - 1) / 2 + j] = z;
    else if (i & 1)
        b->e[i / 2].im = z.re;
    else
        b->e[i / 2].re = z.re;
}

/* b = shift + scale b */
QCU_INLINE void QCU_C(shift_block)(QCU_C(block) *b, QCU_REAL shift, QCU_REAL scale) {
    QCU_FOR_UNROLLED (i, 2 * QCU_NC * QCU_NC)
        b->e[i] = i < QCU_NC ? QCU_R(cscale_add)(scale, b->e[i], QCU_R(cmake)(shift, shift))
                             : QCU_R(cscale)(scale, b->e[i]);
}

/* sum + entry i of b h */
QCU_INLINE QCU_R(complex)
    QCU_C(add_block_row)(const QCU_C(block) *b, int i, const QCU_C(half) *h, QCU_R(complex) sum) {
    sum = QCU_R(cscale_add)(QCU_C(block_entry)(b, i, i).re, h->e[i], sum);
    QCU_FOR_UNROLLED (j, 2 * QCU_NC)
        if (j != i) {
            const QCU_R(complex) entry =
                j < i ? QCU_C(block_entry)(b, i, j) : QCU_C(block_entry)(b, j, i);
            sum = QCU_R(cproduct_add)(entry, j > i, h->e[j], sum);
        }
    return sum;
}

/* b h */
QCU_INLINE QCU_C(half) QCU_C(apply_block)(const QCU_C(block) *b, const QCU_C(half) *h) {
    QCU_C(half) product;
    QCU_FOR_UNROLLED (i, 2 * QCU_NC)
        product.e[i] = QCU_C(add_block_row)(b, i, h, QCU_R(csplat)(0, 0));
    return product;
}

/* A Hermitian colour matrix as its real parts on and below the diagonal, and above it the
 * imaginary parts of the entries below. */
typedef struct QCU_C(hermitian) {
    QCU_REAL e[QCU_NC * QCU_NC];
} QCU_C(hermitian);

/* C from F / i in the planes yz, zx, xy, xt, yt, zt. On chirality +-1 it is
 * sum_k s_k sigma_k (x) (-csw F_ij +- csw_t F_kt) / i, with (i, j, k) cyclic and s = (1, -1, 1). */
QCU_INLINE QCU_C(block) QCU_C(clover_block)(const QCU_C(hermitian) f[6], QCU_REAL csw,
                                            QCU_REAL csw_temporal, int chirality) {
    QCU_C(hermitian) h[3];
    QCU_FOR_UNROLLED (k, 3) {
        const QCU_REAL magnetic = k == 1 ? csw : -csw,
                       electric = (k == 1) != (chirality == 1) ? -csw_temporal : csw_temporal;
        QCU_FOR_UNROLLED (i, QCU_NC * QCU_NC)
            h[k].e[i] = QCU_R(fma)(magnetic, f[k].e[i], QCU_R(times)(electric, f[3 + k].e[i]));
    }
    QCU_C(block) b;
    QCU_FOR_UNROLLED (n, QCU_NC * QCU_NC) {
        const int i = n / QCU_NC, j = n % QCU_NC, mirror = QCU_NC * j + i;
        QCU_R(complex) z[3];
        QCU_FOR_UNROLLED (k, 3)
            z[k] = j <= i ? QCU_R(cmake)(h[k].e[n], i == j ? QCU_R(splat)(0) : h[k].e[mirror])
                          : QCU_R(cmake)(h[k].e[mirror], -h[k].e[n]);
        QCU_C(set_block_entry)(&b, QCU_NC + i, j, QCU_R(cadd)(z[0], QCU_R(crotate)(1, z[1])));
        if (j <= i) {
            QCU_C(set_block_entry)(&b, i, j, z[2]);
            QCU_C(set_block_entry)(&b, QCU_NC + i, QCU_NC + j, QCU_R(cneg)(z[2]));
        }
    }
    return b;
}

/* Inverts b in place by symmetric elimination and gives the pivots, whose product is the
 * determinant. Nothing is exchanged, so this is stable only if the pivots have one sign. */
QCU_INLINE void QCU_C(invert_definite_block)(QCU_C(block) *b, QCU_REAL pivots[2 * QCU_NC]) {
    QCU_FOR_UNROLLED (k, 2 * QCU_NC) {
        pivots[k] = QCU_C(block_entry)(b, k, k).re;
        const QCU_REAL inverse = QCU_R(reciprocal)(pivots[k]);
        QCU_R(complex) row[2 * QCU_NC];
        QCU_FOR_UNROLLED (j, 2 * QCU_NC)
            row[j] = QCU_C(block_entry)(b, k, j);
        QCU_FOR_UNROLLED (i, 2 * QCU_NC) {
            const QCU_R(complex) factor = QCU_R(cscale)(inverse, QCU_R(conj)(row[i]));
            QCU_FOR_UNROLLED (j, 2 * QCU_NC) {
                if (j > i)
                    continue;
                QCU_R(complex) z =
                    QCU_R(cmul_add)(QCU_R(cneg)(factor), row[j], QCU_C(block_entry)(b, i, j));
                if (i == k)
                    z = j == k ? QCU_R(cmake)(-inverse, inverse) : QCU_R(cscale)(inverse, row[j]);
                else if (j == k)
                    z = factor;
                QCU_C(set_block_entry)(b, i, j, z);
            }
        }
    }
    QCU_FOR_UNROLLED (i, 2 * QCU_NC * QCU_NC)
        b->e[i] = QCU_R(cneg)(b->e[i]);
}
