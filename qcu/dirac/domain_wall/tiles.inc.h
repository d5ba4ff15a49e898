/* A tile holds [slice][spin and colour][vector] of these. */
typedef struct __attribute__((aligned(2 * sizeof(QCU_REAL)))) QCU_K(tile_entry) {
    QCU_R(complex) z;
} QCU_K(tile_entry);

/* False if there is no such item, or if it is left to the boundary's kernel. */
QCU_DEVICE bool QCU_K(start_slice)(const qcu_slices_arguments *a, int item, int slice, int reals,
                                   bool general, qcu_stencil_item *v) {
    v->site = item * QCU_ITEM_SITES;
    v->column = slice;
    return item < a->items &&
           (!reals || qcu_start_stencil_item(&a->stencil, item, slice, 1, false, general, v));
}

/* Adds H in to each vector of an item. */
QCU_DEVICE void QCU_K(hop_slice)(const qcu_slices_arguments *a, const qcu_stencil_item *v,
                                 int reals, bool general, QCU_C(spinor) hopped[QCU_ITEM_VECTORS]) {
    QCU_K(lookup) s;
    QCU_K(look_up)(&a->stencil, v, 0, reals, general, &s);
    QCU_FOR_COMPACT (plane, 2)
        QCU_FOR_UNROLLED (step, 4)
            QCU_FOR_GROUPS (group)
                QCU_K(add_hop)(&a->stencil, &s, QCU_LANES * group, reals, general, QCU_REUSED,
                               plane, step, &hopped[group]);
}

/* The matrix, in place, on one spin of a vector of sites. `entries` is its first colour in slice 0,
 * and the strides are those of colours and slices. T takes the upper spins from the slice below,
 * and the lower ones from the slice above. */
QCU_OUT_OF_LINE_ON_CPU void QCU_K(mix_spin)(const qcu_slices_arguments *a, int spin,
                                            QCU_K(tile_entry) *entries, int colour_stride,
                                            int slice_stride) {
    const int slices = a->stencil.dslash.columns;
    const QCU_REAL ratio = QCU_K(coefficient)(&a->ratio), lift = QCU_K(coefficient)(&a->lift);
    const bool rises = (spin < 2) != a->stencil.dslash.adjoint;
    const int step = rises ? slice_stride : -slice_stride;
    entries += rises ? 0 : (slices - 1) * slice_stride;
    QCU_R(complex) before[QCU_NC] = QCU_ZEROED;
    QCU_NO_UNROLL
    for (int k = a->first_felt; k < slices; k += 2)
        QCU_FOR_UNROLLED (i, 2)
            QCU_FOR_UNROLLED (c, QCU_NC) {
                const QCU_K(tile_entry) entry = entries[(k + i) * step + c * colour_stride];
                before[c] = QCU_R(cscale_add)(ratio, before[c], entry.z);
            }
    QCU_FOR_UNROLLED (c, QCU_NC)
        before[c] = QCU_R(cscale)(QCU_K(coefficient)(&a->around), before[c]);
    QCU_NO_UNROLL
    for (int k = 0; k < slices; k += 2) {
        QCU_K(tile_entry) pair[2][QCU_NC];
        QCU_FOR_UNROLLED (i, 2)
            QCU_FOR_UNROLLED (c, QCU_NC)
                pair[i][c] = entries[(k + i) * step + c * colour_stride];
        QCU_FOR_UNROLLED (i, 2)
            QCU_FOR_UNROLLED (c, QCU_NC) {
                const QCU_R(complex) solved = QCU_R(cscale_add)(ratio, before[c], pair[i][c].z);
                pair[i][c].z = QCU_R(cscale_add)(lift, before[c], pair[i][c].z);
                entries[(k + i) * step + c * colour_stride] = pair[i][c];
                before[c] = solved;
            }
    }
}

QCU_DEVICE void QCU_K(put_in_tile)(QCU_K(tile_entry) *entries, int stride,
                                   const QCU_C(spinor) *psi) {
    QCU_FOR_UNROLLED (n, 4 * QCU_NC)
        entries[(ptrdiff_t)n * stride].z = psi->e[n];
}

QCU_DEVICE void QCU_K(get_from_tile)(QCU_C(spinor) *psi, const QCU_K(tile_entry) *entries,
                                     int stride) {
    QCU_FOR_UNROLLED (n, 4 * QCU_NC) {
        const QCU_K(tile_entry) entry = entries[(ptrdiff_t)n * stride];
        psi->e[n] = entry.z;
    }
}

/* The slice from which T takes a chirality. Across the walls *weight gets their factor. */
QCU_DEVICE int QCU_K(slice_before)(const qcu_slices_arguments *a, int slice, int chirality,
                                   QCU_REAL *weight) {
    const qcu_dslash *dslash = &a->stencil.dslash;
    const int from = slice + ((bool)chirality != dslash->adjoint ? 1 : -1),
              last = dslash->columns - 1;
    if (from < 0 || from > last)
        *weight = *weight * QCU_K(coefficient)(&a->wall);
    return from < 0 ? last : from > last ? 0 : from;
}

/* result += weight x on the two spins of one chirality */
QCU_DEVICE void QCU_K(add_chirality)(QCU_C(spinor) *result, QCU_REAL weight, const QCU_K(held) *x,
                                     int chirality) {
    QCU_C(half) v;
    QCU_K(take)(v.e, x, 2 * QCU_NC * chirality, 2 * QCU_NC, QCU_REUSED);
    weight = QCU_K(with_scale)(weight, x);
    QCU_FOR_UNROLLED (n, 2 * QCU_NC)
        result->e[2 * QCU_NC * chirality + n] =
            QCU_R(cscale_add)(weight, v.e[n], result->e[2 * QCU_NC * chirality + n]);
}

QCU_DEVICE void QCU_K(add_held)(QCU_C(spinor) *result, const qcu_number *weight,
                                const QCU_K(held) *x) {
    QCU_FOR_UNROLLED (chirality, 2)
        QCU_K(add_chirality)(result, QCU_K(coefficient)(weight), x, chirality);
}

/* result += (of_x + of_next_x T) x. All three slices are asked for before one is used. */
QCU_DEVICE void QCU_K(add_x)(const qcu_slices_arguments *a, QCU_C(spinor) *result, int slice,
                             int site) {
    const qcu_dslash *dslash = &a->stencil.dslash;
    const QCU_K(held) own = QCU_K(hold_spinor)(dslash->x, slice, site);
    if (a->of_next_x.in_f64 == 0) {
        QCU_K(add_held)(result, &a->of_x, &own);
        return;
    }
    QCU_K(held) before[2];
    QCU_REAL weights[2];
    QCU_FOR_UNROLLED (chirality, 2) {
        weights[chirality] = QCU_K(coefficient)(&a->of_next_x);
        before[chirality] = QCU_K(hold_spinor)(
            dslash->x, QCU_K(slice_before)(a, slice, chirality, &weights[chirality]), site);
    }
    QCU_K(add_held)(result, &a->of_x, &own);
    QCU_FOR_UNROLLED (chirality, 2)
        QCU_K(add_chirality)(result, weights[chirality], &before[chirality], chirality);
}

/* Adds the terms of x and y to one slice of a vector of sites, and stores it. */
QCU_OUT_OF_LINE_ON_CPU void QCU_K(end_slice)(const qcu_slices_arguments *a,
                                             const QCU_C(spinor) *mixed, int slice, int site,
                                             QCU_REAL *sums) {
    const qcu_dslash *dslash = &a->stencil.dslash;
    QCU_C(spinor) result;
    QCU_FOR_UNROLLED (n, 4 * QCU_NC)
        result.e[n] = QCU_R(cscale)(QCU_K(coefficient)(&a->scale), mixed->e[n]);
    if (dslash->x.data && !a->holds_x)
        QCU_K(add_x)(a, &result, slice, site);
    QCU_REAL terms[QCU_MAX_KERNEL_SUMS];
    QCU_K(store_result)(dslash, qcu_place_of(dslash, slice, 1, 0, 0, site), QCU_ADDS_Y, &result,
                        terms);
    if (dslash->reduction.summing)
        QCU_FOR_UNROLLED (k, QCU_MAX_KERNEL_SUMS)
            sums[k] += terms[k];
}

/* The first turn fills the tile with H in or x, and the second one adds the other. */
QCU_DEVICE void QCU_K(run_tile)(const qcu_slices_arguments *a, int tile, int reals, bool general,
                                QCU_REAL *sums) {
    const qcu_dslash *dslash = &a->stencil.dslash;
    const int width = 1 << a->log_width, span = width * QCU_ITEM_VECTORS,
              i = QCU_FIRST_SHARE & (width - 1);
    QCU_TILE_ROOM(QCU_K(tile_entry), room, QCU_MAX_LS * 4 * QCU_NC * QCU_ITEM_VECTORS);
    qcu_stencil_item v;
    const bool wanted = QCU_K(start_slice)(a, tile * width + i, 0, reals, general, &v);
    QCU_FOR_COMPACT (turn, 2) {
        QCU_FOR_SHARES (share, wanted ? width * dslash->columns : 0) {
            v.column = share >> a->log_width;
            /* The addresses are cheaper to work out again than to keep. */
            v.site = qcu_opaque(v.site);
            QCU_FOR_UNROLLED (mu, QCU_SIMT && reals ? 4 : 0)
                v.x[mu] = qcu_opaque(v.x[mu]);
            QCU_K(tile_entry) *entries = room + v.column * 4 * QCU_NC * span + i * QCU_ITEM_VECTORS;
            QCU_C(spinor) sum[QCU_ITEM_VECTORS] = QCU_ZEROED;
            QCU_FOR_GROUPS (group) {
                if (turn == 1)
                    QCU_K(get_from_tile)(&sum[group], entries + group, span);
                else if (a->holds_x) {
                    const QCU_K(held) x =
                        QCU_K(hold_spinor)(dslash->x, v.column, v.site + QCU_LANES * group);
                    QCU_K(add_held)(&sum[group], &a->of_x, &x);
                }
            }
            if (reals && turn == a->holds_x)
                QCU_K(hop_slice)(a, &v, reals, general, sum);
            QCU_FOR_GROUPS (group) {
                if (turn == 1)
                    QCU_K(end_slice)(a, &sum[group], v.column, v.site + QCU_LANES * group, sums);
                else
                    QCU_K(put_in_tile)(entries + group, span, &sum[group]);
            }
        }
        if (turn == 0 && a->mixes) {
            qcu_block_barrier();
            QCU_FOR_SHARES (chain, 4 * span) {
                const int spin = (chain >> a->log_width) / QCU_ITEM_VECTORS;
                QCU_K(mix_spin)(a, spin, room + (QCU_NC - 1) * spin * span + chain, span,
                                4 * QCU_NC * span);
            }
            qcu_block_barrier();
        }
    }
}

/* A pass that does not mix needs no room. An item is then one slice of a stencil's item, and a
 * tile's worth of those has two slices. Without links there is only x. */
QCU_DEVICE void QCU_K(run_unmixed)(const qcu_slices_arguments *a, int item, int reals,
                                   QCU_REAL *sums) {
    const int width = (QCU_TILE_ITEMS + 1) / 2, row = (int)((unsigned)item / width),
              first = qcu_divide(row, a->by_slices);
    QCU_C(spinor) hopped[QCU_ITEM_VECTORS] = QCU_ZEROED;
    qcu_stencil_item v;
    if (!QCU_K(start_slice)(a, first * width + (int)((unsigned)item % width),
                            row - first * a->stencil.dslash.columns, reals, false, &v))
        return;
    if (reals)
        QCU_K(hop_slice)(a, &v, reals, false, hopped);
    QCU_FOR_GROUPS (group)
        QCU_K(end_slice)(a, &hopped[group], v.column, v.site + QCU_LANES * group, sums);
}

#define QCU_SLICES_KERNEL(name, registers, statement)                                              \
    QCU_PAIRING_KERNEL(QCU_K(name), qcu_slices_arguments,                                          \
                       sizeof(QCU_FLOAT) == 8 ? 255 : (registers)) {                               \
        const qcu_slices_arguments *a = QCU_ARGUMENTS(qcu_slices_arguments);                       \
        double totals[QCU_MAX_KERNEL_SUMS] = {0};                                                  \
        if (!qcu_is_active(a->active, 0)) {                                                        \
            qcu_submit_zeros(qcu_range, QCU_MAX_KERNEL_SUMS);                                      \
            return;                                                                                \
        }                                                                                          \
        QCU_FOR_ITEMS (item) {                                                                     \
            QCU_REAL sums[QCU_MAX_KERNEL_SUMS] = QCU_ZEROED;                                       \
            (statement);                                                                           \
            if (a->stencil.dslash.reduction.summing)                                               \
                QCU_K(add_terms)(sums, totals);                                                    \
        }                                                                                          \
        if (a->stencil.dslash.reduction.summing)                                                   \
            QCU_SUBMIT_SUMS(totals, QCU_MAX_KERNEL_SUMS);                                          \
    }
#define QCU_TILE_KERNEL(name, reals, general)                                                      \
    QCU_SLICES_KERNEL(name, QCU_FIXED && !(general) ? 96 : 128,                                    \
                      QCU_K(run_tile)(a, (int)(item / QCU_TILE_ITEMS), reals, general, sums))
#define QCU_FEWEST_REALS QCU_SLICE_LINK_REALS(QCU_NC, sizeof(QCU_SCALAR))
QCU_TILE_KERNEL(tiles_without_hop, 0, false)
QCU_TILE_KERNEL(tiles_on_full_links, 2 * QCU_NC * QCU_NC, true)
QCU_TILE_KERNEL(general_tiles, QCU_FEWEST_REALS, true)
QCU_SLICES_KERNEL(unmixed_without_hop, 96, QCU_K(run_unmixed)(a, (int)item, 0, sums))
#if QCU_SIMT
QCU_TILE_KERNEL(plain_tiles, QCU_FEWEST_REALS, false)
QCU_SLICES_KERNEL(plain_unmixed, QCU_FIXED ? 96 : 128,
                  QCU_K(run_unmixed)(a, (int)item, QCU_FEWEST_REALS, sums))
#endif

/* Sets *tiled unless the kernel takes the slices apart. */
QCU_PRIVATE QCU_KERNEL_OF(qcu_slices_arguments)
    QCU_K(choose_slices)(int link_reals, bool general, bool *tiled) {
    if (link_reals == 0)
        return *tiled ? QCU_K(tiles_without_hop) : QCU_K(unmixed_without_hop);
#if QCU_SIMT
    if (link_reals == QCU_FEWEST_REALS && !general)
        return *tiled ? QCU_K(plain_tiles) : QCU_K(plain_unmixed);
#endif
    (void)general;
    *tiled = true;
    return link_reals == QCU_FEWEST_REALS ? QCU_K(general_tiles) : QCU_K(tiles_on_full_links);
}

#undef QCU_FEWEST_REALS
#undef QCU_TILE_KERNEL
#undef QCU_SLICES_KERNEL
