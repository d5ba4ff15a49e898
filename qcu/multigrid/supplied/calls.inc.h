/* The kernel and the public calls of calls.h, in one precision. */

/* Items run over the entries of `out` as they lie in memory. */
QCU_KERNEL(QCU_R(supplied_kernel), qcu_supplied_arguments) {
    const qcu_supplied_arguments *a = QCU_ARGUMENTS(qcu_supplied_arguments);
    QCU_FOR_ITEMS (item) {
        int x[4];
        QCU_FOR_UNROLLED (mu, 4)
            x[mu] = (int)(item / a->out.axis_stride[mu] % a->out_shape.extent[mu]);
        const int64_t row = item / a->out.entry_stride % a->out_shape.components;
        QCU_R(complex) sum = {0, 0};
        for (int n = 0; n < a->terms; ++n) {
            const qcu_supplied_term t = qcu_supplied_term_at(a, x, row, n);
            const QCU_R(complex) *entries =
                                     (const QCU_R(complex) *)a->matrices[t.array].base + t.entry,
                                 *in = (const QCU_R(complex) *)a->in.base + t.in;
            QCU_R(complex) part = {0, 0};
            for (int k = 0; k < a->in_shape.components; ++k)
                part = QCU_R(cproduct_add)(entries[k * t.entry_stride], a->kind == QCU_RESTRICT,
                                           in[k * t.in_stride], part);
            sum = QCU_R(cadd)(sum, part);
        }
        ((QCU_R(complex) *)a->out.base)[item] = sum;
    }
}

/* NOLINTBEGIN(readability-non-const-parameter): written through a view */
QCU_API qcu_status QCU_R(restrict)(qcu_context *context, const qcu_box_layout *layout,
                                   const qcu_box_shape *fine_shape,
                                   const qcu_box_shape *coarse_shape, QCU_R(complex) *coarse,
                                   const QCU_R(complex) *fine, const QCU_R(complex) *vectors) {
    const qcu_supplied_call call = {__func__, QCU_RESTRICT, layout,    fine_shape, coarse_shape,
                                    coarse,   fine,         {vectors}, false};
    return qcu_run_supplied(context, &call, QCU_PRECISION, QCU_R(supplied_kernel));
}

QCU_API qcu_status QCU_R(prolong)(qcu_context *context, const qcu_box_layout *layout,
                                  const qcu_box_shape *fine_shape,
                                  const qcu_box_shape *coarse_shape, QCU_R(complex) *fine,
                                  const QCU_R(complex) *coarse, const QCU_R(complex) *vectors) {
    const qcu_supplied_call call = {__func__, QCU_PROLONG, layout,    fine_shape, coarse_shape,
                                    fine,     coarse,      {vectors}, false};
    return qcu_run_supplied(context, &call, QCU_PRECISION, QCU_R(supplied_kernel));
}

QCU_API qcu_status QCU_R(apply_coarse)(qcu_context *context, const qcu_box_layout *layout,
                                       const qcu_box_shape *shape,
                                       const QCU_R(coarse_stencil) *stencil, QCU_R(complex) *out,
                                       const QCU_R(complex) *in) {
    static const QCU_R(coarse_stencil) none = QCU_ZEROED;
    const QCU_R(coarse_stencil) *s = stencil ? stencil : &none;
    const qcu_supplied_call call = {
        __func__,       QCU_STENCIL, layout, shape,
        shape,          out,         in,     {s->site, s->hops, s->diagonals},
        s->wrap_locally};
    return qcu_run_supplied(context, &call, QCU_PRECISION, QCU_R(supplied_kernel));
}
/* NOLINTEND(readability-non-const-parameter) */
