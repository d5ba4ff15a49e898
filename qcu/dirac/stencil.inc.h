/* The stencil kernels. */

QCU_DEVICE QCU_REAL QCU_K(coefficient)(const qcu_number *number) {
    return QCU_R(splat)(sizeof(QCU_SCALAR) == sizeof(double) ? number->in_f64 : number->in_f32);
}

/* Adds hop `step` of the four in the xy plane (0) or the zt plane (1). */
QCU_DEVICE void QCU_K(add_hop)(const qcu_stencil_arguments *a, const QCU_K(surroundings) *s,
                               int lane, int reals, bool general, int plane, int step,
                               QCU_C(spinor) *sum) {
    const int hop = 4 * plane + step, mu = 2 * plane + step / 2;
    const bool backward = step % 2;
    const QCU_REAL sign = QCU_K(coefficient)(&a->signs[backward]);
    const QCU_SCALAR *psi = s->spinor[hop] + lane, *factor = s->factor[hop] + lane,
                     *link = s->link[hop] + lane;
    const QCU_C(matrix) u = QCU_K(load_link)(link, reals, QCU_STREAMED);
    /* Entries that are stored as they are can be read again where they lie. */
    const int stored = QCU_SHORT_OF_REGISTERS && reals != 8 ? reals / 2 : 0;
    QCU_REAL rebuilt[QCU_NC * QCU_NC][2];
    QCU_FOR_UNROLLED (n, QCU_NC * QCU_NC - stored) {
        rebuilt[n][0] = u.e[stored + n].re;
        rebuilt[n][1] = u.e[stored + n].im;
    }
    QCU_FOR_UNROLLED (spin, 2) {
#if !QCU_ON_CUDA
        QCU_K(look_ahead)(s, lane, reals, plane, step, spin);
#endif
        QCU_SPILL(rebuilt);
        QCU_C(vector) v, lower;
        QCU_K(load)(v.e, psi, QCU_NC * spin, QCU_NC, QCU_REUSED);
        if (!(QCU_ON_CUDA && s->projected[hop])) {
            QCU_K(load)(lower.e, psi, QCU_NC * qcu_gamma_column(mu, spin), QCU_NC, QCU_REUSED);
            v = QCU_C(project_spin)(v.e, lower.e, mu, spin, sign);
        }
        QCU_C(matrix) again;
        QCU_K(load)(again.e, link, 0, stored, QCU_REUSED);
        QCU_FOR_UNROLLED (n, QCU_NC * QCU_NC - stored)
            again.e[stored + n] = QCU_R(cmake)(rebuilt[n][0], rebuilt[n][1]);
        v = QCU_C(transport_spin)(&again, backward, v.e);
        QCU_REAL weight = *(const QCU_REAL *)factor;
        if (general && a->phases) {
            const QCU_R(complex) phase =
                QCU_R(cmake)(weight, *(const QCU_REAL *)(factor + QCU_ITEM_SITES));
            QCU_FOR_UNROLLED (c, QCU_NC)
                v.e[c] = QCU_R(cmul)(phase, v.e[c]);
            weight = QCU_R(splat)(1);
        }
        QCU_C(add_projected_spin)(sum, v.e, mu, spin, sign, weight);
        QCU_SPILL(*sum);
    }
}

/* `weights` applied to one chirality h of H in, and to the same of x. */
QCU_DEVICE QCU_C(half) QCU_K(weigh)(const qcu_weights *weights, const QCU_R(complex) *h,
                                    const QCU_SCALAR *x, int chirality) {
    QCU_C(half) v, y;
    QCU_FOR_UNROLLED (i, 2 * QCU_NC)
        v.e[i] = QCU_R(cscale)(QCU_K(coefficient)(&weights->hop), h[i]);
    if (weights->reads_x) {
        QCU_K(load)(y.e, x, 2 * QCU_NC * chirality, 2 * QCU_NC, QCU_REUSED);
        QCU_FOR_UNROLLED (i, 2 * QCU_NC)
            v.e[i] = QCU_R(cscale_add)(QCU_K(coefficient)(&weights->x), y.e[i], v.e[i]);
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

/* From H in to the pass's result, on one chirality. */
QCU_DEVICE void QCU_K(finish)(const qcu_pass *pass, int site, int chirality,
                              const QCU_C(spinor) *hopped, QCU_C(spinor) *result) {
    const QCU_SCALAR *x = pass->x ? QCU_K(at)(pass->x, 8 * QCU_NC, site) : NULL;
    const QCU_R(complex) *h = hopped->e + (ptrdiff_t)2 * QCU_NC * chirality;
    QCU_R(complex) *sum = result->e + (ptrdiff_t)2 * QCU_NC * chirality;
    QCU_C(half) v = QCU_K(weigh)(&pass->direct, h, x, chirality);
    QCU_FOR_UNROLLED (i, 2 * QCU_NC) {
        sum[i].re = v.e[i].re;
        sum[i].im = v.e[i].im;
    }
    QCU_SPILL(*result);
    if (pass->blocks) {
        v = QCU_K(weigh)(&pass->blocked, h, x, chirality);
        QCU_K(add_block_product)(pass->blocks, site, chirality, &v, sum);
    }
    if (pass->is_twisted) {
        v = QCU_K(weigh)(&pass->twisted, h, x, chirality);
        QCU_FOR_UNROLLED (i, 2 * QCU_NC)
            v.e[i] = QCU_R(cscale)(QCU_R(splat)(chirality ? -1 : 1), QCU_R(crotate)(1, v.e[i]));
        if (pass->twist_blocks)
            QCU_K(add_block_product)(pass->twist_blocks, site, chirality, &v, sum);
        else
            QCU_FOR_UNROLLED (i, 2 * QCU_NC)
                sum[i] = QCU_R(cadd)(sum[i], v.e[i]);
    }
}

/* The vectors of an item share cache lines, so each step takes them all. */
#define QCU_GROUPS (QCU_ITEM_SITES / QCU_LANES)
#if QCU_ON_CUDA || QCU_LANES == 8
#define QCU_FOR_GROUPS(group) QCU_FOR_UNROLLED (group, 1)
#else
#define QCU_FOR_GROUPS(group) QCU_FOR_COMPACT (group, QCU_GROUPS)
#endif

/* Every site adds its eight hops in the same order, whichever kernel it falls to. */
QCU_DEVICE void QCU_K(stencil)(const qcu_stencil_arguments *a, qcu_work qcu_range, int reals,
                               bool general) {
    QCU_FOR_ITEMS (item) {
        QCU_K(surroundings) s;
        if (!QCU_K(survey)(a, (int)item, reals, general, &s))
            continue;
        QCU_C(spinor) sums[QCU_GROUPS], results[QCU_GROUPS];
        QCU_FOR_UNROLLED (group, QCU_GROUPS)
            QCU_FOR_UNROLLED (i, 4 * QCU_NC)
                sums[group].e[i].re = sums[group].e[i].im = QCU_R(splat)(0);
        QCU_FOR_COMPACT (plane, 2)
            QCU_FOR_UNROLLED (step, 4)
                QCU_FOR_GROUPS (group)
                    QCU_K(add_hop)(a, &s, QCU_LANES * group, reals, general, plane, step,
                                   &sums[group]);
        QCU_FOR_COMPACT (chirality, 2)
            QCU_FOR_GROUPS (group)
                QCU_K(finish)(&a->pass, s.site + QCU_LANES * group, chirality, &sums[group],
                              &results[group]);
        QCU_FOR_GROUPS (group)
            QCU_K(store_spinor)(a->pass.out, s.site + QCU_LANES * group, &results[group]);
    }
}

#undef QCU_GROUPS
#undef QCU_FOR_GROUPS

/* A GPU thread gets 128 registers in f32 and 255 in f64; fewer make it spill. */
#define QCU_STENCIL_KERNEL(reals, kind, general)                                                   \
    QCU_KERNEL_IN_BLOCKS(QCU_K(kind##_stencil_##reals), qcu_stencil_arguments,                     \
                         16 / sizeof(QCU_SCALAR)) {                                                \
        QCU_K(stencil)(QCU_ARGUMENTS(qcu_stencil_arguments), qcu_range, reals, general);           \
    }
QCU_LINK_FORM_LIST(QCU_STENCIL_KERNEL, general, true)
QCU_LINK_FORM_LIST(QCU_STENCIL_KERNEL, plain, false)
#undef QCU_STENCIL_KERNEL

/* A pass without the hop. */
QCU_KERNEL(QCU_K(diagonal), qcu_pass) {
    const qcu_pass *pass = QCU_ARGUMENTS(qcu_pass);
    QCU_FOR_ITEMS (item) {
        const QCU_C(spinor) nothing = QCU_C(zero_spinor)();
        QCU_C(spinor) result;
        QCU_FOR_COMPACT (chirality, 2)
            QCU_K(finish)(pass, (int)item * QCU_LANES, chirality, &nothing, &result);
        QCU_K(store_spinor)(pass->out, (int)item * QCU_LANES, &result);
    }
}
