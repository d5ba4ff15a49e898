/* The staple of U_mu(x - behind mu), with a detour in place of each link that does not touch x in
 * turn. A detour's other way closes to 1, which has no part in the field strength. */
QCU_DEVICE QCU_C(matrix) QCU_K(long_staple)(const qcu_walk *walk, const qcu_links *detours,
                                            const qcu_patch *p, int behind, int side) {
    QCU_C(matrix) far = QCU_C(diagonal_matrix)(0);
    QCU_FOR_COMPACT (second, 2) {
        const QCU_C(matrix) a = QCU_K(staple_factor)(second ? &walk->links : detours,
                                                     second ? walk->rows : QCU_NC, p, -behind, side,
                                                     behind ? QCU_STAPLE_OVER : QCU_STAPLE_OUT),
                            b = QCU_K(staple_factor)(second ? detours : &walk->links,
                                                     second ? QCU_NC : walk->rows, p, -behind, side,
                                                     behind ? QCU_STAPLE_BACK : QCU_STAPLE_OVER);
        QCU_K(multiply_add)(&far, &a, &b);
    }
    const QCU_C(matrix) near = QCU_K(staple_factor)(&walk->links, walk->rows, p, -behind, side,
                                                    behind ? QCU_STAPLE_OUT : QCU_STAPLE_BACK);
    return QCU_K(multiply)(behind ? &near : &far, behind ? &far : &near);
}

/* The components of G, times 4 for plaquettes and 16 for rectangles. A lower leaf is turned round,
 * as in the clover term. */
QCU_DEVICE QCU_C(algebra) QCU_K(leaf_sum)(const qcu_density_arguments *a, const qcu_item *item,
                                          int mu, int nu, bool rectangles) {
    qcu_patch p;
    qcu_find_patch(&p, &a->walk, item, mu, nu);
    qcu_links detours = a->detours;
    if (rectangles)
        detours.data = qcu_links_part(&a->detours, 4 * ((mu ^ nu) - 1), 0);
    QCU_C(algebra) sum = QCU_ZEROED;
    QCU_FOR_COMPACT (behind, 2) {
        QCU_C(matrix) staples = rectangles
                                    ? QCU_K(long_staple)(&a->walk, &detours, &p, behind, QCU_ABOVE)
                                    : QCU_K(staple_pair)(&a->walk, &p, -behind, -1);
        if (rectangles) {
            const QCU_C(matrix) below =
                QCU_K(long_staple)(&a->walk, &detours, &p, behind, QCU_BELOW);
            QCU_C(add_scaled)(&staples, QCU_R(splat)(-1), &below);
        }
        const QCU_C(matrix) shared = QCU_K(patch_matrix)(&a->walk.links, a->walk.rows, mu, &p,
                                                         -behind, 0, false),
                            leaves = QCU_K(multiply)(behind ? &staples : &shared,
                                                     behind ? &shared : &staples);
        const QCU_C(algebra) part = QCU_C(algebra_part)(&leaves);
        QCU_FOR_UNROLLED (k, QCU_NC * QCU_NC / 2)
            sum.e[k] = QCU_R(cadd)(sum.e[k], part.e[k]);
    }
    return sum;
}

/* Each plane xt, yt, zt follows the one in space that is dual to it. -tr G G' is twice the product
 * of the components. */
QCU_DEVICE void QCU_K(densities)(const qcu_density_arguments *a, int64_t n, bool rectangles) {
    const qcu_item item = qcu_walk_both(&a->walk, n * QCU_LANES);
    const QCU_REAL zero = QCU_R(splat)(0), scale = QCU_R(splat)(rectangles ? 1.0 / 128 : 1.0 / 8);
    QCU_R(complex) energy = {zero, zero}, charge = energy;
    QCU_C(algebra) magnetic = QCU_ZEROED;
    QCU_NO_UNROLL
    for (int turn = 0; turn < 6; ++turn) {
        const int k = turn / 2, temporal = turn % 2;
        const QCU_C(algebra) g = QCU_K(leaf_sum)(a, &item, temporal ? k : (k + 1) % 3,
                                                 temporal ? 3 : (k + 2) % 3, rectangles);
        QCU_REAL square = zero, product = zero;
        QCU_FOR_UNROLLED (i, QCU_NC * QCU_NC / 2) {
            square = QCU_R(cnorm_add)(g.e[i], square);
            product += QCU_R(cproduct)(g.e[i], true, magnetic.e[i]).re;
        }
        magnetic = g;
        if (temporal) {
            energy.im += square;
            charge.re += product;
        } else {
            energy.re += square;
        }
    }
    const qcu_value_places places = qcu_value_places_of(&a->walk.geometry, item.parity, item.site);
    qcu_put_values(a->values, &a->walk.geometry, 0, &places, QCU_R(cscale)(scale, energy));
    qcu_put_values(a->values, &a->walk.geometry, 1, &places, QCU_R(cscale)(scale, charge));
}

QCU_KERNEL(QCU_K(plain_densities), qcu_density_arguments) {
    const qcu_density_arguments *a = QCU_ARGUMENTS(qcu_density_arguments);
    QCU_FOR_ITEMS (n)
        QCU_K(densities)(a, n, false);
}

QCU_KERNEL(QCU_K(rectangle_densities), qcu_density_arguments) {
    const qcu_density_arguments *a = QCU_ARGUMENTS(qcu_density_arguments);
    QCU_FOR_ITEMS (n)
        QCU_K(densities)(a, n, true);
}
