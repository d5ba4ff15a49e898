/* The kernels of GCR in one precision. */
#include "quads.inc.h"

/* Its batch runs over [column][group]. */
QCU_KERNEL(QCU_R(gcr_sums_kernel), qcu_gcr_arguments) {
    const qcu_gcr_arguments *a = QCU_ARGUMENTS(qcu_gcr_arguments);
    const int column = QCU_BATCH_INDEX / a->groups, first = 4 * (QCU_BATCH_INDEX % a->groups) - 2;
    const int done = a->control->orders[column].iterations,
              overlaps = done < a->slots ? done : a->slots;
    if (a->control->states[column] != QCU_GCR_GOES_ON || first >= overlaps) {
        qcu_submit_zeros(qcu_range, QCU_MAX_KERNEL_SUMS);
        return;
    }
    double sums[QCU_MAX_KERNEL_SUMS] = {0};
    QCU_FOR_ITEMS (item) {
        QCU_R(complex) parts[4] = QCU_ZEROED;
        for (qcu_quad_place at = {item, a->quads, a->blocked}; at.n < a->quads;
             at.n += a->threads) {
            const QCU_R(quad) q = QCU_R(load_quad)(a->q, column, at);
            if (first < 0) {
                const QCU_R(quad) r = QCU_R(load_quad)(a->r, column, at);
                QCU_FOR_UNROLLED (i, 4)
                    parts[0] = QCU_R(cmake)(QCU_R(cnorm_add)(q.e[i], parts[0].re),
                                            QCU_R(cnorm_add)(r.e[i], parts[0].im));
                parts[1] = QCU_R(quad_dot)(q, r, parts[1]);
            }
            QCU_FOR_UNROLLED (i, 4)
                if (first + i >= 0 && first + i < overlaps)
                    parts[i] = QCU_R(quad_dot)(
                        QCU_R(load_quad)(a->kept_q, column * a->slots + first + i, at), q,
                        parts[i]);
        }
        QCU_FOR_UNROLLED (k, QCU_MAX_KERNEL_SUMS)
            sums[k] += k % 2 ? parts[k / 2].im : parts[k / 2].re;
    }
    QCU_SUBMIT_SUMS(sums, QCU_MAX_KERNEL_SUMS);
}

/* The last iteration of a column leaves r and the kept pairs alone. */
QCU_KERNEL(QCU_R(gcr_update_kernel), qcu_gcr_arguments) {
    const qcu_gcr_arguments *a = QCU_ARGUMENTS(qcu_gcr_arguments);
    const int column = QCU_COLUMN, state = a->control->states[column], slots = column * a->slots,
              done = a->control->orders[column].iterations - 1;
    const double *sums = a->sums + (ptrdiff_t)column * a->groups * QCU_MAX_KERNEL_SUMS,
                 scale = a->control->scales[column];
    if (state == QCU_GCR_IS_OVER)
        return;
    QCU_FOR_ITEMS (n) {
        const qcu_quad_place at = {n, a->quads, a->blocked};
        QCU_R(quad) x = QCU_ZEROED, unit_z = x, unit_q = x;
        if (done > 0)
            x = QCU_R(load_quad)(a->x, column, at);
        if (scale != 0) {
            QCU_R(quad) z = QCU_R(load_quad)(a->z, column, at),
                        q = QCU_R(load_quad)(a->q, column, at),
                        r = QCU_R(load_quad)(a->r, column, at);
            for (int i = 0; i < done && i < a->slots; ++i) {
                const double re = -sums[4 + 2 * i], im = -sums[5 + 2 * i];
                QCU_R(add_quad)(&z, re, im, QCU_R(load_quad)(a->kept_z, slots + i, at));
                QCU_R(add_quad)(&q, re, im, QCU_R(load_quad)(a->kept_q, slots + i, at));
            }
            QCU_R(add_scaled_quad)(&unit_z, scale, z);
            QCU_R(add_scaled_quad)(&unit_q, scale, q);
            QCU_R(add_quad)(&x, scale * sums[2], scale * sums[3], unit_z);
            QCU_R(add_quad)(&r, -scale * sums[2], -scale * sums[3], unit_q);
            if (state == QCU_GCR_GOES_ON) {
                QCU_R(store_quad)(a->kept_z, slots + done % a->slots, at, unit_z);
                QCU_R(store_quad)(a->kept_q, slots + done % a->slots, at, unit_q);
                QCU_R(store_quad)(a->r, column, at, r);
            }
        }
        QCU_R(store_quad)(a->x, column, at, x);
    }
}
