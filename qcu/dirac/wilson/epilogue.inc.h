/* The dslash's epilogue: all that it does on one site once it has the hopping term H in. With each
 * of a qcu_dslash's w = direct, blocked, twisted standing for w.hop H in + w.x x,
 *
 *     out = direct + blocks blocked + i g_5 n twist_blocks twisted + of_y y.
 *
 * g_5 is +1 on chirality 0 and -1 on chirality 1, and the blocks do not mix them, so the
 * chiralities are done one at a time. n mixes the two copies of a Gor'kov field, and is 1
 * otherwise. The sums of a reduction are taken from `out` before it is stored. */

/* weights.hop h + weights.x x on one chirality, where h is H in. In 16 bits it is multiplied by
 * `scale`, that of the blocks which will act on it. */
QCU_DEVICE QCU_C(half) QCU_K(weigh)(const qcu_weights *weights, const QCU_C(spinor) *h,
                                    const QCU_K(held) *x, QCU_REAL scale, int chirality) {
    QCU_REAL of_hop = QCU_K(coefficient)(&weights->hop), of_x = QCU_K(coefficient)(&weights->x);
    if (QCU_FIXED) {
        of_hop = of_hop * scale;
        of_x = of_x * scale;
    }
    QCU_C(half) v, y;
    QCU_FOR_UNROLLED (i, 2 * QCU_NC)
        v.e[i] = QCU_R(cscale)(of_hop, (h->e + (ptrdiff_t)2 * QCU_NC * chirality)[i]);
    if (weights->reads_x) {
        of_x = QCU_K(with_scale)(of_x, x);
        QCU_K(take)(y.e, x, 2 * QCU_NC * chirality, 2 * QCU_NC, QCU_REUSED);
        QCU_FOR_UNROLLED (i, 2 * QCU_NC)
            v.e[i] = QCU_R(cscale_add)(of_x, y.e[i], v.e[i]);
    }
    return v;
}

/* sum += block v, a row at a time if the block must be read where it lies. */
QCU_DEVICE void QCU_K(add_block_product)(const QCU_K(held) *blocks, int chirality,
                                         const QCU_C(half) *v, QCU_R(complex) *sum) {
    const int count = 2 * QCU_NC * QCU_NC;
    QCU_C(block) block;
    QCU_FOR_UNROLLED (i, 2 * QCU_NC) {
        if (i == 0 || QCU_SHORT_OF_REGISTERS)
            QCU_K(take)(block.e, blocks, count * chirality, count, QCU_STREAMED);
        sum[i] = QCU_C(add_block_row)(&block, i, v, sum[i]);
        QCU_SPILL(sum[i]);
    }
}

/* sum += i g_5 n twist_blocks twisted. `other` is H in on the other copy, or NULL. */
QCU_DEVICE void QCU_K(add_twist)(const qcu_dslash *dslash, qcu_place at, int chirality,
                                 const QCU_K(held) *x, const QCU_C(spinor) *hopped,
                                 const QCU_C(spinor) *other, QCU_R(complex) *sum) {
    const int count = 4 * QCU_NC * QCU_NC;
    const QCU_REAL one = QCU_R(splat)(1),
                   scale = QCU_FIXED && dslash->twist_blocks
                               ? QCU_K(scaled)(one, QCU_K(scale_place)(dslash->twist_blocks,
                                                                       2 * count, at.in_blocks))
                               : one;
    QCU_C(half) v = QCU_K(weigh)(&dslash->twisted, hopped, x, scale, chirality);
    if (QCU_NC == 2 && other) {
        const QCU_K(held) other_x = QCU_K(hold_spinor)(dslash->x, at.column, at.other);
        const QCU_C(half) far = QCU_K(weigh)(&dslash->twisted, other, &other_x, scale, chirality);
        const QCU_REAL axis = QCU_K(coefficient)(&dslash->axis),
                       im = QCU_K(coefficient)(&dslash->off[1]);
        const QCU_R(complex) off =
            QCU_R(cmake)(QCU_K(coefficient)(&dslash->off[0]), at.half ? -im : im);
        QCU_FOR_UNROLLED (i, 2 * QCU_NC)
            v.e[i] = QCU_R(cmul_add)(off, far.e[i], QCU_R(cscale)(at.half ? -axis : axis, v.e[i]));
    }
    QCU_FOR_UNROLLED (i, 2 * QCU_NC)
        v.e[i] = QCU_R(cscale)(QCU_R(splat)(chirality ? -1 : 1), QCU_R(crotate)(1, v.e[i]));
    if (dslash->twist_blocks) {
        const QCU_K(held) blocks = QCU_K(hold_site)(dslash->twist_blocks, count, at.in_blocks);
        QCU_K(add_block_product)(&blocks, chirality, &v, sum);
    } else {
        QCU_FOR_UNROLLED (i, 2 * QCU_NC)
            sum[i] = QCU_R(cadd)(sum[i], v.e[i]);
    }
}

/* sum = direct on one chirality */
QCU_DEVICE void QCU_K(set_direct)(const qcu_dslash *dslash, int chirality, const QCU_K(held) *x,
                                  const QCU_C(spinor) *hopped, QCU_R(complex) *sum) {
    const QCU_C(half) v = QCU_K(weigh)(&dslash->direct, hopped, x, QCU_R(splat)(1), chirality);
    QCU_FOR_UNROLLED (i, 2 * QCU_NC) {
        sum[i].re = v.e[i].re;
        sum[i].im = v.e[i].im;
    }
}

/* All terms but y. `other` is H in on the other copy, or NULL. */
QCU_OUT_OF_LINE_ON_CPU void QCU_K(epilogue)(const qcu_dslash *dslash, qcu_place at,
                                            const QCU_C(spinor) *hopped, const QCU_C(spinor) *other,
                                            QCU_C(spinor) *result) {
    QCU_R(complex) *const sums[2] = {result->e, result->e + (ptrdiff_t)2 * QCU_NC};
    const QCU_K(held) x = QCU_K(hold_spinor)(dslash->x, at.column, at.own);
    if (dslash->blocks) {
        const QCU_K(held) blocks =
            QCU_K(hold_site)(dslash->blocks, 4 * QCU_NC * QCU_NC, at.in_blocks);
        QCU_FOR_COMPACT (chirality, 2) {
            QCU_K(set_direct)(dslash, chirality, &x, hopped, sums[chirality]);
            QCU_SPILL(*result);
            const QCU_C(half) v =
                QCU_K(weigh)(&dslash->blocked, hopped, &x,
                             QCU_K(with_scale)(QCU_R(splat)(1), &blocks), chirality);
            QCU_K(add_block_product)(&blocks, chirality, &v, sums[chirality]);
        }
    } else {
        QCU_FOR_COMPACT (chirality, 2)
            QCU_K(set_direct)(dslash, chirality, &x, hopped, sums[chirality]);
    }
    if (dslash->is_twisted)
        QCU_FOR_COMPACT (chirality, 2)
            QCU_K(add_twist)(dslash, at, chirality, &x, hopped, other, sums[chirality]);
}

/* A site's terms of the sums of a qcu_reduction, in the working precision. */
QCU_DEVICE void QCU_K(take_terms)(const qcu_reduction *reduction, qcu_place at,
                                  const QCU_C(spinor) *t, QCU_REAL terms[QCU_MAX_KERNEL_SUMS]) {
    QCU_R(complex) ta = QCU_R(csplat)(0, 0), bt = ta, ba = ta;
    QCU_REAL tt = ta.re, aa = ta.re, of_a = QCU_R(splat)(1), of_b = of_a;
    QCU_FOR_UNROLLED (i, 4 * QCU_NC)
        tt = QCU_R(cnorm_add)(t->e[i], tt);
    if (reduction->a.data) {
        QCU_C(spinor) a, b;
        const QCU_K(held) held_a = QCU_K(hold_spinor)(reduction->a, at.column, at.own),
                          held_b = QCU_K(hold_spinor)(reduction->b, at.column, at.own);
        QCU_K(take)(a.e, &held_a, 0, 4 * QCU_NC, QCU_REUSED);
        of_a = QCU_K(with_scale)(of_a, &held_a);
        QCU_FOR_UNROLLED (i, 4 * QCU_NC) {
            aa = QCU_R(cnorm_add)(a.e[i], aa);
            ta = QCU_R(cproduct_add)(t->e[i], true, a.e[i], ta);
        }
        if (reduction->b.data) {
            QCU_K(take)(b.e, &held_b, 0, 4 * QCU_NC, QCU_REUSED);
            of_b = QCU_K(with_scale)(of_b, &held_b);
            QCU_FOR_UNROLLED (i, 4 * QCU_NC) {
                bt = QCU_R(cproduct_add)(b.e[i], true, t->e[i], bt);
                ba = QCU_R(cproduct_add)(b.e[i], true, a.e[i], ba);
            }
        }
    }
    ta = QCU_R(cscale)(of_a, ta);
    bt = QCU_R(cscale)(of_b, bt);
    ba = QCU_R(cscale)(of_b, QCU_R(cscale)(of_a, ba));
    const QCU_REAL all[QCU_MAX_KERNEL_SUMS] = {
        tt, aa * of_a * of_a, ta.re, ta.im, bt.re, bt.im, ba.re, ba.im};
    memcpy(terms, all, sizeof all);
}

/* Adds of_y y, takes the terms of the sums if there are any, and stores. */
QCU_OUT_OF_LINE_ON_CPU void QCU_K(store_result)(const qcu_dslash *dslash, qcu_place at,
                                                qcu_y_term y_term, QCU_C(spinor) *result,
                                                QCU_REAL terms[QCU_MAX_KERNEL_SUMS]) {
    if (y_term == QCU_ADDS_Y && dslash->y.data) {
        const QCU_C(spinor) y = QCU_K(load_spinor)(qcu_column_data(dslash->y, at.column), at.own);
        QCU_FOR_UNROLLED (i, 4 * QCU_NC)
            result->e[i] =
                QCU_R(cscale_add)(QCU_K(coefficient)(&dslash->of_y), y.e[i], result->e[i]);
    }
    if (dslash->reduction.summing)
        QCU_K(take_terms)(&dslash->reduction, at, result, terms);
    QCU_K(store_site)(qcu_column_data(dslash->out, at.column), 4 * QCU_NC, at.own, result->e,
                      QCU_NC == 2 ? QCU_REUSED : QCU_STREAMED);
}

QCU_OUT_OF_LINE_ON_CPU void QCU_K(add_terms)(const QCU_REAL terms[QCU_MAX_KERNEL_SUMS],
                                             double *sums) {
    QCU_FOR_UNROLLED (k, QCU_MAX_KERNEL_SUMS)
        QCU_FOR_UNROLLED (lane, QCU_LANES)
            sums[k] += QCU_K(lane)(terms[k], lane);
}
