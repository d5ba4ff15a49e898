/* The kernels of GCR in one precision. */
#include "quads.inc.h"

/* Its batch runs over [column][group]. */
QCU_KERNEL(QCU_R(gcr_sums_kernel), qcu_gcr_arguments) {
    const qcu_gcr_arguments *a = QCU_ARGUMENTS(qcu_gcr_arguments);
    const int column = QCU_BATCH_INDEX / a->groups, first = 4 * (QCU_BATCH_INDEX % a->groups) - 2;
    const int done = a->control->orders[column].iterations % a->restart,
              overlaps = done < a->kept ? done : a->kept;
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
                        QCU_R(load_quad)(a->kept_q, column * a->kept + first + i, at), q, parts[i]);
        }
        QCU_FOR_UNROLLED (k, QCU_MAX_KERNEL_SUMS)
            sums[k] += k % 2 ? parts[k / 2].im : parts[k / 2].re;
    }
    QCU_SUBMIT_SUMS(sums, QCU_MAX_KERNEL_SUMS);
}

/* The weight of direction l in x after iteration j. The same sums that make q orthogonal give its
 * weight `in_last` in the vector whose image that is. */
QCU_DEVICE QCU_R(complex)
    QCU_R(weigh_direction)(const QCU_R(complex) *rows, int kept, int j, int l, const double *sums,
                           double scale, QCU_R(complex) *in_last) {
    const QCU_R(complex) zero = QCU_R(csplat)(0, 0), in_x = j ? rows[kept] : zero;
    QCU_R(complex) weight = QCU_R(csplat)(l == j, 0);
    for (int i = 0; i < j && i < kept; ++i)
        weight =
            QCU_R(cmul_add)(QCU_R(csplat)(-sums[4 + 2 * i], -sums[5 + 2 * i]), rows[i], weight);
    *in_last = QCU_R(cscale)((QCU_REAL)scale, weight);
    return scale == 0
               ? in_x
               : QCU_R(cmul_add)(QCU_R(csplat)(scale * sums[2], scale * sums[3]), *in_last, in_x);
}

/* A column that ends, or has filled its slots, adds its directions to x. */
QCU_KERNEL(QCU_R(gcr_update_kernel), qcu_gcr_arguments) {
    const qcu_gcr_arguments *a = QCU_ARGUMENTS(qcu_gcr_arguments);
    const int column = QCU_COLUMN, state = a->control->states[column], kept = a->kept,
              done = a->control->orders[column].iterations - 1, j = done % a->restart;
    const double *sums = a->sums + (ptrdiff_t)column * a->groups * QCU_MAX_KERNEL_SUMS,
                 scale = a->control->scales[column];
    const bool adds = state == QCU_GCR_ENDS || j == a->restart - 1;
    QCU_R(complex) *weights = (QCU_R(complex) *)qcu_column_data(a->weights, column), in_last;
    if (state == QCU_GCR_IS_OVER)
        return;
    QCU_FOR_ITEMS (n) {
        const qcu_quad_place at = {n, a->quads, a->blocked};
        const QCU_R(quad) z = QCU_R(load_quad)(a->z, column, at);
        QCU_R(quad) x = QCU_ZEROED, unit = x;
        if (state == QCU_GCR_GOES_ON) {
            QCU_R(quad) q = QCU_R(load_quad)(a->q, column, at),
                        r = QCU_R(load_quad)(a->r, column, at);
            for (int i = 0; i < j && i < kept; ++i)
                QCU_R(add_quad)(&q, -sums[4 + 2 * i], -sums[5 + 2 * i],
                                QCU_R(load_quad)(a->kept_q, column * kept + i, at));
            QCU_R(add_scaled_quad)(&unit, scale, q);
            QCU_R(add_quad)(&r, -scale * sums[2], -scale * sums[3], unit);
            QCU_R(store_quad)(a->r, column, at, r);
        }
        if (!adds) {
            QCU_R(store_quad)(a->kept_q, column * kept + j % kept, at, unit);
            QCU_R(store_quad)(a->kept_z, column * a->restart + j, at, z);
            for (int64_t l = n; l < a->restart; l += a->quads) {
                QCU_R(complex) *rows = weights + l * (kept + 1);
                rows[kept] = QCU_R(weigh_direction)(rows, kept, j, (int)l, sums, scale, &in_last);
                rows[j % kept] = in_last;
            }
            continue;
        }
        if (done > j)
            x = QCU_R(load_quad)(a->x, column, at);
        for (int l = 0; l < j + (scale != 0); ++l) {
            const QCU_R(complex) weight = QCU_R(weigh_direction)(
                weights + (ptrdiff_t)l * (kept + 1), kept, j, l, sums, scale, &in_last);
            QCU_R(add_quad)(&x, weight.re, weight.im,
                            l < j ? QCU_R(load_quad)(a->kept_z, column * a->restart + l, at) : z);
        }
        QCU_R(store_quad)(a->x, column, at, x);
    }
}
