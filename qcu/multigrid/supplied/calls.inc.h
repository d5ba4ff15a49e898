/* The kernels and the public calls of calls.h, in one precision. */

QCU_DEVICE QCU_R(complex) *QCU_R(box_entry)(const qcu_box_view *view, const int x[4],
                                            int64_t entry) {
    return (QCU_R(complex) *)view->base + qcu_box_index(view, x, entry);
}

/* Items run over the entries of `out`. */
QCU_KERNEL(QCU_R(supplied_transfer), qcu_supplied_arguments) {
    const qcu_supplied_arguments *a = QCU_ARGUMENTS(qcu_supplied_arguments);
    const int components = a->fine.components;
    QCU_FOR_ITEMS (item) {
        int x[4], y[4];
        const int own = qcu_supplied_item(a, item, x);
        QCU_R(complex) sum = {0, 0};
        if (a->prolonging) {
            QCU_FOR_UNROLLED (mu, 4)
                y[mu] = x[mu] / a->block[mu];
            for (int j = 0; j < a->coarse.components; ++j)
                sum = QCU_R(cmul_add)(*QCU_R(box_entry)(&a->matrices[0], x, j * components + own),
                                      *QCU_R(box_entry)(&a->in, y, j), sum);
        }
        for (int n = 0; !a->prolonging && n < qcu_volume_of(a->block, 0); ++n) {
            qcu_unfold(a->block, n, y);
            QCU_FOR_UNROLLED (mu, 4)
                y[mu] += x[mu] * a->block[mu];
            QCU_R(complex) part = {0, 0};
            for (int k = 0; k < components; ++k)
                part =
                    QCU_R(cproduct_add)(*QCU_R(box_entry)(&a->matrices[0], y, own * components + k),
                                        true, *QCU_R(box_entry)(&a->in, y, k), part);
            sum = QCU_R(cadd)(sum, part);
        }
        *QCU_R(box_entry)(&a->out, x, own) = sum;
    }
}

/* `in` is the copy with ghosts. */
QCU_KERNEL(QCU_R(supplied_stencil), qcu_supplied_arguments) {
    const qcu_supplied_arguments *a = QCU_ARGUMENTS(qcu_supplied_arguments);
    const int64_t n = a->coarse.components;
    QCU_FOR_ITEMS (item) {
        int x[4], y[4];
        const int row = qcu_supplied_item(a, item, x);
        QCU_R(complex) sum = {0, 0};
        for (int point = 0; point < (a->matrices[2].base ? 33 : 9); ++point) {
            const int kind = point == 0  ? 0
                             : point < 9 ? 1
                                         : 2,
                      index = point - (kind == 2 ? 9 : kind), plane = index % QCU_PLANES;
            qcu_step(x, kind == 1 ? index % 4 : qcu_plane_axis(plane, 0),
                     kind == 0                      ? 0
                     : index < (kind == 1 ? 4 : 12) ? 1
                                                    : -1,
                     y);
            qcu_step(y, qcu_plane_axis(plane, 1),
                     kind < 2                 ? 0
                     : index / QCU_PLANES % 2 ? -1
                                              : 1,
                     y);
            const QCU_R(complex) *neighbour = (const QCU_R(complex) *)a->in.base +
                                              n * qcu_coarse_site(&a->lattice, y),
                                 *entries =
                                     QCU_R(box_entry)(&a->matrices[kind], x, (index * n + row) * n);
            QCU_R(complex) part = {0, 0};
            for (int64_t k = 0; k < n; ++k)
                part = QCU_R(cmul_add)(entries[k * a->matrices[kind].entry_stride], neighbour[k],
                                       part);
            sum = QCU_R(cadd)(sum, part);
        }
        *QCU_R(box_entry)(&a->out, x, row) = sum;
    }
}

/* NOLINTBEGIN(readability-non-const-parameter): written through a view */
QCU_API qcu_status QCU_R(restrict)(qcu_context *context, const qcu_box_layout *layout,
                                   const qcu_box_shape *fine_shape,
                                   const qcu_box_shape *coarse_shape, QCU_R(complex) *coarse,
                                   const QCU_R(complex) *fine, const QCU_R(complex) *vectors) {
    const qcu_supplied_call call = {
        __func__, QCU_R(supplied_transfer), QCU_PRECISION, layout, coarse,
        fine,     {vectors, NULL, NULL}};
    return qcu_supplied_transfer_call(context, &call, fine_shape, coarse_shape, QCU_RESTRICT);
}

QCU_API qcu_status QCU_R(prolong)(qcu_context *context, const qcu_box_layout *layout,
                                  const qcu_box_shape *fine_shape,
                                  const qcu_box_shape *coarse_shape, QCU_R(complex) *fine,
                                  const QCU_R(complex) *coarse, const QCU_R(complex) *vectors) {
    const qcu_supplied_call call = {__func__, QCU_R(supplied_transfer), QCU_PRECISION, layout, fine,
                                    coarse,   {vectors, NULL, NULL}};
    return qcu_supplied_transfer_call(context, &call, fine_shape, coarse_shape, QCU_PROLONG);
}

QCU_API qcu_status QCU_R(apply_coarse)(qcu_context *context, const qcu_box_layout *layout,
                                       const qcu_box_shape *shape,
                                       const QCU_R(coarse_stencil) *stencil, QCU_R(complex) *out,
                                       const QCU_R(complex) *in) {
    static const QCU_R(coarse_stencil) none = QCU_ZEROED;
    stencil = stencil ? stencil : &none;
    const qcu_supplied_call call = {__func__,
                                    QCU_R(supplied_stencil),
                                    QCU_PRECISION,
                                    layout,
                                    out,
                                    in,
                                    {stencil->site, stencil->hops, stencil->diagonals}};
    return qcu_supplied_stencil_call(context, &call, shape, stencil->wrap_locally);
}
/* NOLINTEND(readability-non-const-parameter) */
