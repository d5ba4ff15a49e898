/* The kernels of apply.h and su2hmc.h. The site maths is that of the stencil on fields. `regular`
 * is a constant, and promises what qcu_is_regular has found. */

/* A typed call's arrays have the kernel's precision. */
QCU_DEVICE qcu_access QCU_K(array_access)(const qcu_view *view, bool regular) {
    const qcu_access whole = sizeof(QCU_REAL) == 8 ? QCU_WHOLE_F64 : QCU_WHOLE_F32;
    return regular || view->access == whole ? whole : QCU_BY_REALS;
}

/* In the basis that the kernel works in. */
QCU_DEVICE QCU_C(spinor)
    QCU_K(array_spinor)(const qcu_array_arguments *a, qcu_array_site y, int copy, bool regular) {
    QCU_C(spinor) psi;
    QCU_K(view_get_rows)(&a->in, QCU_K(array_access)(&a->in, regular),
                         qcu_array_place(&a->in, y, regular) + 4 * a->in.row_stride * copy, 4, 4,
                         psi.e);
    if (!regular && !a->keeps_basis)
        QCU_K(map_spinor)(&a->in, QCU_IMPORT, &psi);
    return psi;
}

/* h times the link that the array holds at y for a hop along y.mu. */
QCU_DEVICE QCU_C(half) QCU_K(array_transport)(const qcu_array_arguments *a, qcu_array_site y,
                                              bool backward, bool regular, const QCU_C(half) *h) {
    const qcu_view *view = &a->links;
    const bool behind = backward != qcu_source_holds_link(a, backward, regular);
    const int rows = regular || view->rows < QCU_NC ? QCU_NC - 1 : QCU_NC;
    const char *link = qcu_array_place(view, y, regular) + view->direction_offset[y.mu] +
                       (behind ? view->pair_stride : 0);
    if (!regular)
        qcu_prefetch_link(view, link);
    QCU_C(matrix) u = QCU_C(diagonal_matrix)(0);
    /* These would push the spinors of the last time slice out of the cache. */
    if (QCU_SIMT && regular && QCU_NC == 3 && sizeof(QCU_REAL) == 8)
        QCU_K(view_get_rows_by)(view, QCU_STREAMED_F64, link, QCU_NC, rows, u.e);
    else
        QCU_K(view_get_rows)(view, QCU_K(array_access)(view, regular), link, QCU_NC, rows, u.e);
    if (!regular)
        QCU_K(map_link)(view, QCU_IMPORT, &a->geometry, y.mu,
                        qcu_component(y.x, y.mu) + y.steps - behind, &u);
    if (rows < QCU_NC)
        QCU_C(complete_last_row)(&u);
    u = QCU_C(oriented)(&u, backward);
    return QCU_C(transport)(&u, false, h);
}

QCU_KERNEL(QCU_K(array_pack_halo), qcu_array_arguments) {
    const qcu_array_arguments *a = QCU_ARGUMENTS(qcu_array_arguments);
    QCU_FOR_ITEMS (item) {
        int y[4], place = 0, nu = 0;
        const int hop = qcu_face_item(&a->geometry, &a->faces, 1 - a->parity, (int)item, &place, y);
        while (a->axis[nu] != hop / 2)
            ++nu;
        const qcu_array_site source = {{y[0], y[1], y[2], y[3]}, 1 - a->parity, hop / 2, 0};
        const QCU_C(spinor) psi = QCU_K(array_spinor)(a, source, QCU_BATCH_INDEX, false);
        QCU_C(half) h = QCU_K(project_along)(&psi, nu, hop % 2 ? a->sign[nu] : -a->sign[nu]);
        if (qcu_source_holds_link(a, hop % 2, false))
            h = QCU_K(array_transport)(a, source, hop % 2, false, &h);
        QCU_K(store_site)(qcu_outgoing_part(&a->faces, hop, QCU_BATCH_INDEX), 2 * QCU_NC, place,
                          h.e, QCU_REUSED);
    }
}

/* One of the two hops that have gamma_nu in the kernel's basis. */
QCU_DEVICE void QCU_K(array_add_hop)(const qcu_array_arguments *a, qcu_array_site x, int copy,
                                     int nu, bool backward, bool regular, QCU_C(spinor) *sum) {
    const qcu_geometry *g = &a->geometry;
    const int mu = x.mu = a->axis[nu], hop = 2 * mu + backward, last = g->extent[mu] - 1;
    int at = 0;
    QCU_FOR_UNROLLED (i, 4)
        at += (i == mu) * x.x[i];
    const bool wraps = at == (backward ? 0 : last),
               ghost = !regular && wraps && qcu_is_split(g, mu),
               at_source = qcu_source_holds_link(a, backward, regular),
               phase = !regular && a->phases;
    const QCU_REAL sign = backward ? a->sign[nu] : -a->sign[nu];
    const QCU_R(complex) *factors = (const QCU_R(complex) *)a->factors[copy][hop],
                         factor = factors ? factors[at] : QCU_R(csplat)(1, 0);
    qcu_array_site y = x;
    y.parity = 1 - x.parity;
    y.steps = (backward ? -1 : 1) * (wraps ? -last : 1);
    QCU_C(half) h;
    if (ghost) {
        QCU_K(load_site)(h.e, qcu_incoming_part(&a->faces, hop, copy), 2 * QCU_NC,
                         qcu_face_site(g, x.x, mu));
    } else {
        const QCU_C(spinor) psi = QCU_K(array_spinor)(a, y, copy, regular);
        h = QCU_K(project_along)(&psi, nu, sign);
    }
    if (!ghost || !at_source)
        h = QCU_K(array_transport)(a, at_source ? y : x, backward, regular, &h);
    if (phase)
        QCU_C(scale_half)(&h, factor);
    QCU_K(add_projected_along)(sum, &h, nu, sign, phase ? 1 : factor.re);
}

/* su2hmc has the first row of F / i, in the planes xy, xz, xt, yz, yt, zt. */
QCU_DEVICE QCU_C(block) QCU_K(array_block)(const qcu_array_arguments *a, qcu_array_site x,
                                           int chirality, bool regular) {
    const qcu_view *view = &a->clover;
    if (QCU_NC == 3 || !(regular || view->split_colours))
        return QCU_K(view_block)(view, x.x, chirality);
    const int planes[6] = {3, 1, 0, 2, 4, 5};
    QCU_C(hermitian) f[6] = QCU_ZEROED;
    QCU_FOR_UNROLLED (k, 6) {
        const QCU_REAL sign = k == 1 ? -1 : 1;
        QCU_R(complex) row[QCU_NC];
        QCU_K(view_get_rows)(
            view, QCU_K(array_access)(view, regular),
            qcu_array_place(view, x, regular) + planes[k] * view->direction_offset[1], 1, 1, row);
        f[k].e[0] = sign * row[0].re;
        f[k].e[1] = -sign * row[1].im;
        f[k].e[2] = sign * row[1].re;
        f[k].e[3] = -f[k].e[0];
    }
    return QCU_C(clover_block)(f, (QCU_REAL)a->couplings.csw[0], (QCU_REAL)a->couplings.csw[1],
                               chirality);
}

/* Between the kernel's basis and qcu's. In the unrolled kernel only su2hmc's arrays need it, whose
 * spins are (psi_1, -psi_0, psi_3, -psi_2). */
QCU_DEVICE void QCU_K(array_change_basis)(const qcu_array_arguments *a, qcu_flow flow, bool regular,
                                          QCU_C(spinor) *psi) {
    const QCU_C(spinor) given = *psi;
    if (regular)
        QCU_FOR_UNROLLED (i, 4 * QCU_NC)
            psi->e[i] = QCU_R(crotate)((i ^ (flow == QCU_IMPORT ? 2 : 0)) & 2, given.e[i ^ 2]);
    else if (a->keeps_basis)
        QCU_K(map_spinor)(&a->in, flow, psi);
}

/* sum -= C psi */
QCU_DEVICE void QCU_K(array_subtract_clover)(const qcu_array_arguments *a, qcu_array_site x,
                                             QCU_C(spinor) psi, bool regular, QCU_C(spinor) *sum) {
    QCU_K(array_change_basis)(a, QCU_IMPORT, regular, &psi);
    QCU_NO_UNROLL
    for (int chirality = 0; chirality < 2; ++chirality) {
        const QCU_C(block) block = QCU_K(array_block)(a, x, chirality, regular);
        QCU_C(half) v;
        QCU_FOR_UNROLLED (i, 2 * QCU_NC)
            v.e[i] = chirality ? psi.e[2 * QCU_NC + i] : psi.e[i];
        v = QCU_C(apply_block)(&block, &v);
        QCU_FOR_UNROLLED (i, 4 * QCU_NC)
            if (i / (2 * QCU_NC) == chirality)
                psi.e[i] = v.e[i % (2 * QCU_NC)];
    }
    QCU_K(array_change_basis)(a, QCU_EXPORT, regular, &psi);
    QCU_FOR_UNROLLED (i, 4 * QCU_NC)
        sum->e[i] = QCU_R(csub)(sum->e[i], psi.e[i]);
}

/* Takes H in to M in, or to one copy of G in, if the call asks for that; and stores it. */
QCU_DEVICE void QCU_K(array_finish)(const qcu_array_arguments *a, qcu_array_site x, int copy,
                                    bool regular, bool with_clover, QCU_C(spinor) *sum) {
    const qcu_couplings *c = &a->couplings;
    if (a->with_diagonal) {
        const QCU_C(spinor) psi = QCU_K(array_spinor)(a, x, copy, regular);
        const QCU_R(complex) own = QCU_R(csplat)(c->mass, (copy ? -c->twist : c->twist) * c->axis);
        if (with_clover)
            QCU_K(array_subtract_clover)(a, x, psi, regular, sum);
        QCU_FOR_UNROLLED (i, 4 * QCU_NC)
            sum->e[i] = QCU_R(cproduct_add)(own, i >= 2 * QCU_NC, psi.e[i],
                                            QCU_R(cscale)(QCU_R(splat)(-c->hop), sum->e[i]));
    }
    if (QCU_NC == 2 && a->copies == 2) {
        const QCU_C(spinor) other = QCU_K(array_spinor)(a, x, 1 - copy, regular);
        const QCU_R(complex) coupling =
            QCU_R(csplat)((copy ? c->twist : -c->twist) * c->off.im, c->twist * c->off.re);
        QCU_FOR_UNROLLED (i, 4 * QCU_NC)
            sum->e[i] = QCU_R(cmul_add)(i < 2 * QCU_NC ? coupling : QCU_R(cneg)(coupling),
                                        other.e[i], sum->e[i]);
    }
    if (!regular && !a->keeps_basis)
        QCU_K(map_spinor)(&a->in, QCU_EXPORT, sum);
    QCU_K(view_put_rows)(&a->out, QCU_K(array_access)(&a->out, regular),
                         qcu_array_place(&a->out, x, regular) + 4 * a->out.row_stride * copy, 4, 4,
                         sum->e);
}

/* Items are the sites of one parity, and the batch counts copies. */
QCU_PAIRING_KERNEL(QCU_K(array_stencil), qcu_array_arguments, sizeof(QCU_FLOAT) == 8 ? 255 : 128) {
    const qcu_array_arguments *a = QCU_ARGUMENTS(qcu_array_arguments);
    QCU_FOR_ITEMS (item) {
        const qcu_array_site x = qcu_array_item(a, (int)item);
        if (qcu_on_boundary(&a->geometry, x.x) != a->boundary)
            continue;
        QCU_C(spinor) sum = QCU_C(zero_spinor)();
        QCU_NO_UNROLL
        for (int n = 0; n < QCU_HOPS; ++n)
            QCU_K(array_add_hop)(a, x, QCU_BATCH_INDEX, n / 2, n % 2, false, &sum);
        QCU_K(array_finish)(a, x, QCU_BATCH_INDEX, false, a->clover.base != NULL, &sum);
    }
}

/* The same arithmetic, unrolled. Items are all sites of the result, and the batch its copies. */
QCU_DEVICE void QCU_K(run_regular)(const qcu_array_arguments *a, qcu_work qcu_range,
                                   bool with_clover) {
    const int both = a->sites == QCU_ALL_SITES, copy = QCU_NC == 2 ? QCU_BATCH_INDEX : 0;
    QCU_FOR_ITEMS (item) {
        qcu_array_site x = qcu_array_item(a, (int)(item >> both));
        x.x[0] = (x.x[0] & ~both) | ((int)item & both);
        x.parity = qcu_parity_of(x.x);
        QCU_C(spinor) sum = QCU_C(zero_spinor)();
        QCU_FOR_UNROLLED (n, QCU_HOPS)
            QCU_K(array_add_hop)(a, x, copy, n / 2, n % 2, true, &sum);
        QCU_K(array_finish)(a, x, copy, true, with_clover, &sum);
    }
}

QCU_PAIRING_KERNEL(QCU_K(regular_stencil), qcu_array_arguments,
                   sizeof(QCU_FLOAT) == 8 ? (QCU_NC == 2 ? 128 : 255) : (QCU_NC == 2 ? 80 : 128)) {
    const qcu_array_arguments *a = QCU_ARGUMENTS(qcu_array_arguments);
    QCU_K(run_regular)(a, qcu_range, !QCU_SIMT && QCU_NC == 2 && a->clover.base);
}

#if QCU_SIMT && QCU_NC == 2
/* On a GPU su2hmc's clover term needs more registers than the hops alone should pay for. */
QCU_PAIRING_KERNEL(QCU_K(regular_clover_stencil), qcu_array_arguments,
                   sizeof(QCU_FLOAT) == 8 ? 168 : 96) {
    QCU_K(run_regular)(QCU_ARGUMENTS(qcu_array_arguments), qcu_range, true);
}
#endif

QCU_PRIVATE void QCU_K(launch_regular)(qcu_context *context, const qcu_array_arguments *a) {
    QCU_KERNEL_OF(qcu_array_arguments) kernel = QCU_K(regular_stencil);
    qcu_batch batch = qcu_plain_batch(a->copies);
    batch.pairing = a->copies == 2 ? QCU_PAIR_COLUMNS : QCU_PAIR_BLOCKS;
#if QCU_SIMT && QCU_NC == 2
    if (a->clover.base) {
        kernel = QCU_K(regular_clover_stencil);
        batch.pairing = QCU_UNPAIRED;
    }
#endif
    qcu_launch_batch(&context->device, kernel, a,
                     (int64_t)qcu_parities_of(a->sites) * a->geometry.sites, batch);
}
