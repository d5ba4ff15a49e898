/* A site's numbers, asked for before they are used.
 *
 * In 16 bits a GPU thread has the registers to hold them as they are stored, so it waits for memory
 * once for several fields. Otherwise only their place is noted. */

QCU_DEVICE QCU_REAL QCU_K(coefficient)(const qcu_number *number) {
    return QCU_R(splat)(sizeof(QCU_FLOAT) == 8 ? number->in_f64 : number->in_f32);
}

#if QCU_SIMT && QCU_FIXED

typedef struct QCU_K(held) {
    int words[4 * QCU_NC * QCU_NC]; /* a complex number each */
    float scale;
} QCU_K(held);

/* The first `count` complex numbers at `place`, and zeros after them. */
QCU_DEVICE QCU_K(held)
    QCU_K(hold)(const QCU_SCALAR *place, const qcu_site_scale *scale, int count) {
    QCU_K(held) held;
    QCU_FOR_UNROLLED (i, QCU_NC * QCU_NC) {
        const int4 piece =
            4 * i < count ? ((const int4 *)place)[QCU_BLOCK * i] : make_int4(0, 0, 0, 0);
        memcpy(&held.words[4 * i], &piece, sizeof piece);
    }
    held.scale = QCU_R(get_scale)(scale);
    return held;
}

/* `count` numbers from number `first` on, without the site's scale. */
QCU_DEVICE void QCU_K(take)(QCU_R(complex) *z, const QCU_K(held) *held, int first, int count,
                            qcu_reuse reuse) {
    QCU_FOR_UNROLLED (i, count)
        z[i] = QCU_K(unpack_word)(held->words[first + i]);
}

/* value times the site's scale */
QCU_DEVICE QCU_REAL QCU_K(with_scale)(QCU_REAL value, const QCU_K(held) *held) {
    return QCU_R(times)(value, held->scale);
}

/* Component `spin` < 2 of (1 + sign gamma_mu) psi, without the scale. A ghost is that already. The
 * integers are added as they lie in their words, which leaves half as many to convert. */
QCU_DEVICE QCU_C(vector) QCU_K(take_projected)(const QCU_K(held) *psi, bool ghost, int mu, int spin,
                                               const qcu_sign *sign) {
    const bool negative = qcu_gamma_is_negative(mu, spin), imaginary = qcu_gamma_is_imaginary(mu);
    const int to_re = imaginary ? sign->on_im[!negative] : sign->on_re[negative],
              to_im = imaginary ? sign->on_re[negative] : sign->on_im[negative];
    QCU_C(vector) v;
    QCU_FOR_UNROLLED (c, QCU_NC) {
        const int upper = psi->words[QCU_NC * spin + c],
                  lower = psi->words[QCU_NC * qcu_gamma_column(mu, spin) + c];
        v.e[c] = QCU_R(cmake)((float)qcu_dot_i16(upper, 1, qcu_dot_i16(lower, to_re, 0)),
                              (float)qcu_dot_i16(upper, 1 << 8, qcu_dot_i16(lower, to_im, 0)));
    }
    return v;
}

#else

typedef struct QCU_K(held) {
    const QCU_SCALAR *place;
    const qcu_site_scale *scale;
} QCU_K(held);

QCU_DEVICE QCU_K(held)
    QCU_K(hold)(const QCU_SCALAR *place, const qcu_site_scale *scale, int count) {
    (void)count;
    const QCU_K(held) held = {place, scale};
    return held;
}

QCU_DEVICE void QCU_K(take)(QCU_R(complex) *z, const QCU_K(held) *held, int first, int count,
                            qcu_reuse reuse) {
    QCU_K(load)(z, held->place, first, count, reuse);
}

QCU_DEVICE QCU_REAL QCU_K(with_scale)(QCU_REAL value, const QCU_K(held) *held) {
    return QCU_K(scaled)(value, held->scale);
}

QCU_DEVICE QCU_C(vector) QCU_K(take_projected)(const QCU_K(held) *psi, bool ghost, int mu, int spin,
                                               const qcu_sign *sign) {
    QCU_C(vector) v, lower;
    QCU_K(take)(v.e, psi, QCU_NC * spin, QCU_NC, QCU_REUSED);
    if (!ghost) {
        QCU_K(take)(lower.e, psi, QCU_NC * qcu_gamma_column(mu, spin), QCU_NC, QCU_REUSED);
        v = QCU_C(project_spin)(v.e, lower.e, mu, spin, QCU_K(coefficient)(&sign->number));
    }
    return v;
}

#endif

QCU_DEVICE QCU_K(held) QCU_K(hold_site)(const void *field, int count, int site) {
    return QCU_K(hold)(QCU_K(at)(field, 2 * count, site),
                       QCU_K(scale_place)(field, 2 * count, site), count);
}

/* Zeros for a field that is missing, since a GPU would set registers aside for undefined ones. */
QCU_DEVICE QCU_K(held) QCU_K(hold_spinor)(qcu_columns field, int column, int site) {
    const QCU_K(held) none = QCU_ZEROED;
    return field.data ? QCU_K(hold_site)((char *)field.data + field.stride * (unsigned)column,
                                         4 * QCU_NC, site)
                      : none;
}
