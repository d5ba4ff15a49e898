/* Asks for the first reals of the block after a site's, which the CPU's next item will want: these
 * kernels read more streams than hardware prefetchers follow. */
QCU_DEVICE void QCU_K(prefetch_next)(const void *part, int reals, int wanted, int site) {
#if QCU_SIMT
    (void)part, (void)reals, (void)wanted, (void)site;
#else
    const QCU_SCALAR *next = QCU_K(at)(part, reals, (site | (QCU_BLOCK - 1)) + 1);
    QCU_FOR_UNROLLED (i, 2 * QCU_NC * QCU_NC)
        if (i < wanted)
            __builtin_prefetch(next + (ptrdiff_t)QCU_BLOCK * i);
#endif
}

/* The CPU compiles this load and the two products once, and its kernels are calls to them. */

/* From one parity of matrices with ghosts; or the adjoint. A last row that is not among the `rows`
 * read is made from those. */
QCU_OUT_OF_LINE_ON_CPU QCU_C(matrix)
    QCU_K(matrix_at)(const void *from, int rows, qcu_neighbour n, int lane, bool adjoint) {
    const int reals = 2 * QCU_NC * QCU_NC, last = QCU_NC * (QCU_NC - 1);
    QCU_SCALAR room[QCU_BLOCK * 2 * QCU_NC * QCU_NC] __attribute__((aligned(64)));
    const QCU_SCALAR *place = QCU_K(neighbour_place)(
        room, qcu_whole_part(from), qcu_site_format_of(sizeof(QCU_SCALAR), reals, QCU_LINK_DATA), n,
        lane, 0, 2 * QCU_NC * rows);
    QCU_K(prefetch_next)(from, reals, 2 * QCU_NC * rows, n.first < 0 ? n.sites[0] : n.first);
    QCU_C(matrix) m;
    QCU_K(load)(m.e, place, 0, last, QCU_REUSED);
    if (rows < QCU_NC)
        QCU_C(complete_last_row)(&m);
    else
        QCU_K(load)(m.e + last, place, last, QCU_NC, QCU_REUSED);
    return adjoint ? QCU_C(oriented)(&m, adjoint) : m;
}

/* The same from one part of a field on links, at x + i mu + j nu. */
QCU_DEVICE QCU_C(matrix) QCU_K(patch_matrix)(const qcu_links *field, int rows, int part,
                                             const qcu_patch *p, int i, int j, bool adjoint) {
    return QCU_K(matrix_at)(qcu_links_part(field, part, (p->parity + i + j) & 1), rows,
                            p->at[1 + i][1 + j], p->lane, adjoint);
}

QCU_OUT_OF_LINE_ON_CPU QCU_C(matrix)
    QCU_K(multiply)(const QCU_C(matrix) *a, const QCU_C(matrix) *b) {
    return QCU_C(mul)(a, b);
}

QCU_OUT_OF_LINE_ON_CPU void QCU_K(multiply_add)(QCU_C(matrix) *__restrict__ sum,
                                                const QCU_C(matrix) *a, const QCU_C(matrix) *b) {
    QCU_C(add_product)(sum, a, b);
}

QCU_DEVICE QCU_C(matrix) QCU_K(own_matrix)(const qcu_links *field, int part, const qcu_item *item) {
    const void *from = qcu_links_part(field, part, item->parity);
    QCU_K(prefetch_next)(from, 2 * QCU_NC * QCU_NC, 2 * QCU_NC * QCU_NC, item->site);
    return QCU_K(load_matrix)(from, item->site);
}

/* A factor of a staple of U_mu(x + i mu). */
QCU_DEVICE QCU_C(matrix) QCU_K(staple_factor)(const qcu_links *field, int rows, const qcu_patch *p,
                                              int i, int side, int factor) {
    const bool out = factor == QCU_STAPLE_OUT;
    return factor == QCU_STAPLE_OVER
               ? QCU_K(patch_matrix)(field, rows, p->mu, p, i, 1 - 2 * side, true)
               : QCU_K(patch_matrix)(field, rows, p->nu, p, i + out, -side,
                                     out == (side == QCU_BELOW));
}

/* With the link along mu from one field, and those across from another. */
QCU_DEVICE QCU_C(matrix) QCU_K(staple_of)(const qcu_links *along, const qcu_links *across, int rows,
                                          const qcu_patch *p, int i, int side) {
    const QCU_C(matrix) out = QCU_K(staple_factor)(across, rows, p, i, side, QCU_STAPLE_OUT),
                        over = QCU_K(staple_factor)(along, rows, p, i, side, QCU_STAPLE_OVER),
                        corner = QCU_K(multiply)(&out, &over),
                        back = QCU_K(staple_factor)(across, rows, p, i, side, QCU_STAPLE_BACK);
    return QCU_K(multiply)(&corner, &back);
}

QCU_DEVICE QCU_C(matrix) QCU_K(staple)(const qcu_walk *walk, const qcu_patch *p, int i, int side) {
    return QCU_K(staple_of)(&walk->links, &walk->links, walk->rows, p, i, side);
}

/* The staple above, plus `sign` times that below. */
QCU_DEVICE QCU_C(matrix)
    QCU_K(staple_pair)(const qcu_walk *walk, const qcu_patch *p, int i, double sign) {
    QCU_C(matrix) sum = QCU_K(staple)(walk, p, i, QCU_ABOVE);
    const QCU_C(matrix) below = QCU_K(staple)(walk, p, i, QCU_BELOW);
    QCU_C(add_scaled)(&sum, QCU_R(splat)(sign), &below);
    return sum;
}

/* The sum of the staples of U_mu(x) within the first `axes` axes. */
QCU_OUT_OF_LINE_ON_CPU QCU_C(matrix)
    QCU_K(staples)(const qcu_walk *walk, const qcu_item *item, int mu, int axes) {
    QCU_C(matrix) sum = QCU_C(diagonal_matrix)(0);
    QCU_NO_UNROLL
    for (int turn = 1; turn < axes; ++turn) {
        qcu_patch p;
        qcu_find_patch(&p, walk, item, mu, (mu + turn) % axes);
        QCU_FOR_COMPACT (side, 2) {
            const QCU_C(matrix) staple = QCU_K(staple)(walk, &p, 0, side);
            QCU_C(add_scaled)(&sum, QCU_R(splat)(1), &staple);
        }
    }
    return sum;
}

/* F_mu,nu / i = (Q - Q^+) / 8i, where Q is the sum of the four plaquettes (leaves) that start and
 * end at x. The two leaves ahead of x, like the two behind it, share their link along mu, and F
 * takes only the anti-Hermitian part, so that a lower leaf can be turned round: ten products
 * instead of twelve. */
QCU_DEVICE QCU_C(hermitian)
    QCU_K(field_strength)(const qcu_walk *walk, const qcu_item *item, int mu, int nu) {
    qcu_patch p;
    qcu_find_patch(&p, walk, item, mu, nu);
    QCU_C(hermitian) f = QCU_ZEROED;
    QCU_FOR_COMPACT (behind, 2) {
        const QCU_C(matrix) staples = QCU_K(staple_pair)(walk, &p, -behind, -1),
                            shared = QCU_K(patch_matrix)(&walk->links, walk->rows, mu, &p, -behind,
                                                         0, false),
                            leaves = QCU_K(multiply)(behind ? &staples : &shared,
                                                     behind ? &shared : &staples);
        QCU_FOR_UNROLLED (n, QCU_NC * QCU_NC) {
            const int i = n / QCU_NC, j = n % QCU_NC;
            const QCU_R(complex) here = leaves.e[n], mirrored = leaves.e[QCU_NC * j + i];
            f.e[n] = QCU_R(fma)(QCU_R(splat)(0.125),
                                j <= i ? here.im + mirrored.im : here.re - mirrored.re, f.e[n]);
        }
    }
    return f;
}
