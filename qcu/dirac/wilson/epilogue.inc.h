/* The dslash's epilogue: all that it does on one site once it has the hopping term H in. For the
 * members of a qcu_dslash, with each of w = direct, blocked, twisted standing for w.hop H in + w.x
 * x,
 *
 *     out = direct + blocks blocked + i g_5 n twist_blocks twisted + of_y y.
 *
 * g_5 is +1 on chirality 0 and -1 on chirality 1, and the blocks do not mix them, so the
 * chiralities are done one at a time. n mixes the two copies of a Gor'kov field, and is 1
 * otherwise. The sums of a reduction are taken from `out` before it is stored. */

QCU_DEVICE QCU_REAL QCU_K(coefficient)(const qcu_number *number) {
    return QCU_R(splat)(sizeof(QCU_FLOAT) == 8 ? number->in_f64 : number->in_f32);
}

/* weights.hop h + weights.x x on one chirality, where h is H in. In 16 bits it is multiplied by the
 * scale of the `blocks` that will act on it. */
QCU_DEVICE QCU_C(half)
    QCU_K(weigh)(const qcu_weights *weights, const QCU_R(complex) *h, const void *x,
                 const void *blocks, int site, int in_blocks, int chirality) {
    QCU_REAL of_hop = QCU_K(coefficient)(&weights->hop), of_x = QCU_K(coefficient)(&weights->x);
    if (QCU_FIXED && blocks) {
        of_hop = QCU_K(scaled)(of_hop, QCU_K(scale_place)(blocks, 8 * QCU_NC * QCU_NC, in_blocks));
        of_x = QCU_K(scaled)(of_x, QCU_K(scale_place)(blocks, 8 * QCU_NC * QCU_NC, in_blocks));
    }
    QCU_C(half) v, y;
    QCU_FOR_UNROLLED (i, 2 * QCU_NC)
        v.e[i] = QCU_R(cscale)(of_hop, h[i]);
    if (weights->reads_x) {
        of_x = QCU_K(scaled)(of_x, QCU_K(scale_place)(x, 8 * QCU_NC, site));
        QCU_K(load)(y.e, QCU_K(at)(x, 8 * QCU_NC, site), 2 * QCU_NC * chirality, 2 * QCU_NC,
                    QCU_REUSED);
        QCU_FOR_UNROLLED (i, 2 * QCU_NC)
            v.e[i] = QCU_R(cscale_add)(of_x, y.e[i], v.e[i]);
    }
    return v;
}

/* sum += block v, a row at a time if the block must be read where it lies. */
QCU_DEVICE void QCU_K(add_block_product)(const void *blocks, int site, int chirality,
                                         const QCU_C(half) *v, QCU_R(complex) *sum) {
    QCU_C(block) block = QCU_K(load_block)(blocks, site, chirality);
    QCU_FOR_UNROLLED (i, 2 * QCU_NC) {
        if (QCU_SHORT_OF_REGISTERS)
            block = QCU_K(load_block)(blocks, site, chirality);
        sum[i] = QCU_C(add_block_row)(&block, i, v, sum[i]);
        QCU_SPILL(sum[i]);
    }
}

/* One chirality of n times the twisted terms of both copies; v is this copy's. */
QCU_DEVICE void QCU_K(mix_copies)(const qcu_dslash *dslash, qcu_place at, int chirality,
                                  const QCU_C(spinor) *other, QCU_C(half) *v) {
    const QCU_C(half) far =
        QCU_K(weigh)(&dslash->twisted, other->e + (ptrdiff_t)2 * QCU_NC * chirality,
                     qcu_column_data(dslash->x, at.column), dslash->twist_blocks, at.other,
                     at.in_blocks, chirality);
    const QCU_REAL axis = QCU_K(coefficient)(&dslash->axis),
                   im = QCU_K(coefficient)(&dslash->off[1]);
    const QCU_R(complex) off =
        QCU_R(cmake)(QCU_K(coefficient)(&dslash->off[0]), at.half ? -im : im);
    QCU_FOR_UNROLLED (i, 2 * QCU_NC)
        v->e[i] = QCU_R(cmul_add)(off, far.e[i], QCU_R(cscale)(at.half ? -axis : axis, v->e[i]));
}

/* All terms but y, on one chirality. `other` is H in on the other copy, or NULL. */
QCU_OUT_OF_LINE_ON_CPU void QCU_K(epilogue)(const qcu_dslash *dslash, qcu_place at, int chirality,
                                            const QCU_C(spinor) *hopped, const QCU_C(spinor) *other,
                                            QCU_C(spinor) *result) {
    const void *x = qcu_column_data(dslash->x, at.column);
    const QCU_R(complex) *h = hopped->e + (ptrdiff_t)2 * QCU_NC * chirality;
    QCU_R(complex) *sum = result->e + (ptrdiff_t)2 * QCU_NC * chirality;
    QCU_C(half) v = QCU_K(weigh)(&dslash->direct, h, x, NULL, at.own, at.in_blocks, chirality);
    QCU_FOR_UNROLLED (i, 2 * QCU_NC) {
        sum[i].re = v.e[i].re;
        sum[i].im = v.e[i].im;
    }
    QCU_SPILL(*result);
    if (dslash->blocks) {
        v = QCU_K(weigh)(&dslash->blocked, h, x, dslash->blocks, at.own, at.in_blocks, chirality);
        QCU_K(add_block_product)(dslash->blocks, at.in_blocks, chirality, &v, sum);
    }
    if (dslash->is_twisted) {
        v = QCU_K(weigh)(&dslash->twisted, h, x, dslash->twist_blocks, at.own, at.in_blocks,
                         chirality);
        if (QCU_NC == 2 && other)
            QCU_K(mix_copies)(dslash, at, chirality, other, &v);
        QCU_FOR_UNROLLED (i, 2 * QCU_NC)
            v.e[i] = QCU_R(cscale)(QCU_R(splat)(chirality ? -1 : 1), QCU_R(crotate)(1, v.e[i]));
        if (dslash->twist_blocks)
            QCU_K(add_block_product)(dslash->twist_blocks, at.in_blocks, chirality, &v, sum);
        else
            QCU_FOR_UNROLLED (i, 2 * QCU_NC)
                sum[i] = QCU_R(cadd)(sum[i], v.e[i]);
    }
}

/* Adds a site's terms of the sums of a qcu_reduction. They are taken in the working precision. */
QCU_DEVICE void QCU_K(add_reduction)(const qcu_reduction *reduction, int column, int site,
                                     const QCU_C(spinor) *t, double *sums) {
    const void *first = qcu_column_data(reduction->a, column),
               *second = qcu_column_data(reduction->b, column);
    QCU_R(complex) ta = QCU_R(csplat)(0, 0), bt = ta, ba = ta;
    QCU_REAL tt = ta.re, aa = ta.re;
    QCU_FOR_UNROLLED (i, 4 * QCU_NC)
        tt = QCU_R(cnorm_add)(t->e[i], tt);
    if (first) {
        const QCU_C(spinor) a = QCU_K(load_spinor)(first, site);
        QCU_FOR_UNROLLED (i, 4 * QCU_NC) {
            aa = QCU_R(cnorm_add)(a.e[i], aa);
            ta = QCU_R(cproduct_add)(t->e[i], true, a.e[i], ta);
        }
        if (second) {
            const QCU_C(spinor) b = QCU_K(load_spinor)(second, site);
            QCU_FOR_UNROLLED (i, 4 * QCU_NC) {
                bt = QCU_R(cproduct_add)(b.e[i], true, t->e[i], bt);
                ba = QCU_R(cproduct_add)(b.e[i], true, a.e[i], ba);
            }
        }
    }
    const QCU_REAL terms[QCU_MAX_KERNEL_SUMS] = {tt, aa, ta.re, ta.im, bt.re, bt.im, ba.re, ba.im};
    QCU_FOR_UNROLLED (k, QCU_MAX_KERNEL_SUMS)
        QCU_FOR_UNROLLED (lane, QCU_LANES)
            sums[k] += QCU_K(lane)(terms[k], lane);
}

/* Adds of_y y, takes the sums and stores. Kernels that never get a y say so by `takes_y`. */
QCU_OUT_OF_LINE_ON_CPU void QCU_K(store_result)(const qcu_dslash *dslash, qcu_place at,
                                                bool takes_y, QCU_C(spinor) *result, double *sums) {
    if (takes_y && dslash->y.data) {
        const QCU_C(spinor) y = QCU_K(load_spinor)(qcu_column_data(dslash->y, at.column), at.own);
        QCU_FOR_UNROLLED (i, 4 * QCU_NC)
            result->e[i] =
                QCU_R(cscale_add)(QCU_K(coefficient)(&dslash->of_y), y.e[i], result->e[i]);
    }
    if (dslash->reduction.summing)
        QCU_K(add_reduction)(&dslash->reduction, at.column, at.own, result, sums);
    QCU_K(store_spinor)(qcu_column_data(dslash->out, at.column), at.own, result);
}
