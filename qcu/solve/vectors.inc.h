/* The vector work of BiCGStab and CG, with coefficients from device memory. `step` has the storage
 * of the arithmetic, so 16-bit iterations accumulate in f32. */

/* y += z x */
QCU_DEVICE void QCU_K(add_multiple)(QCU_C(spinor) *y, qcu_complex_f64 z, const QCU_C(spinor) *x) {
    const QCU_R(complex) factor = QCU_R(csplat)(z.re, z.im);
    QCU_FOR_UNROLLED (i, 4 * QCU_NC)
        y->e[i] = QCU_R(cmul_add)(factor, x->e[i], y->e[i]);
}

/* y -= z field */
QCU_DEVICE void QCU_K(take_multiple)(QCU_C(spinor) *y, qcu_complex_f64 z, qcu_columns field,
                                     int column, int site) {
    const QCU_C(spinor) x = QCU_K(load_spinor)(qcu_column_data(field, column), site);
    QCU_K(add_multiple)(y, qcu_cneg_f64(z), &x);
}

/* r -= alpha v */
QCU_KERNEL(QCU_K(descend), qcu_vector_arguments) {
    const qcu_vector_arguments *a = QCU_ARGUMENTS(qcu_vector_arguments);
    const int column = QCU_COLUMN;
    if (!qcu_is_active(a->active, column))
        return;
    const qcu_complex_f64 alpha = a->state->scalars[column].alpha;
    QCU_FOR_ITEMS (item) {
        const int site = qcu_site_from_the_end(a, item * QCU_LANES);
        QCU_C(spinor) r = QCU_K(load_spinor)(qcu_column_data(a->r, column), site);
        QCU_K(take_multiple)(&r, alpha, a->v, column, site);
        QCU_K(store_spinor)(qcu_column_data(a->r, column), site, &r);
    }
}

/* step += alpha p + omega r, r -= omega t, p = r + beta (p - omega v). If an update is due, p stops
 * at the bracket. */
QCU_KERNEL(QCU_K(bicgstab_step), qcu_vector_arguments) {
    const qcu_vector_arguments *a = QCU_ARGUMENTS(qcu_vector_arguments);
    const int column = QCU_COLUMN;
    if (!qcu_is_active(a->active, column))
        return;
    const qcu_scalars *s = &a->state->scalars[column];
    const qcu_complex_f64 alpha = s->alpha, beta = s->beta, omega = s->omega;
    const bool due = a->state->phases[column] == QCU_DUE;
    QCU_FOR_ITEMS (item) {
        const int site = qcu_site_from_the_end(a, item * QCU_LANES);
        QCU_C(spinor) p = QCU_K(load_spinor)(qcu_column_data(a->p, column), site),
                      r = QCU_K(load_spinor)(qcu_column_data(a->r, column), site);
        QCU_C(spinor) step = QCU_C(load_spinor)(qcu_column_data(a->step, column), site);
        QCU_K(add_multiple)(&step, alpha, &p);
        QCU_K(add_multiple)(&step, omega, &r);
        QCU_K(take_multiple)(&r, omega, a->t, column, site);
        QCU_K(take_multiple)(&p, omega, a->v, column, site);
        QCU_C(store_spinor)(qcu_column_data(a->step, column), site, &step);
        QCU_K(store_spinor)(qcu_column_data(a->r, column), site, &r);
        if (due) {
            QCU_K(store_spinor)(qcu_column_data(a->p, column), site, &p);
        } else {
            QCU_K(add_multiple)(&r, beta, &p);
            QCU_K(store_spinor)(qcu_column_data(a->p, column), site, &r);
        }
    }
}

/* step += alpha p, now or in the next iteration, and unless an update is due p = z + beta p. If
 * Hermitian, z is r -= alpha v; otherwise it is v. */
QCU_KERNEL(QCU_K(cg_step), qcu_vector_arguments) {
    const qcu_vector_arguments *a = QCU_ARGUMENTS(qcu_vector_arguments);
    const int column = QCU_COLUMN;
    if (!qcu_is_active(a->active, column))
        return;
    const qcu_complex_f64 alpha = a->state->scalars[column].alpha,
                          beta = a->state->scalars[column].beta;
    const bool due = a->state->phases[column] == QCU_DUE,
               hermitian = a->state->recurrence == QCU_HERMITIAN_CG;
    const bool deferred = a->state->scalars[column].owed != 0;
    const double repaid = a->state->scalars[column].repaid;
    QCU_FOR_ITEMS (item) {
        const int site = qcu_site_from_the_end(a, item * QCU_LANES);
        const QCU_C(spinor) p = QCU_K(load_spinor)(qcu_column_data(a->p, column), site);
        QCU_C(spinor) z =
            QCU_K(load_spinor)(qcu_column_data(hermitian ? a->r : a->v, column), site);
        if (!deferred) {
            QCU_C(spinor) step = QCU_C(load_spinor)(qcu_column_data(a->step, column), site);
            QCU_K(add_multiple)(&step, qcu_cmake_f64(alpha.re + repaid, 0), &p);
            if (repaid != 0)
                QCU_K(add_multiple)(&step, qcu_cmake_f64(-repaid, 0), &z);
            QCU_C(store_spinor)(qcu_column_data(a->step, column), site, &step);
        }
        if (due)
            continue;
        if (hermitian) {
            QCU_K(take_multiple)(&z, alpha, a->v, column, site);
            QCU_K(store_spinor)(qcu_column_data(a->r, column), site, &z);
        }
        QCU_K(add_multiple)(&z, beta, &p);
        QCU_K(store_spinor)(qcu_column_data(a->p, column), site, &z);
    }
}

/* After an update: p = z + beta p, or on a restart p = shadow = z. */
QCU_KERNEL(QCU_K(redirect), qcu_vector_arguments) {
    const qcu_vector_arguments *a = QCU_ARGUMENTS(qcu_vector_arguments);
    const int column = QCU_COLUMN;
    if (!qcu_is_active(a->active, column))
        return;
    const qcu_scalars *s = &a->state->scalars[column];
    QCU_FOR_ITEMS (item) {
        const int site = (int)item * QCU_LANES;
        QCU_C(spinor) z = QCU_K(load_spinor)(
            qcu_column_data(a->state->recurrence == QCU_NORMAL_CG ? a->v : a->r, column), site);
        if (!s->restart)
            QCU_K(take_multiple)(&z, qcu_cneg_f64(s->beta), a->p, column, site);
        else if (a->shadow.data)
            QCU_K(store_spinor)(qcu_column_data(a->shadow, column), site, &z);
        QCU_K(store_spinor)(qcu_column_data(a->p, column), site, &z);
    }
}

/* The sums of a tail, for an operator that cannot take them itself. */
QCU_KERNEL(QCU_K(separate_tail), qcu_dslash) {
    const qcu_dslash *pass = QCU_ARGUMENTS(qcu_dslash);
    double sums[QCU_MAX_KERNEL_SUMS] = {0};
    QCU_FOR_ITEMS (item) {
        const QCU_C(spinor) t =
            QCU_K(load_spinor)(qcu_column_data(pass->out, QCU_COLUMN), (int)item * QCU_LANES);
        QCU_K(add_reduction)(&pass->reduction, QCU_COLUMN, (int)item * QCU_LANES, &t, sums);
    }
    QCU_SUBMIT_SUMS(sums, QCU_MAX_KERNEL_SUMS);
}
