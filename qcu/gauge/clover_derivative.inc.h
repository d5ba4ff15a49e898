/* L or L^+ at a corner. Where a GPU loads one entry at a time, it transposes by their addresses. */
QCU_DEVICE QCU_C(matrix)
    QCU_K(insertion)(const qcu_links *planes, const qcu_patch *p, int i, int j, bool adjoint) {
    const int plane = qcu_plane_of(p->mu, p->nu);
    if (!QCU_SIMT || sizeof(QCU_SCALAR) < 8)
        return QCU_K(patch_matrix)(planes, QCU_NC, plane, p, i, j, adjoint);
    const QCU_SCALAR *place = QCU_K(at)(qcu_links_part(planes, plane, (p->parity + i + j) & 1),
                                        2 * QCU_NC * QCU_NC, p->at[1 + i][1 + j].first);
    QCU_C(matrix) l;
    QCU_FOR_UNROLLED (n, QCU_NC * QCU_NC) {
        const int to_mirror = 2 * QCU_BLOCK * (QCU_NC - 1) * (n % QCU_NC - n / QCU_NC);
        uint64_t bits = 0;
        QCU_K(load)(&l.e[n], place + (adjoint ? to_mirror : 0), n, 1, QCU_REUSED);
        memcpy(&bits, &l.e[n].im, sizeof(QCU_SCALAR));
        bits ^= (uint64_t)adjoint << 63;
        memcpy(&l.e[n].im, &bits, sizeof(QCU_SCALAR));
    }
    return l;
}

/* sum += the staple with L put in at each of the plaquette's corners in turn. A loop that turns
 * against Q takes L^+. */
QCU_DEVICE void QCU_K(add_insertions)(const qcu_derivative_arguments *a, const qcu_patch *p,
                                      int side, QCU_C(matrix) *sum) {
    const qcu_links *links = &a->walk.links;
    const int j = 1 - 2 * side;
    const bool against = (side == QCU_BELOW) != (p->mu > p->nu);
    const QCU_C(matrix) out = QCU_K(staple_factor)(links, QCU_NC, p, 0, side, QCU_STAPLE_OUT),
                        first = QCU_K(insertion)(&a->planes, p, 1, 0, against);
    QCU_C(matrix) marked_out = QCU_K(multiply)(&first, &out);
    const QCU_C(matrix) second = QCU_K(insertion)(&a->planes, p, 1, j, against);
    QCU_K(multiply_add)(&marked_out, &out, &second);

    const QCU_C(matrix) over = QCU_K(staple_factor)(links, QCU_NC, p, 0, side, QCU_STAPLE_OVER);
    QCU_C(matrix) marked_corner = QCU_K(multiply)(&marked_out, &over);
    const QCU_C(matrix) corner = QCU_K(multiply)(&out, &over),
                        third = QCU_K(insertion)(&a->planes, p, 0, j, against);
    QCU_K(multiply_add)(&marked_corner, &corner, &third);

    const QCU_C(matrix) back = QCU_K(staple_factor)(links, QCU_NC, p, 0, side, QCU_STAPLE_BACK);
    QCU_K(multiply_add)(sum, &marked_corner, &back);
    const QCU_C(matrix) staple = QCU_K(multiply)(&corner, &back),
                        last = QCU_K(insertion)(&a->planes, p, 0, 0, against);
    QCU_K(multiply_add)(sum, &staple, &last);
}

/* The batch index is the direction. */
QCU_KERNEL(QCU_K(clover_derivative), qcu_derivative_arguments) {
    const qcu_derivative_arguments *a = QCU_ARGUMENTS(qcu_derivative_arguments);
    const int mu = QCU_BATCH_INDEX;
    QCU_FOR_ITEMS (n) {
        const qcu_item item = qcu_walk_both(&a->walk, n * QCU_LANES);
        QCU_C(matrix) sum = QCU_C(diagonal_matrix)(0);
        QCU_NO_UNROLL
        for (int round = 1; round < 4; ++round) {
            qcu_patch p;
            qcu_find_patch(&p, &a->walk, &item, mu, mu ^ round);
            QCU_FOR_COMPACT (side, 2)
                QCU_K(add_insertions)(a, &p, side, &sum);
        }
        QCU_K(add_force)(&a->force, &a->walk, mu, &item, a->coefficient, &sum);
    }
}
