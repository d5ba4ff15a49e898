/* A matrix of `count` numbers, from number `first` of a record on. A GPU has all of it in `held`.
 */
QCU_DEVICE QCU_C(matrix) QCU_K(record_matrix)(const QCU_R(complex) *held, const QCU_SCALAR *place,
                                              int first, int count) {
    QCU_C(matrix) u = QCU_ZEROED;
    if (QCU_SIMT)
        QCU_FOR_UNROLLED (i, count)
            u.e[i] = held[first + i];
    else
        QCU_K(load)(u.e, place, first, count, QCU_STREAMED);
    return u;
}

/* sums[c] += the hop of column c, for the matrix of these numbers. */
QCU_DEVICE void QCU_K(add_staggered_hop)(const qcu_staggered_hop *a, QCU_C(matrix) u, int numbers,
                                         qcu_neighbour n, int lane, int column, int width,
                                         bool ghosts, QCU_C(vector) *sums) {
    const bool scaled = numbers < QCU_NC * QCU_NC;
    const QCU_R(complex) factor = u.e[numbers - 1];
    if (scaled)
        QCU_K(decode_link)(&u, 8);
    QCU_FOR_UNROLLED (c, width) {
        QCU_C(vector) v;
        const char *in = a->in.local.data + a->in.local.column_bytes * (unsigned)(column + c);
        QCU_K(load_neighbour)(v.e,
                              ghosts ? qcu_padded_part_of(&a->geometry, &a->in, column + c, 0, 0)
                                     : qcu_whole_part(in),
                              QCU_NC, n, lane);
        if (scaled)
            QCU_FOR_UNROLLED (j, QCU_NC)
                v.e[j] = QCU_R(cmul)(factor, v.e[j]);
        QCU_FOR_UNROLLED (k, QCU_NC * QCU_NC)
            sums[c].e[k % QCU_NC] = QCU_R(cmul_add)(u.e[k % QCU_NC * QCU_NC + k / QCU_NC],
                                                    v.e[k / QCU_NC], sums[c].e[k % QCU_NC]);
    }
}

/* Zeros for a field that is missing. */
QCU_DEVICE QCU_C(vector) QCU_K(own_vector)(qcu_columns field, int column, int site) {
    QCU_C(vector) v = QCU_ZEROED;
    if (field.data)
        QCU_K(load_site)(v.e, qcu_column_data(field, column), QCU_NC, site);
    return v;
}

QCU_OUT_OF_LINE_ON_CPU void QCU_K(end_staggered_hop)(const qcu_staggered_hop *a, int column,
                                                     int site, const QCU_C(vector) *hopped,
                                                     double *sums) {
    const qcu_reduction *reduction = &a->fused.reduction;
    const QCU_C(vector) x = QCU_K(own_vector)(a->x, column, site),
                        y = QCU_K(own_vector)(a->y, column, site);
    QCU_C(vector) t;
    QCU_FOR_UNROLLED (i, QCU_NC)
        t.e[i] = QCU_R(cscale_add)(
            QCU_K(coefficient)(&a->of_hop), hopped->e[i],
            QCU_R(cscale_add)(QCU_K(coefficient)(&a->of_x), x.e[i],
                              QCU_R(cscale)(QCU_K(coefficient)(&a->of_y), y.e[i])));
    if (reduction->summing) {
        const QCU_C(vector) first = QCU_K(own_vector)(reduction->a, column, site),
                            second = QCU_K(own_vector)(reduction->b, column, site);
        QCU_S(add_sums)(t.e, first.e, second.e, QCU_NC, sums);
    }
    QCU_K(store_site)(qcu_column_data(a->out, column), QCU_NC, site, t.e, QCU_REUSED);
}

/* `near` and `far` are the numbers of the two kinds of matrices. */
QCU_DEVICE void QCU_K(staggered_hop)(const qcu_staggered_hop *a, qcu_work qcu_range, int near,
                                     int far, bool ghosts, int width) {
    const int column = a->first_column + width * QCU_BATCH_INDEX, reals = 4 * (near + far),
              kinds = far ? 2 : 1;
    bool active = false;
    QCU_FOR_UNROLLED (c, width)
        active = active || qcu_is_active(a->fused.active, column + c);
    if (!active) {
        qcu_submit_zeros(qcu_range, width * QCU_MAX_KERNEL_SUMS);
        return;
    }
    double sums[QCU_NC][QCU_MAX_KERNEL_SUMS] = QCU_ZEROED;
    QCU_FOR_ITEMS (n) {
        qcu_item item = {a->parity, (int)n * QCU_LANES, {0, 0, 0, 0}};
        if (QCU_SIMT)
            item.site = qcu_ordered_site(&a->geometry, &a->order, a->parity, (int)n, item.x);
        const int lane = item.site % QCU_ITEM_SITES;
        QCU_C(vector) hopped[QCU_NC] = QCU_ZEROED;
        QCU_FOR_COMPACT (mu, 4) {
            const void *records = qcu_links_part(&a->records, mu, a->parity);
            const QCU_SCALAR *place = QCU_K(link_place)(records, reals, item.site);
            QCU_R(complex) held[QCU_MOST_RECORD_NUMBERS];
            if (QCU_SIMT)
                QCU_K(load)(held, place, 0, reals / 2, width == 1 ? QCU_STREAMED : QCU_REUSED);
            QCU_FOR_COMPACT (backward, 2)
                QCU_FOR_UNROLLED (kind, kinds) {
                    const int numbers = kind ? far : near;
                    qcu_neighbour next = {
                        QCU_SIMT ? qcu_site_after_hop(a, &item, mu, kind, backward, ghosts) : 0,
                        NULL};
                    if (!QCU_SIMT)
                        next = qcu_tabled_neighbour(&a->tables[kind], item.site, 2 * mu + backward);
                    QCU_K(add_staggered_hop)(
                        a,
                        QCU_K(record_matrix)(held, place, backward * (near + far) + kind * near,
                                             numbers),
                        numbers, next, lane, column, width, ghosts, hopped);
                }
        }
        QCU_FOR_UNROLLED (c, width)
            if (qcu_is_active(a->fused.active, column + c))
                QCU_K(end_staggered_hop)(a, column + c, item.site, &hopped[c], sums[c]);
    }
    QCU_FOR_UNROLLED (c, width)
        if (a->fused.reduction.summing)
            qcu_submit_part(qcu_range, sums[c], c, width);
}

#define QCU_STAGGERED_KERNELS(near, far, ghosts)                                                   \
    QCU_PAIRING_KERNEL(QCU_K(staggered_hop_##near##_##far##_##ghosts), qcu_staggered_hop,          \
                       sizeof(QCU_FLOAT) == 8   ? 168                                              \
                       : QCU_FIXED && !(ghosts) ? 96                                               \
                                                : 128) {                                           \
        QCU_K(staggered_hop)(QCU_ARGUMENTS(qcu_staggered_hop), qcu_range, near, far, ghosts, 1);   \
    }                                                                                              \
    QCU_PAIRING_KERNEL(QCU_K(staggered_hops_##near##_##far##_##ghosts), qcu_staggered_hop,         \
                       sizeof(QCU_FLOAT) == 8 ? 255 : 168) {                                       \
        QCU_K(staggered_hop)(QCU_ARGUMENTS(qcu_staggered_hop), qcu_range, near, far, ghosts,       \
                             QCU_NC);                                                              \
    }
QCU_HOP_KERNEL_LIST(QCU_STAGGERED_KERNELS)
#undef QCU_STAGGERED_KERNELS

/* The first kernel of the list that can do the hop. */
QCU_PRIVATE QCU_KERNEL_OF(qcu_staggered_hop)
    QCU_K(choose_staggered_hop)(int reals, bool split, int width) {
#define QCU_STAGGERED_CASE(near, far, ghosts)                                                      \
    if (reals == 4 * ((near) + (far)) && ((ghosts) || !split))                                     \
        return width == 1 ? QCU_K(staggered_hop_##near##_##far##_##ghosts)                         \
                          : QCU_K(staggered_hops_##near##_##far##_##ghosts);
    QCU_HOP_KERNEL_LIST(QCU_STAGGERED_CASE)
#undef QCU_STAGGERED_CASE
    return NULL;
}

/* A Krylov method's moves, which would otherwise work on a spinor's worth of numbers. */
QCU_KERNEL(QCU_K(move_colour_vectors), qcu_vector_arguments) {
    const qcu_vector_arguments *a = QCU_ARGUMENTS(qcu_vector_arguments);
    QCU_FOR_ITEMS (item)
        QCU_S(move_portion)(a, false,
                            qcu_portion_of(a->sites, 2 * QCU_NC, QCU_COLUMN, item * QCU_LANES, 0));
}
