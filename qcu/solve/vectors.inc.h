/* The vector work of BiCGStab and CG. `step` has the storage of the arithmetic, so 16-bit
 * iterations accumulate in f32. */

/* y += z x */
QCU_DEVICE void QCU_S(add_multiple)(QCU_VALUES(QCU_NUMBER) *y, qcu_complex_f64 z,
                                    const QCU_VALUES(QCU_NUMBER) *x, QCU_PORTION at) {
    const QCU_R(complex) factor = QCU_R(csplat)(z.re, z.im);
    QCU_FOR_NUMBERS (i, at)
        y->e[i] = QCU_R(cmul_add)(factor, x->e[i], y->e[i]);
}

/* y -= z field */
QCU_DEVICE void QCU_S(take_multiple)(QCU_VALUES(QCU_NUMBER) *y, qcu_complex_f64 z,
                                     qcu_columns field, int column, QCU_PORTION at) {
    const QCU_VALUES(QCU_NUMBER) x = QCU_GET(QCU_STORED, field, at);
    QCU_S(add_multiple)(y, qcu_cneg_f64(z), &x, at);
}

/* r -= alpha v */
QCU_KERNEL(QCU_S(descend), qcu_vector_arguments) {
    const qcu_vector_arguments *a = QCU_ARGUMENTS(qcu_vector_arguments);
    const int column = QCU_COLUMN;
    if (!qcu_is_active(a->active, column))
        return;
    const qcu_complex_f64 alpha = a->state->scalars[column].alpha;
    QCU_FOR_ITEMS (item)
        QCU_FOR_PORTIONS (at, qcu_site_from_the_end(a, item * QCU_LANES)) {
            QCU_VALUES(QCU_NUMBER) r = QCU_GET(QCU_STORED, a->r, at);
            QCU_S(take_multiple)(&r, alpha, a->v, column, at);
            QCU_PUT(QCU_STORED, a->r, at, &r);
        }
}

/* step += alpha p + omega r, r -= omega t, p = r + beta (p - omega v). If an update is due, p stops
 * at the bracket. */
QCU_KERNEL(QCU_S(bicgstab_step), qcu_vector_arguments) {
    const qcu_vector_arguments *a = QCU_ARGUMENTS(qcu_vector_arguments);
    const int column = QCU_COLUMN;
    if (!qcu_is_active(a->active, column))
        return;
    const qcu_scalars *s = &a->state->scalars[column];
    const qcu_complex_f64 alpha = s->alpha, beta = s->beta, omega = s->omega;
    const bool due = a->state->states[column] == QCU_DUE;
    QCU_FOR_ITEMS (item)
        QCU_FOR_PORTIONS (at, qcu_site_from_the_end(a, item * QCU_LANES)) {
            QCU_VALUES(QCU_NUMBER) p = QCU_GET(QCU_STORED, a->p, at);
            QCU_VALUES(QCU_NUMBER) r = QCU_GET(QCU_STORED, a->r, at);
            QCU_VALUES(QCU_NUMBER) step = QCU_GET(QCU_NUMBER, a->step, at);
            QCU_S(add_multiple)(&step, alpha, &p, at);
            QCU_S(add_multiple)(&step, omega, &r, at);
            QCU_S(take_multiple)(&r, omega, a->t, column, at);
            QCU_S(take_multiple)(&p, omega, a->v, column, at);
            QCU_PUT(QCU_NUMBER, a->step, at, &step);
            QCU_PUT(QCU_STORED, a->r, at, &r);
            if (due) {
                QCU_PUT(QCU_STORED, a->p, at, &p);
            } else {
                QCU_S(add_multiple)(&r, beta, &p, at);
                QCU_PUT(QCU_STORED, a->p, at, &r);
            }
        }
}

/* step += alpha p, now or in the next iteration, and unless an update is due p = z + beta p. If
 * Hermitian, z is r -= alpha v; otherwise it is v. */
QCU_KERNEL(QCU_S(cg_step), qcu_vector_arguments) {
    const qcu_vector_arguments *a = QCU_ARGUMENTS(qcu_vector_arguments);
    const int column = QCU_COLUMN;
    if (!qcu_is_active(a->active, column))
        return;
    const qcu_complex_f64 alpha = a->state->scalars[column].alpha,
                          beta = a->state->scalars[column].beta;
    const bool due = a->state->states[column] == QCU_DUE,
               hermitian = a->state->recurrence == QCU_HERMITIAN_CG;
    const bool deferred = a->state->scalars[column].owed != 0;
    const double repaid = a->state->scalars[column].repaid;
    QCU_FOR_ITEMS (item)
        QCU_FOR_PORTIONS (at, qcu_site_from_the_end(a, item * QCU_LANES)) {
            const QCU_VALUES(QCU_NUMBER) p = QCU_GET(QCU_STORED, a->p, at);
            QCU_VALUES(QCU_NUMBER) z = QCU_GET(QCU_STORED, hermitian ? a->r : a->v, at);
            if (!deferred) {
                QCU_VALUES(QCU_NUMBER) step = QCU_GET(QCU_NUMBER, a->step, at);
                QCU_S(add_multiple)(&step, qcu_cmake_f64(alpha.re + repaid, 0), &p, at);
                if (repaid != 0)
                    QCU_S(add_multiple)(&step, qcu_cmake_f64(-repaid, 0), &z, at);
                QCU_PUT(QCU_NUMBER, a->step, at, &step);
            }
            if (due)
                continue;
            if (hermitian) {
                QCU_S(take_multiple)(&z, alpha, a->v, column, at);
                QCU_PUT(QCU_STORED, a->r, at, &z);
            }
            QCU_S(add_multiple)(&z, beta, &p, at);
            QCU_PUT(QCU_STORED, a->p, at, &z);
        }
}

/* After an update: p = z + beta p, or on a restart p = shadow = z. */
QCU_KERNEL(QCU_S(redirect), qcu_vector_arguments) {
    const qcu_vector_arguments *a = QCU_ARGUMENTS(qcu_vector_arguments);
    const int column = QCU_COLUMN;
    if (!qcu_is_active(a->active, column))
        return;
    const qcu_scalars *s = &a->state->scalars[column];
    QCU_FOR_ITEMS (item)
        QCU_FOR_PORTIONS (at, (int)item * QCU_LANES) {
            QCU_VALUES(QCU_NUMBER) z =
                QCU_GET(QCU_STORED, a->state->recurrence == QCU_NORMAL_CG ? a->v : a->r, at);
            if (!s->restart)
                QCU_S(take_multiple)(&z, qcu_cneg_f64(s->beta), a->p, column, at);
            else if (a->shadow.data)
                QCU_PUT(QCU_STORED, a->shadow, at, &z);
            QCU_PUT(QCU_STORED, a->p, at, &z);
        }
}

#if QCU_ANY_SHAPE
/* The sums of a qcu_reduction, for an operator that does not take them itself. Here t is its
 * result, r stands for a, and p for b. A portion's terms are added in the working precision. */
QCU_KERNEL(QCU_S(reduce), qcu_vector_arguments) {
    const qcu_vector_arguments *a = QCU_ARGUMENTS(qcu_vector_arguments);
    const int column = QCU_COLUMN;
    double sums[QCU_MAX_KERNEL_SUMS] = {0};
    QCU_FOR_ITEMS (item)
        QCU_FOR_PORTIONS (at, (int)item * QCU_LANES) {
            const QCU_VALUES(QCU_NUMBER) t = QCU_GET(QCU_STORED, a->t, at);
            const QCU_VALUES(QCU_NUMBER) r = a->r.data ? QCU_GET(QCU_STORED, a->r, at) : t;
            const QCU_VALUES(QCU_NUMBER) p = a->p.data ? QCU_GET(QCU_STORED, a->p, at) : t;
            QCU_R(complex) ta = QCU_R(csplat)(0, 0), bt = ta, ba = ta;
            QCU_REAL tt = ta.re, aa = ta.re;
            QCU_FOR_NUMBERS (i, at) {
                tt = QCU_R(cnorm_add)(t.e[i], tt);
                aa = QCU_R(cnorm_add)(r.e[i], aa);
                ta = QCU_R(cproduct_add)(t.e[i], true, r.e[i], ta);
                bt = QCU_R(cproduct_add)(p.e[i], true, t.e[i], bt);
                ba = QCU_R(cproduct_add)(p.e[i], true, r.e[i], ba);
            }
            const QCU_REAL terms[] = {tt, aa, ta.re, ta.im, bt.re, bt.im, ba.re, ba.im};
            QCU_FOR_UNROLLED (k, QCU_MAX_KERNEL_SUMS)
                for (int lane = 0; lane < QCU_LANES; ++lane)
                    sums[k] += QCU_K(lane)(terms[k], lane);
        }
    QCU_SUBMIT_SUMS(sums, QCU_MAX_KERNEL_SUMS);
}
#endif
