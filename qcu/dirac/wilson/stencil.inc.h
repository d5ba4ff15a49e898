/* The kernels of stencil.h, on all lanes: a hop is a projection to two spins, a product with the
 * link for each, and a sum into all four. */

/* sum += the spinor that one spin of a hop's product v stands for, times `scale` and the factor. */
QCU_DEVICE void QCU_K(add_spin)(const qcu_stencil_arguments *a, const QCU_FLOAT *factor,
                                bool general, int mu, bool backward, int spin, QCU_REAL scale,
                                QCU_C(vector) v, QCU_C(spinor) *sum) {
    QCU_REAL weight = *(const QCU_REAL *)factor;
    if (general && a->phases) {
        const QCU_R(complex) phase =
            QCU_R(cmake)(weight, *(const QCU_REAL *)(factor + QCU_ITEM_SITES));
        QCU_FOR_UNROLLED (c, QCU_NC)
            v.e[c] = QCU_R(cmul)(phase, v.e[c]);
        weight = QCU_R(splat)(1);
    }
    QCU_C(add_projected_spin)(sum, v.e, mu, spin, QCU_K(coefficient)(&a->signs[backward].number),
                              QCU_FIXED ? QCU_R(times)(weight, scale) : weight);
}

#if QCU_SIMT && QCU_NC == 3
#if QCU_FIXED
#include "reflection.inc.h"
#endif
#if QCU_COLUMNS_IN_WARPS
#include "shared_links.inc.h"
#endif
#endif

/* Adds hop `step` of the four in the xy plane (0) or the zt plane (1). */
QCU_DEVICE void QCU_K(add_hop)(const qcu_stencil_arguments *a, const QCU_K(lookup) *s, int lane,
                               int reals, bool general, qcu_reuse links, int plane, int step,
                               QCU_C(spinor) *sum) {
    const int hop = 4 * plane + step, mu = 2 * plane + step / 2;
    const bool backward = step % 2, ghost = QCU_SIMT && s->projected[hop];
    const QCU_K(held) psi = QCU_K(hold)(
        s->spinor[hop] + lane, QCU_FIXED ? s->scale[hop] + lane : NULL, (ghost ? 2 : 4) * QCU_NC);
    const QCU_SCALAR *link = s->link[hop] + lane;
    const QCU_FLOAT *factor = s->factor[hop] + lane;
#if QCU_SIMT && QCU_FIXED && QCU_NC == 3
    if (reals == 8) {
        const QCU_K(reflection) f = QCU_K(load_reflection)(link, links);
        QCU_FOR_UNROLLED (spin, 2) {
            const QCU_C(vector) v =
                QCU_K(take_projected)(&psi, ghost, mu, spin, &a->signs[backward]);
            QCU_K(add_spin)(a, factor, general, mu, backward, spin, copysignf(psi.scale, f.sign),
                            QCU_K(reflect_spin)(&f, backward, v), sum);
        }
        return;
    }
#endif
    const QCU_C(matrix) u = QCU_K(load_link)(link, reals, links);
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
        const QCU_C(vector) v = QCU_K(take_projected)(&psi, ghost, mu, spin, &a->signs[backward]);
        QCU_C(matrix) again;
        QCU_K(load)(again.e, link, 0, stored, QCU_REUSED);
        QCU_FOR_UNROLLED (n, QCU_NC * QCU_NC - stored)
            again.e[stored + n] = QCU_R(cmake)(rebuilt[n][0], rebuilt[n][1]);
        QCU_K(add_spin)(a, factor, general, mu, backward, spin,
                        QCU_K(with_scale)(QCU_R(splat)(1), &psi),
                        QCU_C(transport_spin)(&again, backward, v.e), sum);
        QCU_SPILL(*sum);
    }
}

/* The copies of a site that one item may cover. The CPU counts them at run time. */
#define QCU_MOST_COPIES (QCU_NC == 2 ? 2 : 1)
#if QCU_SIMT || QCU_NC == 3
#define QCU_FOR_COPIES(copy, copies)                                                               \
    QCU_FOR_UNROLLED (copy, QCU_MOST_COPIES)                                                       \
        if ((copy) < (copies))
#else
#define QCU_FOR_COPIES QCU_FOR_COMPACT
#endif

/* Every site adds its eight hops in the same order, whichever kernel it falls to. */
QCU_DEVICE void QCU_K(stencil)(const qcu_stencil_arguments *a, qcu_work qcu_range, int reals,
                               bool general, int most_copies) {
    const qcu_dslash *dslash = &a->dslash;
    const int column = QCU_COLUMN,
              copies = QCU_SIMT || most_copies == 1 ? most_copies : dslash->copies;
    const bool versatile = general || QCU_NC == 2;
    if (!qcu_is_active(dslash->active, column)) {
        qcu_submit_zeros(qcu_range, QCU_MAX_KERNEL_SUMS);
        return;
    }
    double sums[QCU_MAX_KERNEL_SUMS] = {0};
    QCU_FOR_ITEMS (item) {
        qcu_stencil_item v;
        if (!qcu_start_stencil_item(a, (int)item, column, copies, versatile && dslash->whole,
                                    general, &v))
            continue;
        QCU_C(spinor) hopped[QCU_MOST_COPIES][QCU_ITEM_VECTORS],
            results[QCU_MOST_COPIES][QCU_ITEM_VECTORS];
        /* A GPU thread takes both copies through each link together. */
        enum { QCU_MOST_TOGETHER = QCU_SIMT && !QCU_FIXED ? QCU_MOST_COPIES : 1 };
        const int together = QCU_MOST_TOGETHER > 1 ? copies : 1;
        QCU_FOR_COPIES (first, copies / together) {
            QCU_K(lookup) s[QCU_MOST_TOGETHER];
            QCU_FOR_UNROLLED (k, together) {
                QCU_K(look_up)(a, &v, first + k, reals, general, &s[k]);
                QCU_FOR_UNROLLED (group, QCU_ITEM_VECTORS)
                    QCU_FOR_UNROLLED (i, 4 * QCU_NC)
                        hopped[first + k][group].e[i].re = hopped[first + k][group].e[i].im =
                            QCU_R(splat)(0);
            }
            QCU_FOR_COMPACT (plane, 2)
                QCU_FOR_UNROLLED (step, 4)
                    QCU_FOR_GROUPS (group)
                        QCU_FOR_UNROLLED (k, together)
                            QCU_K(add_hop)(a, &s[k], QCU_LANES * group, reals, general,
                                           QCU_NC == 2 ? QCU_REUSED : QCU_STREAMED, plane, step,
                                           &hopped[first + k][group]);
        }
        QCU_FOR_COPIES (copy, copies)
            QCU_FOR_GROUPS (group)
                QCU_K(epilogue)(dslash, qcu_place_of_item(dslash, &v, copy, QCU_LANES * group),
                                &hopped[copy][group],
                                copies == 2 ? &hopped[QCU_MOST_COPIES - 1 - copy][group] : NULL,
                                &results[copy][group]);
        QCU_FOR_COPIES (copy, copies)
            QCU_FOR_GROUPS (group) {
                QCU_REAL terms[QCU_MAX_KERNEL_SUMS];
                QCU_K(store_result)(dslash, qcu_place_of_item(dslash, &v, copy, QCU_LANES * group),
                                    versatile ? QCU_ADDS_Y : QCU_SKIPS_Y, &results[copy][group],
                                    terms);
                if (dslash->reduction.summing)
                    QCU_K(add_terms)(terms, sums);
            }
    }
    if (dslash->reduction.summing)
        QCU_SUBMIT_SUMS(sums, QCU_MAX_KERNEL_SUMS);
}

#define QCU_STENCIL_KERNEL(reals, general, copies)                                                 \
    QCU_PAIRING_KERNEL(QCU_K(stencil_##reals##_##general##_##copies), qcu_stencil_arguments,       \
                       QCU_STENCIL_REGISTERS(                                                      \
                           QCU_NC, (general) ? sizeof(QCU_FLOAT) : sizeof(QCU_SCALAR), copies)) {  \
        QCU_K(stencil)(QCU_ARGUMENTS(qcu_stencil_arguments), qcu_range, reals, general, copies);   \
    }
QCU_STENCIL_LIST(QCU_STENCIL_KERNEL)
#undef QCU_STENCIL_KERNEL

/* The first kernel of the list that can do the dslash. */
QCU_PRIVATE QCU_KERNEL_OF(qcu_stencil_arguments)
    QCU_K(choose_stencil)(int link_reals, bool branches, int field_copies) {
#define QCU_STENCIL_CASE(reals, general, copies)                                                   \
    if (link_reals == (reals) && ((general) || !branches) && field_copies <= (copies))             \
        return QCU_K(stencil_##reals##_##general##_##copies);
    QCU_STENCIL_LIST(QCU_STENCIL_CASE)
#undef QCU_STENCIL_CASE
    return NULL;
}

/* A dslash without the hop, on one parity. */
QCU_KERNEL(QCU_K(diagonal), qcu_dslash) {
    const qcu_dslash *dslash = QCU_ARGUMENTS(qcu_dslash);
    const int column = QCU_COLUMN, copies = QCU_NC == 2 ? dslash->copies : 1;
    if (!qcu_is_active(dslash->active, column))
        return;
    QCU_FOR_ITEMS (item) {
        const QCU_C(spinor) nothing = QCU_C(zero_spinor)();
        const int site = (int)item * QCU_LANES;
        QCU_C(spinor) results[QCU_MOST_COPIES];
        QCU_FOR_COPIES (copy, copies)
            QCU_K(epilogue)(dslash, qcu_place_of(dslash, column, copies, copy, 0, site), &nothing,
                            copies == 2 ? &nothing : NULL, &results[copy]);
        QCU_FOR_COPIES (copy, copies)
            QCU_K(store_spinor)(qcu_column_data(dslash->out, column), site + copy * dslash->sites,
                                &results[copy]);
    }
}

#undef QCU_MOST_COPIES
#undef QCU_FOR_COPIES
