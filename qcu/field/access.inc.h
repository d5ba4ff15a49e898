/* Spinors, links and clover blocks from and to memory, for QCU_LANES consecutive sites. */
#include "pieces.inc.h"

QCU_DEVICE QCU_SCALAR *QCU_K(at)(const void *field, int reals, int site) {
    const qcu_site_format format = qcu_site_format_of(sizeof(QCU_SCALAR), reals, QCU_SITE_DATA);
    return (QCU_SCALAR *)((char *)field + qcu_site_offset(format, site));
}

QCU_DEVICE QCU_SCALAR *QCU_K(link_place)(const void *field, int reals, int site) {
    const qcu_site_format format = qcu_site_format_of(sizeof(QCU_SCALAR), reals, QCU_LINK_DATA);
    return (QCU_SCALAR *)((char *)field + qcu_site_offset(format, site));
}

/* NULL in floating point, where the scale is 1. */
QCU_DEVICE qcu_site_scale *QCU_K(scale_place)(const void *field, int reals, int site) {
    return QCU_FIXED ? (qcu_site_scale *)((char *)field +
                                          qcu_scale_offset(
                                              qcu_site_format_of(2, reals, QCU_SITE_DATA), site))
                     : NULL;
}

/* value times the scale at `place` */
QCU_DEVICE QCU_REAL QCU_K(scaled)(QCU_REAL value, const qcu_site_scale *place) {
#if QCU_FIXED
    return QCU_R(times)(value, QCU_R(get_scale)(place));
#else
    (void)place;
    return value;
#endif
}

/* All `count` complex numbers of a site. */
QCU_DEVICE void QCU_K(load_site)(QCU_R(complex) *z, const void *field, int count, int site) {
    QCU_K(load)(z, QCU_K(at)(field, 2 * count, site), 0, count, QCU_REUSED);
#if QCU_FIXED
    const QCU_REAL scale = QCU_R(get_scale)(QCU_K(scale_place)(field, 2 * count, site));
    QCU_FOR_UNROLLED (i, count)
        z[i] = QCU_R(cscale)(scale, z[i]);
#endif
}

QCU_DEVICE void QCU_K(store_site)(void *field, int count, int site, const QCU_R(complex) *z,
                                  qcu_reuse reuse) {
#if QCU_FIXED
    QCU_R(complex) largest = QCU_R(csplat)(0, 0), rounded[4 * QCU_NC * QCU_NC];
    QCU_FOR_UNROLLED (i, count)
        largest =
            QCU_R(cmake)(QCU_R(larger)(largest.re, z[i].re), QCU_R(larger)(largest.im, z[i].im));
    const QCU_REAL scale = QCU_R(put_scale)(QCU_K(scale_place)(field, 2 * count, site),
                                            QCU_R(larger)(largest.re, largest.im));
    const QCU_REAL inverse = QCU_R(reciprocal)(scale);
    QCU_FOR_UNROLLED (i, count)
        rounded[i] = QCU_R(cscale_add)(inverse, z[i], QCU_R(csplat)(QCU_ROUNDER, QCU_ROUNDER));
    z = rounded;
#endif
    QCU_K(store)(QCU_K(at)(field, 2 * count, site), 0, count, z, reuse);
}

QCU_DEVICE QCU_C(spinor) QCU_K(load_spinor)(const void *field, int site) {
    QCU_C(spinor) psi;
    QCU_K(load_site)(psi.e, field, 4 * QCU_NC, site);
    return psi;
}

QCU_DEVICE void QCU_K(store_spinor)(void *field, int site, const QCU_C(spinor) *psi) {
    QCU_K(store_site)(field, 4 * QCU_NC, site, psi->e, QCU_REUSED);
}

/* From a link's stored numbers to the link, but for the field's `unit`. In fixed point, the first
 * two of SU(3)'s 8 reals each carry a row's sign: the stored number is sign (1 + real) / 2. */
QCU_DEVICE void QCU_K(decode_link)(QCU_C(matrix) *u, int reals) {
#if QCU_FIXED && QCU_NC == 3
    const QCU_R(complex) first = u->e[0],
                         signs = QCU_R(cmake)(QCU_R(sign)(first.re), QCU_R(sign)(first.im));
    if (reals < 2 * QCU_NC * QCU_NC)
        QCU_FOR_UNROLLED (i, reals / 2)
            u->e[i] = QCU_R(cscale)(QCU_R(splat)(1 / QCU_FULL_SCALE), u->e[i]);
    if (reals == 8) {
        u->e[0] = QCU_R(cmake)(QCU_R(fma)(u->e[0].re, signs.re + signs.re, QCU_R(splat)(-1)),
                               QCU_R(fma)(u->e[0].im, signs.im + signs.im, QCU_R(splat)(-1)));
        QCU_C(expand_stereographic)(u, signs.re, signs.im);
        reals = 12;
    }
#endif
    QCU_C(expand_link)(u, reals);
}

QCU_DEVICE QCU_C(matrix) QCU_K(load_link)(const QCU_SCALAR *place, int reals, qcu_reuse reuse) {
    QCU_C(matrix) u;
    QCU_K(load_link_numbers)(u.e, place, reals, reuse);
    QCU_K(decode_link)(&u, reals);
    return u;
}

/* In fixed point, without the site's scale. */
QCU_DEVICE QCU_C(block) QCU_K(load_block)(const void *field, int site, int chirality) {
    const int count = 2 * QCU_NC * QCU_NC;
    QCU_C(block) b;
    QCU_K(load)(b.e, QCU_K(at)(field, 4 * count, site), chirality * count, count, QCU_STREAMED);
    return b;
}

#if !QCU_FIXED

QCU_DEVICE void QCU_K(store_block)(void *field, int site, int chirality, const QCU_C(block) *b) {
    const int count = 2 * QCU_NC * QCU_NC;
    QCU_K(store)(QCU_K(at)(field, 4 * count, site), chirality * count, count, b->e, QCU_REUSED);
}

QCU_DEVICE QCU_C(matrix) QCU_K(load_matrix)(const void *field, int site) {
    QCU_C(matrix) u;
    QCU_K(load_site)(u.e, field, QCU_NC * QCU_NC, site);
    return u;
}

QCU_DEVICE void QCU_K(store_matrix)(void *field, int site, const QCU_C(matrix) *u) {
    QCU_K(store_site)(field, QCU_NC * QCU_NC, site, u->e, QCU_REUSED);
}

#endif

QCU_DEVICE QCU_FLOAT QCU_K(lane)(QCU_REAL value, int lane) {
    QCU_FLOAT lanes[QCU_LANES];
    memcpy(lanes, &value, sizeof lanes);
    return lanes[lane];
}
