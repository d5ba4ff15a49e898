/* The mean plaquette, on all lanes: Re tr(A^+ B) of the two paths A and B from x to x + mu + nu.
 * Files store this sum, so the order of its operations is fixed. */

/* U_mu(x + nu) for the sites x from `site` on. */
QCU_DEVICE QCU_C(matrix)
    QCU_K(link_ahead)(const qcu_plaquette_arguments *a, int parity, int site, int mu, int nu) {
    const int lane = site % QCU_ITEM_SITES;
    const qcu_neighbour ahead =
        qcu_next_neighbour(&a->geometry, &a->table[parity], parity, site - lane, 2 * nu);
    return QCU_K(neighbour_matrix)(qcu_links_part(&a->links, mu, 1 - parity), ahead, lane);
}

/* Re tr of the plaquettes that axis nu forms with those before it. */
QCU_DEVICE QCU_REAL QCU_K(plaquettes_up_to)(const qcu_plaquette_arguments *a, int parity, int site,
                                            int nu) {
    QCU_REAL sum = QCU_R(splat)(0);
    QCU_NO_UNROLL
    for (int mu = 0; mu < nu; ++mu) {
        QCU_C(matrix) corners[2];
        QCU_FOR_COMPACT (turn, 2) {
            const int out = turn ? nu : mu;
            const QCU_C(matrix) first = QCU_K(load_matrix)(qcu_links_part(&a->links, out, parity),
                                                           site),
                                second = QCU_K(link_ahead)(a, parity, site, mu + nu - out, out);
            corners[turn] = QCU_C(mul)(&first, &second);
        }
        sum += QCU_C(inner)(&corners[0], &corners[1]);
    }
    return sum;
}

/* Sums Re tr of the spatial and of the temporal plaquettes. An item is QCU_ITEM_SITES sites. */
QCU_KERNEL(QCU_K(plaquette), qcu_plaquette_arguments) {
    const qcu_plaquette_arguments *a = QCU_ARGUMENTS(qcu_plaquette_arguments);
    double sums[2] = {0, 0};
    QCU_FOR_SUMMED_ITEMS (item) {
        const int parity = qcu_item_parity(item * QCU_ITEM_SITES),
                  site = qcu_item_site(item * QCU_ITEM_SITES);
        QCU_NO_UNROLL
        for (int nu = 1; nu < 4; ++nu) {
            double sum = 0;
            for (int group = 0; group < QCU_ITEM_SITES; group += QCU_LANES) {
                const QCU_REAL lanes = QCU_K(plaquettes_up_to)(a, parity, site + group, nu);
                QCU_FOR_UNROLLED (lane, QCU_LANES)
                    sum += QCU_K(lane)(lanes, lane);
            }
            sums[0] += nu < 3 ? sum : 0;
            sums[1] += nu < 3 ? 0 : sum;
        }
    }
    QCU_SUBMIT_SUMS(sums, 2);
}
