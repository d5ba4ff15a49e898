/* The staple, compiled once for the kernels that choose its plaquette at run time. */
QCU_SHARED QCU_C(matrix) QCU_K(shared_staple)(const qcu_links *links, const qcu_corners *c) {
    return QCU_K(staple)(links, c);
}

/* The plaquettes, or the rectangles: two staples of one link, joined. */
QCU_KERNEL(QCU_K(loop_energy), qcu_staple_arguments) {
    const qcu_staple_arguments *a = QCU_ARGUMENTS(qcu_staple_arguments);
    const bool rectangles = a->rectangles;
    const int turns = (rectangles ? 2 : 1) * QCU_PLANES;
    double sums[2] = {0, 0};
    QCU_FOR_SUMMED_ITEMS (item) {
        int x[4];
        qcu_site_of_item(a, item, x);
        double deficit = 0;
        QCU_NO_UNROLL
        for (int turn = 0; turn < turns; ++turn) {
            const int mu = qcu_plane_axis(turn % QCU_PLANES, turn / QCU_PLANES),
                      nu = qcu_plane_axis(turn % QCU_PLANES, 1 - turn / QCU_PLANES);
            const qcu_corners above = qcu_corners_of(&a->geometry, x, mu, nu, false),
                              below = qcu_corners_of(&a->geometry, x, mu, nu, true);
            const QCU_C(matrix) staple = QCU_K(shared_staple)(&a->links, &above);
            const QCU_C(matrix) other =
                rectangles
                    ? QCU_K(shared_staple)(&a->links, &below)
                    : QCU_K(oriented_matrix)(&a->links, mu, above.parity, above.site[0], true);
            deficit += QCU_NC - QCU_C(inner)(&staple, &other);
        }
        qcu_add_energy(sums, qcu_times_f64(a->coefficient, deficit));
    }
    QCU_SUBMIT_SUMS(sums, 2);
}

QCU_KERNEL(QCU_K(plaquette_force), qcu_staple_arguments) {
    const qcu_staple_arguments *a = QCU_ARGUMENTS(qcu_staple_arguments);
    const int mu = QCU_BATCH_INDEX;
    QCU_FOR_ITEMS (item) {
        int x[4];
        const int site = qcu_site_of_item(a, item, x), parity = qcu_item_parity(item);
        const QCU_C(matrix) staples = QCU_K(staples)(&a->geometry, &a->links, x, mu, 4),
                            u = QCU_K(load_matrix)(qcu_links_part(&a->links, mu, parity), site),
                            loops = QCU_C(mul)(&u, &staples);
        QCU_K(add_force)(&a->force, mu, parity, site, a->coefficient, &loops);
    }
}

/* A detour goes around a plaquette instead of along a link. The batch index is its part: twice the
 * link's axis in the plane, plus one for the plaquette below. */
QCU_KERNEL(QCU_K(detours), qcu_staple_arguments) {
    const qcu_staple_arguments *a = QCU_ARGUMENTS(qcu_staple_arguments);
    const int part = QCU_BATCH_INDEX;
    QCU_FOR_ITEMS (item) {
        int x[4];
        const int site = qcu_site_of_item(a, item, x);
        const qcu_corners c = qcu_corners_of(&a->geometry, x, qcu_plane_axis(a->plane, part / 2),
                                             qcu_plane_axis(a->plane, 1 - part / 2), part % 2);
        const QCU_C(matrix) staple = QCU_K(shared_staple)(&a->links, &c),
                            detour = QCU_C(oriented)(&staple, true);
        QCU_K(store_matrix)(qcu_links_part(&a->matrices, part, c.parity), site, &detour);
    }
}

/* A rectangle is a plaquette with one link led outwards, so one layer of ghosts is enough. The
 * batch index is the link's axis in the plane. */
QCU_KERNEL(QCU_K(rectangle_force), qcu_staple_arguments) {
    const qcu_staple_arguments *a = QCU_ARGUMENTS(qcu_staple_arguments);
    const int axis = QCU_BATCH_INDEX, mu = qcu_plane_axis(a->plane, axis);
    QCU_FOR_ITEMS (item) {
        int x[4];
        const int site = qcu_site_of_item(a, item, x), parity = qcu_item_parity(item);
        QCU_C(matrix) sum = QCU_C(diagonal_matrix)(0);
        QCU_NO_UNROLL
        for (int below = 0; below < 2; ++below) {
            const qcu_corners c =
                qcu_corners_of(&a->geometry, x, mu, qcu_plane_axis(a->plane, 1 - axis), below);
#define QCU_FACTOR(field, part, name)                                                              \
    QCU_K(staple_factor)(&a->field, part, &c, QCU_STAPLE_##name, QCU_FULL_MATRICES)
            const QCU_C(matrix) out = QCU_FACTOR(links, c.nu, OUT),
                                over = QCU_FACTOR(links, c.mu, OVER),
                                back = QCU_FACTOR(links, c.nu, BACK),
                                corner = QCU_C(mul)(&out, &over);
            QCU_C(matrix) detour = QCU_FACTOR(matrices, 2 - 2 * axis, OUT),
                          bent = QCU_C(mul)(&detour, &over);
            detour = QCU_FACTOR(matrices, 2 * axis + below, OVER);
            QCU_C(add_product)(&bent, &out, &detour);
            QCU_C(add_product)(&sum, &bent, &back);
            detour = QCU_FACTOR(matrices, 3 - 2 * axis, BACK);
            QCU_C(add_product)(&sum, &corner, &detour);
#undef QCU_FACTOR
        }
        const QCU_C(matrix) u = QCU_K(load_matrix)(qcu_links_part(&a->links, mu, parity), site),
                            loops = QCU_C(mul)(&u, &sum);
        QCU_K(add_force)(&a->force, mu, parity, site, a->coefficient, &loops);
    }
}
