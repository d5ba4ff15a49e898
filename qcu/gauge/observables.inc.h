/* Sums weight (N - Re tr) of the loops, as two energies: in space, and in time. A rectangle is the
 * two staples of one link, joined. */
QCU_STAPLE_KERNEL(QCU_K(loop_energy), qcu_loop_arguments) {
    const qcu_loop_arguments *a = QCU_ARGUMENTS(qcu_loop_arguments);
    const qcu_walk *walk = &a->walk;
    const bool rectangles = a->loops == QCU_RECTANGLES;
    double sums[4] = {0, 0, 0, 0};
    QCU_FOR_SUMMED_ITEMS (n) {
        const qcu_item item = qcu_walk_both(walk, n * QCU_LANES);
        QCU_REAL spatial = QCU_R(splat)(0), temporal = spatial;
        QCU_NO_UNROLL
        for (int turn = 0; turn < (1 + rectangles) * QCU_PLANES; ++turn) {
            qcu_patch p;
            qcu_find_patch(&p, walk, &item, qcu_plane_axis(turn % QCU_PLANES, turn / QCU_PLANES),
                           qcu_plane_axis(turn % QCU_PLANES, 1 - turn / QCU_PLANES));
            QCU_C(matrix) above = QCU_K(staple)(walk, &p, 0, QCU_ABOVE);
            if (a->loops == QCU_SQUARED_PLAQUETTES)
                above = QCU_K(staple_of_square)(walk, &item, p.mu, &above);
            const QCU_C(matrix) rest =
                rectangles ? QCU_K(staple)(walk, &p, 0, QCU_BELOW)
                           : QCU_K(patch_matrix)(&walk->links, walk->rows, p.mu, &p, 0, 0, true);
            const QCU_REAL deficit = QCU_NC - QCU_C(inner)(&above, &rest);
            if (p.mu == 3 || p.nu == 3)
                temporal += deficit;
            else
                spatial += deficit;
        }
        const QCU_REAL times = qcu_times_of(&walk->geometry, item.site);
        spatial = QCU_R(times)(a->weight + qcu_values_at(&a->spatial, times), spatial);
        temporal = QCU_R(times)(a->weight + qcu_values_at(&a->temporal, times), temporal);
        for (int lane = 0; lane < QCU_LANES; ++lane) {
            qcu_add_energy(sums, QCU_LANE(spatial, lane));
            qcu_add_energy(sums + 2, QCU_LANE(temporal, lane));
        }
    }
    QCU_SUBMIT_SUMS(sums, 4);
}

/* Sums Re tr U and |U U^+ - 1|^2 + |det U - 1|^2. */
QCU_KERNEL(QCU_K(link_means), qcu_walk) {
    const qcu_walk *walk = QCU_ARGUMENTS(qcu_walk);
    const QCU_C(matrix) one = QCU_C(diagonal_matrix)(1);
    double sums[2] = {0, 0};
    QCU_FOR_SUMMED_ITEMS (n)
        QCU_FOR_COMPACT (mu, 4) {
            const qcu_item item = qcu_walk_both(walk, n * QCU_LANES);
            const QCU_C(matrix) u = QCU_K(own_matrix)(&walk->links, mu, &item),
                                adjoint = QCU_C(oriented)(&u, true);
            QCU_C(matrix) defect = QCU_K(multiply)(&u, &adjoint);
            QCU_C(add_scaled)(&defect, QCU_R(splat)(-1), &one);
            QCU_REAL trace = QCU_C(trace)(&u).re,
                     distance = QCU_R(cnorm_add)(QCU_R(csub)(QCU_C(determinant)(&u), one.e[0]),
                                                 QCU_C(inner)(&defect, &defect));
            for (int lane = 0; lane < QCU_LANES; ++lane) {
                sums[0] += QCU_LANE(trace, lane);
                sums[1] += QCU_LANE(distance, lane);
            }
        }
    QCU_SUBMIT_SUMS(sums, 2);
}
