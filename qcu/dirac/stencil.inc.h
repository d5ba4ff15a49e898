/* The stencil kernels. */

/* H in at the sites from `lane` on. Every site adds its eight hops in the same order. */
QCU_DEVICE QCU_C(spinor)
    QCU_K(hop_sum)(const qcu_stencil_arguments *a, const QCU_K(surroundings) *s, int lane,
                   int reals, bool general) {
    const QCU_REAL direction = QCU_R(splat)(a->direction);
    QCU_C(spinor) sum = QCU_C(zero_spinor)();
    QCU_FOR_UNROLLED (hop, QCU_HOPS) {
        const QCU_REAL sign = hop % 2 ? direction : -direction;
        QCU_K(look_ahead)(a, s, hop, lane, reals);
        const QCU_C(matrix) u = QCU_K(load_link)(s->link[hop] + lane, reals, QCU_STREAMED);
        QCU_C(half) h;
        if (QCU_ON_CUDA && s->projected[hop]) {
            QCU_K(load)(h.e, s->spinor[hop], 0, 2 * QCU_NC, QCU_REUSED);
        } else {
            QCU_C(spinor) psi;
            QCU_K(load)(psi.e, s->spinor[hop] + lane, 0, 4 * QCU_NC, QCU_REUSED);
            h = QCU_C(project)(&psi, hop / 2, sign);
        }
        h = QCU_C(transport)(&u, hop % 2, &h);
        QCU_REAL factor = *(const QCU_REAL *)(s->factor[hop] + lane);
        if (general && a->phases) {
            QCU_C(scale_half)(&h, QCU_R(cmake)(factor, *(const QCU_REAL *)(s->factor[hop] +
                                                                           QCU_ITEM_SITES + lane)));
            factor = QCU_R(splat)(1);
        }
        QCU_C(add_projected)(&sum, &h, hop / 2, sign, factor);
    }
    return sum;
}

/* sum += D v on one chirality. */
QCU_DEVICE void QCU_K(add_diagonal)(const qcu_diagonal *d, int site, int chirality,
                                    const QCU_C(half) *v, QCU_C(half) *sum) {
    const double twist = chirality ? -d->twist : d->twist;
    if (d->shift != 0 || !d->blocks)
        QCU_FOR_UNROLLED (i, 2 * QCU_NC)
            sum->e[i] = QCU_R(cmul_add)(QCU_R(csplat)(d->shift, twist), v->e[i], sum->e[i]);
    else if (twist != 0 && !d->twist_blocks)
        QCU_FOR_UNROLLED (i, 2 * QCU_NC)
            sum->e[i] =
                QCU_R(cscale_add)(QCU_R(splat)(twist), QCU_R(crotate)(1, v->e[i]), sum->e[i]);
    const int terms = (d->blocks != NULL) + (d->twist_blocks != NULL);
    QCU_NO_UNROLL
    for (int term = 0; term < terms; ++term) {
        const QCU_C(block) block =
            QCU_K(load_block)(term ? d->twist_blocks : d->blocks, site, chirality);
        const QCU_C(half) product = QCU_C(apply_block)(&block, v);
        const QCU_R(complex) weight = QCU_R(csplat)(term ? 0 : d->scale, term ? twist : 0);
        QCU_FOR_UNROLLED (i, 2 * QCU_NC)
            sum->e[i] = QCU_R(cmul_add)(weight, product.e[i], sum->e[i]);
    }
}

QCU_DEVICE void QCU_K(finish)(const qcu_pass *pass, int site, const QCU_C(spinor) *hop_sum) {
    const bool merged = pass->finish == QCU_FINISH_SUM || pass->finish == QCU_FINISH_ON_SUM;
    QCU_FOR_UNROLLED (chirality, 2) {
        const int first = 2 * QCU_NC * chirality;
        QCU_C(half) h, y;
        QCU_FOR_UNROLLED (i, 2 * QCU_NC) {
            h.e[i] = QCU_R(cscale)(QCU_R(splat)(pass->hop_scale), hop_sum->e[first + i]);
            y.e[i] = QCU_R(csplat)(0, 0);
        }
        if (pass->x) {
            QCU_C(half) x;
            QCU_K(load)(x.e, QCU_K(at)(pass->x, 8 * QCU_NC, site), first, 2 * QCU_NC, QCU_STREAMED);
            if (merged)
                QCU_FOR_UNROLLED (i, 2 * QCU_NC)
                    h.e[i] = QCU_R(cscale_add)(QCU_R(splat)(pass->x_scale), x.e[i], h.e[i]);
            else
                QCU_FOR_UNROLLED (i, 2 * QCU_NC)
                    y.e[i] = QCU_R(cscale)(QCU_R(splat)(pass->x_scale), x.e[i]);
        }
        if (pass->finish != QCU_FINISH_SUM) {
            const QCU_C(half) operand = pass->finish == QCU_FINISH_ON_X ? y : h;
            h = pass->finish == QCU_FINISH_ON_X ? h : y;
            QCU_K(add_diagonal)(&pass->diagonal, site, chirality, &operand, &h);
        }
        QCU_K(store)(QCU_K(at)(pass->out, 8 * QCU_NC, site), first, 2 * QCU_NC, h.e);
    }
}

QCU_DEVICE void QCU_K(stencil)(const qcu_stencil_arguments *a, qcu_work qcu_range, int reals,
                               bool general) {
    QCU_FOR_ITEMS (item) {
        QCU_K(surroundings) s;
        if (!QCU_K(survey)(a, (int)item, reals, general, &s))
            continue;
        QCU_NO_UNROLL
        for (int lane = 0; lane < QCU_ITEM_SITES; lane += QCU_LANES) {
            const QCU_C(spinor) sum = QCU_K(hop_sum)(a, &s, lane, reals, general);
            QCU_K(finish)(&a->pass, s.site + lane, &sum);
        }
    }
}

#ifndef QCU_RES64
#define QCU_RES64 2
#endif
#ifndef QCU_RES32
#define QCU_RES32 4
#endif
#define QCU_STENCIL_KERNEL(reals, kind, general)                                                   \
    QCU_KERNEL_IN_BLOCKS(QCU_K(kind##_stencil_##reals), qcu_stencil_arguments,                     \
                         sizeof(QCU_SCALAR) == 8 ? QCU_RES64 : QCU_RES32) {                        \
        QCU_K(stencil)(QCU_ARGUMENTS(qcu_stencil_arguments), qcu_range, reals, general);           \
    }
QCU_LINK_FORM_LIST(QCU_STENCIL_KERNEL, general, true)
#if QCU_ON_CUDA
QCU_LINK_FORM_LIST(QCU_STENCIL_KERNEL, plain, false)
#endif
#undef QCU_STENCIL_KERNEL

QCU_KERNEL(QCU_K(diagonal), qcu_pass) {
    const qcu_pass *pass = QCU_ARGUMENTS(qcu_pass);
    QCU_FOR_ITEMS (item) {
        const int site = (int)item * QCU_LANES;
        QCU_NO_UNROLL
        for (int chirality = 0; chirality < 2; ++chirality) {
            QCU_C(half) v, sum;
            QCU_K(load)(v.e, QCU_K(at)(pass->x, 8 * QCU_NC, site), 2 * QCU_NC * chirality,
                        2 * QCU_NC, QCU_STREAMED);
            QCU_FOR_UNROLLED (i, 2 * QCU_NC)
                sum.e[i] = QCU_R(csplat)(0, 0);
            QCU_K(add_diagonal)(&pass->diagonal, site, chirality, &v, &sum);
            QCU_K(store)(QCU_K(at)(pass->out, 8 * QCU_NC, site), 2 * QCU_NC * chirality, 2 * QCU_NC,
                         sum.e);
        }
    }
}
