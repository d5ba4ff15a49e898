/* Complex numbers from and to the pieces of QCU_LANES consecutive sites. In fixed point, load gives
 * the bare integers, and store takes values plus QCU_ROUNDER. */

#if QCU_ON_CUDA

/* `count` numbers from number `first` on. */
QCU_DEVICE void QCU_K(load)(QCU_R(complex) *z, const QCU_SCALAR *site, int first, int count,
                            qcu_reuse reuse) {
    const int per_piece = 8 / (int)sizeof(QCU_SCALAR), skipped = first % per_piece;
    QCU_FOR_UNROLLED (i, (skipped + count + per_piece - 1) / per_piece) {
        const int4 *from = (const int4 *)site + QCU_BLOCK * (first / per_piece + i);
        const int4 bits = reuse == QCU_STREAMED ? __ldcs(from) : *from;
        QCU_R(complex) piece[8 / sizeof(QCU_SCALAR)];
#if QCU_FIXED
        /* The two halves go through different units, since the one for 16 bits is slow. */
        const int words[4] = {bits.x, bits.y, bits.z, bits.w};
        QCU_FOR_UNROLLED (k, 4) {
            piece[k].re = (float)(int16_t)words[k];
            int upper;
            asm("prmt.b32 %0, %1, 0, 0xBB32;" : "=r"(upper) : "r"(words[k]));
            piece[k].im = (float)upper;
        }
#else
        memcpy(piece, &bits, sizeof bits);
#endif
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
#if QCU_FIXED
        unsigned words[4];
        QCU_FOR_UNROLLED (k, 4)
            words[k] =
                __byte_perm(__float_as_uint(piece[k].re), __float_as_uint(piece[k].im), 0x5410);
        bits = make_int4((int)words[0], (int)words[1], (int)words[2], (int)words[3]);
#else
        memcpy(&bits, piece, sizeof bits);
#endif
        ((int4 *)site)[QCU_BLOCK * (first / per_piece + i)] = bits;
    }
}

#else

/* `count` numbers from number `first` on. */
QCU_DEVICE void QCU_K(load)(QCU_R(complex) *z, const QCU_SCALAR *site, int first, int count,
                            qcu_reuse reuse) {
    (void)reuse;
    site += (ptrdiff_t)2 * QCU_BLOCK * first;
    QCU_FOR_UNROLLED (i, count) {
        const QCU_SCALAR *from = site + (ptrdiff_t)2 * QCU_BLOCK * i;
#if QCU_FIXED
        z[i] = QCU_R(cmake)(QCU_R(get_fixed)(from), QCU_R(get_fixed)(from + QCU_BLOCK));
#else
        z[i] = QCU_R(cmake)(*(const QCU_REAL *)from, *(const QCU_REAL *)(from + QCU_BLOCK));
#endif
    }
}

QCU_DEVICE void QCU_K(store)(QCU_SCALAR *site, int first, int count, const QCU_R(complex) *z) {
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
