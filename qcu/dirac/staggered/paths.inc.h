/* At x + i mu + j nu. */
QCU_DEVICE QCU_C(matrix) QCU_K(path_factor)(const qcu_walk *walk, void *matrices,
                                            const qcu_patch *p, int i, int j, bool adjoint) {
    const qcu_links field = {matrices, walk->links.part_bytes, 2 * QCU_NC * QCU_NC, 1};
    return QCU_K(patch_matrix)(&field, QCU_NC, 0, p, i, j, adjoint);
}

QCU_STAPLE_KERNEL(QCU_K(sum_staples), qcu_staple_arguments) {
    const qcu_staple_arguments *a = QCU_ARGUMENTS(qcu_staple_arguments);
    const qcu_staple_sum *s = &a->sums[QCU_BATCH_INDEX];
    const qcu_walk *walk = &a->walk;
    QCU_FOR_ITEMS (n) {
        const qcu_item item = qcu_walk_both(walk, n * QCU_LANES);
        const size_t own = walk->links.part_bytes * (size_t)item.parity;
        QCU_C(matrix) sum = QCU_C(diagonal_matrix)(0);
        QCU_NO_UNROLL
        for (int k = 0; k < s->addend_count; ++k) {
            const QCU_C(matrix) m = QCU_K(load_matrix)((char *)s->addends[k] + own, item.site);
            QCU_C(add_scaled)(&sum, QCU_R(splat)(s->weights[k]), &m);
        }
        QCU_NO_UNROLL
        for (int k = 0; k < s->term_count; ++k) {
            const qcu_staple_term *t = &s->terms[k];
            qcu_patch p;
            qcu_find_patch(&p, walk, &item, s->along, t->across);
            QCU_FOR_COMPACT (below, 2) {
                const QCU_C(matrix) first =
                                        QCU_K(path_factor)(walk, t->first, &p, 0, -below, below),
                                    middle = QCU_K(path_factor)(walk, t->middle, &p, 0,
                                                                1 - 2 * below, false);
                QCU_C(matrix) corner = QCU_K(multiply)(&first, &middle);
                QCU_FOR_UNROLLED (i, QCU_NC * QCU_NC)
                    corner.e[i] = QCU_R(cscale)(QCU_R(splat)(t->weight), corner.e[i]);
                const QCU_C(matrix) last = QCU_K(path_factor)(walk, t->last, &p, 1, -below, !below);
                QCU_K(multiply_add)(&sum, &corner, &last);
            }
        }
        QCU_K(store_matrix)((char *)s->out + own, item.site, &sum);
    }
}

QCU_OUT_OF_LINE_ON_CPU QCU_C(matrix)
    QCU_K(line_factor)(const qcu_line_sum_arguments *a, const qcu_item *block, int lane, int mu,
                       const qcu_line_factor *f) {
    const qcu_geometry *g = &a->walk.geometry;
    int room[QCU_ITEM_SITES];
    const QCU_C(matrix) m = QCU_K(neighbour_link)(
        qcu_padded_part_of(g, &a->fields[f->field], 0, (block->parity + f->steps) & 1, mu),
        2 * QCU_NC * QCU_NC, qcu_neighbour_at(g, block, qcu_along(mu, f->steps), room), lane);
    return QCU_C(oriented)(&m, f->adjoint);
}

QCU_KERNEL(QCU_K(sum_lines), qcu_line_sum_arguments) {
    const qcu_line_sum_arguments *a = QCU_ARGUMENTS(qcu_line_sum_arguments);
    const int mu = QCU_BATCH_INDEX;
    QCU_FOR_ITEMS (n) {
        const qcu_item item = qcu_walk_both(&a->walk, n * QCU_LANES);
        const int lane = item.site % QCU_ITEM_SITES;
        const qcu_item block = qcu_item_at(&a->walk.geometry, item.parity, item.site - lane);
        QCU_C(matrix) sum =
            a->adding ? QCU_K(own_matrix)(&a->out, mu, &item) : QCU_C(diagonal_matrix)(0);
        QCU_NO_UNROLL
        for (int k = 0; k < a->count; ++k) {
            QCU_C(matrix) line = QCU_K(line_factor)(a, &block, lane, mu, &a->lines[k][0]);
            QCU_FOR_COMPACT (i, 2) {
                const QCU_C(matrix) next =
                    QCU_K(line_factor)(a, &block, lane, mu, &a->lines[k][1 + i]);
                line = QCU_K(multiply)(&line, &next);
            }
            QCU_C(add_scaled)(&sum, QCU_R(splat)(a->weight), &line);
        }
        QCU_K(store_matrix)(qcu_links_part(&a->out, mu, item.parity), item.site, &sum);
    }
}
