/* sum += the staple with L put in at each corner that has one. A loop that turns against Q takes
 * L^+. */
QCU_DEVICE void QCU_K(add_insertions)(const qcu_staple_arguments *a, const qcu_corners *c,
                                      QCU_C(matrix) *sum) {
    const int plane = qcu_plane_of(c->mu, c->nu);
    const bool against = c->below != (c->mu > c->nu), own = a->on_parity[c->parity],
               other = a->on_parity[1 - c->parity];
#define QCU_INSERTION(corner)                                                                      \
    QCU_K(oriented_matrix)(&a->matrices, plane, c->parity ^ (corner) % 2, c->site[corner], against)
    QCU_C(matrix) plain =
                      QCU_K(staple_factor)(&a->links, c->nu, c, QCU_STAPLE_OUT, QCU_ANY_LINK_FORM),
                  marked = QCU_C(diagonal_matrix)(0), l;
    QCU_FOR_UNROLLED (factor, 3) {
        if (factor > 0) {
            const QCU_C(matrix) link = QCU_K(staple_factor)(&a->links, factor == 1 ? c->mu : c->nu,
                                                            c, factor, QCU_ANY_LINK_FORM);
            if (factor == 1)
                marked = QCU_C(mul)(&marked, &link);
            else
                QCU_C(add_product)(sum, &marked, &link);
            plain = QCU_C(mul)(&plain, &link);
        } else if (other) {
            l = QCU_INSERTION(1);
            marked = QCU_C(mul)(&l, &plain);
        }
        if (factor == 1 ? other : own) {
            l = QCU_INSERTION((factor + 2) % 4);
            QCU_C(add_product)(factor < 2 ? &marked : sum, &plain, &l);
        }
    }
#undef QCU_INSERTION
}

QCU_KERNEL(QCU_K(clover_derivative), qcu_staple_arguments) {
    const qcu_staple_arguments *a = QCU_ARGUMENTS(qcu_staple_arguments);
    const int mu = QCU_BATCH_INDEX;
    QCU_FOR_ITEMS (item) {
        int x[4];
        const int site = qcu_site_of_item(a, item, x), parity = qcu_item_parity(item);
        QCU_C(matrix) sum = QCU_C(diagonal_matrix)(0);
        QCU_NO_UNROLL
        for (int turn = 2; turn < 8; ++turn) {
            const qcu_corners c =
                qcu_corners_of(&a->geometry, x, mu, (mu + turn / 2) % 4, turn % 2);
            QCU_K(add_insertions)(a, &c, &sum);
        }
        const QCU_C(matrix) u = QCU_K(oriented_link)(&a->links, mu, parity, site, false),
                            loops = QCU_C(mul)(&u, &sum);
        QCU_K(add_force)(&a->force, mu, parity, site, a->coefficient, &loops);
    }
}
