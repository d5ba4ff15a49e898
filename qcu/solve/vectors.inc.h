/* The kernels of vectors.h for one storage. An iteration's run on all lanes. Those of a reliable
 * update run on one, since f64 has fewer. */
#if QCU_NC == 3 || defined(QCU_WITHOUT_SU3)

#if !QCU_FIXED
typedef struct QCU_R(values) {
    QCU_R(complex) e[QCU_MAX_SITE_NUMBERS];
} QCU_R(values);
#endif

/* Of the piece that starts at number i of a portion. */
QCU_DEVICE QCU_SCALAR *QCU_S(piece)(const void *field, qcu_portion at, int i) {
    return (QCU_SCALAR *)((char *)QCU_K(at)(field, at.reals, at.site) +
                          qcu_real_offset(sizeof(QCU_SCALAR), 2 * (at.first + i)));
}

/* Beyond the count it loads the first piece again, so that no branch keeps the loads apart. */
QCU_OUT_OF_LINE_ON_CPU QCU_R(values) QCU_S(get)(qcu_columns columns, qcu_portion at) {
    const int piece = (qcu_piece_reals(sizeof(QCU_SCALAR)) + 1) / 2;
    const void *field = qcu_column_data(columns, at.column);
    QCU_R(values) values;
    QCU_FOR_NUMBERS (i, at) {
        if (i % piece == 0)
            QCU_K(load)(&values.e[i], QCU_S(piece)(field, at, i < at.count ? i : 0), 0, piece,
                        QCU_REUSED);
#if QCU_FIXED
        values.e[i] = QCU_R(cscale)(QCU_R(get_scale)(QCU_K(scale_place)(field, at.reals, at.site)),
                                    values.e[i]);
#endif
        values.e[i] = i < at.count ? values.e[i] : QCU_R(csplat)(0, 0);
    }
    return values;
}

/* In 16 bits a portion is a whole site, with one scale. */
QCU_OUT_OF_LINE_ON_CPU void QCU_S(put)(qcu_columns columns, qcu_portion at,
                                       const QCU_R(values) *values) {
    const int piece = (qcu_piece_reals(sizeof(QCU_SCALAR)) + 1) / 2;
    void *field = qcu_column_data(columns, at.column);
#if QCU_FIXED
    QCU_REAL largest = QCU_R(splat)(0);
    QCU_R(values) rounded = QCU_ZEROED;
    QCU_FOR_NUMBERS (i, at)
        if (i < at.count)
            largest = QCU_R(larger)(QCU_R(larger)(largest, values->e[i].re), values->e[i].im);
    const QCU_REAL inverse =
        QCU_R(reciprocal)(QCU_R(put_scale)(QCU_K(scale_place)(field, at.reals, at.site), largest));
    QCU_FOR_NUMBERS (i, at)
        rounded.e[i] =
            QCU_R(cscale_add)(inverse, values->e[i], QCU_R(csplat)(QCU_ROUNDER, QCU_ROUNDER));
    values = &rounded;
#endif
    QCU_FOR_NUMBERS (i, at)
        if (i % piece == 0 && i < at.count)
            QCU_K(store)(QCU_S(piece)(field, at, i), 0, piece, &values->e[i], QCU_REUSED);
}

#ifdef QCU_ALL_LANES

/* y += z x */
QCU_DEVICE void QCU_S(add)(QCU_R(values) *y, qcu_complex_f64 z, const QCU_R(values) *x,
                           qcu_portion at) {
    const QCU_R(complex) factor = QCU_R(csplat)(z.re, z.im);
    QCU_FOR_NUMBERS (i, at)
        y->e[i] = QCU_R(cmul_add)(factor, x->e[i], y->e[i]);
}

/* Makes the moves that the last stage has given the portion's column. */
QCU_DEVICE void QCU_S(move_portion)(const qcu_vector_arguments *a, bool finds_alpha,
                                    qcu_portion at) {
    const qcu_scalars *s = &a->state->scalars[at.column];
    if (finds_alpha ? a->state->states[at.column] != QCU_RUNNING : !s->moves)
        return;
    const int moves = finds_alpha ? QCU_DESCEND : s->moves;
    const qcu_complex_f64 rise =
        qcu_cneg_f64(finds_alpha ? qcu_bicgstab_alpha(a->state, at.column) : s->descent);
    QCU_R(values) z = QCU_S(get)(a->z, at), p, other;
    if (moves & (QCU_STEP | QCU_BEND | QCU_TURN))
        p = QCU_S(get)(a->p, at);
    if (!finds_alpha && a->kept.data)
        QCU_IN(QCU_NUMBER, put)(a->kept, at, &z);
    if (moves & QCU_STEP) {
        const bool holds = QCU_FIXED && moves & QCU_HOLD;
        QCU_R(values) sum = QCU_ZEROED;
        if (!holds)
            sum = QCU_IN(QCU_NUMBER, get)(a->step, at);
        if (QCU_FIXED && moves & QCU_RECALL) {
            other = QCU_S(get)(a->recent, at);
            QCU_S(add)(&sum, qcu_cmake_f64(1, 0), &other, at);
        }
        QCU_S(add)(&sum, s->of_p, &p, at);
        QCU_S(add)(&sum, s->of_z, &z, at);
        if (holds)
            QCU_S(put)(a->recent, at, &sum);
        else
            QCU_IN(QCU_NUMBER, put)(a->step, at, &sum);
    }
    if (moves & QCU_DESCEND) {
        other = QCU_S(get)(a->t, at);
        QCU_S(add)(&z, rise, &other, at);
        QCU_S(put)(a->z, at, &z);
    }
    if (moves & QCU_BEND) {
        other = QCU_S(get)(a->v, at);
        QCU_S(add)(&p, rise, &other, at);
    }
    if (moves & QCU_TURN)
        QCU_S(add)(&z, s->beta, &p, at);
    if (moves & (QCU_TURN | QCU_RESET))
        QCU_S(put)(a->p, at, &z);
    else if (moves & QCU_BEND)
        QCU_S(put)(a->p, at, &p);
    if (moves & QCU_RESET && a->shadow.data)
        QCU_S(put)(a->shadow, at, &z);
}

QCU_KERNEL(QCU_S(move), qcu_vector_arguments) {
    const qcu_vector_arguments *a = QCU_ARGUMENTS(qcu_vector_arguments);
    QCU_FOR_ITEMS (item)
        for (int k = 0; k < a->portions; ++k)
            QCU_S(move_portion)(
                a, a->finds_alpha,
                qcu_portion_of(a->sites, a->reals, QCU_COLUMN, item * QCU_LANES, k));
}

/* t = a combination of t, v and p */
QCU_KERNEL(QCU_S(combine), qcu_vector_arguments) {
    const qcu_vector_arguments *a = QCU_ARGUMENTS(qcu_vector_arguments);
    QCU_FOR_ITEMS (item)
        for (int k = 0; k < a->portions; ++k) {
            const qcu_portion at =
                qcu_portion_of(a->sites, a->reals, QCU_COLUMN, item * QCU_LANES, k);
            const QCU_R(values) v = QCU_S(get)(a->v, at), p = QCU_S(get)(a->p, at);
            QCU_R(values) t = QCU_S(get)(a->t, at);
            QCU_FOR_NUMBERS (i, at)
                t.e[i] = QCU_R(cscale_add)(
                    QCU_R(splat)(a->weights[2]), p.e[i],
                    QCU_R(cscale_add)(QCU_R(splat)(a->weights[1]), v.e[i],
                                      QCU_R(cscale)(QCU_R(splat)(a->weights[0]), t.e[i])));
            QCU_S(put)(a->t, at, &t);
        }
}

/* Adds `count` numbers to the sums of a qcu_reduction; among themselves in the working precision.
 */
QCU_DEVICE void QCU_S(add_sums)(const QCU_R(complex) *t, const QCU_R(complex) *a,
                                const QCU_R(complex) *b, int count, double *sums) {
    QCU_R(complex) ta = QCU_R(csplat)(0, 0), bt = ta, ba = ta;
    QCU_REAL tt = ta.re, aa = ta.re;
    QCU_FOR_UNROLLED (i, count) {
        tt = QCU_R(cnorm_add)(t[i], tt);
        aa = QCU_R(cnorm_add)(a[i], aa);
        ta = QCU_R(cproduct_add)(t[i], true, a[i], ta);
        bt = QCU_R(cproduct_add)(b[i], true, t[i], bt);
        ba = QCU_R(cproduct_add)(b[i], true, a[i], ba);
    }
    const QCU_REAL terms[] = {tt, aa, ta.re, ta.im, bt.re, bt.im, ba.re, ba.im};
    QCU_FOR_UNROLLED (i, QCU_MAX_KERNEL_SUMS)
        for (int lane = 0; lane < QCU_LANES; ++lane)
            sums[i] += QCU_K(lane)(terms[i], lane);
}

/* For an operator that does not take the sums itself; z stands for a, and p for b. */
QCU_KERNEL(QCU_S(reduce), qcu_vector_arguments) {
    const qcu_vector_arguments *a = QCU_ARGUMENTS(qcu_vector_arguments);
    double sums[QCU_MAX_KERNEL_SUMS] = {0};
    QCU_FOR_ITEMS (item)
        for (int k = 0; k < a->portions; ++k) {
            const qcu_portion at =
                qcu_portion_of(a->sites, a->reals, QCU_COLUMN, item * QCU_LANES, k);
            const QCU_R(values) t = QCU_S(get)(a->t, at),
                                z = QCU_S(get)(a->z.data ? a->z : a->t, at),
                                p = QCU_S(get)(a->p.data ? a->p : a->t, at);
            QCU_S(add_sums)(t.e, z.e, p.e, QCU_SIMT ? QCU_MAX_SITE_NUMBERS : at.count, sums);
        }
    QCU_SUBMIT_SUMS(sums, QCU_MAX_KERNEL_SUMS);
}

#else

/* x += step and step = 0, in the columns that wait. */
QCU_KERNEL(QCU_S(add_step), qcu_vector_arguments) {
    const qcu_vector_arguments *a = QCU_ARGUMENTS(qcu_vector_arguments);
    QCU_FOR_ITEMS (site)
        for (int k = 0; a->state->states[QCU_COLUMN] & QCU_WAITING && k < a->portions; ++k) {
            const qcu_portion at = qcu_portion_of(a->sites, a->reals, QCU_COLUMN, site, k);
            const QCU_R(values) step = QCU_IN(QCU_NUMBER, get)(a->step, at), zero = QCU_ZEROED;
            qcu_values_f64 x = qcu_any_get_f64(a->x, at);
            QCU_FOR_NUMBERS (i, at)
                x.e[i] = qcu_cadd_f64(x.e[i], qcu_cmake_f64(step.e[i].re, step.e[i].im));
            qcu_any_put_f64(a->x, at, &x);
            QCU_IN(QCU_NUMBER, put)(a->step, at, &zero);
        }
}

/* Where an update is due, z = b - image, or b without one. Sums |z|^2 and z* shadow before z is
 * rounded. */
QCU_KERNEL(QCU_S(replace_residual), qcu_vector_arguments) {
    const qcu_vector_arguments *a = QCU_ARGUMENTS(qcu_vector_arguments);
    if (a->state->states[QCU_COLUMN] != QCU_DUE) {
        qcu_submit_zeros(qcu_range, QCU_MAX_KERNEL_SUMS);
        return;
    }
    double sums[QCU_MAX_KERNEL_SUMS] = {0};
    QCU_FOR_ITEMS (site)
        for (int k = 0; k < a->portions; ++k) {
            const qcu_portion at = qcu_portion_of(a->sites, a->reals, QCU_COLUMN, site, k);
            qcu_values_f64 exact = qcu_any_get_f64(a->b, at);
            QCU_R(values) z = QCU_ZEROED; /* the shadow first */
            if (a->image.data) {
                const qcu_values_f64 image = qcu_any_get_f64(a->image, at);
                QCU_FOR_NUMBERS (i, at)
                    exact.e[i] = qcu_csub_f64(exact.e[i], image.e[i]);
            }
            if (a->image.data && a->shadow.data)
                z = QCU_S(get)(a->shadow, at);
            QCU_FOR_NUMBERS (i, at) {
                qcu_add_norm2_f64(sums + QCU_TT, exact.e[i]);
                qcu_add_dot_f64(sums + QCU_TA, exact.e[i], qcu_cmake_f64(z.e[i].re, z.e[i].im));
                z.e[i] = QCU_R(csplat)(exact.e[i].re, exact.e[i].im);
            }
            QCU_S(put)(a->z, at, &z);
        }
    QCU_SUBMIT_SUMS(sums, QCU_MAX_KERNEL_SUMS);
}

#endif
#endif

#ifdef QCU_ALL_LANES
/* The moves again for this group's spinors, where constants save a GPU many registers. */
QCU_KERNEL(QCU_K(make_moves), qcu_vector_arguments) {
    const qcu_vector_arguments *a = QCU_ARGUMENTS(qcu_vector_arguments);
    QCU_FOR_ITEMS (item)
        QCU_S(move_portion)(a, false,
                            qcu_portion_of(a->sites, 8 * QCU_NC, QCU_COLUMN, item * QCU_LANES, 0));
}

QCU_KERNEL(QCU_K(descend), qcu_vector_arguments) {
    const qcu_vector_arguments *a = QCU_ARGUMENTS(qcu_vector_arguments);
    QCU_FOR_ITEMS (item)
        QCU_S(move_portion)(a, true,
                            qcu_portion_of(a->sites, 8 * QCU_NC, QCU_COLUMN, item * QCU_LANES, 0));
}
#endif
