/* The stencil kernels. */

/* Adds hop `step` of the four in the xy plane (0) or the zt plane (1). */
QCU_DEVICE void QCU_K(add_hop)(const qcu_stencil_arguments *a, const QCU_K(surroundings) *s,
                               int lane, int reals, bool general, int plane, int step,
                               QCU_C(spinor) *sum) {
    const int hop = 4 * plane + step, mu = 2 * plane + step / 2;
    const bool backward = step % 2;
    const QCU_REAL sign = QCU_K(coefficient)(&a->signs[backward]);
    const QCU_SCALAR *psi = s->spinor[hop] + lane, *link = s->link[hop] + lane;
    const QCU_FLOAT *factor = s->factor[hop] + lane;
    const QCU_C(matrix) u = QCU_K(load_link)(link, reals, QCU_NC == 2 ? QCU_REUSED : QCU_STREAMED);
    /* Entries that are stored as they are can be read again where they lie. */
    const int stored =
        QCU_SHORT_OF_REGISTERS && !QCU_FIXED && (QCU_NC == 2 || reals != 8) ? reals / 2 : 0;
    QCU_REAL rebuilt[QCU_NC * QCU_NC][2];
    QCU_FOR_UNROLLED (n, QCU_NC * QCU_NC - stored) {
        rebuilt[n][0] = u.e[stored + n].re;
        rebuilt[n][1] = u.e[stored + n].im;
    }
    QCU_FOR_UNROLLED (spin, 2) {
#if !QCU_SIMT
        QCU_K(look_ahead)(s, lane, reals, plane, step, spin);
#endif
        QCU_SPILL(rebuilt);
        QCU_C(vector) v, lower;
        QCU_K(load)(v.e, psi, QCU_NC * spin, QCU_NC, QCU_REUSED);
        if (!(QCU_SIMT && s->projected[hop])) {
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
        QCU_C(add_projected_spin)(sum, v.e, mu, spin, sign,
                                  QCU_K(scaled)(weight, QCU_FIXED ? s->scale[hop] + lane : NULL));
        QCU_SPILL(*sum);
    }
}

/* The vectors of an item share cache lines, so each step takes them all. */
#define QCU_GROUPS (QCU_ITEM_SITES / QCU_LANES)
#if QCU_SIMT || QCU_LANES == 8
#define QCU_FOR_GROUPS(group) QCU_FOR_UNROLLED (group, 1)
#else
#define QCU_FOR_GROUPS(group) QCU_FOR_COMPACT (group, QCU_GROUPS)
#endif

/* The halves of a site that one item may cover. The CPU counts them at run time. */
#define QCU_MOST_HALVES (QCU_NC == 2 ? 2 : 1)
#if QCU_SIMT || QCU_NC == 3
#define QCU_FOR_HALVES(half, halves)                                                               \
    QCU_FOR_UNROLLED (half, QCU_MOST_HALVES)                                                       \
        if ((half) < (halves))
#else
#define QCU_FOR_HALVES QCU_FOR_COMPACT
#endif

/* Every site adds its eight hops in the same order, whichever kernel it falls to. */
QCU_DEVICE void QCU_K(stencil)(const qcu_stencil_arguments *a, qcu_work qcu_range, int reals,
                               bool general, int most_halves) {
    const qcu_dslash *pass = &a->pass;
    const int column = QCU_COLUMN,
              halves = QCU_SIMT || most_halves == 1 ? most_halves : pass->halves;
    const bool versatile = general || QCU_NC == 2;
    if (!qcu_is_active(pass->active, column)) {
        qcu_submit_zeros(qcu_range, QCU_MAX_KERNEL_SUMS);
        return;
    }
    double sums[QCU_MAX_KERNEL_SUMS] = {0};
    QCU_FOR_ITEMS (item) {
        qcu_visitor v;
        if (!qcu_start_visit(a, (int)item, column, halves, versatile && pass->whole, general, &v))
            continue;
        QCU_C(spinor) hopped[QCU_MOST_HALVES][QCU_GROUPS], results[QCU_MOST_HALVES][QCU_GROUPS];
        QCU_FOR_HALVES(half, halves) {
            QCU_K(surroundings) s;
            QCU_K(survey)(a, &v, half, reals, general, &s);
            QCU_FOR_UNROLLED (group, QCU_GROUPS)
                QCU_FOR_UNROLLED (i, 4 * QCU_NC)
                    hopped[half][group].e[i].re = hopped[half][group].e[i].im = QCU_R(splat)(0);
            QCU_FOR_COMPACT (plane, 2)
                QCU_FOR_UNROLLED (step, 4)
                    QCU_FOR_GROUPS (group)
                        QCU_K(add_hop)(a, &s, QCU_LANES * group, reals, general, plane, step,
                                       &hopped[half][group]);
        }
        QCU_FOR_COMPACT (chirality, 2)
            QCU_FOR_HALVES(half, halves)
        QCU_FOR_GROUPS (group)
            QCU_K(epilogue)(pass, qcu_visited_place(pass, &v, half, QCU_LANES * group), chirality,
                            &hopped[half][group],
                            halves == 2 ? &hopped[QCU_MOST_HALVES - 1 - half][group] : NULL,
                            &results[half][group]);
        QCU_FOR_HALVES(half, halves)
        QCU_FOR_GROUPS (group)
            QCU_K(store_result)(pass, qcu_visited_place(pass, &v, half, QCU_LANES * group),
                                versatile, &results[half][group], sums);
    }
    if (pass->reduction.summing)
        QCU_SUBMIT_SUMS(sums, QCU_MAX_KERNEL_SUMS);
}

#define QCU_STENCIL_KERNEL(reals, general, halves)                                                 \
    QCU_PAIRING_KERNEL(QCU_K(stencil_##reals##_##general##_##halves), qcu_stencil_arguments,       \
                       QCU_STENCIL_REGISTERS(                                                      \
                           QCU_NC, (general) ? sizeof(QCU_FLOAT) : sizeof(QCU_SCALAR), halves)) {  \
        QCU_K(stencil)(QCU_ARGUMENTS(qcu_stencil_arguments), qcu_range, reals, general, halves);   \
    }
QCU_STENCIL_LIST(QCU_STENCIL_KERNEL)
#undef QCU_STENCIL_KERNEL

/* The first kernel of the list that can do the pass. */
QCU_PRIVATE qcu_kernel QCU_K(choose_stencil)(int link_reals, bool branches, int field_halves) {
#define QCU_STENCIL_CASE(reals, general, halves)                                                   \
    if (link_reals == (reals) && ((general) || !branches) && field_halves <= (halves))             \
        return (qcu_kernel)QCU_K(stencil_##reals##_##general##_##halves);
    QCU_STENCIL_LIST(QCU_STENCIL_CASE)
#undef QCU_STENCIL_CASE
    return NULL;
}

/* A pass without the hop, on one parity. */
QCU_KERNEL(QCU_K(diagonal), qcu_dslash) {
    const qcu_dslash *pass = QCU_ARGUMENTS(qcu_dslash);
    const int column = QCU_COLUMN, halves = QCU_NC == 2 ? pass->halves : 1;
    if (!qcu_is_active(pass->active, column))
        return;
    QCU_FOR_ITEMS (item) {
        const QCU_C(spinor) nothing = QCU_C(zero_spinor)();
        const int site = (int)item * QCU_LANES;
        QCU_C(spinor) results[QCU_MOST_HALVES];
        QCU_FOR_HALVES(half, halves)
        QCU_FOR_COMPACT (chirality, 2)
            QCU_K(epilogue)(pass, qcu_place_of(pass, column, halves, half, 0, site), chirality,
                            &nothing, halves == 2 ? &nothing : NULL, &results[half]);
        QCU_FOR_HALVES(half, halves)
        QCU_K(store_spinor)(qcu_column_data(pass->out, column), site + half * pass->sites,
                            &results[half]);
    }
}

#undef QCU_GROUPS
#undef QCU_FOR_GROUPS
#undef QCU_MOST_HALVES
#undef QCU_FOR_HALVES
