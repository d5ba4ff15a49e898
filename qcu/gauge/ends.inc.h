/* S U_mu(x) S, which the link completes to the square of the plaquette. */
QCU_DEVICE QCU_C(matrix) QCU_K(staple_of_square)(const qcu_walk *walk, const qcu_item *item, int mu,
                                                 const QCU_C(matrix) *staple) {
    const QCU_C(matrix) u = QCU_K(own_matrix)(&walk->links, mu, item),
                        loop = QCU_K(multiply)(staple, &u);
    return QCU_K(multiply)(&loop, staple);
}

/* sum += the staples of U_mu(x) with these weights. False if all are 0. */
QCU_OUT_OF_LINE_ON_CPU bool QCU_K(add_end_staples)(const qcu_walk *walk, const qcu_end_weights *w,
                                                   const qcu_item *item, int mu,
                                                   QCU_C(matrix) *sum) {
    const QCU_REAL times = qcu_times_of(&walk->geometry, item->site);
    bool added = false;
    QCU_NO_UNROLL
    for (int turn = 2; turn < 8; ++turn) {
        const int nu = mu ^ turn / 2, side = turn % 2;
        const bool temporal = mu == 3 || nu == 3;
        const QCU_REAL start = times - (double)(nu == 3 && side == QCU_BELOW),
                       plain = qcu_values_at(temporal ? &w->temporal : &w->spatial, start),
                       squared = temporal ? qcu_values_at(&w->squared, start) : QCU_R(splat)(0);
        if (!qcu_any_lane(plain) && !qcu_any_lane(squared))
            continue;
        qcu_patch p;
        qcu_find_patch(&p, walk, item, mu, nu);
        const QCU_C(matrix) staple = QCU_K(staple)(walk, &p, 0, side);
        QCU_C(add_scaled)(sum, plain, &staple);
        if (qcu_any_lane(squared)) {
            const QCU_C(matrix) twice = QCU_K(staple_of_square)(walk, item, mu, &staple);
            QCU_C(add_scaled)(sum, squared, &twice);
        }
        added = true;
    }
    return added;
}
