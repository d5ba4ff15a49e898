/* Loads and stores of site data, for QCU_LANES consecutive sites. */

QCU_DEVICE QCU_SCALAR *QCU_K(at)(const void *field, int reals, int site) {
    return (QCU_SCALAR *)((char *)field + qcu_site_offset(sizeof(QCU_SCALAR), reals, site));
}

#if QCU_ON_CUDA

/* `count` complex numbers from number `first` on. */
QCU_DEVICE void QCU_K(load)(QCU_R(complex) *z, const QCU_SCALAR *site, int first, int count,
                            qcu_reuse reuse) {
    const int per_piece = 8 / (int)sizeof(QCU_SCALAR), skipped = first % per_piece;
    QCU_FOR_UNROLLED (i, (skipped + count + per_piece - 1) / per_piece) {
        const int4 *from = (const int4 *)site + QCU_BLOCK * (first / per_piece + i);
        const int4 bits = reuse == QCU_STREAMED ? __ldcs(from) : *from;
        QCU_R(complex) piece[8 / sizeof(QCU_SCALAR)];
        memcpy(piece, &bits, sizeof bits);
        QCU_FOR_UNROLLED (k, per_piece)
            if (per_piece * i + k >= skipped && per_piece * i + k < skipped + count)
                z[per_piece * i + k - skipped] = piece[k];
    }
}

/* Number `first` starts a piece. */
QCU_DEVICE void QCU_K(store)(QCU_SCALAR *site, int first, int count, const QCU_R(complex) *z) {
    const int per_piece = 8 / (int)sizeof(QCU_SCALAR);
    QCU_FOR_UNROLLED (i, (count + per_piece - 1) / per_piece) {
        QCU_R(complex) piece[8 / sizeof(QCU_SCALAR)];
        QCU_FOR_UNROLLED (k, per_piece)
            piece[k] = per_piece * i + k < count ? z[per_piece * i + k] : QCU_R(csplat)(0, 0);
        int4 bits;
        memcpy(&bits, piece, sizeof bits);
        ((int4 *)site)[QCU_BLOCK * (first / per_piece + i)] = bits;
    }
}

#else

/* `count` complex numbers from number `first` on. */
QCU_DEVICE void QCU_K(load)(QCU_R(complex) *z, const QCU_SCALAR *site, int first, int count,
                            qcu_reuse reuse) {
    (void)reuse;
    site += (ptrdiff_t)2 * QCU_BLOCK * first;
    QCU_FOR_UNROLLED (i, count) {
        const QCU_SCALAR *from = site + (ptrdiff_t)2 * QCU_BLOCK * i;
        z[i] = QCU_R(cmake)(*(const QCU_REAL *)from, *(const QCU_REAL *)(from + QCU_BLOCK));
    }
}

QCU_DEVICE void QCU_K(store)(QCU_SCALAR *site, int first, int count, const QCU_R(complex) *z) {
    QCU_FOR_UNROLLED (i, count) {
        QCU_SCALAR *to = site + (ptrdiff_t)2 * QCU_BLOCK * (first + i);
        *(QCU_REAL *)to = z[i].re;
        *(QCU_REAL *)(to + QCU_BLOCK) = z[i].im;
    }
}

#endif

QCU_DEVICE QCU_C(spinor) QCU_K(load_spinor)(const void *field, int site) {
    QCU_C(spinor) psi;
    QCU_K(load)(psi.e, QCU_K(at)(field, 8 * QCU_NC, site), 0, 4 * QCU_NC, QCU_REUSED);
    return psi;
}

QCU_DEVICE void QCU_K(store_spinor)(void *field, int site, const QCU_C(spinor) *psi) {
    QCU_K(store)(QCU_K(at)(field, 8 * QCU_NC, site), 0, 4 * QCU_NC, psi->e);
}

QCU_DEVICE QCU_C(matrix) QCU_K(load_link)(const QCU_SCALAR *site, int reals, qcu_reuse reuse) {
    QCU_C(matrix) u;
    QCU_K(load)(u.e, site, 0, reals / 2, reuse);
    QCU_C(expand_link)(&u, reals);
    return u;
}

QCU_DEVICE QCU_C(matrix) QCU_K(load_matrix)(const void *field, int site) {
    return QCU_K(load_link)(QCU_K(at)(field, 2 * QCU_NC * QCU_NC, site), 2 * QCU_NC * QCU_NC,
                            QCU_REUSED);
}

QCU_DEVICE void QCU_K(store_matrix)(void *field, int site, const QCU_C(matrix) *u) {
    QCU_K(store)(QCU_K(at)(field, 2 * QCU_NC * QCU_NC, site), 0, QCU_NC * QCU_NC, u->e);
}

QCU_DEVICE QCU_C(block) QCU_K(load_block)(const void *field, int site, int chirality) {
    const int count = 2 * QCU_NC * QCU_NC;
    QCU_C(block) b;
    QCU_K(load)(b.e, QCU_K(at)(field, 4 * count, site), chirality * count, count, QCU_STREAMED);
    return b;
}

QCU_DEVICE void QCU_K(store_block)(void *field, int site, int chirality, const QCU_C(block) *b) {
    const int count = 2 * QCU_NC * QCU_NC;
    QCU_K(store)(QCU_K(at)(field, 4 * count, site), chirality * count, count, b->e);
}

QCU_DEVICE QCU_SCALAR QCU_K(lane)(QCU_REAL value, int lane) {
    QCU_SCALAR lanes[QCU_LANES];
    memcpy(lanes, &value, sizeof lanes);
    return lanes[lane];
}
