/* What one dslash computes: the hopping term H, and an epilogue on the site's own data. All forms
 * of the operator are sequences of
 *
 *     out = direct(H in, x) + B blocked(H in, x) + i g_5 n R twisted(H in, x) + of_y y.
 *
 * direct, blocked and twisted are each a real combination of their two arguments. B and R are
 * Hermitian matrices on a site's spin and colour: the clover term, or the two parts of an inverse
 * diagonal. n mixes the copies of a Gor'kov field, as in qcu_couplings. */
#ifndef QCU_DIRAC_WILSON_DSLASH_H
#define QCU_DIRAC_WILSON_DSLASH_H

#include "../../solve/linear_operator.h"
#include "clover.h"

/* A coefficient that no kernel has to round. */
typedef struct qcu_number {
    double in_f64;
    float in_f32;
} qcu_number;

QCU_INLINE qcu_number qcu_number_of(double value) {
    const qcu_number number = {value, (float)value};
    return number;
}

/* The sign of a projector. For 16-bit numbers it is also a factor of qcu_dot_i16, on the real or
 * the imaginary part of a word; the second of each is the opposite sign. */
typedef struct qcu_sign {
    qcu_number number;
    int on_re[2], on_im[2];
} qcu_sign;

QCU_PRIVATE qcu_sign qcu_sign_of(double value) {
    const int plus = value > 0 ? 0x01 : 0xFF, minus = 0x100 - plus;
    const qcu_sign sign = {qcu_number_of(value), {plus, minus}, {plus << 8, minus << 8}};
    return sign;
}

typedef enum qcu_y_term { QCU_SKIPS_Y, QCU_ADDS_Y } qcu_y_term;

/* A combination of H in and x. */
typedef struct qcu_weights {
    qcu_number hop, x;
    bool reads_x;
} qcu_weights;

QCU_PRIVATE qcu_weights qcu_weights_of(double hop, double x) {
    const qcu_weights weights = {qcu_number_of(hop), qcu_number_of(x), x != 0};
    return weights;
}

typedef struct qcu_dslash {
    qcu_columns out, in, x, y;         /* a missing x or y is 0; `out` may be `x` */
    const void *blocks, *twist_blocks; /* B and R; if missing, 0 and 1 */
    int columns, copies;
    int parity; /* of out and x; 0 if `whole` */
    int sites;  /* of one parity and copy */
    bool whole; /* fields and blocks hold both parities */
    bool adjoint, is_twisted;
    qcu_weights direct, blocked, twisted;
    qcu_number of_y, axis, off[2]; /* the last two are n */
    qcu_active_mask active;
    qcu_reduction reduction;
} qcu_dslash;

/* Where a site's data are: in the blocks, in its copy of the fields, and in the other copy. */
typedef struct qcu_place {
    int column, half, in_blocks, own, other;
} qcu_place;

/* `layer` is the parity if the dslash is over the whole lattice, otherwise 0. */
QCU_INLINE qcu_place qcu_place_of(const qcu_dslash *dslash, int column, int copies, int half,
                                  int layer, int site) {
    const int first = site + layer * copies * dslash->sites;
    const qcu_place place = {column, half, site + layer * dslash->sites,
                             first + half * dslash->sites, first + (1 - half) * dslash->sites};
    return place;
}

/* With h = hop_scale H in and D a diagonal, out is: */
typedef enum qcu_epilogue {
    QCU_EPILOGUE_SUM,    /* h + x */
    QCU_EPILOGUE_ON_HOP, /* D h + x */
    QCU_EPILOGUE_ON_X,   /* h + D x */
    QCU_EPILOGUE_ON_SUM  /* D (h + x) */
} qcu_epilogue;

/* `in`, `x` and `d` may be NULL. The mode applies to H and to D. */
QCU_PRIVATE qcu_dslash qcu_dslash_of(qcu_mode mode, const qcu_field *out, double hop_scale,
                                     const qcu_field *in, const qcu_field *x, qcu_epilogue epilogue,
                                     const qcu_diagonal *d) {
    const qcu_diagonal none = QCU_ZEROED;
    d = d ? d : &none;
    const bool adjoint = mode == QCU_ADJOINT;
    const double hop_under = epilogue & QCU_EPILOGUE_ON_HOP ? hop_scale : 0,
                 x_under = x && epilogue & QCU_EPILOGUE_ON_X;
    const double twist = adjoint ? -d->twist : d->twist;
    qcu_dslash dslash = QCU_ZEROED;
    dslash.out = qcu_columns_of(out);
    dslash.in = qcu_columns_of(in);
    dslash.x = qcu_columns_of(x);
    dslash.blocks = d->blocks;
    dslash.twist_blocks = d->twist_blocks;
    dslash.columns = out->columns;
    dslash.copies = out->shape.copies;
    dslash.parity = qcu_first_parity(out->sites);
    dslash.sites = out->context->geometry.sites;
    dslash.whole = out->sites == QCU_ALL_SITES;
    dslash.adjoint = adjoint;
    dslash.is_twisted = twist != 0;
    dslash.direct = qcu_weights_of(hop_scale - hop_under + d->shift * hop_under,
                                   (x != NULL) - x_under + d->shift * x_under);
    dslash.blocked = qcu_weights_of(d->scale * hop_under, d->scale * x_under);
    dslash.twisted = qcu_weights_of(twist * hop_under, twist * x_under);
    dslash.axis = qcu_number_of(d->axis);
    dslash.off[0] = qcu_number_of(d->off.re);
    dslash.off[1] = qcu_number_of(d->off.im);
    return dslash;
}

#endif
