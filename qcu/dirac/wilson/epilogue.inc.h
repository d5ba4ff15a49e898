/* The end of a pass: its site-diagonal work and its sums. */

QCU_DEVICE QCU_REAL QCU_K(coefficient)(const qcu_number *number) {
    return QCU_R(splat)(sizeof(QCU_FLOAT) == 8 ? number->in_f64 : number->in_f32);
}

/* `weights` applied to one chirality h of H in and to the same of x, times the scale of `blocks`.
 */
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

/* One chirality of n times the twisted terms of both halves; v is this half's. */
QCU_DEVICE void QCU_K(mix_halves)(const qcu_dslash *pass, qcu_place at, int chirality,
                                  const QCU_C(spinor) *other, QCU_C(half) *v) {
    const QCU_C(half) far = QCU_K(weigh)(
        &pass->twisted, other->e + (ptrdiff_t)2 * QCU_NC * chirality,
        qcu_column_data(pass->x, at.column), pass->twist_blocks, at.other, at.in_blocks, chirality);
    const QCU_REAL axis = QCU_K(coefficient)(&pass->axis), im = QCU_K(coefficient)(&pass->off[1]);
    const QCU_R(complex) off = QCU_R(cmake)(QCU_K(coefficient)(&pass->off[0]), at.half ? -im : im);
    QCU_FOR_UNROLLED (i, 2 * QCU_NC)
        v->e[i] = QCU_R(cmul_add)(off, far.e[i], QCU_R(cscale)(at.half ? -axis : axis, v->e[i]));
}

/* From H in to the pass's result, on one chirality. `other` is H in on the other half, or NULL. */
QCU_OUT_OF_LINE_ON_CPU void QCU_K(epilogue)(const qcu_dslash *pass, qcu_place at, int chirality,
                                            const QCU_C(spinor) *hopped, const QCU_C(spinor) *other,
                                            QCU_C(spinor) *result) {
    const void *x = qcu_column_data(pass->x, at.column);
    const QCU_R(complex) *h = hopped->e + (ptrdiff_t)2 * QCU_NC * chirality;
    QCU_R(complex) *sum = result->e + (ptrdiff_t)2 * QCU_NC * chirality;
    QCU_C(half) v = QCU_K(weigh)(&pass->direct, h, x, NULL, at.own, at.in_blocks, chirality);
    QCU_FOR_UNROLLED (i, 2 * QCU_NC) {
        sum[i].re = v.e[i].re;
        sum[i].im = v.e[i].im;
    }
    QCU_SPILL(*result);
    if (pass->blocks) {
        v = QCU_K(weigh)(&pass->blocked, h, x, pass->blocks, at.own, at.in_blocks, chirality);
        QCU_K(add_block_product)(pass->blocks, at.in_blocks, chirality, &v, sum);
    }
    if (pass->is_twisted) {
        v = QCU_K(weigh)(&pass->twisted, h, x, pass->twist_blocks, at.own, at.in_blocks, chirality);
        if (QCU_NC == 2 && other)
            QCU_K(mix_halves)(pass, at, chirality, other, &v);
        QCU_FOR_UNROLLED (i, 2 * QCU_NC)
            v.e[i] = QCU_R(cscale)(QCU_R(splat)(chirality ? -1 : 1), QCU_R(crotate)(1, v.e[i]));
        if (pass->twist_blocks)
            QCU_K(add_block_product)(pass->twist_blocks, at.in_blocks, chirality, &v, sum);
        else
            QCU_FOR_UNROLLED (i, 2 * QCU_NC)
                sum[i] = QCU_R(cadd)(sum[i], v.e[i]);
    }
}

/* Adds a site's terms of the sums of a qcu_reduction. They are taken in the working precision. */
QCU_DEVICE void QCU_K(add_reduction)(const qcu_reduction *tail, int column, int site,
                                     const QCU_C(spinor) *t, double *sums) {
    const void *first = qcu_column_data(tail->a, column),
               *second = qcu_column_data(tail->b, column);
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

QCU_OUT_OF_LINE_ON_CPU void QCU_K(store_result)(const qcu_dslash *pass, qcu_place at, bool takes_y,
                                                QCU_C(spinor) *result, double *sums) {
    if (takes_y && pass->y.data) {
        const QCU_C(spinor) y = QCU_K(load_spinor)(qcu_column_data(pass->y, at.column), at.own);
        QCU_FOR_UNROLLED (i, 4 * QCU_NC)
            result->e[i] = QCU_R(cscale_add)(QCU_K(coefficient)(&pass->of_y), y.e[i], result->e[i]);
    }
    if (pass->reduction.summing)
        QCU_K(add_reduction)(&pass->reduction, at.column, at.own, result, sums);
    QCU_K(store_spinor)(qcu_column_data(pass->out, at.column), at.own, result);
}
