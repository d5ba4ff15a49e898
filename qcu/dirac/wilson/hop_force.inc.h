/* The force of 2 Re y^+ H x. That has two terms with U_mu(x) and none else: y^+ (1 - g_mu) U x of
 * H's forward hop, and x^+ (1 + g_mu) U y of H^+'s. In term t, vectors[t] is the one that hops. */

/* Component s of (1 + sign g_mu) psi. */
QCU_OUT_OF_LINE_ON_CPU QCU_C(vector) QCU_K(projected_spin)(qcu_padded_part psi, qcu_neighbour n,
                                                           int lane, int mu, int s, double sign) {
    const qcu_site_format format = qcu_site_format_of(sizeof(double), 8 * QCU_NC, QCU_SITE_DATA);
    QCU_C(vector) spins[2];
    QCU_FOR_UNROLLED (lower, 2)
        QCU_K(load_stored_neighbour)(spins[lower].e, psi, format, n, lane,
                                     QCU_NC * (lower ? qcu_gamma_column(mu, s) : s), QCU_NC);
    return QCU_C(project_spin)(spins[0].e, spins[1].e, mu, s, QCU_R(splat)(sign));
}

/* The batch index is the direction. */
QCU_PAIRING_KERNEL(QCU_K(hop_force), qcu_quark_force_arguments, 128) {
    const qcu_quark_force_arguments *a = QCU_ARGUMENTS(qcu_quark_force_arguments);
    const int mu = QCU_BATCH_INDEX;
    QCU_FOR_ITEMS (n) {
        const qcu_item item = qcu_walk_both(&a->walk, n * QCU_LANES);
        const qcu_index_table *table = &a->walk.tables[item.parity];
        const int lane = item.site % QCU_ITEM_SITES,
                  row = QCU_SIMT ? qcu_component(item.x, mu)
                                 : table->entries[item.site / QCU_BLOCK].row[mu];
        const qcu_neighbour own = {item.site - lane, NULL},
                            ahead = qcu_next_neighbour(&a->walk.geometry, table, item.parity,
                                                       own.first, 2 * mu);
        QCU_C(matrix) outer = QCU_C(diagonal_matrix)(0);
        QCU_NO_UNROLL
        for (int turn = 0; turn < 2 * a->parts; ++turn) {
            const int term = turn % 2, part = turn / 2, copy = part % a->vectors.copies;
            const QCU_REAL *factor =
                (const QCU_REAL *)((const double *)a->factors[term ^ copy][(ptrdiff_t)2 * mu] +
                                   (ptrdiff_t)2 * QCU_ITEM_SITES * row + lane);
            QCU_FOR_COMPACT (s, 2) {
                const QCU_C(vector) left = QCU_K(projected_spin)(
                                        qcu_force_vector(a, 1 - term, part, item.parity), own, lane,
                                        mu, s, 2 * term - 1),
                                    right = QCU_K(projected_spin)(
                                        qcu_force_vector(a, term, part, 1 - item.parity), ahead,
                                        lane, mu, s, 2 * term - 1);
                QCU_FOR_UNROLLED (i, QCU_NC) {
                    const QCU_R(complex) z = QCU_R(cmul)(
                        QCU_R(cmake)(factor[0], factor[QCU_ITEM_SITES / QCU_LANES]), right.e[i]);
                    QCU_FOR_UNROLLED (j, QCU_NC)
                        outer.e[QCU_NC * i + j] =
                            QCU_R(cproduct_add)(left.e[j], true, z, outer.e[QCU_NC * i + j]);
                }
            }
        }
        QCU_K(add_force)(&a->force, &a->walk, mu, &item, -2 * a->weight, &outer);
    }
}
