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

/* The matrix, in place. T takes the upper spins from the slice below, and the lower ones from the
 * slice above. */
QCU_OUT_OF_LINE_ON_CPU void QCU_K(mix_tile)(const qcu_slices_arguments *a,
                                            QCU_K(tile_entry) *room) {
    const int slices = a->stencil.dslash.columns,
              chains = 4 * QCU_NC * QCU_ITEM_VECTORS << a->log_width;
    const QCU_REAL ratio = QCU_K(coefficient)(&a->ratio), own = QCU_K(coefficient)(&a->own),
                   next = QCU_K(coefficient)(&a->next);
    QCU_FOR_SHARES (chain, chains) {
        const bool rises = (2 * chain < chains) != a->stencil.dslash.adjoint;
        const int first = chain + (rises ? 0 : (slices - 1) * chains),
                  step = rises ? chains : -chains;
        QCU_R(complex) before = QCU_R(csplat)(0, 0);
        for (int k = a->first_felt; k < slices; ++k)
            before = QCU_R(cscale_add)(ratio, before, room[first + k * step].z);
        before = QCU_R(cscale)(QCU_K(coefficient)(&a->around), before);
        for (int k = 0; k < slices; ++k) {
            QCU_K(tile_entry) entry = room[first + k * step];
            const QCU_R(complex) solved = QCU_R(cscale_add)(ratio, before, entry.z);
            entry.z = QCU_R(cscale_add)(own, solved, QCU_R(cscale)(next, before));
            room[first + k * step] = entry;
            before = solved;
        }
    }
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

/* Adds the terms of x and y to one slice of a vector of sites, and stores it. */
QCU_OUT_OF_LINE_ON_CPU void QCU_K(end_slice)(const qcu_slices_arguments *a,
                                             const QCU_C(spinor) *mixed, int slice, int site,
                                             QCU_REAL *sums) {
    const qcu_dslash *dslash = &a->stencil.dslash;
    QCU_C(spinor) result;
    QCU_FOR_UNROLLED (n, 4 * QCU_NC)
        result.e[n] = QCU_R(cscale)(QCU_K(coefficient)(&a->scale), mixed->e[n]);
    if (a->of_x.in_f64 != 0) {
        const QCU_K(held) x = QCU_K(hold_spinor)(dslash->x, slice, site);
        QCU_FOR_UNROLLED (chirality, 2)
            QCU_K(add_chirality)(&result, QCU_K(coefficient)(&a->of_x), &x, chirality);
    }
    if (a->of_next_x.in_f64 != 0)
        QCU_FOR_UNROLLED (chirality, 2) {
            const int from = slice + ((bool)chirality != dslash->adjoint ? 1 : -1),
                      last = dslash->columns - 1;
            const QCU_K(held) x = QCU_K(hold_spinor)(dslash->x,
                                                     from < 0      ? last
                                                     : from > last ? 0
                                                                   : from,
                                                     site);
            QCU_REAL weight = QCU_K(coefficient)(&a->of_next_x);
            weight = from < 0 || from > last ? weight * QCU_K(coefficient)(&a->wall) : weight;
            QCU_K(add_chirality)(&result, weight, &x, chirality);
        }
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
                    QCU_FOR_UNROLLED (n, 4 * QCU_NC) {
                        const QCU_K(tile_entry) entry = entries[n * span + group];
                        sum[group].e[n] = entry.z;
                    }
                else if (a->holds_x)
                    sum[group] = QCU_K(load_spinor)(qcu_column_data(dslash->x, v.column),
                                                    v.site + QCU_LANES * group);
            }
            if (reals && turn == a->holds_x)
                QCU_K(hop_slice)(a, &v, reals, general, sum);
            QCU_FOR_GROUPS (group) {
                if (turn == 1)
                    QCU_K(end_slice)(a, &sum[group], v.column, v.site + QCU_LANES * group, sums);
                else
                    QCU_FOR_UNROLLED (n, 4 * QCU_NC)
                        entries[n * span + group].z = sum[group].e[n];
            }
        }
        if (turn == 0 && a->mixes) {
            qcu_block_barrier();
            QCU_K(mix_tile)(a, room);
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
