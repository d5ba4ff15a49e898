/* The kernels of GCR in one precision. They take a column as a plain list of complex numbers, so
 * any shape will do. */

/* What the sums of an iteration tell the vectors of a column. */
typedef struct QCU_R(gcr_update) {
    QCU_R(complex) alpha, beta[QCU_MAX_RESTART];
    QCU_REAL scale; /* that brings q to length 1 */
    int overlaps, slot;
    bool wanted, first;
    bool sound; /* the kept images do not contain q */
} QCU_R(gcr_update);

typedef struct QCU_R(quad) {
    QCU_R(complex) e[4];
} QCU_R(quad);

/* With a site a thread, a quad's pieces of 16 bytes lie far apart, so that a warp reads whole
 * lines. With vectors of sites, a block has a row of real parts and then one of imaginary parts. */
QCU_DEVICE void QCU_R(move_quad)(const qcu_gcr_arguments *a, void *field, int64_t n,
                                 QCU_R(quad) *quad, bool storing) {
    if (!QCU_SIMT && a->blocked) {
        QCU_REAL *re = (QCU_REAL *)field + n / 2 * 2 * QCU_BLOCK + n % 2 * 4, *im = re + QCU_BLOCK;
        QCU_FOR_UNROLLED (i, 4)
            if (storing)
                re[i] = quad->e[i].re, im[i] = quad->e[i].im;
            else
                quad->e[i] = QCU_R(cmake)(re[i], im[i]);
        return;
    }
    const int pieces = (int)sizeof *quad / 16;
    QCU_FOR_UNROLLED (i, pieces) {
        void *piece = __builtin_assume_aligned(
                 (const char *)((char *)field +
                                16 * (QCU_SIMT ? n + i * a->quads : pieces * n + i)),
                 16),
             *own = &quad->e[(ptrdiff_t)(4 / pieces) * i];
        memcpy(storing ? piece : own, storing ? own : piece, 16);
    }
}

QCU_DEVICE QCU_R(quad) QCU_R(load_quad)(const qcu_gcr_arguments *a, void *field, int64_t n) {
    QCU_R(quad) quad;
    QCU_R(move_quad)(a, field, n, &quad, false);
    return quad;
}

QCU_DEVICE void QCU_R(store_quad)(const qcu_gcr_arguments *a, void *field, int64_t n,
                                  QCU_R(quad) quad) {
    QCU_R(move_quad)(a, field, n, &quad, true);
}

/* y += z x */
QCU_DEVICE void QCU_R(add_quad)(QCU_R(quad) *y, QCU_R(complex) z, QCU_R(quad) x) {
    QCU_FOR_UNROLLED (i, 4)
        y->e[i] = QCU_R(cmul_add)(z, x.e[i], y->e[i]);
}

QCU_DEVICE QCU_R(complex) QCU_R(quad_dot)(QCU_R(quad) x, QCU_R(quad) y, QCU_R(complex) sum) {
    QCU_FOR_UNROLLED (i, 4)
        sum = QCU_R(cproduct_add)(x.e[i], true, y.e[i], sum);
    return sum;
}

/* A kept z, or with `image` 1 its q. */
QCU_DEVICE QCU_REAL *QCU_R(kept_direction)(const qcu_gcr_arguments *a, int slot, int column,
                                           int image) {
    return (QCU_REAL *)a->kept + 8 * a->quads * (2 * (slot * a->columns + column) + image);
}

/* Its batch runs over [column][group]. */
QCU_KERNEL(QCU_R(gcr_sums_kernel), qcu_gcr_arguments) {
    const qcu_gcr_arguments *a = QCU_ARGUMENTS(qcu_gcr_arguments);
    const int column = QCU_BATCH_INDEX / a->groups, first = 4 * (QCU_BATCH_INDEX % a->groups) - 2;
    const int done = a->control->orders[column].iterations,
              overlaps = done < a->slots ? done : a->slots;
    if (!a->control->active[column] || first >= overlaps) {
        qcu_submit_zeros(qcu_range, QCU_MAX_KERNEL_SUMS);
        return;
    }
    double sums[QCU_MAX_KERNEL_SUMS] = {0};
    QCU_FOR_ITEMS (item) {
        QCU_R(complex) parts[4] = QCU_ZEROED;
        for (int64_t n = item; n < a->quads; n += a->threads) {
            const QCU_R(quad) q = QCU_R(load_quad)(a, qcu_column_data(a->q, column), n);
            if (first < 0) {
                const QCU_R(quad) r = QCU_R(load_quad)(a, qcu_column_data(a->r, column), n);
                QCU_FOR_UNROLLED (i, 4)
                    parts[0] = QCU_R(cmake)(QCU_R(cnorm_add)(q.e[i], parts[0].re),
                                            QCU_R(cnorm_add)(r.e[i], parts[0].im));
                parts[1] = QCU_R(quad_dot)(q, r, parts[1]);
            }
            QCU_FOR_UNROLLED (i, 4)
                if (first + i >= 0 && first + i < overlaps)
                    parts[i] = QCU_R(quad_dot)(
                        QCU_R(load_quad)(a, QCU_R(kept_direction)(a, first + i, column, 1), n), q,
                        parts[i]);
        }
        QCU_FOR_UNROLLED (k, QCU_MAX_KERNEL_SUMS)
            sums[k] += k % 2 ? parts[k / 2].im : parts[k / 2].re;
    }
    QCU_SUBMIT_SUMS(sums, QCU_MAX_KERNEL_SUMS);
}

/* Sets the betas, and returns what is left of |q|^2. The overlaps are read 16 at a time, so that
 * their loads are under way together. */
QCU_DEVICE double QCU_R(remove_overlaps)(QCU_R(gcr_update) *u, const double *sums, int overlaps) {
    double rest = sums[0];
    for (int base = 0; base < overlaps; base += 16) {
        double found[32];
        QCU_FOR_UNROLLED (i, 32)
            found[i] = 2 * base + i < 2 * overlaps ? sums[4 + 2 * base + i] : 0;
        QCU_FOR_UNROLLED (i, 16) {
            const qcu_complex_f64 overlap =
                qcu_cmake_f64(found[(ptrdiff_t)2 * i], found[2 * i + 1]);
            rest -= qcu_cnorm_f64(overlap);
            u->beta[base + i] = QCU_R(csplat)(-overlap.re, -overlap.im);
        }
    }
    return rest;
}

/* The kept images are orthonormal and r is orthogonal to them, so the sums give all that is needed.
 * A direction that they contain, to within rounding, ends the run. */
QCU_KERNEL(QCU_R(gcr_scalars_kernel), qcu_gcr_arguments) {
    const qcu_gcr_arguments *a = QCU_ARGUMENTS(qcu_gcr_arguments);
    const double least_rest = sizeof(QCU_REAL) == 8 ? 1e-12 : 1e-6;
    bool active = false;
    QCU_FOR_ITEMS (column) {
        qcu_gcr_order *order = &a->control->orders[column];
        QCU_R(gcr_update) *u = (QCU_R(gcr_update) *)a->updates + column;
        const double *sums = a->sums + column * a->groups * QCU_MAX_KERNEL_SUMS;
        u->wanted = a->control->active[column];
        if (!u->wanted)
            continue;
        const int done = order->iterations, overlaps = done < a->slots ? done : a->slots;
        const double rest = QCU_R(remove_overlaps)(u, sums, overlaps);
        const bool sound = rest > least_rest * sums[0] && isfinite(rest + sums[1]);
        const double scale = sound ? 1 / sqrt(rest) : 0, first2 = done ? order->first2 : sums[1],
                     r2 = sums[1] - scale * scale * (sums[2] * sums[2] + sums[3] * sums[3]);
        u->alpha = QCU_R(csplat)(scale * sums[2], scale * sums[3]);
        u->scale = (QCU_REAL)scale;
        u->sound = sound;
        u->first = done == 0;
        u->overlaps = overlaps;
        u->slot = done % a->slots;
        order->iterations = done + 1;
        order->first2 = first2;
        order->r2 = r2;
        a->control->active[column] = active =
            sound && done + 1 < order->limit && r2 > order->tolerance2 * first2;
    }
    const bool any = qcu_vote_any(active);
    qcu_set_condition(a->loop, any);
}

/* The last iteration of a column leaves r and the kept pairs alone. */
QCU_KERNEL(QCU_R(gcr_update_kernel), qcu_gcr_arguments) {
    const qcu_gcr_arguments *a = QCU_ARGUMENTS(qcu_gcr_arguments);
    const int column = QCU_COLUMN;
    const QCU_R(gcr_update) *u = (const QCU_R(gcr_update) *)a->updates + column;
    if (!u->wanted)
        return;
    QCU_FOR_ITEMS (n) {
        QCU_R(quad) x = QCU_ZEROED;
        if (!u->first)
            x = QCU_R(load_quad)(a, qcu_column_data(a->x, column), n);
        if (u->sound) {
            QCU_R(quad) z = QCU_R(load_quad)(a, qcu_column_data(a->z, column), n),
                        q = QCU_R(load_quad)(a, qcu_column_data(a->q, column), n),
                        r = QCU_R(load_quad)(a, qcu_column_data(a->r, column), n);
            for (int i = 0; i < u->overlaps; ++i) {
                QCU_R(add_quad)(&z, u->beta[i],
                                QCU_R(load_quad)(a, QCU_R(kept_direction)(a, i, column, 0), n));
                QCU_R(add_quad)(&q, u->beta[i],
                                QCU_R(load_quad)(a, QCU_R(kept_direction)(a, i, column, 1), n));
            }
            QCU_FOR_UNROLLED (i, 4) {
                z.e[i] = QCU_R(cscale)(u->scale, z.e[i]);
                q.e[i] = QCU_R(cscale)(u->scale, q.e[i]);
            }
            QCU_R(add_quad)(&x, u->alpha, z);
            QCU_R(add_quad)(&r, QCU_R(cneg)(u->alpha), q);
            if (a->control->active[column]) {
                QCU_R(store_quad)(a, QCU_R(kept_direction)(a, u->slot, column, 0), n, z);
                QCU_R(store_quad)(a, QCU_R(kept_direction)(a, u->slot, column, 1), n, q);
                QCU_R(store_quad)(a, qcu_column_data(a->r, column), n, r);
            }
        }
        QCU_R(store_quad)(a, qcu_column_data(a->x, column), n, x);
    }
}
