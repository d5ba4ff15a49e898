/* What one pass of the stencil computes. */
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

/* A combination of H in and x. */
typedef struct qcu_weights {
    qcu_number hop, x;
    bool reads_x;
} qcu_weights;

QCU_PRIVATE qcu_weights qcu_weights_of(double hop, double x) {
    const qcu_weights weights = {qcu_number_of(hop), qcu_number_of(x), x != 0};
    return weights;
}

/* out = direct + blocks blocked + i g_5 n twist_blocks twisted + of_y y. Missing blocks, x and y
 * are 0, missing twist_blocks 1. `out` may be `x`. */
typedef struct qcu_dslash {
    qcu_columns out, in, x, y;
    const void *blocks, *twist_blocks;
    int columns, halves;
    int parity; /* of out and x; 0 if `whole` */
    int sites;  /* of one parity and half */
    bool whole; /* fields and blocks hold both parities */
    bool adjoint, is_twisted;
    qcu_weights direct, blocked, twisted;
    qcu_number of_y, axis, off[2]; /* the last two are n, as in qcu_couplings */
    qcu_active_mask active;
    qcu_reduction reduction;
} qcu_dslash;

/* Where a site's data are: in the blocks, in its half of the fields, and in the other half. */
typedef struct qcu_place {
    int column, half, in_blocks, own, other;
} qcu_place;

/* `layer` is the parity if the pass is over the whole lattice, otherwise 0. */
QCU_INLINE qcu_place qcu_place_of(const qcu_dslash *pass, int column, int halves, int half,
                                  int layer, int site) {
    const int first = site + layer * halves * pass->sites;
    const qcu_place place = {column, half, site + layer * pass->sites, first + half * pass->sites,
                             first + (1 - half) * pass->sites};
    return place;
}

/* With h = hop_scale H in and D a diagonal, out is: */
typedef enum qcu_epilogue {
    QCU_EPILOGUE_SUM,    /* h + x */
    QCU_EPILOGUE_ON_HOP, /* D h + x */
    QCU_EPILOGUE_ON_X,   /* h + D x */
    QCU_EPILOGUE_ON_SUM  /* D (h + x) */
} qcu_epilogue;

/* `in`, `x` and `d` may be NULL. `adjoint` applies to H and to D. */
QCU_PRIVATE qcu_dslash qcu_dslash_of(bool adjoint, const qcu_spinor *out, double hop_scale,
                                     const qcu_spinor *in, const qcu_spinor *x, qcu_epilogue finish,
                                     const qcu_diagonal *d) {
    const qcu_diagonal none = QCU_ZEROED;
    d = d ? d : &none;
    const double hop_under = finish & QCU_EPILOGUE_ON_HOP ? hop_scale : 0,
                 x_under = x && finish & QCU_EPILOGUE_ON_X;
    const double twist = adjoint ? -d->twist : d->twist;
    qcu_dslash pass = QCU_ZEROED;
    pass.out = qcu_columns_of(out);
    pass.in = qcu_columns_of(in);
    pass.x = qcu_columns_of(x);
    pass.blocks = d->blocks;
    pass.twist_blocks = d->twist_blocks;
    pass.columns = out->columns;
    pass.halves = out->shape.copies;
    pass.parity = qcu_first_parity(out->sites);
    pass.sites = out->context->geometry.sites;
    pass.whole = out->sites == QCU_ALL_SITES;
    pass.adjoint = adjoint;
    pass.is_twisted = twist != 0;
    pass.direct = qcu_weights_of(hop_scale - hop_under + d->shift * hop_under,
                                 (x != NULL) - x_under + d->shift * x_under);
    pass.blocked = qcu_weights_of(d->scale * hop_under, d->scale * x_under);
    pass.twisted = qcu_weights_of(twist * hop_under, twist * x_under);
    pass.axis = qcu_number_of(d->axis);
    pass.off[0] = qcu_number_of(d->off.re);
    pass.off[1] = qcu_number_of(d->off.im);
    return pass;
}

#endif
