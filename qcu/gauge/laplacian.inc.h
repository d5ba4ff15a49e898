/* sums += u psi, or u^+ psi, for the `vectors` colour vectors of a neighbour. The CPU asks for the
 * next block, since it reads more streams than hardware prefetchers follow. */
QCU_DEVICE void QCU_K(add_neighbour)(QCU_R(complex) *sums, const QCU_C(matrix) *u, bool adjoint,
                                     qcu_padded_part part, qcu_neighbour n, int lane, int vectors) {
    const int reals = 2 * QCU_NC * vectors;
    QCU_SCALAR room[QCU_BLOCK * 8 * QCU_NC] __attribute__((aligned(64)));
    const QCU_SCALAR *place = QCU_K(neighbour_place)(
        room, part, qcu_site_format_of(8, reals, QCU_SITE_DATA), n, lane, 0, reals);
    QCU_FOR_UNROLLED (v, vectors) {
        QCU_R(complex) z[QCU_NC], *sum = sums + (ptrdiff_t)QCU_NC * v;
        QCU_K(load)(z, place, QCU_NC * v, QCU_NC, QCU_REUSED);
#if !QCU_SIMT
        QCU_FOR_UNROLLED (line, 2 * QCU_NC)
            __builtin_prefetch(place + (ptrdiff_t)QCU_BLOCK * (reals + 2 * QCU_NC * v + line));
#endif
        QCU_FOR_UNROLLED (i, QCU_NC)
            QCU_FOR_UNROLLED (k, QCU_NC)
                sum[i] = QCU_R(cproduct_add)(u->e[adjoint ? QCU_NC * k + i : QCU_NC * i + k],
                                             adjoint, z[k], sum[i]);
    }
}

/* The sites after the first n, in `together` copies that share the links. `turn` counts those sets
 * over all columns. */
QCU_DEVICE void QCU_K(laplace)(const qcu_laplace_arguments *a, int64_t n, int turn, int together,
                               int vectors) {
    const qcu_walk *walk = &a->walk;
    const qcu_item item = qcu_walk_both(walk, n);
    const int parity = item.parity, site = item.site, lane = site % QCU_ITEM_SITES,
              count = vectors * QCU_NC;
    QCU_R(complex) sums[2][4 * QCU_NC];
    qcu_padded_part beside[2];
    char *out[2];
    QCU_FOR_UNROLLED (j, together) {
        const int column = (together * turn + j) / a->copies,
                  copy = (together * turn + j) % a->copies;
        const char *in = qcu_part_at(&a->in, column, parity, copy);
        const qcu_padded_part other = {qcu_part_at(&a->in, column, 1 - parity, copy),
                                       qcu_part_at(&a->ghosts, column, 1 - parity, copy),
                                       walk->geometry.sites};
        beside[j] = together == 1 ? other : qcu_whole_part(other.local);
        out[j] = qcu_part_at(&a->out, column, parity, copy);
        if (!QCU_SIMT && lane == 0 && site < walk->geometry.sites - a->lead)
            for (ptrdiff_t line = 0; line < 2 * count; ++line) {
                qcu_prefetch(QCU_K(at)(in, 2 * count, site + a->lead) + QCU_BLOCK * line);
                qcu_prefetch(QCU_K(at)(out[j], 2 * count, site + 2 * QCU_BLOCK) + QCU_BLOCK * line);
            }
        QCU_K(load_site)(sums[j], in, count, site);
        QCU_FOR_UNROLLED (i, count)
            sums[j][i] = QCU_R(cscale)(QCU_R(splat)(a->own), sums[j][i]);
    }
    QCU_NO_UNROLL
    for (int third = 0; third < 3; ++third)
        QCU_FOR_UNROLLED (behind, 2) {
            const int mu = third + (third >= a->axis);
            const qcu_neighbour next = qcu_next_neighbour(&walk->geometry, &walk->tables[parity],
                                                          parity, site - lane, 2 * mu + behind);
            const qcu_neighbour own = {site - lane, NULL};
            QCU_C(matrix) u = QCU_K(matrix_at)(qcu_links_part(&walk->links, mu, parity ^ behind),
                                               together == 2 ? walk->rows : QCU_NC,
                                               behind ? next : own, lane, false);
            QCU_FOR_UNROLLED (i, QCU_NC * QCU_NC)
                u.e[i] = QCU_R(cscale)(QCU_R(splat)(a->weight), u.e[i]);
            QCU_FOR_UNROLLED (j, together)
                QCU_K(add_neighbour)(sums[j], &u, behind, beside[j], next, lane, vectors);
        }
    QCU_FOR_UNROLLED (j, together)
        QCU_K(store_site)(out[j], count, site, sums[j], QCU_REUSED);
}

QCU_KERNEL(QCU_K(laplace_vector), qcu_laplace_arguments) {
    const qcu_laplace_arguments *a = QCU_ARGUMENTS(qcu_laplace_arguments);
    QCU_FOR_ITEMS (item)
        QCU_K(laplace)(a, item * QCU_LANES, QCU_BATCH_INDEX, 1, 1);
}

QCU_PAIRING_KERNEL(QCU_K(laplace_spinor), qcu_laplace_arguments, 128) {
    const qcu_laplace_arguments *a = QCU_ARGUMENTS(qcu_laplace_arguments);
    QCU_FOR_ITEMS (item)
        QCU_K(laplace)(a, item * QCU_LANES, QCU_BATCH_INDEX, 1, 4);
}

/* A GPU is bound by its second-level cache, from which this reads the links half as often. It has
 * no registers left for ghosts. */
QCU_PAIRING_KERNEL(QCU_K(laplace_two_spinors), qcu_laplace_arguments, 255) {
    const qcu_laplace_arguments *a = QCU_ARGUMENTS(qcu_laplace_arguments);
    QCU_FOR_ITEMS (item)
        QCU_FOR_KNOWN_ROWS (&a->walk)
            QCU_K(laplace)(a, item * QCU_LANES, QCU_BATCH_INDEX, 2, 4);
}
