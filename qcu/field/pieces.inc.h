/* Complex numbers from and to the pieces of QCU_LANES consecutive sites. In fixed point, load gives
 * the bare integers, and store takes values plus QCU_ROUNDER. */

#if QCU_SIMT
#if QCU_FIXED
/* The word's two numbers go through different units, since the one for 16 bits is slow. */
QCU_DEVICE QCU_R(complex) QCU_K(unpack_word)(int word) {
    return QCU_R(cmake)((float)(int16_t)word, (float)qcu_upper_i16(word));
}

QCU_DEVICE int QCU_K(pack_word)(QCU_R(complex) z) { return qcu_pack_low_bits(z.re, z.im); }
#endif

/* `count` numbers from number `first` on. */
QCU_DEVICE void QCU_K(load)(QCU_R(complex) *z, const QCU_SCALAR *site, int first, int count,
                            qcu_reuse reuse) {
    const int per_piece = 8 / (int)sizeof(QCU_SCALAR), skipped = first % per_piece;
    QCU_FOR_UNROLLED (i, (skipped + count + per_piece - 1) / per_piece) {
        const int4 *from = (const int4 *)site + QCU_BLOCK * (first / per_piece + i);
        const int4 bits = reuse == QCU_STREAMED ? qcu_load_streamed(from) : *from;
        QCU_R(complex) piece[8 / sizeof(QCU_SCALAR)];
#if QCU_FIXED
        const int words[4] = {bits.x, bits.y, bits.z, bits.w};
        QCU_FOR_UNROLLED (k, 4)
            piece[k] = QCU_K(unpack_word)(words[k]);
#else
        memcpy(piece, &bits, sizeof bits);
#endif
        QCU_FOR_UNROLLED (k, per_piece)
            if (per_piece * i + k >= skipped && per_piece * i + k < skipped + count)
                z[per_piece * i + k - skipped] = piece[k];
    }
}

/* Number `first` starts a piece. */
QCU_DEVICE void QCU_K(store)(QCU_SCALAR *site, int first, int count, const QCU_R(complex) *z,
                             qcu_reuse reuse) {
    const int per_piece = 8 / (int)sizeof(QCU_SCALAR);
    QCU_FOR_UNROLLED (i, (count + per_piece - 1) / per_piece) {
        QCU_R(complex) piece[8 / sizeof(QCU_SCALAR)];
        QCU_FOR_UNROLLED (k, per_piece)
            piece[k] = per_piece * i + k < count ? z[per_piece * i + k] : QCU_R(csplat)(0, 0);
        int4 bits;
#if QCU_FIXED
        bits = make_int4(QCU_K(pack_word)(piece[0]), QCU_K(pack_word)(piece[1]),
                         QCU_K(pack_word)(piece[2]), QCU_K(pack_word)(piece[3]));
#else
        memcpy(&bits, piece, sizeof bits);
#endif
        int4 *to = (int4 *)site + QCU_BLOCK * (first / per_piece + i);
        if (reuse == QCU_STREAMED)
            qcu_store_streamed(to, bits);
        else
            *to = bits;
    }
}

#else

/* `count` numbers from number `first` on. */
QCU_DEVICE void QCU_K(load)(QCU_R(complex) *z, const QCU_SCALAR *site, int first, int count,
                            qcu_reuse reuse) {
    (void)reuse;
    site += (ptrdiff_t)2 * QCU_BLOCK * first;
    if (!__builtin_constant_p(first)) /* or gcc keeps an address for each number */
        __asm__("" : "+r"(site));
    QCU_FOR_UNROLLED (i, count) {
        const QCU_SCALAR *from = site + (ptrdiff_t)2 * QCU_BLOCK * i;
#if QCU_FIXED
        z[i] = QCU_R(cmake)(QCU_R(get_fixed)(from), QCU_R(get_fixed)(from + QCU_BLOCK));
#else
        z[i] = QCU_R(cmake)(*(const QCU_REAL *)from, *(const QCU_REAL *)(from + QCU_BLOCK));
#endif
    }
}

QCU_DEVICE void QCU_K(store)(QCU_SCALAR *site, int first, int count, const QCU_R(complex) *z,
                             qcu_reuse reuse) {
    (void)reuse;
    QCU_FOR_UNROLLED (i, count) {
        QCU_SCALAR *to = site + (ptrdiff_t)2 * QCU_BLOCK * (first + i);
#if QCU_FIXED
        QCU_R(put_fixed)(to, z[i].re);
        QCU_R(put_fixed)(to + QCU_BLOCK, z[i].im);
#else
        *(QCU_REAL *)to = z[i].re;
        *(QCU_REAL *)(to + QCU_BLOCK) = z[i].im;
#endif
    }
}

#endif

QCU_DEVICE void QCU_K(load_link_numbers)(QCU_R(complex) *z, const QCU_SCALAR *place, int reals,
                                         qcu_reuse reuse) {
#if QCU_SIMT && QCU_FIXED
    if (reals == 4) {
        const int2 bits = *(const int2 *)place;
        z[0] = QCU_K(unpack_word)(bits.x);
        z[1] = QCU_K(unpack_word)(bits.y);
        return;
    }
#endif
    QCU_K(load)(z, place, 0, reals / 2, reuse);
}

QCU_DEVICE void QCU_K(store_link_numbers)(QCU_SCALAR *place, int reals, const QCU_R(complex) *z) {
#if QCU_SIMT && QCU_FIXED
    if (reals == 4) {
        *(int2 *)place = make_int2(QCU_K(pack_word)(z[0]), QCU_K(pack_word)(z[1]));
        return;
    }
#endif
    QCU_K(store)(place, 0, reals / 2, z, QCU_REUSED);
}
